//! Opens one of NVIDIA's shared libraries.

use std::error::Error;
use std::path::Path;

use libloading::Library;

/// A bare file name is sought on the loader's path. The error is the loader's own, which names the file.
pub(crate) fn open(file: &Path) -> Result<Library, String> {
    // SAFETY: NVIDIA's libraries may be loaded on any thread.
    unsafe { Library::new(file) }.map_err(|error| error.source().unwrap_or(&error).to_string())
}
