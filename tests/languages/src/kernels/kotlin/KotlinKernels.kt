@file:JvmName("KotlinKernels")

import dev.cortado.GpuSupplier
import kotlin.math.abs
import kotlin.math.sqrt

private data class Point(val x: Float, val y: Float) {
    operator fun plus(other: Point) = Point(x + other.x, y + other.y)
}

@JvmInline
private value class Metres(val value: Float) {
    fun squared() = value * value
}

private object Tables {
    val weights = intArrayOf(1, 4, 6, 4, 1)
}

private fun Int.scaled(by: Int = 3) = this * by

private fun mapped(a: IntArray, function: (Int) -> Int): IntArray {
    val out = IntArray(a.size)
    for (i in a.indices) out[i] = function(a[i])
    return out
}

fun arrayConstructor(a: IntArray, f: FloatArray) = GpuSupplier { FloatArray(a.size) { sqrt(f[it]) + abs(a[it]) } }

fun rangesOfEveryKind(a: IntArray, f: FloatArray) = GpuSupplier {
    for (i in 0 until a.size) a[i] += i
    for (i in 1..a.size - 2) a[i] = a[i] shl 1
    for (i in a.lastIndex downTo 0) a[i] = a[i] xor i
    a
}

fun rangeWithAStep(a: IntArray, f: FloatArray) = GpuSupplier {
    for (i in 1 until a.size step 3) a[i] = -i
    a
}

fun inlineFunctionsOfTheLibrary(a: IntArray, f: FloatArray) = GpuSupplier {
    f.forEachIndexed { i, v -> f[i] = v * 2 }
    a.sumOf { it.toLong() } + a.count { it > 0 } + a.sum()
}

fun whenAndExtensions(a: IntArray, f: FloatArray) = GpuSupplier {
    IntArray(a.size) { i ->
        when (val v = a[i]) {
            0, 1 -> v.scaled()
            in 2..255 -> v.scaled(by = Tables.weights[v % 5])
            else -> v.coerceIn(-9, 9) + (v.toUInt() / 7u).toInt()
        }
    }
}

fun dataAndValueClasses(a: IntArray, f: FloatArray) = GpuSupplier {
    FloatArray(f.size) { i ->
        val (x, y) = Point(f[i], 1f) + Point(2f, f[i]).copy(x = 3f)
        Metres(x).squared() - y
    }
}

fun functionValue(a: IntArray, f: FloatArray) = GpuSupplier { mapped(a) { it * it + a.size } }

fun capturedVariable(a: IntArray, f: FloatArray): GpuSupplier<*> {
    var offset = 1
    offset += a.size
    return GpuSupplier { IntArray(a.size) { a[it] + offset } }
}

fun indexFaults(a: IntArray, f: FloatArray) = GpuSupplier { IntArray(a.size) { Tables.weights[a[it] and 7] } }
