//! Counts what moves through windows, and the memory that arrays take.

use cortado_ir::Loc;

use super::account::Event;
use super::memory::Holder;
use super::{Run, Surroundings};
use crate::pieces::{Window, WindowContents};
use crate::{ArrayId, Part, Touch};

impl<S: Surroundings> Run<'_, S> {
    pub(super) fn open(&mut self, id: ArrayId, window: Window, loc: Loc) {
        self.account.memory.take(id, Holder::Window(window.array), window.bytes(), loc);
        self.windows.insert(id, (WindowContents::new(window), loc));
    }

    pub(super) fn touch_window(&mut self, id: ArrayId, part: &Part, kind: Touch, loc: Loc) {
        let (contents, written_at) = self.windows.get_mut(&id).expect("the window is open");
        let window = contents.window.clone();
        let range = match part {
            Part::Bytes(range) => window.in_array(range),
            Part::Rows(rows) => self.surroundings.bytes_of_rows(window.array, rows.clone()),
        };
        if contents.takes_baseline(&range, kind) {
            let mask = (window.bytes() / window.element_bytes).div_ceil(8);
            self.account.memory.take(id, Holder::Window(window.array), 2 * window.bytes() + mask, loc);
        }
        for gap in contents.missing(&range, kind).iter() {
            self.account.add(Event::ToDevice, loc, gap.end - gap.start);
            contents.note_upload(gap);
        }
        contents.note_touch(&range, kind);
        *written_at = if kind == Touch::Read { *written_at } else { loc };
    }

    pub(super) fn close(&mut self, id: ArrayId) {
        let (contents, loc) = self.windows.remove(&id).expect("the window is open");
        self.account.memory.release(id);
        for (range, _) in contents.downloads() {
            self.account.add(Event::ToHost, loc, range.end - range.start);
            self.account.streamed_to_host += range.end - range.start;
            self.account.streamed_writes.entry(contents.window.array).or_default().add(range);
        }
    }

    pub(super) fn allocate(&mut self, id: ArrayId, bytes: u64, loc: Loc) {
        if self.cutting.is_some_and(|cutting| bytes >= cutting.spills_from) {
            self.account.memory.spilled = self.account.memory.spilled.max(bytes);
            self.account.add(Event::Spill, loc, bytes);
        } else {
            self.account.memory.take(id, Holder::Allocation, bytes, loc);
        }
    }

    /// Notes that an array is on the device whole.
    pub(super) fn hold_whole(&mut self, id: ArrayId, loc: Loc) {
        if self.is_on_heap(id) {
            self.account.memory.take(id, Holder::Argument(id), self.bytes_of(id), loc);
        }
    }
}
