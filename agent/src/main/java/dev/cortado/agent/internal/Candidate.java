package dev.cortado.agent.internal;

import java.util.Map;

/**
 * An instrumented method. It refers to no class, so that it keeps none from being unloaded.
 *
 * @param sizeFields the descriptors, by name, of the receiver's fields that its prologue hashes
 */
record Candidate(String name, String descriptor, boolean isStatic, Outline outline, Map<String, String> sizeFields,
        Tally tally) {}
