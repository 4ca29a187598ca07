//! Which points go to which team.
//!
//! Neighbouring teams take points whose loads are the same or lie side by side, so that they share cache lines. A team can
//! also be **jammed**: it takes a few points along one axis at once, and makes the loads that they have in common only once.

use cortado_ir::{BinaryOp, Builder, Cond, Type, Value};

use crate::analysis::Access;
use crate::edit::saturating_product;
use crate::kernel::pieces::divide_up;
use crate::kernel::tiled::Space;
use crate::kernel::tiled::lanes::{Lane, Point};
use crate::kernel::tiled::members::Seat;
use crate::kernel::tiled::numbering::Divisor;
use crate::loops::LoopId;

/// The axis along which a team has several points, and how many it has.
pub type Jam = (LoopId, i32);

/// Its values are those of the host.
#[derive(Clone)]
pub struct Seating {
    /// Each axis with the `I32` number of teams along it. The one that counts fastest comes first.
    radices: Vec<(LoopId, Value, Divisor)>,
    pub jam: Option<Jam>,
    /// Neighbouring threads stand along the jammed axis, so a team's points are far apart to let their loads coalesce.
    is_interleaved: bool,
    /// An `I64`.
    pub teams: Value,
}

impl Seating {
    /// `streams` are the loads that differ between the members of a team.
    pub fn new(space: &mut Space, streams: &[Access], is_across: bool, jam: Option<Jam>) -> Seating {
        let mut axes = space.axes.clone();
        let most = streams.iter().map(|it| it.index.vars().len()).max();
        let mut largest = streams.iter().filter(|it| Some(it.index.vars().len()) == most).map(|it| it.layout(&axes));
        if let Some(layout) = largest.next().filter(|first| largest.all(|it| it == *first)) {
            axes[usize::from(is_across)..].sort_by_key(|id| layout.iter().position(|it| it == id));
        }
        let counts: Vec<_> = axes.iter().map(|&id| space.count(id)).collect();
        let mut b = space.nest.host();
        let is_interleaved = is_across && jam.is_some_and(|it| it.0 == axes[0]);
        let mut seating = Seating { radices: Vec::new(), jam, is_interleaved, teams: b.i64(1) };
        for (id, count) in axes.into_iter().zip(counts) {
            let along = divide_up(&mut b, count, jam.filter(|it| it.0 == id).map_or(1, |it| it.1));
            let wide = b.convert(Type::I64, along);
            seating.teams = saturating_product(&mut b, seating.teams, wide);
            seating.radices.push((id, along, Divisor::of(&mut b, along)));
        }
        seating
    }

    /// The one that counts fastest first.
    pub fn axes(&self) -> impl Iterator<Item = LoopId> {
        self.radices.iter().map(|it| it.0)
    }

    /// A team's points.
    pub fn points(&self) -> i32 {
        self.jam.map_or(1, |it| it.1)
    }

    /// Those that a kernel needs.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let divisors = self.radices.iter().rev().skip(1).flat_map(|it| it.2.values());
        self.radices.iter().map(|it| it.1).chain(divisors)
    }

    /// The `I32` number of teams, in a kernel.
    pub fn total(&self, b: &mut Builder) -> Value {
        self.radices.iter().fold(b.i32(1), |product, it| b.mul(product, it.1))
    }

    /// Starts the points of a thread's team, in the block with this number. One that does not exist repeats another.
    pub fn lanes(&self, b: &mut Builder, space: &Space, seat: Seat, block: Value) -> Vec<Lane> {
        let (before, end, zero) = (b.mul(block, seat.teams), self.total(b), b.i32(0));
        let (number, mut point) = (b.add(before, seat.team), Point::default());
        let exists = b.compare(Cond::Lt, number, end);
        let (slowest, others) = self.radices.split_last().expect("a space has an axis");
        let rest = others.iter().fold(b.select(exists, number, zero), |number, &(id, count, divisor)| {
            let [quotient, counter] = divisor.divide(b, number, count);
            point.insert(id, counter.into());
            quotient
        });
        point.insert(slowest.0, rest.into());
        let Some((id, points)) = self.jam else { return vec![space.lane(b, (point, exists), [])] };
        let (first, step) = match self.is_interleaved {
            true => (point[&id].base, self.radices[0].1),
            false => (b.binary_with(BinaryOp::Mul, point[&id].base, points.into()), b.i32(1)),
        };
        let lane = |nth: i32| {
            let distance = b.binary_with(BinaryOp::Mul, step, nth.into());
            let counter = b.add(first, distance);
            let is_within = b.compare(Cond::Lt, counter, space.count(id));
            point.insert(id, b.select(is_within, counter, first).into());
            let exists = b.and(exists, is_within);
            space.lane(b, (point.clone(), exists), [])
        };
        (0..points).map(lane).collect()
    }
}
