//! A kernel whose code is generated when it is first needed, since most of a plan's kernels are never chosen.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use cortado_ir::{Function, Geometry, Kernel, Loc, Type};

use crate::joins::Joinable;
use crate::plan::{Access, accesses};

type Generator = Box<dyn FnOnce() -> Function + Send>;

/// Generating recurses as deeply as the code nests, and the thread that first needs a kernel may have little stack
/// left.
const STACK_BYTES: usize = 128 << 20;

pub(crate) fn with_a_deep_stack<T: Send>(compile: impl FnOnce() -> T + Send) -> T {
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("cortado-compile".to_owned()).stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, compile).expect("a thread can start").join()
    });
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// All that host code needs is known beforehand. Dereferencing it generates the rest.
#[derive(Clone)]
pub struct LazyKernel {
    pub name: String,
    pub geometry: Geometry,
    /// The type of each parameter, and what the kernel may do to it.
    pub params: Vec<(Type, Access)>,
    /// The line of the outermost loop that it runs.
    pub loc: Loc,
    /// Which of the schedule's alternatives it belongs to, for the report.
    pub version: Option<u32>,
    pub joinable: Option<Arc<Joinable>>,
    body: Arc<LazyLock<Function, Generator>>,
    kernel: OnceLock<Kernel>,
}

impl LazyKernel {
    pub fn new(
        name: impl Into<String>,
        geometry: Geometry,
        params: Vec<(Type, Access)>,
        generate: impl FnOnce() -> Function + Send + 'static,
    ) -> LazyKernel {
        let body = Arc::new(LazyLock::new(Box::new(generate) as Generator));
        let name = name.into();
        LazyKernel {
            name,
            geometry,
            params,
            loc: Loc::UNKNOWN,
            version: None,
            joinable: None,
            body,
            kernel: OnceLock::new(),
        }
    }

    /// A kernel that `finish` will make of a draft, with no access that the draft lacks.
    pub fn drafted(draft: Kernel, finish: impl FnOnce(&mut Function) + Send + 'static) -> LazyKernel {
        let Kernel { name, mut function, geometry } = draft;
        let types = function.params().iter().map(|&param| function.ty(param));
        LazyKernel::new(name, geometry, types.zip(accesses(&function, &[])).collect(), move || {
            finish(&mut function);
            function
        })
    }

    pub fn is_generated(&self) -> bool {
        self.kernel.get().is_some()
    }
}

impl From<Kernel> for LazyKernel {
    fn from(kernel: Kernel) -> LazyKernel {
        LazyKernel::drafted(kernel, |_| {})
    }
}

impl Deref for LazyKernel {
    type Target = Kernel;

    fn deref(&self) -> &Kernel {
        self.kernel.get_or_init(|| {
            let mut function = with_a_deep_stack(|| Function::clone(&self.body));
            // Host code has moved arrays by what was promised, so any other access would give a wrong answer.
            let found = function.params().iter().map(|&param| function.ty(param)).zip(accesses(&function, &[]));
            let keeps_promise = |((ty, access), promised): ((Type, Access), &(Type, Access))| {
                ty == promised.0 && access.reads <= promised.1.reads && access.writes <= promised.1.writes
            };
            assert!(
                function.params().len() == self.params.len() && found.zip(&self.params).all(keeps_promise),
                "kernel {} does not match its parameters",
                self.name
            );
            function.name.clone_from(&self.name);
            Kernel { name: self.name.clone(), function, geometry: self.geometry }
        })
    }
}

impl fmt::Debug for LazyKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LazyKernel").field("name", &self.name).finish_non_exhaustive()
    }
}
