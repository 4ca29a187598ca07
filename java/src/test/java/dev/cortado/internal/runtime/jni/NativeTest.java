package dev.cortado.internal.runtime.jni;

import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.internal.NativeLibrary;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever reaches the bridge, the JVM gets an exception and lives. */
class NativeTest {
    private long context;

    @BeforeEach
    void open() {
        NativeLibrary.load();
        context = Native.newContext(-1, 1 << 20, false, null);
    }

    @AfterEach
    void close() {
        Native.contextClose(context);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, -1, 1, 0x7fff_ffff_0000_0001L, Long.MIN_VALUE})
    void madeUpHandlesAreRefused(long handle) {
        assertThrows(IllegalStateException.class, () -> Native.newStream(handle));
        assertThrows(IllegalStateException.class, () -> Native.streamWait(handle, 1, 0));
        assertThrows(IllegalStateException.class, () -> Native.jobFinish(handle, new long[16], 0));
        assertThrows(IllegalStateException.class, () ->
                Native.jobStart(handle, handle, 0, 0, true, new long[0], null, new long[16]));
        assertThrows(IllegalStateException.class, () -> Native.jobResume(handle, null, new long[16]));
        assertThrows(IllegalStateException.class, () -> Native.bufferFree(handle));
        assertThrows(IllegalStateException.class, () -> Native.pageLockedView(handle));
    }

    @Test
    void aFreedBufferStaysFreed() {
        long buffer = Native.newBuffer(context, 16);
        Native.bufferFree(buffer);
        assertThrows(IllegalStateException.class, () ->
                Native.bufferCopy(context, buffer, 0, new int[4], 0, 16, true));
        assertThrows(IllegalStateException.class, () -> Native.bufferFree(buffer));
    }

    @Test
    void aCopyMustBeOfAPrimitiveArrayThatFits() {
        long buffer = Native.newBuffer(context, 16);
        for (Object host : new Object[] {new int[3], new long[1], new String[4], "text", null}) {
            assertThrows(IllegalArgumentException.class, () ->
                    Native.bufferCopy(context, buffer, 0, host, 0, 16, true));
            assertThrows(IllegalArgumentException.class, () ->
                    Native.bufferCopy(context, buffer, 0, host, 0, 16, false));
        }
        for (long[] ends : new long[][] {{4, 0, 16}, {0, 20, 16}, {-4, 0, 4}, {0, -4, 4}, {0, 0, -4}}) {
            assertThrows(IllegalArgumentException.class, () ->
                    Native.bufferCopy(context, buffer, ends[0], new int[8], ends[1], ends[2], true));
        }
        Native.bufferFree(buffer);
    }

    @Test
    void aTicketMustHaveBeenIssued() {
        long stream = Native.newStream(context);
        assertThrows(IllegalArgumentException.class, () -> Native.streamWait(stream, 7, 0));
        assertThrows(IllegalArgumentException.class, () -> Native.streamWait(stream, -1, 0));
        Native.streamClose(stream);
    }
}
