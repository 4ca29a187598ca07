//! Keeps the kernels that host code can launch, and gives each a name of its own.

use cortado_ir::{Cfg, Function, Kernel, KernelId, Op, Value};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::edit::instructions;

pub fn keep_launched(host: &mut Function, kernels: Vec<Kernel>) -> Vec<Kernel> {
    let launch = |(_, inst): (_, Value)| match host[inst].op {
        Op::Launch(kernel) => Some((kernel, inst)),
        _ => None,
    };
    let mut launches: Vec<_> = instructions(host, &Cfg::new(host).order).filter_map(launch).collect();
    launches.sort_unstable();
    let mut kernels: Vec<_> = kernels.into_iter().map(Some).collect();
    let (mut kept, mut namesakes) = (Vec::new(), FxHashMap::<String, u32>::default());
    for (id, inst) in launches {
        if let Some(mut kernel) = kernels[id.index()].take() {
            let count = namesakes.entry(kernel.name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                kernel.name += &count.to_string();
            }
            kept.push(kernel);
        }
        host[inst].op = Op::Launch(KernelId::new(kept.len() - 1));
    }
    kept
}
