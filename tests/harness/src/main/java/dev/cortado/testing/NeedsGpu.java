package dev.cortado.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.condition.EnabledIf;

/** Marks a test that is too large for the simulator or is about real hardware. Without a GPU it is reported skipped. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@EnabledIf(value = "dev.cortado.testing.TestDevice#isGpu", disabledReason = "needs a GPU")
public @interface NeedsGpu {}
