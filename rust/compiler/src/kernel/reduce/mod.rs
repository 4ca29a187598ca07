//! Reductions: each thread carries its own state, each block combines its threads', a second kernel combines the
//! blocks', and the host combines that with the variables' first values. The order is fixed by the launch's shape,
//! so a reassociated float sum repeats from run to run.

mod blocks;
mod ordinals;

use cortado_ir::{BinaryOp, Builder, Cond, Op, Type, Value};

use super::Draft;
use super::pieces::{from_number, to_number};
use crate::analysis::{Combine, Nest, Reduction};

/// The ordinal of a variable that no iteration has assigned.
pub(super) const NEVER: i64 = -1;

/// The layout of what a thread carries: each reduction's variables and then, unless it folds, the ordinal of the
/// iteration that assigned them.
#[derive(Clone)]
pub struct State {
    parts: Vec<(Combine, Vec<Type>)>,
}

impl State {
    pub fn new(nest: &Nest, reductions: &[Reduction]) -> State {
        let part = |reduction: &Reduction| {
            let ordinal = (!matches!(reduction.combine, Combine::Fold(_))).then_some(Type::I64);
            (reduction.combine, reduction.params.iter().map(|&param| nest.func.ty(param)).chain(ordinal).collect())
        };
        State { parts: reductions.iter().map(part).collect() }
    }

    pub(super) fn types(&self) -> Vec<Type> {
        self.parts.iter().flat_map(|(_, types)| types).copied().collect()
    }

    /// The state that changes nothing it is combined with.
    pub(super) fn neutral(&self, b: &mut Builder) -> Vec<Value> {
        let mut state = Vec::new();
        for (combine, types) in &self.parts {
            if let Combine::Fold(op) = *combine {
                state.push(identity(b, op, types[0]));
            } else {
                state.extend(types[..types.len() - 1].iter().map(|&ty| b.func.constant(ty, 0)));
                state.push(b.i64(NEVER));
            }
        }
        state
    }

    /// Cuts a state into each reduction's part.
    fn split<'v>(&self, mut state: &'v [Value]) -> impl Iterator<Item = (Combine, &'v [Value])> {
        self.parts.iter().map(move |(combine, types)| {
            let (part, rest) = state.split_at(types.len());
            state = rest;
            (*combine, part)
        })
    }

    pub(super) fn combine(&self, b: &mut Builder, left: &[Value], right: &[Value]) -> Vec<Value> {
        let mut combined = Vec::new();
        for ((combine, x), (_, y)) in self.split(left).zip(self.split(right)) {
            let [x_at, y_at] = [x, y].map(|part| part[part.len() - 1]);
            let takes_right = match combine {
                Combine::Fold(op) => {
                    combined.push(b.binary(op, x[0], y[0]));
                    continue;
                }
                Combine::Last => b.compare(Cond::Lt, x_at, y_at),
                Combine::Best { greatest, strict } => {
                    let less = |b: &mut Builder, x, y, swap| {
                        if swap { b.compare(Cond::Lt, y, x) } else { b.compare(Cond::Lt, x, y) }
                    };
                    let (better, equal) = (less(b, x[0], y[0], !greatest), b.compare(Cond::Eq, x[0], y[0]));
                    let preferred = less(b, x_at, y_at, strict);
                    let (unopposed, assigned) =
                        (b.compare_with(Cond::Eq, x_at, NEVER), b.compare_with(Cond::Ne, y_at, NEVER));
                    let wins_tie = b.and(equal, preferred);
                    let wins = [better, unopposed].into_iter().fold(wins_tie, |any, it| b.or(any, it));
                    b.and(assigned, wins)
                }
            };
            combined.extend(x.iter().zip(y).map(|(&x, &y)| b.select(takes_right, y, x)));
        }
        combined
    }
}

/// The value that an operation leaves alone.
pub fn identity(b: &mut Builder, op: BinaryOp, ty: Type) -> Value {
    let most = if ty == Type::I32 { i32::MAX.into() } else { i64::MAX };
    let (whole, real) = match op {
        BinaryOp::Mul => (1, 1.0),
        BinaryOp::And => (-1, f64::NAN),
        BinaryOp::Min => (most, f64::INFINITY),
        BinaryOp::Max => (!most, f64::NEG_INFINITY),
        _ => (0, -0.0),
    };
    let value = if ty.is_float() { b.func.constant(Type::F64, f64::to_bits(real)) } else { b.i64(whole) };
    b.convert(ty, value)
}

/// The bits of a number or a condition as an `I64`, so that one `long[]` holds a state of any types.
pub fn to_word(b: &mut Builder, value: Value) -> Value {
    match b.func.ty(value) {
        Type::F32 => {
            let bits = b.op(Op::Bitcast, Type::I32, &[value]);
            b.convert(Type::I64, bits)
        }
        Type::F64 => b.op(Op::Bitcast, Type::I64, &[value]),
        _ => {
            let number = to_number(b, value);
            b.convert(Type::I64, number)
        }
    }
}

pub fn from_word(b: &mut Builder, ty: Type, word: Value) -> Value {
    if ty == Type::Bool {
        return from_number(b, ty, word);
    }
    let bits = b.convert(if matches!(ty, Type::I32 | Type::F32) { Type::I32 } else { Type::I64 }, word);
    if ty.is_float() { b.op(Op::Bitcast, ty, &[bits]) } else { bits }
}

impl Draft<'_> {
    /// Gives `finish` its parameters. Gives the state of a thread that has nothing to add, and the state in the
    /// root's header.
    pub(super) fn carry_reductions(&mut self) -> (Vec<Value>, Vec<Value>) {
        let (nest, layout) = (self.nest, State::new(self.nest, self.spec.reductions));
        let (header, preheader) = (nest.shape.header(nest.root), nest.shape.preheader(nest.root));
        let mut state = Vec::new();
        for reduction in self.spec.reductions {
            state.extend(&reduction.params);
            if let Combine::Fold(op) = reduction.combine {
                let param = reduction.params[0];
                let at =
                    self.func[header].params.iter().position(|&it| it == param).expect("a parameter of the header");
                let nothing = identity(&mut Builder::at(&mut self.func, preheader), op, nest.func.ty(param));
                self.func[preheader].end.edges_mut()[0].args[at] = nothing;
            } else {
                state.push(self.track_ordinal(reduction));
            }
        }
        layout.types().into_iter().for_each(|ty| _ = self.func.add_param(self.finish, ty));
        (layout.neutral(&mut Builder::at(&mut self.func, self.start)), state)
    }
}
