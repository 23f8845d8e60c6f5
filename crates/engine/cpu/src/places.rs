//! Reads and writes of eight places at once, with AVX-512.

use std::arch::x86_64::*;
use std::mem::transmute;

use sys::mapping::Bytes;

/// Whether the processor can run what this crate builds on [`Places`].
pub fn are_supported() -> bool {
    is_x86_feature_detected!("avx512cd") && is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512dq")
}

/// An offset for each of up to eight lanes. As with [`Bytes`], an access that sticks out panics.
#[derive(Clone, Copy)]
pub struct Places {
    offsets: __m512i,
    /// The bytes of an element.
    size: usize,
    /// Lane 0's offset, if the elements lie side by side.
    run: Option<usize>,
}

#[inline]
#[target_feature(enable = "avx512f")]
pub fn splat(word: u64) -> __m512i {
    _mm512_set1_epi64(word as i64)
}

/// Each lane's number times two to the `shift`.
#[inline]
#[target_feature(enable = "avx512f")]
pub fn steps(shift: u32) -> __m512i {
    _mm512_sllv_epi64(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), splat(shift.into()))
}

/// One of the runs of eight words in a view.
#[inline(always)]
pub fn words(bytes: Bytes, number: usize) -> __m512i {
    // SAFETY: any bits make a vector.
    unsafe { transmute(bytes.element::<[u64; 8]>(number)) }
}

impl Places {
    /// Of elements of 4 or 8 bytes.
    #[inline]
    pub fn anywhere(offsets: __m512i, size: usize) -> Places {
        Places { offsets, size, run: None }
    }

    /// Of such elements side by side. Lanes that take no part may lie before the start.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn side_by_side(first: usize, size: usize) -> Places {
        Places { offsets: _mm512_add_epi64(splat(first as u64), steps(size.ilog2())), size, run: Some(first) }
    }

    /// For each of `lanes`, a bit for each earlier one of them that has the same place.
    #[inline]
    #[target_feature(enable = "avx512f,avx512cd")]
    pub fn repeats(self, lanes: u8) -> __m512i {
        match self.run {
            Some(_) => _mm512_setzero_si512(),
            None => _mm512_maskz_and_epi64(lanes, _mm512_conflict_epi64(self.offsets), splat(lanes.into())),
        }
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn start_in(self, bytes: Bytes, lanes: u8) -> usize {
        let limit = bytes.len().saturating_sub(if self.size == 4 { 3 } else { 7 });
        assert!(_mm512_mask_cmpge_epu64_mask(lanes, self.offsets, splat(limit as u64)) == 0);
        bytes.start().wrapping_add(self.run.unwrap_or(0))
    }

    /// The elements of `lanes` as words, and zero for the others.
    #[inline]
    #[target_feature(enable = "avx512f,avx512vl")]
    pub fn read(self, bytes: Bytes, lanes: u8) -> __m512i {
        let (start, offsets) = (self.start_in(bytes, lanes), self.offsets);
        // SAFETY: the elements of `lanes` are in bounds, and no others are touched.
        unsafe {
            match (self.size, self.run) {
                (4, Some(_)) => _mm512_cvtepu32_epi64(_mm256_maskz_loadu_epi32(lanes, start as _)),
                (4, None) => _mm512_cvtepu32_epi64(_mm512_mask_i64gather_epi32::<1>(
                    _mm256_setzero_si256(),
                    lanes,
                    offsets,
                    start as _,
                )),
                (_, Some(_)) => _mm512_maskz_loadu_epi64(lanes, start as _),
                (_, None) => _mm512_mask_i64gather_epi64::<1>(_mm512_setzero_si512(), lanes, offsets, start as _),
            }
        }
    }

    /// Of lanes that have the same place, the last one's value stays.
    #[inline]
    #[target_feature(enable = "avx512f,avx512vl")]
    pub fn write(self, bytes: Bytes, lanes: u8, words: __m512i) {
        let (start, offsets) = (self.start_in(bytes, lanes), self.offsets);
        // SAFETY: the elements of `lanes` are in bounds, and no others are touched.
        unsafe {
            match (self.size, self.run) {
                _ if lanes == 0 => {}
                (4, Some(_)) => _mm256_mask_storeu_epi32(start as _, lanes, _mm512_cvtepi64_epi32(words)),
                (4, None) => {
                    _mm512_mask_i64scatter_epi32::<1>(start as _, lanes, offsets, _mm512_cvtepi64_epi32(words))
                }
                (_, Some(_)) => _mm512_mask_storeu_epi64(start as _, lanes, words),
                (_, None) => _mm512_mask_i64scatter_epi64::<1>(start as _, lanes, offsets, words),
            }
        }
    }
}
