//! A math library's file once it is loaded, and what it says of its own version.

use std::path::PathBuf;
use std::{panic, thread};

use cortado_runtime::{Error, Result};
use libloading::Library;

use crate::shared_library;

/// `MINOR_VERSION` of `libraryPropertyType`.
const MINOR_VERSION: i32 = 1;
/// cuSPARSE 12.6 came with CUDA 13.0, and kept the file name of the versions that came with CUDA 12.
const FIRST_CUSPARSE_MINOR_OF_CUDA_13: i32 = 6;

/// A file that is being considered. Dropping it unloads it, so that it does not shadow another of the same soname.
pub struct Candidate {
    library: Library,
    file: PathBuf,
}

/// It is never unloaded, since these libraries leave threads and exit handlers behind once they have been used.
pub struct Loaded(&'static Candidate);

pub struct CudnnVersion {
    /// 9.10.2 is 91002.
    pub release: usize,
    /// The major version of the CUDA that it was built for.
    pub generation: u32,
}

impl Candidate {
    pub fn open(file: PathBuf) -> Result<Candidate> {
        Ok(Candidate { library: shared_library::open(&file).map_err(Error::LibraryMissing)?, file })
    }

    pub fn keep(self) -> Loaded {
        Loaded(Box::leak(Box::new(self)))
    }

    /// The major version of the CUDA that this cuSPARSE came with.
    pub fn cusparse_generation(&self) -> Result<u32> {
        let mut minor = 0;
        // SAFETY: that is the function's type, it touches no device, and the pointer is to a local.
        let status = unsafe {
            self.function::<unsafe extern "C" fn(i32, *mut i32) -> i32>("cusparseGetProperty")?(
                MINOR_VERSION,
                &mut minor,
            )
        };
        match status {
            0 => Ok(if minor >= FIRST_CUSPARSE_MINOR_OF_CUDA_13 { 13 } else { 12 }),
            _ => Err(self.refusal(&format!("cusparseGetProperty failed with status {status}"))),
        }
    }

    pub fn cudnn_version(&self) -> Result<CudnnVersion> {
        // SAFETY: that is the type of both functions, and they touch no device.
        let call = |name| unsafe { self.function::<unsafe extern "C" fn() -> usize>(name).map(|it| it()) };
        let ask = || {
            let generation = (call("cudnnGetCudartVersion")? / 1000) as u32;
            Ok(CudnnVersion { release: call("cudnnGetVersion")?, generation })
        };
        // These calls leave thread-local destructors, and a library cannot be unloaded until those have run.
        thread::scope(|scope| {
            let asking = thread::Builder::new().spawn_scoped(scope, ask);
            let asking = asking.map_err(|error| self.refusal(&format!("no thread could ask its version: {error}")))?;
            asking.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
        })
    }

    pub fn refusal(&self, reason: &str) -> Error {
        Error::LibraryMissing(format!("{}: {reason}", self.file.display()))
    }

    /// # Safety
    /// `F` is the function's type, and the function is not called after `self` drops.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller's promise.
        let found = unsafe { self.library.get::<F>(name) };
        found.map(|symbol| *symbol).map_err(|_| Error::LibraryMissing(format!("{} has no {name}", self.file.display())))
    }
}

impl Loaded {
    pub fn file(&self) -> PathBuf {
        self.0.file.clone()
    }

    /// # Safety
    /// `F` is the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller's promise, and the library stays loaded.
        unsafe { self.0.function(name) }
    }
}
