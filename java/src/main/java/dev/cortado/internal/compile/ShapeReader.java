package dev.cortado.internal.compile;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Reads what {@code encode.rs} writes of a result's shape, and numbers its scalars and arrays. */
final class ShapeReader {
    private final Wire.Reader in;
    private final ClassTable classes;
    private final List<Integer> passed = new ArrayList<>();
    private final List<Shape.Merged> merged = new ArrayList<>();
    private final List<Input> inputs;
    private final List<Integer> written = new ArrayList<>();
    private final List<Integer> rearranged = new ArrayList<>();
    private List<Shape> complete = new ArrayList<>();
    private boolean needsHeap;
    private boolean isElement;
    private int passedInResult = -1;
    private int scalars;
    private int arrays;

    private enum Tag {
        NULL,
        SCALAR,
        WHOLE,
        PART,
        RAGGED,
        PASSED,
        CONSTANT,
        INSTANCE,
        ELEMENTS,
        AGAIN,
        CHOICE,
        EARLIER,
        MERGED,
        TEXT,
        TABLED,
        CHANGES,
        COLUMNAR,
        INTERNED
    }

    ShapeReader(Wire.Reader in, Linkage linkage) {
        this.in = in;
        classes = linkage.classes;
        inputs = linkage.inputs();
    }

    Shape read() {
        return switch (in.constant(Tag.values())) {
            case NULL -> new Shape.Null();
            case SCALAR -> new Shape.Scalar(in.primitive(), nextScalar());
            case WHOLE -> new Shape.Whole(in.primitive().arrayType(1), arrays++);
            case PART -> {
                Shape.Part part = new Shape.Part(in.primitive(), in.number(), arrays++, nextScalar());
                IntStream.range(1, part.scalarCount()).forEach(at -> nextScalar());
                yield part;
            }
            case RAGGED -> {
                Shape ragged = new Shape.Ragged(in.primitive().arrayType(2), arrays);
                arrays += Shape.Ragged.ARRAY_COUNT;
                yield ragged;
            }
            case PASSED -> passedInput();
            case CONSTANT -> new Shape.Constant(classes.get(in.number()), nextScalar());
            case INSTANCE -> completed(new Shape.Instance(classes.get(in.number()), components()));
            case ELEMENTS -> completed(new Shape.Elements(classes.get(in.number()), elements()));
            case AGAIN -> complete.get(in.number());
            case CHOICE -> new Shape.Choice(nextScalar(), elements());
            case TEXT -> {
                needsHeap = true;
                yield new Shape.Text(in.text().intern());
            }
            case TABLED -> {
                needsHeap = true;
                yield new Shape.Tabled(passedInput(), nextScalar());
            }
            case CHANGES -> {
                needsHeap = true;
                Shape result = read();
                passedInResult = passed.size();
                yield new Shape.Changing(result, writes());
            }
            case COLUMNAR -> {
                needsHeap = true;
                Class<?> type = classes.get(in.number());
                int rank = in.number();
                scalars += rank;
                yield completed(new Shape.Columnar(type, rank, scalars - rank, element()));
            }
            case INTERNED -> {
                needsHeap = true;
                Shape interned = new Shape.Interned(nextScalar(), read());
                complete.set(complete.size() - 1, interned);
                yield interned;
            }
            case EARLIER -> {
                passed.add(in.number());
                Shape earlier = new Shape.Earlier(passed.size() - 1, read());
                complete.set(complete.size() - 1, earlier);
                yield earlier;
            }
            case MERGED -> {
                Shape.Merged shape = new Shape.Merged(nextScalar(), listOf(this::passedInput), in.flag(), read());
                complete.set(complete.size() - 1, shape);
                if (!isElement) {
                    merged.add(shape);
                }
                yield shape;
            }
        };
    }

    int scalarCount() {
        return scalars;
    }

    int arrayCount() {
        return arrays;
    }

    /** Returns the inputs that the shapes read so far give back, in the order in which they number them. */
    int[] passedInputs() {
        int[] inputs = new int[passed.size()];
        for (int at = 0; at < inputs.length; at++) {
            inputs[at] = passed.get(at);
        }
        return inputs;
    }

    /** Returns each {@link Shape.Merged} that has been read. */
    List<Shape.Merged> merged() {
        return List.copyOf(merged);
    }

    /** Returns the inputs whose sources the work writes. */
    List<Integer> writtenInputs() {
        return List.copyOf(written);
    }

    /** Returns those of them that are arrays of arrays, whose rows the work swaps or replaces. */
    List<Integer> rearrangedInputs() {
        return List.copyOf(rearranged);
    }

    /** Returns whether what the work returns may be, or hold, an object that it was given. */
    boolean returnsInput() {
        return (passedInResult < 0 ? passed.size() : passedInResult) > 0;
    }

    /** Returns whether a later stage can take the result only once it has been built. */
    boolean needsHeap() {
        return needsHeap;
    }

    private int writtenInput() {
        int input = in.number();
        written.add(input);
        return input;
    }

    /** In the element of an array of objects, each scalar is an array. */
    private int nextScalar() {
        return isElement ? arrays++ : scalars++;
    }

    private Shape element() {
        List<Shape> outer = complete;
        complete = new ArrayList<>();
        isElement = true;
        Shape element = read();
        complete = outer;
        isElement = false;
        return element;
    }

    private List<Write> writes() {
        List<Write> writes = new ArrayList<>(listOf(this::field));
        writes.add(new Write.Numbers(listOf(() -> pass(writtenInput()))));
        writes.addAll(listOf(() -> new Write.Replacements(pass(writtenInput()), arrays++, element())));
        writes.addAll(listOf(this::rowOrder));
        return writes;
    }

    private Write rowOrder() {
        int input = writtenInput();
        rearranged.add(input);
        return new Write.RowOrder(pass(input), arrays++, in.flag() ? arrays++ : -1);
    }

    private Write field() {
        int input = writtenInput();
        InputSource source = inputs.get(input).source();
        if (source instanceof InputSource.InstanceField own) {
            return new Write.Field(own.field(), pass(own.object()), pass(input), read());
        }
        return new Write.Field(((InputSource.StaticField) source).field(), null, pass(input), read());
    }

    private Shape.Passed pass(int input) {
        passed.add(input);
        return new Shape.Passed(passed.size() - 1);
    }

    private Shape.Passed passedInput() {
        return pass(in.number());
    }

    private <T> List<T> listOf(Supplier<T> next) {
        return IntStream.range(0, in.number()).mapToObj(at -> next.get()).toList();
    }

    private Shape completed(Shape shape) {
        complete.add(shape);
        return shape;
    }

    private List<Shape.Component> components() {
        List<Shape.Component> components = new ArrayList<>();
        for (int left = in.number(); left > 0; left--) {
            components.add(new Shape.Component(new FieldAccess(classes.get(in.number()), in.text()), read()));
        }
        return components;
    }

    private List<Shape> elements() {
        List<Shape> elements = new ArrayList<>();
        for (int left = in.number(); left > 0; left--) {
            elements.add(read());
        }
        return elements;
    }
}
