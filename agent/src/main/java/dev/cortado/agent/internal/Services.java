package dev.cortado.agent.internal;

/** What all the instrumented methods of a JVM share. */
record Services(AgentOptions options, LoadedClasses classes, Device device, Quiet quiet) {}
