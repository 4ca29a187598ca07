package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.GpuException.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** A few GpuArrays, each beside the plain array that it should equal. Each call returns a check to be made later. */
final class Model {
    private static final int LENGTH = 70;

    private final GpuExecutor gpu;
    private final List<GpuStream> streams;
    private final List<Cell> cells = new ArrayList<>();
    private final ByteBuffer locked;
    private GpuFuture<?> lastUseOfLocked;

    private static final class Cell {
        GpuArray<int[]> array = GpuArray.allocate(int[].class, LENGTH);

        /** Null while the array should report a failure. Never changed in place. */
        int[] expected = new int[LENGTH];
    }

    Model(GpuExecutor gpu, List<GpuStream> streams) {
        this.gpu = gpu;
        this.streams = streams;
        locked = gpu.allocatePageLocked(4 * LENGTH);
        IntStream.range(0, 3).forEach(i -> cells.add(new Cell()));
        lastUseOfLocked = cells.get(0).array.toHost();
    }

    synchronized List<Runnable> checkAll() {
        return cells.stream().map(cell -> expect(cell.array.toHost(), cell.expected)).toList();
    }

    synchronized Runnable call(Random random) {
        Cell cell = cells.get(random.nextInt(cells.size()));
        Cell other = cells.get(random.nextInt(cells.size()));
        GpuStream stream = streams.get(random.nextInt(streams.size()));
        GpuStream second = streams.get(random.nextInt(streams.size()));
        int k = random.nextInt();
        return switch (random.nextInt(cell.expected == null ? 5 : 17)) {
            case 0 -> write(cell, k);
            case 1 -> replace(cell, stream, k);
            case 2 -> expect(cell.array.toHost(), cell.expected);
            case 3 -> combine(other, cell, stream);
            case 4 -> fill(cell, stream, k);
            case 5, 6 -> mix(cell, stream, k, random.nextBoolean());
            case 7 -> fault(cell, stream, k % 3 == 0);
            case 8 -> branch(cell, stream, k);
            case 9 -> throughTheHost(cell, stream, k);
            case 10 -> onTheHeap(cell, stream, second, k);
            case 11 -> copyThroughLocked(cell, other, stream, second);
            case 12 -> adopt(cell, other, stream, k);
            case 13 -> onAFreshStream(cell, k);
            case 14, 15 -> shuffle(cell, stream, k);
            default -> stream::synchronize;
        };
    }

    private Runnable write(Cell cell, int k) {
        int[] contents = Kernels.ramp(LENGTH, k);
        cell.expected = contents.clone();
        cell.array.write(contents);
        Arrays.fill(contents, 0);
        return () -> {};
    }

    private Runnable replace(Cell cell, GpuStream stream, int k) {
        GpuArray<int[]> old = cell.array;
        Runnable check = expect(stream.submit(() -> Kernels.plus(old.array(), 0)), cell.expected);
        old.close();
        cell.expected = Kernels.ramp(LENGTH, k);
        cell.array = GpuArray.wrap(cell.expected);
        return check;
    }

    private Runnable fill(Cell cell, GpuStream stream, int k) {
        GpuArray<int[]> array = cell.array;
        cell.expected = new int[LENGTH];
        Kernels.fill(cell.expected, k);
        return stream.launch(() -> Kernels.fill(array.array(), k))::get;
    }

    private Runnable combine(Cell target, Cell source, GpuStream stream) {
        GpuArray<int[]> to = target.array;
        GpuArray<int[]> from = source.array;
        GpuFuture<Void> future = stream.launch(() -> Kernels.mixFrom(to.array(), from.array()));
        if (target.expected == null || source.expected == null) {
            target.expected = null;
            return expect(future, null);
        }
        int[] combined = target.expected.clone();
        Kernels.mixFrom(combined, source.expected);
        target.expected = combined;
        return future::get;
    }

    private Runnable mix(Cell cell, GpuStream stream, int k, boolean tryToCancel) {
        GpuArray<int[]> array = cell.array;
        GpuFuture<int[]> future = stream.submit(() -> Kernels.mix(array.array(), k));
        if (tryToCancel && future.cancel(false)) {
            return () -> Checks.fails(Kind.CANCELLED, future::get);
        }
        cell.expected = Kernels.mix(cell.expected.clone(), k);
        return expect(future, cell.expected);
    }

