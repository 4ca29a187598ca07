package dev.cortado;

import dev.cortado.internal.grid.Lane;
import java.util.function.LongBinaryOperator;

/**
 * Exchanges numbers among the lanes of a warp that have not finished. A number travels as its bits, of which the high
 * 32 matter only if it is {@code wide}.
 */
final class Warp {
    private static final int WHOLE = -1;

    private final Lane lane;
    private final int laneId;

    Warp(Lane lane, int laneId) {
        this.lane = lane;
        this.laneId = laneId;
    }

    long sum(long bits, boolean wide, LongBinaryOperator add) {
        int present = lane.ballot(true);
        if (present == WHOLE) {
            long sum = bits;
            for (int distance = Lane.WARP / 2; distance > 0; distance /= 2) {
                sum = add.applyAsLong(sum, from(laneId ^ distance, sum, wide));
            }
            return sum;
        }
        // A missing lane would pass nothing on, so each asks the others directly.
        long sum = from(Integer.numberOfTrailingZeros(present), bits, wide);
        for (int rest = present & (present - 1); rest != 0; rest &= rest - 1) {
            sum = add.applyAsLong(sum, from(Integer.numberOfTrailingZeros(rest), bits, wide));
        }
        return sum;
    }

    long down(long bits, boolean wide, int delta) {
        int higher = lane.ballot(true) >>> laneId;
        boolean exists = delta >= 0 && delta < Lane.WARP && ((higher >>> delta) & 1) != 0;
        return from(exists ? laneId + delta : laneId, bits, wide);
    }

    long first(long bits, boolean wide) {
        return from(Integer.numberOfTrailingZeros(lane.ballot(true)), bits, wide);
    }

    private long from(int source, long bits, boolean wide) {
        long low = lane.shuffle((int) bits, source);
        return wide ? ((long) lane.shuffle((int) (bits >> 32), source) << 32) | (low & 0xffffffffL) : low;
    }
}
