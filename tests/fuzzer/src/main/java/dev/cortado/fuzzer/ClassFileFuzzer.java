package dev.cortado.fuzzer;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.KernelReport;
import dev.cortado.testing.TestDevice;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/**
 * Gives the compiler damaged copies of generated class files. Each must compile or be refused, promptly: an internal
 * error, another exception or a hang is a failure. Nothing is run, since damaged code need not end.
 */
final class ClassFileFuzzer {
    private static final int PROGRAMS = 50;
    private static final int PATIENCE_SECONDS = 30;

    /** {@code compiled} counts the damaged classes that still gave a kernel. */
    record Result(int tried, int compiled, List<String> failures) {
        @Override
        public String toString() {
            return "%d damaged class files: %d gave kernels, %d failed".formatted(tried, compiled, failures.size());
        }
    }

    private ClassFileFuzzer() {}

    static Result run(long first, int count) {
        Map<String, byte[]> intact = Campaign.compile(LongStream.range(0, PROGRAMS).toArray());
        List<String> failures = new ArrayList<>();
        int compiled = 0;
        try (GpuExecutor gpu = TestDevice.open()) {
            for (long seed = first; seed < first + count; seed++) {
                GpuSupplier<?> work = damagedWork(intact, seed);
                try {
                    KernelReport report = CompletableFuture.supplyAsync(() -> gpu.explain(work))
                            .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
                            .join();
                    compiled += report.ptx().contains(".entry") ? 1 : 0;
                } catch (CompletionException e) {
                    if (!(e.getCause() instanceof GpuException why && why.getKind() == GpuException.Kind.REJECTED)) {
                        failures.add("seed " + seed + ": " + e.getCause());
                    }
                }
            }
        }
        return new Result(count, compiled, failures);
    }

    private static GpuSupplier<?> damagedWork(Map<String, byte[]> intact, long seed) {
        Dice dice = new Dice(seed);
        long program = Math.floorMod(seed, PROGRAMS);
        String name = Program.className(program);
        List<String> nested = intact.keySet().stream().filter(file -> file.startsWith(name + "$")).toList();
        String victim = nested.isEmpty() || dice.percent(80) ? name + ".class" : dice.pick(nested);
        Map<String, byte[]> served = new HashMap<>(intact);
        for (int blows = dice.pick(List.of(1, 1, 1, 2, 5)); blows > 0; blows--) {
            served.compute(victim, (file, bytes) -> damaged(bytes, dice));
        }
        return new Classes(intact, served).work(program, new Arguments(program, Arguments.Twist.TINY));
    }

    private static byte[] damaged(byte[] original, Dice dice) {
        if (original.length < 2 || dice.percent(3)) {
            return Arrays.copyOf(original, dice.between(0, original.length + 8));
        }
        byte[] bytes = original.clone();
        // Most blows go past the constant pool, whose last string is about here, or few would reach the bytecode.
        int methods = Math.max(0, new String(bytes, StandardCharsets.ISO_8859_1).lastIndexOf("Lookup"));
        int from = dice.percent(70) ? methods : 0;
        int at = dice.between(from, bytes.length - 2);
        switch (dice.between(0, 5)) {
            case 0 -> bytes[at] ^= (byte) (1 << dice.between(0, 7));
            case 1 -> bytes[at] += (byte) (dice.percent(50) ? 1 : -1);
            case 2 -> Arrays.fill(bytes, at, at + 2, (byte) -dice.between(0, 1));
            case 3 -> {
                int source = dice.between(from, bytes.length - 1);
                int length = Math.min(dice.between(1, 8), bytes.length - Math.max(at, source));
                System.arraycopy(original, source, bytes, at, length);
            }
            default -> bytes[at] = (byte) dice.bits();
        }
        return bytes;
    }
}
