//! Methods that call themselves.

use std::rc::Rc;

use super::body::Body;
use super::slot::Slot;
use super::{Obstacle, Result, Translator};

/// How often a method may be within itself, as a combinator or a `forEach` is when given different functions.
const MAX_REENTRIES: usize = 8;

/// What holds from one attempt to the next.
#[derive(Default)]
pub struct Findings {}

#[derive(Default)]
pub struct Recursions {}

impl Translator<'_, '_> {
    pub(super) fn refuse_recursion(&self, body: &Rc<Body>, object_arguments: &[Slot]) -> Result<()> {
        let earlier = || self.activations.iter().filter(|activation| Rc::ptr_eq(&activation.body, body));
        if earlier().any(|call| call.object_arguments == object_arguments) || earlier().count() >= MAX_REENTRIES {
            return Err(self.refuse(Obstacle::Recursion(body.title())));
        }
        Ok(())
    }

    pub(super) fn settle_recursions(&mut self) -> Result<()> {
        Ok(())
    }
}
