//! A counter for each key whose old value is used, as in the `order[next[key]++] = i` of a counting sort.
//!
//! A stable sort puts each key's iterations side by side, and a segmented scan gives each the count that it would have
//! found. The loop loads that, and what is left of the update is an accumulation.

use cortado_ir::{BinaryOp, Builder, Cond, Function, Op, Type, Value};

use super::{Draft, Otherwise, count_up, elements, is_scattered, new_array};
use crate::analysis::{Access, Nest};
use crate::edit::{ValueMap, before_end, keep, repeat, replace, substitute, when};

struct Counter<'a> {
    load: &'a Access,
    store: &'a Access,
    /// `Add` or `Sub`, and its other operand.
    op: BinaryOp,
    amount: Value,
}

impl<'a> Counter<'a> {
    fn of(nest: &Nest, accesses: &'a [Access], store: &'a Access) -> Option<Counter<'a>> {
        let (func, own) = (&nest.func, Vec::from_iter(accesses.iter().filter(|it| it.may_share(store))));
        let (&[load, _], (op, x, y)) = (&own[..], func.as_binary(store.stored?)?) else { return None };
        let amount = if x == load.inst { y } else { (y == load.inst && op == BinaryOp::Add).then_some(x)? };
        let is_update = matches!(op, BinaryOp::Add | BinaryOp::Sub)
            && func[load.inst].args[..] == func[store.inst].args[..2]
            && func.ty(amount).is_int();
        let is_in_root = [load, store].iter().all(|it| nest.shape.loops.innermost(it.block) == Some(nest.root))
            && load.block == store.block;
        let is_wide = func.elem(store.array).bytes() >= 4 && nest.is_invariant(store.array);
        (is_update && is_in_root && is_wide && store.accumulation.is_none() && is_scattered(nest, store))
            .then_some(Counter { load, store, op, amount })
    }
}

pub fn rank_by_key(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let accesses = nest.is_simple(nest.root).then(|| nest.accesses())?;
    let counter = accesses.iter().filter(|it| it.writes()).find_map(|store| Counter::of(nest, &accesses, store))?;
    let (Counter { load, store, op, amount }, mut draft) = (&counter, Draft::of(nest, accesses.clone()));
    let (array, index, variables) = (store.array, nest.func[store.inst].args[1], nest.carried_variables(nest.root));
    let (count, unknown) = (draft.count()?, draft.unknown(variables.clone(), |_| false));
    (![index, *amount].iter().any(|&it| unknown.reaches(it)) && !unknown.blocks.contains(&store.block)).then_some(())?;
    let (number, ty, is_steady) = (draft.counter(nest.root), nest.func.ty(*amount), nest.is_invariant(*amount));
    let mut b = draft.nest.host();
    // With no iterations there is one record, which has no key.
    let (records, greatest) = (b.binary_with(BinaryOp::Max, count, 1), elements(&mut b, array));
    let length = b.binary_with(BinaryOp::Add, records, 1);
    (b.block, b.loc) = (b.func.add_block(), nest.loc());
    let [keys, amounts, found] =
        [(Type::I32, length), (ty, records), (ty, records)].map(|(ty, length)| new_array(&mut b, ty, length));
    let mut rehearsal = draft.rehearsal(&unknown)?;
    before_end(&mut Builder::at(&mut rehearsal.func, store.block), |b| {
        let (is_within, key) = (b.compare(Cond::LtUnsigned, index, greatest), b.binary_with(BinaryOp::Add, index, 1));
        let none = b.i32(0);
        let key = b.select(is_within, key, none);
        b.store(keys, number, key);
        (!is_steady).then(|| b.store(amounts, number, *amount));
    });
    let mut piece = rehearsal.returning(&[]);
    piece.skip_stray_accesses();
    let (mut func, ()) = draft.begin(otherwise, |b| {
        [keys, amounts, found].into_iter().for_each(|it| keep(b, it));
        count_up(b, count, |b, number| {
            let number = b.convert(Type::I64, number);
            piece.call(
                b,
                &[number].into_iter().chain(variables.iter().map(|&it| nest.first_of(it))).collect::<Vec<_>>(),
            );
        });
        let sorted = b.op(Op::SortByKey, Type::Array(cortado_ir::Elem::Long), &[keys, greatest]);
        count_in_order(b, &counter, [sorted, records, found], (!is_steady).then_some(amounts));
    })?;
    let mut replaced = ValueMap::default();
    replace(&mut func, load.inst, |b| _ = replaced.insert(load.inst, b.load(found, number)));
    substitute(&mut func, nest.blocks(), &replaced);
    replace(&mut func, store.inst, |b| {
        b.loc = b.func[store.inst].loc;
        let old = b.load(array, index);
        b.func[store.inst].args[2] = b.binary(*op, old, *amount);
        keep(b, store.inst);
    });
    Some(func)
}

/// Goes through the sorted records, and gives each iteration in `found` its counter's value.
fn count_in_order(b: &mut Builder, counter: &Counter, [sorted, records, found]: [Value; 3], amounts: Option<Value>) {
    let (range, first, header) =
        ([b.i32(0), records, b.i32(1)], b.func.constant(b.func.ty(counter.amount), 0), b.func.blocks.next_key());
    repeat(b, range, &[first], |b, position, before| {
        let earlier = b.binary_with(BinaryOp::Sub, position, 1);
        let earlier = b.max(earlier, range[0]);
        let [record, other] = [position, earlier].map(|it| b.load(sorted, it));
        let [key, other_key] =
            [record, other].map(|it| b.binary_with(BinaryOp::Shr, it, 32)).map(|it| b.convert(Type::I32, it));
        let (is_first, differs, has_key) = (
            b.compare(Cond::Eq, position, range[0]),
            b.compare(Cond::Ne, key, other_key),
            b.compare(Cond::Ne, key, range[0]),
        );
        let starts = b.or(is_first, differs);
        let (starts, number) = (b.and(starts, has_key), b.convert(Type::I32, record));
        let value = when(b, starts, before, |b| {
            let index = b.binary_with(BinaryOp::Sub, key, 1);
            vec![b.load(counter.store.array, index)]
        })[0];
        let amount = amounts.map_or(counter.amount, |it| b.load(it, number));
        b.store(found, number, value);
        vec![b.binary(counter.op, value, amount)]
    });
    // The records are a permutation of the iterations.
    b.func[header].vouched = true;
}
