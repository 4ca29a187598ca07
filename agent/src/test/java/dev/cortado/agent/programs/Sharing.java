package dev.cortado.agent.programs;

import static dev.cortado.agent.programs.Scenarios.ramp;
import static dev.cortado.agent.programs.Scenarios.show;

import dev.cortado.GpuExclude;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;

/** Methods whose every step another thread could observe. All but one must stay on the CPU. */
final class Sharing {
    private static final int COUNT = 80;

    private static volatile int published;

    private final int[] a = ramp(COUNT);
    private final Object lock = new Object();
    private volatile int progress;

    private Sharing() {}

    static final class Flag {
        volatile boolean isSet;
    }

    void writesVolatile() {
        for (int i = 0; i < a.length; i++) {
            progress = ++a[i];
        }
    }

    void writesStaticVolatile() {
        for (int i = 0; i < a.length; i++) {
            a[i]++;
        }
        published = 1;
    }

    static void setsFlags(Flag[] flags) {
        for (Flag flag : flags) {
            flag.isSet = true;
        }
    }

    synchronized void isSynchronized() {
        for (int i = 0; i < a.length; i++) {
            a[i]++;
        }
    }

    void callsSynchronized() {
        isSynchronized();
    }

    void locksField() {
        for (int i = 0; i < a.length; i++) {
            synchronized (lock) {
                a[i]++;
            }
        }
    }

    static void locksElements(Flag[] flags, int[] out) {
        for (int i = 0; i < flags.length; i++) {
            synchronized (flags[i]) {
                out[i]++;
            }
        }
    }

    void locksItsOwn() {
        Object own = new Object();
        for (int i = 0; i < a.length; i++) {
            synchronized (own) {
                a[i]++;
            }
        }
    }

    void counts(AtomicInteger count) {
        Arrays.stream(a).forEach(count::addAndGet);
    }

    static void countsEach(AtomicInteger[] counts) {
        for (AtomicInteger count : counts) {
            count.incrementAndGet();
        }
    }

    void bins(AtomicIntegerArray bins) {
        Arrays.stream(a).forEach(value -> bins.incrementAndGet(value & 3));
    }

    static void binsEach(AtomicLongArray[] all) {
        for (AtomicLongArray bins : all) {
            bins.set(0, 5);
        }
    }

    void adds(LongAdder total) {
        Arrays.stream(a).forEach(total::add);
    }

    void addsDoubles(DoubleAdder total) {
        Arrays.stream(a).forEach(total::add);
    }

    void draws(Random random) {
        Arrays.setAll(a, i -> random.nextInt(100));
    }

    static void drawsGlobally(double[] out) {
        Arrays.setAll(out, i -> Math.random());
    }

    static void drawsPerThread(double[] out) {
        Arrays.setAll(out, i -> ThreadLocalRandom.current().nextDouble());
    }

    static int readsList(List<Integer> list) {
        int total = 0;
        for (int i = 0; i < list.size(); i++) {
            total += list.get(i);
        }
        return total;
    }

    @GpuExclude
    static void run() {
        Sharing shared = new Sharing();
        Flag[] flags = new Flag[COUNT];
        AtomicInteger[] counts = new AtomicInteger[COUNT];
        AtomicLongArray[] rows = new AtomicLongArray[COUNT];
        List<Integer> list = new ArrayList<>();
        for (int i = 0; i < COUNT; i++) {
            flags[i] = new Flag();
            counts[i] = new AtomicInteger(i);
            rows[i] = new AtomicLongArray(1);
            list.add(i);
        }
        shared.writesVolatile();
        shared.writesStaticVolatile();
        setsFlags(flags);
        shared.callsSynchronized();
        shared.locksField();
        locksElements(flags, shared.a);
        shared.locksItsOwn();
        show("sharing", shared.a, shared.progress, published, flags[COUNT - 1].isSet);

        AtomicIntegerArray bins = new AtomicIntegerArray(4);
        LongAdder total = new LongAdder();
        DoubleAdder doubles = new DoubleAdder();
        shared.counts(counts[0]);
        countsEach(counts);
        shared.bins(bins);
        binsEach(rows);
        shared.adds(total);
        shared.addsDoubles(doubles);
        shared.draws(new Random(1));
        drawsGlobally(new double[COUNT]);
        drawsPerThread(new double[COUNT]);
        show("sharing", counts, bins, rows, total, doubles, shared.a);
        show("sharing", readsList(Collections.synchronizedList(list)), readsList(new CopyOnWriteArrayList<>(list)));
    }
}
