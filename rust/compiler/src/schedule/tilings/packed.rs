//! The kernel for the product of a matrix of narrow numbers, flat or in blocks, with a vector.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Cond, DEFAULT_SHARED_BYTES, Value};
use cortado_plan::cost::Demand;

use super::Planner;
use crate::analysis::{Access, Poly, Var};
use crate::kernel::tiled::packed::{Operand, Packed, Quotient, WARP};
use crate::kernel::tiled::{Blueprint, Body, Chain, Combining, Members, Recurrence, Seating, Space, THREADS, Totals};
use crate::loops::LoopId;
use crate::schedule::demand::LOAD_CYCLES;

/// The elements of a row that a lane takes in a round, all of whose loads are in flight at once.
const ROUND_ELEMENTS: i32 = 64;
/// The iterations of a run in a loop that divides its index by the size of a block, or that keeps Java's order.
const BLOCK_RUN: i32 = 32;
/// The instructions of a run as they are written, most of which are subscripts that fold.
const MAX_SIZE: i64 = 4096;
/// For each element: to take it out of its word, convert it, multiply and add.
const ELEMENT_INSTRUCTIONS: f64 = 4.0;
const SHUFFLE_CYCLES: f64 = 24.0;

impl Planner<'_> {
    pub(super) fn add_packed(&mut self) -> Option<()> {
        let (point, space) = (self.space.body.clone(), &mut *self.space);
        let [body] = &point.loops[..] else { return None };
        let (id, only_ends_write) = (body.id, |it: &Access| !it.writes() || it.is_in(&point.last().blocks));
        let is_plain = !space.speculates()
            && space.irregular_loops().is_empty()
            && space.accesses.iter().all(only_ends_write)
            && space.accesses_in(id).all(|it| !space.is_written(it.array));
        let size = is_plain.then(|| written_out(space, body))??;
        let quotients = if body.loops.is_empty() { Quotient::all(space, id) } else { Vec::new() };
        let mut shape = run_and_operands(space, id, !quotients.is_empty(), false)?;
        let chain = Chain::single(space, id);
        let (combining, can_combine) = match Totals::of(space, &self.uses, &chain) {
            Some(totals) => totals.only_folds().then(|| (Combining::Tree(totals.clone()), totals.guard))?,
            None => {
                let recurrence =
                    Recurrence::of(space, &chain).filter(|it| it.inputs.len() <= 2 && it.steps.len() <= 4)?;
                shape = run_and_operands(space, id, !quotients.is_empty(), true)?;
                (Combining::InOrder(recurrence.clone()), recurrence.guard)
            }
        };
        let (run, mut operands) = shape;
        let vector = operands.iter().filter(|it| it.is_staged).map(|it| it.width).max()?;
        let runs = (ROUND_ELEMENTS / vector).clamp(1, 8);
        (size * i64::from(run) <= MAX_SIZE && space.unrolled_trip(body).is_none()).then_some(())?;
        let teams = match &combining {
            Combining::Tree(_) => vec![("packed", WARP, runs), ("packed_wide", 4 * WARP, (runs / 2).max(1))],
            Combining::InOrder(_) if run == 1 => vec![("packed", WARP, runs)],
            Combining::InOrder(recurrence) => {
                let words: u32 = recurrence
                    .channels(space, &chain)
                    .iter()
                    .filter_map(|it| it.storage())
                    .map(|it| it.bytes() / 4)
                    .sum();
                let runs = (runs / words.max(1) as i32).max(1);
                vec![("packed_wide", 16, runs), ("packed", 8, runs), ("packed_narrow", 4, runs)]
            }
        };

        let (axes, count) = (space.axes.clone(), space.count(id));
        let mut guards = vec![can_combine, space.extent(&axes).1, space.are_multiples(&[count], run)];
        for quotient in &quotients {
            let (most, home) = (space.nest.host().i32(i32::MAX), space.nest.shape.homes[quotient.inst]);
            guards.push(space.nest.prove_within(&quotient.dividend, home, most)?);
            guards.push(is_aligned(space, &quotient.dividend, id, run));
        }
        // Loads of bytes or shorts that are never aligned can still be made through the vectors that cover them.
        operands.retain(|operand| {
            let lanes = space.nest.func.elem(operand.array).max_lanes() as i32;
            let aligned = is_aligned(space, &operand.start, id, lanes);
            let stays = operand.is_staged || space.nest.func.bits(aligned) != Some(0);
            guards.extend(stays.then_some(aligned));
            stays
        });
        for operand in operands.iter().filter(|it| it.is_staged) {
            for count in moving(space, &operand.start).into_iter().map(|axis| space.count(axis)).collect::<Vec<_>>() {
                guards.push(space.nest.host().compare_with(Cond::Eq, count, 1));
            }
        }
        let spanned = spanned_arrays(space, id, &operands);
        guards.extend(spanned.iter().map(|&array| has_whole_vectors(space, array)));

        let (seating, guard) = (Seating::new(space, &[], false, None), space.nest.host().all(guards));
        let members = Members { threads: THREADS, log: space.nest.host().i32(WARP.ilog2() as i32), is_across: false };
        let packed =
            Packed { members, lanes: WARP, seating, chain, combining, run, runs, operands, quotients, spanned };
        for (name, lanes, runs) in teams {
            let members = Members { log: self.space.nest.host().i32(lanes.ilog2() as i32), ..members };
            self.add_packed_launch(name, Packed { members, lanes, runs, ..packed.clone() }, vector, guard);
        }
        Some(())
    }

    fn add_packed_launch(&mut self, name: &str, packed: Packed, elements: i32, guard: Value) {
        let (space, shared) = (&mut *self.space, packed.chain.loops.clone());
        let (blocks, shared_bytes) =
            (packed.members.blocks(&mut space.nest.host(), packed.seating.teams), packed.shared_bytes(space));
        if shared_bytes <= DEFAULT_SHARED_BYTES as i32 {
            let resident = resident(&packed);
            let dividends = packed.quotients.iter().flat_map(|it| it.dividend.invariants());
            let inputs = space.inputs(packed.seating.values().chain(dividends), &[]);
            let description = format!(
                "{} threads share each row, and load 16 bytes at a time, with the vector in shared memory",
                packed.lanes
            );
            let (demand, name, code) =
                (self.packed_demand(&packed, elements, blocks), name.to_owned(), Arc::new(packed));
            let blueprint = Blueprint { name, code, blocks, threads: THREADS, resident, shared_bytes, inputs };
            self.add_single(blueprint, &description, shared, guard, demand);
        }
    }

    /// A run has `elements` of the vector.
    fn packed_demand(&mut self, packed: &Packed, elements: i32, blocks: Value) -> Demand {
        let each = (packed.lanes * packed.run * packed.runs) as u32;
        let (rounds, space) = (self.sizes.trip(&self.space.nest, packed.chain.loops[0], each), &*self.space);
        // The fewer rows a block has, the more of the vector each thread copies.
        let copies = 1.0 + 2.0 * f64::from(packed.lanes) / f64::from(THREADS);
        let vectors: f64 = packed
            .operands
            .iter()
            .map(|it| f64::from(it.vectors(space)) * if it.is_staged { copies } else { 1.0 })
            .sum();
        // For each run: the instructions that apply its terms in order, their shuffles, and how long those take.
        let (lanes, run, runs) = (f64::from(packed.lanes), f64::from(packed.run), f64::from(packed.runs));
        let [applying, shuffles, waiting] = match &packed.combining {
            Combining::Tree(_) => [0.0; 3],
            Combining::InOrder(it) if packed.run == 1 => [3.0, 1.0, it.cycles(space)].map(|each| lanes * each),
            Combining::InOrder(it) => [run * it.steps.len() as f64 + 4.0, 1.0, run * it.cycles(space) + SHUFFLE_CYCLES]
                .map(|each| lanes * each),
        };
        let computing = ELEMENT_INSTRUCTIONS * f64::from(elements);
        let instructions = runs * (computing + applying);
        let cache_cycles = runs * (4.0 * vectors + 24.0 * packed.spanned.len() as f64 + shuffles);
        let chain_cycles = rounds.scaled(LOAD_CYCLES + runs * waiting.max(computing));
        let shared_bytes = packed.shared_bytes(space) as u32;
        Demand {
            threads: self.count(blocks).scaled(THREADS.into()),
            block_threads: THREADS as u32,
            resident: resident(packed),
            shared_bytes,
            instructions: rounds.scaled(instructions),
            cache_cycles: rounds.scaled(cache_cycles),
            chain_cycles,
            ..Demand::default()
        }
    }
}

