package dev.cortado.agent.internal;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * What a glance at the bytecode tells of a method's loops, with those of the methods and lambdas of its class that it
 * uses. A stream pipeline and a recursion over an array each count as a loop.
 *
 * @param depth how deeply loops nest
 * @param largestBound the largest constant that an {@code int} is compared with, or that ends a range
 * @param fields the fields of its class that it reads, static or not
 * @param written those that it assigns
 */
record Outline(int depth, int largestBound, Set<String> fields, Set<String> written) {
    private static final Outline EMPTY = new Outline(0, 0, Set.of(), Set.of());
    private static final Outline LOOP = new Outline(1, 0, Set.of(), Set.of());

    private static final Set<String> ARRAY_LOOPS = Set.of("setAll", "parallelSetAll", "parallelPrefix");
    private static final Set<String> LISTS =
            Set.of("java/lang/Iterable", "java/util/Collection", "java/util/List", "java/util/ArrayList");
    private static final Set<String> LIST_LOOPS = Set.of("forEach", "replaceAll");
    /** These give no stream, and yet do not run one. */
    private static final Set<String> NOT_TERMINAL = Set.of("close", "isParallel", "iterator", "spliterator");

    /** Returns the outline of each method that has code, by name and descriptor. */
    static Map<String, Outline> ofMethods(ClassNode type) {
        Map<String, MethodNode> methods = new HashMap<>();
        for (MethodNode method : type.methods) {
            if (method.instructions.size() > 0) {
                methods.put(method.name.concat(method.desc), method);
            }
        }
        Map<String, Outline> outlines = new HashMap<>();
        for (String key : methods.keySet()) {
            outline(type.name, key, methods, outlines);
        }
        return outlines;
    }

    private static Outline outline(
            String owner, String key, Map<String, MethodNode> methods, Map<String, Outline> known) {
        MethodNode method = methods.get(key);
        if (method == null) {
            return EMPTY;
        }
        // A recursive call finds a loop if it passes an array. Others are often tiny, and the gate would slow them.
        Outline earlier = known.putIfAbsent(key, key.contains("[") ? LOOP : EMPTY);
        if (earlier != null) {
            return earlier;
        }
        int[] nesting = nesting(method.instructions);
        int depth = 0;
        int bound = 0;
        // Of the lambdas made since the last call that loops, which the next such call is taken to run.
        int lambdaDepth = 0;
        Set<String> fields = new HashSet<>();
        Set<String> written = new HashSet<>();
        int at = 0;
        for (AbstractInsnNode instruction : method.instructions) {
            int opcode = instruction.getOpcode();
            Outline used = EMPTY;
            int inner = 0;
            if (instruction instanceof MethodInsnNode call) {
                used = call.owner.equals(owner)
                        ? outline(owner, call.name.concat(call.desc), methods, known)
                        : isLoop(call) ? LOOP : EMPTY;
                inner = used.depth == 0 ? 0 : used.depth + lambdaDepth;
                lambdaDepth = used.depth == 0 ? lambdaDepth : 0;
                bound = Math.max(bound, call.name.startsWith("range") ? constant(call.getPrevious()) : 0);
            } else if (instruction instanceof InvokeDynamicInsnNode lambda) {
                used = outline(owner, bodyOf(lambda, owner), methods, known);
                lambdaDepth = Math.max(lambdaDepth, used.depth);
            } else if (instruction instanceof FieldInsnNode field && field.owner.equals(owner)) {
                (opcode == Opcodes.GETSTATIC || opcode == Opcodes.GETFIELD ? fields : written).add(field.name);
            } else if (opcode >= Opcodes.IF_ICMPLT && opcode <= Opcodes.IF_ICMPLE) {
                bound = Math.max(bound, constant(instruction.getPrevious()));
            }
            depth = Math.max(depth, nesting[at++] + inner);
            bound = Math.max(bound, used.largestBound);
            fields.addAll(used.fields);
            written.addAll(used.written);
        }
        // What a constructor assigns is another object's.
        Outline outline = new Outline(depth, bound, fields, method.name.equals("<init>") ? Set.of() : written);
        known.put(key, outline);
        return outline;
    }

    /** Returns whether it is a method of the JDK that runs a function for each element. */
    private static boolean isLoop(MethodInsnNode call) {
        if (call.owner.startsWith("java/util/stream/") && call.owner.endsWith("Stream")) {
            boolean isOnStream = call.getOpcode() == Opcodes.INVOKEINTERFACE;
            return isOnStream && !call.desc.endsWith("Stream;") && !NOT_TERMINAL.contains(call.name);
        }
        return call.owner.equals("java/util/Arrays")
                ? ARRAY_LOOPS.contains(call.name)
                : LISTS.contains(call.owner) && LIST_LOOPS.contains(call.name);
    }

    /** Returns the name and descriptor of a lambda's method if the class has it, and otherwise those of none. */
    private static String bodyOf(InvokeDynamicInsnNode lambda, String owner) {
        return lambda.bsmArgs.length > 1 && lambda.bsmArgs[1] instanceof Handle body && body.getOwner().equals(owner)
                ? body.getName().concat(body.getDesc())
                : "";
    }

    /** Returns the number of loops around each instruction. A loop ends at the last jump back to its start. */
    private static int[] nesting(InsnList code) {
        int[] ends = new int[code.size()];
        for (AbstractInsnNode instruction : code) {
            if (instruction instanceof JumpInsnNode jump && code.indexOf(jump.label) < code.indexOf(jump)) {
                ends[code.indexOf(jump.label)] = code.indexOf(jump);
            }
        }
        int[] nesting = new int[ends.length];
        for (int start = 0; start < ends.length; start++) {
            for (int at = start; at < ends[start]; at++) {
                nesting[at]++;
            }
        }
        return nesting;
    }

    private static int constant(AbstractInsnNode instruction) {
        if (instruction instanceof LdcInsnNode load && load.cst instanceof Integer value) {
            return value;
        }
        return instruction instanceof IntInsnNode push ? push.operand : 0;
    }
}
