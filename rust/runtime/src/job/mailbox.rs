//! Has a kernel write a small result straight to pinned memory when the host wants just that, as for the
//! total of a reduction. A copy after the kernel would take longer than the kernel does. The array gets device memory
//! only if it is used again.

use std::sync::Arc;

use cortado_plan::{ArrayId, Command, MAX_TOTAL_BYTES, Plan, Stop};

use crate::Address;
use crate::pool::Pool;
use crate::staging::{Pinned, Slot};

pub(super) struct Mailbox {
    array: ArrayId,
    bytes: usize,
    pub slot: Arc<Slot>,
}

impl Mailbox {
    /// One for the array that `stop` reads whole or leaves to a tail, if the last launch is its first use and
    /// overwrites it. It must be small, as each store crosses the link by itself.
    pub fn open(commands: &[Command], stop: &Stop, plan: &Plan, cells: &Arc<Pool<Pinned>>) -> Option<Mailbox> {
        let mut latest = commands.iter().rev().filter(|command| !matches!(command, Command::Free { .. }));
        // An array that the kernel reads, or writes in part, is zeroed between the two.
        let (Command::Launch(launch), &Command::Allocate { array, bytes }) = (latest.next()?, latest.next()?) else {
            return None;
        };
        let is_awaited = match (stop, &plan.tail) {
            (Stop::Returned { arrays, .. }, Some(tail)) => tail.split_arrays(arrays).1.contains(&Some(array)),
            _ => bytes <= MAX_TOTAL_BYTES && *stop == Stop::Read { array, offset: 0, bytes: bytes as u32 },
        };
        // An id that was freed can come again.
        let is_unique = commands.iter().filter(|command| uses(command, array)).count() == 1;
        let suits = is_awaited && is_unique && launch.arrays().any(|it| it == array);
        Some(Mailbox { array, bytes: bytes as usize, slot: suits.then(|| cells.take())??.into() })
    }

    pub fn locate(&self, array: ArrayId) -> Option<(Address, u64)> {
        (array == self.array).then_some((self.slot.address, self.bytes as u64))
    }

    /// # Safety
    /// The kernel has run.
    pub unsafe fn contents(&self) -> &[u8] {
        // SAFETY: the slot is this mailbox's alone, and the caller promises that the device is done with it.
        unsafe { self.slot.contents(self.bytes) }
    }

    /// Puts the contents on the device ahead of the commands that follow the read, unless those only free the array.
    ///
    /// # Safety
    /// The kernel has run.
    pub unsafe fn close(self, commands: &mut Vec<Command>) {
        let freed = Command::Free { array: self.array };
        if commands.iter().find(|&command| *command == freed || uses(command, self.array)) != Some(&freed) {
            // SAFETY: the caller's promise.
            let bytes = unsafe { self.contents() }.into();
            let allocate = Command::Allocate { array: self.array, bytes: self.bytes as u64 };
            commands.splice(0..0, [allocate, Command::Write { array: self.array, offset: 0, bytes }]);
        }
    }
}

fn uses(command: &Command, id: ArrayId) -> bool {
    match command {
        Command::Zero { array } | Command::Write { array, .. } => *array == id,
        Command::Launch(launch) => launch.arrays().any(|it| it == id),
        Command::Call(call) => call.arrays.contains(&id),
        Command::Put { .. } | Command::Open { .. } | Command::Close { .. } => false,
        Command::Allocate { .. } | Command::Touch { .. } | Command::Free { .. } | Command::Confirm => false,
    }
}
