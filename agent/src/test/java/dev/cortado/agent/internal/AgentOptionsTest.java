package dev.cortado.agent.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.internal.compile.Departure;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AgentOptionsTest {
    @Test
    void nothingIsOnByDefault() {
        assertEquals(new AgentOptions(List.of(), null, false, Set.of()), AgentOptions.parse(""));
    }

    @Test
    void listsAddUp() {
        Set<Departure> allowed = Set.of(Departure.FAST_MATH, Departure.LIBRARIES);
        assertEquals(
                new AgentOptions(List.of("a/b", "c", "D"), "x=y", true, allowed),
                AgentOptions.parse("packages=a.b:c,allow=fastMath,force,report=x=y,packages=D,allow=libraries"));
    }

    @ParameterizedTest
    @CsvSource({"a.b, a/b/C, true", "a.b, a/b/c/D, true", "a.b, a/bc/D, false", "a.b, a/C, false", "Main, Main, true",
        "Main, Main$Inner, true", "Main, Mainly, false", "*, Main, true"})
    void aNameSelectsWhatIsWithinIt(String name, String type, boolean isSelected) {
        assertEquals(isSelected, AgentOptions.parse("packages=" + name).selects(type));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            verbose          | unknown option 'verbose'
            force,           | unknown option ''
            packages=a,b     | unknown option 'b'
            packages         | 'packages' has no value
            report=          | 'report=' has no value
            force=false      | 'force' takes no value
            packages=a/b     | 'a/b' is not the name of a package or a class
            packages=a.*     | 'a.*' is not the name
            packages=a::b    | '' is not the name
            allow=everything | 'everything' is not something to allow
            """)
    void aMistakeIsNamedAndTheOptionsAreListed(String options, String problem) {
        String message = assertThrows(IllegalArgumentException.class, () -> AgentOptions.parse(options)).getMessage();
        assertTrue(message.startsWith(problem) && message.contains("packages=NAME"), message);
    }
}
