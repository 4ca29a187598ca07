package dev.cortado.internal.compile;

/** An argument that is one of the arrays returned by the stage before. */
public record ResultArray(int index) {}
