package dev.cortado.bench;

import dev.cortado.GpuRunnable;
import dev.cortado.bench.yardsticks.Case;
import dev.cortado.bench.yardsticks.Data;
import dev.cortado.bench.yardsticks.Data.Home;
import dev.cortado.bench.yardsticks.Group;
import dev.cortado.bench.yardsticks.Sizes;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Checks and times the rows that are compared with PyTorch, CuPy and JAX. */
final class YardstickSuite implements Suite {
    private final Runner runner;
    private final Options options;
    private final Map<String, Data> onJvm = new ConcurrentHashMap<>();
    private @Nullable Loaded loaded;

    /** A row's arrays at the timed size, which serve both of its modes. */
    private static final class Loaded {
        final Case row;
        final Data data = new Data(Home.DEVICE);
        final GpuRunnable work;
        @Nullable Object exactResult;

        Loaded(Case row, Sizes sizes) {
            this.row = row;
            work = row.work(data, sizes);
        }
    }

    YardstickSuite(Runner runner, Options options) {
        this.runner = runner;
        this.options = options;
    }

    static Sizes timedSizes(Case row, Options options) {
        return options.has("--small") ? row.tiny() : row.full();
    }

    @Override
    public void prepare(Trial trial) {
        Case row = Case.named(trial.name());
        for (Sizes sizes : List.of(timedSizes(row, options), checkedSizes(row))) {
            try (Data data = new Data(Home.NOWHERE)) {
                runner.preload(trial.mode(), row.work(data, sizes));
            }
        }
        onJvm(row);
    }

    @Override
    public Measurement measure(Trial trial) {
        Case row = Case.named(trial.name());
        Mode mode = trial.mode();
        Optional<String> mismatch = mismatchWithJvm(row, mode);
        Loaded arrays = load(row);
        arrays.data.restore(runner.gpu(mode));
        double first = runner.seconds(mode, arrays.work);
        Object result = arrays.data.result();
        double seconds = row.group() == Group.EVERYDAY ? timeAgain(arrays, mode) : timeAfresh(arrays, mode, first);
        List<KernelTime> kernels = List.of();
        if (options.has("--kernels")) {
            arrays.data.restore(runner.gpu(mode));
            kernels = runner.profile(mode, arrays.work).kernels();
        }
        double tolerance = row.looseTolerance(result);
        if (!mode.isFast()) {
            arrays.exactResult = result;
        } else if (mismatch.isEmpty() && arrays.exactResult != null) {
            mismatch = Outputs.mismatch(arrays.exactResult, result, tolerance).map(it -> it + " as when exact");
        }
        Measurement measurement =
                new Measurement(trial, seconds, null, kernels, List.of(Outputs.checksum(result), tolerance));
        return mismatch.map(measurement::withWrongAnswer).orElse(measurement);
    }

    /** Holds every element of every array against the JVM's, at a size which that computes quickly. */
    Optional<String> mismatchWithJvm(Case row, Mode mode) {
        Data jvm = onJvm(row);
        try (Data data = new Data(Home.DEVICE)) {
            GpuRunnable work = row.work(data, checkedSizes(row));
            data.restore(runner.gpu(mode));
            runner.seconds(mode, work);
            for (int array = 0; array < data.count(); array++) {
                Object expected = jvm.now(array);
                double tolerance = mode.isFast() ? row.looseTolerance(expected) : row.tolerance();
                Optional<String> mismatch = Outputs.mismatch(expected, data.now(array), tolerance);
                if (mismatch.isPresent()) {
                    String where = "in array " + array + " at the sizes " + checkedSizes(row);
                    return Optional.of(where + ", " + mismatch.get() + " as on the JVM");
                }
            }
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        if (loaded != null) {
            loaded.data.close();
            loaded = null;
        }
    }

    /** The median of five runs after the first, or the second alone if that takes over half a second. */
    private double timeAgain(Loaded arrays, Mode mode) {
        double[] seconds = new double[5];
        Arrays.setAll(seconds, round -> round > 0 && seconds[0] > 0.5 ? seconds[0] : runner.seconds(mode, arrays.work));
        return Bench.median(seconds);
    }

    /** The median of three runs after the first, each on the initial values, or the first alone if it takes 1.5 s. */
    private double timeAfresh(Loaded arrays, Mode mode, double first) {
        if (first > 1.5) {
            return first;
        }
        double[] seconds = new double[3];
        Arrays.setAll(seconds, round -> {
            arrays.data.restore(runner.gpu(mode));
            return runner.seconds(mode, arrays.work);
        });
        return Bench.median(seconds);
    }

    private Loaded load(Case row) {
        if (loaded == null || !loaded.row.equals(row)) {
            close();
            loaded = new Loaded(row, timedSizes(row, options));
        }
        return loaded;
    }

    private Sizes checkedSizes(Case row) {
        return options.has("--small") ? row.tiny() : row.middle();
    }

    private Data onJvm(Case row) {
        return onJvm.computeIfAbsent(row.name(), name -> {
            Data data = new Data(Home.HEAP);
            row.work(data, checkedSizes(row)).run();
            return data;
        });
    }
}
