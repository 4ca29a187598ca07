package dev.cortado.internal.compile;

import dev.cortado.GpuArray;
import dev.cortado.GridBody;
import dev.cortado.internal.NativeLibrary;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.security.ProtectionDomain;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the objects that work could read from static fields, where the work cannot be compiled. It errs towards
 * finding too many: every branch counts, and a call reaches the method of that name in every class of which the work
 * may have an instance.
 *
 * <p>Reading a field initialises its class, as running the work would have. To leave other libraries alone, that is
 * done only in the jars and directories from which some of the reached code uses a {@code GpuArray}.
 */
public final class StaticReach {
    private final Map<Class<?>, Optional<MemberUses>> files = new HashMap<>();
    private final Set<Class<?>> instantiated = new HashSet<>();

    /** The name and descriptor of each method that is called. */
    private final Set<String> called = new HashSet<>();

    /** The methods of instantiated classes that no call has named yet, by their names and descriptors. */
    private final Map<String, List<Code>> uncalled = new HashMap<>();

    private final Set<ProtectionDomain> arrayUsers = new HashSet<>();
    private final Set<Code> reached = new HashSet<>();
    private final Deque<Code> unread = new ArrayDeque<>();

    /** Those that have been named, and not read yet. */
    private final Set<Field> fields = new HashSet<>();

    private record Code(Class<?> type, String method) {}

    /**
     * Notes an object that the work has, or a {@link Method} that it starts with. Returns the values of the static
     * fields that this brings within reach, each of which the caller is to add in turn.
     */
    public List<Object> add(Object value) {
        int known = reached.size() + files.size();
        if (value instanceof Method method) {
            reach(method.getDeclaringClass(), signature(method));
        } else if (Lambdas.isLambda(value.getClass())) {
            addLambda(value);
        } else {
            instantiate(value.getClass());
        }
        for (Code code; (code = unread.poll()) != null; ) {
            for (MemberUses.Member member : fileOf(code.type).orElseThrow().of(code.method)) {
                use(code.type, member);
            }
        }
        // Most objects are of a class that has been seen, and change nothing.
        if (reached.size() + files.size() == known) {
            return List.of();
        }
        List<Field> readable = fields.stream().filter(this::mayRead).toList();
        readable.forEach(fields::remove);
        return readable.stream().map(StaticReach::read).filter(Objects::nonNull).toList();
    }

    private void addLambda(Object lambda) {
        Class<?> type = lambda.getClass();
        try {
            Lambdas.Target target = Lambdas.target(lambda);
            use(type, new MemberUses.Member(false, target.owner(), target.name(), target.descriptor()));
        } catch (LinkFailure unknown) {
            // Some method of the class in which it is written has made it, and so names its method.
            Class<?> host = find(type, Lambdas.hostName(type));
            if (host != null && !isLibrary(host)) {
                fileOf(host).ifPresent(file -> file.methods().forEach(method -> reach(host, method)));
            }
        }
    }

    private void use(Class<?> user, MemberUses.Member member) {
        Class<?> owner = find(user, member.owner());
        String signature = member.name() + member.descriptor();
        if (owner == null) {
            return;
        }
        if (owner == GpuArray.class || member.descriptor().contains(GpuArray.class.descriptorString())) {
            arrayUsers.addAll(List.of(user.getProtectionDomain(), owner.getProtectionDomain()));
        }
        if (member.isField()) {
            ownSupertypes(owner).forEach(type -> addFields(type, member.name()::equals));
            return;
        }
        reach(owner, signature);
        if (member.name().equals("<init>")) {
            instantiate(owner);
        } else if (called.add(signature)) {
            uncalled.getOrDefault(signature, List.of()).forEach(this::enqueue);
        }
    }

    private void instantiate(Class<?> type) {
        if (isLibrary(type) || !instantiated.add(type)) {
            return;
        }
        ownSupertypes(type).forEach(owner -> fileOf(owner).ifPresent(file -> {
            for (String method : file.methods()) {
                if (called.contains(method)) {
                    enqueue(new Code(owner, method));
                } else {
                    uncalled.computeIfAbsent(method, unused -> new ArrayList<>()).add(new Code(owner, method));
                }
            }
        }));
        // Code that is not read here may call whatever the JDK or Cortado declares.
        supertypes(type).filter(StaticReach::isLibrary)
                .flatMap(base -> Arrays.stream(base.getDeclaredMethods()))
                .forEach(method -> reach(type, signature(method)));
    }

    private void reach(Class<?> type, String method) {
        ownSupertypes(type).filter(owner -> fileOf(owner).isPresent())
                .forEach(owner -> enqueue(new Code(owner, method)));
    }

    private void enqueue(Code code) {
        if (reached.add(code)) {
            unread.add(code);
        }
    }

    private Optional<MemberUses> fileOf(Class<?> type) {
        return files.computeIfAbsent(type, unused -> {
            try {
                return Optional.of(new MemberUses(new ClassTable().file(type)));
            } catch (RuntimeException unreadable) {
                addFields(type, name -> true);
                return Optional.empty();
            }
        });
    }

    private void addFields(Class<?> type, Predicate<String> named) {
        try {
            for (Field field : type.getDeclaredFields()) {
                Class<?> held = field.getType();
                boolean isData = held.isPrimitive() || held == String.class || Primitive.within(held) != null;
                if (Modifier.isStatic(field.getModifiers()) && !isData && named.test(field.getName())) {
                    fields.add(field);
                }
            }
        } catch (LinkageError fieldOfAMissingType) {
            // The compiler cannot read such a class's fields either.
        }
    }

    private boolean mayRead(Field field) {
        Class<?> owner = field.getDeclaringClass();
        return arrayUsers.contains(owner.getProtectionDomain())
                || (NativeLibrary.problem() == null && NativeAccess.isInitialised(owner));
    }

    private static @Nullable Object read(Field field) {
        Class<?> owner = field.getDeclaringClass();
        // This keeps an initialiser's error for the first work that does reach the class.
        if (NativeLibrary.problem() == null && !owner.isHidden() && new Initialisers().run(owner) != null) {
            return null;
        }
        return FieldAccess.readIfPossible(field, null);
    }

    private static @Nullable Class<?> find(Class<?> user, String name) {
        try {
            return ClassTable.find(user, name);
        } catch (LinkFailure missing) {
            return null;
        }
    }

    private static Stream<Class<?>> ownSupertypes(Class<?> type) {
        return supertypes(type).filter(base -> !isLibrary(base));
    }

    /** Includes the type itself. */
    private static Stream<Class<?>> supertypes(Class<?> type) {
        Stream<Class<?>> bases =
                Stream.concat(Stream.<Class<?>>ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()));
        return Stream.concat(Stream.of(type), bases.flatMap(StaticReach::supertypes));
    }

    private static boolean isLibrary(Class<?> type) {
        return ClassTable.isPlatform(type) || type.isArray() || type == GridBody.class
                || type.getName().startsWith("dev.cortado.internal.");
    }

    private static String signature(Method method) {
        MethodType type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
        return method.getName() + type.toMethodDescriptorString();
    }
}
