//! Lists the driver's cards, and holds each card's primary context.

use std::ffi::CStr;

use cortado_runtime::{DeviceInfo, Error, Result};
use once_cell::sync::OnceCell;

use crate::driver::Driver;
use crate::driver::types::{
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
    CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
    CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, DeviceId, Handle,
};

const OLDEST_CAPABILITY: (u32, u32) = (7, 0);

/// Every card, in the driver's order. Without any, the error says what is missing.
pub fn list() -> Result<Vec<DeviceInfo>> {
    Ok(cards()?.iter().map(|card| card.info.clone()).collect())
}

pub(crate) struct Card {
    pub driver: &'static Driver,
    pub device: DeviceId,
    pub info: DeviceInfo,
    /// For one block, once its kernel has asked.
    pub max_shared_bytes: u32,
    pub has_memory_pools: bool,
    /// Kept for the life of the process, since making one takes a third of a second.
    context: OnceCell<PrimaryContext>,
}

/// The context that every library in the process shares. It is never reset, and its flags are left alone.
#[derive(Clone, Copy)]
pub(crate) struct PrimaryContext {
    pub driver: &'static Driver,
    handle: Handle,
}

impl PrimaryContext {
    /// Comes before every driver call: a virtual thread changes carriers, and other libraries bind their own contexts.
    pub fn bind(self) -> Result<&'static Driver> {
        // SAFETY: the context is never released.
        unsafe { self.driver.cuCtxSetCurrent(self.handle) }.map(|()| self.driver)
    }

    /// Runs a call that gives something back. A failure can only mean a lost device, which others will report.
    pub fn release(self, call: impl FnOnce(&Driver) -> Result<()>) {
        let _lost = self.bind().and_then(call);
    }
}

impl Card {
    pub fn get(ordinal: usize) -> Result<&'static Card> {
        let cards = cards()?;
        let card = cards.get(ordinal);
        card.ok_or_else(|| Error::NoDevice(format!("there is no device {ordinal}: the driver has {}", cards.len())))
    }

    pub fn context(&self) -> Result<PrimaryContext> {
        self.context.get_or_try_init(|| self.retain_context()).copied()
    }

    fn retain_context(&self) -> Result<PrimaryContext> {
        let DeviceInfo { name, compute_capability: (major, minor), .. } = &self.info;
        if self.info.compute_capability < OLDEST_CAPABILITY {
            return Err(Error::NoDevice(format!("{name} has compute capability {major}.{minor}; 7.0 is the least")));
        }
        let mut handle = 0;
        // SAFETY: the device is the driver's own, and the pointer is to a local.
        unsafe { self.driver.cuDevicePrimaryCtxRetain(&mut handle, self.device)? };
        Ok(PrimaryContext { driver: self.driver, handle })
    }
}

fn cards() -> Result<&'static [Card]> {
    static CARDS: OnceCell<Vec<Card>> = OnceCell::new();
    CARDS.get_or_try_init(find_cards).map(Vec::as_slice).map_err(|error| Error::NoDevice(error.to_string()))
}

fn find_cards() -> Result<Vec<Card>> {
    let (driver, mut count) = (Driver::get()?, 0);
    // SAFETY: the pointer is to a local.
    unsafe {
        driver.cuInit(0)?;
        driver.cuDeviceGetCount(&mut count)?;
    }
    if count <= 0 {
        return Err(Error::NoDevice("NVIDIA's driver sees no card".into()));
    }
    (0..count).map(|ordinal| describe(driver, ordinal)).collect()
}

fn describe(driver: &'static Driver, ordinal: i32) -> Result<Card> {
    let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
    // SAFETY: the pointers are to locals, and the name's last byte stays zero.
    unsafe {
        driver.cuDeviceGet(&mut device, ordinal)?;
        driver.cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device)?;
        driver.cuDeviceTotalMem_v2(&mut memory_bytes, device)?;
    }
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: the device is the driver's own, and the pointer is to a local.
        unsafe { driver.cuDeviceGetAttribute(&mut value, attribute, device) }.map(|()| value as u32)
    };
    // Memory moves data on both edges of its clock, and nine tenths of that rate can be had. A device that does not
    // say, such as one that shares the host's memory, gets a laptop's figure.
    let bus_bytes = u64::from(attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? / 8);
    let peak = 2 * 1000 * u64::from(attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?) * bus_bytes;
    let capability = (
        attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
        attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
    );
    let max_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
    let speeds = cortado_runtime::Card {
        capability,
        shared_bytes: max_shared_bytes.max(cortado_ir::DEFAULT_SHARED_BYTES),
        scratch_bytes: 0,
        multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?.max(1),
        clock_khz: attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?.max(1),
        bytes_per_second: (peak / 10 * 9).max(100_000_000_000),
        double_lanes: 128 / attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)?.clamp(1, 64),
    };
    let info = DeviceInfo {
        speeds,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        memory_bytes: memory_bytes as u64,
        compute_capability: capability,
    };
    Ok(Card {
        driver,
        device,
        info,
        max_shared_bytes,
        has_memory_pools: attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0,
        context: OnceCell::new(),
    })
}
