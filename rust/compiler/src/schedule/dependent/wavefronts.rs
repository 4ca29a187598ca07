//! Plans a wavefront: finds the skew under which every dependence points down or to the right, and the early loops.

use cortado_ir::{BinaryOp, Block, Cond, Op, Refusal, Type, Value};
use cortado_plan::cost::{Cost, Count, Demand};

use super::effort::{Effort, LONE_CYCLES, NEAR_LOAD_CYCLES, instructions};
use super::{Found, Method, has_open_loop};
use crate::analysis::{Access, Form, Nest, Pair, Poly, Var};
use crate::edit::{reachable, saturating_product};
use crate::kernel::ORDINAL_LIMIT;
use crate::kernel::persistent::Crew;
use crate::kernel::wavefront::{Early, Lag, Part, Rows, Wavefront};
use crate::loops::LoopId;
use crate::schedule::{Schedule, Scheduler, Sizes};

const MAX_SKEW: i32 = 3;
const MAX_PARTS: usize = 7;
/// No row or column is further from zero, so that skewing cannot overflow.
const MAX_PLACE: i64 = 1 << 28;
/// From one diagonal of tiles to the next.
const HANDING_OVER_CYCLES: f64 = 3500.0;

/// Whether a nest's arrays allow one, whatever its variables.
pub fn is_wavefront(nest: &Nest) -> bool {
    let accesses = nest.accesses();
    Planner::new(nest, &accesses, true).is_some()
}

impl Scheduler<'_> {
    /// It declines with `refusal`.
    pub(in crate::schedule) fn wavefront(&mut self, nest: &Nest, refusal: &Refusal) -> Option<Schedule> {
        let accesses = nest.carried_variables(nest.root).is_empty().then(|| nest.accesses())?;
        let with_early_loops = |has_columns: bool| {
            let mut planner = Planner::new(nest, &accesses, has_columns)?;
            (0..planner.wavefront.rows.parts.len()).for_each(|at| planner.refine(at));
            (has_columns || planner.wavefront.has_early_loops()).then_some(planner)
        };
        let mut planner = with_early_loops(true).or_else(|| with_early_loops(false))?;
        let (extent, mut sizes) = (planner.extent()?, Sizes::default());
        let Planner { mut nest, wavefront, conditions, .. } = planner;
        let counts = [extent[0], extent[2]].map(|it| nest.host().convert(Type::I64, it));
        let cost = Effort { nest: &nest, accesses: &accesses, sizes: &mut sizes }.wavefront(&wavefront, counts);
        let (kernels, may_overrun) = (vec![("wavefront", Crew::Block, cost)], has_open_loop(&nest, nest.root));
        let found = Found {
            method: Method::Wavefront(wavefront, extent),
            conditions,
            guards: Vec::new(),
            kernels,
            sizes,
            may_overrun,
        };
        self.dependent(nest, found, refusal)
    }
}

struct Planner<'a> {
    nest: Nest,
    accesses: &'a [Access],
    wavefront: Wavefront,
    conditions: Vec<Value>,
}

/// The row and the skewed column of an access.
type Place = [Form; 2];

fn time([row, column]: &Place) -> Form {
    row.plus(1, column)
}

