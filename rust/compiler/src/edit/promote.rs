//! Keeps an array element in a register.

use cortado_ir::{Block, Builder, Cfg, Function, Op, Value};
use rustc_hash::FxHashMap;

use super::{ValueMap, distinct_preds, edges_into, substitute};

/// Removes `accesses`, the loads and stores of one element, from a region in reverse postorder on whose entry the
/// element is `initial`. Gives its value at the end of each block. The caller has ruled out other accesses to it.
pub fn promote(
    func: &mut Function,
    cfg: &Cfg,
    region: &[Block],
    accesses: &[Value],
    initial: Value,
) -> FxHashMap<Block, Value> {
    let mut at_end = FxHashMap::default();
    let mut loaded = ValueMap::default();
    let mut merges = Vec::new();
    for &block in region {
        let mut current = match cfg.preds(block) {
            [pred] => *at_end.get(pred).unwrap_or(&initial),
            _ => {
                merges.push(block);
                func.add_param(block, func.ty(initial))
            }
        };
        for inst in std::mem::take(&mut func[block].insts) {
            if !accesses.contains(&inst) {
                func[block].insts.push(inst);
            } else if func[inst].op == Op::Store {
                let (elem, value) = (func.elem(func[inst].args[0]), func[inst].args[2]);
                current = Builder::at(func, block).narrow(elem, value);
            } else {
                loaded.insert(inst, current);
            }
        }
        at_end.insert(block, current);
    }
    for block in merges {
        for pred in distinct_preds(cfg, block) {
            edges_into(func, pred, block).for_each(|edge| edge.args.push(*at_end.get(&pred).unwrap_or(&initial)));
        }
    }
    substitute(func, region, &loaded);
    at_end.values_mut().for_each(|value| *value = super::resolve(&loaded, *value));
    at_end
}
