//! Where each of a job's arrays is.

use std::sync::{Arc, Weak};

use cortado_plan::{ArrayId, Plan};
use smallvec::SmallVec;

use super::Scalars;
use crate::memory::Access;
use crate::timeline::Timeline;
use crate::{Buffer, Doubt, Error, HostArray, Result};

/// The value of an array parameter.
#[derive(Clone)]
pub enum Argument {
    Null,
    /// Uploaded if read and written back if written. Equal indices mean the same array.
    Heap {
        index: usize,
        bytes: u64,
        /// The contents, until an earlier stage has written them back. Holding them would keep their memory from a
        /// job that is waiting for some.
        newer: Weak<Buffer>,
    },
    Resident {
        buffer: Arc<Buffer>,
        /// The contents are not to be used, though they may be overwritten.
        tainted: bool,
        /// They come from a job in flight on the same stream, and are not to be used if that fails.
        doubt: Option<Arc<Doubt>>,
        /// If returned, the result is a copy, since the buffer's owner may go on changing it.
        copy_if_returned: bool,
    },
    Scalars(Scalars),
}

pub(super) struct Array {
    /// `Null` for the plan's own allocations.
    pub origin: Argument,
    pub buffer: Option<Arc<Buffer>>,
    pub access: Access,
    pub used: bool,
    /// Whether the job's kernels are gated on the origin's doubt.
    pub relied_on: bool,
}

impl Array {
    fn new(origin: Argument, buffer: Option<Arc<Buffer>>, access: Access) -> Array {
        Array { origin, buffer, access, used: false, relied_on: false }
    }
}

/// Indexed by [`ArrayId`].
pub(super) struct Arrays {
    all: SmallVec<[Array; 4]>,
    parameters: SmallVec<[Option<ArrayId>; 4]>,
    /// The copies that stand for returned arguments.
    copies: Vec<Arc<Buffer>>,
}

impl Arrays {
    /// Also returns the length of each distinct array.
    pub fn new(plan: &Plan, arguments: &[Argument]) -> Result<(Self, SmallVec<[i32; 8]>)> {
        let mut arrays = Self { all: SmallVec::new(), parameters: SmallVec::new(), copies: Vec::new() };
        let mut lengths = SmallVec::new();
        for (argument, parameter) in arguments.iter().zip(&plan.arrays) {
            let (bytes, buffer) = match argument {
                Argument::Null => {
                    arrays.parameters.push(None);
                    continue;
                }
                Argument::Heap { bytes, .. } => (*bytes, None),
                Argument::Resident { buffer, .. } => (buffer.bytes(), Some(buffer)),
                Argument::Scalars(scalars) => (scalars.bytes(), None),
            };
            let mismatch = || Error::Misuse(format!("{bytes} bytes are not a {}[]", parameter.elem.java_name()));
            let length = i32::try_from(bytes / u64::from(parameter.elem.bytes())).map_err(|_| mismatch())?;
            let position = arrays.all.iter().position(|known| same(&known.origin, argument)).unwrap_or_else(|| {
                lengths.push(length);
                arrays.all.push(Array::new(argument.clone(), buffer.cloned(), Access::Read));
                arrays.all.len() - 1
            });
            if lengths[position] != length {
                return Err(mismatch());
            }
            if parameter.may_write {
                arrays.all[position].access = Access::Write;
            }
            arrays.parameters.push(Some(ArrayId(position as u32)));
        }
        Ok((arrays, lengths))
    }

    pub fn parameters(&self) -> &[Option<ArrayId>] {
        &self.parameters
    }

    pub fn check_heap(&self, heap: &[&mut dyn HostArray]) -> Result<()> {
        let fits = |array: &Array| match array.origin {
            Argument::Heap { index, bytes, .. } => heap.get(index).is_some_and(|host| host.byte_len() as u64 == bytes),
            _ => true,
        };
        self.all.iter().all(fits).then_some(()).ok_or_else(|| Error::Misuse("a heap array is missing".into()))
    }

    pub fn get(&mut self, id: ArrayId) -> &mut Array {
        while self.all.len() <= id.0 as usize {
            self.all.push(Array::new(Argument::Null, None, Access::Write));
        }
        &mut self.all[id.0 as usize]
    }

    pub fn first_parameter(&self, id: ArrayId) -> usize {
        self.parameters.iter().position(|&parameter| parameter == Some(id)).expect("it is an argument")
    }

    pub fn is_argument(&self, buffer: &Arc<Buffer>) -> bool {
        self.all
            .iter()
            .any(|it| matches!(&it.origin, Argument::Resident { buffer: own, .. } if Arc::ptr_eq(own, buffer)))
    }

    pub fn was_used(&self, id: ArrayId) -> bool {
        self.all[id.0 as usize].used
    }

    pub fn was_relied_on(&self, id: ArrayId) -> bool {
        self.all[id.0 as usize].relied_on
    }

    /// The index of a heap array that is not on the device.
    pub fn only_on_heap(&self, id: ArrayId) -> Option<usize> {
        match self.all.get(id.0 as usize)? {
            Array { origin: Argument::Heap { index, newer, .. }, buffer: None, .. } => {
                newer.upgrade().is_none().then_some(*index)
            }
            _ => None,
        }
    }

    /// The heap arrays that are on the device, each with its index and buffer.
    pub fn heap_copies(&self) -> impl Iterator<Item = (ArrayId, usize, Arc<Buffer>)> {
        (0..).zip(&self.all).filter_map(|(id, array)| match array.origin {
            Argument::Heap { index, .. } => Some((ArrayId(id), index, array.buffer.clone()?)),
            _ => None,
        })
    }

    pub fn add_copy(&mut self, copy: Arc<Buffer>) {
        self.copies.push(copy);
    }

    pub fn buffers(&self) -> impl Iterator<Item = &Arc<Buffer>> {
        self.uses().map(|(buffer, _)| buffer)
    }

    pub fn order(&self, timeline: &Timeline) -> Result<()> {
        self.uses().try_for_each(|(buffer, access)| buffer.order(timeline, access))
    }

    pub fn record(&self, timeline: &Arc<Timeline>, ticket: u64) {
        self.uses().for_each(|(buffer, access)| buffer.record(timeline, ticket, access));
    }

    fn uses(&self) -> impl Iterator<Item = (&Arc<Buffer>, Access)> {
        let arrays = self.all.iter().filter_map(|array| Some((array.buffer.as_ref()?, array.access)));
        arrays.chain(self.copies.iter().map(|copy| (copy, Access::Write)))
    }
}

fn same(a: &Argument, b: &Argument) -> bool {
    match (a, b) {
        (Argument::Heap { index: a, .. }, Argument::Heap { index: b, .. }) => a == b,
        (Argument::Resident { buffer: a, .. }, Argument::Resident { buffer: b, .. }) => Arc::ptr_eq(a, b),
        _ => false,
    }
}
