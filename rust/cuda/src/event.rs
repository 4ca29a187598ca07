//! Events, which are waited for by asking: the driver's own waits cannot be given a deadline.

use std::any::Any;
use std::time::{Duration, Instant};
use std::{hint, thread};

use cortado_runtime::{Error, Event, Result};

use crate::card::PrimaryContext;
use crate::driver::status;
use crate::driver::types::Handle;

/// A sleep overshoots by 50 µs or more, which is felt in any wait shorter than this.
const SPIN: Duration = Duration::from_millis(4);
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

pub(crate) struct CudaEvent {
    context: PrimaryContext,
    pub handle: Handle,
}

impl CudaEvent {
    pub fn new(context: PrimaryContext, flags: u32) -> Result<Self> {
        let mut handle = 0;
        // SAFETY: the pointer is to a local.
        unsafe { context.bind()?.cuEventCreate(&mut handle, flags)? };
        Ok(Self { context, handle })
    }

    pub fn handle_of(event: &dyn Event) -> Result<Handle> {
        let event = (event as &dyn Any).downcast_ref::<Self>();
        event.map(|event| event.handle).ok_or_else(|| Error::Misuse("the event belongs to another device".into()))
    }

    /// The context is bound.
    pub fn is_reached(&self) -> Result<bool> {
        let driver = self.context.driver;
        // SAFETY: the event lives until `self` drops.
        match unsafe { (driver.cuEventQuery)(self.handle) } {
            status::NOT_READY => Ok(false),
            status => driver.check("cuEventQuery", status).map(|()| true),
        }
    }
}

impl Event for CudaEvent {
    fn wait(&self, patience: Duration) -> Result<bool> {
        self.context.bind()?;
        let start = Instant::now();
        while !self.is_reached()? {
            match start.elapsed() {
                waited if waited >= patience => return Ok(false),
                waited if waited < SPIN => hint::spin_loop(),
                waited => thread::sleep((waited / 128).min(LONGEST_SLEEP)),
            }
        }
        Ok(true)
    }

    fn since(&self, earlier: &dyn Event) -> Result<Duration> {
        let (earlier, mut milliseconds) = (Self::handle_of(earlier)?, 0.0);
        // SAFETY: both events are alive, and the pointer is to a local.
        unsafe { self.context.bind()?.cuEventElapsedTime(&mut milliseconds, earlier, self.handle)? };
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed event for as long as anything waits for it.
        self.context.release(|driver| unsafe { driver.cuEventDestroy_v2(self.handle) });
    }
}
