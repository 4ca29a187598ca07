//! When a job goes over to pieces: before its first command if its arrays call for it, or when others hold the memory.

use std::ops::Range;
use std::sync::Arc;

use cortado_ir::Reason;
use cortado_plan::dry_run::{Argument, Home, Surroundings, Work};
use cortado_plan::pieces::{self, Course, Cut};
use cortado_plan::{ArrayId, Launch};

use super::Pieces;
use super::conveyor::Conveyor;
use super::homes::Homes;
use crate::job::arrays::Origin;
use crate::job::{Caller, Contents, Halt, Issuer, Job, Step};
use crate::{Card, Error, HostArray, Result, Stores};

/// The caller first waits for the stream, collects garbage and moves unread results to the heap.
const SETBACKS_BEFORE_PIECES: u32 = 3;

/// How far a job has got with deciding.
#[derive(Default)]
pub(in crate::job) struct Division {
    is_decided: bool,
    /// Why the work fits neither whole nor in pieces.
    too_large: Option<String>,
    /// How often the job has stopped for lack of memory.
    setbacks: u32,
    /// Whether it has waited for its pieces since it last got through a command.
    pub has_settled: bool,
}

struct Lookout<'a, 'h> {
    issuer: &'a Issuer,
    caller: &'a Caller<'h>,
}

impl Lookout<'_, '_> {
    fn host(&self, array: ArrayId) -> impl HostArray {
        let Origin::Heap(heap) = &self.issuer.arrays.all[array.0 as usize].origin else {
            unreachable!("a dry run looks only at the heap")
        };
        self.issuer.source(heap.index, self.caller)
    }
}

impl Surroundings for Lookout<'_, '_> {
    type Error = Error;

    fn card(&self) -> Card {
        crate::card(&self.issuer.stream.context)
    }

    fn memory_limit(&self) -> u64 {
        self.issuer.stream.context.memory.limit()
    }

    fn read(&self, array: ArrayId, offset: u64, into: &mut [u8]) -> Result<()> {
        self.host(array).copy_out(offset as usize, into, Stores::Cached)
    }

    fn bytes_of_rows(&self, array: ArrayId, rows: Range<u64>) -> Range<u64> {
        self.host(array).bytes_of_rows(rows)
    }

    fn misfit(&self, _: &Launch) -> Result<Option<(Reason, String)>> {
        // `prepare_to_commit` finds out, where that matters.
        Ok(None)
    }
}

impl Job {
    /// For a job that has issued nothing. It may start afresh, in pieces.
    #[inline]
    pub(in crate::job) fn divide(&mut self, caller: &Caller) -> Step {
        let arrays = &self.issuer.arrays;
        if self.division.is_decided || arrays.heap_bytes == 0 {
            return Ok(());
        }
        let room = self.issuer.stream.context.memory.limit().saturating_sub(arrays.resident_bytes());
        if pieces::is_worth_deciding(arrays.heap_bytes, room) {
            self.decide(room, caller)?;
        }
        self.division.is_decided = true;
        Ok(())
    }

    fn decide(&mut self, room: u64, caller: &Caller) -> Step {
        caller.may_wait()?;
        let course = self.issuer.course(&self.plan, room, caller)?;
        if self.issuer.arrays.on_heap().any(|(_, heap)| heap.awaits_write_back()) {
            // Windows come from the heap. The caller answers a lack of memory by waiting for the stream's write-backs.
            let memory = &self.issuer.stream.context.memory;
            let lack = Error::OutOfMemory { requested: 0, in_use: memory.in_use(), limit: memory.limit() };
            return match course {
                Course::InPieces(cut) if !cut.is_optional => Err(lack.into()),
                _ => Ok(()),
            };
        }
        match course {
            Course::Whole => {}
            Course::TooLarge(reason) => self.division.too_large = Some(reason),
            Course::InPieces(cut) => self.start_in_pieces(&cut, caller)?,
        }
        Ok(())
    }

    fn start_in_pieces(&mut self, cut: &Cut, caller: &Caller) -> Step {
        let issuer = &mut self.issuer;
        issuer.confirm(caller)?;
        let holds = !cut.account.cannot_fail() || issuer.has_doubtful_argument()?;
        let needed = cut.account.memory.spilled + if holds { cut.account.streamed_write_bytes() } else { 0 };
        if let Some(available) = available_host_bytes(needed).filter(|&available| available < needed) {
            return Err(Halt::Failed(Error::TooLarge(format!(
                "out of host memory: the work runs in pieces, and {needed} bytes of what it writes must stay on the \
                 host until it has ended, with {available} bytes available"
            ))));
        }
        if !holds {
            issuer.prepare_to_commit(cut, caller)?;
        }
        let conveyor = Conveyor::new(issuer.stream.clone(), cut.cutting.piece)?;
        issuer.start_again(cut.plan.clone())?;
        issuer.execution.cut(cut.cutting);
        let (homes, (windows, closed)) = (Homes::new(holds), Default::default());
        issuer.pieces =
            Some(Box::new(Pieces { cutting: cut.cutting, conveyor, homes, windows, closed, overflows: false }));
        (self.commands, self.next_command, self.stop, self.stretches) = Default::default();
        Ok(())
    }

