//! Array expansion: gives each iteration of some outer loops a row of its own in one large array, in place of a scratch
//! array that they share or that each allocates. Unlike a private array, a row can be of any length and can be filled by
//! many threads.
//!
//! A shared array must be filled by each iteration before it is read. It ends up with what the last ones left.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Function, Op, Terminator, Type, Value};

use super::filling::filled_range;
use super::require;
use super::scratch::Rows;
use super::stretch::Stretch;
use crate::analysis::{Access, Guard, Nest, Sharing};
use crate::edit::{Use, Uses, before_end, for_each, keep, only_if, remove, replace_with, split_edge};
use crate::kernel::tiled::is_uniform;
use crate::loops::LoopId;
use crate::pass::after;
use crate::simplify::simplify;

/// An array of up to this many elements is better off in a thread's registers.
const MAX_PRIVATE_LENGTH: i64 = 64;

struct Expansion {
    array: Value,
    rows: Rows,
    /// The first element that a row stands for, an `I32`.
    first: Value,
    /// `I32` host values: how many elements a row has, and the new array.
    width: Value,
    length: Value,
    copy_back: Option<CopyBack>,
}

/// Which rows have what the shared array must end up with.
enum CopyBack {
    LastRow,
    LastStretches(Stretch),
}

/// The nest's function with every such array expanded, if it has one. It ends in `otherwise` where the values do not suit
/// that. Nothing else uses the arrays that are `fresh`.
pub fn expand(mut nest: Nest, fresh: &[Value], otherwise: Terminator) -> Option<Function> {
    let (accesses, uses, mut guards) = (nest.accesses(), Uses::new(&nest.func, &nest.shape.cfg), Vec::new());
    let mut arrays: Vec<_> =
        accesses.iter().filter(|it| it.writes() && nest.is_simple(nest.root)).map(|it| it.array).collect();
    arrays.sort_unstable();
    arrays.dedup();
    let expansion = |array: Value| {
        let mut own_guards = Vec::new();
        let found = match nest.is_invariant(array) {
            true => of_shared(&mut nest, &accesses, array, fresh.contains(&array), &mut own_guards).or_else(|| {
                own_guards.clear();
                of_stretches(&mut nest, &accesses, array, fresh.contains(&array), &mut own_guards)
            }),
            false => of_allocation(&mut nest, &uses, array, &mut own_guards),
        };
        found.inspect(|_| guards.extend(own_guards))
    };
    let expansions: Vec<_> = arrays.into_iter().filter_map(expansion).collect();
    // It gains nothing for time steps, whose other arrays keep them in order anyway.
    let others: Vec<_> =
        accesses.iter().filter(|it| expansions.iter().all(|own| own.array != it.array)).cloned().collect();
    let gains = !expansions.is_empty() && nest.clone().independence(&others, nest.root, Sharing::Commuting).is_ok();
    let mut func = gains.then(|| nest.func.clone())?;
    let start = require(&mut func, &nest, &guards, otherwise);
    expansions.iter().for_each(|it| it.apply(&mut func, &nest, &accesses, start));
    simplify(&mut func);
    after("expand", &func);
    Some(func)
}

fn of_allocation(nest: &mut Nest, uses: &Uses, array: Value, guards: &mut Vec<Guard>) -> Option<Expansion> {
    let is_access =
        |it: &(Block, Use)| matches!(it.1, Use::Inst(user) if matches!(nest.func[user].op, Op::Load | Op::Store));
    let (Op::NewArray, &[length]) = (nest.func[array].op, &nest.func[array].args[..]) else { return None };
    let (home, is_short) = (nest.shape.homes[array], nest.func.int(length).is_some_and(|it| it <= MAX_PRIVATE_LENGTH));
    let id = nest
        .shape
        .loops
        .innermost(home)
        .filter(|&id| !is_short && uses.of(array).iter().all(is_access) && Rows::exist(nest, id))?;
    let (span, rows) = (Some(nest.span(length, home)).filter(|it| it.has_high)?, Rows::of(nest, id, guards)?);
    let width = nest.host().binary_with(BinaryOp::Max, span.high, 0);
    let (length, mut b) = (rows.length(nest, width, guards), nest.host());
    Some(Expansion { array, rows, first: b.i32(0), width: b.convert(Type::I32, width), length, copy_back: None })
}

