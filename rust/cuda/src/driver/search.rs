//! Finds the driver's library, passing over the CUDA toolkit's stub of it.
//!
//! The stub is there for linking, and fails every call. It is named `libcuda.so`, which is therefore never tried. Many
//! container images also give it the driver's name, `libcuda.so.1`, in a directory on `LD_LIBRARY_PATH`.

use std::env;
use std::path::PathBuf;

use cortado_runtime::{Error, Result};
use libloading::Library;
use once_cell::sync::OnceCell;

use super::status::{self, Status};
use crate::shared_library;

const FILE_NAME: &str = "libcuda.so.1";
const INSTALL: &str = "Install driver 525 or later, or start the container with --gpus all";

/// Where distributions, WSL and container runtimes put the driver.
const SYSTEM_DIRECTORIES: [&str; 6] = [
    "/usr/lib/wsl/lib",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/usr/local/nvidia/lib64",
];

/// A driver of any age.
pub(super) struct Installed {
    library: Library,
    pub version: i32,
}

/// The newest CUDA that the driver supports, 12.8 being 12080, even if that is too old to use.
pub fn installed_driver() -> Result<i32> {
    installed().map(|installed| installed.version)
}

pub(super) fn installed() -> Result<&'static Installed> {
    static INSTALLED: OnceCell<Installed> = OnceCell::new();
    INSTALLED.get_or_try_init(|| Installed::open(FILE_NAME.into()).or_else(|_| search_directories()))
}

/// The loader stops at the first file of a name, so the files after it are opened by their full paths.
fn search_directories() -> Result<Installed> {
    let path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let directories = env::split_paths(&path).filter(|directory| !directory.as_os_str().is_empty());
    let files = directories.chain(SYSTEM_DIRECTORIES.map(PathBuf::from)).map(|directory| directory.join(FILE_NAME));
    let mut passed_over = String::new();
    for file in files.filter(|file| file.exists()) {
        match Installed::open(file) {
            Ok(installed) => return Ok(installed),
            Err(problem) => passed_over += &format!(". Passed over {problem}"),
        }
    }
    Err(Error::NoDevice(format!("NVIDIA's driver ({FILE_NAME}) is not installed. {INSTALL}{passed_over}")))
}

impl Installed {
    /// A file that is refused is unloaded. Otherwise the math libraries would get it when they ask for the driver.
    fn open(file: PathBuf) -> std::result::Result<Installed, String> {
        let (library, mut version) = (shared_library::open(&file)?, 0);
        // SAFETY: that is the function's type, and the pointer is to a local.
        let status = unsafe {
            library.get::<unsafe extern "C" fn(*mut i32) -> Status>("cuDriverGetVersion").map(|it| it(&mut version))
        };
        let problem = match status {
            Ok(status::SUCCESS) => return Ok(Installed { library, version }),
            Ok(status::STUB_LIBRARY) => "it is the CUDA toolkit's stub".to_owned(),
            Ok(status) => format!("cuDriverGetVersion failed with status {status}"),
            Err(_) => "it has no cuDriverGetVersion".to_owned(),
        };
        Err(format!("{}: {problem}", file.display()))
    }

    /// # Safety
    /// `F` is the function's type.
    pub unsafe fn function<F: Copy>(&'static self, name: &str) -> Result<F> {
        // SAFETY: the caller's promise, and the library stays loaded.
        let found = unsafe { self.library.get::<F>(name) };
        found.map(|symbol| *symbol).map_err(|_| Error::NoDevice(format!("{FILE_NAME} has no {name}. {INSTALL}")))
    }
}
