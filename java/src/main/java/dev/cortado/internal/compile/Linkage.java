package dev.cortado.internal.compile;

import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Answers the native compiler's questions during one compilation, and notes which inputs the program reads. */
final class Linkage {
    /** What {@code linker.rs} can ask. */
    private enum Question {
        FIND_CLASS,
        DESCRIBE,
        CLASS_FILE,
        IS_SUBTYPE,
        IMPLEMENTATION,
        ROOT,
        FIELD,
        LENGTH,
        ELEMENT,
        CONTENTS,
        SAME,
        VALUE,
        PRESENT,
        CHARACTERS,
        IS_BULK,
        ELEMENTS,
        ROW,
        COLUMN,
        FIRST_ROW,
        ROWS,
        IDENTITY,
        INITIALISE,
        REGIONS
    }

    final ClassTable classes = new ClassTable();
    final Initialisers initialisers = new Initialisers();
    final Arguments arguments = new Arguments(0, 0);

    private final Roots roots;
    private final List<Class<?>> rootTypes;
    private final Authors authors;
    private final @Nullable Discretion discretion;
    private final Predicate<Class<?>> countsAsInitialised;
    private final List<Input> inputs = new ArrayList<>();
    private @Nullable Object[] values = new Object[0];
    private boolean hasFailed;
    private List<Regions.Facts> regions = List.of();

    /** It starts as the last compilation of this call left it, and grows with the questions. */
    private final ObjectTable.Plan plan;

    private int tabledSize = -1;

    Linkage(Roots roots, List<Class<?>> rootTypes, Authors authors, @Nullable Discretion discretion,
            Predicate<Class<?>> countsAsInitialised, ObjectTable.Plan expected) {
        plan = expected;
        this.countsAsInitialised = countsAsInitialised;
        this.discretion = discretion;
        this.roots = roots;
        this.rootTypes = rootTypes;
        this.authors = authors;
    }

    boolean isDiscreet() {
        return discretion != null;
    }

    List<Input> inputs() {
        return inputs;
    }

    /** Returns what each input held when it was read. */
    @Nullable Object[] values() {
        return values;
    }

    /** Returns whether a question went unanswered, for a reason that no input's guard covers. */
    boolean hasFailed() {
        return hasFailed;
    }

    /** Called by the native compiler. */
    byte[] answer(byte[] question) {
        try {
            return answer(new Wire.Reader(question), new Wire.Writer().flag(true)).finish();
        } catch (LinkFailure failure) {
            hasFailed = true;
            return failure.writeTo(new Wire.Writer().flag(false)).finish();
        }
    }

    private Wire.Writer answer(Wire.Reader in, Wire.Writer out) {
        Question question = in.constant(Question.values());
        int subject = in.number();
        return switch (question) {
            case FIND_CLASS -> out.number(classes.numberOf(ClassTable.find(classes.get(subject), in.text())));
            case DESCRIBE -> classes.describe(classes.get(subject), out).constant(authors.of(classes.get(subject)));
            case CLASS_FILE -> out.bytes(classFile(classes.get(subject)));
            case IS_SUBTYPE -> out.flag(classes.get(in.number()).isAssignableFrom(classes.get(subject)));
            case IMPLEMENTATION -> implementation(Objects.requireNonNull(values[subject]), out);
            case ROOT -> input(new InputSource.Root(subject, rootTypes.get(subject)), out);
            case FIELD -> input(field(subject, classes.get(in.number()), in.text()), out);
            case LENGTH -> input(new InputSource.Length(subject), out);
            case ELEMENT -> input(
                    values[subject] instanceof int[]
                            ? new InputSource.Case(subject, in.number())
                            : new InputSource.Element(subject, in.number()),
                    out);
            case CONTENTS -> input(new InputSource.Contents(subject), out);
            case SAME -> input(same(subject, in.number()), out);
            case VALUE -> input(new InputSource.Value(subject), out);
            case PRESENT -> input(new InputSource.Present(subject), out);
            case CHARACTERS -> input(new InputSource.Characters(subject), out);
            case IS_BULK -> out.flag(Bulk.test(values[subject], in.flag()));
            case ELEMENTS -> input(elements(subject), out);
            case ROW -> input(new TableSource.Row(subject), out);
            case COLUMN -> input(column(Property.read(classes.get(subject), in)), out);
            case FIRST_ROW -> input(new TableSource.FirstRow(classes.get(subject)), out);
            case ROWS -> input(new TableSource.Arrays(subject), out);
            case IDENTITY -> input(new TableSource.Identity(classes.get(subject)), out);
            case INITIALISE -> initialise(classes.get(subject), out);
            case REGIONS -> placeRegions(out);
        };
    }

