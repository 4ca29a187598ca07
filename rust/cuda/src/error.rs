//! The driver's status codes as runtime errors.

use cortado_runtime::{Error, Result};
use cudarc::driver::sys::CUresult;

/// `call` names the driver function for the message.
pub(crate) fn check(call: &str, status: CUresult) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(error(call, status)) }
}

#[cold]
pub(crate) fn error(call: &str, status: CUresult) -> Error {
    let remedy = remedy(status).map(|remedy| format!(". {remedy}")).unwrap_or_default();
    let message = format!("{call} failed with {status:?} ({}){remedy}", status as u32);
    if is_fatal(status) { Error::DeviceLost(message) } else { Error::Driver(message) }
}

/// For the errors that come of how the driver is installed.
fn remedy(status: CUresult) -> Option<&'static str> {
    use CUresult::*;
    Some(match status {
        CUDA_ERROR_NO_DEVICE => "Check that nvidia-smi lists a card, and that CUDA_VISIBLE_DEVICES does not hide it",
        CUDA_ERROR_STUB_LIBRARY => "Take the CUDA toolkit's stubs directory off LD_LIBRARY_PATH",
        CUDA_ERROR_SYSTEM_DRIVER_MISMATCH | CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE => {
            "libcuda does not match the kernel's module. Reboot after an upgrade, and take CUDA's compat directory \
             off LD_LIBRARY_PATH"
        }
        CUDA_ERROR_JIT_COMPILER_NOT_FOUND => "Install libnvidia-ptxjitcompiler, which is part of NVIDIA's driver",
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION => "NVIDIA's driver is too old for this kernel. Install driver 550 or later",
        _ => return None,
    })
}

/// After any of these, every call in the process's context fails.
fn is_fatal(status: CUresult) -> bool {
    use CUresult::*;
    matches!(
        status,
        CUDA_ERROR_DEINITIALIZED
            | CUDA_ERROR_ECC_UNCORRECTABLE
            | CUDA_ERROR_NVLINK_UNCORRECTABLE
            | CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_LAUNCH_TIMEOUT
            | CUDA_ERROR_CONTEXT_IS_DESTROYED
            | CUDA_ERROR_ASSERT
            | CUDA_ERROR_HARDWARE_STACK_ERROR
            | CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUDA_ERROR_MISALIGNED_ADDRESS
            | CUDA_ERROR_INVALID_ADDRESS_SPACE
            | CUDA_ERROR_INVALID_PC
            | CUDA_ERROR_LAUNCH_FAILED
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_errors_that_poison_the_context_lose_the_device() {
        let lost = Error::DeviceLost("cuEventQuery failed with CUDA_ERROR_ILLEGAL_ADDRESS (700)".into());
        assert_eq!(check("cuEventQuery", CUresult::CUDA_ERROR_ILLEGAL_ADDRESS), Err(lost));
        assert!(matches!(check("cuLaunchKernel", CUresult::CUDA_ERROR_INVALID_VALUE), Err(Error::Driver(_))));
        assert_eq!(check("cuInit", CUresult::CUDA_SUCCESS), Ok(()));
    }

    #[test]
    fn a_driver_that_is_too_old_for_a_kernel_is_told_from_a_bad_kernel() {
        let message = |status| error("cuModuleLoadDataEx", status).to_string();
        assert!(message(CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION).ends_with("Install driver 550 or later"));
        assert!(message(CUresult::CUDA_ERROR_INVALID_PTX).ends_with("(218)"));
    }
}
