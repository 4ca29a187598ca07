//! cuBLAS.

use cortado_ir::Routine::{Axpy, Dot, Gemm, GemmBf16, GemmFp16, GemmTf32, Gemv, Nrm2};
use cortado_runtime::{Address, LibraryCall, Result};

use super::api::{Factor, Object, Opaque, Scratch, api};
use super::{Prepared, Search, addresses, data_type, first};

/// `cublasComputeType_t`. Plain `COMPUTE_32F` never rounds an input to TF32.
pub const COMPUTE_32F: i32 = 68;
const COMPUTE_64F: i32 = 70;
const COMPUTE_32F_FAST_TF32: i32 = 77;
const DEFAULT_ALGORITHM: i32 = -1;

api! {
    library Cublas, errors Some("cublasGetStatusName");
    fn cublasCreate_v2(handle: *mut Opaque);
    fn cublasDestroy_v2(handle: Opaque);
    fn cublasSetStream_v2(handle: Opaque, stream: Opaque);
    fn cublasSetWorkspace_v2(handle: Opaque, workspace: Opaque, bytes: usize);
    fn cublasSetPointerMode_v2(handle: Opaque, on_device: i32);
    fn cublasGemmEx(handle: Opaque, transpose_a: i32, transpose_b: i32, m: i32, n: i32, k: i32, alpha: Factor,
        a: Opaque, type_a: i32, lda: i32, b: Opaque, type_b: i32, ldb: i32, beta: Factor,
        c: Opaque, type_c: i32, ldc: i32, compute: i32, algorithm: i32);
    fn cublasGemmStridedBatchedEx(handle: Opaque, transpose_a: i32, transpose_b: i32, m: i32, n: i32, k: i32,
        alpha: Factor, a: Opaque, type_a: i32, lda: i32, stride_a: i64, b: Opaque, type_b: i32, ldb: i32, stride_b: i64,
        beta: Factor, c: Opaque, type_c: i32, ldc: i32, stride_c: i64, batch: i32, compute: i32, algorithm: i32);
    fn cublasSgemv_v2(handle: Opaque, transpose: i32, m: i32, n: i32, alpha: Factor, a: Opaque, lda: i32,
        x: Opaque, step_x: i32, beta: Factor, y: Opaque, step_y: i32);
    fn cublasDgemv_v2(handle: Opaque, transpose: i32, m: i32, n: i32, alpha: Factor, a: Opaque, lda: i32,
        x: Opaque, step_x: i32, beta: Factor, y: Opaque, step_y: i32);
    fn cublasSaxpy_v2(handle: Opaque, n: i32, alpha: Factor, x: Opaque, step_x: i32, y: Opaque, step_y: i32);
    fn cublasDaxpy_v2(handle: Opaque, n: i32, alpha: Factor, x: Opaque, step_x: i32, y: Opaque, step_y: i32);
    fn cublasSdot_v2(handle: Opaque, n: i32, x: Opaque, step_x: i32, y: Opaque, step_y: i32, result: Opaque);
    fn cublasDdot_v2(handle: Opaque, n: i32, x: Opaque, step_x: i32, y: Opaque, step_y: i32, result: Opaque);
    fn cublasSnrm2_v2(handle: Opaque, n: i32, x: Opaque, step_x: i32, result: Opaque);
    fn cublasDnrm2_v2(handle: Opaque, n: i32, x: Opaque, step_x: i32, result: Opaque);
}

pub struct Handle {
    api: Api,
    handle: Object,
    scratch: Scratch,
}

/// The address of the first element that a call uses of each array. cuBLAS needs only the elements' own alignment.
fn operands<const N: usize>(call: &LibraryCall) -> Result<[Address; N]> {
    let mut all: [Address; N] = addresses(call)?;
    for (position, (address, start)) in all.iter_mut().zip(call.routine.starts(&call.sizes)).enumerate() {
        let is_half = matches!(call.routine, GemmFp16 | GemmBf16) && position + 1 < N;
        let element_bytes = if is_half { 2 } else { 4 << u8::from(call.is_double) };
        *address += start as u64 * element_bytes;
    }
    Ok(all)
}

impl Handle {
    pub fn open(search: &Search) -> Result<Handle> {
        let api = Api::load(search)?;
        // SAFETY: the two functions are a pair.
        let handle = unsafe { Object::new(api.cublasDestroy_v2, |handle| api.cublasCreate_v2(handle))? };
        Ok(Handle { api, handle, scratch: Scratch::new()? })
    }

