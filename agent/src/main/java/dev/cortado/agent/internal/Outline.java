package dev.cortado.agent.internal;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * What a glance at the bytecode tells of a method's loops, with those of the static methods of its class that it calls.
 *
 * @param depth how deeply loops nest
 * @param largestBound the largest constant that an {@code int} is compared with
 * @param fields the static fields of its class that it reads
 */
record Outline(int depth, int largestBound, Set<String> fields) {
    private static final Outline EMPTY = new Outline(0, 0, Set.of());

    /** Returns the outline of each static method that has code and can be called, by name and descriptor. */
    static Map<String, Outline> ofStaticMethods(ClassNode type) {
        Map<String, MethodNode> methods = new HashMap<>();
        for (MethodNode method : type.methods) {
            boolean isStatic = (method.access & Opcodes.ACC_STATIC) != 0;
            if (isStatic && method.instructions.size() > 0 && !method.name.equals("<clinit>")) {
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
        // A recursive call finds the empty outline.
        Outline earlier = method == null ? EMPTY : known.putIfAbsent(key, EMPTY);
        if (earlier != null || method == null) {
            return earlier == null ? EMPTY : earlier;
        }
        int[] nesting = nesting(method.instructions);
        int depth = 0;
        int bound = 0;
        Set<String> fields = new HashSet<>();
        int at = 0;
        for (AbstractInsnNode instruction : method.instructions) {
            int opcode = instruction.getOpcode();
            Outline callee = EMPTY;
            if (instruction instanceof MethodInsnNode call && call.owner.equals(owner)) {
                callee = outline(owner, call.name.concat(call.desc), methods, known);
            } else if (opcode == Opcodes.GETSTATIC && ((FieldInsnNode) instruction).owner.equals(owner)) {
                fields.add(((FieldInsnNode) instruction).name);
            } else if (opcode >= Opcodes.IF_ICMPLT && opcode <= Opcodes.IF_ICMPLE) {
                bound = Math.max(bound, constant(instruction.getPrevious()));
            }
            depth = Math.max(depth, nesting[at++] + callee.depth);
            bound = Math.max(bound, callee.largestBound);
            fields.addAll(callee.fields);
        }
        Outline outline = new Outline(depth, bound, fields);
        known.put(key, outline);
        return outline;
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
