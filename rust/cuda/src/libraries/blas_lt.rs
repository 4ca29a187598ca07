//! cuBLASLt, for FP8 and for products with a bias and an activation.

use std::ffi::c_void;
use std::sync::Arc;

use cortado_ir::Routine::{GemmBiasGelu, GemmBiasRelu, GemmE4M3, GemmE5M2ByE4M3};
use cortado_runtime::{Error, LibraryCall, Result};

use super::api::{Factor, Object, Opaque, Scratch, api};
use super::blas::COMPUTE_32F;
use super::{Prepared, Search, addresses, data_type, first};

/// `cublasLtMatmulDescAttributes_t`.
const TRANSPOSE_A: i32 = 3;
const TRANSPOSE_B: i32 = 4;
const EPILOGUE: i32 = 7;
const BIAS_POINTER: i32 = 8;
/// `cublasLtMatmulPreferenceAttributes_t`.
const MAX_WORKSPACE_BYTES: i32 = 1;
/// The bits of `cublasLtEpilogue_t`.
const RELU: u32 = 2;
const BIAS: u32 = 4;
const GELU: u32 = 32;

/// `cublasLtMatmulHeuristicResult_t`.
#[repr(C)]
#[derive(Default)]
struct Choice {
    algorithm: [u64; 8],
    workspace_bytes: usize,
    status: i32,
    waves: f32,
    reserved: [i32; 4],
}

api! {
    library CublasLt, errors Some("cublasLtGetStatusName");
    fn cublasLtCreate(handle: *mut Opaque);
    fn cublasLtDestroy(handle: Opaque);
    fn cublasLtMatmulDescCreate(operation: *mut Opaque, compute: i32, scale_type: i32);
    fn cublasLtMatmulDescDestroy(operation: Opaque);
    fn cublasLtMatmulDescSetAttribute(operation: Opaque, attribute: i32, value: *const c_void, bytes: usize);
    fn cublasLtMatrixLayoutCreate(layout: *mut Opaque, data_type: i32, rows: u64, columns: u64, ld: i64);
    fn cublasLtMatrixLayoutDestroy(layout: Opaque);
    fn cublasLtMatmulPreferenceCreate(preference: *mut Opaque);
    fn cublasLtMatmulPreferenceDestroy(preference: Opaque);
    fn cublasLtMatmulPreferenceSetAttribute(preference: Opaque, attribute: i32, value: *const c_void, bytes: usize);
    fn cublasLtMatmulAlgoGetHeuristic(handle: Opaque, operation: Opaque, a: Opaque, b: Opaque, c: Opaque, d: Opaque,
        preference: Opaque, wanted: i32, choices: *mut Choice, found: *mut i32);
    fn cublasLtMatmul(handle: Opaque, operation: Opaque, alpha: Factor, a: Opaque, layout_a: Opaque,
        b: Opaque, layout_b: Opaque, beta: Factor, c: Opaque, layout_c: Opaque, d: Opaque, layout_d: Opaque,
        algorithm: *const [u64; 8], workspace: Opaque, workspace_bytes: usize, stream: Opaque);
}

pub struct Handle {
    api: Api,
    handle: Object,
    scratch: Scratch,
}

impl Handle {
    pub fn open(search: &Search) -> Result<Handle> {
        let api = Api::load(search)?;
        // SAFETY: the two functions are a pair.
        let handle = unsafe { Object::new(api.cublasLtDestroy, |handle| api.cublasLtCreate(handle))? };
        Ok(Handle { api, handle, scratch: Scratch::new()? })
    }

    /// The layout of an operand that is, in row-major order, `rows` by `columns` unless it is transposed.
    fn layout(&self, data_type: i32, transposed: i32, rows: i32, columns: i32) -> Result<Object> {
        let (inner, outer) = if transposed != 0 { (rows, columns) } else { (columns, rows) };
        // SAFETY: the two functions are a pair.
        unsafe {
            Object::new(self.api.cublasLtMatrixLayoutDestroy, |layout| {
                self.api.cublasLtMatrixLayoutCreate(layout, data_type, inner as u64, outer as u64, inner.into())
            })
        }
    }
}

pub struct Matmul {
    operation: Object,
    /// Of B, A and C: the order in which the library takes them.
    layouts: [Object; 3],
    choice: Choice,
    library: Arc<Handle>,
}

