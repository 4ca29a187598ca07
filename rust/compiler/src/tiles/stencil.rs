//! Gives each thread a short column of points. Points that read their neighbours then share most of their loads, and
//! a thread has more loads in flight.
//!
//! A column that is wholly in the interior runs without the tests that guard the border. Any other runs a point at
//! a time.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Op, Terminator, Type, UnaryOp, Value};

use super::lanes::{Coordinate, Point, subscript};
use super::pieces::{join, split};
use super::space::Layout;
use super::{Space, THREADS, Tiling};
use crate::analysis::Var;
use crate::edit::{for_each, only_if};
use crate::loops::{LoopId, is_header};

const WIDTH: i32 = 64;
const MAX_UNROLLED: usize = 4096;

/// A comparison of positions, and its outcome away from the border.
struct BorderTest {
    comparison: Value,
    inside: bool,
    /// The inner loops that it depends on. It is linear in their counters, so their ends decide it.
    loops: Vec<LoopId>,
}

pub fn tile(space: &mut Space) -> Option<Vec<Tiling>> {
    let [x, y, ..] = space.axes[..] else { return None };
    let rows = [8, 4].into_iter().find(|&rows| space.size(&space.body) * rows as usize <= MAX_UNROLLED)?;
    if space.accesses.iter().all(|it| it.writes()) {
        return None;
    }
    let (tests, mut guard) = (border_tests(space), space.are_long(&[x, y]));
    for side in tests
        .iter()
        .filter(|it| !it.loops.is_empty())
        .flat_map(|it| space.nest.func[it.comparison].args.clone())
        .collect::<Vec<_>>()
    {
        let is_steady = space.nest.never_wraps(side)?;
        guard = space.nest.host().and(guard, is_steady);
    }
    let layout = Layout { tile: vec![WIDTH, THREADS / WIDTH * rows], resident: 2, shared_bytes: 0, kind: "columns" };
    Some(vec![space.kernel(&layout, guard, |space, b, thread, origin| run(space, b, &tests, rows, thread, origin))])
}

fn run(space: &Space, b: &mut Builder, tests: &[BorderTest], rows: i32, thread: Value, origin: &[Value]) {
    let (x, y, (band, column)) = (space.axes[0], space.axes[1], split(b, thread, WIDTH));
    let (column, top) = (b.add(origin[0], column), join(b, band, rows, origin[1]));
    let point = |row: Coordinate| -> Point {
        let mut point: Point = space.axes.iter().copied().zip(origin.iter().map(|&first| first.into())).collect();
        point.extend([(x, column.into()), (y, row)]);
        point
    };
    let points: Vec<_> = (0..rows).map(|offset| point(Coordinate { base: top, offset })).collect();
    let exists = b.compare(Cond::Lt, column, space.count(x));
    only_if(b, exists, |b| {
        let (bottom, enabled) = (b.binary_with(BinaryOp::Add, top, rows.into()), b.bool(true));
        let mut is_interior = b.compare(Cond::Le, bottom, space.count(y));
        for (test, point) in tests.iter().flat_map(|test| points.iter().map(move |point| (test, point))) {
            let holds = test.holds_throughout(space, b, point, &test.loops);
            is_interior = b.and(is_interior, holds);
        }
        let (border, done) = (b.func.add_block(), b.func.add_block());
        b.continue_if(is_interior, Edge::new(border, &[]));
        let outcomes: Vec<_> = tests.iter().map(|test| (test.comparison, b.bool(test.inside))).collect();
        let mut lanes: Vec<_> =
            points.iter().map(|point| space.lane(b, (point.clone(), enabled), outcomes.clone())).collect();
        space.run_point(b, &mut lanes);
        b.jump(done, &[]);

        b.block = border;
        let range = [top, b.min(bottom, space.count(y)), b.i32(1)];
        for_each(b, range, |b, row| {
            let lane = space.lane(b, (point(row.into()), enabled), []);
            space.run_point(b, &mut [lane]);
        });
        b.jump(done, &[]);
        b.block = done;
    });
}

impl BorderTest {
    fn holds_throughout(&self, space: &Space, b: &mut Builder, point: &Point, loops: &[LoopId]) -> Value {
        let Some((&id, rest)) = loops.split_first() else {
            let comparison = &space.nest.func[self.comparison];
            let sides = [0, 1].map(|at| subscript(b, &space.nest.poly(comparison.args[at]), point));
            let outcome = b.op(comparison.op, Type::Bool, &sides);
            return if self.inside { outcome } else { b.not(outcome) };
        };
        let ends = [b.i32(0).into(), Coordinate { base: space.count(id), offset: -1 }];
        let [first, last] = ends.map(|end| {
            let mut point = point.clone();
            point.insert(id, end);
            self.holds_throughout(space, b, &point, rest)
        });
        b.and(first, last)
    }
}

/// The interior is taken to be the side of a branch that has more loads. A wrong guess costs only time.
fn border_tests(space: &Space) -> Vec<BorderTest> {
    let (nest, mut tests) = (&space.nest, Vec::<BorderTest>::new());
    let loads = |block: Block| {
        let is_behind = |at: Block| nest.shape.cfg.preds(block).len() == 1 && nest.shape.cfg.dominates(block, at);
        space.accesses.iter().filter(|it| !it.writes() && is_behind(it.block)).count()
    };
    let mut work = Vec::new();
    for &block in nest.shape.loops[space.axes[0]].blocks.iter().filter(|&&it| !is_header(&nest.shape.cfg, it)) {
        if let Terminator::Branch(condition, [yes, no]) = &nest.func[block].end
            && loads(yes.block) != loads(no.block)
        {
            work.push((*condition, loads(yes.block) > loads(no.block)));
        }
    }
    while let Some((condition, inside)) = work.pop() {
        let inst = &nest.func[condition];
        match (inst.op, inside) {
            (Op::Unary(UnaryOp::Not), _) => work.push((inst.args[0], !inside)),
            (Op::Binary(BinaryOp::And), true) | (Op::Binary(BinaryOp::Or), false) => {
                work.extend(inst.args.iter().map(|&it| (it, inside)))
            }
            _ if tests.iter().any(|it| it.comparison == condition) => {}
            _ => tests.extend(border_test(space, condition, inside)),
        }
    }
    tests
}

fn border_test(space: &Space, comparison: Value, inside: bool) -> Option<BorderTest> {
    let (nest, inst) = (&space.nest, &space.nest.func[comparison]);
    let Op::Compare(cond) = inst.op else { return None };
    let counter = |var: Var| match var {
        Var::Counter(id) if nest.is_in_body(id, nest.shape.homes[comparison]) => Some(id),
        _ => None,
    };
    let is_int = nest.func.ty(inst.args[0]) == Type::I32;
    let vars = inst.args.iter().flat_map(|&side| nest.poly(side).vars());
    let counters: Vec<_> = vars.map(counter).collect::<Option<_>>().filter(|_| is_int)?;
    let (axes, loops): (Vec<_>, Vec<_>) = counters.into_iter().partition(|id| space.axes.contains(id));
    let is_convex = loops.is_empty() || (loops.len() <= 2 && matches!(cond, Cond::Lt | Cond::Le));
    (!axes.is_empty() && is_convex).then_some(BorderTest { comparison, inside, loops })
}
