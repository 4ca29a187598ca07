package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Strings that are data: captured, in a long array, or constant and read at a computed index. */
class CharactersTest extends DeviceTest {
    private final String[] words = Arrays.stream(in.ints(N, -999, 999))
            .mapToObj(v -> v % 50 == 0 ? "" : v % 7 == 0 ? "\u20ac" + v : Integer.toString(v))
            .toArray(String[]::new);

    @Test
    void eachWordIsRead() {
        same(() -> ints(N, i -> words[i].isEmpty() ? 0 : words[i].charAt(words[i].length() - 1)));
        same(() -> ints(N, i -> words[i].hashCode() + words[i].compareTo(words[3]) + words[i].lastIndexOf('1')));
        same(() -> ints(N, i -> words[i].indexOf('3') + 5 * words[i].indexOf("2", 1)));
        same(() -> ints(N, i -> (words[i].equals(words[5]) ? 1 : 0) + (words[i].startsWith("-") ? 2 : 0)
                + (words[i].endsWith("00") ? 4 : 0) + (words[i].contains("12") ? 8 : 0)));
    }

    @Test
    void oneLongTextIsReadInParallel() {
        String text = String.join(",", words);
        same(() -> text.chars().filter(c -> c == ',').count());
        same(() -> text.toCharArray());
    }

    @Test
    void aConstantIsATable() {
        same(() -> ints(N, i -> "0123456789abcdef\u20ac".charAt(i % 17)));
    }

    @Test
    void aBadIndexThrowsInTheJdksWords() {
        for (String text : List.of("abc", "ab\u20ac")) {
            sameFault(StringIndexOutOfBoundsException.class, () -> ints(N, i -> text.charAt(i)));
        }
    }
}
