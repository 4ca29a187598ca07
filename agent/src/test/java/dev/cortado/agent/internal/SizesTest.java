package dev.cortado.agent.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the agent tells of a call's size from its method's bytecode and its receiver. */
class SizesTest {
    static class Parent {
        int rows;
        int columns;
    }

    static final class Sample extends Parent {
        private final List<Integer> items = new ArrayList<>();
        private int[] cells = {};
        private int limit;
        private int position;

        void inherited() {
            for (int i = 0; i < rows; i++) {
                for (int j = 0; j < columns; j++) {
                    cells[i] += j;
                }
            }
        }

        void advance() {
            while (position < limit) {
                position++;
            }
        }

        void pairs() {
            IntStream.range(0, 9).forEach(i -> items.forEach(item -> cells[i] += item));
        }

        int recursive(int[] a, int n) {
            return n == 0 ? limit : recursive(a, n - 1);
        }

        IntStream lazy() {
            return Arrays.stream(cells).map(cell -> cell + limit);
        }
    }

    private static Candidate candidate(String name, String descriptor) throws IOException {
        ClassLoader loader = new ClassLoader(null) {};
        LoadedClasses classes = new LoadedClasses();
        try (InputStream in = Sample.class.getResourceAsStream("SizesTest$Sample.class")) {
            new Transformer(AgentOptions.parse("packages=*"), classes, new Report(true))
                    .transform(Sample.class.getModule(), loader, "Sample", null, null, in.readAllBytes());
        }
        return classes.original(Sample.class).candidates().get(name + descriptor);
    }

    @ParameterizedTest
    @CsvSource({"inherited, ()V, 2, rows cells", "advance, ()V, 1, limit", "pairs, ()V, 2, items cells",
        "recursive, ([II)I, 1, limit"})
    void theGateHashesTheFieldsThatMayBeSizes(String name, String descriptor, int depth, String fields)
            throws IOException {
        Candidate method = candidate(name, descriptor);
        assertEquals(depth, method.outline().depth());
        assertEquals(fields, String.join(" ", method.sizeFields().keySet()));
    }

    @Test
    void aStreamThatIsNotRunIsNoLoop() throws IOException {
        assertNull(candidate("lazy", "()Ljava/util/stream/IntStream;"));
    }

    @Test
    void theGateTellsLongListsFromShortAndAsksNoOtherCollection() {
        Integer[] many = Collections.nCopies(1000, 1).toArray(new Integer[0]);
        for (Object sequence : List.of(List.of(many), Arrays.asList(many), new ArrayList<>(List.of(many)))) {
            assertEquals(Gate.mix(0, 1000), Gate.mixSize(0, sequence));
        }
        assertNotEquals(Gate.mixSize(0, "a"), Gate.mixSize(0, "a".repeat(1000)));
        assertEquals(0, Gate.sizeOf(Collections.synchronizedList(Arrays.asList(many))));
    }

    @Test
    void aFirstCallIsSizedUpByItsReceiver() throws IOException {
        Sample sample = new Sample();
        Object[] arguments = {sample};
        Sizes inherited = new Sizes(Sample.class, candidate("inherited", "()V"));
        Sizes pairs = new Sizes(Sample.class, candidate("pairs", "()V"));
        assertFalse(inherited.mayBeLong(arguments) || pairs.mayBeLong(arguments));
        sample.rows = 20_000;
        assertTrue(inherited.mayBeLong(arguments));
        sample.items.addAll(Collections.nCopies(20_000, 1));
        assertTrue(pairs.mayBeLong(arguments));
        assertEquals(20_000, pairs.objects(arguments));
    }
}
