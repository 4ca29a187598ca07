//! Picks among the ways to run some loops, at launch.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{OnceLock, RwLock};

use cortado_ir::Loc;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Card, Cost, Count, Time, Waits};

/// The model is rough, and each further kernel takes the driver some milliseconds to load. So an earlier alternative
/// keeps its place until a later one is expected to take less than this share of its time.
const CLEAR_GAIN: f64 = 0.9;
/// What one core of a JVM takes for an operation of a loop.
pub(crate) const JVM_OPERATION_SECONDS: f64 = 0.25e-9;
/// A thread remembers this many sets of decisions, and the newest few of each.
const SETS: usize = 64;
const WAYS: usize = 4;
/// A plan whose choices weigh more kernels than this takes its sizes to so many binary digits, rounding up. Weighing
/// them takes as long as many launches, and a size that grows by one at each submission then seldom calls for that.
const MANY_KERNELS: usize = 1000;
const ROUGH_DIGITS: u32 = 5;
/// The same for a choice in such a plan that weighs many by itself. It is between whole rewrites, which differ widely.
const MANY_IN_ONE_CHOICE: usize = 100;
const ROUGHER_DIGITS: u32 = 3;

/// A hash of what a decision follows from, the alternatives that were legal, and the decision.
type Remembered = Cell<Option<(u64, u32, Decision)>>;

#[derive(Clone, Debug)]
pub struct Alternative {
    /// As the schedule's text form has it.
    pub label: String,
    pub cost: Cost,
}

/// The alternatives behind one [`cortado_ir::Op::Choose`], in the order in which host code tries them.
#[derive(Debug)]
pub struct Choice {
    pub loc: Loc,
    pub alternatives: Vec<Alternative>,
    /// The operations of the loops as written, if the alternatives launch kernels with no further choice.
    pub operations: Option<Count>,
    /// Unique in the process, so that a remembered decision is never taken for another choice's.
    serial: u64,
    /// To how many binary digits it takes its sizes, unless to all.
    digits: Option<u32>,
    /// The first card that it was asked about, and a bit for each alternative which that can run.
    suited: OnceLock<(Card, u32)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Decision {
    /// A bit for each alternative to try. The last that is legal always has its bit.
    pub mask: u32,
    /// Of the first of those.
    pub time: Time,
    /// What one core of a JVM would take instead. Zero if a further choice will say.
    pub jvm_seconds: f64,
}

/// What takes the cost model's place, so that tests can run any legal schedule at any size.
#[derive(Clone, Debug)]
pub enum Forced {
    /// Each choice takes one of its legal alternatives, and successive numbers go through them all.
    Number(u64),
    /// Alternatives whose labels contain one of these texts, which commas part, come first. A `$` stands for the end
    /// of a label.
    Label(String),
}

static FORCED: RwLock<Option<Forced>> = RwLock::new(None);
static IS_FORCED: AtomicBool = AtomicBool::new(false);
static FORCINGS: AtomicU64 = AtomicU64::new(0);

/// Applies to every later execution in the process.
pub fn force(forced: Option<Forced>) {
    let mut current = FORCED.write().expect("nothing panics under the lock");
    IS_FORCED.store(forced.is_some(), Ordering::Relaxed);
    FORCINGS.fetch_add(1, Ordering::Relaxed);
    *current = forced;
}

impl Choice {
    /// Changes whenever the same choice may come out differently.
    pub(crate) fn forcings() -> u64 {
        FORCINGS.load(Ordering::Relaxed)
    }

    pub fn new(loc: Loc, alternatives: Vec<Alternative>, operations: Option<Count>) -> Choice {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        assert!(alternatives.len() <= u32::BITS as usize, "each alternative has a bit");
        Choice {
            loc,
            alternatives,
            operations,
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            digits: None,
            suited: OnceLock::new(),
        }
    }

    /// Takes all of a plan's choices.
    pub fn roughen_if_many(choices: &mut [Choice]) {
        let own = |choice: &Choice| choice.alternatives.iter().map(|it| kernels(&it.cost)).sum::<usize>();
        let count: usize = choices.iter().map(own).sum();
        log::debug!(target: "time", "{} choices weigh {count} kernels", choices.len());
        for choice in choices.iter_mut().filter(|_| count > MANY_KERNELS) {
            choice.digits = Some(if own(choice) > MANY_IN_ONE_CHOICE { ROUGHER_DIGITS } else { ROUGH_DIGITS });
        }
    }

    /// `operands` are those of the instruction. A thread remembers its recent decisions by a hash of what they follow
    /// from, since weighing alternatives takes longer than the rest of a launch's host code.
    pub fn decide(&self, card: &Card, waits: Waits, operands: &[u64]) -> Decision {
        thread_local! {
            static RECENT: [[Remembered; WAYS]; SETS] =
                const { [const { [const { Cell::new(None) }; WAYS] }; SETS] };
        }
        let (flags, sizes) = operands.split_at(self.alternatives.len());
        let mut rough = SmallVec::<[u64; 64]>::new();
        if let Some(digits) = self.digits {
            rough.extend_from_slice(sizes);
            rough.iter_mut().for_each(|size| *size = roughly(*size, digits));
        }
        let sizes = if self.digits.is_some() { &rough[..] } else { sizes };
        let legal = flags.iter().rev().fold(0, |mask, &flag| mask << 1 | flag as u32);
        if IS_FORCED.load(Ordering::Relaxed) {
            return self.weigh(card, waits, self.narrowed(self.suited(card, legal)), sizes);
        }
        let key = FxBuildHasher.hash_one((self.serial, card, waits, sizes));
        RECENT.with(|recent| {
            let set = &recent[key as usize % SETS];
            let known = set.iter().filter_map(Cell::get).find(|it| (it.0, it.1) == (key, legal));
            known.map(|it| it.2).unwrap_or_else(|| {
                let decision = self.weigh(card, waits, [self.suited(card, legal); 2], sizes);
                set.windows(2).rev().for_each(|pair| pair[1].set(pair[0].get()));
                set[0].set(Some((key, legal, decision)));
                decision
            })
        })
    }

