//! What a run of iterations does to the variables of some scans.
//!
//! A **summary** is the variables' values after the run, from each probe of their family in turn. Applying it gives their
//! values from any start, and so applying one summary to each part of another composes the two.

use cortado_ir::{BinaryOp, Cond, Op, Type, UnaryOp, Value};

use crate::analysis::{Extreme, Family};
use crate::kernel::identity;
use crate::kernel::script::{Expr, Script};

/// The variables of one recurrence.
#[derive(Clone)]
pub struct Scanned {
    pub variables: Vec<Value>,
    pub ty: Type,
    pub family: Family,
}

impl Scanned {
    /// The summary of no iterations.
    pub fn probes<'s>(&self, s: &'s Script) -> Vec<Expr<'s>> {
        let (ty, count) = (self.ty, self.variables.len());
        let (bits, nothing) = (|bits: u64| s.constant(ty, bits), |op| s.wrap(s.build(|b| identity(b, op, ty))));
        let nan = || s.double(f64::NAN).to(ty);
        match &self.family {
            Family::Sum { restarts: true } => vec![nothing(BinaryOp::Add), nan()],
            Family::Count | Family::Sum { .. } | Family::Modular { is_sum: true, .. } => vec![nothing(BinaryOp::Add)],
            Family::Linear(_) | Family::Modular { .. } | Family::Last => {
                (0..=count).flat_map(|probe| (1..=count).map(move |at| bits((at == probe).into()))).collect()
            }
            Family::Bitwise => vec![bits(0), bits(u64::MAX)],
            Family::Extreme { of, restarts } => {
                let opposite = if of.op() == BinaryOp::Max { BinaryOp::Min } else { BinaryOp::Max };
                let further = (*restarts || ty.is_float()).then(|| nothing(opposite));
                [nothing(of.op())].into_iter().chain(further).chain(ty.is_float().then(nan)).collect()
            }
            Family::States(states) => states.iter().map(|&it| bits(it)).collect(),
            Family::OrderedSum { .. } => unreachable!("its terms are recorded first"),
        }
    }

    fn apply<'s>(&self, summary: &[Expr<'s>], values: &[Expr<'s>]) -> Vec<Expr<'s>> {
        let (s, value, first) = (values[0].script(), values[0], summary[0]);
        let is_nan = |it: Expr<'s>| it.is_not(it);
        vec![match &self.family {
            Family::Sum { restarts: true } => is_nan(summary[1]).select(value + first, first),
            Family::Count | Family::Sum { .. } | Family::OrderedSum { .. } => value + first,
            Family::Linear(range) => {
                let (bases, moved) = summary.split_at(values.len());
                let column = |(at, &base): (usize, &Expr<'s>)| {
                    let sum = moved
                        .chunks(values.len())
                        .zip(values)
                        .fold(base, |sum, (probed, &value)| sum + (probed[at] - base) * value);
                    range.map_or(sum, |range| narrow(sum, range))
                };
                return bases.iter().enumerate().map(column).collect();
            }
            Family::Bitwise => first ^ (value & (first ^ summary[1])),
            Family::Last => first.to_word().is(summary[1].to_word()).select(first, value),
            Family::Extreme { of, .. } => {
                let picked = match *of {
                    Extreme::By(op) => value.binary(op, first),
                    Extreme::Comparing { cond, is_variable_first, takes_if } => {
                        let holds =
                            if is_variable_first { value.compare(cond, first) } else { first.compare(cond, value) };
                        if takes_if { holds.select(first, value) } else { holds.select(value, first) }
                    }
                };
                // Only a restart can move the variable from the far end.
                let picked = summary.get(1).map_or(picked, |far| far.is(self.probes(s)[1]).select(picked, first));
                summary.get(2).map_or(picked, |&from_nan| is_nan(value).select(from_nan, picked))
            }
            Family::States(_) => self
                .probes(s)
                .into_iter()
                .zip(summary)
                .fold(first, |found, (state, &it)| value.is(state).select(it, found)),
            Family::Modular { modulus, .. } => {
                let [modulus, value, first] = [s.wrap(*modulus), value, first].map(|it| it.to(Type::I64));
                let reduced = |it: Expr<'s>| it.lt(modulus).select(it, it - modulus);
                let factor = summary.get(1).map(|it| reduced(it.to(Type::I64) - first + modulus));
                factor.map_or_else(|| reduced(value + first), |factor| (factor * value + first) % modulus).to(self.ty)
            }
        }]
    }

    /// Keeps what a wrong guess has probed within the family, so that summaries still compose in any grouping.
    fn tame<'s>(&self, probed: Expr<'s>) -> Expr<'s> {
        let Family::Modular { modulus, .. } = self.family else { return probed };
        probed.to(Type::I64).compare(Cond::LtUnsigned, probed.script().wrap(modulus).to(Type::I64)).select(probed, 0)
    }
}

