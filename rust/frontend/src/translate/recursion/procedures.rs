//! Translates a procedure and its calls, in the form that [`cortado_ir::Procedure`] describes.
//!
//! The objects that exist at the outermost call keep their ids inside. Whatever can change in them is passed in and
//! out, and the compiler drops what turns out not to.

use std::rc::Rc;

use cortado_ir::{Block, Edge, Procedure, Recursion, Terminator, Type, Value};

use super::Root;
use super::arguments::Passed;
use super::inlining::{Traits, Treatment};
use super::signature::{Place, Receiver, Signature};
use crate::ClassId;
use crate::translate::body::Body;
use crate::translate::merge::Arrival;
use crate::translate::slot::{ObjectId, Slot};
use crate::translate::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};

/// What earlier attempts found of a procedure.
#[derive(Clone, Default)]
pub struct Interface {
    /// The classes of the outer objects, which the signatures know by position.
    outer: Vec<ClassId>,
    entry: Signature,
    exit: Signature,
    /// A handler covers one of its calls, so exceptions leave it as results.
    unwinds: bool,
}

/// A procedure that is being translated.
pub struct Open {
    /// Of its activation.
    pub depth: usize,
    root: Root,
    interface: Interface,
    outer: Vec<Option<ObjectId>>,
    /// How many of the entry's nodes it was given.
    nodes: usize,
    procedure: Procedure,
    /// The outermost open procedure that it calls, and the complete ones that call it or one around it.
    lowest_callee: usize,
    members: Vec<Procedure>,
    passes_new_arrays: bool,
    returns_value: bool,
}

impl Translator<'_, '_> {
    /// Translates the outermost call of a procedure, and with it the procedure itself.
    pub(super) fn define_procedure(
        &mut self,
        root: Root,
        body: &Rc<Body>,
        arguments: &[Slot],
        traits: Traits,
    ) -> Result<Option<Slot>> {
        let outer: Vec<_> = self.state.heap.keys().copied().map(Some).collect();
        let classes: Vec<_> = self.state.heap.keys().map(|id| self.objects[id.0].class).collect();
        let earlier = self.known.recursion.interfaces.get(&root).filter(|it| it.outer == classes).cloned();
        let mut interface = earlier.unwrap_or(Interface { outer: classes, ..Interface::default() });
        let passed = loop {
            let passed = self.pass(&mut interface.entry, &outer, numbered(arguments))?;
            if !passed.has_widened {
                break passed;
            }
        };
        let (entry, exit) = (self.block_with(&interface.entry.ports), self.func.add_block());
        let caller = Arrival { block: self.block, state: self.state.clone() };
        self.recursions.open.push(Open {
            depth: self.activations.len(),
            root,
            nodes: interface.entry.nodes.len(),
            interface,
            outer,
            procedure: Procedure { entry, exit, calls: Vec::new() },
            lowest_callee: self.recursions.open.len(),
            members: Vec::new(),
            passes_new_arrays: false,
            returns_value: !body.method.member().descriptor.ends_with(")V"),
        });
        let index = self.recursions.open.len() - 1;
        let outcome = self.run_procedure(index, body, arguments.len(), traits);
        self.resume(caller);
        let outcome = outcome.and_then(|()| self.emit_call(index, &passed));
        let open = self.recursions.open.pop().ok_or(UNVERIFIABLE)?;
        self.close_procedure(open, body);
        self.after_call(outcome?)
    }

    fn block_with(&mut self, types: &[Type]) -> Block {
        let block = self.func.add_block();
        types.iter().for_each(|&ty| _ = self.func.add_param(block, ty));
        block
    }

    fn run_procedure(&mut self, index: usize, body: &Rc<Body>, count: usize, traits: Traits) -> Result<()> {
        let open = &self.recursions.open[index];
        let (Interface { entry: signature, unwinds, .. }, mut known) = (open.interface.clone(), open.outer.clone());
        let (entry, exit) = (open.procedure.entry, open.procedure.exit);
        self.block = entry;
        let values = self.func[entry].params.clone();
        let receiver = Receiver::new(self, &signature, &values, &known);
        self.receive_fields(&receiver, &known)?;
        let arguments = (0..count).map(|at| receiver.get(self, Place::Argument(at)).unwrap_or(Slot::Dead)).collect();
        let nodes = receiver.nodes;
        known.extend(nodes.into_iter().map(|id| self.objects[id.0].is_mutable().then_some(id)));

        let mut escapes = Vec::new();
        let mut ends = match self.expand(body, arguments, traits, unwinds.then_some(&mut escapes)) {
            Ok(result) => {
                vec![(self.depart(), vec![(Place::Thrown, Slot::Null), (Place::Result, result.unwrap_or(Slot::Null))])]
            }
            Err(Stop::PathEnded) => Vec::new(),
            Err(stop) => return Err(stop),
        };
        for mut escape in escapes {
            let exception = escape.state.stack.pop().ok_or(UNVERIFIABLE)?;
            ends.push((escape, vec![(Place::Thrown, exception)]));
        }
        self.func[entry].loc = self.start_of(body);
        self.leave_procedure(index, exit, &known, &ends)
    }

