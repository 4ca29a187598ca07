//! Delinearisation: recovers the row and the column from a subscript such as `(i - 1) * n + j + 1`.

use cortado_ir::{BinaryOp, Block, Cond, Op, Value};

use super::{Access, Nest, Poly, Var};

/// A smaller constant factor is a stride, and no row's width.
const LEAST_WIDTH: i32 = 8;

/// A subscript in each of its dimensions, the outermost first.
pub struct Dimensions {
    pub subscripts: Vec<Poly>,
    /// Host conditions under which other subscripts would be another element.
    pub conditions: Vec<Value>,
}

/// A value that is added, or subtracted if the sign is negative.
type Term = (i32, Value);

impl Nest {
    /// The widths of an access's dimensions but the outermost, the innermost first. None for an array of arrays.
    pub fn widths(&self, access: &Access) -> Option<Vec<Poly>> {
        let (mut terms, mut widths) = (self.terms_of(self.func[access.inst].args[1]), Vec::new());
        while let Some(width) = terms.iter().find_map(|it| self.width_in(it.1)).filter(|_| access.cell.is_none()) {
            let rows =
                terms.iter().filter_map(|&(sign, it)| Some((sign, self.factors(it).find(|it| it.1 == width)?.0)));
            terms = rows
                .flat_map(|(sign, row)| self.terms_of(row).into_iter().map(move |it| (sign * it.0, it.1)))
                .collect();
            widths.push(width);
        }
        access.cell.is_none().then_some(widths)
    }

    /// An access's subscripts for some [`Nest::widths`], which may be another access's.
    pub fn dimensions(&mut self, access: &Access, widths: Option<&[Poly]>) -> Option<Dimensions> {
        let widths = match (&access.cell, widths) {
            (Some([column, row]), None) => {
                return Some(Dimensions { subscripts: vec![row.clone(), column.clone()], conditions: Vec::new() });
            }
            (None, Some(widths)) => widths,
            _ => return None,
        };
        let (mut terms, mut rest) = (self.terms_of(self.func[access.inst].args[1]), Poly::default());
        let (mut subscripts, mut conditions, mut size) = (Vec::new(), Vec::new(), self.host().i64(1));
        for width in widths {
            let (mut rows, mut column) = (Vec::new(), std::mem::take(&mut rest));
            let moves = |term: &Term| !self.is_invariant(term.1) && self.width_in(term.1).is_none();
            let rises = terms.iter().any(|it| it.0 > 0 && moves(it));
            for (sign, term) in terms {
                let poly = self.poly(term).scaled(sign);
                match self.factors(term).find(|it| it.1 == *width) {
                    Some((row, _)) => rows.extend(self.terms_of(row).into_iter().map(|it| (sign * it.0, it.1))),
                    // In `i * n + n - 1` the lone width belongs to the column, and in `i * n + j + n` to the row.
                    None => match poly.quotient(width).filter(|_| sign < 0 || rises || !poly.is_invariant()) {
                        Some(row) => rest = rest.plus(&row),
                        None => column = column.plus(&poly),
                    },
                }
            }
            let width = width.build(&mut self.host());
            conditions.push(self.prove_within(&column, access.block, width)?);
            let (mut b, limit) = (self.host(), 1 << 31);
            let width = b.convert(cortado_ir::Type::I64, width);
            let product = b.mul(size, width);
            size = b.binary_with(BinaryOp::Min, product, limit);
            subscripts.insert(0, column);
            terms = rows;
        }
        let row = terms.into_iter().fold(rest, |sum, (sign, term)| sum.plus(&self.poly(term).scaled(sign)));
        if !widths.is_empty() {
            let [low, high] = self.range_of(&row, access.block)?;
            let mut b = self.host();
            let (above, below) = (b.binary_with(BinaryOp::Add, high, 1), b.unary(cortado_ir::UnaryOp::Neg, low));
            let rows = b.max(above, below);
            let reach = b.mul(rows, size);
            conditions.push(b.compare_with(Cond::Lt, reach, 1 << 31));
        }
        subscripts.insert(0, row);
        let is_hopeless = conditions.iter().any(|&it| self.func.bits(it) == Some(0));
        (!is_hopeless).then_some(Dimensions { subscripts, conditions })
    }

