//! Plans the kernel of a loop whose variables are all scans.

use cortado_ir::{BinaryOp, Cond, Op, Refusal, Type, Value};
use cortado_plan::cost::{Count, Demand};

use super::effort::Effort;
use super::{Found, Method, has_open_loop};
use crate::analysis::{Access, Family, Guard, Influence, Nest, Recurrence, Sharing};
use crate::edit::saturating_product;
use crate::kernel::collective::THREADS;
use crate::kernel::persistent::Crew;
use crate::kernel::pieces::bytes;
use crate::kernel::scan::{Scan, Scanned, Stage};
use crate::loops::LoopId;
use crate::schedule::demand::{self, LOAD_CYCLES};
use crate::schedule::{Schedule, Scheduler, Sizes};

const MAX_STAGES: usize = 8;
const MAX_PRELOADS: usize = 6;
/// The most iterations of a thread, the registers that they may fill, and the instructions of all their copies.
const MAX_ITEMS: i32 = 16;
const MAX_REGISTERS: i32 = 64;
const MAX_SIZE: i32 = 1536;
/// Those that hold loads in a [lean](Scan::is_lean) scan. On an H200, 32 and 48 are both slower.
const LEAN_REGISTERS: i32 = 40;
/// For a tile to learn its start, in each stage.
const LOOK_BACK_CYCLES: f64 = 2500.0;

impl Scheduler<'_> {
    /// It declines with `refusal`.
    pub(in crate::schedule) fn scan(&mut self, nest: &Nest, refusal: &Refusal) -> Option<Schedule> {
        let is_counted = nest.is_simple(nest.root) && nest.known_trip(nest.root).is_some();
        let recurrences = Some(nest).filter(|_| is_counted).map(Nest::recurrences).filter(|it| !it.is_empty())?;
        let stages = stages(nest, &recurrences)?;
        let (mut nest, accesses) = (nest.clone(), nest.accesses());
        let (levels, unknown) =
            (levels(&nest, &accesses), nest.influence(nest.root, nest.carried_variables(nest.root)));
        let innermost = levels[levels.len() - 1];
        let mut scan =
            Scan { preloads: nest.preloads(innermost, &accesses, &unknown, MAX_PRELOADS), levels, stages, items: 1 };
        scan.items = items(&nest, &scan);
        let (may_overrun, (mut conditions, guards)) =
            (has_open_loop(&nest, nest.root), independence(&mut nest, &accesses, &scan)?);
        if scan.is_guessed() {
            (!may_overrun && can_be_repeated(&nest, &accesses, &unknown))
                .then(|| conditions.push(nest.arrays_are_distinct(&accesses)))?;
        }
        scan.stages.iter().flat_map(|it| &it.0).for_each(|it| conditions.extend(starts_within_family(&mut nest, it)));
        let (counts, mut sizes) = (counts(&mut nest, &scan, &mut conditions)?, Sizes::default());
        let mut demand = Demand {
            bytes: demand::bytes(&nest, &accesses, &mut sizes),
            block_threads: THREADS as u32,
            resident: 4,
            ..Demand::default()
        };
        demand.threads = sizes.pieces(&nest.func, counts[0], scan.tile() as u32).scaled(THREADS.into());
        let (mut effort, runs) = (
            Effort { nest: &nest, accesses: &accesses, sizes: &mut sizes },
            f64::from(scan.items) * (1 + scan.stages.len()) as f64,
        );
        demand.instructions = effort.instructions(innermost).scaled(runs);
        demand.instructions.add(f64::from(10 * scan.words() * scan.items), &Count::constant(1.0));
        demand.cache_cycles = effort.cache_cycles(innermost, innermost).scaled(f64::from(scan.items) / 2.0);
        demand.chain_cycles = effort.waits(innermost, false).scaled(runs);
        demand.chain_cycles.add(2.0, &demand.instructions);
        demand.chain_cycles.add(2.0 * LOAD_CYCLES + LOOK_BACK_CYCLES * scan.stages.len() as f64, &Count::constant(1.0));
        let kernels = vec![("scan", Crew::Block, demand.into())];
        self.dependent(
            nest,
            Found { method: Method::Scan(scan, counts), conditions, guards, kernels, sizes, may_overrun },
            refusal,
        )
    }
}

