//! A parallel loop with a few iterations and long loops inside would keep only a few threads busy. Where launch finds
//! it so, the host runs it, around kernels for the inner loops.

use cortado_ir::{BinaryOp, Cond, Function, Op, Value};

use super::Lowering;
use super::guards::{ends_as_counted, silent_guard};
use super::mapping::best_choice;
use crate::analysis::{Access, Guard, Nest, Sharing, Var};

use crate::loops::LoopId;

const MAX_ITERATIONS: i64 = 32;
/// About how many iterations one thread runs in the time of a launch.
const ITERATIONS_PER_LAUNCH: i64 = 256;

impl Lowering {
    /// The host's loop, which refuses where it does not apply. The nest is in the report at `line`.
    pub(super) fn few_on_host(&mut self, mut nest: Nest, line: usize) -> Option<Function> {
        let guards = guards(&mut nest)?;
        let (mark, departures, host_loops) = (self.report.mark(), self.departures.len(), self.host_loops);
        let (looping, outcome) = self.lower_inner_loops(&nest);
        self.report.rewind(mark);
        let is_faithful = self.departures.len() == departures && self.host_loops == host_loops;
        self.departures.truncate(departures);
        self.host_loops = host_loops;
        if !is_faithful || outcome.refusal.is_some() || !outcome.has_kernels {
            return None;
        }
        self.report
            .add_detail(line, "a few long iterations run on the host instead, with kernels for the inner loops".into());
        Some(self.guarded(&nest, &guards, looping))
    }
}

/// What must hold for the host to be the better place for the root, and for no inner loop to be refused there.
fn guards(nest: &mut Nest) -> Option<Vec<Guard>> {
    let inner = nest.shape.loops[nest.root].children.clone();
    let count = nest.trip(nest.root).filter(|_| !inner.is_empty())?.count;
    let mut guards: Vec<_> = ends_as_counted(nest, nest.root)?.into_iter().collect();
    let works: Vec<_> = inner.iter().map(|&id| work(nest, id)).collect::<Option<_>>()?;
    let mut b = nest.host();
    let longest = works.into_iter().fold(b.i64(0), |longest, work| b.max(longest, work));
    let launching = b.binary_with(BinaryOp::Mul, count, ITERATIONS_PER_LAUNCH);
    let (is_few, is_long) = (b.compare_with(Cond::Le, count, MAX_ITERATIONS), b.compare(Cond::Le, launching, longest));
    let pays = b.and(is_few, is_long);
    if b.func.bits(pays) == Some(0) {
        return None;
    }
    guards.extend(silent_guard(nest, pays));

    let (_, choice) = best_choice(nest)?;
    if choice.threads() != [nest.root] || choice.has_private_arrays() {
        return None;
    }
    let accesses = nest.accesses();
    for id in inner {
        guards.extend(ends_as_counted(nest, id)?);
        let inside: Vec<_> = accesses.iter().filter(|it| nest.shape.loops.contains(id, it.block)).cloned().collect();
        let is_binned = |it: &Access| it.accumulation.is_some() && is_scattered(nest, it, id);
        let exclusive: Vec<_> = inside.iter().filter(|it| !is_binned(it)).cloned().collect();
        guards.extend(nest.independence(&exclusive, id, Sharing::None).ok()?);
        if exclusive.len() < inside.len() {
            guards.extend(nest.independence(&inside, id, Sharing::Commuting).ok()?);
        }
    }
    Some(guards)
}

/// The iterations of a loop and the only loops inside it, as an `I64` host value that stops short of overflow.
fn work(nest: &mut Nest, id: LoopId) -> Option<Value> {
    let count = nest.trip(id)?.count;
    let inside = match nest.shape.loops[id].children[..] {
        [only] => work(nest, only),
        _ => None,
    };
    let mut b = nest.host();
    let factors =
        [count, inside.unwrap_or_else(|| b.i64(1))].map(|it| b.binary_with(BinaryOp::Min, it, i32::MAX.into()));
    Some(b.mul(factors[0], factors[1]))
}

/// Whether the subscript comes from data that the loop reads, as a histogram's does.
fn is_scattered(nest: &Nest, access: &Access, id: LoopId) -> bool {
    fn is_read(nest: &Nest, value: Value, id: LoopId, depth: u32) -> bool {
        let (inst, deeper) = (&nest.func[value], depth.checked_sub(1));
        nest.shape.is_inside(id, value)
            && (inst.op == Op::Load
                || deeper.is_some_and(|depth| inst.args.iter().any(|&it| is_read(nest, it, id, depth))))
    }
    access.index.vars().into_iter().any(|var| matches!(var, Var::Value(value) if is_read(nest, value, id, 8)))
}
