package dev.cortado.bench.nests;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes a nest as a Java class. The extents are parameters, so one class serves every size. */
public final class Source {
    private final Nest nest;
    private final Element type;
    private final StringBuilder text = new StringBuilder();
    private int depth;

    private Source(Nest nest) {
        this.nest = nest;
        type = nest.type();
    }

    /** Its method {@code work} takes the operands, the output, any array of largest terms, and the extents. */
    public static String of(Nest nest) {
        return new Source(nest).write();
    }

    static String className(Nest nest) {
        return "Nest" + nest.number();
    }

    private record Parameter(Element type, String name) {}

    private String write() {
        List<Parameter> arrays = new ArrayList<>();
        nest.operands().forEach(operand -> arrays.add(new Parameter(type, operandName(arrays.size()))));
        arrays.add(new Parameter(nest.outputType(), "out"));
        if (nest.keepsBest()) {
            arrays.add(new Parameter(type, "best"));
        }
        String method = "nest" + nest.number();
        open("public class " + className(nest));
        open("static void " + method + list(arrays.stream().map(it -> it.type + "[] " + it.name), "int "));
        if (nest.inMemory()) {
            accumulateInMemory();
        } else {
            accumulateLocally();
        }
        close(1);
        if (text.indexOf("square(") >= 0) {
            line("static " + type + " square(" + type + " x) { return x * x; }");
        }
        open("public static dev.cortado.GpuRunnable work"
                + list(arrays.stream().map(it -> "dev.cortado.GpuArray<" + it.type + "[]> " + it.name), "int "));
        line("return () -> " + method + list(arrays.stream().map(it -> it.name + ".array()"), "") + ";");
        close(2);
        return text.toString();
    }

    private String list(Stream<String> arrays, String extentPrefix) {
        return Stream.concat(arrays, nest.indices().stream().map(index -> extentPrefix + extent(index)))
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private void accumulateLocally() {
        List<Integer> kept = nest.output().layout().stream().sorted().toList();
        kept.forEach(this::openLoop);
        String result = term();
        if (nest.reduction() != Reduction.NONE) {
            line(type + " t = " + identity() + ";");
            if (nest.reduction() == Reduction.ARGMAX) {
                line("int at = 0;");
            }
            nest.reduced().forEach(this::openLoop);
            accumulate("t", "at");
            close(nest.reduced().size());
            result = nest.reduction() == Reduction.ARGMAX ? "at" : "t";
        }
        line("out[" + offset(nest.output().layout()) + "] = " + nest.output().function().source(type, result) + ";");
        close(kept.size());
    }

    private void accumulateInMemory() {
        String totals = nest.keepsBest() ? "best" : "out";
        String everyOutput = "for (int p = 0; p < out.length; p++)";
        open(everyOutput);
        line(totals + "[p] = " + identity() + ";");
        if (nest.keepsBest()) {
            line("out[p] = 0;");
        }
        close(1);
        nest.indices().forEach(this::openLoop);
        String subscript = "[" + offset(nest.output().layout()) + "]";
        accumulate(totals + subscript, "out" + subscript);
        close(nest.indices().size());
        if (nest.output().function() != Function.NONE) {
            line(everyOutput + " out[p] = " + nest.output().function().source(type, "out[p]") + ";");
        }
    }

    private void accumulate(String total, String position) {
        switch (nest.reduction()) {
            case MAX -> line(total + " = Math.max(" + total + ", " + term() + ");");
            case MIN -> line(total + " = Math.min(" + total + ", " + term() + ");");
            case ARGMAX -> {
                line(type + " v = " + term() + ";");
                open("if (v > " + total + ")");
                line(total + " = v;");
                line(position + " = " + offset(nest.reduced()) + ";");
                close(1);
            }
            default -> line(total + " += " + term() + ";");
        }
    }

    private String identity() {
        return switch (nest.reduction()) {
            case MAX, ARGMAX -> type.lowestSource;
            case MIN -> type.highestSource;
            default -> "0";
        };
    }

    private String term() {
        List<String> parts = new ArrayList<>();
        for (Tensor operand : nest.operands()) {
            String element = operandName(parts.size()) + "[" + offset(operand.layout()) + "]";
            parts.add(operand.function().source(type, element));
        }
        return String.join(nest.adds() ? " + " : " * ", parts);
    }

    private static String offset(List<Integer> layout) {
        String offset = layout.isEmpty() ? "0" : Tensor.letter(layout.get(0));
        for (int place = 1; place < layout.size(); place++) {
            int index = layout.get(place);
            offset = (place == 1 ? offset : "(" + offset + ")") + " * " + extent(index) + " + " + Tensor.letter(index);
        }
        return offset;
    }

    private void openLoop(int index) {
        Triangle triangle = nest.triangle();
        String start = "0";
        String bound = " < " + extent(index);
        if (triangle != null && triangle.inner() == index) {
            String outer = Tensor.letter(triangle.outer());
            start = triangle.isLower() ? start : outer;
            bound = triangle.isLower() ? " <= " + outer : bound;
        }
        String counter = Tensor.letter(index);
        open("for (int " + counter + " = " + start + "; " + counter + bound + "; " + counter + "++)");
    }

    private static String operandName(int position) {
        return "abc".substring(position, position + 1);
    }

    private static String extent(int index) {
        return "n" + Tensor.letter(index);
    }

    private void open(String header) {
        line(header + " {");
        depth++;
    }

    private void close(int count) {
        for (int closed = 0; closed < count; closed++) {
            depth--;
            line("}");
        }
    }

    private void line(String line) {
        text.append("    ".repeat(depth)).append(line).append('\n');
    }
}
