//! Finds the recurrences among a loop's variables, and which of them are scans.
//!
//! An iteration is a function from a variable's value to its next. A recurrence is a **scan** if those functions lie in a
//! [`Family`] that is closed under composition, and whose members are known from their values at a few **probes**. For
//! `h = 31 * h + a[i]` the probes are 0 and 1, since `f(h) = f(0) + (f(1) - f(0)) * h` for any number of iterations. So a
//! kernel needs only to run the loop's own code from the probes, however that code is written.

use cortado_ir::{BinaryOp, Cond, Math, Op, Type, UnaryOp, Value};

use super::{Influence, Nest};
use crate::edit::Narrowing;

/// The most variables of one linear recurrence, and the most states of a variable that has only a few.
const MAX_COUPLED: usize = 3;
const MAX_STATES: usize = 4;

/// Variables that all depend on each other.
#[derive(Clone)]
pub struct Recurrence {
    pub variables: Vec<Value>,
    /// It depends only on recurrences of lower levels.
    pub level: usize,
    pub family: Option<Family>,
}

#[derive(Clone, PartialEq)]
pub enum Family {
    /// It adds one or nothing.
    Count,
    /// If it `restarts`, an iteration may put another value in the total's place.
    Sum {
        restarts: bool,
    },
    /// The same, of one floating-point term at most, in Java's order. That is no scan until its terms are known.
    OrderedSum {
        restarts: bool,
    },
    /// Linear in integers that wrap around, and perhaps cut down to a range.
    Linear(Option<[i64; 2]>),
    /// Each bit is kept, flipped, set or cleared.
    Bitwise,
    Extreme {
        of: Extreme,
        restarts: bool,
    },
    /// It is assigned or left alone.
    Last,
    /// It is always one of these constants.
    States(Vec<u64>),
    /// It seems to be linear modulo an invariant, or only a sum. That holds for most data, and has to be confirmed.
    Modular {
        modulus: Value,
        is_sum: bool,
    },
}

/// How the greater or the lesser of the variable and a candidate is picked.
#[derive(Clone, Copy, PartialEq)]
pub enum Extreme {
    By(BinaryOp),
    /// The candidate is taken where a comparison of floats has this outcome. That settles ties and NaN.
    Comparing {
        cond: Cond,
        is_variable_first: bool,
        takes_if: bool,
    },
}

impl Extreme {
    pub fn op(self) -> BinaryOp {
        match self {
            Extreme::By(op) => op,
            Extreme::Comparing { is_variable_first, takes_if, .. } if is_variable_first == takes_if => BinaryOp::Max,
            Extreme::Comparing { .. } => BinaryOp::Min,
        }
    }
}

/// What one value on the way to the next iteration does to the variables.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// It only passes them on.
    Choice,
    Restart,
    Add,
    Scale,
    Bits,
    Narrow([i64; 2]),
    Extreme(Extreme),
    Remainder(Value),
    /// The variables decide among its inputs.
    Decision,
    Other,
}

impl Family {
    pub fn describe(&self) -> &'static str {
        match self {
            Family::Count => "count",
            Family::Sum { .. } | Family::OrderedSum { .. } => "sum",
            Family::Linear(_) => "linear recurrence",
            Family::Bitwise => "bit operations",
            Family::Extreme { of, .. } if of.op() == BinaryOp::Max => "maximum",
            Family::Extreme { .. } => "minimum",
            Family::Last => "last value",
            Family::States(_) => "a few states",
            Family::Modular { .. } => "modular arithmetic",
        }
    }
}