    /// Leaves out the alternatives that the card cannot run.
    fn suited(&self, card: &Card, legal: u32) -> u32 {
        let find = || self.alternatives.iter().rev().fold(0, |mask, it| mask << 1 | u32::from(it.cost.suits(card)));
        let (first, suited) = self.suited.get_or_init(|| (*card, find()));
        legal & if first == card { *suited } else { find() }
    }

    /// `legal` has a bit for each alternative that may run, and `eligible` for each that may be preferred.
    fn weigh(&self, card: &Card, waits: Waits, [legal, eligible]: [u32; 2], sizes: &[u64]) -> Decision {
        let sizes: SmallVec<[f64; 8]> = sizes.iter().map(|&size| (size as i64).max(0) as f64).collect();
        let jvm_seconds = self.operations.as_ref().map_or(0.0, |it| it.at(&sizes) * JVM_OPERATION_SECONDS);
        let mut decision = Decision { jvm_seconds, ..Decision::default() };
        let mut least = f64::INFINITY;
        for (at, alternative) in self.alternatives.iter().enumerate().rev().filter(|it| legal >> it.0 & 1 != 0) {
            let (time, is_eligible) = (alternative.cost.time(card, waits, &sizes), eligible >> at & 1 != 0);
            log::trace!(target: "cost", "{}: {time:?}", alternative.label);
            if decision.mask == 0 || (is_eligible && time.seconds * CLEAR_GAIN <= least) {
                (decision.mask, decision.time) = (decision.mask | 1 << at, time);
                least = if is_eligible { least.min(time.seconds) } else { least };
            }
        }
        decision
    }

    fn narrowed(&self, legal: u32) -> [u32; 2] {
        let numbers = (0..self.alternatives.len()).filter(|at| legal >> at & 1 != 0);
        let eligible = match &*FORCED.read().expect("nothing panics under the lock") {
            Some(Forced::Number(number)) => {
                // An outer choice keeps each alternative for a few numbers, so that the inner ones go through theirs.
                let number = if self.operations.is_some() { *number } else { number / 3 };
                numbers.cycle().nth((number % u64::from(legal.count_ones().max(1))) as usize).map_or(0, |at| 1 << at)
            }
            Some(Forced::Label(text)) => numbers
                .filter(|&at| text.split(',').any(|it| format!("{}$", self.alternatives[at].label).contains(it)))
                .map(|at| 1 << at)
                .sum(),
            None => 0,
        };
        [legal, if eligible == 0 { legal } else { eligible }]
    }
}

fn kernels(cost: &Cost) -> usize {
    match cost {
        Cost::Launch(_) => 1,
        Cost::Sum(parts) | Cost::Least(parts) | Cost::First(parts) => parts.iter().map(kernels).sum(),
        Cost::Repeat(_, cost) | Cost::Provided(_, cost) | Cost::Within(_, cost) => kernels(cost),
        _ => 0,
    }
}

fn roughly(size: u64, digits: u32) -> u64 {
    let size = (size as i64).max(0) as u64;
    let unit: u64 = 1 << (u64::BITS - size.leading_zeros()).saturating_sub(digits);
    ((size + (unit - 1)) & !(unit - 1)).min(i64::MAX as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cost::Size;

    /// Alternatives that wait `fixed + factor * size` times.
    fn choice(costs: &[(f64, f64)]) -> Choice {
        let alternative = |&(fixed, factor): &(f64, f64)| {
            let mut waits = Count::constant(fixed);
            waits.add(factor, &Count::of(Size(0)));
            Alternative { label: String::new(), cost: Cost::Repeat(waits, Box::new(Cost::Wait)) }
        };
        Choice::new(Loc::UNKNOWN, costs.iter().map(alternative).collect(), None)
    }

    #[test]
    fn the_size_decides_and_the_last_legal_alternative_remains() {
        let choice = choice(&[(100.0, 1.0), (0.0, 10.0), (0.0, 20.0)]);
        let mask = |operands: [u64; 4]| choice.decide(&Card::H100, Waits::Allowed, &operands).mask;
        assert_eq!(mask([1, 1, 1, 2]), 0b110);
        assert_eq!(mask([1, 1, 1, 1000]), 0b111);
        assert_eq!(mask([0, 1, 1, 1000]), 0b110);
        assert_eq!(mask([1, 0, 0, 2]), 0b001);
    }

    #[test]
    fn rough_sizes_round_up_to_five_digits() {
        let sizes = [0, 31, 33, 512, 513, 544, 1000, -5, i64::MAX].map(|size| roughly(size as u64, 5) as i64);
        assert_eq!(sizes, [0, 31, 34, 512, 544, 544, 1024, 0, i64::MAX]);
    }

    #[test]
    fn a_small_gain_does_not_displace_an_earlier_alternative() {
        assert_eq!(choice(&[(100.0, 0.0), (95.0, 0.0)]).decide(&Card::H100, Waits::Allowed, &[1, 1, 0]).mask, 0b11);
    }
}
