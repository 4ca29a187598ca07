//! Turns an inner loop that leaves at its first match into a minimum, which many threads can share.
//!
//! A copy of the loop runs every iteration, and finds the least that leaves. The loop itself then runs only that one.

use cortado_ir::{Builder, Cond, Edge, Function, Op, Terminator, Type, Value};

use crate::analysis::Nest;
use crate::edit::{Copier, always_take, before_end, block_taking, instructions, repeat, saturating_product};
use crate::loops::{LoopId, inductions};
use crate::normalise::require;

/// More searches than this keep the card busy with a thread each, and those stop at their matches.
const MAX_SEARCHES: i64 = 1 << 14;

/// The function ends in `otherwise` where the values do not suit that.
pub fn find_by_minimum(nest: &Nest, otherwise: Terminator) -> Option<Function> {
    let id = nest.shape.loops.all().skip(1).map(|it| it.id).find(|&id| is_search(nest, id))?;
    let (mut nest, preheader) = (nest.clone(), nest.shape.preheader(id));
    let ((proved, proof), trip) = (nest.provable_checks(), nest.trip(id)?);
    if nest.checks().iter().any(|it| nest.shape.loops.contains(id, it.0) && !proved.contains(&it.1)) {
        return None;
    }
    let outer: Vec<_> = nest.shape.loops.around(preheader).map(|it| nest.known_trip(it)).collect::<Option<_>>()?;
    let mut b = nest.host();
    let searches = outer.into_iter().fold(b.i64(1), |all, it| saturating_product(&mut b, all, it.count));
    let fit = [(searches, MAX_SEARCHES), (trip.count, i32::MAX.into())].map(|it| b.compare_with(Cond::Le, it.0, it.1));
    let (suits, count) =
        (b.all([proof, trip.known, trip.ends].into_iter().chain(fit)), b.convert(Type::I32, trip.count));

    let mut func = nest.func.clone();
    let mut b = Builder { loc: nest.func[nest.shape.header(id)].loc, ..Builder::at(&mut func, preheader) };
    let starts = before_end(&mut b, |b| {
        let range = [b.i32(0), count, b.i32(1)];
        let first = repeat(b, range, &[count], |b, number, first| {
            let own = number_if_it_leaves(b, &nest, id, [number, count]);
            vec![b.min(first[0], own)]
        });
        inductions(&nest.func, &nest.shape, id).iter().map(|it| it.after(b, first[0])).collect()
    });
    b.func[b.block].end.edges_mut()[0].args = starts;
    func[nest.shape.latch(id)].end = Terminator::Jump(nest.exit_edge(id).clone());
    require(&mut func, &nest, nest.silent_guard(suits).as_slice(), otherwise);
    Some(func)
}

/// Whether a long loop can leave early, and does nothing else.
fn is_search(nest: &Nest, id: LoopId) -> bool {
    let own = &nest.shape.loops[id];
    let mut ops = instructions(&nest.func, &own.blocks).map(|it| nest.func[it.1].op);
    nest.is_regular(id)
        && !nest.is_simple(id)
        && nest.is_long(id)
        && nest.is_rectangular(id)
        && own.children.is_empty()
        && inductions(&nest.func, &nest.shape, id).len() == nest.func[own.header].params.len()
        && ops.all(|op| op.is_pure() || matches!(op, Op::Load | Op::Check(_)))
}

/// Builds the iteration with this number, less its checks. Gives the number if it leaves the loop, and `none` if not.
fn number_if_it_leaves(b: &mut Builder, nest: &Nest, id: LoopId, [number, none]: [Value; 2]) -> Value {
    let (from, header, blocks) = (&nest.func, nest.shape.header(id), &nest.shape.loops[id].blocks);
    let mut copier = Copier { provided: nest.checks().iter().map(|it| (it.1, it.1)).collect(), ..Copier::default() };
    let values: Vec<_> = inductions(from, &nest.shape, id).iter().map(|it| it.after(b, number)).collect();
    let ((join, result), start) = (block_taking(b.func, [Type::I32]), copier.copy(b.func, from, blocks));
    b.jump(start, &values);
    for &block in blocks {
        for (edge, original) in b.func[copier.blocks[&block]].end.edges_mut().iter_mut().zip(from[block].end.edges()) {
            if original.block == header || !blocks.contains(&original.block) {
                *edge = Edge::new(join, &[if original.block == header { none } else { number }]);
            }
        }
    }
    always_take(b.func, start, nest.counted[&id].stay);
    b.block = join;
    result[0]
}
