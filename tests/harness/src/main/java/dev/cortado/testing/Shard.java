package dev.cortado.testing;

import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestTag;
import org.junit.platform.launcher.PostDiscoveryFilter;

/**
 * Picks one JVM's share of the tests, given {@code -Dcortado.test.shard=K/N}. Shares 1 to N can run side by side, and
 * share 0 holds the tests that need the card to themselves.
 */
public final class Shard implements PostDiscoveryFilter {
    /** The tag of a test that takes all of the card's memory, or depends on the card's speed. */
    public static final String WHOLE_CARD = "whole-card";

    @Override
    public FilterResult apply(TestDescriptor test) {
        String shard = System.getProperty("cortado.test.shard");
        if (shard == null) {
            return FilterResult.includedIf(true);
        }
        String[] numbers = shard.split("/");
        int share = test.getTags().contains(TestTag.create(WHOLE_CARD))
                ? 0
                : 1 + Math.floorMod(test.getUniqueId().toString().hashCode(), Integer.parseInt(numbers[1]));
        return FilterResult.includedIf(share == Integer.parseInt(numbers[0]));
    }
}
