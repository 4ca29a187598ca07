/** What {@code java -jar cortado.jar} runs. Nothing depends on it. */
@NullMarked
package dev.cortado.internal.report;

import org.jspecify.annotations.NullMarked;
