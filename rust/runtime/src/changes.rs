//! Which elements of a range differ from their baseline: the kernels that find out, and the mask that they make.

use std::fmt::Write;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use cortado_ir::KernelId;
use cortado_plan::Plan;

use crate::{Buffer, Changed, Context, HostArray, Result};

/// A stretch with no change is left out of a download if it is at least this long, so that the download is worth
/// splitting. Its ends are found to within a block.
const LONG_GAP_BYTES: u64 = 1 << 20;
const BLOCK_BYTES: usize = 16 << 10;

/// The most that one launch compares, since a kernel counts in ints.
pub(crate) const MAX_ELEMENTS: u64 = 1 << 30;

/// A kernel for each width of element. It takes the elements, their baseline and the mask, and makes a byte a thread.
static KERNELS: LazyLock<Arc<Plan>> = LazyLock::new(|| {
    let kernels = [("byte", "i32"), ("short", "i32"), ("int", "i32"), ("long", "i64")].map(kernel_text).concat();
    Arc::new(Plan::parse(&format!("function none\nb0():\nreturn\n{kernels}")).expect("the text is valid"))
});

pub(crate) fn kernel(element_bytes: usize) -> (&'static Arc<Plan>, KernelId) {
    (&KERNELS, KernelId::from_u32(element_bytes.ilog2()))
}

fn kernel_text((element, value): (&str, &str)) -> String {
    let mut text = format!(
        "kernel find_changed_{element}s
         b0(now:{element}[], before:{element}[], mask:byte[]):
             thread:i32 = thread.x
             block:i32 = block.x
             size:i32 = blocksize.x
             start:i32 = mul block, size
             at:i32 = add start, thread
             bytes:i32 = length mask
             is_inside:bool = lt at, bytes
             branch is_inside, compare(), done()
         compare():
             count:i32 = length now
             last:i32 = sub count, 1:i32
             first:i32 = shl at, 3:i32
             bits0:i32 = and at, 0:i32\n"
    );
    for (bit, next) in (0..8).zip(1..) {
        _ = write!(
            text,
            "wanted{bit}:i32 = add first, {bit}:i32
             index{bit}:i32 = min wanted{bit}, last
             new{bit}:{value} = load.constant now, index{bit}
             old{bit}:{value} = load.constant before, index{bit}
             differs{bit}:bool = ne new{bit}, old{bit}
             flag{bit}:i32 = select differs{bit}, {}:i32, 0:i32
             bits{next}:i32 = or bits{bit}, flag{bit}\n",
            1 << bit
        );
    }
    text + "store mask, at, bits8\njump done()\ndone():\nreturn\n"
}

/// A bit for each element, the lowest bit first.
pub(crate) struct ChangeMask {
    /// With a spare word at the end.
    bits: Vec<u8>,
    element_bytes: usize,
}

impl ChangeMask {
    fn empty(bytes: usize, element_bytes: usize) -> ChangeMask {
        ChangeMask { bits: vec![0; bytes + size_of::<u64>()], element_bytes }
    }

    pub fn between(before: &[u8], now: &[u8], element_bytes: usize) -> ChangeMask {
        fn compare<const WIDTH: usize>(before: &[u8], now: &[u8], bits: &mut [u8]) {
            let groups = before.as_chunks::<WIDTH>().0.chunks(8).zip(now.as_chunks::<WIDTH>().0.chunks(8));
            for (byte, (before, now)) in bits.iter_mut().zip(groups) {
                *byte = before.iter().zip(now).rev().fold(0, |byte, (old, new)| byte << 1 | u8::from(old != new));
            }
        }
        let mut mask = ChangeMask::empty((now.len() / element_bytes).div_ceil(8), element_bytes);
        let compare = [compare::<1>, compare::<2>, compare::<4>, compare::<8>][element_bytes.ilog2() as usize];
        compare(before, now, &mut mask.bits);
        mask
    }

    pub fn download(context: &Context, bits: &Arc<Buffer>, element_bytes: usize) -> Result<ChangeMask> {
        let mut mask = ChangeMask::empty(bits.bytes() as usize, element_bytes);
        context.read_into(None, bits, 0, &mut mask.bits[..bits.bytes() as usize])?;
        Ok(mask)
    }

    /// The parts of `range`, which the mask describes, that are worth downloading.
    pub fn changed_parts(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let blocks = range.clone().step_by(BLOCK_BYTES).zip(self.bits.chunks(BLOCK_BYTES / self.element_bytes / 8));
        let mut parts = Vec::<Range<u64>>::new();
        for (start, _) in blocks.filter(|(_, bits)| bits.iter().fold(0, |any, byte| any | byte) != 0) {
            let near = parts.pop_if(|last| start - last.end < LONG_GAP_BYTES);
            parts.push(near.map_or(start, |last| last.start)..range.end.min(start + BLOCK_BYTES as u64));
        }
        parts
    }

    /// Stores the changed elements of `now` in `host` from byte `start` on. The first has bit number `first_bit`.
    pub fn store(&self, host: &mut dyn HostArray, start: usize, now: &[u8], first_bit: usize) -> Result<()> {
        host.store_changed(start, now, Changed { bits: &self.bits, first_bit, element_bytes: self.element_bytes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_changed_elements_are_stored_whatever_their_width_and_place() {
        for (width, skipped) in [(1, 0), (2, 3), (4, 61), (8, 7)] {
            let is_changed = |element: usize| element % 7 == 2 || (100..300).contains(&element);
            let before = vec![1; 500 * width];
            let now: Vec<u8> =
                (0..before.len()).map(|at| 1 + u8::from(is_changed(at / width) && at % width == 0)).collect();
            let (mut host, start) = (vec![9; before.len()], skipped * width);
            ChangeMask::between(&before, &now, width).store(&mut host, start, &now[start..], skipped).unwrap();
            let expected = |at: usize| if at >= start && is_changed(at / width) { now[at] } else { 9 };
            assert_eq!(host, (0..host.len()).map(expected).collect::<Vec<_>>(), "width {width}");
        }
    }

    #[test]
    fn long_stretches_without_a_change_are_left_out() {
        let before = vec![0; 4 << 20];
        let mut now = before.clone();
        [5, 100_000, (4 << 20) - 1].into_iter().for_each(|at| now[at] = 1);
        let parts = ChangeMask::between(&before, &now, 4).changed_parts(8..8 + (4 << 20));
        let block = BLOCK_BYTES as u64;
        assert_eq!(parts, [8..8 + 7 * block, 8 + (4 << 20) - block..8 + (4 << 20)]);
    }
}
