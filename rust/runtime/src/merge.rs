//! Stores the elements that a job has changed, and touches no other: other threads may be writing those.

use crate::parallel_copy;

/// The elements that one unaligned load of a word of the mask covers.
const GROUP: usize = 56;

/// Which elements of a range have changed.
#[derive(Clone, Copy)]
pub struct Changed<'a> {
    /// A bit for each element, the lowest bit first, and a spare word at the end.
    pub bits: &'a [u8],
    /// That of the range's first element.
    pub first_bit: usize,
    pub element_bytes: usize,
}

impl Changed<'_> {
    pub(crate) fn merge(self, to: &mut [u8], from: &[u8]) {
        parallel_copy::in_pieces(to, &|offset, to| {
            let piece = Changed { first_bit: self.first_bit + offset / self.element_bytes, ..self };
            piece.merge_alone(to, &from[offset..][..to.len()]);
        });
    }

    /// On the calling thread.
    pub fn merge_alone(self, to: &mut [u8], from: &[u8]) {
        match self.element_bytes {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the processor has the instructions.
            1 if is_x86_feature_detected!("avx512bw") => unsafe { self.by_masked_stores(to, from) },
            1 => self.by_elements::<1>(to, from),
            2 => self.by_elements::<2>(to, from),
            4 => self.by_elements::<4>(to, from),
            _ => self.by_elements::<8>(to, from),
        }
    }

    /// The bits of the first `count` elements of a group.
    fn of_group(self, group: usize, count: usize) -> u64 {
        let bit = self.first_bit + group * GROUP;
        let word = u64::from_le_bytes(*self.bits[bit / 8..].first_chunk().expect("there is a spare word"));
        word >> (bit % 8) & ((1 << count) - 1)
    }

    fn by_elements<const WIDTH: usize>(self, to: &mut [u8], from: &[u8]) {
        let groups = to.as_chunks_mut::<WIDTH>().0.chunks_mut(GROUP).zip(from.as_chunks::<WIDTH>().0.chunks(GROUP));
        for (group, (to, from)) in groups.enumerate() {
            let mut changed = self.of_group(group, to.len());
            if changed == (1 << to.len()) - 1 {
                to.copy_from_slice(from);
                continue;
            }
            while changed != 0 {
                let at = changed.trailing_zeros() as usize;
                to[at] = from[at];
                changed &= changed - 1;
            }
        }
    }

    /// Off-heap memory is compared by bytes, and a new number seldom differs from the old one in all of its bytes.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512bw")]
    fn by_masked_stores(self, to: &mut [u8], from: &[u8]) {
        use std::arch::x86_64::{_mm512_mask_storeu_epi8, _mm512_maskz_loadu_epi8};
        for (group, (to, from)) in to.chunks_mut(GROUP).zip(from.chunks(GROUP)).enumerate() {
            let changed = self.of_group(group, to.len().min(from.len()));
            if changed != 0 {
                // SAFETY: only the bytes in the mask are touched, and both slices have those.
                unsafe {
                    let now = _mm512_maskz_loadu_epi8(changed, from.as_ptr().cast());
                    _mm512_mask_storeu_epi8(to.as_mut_ptr().cast(), changed, now);
                }
            }
        }
    }
}
