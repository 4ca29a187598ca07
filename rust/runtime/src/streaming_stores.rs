//! Copies host memory with stores that bypass the caches, where the processor has them.

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    to.copy_from_slice(from);
}

#[cfg(target_arch = "x86_64")]
pub(crate) use x86::copy;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{
        _MM_HINT_T1, _mm_loadu_si128, _mm_prefetch, _mm_sfence, _mm_stream_si128, _mm512_loadu_si512,
        _mm512_stream_si512,
    };

    const LINE_BYTES: usize = 64;
    /// A core is limited by the loads that it has in flight, and its own prefetcher stops at the end of each page.
    const STREAMS: usize = 4;
    const LINES_AHEAD: usize = 16;

    #[repr(align(64))]
    struct Line([u8; LINE_BYTES]);

    pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
        // SAFETY: any bytes are a line.
        let (head, lines, tail) = unsafe { to.align_to_mut::<Line>() };
        let (from_head, rest) = from.split_at(head.len());
        let (from_lines, from_tail) = rest.split_at(size_of_val(lines));
        head.copy_from_slice(from_head);
        tail.copy_from_slice(from_tail);
        // SAFETY: the processor has the instructions, and the fence comes before any other access to the lines.
        unsafe {
            if is_x86_feature_detected!("avx512f") {
                by_lines(lines, from_lines.as_chunks().0);
            } else {
                by_quarters(lines, from_lines.as_chunks().0);
            }
            _mm_sfence();
        }
    }

    /// # Safety
    /// The processor has AVX-512, and a store fence follows.
    #[target_feature(enable = "avx512f")]
    unsafe fn by_lines(to: &mut [Line], from: &[[u8; LINE_BYTES]]) {
        for_each_line(to, from, |Line(to), from| {
            // SAFETY: both are as long as a register, and a line is aligned to that.
            unsafe { _mm512_stream_si512(to.as_mut_ptr().cast(), _mm512_loadu_si512(from.as_ptr().cast())) };
        });
    }

    /// # Safety
    /// A store fence follows.
    unsafe fn by_quarters(to: &mut [Line], from: &[[u8; LINE_BYTES]]) {
        for_each_line(to, from, |Line(to), from| {
            for (to, from) in to.as_chunks_mut::<16>().0.iter_mut().zip(from.as_chunks::<16>().0) {
                // SAFETY: both are as long as a register, and a line's quarters are aligned to that.
                unsafe { _mm_stream_si128(to.as_mut_ptr().cast(), _mm_loadu_si128(from.as_ptr().cast())) };
            }
        });
    }

    /// Goes through several parts by turns.
    #[inline(always)]
    fn for_each_line(to: &mut [Line], from: &[[u8; LINE_BYTES]], copy: impl Fn(&mut Line, &[u8; LINE_BYTES])) {
        let each = to.len() / STREAMS;
        for step in 0..each {
            for at in (0..STREAMS).map(|stream| stream * each + step) {
                // SAFETY: a prefetch never faults.
                unsafe { _mm_prefetch::<_MM_HINT_T1>(from.as_ptr().wrapping_add(at + LINES_AHEAD).cast()) };
                copy(&mut to[at], &from[at]);
            }
        }
        (each * STREAMS..to.len()).for_each(|at| copy(&mut to[at], &from[at]));
    }
}
