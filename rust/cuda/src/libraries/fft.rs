//! cuFFT.

use std::ptr;
use std::sync::Arc;

use cortado_ir::Routine::{Fft, FftFromReal, FftToReal};
use cortado_runtime::{LibraryCall, Result};

use super::api::{Opaque, api};
use super::{Prepared, addresses, first};
use crate::driver::Driver;

/// `cufftType`.
const C2C: i32 = 0x29;
const R2C: i32 = 0x2a;
const C2R: i32 = 0x2c;
/// What turns each of those into its double-precision form.
const DOUBLE: i32 = 0x40;

api! {
    library Cufft, errors None;
    fn cufftCreate(plan: *mut i32);
    fn cufftDestroy(plan: i32);
    fn cufftSetAutoAllocation(plan: i32, enabled: i32);
    fn cufftMakePlanMany64(plan: i32, rank: i32, sizes: *mut i64, in_sizes: *mut i64, in_step: i64, in_distance: i64,
        out_sizes: *mut i64, out_step: i64, out_distance: i64, kind: i32, batch: i64, workspace_bytes: *mut usize);
    fn cufftSetStream(plan: i32, stream: Opaque);
    fn cufftSetWorkArea(plan: i32, workspace: Opaque);
    fn cufftExecC2C(plan: i32, input: Opaque, output: Opaque, direction: i32);
    fn cufftExecZ2Z(plan: i32, input: Opaque, output: Opaque, direction: i32);
    fn cufftExecR2C(plan: i32, input: Opaque, output: Opaque);
    fn cufftExecD2Z(plan: i32, input: Opaque, output: Opaque);
    fn cufftExecC2R(plan: i32, input: Opaque, output: Opaque);
    fn cufftExecZ2D(plan: i32, input: Opaque, output: Opaque);
}

pub struct Transform {
    api: Arc<Api>,
    plan: i32,
    library_bytes: usize,
    /// A transform to real numbers destroys its input, so it is given a copy, which follows in the workspace.
    copy_bytes: usize,
}

impl Transform {
    pub fn new(api: Arc<Api>, call: &LibraryCall) -> Result<Transform> {
        let [rows, n, batch] = first(&call.sizes)?.map(i64::from);
        let complex_bytes = if call.is_double { 16 } else { 8 };
        let (kind, copy_bytes) = match call.routine {
            FftFromReal => (R2C, 0),
            FftToReal => (C2R, batch * rows * (n / 2 + 1) * complex_bytes),
            _ => (C2C, 0),
        };
        let kind = if call.is_double { kind + DOUBLE } else { kind };
        let mut all_sizes = [rows, n];
        let sizes = &mut all_sizes[usize::from(rows == 1)..];
        let (rank, packed, mut plan, mut bytes) = (sizes.len() as i32, ptr::null_mut(), 0, 0);
        // SAFETY: the pointers are to locals, and `sizes` has `rank` elements.
        unsafe {
            api.cufftCreate(&mut plan)?;
            let mut transform = Transform { api, plan, library_bytes: 0, copy_bytes: copy_bytes as usize };
            let (api, sizes) = (&transform.api, sizes.as_mut_ptr());
            api.cufftSetAutoAllocation(plan, 0)?;
            api.cufftMakePlanMany64(plan, rank, sizes, packed, 1, 0, packed, 1, 0, kind, batch, &mut bytes)?;
            transform.library_bytes = bytes.next_multiple_of(256);
            Ok(transform)
        }
    }
}

impl Prepared for Transform {
    fn workspace_bytes(&self) -> u64 {
        (self.library_bytes + self.copy_bytes) as u64
    }

    unsafe fn run(&self, stream: Opaque, call: &LibraryCall) -> Result<()> {
        let (api, plan, [input, output]) = (&*self.api, self.plan, addresses(call)?);
        // SAFETY: the caller's promise.
        unsafe {
            api.cufftSetStream(plan, stream)?;
            if self.library_bytes > 0 {
                api.cufftSetWorkArea(plan, call.workspace)?;
            }
            match call.routine {
                Fft => {
                    let [_, _, _, inverse] = first(&call.sizes)?;
                    let transform = if call.is_double { Api::cufftExecZ2Z } else { Api::cufftExecC2C };
                    transform(api, plan, input, output, if inverse != 0 { 1 } else { -1 })
                }
                FftFromReal if call.is_double => api.cufftExecD2Z(plan, input, output),
                FftFromReal => api.cufftExecR2C(plan, input, output),
                _ => {
                    let copy = call.workspace + self.library_bytes as u64;
                    Driver::get()?.cuMemcpyDtoDAsync_v2(copy, input, self.copy_bytes, stream)?;
                    let transform = if call.is_double { Api::cufftExecZ2D } else { Api::cufftExecC2R };
                    transform(api, plan, copy, output)
                }
            }
        }
    }
}

impl Drop for Transform {
    fn drop(&mut self) {
        // SAFETY: every call that used the plan retained it until it had run.
        let _lost = unsafe { self.api.cufftDestroy(self.plan) };
    }
}
