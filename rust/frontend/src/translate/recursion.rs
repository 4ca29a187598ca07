//! Methods that call themselves.
//!
//! Such a method is inlined where that soon ends. Otherwise it becomes a **procedure**: code that is translated once,
//! and that its calls share. The compiler turns those into one loop with a stack.

mod arguments;
mod calls;
mod inlining;
mod procedures;
mod replaced;
mod sharing;
mod signature;

use cortado_ir::{Recursion, Terminator};
pub use inlining::Traits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::method::CallPath;
use super::{Obstacle, Result, Stop, Translator};
use crate::ClassId;

type MethodKey = (ClassId, usize);
/// An outermost call, and which method it runs.
type Root = (CallPath, MethodKey);

/// What holds from one attempt to the next.
#[derive(Default)]
pub struct Findings {
    treatments: FxHashMap<Root, inlining::Treatment>,
    interfaces: FxHashMap<Root, procedures::Interface>,
    /// The methods that are procedures within a scope.
    shared: FxHashSet<MethodKey>,
}

#[derive(Default)]
pub struct Recursions {
    /// The procedures being translated, outermost first.
    open: Vec<procedures::Open>,
    /// Which of those is a [scope](sharing), and its procedures that are finished.
    scope: Option<usize>,
    closed: Vec<procedures::Open>,
    /// How often each large method has been inlined.
    large: FxHashMap<MethodKey, usize>,
    complete: Vec<Recursion>,
    /// A finding has made this attempt useless. It still goes on, so that all recursions share their attempts.
    is_stale: bool,
}

impl Translator<'_, '_> {
    /// Whether the current instruction is in code that is not inlined, whose callers' slots are out of reach.
    pub(super) fn is_in_procedure(&self) -> bool {
        !self.recursions.open.is_empty()
    }

    /// Ends the current path, whose code the next attempt will translate better.
    fn abandon_path(&mut self) -> Stop {
        self.recursions.is_stale = true;
        self.ir().finish(Terminator::Return(Default::default()));
        Stop::PathEnded
    }

    /// What becomes of the outcome of the outermost method.
    pub(super) fn unless_stale<T>(&self, outcome: Result<T>) -> Result<T> {
        match outcome {
            Ok(_) | Err(Stop::PathEnded | Stop::Refused(_)) if self.recursions.is_stale => Err(Stop::Restart),
            _ => outcome,
        }
    }

    /// So far a procedure has ended by returning its results, so that they count as used.
    pub(super) fn settle_recursions(&mut self) -> Result<()> {
        self.unless_stale(Ok(()))?;
        for recursion in std::mem::take(&mut self.recursions.complete) {
            let site = self.source.add_refusal(Obstacle::Recursion(recursion.method.clone()).at(recursion.loc));
            for procedure in &recursion.procedures {
                self.func[procedure.exit].end = Terminator::Refuse(site);
            }
            self.func.recursions.push(recursion);
        }
        Ok(())
    }
}