/// A lane that keeps its terms until its turn needs more registers.
fn resident(packed: &Packed) -> u32 {
    if matches!(packed.combining, Combining::InOrder(_)) && packed.run > 1 { 2 } else { 4 }
}

/// The instructions of an iteration with the loops inside it written out, if they can be.
fn written_out(space: &Space, body: &Body) -> Option<i64> {
    let own: usize = body.segments.iter().map(|it| space.nest.size(&it.blocks)).sum();
    body.loops.iter().try_fold(own as i64, |size, inner| {
        let trip = space.nest.constant_trip(inner.id).filter(|trip| (1..=MAX_SIZE).contains(trip))?;
        Some(size + trip * written_out(space, inner)?).filter(|&it| it <= MAX_SIZE)
    })
}

/// The axes with which an index moves, but for those of one iteration.
fn moving(space: &Space, index: &Poly) -> Vec<LoopId> {
    let moves = |id: &LoopId| index.vars().contains(&Var::Counter(*id)) && space.nest.constant_trip(*id) != Some(1);
    space.axes.iter().copied().filter(moves).collect()
}

/// None unless the loop reads a narrow or a blocked matrix.
fn run_and_operands(space: &Space, id: LoopId, divides: bool, is_ordered: bool) -> Option<(i32, Vec<Operand>)> {
    let (mut operands, func) = (Operand::all(space, id), &space.nest.func);
    let is_affine = |it: &Access| space.is_affine(it);
    let rows: Vec<_> = space.accesses_in(id).filter(|it| !is_affine(it) || !it.layout(&[id]).is_empty()).collect();
    let vector =
        operands.iter().min_by_key(|it| (moving(space, &it.start).len(), -(func.elem(it.array).bytes() as i32)))?;
    let batch = moving(space, &vector.start);
    let is_matrix = |it: &&&Access| match is_affine(it) {
        true => moving(space, &it.index).iter().any(|axis| !batch.contains(axis)),
        false => divides || !it.layout(&[id]).is_empty(),
    };
    let narrowest = rows.iter().filter(is_matrix).map(|it| func.elem(it.array).bytes()).min()?;
    (narrowest < 4 || divides).then_some(())?;
    let run = if divides {
        BLOCK_RUN
    } else {
        (if is_ordered { BLOCK_RUN } else { 16 / narrowest as i32 } / vector.stride).max(1)
    };
    operands
        .retain(|it| it.stride <= 4 * ROUND_ELEMENTS && it.stride * run % func.elem(it.array).max_lanes() as i32 == 0);
    for operand in &mut operands {
        (operand.width, operand.is_staged) = (operand.stride * run, moving(space, &operand.start) == batch);
    }
    Some((run, operands))
}

