package dev.cortado.agent.internal;

import java.lang.instrument.ClassFileTransformer;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Chooses the methods that may be offloaded, and gives each a {@link Prologue}. It adds no member to any class. */
final class Transformer implements ClassFileTransformer {
    private static final String KERNEL = "Ldev/cortado/GpuKernel;";
    private static final String EXCLUDE = "Ldev/cortado/GpuExclude;";
    private static final String LIBRARY = "dev/cortado/";

    private final AgentOptions options;
    private final LoadedClasses classes;
    private final Report report;
    private final ClassLoader own = Transformer.class.getClassLoader();
    private final ClassLoader platform = ClassLoader.getPlatformClassLoader();

    Transformer(AgentOptions options, LoadedClasses classes, Report report) {
        this.options = options;
        this.classes = classes;
        this.report = report;
    }

    @Override
    public byte @Nullable [] transform(Module module, @Nullable ClassLoader loader, @Nullable String name,
            @Nullable Class<?> redefined, @Nullable ProtectionDomain domain, byte[] file) {
        if (loader == null || loader == platform || loader == own || name == null || isOffLimits(module, name)) {
            return null;
        }
        if (redefined != null) {
            classes.noteRedefined(redefined);
            return null;
        }
        classes.noteDefined(module, name, file);
        boolean isSelected = options.selects(name);
        if (!isSelected && !new String(file, StandardCharsets.ISO_8859_1).contains(KERNEL)) {
            return null;
        }
        try {
            return instrument(module, file, isSelected);
        } catch (RuntimeException e) {
            report.tally(name.replace('/', '.')).stayed(Tally.Why.INELIGIBLE, "its class cannot be instrumented: " + e);
            return null;
        }
    }

    /** The JDK's tools and generated classes, and Cortado itself. */
    private static boolean isOffLimits(Module module, String name) {
        if (name.startsWith(LIBRARY)) {
            String rest = name.substring(LIBRARY.length());
            return rest.indexOf('/') < 0 || rest.startsWith("internal/") || rest.startsWith("ops/");
        }
        return name.startsWith("jdk/") || (module.isNamed() && module.getName().startsWith("jdk."));
    }

    private byte @Nullable [] instrument(Module module, byte[] file, boolean isSelected) {
        ClassReader reader = new ClassReader(file);
        ClassNode type = new ClassNode();
        reader.accept(type, ClassReader.EXPAND_FRAMES);
        Map<String, Outline> outlines = Outline.ofMethods(type);
        Map<String, Candidate> candidates = new HashMap<>();
        for (MethodNode method : type.methods) {
            String key = method.name.concat(method.desc);
            Outline outline = outlines.get(key);
            boolean hasWork = outline != null && outline.depth() > 0 && !isEntryPoint(method);
            if (isNeverCandidate(method) || (!isMarked(method, KERNEL) && !(isSelected && hasWork))) {
                continue;
            }
            Tally tally = report.tally(type.name, method.name, method.desc);
            if (isMarked(method, EXCLUDE)) {
                tally.stayed(Tally.Why.INELIGIBLE, "it is marked @GpuExclude");
            } else if (outline == null) {
                tally.stayed(Tally.Why.INELIGIBLE, "it has no body");
            } else if ((method.access & Opcodes.ACC_SYNCHRONIZED) != 0) {
                tally.stayed(Tally.Why.INELIGIBLE, "it is synchronized");
            } else {
                boolean isStatic = (method.access & Opcodes.ACC_STATIC) != 0;
                Map<String, String> sizeFields = isStatic ? Map.of() : SizeFields.of(type, method, outline);
                Candidate candidate = new Candidate(method.name, method.desc, isStatic, outline, sizeFields, tally);
                if (Prologue.addTo(type, method, candidate)) {
                    candidates.put(key, candidate);
                } else {
                    tally.stayed(Tally.Why.INELIGIBLE, "it is too long to be instrumented");
                }
            }
        }
        if (candidates.isEmpty()) {
            return null;
        }
        ClassWriter writer = new ClassWriter(reader, 0);
        type.accept(writer);
        byte[] instrumented = writer.toByteArray();
        classes.add(module, type.name, new LoadedClasses.Original(file.clone(), candidates));
        return instrumented;
    }

    /** A constructor's object cannot be passed on yet, and a bridge only calls the method that it stands for. */
    private static boolean isNeverCandidate(MethodNode method) {
        return method.name.startsWith("<") || (method.access & Opcodes.ACC_BRIDGE) != 0;
    }

    /** It runs once, and would start the compiler in every program only to be refused for its output. */
    private static boolean isEntryPoint(MethodNode method) {
        return method.name.equals("main")
                && (method.access & Opcodes.ACC_PRIVATE) == 0
                && (method.desc.equals("([Ljava/lang/String;)V") || method.desc.equals("()V"));
    }

    private static boolean isMarked(MethodNode method, String annotation) {
        List<AnnotationNode> annotations = method.visibleAnnotations == null ? List.of() : method.visibleAnnotations;
        for (AnnotationNode found : annotations) {
            if (found.desc.equals(annotation)) {
                return true;
            }
        }
        return false;
    }
}
