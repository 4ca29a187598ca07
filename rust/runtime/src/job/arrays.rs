//! Where each of a job's arrays is.

use std::sync::{Arc, Weak};

use cortado_plan::{ArrayId, Plan};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Scalars;
use super::heap::HeapArray;
use crate::memory::Access;
use crate::timeline::Timeline;
use crate::{Address, Buffer, DeviceCopy, Error, HostArray, Result};

/// Among more arrays than this, a table finds the repeated ones sooner than a search does.
const MAX_SEARCHED: usize = 16;

/// The value of an array parameter.
pub enum Argument {
    Null,
    /// The ranges that are used are uploaded, and what is written goes back. Equal indices mean the same array.
    Heap {
        index: usize,
        bytes: u64,
        /// The contents, until an earlier stage has written them back.
        newer: Weak<DeviceCopy>,
    },
    Resident {
        buffer: Arc<Buffer>,
        contents: Contents,
        /// If returned, the result is a copy, since the buffer's owner may go on changing it.
        copy_if_returned: bool,
    },
    Scalars(Scalars),
}

/// Equal for arguments that are the same array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Heap(usize),
    Resident(Address, u64),
}

impl Argument {
    fn identity(&self) -> Option<Identity> {
        match self {
            Argument::Heap { index, .. } => Some(Identity::Heap(*index)),
            Argument::Resident { buffer, .. } => Some(Identity::Resident(buffer.address(), buffer.bytes())),
            Argument::Null | Argument::Scalars(_) => None,
        }
    }
}

/// Whether a resident array may be read. It may always be overwritten.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Valid,
    /// Unless the buffer's pending writer fails, which is a job on the same stream.
    Pending,
    Poisoned,
}

pub(super) enum Origin {
    /// The plan allocates it.
    New,
    Heap(Box<HeapArray>),
    Resident {
        contents: Contents,
        copy_if_returned: bool,
    },
    Scalars(Scalars),
}

pub(super) struct Array {
    pub origin: Origin,
    pub buffer: Option<Arc<Buffer>>,
    /// What stands for a part of a buffer that is not aligned, from its first use until the job ends.
    pub aligned: Option<Arc<Buffer>>,
    pub access: Access,
    /// Whether a queued operation names or allocates it, and whether one may write it.
    pub is_used: bool,
    pub is_written: bool,
}

impl Array {
    fn new(origin: Origin, buffer: Option<Arc<Buffer>>, access: Access) -> Array {
        Array { origin, buffer, aligned: None, access, is_used: false, is_written: false }
    }

    /// Writing all of a part still leaves the rest of its buffer, so a part's contents are always needed.
    pub fn is_part(&self) -> bool {
        self.buffer.as_ref().is_some_and(|buffer| buffer.is_part())
    }

    /// For an argument that has not been used yet.
    fn identity(&self) -> Option<Identity> {
        match (&self.origin, &self.buffer) {
            (Origin::Heap(heap), _) => Some(Identity::Heap(heap.index)),
            (_, buffer) => buffer.as_ref().map(|it| Identity::Resident(it.address(), it.bytes())),
        }
    }
}

/// Indexed by [`ArrayId`]: the distinct arguments, and then the plan's allocations.
#[derive(Default)]
pub(super) struct Arrays {
    pub all: SmallVec<[Array; 4]>,
    pub parameters: SmallVec<[Option<ArrayId>; 4]>,
    /// Of the arguments.
    pub lengths: SmallVec<[i64; 4]>,
    pub heap_bytes: u64,
    /// The copies that stand for returned arguments.
    pub copies: Vec<Arc<Buffer>>,
}

impl Arrays {
    pub fn new(plan: &Plan, arguments: impl Iterator<Item = Argument>) -> Result<Arrays> {
        let mut arrays = Arrays::default();
        let mut positions = FxHashMap::default();
        let has_many = plan.arrays.len() > MAX_SEARCHED;
        if has_many {
            arrays.all.reserve(plan.arrays.len());
            positions.reserve(plan.arrays.len());
        }
        for (argument, parameter) in arguments.zip(&plan.arrays) {
            let known = match argument.identity() {
                Some(identity) if has_many => {
                    Some(*positions.entry(identity).or_insert(arrays.all.len())).filter(|&it| it < arrays.all.len())
                }
                Some(identity) => arrays.all.iter().position(|known| known.identity() == Some(identity)),
                None => None,
            };
            let (bytes, origin, buffer) = match argument {
                Argument::Null => {
                    arrays.parameters.push(None);
                    continue;
                }
                Argument::Heap { index, bytes, newer } => {
                    (bytes, Origin::Heap(HeapArray::new(index, bytes, parameter.elem, newer)?), None)
                }
                Argument::Resident { buffer, contents, copy_if_returned } => {
                    (buffer.bytes(), Origin::Resident { contents, copy_if_returned }, Some(buffer))
                }
                Argument::Scalars(scalars) => (scalars.bytes(), Origin::Scalars(scalars), None),
            };
            let mismatch = || Error::Misuse(format!("{bytes} bytes are not a {}[]", parameter.elem.java_name()));
            let length = i64::try_from(bytes / u64::from(parameter.elem.bytes())).map_err(|_| mismatch())?;
            let position = known.unwrap_or_else(|| {
                arrays.lengths.push(length);
                arrays.heap_bytes += if matches!(origin, Origin::Heap(_)) { bytes } else { 0 };
                arrays.all.push(Array::new(origin, buffer, Access::Read));
                arrays.all.len() - 1
            });
            if arrays.lengths[position] != length {
                return Err(mismatch());
            }
            if parameter.may_write {
                arrays.all[position].access = Access::Write;
            }
            arrays.parameters.push(Some(ArrayId(position as u32)));
        }
        Ok(arrays)
    }

