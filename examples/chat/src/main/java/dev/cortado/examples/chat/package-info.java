/** A language model in ordinary Java, which runs on the JVM as it is, and on a GPU through {@code keep}. */
@NullMarked
package dev.cortado.examples.chat;

import org.jspecify.annotations.NullMarked;