impl<'a> Planner<'a> {
    fn new(nest: &Nest, accesses: &'a [Access], has_columns: bool) -> Option<Planner<'a>> {
        let is_long = nest.is_simple(nest.root) && nest.is_long(nest.root) && nest.known_trip(nest.root).is_some();
        let rows = is_long.then(|| Rows::of(nest, accesses, has_columns))??;
        let is_own = |it: &Access| {
            it.private
                .iter()
                .all(|&array| rows.part_of(it.block).is_some_and(|part| part.blocks.contains(&nest.shape.homes[array])))
        };
        let has_long_columns = !has_columns || rows.parts.iter().filter_map(|it| it.id).any(|id| nest.is_long(id));
        ((1..=MAX_PARTS).contains(&rows.parts.len()) && has_long_columns && accesses.iter().all(is_own))
            .then_some(())?;
        let mut planner =
            Planner { nest: nest.clone(), accesses, wavefront: Wavefront { rows, skew: 0 }, conditions: Vec::new() };
        for pair in planner.nest.conflicts(nest.root, accesses) {
            let goes_left = |[first, second]: [&Place; 2]| vec![second[0].above(&first[0]), first[1].above(&second[1])];
            while planner.rule_out(pair, |places, _| Some(goes_left(places))).is_none() {
                planner.wavefront.skew = Some(planner.wavefront.skew + 1).filter(|&it| it <= MAX_SKEW)?;
            }
        }
        planner.keep_parts_in_order()?;
        let distinct = planner.nest.arrays_are_distinct(accesses);
        planner.conditions.push(distinct);
        Some(planner)
    }

    /// Shows that two accesses never meet at places where none of some forms is negative.
    fn rule_out(
        &mut self,
        accesses: [&Access; 2],
        forms: impl FnOnce([&Place; 2], &mut Pair) -> Option<Vec<Form>>,
    ) -> Option<()> {
        let (root, Wavefront { rows, skew }) = (self.nest.root, &self.wavefront);
        // A part that has been left out does nothing with what it loads.
        let Some((first, second)) = rows.part_of(accesses[0].block).zip(rows.part_of(accesses[1].block)) else {
            return Some(());
        };
        let mut pair = Pair::meeting(&mut self.nest, root, accesses);
        let mut place = |part: &Part, side: usize| {
            let row = pair.position(root, side)?;
            Some([row.clone(), pair.exact(&part.column, side)?.plus((*skew).into(), &row)])
        };
        let places = [place(first, 0)?, place(second, 1)?];
        let forms = forms([&places[0], &places[1]], &mut pair)?;
        (!pair.is_possible(&forms)).then(|| self.conditions.extend(pair.conditions))
    }

    /// Adds the conditions that no loop starts before the one before has ended, nor ends before it starts.
    fn keep_parts_in_order(&mut self) -> Option<()> {
        let (nest, rows) = (&mut self.nest, &self.wavefront.rows);
        let loops: Vec<_> = rows.parts.iter().filter_map(|it| it.id).collect();
        let ends: Vec<_> = loops.iter().flat_map(|&id| rows.ends(nest, id)).collect();
        let (block, most) = (nest.body_edge(nest.root).block, nest.host().i32(MAX_PLACE as i32));
        for pair in ends.windows(2) {
            self.conditions.push(nest.prove_within(&pair[1].minus(&pair[0]), block, most)?);
        }
        self.conditions.extend(
            loops
                .iter()
                .map(|&id| nest.known_trip(id))
                .collect::<Option<Vec<_>>>()?
                .iter()
                .flat_map(|it| [it.known, it.ends]),
        );
        self.conditions.iter().all(|&it| nest.func.bits(it) != Some(0)).then_some(())
    }

    /// Those of [`Method::Wavefront`].
    fn extent(&mut self) -> Option<[Value; 3]> {
        let (nest, Wavefront { rows, skew }) = (&mut self.nest, &self.wavefront);
        let (block, skewing, mut all) =
            (nest.body_edge(nest.root).block, Poly::var(nest.identity(nest.root)).scaled(*skew), Vec::new());
        for part in &rows.parts {
            let ends = part.id.map_or_else(|| [part.column.clone(), part.column.clone()], |id| rows.ends(nest, id));
            for end in ends {
                let sweep = Some(nest.sweep(&end.plus(&skewing), block)).filter(|it| it.is_bounded())?;
                all.push(sweep.ends(&mut nest.host()));
            }
        }
        let (count, mut b) = (nest.known_trip(nest.root)?.count, nest.host());
        let (least, most) = all.into_iter().reduce(|x, y| (b.min(x.0, y.0), b.max(x.1, y.1)))?;
        let (gap, below) = (b.sub(most, least), b.unary(cortado_ir::UnaryOp::Neg, least));
        let columns = b.binary_with(BinaryOp::Add, gap, 1);
        let (points, words) =
            (saturating_product(&mut b, count, columns), b.binary_with(BinaryOp::Mul, count, rows.state.len() as i64));
        let most_points = (ORDINAL_LIMIT / MAX_PARTS as i64).min(1 << 37);
        let limits = [
            (count, MAX_PLACE),
            (most, MAX_PLACE),
            (below, MAX_PLACE),
            (points, most_points),
            (words, i32::MAX.into()),
        ];
        self.conditions.extend(limits.map(|(value, limit)| b.compare_with(Cond::Le, value, limit)));
        Some([count, least, columns].map(|it| b.convert(Type::I32, it)))
    }

    /// Finds a part's held element and its early loop, if it has a long loop.
    fn refine(&mut self, at: usize) {
        let (part, nest) = (self.wavefront.rows.parts[at].clone(), &self.nest);
        let mut inner = nest.shape.loops[part.id.unwrap_or(nest.root)].children.iter().copied();
        let Some(id) = inner.find(|&id| part.blocks.contains(&nest.shape.header(id)) && nest.is_long(id)) else {
            return;
        };
        let known = self.conditions.len();
        let held = self.held(&part).unwrap_or_else(|| {
            self.conditions.truncate(known);
            Vec::new()
        });
        let known = self.conditions.len();
        let early = self.early(&part, id, &held);
        early.is_none().then(|| self.conditions.truncate(known));
        (self.wavefront.rows.parts[at].held, self.wavefront.rows.parts[at].early) = (held, early);
    }

    /// The accesses to the element of the part's first store, if its point finds that element in no other way.
    fn held(&mut self, part: &Part) -> Option<Vec<Access>> {
        let (root, own) = (self.nest.root, Vec::from_iter(self.accesses.iter().filter(|it| it.is_in(&part.blocks))));
        let store = *own.iter().find(|it| it.writes() && it.private.is_empty())?;
        self.nest.func[store.inst].args[..2]
            .iter()
            .all(|&it| self.wavefront.rows.needs(&self.nest, it).is_empty())
            .then_some(())?;
        let (held, others): (Vec<_>, Vec<_>) = own
            .into_iter()
            .partition(|it| it.array == store.array && (&it.index, &it.cell) == (&store.index, &store.cell));
        for other in others.into_iter().filter(|it| self.nest.may_alias(root, store, it)).collect::<Vec<_>>() {
            let is_one_point = |[first, second]: [&Place; 2]| {
                first.iter().zip(second).flat_map(|(x, y)| [x.minus(y), y.minus(x)]).collect()
            };
            held.iter().try_for_each(|&own| self.rule_out([own, other], |places, _| Some(is_one_point(places))))?;
        }
        Some(held.into_iter().cloned().collect())
    }

    fn early(&mut self, part: &Part, id: LoopId, held: &[Access]) -> Option<Early> {
        let (nest, rows) = (&self.nest, &self.wavefront.rows);
        let counted = nest.counted.get(&id).filter(|it| it.steps_by_one(&nest.func) && nest.is_simple(id))?;
        let trip = nest.known_trip(id).filter(|_| part.always_runs(nest, nest.shape.preheader(id)))?;
        // Each call runs the code before the loop again, so that may have no effect and need nothing that is still to come.
        let after = reachable(&nest.func, nest.exit_edge(id).block, |it| it == part.stop);
        let before: Vec<Block> = part.blocks.iter().copied().filter(|it| !after.contains(it)).collect();
        let state =
            nest.influence(part.id.unwrap_or(nest.root), part.id.into_iter().flat_map(|it| nest.carried_variables(it)));
        let mut values = before.iter().flat_map(|&it| {
            if it == part.stop { nest.func[it].insts.clone() } else { nest.func[it].values().collect() }
        });
        let needs_state = values.any(|it| state.reaches(it) || nest.func[it].op == Op::NewArray)
            || part.inputs(nest, &before).into_iter().any(|it| !rows.needs(nest, it).is_empty());
        let is_numbers = nest.carried_variables(id).into_iter().all(|it| nest.func.ty(it).is_number());
        let own: Vec<_> = self.accesses.iter().filter(|it| it.is_in(&before)).collect();
        let is_held = |access: &Access| held.iter().any(|it| it.inst == access.inst);
        (!needs_state && is_numbers && own.iter().all(|it| !it.writes() || is_held(it))).then_some(())?;
        let (root, step, mut lags) = (nest.root, nest.func.int(counted.variable().step)? as i32, Vec::new());
        for load in own.into_iter().filter(|it| !is_held(it)).chain(held) {
            let stores: Vec<_> =
                self.accesses.iter().filter(|it| it.writes() && self.nest.may_alias(root, it, load)).collect();
            let is_repeated = !is_held(load) && !stores.is_empty() && self.nest.shape.loops.contains(id, load.block);
            let lag =
                if is_repeated { Some(stores.iter().find_map(|store| self.lag(part, store, load))?) } else { None };
            for store in stores {
                self.rule_out([store, load], |[writer, reader], pair| {
                    let is_earlier =
                        time(reader).minus(&time(writer)).shifted(-i64::from(is_held(store) && is_held(load)));
                    let latest = lag.as_ref().map(|lag| Some(time(reader).minus(&pair.exact(lag, 1)?)));
                    Some(
                        [is_earlier]
                            .into_iter()
                            .chain(latest.map_or(Some(None), |it| it.map(Some))?.map(|it| time(writer).above(&it)))
                            .collect(),
                    )
                })?;
            }
            lags.extend(lag.filter(|it| !lags.contains(it)));
        }
        let fits = self.nest.host().compare_with(Cond::Le, trip.count, MAX_PLACE);
        self.conditions.extend([trip.known, trip.ends, fits]);
        let lags = lags.into_iter().map(|it| self.describe_lag(part, id, step, &it)).collect::<Option<Vec<_>>>()?;
        lags.iter().any(|it| it.falls).then_some(Early { id, lags })
    }

    /// A guess at how many diagonals before a load's point a store has written its element: one whose subscripts are the
    /// point's row and column, in some order and direction.
    fn lag(&mut self, part: &Part, store: &Access, load: &Access) -> Option<Poly> {
        let (nest, Wavefront { rows, skew }) = (&mut self.nest, &self.wavefront);
        let (row, writer) = (nest.identity(nest.root), rows.part_of(store.block)?);
        let time = |part: &Part| Poly::var(row).scaled(1 + skew).plus(&part.column);
        let widths = nest.widths(store);
        let [written, read] = [store, load].map(|it| nest.dimensions(it, widths.as_deref()).map(|it| it.subscripts));
        let (mut of_writer, mut rest) = (Poly::default(), time(writer));
        for (written, read) in written?.iter().zip(&read?) {
            let [var] = written.vars()[..] else { continue };
            let weight = rest.coefficient(var).as_constant()? * written.unit_stride(var)?;
            (of_writer, rest) = (of_writer.plus(&read.scaled(weight)), rest.minus(&written.scaled(weight)));
        }
        rest.is_invariant().then(|| time(part).minus(&of_writer).minus(&rest))
    }

    fn describe_lag(&mut self, part: &Part, id: LoopId, step: i32, lag: &Poly) -> Option<Lag> {
        let own = self.nest.identity(id);
        let known: Vec<_> = [self.nest.root, id].into_iter().chain(part.id).map(|it| self.nest.identity(it)).collect();
        let terms = lag
            .vars()
            .into_iter()
            .map(|var| Some((var, lag.coefficient(var).as_constant().filter(|_| known.contains(&var))?)));
        let change = lag.coefficient(own).as_constant()? * if matches!(own, Var::Counter(_)) { 1 } else { step };
        Some(Lag {
            terms: terms.collect::<Option<_>>()?,
            base: lag.base().build(&mut self.nest.host()),
            falls: change == -1,
        })
        .filter(|_| matches!(change, -1 | 0))
    }
}

impl Effort<'_> {
    /// The path through the diagonals, and beside it the work of all the points.
    fn wavefront(&mut self, wavefront: &Wavefront, counts: [Value; 2]) -> Cost {
        let (nest, [height, width], parts) = (self.nest, wavefront.tile(), &wavefront.rows.parts);
        let [down, across] = [(counts[0], height), (counts[1], width)]
            .map(|(count, unit)| self.sizes.pieces(&nest.func, count, unit as u32));
        let mut step = Count::constant(1.5 * NEAR_LOAD_CYCLES);
        for part in parts {
            let is_early = |block: Block| part.early.as_ref().is_some_and(|it| nest.shape.loops.contains(it.id, block));
            let (id, share) = part.id.map_or((nest.root, if parts.len() > 1 { 0.1 } else { 1.0 }), |id| (id, 1.0));
            let cycles = |block: Block| {
                let waits = if nest.shape.loops.innermost(block) == Some(id) { 0.0 } else { 30.0 };
                if part.blocks.contains(&block) && !is_early(block) {
                    LONE_CYCLES * instructions(nest, block) + waits
                } else {
                    0.0
                }
            };
            step.add(share, &self.sum(id, cycles));
        }
        let (mut each, mut diagonals) = (step.scaled((height + width - 1).into()), down.clone());
        each.add(HANDING_OVER_CYCLES, &Count::constant(1.0));
        diagonals.add(1.0, &across);
        // An iteration keeps a multiprocessor's cache busy for a cycle or so, however many are under way.
        let iterations = self.sizes.runs(nest, nest.shape.latch(nest.root));
        let accesses = self.accesses;
        let touches = self
            .sum(nest.root, |block| accesses.iter().filter(|it| it.block == block).count() as f64)
            .times(&iterations);
        let mut chain_cycles = each.times(&diagonals);
        chain_cycles.add(if wavefront.has_early_loops() { 0.2 } else { 1.0 } / 132.0, &touches);
        Demand { chain_cycles, ..Demand::idle() }.into()
    }
}
