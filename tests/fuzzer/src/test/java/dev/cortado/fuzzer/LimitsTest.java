package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.GpuException.Reason;
import dev.cortado.GpuSupplier;
import dev.cortado.fuzzer.Arguments.Twist;
import dev.cortado.testing.DeviceTest;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Generated code on either side of the compiler's limits. */
class LimitsTest extends DeviceTest {
    private static final String RUN = """
            static Object run(PARAMETERS) {
            for (int i = 0; i < n; i++) ia[i] = f0(ia[i]);
            return ia;
            }
            """;

    private static Map<String, byte[]> compile(String methods) {
        return new Javac().compile(List.of(new Program(0, Node.statement(RUN + methods))));
    }

    private static GpuSupplier<?> work(Classes classes) {
        return classes.work(0, new Arguments(0, Twist.NONE));
    }

    private static GpuSupplier<?> work(String methods) {
        return work(new Classes(compile(methods)));
    }

    private static String repeat(int count, IntFunction<String> piece) {
        return IntStream.range(0, count).mapToObj(piece).collect(Collectors.joining("\n"));
    }

    /** Each method but the last returns {@code call}, in which {@code NEXT} is the one after it. */
    private static GpuSupplier<?> chain(int length, String call) {
        return work(repeat(length, at -> "static int f%d(int v) { return %s; }"
                .formatted(at, at + 1 == length ? "v * 3" : call.replace("NEXT", "f" + (at + 1)))));
    }

    private void check(Reason reason, GpuSupplier<?> work, String firstLine) {
        assertEquals(firstLine, refused(reason, work).getMessage().lines().findFirst().orElseThrow());
    }

    @Test
    void callDepth() {
        same(chain(254, "NEXT(v) + 1"));
        check(Reason.TOO_LARGE, chain(255, "NEXT(v) + 1"),
                "P0.java:262: calls are nested more than 256 deep. Combine some of the methods.");
    }

    @Test
    void inliningThatDoublesAtEveryLevel() {
        same(chain(8, "NEXT(v) ^ NEXT(v + 1)"));
        same(chain(50, "(v & 1) == 0 ? NEXT(v >> 1) + 1 : NEXT(v * 3 + 1) ^ v"));
    }

    @Test
    void sharedMethodsTakeObjectsAndArraysAndThrow() {
        String step = """
                static Pair g%d(Pair p, int[] own, Sum sum) {
                int v = p.first();
                sum.total += own[v & 1]++ + 1000 / (v | 1);
                if (v %% 211 == 5) throw new IllegalStateException("at " + v);
                Pair q = (v & 2) == 0 ? g%d(new Pair(v >> 1, v), own, sum) : g%2$d(p, new int[] {v, 1}, new Sum());
                return new Pair(q.fold() + own[0], sum.total);
                }""";
        same(work(repeat(16, at -> step.formatted(at, at + 1)) + """
                static Pair g16(Pair p, int[] own, Sum sum) { return p; }
                static final class Sum { long total; }
                static int f0(int v) {
                try { return g0(new Pair(v, 3), new int[2], new Sum()).fold(); }
                catch (IllegalStateException e) { return -1; }
                }"""));
    }

    @Test
    void methodsThatAreTooLargeEvenOnce() {
        String large = "static int %s(int v) {" + "v = v * 3 + (v >> 2);".repeat(3500) + "return v; }";
        String methods = repeat(9, at -> large.formatted("g" + at));
        String sum = repeat(9, at -> "g" + at + "(v) +") + "0";
        check(Reason.TOO_LARGE, work(methods + "static int f0(int v) { return " + sum + "; }"),
                "P0.java:3: with every call inlined, the work has more than 200000 bytecode instructions."
                        + " Call large methods from one place, in a loop, or split the work into smaller submissions.");
    }

    @Test
    void moreInputsThanTheDriverTakes() {
        String scalars = repeat(600, at -> "static %s s%d = %2$d;".formatted(at % 3 == 0 ? "float" : "long", at));
        String steps = repeat(600, at -> "v = v * 3 + (int) (v * s" + at + ");");
        same(work(scalars + "static int f0(int v) {" + steps + "return v; }"));
        String arrays = repeat(300, at -> "static int[] t%d = {%1$d, 7};".formatted(at));
        same(work(arrays + "static int f0(int v) {" + repeat(300, at -> "v += t" + at + "[v & 1];") + "return v; }"));
    }

    @Test
    void localVariables() {
        IntFunction<String> method = count ->
                "static int f0(int v) {\n" + repeat(count - 1, at -> "int v" + at + " = v++;") + "\nreturn v + v7;\n}";
        same(work(method.apply(2048)));
        check(Reason.TOO_LARGE, work(method.apply(2049)),
                "P0.java:6: P0.f0 has more than 2048 local variables. Split it into smaller methods.");
    }

    @Test
    void loopDepth() {
        String loops = repeat(65, at -> "for (int k%d = 0; k%1$d < (v & 1); k%1$d++)".formatted(at));
        check(Reason.TOO_LARGE, work("static int f0(int v) {\n" + loops + " v++;\nreturn v;\n}"),
                "P0.java:6: P0.f0 nests loops more than 64 deep. Combine some of the loops.");
    }

    @Test
    void exceptionHandlers() {
        String attempts = repeat(257, at -> "try { v = 99 / v; } catch (ArithmeticException e) { v++; }");
        check(Reason.TOO_LARGE, work("static int f0(int v) {\n" + attempts + "\nreturn v;\n}"),
                "P0.java:6: P0.f0 has more than 256 exception handlers. Split it into smaller methods.");
    }

    @Test
    void aClassWhoseFileIsMissingOrCutShort() {
        Map<String, byte[]> files = compile("static int f0(int v) { return v; }");
        check(Reason.CLASS_UNAVAILABLE, work(new Classes(files, Map.of())),
                "the class file of P0 cannot be read: its class loader does not offer it as a resource."
                        + " Compile the class to a directory or a jar on the class path.");
        check(Reason.CLASS_UNAVAILABLE, work(new Classes(files, Map.of("P0.class", new byte[2]))),
                "the class file of P0 cannot be used: it ends too early."
                        + " Rebuild the class, and restart the JVM if the file has changed since it was loaded.");
    }
}
