//! Work in pieces, for heap arrays that the device has no room for, or whose copies can overlap the kernels.
//!
//! A plan has a twin whose loops run a piece at a time; [`cortado_ir::PieceOp`] has the terms. A **streamed** array is
//! one on the heap that the twin uses only through windows. It stops being so if a kernel needs all of it.

mod course;
pub(crate) mod sizing;
mod window;

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

pub use self::course::{Course, Cut, decide, force, is_worth_deciding};
pub use self::window::{Window, WindowContents};
use crate::Plan;
use crate::kernel::with_a_deep_stack;

/// How one execution of a twin divides its work. All are in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cutting {
    /// About what the windows of a piece take, apart from those that every piece shares.
    pub piece: u64,
    /// A loop whose first piece needs more than this has the loops inside it cut instead, if the plan has that way.
    pub most: u64,
    /// A heap array is streamed if it is larger than this.
    pub streams_above: u64,
    /// An array that the plan allocates is **spilled** to the host's pinned memory if it is at least this large.
    pub spills_from: u64,
}

type Compiler = Box<dyn FnOnce() -> Option<Plan> + Send>;

/// A plan's twin, which is compiled when it is first needed, since most work is small. The twin's own can cut inner loops.
#[derive(Clone, Default)]
pub struct Twin(Option<Arc<Deferred>>);

struct Deferred {
    compiler: Mutex<Option<Compiler>>,
    plan: OnceLock<Option<Arc<Plan>>>,
}

impl Twin {
    /// `compile` gives `None` if no loop can be cut.
    pub fn new(compile: impl FnOnce() -> Option<Plan> + Send + 'static) -> Twin {
        Twin(Some(Arc::new(Deferred { compiler: Mutex::new(Some(Box::new(compile))), plan: OnceLock::new() })))
    }

    pub fn get(&self) -> Option<&Arc<Plan>> {
        let Deferred { compiler, plan } = &**self.0.as_ref()?;
        let compile = || {
            let compiler = compiler.lock().expect("nothing panics under the lock").take()?;
            with_a_deep_stack(compiler).map(Arc::new)
        };
        plan.get_or_init(compile).as_ref()
    }

    pub(crate) fn if_compiled(&self) -> Option<&Arc<Plan>> {
        self.0.as_ref()?.plan.get()?.as_ref()
    }
}

impl fmt::Debug for Twin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Twin").finish_non_exhaustive()
    }
}
