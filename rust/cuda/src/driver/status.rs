//! The driver's status codes as runtime errors.

use std::ffi::CStr;
use std::ptr;

use cortado_runtime::{Error, Result};

use super::Driver;

/// `CUresult`. Any value may come back.
pub type Status = u32;

pub const SUCCESS: Status = 0;
pub const OUT_OF_MEMORY: Status = 2;
pub const STUB_LIBRARY: Status = 34;
pub const NOT_READY: Status = 600;
pub const NOT_SUPPORTED: Status = 801;
pub const STREAM_CAPTURE_INVALIDATED: Status = 901;

const NO_DEVICE: Status = 100;
const JIT_COMPILER_NOT_FOUND: Status = 221;
const UNSUPPORTED_PTX_VERSION: Status = 222;
const LAUNCH_TIMEOUT: Status = 702;
const SYSTEM_DRIVER_MISMATCH: Status = 803;
const COMPAT_NOT_SUPPORTED_ON_DEVICE: Status = 804;

/// After any of these, every call in the process's context fails.
const FATAL: [Status; 17] = [
    4,   // DEINITIALIZED
    214, // ECC_UNCORRECTABLE
    220, // NVLINK_UNCORRECTABLE
    226, // CONTAINED
    700, // ILLEGAL_ADDRESS
    702, // LAUNCH_TIMEOUT
    709, // CONTEXT_IS_DESTROYED
    710, // ASSERT
    714, // HARDWARE_STACK_ERROR
    715, // ILLEGAL_INSTRUCTION
    716, // MISALIGNED_ADDRESS
    717, // INVALID_ADDRESS_SPACE
    718, // INVALID_PC
    719, // LAUNCH_FAILED
    721, // TENSOR_MEMORY_LEAK
    810, // MPS_CLIENT_TERMINATED
    911, // EXTERNAL_DEVICE
];

impl Driver {
    /// `function` names the driver's function for the message.
    #[inline]
    pub fn check(&self, function: &str, status: Status) -> Result<()> {
        if status == SUCCESS { Ok(()) } else { Err(self.error(function, status)) }
    }

    #[cold]
    fn error(&self, function: &str, status: Status) -> Error {
        let (function, name) = (function.trim_end_matches("_v2"), self.name_of(status));
        let remedy = remedy(status).map(|remedy| format!(". {remedy}")).unwrap_or_default();
        let message = format!("{function} failed with {name} ({status}){remedy}");
        let is_fatal = FATAL.contains(&status) || !is_documented(status) && self.is_sticky(status);
        if is_fatal { Error::DeviceLost(message) } else { Error::Driver(message) }
    }

    fn name_of(&self, status: Status) -> String {
        let mut name = ptr::null();
        // SAFETY: the pointer is to a local, which receives null or a static string.
        unsafe {
            if (self.cuGetErrorName)(status, &mut name) != SUCCESS || name.is_null() {
                return "an unknown status".into();
            }
            CStr::from_ptr(name).to_string_lossy().into_owned()
        }
    }

    /// A fatal status is returned by every later call in the context, even by one that has no other reason to fail.
    fn is_sticky(&self, status: Status) -> bool {
        // SAFETY: the pointers are to temporaries.
        unsafe { (self.cuMemGetInfo_v2)(&mut 0, &mut 0) == status }
    }
}

/// Whether CUDA 13.5's header says what the status means. It does not for 999, `CUDA_ERROR_UNKNOWN`.
fn is_documented(status: Status) -> bool {
    matches!(
        status,
        0..=8 | 34 | 36 | 46 | 47 | 100..=102 | 200..=202 | 205..=227 | 300..=304 | 400..=402 | 500 | 600
            | 700..=705 | 708..=721 | 800..=812 | 900..=919
    )
}

/// For the errors that come of how the machine is set up.
fn remedy(status: Status) -> Option<&'static str> {
    Some(match status {
        NO_DEVICE => "Check that nvidia-smi lists a card, and that CUDA_VISIBLE_DEVICES does not hide it",
        SYSTEM_DRIVER_MISMATCH | COMPAT_NOT_SUPPORTED_ON_DEVICE => {
            "libcuda does not match the kernel's module. Reboot after an upgrade, and take CUDA's compat directory \
             off LD_LIBRARY_PATH"
        }
        JIT_COMPILER_NOT_FOUND => "Install libnvidia-ptxjitcompiler, which is part of NVIDIA's driver",
        UNSUPPORTED_PTX_VERSION => "NVIDIA's driver is too old for this kernel. Install driver 550 or later",
        LAUNCH_TIMEOUT => {
            "The card's watchdog ended a kernel that ran too long. Restart the process, and split the work into \
             shorter submissions, use a card that drives no display, or under WSL raise Windows' TdrDelay"
        }
        _ => return None,
    })
}
