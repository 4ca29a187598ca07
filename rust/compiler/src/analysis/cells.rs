//! Subscripts read as a row and a column, which tells more than their sum does in two cases: loops over blocks whose
//! last is cut short, and a triangle that is mirrored into the other.

use cortado_ir::{BinaryOp, Block, Cond, Op, Type, Value, Values};

use super::facts::Relation;
use super::{Access, Nest, Poly, Var};

/// Where an access is in a matrix.
#[derive(Clone, Copy)]
struct Cell {
    row: Value,
    column: Value,
    /// The length of a row in a flat array. An array of arrays has none.
    width: Option<Value>,
    block: Block,
}

impl Nest {
    /// More host conditions, any of which keeps two accesses apart in iterations that differ in `identity`.
    pub(super) fn cells_apart(&mut self, accesses: [&Access; 2], identity: Var) -> Values {
        let [Some(a), Some(b)] = accesses.map(|access| self.cell(access)) else { return Values::new() };
        if a.width != b.width {
            return Values::new();
        }
        let mut escapes = Values::new();
        let is_blocked = [a, b].iter().any(|cell| self.poly(cell.column).vars().len() > 1);
        let is_skewed = accesses[0].index.varying() != accesses[1].index.varying();
        if a.width.is_some() && (is_blocked || is_skewed) {
            escapes.extend(self.either_apart([[a.row, b.row], [a.column, b.column]], [a.block, b.block], identity));
        }
        if is_skewed && let Some(opposed) = self.in_opposite_triangles(a, b) {
            // They can meet only on the diagonal, where a row is a column.
            for apart in self.either_apart([[a.row, b.column], [a.column, b.row]], [a.block, b.block], identity) {
                escapes.push(self.host().and(opposed, apart));
            }
        }
        for cell in [a, b].into_iter().filter(|_| !escapes.is_empty()).collect::<Vec<_>>() {
            let Some(is_unique) = self.is_unique(cell) else { return Values::new() };
            escapes.iter_mut().for_each(|escape| *escape = self.host().and(*escape, is_unique));
        }
        escapes
    }

    /// For accesses that go through a flat matrix in different directions: their rows and their columns, and the host
    /// condition that they meet only where both do.
    pub(super) fn mirrored_cells(&mut self, accesses: [&Access; 2]) -> Option<([[Poly; 2]; 2], Value)> {
        let [Some(a), Some(b)] = accesses.map(|access| self.cell(access)) else { return None };
        let is_skewed = accesses[0].index.varying() != accesses[1].index.varying();
        a.width.filter(|_| a.width == b.width && is_skewed)?;
        let are_unique = [self.is_unique(a)?, self.is_unique(b)?];
        let pairs = [[a.row, b.row], [a.column, b.column]].map(|pair| pair.map(|value| self.poly(value)));
        Some((pairs, self.host().all(are_unique)))
    }

    fn cell(&mut self, access: &Access) -> Option<Cell> {
        let (index, block) = (self.func[access.inst].args[1], access.block);
        if self.is_invariant(index) || self.shape.homes[access.inst] != block {
            return None;
        }
        match (self.func[index].op, &self.func[index].args[..]) {
            (Op::Cell, &[_, column, row]) => Some(Cell { row, column, width: None, block }),
            (Op::Binary(BinaryOp::Add), &[x, y]) => [[x, y], [y, x]].into_iter().find_map(|[start, column]| {
                self.start_of_row(start).map(|[row, width]| Cell { row, column, width: Some(width), block })
            }),
            _ => None,
        }
    }

    /// The row and the width that make `row * width`.
    fn start_of_row(&mut self, start: Value) -> Option<[Value; 2]> {
        match (self.func[start].op, &self.func[start].args[..]) {
            (Op::Binary(BinaryOp::Mul), &[x, y]) if self.is_invariant(x) != self.is_invariant(y) => {
                Some(if self.is_invariant(y) { [x, y] } else { [y, x] })
            }
            (Op::Binary(BinaryOp::Shl), &[row, count]) if !self.is_invariant(row) => {
                let count = self.func.int(count).filter(|count| (0..31).contains(count))?;
                Some([row, self.host().i32(1 << count)])
            }
            _ => None,
        }
    }

    /// The host condition that no other row and column make the same subscript.
    fn is_unique(&mut self, cell: Cell) -> Option<Value> {
        let Some(width) = cell.width else { return Some(self.host().bool(true)) };
        let [rows, columns] = [cell.row, cell.column].map(|value| self.span(value, cell.block));
        let mut b = (rows.is_bounded() && columns.is_bounded()).then(|| self.host())?;
        let (zero, width, limit) = (b.i64(0), b.convert(Type::I64, width), b.i64(i32::MAX.into()));
        let (least, last_start) = (b.min(rows.low, columns.low), b.mul(rows.high, width));
        let tests = [(Cond::Le, zero, least), (Cond::Lt, columns.high, width), (Cond::Le, last_start, limit)];
        let holds = tests.map(|(cond, x, y)| b.compare(cond, x, y));
        Some(b.all(holds))
    }

    /// A host condition for each pair of values that step alike with `identity`.
    fn either_apart(&mut self, pairs: [[Value; 2]; 2], blocks: [Block; 2], identity: Var) -> Values {
        let apart = |pair: [Value; 2]| {
            let [x, y] = pair.map(|value| self.poly(value));
            let step = x.coefficient(identity);
            (step != Poly::default() && step == y.coefficient(identity))
                .then(|| self.subscripts_apart([&x, &y], blocks, Some(identity)))?
        };
        pairs.into_iter().filter_map(apart).collect()
    }

    /// The host condition that one is on or above the diagonal, and the other on or below it.
    fn in_opposite_triangles(&mut self, a: Cell, b: Cell) -> Option<Value> {
        [[a, b], [b, a]].into_iter().find_map(|[upper, lower]| {
            let above = self.is_at_most(upper.row, upper.column, upper.block)?;
            let below = self.is_at_most(lower.column, lower.row, lower.block)?;
            Some(self.host().and(above, below))
        })
    }

    /// The host condition that `low <= high` in a block, by a test on the way there or by where `high` counts up from.
    fn is_at_most(&mut self, low: Value, high: Value, block: Block) -> Option<Value> {
        let mut relations = self.facts[block].constraints.iter().map(|it| it.relation);
        let is_next = |value: Value| self.poly(value).minus(&self.poly(high)).as_constant() == Some(1);
        let limits =
            |it: &Relation| if it.y == high { it.cond != Cond::Ne } else { it.cond == Cond::Lt && is_next(it.y) };
        if relations.any(|it| it.x == low && limits(&it)) {
            return Some(self.host().bool(true));
        }
        let counts_high = |id: &_| {
            let rising = self.counted.get(id).and_then(|it| it.low.induction);
            rising.is_some_and(|it| it.param == high) && self.is_in_body(*id, block)
        };
        let id = self.shape.loops.around(block).find(counts_high)?;
        let start = self.counted[&id].low.start;
        self.poly(start).minus(&self.poly(low)).as_constant().filter(|&lead| lead >= 0)?;
        // A start that has wrapped around is negative.
        let (trip, starts) = (self.trip(id)?, self.span(start, self.shape.preheader(id)));
        let mut b = self.host();
        let (zero, only_rises) = (b.i64(0), b.and(trip.known, trip.ends));
        let is_exact = b.compare(Cond::Le, zero, starts.low);
        Some(b.and(only_rises, is_exact))
    }
}
