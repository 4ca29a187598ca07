//! Runs one step of a dry run, and follows which values are unknown.

use cortado_ir::{BinaryOp, Loc, Op, PieceOp, Site, SiteId, Type};
use smallvec::SmallVec;

use super::account::{Dependent, Event};
use super::contents::{Contents, Element};
use super::region::Region;
use super::{Run, Surroundings};
use crate::code::{Jump, Register, Step};
use crate::{ArrayId, Stop};

/// Whether the step was a jump; or why the run stops, which is `None` if no more can be known.
type Outcome = Result<bool, Option<Stop>>;

impl<S: Surroundings> Run<'_, S> {
    pub(super) fn step(&mut self) -> Outcome {
        let (plan, at) = (self.plan, self.machine.next);
        let (step, loc) = (&plan.code.steps[at], plan.code.locs[at]);
        match *step {
            Step::Compute { op, to, args, result, .. } => self.compute(self.unknown_result(op, to, args), result),
            Step::Length { array, result } => self.compute(self.first_unknown([array]), result),
            Step::View { operands, result, .. } => self.compute(self.first_unknown(operands), result),
            Step::Choose { ref operands, result, .. } | Step::Apart { numbers: ref operands, result } => {
                self.compute(self.first_unknown(operands.iter().copied()), result)
            }
            Step::WantsFootprints { result } | Step::LaunchCount { result } => self.compute(None, result),
            Step::Load { array, index, result } => self.load(array, index, result, loc),
            Step::Store { array, index, value } => self.store(array, index, value, loc),
            Step::New { length, result, .. } => {
                let source = self.note_if_unknown([length], Dependent::Copies, loc);
                self.compute(source, result)?;
                if let Some(id) = self.array(result) {
                    self.contents.resize_with(self.contents.len().max(id.0 as usize + 1), Contents::zeros);
                    self.contents[id.0 as usize] = Contents::zeros();
                }
                Ok(false)
            }
            Step::Hold { index, array } => {
                self.unknown_held = self.unknown_held.or(self.first_unknown([index, array]));
                self.execute()
            }
            Step::Held { index, result } => self.compute(self.first_unknown([index]).or(self.unknown_held), result),
            Step::Footprint { array, ends, flags } => {
                let is_moved = self.array(array).is_some_and(|id| self.is_on_heap(id));
                let operands = ends.into_iter().chain(flags).filter(|_| is_moved);
                match self.note_if_unknown(operands, Dependent::Copies, loc) {
                    Some(_) => self.skip(),
                    None => self.execute(),
                }
            }
            Step::Piece { op, operands, result } => {
                let source = self.note_if_unknown(operands.into_iter().take(op.arity()), Dependent::Copies, loc);
                let before = self.machine.pieces.count;
                self.execute()?;
                self.account.add(Event::Piece, loc, self.machine.pieces.count - before);
                result.into_iter().for_each(|result| self.unknown[result as usize] = source);
                Ok(false)
            }
            Step::Check { site, holds, .. } => match self.first_unknown([holds]) {
                Some(source) => {
                    self.note_if_refusal(site, source);
                    self.skip()
                }
                None => self.execute(),
            },
            Step::Launch { shape, ref args, .. } => {
                let arrays = args.iter().filter(|it| it.1.is_some_and(|access| access.reads || access.writes));
                self.note_if_unknown(arrays.map(|it| it.0), Dependent::Copies, loc);
                self.note_if_unknown(shape, Dependent::Threads, loc);
                self.forget_written(step, loc, false);
                self.execute()
            }
            Step::Call { routine, ref operands } => {
                let is_exact = self.note_if_unknown(operands.iter().map(|it| it.0), Dependent::Copies, loc).is_none();
                self.forget_written(step, loc, !is_exact);
                if is_exact {
                    return self.execute();
                }
                self.account.add(Event::Call(routine), loc, 1);
                self.skip()
            }
            Step::Survey { statistic, operands, result } => {
                let operands = &operands[..if statistic.takes_rows() { 4 } else { 2 }];
                if let Some(source) = self.note_if_unknown(operands.iter().copied(), Dependent::Reads, loc) {
                    return self.compute(Some(source), result);
                }
                self.execute()?;
                let is_known = |&array: &Register| self.array(array).is_some_and(|id| self.is_known_whole(id));
                self.unknown[result as usize] = (!operands.iter().step_by(2).all(is_known)).then_some(loc);
                Ok(false)
            }
            Step::Branch { condition, ref jumps } if self.first_unknown([condition]).is_some() => {
                let source = self.unknown[condition as usize].unwrap_or_default();
                let region = self.regions.after(at, jumps);
                self.pass_over(&region, source)
            }
            _ => self.execute(),
        }
    }

    fn execute(&mut self) -> Outcome {
        let Some(jump) = self.machine.step(self.plan, &mut self.commands)? else { return Ok(false) };
        self.take(jump);
        Ok(true)
    }

    fn take(&mut self, jump: &Jump) {
        let moved: SmallVec<[_; 16]> = jump.moves.iter().map(|&(from, _)| self.unknown[from as usize]).collect();
        jump.moves.iter().zip(moved).for_each(|(&(_, to), source)| self.unknown[to as usize] = source);
        self.machine.take(jump);
    }

    fn skip(&mut self) -> Outcome {
        self.machine.next += 1;
        Ok(false)
    }

    /// Runs a step that gives `result`, unless that depends on the read at `source`.
    fn compute(&mut self, source: Option<Loc>, result: Register) -> Outcome {
        self.unknown[result as usize] = source;
        if source.is_none() {
            return self.execute();
        }
        // As an array this is null, which the interpreter passes over.
        self.machine.set(result, 0);
        self.skip()
    }

    fn first_unknown(&self, registers: impl IntoIterator<Item = Register>) -> Option<Loc> {
        registers.into_iter().find_map(|register| self.unknown[register as usize])
    }

    pub(super) fn note_if_unknown(
        &mut self,
        registers: impl IntoIterator<Item = Register>,
        what: Dependent,
        loc: Loc,
    ) -> Option<Loc> {
        self.first_unknown(registers).inspect(|&source| self.account.add_dependent(source, what, loc))
    }

    fn note_if_refusal(&mut self, site: SiteId, source: Loc) {
        self.account.may_stop = true;
        if let Some(Site::Refusal(refusal)) = self.plan.source.site(site) {
            self.account.add_dependent(source, Dependent::Refusal, refusal.loc);
        }
    }

    /// A known operand can settle a selection or a condition, whatever the others are.
    fn unknown_result(&self, op: Op, ty: Type, args: [Register; 3]) -> Option<Loc> {
        let source = self.first_unknown(args)?;
        let known = |at: usize| self.first_unknown([args[at]]).is_none().then(|| self.machine.get(args[at]));
        match (op, known(0), known(1)) {
            (Op::Select, Some(condition), _) => self.first_unknown([args[if condition != 0 { 1 } else { 2 }]]),
            (Op::Binary(BinaryOp::And), Some(0), _) | (Op::Binary(BinaryOp::And), _, Some(0)) => None,
            (Op::Binary(BinaryOp::Or), Some(1), _) | (Op::Binary(BinaryOp::Or), _, Some(1)) if ty == Type::Bool => None,
            _ => Some(source),
        }
    }

    fn is_known_whole(&self, id: ArrayId) -> bool {
        self.is_current(id) && self.contents[id.0 as usize].is_untouched()
    }

    fn load(&mut self, array: Register, index: Register, result: Register, loc: Loc) -> Outcome {
        let Some(view) = self.view(array).filter(|_| self.first_unknown([index]).is_none()) else {
            self.note_reads(array, self.first_unknown([array, index]).unwrap_or(loc), loc);
            return self.compute(self.first_unknown([array, index]).or(Some(loc)), result);
        };
        let (id, elem, offset) = (view.array, view.elem, view.offset_of(self.machine.get(index)));
        self.execute()?;
        self.unknown[result as usize] = match self.contents[id.0 as usize].get(offset, elem) {
            Element::AsAtFirst => None,
            Element::Stored(bits) => {
                self.machine.set(result, elem.widen(bits));
                None
            }
            Element::Unknown(source) => Some(source.unwrap_or(loc)),
        };
        Ok(false)
    }

    /// For a read that depends on the one at `source`. It makes no difference if it is answered from the heap.
    fn note_reads(&mut self, array: Register, source: Loc, loc: Loc) {
        if !self.array(array).is_some_and(|id| self.is_known_whole(id)) {
            self.account.add_dependent(source, Dependent::Reads, loc);
        }
    }

    fn store(&mut self, array: Register, index: Register, value: Register, loc: Loc) -> Outcome {
        let is_exact = self.note_if_unknown([array, index], Dependent::Stores, loc).is_none();
        let Some(view) = self.view(array).filter(|_| is_exact) else {
            self.forget(array, loc);
            return self.skip();
        };
        let (id, bytes) = (view.array, view.elem.bytes());
        let element = match self.first_unknown([value]) {
            None => Element::Stored(self.machine.get(value) & (u64::MAX >> (u64::BITS - 8 * bytes))),
            source => Element::Unknown(source),
        };
        let contents = &mut self.contents[id.0 as usize];
        contents.store(view.offset_of(self.machine.get(index)), view.elem, element);
        contents.written_at = Some(loc);
        self.execute()
    }

    /// Makes unknown all of an array, or of every array that may be written if it is not known which.
    fn forget(&mut self, array: Register, loc: Loc) {
        if self.first_unknown([array]).is_some() {
            self.contents.iter_mut().filter(|it| !it.is_read_only).for_each(|contents| contents.forget(0..u64::MAX));
        } else if let Some(id) = self.array(array).map(|id| self.machine.arrays.owner(id)) {
            self.contents[id.0 as usize].forget(0..u64::MAX);
            self.contents[id.0 as usize].written_at = Some(loc);
        }
    }

    /// A step that is run announces which ranges of heap arrays it writes. One that is skipped may write any.
    fn forget_written(&mut self, step: &Step, loc: Loc, is_skipped: bool) {
        for array in step.written_arrays() {
            if is_skipped || !self.array(array).is_some_and(|id| self.is_on_heap(id)) {
                self.forget(array, loc);
            }
        }
    }

    /// Goes to the end of a region, whose steps run or not by the value read at `source`.
    fn pass_over(&mut self, region: &Region, source: Loc) -> Outcome {
        let code = &self.plan.code;
        for &register in &region.changed {
            self.unknown[register as usize] = Some(source);
            self.machine.set(register, 0);
        }
        region.steps.iter().for_each(|&at| self.forget_written(&code.steps[at], code.locs[at], true));
        for &at in &region.steps {
            let what = match code.steps[at] {
                Step::Launch { .. } => Dependent::Launches,
                Step::Call { .. } => Dependent::Calls,
                Step::Store { .. } => Dependent::Stores,
                Step::Survey { .. } => Dependent::Reads,
                Step::Piece { op: PieceOp::End, .. } => {
                    self.machine.end_pieces(&mut self.commands);
                    continue;
                }
                Step::Hold { .. } | Step::Held { .. } => {
                    self.unknown_held = Some(source);
                    continue;
                }
                Step::Load { array, .. } => {
                    self.note_reads(array, source, code.locs[at]);
                    continue;
                }
                _ => continue,
            };
            self.account.add_dependent(source, what, code.locs[at]);
        }
        region.sites.iter().for_each(|&site| self.note_if_refusal(site, source));
        self.take(region.exit.as_ref().ok_or(None)?);
        Ok(true)
    }
}