    pub fn on_heap(&self) -> impl Iterator<Item = (ArrayId, &HeapArray)> {
        (0..).zip(&self.all).filter_map(|(id, array)| match &array.origin {
            Origin::Heap(heap) => Some((ArrayId(id), &**heap)),
            _ => None,
        })
    }

    pub fn check_heap(&self, heap: &[&mut dyn HostArray]) -> Result<()> {
        let fits = |array: &HeapArray| heap.get(array.index).is_some_and(|host| host.byte_len() as u64 == array.bytes);
        let all_fit = self.on_heap().all(|(_, array)| fits(array));
        all_fit.then_some(()).ok_or_else(|| Error::Misuse("a heap array is missing".into()))
    }

    pub fn get(&mut self, id: ArrayId) -> &mut Array {
        while self.all.len() <= id.0 as usize {
            self.all.push(Array::new(Origin::New, None, Access::Write));
        }
        &mut self.all[id.0 as usize]
    }

    pub fn first_parameter(&self, id: ArrayId) -> usize {
        self.parameters.iter().position(|&parameter| parameter == Some(id)).expect("it is an argument")
    }

    pub fn wrote(&self, parameter: usize) -> bool {
        self.parameters[parameter].map(|id| &self.all[id.0 as usize]).is_some_and(|array| match &array.origin {
            Origin::Heap(heap) => heap.is_written() || heap.is_streamed_to,
            _ => array.is_written,
        })
    }

    fn resident(&self) -> impl Iterator<Item = &Array> {
        self.all.iter().filter(|array| matches!(array.origin, Origin::Resident { .. }))
    }

    pub fn resident_bytes(&self) -> u64 {
        self.resident().filter_map(|array| array.buffer.as_ref()).map(|buffer| buffer.device_bytes()).sum()
    }

    /// Whether an argument is a result that earlier work has spilled.
    pub fn takes_spilled(&self) -> bool {
        self.resident().filter_map(|array| array.buffer.as_ref()).any(|buffer| buffer.is_on_host())
    }

    pub fn wrote_resident(&self) -> bool {
        self.resident().any(|array| array.is_written)
    }

    /// What the buffers take that the job has made.
    pub fn own_bytes(&self) -> u64 {
        self.buffers().map(|(buffer, _)| buffer.device_bytes()).sum::<u64>() - self.resident_bytes()
    }

    /// Frees those, for a job whose operations have run.
    pub fn reset(&mut self) {
        self.all.truncate(self.lengths.len());
        self.copies.clear();
        for array in self.all.iter_mut().filter(|array| !matches!(array.origin, Origin::Resident { .. })) {
            (array.buffer, array.is_used, array.is_written) = (None, false, false);
            if let Origin::Heap(heap) = &mut array.origin {
                heap.reset();
            }
        }
    }

    pub fn buffers(&self) -> impl Iterator<Item = (&Arc<Buffer>, Access)> {
        let arrays = self.all.iter().filter_map(|array| Some((array.buffer.as_ref()?, array.access)));
        let aligned = self.all.iter().filter_map(|array| array.aligned.as_ref());
        arrays.chain(self.copies.iter().chain(aligned).map(|copy| (copy, Access::Write)))
    }

    /// The buffers that the job has made, of those that are left when it ends.
    pub fn new_buffers(&self) -> impl Iterator<Item = &Arc<Buffer>> {
        let made = self.all.iter().filter(|array| matches!(array.origin, Origin::New));
        made.filter_map(|array| array.buffer.as_ref()).chain(&self.copies)
    }

    pub fn written_buffers(&self) -> impl Iterator<Item = &Arc<Buffer>> {
        let arguments = self.all[..self.lengths.len()].iter().filter(|array| array.is_written);
        arguments.filter_map(|array| array.buffer.as_ref()).chain(self.new_buffers())
    }

    pub fn order(&self, timeline: &Timeline) -> Result<()> {
        self.buffers().try_for_each(|(buffer, access)| buffer.order(timeline, access))
    }
}
