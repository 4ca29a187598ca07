//! A CUDA graph, brought up to date in the cheapest way that the driver allows: by setting the arguments of the kernels
//! that changed, else by updating it from a new capture, else by instantiating that capture.

use std::{mem, ptr};

use cortado_runtime::{Error, Executable, Operation, Queue, Result};

use crate::captures;
use crate::card::PrimaryContext;
use crate::driver::types::{CU_STREAM_CAPTURE_MODE_RELAXED, GraphUpdateResult, Handle, KernelNodeParameters};
use crate::driver::{Driver, status};
use crate::module::Module;
use crate::queue::{CudaQueue, pointers_to};

/// Other code in the process can synchronise the context too.
const ATTEMPTS: usize = 3;

/// A captured graph, with each operation's last node.
struct Template {
    context: PrimaryContext,
    graph: Handle,
    nodes: Vec<Handle>,
}

struct Instance {
    executable: Handle,
    /// The driver knows an executable's nodes by those of the graph that it was made from.
    template: Template,
}

pub(crate) struct CudaGraph {
    /// A stream of its own, so that a capture never sees, or holds up, another thread's work.
    capturing: CudaQueue,
    context: PrimaryContext,
    instance: Option<Instance>,
    operations: Vec<Operation>,
    /// Whether an update from another capture has left the template's nodes out of step with the operations.
    is_renumbered: bool,
}

impl CudaGraph {
    pub fn new(context: PrimaryContext, capturing: CudaQueue) -> CudaGraph {
        CudaGraph { capturing, context, instance: None, operations: Vec::new(), is_renumbered: false }
    }

    /// # Safety
    /// As for [`Executable::update`].
    unsafe fn capture(&self, operations: &[Operation], overlaps: bool) -> Result<Template> {
        let _shared = captures::begin();
        let stream = self.capturing.handle();
        let mut attempt = 1;
        loop {
            let (driver, mut graph) = (self.context.bind()?, 0);
            // SAFETY: the stream is this graph's own, and the caller answers for the operations.
            let (nodes, ended) = unsafe {
                // Relaxed, since a library may set itself up at its first call, and that must happen at once.
                driver.cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_RELAXED)?;
                let mut before = None;
                let issue = |it| {
                    self.capturing.issue_after(before.replace(it).filter(|_| overlaps), it)?;
                    last_node(driver, stream)
                };
                (operations.iter().map(issue).collect::<Result<_>>(), (driver.cuStreamEndCapture)(stream, &mut graph))
            };
            let mut template = Template { context: self.context, graph, nodes: Vec::new() };
            if ended != status::STREAM_CAPTURE_INVALIDATED || attempt == ATTEMPTS {
                template.nodes = nodes?;
                return driver.check("cuStreamEndCapture", ended).map(|()| template);
            }
            attempt += 1;
        }
    }

    /// # Safety
    /// As for [`Executable::update`].
    unsafe fn capture_and_adopt(&mut self, operations: &[Operation], overlaps: bool) -> Result<()> {
        // SAFETY: the caller's promise.
        let template = unsafe { self.capture(operations, overlaps)? };
        if self.instance.as_ref().is_some_and(|instance| instance.accepts(&template)) {
            let same_kinds = self.changes(operations).all(|(_, old, new)| is_same_step(old, new));
            self.is_renumbered |= !same_kinds || operations.len() != self.operations.len();
        } else {
            (self.instance, self.is_renumbered) = (Some(Instance::new(template)?), false);
        }
        Ok(())
    }

    fn changes<'a>(
        &'a self,
        operations: &'a [Operation],
    ) -> impl Iterator<Item = (usize, &'a Operation, &'a Operation)> {
        let pairs = self.operations.iter().zip(operations).enumerate();
        pairs.filter(|(_, (old, new))| old != new).map(|(position, (old, new))| (position, old, new))
    }
}

fn last_node(driver: &Driver, stream: Handle) -> Result<Handle> {
    let (mut state, mut id, mut graph, mut nodes, mut count) = (0, 0, 0, ptr::null(), 0);
    // SAFETY: the pointers are to locals, and the driver's list stays valid until the next call on the stream.
    unsafe {
        driver.cuStreamGetCaptureInfo_v2(stream, &mut state, &mut id, &mut graph, &mut nodes, &mut count)?;
        Ok(if count > 0 { *nodes } else { 0 })
    }
}

