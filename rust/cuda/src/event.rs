//! Events, which are waited for by asking: the driver's own waits cannot be given a deadline.

use std::any::Any;
use std::time::{Duration, Instant};
use std::{hint, ptr, thread};

use cortado_runtime::{Error, Event, Result};
use cudarc::driver::sys::{self, CUresult};

use crate::card::PrimaryContext;
use crate::error::check;

/// A sleep overshoots by 50 µs or more, which is felt in any wait shorter than this.
const SPIN: Duration = Duration::from_millis(4);
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

pub(crate) struct CudaEvent {
    context: PrimaryContext,
    handle: usize,
}

impl CudaEvent {
    pub fn new(context: PrimaryContext, flags: sys::CUevent_flags) -> Result<Self> {
        let mut handle = ptr::null_mut();
        context.bind()?;
        // SAFETY: the pointer is to a local.
        check("cuEventCreate", unsafe { sys::cuEventCreate(&mut handle, flags as u32) })?;
        Ok(Self { context, handle: handle as usize })
    }

    pub fn handle_of(event: &dyn Event) -> Result<sys::CUevent> {
        let event = (event as &dyn Any).downcast_ref::<Self>();
        event.map(Self::handle).ok_or_else(|| Error::Misuse("the event belongs to another device".into()))
    }

    fn handle(&self) -> sys::CUevent {
        self.handle as sys::CUevent
    }

    fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event lives until `self` drops.
        match unsafe { sys::cuEventQuery(self.handle()) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => check("cuEventQuery", status).map(|()| true),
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
        self.context.bind()?;
        // SAFETY: both events are alive, and the pointer is to a local.
        check("cuEventElapsedTime", unsafe { sys::cuEventElapsedTime(&mut milliseconds, earlier, self.handle()) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed event for as long as anything waits for it.
        self.context.release(|| unsafe { sys::cuEventDestroy_v2(self.handle()) });
    }
}