impl Nest {
    /// Those of the root, by rising level.
    pub fn recurrences(&self) -> Vec<Recurrence> {
        let variables = self.carried_variables(self.root);
        let influences = variables.iter().map(|&it| self.influence(self.root, [it]));
        let mut feeds: Vec<Vec<_>> =
            influences.map(|it| variables.iter().map(|&other| it.reaches(self.next_of(other))).collect()).collect();
        let all = || 0..variables.len();
        for (by, from, to) in all().flat_map(|by| all().flat_map(move |from| all().map(move |to| (by, from, to)))) {
            feeds[from][to] |= from == to || (feeds[from][by] && feeds[by][to]);
        }
        let (mut order, mut levels, mut found) = (Vec::from_iter(all()), vec![0; variables.len()], Vec::new());
        order.sort_by_key(|&to| all().filter(|&from| feeds[from][to]).count());
        for at in order {
            levels[at] =
                all().filter(|&it| feeds[it][at] && !feeds[at][it]).map(|it| levels[it] + 1).max().unwrap_or(0);
            let own: Vec<_> = all().filter(|&it| feeds[it][at] && feeds[at][it]).map(|it| variables[it]).collect();
            if own[0] == variables[at] {
                found.push(Recurrence { family: self.family(&own), variables: own, level: levels[at] });
            }
        }
        found.sort_by_key(|it| it.level);
        found
    }

    /// What one of the root's variables is in the next iteration.
    pub fn next_of(&self, variable: Value) -> Value {
        self.shape.carried(&self.func, self.root).into_iter().find(|it| it[0] == variable).expect("the root carries it")
            [2]
    }

    pub fn first_of(&self, variable: Value) -> Value {
        self.shape.carried(&self.func, self.root).into_iter().find(|it| it[0] == variable).expect("the root carries it")
            [1]
    }

    /// The values by which some variables reach their next ones, each with what it does.
    fn steps(&self, variables: &[Value]) -> Vec<(Value, Step)> {
        let (own, mut found) = (self.influence(self.root, variables.iter().copied()), Vec::<(Value, Step)>::new());
        let mut work: Vec<_> = variables.iter().map(|&it| self.next_of(it)).collect();
        while let Some(value) = work.pop() {
            if !variables.contains(&value) && found.iter().all(|it| it.0 != value) {
                let (step, inputs) =
                    if own.reaches(value) { self.step(value, &own) } else { (Step::Restart, Vec::new()) };
                found.push((value, step));
                work.extend(inputs);
            }
        }
        found
    }

    /// The values by which a variable reaches its next one.
    pub(super) fn chain_of(&self, variable: Value) -> Vec<Value> {
        self.steps(&[variable]).into_iter().map(|it| it.0).chain([variable]).collect()
    }

    /// Also gives the inputs to go on with.
    fn step(&self, value: Value, own: &Influence) -> (Step, Vec<Value>) {
        use BinaryOp::*;
        let (inst, home) = (&self.func[value], self.shape.homes[value]);
        let reached: Vec<_> = inst.args.iter().copied().filter(|&it| own.reaches(it)).collect();
        let is_first_only = inst.args.first().is_some_and(|&first| reached == [first]);
        let choices = || self.choices(self.root, value).into_iter().map(|it| it.1).collect();
        let step = match inst.op {
            Op::Param if own.joins.contains(&home) || own.blocks.contains(&home) => return (Step::Decision, choices()),
            Op::Select if own.reaches(inst.args[0]) => {
                return self.selection(value, own).unwrap_or_else(|| (Step::Decision, choices()));
            }
            Op::Param | Op::Select => return (Step::Choice, choices()),
            _ if let Some(narrowing) = Narrowing::of(&self.func, value) => Step::Narrow(narrowing.range),
            Op::Binary(Add) if reached.len() == 1 => Step::Add,
            Op::Binary(Sub) if is_first_only => Step::Add,
            Op::Binary(Add | Sub) | Op::Unary(UnaryOp::Neg) => Step::Scale,
            Op::Binary(Mul) if reached.len() == 1 => Step::Scale,
            Op::Binary(Shl) if is_first_only => Step::Scale,
            Op::Binary(And | Or | Xor) if reached.len() == 1 => Step::Bits,
            Op::Binary(op @ (Min | Max)) if reached.len() == 1 => Step::Extreme(Extreme::By(op)),
            Op::Binary(Rem) if is_first_only && self.is_invariant(inst.args[1]) => Step::Remainder(inst.args[1]),
            Op::Convert if inst.ty.is_int() && self.func.ty(inst.args[0]).is_int() => Step::Choice,
            Op::ZeroExtend if self.func.ty(inst.args[0]) == Type::Bool => return (Step::Decision, Vec::new()),
            _ => Step::Other,
        };
        (step, reached)
    }

