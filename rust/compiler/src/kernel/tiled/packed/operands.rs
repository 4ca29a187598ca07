//! The loads that go through an array from one run to the next without a gap, and so can be made 16 bytes at a time.

use cortado_ir::{BinaryOp, Builder, Elem, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Packed;
use crate::analysis::{Access, Poly, Var};
use crate::kernel::pieces::{join, load_adjacent, shared_array, store_adjacent};
use crate::kernel::tiled::Space;
use crate::kernel::tiled::lanes::{Lane, Point, subscript};
use crate::loops::LoopId;
use crate::optimise::{element_of, load_constants, words_of};

#[derive(Clone)]
pub struct Operand {
    /// Each with how far past the start its index is when the counters of the loop and of those inside it are zero.
    loads: Vec<(Access, i32)>,
    pub array: Value,
    /// The index of the first element of an iteration, and how many that has.
    pub start: Poly,
    pub stride: i32,
    /// The elements of a run, which are a multiple of 16 bytes.
    pub width: i32,
    /// All of a block's points have the same, which goes through shared memory.
    pub is_staged: bool,
}

impl Operand {
    /// Those of a loop whose inner loops have constant counts, with runs of one iteration.
    pub fn all(space: &Space, id: LoopId) -> Vec<Operand> {
        let mut families = Vec::<(Value, Poly, Vec<(&Access, [i32; 2])>)>::new();
        for access in space.accesses_in(id).filter(|it| space.is_affine(it) && !space.is_conditional(it)) {
            let Some((family, ends)) = reach(space, id, access) else { continue };
            match families.iter_mut().find(|it| it.0 == access.array && it.1 == family) {
                Some(known) => known.2.push((access, ends)),
                None => families.push((access.array, family, vec![(access, ends)])),
            }
        }
        let operand = |(array, family, loads): (Value, Poly, Vec<(&Access, [i32; 2])>)| {
            let stride = family.coefficient(Var::Counter(id)).as_constant()?;
            let (low, high) = (loads.iter().map(|it| it.1[0]).min()?, loads.iter().map(|it| it.1[1]).max()?);
            (i64::from(high) - i64::from(low) + 1 == i64::from(stride)).then(|| Operand {
                loads: loads.iter().map(|it| (it.0.clone(), it.0.index.constant_term().wrapping_sub(low))).collect(),
                array,
                start: family.plus(&Poly::constant(low)),
                stride,
                width: stride,
                is_staged: false,
            })
        };
        families.into_iter().filter_map(operand).collect()
    }

    pub fn makes(&self, access: &Access) -> bool {
        self.loads.iter().any(|it| it.0.inst == access.inst)
    }

    /// What the elements travel as: narrow ones stay packed in words.
    pub fn carrier(&self, space: &Space) -> Elem {
        Some(space.nest.func.elem(self.array)).filter(|it| it.bytes() >= 4).unwrap_or(Elem::Int)
    }

    fn per_carrier(&self, space: &Space) -> i32 {
        (self.carrier(space).bytes() / space.nest.func.elem(self.array).bytes()) as i32
    }

    /// The loads of a run.
    pub fn vectors(&self, space: &Space) -> i32 {
        self.width / space.nest.func.elem(self.array).max_lanes() as i32
    }

    /// The carriers from one run to the next in shared memory. With an odd number of vectors, no lanes share a bank.
    pub fn pitch(&self, space: &Space) -> i32 {
        (self.vectors(space) | 1) * self.carrier(space).max_lanes() as i32
    }

    /// The array of carriers, and the index there of the first element at a point.
    fn source(&self, b: &mut Builder, space: &Space, point: &Point) -> [Value; 2] {
        let (index, packing) = (subscript(b, &self.start, point), self.per_carrier(space));
        let array = if packing > 1 { words_of(b, self.array) } else { self.array };
        [array, b.binary_with(BinaryOp::Shr, index, packing.ilog2().into())]
    }
}

/// An index without its constant and the counters inside a loop, and the least and the greatest that those add.
fn reach(space: &Space, id: LoopId, access: &Access) -> Option<(Poly, [i32; 2])> {
    let constant = access.index.constant_term();
    let (mut family, mut ends) = (access.index.minus(&Poly::constant(constant)), [constant; 2]);
    for inner in space.nest.shape.loops.around(access.block).take_while(|&it| it != id) {
        let last = space.nest.constant_trip(inner)? as i32 - 1;
        let distance = family.coefficient(Var::Counter(inner)).as_constant()?.checked_mul(last)?;
        ends = [ends[0].checked_add(distance.min(0))?, ends[1].checked_add(distance.max(0))?];
        family = family.minus(&family.term(Var::Counter(inner)));
    }
    Some((family, ends))
}

/// Has the block copy the staged operands of the round that starts with run number `base`, of `total`. Gives each
/// operand's array in shared memory.
pub fn stage(
    b: &mut Builder,
    (space, packed): (&Space, &Packed),
    point: &Point,
    [base, total, thread]: [Value; 3],
) -> Vec<Option<Value>> {
    let (mut point, mut offset, mut stores) = (point.clone(), 0, Vec::new());
    point.insert(packed.chain.loops[0], b.i32(0).into());
    let mut fetch = |operand: &Operand| {
        let (carrier, each, pitch) = (operand.carrier(space), operand.vectors(space), operand.pitch(space));
        let (lanes, count) = (carrier.max_lanes() as i32, each * packed.lanes * packed.runs);
        let shared = shared_array(b, &mut offset, carrier.value_type(), pitch * packed.lanes * packed.runs);
        let ([array, start], minus_one, zero) = (operand.source(b, space, &point), b.i32(-1), b.i32(0));
        let last = join(b, total, each, minus_one);
        for first in (0..count).step_by(packed.members.threads as usize) {
            // A thread with nothing left to copy repeats another, which needs no branch.
            let mut own = b.binary_with(BinaryOp::Add, thread, first.into());
            if first + packed.members.threads > count {
                own = b.binary_with(BinaryOp::Min, own, (count - 1).into());
            }
            let number = join(b, base, each, own);
            let number = b.min(number, last);
            let index = join(b, number, lanes, start);
            let [slot, within] =
                [BinaryOp::DivUnsigned, BinaryOp::RemUnsigned].map(|op| b.binary_with(op, own, each.into()));
            let within = join(b, within, lanes, zero);
            stores.push((shared, join(b, slot, pitch, within), load_constants(b, array, index)));
        }
        shared
    };
    let arrays = packed.operands.iter().map(|it| it.is_staged.then(|| fetch(it))).collect();
    b.effect(Op::Barrier, &[]);
    stores.into_iter().for_each(|(shared, index, values)| store_adjacent(b, shared, index, &values));
    b.effect(Op::Barrier, &[]);
    arrays
}

/// The operands of one run. Each vector is loaded where it is first needed.
pub struct Run<'a> {
    space: &'a Space,
    packed: &'a Packed,
    /// For each operand, an array of carriers and the index of the run's first.
    sources: Vec<[Value; 2]>,
    loaded: FxHashMap<(usize, i32), Vec<Value>>,
}

