//! File tests: IR in, and IR or a schedule out. Each `files/*/*.ir` has its expected text in a snapshot beside it.
//!
//! `// run: gvn dce` names the passes. `// sizes: 4096 64` gives the scalars for one run of the host code, whose
//! launches are then listed for an H100, and for each smaller card that differs. A loop's line is the name of its first variable.
//!
//! `INSTA_UPDATE=always cargo test -p cortado-compiler --test files` rewrites the snapshots.

use std::fmt::Write;
use std::sync::Arc;

use cortado_ir::{FaultKind, Frame, Loc, Module, Program, Site, SourceMap};
use cortado_plan::cost::Card;
use cortado_plan::{ArrayId, Command, Execution, Plan, Stop};

const T4: Card = Card {
    capability: (7, 5),
    multiprocessors: 40,
    clock_khz: 1_590_000,
    bytes_per_second: 288_000_000_000,
    double_lanes: 2,
    shared_bytes: 64 << 10,
    scratch_bytes: 2 << 30,
};
const L4: Card = Card {
    capability: (8, 9),
    multiprocessors: 58,
    clock_khz: 2_040_000,
    bytes_per_second: 270_000_000_000,
    shared_bytes: 99 << 10,
    scratch_bytes: 3 << 30,
    ..T4
};
const RTX_4090: Card = Card { multiprocessors: 128, clock_khz: 2_520_000, bytes_per_second: 907_000_000_000, ..L4 };

fn parse(text: &str) -> Program {
    let (mut function, mut source) = (Module::parse(text).unwrap().functions.remove(0), SourceMap::default());
    source.add_site(Site::Fault(FaultKind::Index, Loc::UNKNOWN));
    for block in function.blocks.values_mut() {
        let file = block.params.first().map(|param| function.names[param].clone());
        block.loc = source.loc(Frame { class: "Test".into(), method: "k".into(), file, line: None }, Loc::UNKNOWN);
    }
    Program { function, source }
}

fn directives<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = Vec<&'t str>> {
    text.lines().filter_map(move |line| Some(line.strip_prefix(name)?.split_whitespace().collect()))
}

/// Each kernel and how often it is launched, with arrays that are different and long enough. Reads give zeros.
fn launches(plan: &Arc<Plan>, scalars: &[u64], card: Card) -> String {
    let arrays: Vec<_> = (0..plan.arrays.len() as u32).map(|id| Some(ArrayId(id))).collect();
    let mut execution = Execution::new(plan.clone(), scalars, &arrays, &vec![1 << 30; arrays.len()]).on(card);
    let mut commands = Vec::new();
    let end = loop {
        match execution.advance(&mut commands) {
            Stop::Paused => {}
            Stop::Read { bytes, .. } => execution.supply(&vec![0; bytes as usize]),
            Stop::Refused(_) => break "refused",
            _ => break "",
        }
    };
    let mut counts = Vec::<(&str, u32)>::new();
    for command in commands {
        let Command::Launch(launch) = command else { continue };
        let name = plan.kernels[launch.kernel.as_u32() as usize].name.trim_start_matches("k_");
        match counts.iter_mut().find(|it| it.0 == name) {
            Some((_, count)) => *count += 1,
            None => counts.push((name, 1)),
        }
    }
    let listed =
        counts.iter().map(|&(name, count)| if count == 1 { name.to_owned() } else { format!("{count} x {name}") });
    listed.collect::<Vec<_>>().join(", ") + end
}

#[test]
fn files() {
    insta::glob!("files/*/*.ir", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let passes = directives(&text, "// run:").next().expect("a file names its passes");
        let mut found = cortado_compiler::after_passes(parse(&text), &passes);
        let plan = directives(&text, "// sizes:")
            .next()
            .map(|_| Arc::new(cortado_compiler::compile(parse(&text)).outcome.unwrap()));
        for (plan, sizes) in plan.iter().flat_map(|plan| directives(&text, "// sizes:").map(move |sizes| (plan, sizes)))
        {
            let scalars: Vec<_> = sizes.iter().map(|it| it.parse().unwrap()).collect();
            let usual = launches(plan, &scalars, Card::H100);
            write!(found, "\n{}: {usual}", sizes.join(" ")).unwrap();
            for (name, card) in [("T4", T4), ("L4", L4), ("RTX 4090", RTX_4090)] {
                let own = Some(launches(plan, &scalars, card)).filter(|it| *it != usual);
                own.into_iter().for_each(|own| write!(found, "; {name}: {own}").unwrap());
            }
        }
        for kernel in plan.iter().flat_map(|plan| plan.kernels.iter()) {
            assert!(!kernel.is_generated(), "choosing {} has generated it", kernel.name);
            cortado_ir::verify::verify_as(cortado_ir::verify::Side::Kernel, &kernel.function).unwrap();
        }
        let name = path.file_stem().unwrap().to_str().unwrap();
        let folder = path.parent().unwrap();
        let mut settings = insta::Settings::new();
        settings.set_snapshot_path(folder);
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, found));
    });
}
