//! Finds a library, of CUDA 13 or 12, and loads it together with those that it needs.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cortado_ir::Library;
use cortado_runtime::{Error, Result};

const CUDNN_PARTS: [&str; 6] = ["graph", "ops", "cnn", "heuristic", "engines_precompiled", "engines_runtime_compiled"];

/// The generation of the first library that was found. The others are sought in it first.
static GENERATION: OnceLock<u32> = OnceLock::new();

/// Where libraries are sought, in order. The empty path stands for the loader's own.
pub struct Search {
    directories: Vec<PathBuf>,
    /// The newest CUDA that the driver can run.
    newest: u32,
}

/// It is never unloaded, since these libraries leave threads and exit handlers behind.
pub struct Loaded {
    library: &'static libloading::Library,
    file: PathBuf,
}

impl Search {
    /// If `path` lists directories, those are the only ones.
    pub fn new(path: Option<&str>, driver_version: i32) -> Search {
        let homes = env::var_os("CUDA_HOME").map(PathBuf::from).into_iter().chain(["/usr/local/cuda".into()]);
        let usual = [PathBuf::new()].into_iter().chain(homes.flat_map(|home| [home.join("lib64"), home.join("lib")]));
        let directories = path.map_or_else(|| usual.collect(), |path| env::split_paths(path).collect());
        Search { directories, newest: (driver_version / 1000).clamp(12, 13) as u32 }
    }

    pub(super) fn load(&self, library: Library) -> Result<Loaded> {
        let mut generations: Vec<_> = (12..=self.newest).rev().collect();
        generations.sort_by_key(|generation| GENERATION.get() != Some(generation));
        let mut problems = Vec::new();
        for &generation in &generations {
            for directory in &self.directories {
                match self.load_from(directory, library, generation) {
                    Ok(loaded) => {
                        GENERATION.get_or_init(|| generation);
                        return Ok(loaded);
                    }
                    Err(problem) if !problems.contains(&problem) => problems.push(problem),
                    Err(_) => {}
                }
            }
        }
        Err(Error::LibraryMissing(format!(
            "{} was not found. Put its directory on LD_LIBRARY_PATH or in -Dcortado.cuda.path, or set CUDA_HOME. \
             It was sought as:\n\t{}",
            library.name(),
            problems.join("\n\t")
        )))
    }

    fn load_from(&self, directory: &Path, library: Library, generation: u32) -> std::result::Result<Loaded, String> {
        let blas_lt = format!("libcublasLt.so.{generation}");
        let (name, companion) = match library {
            Library::Cublas => (format!("libcublas.so.{generation}"), Some(blas_lt)),
            Library::CublasLt => (blas_lt, None),
            Library::Cufft => (format!("libcufft.so.{}", generation - 1), None),
            Library::Cudnn => ("libcudnn.so.9".to_owned(), None),
            Library::Cusparse => ("libcusparse.so.12".to_owned(), Some(format!("libnvJitLink.so.{generation}"))),
        };
        companion.inspect(|companion| self.offer(directory, companion));
        let loaded = open(directory.join(name))?;
        if library == Library::Cudnn {
            // It loads these at their first use, and aborts the process if one is absent.
            CUDNN_PARTS.iter().try_for_each(|part| open(directory.join(format!("libcudnn_{part}.so.9"))).map(drop))?;
            // SAFETY: that is the function's type, and it touches no device.
            let cuda =
                unsafe { loaded.function::<unsafe extern "C" fn() -> usize>("cudnnGetCudartVersion").map(|it| it()) };
            let built_for = cuda.map_err(|error| error.to_string())? / 1000;
            if built_for != generation as usize {
                return Err(format!("{}: it is for CUDA {built_for}", loaded.file.display()));
            }
            self.offer(directory, &format!("libcublasLt.so.{generation}"));
        }
        Ok(loaded)
    }

    /// Loads a library that another may need, since the loader would not look for it in our directories.
    fn offer(&self, nearest: &Path, name: &str) {
        let mut directories = [nearest].into_iter().chain(self.directories.iter().map(PathBuf::as_path));
        let _found = directories.any(|directory| open(directory.join(name)).is_ok());
    }
}

/// Loads every library as its first call would, and gives the file of each that is there. It needs no driver.
pub fn find_libraries(path: Option<&str>) -> Vec<(Library, Option<PathBuf>)> {
    let search = Search::new(path, crate::installed_driver().unwrap_or(i32::MAX));
    Library::ALL.iter().map(|&library| (library, search.load(library).ok().map(|loaded| loaded.file))).collect()
}

fn open(file: PathBuf) -> std::result::Result<Loaded, String> {
    // It is never unloaded.
    Ok(Loaded { library: Box::leak(Box::new(crate::shared_library::open(&file)?)), file })
}

impl Loaded {
    /// # Safety
    /// `F` is the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller's promise.
        let found = unsafe { self.library.get::<F>(name) };
        found.map(|symbol| *symbol).map_err(|_| Error::LibraryMissing(format!("{} has no {name}", self.file.display())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(library: Library, driver_version: i32) -> String {
        match Search::new(Some("/no/such/place:/nor/this"), driver_version).load(library) {
            Err(Error::LibraryMissing(message)) => message,
            _ => panic!("{} was not reported missing", library.name()),
        }
    }

    #[test]
    fn a_missing_library_is_named_with_every_file_that_was_tried() {
        let message = complaint(Library::Cufft, 13_000);
        for part in ["cuFFT was not found", "/no/such/place/libcufft.so.12", "/nor/this/libcufft.so.11"] {
            assert!(message.contains(part), "{message}");
        }
    }

    #[test]
    fn an_older_driver_is_not_offered_a_newer_library() {
        let message = complaint(Library::Cublas, 12_080);
        assert!(message.contains("libcublas.so.12") && !message.contains("libcublas.so.13"), "{message}");
    }
}