    /// `current < candidate ? candidate : current` and its kin, perhaps under other conditions.
    fn selection(&self, select: Value, own: &Influence) -> Option<(Step, Vec<Value>)> {
        let (func, &[mut test, yes, no]) = (&self.func, &self.func[select].args[..]) else { return None };
        let (mut takes_if, mut inputs) = (own.reaches(no), Vec::new());
        let (current, candidate) = if takes_if { (no, yes) } else { (yes, no) };
        loop {
            match (func[test].op, &func[test].args[..]) {
                (Op::Unary(UnaryOp::Not), &[opposite]) => (test, takes_if) = (opposite, !takes_if),
                (Op::Binary(BinaryOp::And | BinaryOp::Or), &[x, y]) if own.reaches(x) != own.reaches(y) => {
                    test = if own.reaches(x) { x } else { y };
                    inputs.push(candidate);
                }
                (Op::Compare(cond @ (Cond::Lt | Cond::Le)), &[x, y])
                    if [x, y] == [current, candidate] || [y, x] == [current, candidate] =>
                {
                    let extreme = Extreme::Comparing { cond, is_variable_first: x == current, takes_if };
                    let extreme = if func.ty(x).is_int() { Extreme::By(extreme.op()) } else { extreme };
                    inputs.push(current);
                    return (!own.reaches(candidate)).then_some((Step::Extreme(extreme), inputs));
                }
                _ => return None,
            }
        }
    }

    fn family(&self, variables: &[Value]) -> Option<Family> {
        let (func, ty, steps) = (&self.func, self.func.ty(variables[0]), self.steps(variables));
        let has = |wanted: fn(Step) -> bool| steps.iter().any(|it| wanted(it.1));
        let has_only = |wanted: &dyn Fn(Step) -> bool| {
            steps.iter().all(|it| matches!(it.1, Step::Choice | Step::Restart) || wanted(it.1))
        };
        let (restarts, is_single) = (has(|it| it == Step::Restart), variables.len() == 1);
        let is_one_type = steps.iter().all(|it| func.ty(it.0) == ty) && variables.iter().all(|&it| func.ty(it) == ty);
        let keeps_low_bits = ty.is_int() && (is_one_type || (is_single && ty == Type::I32));
        let narrowings: Vec<_> =
            steps.iter().filter_map(|it| if let Step::Narrow(range) = it.1 { Some(range) } else { None }).collect();
        let extreme = steps.iter().find_map(|it| if let Step::Extreme(extreme) = it.1 { Some(extreme) } else { None });
        Some(match () {
            () if !ty.is_number() || variables.len() > MAX_COUPLED => return None,
            () if is_single && is_one_type && has_only(&|_| false) => Family::Last,
            () if is_single && ty.is_float() && has_only(&|it| it == Step::Add) => {
                let is_exact = steps.iter().any(|it| it.1 == Step::Add && func[it.0].math == Math::Exact);
                let is_ordered = is_exact && self.adds_once(&steps);
                if is_ordered {
                    Family::OrderedSum { restarts }
                } else {
                    (!is_exact).then_some(Family::Sum { restarts })?
                }
            }
            () if is_single && keeps_low_bits && !restarts && has_only(&|it| it == Step::Add) => {
                let adds_one = steps.iter().all(|it| {
                    it.1 != Step::Add
                        || (func[it.0].op == Op::Binary(BinaryOp::Add) && func.int(func[it.0].args[1]) == Some(1))
                });
                if adds_one && self.adds_once(&steps) { Family::Count } else { Family::Sum { restarts } }
            }
            () if keeps_low_bits && has_only(&|it| matches!(it, Step::Add | Step::Scale)) => Family::Linear(None),
            () if is_single
                && ty.is_int()
                && is_one_type
                && has_only(&|it| matches!(it, Step::Bits | Step::Narrow([0, _]))) =>
            {
                Family::Bitwise
            }
            () if let Some(&range) = narrowings.first()
                && is_single
                && keeps_low_bits
                && has_only(&|it| matches!(it, Step::Add | Step::Scale) || it == Step::Narrow(range))
                && self.ends_within(variables[0], &steps, range) =>
            {
                Family::Linear(Some(range))
            }
            () if let Some(of) = extreme
                && is_single
                && is_one_type
                && has_only(&|it| it == Step::Extreme(of)) =>
            {
                Family::Extreme { of, restarts }
            }
            () if !is_single || !ty.is_int() => return None,
            () if has_only(&|it| it == Step::Decision)
                && is_one_type
                && let Some(states) = self.states(variables[0], &steps) =>
            {
                Family::States(states)
            }
            () if has_only(&|it| matches!(it, Step::Add | Step::Scale | Step::Remainder(_) | Step::Decision)) => {
                Family::Modular { modulus: self.modulus(&steps)?, is_sum: !restarts && !has(|it| it == Step::Scale) }
            }
            () => return None,
        })
    }

