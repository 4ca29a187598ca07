/** What {@code java -jar cortado.jar} runs. It stands on top of the public API, and nothing depends on it. */
@NullMarked
package dev.cortado.internal.report;

import org.jspecify.annotations.NullMarked;
