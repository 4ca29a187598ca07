//! The sizes past which code is refused. `docs/what-compiles.md` states them.

/// Bytecode instructions in a submission, counting a method once for each place where it is inlined.
pub const INSTRUCTIONS: usize = 200_000;
/// Calls within calls.
pub const CALL_DEPTH: usize = 256;
/// Loops within loops, in one method.
pub const LOOP_DEPTH: usize = 64;
/// Local variable slots in one method.
pub const LOCALS: usize = 2048;
/// Entries in one method's table of exception handlers.
pub const HANDLERS: usize = 256;
/// Elements of an array of objects.
pub const OBJECT_ARRAY_LENGTH: usize = 64;
/// Elements of one that is passed in and stays out of the table, as one that leads to buffers or segments must.
pub const INPUT_ARRAY_LENGTH: usize = 256;
