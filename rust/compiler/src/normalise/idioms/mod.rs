//! Ordinary ways of writing a loop that hide a parallel one. A rewrite that holds only for most values tests them at
//! launch.

mod bounds;
mod cursors;
mod extremes;
mod flags;
mod gathers;
mod keys;
mod narrow;
mod quotients;
mod searches;
mod segments;
mod triangles;
mod unflatten;

use cortado_ir::{BinaryOp, Builder, Edge, Function, Op, SourceMap, Terminator, Value};

use crate::analysis::Nest;
use crate::edit::{before_end, block_ending};
use crate::loops::LoopId;
use crate::pass::after;
use crate::simplify::simplify;

/// A nest's function in another form, and the host conditions under which that means the same.
struct Rewrite {
    func: Function,
    conditions: Vec<Value>,
}

type Idiom = fn(&Nest) -> Option<Rewrite>;

/// Those that leave the loops as they are, and need only a test before them.
const PLAIN: [Idiom; 7] = [
    narrow::widen_counters,
    narrow::widen_totals,
    extremes::separate,
    quotients::count,
    triangles::pack,
    bounds::hoist_fixed,
    bounds::hoist,
];

/// The nest's function after the first rewrite that applies. It ends in `otherwise` where the values do not suit that.
pub fn rewrite(nest: &Nest, otherwise: Terminator) -> Option<Function> {
    let mut func = keys::carry_key(nest, nest.root)
        .or_else(|| flags::split_at_flag(nest, otherwise.clone()))
        .or_else(|| segments::flatten(nest, otherwise.clone()))
        .or_else(|| segments::set_apart(nest, otherwise.clone()))
        .or_else(|| unflatten::unflatten(nest, otherwise.clone()))
        .or_else(|| under_conditions(nest, &PLAIN, otherwise))?;
    simplify(&mut func);
    after("idioms", &func);
    Some(func)
}

/// The same for the idioms that hide how an inner loop could be shared, in a nest that may be parallel all the same.
pub fn rewrite_inside(nest: &Nest, otherwise: Terminator, source: &mut SourceMap) -> Option<Function> {
    let mut inner = nest.shape.loops.all().skip(1).filter(|it| nest.is_long(it.id));
    let mut func = inner
        .find_map(|it| keys::carry_key(nest, it.id).or_else(|| extremes::separate_inside(nest, it.id)))
        .or_else(|| searches::find_by_minimum(nest, otherwise.clone()))
        .or_else(|| under_conditions(nest, &[bounds::hoist], otherwise.clone()))
        .or_else(|| cursors::recount(nest, otherwise.clone(), source))
        .or_else(|| gathers::bound_by_table(nest, otherwise.clone()))
        .or_else(|| may_share_loads(nest).then(|| unflatten::unflatten(nest, otherwise))?)?;
    simplify(&mut func);
    after("idioms", &func);
    Some(func)
}

/// Whether the root's counter is taken apart into a row and a column, and a long inner loop loads.
fn may_share_loads(nest: &Nest) -> bool {
    let counter = nest.counted.get(&nest.root).map(|it| it.variable().param);
    let takes = |op: BinaryOp| {
        let mut all = nest.instructions().filter_map(|it| nest.func.as_binary(it.1));
        all.any(|(own, x, _)| own == op && Some(x) == counter)
    };
    let is_inner = |id: LoopId| id != nest.root && nest.is_long(id);
    let mut loads = nest.instructions().filter(|it| nest.func[it.1].op == Op::Load);
    takes(BinaryOp::Div) && takes(BinaryOp::Rem) && loads.any(|it| nest.shape.loops.around(it.0).any(is_inner))
}

fn under_conditions(nest: &Nest, idioms: &[Idiom], otherwise: Terminator) -> Option<Function> {
    let Rewrite { mut func, conditions } =
        idioms.iter().filter_map(|idiom| idiom(nest)).find(|it| !it.conditions.is_empty())?;
    let unsuited = block_ending(&mut func, otherwise);
    let mut b = host(nest, &mut func);
    let suits = b.all(conditions);
    if b.func.bits(suits) == Some(0) {
        return None;
    }
    before_end(&mut b, |b| b.continue_if(suits, Edge::new(unsuited, &[])));
    Some(func)
}

/// Appends to the code that runs before the nest, in a copy of its function.
fn host<'f>(nest: &Nest, func: &'f mut Function) -> Builder<'f> {
    Builder::at(func, nest.shape.preheader(nest.root))
}
