package dev.cortado.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuDevice;
import dev.cortado.spark.NvidiaSmi.Card;
import dev.cortado.testing.NeedsGpu;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuAddressesTest {
    private static final List<Card> CARDS = NvidiaSmi.parse("""
            0, GPU-aa11-0, NVIDIA H100 80GB HBM3
            1, GPU-aa22-1, NVIDIA H100 80GB HBM3
            2, GPU-bb33-2, NVIDIA H100 80GB HBM3
            """);

    private static int ordinal(String address, String visible) {
        Map<String, String> environment = visible == null ? Map.of() : Map.of("CUDA_VISIBLE_DEVICES", visible);
        return new GpuAddresses(environment, CARDS).ordinal(address);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2          |                       | 2
            ' 1 '      |                       | 1
            GPU-aa22-1 |                       | 1
            GPU-bb     |                       | 2
            2          | 2                     | 0
            0          | '2, 0'                | 1
            1          | 1,0                   | 0
            GPU-bb33-2 | GPU-aa11-0,GPU-bb33-2 | 1
            GPU-bb33-2 | 1,2                   | 1
            2          | GPU-bb33-2            | 0
            GPU-aa22-1 | GPU-bb,GPU-aa2        | 1
            MIG-cc44   | MIG-cc44              | 0
            """)
    void findsTheOrdinal(String address, String visible, int expected) {
        assertEquals(expected, ordinal(address, visible));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0            | 1,2        | CUDA_VISIBLE_DEVICES=1,2 hides it
            0            | ''         | hides it
            1            | 0,-1,1     | hides it
            0            | GPU-bb33-2 | hides it
            MIG-cc44     |            | must be named in
            GPU-ff       |            | does not list it
            GPU-aa       |            | does not list it
            /dev/nvidia0 |            | neither an index nor a UUID
            -1           |            | neither an index nor a UUID
            99999999999  |            | neither an index nor a UUID
            ''           |            | neither an index nor a UUID
            """)
    void doesNotGuess(String address, String visible, String explanation) {
        String message = assertThrows(IllegalStateException.class, () -> ordinal(address, visible)).getMessage();
        assertTrue(message.contains("'" + address + "'") && message.contains(explanation), message);
    }

    @Test
    void needsBusOrderWhereModelsDiffer() {
        List<Card> mixed = List.of(new Card(0, "GPU-a", "Tesla T4"), new Card(1, "GPU-b", "NVIDIA H100"));
        for (Map<String, String> env : List.of(Map.<String, String>of(), Map.of("CUDA_VISIBLE_DEVICES", "0,1"))) {
            assertThrows(IllegalStateException.class, () -> new GpuAddresses(env, mixed).ordinal("1"));
        }
        assertEquals(1, new GpuAddresses(Map.of("CUDA_DEVICE_ORDER", "PCI_BUS_ID"), mixed).ordinal("1"));
        assertEquals(0, new GpuAddresses(Map.of("CUDA_VISIBLE_DEVICES", "GPU-b"), mixed).ordinal("1"));
    }

    @Test
    void anIndexNeedsNoNvidiaSmi() {
        List<Card> none = NvidiaSmi.parse("No devices were found\n");
        assertEquals(3, new GpuAddresses(Map.of(), none).ordinal("3"));
    }

    @Test
    @NeedsGpu
    void findsThisMachinesGpuByItsUuid() {
        List<Card> cards = NvidiaSmi.cards();
        String first = System.getenv().getOrDefault("CUDA_VISIBLE_DEVICES", "0").split(",")[0];
        Card card = cards.stream()
                .filter(each -> first.equals(Integer.toString(each.index())) || each.uuid().startsWith(first))
                .findFirst()
                .orElseThrow();
        assertEquals(0, new GpuAddresses(System.getenv(), NvidiaSmi.cards()).ordinal(card.uuid()));
        assertEquals(card.model(), GpuDevice.list().get(0).name());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            5,3        | "5", "3"
            GPU-a,-1,0 | "GPU-a"
            ''         | ''
            """)
    void theDiscoveryScriptPrintsWhatCudaSees(String visible, String addresses) throws IOException {
        ProcessBuilder script = new ProcessBuilder(System.getProperty("cortado.test.discoveryScript"));
        script.environment().put("CUDA_VISIBLE_DEVICES", visible);
        String printed = new String(script.start().getInputStream().readAllBytes(), UTF_8);
        assertEquals("{\"name\": \"gpu\", \"addresses\": [" + addresses + "]}\n", printed);
    }
}
