//! Translates a procedure, in the form that [`cortado_ir::Procedure`] describes.
//!
//! The objects that exist at the outermost call keep their ids inside. Whatever can change in them is passed in and
//! out, and the compiler drops what turns out not to.

use std::rc::Rc;

use cortado_ir::{Block, Edge, Procedure, Recursion, Terminator, Type};

use super::Root;
use super::calls::numbered;
use super::inlining::{Traits, Treatment};
use super::signature::{Place, Receiver, Signature};
use crate::ClassId;
use crate::translate::body::Body;
use crate::translate::merge::Arrival;
use crate::translate::slot::{ObjectId, Slot};
use crate::translate::{Result, Stop, Translator, UNVERIFIABLE};

/// What earlier attempts found of a procedure.
#[derive(Clone, Default)]
pub struct Interface {
    /// The classes of the outer objects, which the signatures know by position.
    outer: Vec<ClassId>,
    pub entry: Signature,
    pub exit: Signature,
    /// A handler covers one of its calls, so exceptions leave it as results.
    pub unwinds: bool,
}

/// A procedure that is being translated, or that its scope may call again.
pub struct Open {
    /// Of its activation.
    pub depth: usize,
    pub root: Root,
    pub interface: Interface,
    pub outer: Vec<Option<ObjectId>>,
    /// How many of the entry's nodes it was given.
    pub nodes: usize,
    pub procedure: Procedure,
    /// The outermost open procedure that it calls, and the complete ones that call it or one around it.
    pub lowest_callee: usize,
    members: Vec<Procedure>,
    /// It or one of its members is called from within itself.
    pub is_recursive: bool,
    pub passes_new_arrays: bool,
    pub returns_value: bool,
}

impl Translator<'_, '_> {
    /// Translates the first call of a procedure, and with it the procedure itself.
    pub(super) fn define_procedure(
        &mut self,
        root: Root,
        body: &Rc<Body>,
        arguments: &[Slot],
        traits: Traits,
        is_scope: bool,
    ) -> Result<Option<Slot>> {
        let (scope, index) = (self.recursions.scope, self.recursions.open.len());
        let outer = match scope {
            Some(scope) => self.recursions.open[scope].outer.clone(),
            None => self.state.heap.keys().copied().map(Some).collect(),
        };
        let classes: Vec<_> = outer.iter().flatten().map(|id| self.objects[id.0].class).collect();
        let earlier = self.known.recursion.interfaces.get(&root).filter(|it| it.outer == classes).cloned();
        let mut interface = earlier.unwrap_or(Interface { outer: classes, ..Interface::default() });
        let mut passed = self.pass(&mut interface.entry, &outer, numbered(arguments))?;
        while passed.has_widened {
            passed = self.pass(&mut interface.entry, &outer, numbered(arguments))?;
        }
        let (entry, [call, exit]) = (self.block_with(&interface.entry.ports), [(); 2].map(|()| self.func.add_block()));
        self.ir().jump(call, &[]);
        self.func[call].end = Terminator::Jump(Edge::new(entry, &passed.values));
        let caller = self.state.clone();
        self.state.heap.retain(|&id, _| outer.contains(&Some(id)));
        self.recursions.open.push(Open {
            depth: self.activations.len(),
            root,
            nodes: interface.entry.nodes.len(),
            interface,
            outer,
            procedure: Procedure { entry, exit, calls: Vec::new() },
            lowest_callee: index,
            members: Vec::new(),
            is_recursive: false,
            passes_new_arrays: false,
            returns_value: !body.method.member().descriptor.ends_with(")V"),
        });
        if scope.is_some() {
            self.join_group(index);
        }
        self.recursions.scope = scope.or(is_scope.then_some(index));
        let outcome = self.run_procedure(index, body, arguments.len(), traits);
        (self.state, self.block, self.recursions.scope) = (caller, call, scope);
        let outcome = outcome.and_then(|()| self.emit_call(index, call, &passed));
        let mut open = self.recursions.open.pop().ok_or(UNVERIFIABLE)?;
        match (scope, &outcome) {
            (Some(_), Ok(_)) => self.recursions.closed.push(open),
            // The caller's path is cut, and no later call may use what is left.
            (Some(_), Err(_)) => _ = self.remember(&mut open),
            (None, _) => self.close_procedure(open, body),
        }
        self.after_call(outcome?)
    }

    pub(super) fn block_with(&mut self, types: &[Type]) -> Block {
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

    /// Keeps what this attempt has found of a procedure, and gives the procedure.
    fn remember(&mut self, open: &mut Open) -> Procedure {
        let (findings, Interface { entry, exit, .. }) = (&mut self.known.recursion, &open.interface);
        let is_poor = open.passes_new_arrays || entry.has_lost_track || exit.has_lost_track;
        if is_poor && findings.treatments.get(&open.root) == Some(&Treatment::Procedure { may_end: true }) {
            findings.treatments.insert(open.root.clone(), Treatment::Persistent);
            self.recursions.is_stale = true;
        }
        findings.interfaces.insert(open.root.clone(), std::mem::take(&mut open.interface));
        // The outermost call was made last, and is listed first.
        open.procedure.calls.reverse();
        open.procedure.clone()
    }

    fn close_procedure(&mut self, mut open: Open, body: &Body) {
        let procedure = self.remember(&mut open);
        let loc = self.func[procedure.entry].loc;
        open.members.insert(0, procedure);
        for mut shared in std::mem::take(&mut self.recursions.closed) {
            open.members.push(self.remember(&mut shared));
            open.is_recursive |= shared.is_recursive;
        }
        let index = self.recursions.open.len();
        match self.recursions.open.last_mut().filter(|_| open.lowest_callee < index) {
            Some(around) => {
                around.lowest_callee = around.lowest_callee.min(open.lowest_callee);
                around.members.extend(open.members);
                around.is_recursive = true;
            }
            None => {
                let (method, is_recursive) = (body.title(), open.is_recursive);
                self.recursions.complete.push(Recursion { method, loc, is_recursive, procedures: open.members });
            }
        }
    }
}
