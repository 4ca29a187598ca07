package dev.cortado.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.bench.Worker.Signal;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** No trial stops the others, however it ends its worker. */
class SupervisorTest {
    /** Does what each trial is named. */
    static final class FakeWorker {
        public static void main(String[] args) throws InterruptedException {
            if (args[2].startsWith("unstartable")) {
                System.exit(7);
            }
            Messages.send(Signal.STARTED);
            for (String name : args[2].split(",")) {
                switch (name) {
                    case "crash" -> System.exit(9);
                    case "hang" -> Messages.send(Signal.OVERRAN);
                    case "lose" -> {
                        Messages.send(Measurement.failed(Trial.parse(name), "lost"));
                        Messages.send(Signal.LOST_THE_DEVICE);
                    }
                    default -> {
                        Messages.send(new Measurement(Trial.parse(name), 1e-3, null, List.of(), List.of()));
                        continue;
                    }
                }
                Thread.sleep(60_000);
            }
        }
    }

    @Test
    void aNewWorkerTakesTheRest() throws IOException {
        assertEquals(
                List.of("cortado hang timed out after 5 s", "cortado a-fast 1.0000",
                        "cortado crash failed: the process ended with status 9", "cortado lose lost",
                        "cortado b 1.0000"),
                measure(Options.of(), "hang", "a-fast", "crash", "lose", "b"));
    }

    @Test
    void aWorkerThatCannotStartIsNotTriedAgain() throws IOException {
        assertEquals("cortado b failed: the process ended at its start with status 7",
                measure(Options.of(), "unstartable", "b").get(1));
    }

    @Test
    void nothingStartsOnceTheBudgetIsSpent() throws IOException {
        assertEquals(List.of("cortado a skipped: the budget is spent"), measure(Options.of("--budget=0"), "a"));
    }

    private static List<String> measure(Options options, String... names) throws IOException {
        List<Trial> trials = Stream.of(names).map(Trial::parse).toList();
        Supervisor supervisor = new Supervisor("fake", 5, options, trials, measurement -> {});
        return supervisor.measure(FakeWorker.class).stream().map(Transcript::line).toList();
    }
}
