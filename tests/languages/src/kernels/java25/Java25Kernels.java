import dev.cortado.GpuSupplier;

/** Statements before super(), and unnamed variables. */
public final class Java25Kernels {
    static class Interval {
        final int width;

        Interval(int low, int high) {
            width = high - low;
        }
    }

    static final class Centred extends Interval {
        final int radius;

        Centred(int centre, int size) {
            int half = Math.abs(size / 2);
            radius = half;
            super(centre - half, centre + half);
        }
    }

    private Java25Kernels() {}

    public static GpuSupplier<?> flexibleConstructor(int[] a, float[] f) {
        return () -> {
            int[] three = {1, 2, 3};
            for (int i = 0; i < a.length; i++) {
                Centred interval = new Centred(i, a[i]);
                for (int _ : three) a[i] += interval.width ^ interval.radius;
            }
            return a;
        };
    }
}
