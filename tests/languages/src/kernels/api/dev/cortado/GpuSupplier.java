package dev.cortado;

/** Stands in for the library's interface at compile time only: an old javac cannot read the library's class files. */
public interface GpuSupplier<T> extends java.util.function.Supplier<T>, java.io.Serializable {}
