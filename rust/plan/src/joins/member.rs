//! One launch that may be joined with others.

use std::ops::Range;

use cortado_ir::{Elem, Geometry, LaunchShape, Loc, Occupancy, Type};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::layout::{Arguments, Layout, Reach};
use super::{Joinable, Role};
use crate::{Access, ArrayId, Launch, LaunchArg, LazyKernel, Plan};

/// Of the blocks of sections.
pub const THREADS: u32 = 256;

/// An array that a kernel reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub param: usize,
    pub array: ArrayId,
    pub access: Access,
    pub elem: Elem,
    /// The byte at which the kernel's view starts, and its elements.
    pub offset: i64,
    pub length: i64,
}

#[derive(Debug)]
pub struct Member {
    pub launch: Launch,
    pub loc: Loc,
    pub uses: SmallVec<[Use; 6]>,
    /// Where each parameter starts among the arguments.
    pub words: SmallVec<[u16; 24]>,
    pub section: usize,
    pub role: Role,
    /// How many of its axes count as lying within a point.
    pub within: usize,
}

/// How two launches depend on each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependence {
    None,
    /// Only through points with the same number.
    InStep,
    Any,
}

impl Member {
    pub fn is_possible(plan: &Plan, launch: &Launch) -> bool {
        let can_fault = || launch.args.iter().any(|it| matches!(it, LaunchArg::FaultRecord | LaunchArg::FaultFlag));
        plan.kernels[launch.kernel.index()].joinable.is_some() && !can_fault()
    }

    pub fn new(plan: &Plan, launch: Launch, loc: Loc) -> Member {
        let (mut uses, mut words, mut word) = (SmallVec::new(), SmallVec::new(), 0);
        for (param, &(ty, access)) in plan.kernels[launch.kernel.index()].params.iter().enumerate() {
            if let (Type::Array(elem), &[LaunchArg::Address(array, offset), LaunchArg::Word(length), ..]) =
                (ty, &launch.args[word..])
            {
                uses.push(Use { param, array, access, elem, offset: offset as i64, length: length as i64 });
            }
            words.push(word as u16);
            word += 1 + usize::from(ty.is_array());
        }
        Member { launch, loc, uses, words, section: 0, role: Role::Block, within: 0 }
    }

    pub fn kernel<'p>(&self, plan: &'p Plan) -> &'p LazyKernel {
        &plan.kernels[self.launch.kernel.index()]
    }

    pub fn joinable<'p>(&self, plan: &'p Plan) -> &'p Joinable {
        self.kernel(plan).joinable.as_ref().expect("a member can be joined")
    }

    fn ask<T>(&self, plan: &Plan, question: impl FnOnce(&Layout, Arguments) -> Option<T>) -> Option<T> {
        let number = |param: usize| match self.launch.args[usize::from(self.words[param])] {
            LaunchArg::Word(bits) => Some(bits as i32),
            // A graph takes new values of any other scalar without coming here again.
            LaunchArg::Scalar { index, bits } if plan.steers_host[index as usize] => Some(bits as i32),
            _ => None,
        };
        question(self.joinable(plan).layout.as_ref()?, &number)
    }

    /// How many values [`Member::within`] can have.
    pub fn ways(&self, plan: &Plan) -> usize {
        let Joinable { layout, iteration, .. } = self.joinable(plan);
        iteration.as_ref().and(layout.as_ref()).map_or(1, |it| it.counts.len())
    }

    /// How many there are, and the iterations of each.
    pub fn points(&self, plan: &Plan) -> Option<[i64; 2]> {
        self.ask(plan, |layout, args| layout.points(args, self.within))
    }

    /// Its one output and the elements that it has, if it is one point that [`Layout::fills`] those.
    pub fn filled(&self, plan: &Plan) -> Option<(Use, Range<i64>)> {
        let output = *self.uses.iter().find(|it| it.access.writes)?;
        Some((output, self.ask(plan, |layout, args| layout.filled(args, output.param))?))
    }

    /// How many consecutive points each of its blocks has.
    pub fn points_of_block(&self, plan: &Plan) -> Option<i64> {
        self.ask(plan, |layout, args| i64::from(THREADS).checked_shr(layout.team_log.as_ref()?.at(args)? as u32))
    }

    pub fn reach(&self, plan: &Plan, used: &Use) -> Option<Reach> {
        self.ask(plan, |layout, args| {
            layout.reach(args, [used.param, self.within], [used.offset, used.elem.bytes().into()])
        })
    }

    pub fn dependence(&self, plan: &Plan, other: &Member) -> Dependence {
        let pairs = self.uses.iter().flat_map(|own| other.uses.iter().map(move |theirs| (own, theirs)));
        let shared = pairs.filter(|(a, b)| a.array == b.array && (a.access.writes || b.access.writes));
        let through = |(own, theirs)| match self.reach(plan, own).zip(other.reach(plan, theirs)) {
            Some((own, theirs)) if !own.meets(&theirs) => Dependence::None,
            Some((own, theirs)) if own.keeps_step(&theirs) => Dependence::InStep,
            _ => Dependence::Any,
        };
        shared.map(through).max().unwrap_or(Dependence::None)
    }

    /// Its blocks and threads within a kernel whose blocks have so many, if it can run there.
    pub fn shape(&self, plan: &Plan, threads: u32) -> Option<LaunchShape> {
        let (geometry, extent) = (self.kernel(plan).geometry, self.launch.extent);
        match geometry {
            Geometry::Covering if extent[1..] == [1, 1] => Some(LaunchShape {
                grid: [u32::try_from(extent[0].div_ceil(threads.into())).ok()?, 1, 1],
                block: [threads, 1, 1],
            }),
            Geometry::Covering => {
                Some(geometry.shape(extent, Occupancy { block_threads: threads, resident_blocks: 1 }))
            }
            Geometry::Blocks { threads: own, .. } if own == threads || own == 1 => {
                Some(LaunchShape { grid: [u32::try_from(extent[0]).ok()?, 1, 1], block: [own, 1, 1] })
            }
            Geometry::Resident { .. } if extent[1..] == [1, 1] => {
                Some(LaunchShape { grid: [1; 3], block: [threads, 1, 1] })
            }
            _ => None,
        }
    }

    /// How many blocks it has as a section, if it can be one.
    pub fn blocks(&self, plan: &Plan) -> Option<u64> {
        let shape =
            self.shape(plan, THREADS).filter(|_| !matches!(self.kernel(plan).geometry, Geometry::Resident { .. }))?;
        Some(shape.grid.iter().fold(1, |product: u64, &along| product.saturating_mul(along.into())))
    }
}
