package dev.cortado.agent.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.agent.programs.Annotated;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransformerTest {
    private static final int VERSION_OFFSET = 6;
    private static final int VERSION_OF_JAVA_0 = 44;

    private final Report report = new Report(true);

    private byte[] transform(byte[] file) {
        ClassLoader loader = new ClassLoader(null) {};
        return new Transformer(AgentOptions.parse(""), new LoadedClasses(), report)
                .transform(loader.getUnnamedModule(), loader, "Annotated", null, null, file);
    }

    private static byte[] file(int release) throws IOException {
        try (InputStream in = Annotated.class.getResourceAsStream("Annotated.class")) {
            byte[] file = in.readAllBytes();
            return ByteBuffer.wrap(file).putShort(VERSION_OFFSET, (short) (VERSION_OF_JAVA_0 + release)).array();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 17, 21, 25})
    void aClassFileKeepsItsVersion(int release) throws IOException {
        byte[] instrumented = transform(file(release));
        assertNotNull(instrumented, report::toString);
        assertEquals(VERSION_OF_JAVA_0 + release, ByteBuffer.wrap(instrumented).getShort(VERSION_OFFSET));
    }

    @Test
    void aFileThatCannotBeReadIsLeftAloneAndReported() throws IOException {
        assertNull(transform(Arrays.copyOf(file(17), file(17).length - 200)));
        assertNull(transform(file(99)));
        assertTrue(report.toString().contains("Unsupported class file version 143"), report::toString);
    }
}
