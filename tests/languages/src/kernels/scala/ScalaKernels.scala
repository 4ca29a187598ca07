import dev.cortado.GpuSupplier
import scala.annotation.tailrec

final case class Point(x: Float, y: Float):
  def +(other: Point): Point = Point(x + other.x, y + other.y)

object ScalaKernels:
  private val weights = Array(1, 4, 6, 4, 1)

  @tailrec private def gcd(p: Int, q: Int): Int = if q == 0 then p else gcd(q, p % q)

  private def mapped(a: Array[Int])(function: Int => Int): Array[Int] =
    val out = new Array[Int](a.length)
    var i = 0
    while i < a.length do
      out(i) = function(a(i))
      i += 1
    out

  def whileLoopReduction(a: Array[Int], f: Array[Float]): GpuSupplier[Long] = () =>
    var total = 0L
    var i = 0
    while i < a.length do
      total += math.max(a(i), 0).toLong * weights(i % 5)
      i += 1
    total

  def functionValueAndTailCall(a: Array[Int], f: Array[Float]): GpuSupplier[Array[Int]] =
    () => mapped(a)(v => gcd(v & 1023, 360) + a.length)

  def matchOnValues(a: Array[Int], f: Array[Float]): GpuSupplier[Array[Int]] = () =>
    mapped(a) {
      case 0 | 1       => 7
      case v if v < 0  => -v
      case v           => v >>> 2
    }

  def caseClasses(a: Array[Int], f: Array[Float]): GpuSupplier[Array[Int]] = () =>
    mapped(a) { v =>
      val Point(x, y) = Point(v.toFloat, 1) + Point(2, f(v & 63))
      (x * y).toInt
    }

  def forOverARange(a: Array[Int], f: Array[Float]): GpuSupplier[Array[Float]] = () =>
    for i <- 0 until f.length do f(i) = f(i) * 2 + a(i)
    f

  def indexFaults(a: Array[Int], f: Array[Float]): GpuSupplier[Array[Int]] = () => mapped(a)(v => weights(v & 7))
