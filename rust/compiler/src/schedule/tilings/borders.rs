//! Tilings that give each thread a short column of points, and the tests that a column in the interior can leave out.

use cortado_ir::{BinaryOp, Block, Cond, Op, Terminator, Type, UnaryOp, Value};

use super::rectangles::Named;
use crate::analysis::Var;
use crate::kernel::tiled::{BorderTest, Space, THREADS, Tiling};
use crate::loops::is_header;

const WIDTH: i32 = 64;
const MAX_UNROLLED: usize = 4096;

/// Also gives the host condition under which they are legal.
pub fn columns(space: &mut Space) -> Option<(Vec<Named>, Value)> {
    if space.axes.len() < 2 || space.accesses.iter().all(|it| it.writes()) {
        return None;
    }
    let (tests, mut guard) = (border_tests(space), space.nest.host().bool(true));
    let ranging = tests.iter().filter(|it| !it.loops.is_empty());
    for side in ranging.flat_map(|it| space.nest.func[it.comparison].args.clone()).collect::<Vec<_>>() {
        let is_steady = space.nest.never_wraps(side)?;
        guard = space.nest.host().and(guard, is_steady);
    }
    let column = |rows: i32| {
        let (threads, points, interior) = ([WIDTH, THREADS / WIDTH], [1, rows], Some(tests.clone()));
        let tiling = Tiling { threads, points, run: points, interior, ..Tiling::plain() };
        (tiling, format!("columns{rows}"), format!("{rows} rows to a thread, which share their loads"))
    };
    let fits = |&rows: &i32| space.size(&space.body) * rows as usize <= MAX_UNROLLED;
    Some(([8, 4].into_iter().filter(fits).map(column).collect(), guard))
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
