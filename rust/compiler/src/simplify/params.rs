//! Removes block parameters that only ever receive one value.

use cortado_ir::{Block, Cfg, Function, Value};

use crate::edit::{ValueMap, distinct_preds, edges_into, resolve, substitute};

pub fn remove_trivial(func: &mut Function, cfg: &Cfg) -> bool {
    let mut replaced = ValueMap::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order[1..] {
            for (at, &param) in func[block].params.iter().enumerate() {
                let edges = cfg.preds(block).iter().flat_map(|&pred| func[pred].end.edges());
                let inputs = edges.filter(|edge| edge.block == block).map(|edge| resolve(&replaced, edge.args[at]));
                let mut others = inputs.filter(|&input| input != param);
                if !replaced.contains_key(&param)
                    && let Some(first) = others.next()
                    && others.all(|input| input == first)
                {
                    replaced.insert(param, first);
                    changed = true;
                }
            }
        }
    }
    for (param, &value) in &replaced {
        if let Some(name) = func.names.get(param).cloned() {
            func.names.entry(resolve(&replaced, value)).or_insert(name);
        }
    }
    cfg.order[1..].iter().for_each(|&block| retain_params(func, cfg, block, |param| !replaced.contains_key(&param)));
    substitute(func, &cfg.order, &replaced);
    !replaced.is_empty()
}

pub fn retain_params(func: &mut Function, cfg: &Cfg, block: Block, keep: impl Fn(Value) -> bool) {
    if func[block].params.iter().all(|&param| keep(param)) {
        return;
    }
    let kept: Vec<_> = func[block].params.iter().map(|&param| keep(param)).collect();
    func[block].params.retain(|&param| keep(param));
    for pred in distinct_preds(cfg, block) {
        for edge in edges_into(func, pred, block) {
            edge.args = edge.args.iter().zip(&kept).filter(|(_, kept)| **kept).map(|(&arg, _)| arg).collect();
        }
    }
}
