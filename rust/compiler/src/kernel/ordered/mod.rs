//! Floating-point totals in Java's order, in parallel.
//!
//! Rounding makes `(a + b) + c` differ from `a + (b + c)`, so the terms of a total cannot simply be shared among
//! threads. They can still be *computed* by any threads, and most of the adding can be done ahead of time:
//!
//! - While a total stays within one **binade** (one sign and exponent), what a run of terms adds to it depends only on
//!   whether its last bit is odd. A [`summary`] records that, and summaries compose.
//! - A rough prefix sum predicts the binade at each run, so all runs are summarised at once.
//! - One walk then goes through the runs with the true total. It applies a summary where that fits, and otherwise adds
//!   the run's terms one by one. A wrong prediction costs only time.
//!
//! [`block`] does this for one tile of terms at a time, and [`device`] for all the tiles of a long total. Updates such
//! as `bins[k] += x` are sorted stably by their element ([`partition`]), which makes one total of each ([`segments`]).

pub mod block;
pub mod device;
pub mod offsets;
pub mod partition;
pub mod running;
pub mod segments;
mod summary;

use cortado_ir::{Op, Type};

use super::script::{Expr, Script};
use crate::classify::{Operation, Step};

/// A step's operands other than the total.
pub type Term<'s> = Vec<Expr<'s>>;

impl Step {
    /// The total after one term.
    fn apply<'s>(self, total: Expr<'s>, term: &[Expr<'s>]) -> Expr<'s> {
        let wide = total.to(self.term);
        let result = match self.operation {
            Operation::Add => wide + term[0],
            Operation::Multiply => wide * term[0],
            Operation::FusedAdd => total.script().op(Op::Fma, self.term, &[term[0], term[1], wide]),
        };
        result.to(self.total)
    }

    /// About what a term adds.
    fn estimate<'s>(self, term: &[Expr<'s>]) -> Expr<'s> {
        if self.operation == Operation::FusedAdd { term[0] * term[1] } else { term[0] }
    }

    /// The term itself if `counts`, and otherwise one that changes no total.
    fn or_nothing<'s>(self, counts: Expr<'s>, term: Term<'s>) -> Term<'s> {
        let s = counts.script();
        term.into_iter().zip(self.identity()).map(|(it, bits)| counts.select(it, s.constant(self.term, bits))).collect()
    }

    /// Reads a term that a kernel has recorded, in the form that [`super::record`] describes.
    pub fn recorded<'s>(self, s: &'s Script, terms: Expr<'s>, position: Expr<'s>) -> Term<'s> {
        let ty = super::script::twin(self.term);
        let operand = |(at, identity): (i32, u64)| {
            let stored = s.op(Op::LoadConstant, ty, &[terms, position * self.operands() + at]);
            (stored ^ s.constant(ty, identity)).reinterpret()
        };
        (0..).zip(self.identity()).map(operand).collect()
    }
}

fn bytes(ty: Type) -> i32 {
    ty.storage().expect("a number").bytes() as i32
}
