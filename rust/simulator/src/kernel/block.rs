//! A block's threads, and how they meet at barriers and shuffles.

use super::code::{Code, Step};
use super::grid::Watcher;
use super::memory::{GARBAGE, Spaces};
use super::thread::{State, Thread};
use super::{Launch, Violation, scrambled, volume};

pub(super) const WARP: usize = 32;

pub(super) enum Progress {
    Finished,
    Polling,
}

pub(super) struct Block {
    threads: Vec<Thread>,
    shared: Vec<u8>,
    warp_order: Vec<usize>,
    lane_order: Vec<usize>,
    /// For a grid's kernel.
    watcher: Option<Watcher>,
}

fn coordinates(number: u64, sizes: [u32; 3]) -> [u64; 3] {
    let [x, y, _] = sizes.map(u64::from);
    [number % x, number / x % y, number / x / y]
}

fn order(count: usize) -> Vec<usize> {
    scrambled(count as u64).map(|number| number as usize).collect()
}

impl Block {
    pub fn new(launch: &Launch) -> Block {
        let size = launch.shape.block;
        let threads: Vec<_> = (0..volume(size)).map(|number| Thread::new(launch, coordinates(number, size))).collect();
        Block {
            shared: vec![0; launch.shared_bytes as usize],
            warp_order: order(threads.len().div_ceil(WARP)),
            lane_order: order(WARP),
            threads,
            watcher: (!launch.code.grid_steps.is_empty()).then(Watcher::default),
        }
    }

    /// Makes this the block of that number. Blocks are reused, since a value is always set before it is read.
    pub fn start(mut self, number: u64, launch: &Launch) -> Block {
        let index = coordinates(number, launch.shape.grid);
        for (thread, number) in self.threads.iter_mut().zip(number * volume(launch.shape.block)..) {
            thread.start(index, number as u32);
        }
        self.shared.fill(GARBAGE);
        self.watcher.iter_mut().for_each(|watcher| watcher.start(self.threads.len(), self.shared.len()));
        self
    }

    /// Runs each warp as far as it can go alone, so that a missing barrier shows.
    pub fn take_turn(&mut self, launch: &mut Launch, polls: u32) -> Result<Progress, Violation> {
        loop {
            let mut polling = false;
            for &number in &self.warp_order {
                let warp = self.threads.chunks_mut(WARP).nth(number).unwrap_or_default();
                let mut spaces = Spaces { global: &mut launch.memory, shared: &mut self.shared };
                loop {
                    for &lane in &self.lane_order {
                        if let Some(thread) = warp.get_mut(lane).filter(|thread| thread.state == State::Ready) {
                            thread.run(&launch.code, &mut spaces, polls)?;
                            while let (State::AtGridStep, Some(watcher)) = (thread.state, &mut self.watcher) {
                                watcher.attend(&launch.code, number * WARP + lane, thread, &mut spaces)?;
                                if thread.state == State::Ready {
                                    thread.run(&launch.code, &mut spaces, polls)?;
                                }
                            }
                        }
                    }
                    let unfinished = warp.iter().any(|thread| thread.state == State::Ready);
                    polling |= unfinished;
                    if unfinished || !warp.iter().any(|thread| thread.state == State::AtWarpOperation) {
                        break;
                    }
                    match &mut self.watcher {
                        Some(watcher) => watcher.meet(&launch.code, number * WARP, warp, &mut spaces)?,
                        None => exchange(warp, &launch.code)?,
                    }
                }
            }
            if polling {
                return Ok(Progress::Polling);
            }
            if self.threads.iter().all(|thread| thread.state == State::Finished) {
                self.watcher.iter().try_for_each(Watcher::finish)?;
                return Ok(Progress::Finished);
            }
            if let Some(watcher) = &mut self.watcher {
                watcher.release(&launch.code, &mut self.threads)?;
                continue;
            }
            if !together(&self.threads) {
                return Err(Violation::DivergentBarrier);
            }
            self.threads.iter_mut().for_each(|thread| thread.state = State::Ready);
        }
    }
}

fn together(threads: &[Thread]) -> bool {
    threads.iter().all(|thread| thread.next == threads[0].next)
}

/// Performs the shuffle, the ballot or the barrier at which a whole warp is waiting.
fn exchange(warp: &mut [Thread], code: &Code) -> Result<(), Violation> {
    if warp.len() < WARP || !together(warp) {
        return Err(Violation::DivergentShuffle);
    }
    if let Step::WarpBarrier = code.steps[warp[0].next - 1] {
        warp.iter_mut().for_each(|lane| lane.state = State::Ready);
        return Ok(());
    }
    if let Step::Ballot { to, condition } = code.steps[warp[0].next - 1] {
        let votes = warp.iter().enumerate().map(|(lane, it)| it.registers[condition as usize] << lane).sum();
        warp.iter_mut().for_each(|lane| (lane.registers[to as usize], lane.state) = (votes, State::Ready));
        return Ok(());
    }
    let ([result, number, source], is_relative) = code.shuffle_before(warp[0].next);
    for lane in 0..WARP {
        let origin = if is_relative { lane } else { 0 };
        let source = warp.get(origin + warp[lane].registers[source] as usize).unwrap_or(&warp[lane]);
        warp[lane].registers[result] = source.registers[number];
        warp[lane].state = State::Ready;
    }
    Ok(())
}
