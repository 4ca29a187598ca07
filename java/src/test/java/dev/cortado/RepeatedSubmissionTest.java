package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A submission that is repeated with other scalars skips most of its host code, and goes to the device as graphs. */
class RepeatedSubmissionTest extends DeviceTest {
    private static final int WIDTH = 37;
    private static final int LAYERS = 12;
    private static final int CONTEXT = 48;
    private static final int ROUNDS = 10;

    @BeforeEach
    void keepStepsOnTheHost() {
        Schedules.force("on the host");
    }

    /** As in a decoder, the position moves a store, and makes a loop and a temporary longer. */
    static int next(int[] state, int[] history, int token, int position) {
        for (int layer = 0; layer < LAYERS; layer++) {
            int start = layer * CONTEXT * WIDTH;
            for (int i = 0; i < WIDTH; i++) history[start + position * WIDTH + i] = state[WIDTH - 1 - i] + token;
            int[] scores = new int[position + 2];
            for (int t = 0; t <= position; t++) scores[t + 1] = history[start + t * WIDTH + t % WIDTH] * 3;
            for (int i = 0; i < WIDTH; i++) state[i] = state[i] * 7 + scores[i % scores.length];
        }
        int sum = 0;
        for (int i = 0; i < WIDTH; i++) sum += state[i];
        return sum + position;
    }

    /** The same arrays on the device and on the JVM. */
    private final class Twins implements AutoCloseable {
        final int[] state = in.ints(WIDTH);
        final int[] history = in.ints(LAYERS * CONTEXT * WIDTH);
        final GpuArray<int[]> ownState = GpuArray.wrap(state.clone());
        final GpuArray<int[]> ownHistory = GpuArray.wrap(history.clone());

        GpuFuture<Integer> submit(GpuExecutor executor, int token, int position) {
            GpuArray<int[]> a = ownState, b = ownHistory;
            return executor.submit(() -> next(a.array(), b.array(), token, position));
        }

        void step(GpuExecutor executor, int position) {
            int token = position * position;
            assertEquals(next(state, history, token, position), submit(executor, token, position).get());
        }

        void compare() {
            assertArrayEquals(state, ownState.toHost().get());
            assertArrayEquals(history, ownHistory.toHost().get());
        }

        @Override
        public void close() {
            ownState.close();
            ownHistory.close();
        }
    }

    @Test
    void aGrowingPositionReplaysAsGraphs() {
        try (Twins twins = new Twins()) {
            for (int position = 0; position < CONTEXT; position++) {
                GpuStats before = gpu.stats();
                twins.step(gpu, position);
                long graphs = gpu.stats().graphLaunches() - before.graphLaunches();
                assertTrue(position < CONTEXT - 2 || graphs > 0, "no graph was launched");
                assertTrue(position > 1 || graphs == 0, "a graph was made at once");
            }
            twins.compare();
        }
    }

    @Test
    void submissionsInFlightTogetherKeepTheirOwnArguments() {
        try (Twins first = new Twins(); Twins second = new Twins()) {
            List<GpuFuture<Integer>> futures = new ArrayList<>();
            List<Integer> expected = new ArrayList<>();
            for (int position = 0; position < 3 * ROUNDS; position++) {
                Twins twins = position % 3 == 0 ? first : second;
                futures.add(twins.submit(gpu, -position, position));
                expected.add(next(twins.state, twins.history, -position, position));
            }
            assertEquals(expected, futures.stream().map(GpuFuture::get).toList());
            first.compare();
            second.compare();
        }
    }

    @Test
    void aPositionOutOfRangeThrowsAsTheJvmDoes() {
        try (Twins twins = new Twins()) {
            for (int position = 0; position < ROUNDS; position++) {
                twins.step(gpu, position);
            }
            Throwable expected =
                    assertThrows(RuntimeException.class, () -> next(twins.state, twins.history, 1, CONTEXT));
            Throwable found = Checks.fails(Kind.KERNEL_THREW, () -> twins.submit(gpu, 1, CONTEXT).get()).getCause();
            assertEquals(expected.toString(), found.toString());
            Checks.fails(Kind.KERNEL_THREW, () -> twins.submit(gpu, 1, 2).get());
        }
    }

    @Test
    void arraysThatAreClosedMeanwhileAreNotUsedAgain() {
        for (int round = 0; round < 4; round++) {
            try (Twins twins = new Twins()) {
                for (int position = 0; position < 4; position++) {
                    twins.step(gpu, position);
                }
                twins.compare();
            }
        }
    }

    @Test
    void aProfileStillHasEachLaunch() {
        try (GpuExecutor profiling = settings().profiling(true).open(); Twins twins = new Twins()) {
            for (int position = 0; position < ROUNDS; position++) {
                long before = profiling.stats().kernelLaunches();
                GpuFuture<Integer> future = twins.submit(profiling, 1, position);
                assertEquals(next(twins.state, twins.history, 1, position), future.get());
                List<GpuProfile.Step> steps = future.profile().steps();
                long kernels = steps.stream().filter(it -> it.kind() == GpuProfile.Kind.KERNEL).count();
                assertEquals(profiling.stats().kernelLaunches() - before, kernels);
            }
        }
    }

    /** Each of its buffers is several inputs. */
    private static final class Stack {
        final IntBuffer[] weights = new IntBuffer[LAYERS];
        final int[] state = new int[WIDTH];
        int[] bias = new int[WIDTH];
        int position;