fn narrow(value: Expr, [least, most]: [i64; 2]) -> Expr {
    let (s, ty) = (value.script(), value.ty());
    let cast = if most == i8::MAX.into() { UnaryOp::ToByte } else { UnaryOp::ToShort };
    if least == 0 { value & s.constant(ty, most as u64) } else { s.op(Op::Unary(cast), ty, &[value]) }
}

/// Recurrences that do not depend on each other, and are scanned together. Their summaries lie end to end.
#[derive(Clone)]
pub struct Stage(pub Vec<Scanned>);

impl Stage {
    pub fn variables(&self) -> Vec<Value> {
        self.0.iter().flat_map(|it| it.variables.clone()).collect()
    }

    /// Whether the order of its summaries makes no difference.
    pub fn commutes(&self) -> bool {
        self.0.iter().all(|it| match it.family {
            Family::Count | Family::Sum { restarts: false } => true,
            Family::Extreme { restarts, .. } => !restarts && !it.ty.is_float(),
            _ => false,
        })
    }

    pub fn nothing<'s>(&self, s: &'s Script) -> Vec<Expr<'s>> {
        self.0.iter().flat_map(|it| it.probes(s)).collect()
    }

    fn parts<'a, 's>(&self, mut summary: &'a [Expr<'s>]) -> Vec<&'a [Expr<'s>]> {
        let s = summary[0].script();
        self.0.iter().map(|it| summary.split_off(..it.probes(s).len()).expect("it has every part")).collect()
    }

    /// Of one iteration, which `run` takes from some values of the variables to the next.
    pub fn summarise<'s>(&self, s: &'s Script, run: impl Fn(&[Expr<'s>]) -> Vec<Expr<'s>>) -> Vec<Expr<'s>> {
        let probes: Vec<_> = self.0.iter().map(|it| it.probes(s)).collect();
        let chunks: Vec<Vec<_>> =
            self.0.iter().zip(&probes).map(|(it, probes)| probes.chunks(it.variables.len()).collect()).collect();
        let start = |nth: usize| chunks.iter().flat_map(|it| it[nth.min(it.len() - 1)].to_vec()).collect::<Vec<_>>();
        let probed: Vec<_> = (0..chunks.iter().map(Vec::len).max().unwrap_or(0)).map(|nth| run(&start(nth))).collect();
        let (mut summary, mut at) = (Vec::new(), 0);
        for (scanned, own) in self.0.iter().zip(&chunks) {
            let range = at..at + scanned.variables.len();
            summary.extend(probed[..own.len()].iter().flat_map(|it| &it[range.clone()]).map(|&it| scanned.tame(it)));
            at = range.end;
        }
        summary
    }

    pub fn apply<'s>(&self, summary: &[Expr<'s>], mut values: &[Expr<'s>]) -> Vec<Expr<'s>> {
        let each = self.0.iter().zip(self.parts(summary));
        each.flat_map(|(it, own)| it.apply(own, values.split_off(..it.variables.len()).expect("each has its values")))
            .collect()
    }

    pub fn compose<'s>(&self, first: &[Expr<'s>], then: &[Expr<'s>]) -> Vec<Expr<'s>> {
        let each = self.0.iter().zip(self.parts(first)).zip(self.parts(then));
        each.flat_map(|((it, first), then)| {
            first.chunks(it.variables.len()).flat_map(move |probed| it.apply(then, probed))
        })
        .collect()
    }
}
