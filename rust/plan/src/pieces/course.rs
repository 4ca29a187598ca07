//! Decides from dry runs whether some work runs whole or in pieces, and of what size.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Cutting;
use crate::Plan;
use crate::dry_run::{Account, Budget, Ending, Surroundings, Work};

/// Less takes about a millisecond to move, which pieces could hardly shorten.
const LEAST_PIPELINED_BYTES: u64 = 64 << 20;
/// Work whose heap arrays take less than this share of the memory is taken to fit.
const SHARES_OF_MEMORY: u64 = 16;
/// Nothing overlaps the first upload and the last download, and each piece costs the host tens of microseconds.
const PIECE_BYTES: u64 = 32 << 20;
const LEAST_PIECE_BYTES: u64 = 256;
/// A few pieces are in flight, and some of their windows have baselines.
const PIECES_IN_MEMORY: u64 = 8;
const MAX_ATTEMPTS: usize = 12;

/// What the link carries each way, and what the host's threads copy to and from pinned memory in all.
const LINK_BYTES_PER_SECOND: f64 = 45e9;
const HOST_BYTES_PER_SECOND: f64 = 65e9;
/// Pieces take a second compilation, so they must be expected to take less than this share of the time.
const CLEAR_GAIN: f64 = 0.9;

/// Forced pieces grow until a test of them is quick.
const MAX_FORCED_OPERATIONS: u64 = 200;

static FORCED_PIECE_BYTES: AtomicU64 = AtomicU64::new(0);

pub enum Course {
    Whole,
    InPieces(Box<Cut>),
    /// It fits neither way, for this reason.
    TooLarge(String),
}

pub struct Cut {
    pub plan: Arc<Plan>,
    pub cutting: Cutting,
    /// Whether the work would have fitted whole.
    pub is_optional: bool,
    pub account: Account,
}

/// For tests: has all later work in the process run in pieces of about this size, if it is not zero. If it is odd, inner
/// loops are cut too.
pub fn force(piece_bytes: u64) {
    FORCED_PIECE_BYTES.store(piece_bytes, Ordering::Relaxed);
}

/// False if [`decide`] is certain to leave the work whole.
#[inline]
pub fn is_worth_deciding(heap_bytes: u64, room: u64) -> bool {
    heap_bytes > (room / SHARES_OF_MEMORY).min(LEAST_PIPELINED_BYTES - 1)
        || (heap_bytes > 0 && FORCED_PIECE_BYTES.load(Ordering::Relaxed) > 0)
}

/// `room` is the device memory that the work may take, besides that of its resident arguments.
pub fn decide<S: Surroundings>(work: &Work<S>, room: u64) -> Result<Course, S::Error> {
    let heap_bytes = work.heap_bytes();
    if !is_worth_deciding(heap_bytes, room) {
        return Ok(Course::Whole);
    }
    if let Some(cut) = forced(work, room)? {
        return Ok(Course::InPieces(cut));
    }
    let may_not_fit = heap_bytes > room / SHARES_OF_MEMORY;
    let whole = work.follow(work.plan, None, Budget { bytes: room, is_brief: !may_not_fit })?;
    // What a dry run has not seen may use any of the arrays.
    let unseen = if whole.is_complete() { 0 } else { heap_bytes.saturating_sub(whole.memory.of_arguments) };
    match whole.ending {
        Ending::OutOfMemory => fitted(work, room, Some(&whole)),
        _ if whole.ending.is_failure() => Ok(Course::Whole),
        _ if whole.memory.peak + unseen > room => fitted(work, room, None),
        _ if heap_bytes >= LEAST_PIPELINED_BYTES && whole.is_complete() => pipelined(work, room, &whole),
        _ => Ok(Course::Whole),
    }
}

fn forced<S: Surroundings>(work: &Work<S>, room: u64) -> Result<Option<Box<Cut>>, S::Error> {
    let bytes = FORCED_PIECE_BYTES.load(Ordering::Relaxed);
    let Some(twin) = (bytes > 0).then(|| work.plan.twin.get()).flatten() else { return Ok(None) };
    let twin = if bytes.is_multiple_of(2) { twin } else { twin.twin.get().unwrap_or(twin) };
    for piece in [1, 8, 64].map(|factor| bytes.saturating_mul(factor)) {
        let cut = attempt(work, twin, Cutting { most: piece.saturating_mul(2), ..cutting(piece, room) }, room)?;
        if cut.account.ending != Ending::OutOfMemory && cut.account.operations() <= MAX_FORCED_OPERATIONS {
            return Ok(Some(cut));
        }
    }
    Ok(None)
}