/// The host condition that an index is a multiple of a power of two wherever a loop starts.
fn is_aligned(space: &mut Space, index: &Poly, id: LoopId, multiple: i32) -> Value {
    let others = moving(space, index).into_iter().filter(|&it| it != id).map(|it| index.coefficient(Var::Counter(it)));
    let parts: Vec<_> = others.chain([index.base()]).map(|it| it.build(&mut space.nest.host())).collect();
    space.are_multiples(&parts, multiple)
}

/// The arrays of bytes or shorts of which a run makes several loads that are no operand's.
fn spanned_arrays(space: &Space, id: LoopId, operands: &[Operand]) -> Vec<Value> {
    let is_one_of_several = |it: &&Access| match space.nest.func.elem(it.array).bytes() {
        1 => true,
        2 => space.nest.shape.loops.around(it.block).any(|id| it.is_adjacent_along(id) && !space.axes.contains(&id)),
        _ => false,
    };
    let loose = space.accesses_in(id).filter(|load| !operands.iter().any(|it| it.makes(load)));
    let mut arrays: Vec<_> = loose.filter(is_one_of_several).map(|it| it.array).collect();
    arrays.sort_unstable();
    arrays.dedup();
    arrays
}

/// The host condition that no element in use lies in a part of a vector at an array's end.
fn has_whole_vectors(space: &mut Space, array: Value) -> Value {
    let (lanes, mut b) = (i64::from(space.nest.func.elem(array).max_lanes()), space.nest.host());
    let length = b.length(array);
    let whole = b.binary_with(BinaryOp::And, length, -lanes);
    let (is_whole, never) = (b.compare(Cond::Eq, whole, length), b.bool(false));
    let loads = space.accesses.clone();
    let within = |it: &Access| space.nest.prove_within(&it.index, it.block, whole).unwrap_or(never);
    let each: Vec<_> = loads.iter().filter(|it| it.array == array).map(within).collect();
    let mut b = space.nest.host();
    let all = b.all(each);
    b.or(is_whole, all)
}
