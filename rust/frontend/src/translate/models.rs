//! Methods of the JDK that are compiled from a model in plain Java.
