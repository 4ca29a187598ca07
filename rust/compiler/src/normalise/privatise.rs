//! Privatisation: gives each iteration its own copy of a scratch array that was allocated before the loop to spare the
//! collector.
//!
//! That changes nothing as long as an iteration reads only elements that it has written itself. A second private
//! array records which those are, and any other read refuses the work. With constant subscripts it folds away.

use cortado_ir::{Builder, Cond, Elem, Function, Op, Refusal, SiteId, SourceMap, Type, Value};

use crate::analysis::{Access, Nest};
use crate::edit::{Use, Uses, split_edge};
use crate::loops::{LoopId, Shape};
use crate::pass::after;

/// A parameter of a loop's function that is a fresh array which nothing else uses.
#[derive(Clone, Copy)]
pub struct Scratch {
    at: usize,
    constant_length: Option<i64>,
}

impl Scratch {
    pub fn array(self, nest: &Nest) -> Value {
        nest.func.params()[self.at]
    }

    pub fn all(func: &Function, shape: &Shape, uses: &Uses, id: LoopId, inputs: &[Value]) -> Vec<Scratch> {
        let is_own_access = |&(block, usage): &(_, Use)| {
            shape.loops.contains(id, block)
                && matches!(usage, Use::Inst(it) if matches!(func[it].op, Op::Load | Op::Store))
        };
        let is_scratch = |(_, array): &(usize, &Value)| {
            func[**array].op == Op::NewArray && uses.of(**array).iter().all(is_own_access)
        };
        let found = inputs.iter().enumerate().filter(is_scratch);
        found.map(|(at, &array)| Scratch { at, constant_length: func.int(func[array].args[0]) }).collect()
    }
}

/// The nest's function with private copies of the scratch arrays, if it seems to fill each before it reads it. A read
/// that shows otherwise gives `refusal`, which says why the nest is not parallel as it stands.
pub fn privatise(nest: &Nest, scratch: &[Scratch], refusal: &Refusal, source: &mut SourceMap) -> Option<Function> {
    let accesses = nest.accesses();
    let of = |it: &Scratch| accesses.iter().filter(|access| access.array == it.array(nest)).collect::<Vec<_>>();
    let written: Vec<_> = scratch.iter().filter(|it| of(it).iter().any(|access| access.writes())).collect();
    if written.is_empty() || !written.iter().all(|it| starts_afresh(nest, &of(it))) || !nest.is_regular(nest.root) {
        return None;
    }
    let (mut func, stale) = (nest.func.clone(), source.add_conditional_refusal(refusal.clone()));
    written.into_iter().for_each(|it| give_own_copy(&mut func, nest, it, stale));
    after("privatise", &func);
    Some(func)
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

fn give_own_copy(func: &mut Function, nest: &Nest, scratch: &Scratch, stale: SiteId) {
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
