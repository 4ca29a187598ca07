//! Runs the commands that open, fill and close windows, and those of host code on streamed arrays.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use cortado_plan::pieces::{Window, WindowContents};
use cortado_plan::{ArrayId, Part, Touch};

use super::Pieces;
use super::conveyor::{Conveyor, Parcel, Porter};
use super::homes::Home;
use crate::job::{Caller, Halt, Issuer, Step};
use crate::staging::Pinned;
use crate::{Buffer, HostArray, Result};

/// One piece is on its way down, and one is with the kernels, while the next goes up.
const PIECES_IN_FLIGHT: u64 = 2;

pub(super) struct OpenWindow {
    contents: WindowContents,
    /// All of it, but for the range.
    parcel: Parcel,
    /// With the mask that it will be compared into.
    baseline: Option<[Arc<Buffer>; 2]>,
}

/// The windows that have been closed and may still take memory: the stream's ticket and the conveyor's position after
/// each, and its bytes.
#[derive(Default)]
pub(super) struct Closed(VecDeque<(u64, u64, u64)>);

impl Issuer {
    fn cut(&mut self) -> &mut Pieces {
        self.pieces.as_mut().expect("the job is in pieces")
    }

    fn conveying<T>(
        &mut self,
        caller: &Caller,
        act: impl FnOnce(&mut Conveyor, &mut Porter) -> Result<T>,
    ) -> Result<T> {
        let Pieces { conveyor, homes, .. } = &mut **self.pieces.as_mut().expect("the job is in pieces");
        act(conveyor, &mut Porter { homes, profile: &mut self.profile, caller })
    }

    fn home(&mut self, id: ArrayId) -> Home {
        let element_bytes = self.execution.usage(id).elem.bytes() as usize;
        Home { index: self.heap(id).index, element_bytes }
    }

    pub(in crate::job) fn open(&mut self, id: ArrayId, window: &Window, caller: &Caller) -> Step {
        let most = PIECES_IN_FLIGHT * self.cut().cutting.piece;
        while self.cut().closed.0.iter().map(|it| it.2).sum::<u64>() > most + most / 4 {
            let (ticket, position, _) = self.cut().closed.0.pop_front().expect("there are some");
            self.conveying(caller, |conveyor, porter| conveyor.deliver_up_to(position, porter))?;
            self.stream.timeline.finish(ticket)?;
        }
        // The rest of the work is in vain after a fault, or once the executor is closed.
        self.pause(caller)?;
        let buffer = match self.cut().overflows {
            true => self.buffer_on_host(window.bytes())?,
            false => self.cut().conveyor.allocate(window.bytes())?,
        };
        self.arrays.get(id).buffer = Some(buffer.clone());
        let parcel = Parcel { home: self.home(window.array), range: 0..0, buffer, start: window.start(), mask: None };
        let contents = WindowContents::new(window.clone());
        self.cut().windows.insert(id, OpenWindow { contents, parcel, baseline: None });
        Ok(())
    }

    pub(in crate::job) fn is_window(&self, id: ArrayId) -> bool {
        self.pieces.as_ref().is_some_and(|pieces| pieces.windows.contains_key(&id))
    }

    fn window(&mut self, id: ArrayId) -> &mut OpenWindow {
        self.cut().windows.get_mut(&id).expect("the window is open")
    }

    pub(in crate::job) fn touch_window(&mut self, id: ArrayId, part: Part, kind: Touch, caller: &Caller) -> Step {
        let parcel = self.window(id).parcel.clone();
        let range = match part {
            Part::Bytes(range) => self.window(id).contents.window.in_array(&range),
            Part::Rows(rows) => self.source(parcel.home.index, caller).bytes_of_rows(rows),
        };
        for gap in self.window(id).contents.missing(&range, kind).iter() {
            let parcel = Parcel { range: gap.clone(), ..parcel.clone() };
            self.conveying(caller, |conveyor, porter| conveyor.send(&parcel, porter))?;
            self.window(id).contents.note_upload(gap);
        }
        if self.window(id).contents.takes_baseline(&range, kind) {
            let Parcel { buffer, home, .. } = parcel;
            self.window(id).baseline = Some(self.baseline_on_device(&buffer, 0..buffer.bytes(), home.element_bytes)?);
        }
        self.window(id).contents.note_touch(&range, kind);
        Ok(())
    }

