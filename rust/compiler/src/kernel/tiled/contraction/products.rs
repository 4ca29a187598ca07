//! Reads a contraction as sums of plain products, which tensor cores can add up under fast math, or
//! exactly if they are integers.
//!
//! `if (k < i) t += alpha * a[i][k] * b[k][j]` adds one product, of `b[k][j]` and of `k < i ? alpha * a[i][k] : 0`. That
//! differs from Java where a masked factor meets an infinity, so a sum that is not finite is computed again as written.

use cortado_ir::{BinaryOp, Elem, Op, Type, UnaryOp, Value};

use super::bounds::bounds;
use super::{Contraction, Operand, STATE};
use crate::edit::fits;
use crate::kernel::tiled::Space;
use crate::kernel::tiled::limits::conjuncts;

/// More would leave no registers for their fragments.
const MAX_TERMS: usize = 4;

#[derive(Clone)]
pub struct Products {
    pub ty: Type,
    pub operands: Vec<Operand>,
    /// For each variable, the x and the y operand of each product that it adds.
    pub terms: Vec<Vec<[usize; 2]>>,
}

#[derive(Clone, Default)]
struct Term {
    factors: Vec<Value>,
    masks: Vec<(Value, bool)>,
    is_negated: bool,
}

struct Reader<'a> {
    space: &'a Space,
    of: &'a Contraction,
    variable: Value,
}

impl Products {
    pub fn of(space: &Space, of: &Contraction) -> Option<Products> {
        let ty = space.nest.func.ty(*of.chain.variables.first()?);
        let mut products = Products { ty, operands: Vec::new(), terms: Vec::new() };
        for (&variable, &next) in of.chain.variables.iter().zip(&of.chain.nexts) {
            let terms = Reader { space, of, variable }.added(next).filter(|_| space.nest.func.ty(variable) == ty)?;
            let pairs = terms.iter().map(|term| products.pair(of, term)).collect::<Option<_>>()?;
            products.terms.push(pairs);
        }
        let count = products.terms.concat().len();
        (of.totals.is_some() && (1..=MAX_TERMS).contains(&count)).then_some(products)
    }

    fn pair(&mut self, of: &Contraction, term: &Term) -> Option<[usize; 2]> {
        let mut operand = |side: usize| {
            let is_own = |value: Value| of.side_of(value) == Some(side);
            let factors: Vec<_> = term.factors.iter().copied().filter(|&it| is_own(it)).collect();
            let masks = term.masks.iter().copied().filter(|it| is_own(it.0)).collect();
            let operand = (!factors.is_empty()).then_some(Operand {
                factors,
                masks,
                is_negated: term.is_negated && side == 0,
                side,
            })?;
            Some(self.operands.iter().position(|it| *it == operand).unwrap_or_else(|| {
                self.operands.push(operand);
                self.operands.len() - 1
            }))
        };
        Some([operand(0)?, operand(1)?])
    }

    /// Whether they are floats or doubles, with no factor that is an integer.
    pub fn are_floating(&self, space: &Space) -> bool {
        self.ty.is_float()
            && self.operands.iter().flat_map(|it| &it.factors).all(|&it| space.nest.func.ty(it) == self.ty)
    }

    /// Whether an operand must be split into two parts. A half, a bfloat16 or a byte has no more bits than TF32.
    pub fn is_split(&self, space: &Space, operand: &Operand) -> bool {
        let (func, inst) = (&space.nest.func, &space.nest.func[operand.factors[0]]);
        let is_short = |bits: Value| match func[bits].op {
            Op::Unary(UnaryOp::FromHalf) => true,
            Op::Binary(BinaryOp::Shl) => func.int(func[bits].args[1]).is_some_and(|count| count & 31 >= 13),
            _ => false,
        };
        let is_exact = match inst.op {
            Op::Bitcast => is_short(inst.args[0]),
            Op::Convert => func.ty(inst.args[0]) == Type::I32 && fits(func, inst.args[0], Elem::Byte),
            _ => false,
        };
        self.ty == Type::F32 && !(operand.factors.len() == 1 && is_exact)
    }

