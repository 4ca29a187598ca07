package dev.cortado.agent.internal;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Chooses the fields of a receiver whose magnitudes tell a long call of a method from a short one. */
final class SizeFields {
    /** Of each of the two kinds. Every call pays for reading them. */
    private static final int MOST = 3;

    private static final Set<String> SEQUENCES = Set.of("Ljava/lang/Iterable;", "Ljava/util/Collection;",
            "Ljava/util/List;", "Ljava/util/ArrayList;", "Ljava/lang/CharSequence;", "Ljava/lang/String;");

    private SizeFields() {}

    /** Returns whether {@link Gate#sizeOf} may know the size of a value of this type. */
    static boolean isSequence(Type type) {
        return SEQUENCES.contains(type.getDescriptor());
    }

    /** Returns their descriptors by name. A number that the method assigns is a state rather than a size. */
    static Map<String, String> of(ClassNode owner, MethodNode method, Outline outline) {
        Map<String, String> chosen = new LinkedHashMap<>();
        int containers = 0;
        int numbers = 0;
        for (Map.Entry<String, String> field : readable(owner, method, outline).entrySet()) {
            Type type = Type.getType(field.getValue());
            boolean isContainer = type.getSort() == Type.ARRAY || isSequence(type);
            boolean isNumber = type.getSort() == Type.INT && !outline.written().contains(field.getKey());
            if ((isContainer && containers++ < MOST) || (isNumber && numbers++ < MOST)) {
                chosen.put(field.getKey(), field.getValue());
            }
        }
        return chosen;
    }

    /**
     * Returns the fields that the method reads. Those before the first branch come first, since a loop's bound is
     * among them. Only they may be inherited: a superclass may have lost a field that the method never gets to.
     */
    private static Map<String, String> readable(ClassNode owner, MethodNode method, Outline outline) {
        Map<String, String> fields = new LinkedHashMap<>();
        for (AbstractInsnNode at = method.instructions.getFirst(); at != null && !branches(at); at = at.getNext()) {
            if (at instanceof FieldInsnNode read && at.getOpcode() == Opcodes.GETFIELD) {
                if (read.owner.equals(owner.name)) {
                    fields.put(read.name, read.desc);
                }
            }
        }
        for (FieldNode field : owner.fields) {
            if ((field.access & Opcodes.ACC_STATIC) == 0 && outline.fields().contains(field.name)) {
                fields.putIfAbsent(field.name, field.desc);
            }
        }
        return fields;
    }

    private static boolean branches(AbstractInsnNode instruction) {
        int opcode = instruction.getOpcode();
        return instruction instanceof JumpInsnNode || opcode == Opcodes.TABLESWITCH || opcode == Opcodes.LOOKUPSWITCH
                || opcode == Opcodes.ATHROW || (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN);
    }
}
