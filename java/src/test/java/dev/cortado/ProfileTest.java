package dev.cortado;

import static dev.cortado.GpuProfile.Kind.COPY_TO_DEVICE;
import static dev.cortado.GpuProfile.Kind.COPY_TO_HOST;
import static dev.cortado.GpuProfile.Kind.KERNEL;
import static dev.cortado.GpuProfile.Kind.LIBRARY_CALL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuProfile.Step;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.ops.Blas;
import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProfileTest {
    private final GpuExecutor gpu = GpuExecutor.builder().device(TestDevice.get()).profiling(true).open();

    @AfterEach
    void close() {
        Schedules.release();
        gpu.close();
    }

    static void triple(float[] x) {
        for (int i = 0; i < x.length; i++) x[i] *= 2;
        Blas.saxpy(x.length, 0.5f, x, x);
    }

    private static void assertTripled(int length, GpuProfile profile) {
        List<Step> steps = profile.steps();
        assertEquals(List.of(COPY_TO_DEVICE, KERNEL, LIBRARY_CALL, COPY_TO_HOST),
                steps.stream().map(Step::kind).toList());
        assertEquals(List.of(4L * length, 0L, 0L, 4L * length), steps.stream().map(Step::bytes).toList());
        assertTrue(steps.get(1).name().startsWith("triple"), profile::toString);
        assertEquals("cuBLAS axpy", steps.get(2).name());
        assertTrue(steps.stream().allMatch(step -> step.time().toNanos() > 0), profile::toString);
    }

    @Test
    void everyStepOfASubmissionAndOfEachReplayIsTimed() {
        for (int length : new int[] {100, 50_000}) {
            float[] x = new float[length];
            assertTripled(length, gpu.launch(() -> triple(x)).profile());
            try (GpuGraph graph = gpu.newStream().capture(() -> triple(x))) {
                List.of(graph.replay(), graph.replay()).forEach(replay -> assertTripled(length, replay.profile()));
            }
        }
    }

    @Test
    void eachStageAndCopyHasAProfileOfItsOwn() {
        Schedules.force("on the host");
        GpuFuture<Integer> onHost = gpu.submit(() -> Kernels.ramp(300, 0)).thenApplyAsync(values -> values.length);
        assertEquals(List.of(), onHost.profile().steps());
        assertEquals(KERNEL, onHost.thenApplyGpu(n -> Kernels.ramp(n, 1)).profile().steps().get(0).kind());
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, 16)) {
            assertEquals(64, gpu.upload(gpu.allocatePageLocked(64), array).profile().steps().get(0).bytes());
            GpuFuture<Void> longLoop = gpu.launch(() -> Kernels.reverseTwice(array.array(), 350));
            assertEquals(700, longLoop.profile().steps().size());
        }
    }

    @Test
    void failedWorkAndAnExecutorThatIsNotProfilingHaveNone() {
        int[] indices = {5};
        Checks.fails(GpuException.Kind.KERNEL_THREW,
                gpu.launch(() -> Kernels.gather(indices, indices, new int[1]))::profile);
        try (GpuExecutor plain = TestDevice.open()) {
            assertThrows(IllegalStateException.class, plain.submit(() -> Kernels.ramp(3, 0))::profile);
        }
    }

    @Test
    void flightRecorderSeesCompilationsTransfersAndKernels(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("gpu.jfr");
        try (Recording recording = new Recording();
                GpuArray<float[]> x = GpuArray.wrap(new float[25])) {
            recording.start();
            gpu.launch(() -> triple(x.array())).get();
            x.toHost().get();
            recording.dump(file);
        }
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        assertTrue(fields(events, "Compilation", "work").stream().anyMatch(it -> it.contains("ProfileTest")));
        assertEquals(2, fields(events, "Transfer", "bytes").stream().filter("100"::equals).count());
        assertEquals(List.of("false", "true"), fields(events, "Kernel", "libraryCall"));
    }

    private static List<String> fields(List<RecordedEvent> events, String type, String field) {
        return events.stream()
                .filter(event -> event.getEventType().getName().equals("dev.cortado." + type))
                .map(event -> String.valueOf(event.<Object>getValue(field)))
                .sorted()
                .toList();
    }
}
