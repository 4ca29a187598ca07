package dev.cortado.examples.arrow;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;

/** Multiplies two Arrow vectors with nulls into a third, and sums it. No value is copied to the Java heap. */
public final class OrderLines {
    private OrderLines() {}

    /** A vector's own memory, with a bit for each row that is not null. It lasts until the vector grows or closes. */
    record Column(ByteBuffer validity, ByteBuffer values) {
        static Column of(BaseFixedWidthVector vector) {
            int rows = vector.getValueCount();
            return new Column(
                    view(vector.getValidityBuffer(), (rows + 7) / 8),
                    view(vector.getDataBuffer(), rows * vector.getTypeWidth()));
        }

        private static ByteBuffer view(ArrowBuf memory, int bytes) {
            return memory.nioBuffer(0, bytes).order(ByteOrder.LITTLE_ENDIAN);
        }

        boolean isSet(int row) {
            return (validity.get(row >> 3) >> (row & 7) & 1) != 0;
        }
    }

    /** The number of lines that have a revenue, and its sum. */
    record Total(int lines, double revenue) {}

    /** Sets {@code revenue = price * quantity}, which is null where either is. */
    static Total price(Column price, Column quantity, Column revenue, int rows) {
        for (int at = 0; at < (rows + 7) / 8; at++) {
            revenue.validity.put(at, (byte) (price.validity.get(at) & quantity.validity.get(at)));
        }
        int lines = 0;
        double sum = 0;
        for (int row = 0; row < rows; row++) {
            if (revenue.isSet(row)) {
                double amount = price.values.getDouble(8 * row) * quantity.values.getInt(4 * row);
                revenue.values.putDouble(8 * row, amount);
                lines++;
                sum += amount;
            }
        }
        return new Total(lines, sum);
    }

    /** Prices random lines on the device, and checks every one through Arrow's own accessors. */
    static Total run(GpuExecutor gpu, int rows) {
        try (BufferAllocator allocator = new RootAllocator();
                Float8Vector price = new Float8Vector("price", allocator);
                IntVector quantity = new IntVector("quantity", allocator);
                Float8Vector revenue = new Float8Vector("revenue", allocator)) {
            fill(price, quantity, rows);
            revenue.allocateNew(rows);
            revenue.setValueCount(rows);
            Column prices = Column.of(price);
            Column quantities = Column.of(quantity);
            Column revenues = Column.of(revenue);
            Total total = gpu.submit(() -> price(prices, quantities, revenues, rows)).get();
            if (!total.equals(check(price, quantity, revenue))) {
                throw new IllegalStateException("the total differs from the JVM's");
            }
            return total;
        }
    }

    private static void fill(Float8Vector price, IntVector quantity, int rows) {
        Random random = new Random(1);
        price.allocateNew(rows);
        quantity.allocateNew(rows);
        for (int row = 0; row < rows; row++) {
            price.set(row, random.nextInt(10) == 0 ? 0 : 1, random.nextInt(10_000) / 100.0);
            quantity.set(row, random.nextInt(20) == 0 ? 0 : 1, 1 + random.nextInt(12));
        }
        price.setValueCount(rows);
        quantity.setValueCount(rows);
    }

    private static Total check(Float8Vector price, IntVector quantity, Float8Vector revenue) {
        int lines = 0;
        double sum = 0;
        for (int row = 0; row < revenue.getValueCount(); row++) {
            boolean isNull = price.isNull(row) || quantity.isNull(row);
            if (isNull != revenue.isNull(row) || (!isNull && revenue.get(row) != price.get(row) * quantity.get(row))) {
                throw new IllegalStateException("row " + row + " differs from the JVM's");
            }
            lines += isNull ? 0 : 1;
            sum += isNull ? 0 : revenue.get(row);
        }
        return new Total(lines, sum);
    }

    /** Runs on the first GPU, or on the simulator with fewer rows. */
    public static void main(String[] args) {
        GpuDevice device = GpuDevice.list().stream().findFirst().orElseGet(GpuDevice::simulator);
        int rows = device.equals(GpuDevice.simulator()) ? 100_000 : 20_000_000;
        try (GpuExecutor gpu = GpuExecutor.open(device)) {
            Total total = run(gpu, rows);
            System.out.printf("%s: %,d of %,d lines have a revenue, of %,.2f in all, as on the JVM%n",
                    device.name(), total.lines, rows, total.revenue);
        }
    }
}
