//! Works out where an inner loop leaves its induction variables, so that `out[at++]` is linear in the outer loop too.

use cortado_ir::{Builder, Function, Value};

use super::{Counted, Shape, inductions};
use crate::edit::{Uses, ValueMap, map_uses};

/// Says whether it changed anything.
pub fn compute_exit_values(func: &mut Function, shape: &mut Shape) -> bool {
    let uses = Uses::new(func, &shape.cfg);
    let mut changed = false;
    for id in shape.loops.all().filter(|it| it.parent.is_some()).map(|it| it.id).collect::<Vec<_>>() {
        let header = shape.header(id);
        let is_used_after = |value: Value| {
            let mut leaving = func[header].end.edges().iter().filter(|edge| !shape.loops.contains(id, edge.block));
            uses.of(value).iter().any(|it| !shape.loops.contains(id, it.0))
                || leaving.any(|edge| edge.args.contains(&value))
        };
        let wanted: Vec<_> = inductions(func, shape, id).into_iter().filter(|it| is_used_after(it.param)).collect();
        let Some(counted) = Counted::at(func, shape, id, header) else { continue };
        if wanted.is_empty() || shape.exits(func, id).len() > 1 {
            continue;
        }
        let mut b = Builder::at(func, shape.preheader(id));
        let trip = counted.trip(&mut b);
        if [trip.known, trip.ends].iter().all(|&holds| b.func.bits(holds) == Some(1)) {
            let last: ValueMap = wanted.iter().map(|it| (it.param, it.after(&mut b, trip.count))).collect();
            let last = |value: Value| *last.get(&value).unwrap_or(&value);
            let outside = shape.cfg.order.iter().filter(|&&block| !shape.loops.contains(id, block));
            outside.for_each(|&block| map_uses(func, block, last));
            func[header].end.edges_mut()[counted.leave()].args.iter_mut().for_each(|arg| *arg = last(*arg));
            changed = true;
        }
        shape.rehome(func, &[shape.preheader(id)]);
    }
    changed
}
