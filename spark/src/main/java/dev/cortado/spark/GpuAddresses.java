package dev.cortado.spark;

import dev.cortado.spark.NvidiaSmi.Card;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Translates Spark's addresses to CUDA's ordinals.
 *
 * <p>An address is whatever the discovery script printed: an index or a UUID as {@code nvidia-smi} gives them. CUDA
 * counts only the devices in {@code CUDA_VISIBLE_DEVICES}, in that order, and {@code nvidia-smi} ignores that variable.
 * An address that cannot be placed is an error, since a guess could land on another job's GPU.
 */
final class GpuAddresses {
    private final @Nullable String visible;
    private final boolean inBusOrder;
    private final List<Card> cards;

    /** {@code cards} are the machine's GPUs, or none if they are not known. */
    GpuAddresses(Map<String, String> environment, List<Card> cards) {
        visible = environment.get("CUDA_VISIBLE_DEVICES");
        inBusOrder = "PCI_BUS_ID".equals(environment.get("CUDA_DEVICE_ORDER"));
        this.cards = cards;
    }

    /** Returns the ordinal that this process has for the GPU, if it has that many. */
    int ordinal(String address) {
        String name = address.strip();
        if (!isValid(name)) {
            throw unusable(address, "that is neither an index nor a UUID; mend the discovery script");
        }
        return visible == null ? amongAll(name) : amongVisible(name, visible);
    }

    private int amongAll(String address) {
        if (address.startsWith("MIG-")) {
            throw unusable(address, "a MIG instance must be named in the executor's CUDA_VISIBLE_DEVICES");
        }
        requireSameOrder(address);
        if (isIndex(address)) {
            return Integer.parseInt(address);
        }
        Card card = find(address);
        if (card == null) {
            throw unusable(address, "nvidia-smi is missing or does not list it");
        }
        return card.index();
    }

    private int amongVisible(String address, String variable) {
        List<String> entries = Arrays.stream(variable.split(",", -1))
                .map(String::strip)
                // CUDA ignores an entry that is not valid, and all after it.
                .takeWhile(GpuAddresses::isValid)
                .toList();
        Card card = find(address);
        for (int ordinal = 0; ordinal < entries.size(); ordinal++) {
            String entry = entries.get(ordinal);
            // The two may name one GPU in different ways.
            if (entry.equals(address) || (card != null && card.equals(find(entry)))) {
                if (isIndex(entry)) {
                    requireSameOrder(address);
                }
                return ordinal;
            }
        }
        throw unusable(address, "CUDA_VISIBLE_DEVICES=" + variable + " hides it; have the discovery script print the"
                + " entries of that variable, or unset it");
    }

    /** Unless told otherwise CUDA counts the fastest card first, whereas {@code nvidia-smi} follows the bus. */
    private void requireSameOrder(String address) {
        if (!inBusOrder && cards.stream().map(Card::model).distinct().count() > 1) {
            throw unusable(address, "CUDA numbers GPUs of different models in an order of its own; set"
                    + " spark.executorEnv.CUDA_DEVICE_ORDER=PCI_BUS_ID");
        }
    }

    /** Returns the one card with this index, or whose UUID starts so, as CUDA allows. */
    private @Nullable Card find(String name) {
        List<Card> matches = cards.stream()
                .filter(card -> isIndex(name) ? card.index() == Integer.parseInt(name) : card.uuid().startsWith(name))
                .toList();
        return matches.size() == 1 ? matches.get(0) : null;
    }

    private static boolean isValid(String name) {
        return isIndex(name) || name.matches("(GPU|MIG)-\\S+");
    }

    private static boolean isIndex(String name) {
        return name.matches("[0-9]{1,9}");
    }

    private static IllegalStateException unusable(String address, String why) {
        return new IllegalStateException("Spark assigned GPU '" + address + "' to this task, but " + why);
    }
}