    /// # Safety
    /// The arrays hold matrices of this shape.
    #[rustfmt::skip]
    unsafe fn gemm(&self, call: &LibraryCall, [transpose_a, transpose_b, m, n, k]: [i32; 5]) -> Result<()> {
        let ([a, b, c], [alpha, beta]) = (operands(call)?, first(&call.factors)?);
        let (lda, ldb) = (if transpose_a != 0 { m } else { k }.max(1), if transpose_b != 0 { k } else { n }.max(1));
        let output = data_type::real(call.is_double);
        let (input, compute) = match call.routine {
            GemmTf32 => (output, COMPUTE_32F_FAST_TF32),
            GemmFp16 => (data_type::F16, COMPUTE_32F),
            GemmBf16 => (data_type::BF16, COMPUTE_32F),
            _ => (output, if call.is_double { COMPUTE_64F } else { COMPUTE_32F }),
        };
        let (api, handle) = (&self.api, self.handle.raw);
        // SAFETY: the caller's promise.
        unsafe {
            match call.routine.sizes_and_offsets(&call.sizes).0[..] {
                [_, _, _, _, _, stride_a, stride_b, stride_c, batch] if batch > 1 => api.cublasGemmStridedBatchedEx(
                    handle, transpose_b, transpose_a, n, m, k, &alpha, b, input, ldb, stride_b.into(),
                    a, input, lda, stride_a.into(), &beta, c, output, n, stride_c.into(), batch,
                    compute, DEFAULT_ALGORITHM,
                ),
                _ => api.cublasGemmEx(
                    handle, transpose_b, transpose_a, n, m, k, &alpha, b, input, ldb, a, input, lda,
                    &beta, c, output, n, compute, DEFAULT_ALGORITHM,
                ),
            }
        }
    }

    /// # Safety
    /// The arrays fit the call's sizes.
    unsafe fn gemv(&self, call: &LibraryCall) -> Result<()> {
        let [transpose, m, n] = first(&call.sizes)?;
        let ([a, x, y], [alpha, beta]) = (operands(call)?, first(&call.factors)?);
        let gemv = if call.is_double { Api::cublasDgemv_v2 } else { Api::cublasSgemv_v2 };
        // SAFETY: the caller's promise.
        unsafe {
            if m == 0 || n == 0 {
                // With nothing to sum, gemv returns without scaling y, where gemm scales it.
                return self.gemm(call, [0, 0, m.max(n), 1, 0]);
            }
            gemv(&self.api, self.handle.raw, 1 - transpose, n, m, &alpha, a, n, x, 1, &beta, y, 1)
        }
    }
}

impl Prepared for Handle {
    unsafe fn run(&self, stream: Opaque, call: &LibraryCall) -> Result<()> {
        let (api, handle, [n]) = (&self.api, self.handle.raw, first(&call.sizes)?);
        // SAFETY: the caller's promise.
        unsafe {
            api.cublasSetStream_v2(handle, stream)?;
            // Setting the stream forgets the workspace.
            api.cublasSetWorkspace_v2(handle, self.scratch.0, Scratch::BYTES)?;
            api.cublasSetPointerMode_v2(handle, matches!(call.routine, Dot | Nrm2).into())?;
            match call.routine {
                Gemv => self.gemv(call),
                Axpy => {
                    let ([x, y], [alpha]) = (operands(call)?, first(&call.factors)?);
                    let axpy = if call.is_double { Api::cublasDaxpy_v2 } else { Api::cublasSaxpy_v2 };
                    axpy(api, handle, n, &alpha, x, 1, y, 1)
                }
                Dot => {
                    let [x, y, result] = operands(call)?;
                    let dot = if call.is_double { Api::cublasDdot_v2 } else { Api::cublasSdot_v2 };
                    dot(api, handle, n, x, 1, y, 1, result)
                }
                Nrm2 => {
                    let [x, result] = operands(call)?;
                    let nrm2 = if call.is_double { Api::cublasDnrm2_v2 } else { Api::cublasSnrm2_v2 };
                    nrm2(api, handle, n, x, 1, result)
                }
                Gemm | GemmTf32 | GemmFp16 | GemmBf16 => self.gemm(call, first(&call.sizes)?),
                other => unreachable!("{other:?} is not a routine of cuBLAS"),
            }
        }
    }
}
