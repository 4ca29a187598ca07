package dev.cortado.agent.programs;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** An agent and a program that swaps a callee's code between two calls, as a debugger would. */
public final class Redefiner {
    private static Instrumentation instrumentation;

    private Redefiner() {}

    static final class Callee {
        static int pick(int a) {
            return Math.min(a, 1);
        }
    }

    static int[] picks(int n) {
        int[] out = new int[n];
        for (int i = 0; i < n; i++) {
            out[i] = Callee.pick(i);
        }
        return out;
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) throws IOException, ClassNotFoundException, UnmodifiableClassException {
        System.out.println(Arrays.toString(picks(4)));
        try (InputStream in = Redefiner.class.getResourceAsStream("Redefiner$Callee.class")) {
            String file = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).replace("min", "max");
            instrumentation.redefineClasses(
                    new ClassDefinition(Callee.class, file.getBytes(StandardCharsets.ISO_8859_1)));
        }
        System.out.println(Arrays.toString(picks(4)));
    }
}