    fn terms_of(&self, value: Value) -> Vec<Term> {
        let negated = |value| self.terms_of(value).into_iter().map(|(sign, it)| (-sign, it));
        match (self.func[value].op, &self.func[value].args[..]) {
            _ if self.is_width(value) => vec![(1, value)],
            (Op::Binary(BinaryOp::Add), &[x, y]) => [self.terms_of(x), self.terms_of(y)].concat(),
            (Op::Binary(BinaryOp::Sub), &[x, y]) => self.terms_of(x).into_iter().chain(negated(y)).collect(),
            _ => vec![(1, value)],
        }
    }

    /// Whether an invariant is a factor somewhere in the nest, as `n + 1` is in `i * (n + 1)`.
    fn is_width(&self, value: Value) -> bool {
        let scales = |it: Value| self.func[it].op == Op::Binary(BinaryOp::Mul) && self.func[it].args.contains(&value);
        self.is_invariant(value) && self.instructions().any(|it| scales(it.1))
    }

    /// The ways to read a term as a row times a width, the likelier first.
    fn factors(&self, term: Value) -> impl Iterator<Item = (Value, Poly)> {
        let ways = match (self.func[term].op, &self.func[term].args[..]) {
            (Op::Binary(BinaryOp::Mul), &[x, y]) => {
                [(x, y), (y, x)].map(|(row, width)| self.is_invariant(width).then(|| (row, self.poly(width))))
            }
            (Op::Binary(BinaryOp::Shl), &[row, count]) => {
                [self.func.int(count).filter(|it| (0..31).contains(it)).map(|it| (row, Poly::constant(1 << it))), None]
            }
            _ => [None, None],
        };
        ways.into_iter().flatten()
    }

    /// The width by which a term that the nest changes is scaled, be it as a product or as a running offset.
    fn width_in(&self, term: Value) -> Option<Poly> {
        let poly = Some(self.poly(term)).filter(|it| !it.is_invariant())?;
        let width = self.factors(term).next().map_or_else(|| poly.coefficient(poly.vars()[0]), |it| it.1);
        width.as_constant().is_none_or(|it| it >= LEAST_WIDTH).then_some(width)
    }

    /// The `I64` ends of the values that a polynomial takes. A variable that only ever picks among others, as the row of
    /// a pivot does, stays within theirs.
    fn range_of(&mut self, poly: &Poly, block: Block) -> Option<[Value; 2]> {
        let sweep = self.sweep(poly, block);
        if sweep.is_bounded() {
            return Some(sweep.ends(&mut self.host()).into());
        }
        let [Var::Value(picked)] = poly.vars()[..] else { return None };
        let (mut seen, mut work, mut ends) = (vec![picked], vec![(block, picked)], Vec::new());
        (*poly == Poly::var(Var::Value(picked))).then_some(())?;
        while let Some((at, value)) = work.pop() {
            let span = self.span(value, at);
            if span.is_bounded() {
                ends.push([span.low, span.high]);
                continue;
            }
            let home = self.shape.homes[value];
            let inputs = match self.func[value].op {
                Op::Select => self.choices(self.root, value),
                Op::Param => crate::edit::incoming(&self.func, &self.shape.cfg, home, value),
                _ => return None,
            };
            let new: Vec<_> = inputs.into_iter().filter(|it| !seen.contains(&it.1)).collect();
            seen.extend(
                new.iter()
                    .map(|it| it.1)
                    .filter(|&it| matches!(self.poly(it).vars()[..], [Var::Value(own)] if own == it)),
            );
            work.extend(new);
        }
        let mut b = self.host();
        ends.into_iter().reduce(|x, y| [b.min(x[0], y[0]), b.max(x[1], y[1])])
    }
}
