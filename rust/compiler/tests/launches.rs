//! Which kernel the host code chooses for which values, with no device and no class files.

use std::sync::Arc;

use cortado_compiler::{Arguments, Forecast, Forecaster, Workload};
use cortado_ir::{FaultKind, Loc, Module, Program, Reason, Site, SourceMap};
use cortado_plan::{ArrayId, Command, Execution, Plan, Stop};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// `for (i = start; i < end; i += step) to[i] = from[i + shift];`, which returns the last `i`.
fn copy_loop(step: &str, shift: &str) -> String {
    format!(
        "function copy
        b0(from:int[], to:int[], start:i32, end:i32, step:i32, shift:i32):
            jump head(start)
        head(i:i32):
            more:bool = lt i, end
            branch more, body(), done()
        body():
            source:i32 = add i, {shift}
            from_length:i32 = length from
            can_load:bool = ltu source, from_length
            check.0 can_load, source, from_length
            element:i32 = load from, source
            to_length:i32 = length to
            can_store:bool = ltu i, to_length
            check.0 can_store, i, to_length
            store to, i, element
            next:i32 = add i, {step}
            jump head(next)
        done():
            return i"
    )
}

fn parse(text: &str) -> Program {
    let mut source = SourceMap::default();
    source.add_site(Site::Fault(FaultKind::Index, Loc::UNKNOWN));
    let function = Module::parse(text).unwrap().functions.remove(0);
    Program { function, source }
}

fn compile(text: &str) -> Result<Arc<Plan>, Reason> {
    let outcome = cortado_compiler::compile(parse(text)).outcome;
    outcome.map(Arc::new).map_err(|refused| refused.refusal.reason)
}

struct Run {
    kernels: Vec<String>,
    stop: Stop,
    uploads_target: bool,
}

/// One length stands for passing the same array twice.
fn run(plan: &Arc<Plan>, lengths: &[i32], scalars: [i32; 4]) -> Run {
    let target = ArrayId(lengths.len() as u32 - 1);
    let scalars = scalars.map(|scalar| scalar as u64);
    let (mut execution, mut commands) =
        (Execution::new(plan.clone(), &scalars, &[Some(ArrayId(0)), Some(target)], lengths), Vec::new());
    let stop = execution.advance(&mut commands);
    let name = |command: &Command| match command {
        Command::Launch(launch) => Some(plan.kernels[launch.kernel.as_u32() as usize].name.clone()),
        _ => None,
    };
    Run {
        kernels: commands.iter().filter_map(name).collect(),
        stop,
        uploads_target: execution.usage(target).needs_contents,
    }
}

#[test]
fn the_guards_choose_the_fastest_kernel_that_is_safe() {
    let plan = compile(&copy_loop("1:i32", "shift")).unwrap();
    assert_eq!(run(&plan, &[104, 100], [0, 100, 0, 4]).kernels, ["loop_vector"]);
    assert_eq!(run(&plan, &[104, 100], [0, 100, 0, 3]).kernels, ["loop_fast"]);
    assert_eq!(run(&plan, &[104, 100], [0, 100, 0, 5]).kernels, ["loop_checked"]);
    assert_eq!(run(&plan, &[104, 100], [7, 7, 0, 4]).kernels, [""; 0]);
}

#[test]
fn only_a_target_that_is_overwritten_whole_skips_its_upload() {
    let plan = compile(&copy_loop("1:i32", "0:i32")).unwrap();
    assert_eq!([0, 1].map(|start| run(&plan, &[100, 100], [start, 100, 0, 0]).uploads_target), [false, true]);
}

#[test]
fn a_shift_within_one_array_is_refused_only_where_it_overlaps() {
    let plan = compile(&copy_loop("1:i32", "shift")).unwrap();
    let is_refused = |shift| matches!(run(&plan, &[200], [0, 100, 0, shift]).stop, Stop::Refused(_));
    assert_eq!([0, 1, 99, 100].map(is_refused), [false, true, true, false]);
}

#[test]
fn a_dependence_that_no_values_avoid_is_refused_at_once() {
    let squaring = "loaded:i32 = load to, source\nelement:i32 = mul loaded, loaded";
    let within_one_array = copy_loop("1:i32", "-1:i32").replace("element:i32 = load from, source", squaring);
    assert_eq!(compile(&within_one_array).unwrap_err(), Reason::LoopDependence);
}

#[test]
fn a_loop_is_counted_as_java_would_run_it() {
    let plan = compile(&copy_loop("step", "0:i32")).unwrap();
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    proptest!(config, |(start in -50..500, end in -50..500, step in 1..40)| {
        let last = std::iter::successors(Some(start), |i| Some(i + step)).find(|&i| i >= end).unwrap();
        let expected = Stop::Returned { scalars: vec![u64::from(last as u32)], arrays: vec![] };
        prop_assert_eq!(run(&plan, &[500, 500], [start, end, step, 0]).stop, expected);
    });
}

#[test]
fn a_forecast_follows_the_bounds_and_foresees_a_refusal() {
    let program = parse(&copy_loop("1:i32", "shift"));
    let workload = Workload::of(&program);
    let plan = cortado_compiler::compile(program).outcome.unwrap();
    let forecaster = Forecaster::new(workload, &plan);
    let forecast = |start: u64, end: u64, target: u16| -> Forecast {
        let arrays = [Some((1 << 20, 0)), Some((1 << 20, target))];
        forecaster.forecast(&plan, &Arguments { scalars: &[start, end, 1, 1], arrays: &arrays })
    };
    let (short, long) = (forecast(500_000, 501_000, 1), forecast(0, 1_000_000, 1));
    assert!((3e3..2e4).contains(&short.operations), "{short:?}");
    assert!((990.0..1010.0).contains(&(long.operations / short.operations)), "{long:?}");
    assert!((2e-6..5e-6).contains(&long.kernel_seconds) && short.kernel_seconds < 1e-6, "{long:?} {short:?}");
    assert_eq!((long.commands, long.reads, long.refusal), (1.0, 0.0, None));
    assert_eq!(forecast(7, 7, 1).commands, 0.0);
    assert!(forecast(0, 1000, 0).refusal.is_some());
}
