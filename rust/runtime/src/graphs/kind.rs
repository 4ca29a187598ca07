//! What a stretch may hold. In a graph, clearing and copying are kernels too: the driver launches a chain of kernels
//! fastest, and can always give those other arguments.

use std::sync::{Arc, LazyLock};

use cortado_ir::KernelId;
use cortado_plan::Plan;

use crate::operation::Words;
use crate::staging::SLOT_BYTES;
use crate::{Device, Direction, Operation, Result, Shared, kernels};

/// The driver's own routines are faster for more.
const MAX_BYTES: u64 = 4 << 20;

/// Clearing and then copying, each of bytes and then of ints, with a thread to an element.
static KERNELS: LazyLock<Arc<Plan>> = LazyLock::new(|| {
    let kernels = [(false, "byte"), (false, "int"), (true, "byte"), (true, "int")].map(kernel_text).concat();
    Arc::new(Plan::parse(&format!("function none\nb0():\nreturn\n{kernels}")).expect("the text is valid"))
});

/// Operations of one kind become launches of the same kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Kind(usize);

impl Kind {
    pub fn of(operation: &Operation) -> Option<Kind> {
        match operation {
            Operation::Launch { kernel, .. } => Some(Kind(Arc::as_ptr(&kernel.0).addr())),
            _ => own_kernel(operation).map(|(id, _)| Kind(id.as_u32() as usize)),
        }
    }
}

/// For an operation that has a kind.
pub(super) fn as_launch(operation: &Operation, device: &dyn Device) -> Result<Operation> {
    let Some((id, mut args)) = own_kernel(operation) else { return Ok(operation.clone()) };
    let kernel = kernels::get(device, &KERNELS, id).map_or_else(|| kernels::load(device, &KERNELS, id), Ok)?;
    let shape = KERNELS.kernels[id.as_u32() as usize].geometry.shape([args[1], 1, 1], kernel.occupancy());
    args.extend([0; cortado_ir::gate::GATE_WORDS]);
    Ok(Operation::Launch { kernel: Shared(kernel), shape, shared_bytes: 0, args })
}

/// The kernel that does the same, and its arguments.
fn own_kernel(operation: &Operation) -> Option<(KernelId, Words)> {
    let (to, from, bytes, limit) = match *operation {
        Operation::Zero { address, bytes } => (address, None, bytes, MAX_BYTES),
        Operation::Copy { direction: Direction::WithinDevice, to, from, bytes } => (to, Some(from), bytes, MAX_BYTES),
        Operation::Copy { direction: Direction::ToDevice, to, from, bytes } => {
            (to, Some(from), bytes, SLOT_BYTES as u64)
        }
        _ => return None,
    };
    let takes_ints = (to | from.unwrap_or(0) | bytes).is_multiple_of(size_of::<i32>() as u64);
    let count = if takes_ints { bytes / size_of::<i32>() as u64 } else { bytes };
    let args = [to].into_iter().chain(from).flat_map(|address| [address, count]).collect();
    let id = KernelId::from_u32(2 * u32::from(from.is_some()) + u32::from(takes_ints));
    (1..=limit).contains(&bytes).then_some((id, args))
}

fn kernel_text((copies, element): (bool, &str)) -> String {
    let (name, source, value) = if copies {
        ("copy", format!(", from:{element}[]"), "load from, at")
    } else {
        ("clear", String::new(), "and at, 0:i32")
    };
    format!(
        "kernel {name}_{element}s
         b0(to:{element}[]{source}):
             thread:i32 = thread.x
             block:i32 = block.x
             size:i32 = blocksize.x
             start:i32 = mul block, size
             at:i32 = add start, thread
             count:i32 = length to
             is_inside:bool = lt at, count
             branch is_inside, fill(), done()
         fill():
             value:i32 = {value}
             store to, at, value
             jump done()
         done():
             return\n"
    )
}
