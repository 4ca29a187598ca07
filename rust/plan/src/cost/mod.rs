//! The cost model: how long a way of running some loops will take on a card, once its sizes are known.
//!
//! The compiler describes each kernel by its [`Demand`], as polynomials in the loops' trip counts. A card runs its
//! arithmetic, its cache, its memory and its threads' dependent chains at the same time, so a kernel takes about as
//! long as the busiest of them, as in a roofline model. For `for (i) for (k) y[i] += a[i * n + k] * x[k]` with a thread
//! to each `i`, 64 rows of a million are bound by one thread's chain, and a million rows of 64 by the cache, because a
//! warp's 32 loads from `a` touch 32 lines.

mod card;
mod choice;
mod count;

pub use card::Card;
pub(crate) use choice::JVM_OPERATION_SECONDS;
pub use choice::{Alternative, Choice, Decision, Forced, force};
pub use count::{Count, Size};

/// From one launch to the next, when neither has anything to do.
pub const LAUNCH_SECONDS: f64 = 3e-6;
/// For the host to get a value back from the device, and the device to get going again.
pub const WAIT_SECONDS: f64 = 10e-6;
/// For a step of host code, which is interpreted.
pub(crate) const STEP_SECONDS: f64 = 3e-9;

/// More than any kernel takes. It is finite, so that a wait which is repeated no times costs nothing.
const IMPOSSIBLE_SECONDS: f64 = 1e9;
const WARP: f64 = 32.0;
const LANES_PER_MULTIPROCESSOR: f64 = 128.0;
/// The share of the less busy resources' time that does not overlap with the busiest.
const UNHIDDEN: f64 = 0.15;

/// What one launch asks of a card.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    pub threads: Count,
    pub block_threads: u32,
    /// How many blocks a multiprocessor has registers for.
    pub resident: u32,
    pub shared_bytes: u32,
    /// The least compute capability that has its instructions.
    pub capability: (u32, u32),
    /// Later cards do not have them.
    pub is_specific: bool,
    /// For each thread, as are the next five.
    pub instructions: Count,
    pub double_instructions: Count,
    /// Products on tensor cores, of TF32 and of doubles.
    pub tensor_floats: Count,
    pub tensor_doubles: Count,
    /// Of the first-level cache and shared memory, for the thread's warp.
    pub cache_cycles: Count,
    /// The cycles that it would take with the card to itself.
    pub chain_cycles: Count,
    /// To and from the card's memory, for the whole launch.
    pub bytes: Count,
}

/// What a way of running some loops asks of the card and the host.
#[derive(Clone, Debug)]
pub enum Cost {
    Launch(Box<Demand>),
    /// The host waits for the device.
    Wait,
    /// The host runs this many steps of its code.
    Interpreting(f64),
    /// It allocates this many bytes that the program does not ask for.
    Scratch(Count),
    Sum(Vec<Cost>),
    Repeat(Count, Box<Cost>),
    /// A later choice picks among these.
    Least(Vec<Cost>),
    /// The first of these that can run does.
    First(Vec<Cost>),
    /// It cannot run where the count is zero.
    Provided(Count, Box<Cost>),
    /// A cost in terms of sizes of its own, each of which is a count of the outer ones.
    Within(Vec<Count>, Box<Cost>),
}

/// Whether the host can wait for the device. It cannot while a graph is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Waits {
    Allowed,
    Impossible,
}

/// What most of the time goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Limit {
    #[default]
    Launches,
    Waits,
    /// Too few threads, each with too much to do in order.
    Chain,
    Memory,
    /// Accesses that do not coalesce, or that are repeated.
    Cache,
    Arithmetic,
    Doubles,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Time {
    pub seconds: f64,
    pub limit: Limit,
}

impl Demand {
    /// A launch of one block that does next to nothing.
    pub fn idle() -> Demand {
        Demand { threads: Count::constant(WARP), block_threads: WARP as u32, resident: 1, ..Demand::default() }
    }

    pub fn time(&self, card: &Card, sizes: &[f64]) -> Time {
        let threads = self.threads.at(sizes).max(WARP);
        let blocks = (threads / f64::from(self.block_threads)).ceil();
        let rounds = (blocks / f64::from(card.multiprocessors)).ceil();
        // Of the multiprocessor that gets the most blocks.
        let own_threads = rounds * threads / blocks;
        let resident = self.resident.min(card.shared_bytes / self.shared_bytes.max(1)).max(1);
        let waves = (rounds / f64::from(resident)).max(1.0);
        let tensor_cycles = self.tensor_floats.at(sizes) / card.tensor_float_lanes()
            + self.tensor_doubles.at(sizes) / card.tensor_double_lanes();
        let cycle = 1e-3 / f64::from(card.clock_khz);
        let demands = [
            (Limit::Arithmetic, cycle * own_threads * self.instructions.at(sizes) / LANES_PER_MULTIPROCESSOR),
            (Limit::Arithmetic, cycle * own_threads * tensor_cycles),
            (Limit::Doubles, cycle * own_threads * self.double_instructions.at(sizes) / f64::from(card.double_lanes)),
            (Limit::Cache, cycle * own_threads * self.cache_cycles.at(sizes) / WARP),
            (Limit::Chain, cycle * waves * self.chain_cycles.at(sizes)),
            (Limit::Memory, self.bytes.at(sizes) / card.bytes_per_second as f64),
        ];
        let (limit, busiest) = demands.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are demands");
        let others = demands.iter().map(|it| it.1).sum::<f64>() - busiest;
        let limit = if busiest < LAUNCH_SECONDS { Limit::Launches } else { limit };
        Time { seconds: LAUNCH_SECONDS + busiest + UNHIDDEN * others, limit }
    }
}

