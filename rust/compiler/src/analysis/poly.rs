//! Subscripts as polynomials modulo 2^32: linear in what a nest changes, with coefficients that it does not.

use cortado_ir::{BinaryOp, Builder, Type, Value, Values};

use crate::loops::LoopId;

/// A longer polynomial is no use to the analyses, and is treated as an unknown value.
const MAX_TERMS: usize = 24;
const MAX_DEGREE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Var {
    /// The number of iterations that a loop has completed.
    Counter(LoopId),
    /// A value that the nest computes in some other way.
    Value(Value),
}

/// A product of at most one variable and some invariant values, in order.
type Product = (Option<Var>, Values);

/// Products in order, each with a factor that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Poly(Vec<(Product, i32)>);

impl FromIterator<(Product, i32)> for Poly {
    fn from_iter<I: IntoIterator<Item = (Product, i32)>>(terms: I) -> Poly {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|(product, factor), (kept, sum)| {
            let is_alike = product == kept;
            *sum = if is_alike { sum.wrapping_add(*factor) } else { *sum };
            is_alike
        });
        terms.retain(|&(_, factor)| factor != 0);
        Poly(terms)
    }
}

impl Poly {
    pub fn constant(value: i32) -> Poly {
        Poly::from_iter([((None, Values::new()), value)])
    }

    pub fn invariant(value: Value) -> Poly {
        Poly(vec![((None, Values::from_slice(&[value])), 1)])
    }

    pub fn var(var: Var) -> Poly {
        Poly(vec![((Some(var), Values::new()), 1)])
    }

    fn terms_times(&self, by: i32) -> impl Iterator<Item = (Product, i32)> {
        self.0.iter().map(move |((var, values), factor)| ((*var, Values::from_slice(values)), factor.wrapping_mul(by)))
    }

    pub fn plus(&self, other: &Poly) -> Poly {
        self.terms_times(1).chain(other.terms_times(1)).collect()
    }

    pub fn minus(&self, other: &Poly) -> Poly {
        self.terms_times(1).chain(other.terms_times(-1)).collect()
    }

    pub fn scaled(&self, by: i32) -> Poly {
        self.terms_times(by).collect()
    }

    /// None if the product is not linear.
    pub fn times(&self, other: &Poly) -> Option<Poly> {
        let product = (self.is_invariant() || other.is_invariant()).then(|| self.product(other))?;
        product.0.iter().all(|((_, values), _)| values.len() <= MAX_DEGREE).then_some(product)
    }

    fn product(&self, other: &Poly) -> Poly {
        let pairs = self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b)));
        let multiply = |(((x, xs), a), ((y, ys), b)): (&(Product, i32), &(Product, i32))| {
            let mut values: Values = xs.iter().chain(ys).copied().collect();
            values.sort_unstable();
            ((x.or(*y), values), a.wrapping_mul(*b))
        };
        pairs.map(multiply).collect()
    }

    pub fn is_manageable(&self) -> bool {
        self.0.len() <= MAX_TERMS
    }

    pub fn vars(&self) -> Vec<Var> {
        let mut vars: Vec<_> = self.0.iter().filter_map(|((var, _), _)| *var).collect();
        vars.dedup();
        vars
    }

    /// The values from outside the nest that it is made of.
    pub fn invariants(&self) -> impl Iterator<Item = Value> {
        self.0.iter().flat_map(|((_, values), _)| values.iter().copied())
    }

    /// Each product of invariant values that stands without a variable, and its factor.
    pub fn monomials(&self) -> impl Iterator<Item = (&[Value], i32)> {
        self.0.iter().filter(|it| it.0.0.is_none()).map(|((_, values), factor)| (&values[..], *factor))
    }

    pub fn is_invariant(&self) -> bool {
        self.0.iter().all(|((var, _), _)| var.is_none())
    }

    fn part(&self, of: Option<Var>) -> Poly {
        let terms = self.0.iter().filter(|((var, _), _)| *var == of);
        Poly(terms.map(|((_, values), factor)| ((None, values.clone()), *factor)).collect())
    }

    pub fn coefficient(&self, var: Var) -> Poly {
        self.part(Some(var))
    }

    /// A variable times its coefficient.
    pub fn term(&self, var: Var) -> Poly {
        Poly(self.terms_times(1).filter(|((own, _), _)| *own == Some(var)).collect())
    }

    /// What this is an invariant times, if each of its parts is a constant multiple of that.
    pub fn quotient(&self, divisor: &Poly) -> Option<Poly> {
        let ((product, unit), parts) = (divisor.0.last()?, self.vars().into_iter().map(Some).chain([None]));
        let of_part = |var: Option<Var>| {
            let part = self.part(var);
            let times = part.0.iter().find(|it| it.0 == *product).map_or(Some(0), |it| it.1.checked_div(*unit))?;
            (divisor.scaled(times) == part).then_some(((var, Values::new()), times))
        };
        parts.map(of_part).collect()
    }

    /// The terms with no variable.
    pub fn base(&self) -> Poly {
        self.part(None)
    }

    /// The terms with a variable.
    pub fn varying(&self) -> Poly {
        Poly(self.terms_times(1).filter(|((var, _), _)| var.is_some()).collect())
    }

    pub fn as_constant(&self) -> Option<i32> {
        let constant = self.constant_term();
        (self.0.len() == usize::from(constant != 0)).then_some(constant)
    }

    pub fn constant_term(&self) -> i32 {
        self.0.first().filter(|((var, values), _)| var.is_none() && values.is_empty()).map_or(0, |term| term.1)
    }

    /// Puts an invariant polynomial in the place of each variable.
    pub fn substituted(&self, value_of: impl Fn(Var) -> Poly) -> Poly {
        let term = |var: Var| self.coefficient(var).product(&value_of(var));
        self.vars().into_iter().fold(self.base(), |sum, var| sum.plus(&term(var)))
    }

    /// 1 or -1 if this is an invariant plus or minus `var`.
    pub fn unit_stride(&self, var: Var) -> Option<i32> {
        self.coefficient(var).as_constant().filter(|stride| matches!(stride, 1 | -1) && self.vars() == [var])
    }

    /// Builds the `I32` value of an invariant polynomial, its constant last.
    pub fn build(&self, b: &mut Builder) -> Value {
        debug_assert!(self.is_invariant());
        self.0.iter().rev().fold(b.i32(0), |sum, &((_, ref values), factor)| {
            let product = values.iter().fold(b.i32(1), |product, &value| {
                let value = b.convert(Type::I32, value);
                b.mul(product, value)
            });
            let term = b.binary_with(BinaryOp::Mul, product, factor.into());
            b.add(sum, term)
        })
    }

    /// The same, widened to `I64`.
    pub fn build_wide(&self, b: &mut Builder) -> Value {
        let narrow = self.build(b);
        b.convert(Type::I64, narrow)
    }
}