        Stack() {
            for (int at = 0; at < LAYERS; at++) {
                weights[at] = ByteBuffer.allocateDirect(4 * WIDTH).order(ByteOrder.nativeOrder()).asIntBuffer();
                weights[at].put(0, Kernels.ramp(WIDTH, 100 * at));
            }
        }

        int step(int token) {
            for (IntBuffer layer : weights) {
                for (int i = 0; i < WIDTH; i++) state[i] = state[i] * 3 + layer.get(i) * token + bias[i] + position;
            }
            return Kernels.sum(state);
        }
    }

    @Test
    @SuppressWarnings("try")
    void eachChangeToKeptObjectsIsSeen() {
        Stack kept = new Stack(), plain = new Stack();
        try (GpuResidency residency = gpu.keep(kept)) {
            for (int round = 0; round <= 2 * ROUNDS; round++) {
                for (Stack stack : List.of(kept, plain)) {
                    stack.position += round % 3;
                    switch (round) {
                        case 4 -> Collections.swap(Arrays.asList(stack.weights), 1, 5);
                        case 8 -> stack.bias = Kernels.ramp(WIDTH, 7);
                        case 12 -> stack.bias[3] = -1;
                        case 2 * ROUNDS -> stack.weights[2].limit(5);
                        default -> { }
                    }
                }
                int token = round / 2;
                GpuFuture<Integer> future = gpu.submit(() -> kept.step(token));
                if (round < 2 * ROUNDS) {
                    assertEquals(plain.step(token), future.get(), "round " + round);
                } else {
                    Throwable thrown = Checks.fails(Kind.KERNEL_THREW, future::get).getCause();
                    assertEquals(IndexOutOfBoundsException.class, thrown.getClass());
                }
            }
            Checks.fails(Kind.KERNEL_THREW, residency::close);
        }
    }

    /** No two temporaries have the same size, and no more than two are alive at once. */
    static void widen(int[] state, int size) {
        for (int step = 0; step < 20; step++) {
            int[] wide = new int[size + step];
            for (int i = 0; i < wide.length; i++) wide[i] = state[i % WIDTH] + i;
            for (int i = 0; i < WIDTH; i++) state[i] = wide[wide.length - 1 - 3 * i];
        }
    }

    @Test
    void temporariesNeedNoMoreMemoryInAGraph() {
        int[] state = in.ints(WIDTH);
        try (GpuExecutor small = settings().memoryLimit(10_000).open();
                GpuArray<int[]> own = GpuArray.wrap(state.clone())) {
            for (int round = 0; round < ROUNDS; round++) {
                int size = 1000 + round;
                small.launch(() -> widen(own.array(), size)).get();
                widen(state, size);
            }
            assertArrayEquals(state, own.toHost().get());
        }
    }

    /** Host code reads a script from the heap, waits for totals, stores elements and branches on all of them. */
    static long follow(int[] script, int[] state, int[] spare, int at, int factor, int steps) {
        long trail = factor;
        for (int step = 0; step < steps; step++) {
            int word = script[at + step % 3];
            for (int i = 0; i < WIDTH; i++) spare[i] = state[(i + (word & 15)) % WIDTH] * factor + step;
            if ((word & 16) == 0) {
                byte[] marks = new byte[(factor & 3) * (word >> 5 & 3)];
                for (int i = 0; i < marks.length; i += 2) marks[i] = (byte) spare[i];
                for (int i = 0; i < marks.length; i++) spare[i + 1] += marks[marks.length - 1 - i];
            }
            for (int i = 0; i < WIDTH; i++) state[i] = spare[WIDTH - 1 - i] ^ word;
            state[step % WIDTH] = factor + word;
            if (step == script[0]) {
                int odd = 0;
                for (int i = 0; i < WIDTH; i++) odd += state[i] & 1;
                if (odd > WIDTH / 2) {
                    for (int i = 0; i < odd; i++) state[i] += at;
                }
                trail += odd;
            }
            trail = trail * 31 + word;
        }
        return trail;
    }

    /** Each series changes some of the inputs now and then. A debug build also checks every trace that it replays. */
    @Test
    void randomChangesGiveTheResultsOfTheJvm() {
        for (int seed = 0; seed < Integer.getInteger("cortado.test.seeds", 6); seed++) {
            Random random = new Random(seed);
            int[] script = in.ints(3000), state = in.ints(WIDTH), values = {1, 3, 12};
            script[0] = seed % 2 == 0 ? -1 : 5;
            for (int round = 0; round < 40; round++) {
                switch (random.nextInt(8)) {
                    case 0 -> values[0] = 1 + random.nextInt(random.nextBoolean() ? 4 : 2990);
                    case 1, 2 -> values[1] = random.nextInt();
                    case 3 -> values[2] = 11 + random.nextInt(3);
                    case 4 -> script[values[0] + random.nextInt(3)] ^= 1 << random.nextInt(9);
                    case 5 -> state[random.nextInt(WIDTH)]++;
                    default -> { }
                }
                int at = values[0], factor = values[1], steps = values[2];
                int[] expected = state.clone(), found = state.clone();
                long trail = gpu.submit(() -> follow(script, found, new int[WIDTH], at, factor, steps)).get();
                assertEquals(follow(script, expected, new int[WIDTH], at, factor, steps), trail, "seed " + seed);
                assertArrayEquals(expected, found, "seed " + seed);
            }
        }
    }
}
