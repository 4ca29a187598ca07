//! Gives a heap array the elements that a job wrote, and touches no other: other threads may be writing those.
//!
//! A range that the job is certain to have overwritten is copied as it is. For any other range that it may have
//! written, the job keeps a baseline, which is what the device held there beforehand, and only the elements that differ
//! from that are stored. One that was written with the value that it already had needs no store.

use std::ops::Range;
use std::sync::Arc;

use cortado_plan::ranges::Ranges;

use crate::changes::ChangeMask;
use crate::parallel_copy::Stores;
use crate::profile::Profile;
use crate::transfer::Sink;
use crate::{Activity, Buffer, Context, Direction, Error, HostArray, Result};

/// A heap array on the device.
pub struct DeviceCopy {
    pub(crate) buffer: Arc<Buffer>,
    /// What the job, or a stage before it, has overwritten. Elsewhere the heap may be newer, as other threads write it.
    pub(crate) newer: Ranges,
}

/// What a range held before the job first wrote it.
pub(crate) enum Baseline {
    OnHost(Vec<u8>),
    /// A kernel compares the contents with what the job has left, and sets a bit for each element that differs. The
    /// contents are `None` once that is queued.
    OnDevice {
        contents: Option<Arc<Buffer>>,
        mask: Arc<Buffer>,
    },
}

/// Where a job writes a heap array.
#[derive(Default)]
pub(crate) struct Writes {
    pub element_bytes: usize,
    pub overwritten: Ranges,
    pub baselines: Vec<(Range<u64>, Baseline)>,
}

pub(crate) struct WriteBack {
    /// Of the heap array, among the job's.
    pub index: usize,
    pub copy: Arc<DeviceCopy>,
    pub writes: Writes,
}

impl WriteBack {
    /// For a job that has run.
    pub fn run(&self, context: &Context, host: &mut dyn HostArray, profile: &mut Option<Box<Profile>>) -> Result<()> {
        if host.byte_len() as u64 != self.copy.buffer.bytes() {
            return Err(Error::Misuse("a heap array and its copy differ in size".into()));
        }
        let mut download = |range: Range<u64>, sink: Sink| {
            let activity = || Activity::copy(Direction::ToHost, range.end - range.start);
            let copy = || context.download_range(&self.copy.buffer, range.clone(), sink);
            Profile::time(profile, &context.memory.service.queue, activity, copy)
        };
        let width = self.writes.element_bytes;
        for (range, baseline) in &self.writes.baselines {
            let start = range.start as usize;
            match baseline {
                Baseline::OnHost(before) => download(range.clone(), &mut |at, now| {
                    ChangeMask::between(&before[at - start..][..now.len()], now, width).store(host, at, now, 0)
                })?,
                Baseline::OnDevice { mask, .. } => {
                    let mask = ChangeMask::download(context, mask, width)?;
                    for part in mask.changed_parts(range.clone()) {
                        download(part, &mut |at, now| mask.store(host, at, now, (at - start) / width))?;
                    }
                }
            }
        }
        for range in self.writes.overwritten.iter() {
            let stores = Stores::to_fill((range.end - range.start) as usize);
            download(range, &mut |at, now| host.copy_in(at, now, stores))?;
        }
        Ok(())
    }
}
