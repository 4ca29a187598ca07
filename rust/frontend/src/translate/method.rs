//! Inlines one method: visits its blocks in order, and merges the paths that reach each.

use std::rc::Rc;

use cortado_ir::{Departure, Frame, Loc, Math};
use rustc_hash::FxHashMap;

use super::body::{Body, is_grid_library, is_model, title};
use super::loops::Header;
use super::merge::Arrival;
use super::recursion::Traits;
use super::slot::{ObjectId, Slot, State};
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::classes::Method;
use crate::limits;

/// A method's objects are searched for garbage once they are this many more than twice those last found live.
const HEAP_SLACK: usize = 8;

/// The position of the handler that a procedure has if it unwinds.
pub const UNWIND: u32 = u32::MAX;

/// The positions of the calls that lead to an instruction, and its own. It means the same in every attempt.
pub type CallPath = Vec<u32>;

/// One inlined call, in progress.
pub struct Activation {
    pub body: Rc<Body>,
    pub pc: u32,
    pub loc: Loc,
    /// Objects before this one may be held by callers.
    pub first_object: ObjectId,
    /// The loops that this call is making itself, around the calls of a function.
    pub extra_loops: usize,
    pub caller_locals: Vec<Slot>,
    pub caller_stack: Vec<Slot>,
    caller: Loc,
    line: Option<u32>,
    heap_allowance: usize,
    /// The most that the executor, this method or a caller allows.
    math: Math,
    pub traits: Traits,
    /// Its first argument.
    pub receiver: Option<Slot>,
    /// The count of instructions when it began.
    pub first_instruction: usize,
    /// It is a procedure that catches every exception, at [`UNWIND`], and hands it to its caller.
    pub unwinds: bool,
    escapes: Vec<Arrival>,
    /// The paths that have reached each block not yet visited.
    pending: FxHashMap<usize, Vec<Arrival>>,
    headers: FxHashMap<usize, Rc<Header>>,
    returns: Vec<Arrival>,
}

impl Activation {
    /// Library code is written for exactly rounded operations, whoever calls it.
    pub fn math(&self) -> Math {
        if self.body.is_library { self.math.min(Math::Reassociate) } else { self.math }
    }

    /// Has a path wait at the block that starts at `pc`.
    pub fn send(&mut self, pc: u32, mut arrival: Arrival) {
        if self.unwinds && pc == UNWIND {
            return self.escapes.push(arrival);
        }
        let index = self.body.flow.block_at(pc);
        let live = &self.body.flow.blocks[index].live;
        for (_, local) in arrival.state.locals.iter_mut().enumerate().filter(|&(slot, _)| !live.contains(slot)) {
            *local = Slot::Dead;
        }
        self.pending.entry(index).or_default().push(arrival);
    }

    pub fn loop_depth(&self) -> usize {
        self.body.flow.blocks[self.body.flow.block_at(self.pc)].loop_depth + self.extra_loops
    }
}

impl Translator<'_, '_> {
    /// # Panics
    /// Outside any method: only instructions ask for it.
    pub(super) fn activation(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("an instruction belongs to a method")
    }

    pub(super) fn call_path(&self) -> CallPath {
        self.activations.iter().map(|activation| activation.pc).collect()
    }

    /// Translates a call, and gives its result.
    pub(super) fn inline(&mut self, method: &Method, arguments: Vec<Slot>) -> Result<Option<Slot>> {
        self.name_kernel(method)?;
        let body = self.body(method)?;
        if method.member().is_synchronized() {
            self.lock(arguments.first().filter(|_| !method.member().is_static()))?;
        }
        let author = self.classes().info(method.class)?.author;
        self.source.set_author(body.class_name.clone(), author);
        let outcome = self.enter(&body, arguments);
        if self.activations.is_empty() { self.unless_stale(outcome) } else { outcome }
    }

    /// Translates a method's code in place. If there are `escapes`, they take the paths that an exception ends.
    pub(super) fn expand(
        &mut self,
        body: &Rc<Body>,
        arguments: Vec<Slot>,
        traits: Traits,
        escapes: Option<&mut Vec<Arrival>>,
    ) -> Result<Option<Slot>> {
        if self.activations.len() >= limits::CALL_DEPTH {
            return Err(self.refuse(Obstacle::CallsTooDeep));
        }
        let (receiver, first_instruction) = (arguments.first().cloned(), self.instructions);
        let locals = self.lay_out(arguments, body.code.locals)?;
        let caller_locals = std::mem::replace(&mut self.state.locals, locals);
        let caller_stack = std::mem::take(&mut self.state.stack);
        let inherited = self.activations.last().map_or(self.known.math, |caller| caller.math);
        let marked = match (body.marks, self.known.allowance) {
            (marks, allowance) if marks.fast_math && allowance.allows(Departure::FastMath) => Math::Fast,
            (marks, allowance) if marks.reassociate && allowance.allows(Departure::Reassociation) => Math::Reassociate,
            _ => Math::Exact,
        };
        self.activations.push(Activation {
            body: body.clone(),
            pc: 0,
            loc: Loc::UNKNOWN,
            first_object: ObjectId(self.objects.len()),
            extra_loops: 0,
            caller_locals,
            caller_stack,
            caller: self.activations.last().map_or(Loc::UNKNOWN, |caller| caller.loc),
            line: None,
            heap_allowance: self.state.heap.len() + HEAP_SLACK,
            math: inherited.max(marked),
            traits,
            receiver,
            first_instruction,
            unwinds: escapes.is_some(),
            escapes: Vec::new(),
            pending: FxHashMap::default(),
            headers: FxHashMap::default(),
            returns: Vec::new(),
        });
        self.move_to(0);
        let outcome = self.run_blocks(body).map_err(|stop| self.locate(stop));
        let Activation { caller_locals, caller_stack, escapes: escaped, .. } =
            self.activations.pop().ok_or(UNVERIFIABLE)?;
        if let Some(escapes) = escapes {
            *escapes = escaped;
        }
        outcome?;
        self.note_size(body, self.instructions.saturating_sub(first_instruction));

        let result = self.state.stack.pop();
        (self.state.locals, self.state.stack) = (caller_locals, caller_stack);
        Ok(result)
    }

