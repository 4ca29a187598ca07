//! Methods of the JDK that are compiled from a model in plain Java.

mod bit_patterns;
mod characters;
mod handles;
mod members;
mod memory;
mod records;
mod restarts;
mod translation;

pub(super) use memory::escaping_memory;

use super::body::is_model;
use super::calls::Call;
use super::slot::Slot;
use super::{Result, Translator};
use crate::classes::Method;

impl Translator<'_, '_> {
    /// Rewrites the finished function where a model's loop needs that to be parallel.
    pub(super) fn settle_models(&mut self) {
        bit_patterns::carry_doubles(&mut self.func);
        // Rows are placed later, by the blocks that make them.
        if self.new_rows.is_empty() {
            restarts::leave_loops_to_draw_again(&mut self.func, &self.source);
        }
    }

    /// Inlines the method that a call has selected, or its model.
    pub(super) fn inline_or_model(&mut self, method: &Method, call: Call) -> Result<Option<Slot>> {
        if is_model(method) && method.member().is_native() {
            return match &*method.file.name {
                translation::TRANSLATION => self.answer_model(&call),
                _ => self.reach_member(&call),
            };
        }
        // A model leaves a case to the JDK by calling the method that it stands for.
        let caller = self.activations.last().map(|caller| caller.body.method.key());
        let model = self.classes().model_of(method)?.filter(|model| Some(model.key()) != caller);
        self.inline(model.as_ref().unwrap_or(method), call.arguments)
    }
}
