package dev.cortado.internal.compile;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Reads what {@code encode.rs} writes of a result's shape, and numbers its scalars and arrays. */
final class ShapeReader {
    private final Wire.Reader in;
    private final ClassTable classes;
    private final List<Shape> complete = new ArrayList<>();
    private final List<Integer> passed = new ArrayList<>();
    private final List<Shape.Merged> merged = new ArrayList<>();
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
        MERGED
    }

    ShapeReader(Wire.Reader in, ClassTable classes) {
        this.in = in;
        this.classes = classes;
    }

    Shape read() {
        return switch (in.constant(Tag.values())) {
            case NULL -> new Shape.Null();
            case SCALAR -> new Shape.Scalar(in.primitive(), scalars++);
            case WHOLE -> new Shape.Whole(in.primitive().arrayType(1), arrays++);
            case PART -> {
                Shape.Part part = new Shape.Part(in.primitive(), in.number(), arrays++, scalars);
                scalars += part.scalarCount();
                yield part;
            }
            case RAGGED -> {
                Shape ragged = new Shape.Ragged(in.primitive().arrayType(2), arrays);
                arrays += Shape.Ragged.ARRAY_COUNT;
                yield ragged;
            }
            case PASSED -> passedInput();
            case CONSTANT -> new Shape.Constant(classes.get(in.number()), scalars++);
            case INSTANCE -> completed(new Shape.Instance(classes.get(in.number()), components()));
            case ELEMENTS -> completed(new Shape.Elements(classes.get(in.number()), elements()));
            case AGAIN -> complete.get(in.number());
            case CHOICE -> new Shape.Choice(scalars++, elements());
            case EARLIER -> {
                passed.add(in.number());
                Shape earlier = new Shape.Earlier(passed.size() - 1, read());
                complete.set(complete.size() - 1, earlier);
                yield earlier;
            }
            case MERGED -> {
                Shape.Merged shape = new Shape.Merged(scalars++, passedInputList(), in.flag(), read());
                complete.set(complete.size() - 1, shape);
                merged.add(shape);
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

    private Shape.Passed passedInput() {
        passed.add(in.number());
        return new Shape.Passed(passed.size() - 1);
    }

    private List<Shape.Passed> passedInputList() {
        return IntStream.range(0, in.number()).mapToObj(at -> passedInput()).toList();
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
