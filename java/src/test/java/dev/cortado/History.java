package dev.cortado;

import static dev.cortado.Kernels.filled;
import static dev.cortado.Kernels.mixed;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One thread's random calls, any of which may fail. Afterwards those that succeeded are replayed on plain arrays. Each
 * must have given that value, and must not have read past a failed write that the thread had not yet been told of.
 */
final class History {
    private static final int LENGTH = 70;

    private final List<GpuStream> streams;
    private final Random random;
    private final List<Cell> cells = Stream.generate(Cell::new).limit(3).toList();
    private final int[] heap = new int[LENGTH];
    private final int[] expectedHeap = new int[LENGTH];
    private final List<Call> calls = new ArrayList<>();

    /** How many calls had been made when each failure was first caught. */
    private final Map<GpuException, Integer> caughtAt = new HashMap<>();

    private static final class Cell {
        final GpuArray<int[]> array = GpuArray.allocate(int[].class, LENGTH);
        int[] expected = new int[LENGTH];
        final List<GpuException> failedWrites = new ArrayList<>();
    }

    /** {@code model} does the same to the plain arrays, and gives the future's value. */
    private record Call(GpuFuture<?> future, List<Cell> reads, Cell writes, Supplier<int[]> model) {}

    History(List<GpuStream> streams, Random random) {
        this.streams = streams;
        this.random = random;
    }

    void call() {
        Cell cell = cells.get(random.nextInt(cells.size()));
        Cell other = cells.get(random.nextInt(cells.size()));
        GpuArray<int[]> array = cell.array;
        GpuArray<int[]> source = other.array;
        GpuStream stream = streams.get(random.nextInt(streams.size()));
        int k = random.nextInt();
        int[] onHeap = heap;
        int[] divisors = Kernels.ramp(LENGTH, random.nextInt(4) == 0 ? -5 : 1);
        int scratch = random.nextInt(4) == 0 ? 1 << 24 : LENGTH;
        switch (random.nextInt(13)) {
            case 0, 1 -> {
                array.write(Kernels.ramp(LENGTH, k));
                calls.add(new Call(null, List.of(), cell, () -> cell.expected = Kernels.ramp(LENGTH, k)));
            }
            case 2 -> add(stream.submit(() -> filled(array.array(), k)), cell, () -> filled(cell.expected, k));
            case 3 -> add(array.toHost(), null, () -> cell.expected, cell);
            case 4 -> add(stream.submit(() -> Kernels.mix(array.array(), k)), cell,
                    () -> Kernels.mix(cell.expected, k), cell);
            case 5 -> add(stream.submit(() -> mixed(array.array(), source.array())), cell,
                    () -> mixed(cell.expected, other.expected), cell, other);
            case 6 -> add(stream.submit(() -> Kernels.divide(array.array(), divisors)), cell,
                    () -> Kernels.divide(cell.expected, divisors), cell);
            case 7 -> add(stream.submit(() -> mixed(array.array(), reversedRamp(scratch, k))), cell,
                    () -> mixed(cell.expected, reversedRamp(LENGTH, k)), cell);
            case 8 -> add(stream.submit(() -> Kernels.divide(Kernels.plus(source.array(), k), divisors))
                            .thenApplyGpu(quotients -> mixed(array.array(), quotients)), cell,
                    () -> mixed(cell.expected, Kernels.divide(Kernels.plus(other.expected, k), divisors)), cell, other);
            case 9 -> add(streams.get(0).submit(() -> Kernels.plus(mixed(onHeap, array.array()), 0)), null,
                    () -> mixed(expectedHeap, cell.expected), cell);
            case 10 -> {
                GpuFuture<int[]> future = stream.submit(() -> Kernels.mix(array.array(), k));
                if (!future.cancel(false)) {
                    add(future, cell, () -> Kernels.mix(cell.expected, k), cell);
                }
            }
            case 11 -> add(stream.submit(() -> Kernels.shuffle(array.array(), divisors, k)), cell,
                    () -> Kernels.shuffle(cell.expected, divisors, k), cell);
            default -> awaitOne();
        }
    }

    private void add(GpuFuture<?> future, Cell writes, Supplier<int[]> model, Cell... reads) {
        calls.add(new Call(future, List.of(reads), writes, model));
    }

    /** The wait itself may time out, which tells the thread nothing about the work. */
    private void awaitOne() {
        int recent = calls.size() - 1 - random.nextInt(4);
        GpuFuture<?> future = recent < 0 ? null : calls.get(recent).future;
        try {
            if (future != null) {
                future.get();
            }
        } catch (GpuException e) {
            caughtAt.putIfAbsent(e, calls.size());
        }
    }

    /** For when the device is running again. Returns how many calls failed in each way, with null for success. */
    Map<Kind, Integer> check() {
        Map<Kind, Integer> outcomes = new HashMap<>();
        for (int at = 0; at < calls.size(); at++) {
            Call call = calls.get(at);
            try {
                Object value = call.future == null ? null : call.future.get(60, TimeUnit.SECONDS);
                checkSuccess(call, at, value);
                outcomes.merge(null, 1, Integer::sum);
            } catch (GpuException e) {
                assertTrue(call.future.isDone(), "call " + at + " has ended");
                assertNotEquals(Kind.INTERNAL, e.getKind(), e::toString);
                outcomes.merge(e.getKind(), 1, Integer::sum);
                if (call.writes != null) {
                    call.writes.failedWrites.add(e);
                }
            }
        }
        assertArrayEquals(expectedHeap, heap);
        cells.forEach(cell -> cell.array.close());
        return outcomes;
    }

    private void checkSuccess(Call call, int at, Object value) {
        for (Cell cell : call.reads) {
            for (GpuException failure : cell.failedWrites) {
                if (caughtAt.getOrDefault(failure, Integer.MAX_VALUE) > at) {
                    throw new AssertionError("call " + at + " read past a failure that nobody had caught", failure);
                }
            }
        }
        if (call.writes != null) {
            call.writes.failedWrites.clear();
        }
        int[] expected = call.model.get();
        if (value != null) {
            assertArrayEquals(expected, (int[]) value, "call " + at);
        }
    }

    /** Needs a temporary array of the given length. */
    private static int[] reversedRamp(int length, int start) {
        int[] ramp = Kernels.ramp(length, start);
        int[] reversed = new int[LENGTH];
        for (int i = 0; i < LENGTH; i++) reversed[i] = ramp[(LENGTH - 1 - i) * 3 % length];
        return reversed;
    }
}
