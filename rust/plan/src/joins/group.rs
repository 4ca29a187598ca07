//! Decides which launches are joined.

use cortado_ir::{Geometry, Loc};
use smallvec::SmallVec;

use super::Role;
use super::member::{Dependence, Member};
use super::prologue::Prologue;
use crate::{ArrayId, Command, Plan};

const MAX_MEMBERS: usize = 8;
/// Leaves room among a kernel's parameters for the parts' numbers and for gates.
const MAX_WORDS: usize = 400;
/// With more, the gap between launches is a small share of the time.
const MAX_BLOCKS: u64 = 8192;
/// Of an epilogue in each block, whose threads wait for memory once for each.
const MAX_ITERATIONS: i64 = 1024;
/// Of a block that does all the work, unless a member needs fewer.
const WIDE_THREADS: u32 = 1024;
/// Each block that one block stands in for waits for memory in its turn, and each wait is about a third of a launch.
const MAX_TURNS: u64 = 2;
/// One multiprocessor takes about as long for so many instructions as a launch does.
const MAX_INSTRUCTIONS: u64 = 200_000;

/// The launches that are held back, in order.
#[derive(Debug, Default)]
pub struct Group {
    pub members: Vec<Member>,
    /// If one block runs them all, its threads.
    pub alone: Option<u32>,
    /// If every block runs the first member.
    pub prologue: Option<Prologue>,
}

impl Group {
    pub fn uses(&self, array: ArrayId) -> bool {
        self.members.iter().any(|member| member.uses.iter().any(|it| it.array == array))
    }

    /// Sends `out` the launches that the member cannot join.
    pub fn add(&mut self, plan: &Plan, mut member: Member, out: &mut impl FnMut(Command, Loc)) {
        let words: usize = self.members.iter().chain([&member]).map(|it| it.launch.args.len()).sum();
        let has_room = (1..MAX_MEMBERS).contains(&self.members.len()) && words <= MAX_WORDS;
        if !(has_room && (self.seat(plan, &mut member) || self.fits_one_block(plan, &member))) {
            let prologue = self.prologue_for(plan, &member);
            let first = prologue.as_ref().and_then(|_| self.members.pop());
            self.flush(plan, out);
            self.members.extend(first.map(|it| Member { section: 0, role: Role::Prologue, ..it }));
            (member.section, member.role, member.within) = (self.members.len(), Role::Block, 0);
            self.prologue = prologue;
        }
        self.members.push(member);
    }

    /// The last member as the prologue of one that needs it.
    fn prologue_for(&self, plan: &Plan, member: &Member) -> Option<Prologue> {
        let last = self.members.last().filter(|_| self.members.len() == 1 || self.alone.is_some())?;
        let prologue =
            Prologue::of(plan, last).filter(|_| last.launch.args.len() + member.launch.args.len() <= MAX_WORDS)?;
        (member.uses.iter().any(|it| it.array == prologue.output.array) && prologue.admits(plan, last, member))
            .then_some(prologue)
    }

    /// Gives it a section: a new one, or the one that those it depends on become.
    fn seat(&mut self, plan: &Plan, member: &mut Member) -> bool {
        let is_short = |it: &Member| it.role == Role::Iterations || it.blocks(plan).is_some_and(|it| it <= MAX_BLOCKS);
        let can_have_sections = self.alone.is_none()
            && self.members.iter().chain([&*member]).all(is_short)
            && self.prologue.as_ref().is_none_or(|it| it.admits(plan, &self.members[0], member));
        can_have_sections
            && (0..member.ways(plan)).any(|within| {
                member.within = within;
                self.seat_as_it_is(plan, member).is_some()
            })
    }

    fn seat_as_it_is(&mut self, plan: &Plan, member: &mut Member) -> Option<()> {
        let mut needed = SmallVec::<[usize; 4]>::new();
        for earlier in self.members.iter().filter(|it| it.role != Role::Prologue) {
            match earlier.dependence(plan, member) {
                Dependence::None => {}
                Dependence::InStep => needed.push(earlier.section),
                Dependence::Any => return None,
            }
        }
        let Some(&section) = needed.iter().min() else {
            member.section = self.members.iter().map(|it| it.section + 1).max()?;
            return Some(());
        };
        let mut shapes = needed.iter().map(|&it| self.points(plan, it));
        let [points, each] = shapes.next()?.filter(|&first| shapes.all(|it| it == Some(first)))?;
        let [own, iterations] = member.points(plan)?;
        member.role = match member.points_of_block(plan) {
            _ if own != points => return None,
            Some(own) => (own == each).then_some(Role::Block)?,
            None => {
                let is_short = iterations * each.min(points) <= MAX_ITERATIONS && points * iterations <= 1 << 30;
                member.joinable(plan).iteration.as_ref().filter(|_| is_short).map(|_| Role::Iterations)?
            }
        };
        self.members.iter_mut().filter(|it| needed.contains(&it.section)).for_each(|it| it.section = section);
        member.section = section;
        Some(())
    }

    /// How many points a section has, and each of its blocks.
    pub fn points(&self, plan: &Plan, section: usize) -> Option<[i64; 2]> {
        let first = self.members.iter().find(|it| it.section == section)?;
        Some([first.points(plan)?[0], first.points_of_block(plan)?])
    }

    fn fits_one_block(&mut self, plan: &Plan, member: &Member) -> bool {
        let all = || self.members.iter().chain([member]);
        let fixed = |it: &Member| match it.kernel(plan).geometry {
            Geometry::Blocks { threads, .. } if threads > 1 => Some(threads),
            _ => None,
        };
        let threads = all().find_map(fixed).unwrap_or(WIDE_THREADS);
        let is_tiny = |it: &Member| {
            let Some(shape) = it.shape(plan, threads) else { return false };
            let points = it.launch.extent.iter().fold(1, |product: u64, &along| product.saturating_mul(along));
            let blocks = shape.grid.iter().fold(1, |product: u64, &along| product.saturating_mul(along.into()));
            match (it.kernel(plan).geometry, it.joinable(plan).instructions) {
                (Geometry::Blocks { .. }, _) => blocks == 1,
                (_, Some(each)) => {
                    blocks.max(points.div_ceil(threads.into())) <= MAX_TURNS
                        && points * u64::from(each) <= MAX_INSTRUCTIONS
                }
                (_, None) => false,
            }
        };
        // Long blocks that run side by side go on doing so.
        let is_long = |it: &&Member| it.joinable(plan).instructions.is_none() && it.section > 0;
        let fits = (self.alone.is_some() || !self.members.iter().any(|it| is_long(&it))) && all().all(is_tiny);
        if fits && self.prologue.is_none() {
            self.alone = Some(threads);
        }
        fits && self.prologue.is_none()
    }

    pub fn flush(&mut self, plan: &Plan, out: &mut impl FnMut(Command, Loc)) {
        match (self.members.len() > 1).then(|| self.launch(plan)).flatten() {
            Some(launch) => out(Command::Launch(launch), self.members[0].loc),
            None => self.members.drain(..).for_each(|it| out(Command::Launch(it.launch), it.loc)),
        }
        self.members.clear();
        (self.alone, self.prologue) = (None, None);
    }
}
