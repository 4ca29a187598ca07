package dev.cortado.bench.nests;

import java.util.List;

/**
 * The rates of a card, which give each nest its floor. docs/development.md says where they come from.
 *
 * @param bytesPerSecond of a device copy, read plus written
 */
public record Ceilings(String card, double bytesPerSecond) {
    static final Ceilings H100 = new Ceilings("H100", 3030e9);
    static final Ceilings H200 = new Ceilings("H200", 4300e9);

    /** Both cards have 132 multiprocessors at 1.98 GHz. */
    private static final double CLOCKS_PER_SECOND = 132 * 1.98e9;
    private static final double FLOAT_ADD_SECONDS = 2.05e-9;
    private static final double DOUBLE_ADD_SECONDS = 4.06e-9;

    /** The least seconds that a nest's bytes, its operations and its longest chain of additions each need. */
    public record Floor(double bytes, double operations, double chain) {
        public double seconds() {
            return Math.max(bytes, Math.max(operations, chain));
        }

        public String cause() {
            return bytes >= seconds() ? "bytes" : operations >= chain ? "operations" : "chain";
        }
    }

    /** Any other device is held against an H100. */
    public static Ceilings of(String device) {
        return device.contains(H200.card) ? H200 : H100;
    }

    public Floor floor(Nest nest, boolean fastMath) {
        int lanes = nest.type() == Element.FLOAT ? 128 : 64;
        double latency = nest.type() == Element.DOUBLE ? DOUBLE_ADD_SECONDS : FLOAT_ADD_SECONDS;
        boolean roundsAsJava = !fastMath && nest.type() != Element.INT;
        return new Floor(
                bytes(nest) / bytesPerSecond,
                operations(nest, roundsAsJava) / (lanes * CLOCKS_PER_SECOND),
                chain(nest, roundsAsJava) * latency);
    }

    private static double bytes(Nest nest) {
        double read = nest.operands().stream().mapToDouble(operand -> nest.visited(operand.layout())).sum();
        int outputBytes = nest.outputType().bytes + (nest.keepsBest() ? nest.type().bytes : 0);
        return read * nest.type().bytes + written(nest) * outputBytes;
    }

    /** A function counts once for each element, since it need not be computed again at every point. */
    private static double operations(Nest nest, boolean roundsAsJava) {
        int combinations = nest.operands().size() - 1;
        boolean fuses = nest.reduction() == Reduction.SUM && combinations > 0 && !nest.adds() && !roundsAsJava;
        int perPoint = combinations + (nest.reduction() == Reduction.NONE || fuses ? 0 : 1);
        double functions = written(nest) * nest.output().function().operations(nest.type());
        for (Tensor operand : nest.operands()) {
            functions += nest.visited(operand.layout()) * operand.function().operations(nest.type());
        }
        return nest.visited(nest.indices()) * perPoint + functions;
    }

    private static double chain(Nest nest, boolean roundsAsJava) {
        double terms = nest.visited(nest.reduced());
        return roundsAsJava && nest.reduction() == Reduction.SUM ? terms : Math.log(terms) / Math.log(2);
    }

    private static double written(Nest nest) {
        List<Integer> layout = nest.output().layout();
        return nest.inMemory() ? nest.volume(layout) : nest.visited(layout);
    }
}
