package dev.cortado.agent.internal;

/** An instrumented method. It refers to no class, so that it keeps none from being unloaded. */
record Candidate(String name, String descriptor, Outline outline, Tally tally) {}