    /// Whether a sum that is not finite may be one that Java would not give.
    pub fn needs_review(&self, space: &Space) -> bool {
        self.operands.iter().any(|it| !it.masks.is_empty() || it.factors.len() > 1 || self.is_split(space, it))
    }
}

impl Reader<'_> {
    fn operation(&self, value: Value) -> (Op, &[Value], bool) {
        let inst = &self.space.nest.func[self.space.merges.get(&value).copied().unwrap_or(value)];
        (inst.op, &inst.args, inst.is_fast() || inst.ty.is_int())
    }

    /// What a value adds to the variable. None unless it is the variable plus some products.
    fn added(&self, value: Value) -> Option<Vec<Term>> {
        let is_carried = |value: Value| self.of.dependence(value) & STATE != 0;
        let parts = match self.operation(value) {
            _ if value == self.variable => return Some(Vec::new()),
            (Op::Select, &[condition, yes, no], _) => {
                [self.under(condition, true, self.added(yes)?)?, self.under(condition, false, self.added(no)?)?]
            }
            (Op::Binary(BinaryOp::Add), &[x, y], true) if is_carried(y) => [self.added(y)?, self.summands(x)?],
            (Op::Binary(BinaryOp::Add), &[x, y], true) => [self.added(x)?, self.summands(y)?],
            (Op::Binary(BinaryOp::Sub), &[x, y], true) => [self.added(x)?, negated(self.summands(y)?)],
            (Op::Fma, &[x, y, total], true) => [self.added(total)?, self.product(&[x, y])?],
            _ => return None,
        };
        Some(parts.concat()).filter(|terms| terms.len() <= MAX_TERMS)
    }

    fn under(&self, condition: Value, truth: bool, mut terms: Vec<Term>) -> Option<Vec<Term>> {
        let is_one_sided = |value: Value| self.of.side_of(value).is_some();
        let masks = conjuncts(self.space, condition, truth, &is_one_sided);
        terms.iter_mut().for_each(|term| term.masks.extend(&masks));
        (terms.is_empty() || masks.iter().all(|it| is_one_sided(it.0))).then_some(terms)
    }

    fn summands(&self, value: Value) -> Option<Vec<Term>> {
        let func = &self.space.nest.func;
        match self.operation(value) {
            _ if self.of.side_of(value).is_some() => None,
            (Op::Binary(BinaryOp::Add), &[x, y], true) => Some([self.summands(x)?, self.summands(y)?].concat()),
            (Op::Binary(BinaryOp::Sub), &[x, y], true) => {
                Some([self.summands(x)?, negated(self.summands(y)?)].concat())
            }
            (Op::Unary(UnaryOp::Neg), &[x], _) => self.summands(x).map(negated),
            (Op::Binary(BinaryOp::Mul), factors, true) => self.product(factors),
            // An integer that has not wrapped is the same sum of products in floats.
            (Op::Convert, &[x], _) if func.ty(value) == Type::F32 && bounds(func, x).is_some() => self.summands(x),
            _ => None,
        }
    }

    /// At most one factor is a sum, over whose terms the others are distributed.
    fn product(&self, factors: &[Value]) -> Option<Vec<Term>> {
        let (plain, others): (Vec<_>, Vec<_>) = factors.iter().partition(|&&it| self.of.side_of(it).is_some());
        let mut terms = vec![Term::default()];
        for other in others {
            let own = self.summands(other).filter(|it| it.len() == 1 || terms.len() == 1)?;
            let times = |(x, y): (&Term, &Term)| Term {
                factors: [&x.factors[..], &y.factors].concat(),
                masks: Vec::new(),
                is_negated: x.is_negated != y.is_negated,
            };
            terms = terms.iter().flat_map(|x| own.iter().map(move |y| (x, y))).map(times).collect();
        }
        terms.iter_mut().for_each(|term| term.factors.extend(&plain));
        Some(terms)
    }
}

fn negated(mut terms: Vec<Term>) -> Vec<Term> {
    terms.iter_mut().for_each(|term| term.is_negated = !term.is_negated);
    terms
}
