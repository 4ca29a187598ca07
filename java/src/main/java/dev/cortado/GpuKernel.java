package dev.cortado;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a method as written for the device, and sets how it is compiled. No method needs it in order to run there. */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface GpuKernel {
    /**
     * Allows floating-point sums and products to be regrouped, in this method and in all that it calls. That includes
     * totals in array elements, such as {@code bins[k] += x}. Results may then differ from the JVM's in their last
     * bits, or by more where Java's own order loses accuracy or overflows.
     */
    boolean reassociate() default false;

    /**
     * Allows fused multiply-add, regrouping and the hardware's approximate functions, in this method and in all that it
     * calls outside the JDK. Floating-point results may then differ from the JVM's. The approximations serve float
     * division and calls such as {@code (float) Math.exp(aFloat)}, and treat subnormal numbers as zero.
     */
    boolean fastMath() default false;
}
