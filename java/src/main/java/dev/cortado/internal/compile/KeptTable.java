package dev.cortado.internal.compile;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The {@link ObjectTable} of some long lists that are kept. It follows every field, so that it serves any program.
 *
 * <p>An object that the roots also reach without going through a list, such as the world that each particle points to,
 * is not kept: its fields are read at each submit. So neither are the fields of its class that can change.
 */
final class KeptTable {
    final List<Reach.Found> lists;
    final ObjectTable table;

    /** The numbers that are kept. */
    final Set<Property> numbers = new LinkedHashSet<>();

    /** The columns that stand for those, once they have mirrors. */
    final Map<Property, Column> columns = new HashMap<>();

    /** The objects in the table that are not kept. */
    final List<Reach.Found> outsiders = new ArrayList<>();

    private final List<Reach.Elements> elements;
    private final Set<Property> links = new LinkedHashSet<>();

    /** The classes with a field that may lead to data, and is not followed. */
    private final Set<Class<?>> unopened = new HashSet<>();

    /** Throws a {@link LinkFailure} if no table can hold the lists. {@code roots} lead to them. */
    KeptTable(List<Reach.Found> lists, List<Reach.Found> roots) {
        this.lists = lists.stream().map(Reach.Found::detached).toList();
        elements = lists.stream().map(list -> requireNonNull(Reach.Elements.of(list.value()))).toList();
        ObjectTable ofElements = build();
        Reach outside = new Reach(object -> ofElements.find(object) >= 0, list -> false).add(roots);
        ObjectTable whole = ofElements;
        Set<Property> refused = new HashSet<>();
        for (boolean changed = true; changed; ) {
            Set<Property> before = Set.copyOf(links);
            refused.addAll(chooseFields(whole, outside));
            links.removeAll(refused);
            changed = !links.equals(before);
            whole = changed ? buildWithoutMixedLinks(before, refused) : whole;
        }
        refused.forEach(link -> unopened.add(link.owner()));
        table = whole;
    }

    /** Adds the fields of the classes in a table. Returns those that must not be kept. */
    private Set<Property> chooseFields(ObjectTable sofar, Reach outside) {
        outsiders.clear();
        outside.objects.stream().filter(it -> sofar.find(it.value()) >= 0).forEach(it -> outsiders.add(it.detached()));
        Set<Class<?>> changing = new HashSet<>();
        outsiders.forEach(outsider -> changing.add(outsider.value().getClass()));
        List<KeptTable> others = Mirrors.tables();
        Set<Class<?>> classes = new LinkedHashSet<>();
        for (Object object : sofar.objects()) {
            if (object != null) {
                classes.add(object.getClass());
                for (KeptTable other : others) {
                    if (other.table.find(object) >= 0) {
                        changing.add(object.getClass());
                    }
                }
            }
        }
        Set<Property> refused = new HashSet<>();
        for (Class<?> type : classes) {
            for (Property property : propertiesOf(type)) {
                (property.type().isPrimitive() ? numbers : links).add(property);
                if (changing.contains(type) && property.mayChange()) {
                    refused.add(property);
                }
            }
        }
        numbers.removeAll(refused);
        return refused;
    }

    private List<Property> propertiesOf(Class<?> type) {
        List<Property> all = new ArrayList<>();
        if (type == String.class) {
            all.add(new Property(type, Property.Kind.CHARACTERS, null));
        } else if (type.isArray()) {
            List.of(Property.Kind.ELEMENTS, Property.Kind.LENGTH, Property.Kind.START)
                    .forEach(kind -> all.add(new Property(type, kind, null)));
        }
        for (Class<?> at = type; at != null && type != String.class; at = at.getSuperclass()) {
            for (Field field : Reach.instanceFields(at)) {
                // The JDK's objects change their own fields, as when they remember a hash code.
                boolean isConstant = field.getType().isPrimitive() && Modifier.isFinal(field.getModifiers());
                if (isConstant || at == ArrayList.class || !(Reach.isOfJdk(at) || Reach.isOfCortado(at))) {
                    all.add(Property.of(new FieldAccess(at, field.getName())));
                } else if (!field.getType().isPrimitive() && at != Enum.class) {
                    unopened.add(at);
                }
            }
        }
        return all;
    }

    /** A field that holds primitive arrays beside other objects cannot be a column. Finding it is rarely needed. */
    private ObjectTable buildWithoutMixedLinks(Set<Property> sound, Set<Property> refused) {
        try {
            return build();
        } catch (LinkFailure mixed) {
            List<Property> wanted = new ArrayList<>(links);
            wanted.sort((a, b) -> Boolean.compare(sound.contains(b), sound.contains(a)));
            links.clear();
            ObjectTable built = build();
            for (Property link : wanted) {
                links.add(link);
                try {
                    built = build();
                } catch (LinkFailure thisOne) {
                    links.remove(link);
                    refused.add(link);
                }
            }
            return built;
        }
    }

    private ObjectTable build() {
        ObjectTable.Plan plan = new ObjectTable.Plan();
        elements.forEach(list -> plan.addElements(list.array(), list.count()));
        links.forEach(plan::addColumn);
        plan.identify(Object.class);
        return new ObjectTable(plan, null);
    }

    /** Returns the objects in the table that may lead to data which is not in it. */
    List<Reach.Found> unopenedObjects() {
        List<Reach.Found> found = new ArrayList<>();
        for (Object object : unopened.isEmpty() ? List.of() : table.objects()) {
            if (object != null && unopened.stream().anyMatch(type -> type.isInstance(object))) {
                found.add(new Reach.Found(object, lists.get(0), "<" + object.getClass().getSimpleName() + ">"));
            }
        }
        return found;
    }

    /** Returns whether a long array or list is one of those that it was made from. */
    @SuppressWarnings("ReferenceEquality")
    boolean startsFrom(@Nullable Object list) {
        return lists.stream().anyMatch(it -> it.value() == list)
                || elements.stream().anyMatch(it -> it.array() == list);
    }

    boolean hasItsShape() {
        for (int at = 0; at < lists.size(); at++) {
            if (!elements.get(at).equals(Reach.Elements.of(lists.get(at).value()))) {
                return false;
            }
        }
        return table.isCurrent();
    }

    String nameOf(Property property) {
        String what = property.access() == null ? "the elements" : "the field " + property.field().name();
        return what + " of the " + property.owner().getSimpleName() + " objects in " + this;
    }

    @Override
    public String toString() {
        List<String> names = lists.stream().limit(2).map(Reach.Found::name).toList();
        return lists.size() > 2 ? names.get(0) + " and " + (lists.size() - 1) + " others" : String.join(" and ", names);
    }
}
