//! Makes a plan of host code and the kernels that it can launch.

use std::sync::Arc;

use cortado_ir::{Cfg, Function, KernelId, Op, SourceMap, Value};
use cortado_plan::cost::Choice;
use cortado_plan::{LazyKernel, Plan, Tail};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::edit::instructions;

pub fn plan(
    mut host: Function,
    kernels: Vec<LazyKernel>,
    choices: Arc<[Choice]>,
    source: SourceMap,
    tail: Option<Tail>,
) -> Plan {
    let mut kernels = keep_launched(&mut host, kernels);
    crate::kernel::pack_parameters(&mut host, &mut kernels);
    Plan::new(host, kernels, choices, source, tail).expect("lowering leaves valid host code")
}

/// Gives each kernel a name of its own, too.
fn keep_launched(host: &mut Function, kernels: Vec<LazyKernel>) -> Vec<LazyKernel> {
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
