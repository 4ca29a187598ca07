package dev.cortado.bench;

import dev.cortado.bench.nests.Generator;
import dev.cortado.bench.nests.Inputs;
import dev.cortado.bench.nests.Instance;
import dev.cortado.bench.nests.Nest;
import dev.cortado.bench.nests.NestClasses;
import dev.cortado.bench.nests.Reference;
import java.util.List;
import java.util.stream.DoubleStream;

/** Times generated nests in one mode, and samples their outputs. */
final class NestSuite implements Suite {
    private static final int RUNS = 5;

    /** Fifty times the greatest floor. A nest that takes this long is a cliff whatever its exact time. */
    private static final double SLOW_SECONDS = 0.05;

    private final Runner runner;
    private final List<Trial> trials;
    private final List<Nest> nests;
    private final NestClasses classes;
    private final Inputs inputs;

    NestSuite(Runner runner, Options options, List<Trial> trials) {
        this.runner = runner;
        this.trials = trials;
        nests = draw(trials, options);
        classes = new NestClasses(nests);
        inputs = new Inputs(runner.gpu(trials.get(0).mode()), nests);
    }

    static List<Nest> draw(List<Trial> trials, Options options) {
        int seed = options.number("--seed", 1);
        return trials.parallelStream()
                .map(trial -> Generator.draw(seed, Integer.parseInt(trial.name()), trial.mode().isFast()))
                .map(nest -> options.has("--small") ? nest.small() : nest)
                .toList();
    }

    @Override
    public void prepare(Trial trial) {
        Nest nest = nests.get(trials.indexOf(trial));
        for (Nest sized : List.of(nest, Reference.checkable(nest)).stream().distinct().toList()) {
            try (Instance instance = new Instance(sized, classes, null)) {
                runner.preload(trial.mode(), instance.work());
            }
        }
    }

    @Override
    public Measurement measure(Trial trial) {
        Nest nest = nests.get(trials.indexOf(trial));
        Mode mode = trial.mode();
        try (Instance instance = new Instance(nest, classes, inputs)) {
            Runner.Profiled first = runner.profile(mode, instance.work());
            // The host's time may include loading kernels, so it is the device's that shows a nest to be slow.
            boolean isSlow = first.kernels().stream().mapToDouble(KernelTime::seconds).sum() > SLOW_SECONDS;
            double seconds = isSlow ? first.seconds() : medianSeconds(mode, instance);
            Nest checkable = Reference.checkable(nest);
            List<Double> samples =
                    checkable.equals(nest) ? instance.samples(runner.gpu(mode)) : sample(checkable, mode);
            return new Measurement(trial, seconds, null, first.kernels(), samples);
        }
    }

    @Override
    public void close() {
        inputs.close();
    }

    private double medianSeconds(Mode mode, Instance instance) {
        DoubleStream.Builder samples = DoubleStream.builder();
        double total = 0;
        for (int run = 0; run < RUNS && total < SLOW_SECONDS; run++) {
            double seconds = runner.seconds(mode, instance.work());
            samples.add(seconds);
            total += seconds;
        }
        return Bench.median(samples.build().toArray());
    }

    private List<Double> sample(Nest nest, Mode mode) {
        try (Instance instance = new Instance(nest, classes, inputs)) {
            runner.seconds(mode, instance.work());
            return instance.samples(runner.gpu(mode));
        }
    }
}
