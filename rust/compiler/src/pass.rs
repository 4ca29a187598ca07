//! What follows every pass: the verifier in debug builds, and a dump for whoever asks.

use std::fmt::Display;

use cortado_ir::Function;

/// A name, by which file tests run it and dumps select it, and the pass itself.
pub type Pass<F> = (&'static str, F);

/// To be called when a pass has changed a function.
pub fn after(name: &str, func: &Function) {
    dump(name, func);
    if cfg!(debug_assertions)
        && let Err(error) = cortado_ir::verify::verify(func)
    {
        panic!("after {name}: {error}\n{func}");
    }
}

/// `CORTADO_LOG=after::licm=trace` prints what one pass leaves, and `after=trace` what each does.
pub fn dump(name: &str, result: &dyn Display) {
    if log::max_level() == log::Level::Trace {
        log::trace!(target: &format!("after::{name}"), "\n{result}");
    }
}
