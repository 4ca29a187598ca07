//! Bounds a subscript that comes from a table, as in `row[i * n + order[j]]` where the iteration writes its row.
//!
//! A loop before the nest finds the table's least and greatest element. Holding each element between the two changes
//! nothing, and lets range analysis show at launch that an iteration stays within its own row.

use cortado_ir::{BinaryOp, Builder, Function, Op, Terminator, Value};

use crate::analysis::{Access, Nest, Poly, Var};
use crate::edit::{before_end, keep, repeat, replace_with};
use crate::kernel::identity;
use crate::normalise::require;

pub fn bound_by_table(nest: &Nest, otherwise: Terminator) -> Option<Function> {
    let (accesses, counter) = (nest.accesses(), nest.identity(nest.root));
    let has_own_row = |access: &&Access| {
        let stride = access.index.coefficient(counter);
        let is_alike = |store: &Access| {
            store.writes() && store.array == access.array && store.index.coefficient(counter) == stride
        };
        stride != Poly::default() && accesses.iter().any(is_alike)
    };
    let is_table = |it: &&Access| {
        nest.is_invariant(it.array)
            && accesses.iter().filter(has_own_row).any(|user| user.index.vars().contains(&Var::Value(it.inst)))
    };
    let tables: Vec<_> = accesses.iter().filter(is_table).collect();
    let (mut nest, mut guards) = ((!tables.is_empty()).then(|| nest.clone())?, Vec::new());
    for (table, store) in tables.iter().flat_map(|table| accesses.iter().map(move |store| (table, store))) {
        if store.writes() && nest.func.ty(store.array) == nest.func.ty(table.array) {
            let is_distinct = Some(nest.are_distinct(table, store)).filter(|&it| nest.func.bits(it) != Some(0))?;
            guards.extend(nest.silent_guard(is_distinct));
        }
    }
    let mut func = nest.func.clone();
    let start = require(&mut func, &nest, &guards, otherwise);
    let mut b = Builder { loc: nest.loc(), ..Builder::at(&mut func, start) };
    let limits: Vec<_> = before_end(&mut b, |b| tables.iter().map(|it| extremes(b, it.array)).collect());
    for (table, [least, greatest]) in tables.into_iter().zip(limits) {
        replace_with(&mut func, table.block, table.inst, |b| {
            let element = b.load(table.array, b.func[table.inst].args[1]);
            let raised = b.max(element, least);
            (b.func[table.inst].op, b.func[table.inst].args) =
                (Op::Binary(BinaryOp::Min), [raised, greatest][..].into());
            keep(b, table.inst);
        });
    }
    Some(func)
}

fn extremes(b: &mut Builder, table: Value) -> [Value; 2] {
    let ty = b.func.elem(table).value_type();
    let (range, nothing) =
        ([b.i32(0), b.length(table), b.i32(1)], [BinaryOp::Min, BinaryOp::Max].map(|op| identity(b, op, ty)));
    let found = repeat(b, range, &nothing, |b, index, found| {
        let element = b.load(table, index);
        vec![b.min(found[0], element), b.max(found[1], element)]
    });
    [found[0], found[1]]
}