fn of_shared(
    nest: &mut Nest,
    accesses: &[Access],
    array: Value,
    is_fresh: bool,
    guards: &mut Vec<Guard>,
) -> Option<Expansion> {
    let own: Vec<_> = accesses.iter().filter(|it| it.array == array).collect();
    let (fill, loops) = (*own.iter().find(|it| it.writes() && !it.index.is_invariant())?, &nest.shape.loops);
    let is_outer =
        |id: LoopId| own.iter().all(|it| loops.contains(id, it.block) && !it.index.vars().contains(&nest.identity(id)));
    let mut inner: Vec<_> = loops.around(fill.block).collect();
    let outer = inner.split_off(inner.iter().rposition(|&id| !is_outer(id))? + 1);
    let id = *outer.first()?;
    let is_entered =
        |id: LoopId| loops[id].parent.is_none_or(|parent| nest.always_runs(parent, nest.shape.preheader(id)));
    let is_filled = nest.always_runs(inner[0], fill.block) && inner.iter().all(|&it| is_entered(it));
    let is_box = inner.iter().all(|&it| is_uniform(nest, it));
    let has_last = is_box && outer.iter().all(|&it| nest.is_rectangular(it) && is_entered(it));
    if !is_filled || !Rows::exist(nest, inner[0]) || !(is_fresh || has_last) || own.iter().all(|it| it.writes()) {
        return None;
    }
    require_one_name(nest, accesses, fill, guards);

    let ([low, high], mut conditions) = filled_range(nest, &own, (fill, &inner), guards)?;
    let (rows, mut b) = (Rows::of(nest, id, guards)?, nest.host());
    let distance = b.sub(high, low);
    let (width, length) = (b.binary_with(BinaryOp::Add, distance, 1), b.length(array));
    let (zero, length) = (b.i64(0), b.convert(Type::I64, length));
    conditions.extend([b.compare(Cond::Le, zero, low), b.compare(Cond::Lt, high, length)]);
    let suits = b.all(conditions);
    guards.extend(nest.silent_guard(suits));
    let (length, mut b) = (rows.length(nest, width, guards), nest.host());
    let [first, width] = [low, width].map(|it| b.convert(Type::I32, it));
    Some(Expansion { array, rows, first, width, length, copy_back: (!is_fresh).then_some(CopyBack::LastRow) })
}

fn of_stretches(
    nest: &mut Nest,
    accesses: &[Access],
    array: Value,
    is_fresh: bool,
    guards: &mut Vec<Guard>,
) -> Option<Expansion> {
    let own: Vec<_> = accesses.iter().filter(|it| it.array == array).collect();
    let stretch = own.iter().any(|it| !it.writes()).then(|| Stretch::of(nest, &own, guards))??;
    require_one_name(nest, accesses, own[0], guards);
    let (rows, first) = (Rows::of(nest, stretch.loops.last()?.0, guards)?, stretch.first(nest));
    let (length, width) = (rows.length(nest, stretch.width, guards), nest.host().convert(Type::I32, stretch.width));
    if !is_fresh {
        let never_shrinks = stretch.never_shrinks(&mut nest.host());
        guards.extend(nest.silent_guard(never_shrinks));
    }
    let copy_back = (!is_fresh).then_some(CopyBack::LastStretches(stretch));
    Some(Expansion { array, rows, first, width, length, copy_back })
}

/// Adds the guards that no other array of the nest is the one that is filled.
fn require_one_name(nest: &mut Nest, accesses: &[Access], fill: &Access, guards: &mut Vec<Guard>) {
    for other in accesses.iter().filter(|it| it.array != fill.array) {
        if nest.func.ty(other.array) == nest.func.ty(fill.array) {
            let is_distinct = nest.are_distinct(fill, other);
            guards.extend(nest.silent_guard(is_distinct));
        }
    }
}

impl Expansion {
    /// `start` is the block before the root.
    fn apply(&self, func: &mut Function, nest: &Nest, accesses: &[Access], start: Block) {
        let Expansion { array, first, width, .. } = *self;
        let mut b = Builder { loc: nest.loc(), ..Builder::at(func, start) };
        let rows = b.op(Op::NewArray, nest.func.ty(array), &[self.length]);
        for access in accesses.iter().filter(|it| it.array == array) {
            replace_with(func, access.block, access.inst, |b| {
                let (row, column) = (b.mul(self.rows.number, width), b.sub(b.func[access.inst].args[1], first));
                let index = b.op(Op::Cell, Type::I32, &[row, column, self.rows.number]);
                b.func[access.inst].args[..2].copy_from_slice(&[rows, index]);
                keep(b, access.inst);
            });
        }
        remove(func, nest.blocks(), [array]);
        if let Some(copy_back) = &self.copy_back {
            let after = split_edge(func, nest.shape.header(nest.root), nest.counted[&nest.root].leave());
            before_end(&mut Builder { loc: nest.loc(), ..Builder::at(func, after) }, |b| match copy_back {
                CopyBack::LastRow => self.copy_last_row(b, rows),
                CopyBack::LastStretches(stretch) => self.copy_last_stretches(b, rows, stretch),
            });
        }
    }

    fn copy_last_row(&self, b: &mut Builder, rows: Value) {
        // With no iterations there is no row.
        let (last, range) = (b.sub(self.length, self.width), [b.i32(0), b.min(self.width, self.length), b.i32(1)]);
        for_each(b, range, |b, column| {
            let [from, to] = [last, self.first].map(|it| b.add(it, column));
            let value = b.load(rows, from);
            b.store(self.array, to, value);
        });
    }

    fn copy_last_stretches(&self, b: &mut Builder, rows: Value, stretch: &Stretch) {
        let has_rows = b.compare_with(Cond::Ne, self.length, 0);
        only_if(b, has_rows, |b| {
            stretch.for_each_last(b, &[], &mut |b, [row, column, index]| {
                let start = b.mul(row, self.width);
                let from = b.add(start, column);
                let value = b.load(rows, from);
                b.store(self.array, index, value);
            });
        });
    }
}
