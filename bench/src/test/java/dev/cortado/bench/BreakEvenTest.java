package dev.cortado.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.bench.BreakEven.Times;
import dev.cortado.testing.DeviceTest;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BreakEvenTest extends DeviceTest {
    /** Setting a case up checks its answers. */
    @Test
    void theSidesOfEachOperationAgree() {
        for (BreakEvenCase.Operation operation : BreakEvenCase.OPERATIONS) {
            long launches = gpu.stats().kernelLaunches();
            try (BreakEvenCase sides = new BreakEvenCase(gpu)) {
                operation.setUp().accept(sides, 500);
            }
            assertTrue(gpu.stats().kernelLaunches() > launches, operation.name());
        }
    }

    @Test
    void theBreakEvenSizeIsWhereTheGpuLastTakesTheLead() {
        assertEquals("3,200", breakEven(0.5, 2, 3));
        assertEquals("22,000", breakEven(2, 0.5, 4));
        assertEquals("never", breakEven(2, 2, 0.9));
        assertEquals("1,000 or fewer", breakEven(2, 2, 2));
    }

    @Test
    void thePageShowsLosses() {
        String page = BreakEvenPage.render("X", List.of(
                new BreakEvenPage.Section("Sum", "Ints.", List.of(new Times(1000, 4e-3, 2e-3, 1e-3, 6e-3)))));
        assertTrue(page.contains("| Sum | 1,000 or fewer | 1,000 or fewer | never | never |"), page);
        assertTrue(page.contains("| 2.0× faster | **3.0× slower** |"), page);
    }

    private static String breakEven(double... speedUps) {
        List<Times> times = IntStream.range(0, speedUps.length)
                .mapToObj(at -> new Times((int) Math.pow(10, 3 + at), speedUps[at], 1, 1, 1))
                .toList();
        return BreakEvenPage.breakEven(times, Times::oneCore);
    }
}
