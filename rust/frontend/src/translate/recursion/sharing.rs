//! Keeps large code from growing without bound, by translating a method once for all its calls.
//!
//! This is for work that is too large with every call inlined. One call in the body of a loop becomes a **scope**, within
//! which each large method is a procedure. They all know the objects that the scope does, and share its stack.

use std::rc::Rc;

use super::inlining::{Traits, Treatment};
use crate::limits;
use crate::translate::body::{Body, is_model};
use crate::translate::slot::Slot;
use crate::translate::{Result, Translator};

/// How many instructions a method must have, with its callees, for a call to be worth its cost.
const LARGE: usize = 400;
/// The share of the limit on instructions that a scope must account for.
const MIN_SHARE: usize = 8;

impl Translator<'_, '_> {
    /// Notes that a method has been inlined, at a cost of so many instructions.
    pub(in crate::translate) fn note_size(&mut self, body: &Body, instructions: usize) {
        if instructions >= LARGE {
            *self.recursions.large.entry(body.method.key()).or_default() += 1;
        }
    }

    /// Returns whether sharing more code is worth another attempt, now that the work is too large.
    pub(in crate::translate) fn share_more(&mut self) -> bool {
        let repeated = self.recursions.large.iter().filter(|it| *it.1 > 1).map(|it| *it.0);
        let in_progress = self.activations.iter().map(|it| it.body.method.key());
        let before = self.known.recursion.shared.len();
        self.known.recursion.shared.extend(repeated.chain(in_progress));
        let outermost = self.recursions.scope.map(|scope| self.recursions.open[scope].depth);
        if outermost.is_some() && self.known.recursion.shared.len() > before {
            return true;
        }
        let is_repeated = |depth: usize| self.activations[depth].loop_depth() > 0 || self.grid_depth == Some(depth + 1);
        let is_suitable = |&depth: &usize| {
            let (call, root) = (&self.activations[depth], self.root_at(depth));
            let caller = (0..depth).rfind(|&it| is_repeated(it) || can_be_a_procedure(&self.activations[it].body));
            can_be_a_procedure(&call.body)
                && caller.is_some_and(is_repeated)
                && (self.instructions - call.first_instruction) * MIN_SHARE >= limits::INSTRUCTIONS
                && self.known.recursion.treatments.get(&root) != Some(&Treatment::Scope)
        };
        let Some(depth) = (1..outermost.unwrap_or(self.activations.len())).rfind(is_suitable) else { return false };
        self.known.recursion.treatments.insert(self.root_at(depth), Treatment::Scope);
        true
    }

    /// Whether a call within a scope should be of a procedure. One that is given functions would lose too much.
    pub(super) fn is_shared(&self, body: &Body, traits: &Traits) -> bool {
        can_be_a_procedure(body) && !traits.has_functions() && self.known.recursion.shared.contains(&body.method.key())
    }

    /// Calls the scope's procedure for a method, which the first such call defines.
    pub(super) fn call_shared(
        &mut self,
        scope: usize,
        body: &Rc<Body>,
        arguments: &[Slot],
        traits: Traits,
    ) -> Result<Option<Slot>> {
        let (mut path, _) = self.recursions.open[scope].root.clone();
        path.push(u32::MAX);
        let root = (path, body.method.key());
        let Some(at) = self.recursions.closed.iter().position(|it| it.root == root) else {
            return self.define_procedure(root, body, arguments, traits, false);
        };
        let procedure = self.recursions.closed.swap_remove(at);
        self.recursions.open.push(procedure);
        let ends = self.call_open(self.recursions.open.len() - 1, arguments);
        self.recursions.closed.extend(self.recursions.open.pop());
        self.after_call(ends?)
    }
}

/// A constructor writes final fields, which a procedure does not give back.
pub fn can_be_a_procedure(body: &Body) -> bool {
    !is_model(&body.method) && &*body.method.member().name != "<init>"
}