/// Whether running the loop again makes up for a run with wrong variables: they decide only what it stores, and it loads
/// none of that.
fn can_be_repeated(nest: &Nest, accesses: &[Access], variables: &Influence) -> bool {
    let is_fixed = |it: &Access| {
        !variables.blocks.contains(&it.block) && !nest.func[it.inst].args[..2].iter().any(|&arg| variables.reaches(arg))
    };
    let is_unread = |store: &Access| accesses.iter().all(|it| it.writes() || !it.may_share(store));
    accesses.iter().all(|it| is_fixed(it) && (!it.writes() || is_unread(it)))
        && nest.checks().iter().all(|it| !variables.reaches(it.1))
}

fn stages(nest: &Nest, recurrences: &[Recurrence]) -> Option<Vec<Stage>> {
    let scanned = |it: &Recurrence| {
        let family = it.family.clone().filter(|it| !matches!(it, Family::OrderedSum { .. }))?;
        Some(Scanned { variables: it.variables.clone(), ty: nest.func.ty(it.variables[0]), family })
    };
    let each = recurrences
        .chunk_by(|a, b| a.level == b.level)
        .map(|level| level.iter().map(scanned).collect::<Option<_>>().map(Stage));
    each.collect::<Option<Vec<_>>>().filter(|it| it.len() <= MAX_STAGES)
}

/// The root, and each long loop that is alone in the one before, does all its work, and takes its variables straight through.
fn levels(nest: &Nest, accesses: &[Access]) -> Vec<LoopId> {
    let (func, shape) = (&nest.func, &nest.shape);
    let inner = |&outer: &LoopId| {
        let &[id] = &shape.loops[outer].children[..] else { return None };
        let (own, passed) = (shape.carried(func, id), shape.carried(func, outer));
        let (variables, moved) = (nest.carried_variables(outer), nest.influence(outer, nest.carried_variables(outer)));
        let is_passed =
            |it: &[Value; 3]| !variables.contains(&it[0]) || own.iter().any(|own| own[..2] == [it[2], it[0]]);
        let mut around = shape.loops[outer].blocks.iter().filter(|&&it| !shape.loops.contains(id, it));
        let only_prepares = around.all(|&block| {
            let is_before = shape.cfg.dominates(block, shape.header(id));
            func[block].insts.iter().all(|&it| !moved.reaches(it) && (is_before || func[it].op.is_pure()))
        });
        let is_box = nest.is_simple(id)
            && nest.is_rectangular(id)
            && nest.is_long(id)
            && nest.always_runs(outer, shape.preheader(id));
        let has_the_work = accesses.iter().all(|it| !it.writes() || shape.loops.contains(id, it.block));
        (is_box
            && has_the_work
            && only_prepares
            && passed.iter().all(is_passed)
            && nest.carried_variables(id).len() == variables.len())
        .then_some(id)
    };
    std::iter::successors(Some(nest.root), inner).collect()
}

fn items(nest: &Nest, scan: &Scan) -> i32 {
    let own = &nest.shape.loops[scan.levels[scan.levels.len() - 1]];
    let is_heavy = own.children.iter().any(|&it| nest.is_long(it))
        || nest.instructions().any(|it| nest.func[it.1].op == Op::NewArray);
    let kept =
        scan.preloads.iter().map(|&it| (bytes(&nest.func, it) / 4).max(1)).sum::<i32>() + scan.levels.len() as i32 - 1;
    let size = |runs: usize| nest.size(nest.blocks()) as i32 * runs as i32 + 12 * scan.words();
    match &scan.stages[..] {
        _ if is_heavy => 1,
        [only] if only.commutes() => (LEAN_REGISTERS / kept.max(1)).min(2 * MAX_SIZE / size(3)).max(1),
        all => {
            1 << (MAX_REGISTERS / (kept + scan.words())).min(MAX_SIZE / size(1 + all.len())).clamp(1, MAX_ITEMS).ilog2()
        }
    }
}