    /// The work is named after its entry or, if that only passes arguments on, after the last method it calls.
    fn name_kernel(&mut self, method: &Method) -> Result<()> {
        let only_forwards = |activation: &Activation| {
            let member = activation.body.method.member();
            (member.is_synthetic() || member.name.contains("$lambda") || is_grid_library(&activation.body.method))
                && !activation.body.flow.has_loops()
        };
        let is_entry = self.activations.is_empty();
        if (is_entry || &*method.member().name != "<init>")
            && self.activations.iter().all(only_forwards)
            && (is_entry
                || !(self.classes().info(method.class)?.is_platform || is_grid_library(method) || is_model(method)))
        {
            self.kernel = title(method);
        }
        Ok(())
    }

    fn lay_out(&self, arguments: Vec<Slot>, count: usize) -> Result<Vec<Slot>> {
        let mut locals = Vec::with_capacity(count);
        for argument in arguments {
            let padding = (self.words(&argument) == 2).then_some(Slot::Dead);
            locals.extend([argument].into_iter().chain(padding));
        }
        if locals.len() > count {
            return Err(UNVERIFIABLE.into());
        }
        locals.resize(count, Slot::Dead);
        Ok(locals)
    }

    pub(super) fn move_to(&mut self, pc: u32) {
        let Some(activation) = self.activations.last_mut() else { return };
        let body = &activation.body;
        let line = body.code.line(pc);
        activation.pc = pc;
        if line != activation.line || activation.loc == Loc::UNKNOWN {
            (activation.line, activation.loc) = (line, self.source.loc(frame(body, line), activation.caller));
        }
    }

    /// The first line of a method that the current instruction calls.
    pub(super) fn start_of(&mut self, body: &Body) -> Loc {
        let caller = self.activations.last().map_or(Loc::UNKNOWN, |caller| caller.loc);
        self.source.loc(frame(body, body.code.line(0)), caller)
    }

    fn run_blocks(&mut self, body: &Body) -> Result<()> {
        self.go_to(0)?;
        for &index in &body.flow.order {
            let Some(arrivals) = self.activation().pending.remove(&index) else { continue };
            let block = &body.flow.blocks[index];
            self.move_to(block.pc);
            self.merge(arrivals)?;
            if let Some(found) = &block.heads {
                let header = self.enter_loop(Some(found))?;
                self.activation().headers.insert(index, Rc::new(header));
            }
            self.run_block_or_refuse(body, index)?;
        }
        if !self.activation().pending.is_empty() {
            // An exception has led back to a block that was done with.
            return Err(self.refuse(Obstacle::Irreducible(body.title())));
        }
        let returns = std::mem::take(&mut self.activation().returns);
        self.merge(returns)
    }

    /// Ends the current path at the bytecode block that starts at `pc`, and takes its state.
    pub(super) fn go_to(&mut self, pc: u32) -> Result<()> {
        let activation = self.activation();
        if let Some(header) = activation.headers.get(&activation.body.flow.block_at(pc)).cloned() {
            self.merge_replaced(&header)?;
            return self.close_loop(&header);
        }
        let arrival = self.depart();
        self.activation().send(pc, arrival);
        Ok(())
    }

    pub(super) fn return_from_method(&mut self, has_value: bool) -> Result<()> {
        let stack = if has_value { vec![self.pop()?] } else { Vec::new() };
        self.state = State { locals: Vec::new(), stack, heap: std::mem::take(&mut self.state.heap) };
        self.state.collect_garbage(self.first_own_object());
        if self.activations.len() == 1 {
            self.exit = self.loc();
        }
        let arrival = self.depart();
        self.activation().returns.push(arrival);
        Ok(())
    }

    /// A callee carries all of its caller's objects through each of its merges, so few should be dead.
    pub(super) fn tidy_heap(&mut self) {
        if self.state.heap.len() > self.activation().heap_allowance {
            self.state.collect_garbage(self.first_own_object());
            self.activation().heap_allowance = 2 * self.state.heap.len() + HEAP_SLACK;
        }
    }

    /// Counts work against the limit on size.
    pub(super) fn charge(&mut self, instructions: usize) -> Result<()> {
        self.instructions += instructions;
        if self.instructions > limits::INSTRUCTIONS {
            if self.share_more() {
                return Err(Stop::Restart);
            }
            let outermost = self.activations.first().map_or(Loc::UNKNOWN, |activation| activation.loc);
            return Err(Stop::Refused(Obstacle::TooManyInstructions.at(outermost).into()));
        }
        Ok(())
    }
}

fn frame(body: &Body, line: Option<u32>) -> Frame {
    let (method, file) = (body.method.member().name.clone(), body.method.file.source_file.clone());
    Frame { class: body.class_name.clone(), method, file, line }
}