    private Runnable fault(Cell cell, GpuStream stream, boolean really) {
        GpuArray<int[]> array = cell.array;
        int[] divisors = Kernels.ramp(LENGTH, really ? -5 : 1);
        cell.expected = really ? null : Kernels.divide(cell.expected.clone(), divisors);
        return expect(stream.submit(() -> Kernels.divide(array.array(), divisors)), cell.expected);
    }

    private Runnable shuffle(Cell cell, GpuStream stream, int k) {
        GpuArray<int[]> array = cell.array;
        int[] divisors = Kernels.ramp(LENGTH, k % 8 == 0 ? -5 : 1);
        cell.expected = k % 8 == 0 ? null : Kernels.shuffle(cell.expected.clone(), divisors, k);
        return expect(stream.submit(() -> Kernels.shuffle(array.array(), divisors, k)), cell.expected);
    }

    private Runnable branch(Cell cell, GpuStream stream, int k) {
        GpuArray<int[]> array = cell.array;
        int[] root = Kernels.plus(cell.expected, k);
        GpuFuture<int[]> future = stream.submit(() -> Kernels.plus(array.array(), k));
        List<Runnable> checks = new ArrayList<>(List.of(
                expect(future.thenApplyGpu(Kernels::sum), Kernels.sum(root)),
                expect(future.thenApplyGpu(a -> Kernels.plus(a, 1)), Kernels.plus(root, 1)),
                expect(future, root)));
        Collections.rotate(checks, k);
        return () -> checks.forEach(Runnable::run);
    }

    private Runnable throughTheHost(Cell cell, GpuStream stream, int k) {
        GpuArray<int[]> array = cell.array;
        int[] expected = Kernels.mix(Kernels.mix(cell.expected.clone(), 1), k);
        CompletableFuture<int[]> chain = stream.submit(() -> Kernels.plus(array.array(), 0))
                .thenApplyAsync(a -> Kernels.mix(a, 1))
                .thenApplyGpu(a -> Kernels.mix(a, k))
                .toCompletableFuture();
        return () -> assertArrayEquals(expected, chain.join());
    }

    private Runnable onTheHeap(Cell cell, GpuStream stream, GpuStream second, int k) {
        GpuArray<int[]> array = cell.array;
        int[] heap = Kernels.ramp(LENGTH, k);
        int[] expected = heap.clone();
        Kernels.mixFrom(expected, cell.expected);
        second.waitFor(stream.launch(() -> Kernels.mixFrom(heap, array.array())));
        return expect(second.submit(() -> Kernels.mix(heap, k)), Kernels.mix(expected, k));
    }

    private Runnable copyThroughLocked(Cell from, Cell to, GpuStream stream, GpuStream second) {
        stream.waitFor(lastUseOfLocked);
        second.waitFor(stream.download(from.array, locked));
        lastUseOfLocked = second.upload(locked, to.array);
        to.expected = from.expected;
        return lastUseOfLocked::get;
    }

    private Runnable adopt(Cell from, Cell to, GpuStream stream, int k) {
        GpuArray<int[]> source = from.array;
        GpuArray<int[]> result = stream.submit(() -> Kernels.plus(source.array(), k)).toGpuArray();
        to.expected = Kernels.plus(from.expected, k);
        to.array.close();
        to.array = result;
        return () -> {};
    }

    private Runnable onAFreshStream(Cell cell, int k) {
        GpuStream stream = gpu.newStream();
        Runnable check = mix(cell, stream, k, false);
        return () -> {
            stream.close();
            check.run();
        };
    }

    /** Null means that the future should report a kernel's failure. */
    private static Runnable expect(GpuFuture<?> future, Object expected) {
        return expected == null
                ? () -> Checks.fails(Kind.KERNEL_THREW, future::get)
                : () -> assertArrayEquals(new Object[] {expected}, new Object[] {future.get()});
    }
}
