//! The arrays of one execution. Each reaches the device at its first use, so that one which a kernel overwrites
//! whole is neither uploaded nor zeroed.

use std::collections::BTreeMap;

use cortado_ir::Elem;
use smallvec::SmallVec;

use crate::pieces::Window;
use crate::plan::Access;
use crate::survey::Surveys;
use crate::views::{View, Views};
use crate::{Command, FAULT_RECORD_WORDS, LaunchArg, Stop, Survey};

/// The distinct argument arrays are numbered from 0, and the plan's allocations follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArrayId(pub u32);

/// What an execution has done to an array so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub elem: Elem,
    pub bytes: u64,
    /// Whether an argument's contents must be on the device. Final once a command or a read has named the array.
    pub needs_contents: bool,
    pub written: bool,
}

/// A register holds an array as its id plus one, as a view's handle, or as one of these.
const NULL: u64 = 0;
pub(crate) const FAULT_RECORD: u64 = u64::MAX;
pub(crate) const FAULT_FLAG: u64 = u64::MAX - 1;

/// Host code reads this much at a time, since each read waits for the device.
pub(crate) const PAGE_BYTES: u64 = 8192;
/// Kernels load and store up to this much at once.
pub const VECTOR_BYTES: u64 = 16;

pub(crate) fn handle(id: Option<ArrayId>) -> u64 {
    id.map_or(NULL, |id| u64::from(id.0) + 1)
}

/// An element as a register holds it.
pub(crate) fn element(elem: Elem, bytes: &[u8]) -> u64 {
    let mut raw = [0; 8];
    raw[..bytes.len()].copy_from_slice(bytes);
    elem.widen(u64::from_le_bytes(raw))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Unused,
    Discarded,
    OnDevice,
    Freed,
}

#[derive(Debug)]
struct Array {
    usage: Usage,
    phase: Phase,
    /// It starts undefined. Until a command needs it, what host code stores stays in the pages.
    is_scratch: bool,
    is_streamed: bool,
    /// For a window, the streamed array.
    parent: Option<ArrayId>,
    /// Copies of the parts that host code has read since a kernel last wrote it, by their offsets.
    pages: BTreeMap<u64, Vec<u8>>,
    /// By the offsets at which they start.
    surveys: BTreeMap<u64, Surveys>,
}

impl Array {
    fn new(elem: Elem, length: i64) -> Array {
        let bytes = length.max(0) as u64 * u64::from(elem.bytes());
        let usage = Usage { elem, bytes, needs_contents: false, written: false };
        let (pages, surveys) = Default::default();
        Array { usage, phase: Phase::Unused, is_scratch: false, is_streamed: false, parent: None, pages, surveys }
    }

    fn bytes(&self) -> u64 {
        self.usage.bytes
    }

    fn cached(&mut self, view: View, index: u64) -> Option<&mut [u8]> {
        let (offset, bytes) = (view.offset_of(index), view.elem.bytes() as usize);
        let start = (offset % PAGE_BYTES) as usize;
        self.pages.get_mut(&(offset - start as u64))?.get_mut(start..start + bytes)
    }
}

#[derive(Debug)]
pub(crate) struct Arrays {
    all: SmallVec<[Array; 6]>,
    arguments: usize,
    pub views: Views,
    /// The array whose page is being read, and the offset of that.
    awaited: Option<(ArrayId, u64)>,
}

impl Arrays {
    pub fn new(arguments: impl Iterator<Item = (Elem, i64)>) -> Arrays {
        let all: SmallVec<_> = arguments.map(|(elem, length)| Array::new(elem, length)).collect();
        Arrays { arguments: all.len(), all, views: Views::default(), awaited: None }
    }

    pub fn usage(&self, id: ArrayId) -> Usage {
        self.all[id.0 as usize].usage
    }

    /// By id.
    pub fn usages(&self) -> Vec<Usage> {
        self.all.iter().map(|array| array.usage).collect()
    }

    pub fn is_on_device(&self, id: ArrayId) -> bool {
        self.all[id.0 as usize].phase == Phase::OnDevice
    }

    pub fn whole(&self, array: ArrayId) -> View {
        let Usage { elem, bytes, .. } = self.usage(array);
        View { array, offset: 0, bytes, elem }
    }

    /// What a register's handle stands for, unless that is null or belongs to the runtime.
    pub fn view(&self, handle: u64) -> Option<View> {
        match handle {
            NULL | FAULT_RECORD | FAULT_FLAG => None,
            _ => self.views.get(handle).or_else(|| Some(self.whole(ArrayId(handle as u32 - 1)))),
        }
    }

