//! A 64-bit hash of an array's bytes, for noticing accidental changes. It is no defence against deliberate ones.
//!
//! It is the sum of a term for each word, so threads and chunks can each add their share in any order. A term is a
//! bijection of its word, so a change within one word always shows, and it depends on the word's position.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::parallel_copy;

const WORD_BYTES: usize = size_of::<u64>();
const POSITION_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
const MULTIPLIER: u64 = 0xd6e8_feb8_6659_fd93;

/// The share of the bytes at `start`. They begin at a word, and end at one unless the array ends with them.
pub(crate) fn of(start: usize, bytes: &[u8]) -> u64 {
    let sum = AtomicU64::new(0);
    parallel_copy::share(bytes.len(), &|piece| {
        sum.fetch_add(alone(start + piece.start, &bytes[piece]), Ordering::Relaxed);
    });
    sum.into_inner()
}

fn alone(start: usize, bytes: &[u8]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512dq")]
        fn by_eight(start: usize, bytes: &[u8]) -> u64 {
            sum_of_terms(start, bytes)
        }
        #[target_feature(enable = "avx2")]
        fn by_four(start: usize, bytes: &[u8]) -> u64 {
            sum_of_terms(start, bytes)
        }
        if is_x86_feature_detected!("avx512dq") {
            // SAFETY: the processor has the instructions.
            return unsafe { by_eight(start, bytes) };
        } else if is_x86_feature_detected!("avx2") {
            // SAFETY: as above.
            return unsafe { by_four(start, bytes) };
        }
    }
    sum_of_terms(start, bytes)
}

#[inline(always)]
fn sum_of_terms(start: usize, bytes: &[u8]) -> u64 {
    debug_assert!(start.is_multiple_of(WORD_BYTES));
    let (words, tail) = bytes.as_chunks::<WORD_BYTES>();
    let (mut key, mut sum) = (POSITION_STEP.wrapping_mul((start / WORD_BYTES + 1) as u64), 0u64);
    for word in words {
        sum = sum.wrapping_add(term(u64::from_le_bytes(*word), key));
        key = key.wrapping_add(POSITION_STEP);
    }
    let last = tail.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    if tail.is_empty() { sum } else { sum.wrapping_add(term(last, key)) }
}

#[inline(always)]
fn term(word: u64, key: u64) -> u64 {
    let fold = |bits: u64| bits ^ bits >> 32;
    fold(fold(fold(word.wrapping_add(key)).wrapping_mul(MULTIPLIER)).wrapping_mul(MULTIPLIER))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn shares_add_up_however_the_bytes_are_cut() {
        let bytes: Vec<u8> = (0..1_500_003).map(|at| (at % 251) as u8).collect();
        let whole = sum_of_terms(0, &bytes);
        assert_eq!(of(0, &bytes[..808]).wrapping_add(of(808, &bytes[808..])), whole);
    }

    #[test]
    fn flipping_any_two_bits_changes_the_hash() {
        let mut seen = HashSet::from([of(0, &[0; 43])]);
        for (first, second) in (0..43 * 8).flat_map(|first| (first..43 * 8).map(move |second| (first, second))) {
            let mut bytes = [0; 43];
            [first, second].into_iter().for_each(|bit| bytes[bit / 8] |= 1 << (bit % 8));
            assert!(seen.insert(of(0, &bytes)), "bits {first} and {second}");
        }
    }
}
