//! Finds the waits and fences that are missing around bulk copies and a warpgroup's products.

use std::collections::BTreeMap;

use super::Violation;

pub(super) const CHUNK_BYTES: usize = 16;

/// The last write to a chunk of shared memory.
#[derive(Clone, Copy, Default)]
enum Source {
    #[default]
    Nothing,
    /// With the fences that the thread had made by then.
    Thread {
        number: usize,
        fences: u32,
    },
    Bulk {
        counter: usize,
        phase: u32,
    },
}

#[derive(Clone, Copy, Default)]
struct Chunk {
    source: Source,
    /// The unfinished products that read it.
    readers: u32,
}

struct Counter {
    copies: u32,
    started: u32,
    /// The thread that made it, and its fences by then.
    maker: (usize, u32),
    /// The block's barriers before the last copy of each of the latest two phases, by parity.
    barriers: [u64; 2],
    /// For each thread, the phases that it has seen end.
    seen: Vec<u32>,
}

/// Counters go by their offsets in shared memory.
#[derive(Default)]
pub(super) struct Proxy {
    chunks: Vec<Chunk>,
    counters: BTreeMap<usize, Counter>,
    fences: Vec<u32>,
    barriers: u64,
}

pub(super) fn require(holds: bool, mistake: &'static str) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(Violation::Asynchronous(mistake)) }
}

impl Proxy {
    pub fn new(threads: usize, shared_bytes: usize) -> Proxy {
        let chunks = vec![Chunk::default(); shared_bytes.div_ceil(CHUNK_BYTES)];
        Proxy { chunks, fences: vec![0; threads], ..Proxy::default() }
    }

    pub fn pass_barrier(&mut self) {
        self.barriers += 1;
    }

    pub fn fence(&mut self, thread: usize) {
        self.fences[thread] += 1;
    }

    /// An ordinary read or write. A copy of a few bytes is a write when it starts, and again when it is awaited.
    pub fn access(&mut self, thread: usize, offset: usize, writes: bool) -> Result<(), Violation> {
        let Some(&chunk) = self.chunks.get(offset / CHUNK_BYTES) else { return Ok(()) };
        self.require_arrived(thread, chunk)?;
        if writes {
            self.write(offset, Source::Thread { number: thread, fences: self.fences[thread] })?;
        }
        Ok(())
    }

    fn write(&mut self, offset: usize, source: Source) -> Result<(), Violation> {
        let chunk = &mut self.chunks[offset / CHUNK_BYTES];
        chunk.source = source;
        require(chunk.readers == 0, "a factor is overwritten before its product has been awaited")
    }

    fn require_arrived(&self, thread: usize, chunk: Chunk) -> Result<(), Violation> {
        let Source::Bulk { counter, phase } = chunk.source else { return Ok(()) };
        require(self.counters[&counter].seen[thread] > phase, "a bulk copy has not been awaited")
    }

    pub fn start_reading(&mut self, thread: usize, offset: usize) -> Result<(), Violation> {
        let chunk = &mut self.chunks[offset / CHUNK_BYTES];
        chunk.readers += 1;
        let chunk = *chunk;
        match chunk.source {
            Source::Thread { number, fences } => require(self.fences[number] > fences, "a factor has not been fenced"),
            _ => self.require_arrived(thread, chunk),
        }
    }

    pub fn finish_reading(&mut self, offset: usize) {
        self.chunks[offset / CHUNK_BYTES].readers -= 1;
    }

    pub fn new_counter(&mut self, thread: usize, counter: usize, copies: u32) {
        let (maker, seen) = ((thread, self.fences[thread]), vec![0; self.fences.len()]);
        self.counters.insert(counter, Counter { copies, started: 0, maker, barriers: [0; 2], seen });
    }

    fn counter(&mut self, counter: usize) -> Result<&mut Counter, Violation> {
        self.counters.get_mut(&counter).ok_or(Violation::Asynchronous("a counter has not been made"))
    }

    pub fn copy(
        &mut self,
        thread: usize,
        counter: usize,
        offsets: impl Iterator<Item = usize>,
    ) -> Result<(), Violation> {
        let barriers = self.barriers;
        let own = self.counter(counter)?;
        let (phase, (maker, fences)) = (own.started / own.copies, own.maker);
        require(own.seen[thread] >= phase, "a counter's phase is begun before the last has been awaited")?;
        own.started += 1;
        own.barriers[phase as usize % 2] = barriers;
        require(self.fences[maker] > fences, "a new counter has not been fenced")?;
        for offset in offsets {
            self.require_arrived(thread, self.chunks[offset / CHUNK_BYTES])?;
            self.write(offset, Source::Bulk { counter, phase })?;
        }
        Ok(())
    }

    pub fn await_phase(&mut self, thread: usize, counter: usize, parity: u32) -> Result<(), Violation> {
        let barriers = self.barriers;
        let own = self.counter(counter)?;
        // Copies may finish at once, so the phase must be the last whose copies have all been started.
        let ended = own.started / own.copies;
        let is_over = ended > 0 && (ended - 1) % 2 == parity && own.barriers[parity as usize] < barriers;
        own.seen[thread] = ended;
        require(is_over, "a phase is awaited whose copies are not the last before a barrier")
    }

    /// A block's shared memory must outlast what is in flight.
    pub fn finish(&self) -> Result<(), Violation> {
        require(self.chunks.iter().all(|it| it.readers == 0), "a block ends before its products have been awaited")?;
        let is_awaited = |it: &Counter| it.seen.iter().any(|&phases| phases * it.copies == it.started);
        require(self.counters.values().all(is_awaited), "a block ends before its bulk copies have been awaited")
    }
}
