/**
 * Models: plain Java that the front end compiles in place of methods of the JDK whose own code cannot run on a device,
 * or would hide its loops. The JVM never runs a model.
 *
 * <p>The model of a class {@code X} in a {@code java} or {@code jdk.internal} package is {@code XModel}, and
 * {@link dev.cortado.internal.models.Models} lists it. Any method of {@code X} that it lacks compiles from the JDK's
 * own bytecode, on the same objects.
 *
 * <ul>
 *   <li>A public static method replaces the method of {@code X} with the same name and types. For an instance method
 *       its first parameter is the receiver, as it is for a constructor, whose model is named {@code init}.
 *       {@code Object} stands for any class in {@code jdk.internal} or {@code java.lang.foreign}. Models that differ
 *       only in their result name it, as {@code getAsInt} does for {@code get}. The model of an abstract method
 *       replaces all of the JDK's implementations.
 *   <li>Where a model calls the very method that it replaces, the JDK's code is compiled.
 *   <li>A native method reaches the member of that name in its first argument, however private: a method if one has
 *       those types, and otherwise a field, which a second argument is written to. A field's name is matched by
 *       its letters and digits, in either case. A class's internal name as the first argument reaches a static method,
 *       or a static field whose name is the same in capitals. Work is refused on a JDK that has no such member.
 * </ul>
 *
 * <p>Lambdas, boxes and other objects here cost nothing, since every call is inlined and every object is replaced by
 * its fields.
 */
@NullMarked
package dev.cortado.internal.models;

import org.jspecify.annotations.NullMarked;
