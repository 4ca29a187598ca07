package dev.cortado.agent.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.CodeSizeEvaluator;
import org.objectweb.asm.commons.GeneratorAdapter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Rewrites a method as follows. The original code keeps its frame, its lines and the numbers of its locals,
 * which all show in exceptions.
 *
 * <pre>{@code
 * int slot = Gate.slot(hash of the method and the magnitudes of its arguments and of some fields of this);
 * Object stopwatch = slot < 0 ? null : Gate.enter(slot, Owner.class, "name(descriptor)", this and arguments);
 * if (stopwatch instanceof Object[] done) return done[0];
 * the original code, with Gate.leave(stopwatch) before each return
 * }</pre>
 */
final class Prologue {
    static final String GATE = "java/lang/$CortadoGate";

    private static final String OBJECT = "java/lang/Object";
    private static final Type OBJECTS = Type.getType(Object[].class);
    private static final int STACK = 8;
    private static final int EPILOGUE_BYTES = 7;
    /** HotSpot compiles no longer method, and a class file holds none longer than the second. */
    private static final int[] LIMITS_IN_BYTES = {8000, 0xFFFF};

    private final ClassNode owner;
    private final MethodNode method;
    /** With any receiver first. */
    private final Type[] parameters;
    private final Map<String, String> sizeFields;
    private final MethodNode code = new MethodNode();
    private final GeneratorAdapter out;

    private Prologue(ClassNode owner, MethodNode method, Candidate candidate) {
        this.owner = owner;
        this.method = method;
        String descriptor =
                candidate.isStatic() ? method.desc : String.join("", "(L", owner.name, ";", method.desc.substring(1));
        parameters = Type.getArgumentTypes(descriptor);
        sizeFields = candidate.sizeFields();
        out = new GeneratorAdapter(code, Opcodes.ACC_STATIC, method.name, descriptor);
    }

    /** Returns false, having changed nothing, if the method would become too long. */
    static boolean addTo(ClassNode owner, MethodNode method, Candidate candidate) {
        Prologue prologue = new Prologue(owner, method, candidate);
        prologue.write();
        List<AbstractInsnNode> returns = new ArrayList<>();
        for (AbstractInsnNode instruction : method.instructions) {
            if (instruction.getOpcode() >= Opcodes.IRETURN && instruction.getOpcode() <= Opcodes.RETURN) {
                returns.add(instruction);
            }
        }
        CodeSizeEvaluator before = size(method);
        int after = before.getMaxSize() + size(prologue.code).getMaxSize() + EPILOGUE_BYTES * returns.size();
        for (int limit : LIMITS_IN_BYTES) {
            if (before.getMinSize() <= limit && after > limit) {
                return false;
            }
        }
        prologue.insert(returns);
        return true;
    }

    private static CodeSizeEvaluator size(MethodNode method) {
        CodeSizeEvaluator size = new CodeSizeEvaluator(null);
        method.instructions.accept(size);
        return size;
    }

    private boolean isAtLeast(int version) {
        return (owner.version & 0xFFFF) >= version;
    }

    private void write() {
        Label quiet = new Label();
        Label original = new Label();
        String key = method.name.concat(method.desc);
        out.push(owner.name.concat(key).hashCode());
        mixArguments();
        for (Map.Entry<String, String> field : sizeFields.entrySet()) {
            out.loadArg(0);
            code.visitFieldInsn(Opcodes.GETFIELD, owner.name, field.getKey(), field.getValue());
            mix(Type.getType(field.getValue()));
        }
        callGate("slot", "(I)I");
        out.dup();
        out.ifZCmp(GeneratorAdapter.LT, quiet);

        pushOwner();
        out.push(key);
        boxArguments();
        callGate("enter", "(ILjava/lang/Class;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/Object;");
        out.dup();
        out.instanceOf(OBJECTS);
        out.ifZCmp(GeneratorAdapter.EQ, original);
        out.checkCast(OBJECTS);
        out.push(0);
        out.arrayLoad(Type.getObjectType(OBJECT));
        out.unbox(Type.getReturnType(method.desc));
        out.returnValue();

        mark(quiet, Opcodes.INTEGER);
        out.pop();
        code.visitInsn(Opcodes.ACONST_NULL);
        mark(original, OBJECT);
        code.visitVarInsn(Opcodes.ASTORE, method.maxLocals);
    }