    private InputSource same(int first, int second) {
        return new InputSource.Same(first, second, values[first] instanceof ByteOrder);
    }

    private Wire.Writer placeRegions(Wire.Writer out) {
        regions = arguments.placeRegions();
        out.number(regions.size());
        regions.forEach(region -> out.number(region.first()).number(region.zeros()).number(region.window()));
        return out;
    }

    /** Returns what the program assumes of its off-heap memory. */
    List<Regions.Facts> regions() {
        return regions;
    }

    private Wire.Writer initialise(Class<?> type, Wire.Writer out) {
        if (discretion != null) {
            discretion.requireInitialised(type);
            return out.flag(true);
        }
        Initialisers.Failure failure = countsAsInitialised.test(type) ? null : initialisers.run(type);
        if (failure == null) {
            return out.flag(true);
        }
        return out.flag(false).number(classes.numberOf(failure.next())).number(classes.numberOf(failure.later()));
    }

    private Wire.Writer implementation(Object lambda, Wire.Writer out) {
        Lambdas.Target target = Lambdas.target(lambda);
        out.number(classes.numberOf(ClassTable.find(lambda.getClass(), target.owner())));
        return out.text(target.name()).text(target.descriptor()).number(Lambdas.captureCount(lambda.getClass()));
    }

    private byte[] classFile(Class<?> type) {
        return discretion == null ? classes.file(type) : discretion.classFile(type, classes);
    }

    private InputSource field(int object, Class<?> owner, String name) {
        if (discretion != null) {
            discretion.beforeReading(new FieldAccess(owner, name));
        }
        if (object < 0) {
            return new InputSource.StaticField(new FieldAccess(owner, name));
        }
        InputSource standIn = MemoryFields.standIn(object, owner, name);
        if (standIn != null) {
            return standIn;
        }
        Primitive boxed = Primitive.of(owner);
        return boxed == null
                ? new InputSource.InstanceField(object, new FieldAccess(owner, name))
                : new InputSource.Unboxed(object, boxed.type);
    }

    private InputSource elements(int array) {
        InputSource source = inputs.get(array).source();
        InputSource size = source instanceof InputSource.InstanceField it && it.field().hasSpareRoom()
                ? field(it.object(), ArrayList.class, "size")
                : null;
        return new TableSource.Elements(array, size);
    }

    private InputSource column(Property property) {
        if (discretion != null && property.kind() == Property.Kind.FIELD) {
            discretion.beforeReading(property.field());
        }
        return new TableSource.Values(property);
    }

    /** Returns what the table of objects is made from, by the inputs so far; or null if none comes from it. */
    ObjectTable.@Nullable Plan ownPlan() {
        return Variant.planOf(inputs, roots, values);
    }

    private void extendTable(TableSource source) {
        source.addTo(plan, roots, values);
        if (plan.size() != tabledSize) {
            roots.use(new ObjectTable(plan));
            tabledSize = plan.size();
            // An earlier answer's references are read again, for those that follow from them.
            for (int at = 0; at < inputs.size(); at++) {
                if (inputs.get(at).kind() == Input.Kind.REFERENCES) {
                    values[at] = inputs.get(at).source().read(roots, values);
                }
            }
        }
    }

    private Wire.Writer input(InputSource source, Wire.Writer out) {
        if (source instanceof TableSource fromTable) {
            extendTable(fromTable);
        }
        Object value = source.read(roots, values);
        Input input = Input.assuming(source, value);
        if (!input.bind(value, arguments)) {
            throw new IllegalStateException("an argument changed while it was being submitted");
        }
        if (inputs.size() == values.length) {
            values = Arrays.copyOf(values, 2 * values.length + 1);
        }
        values[inputs.size()] = value;
        inputs.add(input);
        return input.writeTo(out, classes);
    }
}
