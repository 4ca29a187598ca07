import dev.cortado.GpuSupplier;
import java.util.function.IntUnaryOperator;

/** Java 8 source, whose bytecode differs by target: accessors or nestmates, getClass or requireNonNull. */
public final class Java8Kernels {
    private static final int[] WEIGHTS = {1, 4, 6, 4, 1};

    private final float[] data;
    private float scale = 1.5f;

    private enum Edge { CLAMP, WRAP }

    private Java8Kernels(float[] data) {
        this.data = data;
    }

    private final class Cursor {
        private int position;

        private Cursor(int start) {
            position = start;
        }

        private float next() {
            return data[position++ % data.length] * scale;
        }
    }

    private float[] pairs() {
        float[] out = new float[data.length];
        for (int i = 0; i < out.length; i++) {
            Cursor cursor = new Cursor(i);
            out[i] = cursor.next() - cursor.next() + cursor.position;
        }
        return out;
    }

    private static int[] map(int[] a, IntUnaryOperator function) {
        int[] out = new int[a.length];
        for (int i = 0; i < a.length; i++) out[i] = function.applyAsInt(a[i]);
        return out;
    }

    private int sample(int v) {
        return (int) (data[v & 63] * 1000);
    }

    public static GpuSupplier<?> privateMembersAcrossClasses(int[] a, float[] f) {
        return new Java8Kernels(f)::pairs;
    }

    public static GpuSupplier<?> boundMethodReference(int[] a, float[] f) {
        Java8Kernels owner = new Java8Kernels(f);
        return () -> map(a, owner::sample);
    }

    public static GpuSupplier<?> forEachAndATable(int[] a, float[] f) {
        return () -> {
            long total = 0;
            for (int v : a) total += (long) v * WEIGHTS[Math.floorMod(v, WEIGHTS.length)];
            return total;
        };
    }

    public static GpuSupplier<?> enumSwitch(int[] a, float[] f) {
        Edge edge = a.length > 0 ? Edge.WRAP : Edge.CLAMP;
        return () -> map(a, v -> {
            switch (edge) {
                case CLAMP: return Math.max(0, Math.min(255, v));
                case WRAP: return v & 255;
                default: return 0;
            }
        });
    }

    public static GpuSupplier<?> anonymousWork(int[] a, float[] f) {
        return new GpuSupplier<int[]>() {
            @Override
            public int[] get() {
                return map(a, v -> v < 0 ? ~v : v);
            }
        };
    }

    public static GpuSupplier<?> indexFaults(int[] a, float[] f) {
        return () -> map(a, v -> WEIGHTS[v & 7]);
    }
}
