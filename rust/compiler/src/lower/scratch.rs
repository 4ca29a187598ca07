//! Gives each iteration its own copy of a scratch array that was allocated before the loop to spare the collector.
//!
//! That changes nothing as long as an iteration reads only elements that it has written itself. A second private
//! array records which those are, and any other read refuses the work. With constant subscripts it folds away.

use cortado_ir::{Builder, Cond, Elem, Function, Op, Refusal, SiteId, Type, Value};

use super::Lowering;
use super::guards::{may_refuse, or_else};
use super::outline::Outlined;
use crate::analysis::{Access, Nest};
use crate::edit::{Use, Uses, split_edge};
use crate::loops::Shape;

/// A parameter of a loop's function that is a fresh array which nothing else uses.
pub struct Scratch {
    at: usize,
    constant_length: Option<i64>,
}

impl Scratch {
    pub fn all(func: &Function, shape: &Shape, uses: &Uses, outlined: &Outlined) -> Vec<Scratch> {
        let is_own_access = |&(block, usage): &(_, Use)| {
            shape.loops.contains(outlined.id, block)
                && matches!(usage, Use::Inst(it) if matches!(func[it].op, Op::Load | Op::Store))
        };
        let is_scratch = |(_, array): &(usize, &Value)| {
            func[**array].op == Op::NewArray && uses.of(**array).iter().all(is_own_access)
        };
        let found = outlined.gap.inputs.iter().enumerate().filter(is_scratch);
        found.map(|(at, &array)| Scratch { at, constant_length: func.int(func[array].args[0]) }).collect()
    }
}

impl Lowering {
    /// `refusal` says why the nest is not parallel as it stands.
    pub(super) fn with_own_scratch(&mut self, nest: &Nest, scratch: &[Scratch], refusal: &Refusal) -> Option<Function> {
        let accesses = nest.accesses();
        let of = |it: &Scratch| {
            accesses.iter().filter(|access| access.array == nest.func.params()[it.at]).collect::<Vec<_>>()
        };
        let written: Vec<_> = scratch.iter().filter(|it| of(it).iter().any(|access| access.writes())).collect();
        if written.is_empty() || !written.iter().all(|it| starts_afresh(nest, &of(it))) || !nest.is_regular(nest.root) {
            return None;
        }
        let (mut func, stale) = (nest.func.clone(), self.source.add_refusal(refusal.clone()));
        written.into_iter().for_each(|it| privatise(&mut func, nest, it, stale));

        let mark = self.report.mark();
        let Ok(parallel) = self.relower(func, Self::in_parallel) else {
            self.report.rewind(mark);
            return None;
        };
        let fallback = may_refuse(&parallel).then(|| self.fallback(nest)).flatten();
        Some(fallback.into_iter().fold(parallel, or_else))
    }
}

/// Whether each load seems to follow stores that fill the array. The state of a simulation is read first instead.
fn starts_afresh(nest: &Nest, accesses: &[&Access]) -> bool {
    let shape = &nest.shape;
    let inner_loop = |access: &Access| shape.loops.around(access.block).take_while(|&id| id != nest.root).last();
    let fills_for = |store: &Access, load: &Access| match inner_loop(store) {
        Some(id) if inner_loop(load) != Some(id) => shape.cfg.dominates(shape.header(id), load.block),
        // One element set outside the inner loops is a boundary condition.
        None if inner_loop(load).is_some()
            && accesses.iter().filter(|it| it.writes() && inner_loop(it).is_none()).count() == 1 =>
        {
            false
        }
        _ => shape.cfg.dominates(store.block, load.block),
    };
    let is_filled = |(at, load): (usize, &&Access)| {
        let is_earlier =
            |(other, store): &(usize, &&Access)| store.writes() && (*other < at || store.block != load.block);
        load.writes() || accesses.iter().enumerate().filter(is_earlier).any(|(_, store)| fills_for(store, load))
    };
    accesses.iter().enumerate().all(is_filled)
}

fn privatise(func: &mut Function, nest: &Nest, scratch: &Scratch, stale: SiteId) {
    let (header, shared) = (nest.shape.header(nest.root), func.params()[scratch.at]);
    let start = split_edge(func, header, nest.counted[&nest.root].stay);
    let mut b = Builder { loc: nest.func[header].loc, ..Builder::at(func, start) };
    let length = scratch.constant_length.map(|length| b.i32(length as i32)).unwrap_or_else(|| b.length(shared));
    let [own, is_set] = [b.func.ty(shared), Type::Array(Elem::Boolean)].map(|ty| b.op(Op::NewArray, ty, &[length]));

    for &block in nest.blocks() {
        b.block = block;
        for inst in std::mem::take(&mut b.func[block].insts) {
            if let (op @ (Op::Load | Op::Store), &[array, index, ..]) = (b.func[inst].op, &b.func[inst].args[..])
                && array == shared
            {
                b.func[inst].args[0] = own;
                let one = b.i32(1);
                if op == Op::Store {
                    b.store(is_set, index, one);
                } else {
                    let mark = b.load(is_set, index);
                    let is_fresh = b.compare(Cond::Eq, mark, one);
                    b.check(stale, is_fresh, &[]);
                }
            }
            b.func[block].insts.push(inst);
        }
    }
}
