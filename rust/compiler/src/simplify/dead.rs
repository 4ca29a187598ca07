//! Removes instructions and block parameters that nothing with an effect depends on.

use cortado_ir::{Block, Cfg, Function, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::params::retain_params;

pub fn remove_dead(func: &mut Function, cfg: &Cfg) -> bool {
    let mut positions = FxHashMap::<Value, (Block, usize)>::default();
    let mut work = Vec::new();
    for &block in &cfg.order {
        func[block].params.iter().enumerate().for_each(|(at, &param)| _ = positions.insert(param, (block, at)));
        work.extend(func[block].insts.iter().filter(|&&inst| func[inst].op.has_effect()));
        work.extend(func[block].end.operands());
    }
    let mut live = SecondaryMap::<Value, bool>::new();
    live.resize(func.values.len());
    func.params().iter().for_each(|&param| live[param] = true);
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut live[value], true) {
            work.extend(&func[value].args);
            if func[value].args.is_empty()
                && let Some(&(block, at)) = positions.get(&value)
            {
                let edges = cfg.preds(block).iter().flat_map(|&pred| func[pred].end.edges());
                work.extend(edges.filter(|edge| edge.block == block).map(|edge| edge.args[at]));
            }
        }
    }
    let mut changed = false;
    for &block in &cfg.order {
        changed |= func[block].values().any(|value| !live[value]);
        func[block].insts.retain(|&inst| live[inst]);
        retain_params(func, cfg, block, |param| live[param]);
    }
    changed
}
