//! Updates of an element that give the same result in any order, and so can be made atomically.

use cortado_ir::{AtomicOp, BinaryOp, Cond, Elem, Op, Terminator, Type, Value};
use rustc_hash::FxHashSet;

use super::{Access, Nest};
use crate::edit::{Use, Uses, cast, fits, instructions};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accumulation {
    pub op: AtomicOp,
    /// In `floats[k] += aDouble` it is wider than the element.
    pub operand: Value,
    /// For `m[k] = Math.fma(operand, factor, m[k])`.
    pub factor: Option<Value>,
    pub subtracts: bool,
    /// For `if (x > m[k]) m[k] = x`: the comparison, and its outcome when the store runs.
    pub guard: Option<(Value, bool)>,
}

impl Nest {
    /// If the last access stores an update of an earlier one's element, where that load is and what the update is.
    pub(super) fn accumulation(&self, accesses: &[Access], uses: &Uses) -> Option<(usize, Accumulation)> {
        let (store, earlier) = accesses.split_last()?;
        let (stored, ty) = (store.stored?, self.func.ty(store.array));
        let elem = ty.elem()?;
        let undisturbed =
            earlier.iter().enumerate().rev().take_while(|(_, it)| !it.writes() || self.func.ty(it.array) != ty);
        let mut same_element =
            undisturbed.filter(|(_, it)| self.func[it.inst].args[..] == self.func[store.inst].args[..2]);
        let (at, load, update) = same_element.find_map(|(at, load)| {
            let update = (self.computed_update(load.inst, stored, elem, uses))
                .or_else(|| self.wide_update(load.inst, stored, uses))
                .or_else(|| self.fused_update(load.inst, stored, uses));
            Some((at, load, update.or_else(|| self.guarded_update(load.inst, store, uses))?))
        })?;
        let commutes = store.private.is_empty()
            && uses.of(load.inst).len() == 1
            // Cutting a number down keeps sums, products and bits, but not order.
            && (!matches!(update.op, AtomicOp::Min | AtomicOp::Max) || fits(&self.func, update.operand, elem))
            && self.shape.loops.innermost(load.block) == self.shape.loops.innermost(store.block)
            && self.no_store_between(load, store);
        commutes.then_some((at, update))
    }

    /// `floats[k] += aDouble`, which Java does in doubles.
    fn wide_update(&self, load: Value, stored: Value, uses: &Uses) -> Option<Accumulation> {
        let (func, &[(_, Use::Inst(wide))]) = (&self.func, uses.of(load)) else { return None };
        let converts = |value: Value, ty: Type| func[value].op == Op::Convert && func.ty(value) == ty;
        let is_it = converts(wide, Type::F64) && converts(stored, Type::F32) && uses.of(wide).len() == 1;
        let update = self.computed_update(wide, is_it.then(|| func[stored].args[0])?, Elem::Double, uses)?;
        (update.op == AtomicOp::Add && uses.of(stored).len() == 1).then_some(update)
    }

    /// `m[k] = Math.fma(x, y, m[k])`.
    fn fused_update(&self, load: Value, stored: Value, uses: &Uses) -> Option<Accumulation> {
        let (Op::Fma, &[operand, factor, total]) = (self.func[stored].op, &self.func[stored].args[..]) else {
            return None;
        };
        let update = Accumulation { op: AtomicOp::Add, operand, factor: Some(factor), subtracts: false, guard: None };
        (total == load && uses.of(stored).len() == 1).then_some(update)
    }

    /// `m[k] = m[k] op x`.
    fn computed_update(&self, load: Value, stored: Value, elem: Elem, uses: &Uses) -> Option<Accumulation> {
        let result = cast(&self.func, stored).filter(|&(to, _)| to == elem).map_or(stored, |(_, before)| before);
        let (Op::Binary(update), &[x, y]) = (self.func[result].op, &self.func[result].args[..]) else { return None };
        let subtracts = update == BinaryOp::Sub;
        let op = AtomicOp::of(if subtracts { BinaryOp::Add } else { update })?;
        let operand = if x == load { y } else { (y == load && update.commutes()).then_some(x)? };
        let unshared = [stored, result].iter().all(|&value| uses.of(value).len() == 1);
        unshared.then_some(Accumulation { op, operand, factor: None, subtracts, guard: None })
    }

    /// `if (x > m[k]) m[k] = x` on integers, where the comparison decides nothing else.
    fn guarded_update(&self, load: Value, store: &Access, uses: &Uses) -> Option<Accumulation> {
        let (func, operand) = (&self.func, store.stored?);
        let &[before] = self.shape.cfg.preds(store.block) else { return None };
        let Terminator::Branch(guard, edges) = &func[before].end else { return None };
        let stores_if = edges[0].block == store.block;
        let only_stores = func[store.block].insts == [store.inst]
            && func[store.block].end == Terminator::Jump(edges[usize::from(stores_if)].clone());
        let (Op::Compare(Cond::Lt | Cond::Le), &[less, more]) = (func[*guard].op, &func[*guard].args[..]) else {
            return None;
        };
        let compares_them = (less, more) == (load, operand) || (less, more) == (operand, load);
        let op = if (less == load) == stores_if { AtomicOp::Max } else { AtomicOp::Min };
        (only_stores && compares_them && func.ty(operand).is_int() && uses.of(*guard).len() == 1)
            .then_some(Accumulation { op, operand, factor: None, subtracts: false, guard: Some((*guard, stores_if)) })
    }

    /// A loop between the two may have blocks that come after the store in reverse postorder.
    fn no_store_between(&self, load: &Access, store: &Access) -> bool {
        let mut between = FxHashSet::default();
        let mut work = vec![store.block];
        while let Some(block) = work.pop() {
            if block != load.block {
                work.extend(
                    self.shape.cfg.preds(block).iter().filter(|&&pred| pred != load.block && between.insert(pred)),
                );
            }
        }
        let between: Vec<_> = between.into_iter().collect();
        let ty = self.func.ty(store.array);
        !instructions(&self.func, &between)
            .any(|(_, it)| self.func[it].op == Op::Store && self.func.ty(self.func[it].args[0]) == ty)
    }
}
