//! The driver's status codes as runtime errors.

use cortado_runtime::{Error, Result};
use cudarc::driver::sys::CUresult;

/// `call` names the driver function for the message.
pub(crate) fn check(call: &str, status: CUresult) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(error(call, status)) }
}

#[cold]
pub(crate) fn error(call: &str, status: CUresult) -> Error {
    let message = format!("{call} failed with {status:?} ({})", status as u32);
    if is_fatal(status) { Error::DeviceLost(message) } else { Error::Driver(message) }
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
}