    pub(in crate::job) fn close(&mut self, id: ArrayId, caller: &Caller) -> Step {
        let OpenWindow { contents, parcel, baseline } = self.cut().windows.remove(&id).ok_or_else(Halt::unallocated)?;
        self.retained.extend(self.arrays.get(id).buffer.take().map(|buffer| buffer as _));
        if let Some([before, mask]) = &baseline {
            // SAFETY: the next ticket retains the window, which is as long as its baseline.
            unsafe { self.compare(parcel.buffer.address(), before, mask, parcel.home.element_bytes, caller)? };
        }
        let retained = std::mem::take(&mut self.retained);
        let ticket = self.stream.timeline.seal(retained, std::mem::replace(&mut self.unsealed, 1) + 1)?;
        for (range, is_compared) in contents.downloads() {
            self.heap(contents.window.array).is_streamed_to = true;
            let mask = baseline.as_ref().filter(|_| is_compared).map(|[_, mask]| mask.clone());
            let parcel = Parcel { range, mask, ..parcel.clone() };
            self.conveying(caller, |conveyor, porter| conveyor.fetch(&parcel, ticket, porter))?;
        }
        let pieces = self.cut();
        pieces.closed.0.push_back((ticket, pieces.conveyor.position(), parcel.buffer.bytes()));
        Ok(())
    }

    pub(in crate::job) fn put(&mut self, id: ArrayId, offset: u64, bytes: &[u8], caller: &Caller) -> Step {
        self.await_writes(id, &(offset..offset + bytes.len() as u64), caller)?;
        let home = self.home(id);
        self.heap(id).is_streamed_to = true;
        Ok(self.cut().homes.store(home, offset as usize, bytes, None, caller)?)
    }

    /// Waits until the array's [`Issuer::source`] has all that has been written to a range through windows.
    pub(in crate::job) fn await_writes(&mut self, id: ArrayId, range: &Range<u64>, caller: &Caller) -> Result<()> {
        if !self.heap(id).is_streamed_to {
            return Ok(());
        }
        let index = self.heap(id).index;
        self.conveying(caller, |conveyor, porter| conveyor.await_writes(index, range, porter))
    }

    /// Waits for the pieces in flight, which frees their memory.
    pub(super) fn settle(&mut self, caller: &Caller) -> Result<()> {
        self.conveying(caller, Conveyor::settle)?;
        self.cut().closed.0.clear();
        self.drain()
    }

    /// Nothing but the loss of the device can fail the job after this.
    pub(in crate::job) fn finish_pieces(&mut self, caller: &Caller) -> Step {
        if self.pieces.is_some() {
            self.settle(caller)?;
            self.confirm(caller)?;
            self.stream.context.check_wanted()?;
            self.cut().homes.commit(caller)?;
        }
        Ok(())
    }

    /// Whether an allocation of the plan goes in the host's memory. A stage that takes such an array may need its like.
    pub(in crate::job) fn spills(&self, bytes: u64) -> bool {
        self.pieces.as_ref().is_some_and(|pieces| bytes >= pieces.cutting.spills_from)
            || (!self.stream.context.memory.has_room_to_spare(bytes) && self.arrays.takes_spilled())
    }

    /// Whether every new buffer does.
    pub(in crate::job) fn overflows(&self) -> bool {
        self.pieces.as_ref().is_some_and(|pieces| pieces.overflows)
    }

    pub(in crate::job) fn buffer_on_host(&self, bytes: u64) -> Result<Arc<Buffer>> {
        Ok(Buffer::on_host(Pinned::new(&self.stream.context, bytes.max(1) as usize)?, bytes))
    }
}
