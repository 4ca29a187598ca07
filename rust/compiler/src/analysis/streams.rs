//! Accesses that walk an array one element an iteration, and so can move 16 bytes at a time.

use cortado_ir::{BinaryOp, Cond, Elem, Loc, Value};

use super::poly::Poly;
use super::{Access, Nest};

/// A longer body is bound by its arithmetic, and its copies would only slow the driver's compiler.
const MAX_UNROLLED: usize = 1024;
/// Neighbours that are out of step stay scalar loads, which cost the cache more when threads are further apart.
const MAX_UNALIGNED: usize = 4;

/// The accesses of one element in each iteration.
#[derive(Clone, Debug)]
pub struct Stream {
    pub array: Value,
    pub elem: Elem,
    /// The index in iteration 0, a host value.
    pub first: Value,
    pub descends: bool,
    pub accesses: Vec<Value>,
    pub reads: bool,
    pub writes: bool,
    /// The lines of its first load and of its first store.
    pub load_loc: Loc,
    pub store_loc: Loc,
}

#[derive(Clone, Debug)]
pub struct Vectors {
    pub lanes: u32,
    pub streams: Vec<Stream>,
    /// An `I32` host value: the iterations before the streams are aligned.
    pub head: Value,
    /// The streams are aligned alike and in bounds, and moving their accesses is safe.
    pub guard: Value,
}

struct Group<'a> {
    members: Vec<&'a Access>,
    stride: i32,
}

impl Group<'_> {
    /// The iteration that starts a vector, modulo its lanes.
    fn phase(&self) -> Poly {
        let first = self.members[0].index.base();
        if self.stride == 1 { first.scaled(-1) } else { first.plus(&Poly::constant(1)) }
    }

    fn has(&self, access: &Access) -> bool {
        self.members.iter().any(|member| member.inst == access.inst)
    }
}

impl Nest {
    /// For a nest of one loop, whose iterations are independent but for atomic updates.
    pub fn vectors(&mut self, accesses: &[Access], is_proved: bool) -> Option<Vectors> {
        let mut groups = self.unit_stride_groups(accesses, is_proved);
        groups.sort_by_key(|group| !group.members.iter().any(|it| it.writes()));
        let lanes = groups.iter().map(|group| self.func.elem(group.members[0].array).max_lanes()).min()?;
        let phase = groups[0].phase();
        groups.retain(|group| {
            group.phase().minus(&phase).as_constant().is_none_or(|apart| (apart as u32).is_multiple_of(lanes))
        });

        let counter = self.identity(self.root);
        let scalar = accesses
            .iter()
            .filter(|it| !groups.iter().any(|group| group.has(it)) && it.index.vars().contains(&counter));
        let scalar: Vec<_> = scalar.collect();
        let stays_coalesced = scalar.iter().all(|it| !it.writes() && it.index.unit_stride(counter).is_some());
        let size = self.size(self.blocks()) * lanes as usize;
        if !stays_coalesced || scalar.len() > MAX_UNALIGNED || size > MAX_UNROLLED {
            return None;
        }

        let mut guard = self.reordering_is_safe(accesses, &groups);
        let mut streams = Vec::new();
        for group in &groups {
            let (array, index) = (group.members[0].array, &group.members[0].index);
            let length = self.host().length(array);
            let within = self.prove_within(index, self.shape.header(self.root), length)?;
            let (writes, always_writes) =
                (group.members.iter().any(|it| it.writes()), self.always_writes(&group.members));
            let reads = !always_writes || group.members.iter().any(|it| !it.writes());
            let (elem, mut b) = (self.func.elem(array), self.host());
            let apart = group.phase().minus(&phase).build(&mut b);
            let apart = b.binary_with(BinaryOp::And, apart, i64::from(lanes - 1));
            let aligned = b.compare_with(Cond::Eq, apart, 0);
            guard = b.all([guard, within, aligned]);
            let (first, accesses) = (index.base().build(&mut b), group.members.iter().map(|it| it.inst).collect());
            let [load_loc, store_loc] = [false, true].map(|writes| {
                group.members.iter().find(|it| it.writes() == writes).map_or(Loc::UNKNOWN, |it| b.func[it.inst].loc)
            });
            let descends = group.stride < 0;
            streams.push(Stream { array, elem, first, descends, accesses, reads, writes, load_loc, store_loc });
        }
        let mut b = self.host();
        let head = phase.build(&mut b);
        let head = b.binary_with(BinaryOp::And, head, i64::from(lanes - 1));
        (self.func.bits(guard) != Some(0)).then_some(Vectors { lanes, streams, head, guard })
    }

    fn always_writes(&self, members: &[&Access]) -> bool {
        let blocks: Vec<_> = members.iter().filter(|it| it.writes()).map(|it| it.block).collect();
        self.shape.always_passes(&self.func, self.root, &blocks)
    }

    /// A vector touches its elements in every iteration, even where the source does so under a condition.
    fn unit_stride_groups<'a>(&self, accesses: &'a [Access], is_proved: bool) -> Vec<Group<'a>> {
        let mut groups: Vec<Group> = Vec::new();
        for access in accesses.iter().filter(|it| self.is_invariant(it.array)) {
            let Some(stride) = access.index.unit_stride(self.identity(self.root)) else { continue };
            match groups
                .iter_mut()
                .find(|it| it.members[0].array == access.array && it.members[0].index == access.index)
            {
                Some(group) => group.members.push(access),
                None => groups.push(Group { members: vec![access], stride }),
            }
        }
        groups.retain(|Group { members, .. }| {
            let blocks: Vec<_> = members.iter().map(|it| it.block).collect();
            let is_certain = match members.iter().any(|it| it.writes()) {
                true => self.always_writes(members),
                false => self.shape.always_passes(&self.func, self.root, &blocks),
            };
            members.iter().all(|it| it.accumulation.is_none())
                && (is_certain || (is_proved && !blocks.iter().any(|&block| self.depends_on_position(block))))
        });
        groups
    }

    /// Vector loads move before an iteration's stores, and vector stores after its other accesses.
    fn reordering_is_safe(&mut self, accesses: &[Access], groups: &[Group]) -> Value {
        let group_of = |access: &Access| groups.iter().position(|group| group.has(access));
        let mut safe = self.host().bool(true);
        for store in accesses.iter().filter(|it| it.writes()) {
            let later = self.following(&[store], accesses, &[self.root]);
            for other in later.into_iter().chain(accesses.iter().filter(|it| it.writes())) {
                if group_of(store) != group_of(other) && self.func.ty(store.array) == self.func.ty(other.array) {
                    let distinct = self.are_distinct(store, other);
                    safe = self.host().and(safe, distinct);
                }
            }
        }
        safe
    }
}