impl Cost {
    pub fn within(self, sizes: &[Count]) -> Cost {
        Cost::Within(sizes.to_vec(), Box::new(self))
    }

    /// Whether the card has the instructions and the shared memory for it.
    pub fn suits(&self, card: &Card) -> bool {
        match self {
            Cost::Launch(demand) => {
                let order = card.capability.cmp(&demand.capability);
                (order.is_eq() || (order.is_gt() && !demand.is_specific)) && demand.shared_bytes <= card.shared_bytes
            }
            Cost::Wait | Cost::Interpreting(_) | Cost::Scratch(_) => true,
            Cost::Sum(parts) => parts.iter().all(|part| part.suits(card)),
            Cost::Least(ways) | Cost::First(ways) => ways.iter().any(|way| way.suits(card)),
            Cost::Repeat(_, cost) | Cost::Provided(_, cost) | Cost::Within(_, cost) => cost.suits(card),
        }
    }

    pub fn time(&self, card: &Card, waits: Waits, sizes: &[f64]) -> Time {
        let by_seconds = |a: &Time, b: &Time| a.seconds.total_cmp(&b.seconds);
        match self {
            Cost::Launch(demand) => demand.time(card, sizes),
            Cost::Wait if waits == Waits::Allowed => Time { seconds: WAIT_SECONDS, limit: Limit::Waits },
            Cost::Wait => Time { seconds: IMPOSSIBLE_SECONDS, limit: Limit::Waits },
            Cost::Interpreting(steps) => Time { seconds: steps * STEP_SECONDS, limit: Limit::Waits },
            Cost::Scratch(bytes) if bytes.at(sizes) <= card.scratch_bytes as f64 => Time::default(),
            Cost::Scratch(_) => Time { seconds: IMPOSSIBLE_SECONDS, limit: Limit::Memory },
            Cost::Sum(parts) => {
                let times: Vec<_> = parts.iter().map(|part| part.time(card, waits, sizes)).collect();
                let seconds = times.iter().map(|it| it.seconds).sum();
                Time { seconds, ..times.into_iter().max_by(by_seconds).unwrap_or_default() }
            }
            Cost::Repeat(count, each) => {
                let each = each.time(card, waits, sizes);
                Time { seconds: count.at(sizes) * each.seconds, ..each }
            }
            Cost::Provided(count, cost) if count.at(sizes) > 0.0 => cost.time(card, waits, sizes),
            Cost::Provided(..) => Time { seconds: IMPOSSIBLE_SECONDS, ..Time::default() },
            Cost::Within(own, cost) => cost.time(card, waits, &own.iter().map(|it| it.at(sizes)).collect::<Vec<_>>()),
            Cost::First(ways) => {
                let mut times = ways.iter().map(|way| way.time(card, waits, sizes));
                times
                    .find(|it| it.seconds < IMPOSSIBLE_SECONDS)
                    .unwrap_or(Time { seconds: IMPOSSIBLE_SECONDS, ..Time::default() })
            }
            Cost::Least(ways) => {
                let suited = ways.iter().filter(|way| way.suits(card));
                suited.map(|way| way.time(card, waits, sizes)).min_by(by_seconds).unwrap_or_default()
            }
        }
    }
}

impl From<Demand> for Cost {
    fn from(demand: Demand) -> Cost {
        Cost::Launch(Box::new(demand))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A thread to each of `sizes[0]` rows of `sizes[1]` doubles.
    fn row_sums() -> Demand {
        let (rows, columns) = (Count::of(Size(0)), Count::of(Size(1)));
        Demand {
            threads: rows.clone(),
            block_threads: 256,
            resident: 8,
            instructions: columns.scaled(3.0),
            double_instructions: columns.scaled(16.0),
            cache_cycles: columns.clone(),
            chain_cycles: columns.scaled(80.0),
            bytes: rows.times(&columns).scaled(8.0),
            ..Demand::default()
        }
    }

    #[test]
    fn the_limit_follows_the_sizes() {
        let limit = |sizes: [f64; 2]| row_sums().time(&Card::H100, &sizes).limit;
        assert_eq!([[64.0, 1e6], [1e6, 64.0], [64.0, 8.0]].map(limit), [Limit::Chain, Limit::Memory, Limit::Launches]);
    }

    #[test]
    fn the_limit_follows_the_card() {
        let consumer = Card { double_lanes: 2, ..Card::H100 };
        assert_eq!(row_sums().time(&consumer, &[1e6, 64.0]).limit, Limit::Doubles);
    }

    #[test]
    fn a_loop_of_small_launches_is_bound_by_launching() {
        let time = Cost::Repeat(Count::constant(1000.0), Box::new(row_sums().into())).time(
            &Card::H100,
            Waits::Allowed,
            &[64.0, 1.0],
        );
        assert_eq!(time.limit, Limit::Launches);
        assert!((3e-3..3.2e-3).contains(&time.seconds), "{time:?}");
    }
}
