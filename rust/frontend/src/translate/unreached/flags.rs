//! Specialisation on flags: the inputs that choose between paths, and are neither sizes nor data.
//!
//! Each value of a flag costs a compilation. So the work is specialised on one only if it guards a cut or much code,
//! or if the work is refused as it stands.

use cortado_ir::{BinaryOp, Block, Cond, Elem, Op, Reason, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fates::Fates;
use crate::translate::slot::Slot;
use crate::translate::{Result, Stop, Translator};
use crate::{Input, InputId, Source};

/// How many operations may lie between a flag and its branch.
const MAX_DEPTH: usize = 4;
/// A number that is ranked against a larger constant is more likely a size than a mode.
const MAX_LEVEL: u64 = 16;
/// Instructions that take about as long to compile as a further variant of modest work does.
const MUCH_CODE: usize = 5000;

#[derive(Default)]
pub struct Findings {
    specialised: FxHashSet<InputId>,
    /// Those that an earlier stage has yet to give.
    unknown: FxHashSet<InputId>,
}

/// A branch whose condition follows from these parameters alone.
pub struct Guard {
    block: Block,
    parameters: Vec<Value>,
}

impl Translator<'_, '_> {
    /// The condition of a branch that is about to end the current block. It is a constant if flags decide it.
    pub(in crate::translate) fn decide(&mut self, condition: Value) -> Result<Value> {
        let mut parameters = Vec::new();
        if !self.collect_parameters(condition, MAX_DEPTH, &mut parameters) || parameters.is_empty() {
            return Ok(condition);
        }
        let specialised = &self.known.unreached.flags.specialised;
        let is_specialised = |&it: &Value| self.input_of(it).is_some_and(|input| specialised.contains(&input));
        if !specialised.is_empty() && parameters.iter().all(is_specialised) {
            return self.evaluate(condition);
        }
        self.unreached.guards.push(Guard { block: self.block, parameters });
        Ok(condition)
    }

    fn collect_parameters(&self, value: Value, depth: usize, found: &mut Vec<Value>) -> bool {
        let inst = &self.func[value];
        match inst.op {
            Op::Const(_) => true,
            Op::Param if inst.ty == Type::I32 && self.func.params().contains(&value) => {
                found.push(value);
                true
            }
            Op::Load if self.switch_map(inst.args[0]).is_some() => self.collect_parameters(inst.args[1], depth, found),
            op if op.is_arithmetic() && depth > 0 => {
                inst.args.iter().all(|&arg| self.collect_parameters(arg, depth - 1, found))
            }
            _ => false,
        }
    }

    /// The input that an array is, if it is the table through which javac or kotlinc switches on an enum.
    fn switch_map(&self, array: Value) -> Option<InputId> {
        let name = self.func.names.get(&array)?;
        let is_table = name.starts_with("$SwitchMap$") || name.starts_with("$EnumSwitchMapping$");
        let is_it = |slot: &Slot| matches!(slot, Slot::Array(it) if it.data() == array);
        is_table.then(|| self.inputs.iter().position(is_it)).flatten().map(|at| InputId(at as u32))
    }

    fn evaluate(&mut self, value: Value) -> Result<Value> {
        let inst = self.func[value].clone();
        let answer = match inst.op {
            Op::Param if let Some(input) = self.input_of(value) => self.specialised(input)?,
            Op::Load if let Some(table) = self.switch_map(inst.args[0]) => {
                let ordinal = self.evaluate(inst.args[1])?;
                let Some(ordinal) = self.func.int(ordinal) else { return Ok(value) };
                self.input(Source::Element(table, ordinal as u32))?
            }
            op if op.is_arithmetic() && !inst.args.is_empty() => {
                let args = inst.args.iter().map(|&arg| self.evaluate(arg)).collect::<Result<Vec<_>>>()?;
                return Ok(self.ir().op(op, inst.ty, &args));
            }
            _ => return Ok(value),
        };
        self.number(&answer, Type::I32)
    }

    /// Gives a refusal, unless there are flags whose values may do away with it.
    pub(super) fn retry_with_flags(&mut self, refused: Stop) -> Stop {
        if self.specialise_on(|_| true) { Stop::Restart } else { refused }
    }

    /// Returns whether there are further flags that are worth specialising on.
    pub(super) fn find_flags(&mut self, fates: &Fates) -> bool {
        let cfg = &fates.cfg;
        let mut weights = FxHashMap::<Block, usize>::default();
        let unsupported = || self.unreached.cuts.iter().filter(|cut| !cut.is_in_throw);
        weights.extend(unsupported().map(|cut| (cut.block, MUCH_CODE)));
        for &block in cfg.order[1..].iter().rev() {
            let weight = weights.get(&block).unwrap_or(&0) + self.func[block].insts.len();
            weights.insert(block, weight);
            *weights.entry(cfg.idom(block)).or_default() += weight;
        }
        let is_heavy = |block: Block| {
            let is_cut = fates.inevitable_cut(&self.func, block).is_some_and(|at| !self.unreached.cuts[at].is_in_throw);
            is_cut || weights.get(&block).is_some_and(|&weight| weight >= MUCH_CODE)
        };
        // Paths that bring references of different kinds are an obstacle only after they have met.
        let mixes = unsupported().any(|cut| cut.refusal.reason == Reason::TypeMismatch);
        let takes_all = mixes || self.known.unreached.specialises_all;
        let guards_much =
            |guard: &&Guard| takes_all || self.func[guard.block].end.edges().iter().any(|edge| is_heavy(edge.block));
        let reached = self.unreached.guards.iter().filter(|guard| cfg.position(guard.block).is_some());
        let worthwhile: FxHashSet<_> = reached.filter(guards_much).map(|guard| guard.block).collect();
        !worthwhile.is_empty() && self.specialise_on(|guard| worthwhile.contains(&guard.block))
    }

    /// The flags that decide some of the branches.
    pub(in crate::translate) fn flags_of(&self, is_wanted: impl Fn(&Guard) -> bool) -> Vec<InputId> {
        if self.unreached.guards.is_empty() {
            return Vec::new();
        }
        let quantities = self.quantities();
        let flag = |&parameter: &Value| {
            let input = self.input_of(parameter).filter(|it| !self.known.unreached.flags.unknown.contains(it))?;
            let is_boolean = self.known.answers.get(input) == Input::Scalar(Elem::Boolean);
            (is_boolean || !quantities.contains(&parameter)).then_some(input)
        };
        let wanted = self.unreached.guards.iter().filter(|guard| is_wanted(guard));
        wanted.filter_map(|it| it.parameters.iter().map(flag).collect::<Option<Vec<_>>>()).flatten().collect()
    }

    /// Returns whether any flag is new.
    fn specialise_on(&mut self, is_wanted: impl Fn(&Guard) -> bool) -> bool {
        let flags = self.flags_of(is_wanted);
        // The attempt is over either way, and the limit on its size must not keep a flag from being read.
        let instructions = std::mem::take(&mut self.instructions);
        let mut is_new = false;
        for input in flags {
            if self.specialised(input).is_ok() {
                is_new |= self.known.unreached.flags.specialised.insert(input);
            } else {
                self.known.unreached.flags.unknown.insert(input);
            }
        }
        self.instructions = instructions;
        if is_new {
            self.known.unreached.hopeless.clear();
        }
        is_new
    }

    /// The values that are put to any other use than being tested against a constant.
    fn quantities(&self) -> FxHashSet<Value> {
        let mut found = FxHashSet::default();
        for block in self.func.blocks.values() {
            found.extend(block.end.uses());
            for inst in
                block.insts.iter().filter(|it| !self.unreached.case_tests.contains(it)).map(|&inst| &self.func[inst])
            {
                let constant = inst.args.iter().find_map(|&arg| self.func.int(arg));
                let is_test = match inst.op {
                    Op::Compare(Cond::Eq | Cond::Ne) | Op::Binary(BinaryOp::And) => constant.is_some(),
                    // The rest is the use of an ordinal, or of its bounds check.
                    Op::Compare(Cond::LtUnsigned) => {
                        let limit = &self.func[inst.args[1]];
                        limit.op == Op::Length && self.switch_map(limit.args[0]).is_some()
                    }
                    Op::Compare(_) => constant.is_some_and(|level| level.unsigned_abs() <= MAX_LEVEL),
                    Op::Load => self.switch_map(inst.args[0]).is_some(),
                    Op::Check(_) => true,
                    _ => false,
                };
                found.extend(inst.args.iter().filter(|_| !is_test));
            }
        }
        found
    }
}
