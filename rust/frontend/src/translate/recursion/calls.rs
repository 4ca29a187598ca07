//! Translates the calls of procedures.

use std::rc::Rc;

use cortado_ir::{Block, Builder, Edge, Op, Terminator, Type};

use super::arguments::Passed;
use super::signature::{Place, Receiver};
use crate::translate::choices::Choice;
use crate::translate::slot::{ObjectId, Slot};
use crate::translate::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};

/// The exception that a call may end with, and its result if it may return. A result of `void` is dead.
pub type Ends = [Option<Slot>; 2];

impl Translator<'_, '_> {
    /// A call from within.
    pub(super) fn call_recursively(&mut self, index: usize, arguments: &[Slot]) -> Result<Option<Slot>> {
        self.recursions.open[index].is_recursive = true;
        let Some(choice) = self.ambiguous_choice(index, arguments) else {
            let ends = self.call_open(index, arguments)?;
            return self.after_call(ends);
        };
        let whole = Slot::Choice(choice.clone());
        self.for_each_option(&choice, |this, option| {
            let narrow = |slot: &Slot| if *slot == whole { option.clone() } else { slot.clone() };
            this.assume_option(&choice, option);
            this.call_recursively(index, &arguments.iter().map(narrow).collect::<Vec<_>>())
        })
    }

    /// A choice between mutable objects of one class that the arguments lead to. Each would need a node of its own, which
    /// the next call could pass on with one more. So each gets a call of its own instead.
    fn ambiguous_choice(&self, index: usize, arguments: &[Slot]) -> Option<Rc<Choice>> {
        let outer = &self.recursions.open[index].outer;
        let (mut work, mut seen): (Vec<_>, _) = (arguments.iter().collect(), Vec::new());
        while let Some(slot) = work.pop() {
            let own: Vec<_> = slot.objects().filter(|&id| !outer.contains(&Some(id))).collect();
            let objects = || own.iter().map(|id| &self.objects[id.0]).filter(|it| it.is_mutable());
            if let Slot::Choice(choice) = slot
                && objects().any(|object| objects().filter(|other| other.is_like(object)).count() > 1)
            {
                return Some(choice.clone());
            }
            for id in own {
                work.extend(
                    self.state.heap.get(&id).filter(|_| !seen.contains(&id)).into_iter().flat_map(|it| it.iter()),
                );
                seen.push(id);
            }
        }
        None
    }

    pub(super) fn call_open(&mut self, index: usize, arguments: &[Slot]) -> Result<Ends> {
        self.join_group(index);
        let open = &self.recursions.open[index];
        let (mut signature, outer) = (open.interface.entry.clone(), open.outer.clone());
        let passed = self.pass(&mut signature, &outer, numbered(arguments))?;
        let open = &mut self.recursions.open[index];
        open.interface.entry = signature;
        open.passes_new_arrays |= passed.has_new_array;
        self.recursions.is_stale |= passed.has_widened;
        let call = self.func.add_block();
        self.ir().jump(call, &[]);
        self.emit_call(index, call, &passed)
    }

    /// Has the procedures between this one and its caller share a stack. They all unwind if one does.
    pub(super) fn join_group(&mut self, index: usize) {
        let first = self.recursions.scope.map_or(index, |scope| scope.min(index));
        let is_covered = self.activations[self.recursions.open[first].depth..].iter().any(|activation| {
            let (body, pc) = (&activation.body, activation.pc);
            body.code.handlers.iter().any(|it| it.covers.contains(&pc) && !body.flow.only_rethrows(it.target))
        });
        let group = &mut self.recursions.open[first..];
        let unwinds = is_covered || group.iter().any(|open| open.interface.unwinds);
        for open in group {
            open.lowest_callee = open.lowest_callee.min(first);
            self.recursions.is_stale |= std::mem::replace(&mut open.interface.unwinds, unwinds) != unwinds;
        }
    }

    /// Ends the block `call`, and goes on in its continuation.
    pub(super) fn emit_call(&mut self, index: usize, call: Block, passed: &Passed) -> Result<Ends> {
        let open = &mut self.recursions.open[index];
        open.procedure.calls.push(call);
        let (signature, entry, mut known) = (open.interface.exit.clone(), open.procedure.entry, open.outer.clone());
        let copied = |node| passed.nodes.iter().find(|it| *it.1 == node).map(|it| *it.0);
        known.extend((0..open.nodes).map(copied));

        let after = self.block_with(&signature.ports);
        let mut b = Builder::at(&mut self.func, call);
        let (zero, always) = (b.i32(0), b.bool(true));
        // Whatever asks where a resulting array comes from must find that it could be any.
        let blank = |&ty: &Type| if ty.is_array() { b.op(Op::Held, ty, &[zero]) } else { b.func.constant(ty, 0) };
        let blanks: Vec<_> = signature.ports.iter().map(blank).collect();
        b.branch(always, Edge::new(entry, &passed.values), Edge::new(after, &blanks));
        self.block = after;

        let values = self.func[after].params.clone();
        let receiver = Receiver::new(self, &signature, &values, &known);
        self.receive_fields(&receiver, &known)?;
        let returns_value = self.recursions.open[index].returns_value;
        let result = receiver.get(self, Place::Result).map(|it| if returns_value { it } else { Slot::Dead });
        Ok([receiver.get(self, Place::Thrown), result])
    }

    pub(super) fn receive_fields(&mut self, receiver: &Receiver, known: &[Option<ObjectId>]) -> Result<()> {
        for (place, id, at) in self.assignable(known) {
            if let Some(slot) = receiver.get(self, place) {
                Rc::make_mut(self.state.heap.get_mut(&id).ok_or(UNVERIFIABLE)?)[at] = slot;
            }
        }
        Ok(())
    }

    pub(super) fn after_call(&mut self, [thrown, result]: Ends) -> Result<Option<Slot>> {
        if let Some(thrown) = thrown.filter(|it| *it != Slot::Null) {
            let has_thrown = self.is_present(&thrown)?;
            let returned = self.fork(has_thrown);
            match self.throw_object(&without_null(thrown)) {
                Ok(()) | Err(Stop::PathEnded) => self.resume(returned),
                Err(stop) => return Err(stop),
            }
        }
        let Some(result) = result else {
            // No path is known to return, so none comes here.
            let site = self.source.add_refusal(Obstacle::CallsTooDeep.at(self.loc()));
            self.ir().finish(Terminator::Refuse(site));
            return Err(Stop::PathEnded);
        };
        Ok(Some(result).filter(|it| *it != Slot::Dead))
    }
}

pub fn numbered(arguments: &[Slot]) -> impl Iterator<Item = (Place, Slot)> {
    arguments.iter().enumerate().map(|(at, slot)| (Place::Argument(at), slot.clone()))
}

fn without_null(reference: Slot) -> Slot {
    let Slot::Choice(choice) = &reference else { return reference };
    let options = choice.options.iter().map(|it| if *it == Slot::Null { Slot::Dead } else { it.clone() });
    Slot::choice(choice.selector, options.collect())
}
