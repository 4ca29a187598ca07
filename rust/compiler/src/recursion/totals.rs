//! Has a recursion count from zero where it only adds to an integer, as `solutions++` does. A loop around it then sees a
//! plain sum, and can be a reduction.

use cortado_ir::{BinaryOp, Cfg, Function, Op, Recursion, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{all_procedures, continuation, flows, root};
use crate::edit::{Use, Uses, at_start, homes, keep, map_uses};

pub fn count_from_zero(func: &mut Function, all: &[Recursion], recursion: &Recursion) {
    let (cfg, entry, root) = (Cfg::new(func), recursion.procedures[0].entry, root(recursion));
    let (uses, homes, after) = (Uses::new(func, &cfg), homes(func, &cfg), continuation(func, root));
    let (mut onward, mut sources) = (FxHashMap::<_, Vec<Value>>::default(), FxHashMap::<_, Vec<Value>>::default());
    for (from, to) in flows(func, &cfg, all_procedures(all)) {
        onward.entry(from).or_default().push(to);
        sources.entry(to).or_default().push(from);
    }

    // The values that are a parameter's first value plus something else, if nothing tells that first value.
    let chain_of = |func: &Function, param: Value, first: Value| {
        let (mut chain, mut work) = (FxHashSet::default(), vec![param]);
        while let Some(value) = work.pop() {
            if !chain.insert(value) || homes[value] == after {
                continue;
            }
            cfg.dominates(entry, homes[value]).then_some(())?;
            work.extend(onward.get(&value).into_iter().flatten());
            for &(_, usage) in uses.of(value) {
                match usage {
                    Use::Param(_) => {}
                    Use::Inst(user) if func[user].op == Op::Binary(BinaryOp::Add) => work.push(user),
                    _ => return None,
                }
            }
        }
        let is_sound = |value: &Value| {
            let inputs = sources.get(value).map_or(&func[*value].args[..], Vec::as_slice);
            let others: Vec<_> = inputs.iter().copied().filter(|it| !chain.contains(it)).collect();
            match func[*value].op {
                Op::Param if *value == param => others == [first],
                Op::Param => others.is_empty(),
                _ => others.len() == 1,
            }
        };
        chain.iter().all(is_sound).then_some(chain)
    };
    let starts = func[entry].params.iter().copied().zip(func[root].end.edges()[0].args.iter().copied()).enumerate();
    let integers = starts.filter(|&(_, (param, first))| func.ty(param).is_int() && func.bits(first).is_none());
    let found: Vec<_> =
        integers.filter_map(|(at, (param, first))| Some((at, first, chain_of(func, param, first)?))).collect();

    for (at, first, chain) in found {
        let ty = func.ty(first);
        func[root].end.edges_mut()[0].args[at] = func.constant(ty, 0);
        for result in func[after].params.clone().into_iter().filter(|it| chain.contains(it)) {
            let nowhere = func.add_block();
            let total = cortado_ir::Builder::at(func, nowhere).add(first, result);
            cfg.order.iter().for_each(|&block| map_uses(func, block, |it| if it == result { total } else { it }));
            at_start(func, after, |b| keep(b, total));
        }
    }
}
