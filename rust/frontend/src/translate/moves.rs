//! Objects and arrays that are copied into a place and from then on stand for it.
//!
//! That is right only if each iteration moves one of its own, and every reference to it follows it to its place.

use std::rc::Rc;

use cortado_ir::{Cfg, Op, Origins, Value};

use super::slot::{Array, Layout, ObjectId, Opaque, Slot};
use super::{Obstacle, Translator};

/// What had been made when a loop began.
#[derive(Clone, Copy)]
pub struct LoopStart {
    depth: usize,
    objects: usize,
    values: usize,
    /// A number for each iteration of it and of the loops around it, if objects need one.
    serial: Option<Value>,
}

impl Translator<'_, '_> {
    /// How many loops are around the current instruction.
    pub(super) fn loop_depth(&self) -> usize {
        self.own_loops + self.activations.iter().map(|activation| activation.loop_depth()).sum::<usize>()
    }

    /// Called in a loop's header, once that has its objects. `count` is of its iterations so far, as an `I64`.
    pub(super) fn note_loop(&mut self, count: Option<Value>) {
        let depth = self.loop_depth();
        self.loop_starts.retain(|other| other.depth < depth);
        let serial = count.map(|count| self.serial(count));
        self.loop_starts.push(LoopStart { depth, objects: self.objects.len(), values: self.func.values.len(), serial });
    }

    pub(super) fn iteration_serial(&self) -> Option<Value> {
        self.iteration_start()?.serial
    }

    fn iteration_start(&self) -> Option<LoopStart> {
        let depth = self.loop_depth();
        self.loop_starts.iter().rev().find(|start| start.depth <= depth).copied()
    }

    /// Whether an object was made in the current iteration of the innermost loop. A procedure's may be its caller's.
    pub(super) fn is_fresh(&self, id: ObjectId) -> bool {
        !self.is_in_procedure() && self.iteration_start().is_none_or(|start| id.0 >= start.objects)
    }

    /// The instruction that made an array, if it did so in the current iteration and the array has no place yet.
    pub(super) fn fresh_array(&self, array: &Array) -> Option<Value> {
        let first = self.iteration_start().map_or(0, |start| start.values);
        let is_movable = array.form.layout == Layout::Whole && !self.is_in_procedure();
        let origin = self.sole_origin(array.data()).filter(|_| is_movable)?;
        (self.func[origin].op == Op::NewArray && !self.is_made_in_place(origin) && origin.as_u32() as usize >= first)
            .then_some(origin)
    }

    pub(super) fn origins(&self) -> Origins {
        Origins::new(&self.func, &Cfg::new(&self.func))
    }

    /// The one array that a value is, on the paths that have been translated so far.
    pub(super) fn sole_origin(&self, data: Value) -> Option<Value> {
        if self.func[data].op == Op::NewArray || self.func.params().contains(&data) {
            return Some(data);
        }
        if let &[origin] = self.origins().of(data) { Some(origin) } else { None }
    }

    /// Copies a fresh array into a row of the same length, and has all references to it refer to that.
    pub(super) fn move_array(&mut self, array: &Array, place: &Array) {
        self.copy_back(array, place);
        let origins = self.origins();
        let moved = origins.of(array.data()).to_vec();
        self.redirect(
            |slot| matches!(slot, Slot::Array(it) if origins.of(it.data()).iter().any(|origin| moved.contains(origin))),
            |slot| (*slot == Slot::Array(array.clone())).then(|| Slot::Array(place.clone())),
        );
    }

    /// Replaces each slot that `is_stale`. One with no replacement becomes unusable, and so does one in a caller's
    /// frame, which all the paths through this method share.
    pub(super) fn redirect(&mut self, is_stale: impl Fn(&Slot) -> bool, replacement: impl Fn(&Slot) -> Option<Slot>) {
        const LOST: Slot = Slot::Opaque(Opaque::Mixed);
        let state = &mut self.state;
        let objects = state.heap.values_mut().filter(|fields| fields.iter().any(&is_stale));
        let fields = objects.flat_map(|fields| Rc::make_mut(fields).iter_mut());
        for slot in state.locals.iter_mut().chain(&mut state.stack).chain(fields).filter(|slot| is_stale(slot)) {
            *slot = replacement(slot).unwrap_or(LOST);
        }
        let frames = self.activations.iter_mut().flat_map(|it| it.caller_locals.iter_mut().chain(&mut it.caller_stack));
        frames.filter(|slot| is_stale(slot)).for_each(|slot| *slot = LOST);
    }

    /// As [`Self::refuse_unless`], but as a check, which does not keep a loop from being parallel.
    pub(super) fn refuse_at_run_time(&mut self, holds: Value, obstacle: Obstacle) {
        let site = self.source.add_conditional_refusal(obstacle.at(self.loc()));
        self.ir().check(site, holds, &[]);
    }
}
