package dev.cortado;

import dev.cortado.internal.grid.Lane;

/** Where a lane's part of a fragment lies in a tile, and how fragments become the words that the hardware takes. */
final class TensorCores {
    /** The hardware reads a tile in aligned pieces of this size. */
    private static final int PIECE_BYTES = 16;
    /** What one product takes of each row of A. */
    private static final int DEPTH_BYTES = 32;

    private static final int PANEL_COLUMNS = 64;

    private final Lane lane;
    private final int laneId;
    private final int blockThreads;

    TensorCores(Lane lane, int laneId, int blockThreads) {
        this.lane = lane;
        this.laneId = laneId;
        this.blockThreads = blockThreads;
    }

    int[] loadA(int[] tile, int depth, int elementBytes, int byteOffset) {
        requireTile(depth, elementBytes, byteOffset);
        int index = (byteOffset + (laneId & 15) * depth * elementBytes + (laneId >> 4) * PIECE_BYTES) >> 2;
        Bounds.check(tile[index], tile[index + 3]);
        return lane.loadMatrices(tile, index);
    }

    int[] loadB(int[] tile, int depth, int elementBytes, int byteOffset) {
        requireTile(depth, elementBytes, byteOffset);
        int index = (byteOffset + (laneId & 15) * PIECE_BYTES) >> 2;
        Bounds.check(tile[index], tile[index + 3]);
        return lane.loadTransposed(tile, index);
    }

    int[] loadSwizzled(HalfFloat[] tile, int depth, int byteOffset) {
        requireTile(depth, Short.BYTES, byteOffset);
        int index = (byteOffset + swizzle((laneId & 15) * PIECE_BYTES)) >> 1;
        Bounds.check(tile[index].getHalfFloatValue(), tile[index + 7].getHalfFloatValue());
        return lane.loadTransposed(tile, index);
    }

    int[] loadPanelA(int[] panel, int row, int column) {
        int index = panelRow(row, column, 16) + panelPiece(laneId & 15, (column >> 3) + (laneId >> 4));
        Bounds.check(panel[index], panel[index + 3]);
        return lane.loadMatrices(panel, index);
    }

    int[] loadPanelB(int[] panel, int row, int column) {
        int index = panelRow(row, column, 8) + panelPiece(laneId & 15, column >> 3);
        Bounds.check(panel[index], panel[index + 3]);
        return lane.loadTransposed(panel, index);
    }

    /** Returns where the first row of a fragment of this width starts. */
    private int panelRow(int row, int column, int width) {
        requireWholeWarps();
        Bounds.requireAligned(row, 8);
        Bounds.requireAligned(column, 8);
        if (column < 0 || column > PANEL_COLUMNS - width) {
            throw new IllegalArgumentException(width + " columns from " + column + " on are not within a panel's 64");
        }
        return row * (PANEL_COLUMNS / 2);
    }

    static int panelIndex(int row, int column) {
        return panelPiece(row, column >> 3) + ((column & 7) >> 1);
    }

    private static int panelPiece(int row, int piece) {
        return row * (PANEL_COLUMNS / 2) + ((piece ^ row) & 7) * (PIECE_BYTES / Integer.BYTES);
    }

    /** Permutes the eight pieces of each 128 bytes, differently in each of eight such lines. */
    static int swizzle(int bytes) {
        return bytes ^ (((bytes >> 7) & 7) << 4);
    }

    /** Returns where one of this lane's four accumulators lies in a matrix. */
    int position(int at, int tileRow, int tileColumn, int columns) {
        return (tileRow + (laneId >> 2) + (at >> 1) * 8) * columns + tileColumn + (laneId & 3) * 2 + (at & 1);
    }

    void require(boolean shapeFits, int depth) {
        if (!shapeFits) {
            throw new IllegalArgumentException("this product has the shape M16N8K" + depth);
        }
        requireWholeWarps();
    }

    private void requireTile(int depth, int elementBytes, int byteOffset) {
        requireWholeWarps();
        if (depth < DEPTH_BYTES / elementBytes) {
            throw new IllegalArgumentException("wmmaK is " + depth + ", less than " + DEPTH_BYTES / elementBytes);
        }
        Bounds.requireAligned(depth, PIECE_BYTES / elementBytes);
        Bounds.requireAligned(byteOffset, PIECE_BYTES);
    }

    private void requireWholeWarps() {
        if (blockThreads % Lane.WARP != 0) {
            throw new IllegalArgumentException("tensor cores need a block of whole warps of 32, not " + blockThreads);
        }
    }

    HalfFloat[] halves(int[] words) {
        HalfFloat[] halves = lane.halves(2 * words.length);
        for (int at = 0; at < halves.length; at++) {
            halves[at] = new HalfFloat((short) (words[at >> 1] >> (at << 4)));
        }
        return halves;
    }

    static byte[] bytes(int[] words) {
        byte[] bytes = new byte[4 * words.length];
        for (int at = 0; at < bytes.length; at++) {
            bytes[at] = (byte) (words[at >> 2] >> (at << 3));
        }
        return bytes;
    }

    static int[] words(HalfFloat[] halves, int count) {
        int[] words = new int[count];
        for (int at = 0; at < count; at++) {
            words[at] = new Half2(halves[2 * at], halves[2 * at + 1]).toBits();
        }
        return words;
    }

    static int[] words(byte[] bytes, int count) {
        int[] words = new int[count];
        for (int at = 0; at < 4 * count; at++) {
            words[at >> 2] |= (bytes[at] & 0xff) << (at << 3);
        }
        return words;
    }
}
