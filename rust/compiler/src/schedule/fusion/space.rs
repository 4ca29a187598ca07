//! The iterations of the fused nest, and where in them each member's own fall.

use cortado_ir::{BinaryOp, Builder, Cond, Type, Value};

use super::member::Member;
use crate::edit::Copier;
use crate::loops::{Counted, LoopId};

/// Which iterations of different loops run together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alignment {
    /// The first with the first, and so on. A single loop can keep step with a whole nest.
    ByCount,
    /// Those with equal loop variables, where some loops start at 0 and others leave out a border.
    ByVariable,
}

impl Alignment {
    pub const ALL: [Alignment; 2] = [Alignment::ByCount, Alignment::ByVariable];
}

/// All values are `I32`, and mean what they say where the conditions hold.
pub struct Space {
    /// How many iterations each level has.
    pub extents: Vec<Value>,
    /// For each member, how many iterations each of its levels has.
    pub own_extents: Vec<Vec<Value>>,
    /// For each member that leaves out a border, where each of its levels starts.
    insets: Vec<Option<Vec<Value>>>,
    pub conditions: Vec<Value>,
}

impl Space {
    /// `copiers` know what each member computes before its loop.
    pub fn new(b: &mut Builder, members: &[Member], copiers: &mut [Copier], alignment: Alignment) -> Option<Space> {
        let depth = members.iter().map(|it| it.levels.len()).max()?;
        let mut space =
            Space { extents: Vec::new(), own_extents: Vec::new(), insets: Vec::new(), conditions: Vec::new() };
        for (member, copier) in members.iter().zip(copiers.iter()) {
            let extents = member.levels.iter().map(|&id| space.extent(b, member, copier, id)).collect::<Option<_>>()?;
            space.own_extents.push(extents);
            let starts = if alignment == Alignment::ByVariable { starts(member)? } else { Vec::new() };
            let is_inset = starts.iter().any(|&start| start > 0);
            space.insets.push(is_inset.then(|| starts.into_iter().map(|start| b.i32(start)).collect()));
            if member.levels.len() != depth && (member.levels.len() > 1 || is_inset) {
                return None;
            }
        }
        if alignment == Alignment::ByVariable && space.insets.iter().all(Option::is_none) {
            return None;
        }

        let whole = || (0..members.len()).filter(|&at| space.insets[at].is_none());
        space.extents = match whole().find(|&at| members[at].levels.len() == depth) {
            Some(at) => space.own_extents[at].clone(),
            None => {
                let total = space.own_extents[whole().next()?][0];
                let at = members.iter().position(|it| it.levels.len() == 2)?;
                let width = row_width(b, &members[at], &mut copiers[at])?;
                vec![b.binary(BinaryOp::Div, total, width), width]
            }
        };
        (0..members.len()).for_each(|at| space.require_fit(b, at));
        Some(space)
    }

    /// Where it can, this is the source's own `high - low`, so that subscripts built on it compare equal.
    fn extent(&mut self, b: &mut Builder, member: &Member, copier: &Copier, id: LoopId) -> Option<Value> {
        let (from, trip, counted) = (&member.nest.func, member.nest.known_trip(id)?, member.nest.counted[&id]);
        let [count, known, ends, low, high] =
            [trip.count, trip.known, trip.ends, counted.low.start, counted.high.start]
                .map(|value| copier.value(b.func, from, value));
        let before_last = b.binary_with(BinaryOp::Add, count, -1);
        self.conditions.extend([known, ends, b.compare_with(Cond::LtUnsigned, before_last, i32::MAX.into())]);
        let is_difference = counted.is_plain(from) && counted.cond == Cond::Lt;
        Some(if is_difference { b.sub(high, low) } else { b.convert(Type::I32, count) })
    }

    fn require_fit(&mut self, b: &mut Builder, member: usize) {
        let own = &self.own_extents[member];
        if own.len() < self.extents.len() {
            let mut product = b.i64(1);
            for &extent in &self.extents {
                let extent = b.convert(Type::I64, extent);
                product = b.mul(product, extent);
                self.conditions.push(b.compare_with(Cond::LeUnsigned, product, i32::MAX.into()));
            }
            let total = b.convert(Type::I64, own[0]);
            return self.conditions.push(b.compare(Cond::Eq, product, total));
        }
        for (level, (&own, &extent)) in own.iter().zip(&self.extents).enumerate() {
            let fits = match &self.insets[member] {
                None => b.compare(Cond::Eq, own, extent),
                Some(starts) => {
                    let [start, own, extent] = [starts[level], own, extent].map(|it| b.convert(Type::I64, it));
                    let end = b.add(start, own);
                    b.compare(Cond::Le, end, extent)
                }
            };
            self.conditions.push(fits);
        }
    }

    /// Given the fused nest's counters: a member's own, and the condition under which it runs.
    pub fn place(&self, b: &mut Builder, member: usize, counters: &[Value]) -> (Vec<Value>, Value) {
        let (own, mut runs) = (&self.own_extents[member], b.bool(true));
        let Some(starts) = &self.insets[member] else {
            if own.len() == counters.len() {
                return (counters.to_vec(), runs);
            }
            let flat = counters.iter().zip(&self.extents).fold(b.i32(0), |before, (&counter, &extent)| {
                let skipped = b.mul(before, extent);
                b.add(skipped, counter)
            });
            return (vec![flat], runs);
        };
        let mut shifted = Vec::new();
        for ((&counter, &start), &extent) in counters.iter().zip(starts).zip(own) {
            let end = b.add(start, extent);
            let (has_started, goes_on) = (b.compare(Cond::Le, start, counter), b.compare(Cond::Lt, counter, end));
            runs = b.all([runs, has_started, goes_on]);
            shifted.push(b.sub(counter, start));
        }
        (shifted, runs)
    }
}

/// None unless each level counts up by one from a constant that is not negative.
fn starts(member: &Member) -> Option<Vec<i32>> {
    let func = &member.nest.func;
    let start = |counted: &Counted| {
        let variable = counted.low.induction.filter(|it| func.int(it.step) == Some(1))?;
        i32::try_from(func.int(variable.start)?).ok().filter(|&start| start >= 0)
    };
    member.levels.iter().map(|id| start(&member.nest.counted[id])).collect()
}

/// The distance between the rows of what a nest of two levels writes or, if it only reduces, reads.
fn row_width(b: &mut Builder, member: &Member, copier: &mut Copier) -> Option<Value> {
    let [rows, columns] = [0, 1].map(|level| member.nest.identity(member.levels[level]));
    let accesses = member.nest.accesses();
    let by_rows = accesses.iter().filter(|it| it.index.coefficient(columns).as_constant() == Some(1));
    let width =
        by_rows.filter(|it| it.index.vars().contains(&rows)).max_by_key(|it| it.writes())?.index.coefficient(rows);
    let mut from = member.nest.func.clone();
    let block = from.add_block();
    let width = width.build(&mut Builder::at(&mut from, block));
    copier.copy_instructions(b, &from, block);
    Some(copier.value(b.func, &from, width))
}
