//! Joins a block to its only predecessor, and jumps past empty blocks.

use cortado_ir::{Block, Cfg, Edge, Function, Terminator};

use crate::edit::{ValueMap, is_header, substitute};

pub fn merge_blocks(func: &mut Function, cfg: &Cfg) -> bool {
    join_chains(func, cfg) || skip_empty(func, cfg)
}

fn join_chains(func: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    let mut passed = ValueMap::default();
    for &block in &cfg.order {
        while let Terminator::Jump(edge) = func[block].end.clone()
            && cfg.preds(edge.block).len() == 1
        {
            let next = std::mem::take(&mut func[edge.block]);
            passed.extend(next.params.into_iter().zip(edge.args));
            func[block].insts.extend(next.insts);
            func[block].end = next.end;
            changed = true;
        }
    }
    substitute(func, &cfg.order, &passed);
    changed
}

fn skip_empty(func: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        for at in 0..func[block].end.edges().len() {
            if let Some(edge) = onward(func, cfg, func[block].end.edges()[at].block) {
                func[block].end.edges_mut()[at] = edge;
                changed = true;
            }
        }
    }
    changed
}

/// Where an empty block goes. One that heads a loop stays, as it carries the loop's line.
fn onward(func: &Function, cfg: &Cfg, block: Block) -> Option<Edge> {
    let data = &func[block];
    match &data.end {
        Terminator::Jump(edge) if data.insts.is_empty() && data.params.is_empty() => {
            (!is_header(cfg, block)).then(|| edge.clone())
        }
        _ => None,
    }
}