    /// For a job that has run out of memory. Says whether to try again at once.
    pub(in crate::job) fn relieve(&mut self, caller: &Caller) -> Step<bool> {
        let Some(pieces) = &mut self.issuer.pieces else { return Ok(false) };
        if !std::mem::replace(&mut self.division.has_settled, true) {
            self.issuer.settle(caller)?;
            return Ok(true);
        }
        // To fail now would leave the heap half written.
        Ok(pieces.homes.has_changed_heap && !std::mem::replace(&mut pieces.overflows, true))
    }

    /// The failure to report for a lack of memory.
    pub(in crate::job) fn explained(&self, lack: Error) -> Error {
        self.division.too_large.as_ref().map_or(lack.clone(), |reason| Error::TooLarge(format!("{lack}; {reason}")))
    }

    /// For a job whose caller has tried to find it `requested` bytes. If it has had no effect so far, it may start
    /// again in what others leave it. The lack `is_of_card` if the limit had room.
    pub(in crate::job) fn make_do(&mut self, requested: u64, is_of_card: bool, caller: &Caller) -> Step {
        self.division.setbacks += u32::from(self.division.is_decided);
        let (arrays, memory) = (&self.issuer.arrays, &self.issuer.stream.context.memory);
        let has_changed_heap = self.issuer.pieces.as_ref().is_some_and(|it| it.homes.has_changed_heap);
        let (free, own) = (memory.limit().saturating_sub(memory.in_use()), arrays.own_bytes());
        if self.division.setbacks < SETBACKS_BEFORE_PIECES
            || has_changed_heap
            || arrays.wrote_resident()
            || arrays.heap_bytes == 0
            || self.replay.is_some()
        {
            return Ok(());
        }
        let room = if is_of_card { own + requested / 2 } else { own + free };
        if (is_of_card || free < requested)
            && let Course::InPieces(cut) = self.issuer.course(&self.plan, room, caller)?
            && !cut.is_optional
        {
            self.start_in_pieces(&cut, caller)?;
        }
        Ok(())
    }
}

impl Issuer {
    fn course(&self, plan: &Arc<cortado_plan::Plan>, room: u64, caller: &Caller) -> Result<Course> {
        let home = |origin: &Origin| if matches!(origin, Origin::Heap(_)) { Home::Heap } else { Home::Device };
        let arrays = self.arrays.lengths.iter().zip(&self.arrays.all);
        let arguments: Vec<_> = arrays.map(|(&length, array)| Argument { length, home: home(&array.origin) }).collect();
        let (scalars, surroundings) = (&self.scalars(), &Lookout { issuer: self, caller });
        pieces::decide(
            &Work { plan, scalars, parameters: &self.arrays.parameters, arguments: &arguments, surroundings },
            room,
        )
    }

    /// Whether a resident argument has been left invalid by earlier work, for which this may yet be skipped.
    fn has_doubtful_argument(&mut self) -> Result<bool> {
        for at in 0..self.arrays.lengths.len() {
            let array = &self.arrays.all[at];
            match (&array.origin, array.buffer.as_ref().and_then(|buffer| buffer.pending_writer())) {
                (Origin::Resident { contents: Contents::Poisoned, .. }, _) => return Ok(true),
                (Origin::Resident { contents: Contents::Pending, .. }, Some(writer)) => {
                    self.drain()?;
                    if writer.has_happened() {
                        return Ok(true);
                    }
                }
                _ => {}
            }
        }
        Ok(false)
    }

    /// Does beforehand what could fail a job whose code cannot.
    fn prepare_to_commit(&mut self, cut: &Cut, caller: &Caller) -> Step {
        for (id, shared_bytes) in cut.account.shared_memory() {
            let kernel = self.kernel(&cut.plan, id, caller)?;
            crate::job::dry_run::require_shared_memory(&self.stream.context, &*kernel, shared_bytes)?;
        }
        // A mapped file that has been truncated lacks its last byte.
        for (_, heap) in self.arrays.on_heap().filter(|(_, heap)| heap.bytes > 0) {
            let (host, bytes) = (self.source(heap.index, caller), heap.element_bytes());
            host.copy_out(heap.bytes as usize - bytes, &mut [0; 8][..bytes], Stores::Cached)?;
        }
        Ok(())
    }
}

/// What the system could give without swapping, if it says. Asking takes longer than a small amount is worth.
fn available_host_bytes(needed: u64) -> Option<u64> {
    let text = (needed > 64 << 20).then(|| std::fs::read_to_string("/proc/meminfo").ok())??;
    let line = text.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    Some(line.trim().strip_suffix("kB")?.trim().parse::<u64>().ok()? << 10)
}
