//! Finds the driver and its cards, and holds each card's primary context.

use std::ffi::CStr;
use std::ptr;
use std::sync::{LazyLock, OnceLock};

use cortado_runtime::{DeviceInfo, Error, Result};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use crate::error::check;

const OLDEST_DRIVER: i32 = 12_000;
const NO_DRIVER: &str = "NVIDIA's driver (libcuda.so.1) is not installed. Install driver 525 or later, \
                         or start the container with --gpus all";
const OLDEST_CAPABILITY: (u32, u32) = (7, 0);

static CARDS: LazyLock<Result<Vec<Card>>> = LazyLock::new(|| {
    find_cards()
        .map_err(|error| if let Error::NoDevice(_) = error { error } else { Error::NoDevice(error.to_string()) })
});

/// Every card, in the driver's order. Without any, the error says what is missing.
pub fn list() -> Result<Vec<DeviceInfo>> {
    Ok(CARDS.as_ref().map_err(Error::clone)?.iter().map(|card| card.info.clone()).collect())
}

pub(crate) struct Card {
    pub device: sys::CUdevice,
    pub info: DeviceInfo,
    /// For one block, once its kernel has asked.
    pub max_shared_bytes: u32,
    /// Kept for the life of the process, since making one takes a third of a second.
    context: OnceLock<PrimaryContext>,
}

/// The context that every library in the process shares. It is never reset, and its flags are left alone.
#[derive(Clone, Copy)]
pub(crate) struct PrimaryContext(usize);

impl PrimaryContext {
    /// Comes before every driver call: a virtual thread changes carriers, and other libraries bind their own contexts.
    pub fn bind(self) -> Result<()> {
        // SAFETY: the context is never released.
        check("cuCtxSetCurrent", unsafe { sys::cuCtxSetCurrent(self.0 as sys::CUcontext) })
    }

    /// Runs a call that gives something back. A failure can only mean a lost device, which others will report.
    pub fn release(self, call: impl FnOnce() -> CUresult) {
        if self.bind().is_ok() {
            let _lost = call();
        }
    }
}

impl Card {
    pub fn get(ordinal: usize) -> Result<&'static Card> {
        let cards = CARDS.as_ref().map_err(Error::clone)?;
        let card = cards.get(ordinal);
        card.ok_or_else(|| Error::NoDevice(format!("there is no device {ordinal}: the driver has {}", cards.len())))
    }

    pub fn context(&self) -> Result<PrimaryContext> {
        if let Some(context) = self.context.get() {
            return Ok(*context);
        }
        let DeviceInfo { name, compute_capability: (major, minor), .. } = &self.info;
        if self.info.compute_capability < OLDEST_CAPABILITY {
            return Err(Error::NoDevice(format!("{name} has compute capability {major}.{minor}; 7.0 is the least")));
        }
        if attribute(self.device, Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? == 0 {
            return Err(Error::NoDevice(format!("{name} does not support stream-ordered allocation")));
        }
        let mut context = ptr::null_mut();
        // SAFETY: the device is the driver's own, and the pointer is to a local.
        check("cuDevicePrimaryCtxRetain", unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, self.device) })?;
        Ok(*self.context.get_or_init(|| PrimaryContext(context as usize)))
    }
}

/// The newest CUDA that the driver supports, 12.8 being 12080. The driver is there.
pub(crate) fn driver_version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: the pointer is to a local.
    check("cuDriverGetVersion", unsafe { sys::cuDriverGetVersion(&mut version) }).map(|()| version)
}

/// As [`driver_version`], where there may be no driver.
pub fn installed_driver() -> Result<i32> {
    // SAFETY: the driver's library may be loaded on any thread.
    if unsafe { sys::is_culib_present() } { driver_version() } else { Err(Error::NoDevice(NO_DRIVER.into())) }
}

fn find_cards() -> Result<Vec<Card>> {
    let (version, mut count) = (installed_driver()?, 0);
    if version < OLDEST_DRIVER {
        let found = format!("{}.{}", version / 1000, version % 1000 / 10);
        return Err(Error::NoDevice(format!(
            "NVIDIA's driver is too old: it supports CUDA {found}, and 12.0 is the least. Install driver 525 or later"
        )));
    }
    // SAFETY: the library is there, and the pointer is to a local.
    unsafe {
        check("cuInit", sys::cuInit(0))?;
        check("cuDeviceGetCount", sys::cuDeviceGetCount(&mut count))?;
    }
    if count == 0 {
        return Err(Error::NoDevice("NVIDIA's driver sees no card".into()));
    }
    (0..count).map(describe).collect()
}

fn describe(ordinal: i32) -> Result<Card> {
    let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
    // SAFETY: the pointers are to locals, and the name's last byte stays zero.
    unsafe {
        check("cuDeviceGet", sys::cuDeviceGet(&mut device, ordinal))?;
        check("cuDeviceGetName", sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        check("cuDeviceTotalMem", sys::cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
    }
    let info = DeviceInfo {
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        memory_bytes: memory_bytes as u64,
        compute_capability: (
            attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
    };
    let max_shared_bytes = attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
    Ok(Card { device, info, max_shared_bytes, context: OnceLock::new() })
}

fn attribute(device: sys::CUdevice, attribute: Attribute) -> Result<u32> {
    let mut value = 0;
    // SAFETY: the device is the driver's own, and the pointer is to a local.
    check("cuDeviceGetAttribute", unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, device) })?;
    Ok(value as u32)
}
