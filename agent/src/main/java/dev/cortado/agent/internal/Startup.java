package dev.cortado.agent.internal;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.SimpleRemapper;

/** Puts the agent's parts together, in its own loader. */
final class Startup {
    private static final String GATE = "dev/cortado/agent/internal/Gate";

    private Startup() {}

    /** Throws {@link IllegalArgumentException} for whatever the user has to put right. */
    static void start(String arguments, Instrumentation instrumentation)
            throws IOException, ReflectiveOperationException {
        AgentOptions options = AgentOptions.parse(arguments);
        // Only this loader's classes gain the access.
        Set<Module> agent = Set.of(Startup.class.getModule());
        instrumentation.redefineModule(Object.class.getModule(), Set.of(), Map.of("jdk.internal.misc", agent),
                Map.of("java.lang", agent), Set.of(), Map.of());
        Class<?> gate = defineGate();
        Report report = Report.atExit(options.reportTo());
        LoadedClasses classes = new LoadedClasses();
        Quiet quiet = new Quiet((boolean[]) gate.getMethod("quietSlots").invoke(null));
        Dispatcher dispatcher = new Dispatcher(new Services(options, classes, new Device(options, report), quiet));
        gate.getMethod("connect", Function.class).invoke(null, dispatcher);
        instrumentation.addTransformer(new Transformer(options, classes, report), true);
    }

    /** In java.lang every class can reach it, whatever its loader and its module. */
    private static Class<?> defineGate() throws IOException, IllegalAccessException {
        ClassWriter renamed = new ClassWriter(0);
        try (InputStream file = Objects.requireNonNull(Startup.class.getResourceAsStream("Gate.class"))) {
            SimpleRemapper names = new SimpleRemapper(Opcodes.ASM9, GATE, Prologue.GATE);
            new ClassReader(file).accept(new ClassRemapper(renamed, names), 0);
        }
        try {
            return MethodHandles.privateLookupIn(Object.class, MethodHandles.lookup())
                    .defineClass(renamed.toByteArray());
        } catch (LinkageError e) {
            throw new IllegalArgumentException("the agent is given more than once; put all its options in one", e);
        }
    }
}
