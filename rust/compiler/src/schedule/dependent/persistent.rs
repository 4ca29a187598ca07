//! Finds the phases of a persistent kernel, and what it costs with one block and with a grid.

use cortado_ir::{BinaryOp, Op, Refusal, Type, Value};
use cortado_plan::cost::{Cost, Count, Demand};

use super::effort::{Effort, LONE_CYCLES, NEAR_LOAD_CYCLES, instructions, stride};
use super::{Found, Method, has_open_loop};
use crate::analysis::{Access, Nest, Reduction};
use crate::edit::{Use, Uses};
use crate::kernel::State;
use crate::kernel::persistent::{
    Barriers, Crew, MAX_BLOCKS, MAX_WORDS, Mode, Phase, TEAM_COLUMNS, THREADS, keeps_its_arrays,
};
use crate::kernel::pieces::{bytes, divide_up};
use crate::kernel::script::WARP;
use crate::loops::{LoopId, inductions};
use crate::schedule::{Schedule, Scheduler, Sizes};

/// The most loads that a thread makes for one iteration ahead of it, and the bytes of those for all that it takes together.
const MAX_PRELOADS: usize = 8;
const PRELOADED_BYTES: i32 = 96;
/// The most iterations that a thread takes together, and the most instructions that they have.
const MAX_TOGETHER: i32 = 8;
const MAX_SIZE: i32 = 512;

const GRID_BARRIER_CYCLES: f64 = 2400.0;
const BLOCK_BARRIER_CYCLES: f64 = 50.0;
const TREE_CYCLES: f64 = 350.0;
/// For the blocks of a grid to find each other.
const JOINING_CYCLES: f64 = 6000.0;
const IMBALANCE: f64 = 16.0;
/// One block to a multiprocessor has too few loads under way to reach the full bandwidth.
const BANDWIDTH_SHARE: f64 = 0.6;

impl Scheduler<'_> {
    /// The nest as one kernel in which threads share some work. `refusal` says why its root is not parallel.
    pub(in crate::schedule) fn persistent(&mut self, mut nest: Nest, refusal: &Refusal) -> Option<Schedule> {
        let root = nest.root;
        (keeps_its_arrays(&nest) && (nest.is_regular(root) || !nest.counted.contains_key(&root))).then_some(())?;
        let (accesses, uses) = (nest.accesses(), Uses::new(&nest.func, &nest.shape.cfg));
        accesses.iter().all(|it| it.shared.is_empty() || it.private.is_empty()).then_some(())?;
        let conditions = vec![nest.arrays_are_distinct(&accesses)];
        let mut planner = Planner { nest: &mut nest, accesses: &accesses, uses, conditions };
        let phases = planner.phases(root, true).filter(|it| it.iter().any(is_shared))?;
        let (conditions, blocks, mut sizes) = (planner.conditions, blocks(&mut nest, &phases), Sizes::default());
        let mut effort = Effort { nest: &nest, accesses: &accesses, sizes: &mut sizes };
        let has_parallel_phase = phases.iter().any(|it| !matches!(it.mode, Mode::InOrder { .. }));
        let crews = [("one_block", Crew::Block), ("persistent", Crew::Grid)]
            .into_iter()
            .take(1 + usize::from(has_parallel_phase));
        let kernels = crews.map(|(name, crew)| (name, crew, effort.persistent(&phases, crew))).collect();
        let may_overrun = phases.iter().any(|it| is_shared(it) && has_open_loop(&nest, it.id));
        let found = Found {
            method: Method::Persistent(phases, blocks),
            conditions,
            guards: Vec::new(),
            kernels,
            sizes,
            may_overrun,
        };
        self.dependent(nest, found, refusal)
    }

    /// The nest as it is written, in one thread. This needs no analysis, and takes whatever the values are.
    pub(in crate::schedule) fn in_one_thread(&mut self, mut nest: Nest, refusal: &Refusal) -> Option<Schedule> {
        let (accesses, mut sizes, method) =
            (nest.accesses(), Sizes::default(), Method::Persistent(Vec::new(), nest.host().i32(1)));
        let mut effort = Effort { nest: &nest, accesses: &accesses, sizes: &mut sizes };
        let chain_cycles = effort.in_order(nest.root).times(&effort.trip(nest.root, 1));
        let kernels = vec![("one_thread", Crew::Thread, Demand { chain_cycles, ..Demand::idle() }.into())];
        let found = Found { method, conditions: Vec::new(), guards: Vec::new(), kernels, sizes, may_overrun: false };
        keeps_its_arrays(&nest).then(|| self.with_forms(nest, found, None, refusal))?
    }
}

