package dev.cortado.ops;

import static dev.cortado.internal.grid.Lane.WARP;
import static dev.cortado.ops.Threads.blocks;
import static dev.cortado.ops.Threads.pieces;
import static dev.cortado.ops.Threads.within;

import dev.cortado.KernelContext;

/**
 * Counts and sums by dense keys. Each block totals its rows in shared memory first.
 *
 * <p>Where all groups fit there, each has up to 32 slots, and neighbouring lanes use different ones. Where they do not,
 * a slot goes to the first group that asks for it, and the others go straight to global memory. A frequent key is
 * likely to be first, so skewed keys do not queue up on one address.
 */
final class GroupBy {
    private static final int THREADS = 512;
    private static final int MAX_BLOCKS = 2048;
    /** The rows that a thread reads at once. */
    private static final int RUN = 4;
    /** At 12 bytes each, what every card gives a block. */
    private static final int SLOTS = 4096;
    /** These take 4 bytes more, for their owner. */
    private static final int CLAIMED_SLOTS_LOG = 11;

    private final int[] keys;
    private final Addends values;
    private final long[] counts;

    private GroupBy(int[] keys, Addends values, long[] counts) {
        this.keys = keys;
        this.values = values;
        this.counts = counts;
    }

    /** Adds up the values, and returns the counts. */
    static long[] total(int[] keys, Addends values, int groups) {
        Shapes.sameRows(keys.length, values.length());
        long[] counts = new long[groups];
        if (!Device.canLaunch()) {
            for (int row = 0; row < keys.length; row++) {
                int key = keys[row];
                if (key < 0 || key >= groups) {
                    throw stray(keys, row);
                }
                counts[key]++;
                values.add(key, values.get(row));
            }
        } else if (keys.length > 0) {
            if (groups == 0) {
                throw stray(keys, 0);
            }
            new GroupBy(keys, values, counts).launch();
        }
        return counts;
    }

    private static IllegalArgumentException stray(int[] keys, int row) {
        return new IllegalArgumentException("row " + row + " has the key " + keys[row] + ", which is not a group");
    }

    private void launch() {
        int blocks = Math.min(pieces(keys.length, 4 * RUN * THREADS), MAX_BLOCKS);
        // The rows from the first stray key to the end, so that zero means none.
        int[] fromStray = new int[1];
        if (counts.length <= SLOTS) {
            int copies = Math.min(Integer.highestOneBit(SLOTS / counts.length), WARP);
            blocks(blocks, THREADS).run(ctx -> totalInCopies(ctx, copies, fromStray));
        } else {
            blocks(blocks, THREADS).run(ctx -> totalInClaimedSlots(ctx, fromStray));
        }
        // A kernel throws, so that the host need not wait to find out.
        blocks(1, 1).run(ctx -> {
            if (fromStray[0] != 0) {
                throw stray(keys, keys.length - fromStray[0]);
            }
        });
    }

    private void totalInCopies(KernelContext ctx, int copies, int[] fromStray) {
        int[] slotCounts = ctx.allocateIntLocalArray(counts.length * copies);
        Addends.Partials partials = values.share(ctx, counts.length * copies);
        forEachRow(ctx, fromStray, (group, value) -> {
            int slot = group * copies + (ctx.localIdx & (copies - 1));
            ctx.atomicAdd(slotCounts, slot, 1);
            partials.addAtomically(slot, value);
        });
        ctx.localBarrier();
        for (int group = ctx.localIdx; group < counts.length; group += THREADS) {
            int count = 0;
            for (int copy = 0; copy < copies; copy++) {
                count += slotCounts[group * copies + copy];
            }
            addToGroup(ctx, group, count, partials.sum(group * copies, copies));
        }
    }

    private void totalInClaimedSlots(KernelContext ctx, int[] fromStray) {
        int slots = 1 << CLAIMED_SLOTS_LOG;
        // One more than the group, so that zero means free.
        int[] owners = ctx.allocateIntLocalArray(slots);
        int[] slotCounts = ctx.allocateIntLocalArray(slots);
        Addends.Partials partials = values.share(ctx, slots);
        forEachRow(ctx, fromStray, (group, value) -> {
            int slot = (group * 0x9e3779b1) >>> (Integer.SIZE - CLAIMED_SLOTS_LOG);
            int owner = ctx.atomicCAS(owners, slot, 0, group + 1);
            if (owner == 0 || owner == group + 1) {
                ctx.atomicAdd(slotCounts, slot, 1);
                partials.addAtomically(slot, value);
            } else {
                addToGroup(ctx, group, 1, value);
            }
        });
        ctx.localBarrier();
        for (int slot = ctx.localIdx; slot < slots; slot += THREADS) {
            addToGroup(ctx, within(owners[slot] - 1, counts.length), slotCounts[slot], partials.sum(slot, 1));
        }
    }

    private void addToGroup(KernelContext ctx, int group, int count, long sum) {
        if (count != 0) {
            ctx.atomicAdd(counts, group, count);
            values.addAtomically(ctx, group, sum);
        }
    }

    /** A stray key goes to the nearest group. Nobody sees those totals, since the work then throws. */
    private void forEachRow(KernelContext ctx, int[] fromStray, RowAction action) {
        int rows = keys.length;
        int firstStray = rows;
        for (int run = ctx.globalIdx; run < rows / RUN; run += ctx.globalGroupSizeX) {
            int[] runKeys = new int[RUN];
            long[] runValues = new long[RUN];
            for (int at = 0; at < RUN; at++) {
                runKeys[at] = keys[run * RUN + at];
                runValues[at] = values.get(run * RUN + at);
            }
            for (int at = 0; at < RUN; at++) {
                firstStray = Math.min(firstStray, visit(run * RUN + at, runKeys[at], runValues[at], action));
            }
        }
        if (ctx.globalIdx < rows % RUN) {
            int row = within(rows - 1 - ctx.globalIdx, rows);
            firstStray = Math.min(firstStray, visit(row, keys[row], values.get(row), action));
        }
        if (firstStray < rows) {
            ctx.atomicMax(fromStray, 0, rows - firstStray);
        }
    }

    /** Returns the row if its key is stray, and otherwise a number above every row. */
    private int visit(int row, int key, long value, RowAction action) {
        int group = within(key, counts.length);
        action.accept(group, value);
        return group == key ? Integer.MAX_VALUE : row;
    }

    private interface RowAction {
        void accept(int group, long value);
    }
}