impl Matmul {
    pub fn new(library: Arc<Handle>, call: &LibraryCall) -> Result<Matmul> {
        let (type_a, type_b) = match call.routine {
            GemmE4M3 => (data_type::E4M3, data_type::E4M3),
            GemmE5M2ByE4M3 => (data_type::E5M2, data_type::E4M3),
            _ => (data_type::F32, data_type::F32),
        };
        let [transpose_a, transpose_b, m, n, k] =
            if is_fp8(call) { first(&call.sizes).map(|[m, n, k]| [0, 1, m, n, k])? } else { first(&call.sizes)? };
        let layouts = [
            library.layout(type_b, transpose_b, k, n)?,
            library.layout(type_a, transpose_a, m, k)?,
            library.layout(data_type::F32, 0, m, n)?,
        ];
        let api = &library.api;
        let create = |operation| {
            // SAFETY: the pointer is `Object`'s own.
            unsafe { api.cublasLtMatmulDescCreate(operation, COMPUTE_32F, data_type::F32) }
        };
        // SAFETY: the two functions are a pair.
        let operation = unsafe { Object::new(api.cublasLtMatmulDescDestroy, create)? };
        let mut matmul = Matmul { operation, layouts, choice: Choice::default(), library };
        matmul.set(TRANSPOSE_A, transpose_b)?;
        matmul.set(TRANSPOSE_B, transpose_a)?;
        if !is_fp8(call) {
            let activation = match call.routine {
                GemmBiasRelu => RELU,
                GemmBiasGelu => GELU,
                _ => 0,
            };
            matmul.set(EPILOGUE, BIAS | activation)?;
            matmul.set(BIAS_POINTER, addresses::<3>(call)?[2])?;
        }
        matmul.choose().map_err(|error| match error {
            Error::Driver(cause) if is_fp8(call) => Error::Driver(format!("{cause}; FP8 needs compute capability 8.9")),
            error => error,
        })?;
        Ok(matmul)
    }

    fn set<T: Copy>(&self, attribute: i32, value: T) -> Result<()> {
        let (api, value) = (&self.library.api, (&raw const value).cast());
        // SAFETY: the library checks the size against the attribute's.
        unsafe { api.cublasLtMatmulDescSetAttribute(self.operation.raw, attribute, value, size_of::<T>()) }
    }

    fn choose(&mut self) -> Result<()> {
        let (api, handle, operation) = (&self.library.api, self.library.handle.raw, self.operation.raw);
        let ([b, a, c], limit, mut found) = (self.layouts.each_ref().map(|it| it.raw), Scratch::BYTES as u64, 0);
        // SAFETY: the descriptors are alive, and there is room for the one choice that is asked for.
        unsafe {
            let wishes = Object::new(api.cublasLtMatmulPreferenceDestroy, |it| api.cublasLtMatmulPreferenceCreate(it))?;
            api.cublasLtMatmulPreferenceSetAttribute(wishes.raw, MAX_WORKSPACE_BYTES, (&raw const limit).cast(), 8)?;
            let choice = &raw mut self.choice;
            api.cublasLtMatmulAlgoGetHeuristic(handle, operation, b, a, c, c, wishes.raw, 1, choice, &mut found)?;
        }
        if found == 0 { Err(Error::Driver("cuBLASLt has no algorithm for this product".into())) } else { Ok(()) }
    }
}

fn is_fp8(call: &LibraryCall) -> bool {
    matches!(call.routine, GemmE4M3 | GemmE5M2ByE4M3)
}

impl Prepared for Matmul {
    #[rustfmt::skip]
    unsafe fn run(&self, stream: Opaque, call: &LibraryCall) -> Result<()> {
        let ([a, b, c], [alpha, beta]) = if is_fp8(call) {
            (addresses(call)?, first(&call.factors)?)
        } else {
            let [a, b, bias, c] = addresses(call)?;
            self.set(BIAS_POINTER, bias)?;
            ([a, b, c], [1f32.to_bits().into(), 0])
        };
        let [layout_b, layout_a, layout_c] = self.layouts.each_ref().map(|layout| layout.raw);
        let Handle { api, handle, scratch } = &*self.library;
        // SAFETY: the caller's promise. Every array has the 256-byte alignment that the choice assumes.
        unsafe {
            api.cublasLtMatmul(
                handle.raw, self.operation.raw, &alpha, b, layout_b, a, layout_a, &beta, c, layout_c, c, layout_c,
                &self.choice.algorithm, scratch.0, Scratch::BYTES, stream,
            )
        }
    }
}
