//! The sizes past which code is refused. `docs/what-compiles.md` states them.

/// Bytecode instructions in a submission, counting a method once for each place where it is inlined.
pub const INSTRUCTIONS: usize = 200_000;
/// Calls within calls.
pub const CALL_DEPTH: usize = 64;
/// Loops within loops, in one method.
pub const LOOP_DEPTH: usize = 64;
/// Local variable slots in one method.
pub const LOCALS: usize = 2048;
/// Elements of an array of objects that the work creates.
pub const OBJECT_ARRAY_LENGTH: usize = 64;
