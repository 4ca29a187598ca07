//! Hands a kernel's PTX to the driver's compiler.

use std::any::Any;
use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use cortado_ir::{DEFAULT_SHARED_BYTES, Geometry, Kernel, Occupancy, SourceMap};
use cortado_runtime::{Error, LoadedKernel, Result};
use parking_lot::Mutex;

use crate::card::{Card, PrimaryContext};
use crate::driver::Driver;
use crate::driver::types::{
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_GENERATE_LINE_INFO, CU_JIT_OPTIMIZATION_LEVEL, Handle,
};
use crate::{overlap, registers};

/// The driver's default level, and its lowest.
const FULLY_OPTIMISED: usize = 4;
const UNOPTIMISED: usize = 0;

pub(crate) struct Module {
    context: PrimaryContext,
    module: Handle,
    function: Handle,
    occupancy: Occupancy,
    max_shared_bytes: u32,
    never_faults: bool,
    /// Whether it waits by itself for the kernel before it.
    pub can_overlap: bool,
    shared_bytes_allowed: AtomicU32,
}

impl Module {
    pub fn load(context: PrimaryContext, card: &Card, kernel: &Kernel, source: &SourceMap) -> Result<Self> {
        let (start, plain) = (Instant::now(), cortado_ptx::module(kernel, source));
        let overlapping = overlap::suits(card, kernel).then(|| overlap::with_prologue(&plain)).flatten();
        let can_overlap = overlapping.is_some();
        let text = |text: String| CString::new(text).map_err(|error| Error::Internal(error.to_string()));
        let (ptx, name) = (text(overlapping.unwrap_or(plain))?, text(kernel.name.clone())?);
        let driver = context.bind()?;
        let mut loaded = Self {
            context,
            module: compile(driver, &ptx, &kernel.name)?,
            function: 0,
            max_shared_bytes: card.max_shared_bytes,
            can_overlap,
            never_faults: kernel.only_watches(),
            occupancy: Occupancy { block_threads: 0, resident_blocks: 0 },
            shared_bytes_allowed: AtomicU32::new(DEFAULT_SHARED_BYTES),
        };
        let (mut function, mut blocks, mut threads) = (0, 0, 0);
        let limit = kernel.geometry.max_block_threads() as i32;
        // SAFETY: the module is loaded, and the pointers are to locals.
        unsafe {
            driver.cuModuleGetFunction(&mut function, loaded.module, name.as_ptr())?;
            driver.cuOccupancyMaxPotentialBlockSize(&mut blocks, &mut threads, function, None, 0, limit)?;
        }
        if let Geometry::Exact { max_threads } = kernel.geometry {
            let mut local_bytes = 0;
            // SAFETY: as above.
            unsafe { driver.cuFuncGetAttribute(&mut local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function)? };
            registers::check_block(max_threads, (local_bytes as u32).saturating_sub(kernel.private_bytes()))?;
        }
        log::debug!(target: "time", "loading {}: {:?}", kernel.name, start.elapsed());
        loaded.function = function;
        loaded.occupancy = Occupancy { block_threads: threads as u32, resident_blocks: blocks as u32 };
        Ok(loaded)
    }

    pub fn of(kernel: &dyn LoadedKernel) -> Result<&Module> {
        (kernel as &dyn Any).downcast_ref().ok_or_else(|| Error::Misuse("the kernel belongs to another device".into()))
    }

    /// The function, allowed to have `shared_bytes` of shared memory. The context is bound.
    pub fn function(&self, shared_bytes: u32) -> Result<Handle> {
        /// Keeps one thread from lowering what another has just raised.
        static RAISING: Mutex<()> = Mutex::new(());
        if shared_bytes > self.shared_bytes_allowed.load(Ordering::Acquire) {
            let _raising = RAISING.lock();
            let allowed = shared_bytes.max(self.shared_bytes_allowed.load(Ordering::Acquire));
            let attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function lives until `self` drops.
            unsafe { self.context.driver.cuFuncSetAttribute(self.function, attribute, allowed as i32)? };
            self.shared_bytes_allowed.store(allowed, Ordering::Release);
        }
        Ok(self.function)
    }
}

/// The driver's optimiser can fail on valid PTX, and a slow kernel serves better than none. Only level 0 helps.
fn compile(driver: &Driver, ptx: &CStr, name: &str) -> Result<Handle> {
    let (error, log) = match compile_at(driver, ptx, FULLY_OPTIMISED) {
        (Err(Error::Driver(message)), log) if !log.is_empty() => (message, log),
        (outcome, _) => return outcome,
    };
    log::warn!("compiling {name} without optimisation, since the driver's optimiser failed: {log}");
    match compile_at(driver, ptx, UNOPTIMISED).0 {
        Err(Error::Driver(_)) => Err(Error::Driver(format!("{error}: {log}"))),
        outcome => outcome,
    }
}

/// Also gives what the driver's compiler had to say.
fn compile_at(driver: &Driver, ptx: &CStr, level: usize) -> (Result<Handle>, String) {
    let (mut module, mut log) = (0, [0u8; 4096]);
    let mut options = [
        CU_JIT_ERROR_LOG_BUFFER,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        CU_JIT_GENERATE_LINE_INFO,
        CU_JIT_OPTIMIZATION_LEVEL,
    ];
    let number = ptr::without_provenance_mut::<c_void>;
    let mut values = [log.as_mut_ptr().cast(), number(log.len() - 1), number(1), number(level)];
    let count = options.len() as u32;
    // SAFETY: the text ends in a zero, and the log is as long as the options say.
    let outcome = unsafe {
        driver.cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), count, options.as_mut_ptr(), values.as_mut_ptr())
    };
    (outcome.map(|()| module), CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into_owned())
}

impl LoadedKernel for Module {
    fn never_faults(&self) -> bool {
        self.never_faults
    }

    fn max_shared_bytes(&self) -> u32 {
        self.max_shared_bytes
    }

    fn occupancy(&self) -> Occupancy {
        self.occupancy
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the runtime drops a kernel only when none of its launches is in flight.
        self.context.release(|driver| unsafe { driver.cuModuleUnload(self.module) });
    }
}