/// What must hold for the iterations to share no written element, and for a run without stores to load what the real one does.
fn independence(nest: &mut Nest, accesses: &[Access], scan: &Scan) -> Option<(Vec<Value>, Vec<Guard>)> {
    let (mut conditions, mut guards, mut others) = (Vec::new(), Vec::new(), accesses.to_vec());
    let cursors = scan
        .stages
        .iter()
        .flat_map(|it| &it.0)
        .filter(|it| matches!(it.family, Family::Count | Family::Sum { .. }) && it.ty == Type::I32);
    let cursors: Vec<_> = cursors.map(|it| it.variables[0]).collect();
    for store in accesses.iter().filter(|it| it.writes() && nest.is_invariant(it.array)).collect::<Vec<_>>() {
        let own: Vec<_> = accesses.iter().filter(|it| it.may_share(store)).collect();
        let is_first = own[0].inst == store.inst && own.iter().all(|it| it.writes() && it.array == store.array);
        if let Some(found) = cursors.iter().filter(|_| is_first).find_map(|&it| nest.are_at_cursor(it, &own)) {
            others.retain(|it| it.array != store.array);
            let alike: Vec<_> = accesses
                .iter()
                .filter(|it| it.array != store.array && nest.func.ty(it.array) == nest.func.ty(store.array))
                .collect();
            conditions.extend(alike.into_iter().map(|it| nest.are_distinct(store, it)).chain(found));
        }
    }
    for &id in scan.levels.iter().filter(|&&id| !nest.func[nest.shape.header(id)].vouched).collect::<Vec<_>>() {
        guards.extend(nest.independence(&others, id, Sharing::None).ok()?);
    }
    let nexts: Vec<_> = nest.carried_variables(nest.root).into_iter().map(|it| nest.next_of(it)).collect();
    for (store, load) in others.iter().flat_map(|store| others.iter().map(move |load| (store, load))) {
        let may_see = store.writes()
            && !load.writes()
            && !store.shared.is_empty()
            && nest.func.ty(store.array) == nest.func.ty(load.array);
        let is_early = || {
            scan.preloads.contains(&load.inst)
                || nexts.iter().any(|&it| nest.influence(nest.root, [load.inst]).reaches(it))
        };
        if may_see && nest.follows_within(nest.root, store, load) && is_early() {
            conditions.push(nest.are_distinct(store, load));
        }
    }
    Some((conditions, guards))
}

/// The host conditions under which a family has the variable's first value.
fn starts_within_family(nest: &mut Nest, scanned: &Scanned) -> Vec<Value> {
    let (first, mut b) = (nest.first_of(scanned.variables[0]), nest.host());
    match scanned.family {
        Family::Linear(Some([least, most])) => {
            let above = b.binary_with(BinaryOp::Sub, first, least);
            vec![b.compare_with(Cond::LeUnsigned, above, most - least)]
        }
        Family::States(ref states) => vec![states.iter().fold(b.bool(false), |any, &state| {
            let is_it = b.compare_with(Cond::Eq, first, state as i64);
            b.or(any, is_it)
        })],
        Family::Modular { modulus, is_sum } => {
            let [first, modulus] = [first, modulus].map(|it| b.convert(Type::I64, it));
            let most = if scanned.ty == Type::I32 {
                1 << 31
            } else if is_sum {
                1 << 62
            } else {
                1 << 32
            };
            let (is_within, fits) =
                (b.compare(Cond::LtUnsigned, first, modulus), b.compare_with(Cond::LeUnsigned, modulus, most));
            let one = b.i64(1);
            vec![is_within, fits, b.compare(Cond::Lt, one, modulus)]
        }
        _ => Vec::new(),
    }
}

/// Those that the kernel takes. Adds the conditions under which it can number the iterations.
fn counts(nest: &mut Nest, scan: &Scan, conditions: &mut Vec<Value>) -> Option<Vec<Value>> {
    let trips: Vec<_> = scan.levels.iter().map(|&id| nest.known_trip(id)).collect::<Option<_>>()?;
    let mut b = nest.host();
    let all = trips[1..].iter().fold(trips[0].count, |all, it| saturating_product(&mut b, all, it.count));
    let most = if trips.len() > 1 { i32::MAX - scan.tile() } else { (1 << 28) / scan.words() };
    conditions.push(b.compare_with(
        Cond::Le,
        all,
        i64::from(most) * if trips.len() > 1 { 1 } else { scan.tile().into() },
    ));
    conditions.extend(trips[1..].iter().flat_map(|it| [it.known, it.ends, b.compare_with(Cond::Ne, it.count, 0)]));
    Some([all].into_iter().chain(trips[1..].iter().map(|it| it.count)).collect())
}
