package dev.cortado.tests.segments;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.SplittableRandom;

/**
 * Writes loops over three segments, which may overlap, and over buffers of them. Offsets are affine, divided or from
 * data, in ints or longs, with strides and bases that are constants or known only at launch.
 */
final class SegmentGenerator {
    static final int BYTES = 6000;
    static final int COUNT = 150;

    private static final List<String> TYPES = List.of("Byte", "Short", "Char", "Int", "Int", "Long", "Float", "Double");

    private final Random random;
    private final List<String> counters = new ArrayList<>();

    /** Most programs keep to one type for a segment, as real ones do. */
    private final List<String> usualTypes = new ArrayList<>();

    private SegmentGenerator(long seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        for (int at = 0; at < 3; at++) usualTypes.add(pick(TYPES));
    }

    /** A class whose method {@code work} takes the segments, some indices, a count, a base and a stride. */
    static String source(long seed) {
        SegmentGenerator generator = new SegmentGenerator(seed);
        StringBuilder body = new StringBuilder();
        for (int left = 1 + generator.random.nextInt(3); left > 0; left--) {
            body.append(generator.percent(80) ? "" : generator.statement()).append(generator.loop(true));
        }
        return """
                import static java.lang.foreign.ValueLayout.*;
                import java.lang.foreign.*;
                import java.nio.*;
                public class Program%d {
                    public static dev.cortado.GpuSupplier<Long> work(
                            MemorySegment s0, MemorySegment s1, MemorySegment s2,
                                    int[] data, int n, int base, int stride) {
                        ByteBuffer b0 = s0.asByteBuffer(), b1 = s1.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
                        return () -> {
                            ByteBuffer b2 = s2.asByteBuffer().order(ByteOrder.%s_ENDIAN);
                            long total = 0;
                %s
                            return total;
                        };
                    }
                }
                """.formatted(seed, generator.pick(List.of("LITTLE", "BIG")), body);
    }

    private String loop(boolean isOutermost) {
        String counter = "i" + counters.size();
        String type = pick(List.of("int", "long"));
        boolean hasInner = isOutermost && percent(35);
        String bound =
                isOutermost && !hasInner ? "n" : isOutermost ? "n / 15" : pick(List.of("n / 10", "15", "i0 + 1"));
        String header = percent(15)
                ? "for (%s %s = (int) (%s) - 1; %2$s >= 0; %2$s--)"
                : "for (%s %s = " + pick(List.of("0", "0", "1")) + "; %2$s < %s; %2$s"
                        + (percent(15) ? " += 2)" : "++)");
        StringBuilder text = new StringBuilder(header.formatted(type, counter, bound)).append(" {\n");
        counters.add(counter);
        text.append(hasInner ? loop(false) : statement());
        if (percent(30)) text.append(statement());
        counters.removeLast();
        return text.append("}\n").toString();
    }

    private String statement() {
        String guard = counters.isEmpty() || percent(85)
                ? ""
                : "if (" + pick(counters) + pick(List.of(" > 2", " + 3 < n / 2")) + ") ";
        String value =
                access(percent(60) ? 0 : random.nextInt(3)).read() + (percent(40) ? " * 3 + " + access(1).read() : "");
        Access target = access(percent(70) ? 2 : 1);
        return guard + switch (random.nextInt(5)) {
            case 0 -> "total += " + value;
            case 1 -> target.write(target.read() + " + " + value);
            default -> target.write(value);
        } + ";\n";
    }

    /** The two are the text of a call up to any value that it stores. */
    private record Access(String type, String getter, String setter) {
        String read() {
            return switch (type) {
                case "Float" -> "(long) Float.floatToIntBits(" + getter + "))";
                case "Double" -> "Double.doubleToLongBits(" + getter + "))";
                default -> "(long) " + getter + ")";
            };
        }

        String write(String value) {
            return setter + ", (" + type.toLowerCase(Locale.ROOT) + ") (" + value + "))";
        }
    }

    private Access access(int segment) {
        String type = percent(80) ? usualTypes.get(segment) : pick(TYPES);
        int size = switch (type) {
            case "Byte" -> 1;
            case "Short", "Char" -> 2;
            case "Int", "Float" -> 4;
            default -> 8;
        };
        String layout = "JAVA_" + type.toUpperCase(Locale.ROOT) + (size > 1 && percent(75) ? "_UNALIGNED" : "");
        String offset = pick(List.of("", "", "base + ", "8 + ", "base + 16 + ", "3 + ")) + switch (random.nextInt(6)) {
            case 0 -> "stride * " + index();
            case 1 -> (size + pick(List.of(1, 2, 8))) + " * " + index();
            case 2 -> size + "L * " + index();
            default -> size + " * " + index();
        };
        String name = size == 1 ? "" : type;
        return switch (random.nextInt(size == 1 ? 4 : 5)) {
            case 0 -> access(type, "s" + segment, "AtIndex(" + layout + ", " + index(), "set");
            case 1 -> access(type, "b" + segment, name + "((int) (" + offset + ")", "put");
            case 2 ->
                    access(type, "s" + segment + ".asSlice(base)", "(" + layout + ", " + size + " * " + index(), "set");
            case 3 -> access(type, "s" + segment, "(" + layout + ", " + offset, "set");
            default -> access(type, "b" + segment + ".as" + type + "Buffer()", "((int) " + index(), "put");
        };
    }

    private static Access access(String type, String receiver, String rest, String verb) {
        return new Access(type, receiver + ".get" + rest, receiver + "." + verb + rest);
    }

    private String index() {
        if (counters.isEmpty()) return String.valueOf(random.nextInt(20));
        String flat =
                counters.size() > 1 ? pick(List.of("(i0 * (n / 10) + i1)", "(i0 * 15 + i1)", "(i1 * 10 + i0)")) : "i0";
        return switch (random.nextInt(14)) {
            case 0 -> "data[(int) " + flat + "]";
            case 1 -> "(n - " + flat + ")";
            case 2 -> "(" + flat + " + " + pick(List.of("1", "n")) + ")";
            case 3 -> "(" + flat + pick(List.of(" / 3)", " % 7)", " * 2)", " - 1)"));
            default -> flat;
        };
    }

    private boolean percent(int chance) {
        return random.nextInt(100) < chance;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