    /** A class file from before Java 5 cannot name a class as a constant. */
    private void pushOwner() {
        if (isAtLeast(Opcodes.V1_5)) {
            out.push(Type.getObjectType(owner.name));
        } else {
            out.push(owner.name.replace('/', '.'));
            code.visitMethodInsn(
                    Opcodes.INVOKESTATIC, "java/lang/Class", "forName", "(Ljava/lang/String;)Ljava/lang/Class;", false);
        }
    }

    /** Each int is also compared with the one before, since a range is often given by its ends. */
    private void mixArguments() {
        int lastInt = -1;
        for (int at = 0; at < parameters.length; at++) {
            int sort = parameters[at].getSort();
            if (sort == Type.ARRAY || sort == Type.INT || sort == Type.LONG || SizeFields.isSequence(parameters[at])) {
                out.loadArg(at);
                mix(parameters[at]);
            }
            if (sort == Type.INT) {
                if (lastInt >= 0) {
                    out.loadArg(at);
                    out.loadArg(lastInt);
                    out.math(GeneratorAdapter.SUB, Type.INT_TYPE);
                    mix(Type.INT_TYPE);
                }
                lastInt = at;
            }
        }
    }

    private void mix(Type type) {
        switch (type.getSort()) {
            case Type.ARRAY -> callGate("mix", "(ILjava/lang/Object;)I");
            case Type.OBJECT -> callGate("mixSize", "(ILjava/lang/Object;)I");
            default -> {
                out.cast(type, Type.LONG_TYPE);
                callGate("mix", "(IJ)I");
            }
        }
    }

    private void boxArguments() {
        out.push(parameters.length);
        out.newArray(Type.getObjectType(OBJECT));
        for (int at = 0; at < parameters.length; at++) {
            out.dup();
            out.push(at);
            out.loadArg(at);
            out.valueOf(parameters[at]);
            code.visitInsn(Opcodes.AASTORE);
        }
    }

    private void callGate(String name, String descriptor) {
        code.visitMethodInsn(Opcodes.INVOKESTATIC, GATE, name, descriptor, false);
    }

    private void mark(Label label, Object onStack) {
        out.mark(label);
        if (isAtLeast(Opcodes.V1_6)) {
            Object[] locals = new Object[parameters.length];
            for (int at = 0; at < locals.length; at++) {
                locals[at] = switch (parameters[at].getSort()) {
                    case Type.ARRAY, Type.OBJECT -> parameters[at].getInternalName();
                    case Type.LONG -> Opcodes.LONG;
                    case Type.FLOAT -> Opcodes.FLOAT;
                    case Type.DOUBLE -> Opcodes.DOUBLE;
                    default -> Opcodes.INTEGER;
                };
            }
            code.visitFrame(Opcodes.F_NEW, locals.length, locals, 1, new Object[] {onStack});
        }
    }

    private void insert(List<AbstractInsnNode> returns) {
        int stopwatch = method.maxLocals;
        for (AbstractInsnNode exit : returns) {
            method.instructions.insertBefore(exit, new VarInsnNode(Opcodes.ALOAD, stopwatch));
            method.instructions.insertBefore(
                    exit, new MethodInsnNode(Opcodes.INVOKESTATIC, GATE, "leave", "(Ljava/lang/Object;)V", false));
        }
        for (AbstractInsnNode instruction : method.instructions) {
            if (instruction instanceof FrameNode frame) {
                frame.local = withObjectAt(stopwatch, frame.local);
            }
        }
        method.instructions.insert(code.instructions);
        method.maxLocals++;
        method.maxStack = Math.max(method.maxStack + 1, STACK);
    }

    private static List<Object> withObjectAt(int slot, List<Object> locals) {
        List<Object> extended = new ArrayList<>(locals);
        int used = 0;
        for (Object local : locals) {
            used += Opcodes.LONG.equals(local) || Opcodes.DOUBLE.equals(local) ? 2 : 1;
        }
        for (; used < slot; used++) {
            extended.add(Opcodes.TOP);
        }
        extended.add(OBJECT);
        return extended;
    }
}