    /// The array that a handle stands for all or part of.
    pub fn id(&self, handle: u64) -> Option<ArrayId> {
        self.view(handle).map(|view| view.array)
    }

    pub fn handle_of(&mut self, view: View) -> u64 {
        if view == self.whole(view.array) { handle(Some(view.array)) } else { self.views.handle(view) }
    }

    pub fn length(&self, handle: u64) -> i32 {
        match handle {
            FAULT_RECORD => FAULT_RECORD_WORDS as i32,
            FAULT_FLAG => 1,
            _ => self.view(handle).map_or(-1, |view| view.length()),
        }
    }

    pub fn create(&mut self, elem: Elem, length: i32, is_scratch: bool) -> u64 {
        handle(Some(self.add(Array { is_scratch, ..Array::new(elem, length.into()) })))
    }

    fn add(&mut self, array: Array) -> ArrayId {
        let slot = self.all.iter().position(|array| array.phase == Phase::Freed).unwrap_or(self.all.len());
        if slot == self.all.len() {
            self.all.push(array)
        } else {
            self.all[slot] = array
        }
        ArrayId(slot as u32)
    }

    pub fn stream(&mut self, id: ArrayId) {
        self.all[id.0 as usize].is_streamed = true;
    }

    pub fn is_streamed(&self, id: ArrayId) -> bool {
        self.all[id.0 as usize].is_streamed
    }

    pub fn stop_streaming(&mut self, id: ArrayId) {
        if std::mem::take(&mut self.all[id.0 as usize].is_streamed) {
            assert!(self.all.iter().all(|it| it.parent != Some(id)), "an array is used whole while it has a window");
        }
    }

    pub fn open_window(&mut self, window: &Window) -> ArrayId {
        let array = Array::new(self.usage(window.array).elem, (window.bytes() / window.element_bytes) as i64);
        self.add(Array { phase: Phase::OnDevice, parent: Some(window.array), ..array })
    }

    pub fn close_window(&mut self, id: ArrayId) {
        let array = &mut self.all[id.0 as usize];
        (array.phase, array.parent) = (Phase::Freed, None);
    }

    /// The streamed array if this is a window, and otherwise the same.
    pub fn owner(&self, id: ArrayId) -> ArrayId {
        self.all[id.0 as usize].parent.unwrap_or(id)
    }

    pub fn discard(&mut self, handle: u64) {
        if let Some(view) = self.view(handle)
            && let array = &mut self.all[view.array.0 as usize]
            && (array.phase, array.bytes()) == (Phase::Unused, view.bytes)
        {
            array.phase = Phase::Discarded;
        }
    }

    /// Whether the array has not been used yet, and its first use overwrites it.
    pub fn is_discarded(&self, id: ArrayId) -> bool {
        self.all[id.0 as usize].phase == Phase::Discarded
    }

    /// Makes an array ready for a command that accesses it so.
    fn prepare(&mut self, id: ArrayId, access: Access, commands: &mut Vec<Command>) -> &mut Array {
        let array = &mut self.all[id.0 as usize];
        if array.phase != Phase::OnDevice {
            let keeps_contents = array.phase == Phase::Unused || access.reads;
            if (id.0 as usize) < self.arguments {
                array.usage.needs_contents = keeps_contents;
            } else {
                commands.push(Command::Allocate { array: id, bytes: array.bytes() });
                if array.is_scratch {
                    let write =
                        |(&offset, bytes): (_, &Vec<u8>)| Command::Write { array: id, offset, bytes: bytes[..].into() };
                    commands.extend(array.pages.iter().map(write));
                } else if keeps_contents && array.bytes() > 0 {
                    commands.push(Command::Zero { array: id });
                }
            }
            array.phase = Phase::OnDevice;
        }
        array.usage.written |= access.writes;
        if access.writes {
            array.surveys.clear();
        }
        array
    }

    /// Readies an array that a launch reads. These go first, as the same array may also be a discarded output.
    pub fn prepare_input(&mut self, handle: u64, access: Access, commands: &mut Vec<Command>) {
        if let Some(id) = self.id(handle).filter(|_| access.reads) {
            self.prepare(id, access, commands);
        }
    }