    /// Whether no path through an iteration has two additions, nor one after a restart that the probes could not tell.
    fn adds_once(&self, steps: &[(Value, Step)]) -> bool {
        let step_of = |value: Value| steps.iter().find(|it| it.0 == value).map(|it| it.1);
        steps.iter().filter(|it| it.1 == Step::Add).all(|&(add, _)| {
            let (mut seen, mut work) = (Vec::new(), self.func[add].args.to_vec());
            while let Some(value) = work.pop() {
                match step_of(value) {
                    Some(Step::Add) => return false,
                    Some(Step::Choice) if !seen.contains(&value) => {
                        seen.push(value);
                        work.extend(self.inputs_of_choice(value));
                    }
                    _ => {}
                }
            }
            true
        })
    }

    fn inputs_of_choice(&self, value: Value) -> Vec<Value> {
        if self.func[value].op == Op::Convert {
            self.func[value].args.to_vec()
        } else {
            self.choices(self.root, value).into_iter().map(|it| it.1).collect()
        }
    }

    /// Whether every next value that is not the variable itself has been cut down to a range, or is a constant in it.
    fn ends_within(&self, variable: Value, steps: &[(Value, Step)], [least, most]: [i64; 2]) -> bool {
        let (mut seen, mut work) = (vec![variable], vec![self.next_of(variable)]);
        while let Some(value) = work.pop() {
            match steps.iter().find(|it| it.0 == value && !seen.contains(&value)).map(|it| it.1) {
                Some(Step::Choice) => work.extend(self.inputs_of_choice(value)),
                None | Some(Step::Narrow(_)) => {}
                Some(_) if self.func.int(value).is_some_and(|it| (least..=most).contains(&it)) => {}
                Some(_) => return false,
            }
            seen.push(value);
        }
        true
    }

    fn states(&self, variable: Value, steps: &[(Value, Step)]) -> Option<Vec<u64>> {
        let mut states = self.func.bits(self.first_of(variable)).map_or(vec![0, 1], |it| vec![it]);
        for &(value, step) in steps {
            match (step, self.func[value].op) {
                (_, Op::ZeroExtend) if self.func.ty(self.func[value].args[0]) == Type::Bool => states.extend([0, 1]),
                (Step::Restart, _) => states.push(self.func.bits(value)?),
                _ => {}
            }
        }
        states.sort_unstable();
        states.dedup();
        let is_plain = self.shape.loops[self.root].children.is_empty()
            && self.instructions().all(|it| self.func[it.1].op != Op::NewArray);
        (is_plain && states.len() <= MAX_STATES).then_some(states)
    }

    /// The one divisor of some steps, or what they take away from a sum that has reached it.
    fn modulus(&self, steps: &[(Value, Step)]) -> Option<Value> {
        let func = &self.func;
        let subtracted = |&(value, step): &(Value, Step)| match (step, func[value].op) {
            (Step::Remainder(divisor), _) => Some(divisor),
            (Step::Decision, Op::Select)
                if matches!(func[func[value].args[0]].op, Op::Compare(Cond::Lt | Cond::Le)) =>
            {
                let gap = self.poly(func[value].args[1]).minus(&self.poly(func[value].args[2]));
                let is_gap =
                    |&it: &Value| self.is_invariant(it) && [gap.scaled(-1), gap.clone()].contains(&self.poly(it));
                func[func[value].args[0]].args.iter().copied().find(is_gap)
            }
            _ => None,
        };
        let all: Vec<_> = steps.iter().filter_map(subtracted).collect();
        all.first().copied().filter(|&first| all.iter().all(|&it| self.poly(it) == self.poly(first)))
    }
}
