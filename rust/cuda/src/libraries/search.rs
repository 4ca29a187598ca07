//! Finds a library, of CUDA 13 or 12, that the driver and the card can run, and loads it with those that it needs.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cortado_ir::Library;
use cortado_runtime::{Error, Result};

use super::loaded::{Candidate, CudnnVersion, Loaded};
use crate::card::Card;

/// cuDNN loads these and `graph` at their first use, and aborts the process if one is absent.
const CUDNN_PARTS: [&str; 5] = ["ops", "cnn", "heuristic", "engines_precompiled", "engines_runtime_compiled"];

/// CUDA 13 and cuDNN 9.11 have no code for cards before this compute capability, that is for Volta.
const TURING: (u32, u32) = (7, 5);
const FIRST_CUDNN_WITHOUT_VOLTA: usize = 91_100;

/// The generation of the first library that was found. The others are sought in it first.
static GENERATION: OnceLock<u32> = OnceLock::new();

/// Where libraries are sought, in order. The empty path stands for the loader's own.
pub struct Search {
    directories: Vec<PathBuf>,
    /// The newest CUDA that both the driver and the card can run.
    newest: u32,
    is_volta: bool,
}

impl Search {
    /// If `path` lists directories, those are the only ones. `capability` is the card's, if there is a card.
    pub fn new(path: Option<&str>, driver_version: i32, capability: Option<(u32, u32)>) -> Search {
        let homes = env::var_os("CUDA_HOME").map(PathBuf::from).into_iter().chain(["/usr/local/cuda".into()]);
        let usual = [PathBuf::new()].into_iter().chain(homes.flat_map(|home| [home.join("lib64"), home.join("lib")]));
        let directories = path.map_or_else(|| usual.collect(), |path| env::split_paths(path).collect());
        let is_volta = capability.is_some_and(|capability| capability < TURING);
        let newest = if is_volta { 12 } else { (driver_version / 1000).clamp(12, 13) as u32 };
        Search { directories, newest, is_volta }
    }

    pub(super) fn load(&self, library: Library) -> Result<Loaded> {
        let mut generations: Vec<_> = (12..=self.newest).rev().collect();
        generations.sort_by_key(|generation| GENERATION.get() != Some(generation));
        let mut problems = Vec::new();
        for &generation in &generations {
            for directory in &self.directories {
                match self.load_from(directory, library, generation).map_err(|problem| problem.to_string()) {
                    Ok(loaded) => {
                        GENERATION.get_or_init(|| generation);
                        return Ok(loaded);
                    }
                    Err(problem) if !problems.contains(&problem) => problems.push(problem),
                    Err(_) => {}
                }
            }
        }
        let only = if self.is_volta { " A Volta card needs CUDA 12's libraries." } else { "" };
        Err(Error::LibraryMissing(format!(
            "{} was not found.{only} Put its directory on LD_LIBRARY_PATH or in -Dcortado.cuda.path, \
             or set CUDA_HOME. It was sought as:\n\t{}",
            library.name(),
            problems.join("\n\t")
        )))
    }

    fn load_from(&self, directory: &Path, library: Library, generation: u32) -> Result<Loaded> {
        let blas_lt = format!("libcublasLt.so.{generation}");
        let (name, companion) = match library {
            Library::Cublas => (format!("libcublas.so.{generation}"), Some(blas_lt)),
            Library::CublasLt => (blas_lt, None),
            Library::Cufft => (format!("libcufft.so.{}", generation - 1), None),
            Library::Cudnn => ("libcudnn.so.9".to_owned(), None),
            Library::Cusparse => ("libcusparse.so.12".to_owned(), Some(format!("libnvJitLink.so.{generation}"))),
        };
        companion.inspect(|companion| self.offer(directory, companion));
        let candidate = Candidate::open(directory.join(name))?;
        // These two have the same file names in both generations.
        match library {
            Library::Cusparse => require_generation(&candidate, candidate.cusparse_generation()?, generation)?,
            Library::Cudnn => self.load_cudnn_parts(&candidate, directory, generation)?,
            Library::Cublas | Library::CublasLt | Library::Cufft => {}
        }
        Ok(candidate.keep())
    }

    fn load_cudnn_parts(&self, cudnn: &Candidate, directory: &Path, generation: u32) -> Result<()> {
        let open = |part: &str| Candidate::open(directory.join(format!("libcudnn_{part}.so.9")));
        // The part is asked first: asking cuDNN itself would keep the part loaded even if it is then refused.
        let graph = open("graph")?;
        self.require_suitable_cudnn(&graph, generation)?;
        graph.keep();
        CUDNN_PARTS.iter().try_for_each(|part| open(part).map(Candidate::keep).map(drop))?;
        // cuDNN finds its parts by soname, so it gets those of another copy if the process loaded that one earlier.
        self.require_suitable_cudnn(cudnn, generation)?;
        self.offer(directory, &format!("libcublasLt.so.{generation}"));
        Ok(())
    }

    fn require_suitable_cudnn(&self, candidate: &Candidate, wanted: u32) -> Result<()> {
        let CudnnVersion { release, generation } = candidate.cudnn_version()?;
        require_generation(candidate, generation, wanted)?;
        if self.is_volta && release >= FIRST_CUDNN_WITHOUT_VOLTA {
            return Err(candidate.refusal("a Volta card needs cuDNN 9.10 or earlier"));
        }
        Ok(())
    }

    /// Loads a library that another may need, since the loader would not look for it in our directories.
    fn offer(&self, nearest: &Path, name: &str) {
        let mut directories = [nearest].into_iter().chain(self.directories.iter().map(PathBuf::as_path));
        let _found = directories.any(|directory| Candidate::open(directory.join(name)).map(Candidate::keep).is_ok());
    }
}

fn require_generation(candidate: &Candidate, found: u32, wanted: u32) -> Result<()> {
    if found == wanted { Ok(()) } else { Err(candidate.refusal(&format!("it is for CUDA {found}"))) }
}

/// Loads every library as its first call on the first card would, and gives the file of each that is there. It needs
/// no driver.
pub fn find_libraries(path: Option<&str>) -> Vec<(Library, Option<PathBuf>)> {
    let capability = Card::get(0).ok().map(|card| card.info.compute_capability);
    let search = Search::new(path, crate::installed_driver().unwrap_or(i32::MAX), capability);
    Library::ALL.iter().map(|&library| (library, search.load(library).ok().map(|loaded| loaded.file()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(library: Library, driver_version: i32) -> String {
        match Search::new(Some("/no/such/place:/nor/this"), driver_version, Some((9, 0))).load(library) {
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