    /// Leads each path that ends the procedure to its exit.
    fn leave_procedure(
        &mut self,
        index: usize,
        exit: Block,
        known: &[Option<ObjectId>],
        ends: &[(Arrival, Vec<(Place, Slot)>)],
    ) -> Result<()> {
        let mut signature = self.recursions.open[index].interface.exit.clone();
        let mut has_widened = true;
        while std::mem::take(&mut has_widened) {
            for (end, slots) in ends {
                self.resume(Arrival { block: end.block, state: end.state.clone() });
                let passed = self.pass(&mut signature, known, slots.iter().cloned())?;
                self.ir().jump(exit, &passed.values);
                let open = &mut self.recursions.open[index];
                open.passes_new_arrays |= passed.has_new_array;
                has_widened |= passed.has_widened;
                self.recursions.is_stale |= passed.has_widened && !open.procedure.calls.is_empty();
            }
        }
        let results = signature.ports.iter().map(|&ty| self.func.add_param(exit, ty)).collect();
        self.func[exit].end = Terminator::Return(results);
        self.recursions.open[index].interface.exit = signature;
        Ok(())
    }

    fn close_procedure(&mut self, mut open: Open, body: &Body) {
        let findings = &mut self.known.recursion;
        let is_poor =
            open.passes_new_arrays || open.interface.entry.has_lost_track || open.interface.exit.has_lost_track;
        if is_poor && findings.treatments.get(&open.root) == Some(&Treatment::Procedure { may_end: true }) {
            findings.treatments.insert(open.root.clone(), Treatment::Persistent);
            self.recursions.is_stale = true;
        }
        findings.interfaces.insert(open.root, open.interface);
        // The outermost call was made last, and is listed first.
        open.procedure.calls.reverse();
        let loc = self.func[open.procedure.entry].loc;
        open.members.insert(0, open.procedure);
        let index = self.recursions.open.len();
        match self.recursions.open.last_mut().filter(|_| open.lowest_callee < index) {
            Some(around) => {
                around.lowest_callee = around.lowest_callee.min(open.lowest_callee);
                around.members.extend(open.members);
            }
            None => self.recursions.complete.push(Recursion { method: body.title(), loc, procedures: open.members }),
        }
    }

    /// A call from within.
    pub(super) fn call_procedure(&mut self, index: usize, arguments: &[Slot]) -> Result<Option<Slot>> {
        let is_covered = self.activations[self.recursions.open[index].depth..].iter().any(|activation| {
            let (body, pc) = (&activation.body, activation.pc);
            body.code.handlers.iter().any(|it| it.covers.contains(&pc) && !body.flow.only_rethrows(it.target))
        });
        // Procedures that share a stack all unwind if one does.
        let group = &mut self.recursions.open[index..];
        let unwinds = is_covered || group.iter().any(|open| open.interface.unwinds);
        for open in group {
            open.lowest_callee = open.lowest_callee.min(index);
            self.recursions.is_stale |= std::mem::replace(&mut open.interface.unwinds, unwinds) != unwinds;
        }

        let open = &mut self.recursions.open[index];
        let (mut signature, outer) = (open.interface.entry.clone(), open.outer.clone());
        let passed = self.pass(&mut signature, &outer, numbered(arguments))?;
        let open = &mut self.recursions.open[index];
        open.interface.entry = signature;
        open.passes_new_arrays |= passed.has_new_array;
        self.recursions.is_stale |= passed.has_widened;
        let ends = self.emit_call(index, &passed)?;
        self.after_call(ends)
    }

    /// Goes on after the call, and gives the exception and the result that it may end with.
    fn emit_call(&mut self, index: usize, passed: &Passed) -> Result<[Option<Slot>; 2]> {
        let open = &self.recursions.open[index];
        let (signature, entry, mut known) = (open.interface.exit.clone(), open.procedure.entry, open.outer.clone());
        let copied = |node| passed.nodes.iter().find(|it| *it.1 == node).map(|it| *it.0);
        known.extend((0..open.nodes).map(copied));

        let (call, after) = (self.func.add_block(), self.block_with(&signature.ports));
        self.recursions.open[index].procedure.calls.push(call);
        self.ir().jump(call, &[]);
        let blanks: Vec<Value> = signature.ports.iter().map(|&ty| self.func.constant(ty, 0)).collect();
        let edges = [Edge::new(entry, &passed.values), Edge::new(after, &blanks)];
        self.func[call].end = Terminator::Branch(self.func.constant(Type::Bool, 1), edges);
        self.block = after;

        let values = self.func[after].params.clone();
        let receiver = Receiver::new(self, &signature, &values, &known);
        self.receive_fields(&receiver, &known)?;
        let returns_value = self.recursions.open[index].returns_value;
        let result = receiver.get(self, Place::Result).map(|it| if returns_value { it } else { Slot::Dead });
        Ok([receiver.get(self, Place::Thrown), result])
    }

    fn receive_fields(&mut self, receiver: &Receiver, known: &[Option<ObjectId>]) -> Result<()> {
        for (place, id, at) in self.assignable(known) {
            if let Some(slot) = receiver.get(self, place) {
                Rc::make_mut(self.state.heap.get_mut(&id).ok_or(UNVERIFIABLE)?)[at] = slot;
            }
        }
        Ok(())
    }

    fn after_call(&mut self, [thrown, result]: [Option<Slot>; 2]) -> Result<Option<Slot>> {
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

fn numbered(arguments: &[Slot]) -> impl Iterator<Item = (Place, Slot)> {
    arguments.iter().enumerate().map(|(at, slot)| (Place::Argument(at), slot.clone()))
}

fn without_null(reference: Slot) -> Slot {
    let Slot::Choice(choice) = &reference else { return reference };
    let options = choice.options.iter().map(|it| if *it == Slot::Null { Slot::Dead } else { it.clone() });
    Slot::choice(choice.selector, options.collect())
}