/// Whether more than one thread has work in it.
fn is_shared(phase: &Phase) -> bool {
    !matches!(&phase.mode, Mode::InOrder { inputs, .. } if inputs.is_empty())
}

/// Enough for the widest phase.
fn blocks(nest: &mut Nest, phases: &[Phase]) -> Value {
    phases.iter().fold(nest.host().i32(2), |most, phase| {
        let each = match phase.mode {
            Mode::Spread { .. } => THREADS,
            Mode::Teams { .. } => TEAM_COLUMNS,
            Mode::InOrder { .. } => return most,
        };
        let (trip, mut b) = (nest.known_trip(phase.id), nest.host());
        let wanted = trip.map_or(b.i64(MAX_BLOCKS.into()), |it| divide_up(&mut b, it.count, each));
        let wanted = b.binary_with(BinaryOp::Min, wanted, MAX_BLOCKS.into());
        let wanted = b.convert(Type::I32, wanted);
        b.max(most, wanted)
    })
}

struct Planner<'a> {
    nest: &'a mut Nest,
    accesses: &'a [Access],
    uses: Uses,
    conditions: Vec<Value>,
}

impl Planner<'_> {
    /// Those of a loop: itself, or some inside it, or none. None if it can be neither followed by all nor left to one.
    fn phases(&mut self, id: LoopId, may_have_teams: bool) -> Option<Vec<Phase>> {
        if let Some(phase) = self.parallel(id, may_have_teams) {
            return Some(vec![phase]);
        }
        let known = self.conditions.len();
        if let Some(inside) = self.phases_inside(id, may_have_teams).filter(|it| it.iter().any(is_shared)) {
            return Some(inside);
        }
        self.conditions.truncate(known);
        let stores = self.inside(id).any(|it| it.writes() && !it.shared.is_empty());
        if !stores && (!self.nest.is_long(id) || self.keeps_private_state(id)) {
            return Some(Vec::new());
        }
        let results = self.results(id);
        let can_pass = results.len() < MAX_WORDS && results.iter().all(|&it| !self.nest.func.ty(it).is_array());
        (can_pass && !self.keeps_private_state(id))
            .then(|| vec![Phase { id, mode: self.in_order(id), reductions: Vec::new() }])
    }

    fn phases_inside(&mut self, id: LoopId, may_have_teams: bool) -> Option<Vec<Phase>> {
        let each = self.nest.shape.loops[id].children.clone().into_iter().map(|it| self.phases(it, may_have_teams));
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    }

    fn inside(&self, id: LoopId) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(move |it| self.nest.shape.loops.contains(id, it.block))
    }

    /// Whether it writes an array of which each thread has its own.
    fn keeps_private_state(&self, id: LoopId) -> bool {
        self.inside(id).any(|it| it.writes() && it.private.iter().any(|&array| !self.nest.shape.is_inside(id, array)))
    }

    fn results(&self, id: LoopId) -> Vec<Value> {
        let (nest, loops) = (&self.nest, &self.nest.shape.loops);
        let is_after = |&(block, usage): &(_, Use)| {
            !loops.contains(id, block) || matches!(usage, Use::Param(it) if !nest.shape.is_inside(id, it))
        };
        loops[id]
            .blocks
            .iter()
            .flat_map(|&block| nest.func[block].values())
            .filter(|&it| self.uses.of(it).iter().any(is_after))
            .collect()
    }

    /// The host conditions under which a long loop can be counted when it starts.
    fn countable(&self, id: LoopId) -> Option<Vec<Value>> {
        let counted = self.nest.counted.get(&id).filter(|_| self.nest.is_simple(id) && self.nest.is_long(id))?;
        if counted.is_plain(&self.nest.func) {
            Some(Vec::new())
        } else {
            self.nest.known_trip(id).map(|it| vec![it.known, it.ends])
        }
    }

    fn parallel(&mut self, id: LoopId, may_have_teams: bool) -> Option<Phase> {
        let (counts, reductions) = (self.countable(id)?, self.nest.reductions(id, &self.uses).ok()?);
        let is_free = |it: &Reduction| !it.is_ordered(self.nest) && it.shows_its_updates(self.nest);
        (reductions.iter().all(is_free)
            && State::new(self.nest, &reductions).words() as usize <= MAX_WORDS
            && !self.keeps_private_state(id))
        .then_some(())?;
        let apart = self.nest.is_parallel_inside(id, self.accesses)?;
        self.conditions.extend([counts, apart].concat());
        let known = self.conditions.len();
        let mode = may_have_teams.then(|| self.teams(id)).flatten().unwrap_or_else(|| {
            self.conditions.truncate(known);
            self.spread(id)
        });
        Some(Phase { id, mode, reductions })
    }

    fn teams(&mut self, id: LoopId) -> Option<Mode> {
        let phases = self.phases_inside(id, false)?;
        let nest = &*self.nest;
        phases.iter().any(|it| is_shared(it) && nest.expected_trip(it.id).is_none()).then_some(())?;
        let adjacent = |along: &dyn Fn(&Phase) -> LoopId| -> usize {
            phases
                .iter()
                .map(|phase| self.inside(phase.id).filter(|it| stride(nest, it, along(phase)) == Some(1)).count())
                .sum()
        };
        // The teams across a block share its barriers, so they must all come to each phase and to each of its rounds.
        let counters =
            inductions(&nest.func, &nest.shape, id).into_iter().map(|it| it.param).chain(nest.carried_variables(id));
        let varying = nest.influence(id, counters.chain(self.inside(id).filter(|it| !it.writes()).map(|it| it.inst)));
        let is_together = |phase: &Phase| {
            let has_rounds = is_shared(phase) && matches!(phase.mode, Mode::InOrder { .. });
            !varying.blocks.contains(&if has_rounds {
                nest.shape.header(phase.id)
            } else {
                nest.shape.preheader(phase.id)
            })
        };
        let barriers = Barriers::new(nest, id, &phases, |_| false).accesses;
        let meets = barriers.iter().all(|&it| !varying.blocks.contains(&nest.shape.homes[it]));
        Some(Mode::Teams {
            is_across: adjacent(&|_| id) > adjacent(&|it| it.id) && meets && phases.iter().all(is_together),
            phases,
        })
    }

    fn spread(&self, id: LoopId) -> Mode {
        let (nest, own) = (&*self.nest, &self.nest.shape.loops[id]);
        let preloads = nest.preloads(id, self.accesses, &nest.influence(id, nest.carried_variables(id)), MAX_PRELOADS);
        let is_light =
            own.children.iter().all(|&it| !nest.is_long(it)) && self.inside(id).all(|it| it.private.is_empty());
        let each = [
            MAX_SIZE / nest.size(&own.blocks).max(1) as i32,
            PRELOADED_BYTES / preloads.iter().map(|&it| bytes(&nest.func, it)).sum::<i32>().max(1),
        ];
        let together = if is_light && !preloads.is_empty() { each[0].min(each[1]).clamp(1, MAX_TOGETHER) } else { 1 };
        Mode::Spread { together: 1 << together.ilog2(), preloads }
    }

    fn in_order(&mut self, id: LoopId) -> Mode {
        let variables = self.nest.carried_variables(id);
        let can_pass = variables.len() <= MAX_WORDS && variables.iter().all(|&it| self.nest.func.ty(it).is_number());
        let Some(mut conditions) = self.countable(id).filter(|_| can_pass) else {
            return Mode::InOrder { inputs: Vec::new(), unknown: Default::default() };
        };
        let mut late = variables;
        for load in self.inside(id).filter(|it| !it.writes() && it.private.is_empty()).cloned().collect::<Vec<_>>() {
            match self.nest.is_upward_exposed(id, &load, self.accesses) {
                Some(own) => conditions.extend(own),
                None => late.push(load.inst),
            }
        }
        let unknown = self.nest.influence(id, late);
        let inputs = Some(self.nest.inputs_of_recurrence(id, self.accesses, &unknown))
            .filter(|it| it.len() <= MAX_WORDS)
            .unwrap_or_default();
        self.conditions.extend(conditions.into_iter().filter(|_| !inputs.is_empty()));
        Mode::InOrder { inputs, unknown }
    }
}

