package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Several kept lists, grids of objects, and elements as results. */
class KeptListsTest extends KeepFixture {
    enum Kind {
        LAND,
        SEA
    }

    static final class Soil {
        int depth;
    }

    static final class Cell {
        Kind kind = Kind.LAND;
        Soil soil = new Soil();
        int height;
    }

    record Edge(Cell from, Cell to) {}

    static final class Board {
        Cell[] now = cells(100);
        Cell[] next = cells(100);

        void step() {
            for (int i = 0; i < now.length; i++) next[i].height = now[i].height + 1;
            Cell[] old = now;
            now = next;
            next = old;
        }
    }

    private static Cell[] cells(int count) {
        Cell[] cells = new Cell[count];
        Arrays.setAll(cells, at -> new Cell());
        return cells;
    }

    private static void raise(Cell[] cells) {
        for (int i = 0; i < cells.length; i++) cells[i].height += cells[i].kind == Kind.LAND ? i : 0;
    }

    @Test
    void elementsThatWorkReturnsAreUpToDate() {
        Cell[] cells = cells(100);
        try (GpuResidency kept = gpu.keep((Object) cells)) {
            Cell found = gpu.submit(() -> {
                raise(cells);
                return cells[cells[7].height];
            }).get();
            assertSame(cells[7], found);
            assertEquals(7, found.height);
            List<Cell> high = gpu.submit(() -> {
                raise(cells);
                List<Cell> chosen = new ArrayList<>();
                for (Cell cell : cells) if (cell.height > 194) chosen.add(cell);
                return chosen;
            }).get();
            assertEquals(List.of(196, 198), high.stream().map(cell -> cell.height).toList());
        }
    }

    @Test
    void swappingTwoListsMovesNothing() {
        Board board = new Board();
        try (GpuResidency kept = gpu.keep(board)) {
            for (int step = 0; step < 3; step++) movesNothing(() -> gpu.launch(board::step).get());
        }
        assertEquals(3, board.now[5].height);
    }

    @ParameterizedTest
    @CsvSource({"12, 12", "40, 100"})
    void aGridOfObjectsMovesNothing(int height, int width) {
        Cell[][] grid = new Cell[height][];
        Arrays.setAll(grid, row -> cells(width));
        try (GpuResidency kept = gpu.keep((Object) grid)) {
            movesNothing(() -> gpu.launch(() -> {
                for (int i = 0; i < grid.length; i++) {
                    for (int j = 0; j < grid[i].length; j++) grid[i][j].height += i + j;
                }
            }).get());
        }
        assertEquals(14, grid[3][11].height);
    }

    @Test
    void workOnAnotherListOfTheSameClassLeavesTheKeptOneAlone() {
        Cell[] cells = cells(1000);
        Cell[] others = cells(100);
        try (GpuResidency kept = gpu.keep((Object) cells)) {
            gpu.launch(() -> raise(cells)).get();
            assertEquals(Integer.BYTES * others.length, bytesDown(() -> gpu.launch(() -> raise(others)).get()), 64);
        }
        assertEquals(9, cells[9].height);
        assertEquals(9, others[9].height);
    }

    @Test
    void aListMayLeadIntoOneThatIsKeptAlready() {
        Cell[] cells = cells(100);
        Edge[] edges = new Edge[99];
        Arrays.setAll(edges, at -> new Edge(cells[at], cells[at + 1]));
        try (GpuResidency first = gpu.keep((Object) cells); GpuResidency second = gpu.keep((Object) edges)) {
            gpu.launch(() -> raise(cells));
            assertEquals(99, gpu.submit(() -> {
                int climb = 0;
                for (Edge edge : edges) climb += edge.to.height - edge.from.height + edge.to.soil.depth;
                return climb;
            }).get());
        }
    }
}
