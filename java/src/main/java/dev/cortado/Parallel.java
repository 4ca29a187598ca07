package dev.cortado;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * On a loop variable, vouches that no iteration touches an array element which another iteration writes.
 *
 * <pre>{@code
 * for (@Parallel int i = 0; i < n; i++) out[permutation[i]] = in[i];
 * }</pre>
 *
 * <p>Use it where the compiler cannot prove this. If it is not true, the elements concerned get unspecified values on a
 * GPU, and the simulator fails the work where it sees two iterations meet. Indices are still checked. It annotates the
 * variable's type because class files keep no other annotation on a local.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE_USE)
public @interface Parallel {}
