//! Compiles a plan's twin, whose loops run in pieces. It has the same schedule, and differs in what is generated.

use cortado_ir::{Builder, Cfg, Elem, Function, Op, Program, Type};
use cortado_plan::Plan;
use cortado_plan::pieces::Twin;

use super::{PASSES, Unit};
use crate::edit::{ValueMap, has_op, substitute};
use crate::generate::Cuts;
use crate::kernel::from_word;
use crate::pass::after;

/// Later stages know the totals of a plan's own tail only. And a kernel that copies a first value needs its array whole.
const SKIPPED: [&str; 2] = ["split-tail", "copy-first-values"];

/// `function` is what the plan was compiled from.
pub fn with_twin(plan: Plan, function: Function) -> Plan {
    if plan.arrays.is_empty() { plan } else { cutting(plan, function, Cuts::Roots) }
}

fn cutting(mut plan: Plan, function: Function, cuts: Cuts) -> Plan {
    // The twin starts from the plan's own sites, so that both give them the same numbers.
    let program = Program { function, source: plan.source.clone() };
    plan.twin = Twin::new(move || {
        let function = program.function.clone();
        // Few nests need their inner loops cut, and that takes several times as long to compile.
        let twin = compile(program, cuts)?;
        Some(if cuts == Cuts::Roots { cutting(twin, function, Cuts::InnerLoopsToo) } else { twin })
    });
    plan
}

fn compile(program: Program, cuts: Cuts) -> Option<Plan> {
    let mut unit = Unit::new(program);
    unit.generator.cuts = cuts;
    for (name, pass) in PASSES.iter().filter(|it| !SKIPPED.contains(&it.0)) {
        pass(&mut unit).ok()?;
        after(name, &unit.host);
    }
    let plan = has_op(&unit.host, |op| matches!(op, Op::Piece(_))).then(|| unit.into_plan())?;
    log::debug!("in pieces:\n{plan}");
    Some(plan)
}

/// The twin of what [`crate::taking_from_device`] makes of a plan. Its host code waits for the scalars.
pub fn taking_from_device(twin: &Twin, sources: &[Option<usize>]) -> Twin {
    let (twin, sources) = (twin.clone(), sources.to_vec());
    Twin::new(move || {
        let plan = twin.get()?;
        let mut host = plan.host.clone();
        let scalars: Vec<_> = host.params().iter().copied().filter(|&param| !host.ty(param).is_array()).collect();
        let (words, order) = (host.add_param(Function::ENTRY, Type::Array(Elem::Long)), Cfg::new(&host).order);
        let body = std::mem::take(&mut host[Function::ENTRY].insts);
        let (mut b, mut loaded) = (Builder::at(&mut host, Function::ENTRY), ValueMap::default());
        for (param, source) in scalars.into_iter().zip(&sources).filter_map(|it| Some((it.0, (*it.1)?))) {
            let (index, ty) = (b.i32(source as i32), b.func.ty(param));
            let word = b.load(words, index);
            loaded.insert(param, from_word(&mut b, ty, word));
        }
        host[Function::ENTRY].insts.extend(body);
        substitute(&mut host, &order, &loaded);
        let mut taking =
            Plan::new(host, plan.kernels.to_vec(), plan.choices.clone(), plan.source.clone(), None).ok()?;
        (taking.loops, taking.twin) = (plan.loops.clone(), taking_from_device(&plan.twin, &sources));
        Some(taking)
    })
}
