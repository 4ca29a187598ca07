//! A queue: a thread that runs operations in order.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::{ptr, thread};

use cortado_ir::LaunchShape;
use cortado_runtime::{
    Address, Error, Event, Executable, LibraryCall, LibraryPlan, LoadedKernel, Operation, Queue, Result,
};

use crate::device::SimulatedKernel;
use crate::event::{Latch, SimulatedEvent};
use crate::graph::SimulatedGraph;
use crate::library::SimulatedPlan;
use crate::memory::Heap;
use crate::{Controls, Definitions, gate, kernel};

type Queued = Box<dyn FnOnce(&Controls) + Send>;

/// The thread ends once the queue has been dropped and its operations have run.
pub(crate) struct SimulatedQueue {
    handle: u64,
    operations: mpsc::Sender<Queued>,
    controls: Arc<Controls>,
    heap: Arc<Heap>,
    definitions: Option<Arc<dyn Definitions>>,
}

impl SimulatedQueue {
    pub fn start(controls: Arc<Controls>, heap: Arc<Heap>, definitions: Option<Arc<dyn Definitions>>) -> Result<Self> {
        static NEXT_HANDLE: AtomicU64 = AtomicU64::new(1);
        let (operations, received) = mpsc::channel::<Queued>();
        // The thread holds the heap, so that memory outlives the operations on it.
        let held = (controls.clone(), heap.clone());
        let serve = move || {
            let (controls, _heap) = held;
            received.into_iter().for_each(|operation| operation(&controls));
        };
        let started = thread::Builder::new().name("gpu-simulator".into()).spawn(serve);
        started.map_err(|error| Error::Driver(format!("the simulator cannot start a stream: {error}")))?;
        Ok(Self { handle: NEXT_HANDLE.fetch_add(1, Ordering::Relaxed), operations, controls, heap, definitions })
    }

    fn push(&self, operation: impl FnOnce(&Controls) + Send + 'static) -> Result<()> {
        self.controls.check()?;
        self.operations.send(Box::new(operation)).map_err(|_| Error::Internal("a simulated stream has died".into()))
    }

    /// # Safety
    /// As for [`Queue::issue`].
    unsafe fn call(&self, plan: &dyn LibraryPlan, call: &LibraryCall) -> Result<()> {
        let Some(SimulatedPlan(definitions)) = (plan as &dyn Any).downcast_ref() else {
            return Err(Error::Misuse("the library plan belongs to another device".into()));
        };
        self.controls.admit_launch()?;
        let (definitions, call, handle) = (definitions.clone(), call.clone(), self.handle);
        self.push(move |controls| {
            controls.wait_while_held(handle);
            // SAFETY: the caller keeps the arrays allocated.
            if let Some(Err(cause)) = controls.run(|| unsafe { definitions.run(&call) }) {
                controls.lose(format!("the definition of {} failed: {cause}", call.routine.name()));
            }
        })
    }

    /// # Safety
    /// As for [`Queue::issue`].
    unsafe fn launch(&self, loaded: &dyn LoadedKernel, shape: LaunchShape, shared: u32, args: &[u64]) -> Result<()> {
        let Some(SimulatedKernel(code)) = (loaded as &dyn Any).downcast_ref() else {
            return Err(Error::Misuse("the kernel belongs to another device".into()));
        };
        self.controls.admit_launch()?;
        let (code, args, handle) = (code.clone(), args.to_vec(), self.handle);
        self.push(move |controls| {
            controls.wait_while_held(handle);
            // SAFETY: the caller keeps the arguments' memory allocated.
            let run = AssertUnwindSafe(|| unsafe {
                gate::pass(&code, &args).map_or(Ok(()), |args| kernel::run(&code, shape, shared, args))
            });
            // What would be an illegal address on a GPU costs the context there, and so it does here.
            match controls.run(|| panic::catch_unwind(run)) {
                Some(Ok(Err(trap))) => controls.lose(trap.to_string()),
                Some(Err(_)) => controls.lose(format!("the simulator panicked in kernel {}", code.name)),
                Some(Ok(Ok(()))) | None => {}
            }
        })
    }
}

impl Queue for SimulatedQueue {
    fn handle(&self) -> u64 {
        self.handle
    }

    unsafe fn issue(&self, operation: &Operation) -> Result<()> {
        match *operation {
            Operation::Zero { address, bytes } => {
                // SAFETY: the caller keeps the range allocated.
                let zero = move || unsafe { ptr::write_bytes(address as *mut u8, 0, bytes as usize) };
                self.push(move |controls| controls.run(zero).unwrap_or_default())
            }
            Operation::Copy { to, from, bytes, .. } => {
                // SAFETY: the caller keeps both ranges allocated.
                let copy = move || unsafe { ptr::copy(from as *const u8, to as *mut u8, bytes as usize) };
                self.push(move |controls| controls.run(copy).unwrap_or_default())
            }
            // SAFETY: the caller's promise.
            Operation::Launch { ref kernel, shape, shared_bytes, ref args } => unsafe {
                self.launch(&*kernel.0, shape, shared_bytes, args)
            },
            // SAFETY: the caller's promise.
            Operation::Call { ref plan, ref call } => unsafe { self.call(&*plan.0, call) },
            Operation::Record(ref event) => {
                let latch = Arc::new(Latch::default());
                *SimulatedEvent::of(&*event.0)?.latch.lock() = Some(latch.clone());
                self.push(move |_| latch.open())
            }
        }
    }

    fn wait_for(&self, event: &dyn Event) -> Result<()> {
        let latch = SimulatedEvent::of(event)?.latch.lock().clone();
        latch.map_or(Ok(()), |latch| self.push(move |_| latch.wait()))
    }

    fn allocate(&self, bytes: u64) -> Result<Option<Address>> {
        self.controls.check().map(|()| self.controls.admits_allocation().then(|| self.heap.allocate(bytes)).flatten())
    }

    unsafe fn free(&self, address: Address) {
        let heap = self.heap.clone();
        // A lost device's memory goes with its heap.
        let _lost = self.push(move |_| heap.free(address));
    }

    fn plan(&self, call: &LibraryCall) -> Result<Arc<dyn LibraryPlan>> {
        let missing = || Error::LibraryMissing(format!("this simulator has no {}", call.routine.library().name()));
        Ok(Arc::new(SimulatedPlan(self.definitions.clone().ok_or_else(missing)?)))
    }

    fn new_executable(&self) -> Result<Box<dyn Executable>> {
        Ok(Box::<SimulatedGraph>::default())
    }
}
