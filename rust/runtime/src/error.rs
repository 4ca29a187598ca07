//! What can go wrong while running work.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// There is no driver or no such card.
    #[error("{0}")]
    NoDevice(String),
    /// The same call may succeed once memory has been freed.
    #[error("out of device memory: {requested} bytes requested, with {in_use} of {limit} bytes in use{}", others(*.requested, *.in_use, *.limit))]
    OutOfMemory { requested: u64, in_use: u64, limit: u64 },
    #[error("out of host memory: {requested} bytes requested")]
    OutOfHostMemory { requested: usize },
    /// The work cannot fit, whatever is freed. Says why.
    #[error("{0}")]
    TooLarge(String),
    /// Nothing runs on the device any more, and it no longer touches any memory.
    #[error("the device is lost: {0}")]
    DeviceLost(String),
    /// The driver refused one call, and the device still works.
    #[error("{0}")]
    Driver(String),
    #[error("a block needs {needed} bytes of shared memory or more, and {device} allows {limit}")]
    TooMuchSharedMemory { needed: u32, limit: u32, device: String },
    #[error(
        "a block of {threads} threads leaves each {limit} registers, and this kernel needs about {needed}; \
         use a block of at most {fitting} threads"
    )]
    TooManyRegisters { threads: u32, limit: u32, needed: u32, fitting: u32 },
    #[error("{feature} need compute capability {}.{}, and {device} has {}.{}", .needed.0, .needed.1, .found.0, .found.1)]
    MissingFeature { feature: &'static str, needed: (u32, u32), found: (u32, u32), device: String },
    /// Says which, and where it was sought.
    #[error("{0}")]
    LibraryMissing(String),
    /// Nothing has run.
    #[error("{0}")]
    Uncapturable(String),
    #[error("the executor was closed while the device was stuck")]
    Abandoned,
    /// The owner of a [`crate::HostArray`] has the reason.
    #[error("the application's memory could not be copied")]
    HostArray,
    /// The caller broke a rule of this crate.
    #[error("{0}")]
    Misuse(String),
    /// The compiler, the runtime or the JVM did.
    #[error("{0}")]
    Internal(String),
}

fn others(requested: u64, in_use: u64, limit: u64) -> &'static str {
    if requested <= limit.saturating_sub(in_use) {
        " by this executor; other users of the card hold the rest"
    } else {
        ""
    }
}