fn attempt<S: Surroundings>(
    work: &Work<S>,
    twin: &Arc<Plan>,
    cutting: Cutting,
    room: u64,
) -> Result<Box<Cut>, S::Error> {
    let account = work.follow(twin, Some(cutting), Budget { bytes: room, is_brief: false })?;
    Ok(Box::new(Cut { plan: twin.clone(), cutting, is_optional: false, account }))
}

/// A window may need a baseline and a mask beside it.
fn cutting(piece: u64, room: u64) -> Cutting {
    Cutting { piece, most: room / 5 * 2, streams_above: piece / 4, spills_from: u64::MAX }
}

/// Makes the pieces smaller, spills the largest allocation or cuts inner loops, until the work fits. If the `whole` work
/// is given, it is certain not to fit.
fn fitted<S: Surroundings>(work: &Work<S>, room: u64, whole: Option<&Account>) -> Result<Course, S::Error> {
    let first = cutting((room / PIECES_IN_MEMORY).clamp(LEAST_PIECE_BYTES, PIECE_BYTES), room);
    let mut reason = whole.map(|whole| whole.memory.obstacle(work, work.plan));
    let (mut twin, mut cutting, mut before) = (work.plan.twin.get(), first, None);
    for _ in 0..MAX_ATTEMPTS {
        let Some(plan) = twin else { break };
        let cut = attempt(work, plan, cutting, room)?;
        let memory = &cut.account.memory;
        if cut.account.ending != Ending::OutOfMemory {
            // Spilling is for arrays that heap data flows through, and is no way around the limit for other work.
            if memory.spilled > 0 && cut.account.is_complete() && cut.account.pieces() < 2 {
                break;
            }
            return Ok(Course::InPieces(cut));
        }
        reason = reason.map(|_| memory.obstacle(work, plan));
        let (largest, is_allocated) = memory.largest();
        let is_as_before = before.replace(largest) == Some(largest);
        if is_allocated && (is_as_before || largest > PIECES_IN_MEMORY * cutting.piece) {
            cutting.spills_from = largest;
        } else if cutting.piece > LEAST_PIECE_BYTES && !(is_as_before && largest > cutting.most) {
            let piece = (cutting.piece / 4).max(LEAST_PIECE_BYTES);
            cutting = Cutting { piece, streams_above: piece / 4, ..cutting };
        } else {
            (twin, cutting, before) = (plan.twin.get(), Cutting { spills_from: cutting.spills_from, ..first }, None);
        }
    }
    Ok(reason.map_or(Course::Whole, Course::TooLarge))
}

/// Work that fits runs in pieces if that is faster. Holding its writes would cost more than the overlap gains.
fn pipelined<S: Surroundings>(work: &Work<S>, room: u64, whole: &Account) -> Result<Course, S::Error> {
    let (up, down) = (whole.bytes_to_device() as f64, whole.bytes_to_host() as f64);
    let wanted = CLEAR_GAIN * ((up + down) / LINK_BYTES_PER_SECOND + whole.kernel_seconds);
    if overlapped_seconds(whole, down) > wanted {
        return Ok(Course::Whole);
    }
    let piece = (room / PIECES_IN_MEMORY).min((up + down) as u64 / 16).clamp(LEAST_PIECE_BYTES, PIECE_BYTES);
    let Some(twin) = work.plan.twin.get() else { return Ok(Course::Whole) };
    let cut = attempt(work, twin, cutting(piece, room), room)?;
    let account = &cut.account;
    let (streamed, pieces) = (account.streamed_to_host as f64, account.pieces().max(1) as f64);
    let in_turn = (account.bytes_to_device() as f64 + streamed) / LINK_BYTES_PER_SECOND + account.kernel_seconds;
    let overlapped = overlapped_seconds(account, streamed);
    let afterwards = (account.bytes_to_host() as f64 - streamed) / LINK_BYTES_PER_SECOND;
    let is_faster = overlapped + (in_turn - overlapped) / pieces + afterwards < wanted;
    let is_safe = account.is_complete() && (streamed == 0.0 || account.cannot_fail());
    Ok(if is_faster && is_safe { Course::InPieces(Box::new(Cut { is_optional: true, ..*cut })) } else { Course::Whole })
}

/// The time of the busiest of the link's two directions, the host's copying and the kernels.
fn overlapped_seconds(account: &Account, down: f64) -> f64 {
    let up = account.bytes_to_device() as f64;
    (up.max(down) / LINK_BYTES_PER_SECOND).max((up + down) / HOST_BYTES_PER_SECOND).max(account.kernel_seconds)
}