/// Some threads that share a phase.
#[derive(Clone, Copy)]
struct Sharers {
    threads: i32,
    barrier_cycles: f64,
    /// The loop along which neighbouring threads lie, if not the phase's own.
    along: Option<LoopId>,
}

impl Effort<'_> {
    fn persistent(&mut self, phases: &[Phase], crew: Crew) -> Cost {
        let (nest, is_grid) = (self.nest, crew == Crew::Grid);
        let (blocks, barrier_cycles) =
            if is_grid { (MAX_BLOCKS, GRID_BARRIER_CYCLES) } else { (1, BLOCK_BARRIER_CYCLES) };
        let all = Sharers { threads: blocks * THREADS, barrier_cycles, along: None };
        let mut chain_cycles = match phases {
            [only] if only.id == nest.root => self.phase(only, all),
            _ => self.region(nest.root, phases, all).times(&self.trip(nest.root, 1)),
        };
        chain_cycles.add(if is_grid { JOINING_CYCLES } else { 0.0 }, &Count::constant(1.0));
        let mut bytes = Count::default();
        for phase in phases {
            let own: Vec<_> = self.accesses.iter().filter(|it| nest.shape.loops.contains(phase.id, it.block)).collect();
            let streams = own.iter().filter(|it| {
                nest.shape
                    .loops
                    .around(it.block)
                    .filter(|&id| nest.shape.loops.contains(phase.id, nest.shape.header(id)))
                    .all(|id| stride(nest, it, id) != Some(0))
            });
            let mut seen = Vec::new();
            for access in streams {
                if !seen.contains(&(access.array, access.writes())) {
                    seen.push((access.array, access.writes()));
                    bytes.add(nest.func.elem(access.array).bytes().into(), &self.sizes.runs(nest, access.block));
                }
            }
        }
        Demand { chain_cycles, bytes: bytes.scaled(1.0 / BANDWIDTH_SHARE), ..Demand::idle() }.into()
    }

    /// The cycles of one iteration of a loop that a group follows.
    fn region(&mut self, id: LoopId, phases: &[Phase], group: Sharers) -> Count {
        let (nest, barriers) = (self.nest, Barriers::new(self.nest, id, phases, |_| false));
        let mut cycles = self.sum(id, |block| {
            let (insts, is_own) =
                (&nest.func[block].insts, phases.iter().all(|it| !nest.shape.loops.contains(it.id, block)));
            let waits = insts.iter().filter(|it| barriers.accesses.contains(it)).count() as f64 * group.barrier_cycles;
            let loads = if insts.iter().any(|&it| nest.func[it].op == Op::Load) { NEAR_LOAD_CYCLES } else { 0.0 };
            if is_own { LONE_CYCLES * instructions(nest, block) + loads + waits } else { 0.0 }
        });
        for phase in phases {
            let mut own = self.phase(phase, group);
            own.add(
                if barriers.phases.contains(&phase.id) { group.barrier_cycles } else { 0.0 },
                &Count::constant(1.0),
            );
            cycles.add(1.0, &own.times(&self.runs(id, nest.shape.preheader(phase.id))));
        }
        cycles
    }

    fn phase(&mut self, Phase { id, mode, reductions }: &Phase, group: Sharers) -> Count {
        let id = *id;
        let mut cycles = match mode {
            Mode::Spread { together, .. } => {
                // A block's sixteen warps share its four schedulers and its cache, but seldom do all have work.
                let mut each = self.instructions(id).scaled(4.0);
                each.add(1.0, &self.waits(id, false));
                each.add(10.0, &self.cache_cycles(id, group.along.unwrap_or(id)));
                let mut cycles = each.times(&self.trip(id, group.threads));
                cycles.add(1.5 * NEAR_LOAD_CYCLES, &self.trip(id, group.threads * together));
                cycles
            }
            Mode::Teams { is_across, phases } => {
                let threads = if *is_across { THREADS / TEAM_COLUMNS } else { WARP };
                let team = Sharers { threads, barrier_cycles: BLOCK_BARRIER_CYCLES, along: is_across.then_some(id) };
                self.region(id, phases, team).times(&self.trip(id, group.threads / threads))
            }
            Mode::InOrder { inputs, .. } if inputs.is_empty() => self.in_order(id).times(&self.trip(id, 1)),
            Mode::InOrder { unknown, .. } => {
                let (func, accesses) = (&self.nest.func, self.accesses);
                let cycles = |&inst: &Value| match accesses.iter().find(|it| it.inst == inst) {
                    _ if !unknown.reaches(inst) => 0.0,
                    Some(access) if !access.writes() => NEAR_LOAD_CYCLES / 4.0,
                    _ => LONE_CYCLES * crate::schedule::weight(func[inst].op),
                };
                let mut each = self.sum(id, |block| func[block].insts.iter().map(cycles).sum());
                each.add(8.0, &Count::constant(1.0));
                each.times(&self.trip(id, 1))
            }
        };
        // Nothing balances rows of unequal length here, and all wait for the longest.
        let is_ragged = |it: &LoopId| self.nest.is_long(*it) && self.nest.known_trip(*it).is_none();
        if !matches!(mode, Mode::InOrder { .. }) && self.nest.shape.loops.preorder(id).iter().skip(1).any(is_ragged) {
            cycles = cycles.scaled(IMBALANCE);
        }
        let passes_values = !reductions.is_empty() || matches!(mode, Mode::InOrder { .. });
        cycles.add(
            100.0 + if passes_values { TREE_CYCLES + 1.3 * group.barrier_cycles } else { 0.0 },
            &Count::constant(1.0),
        );
        cycles
    }
}
