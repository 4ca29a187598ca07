//! Typed SSA.
