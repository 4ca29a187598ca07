package dev.cortado.agent.internal;

import dev.cortado.internal.runtime.schedule.Daemons;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Type;

/** What was offloaded, what was not, and why. Classes of one name in several loaders share their lines. */
final class Report {
    private final boolean isWanted;
    private final Map<String, Tally> tallies = new TreeMap<>();
    private Object device = "not needed";

    Report(boolean isWanted) {
        this.isWanted = isWanted;
    }

    /** See {@link AgentOptions#reportTo}. A file is opened at once, so that a bad name stops the JVM early. */
    static Report atExit(@Nullable String destination) {
        Report report = new Report(destination != null);
        if (destination != null) {
            PrintStream out = destination.isEmpty() ? System.err : open(destination);
            Runtime.getRuntime().addShutdownHook(Daemons.newThread("cortado-agent-report", () -> {
                out.print(report);
                out.flush();
            }));
        }
        return report;
    }

    private static PrintStream open(String file) {
        try {
            return new PrintStream(new FileOutputStream(file), false, StandardCharsets.UTF_8);
        } catch (FileNotFoundException e) {
            throw new IllegalArgumentException("the report cannot be written to " + e.getMessage(), e);
        }
    }

    Tally tally(String owner, String name, String descriptor) {
        if (!isWanted) {
            return new Tally();
        }
        StringJoiner parameters = new StringJoiner(", ", "(", ")");
        for (Type type : Type.getArgumentTypes(descriptor)) {
            parameters.add(type.getClassName());
        }
        return tally(owner.replace('/', '.') + "." + name + parameters);
    }

    synchronized Tally tally(String title) {
        Tally fresh = new Tally();
        Tally known = isWanted ? tallies.putIfAbsent(title, fresh) : null;
        return known == null ? fresh : known;
    }

    synchronized void describeDevice(Object description) {
        device = description;
    }

    @Override
    public synchronized String toString() {
        StringBuilder text = new StringBuilder("cortado-agent report\ndevice: ").append(device).append('\n');
        if (tallies.isEmpty()) {
            text.append("No loaded class has a @GpuKernel method, or a static method with a loop in the packages.\n");
        }
        tallies.forEach((title, tally) -> text.append(title).append(": ").append(tally));
        return text.toString();
    }
}
