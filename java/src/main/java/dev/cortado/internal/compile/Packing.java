package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** Measures what a call does on the host to turn objects into columns, and columns back into objects. */
public final class Packing {
    private Packing() {}

    /** Returns the arrays that hold the call's columns. They were made for it, and the program cannot see them. */
    public static Set<Object> columns(Call call) {
        Set<Object> columns = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Object value : call.values()) {
            if (value instanceof Column column) {
                columns.add(column.values());
            }
        }
        return columns;
    }

    /** Returns how many fields and references of existing objects it reads, and how many it may store. */
    static double fields(Call call) {
        double fields = 0;
        for (Object value : call.values()) {
            fields += value instanceof References references ? references.count() : 0;
        }
        Set<Object> columns = columns(call);
        for (int at = 0; at < call.arrays().length; at++) {
            Object array = call.arrays()[at];
            if (array != null && columns.contains(array)) {
                fields += (call.program().mayWrite(at) ? 2.0 : 1.0) * Array.getLength(array);
            }
        }
        return fields;
    }

    /** Returns whether a result has arrays of new objects, which the host builds one by one. */
    static boolean buildsObjects(Shape shape) {
        if (shape instanceof Shape.Changing changing) {
            return buildsObjects(changing.result()) || changing.writes().stream().anyMatch(Packing::storesObjects);
        }
        return shape instanceof Shape.Columnar || partsOf(shape).stream().anyMatch(Packing::buildsObjects);
    }

    private static boolean storesObjects(Write write) {
        return write instanceof Write.Replacements || (write instanceof Write.Field it && buildsObjects(it.value()));
    }

    private static List<Shape> partsOf(Shape shape) {
        if (shape instanceof Shape.Instance instance) {
            return instance.components().stream().map(Shape.Component::value).toList();
        } else if (shape instanceof Shape.Elements array) {
            return array.elements();
        } else if (shape instanceof Shape.Choice choice) {
            return choice.options();
        } else if (shape instanceof Shape.Interned interned) {
            return List.of(interned.contents());
        }
        return shape instanceof Shape.Merged merged ? List.of(merged.contents()) : List.of();
    }
}