impl<'a> Run<'a> {
    /// `slot` is its number within the round.
    pub fn new(
        b: &mut Builder,
        (space, packed): (&'a Space, &'a Packed),
        first: &Point,
        stages: &[Option<Value>],
        slot: Value,
    ) -> Run<'a> {
        let source = |(operand, stage): (&Operand, &Option<Value>)| match *stage {
            Some(shared) => [shared, b.binary_with(BinaryOp::Mul, slot, operand.pitch(space).into())],
            None => operand.source(b, space, first),
        };
        Run {
            space,
            packed,
            sources: packed.operands.iter().zip(stages).map(source).collect(),
            loaded: FxHashMap::default(),
        }
    }

    /// Gives a lane the loads that the iteration in hand of a loop makes itself.
    pub fn provide(&mut self, b: &mut Builder, lane: &mut Lane, id: LoopId) {
        let (space, loops) = (self.space, &self.space.nest.shape.loops);
        for (at, operand) in self.packed.operands.iter().enumerate() {
            let (elem, [array, start]) = (space.nest.func.elem(operand.array), self.sources[at]);
            let (lanes, carriers) = (elem.max_lanes() as i32, operand.carrier(space).max_lanes() as i32);
            for (load, first) in operand.loads.iter().filter(|it| loops.innermost(it.0.block) == Some(id)) {
                let moved = |id: LoopId| {
                    let stride = load.index.coefficient(Var::Counter(id)).as_constant();
                    stride.expect("an operand's strides are constant") * lane.point[&id].offset
                };
                let place =
                    first + loops.around(load.block).take_while(|id| !space.axes.contains(id)).map(moved).sum::<i32>();
                let vector = self.loaded.entry((at, place / lanes)).or_insert_with(|| {
                    let index = b.binary_with(BinaryOp::Add, start, (place / lanes * carriers).into());
                    if operand.is_staged {
                        load_adjacent(b, array, index, carriers)
                    } else {
                        load_constants(b, array, index)
                    }
                });
                let value = match space.nest.func.ty(load.inst) {
                    Type::I32 => element_of(b, elem, vector, place % lanes),
                    _ => vector[(place % lanes) as usize],
                };
                lane.copier.provided.insert(load.inst, value);
            }
        }
    }
}
