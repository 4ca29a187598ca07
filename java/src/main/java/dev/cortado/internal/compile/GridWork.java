package dev.cortado.internal.compile;

import dev.cortado.GpuRunnable;
import dev.cortado.Grid;
import dev.cortado.GridBody;

/** The work of {@code launch(grid, body)}, whose call site is the body's. */
public record GridWork(Grid grid, GridBody body) implements GpuRunnable {
    @Override
    public void run() {
        grid.run(body);
    }
}
