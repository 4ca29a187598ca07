package dev.cortado.agent.internal;

import dev.cortado.GpuException;
import dev.cortado.agent.internal.CostModel.Choice;
import dev.cortado.agent.internal.CostModel.Verdict;
import dev.cortado.agent.internal.Tally.Why;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Refusal;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Examines the calls of one method, and runs on the device those that gain by it. */
final class Offloader {
    /** Opening a device takes about a second. Shorter calls go on running on the CPU meanwhile. */
    private static final double WORTH_WAITING_NANOS = 500e6;
    /** Under {@code force}. The compiler may need a class loader's lock that the caller holds. */
    private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(60);

    private final Tally tally;
    private final Services services;
    private final Device device;
    private final Compilation compilation;
    private final Sizes sizes;
    private final Warmup warmup;
    private final CostModel model = new CostModel();

    Offloader(Class<?> owner, Candidate method, Services services) {
        this.services = services;
        tally = method.tally();
        device = services.device();
        compilation = new Compilation(owner, method, services);
        sizes = new Sizes(owner, method);
        warmup = new Warmup(sizes, compilation, this::onCompiled);
    }

    /** Returns what {@link Gate#enter} returns or throws, for a call that reached the agent at {@code start}. */
    @Nullable Object enter(int slot, @Nullable Object[] arguments, long start) {
        Examination examination = new Examination(slot, start);
        tally.called();
        try {
            device.requirePresent();
            HeapRoom.requireRoomToPack(sizes.objects(arguments), HeapRoom::freeBytes);
            return services.options().force() ? force(arguments) : consider(examination, arguments);
        } catch (Declined declined) {
            tally.stayed(declined.why, String.valueOf(declined.getMessage()));
        } catch (Refusal refusal) {
            tally.stayed(Why.REFUSED, String.valueOf(refusal.getMessage()));
        } catch (OutOfMemoryError e) {
            tally.stayed(Why.NO_ROOM, "the heap had no room for copies of its arrays and objects");
        } catch (RuntimeException | LinkageError e) {
            tally.stayed(Why.FAILED, e.toString());
        }
        if (!services.options().force()) {
            silence(slot, examination.cost());
        }
        return null;
    }

    private @Nullable Object force(@Nullable Object[] arguments) {
        Call call = compilation.find(arguments);
        for (long start = System.nanoTime(); call == null; call = compilation.find(arguments)) {
            long left = LONGEST_WAIT_NANOS - (System.nanoTime() - start);
            if (left <= 0) {
                throw new Declined(Why.PREPARING, "it was being compiled");
            }
            compilation.start(arguments, compiled -> {}).await(left);
        }
        device.open(LONGEST_WAIT_NANOS);
        return run(call, null, 0, 0);
    }

    private @Nullable Object consider(Examination examination, @Nullable Object[] arguments) {
        int slot = examination.slot();
        Call call = examination.find(compilation, arguments);
        if (call == null && warmup.before(slot, arguments)) {
            call = examination.find(compilation, arguments);
        }
        if (call == null) {
            long deciding = examination.cost();
            return stopwatch(nanos -> ranUncompiled(slot, arguments, nanos, deciding));
        }
        Demand demand = Demand.of(call);
        Verdict verdict = model.decide(demand, device.machine());
        if (verdict.choice() == Choice.GPU && device.streams() == null) {
            device.open(verdict.cpu() >= WORTH_WAITING_NANOS ? (long) verdict.cpu() : 0);
            if (device.streams() == null) {
                tally.stayed(Why.PREPARING, "the device was being opened");
                return stopwatch(nanos -> model.ranOnCpu(demand, nanos));
            }
            verdict = model.decide(demand, device.machine());
        }
        switch (verdict.choice()) {
            case GPU -> {
                return run(call, demand, verdict.cpu(), examination.findingNanos());
            }
            case CPU -> {
                tally.stayed(Why.SLOWER, verdict);
                silence(slot, examination.cost());
            }
            case NOT_YET -> tally.stayed(Why.PREPARING, "its calls had yet to make up for the cost of starting");
            case TIME_CPU -> tally.stayed(Why.TIMED, "now and then a call shows how fast the JVM has become");
        }
        return stopwatch(nanos -> model.ranOnCpu(demand, nanos));
    }

    /** Packing is part of what the device costs, although it is over before the choice is made. */
    private Object run(Call call, @Nullable Demand demand, double cpuNanos, long packingNanos) {
        Streams streams = device.streams();
        if (streams == null) {
            throw new Declined(Why.PREPARING, "the device was being opened");
        }
        long start = System.nanoTime() - packingNanos;
        Object result;
        try {
            result = streams.run(call, cpuNanos);
        } catch (GpuException e) {
            model.wasted(System.nanoTime() - start);
            device.noteFailure(e);
            throw declined(e);
        }
        try {
            tally.offloaded();
            if (demand != null) {
                model.ranOnGpu(demand, device.machine(), System.nanoTime() - start);
            }
        } catch (VirtualMachineError | LinkageError exhausted) {
            // The writes are made, so nothing may now cause the method to run again.
        }
        return result;
    }

    private static Declined declined(GpuException failure) {
        return switch (failure.getKind()) {
            case KERNEL_THREW -> new Declined(Why.THREW, String.valueOf(failure.getCause()));
            case REJECTED -> new Declined(Why.REFUSED, String.valueOf(failure.getMessage()));
            case OUT_OF_MEMORY -> new Declined(Why.NO_ROOM, String.valueOf(failure.getMessage()));
            default -> new Declined(Why.FAILED, String.valueOf(failure.getMessage()));
        };
    }

    private void ranUncompiled(int slot, @Nullable Object[] arguments, long nanos, long deciding) {
        warmup.after(slot, arguments, nanos);
        if (nanos < Warmup.BRIEF_NANOS) {
            tally.stayed(Why.BRIEF, "calls of under 0.1 ms are no reason to compile it");
            silence(slot, deciding);
        } else {
            tally.stayed(Why.PREPARING, "it was not compiled yet");
        }
    }

    /** On the compiler's thread, so that the device is being opened before the next call comes. */
    private void onCompiled(Call call, long cpuNanos) {
        Demand demand = Demand.of(call);
        model.ranOnCpu(demand, cpuNanos);
        if (model.decide(demand, device.machine()).choice() == Choice.GPU) {
            device.open(0);
        }
    }

    private void silence(int slot, long decidingNanos) {
        services.quiet().silence(slot, decidingNanos);
    }

    private static Runnable stopwatch(LongConsumer onReturn) {
        long start = System.nanoTime();
        return () -> onReturn.accept(System.nanoTime() - start);
    }
}
