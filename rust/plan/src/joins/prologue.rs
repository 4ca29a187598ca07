//! A launch of one block that fills a short array, such as a normalisation, can be repeated by every block of the
//! launches that read that array. They keep it in shared memory, and one of them also stores it.

use cortado_ir::DEFAULT_SHARED_BYTES;

use super::member::{Member, Use};
use crate::Plan;

/// Of each array that it uses.
const MAX_BYTES: i64 = 16 << 10;
/// A few times what a large card holds at once, since each block waits for its own.
const MAX_BLOCKS: u64 = 1024;

#[derive(Clone, Debug)]
pub struct Prologue {
    pub output: Use,
}

impl Prologue {
    pub fn of(plan: &Plan, member: &Member) -> Option<Prologue> {
        let (output, elements) = member.filled(plan)?;
        let is_small =
            |it: &Use| member.reach(plan, it).is_some_and(|reach| reach.whole.end - reach.whole.start <= MAX_BYTES);
        let is_apart = |it: &Use| if it.param == output.param { !it.access.reads } else { it.array != output.array };
        // A kernel may view narrower elements as words, which shared memory does not allow.
        let suits = output.elem.bytes() >= 4
            && elements == (0..output.length)
            && member.uses.iter().all(|it| is_small(it) && is_apart(it))
            && member.blocks(plan) == Some(1);
        suits.then_some(Prologue { output })
    }

    /// Where its output starts and ends in shared memory, after the bytes that the parts use.
    pub fn place(&self, used: u32) -> [u32; 2] {
        let start = used.next_multiple_of(16);
        [start, start + self.output.length as u32 * self.output.elem.bytes()]
    }

    /// Whether a later launch can be in the same kernel as the `first`, of which this is.
    pub fn admits(&self, plan: &Plan, first: &Member, later: &Member) -> bool {
        let view = |it: &Use| (it.offset, it.length, it.elem);
        let is_harmless = |it: &Use| match it.access.writes {
            true => first.uses.iter().all(|used| used.array != it.array),
            false => {
                it.array != self.output.array
                    || (view(it) == view(&self.output) && later.points_of_block(plan).is_some())
            }
        };
        later.uses.iter().all(is_harmless)
            && later.blocks(plan).is_some_and(|it| it <= MAX_BLOCKS)
            && self.place(first.launch.shared_bytes.max(later.launch.shared_bytes))[1] <= DEFAULT_SHARED_BYTES
    }
}