    /// A kernel that needs only an array's length gets no address, so that the array need not move.
    pub fn address(&mut self, handle: u64, access: Access, commands: &mut Vec<Command>) -> LaunchArg {
        match (handle, self.view(handle)) {
            (FAULT_RECORD, _) => LaunchArg::FaultRecord,
            (FAULT_FLAG, _) => LaunchArg::FaultFlag,
            (_, Some(View { array, bytes: 0, .. })) if self.is_streamed(array) => LaunchArg::Word(0),
            (_, Some(View { array: id, offset, bytes, .. })) if access.reads || access.writes => {
                // A misaligned access would cost the process its device.
                assert!(bytes == 0 || offset.is_multiple_of(VECTOR_BYTES), "a kernel's view starts at byte {offset}");
                self.stop_streaming(id);
                let array = self.prepare(self.owner(id), access, commands);
                if access.writes {
                    array.pages.clear();
                }
                LaunchArg::Address(id, offset)
            }
            _ => LaunchArg::Word(0),
        }
    }

    /// The element, or the read that must come first.
    pub fn load(&mut self, view: View, index: u64, commands: &mut Vec<Command>) -> Result<u64, Stop> {
        let View { array: id, elem, .. } = view;
        let fresh = id.0 as usize >= self.arguments;
        let array = &mut self.all[id.0 as usize];
        if let Some(bytes) = array.cached(view, index) {
            return Ok(element(elem, bytes));
        }
        if fresh && array.phase == Phase::Unused {
            return Ok(0);
        }
        let offset = view.offset_of(index) / PAGE_BYTES * PAGE_BYTES;
        self.awaited = Some((id, offset));
        let array = self.prepare(id, Access { reads: true, writes: false }, commands);
        Err(Stop::Read { array: id, offset, bytes: (array.bytes() - offset).min(PAGE_BYTES) as u32 })
    }

    pub fn supply(&mut self, bytes: &[u8]) {
        if let Some((id, offset)) = self.awaited.take() {
            self.all[id.0 as usize].pages.insert(offset, bytes.to_vec());
        }
    }

    /// Makes an array ready to be surveyed, and gives what is known of it.
    pub fn surveys(&mut self, view: View, commands: &mut Vec<Command>) -> &Surveys {
        let array = self.prepare(view.array, Access { reads: true, writes: false }, commands);
        array.surveys.entry(view.offset).or_default()
    }

    pub fn supply_survey(&mut self, id: ArrayId, offset: u64, survey: Survey) {
        self.all[id.0 as usize].surveys.entry(offset).or_default().insert(survey);
    }

    pub fn store(&mut self, view: View, index: u64, value: u64, commands: &mut Vec<Command>) {
        let id = view.array;
        let array = &mut self.all[id.0 as usize];
        if array.is_scratch && array.phase == Phase::Unused {
            let offset = view.offset_of(index) / PAGE_BYTES * PAGE_BYTES;
            let size = (array.bytes() - offset).min(PAGE_BYTES) as usize;
            array.pages.entry(offset).or_insert_with(|| vec![0; size]);
            return array
                .cached(view, index)
                .into_iter()
                .for_each(|it| it.copy_from_slice(&value.to_le_bytes()[..it.len()]));
        }
        if id.0 as usize >= self.arguments && array.phase == Phase::Unused && array.bytes() <= PAGE_BYTES {
            array.pages.insert(0, vec![0; array.bytes() as usize]);
        }
        let array = self.prepare(id, Access { reads: false, writes: true }, commands);
        let element = &value.to_le_bytes()[..view.elem.bytes() as usize];
        if let Some(cached) = array.cached(view, index) {
            cached.copy_from_slice(element);
        }
        let at = view.offset_of(index);
        match commands.last_mut() {
            Some(Command::Write { array, offset, bytes } | Command::Put { array, offset, bytes })
                if *array == id && *offset + bytes.len() as u64 == at =>
            {
                bytes.extend_from_slice(element);
            }
            _ if array.is_streamed => commands.push(Command::Put { array: id, offset: at, bytes: element.into() }),
            _ => commands.push(Command::Write { array: id, offset: at, bytes: SmallVec::from_slice(element) }),
        }
    }

    /// Puts a returned allocation on the device, even if nothing has touched it.
    pub fn keep(&mut self, id: ArrayId, commands: &mut Vec<Command>) {
        if id.0 as usize >= self.arguments {
            self.prepare(id, Access::default(), commands);
        }
    }

    pub fn free_unless(&mut self, held: &[Option<ArrayId>], commands: &mut Vec<Command>) {
        for (slot, array) in self.all.iter_mut().enumerate().skip(self.arguments) {
            let id = ArrayId(slot as u32);
            if array.phase != Phase::Freed && array.parent.is_none() && !held.contains(&Some(id)) {
                if array.phase == Phase::OnDevice {
                    commands.push(Command::Free { array: id });
                }
                array.phase = Phase::Freed;
            }
        }
    }
}