impl Instance {
    fn new(template: Template) -> Result<Instance> {
        let mut executable = 0;
        // SAFETY: the graph is alive, and the pointer is to a local.
        unsafe { template.context.driver.cuGraphInstantiateWithFlags(&mut executable, template.graph, 0)? };
        Ok(Instance { executable, template })
    }

    fn accepts(&self, template: &Template) -> bool {
        let mut result = GraphUpdateResult::default();
        // SAFETY: both are alive, and the pointer is to a local.
        unsafe { template.context.driver.cuGraphExecUpdate_v2(self.executable, template.graph, &mut result) }.is_ok()
    }

    /// # Safety
    /// The operation at `position` was a launch of the same kernel.
    unsafe fn set_launch(&self, position: usize, launch: &Operation) -> Result<()> {
        let Operation::Launch { kernel, shape, shared_bytes, args } = launch else {
            return Err(Error::Internal("only a launch can be changed in place".into()));
        };
        let mut pointers = pointers_to(args);
        let parameters = KernelNodeParameters {
            function: Module::of(&*kernel.0)?.function(*shared_bytes)?,
            grid: shape.grid,
            block: shape.block,
            shared_bytes: *shared_bytes,
            arguments: pointers.as_mut_ptr(),
            extra: ptr::null_mut(),
            kernel: 0,
            context: 0,
        };
        let (driver, node) = (self.template.context.driver, self.template.nodes[position]);
        // SAFETY: the caller's promise; the driver copies the arguments before it returns.
        unsafe { driver.cuGraphExecKernelNodeSetParams_v2(self.executable, node, &parameters) }
    }
}

impl Executable for CudaGraph {
    fn operations(&self) -> &[Operation] {
        &self.operations
    }

    fn is_quick_to_update(&self, operations: &[Operation]) -> bool {
        let same_kernel = |(_, old, new): (_, &Operation, &Operation)| match (old, new) {
            (Operation::Launch { kernel: old, .. }, Operation::Launch { kernel: new, .. }) => old == new,
            _ => false,
        };
        let same_nodes = self.instance.is_some() && !self.is_renumbered && operations.len() == self.operations.len();
        same_nodes && self.changes(operations).all(same_kernel)
    }

    unsafe fn update(&mut self, operations: Vec<Operation>) -> Result<()> {
        self.context.bind()?;
        if let Some(instance) = self.instance.as_ref().filter(|_| self.is_quick_to_update(&operations)) {
            for (position, _, new) in self.changes(&operations) {
                // SAFETY: only launches of the same kernels differ.
                unsafe { instance.set_launch(position, new)? };
            }
        } else {
            // SAFETY: the caller's promise.
            match unsafe { self.capture_and_adopt(&operations, true) } {
                Err(Error::Driver(message)) => {
                    log::debug!("capturing again without overlapping launches: {message}");
                    // SAFETY: as above.
                    unsafe { self.capture_and_adopt(&operations, false)? }
                }
                outcome => outcome?,
            }
        }
        self.operations = operations;
        Ok(())
    }

    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()> {
        let instance = self.instance.as_ref().ok_or_else(|| Error::Misuse("the graph is empty".into()))?;
        // SAFETY: the caller's promise.
        unsafe { self.context.bind()?.cuGraphLaunch(instance.executable, queue.handle()) }
    }
}

/// Whether two operations are sure to make the same number of nodes.
fn is_same_step(old: &Operation, new: &Operation) -> bool {
    mem::discriminant(old) == mem::discriminant(new) && !matches!(old, Operation::Call { .. })
}

impl Drop for Template {
    fn drop(&mut self) {
        if self.graph != 0 {
            // SAFETY: an executable does not depend on the graph that it was made or updated from.
            self.context.release(|driver| unsafe { driver.cuGraphDestroy(self.graph) });
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed executable until its launches have run.
        self.template.context.release(|driver| unsafe { driver.cuGraphExecDestroy(self.executable) });
    }
}
