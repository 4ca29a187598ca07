package dev.cortado.internal.compile;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a call will do, found by running its host code with no device.
 *
 * @param account how each loop runs, and its launches, waits and copies, in words
 * @param ending the {@link Refusal} or the exception with which it is certain to end, if there is one
 */
record DryRun(String account, @Nullable Throwable ending) {
    /** Where an argument is. */
    enum Home {
        HEAP,
        DEVICE,
        BOUND_FOR_DEVICE
    }

    /** {@code context} is the handle of the executor's device, or 0. */
    static DryRun of(Call call, long context) {
        Wire.Writer message = new Wire.Writer();
        for (long bits : call.scalars()) {
            message.wide(bits);
        }
        IdentityHashMap<Object, Integer> numbers = new IdentityHashMap<>();
        List<Object> distinct = new ArrayList<>();
        for (Object array : call.arrays()) {
            Object argument = array instanceof Resident resident ? resident.placement() : array;
            if (array != null && argument == null) {
                String why = "the schedule depends on the length of a GpuArray that earlier work has not given";
                return new DryRun(call.program().report() + why, null);
            }
            message.number(argument == null ? -1 : numbers.computeIfAbsent(identityOf(argument), unused -> {
                distinct.add(argument);
                return distinct.size() - 1;
            }));
        }
        message.number(distinct.size());
        List<@Nullable Object> heap = new ArrayList<>();
        for (Object argument : distinct) {
            if (argument instanceof Resident.Placement it) {
                message.wide(it.length()).constant(it.awaitsUpload() ? Home.BOUND_FOR_DEVICE : Home.DEVICE);
            } else {
                message.wide(argument instanceof OffHeap span ? span.bytes() : PackedArray.lengthOf(argument))
                        .constant(Home.HEAP);
                heap.add(argument);
            }
        }
        Program program = call.program();
        try {
            byte[] reply = NativeCompiler.dryRun(program.handle(), context, message.finish(), heap.toArray());
            return read(new Wire.Reader(reply), program);
        } finally {
            Reference.reachabilityFence(program);
        }
    }

    private static Object identityOf(Object argument) {
        return argument instanceof Resident.Placement placement ? placement.array() : PackedArray.sourceOf(argument);
    }

    private static DryRun read(Wire.Reader in, Program program) {
        String account = in.text();
        if (in.flag()) {
            return new DryRun(account, program.exception(in.number(), new int[] {in.number(), in.number()}, null));
        }
        return new DryRun(account, in.flag() ? new Refusal(in.reason(), program.kernelName(), in.text()) : null);
    }
}
