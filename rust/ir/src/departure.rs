//! The ways in which a plan may behave otherwise than the JVM.

/// `Departure.java` has the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// `@GpuKernel(reassociate = true)` takes effect.
    Reassociation,
    /// `Math.sin` and its kin are within their documented error, but need not give the JVM's bits.
    Transcendentals,
    /// `@GpuKernel(fastMath = true)` takes effect.
    FastMath,
    /// A library rounds as it does.
    Libraries,
    /// Threads are scheduled by the device, and `GpuArray.array()` gives what only submitted work may see.
    DeviceApi,
}

/// The departures that a compilation may make. Work that cannot do without another is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance(pub u32);

impl Allowance {
    /// What submitted work has.
    pub const ALL: Allowance = Allowance(u32::MAX);
    pub const NONE: Allowance = Allowance(0);

    pub fn of(departures: impl Iterator<Item = Departure>) -> Allowance {
        Allowance(departures.fold(0, |bits, departure| bits | 1 << departure as u32))
    }

    pub fn allows(self, departure: Departure) -> bool {
        self.0 >> departure as u32 & 1 != 0
    }
}

impl Departure {
    /// What a refusal tells the user to do. Only the agent withholds any departure, so it speaks of its options.
    pub fn advice(self) -> &'static str {
        match self {
            Departure::Reassociation => "The agent's option allow=regrouping permits that.",
            Departure::Transcendentals => "The agent's option allow=transcendentals permits that.",
            Departure::FastMath => "The agent's option allow=fastMath permits that.",
            Departure::Libraries => "The agent's option allow=libraries permits that.",
            Departure::DeviceApi => "Submit the work to a GpuExecutor.",
        }
    }
}
