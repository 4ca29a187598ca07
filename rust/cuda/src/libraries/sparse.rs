//! cuSPARSE. Its descriptors hold addresses and cost next to nothing, so each call makes its own.

use std::sync::Arc;

use cortado_ir::Routine::Spmv;
use cortado_runtime::{LibraryCall, Result};

use super::api::{Factor, Object, Opaque, api};
use super::{Prepared, Search, addresses, data_type, first};

const AS_IT_IS: i32 = 0;
const INDEX_32: i32 = 2;
const BASE_ZERO: i32 = 0;
const ROW_MAJOR: i32 = 2;
const DEFAULT_ALGORITHM: i32 = 0;

api! {
    library Cusparse, errors Some("cusparseGetErrorName");
    fn cusparseCreate(handle: *mut Opaque);
    fn cusparseDestroy(handle: Opaque);
    fn cusparseSetStream(handle: Opaque, stream: Opaque);
    fn cusparseCreateCsr(matrix: *mut Opaque, rows: i64, columns: i64, entries: i64, starts: Opaque, indices: Opaque,
        values: Opaque, start_type: i32, index_type: i32, base: i32, data_type: i32);
    fn cusparseDestroySpMat(matrix: Opaque);
    fn cusparseCreateDnVec(vector: *mut Opaque, length: i64, values: Opaque, data_type: i32);
    fn cusparseDestroyDnVec(vector: Opaque);
    fn cusparseCreateDnMat(matrix: *mut Opaque, rows: i64, columns: i64, ld: i64, values: Opaque, data_type: i32,
        order: i32);
    fn cusparseDestroyDnMat(matrix: Opaque);
    fn cusparseSpMV_bufferSize(handle: Opaque, on_a: i32, alpha: Factor, a: Opaque, x: Opaque, beta: Factor, y: Opaque,
        compute: i32, algorithm: i32, bytes: *mut usize);
    fn cusparseSpMV(handle: Opaque, on_a: i32, alpha: Factor, a: Opaque, x: Opaque, beta: Factor, y: Opaque,
        compute: i32, algorithm: i32, workspace: Opaque);
    fn cusparseSpMM_bufferSize(handle: Opaque, on_a: i32, on_b: i32, alpha: Factor, a: Opaque, b: Opaque, beta: Factor,
        c: Opaque, compute: i32, algorithm: i32, bytes: *mut usize);
    fn cusparseSpMM(handle: Opaque, on_a: i32, on_b: i32, alpha: Factor, a: Opaque, b: Opaque, beta: Factor, c: Opaque,
        compute: i32, algorithm: i32, workspace: Opaque);
}

pub struct Handle {
    api: Api,
    handle: Object,
}

impl Handle {
    pub fn open(search: &Search) -> Result<Handle> {
        let api = Api::load(search)?;
        // SAFETY: the two functions are a pair.
        let handle = unsafe { Object::new(api.cusparseDestroy, |handle| api.cusparseCreate(handle))? };
        Ok(Handle { api, handle })
    }

    /// The sparse matrix, the dense input and the output.
    fn describe(&self, call: &LibraryCall) -> Result<[Object; 3]> {
        let (api, real) = (&self.api, data_type::real(call.is_double));
        let [height, width, entries] = first(&call.sizes)?.map(i64::from);
        let [starts, indices, values, input, output] = addresses(call)?;
        // SAFETY: each pair of functions is that of one kind of descriptor, which only notes its addresses.
        unsafe {
            let sparse = Object::new(api.cusparseDestroySpMat, |it| {
                api.cusparseCreateCsr(
                    it, height, width, entries, starts, indices, values, INDEX_32, INDEX_32, BASE_ZERO, real,
                )
            })?;
            let dense = |rows, at| match call.sizes.get(3).map(|&n| i64::from(n)) {
                None => Object::new(api.cusparseDestroyDnVec, |it| api.cusparseCreateDnVec(it, rows, at, real)),
                Some(n) => Object::new(api.cusparseDestroyDnMat, |it| {
                    api.cusparseCreateDnMat(it, rows, n, n, at, real, ROW_MAJOR)
                }),
            };
            Ok([sparse, dense(width, input)?, dense(height, output)?])
        }
    }
}

pub struct Product {
    workspace_bytes: usize,
    library: Arc<Handle>,
}

impl Product {
    pub fn new(library: Arc<Handle>, call: &LibraryCall) -> Result<Product> {
        let descriptors = library.describe(call)?;
        let ([a, b, c], [alpha, beta]) = (descriptors.each_ref().map(|it| it.raw), first(&call.factors)?);
        let (api, handle, real) = (&library.api, library.handle.raw, data_type::real(call.is_double));
        let mut workspace_bytes = 0;
        let bytes = &raw mut workspace_bytes;
        // SAFETY: the descriptors are alive, and the size depends on their shapes alone.
        unsafe {
            if call.routine == Spmv {
                api.cusparseSpMV_bufferSize(handle, AS_IT_IS, &alpha, a, b, &beta, c, real, DEFAULT_ALGORITHM, bytes)?;
            } else {
                api.cusparseSpMM_bufferSize(
                    handle,
                    AS_IT_IS,
                    AS_IT_IS,
                    &alpha,
                    a,
                    b,
                    &beta,
                    c,
                    real,
                    DEFAULT_ALGORITHM,
                    bytes,
                )?;
            }
        }
        Ok(Product { workspace_bytes, library })
    }
}

impl Prepared for Product {
    fn workspace_bytes(&self) -> u64 {
        self.workspace_bytes as u64
    }

    unsafe fn run(&self, stream: Opaque, call: &LibraryCall) -> Result<()> {
        let descriptors = self.library.describe(call)?;
        let ([a, b, c], [alpha, beta]) = (descriptors.each_ref().map(|it| it.raw), first(&call.factors)?);
        let (api, handle, real) = (&self.library.api, self.library.handle.raw, data_type::real(call.is_double));
        let scratch = call.workspace;
        // SAFETY: the caller's promise, which covers the indices.
        unsafe {
            api.cusparseSetStream(handle, stream)?;
            if call.routine == Spmv {
                api.cusparseSpMV(handle, AS_IT_IS, &alpha, a, b, &beta, c, real, DEFAULT_ALGORITHM, scratch)
            } else {
                api.cusparseSpMM(handle, AS_IT_IS, AS_IT_IS, &alpha, a, b, &beta, c, real, DEFAULT_ALGORITHM, scratch)
            }
        }
    }
}
