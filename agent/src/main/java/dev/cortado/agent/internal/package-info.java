/** The Java agent. Nothing here is API: docs/agent.md describes its options. */
@NullMarked
package dev.cortado.agent.internal;

import org.jspecify.annotations.NullMarked;
