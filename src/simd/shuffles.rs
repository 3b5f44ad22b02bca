//! Moves between lanes whose portable form is slow on some instruction set.

#[cfg(target_arch = "x86_64")]
use fearless_simd::f32x16;
use fearless_simd::{i32x8, i32x16, prelude::*, u8x32};

use super::{Vector, has_wide_registers};
use crate::Float;

/// Sums the lanes of each of four vectors, as far as they lie in one *block* of 128 bits.
///
/// This and [`fold_blocks`] always add the same lanes: adjacent ones, then adjacent sums, and so
/// on. Only the places of the sums in between depend on the instruction set.
///
/// On AVX2 the compiler makes horizontal additions of this, which run at half the speed. A factor
/// `one` that it cannot see through prevents that.
#[inline(always)]
pub(crate) fn fold_four<T: Float, S: Simd>(
    [a, b, c, d]: [Vector<T, S>; 4],
    one: T,
) -> Vector<T, S> {
    let (low, high) =
        (fold::<T, S>(a, b, size_of::<T>(), one), fold::<T, S>(c, d, size_of::<T>(), one));
    fold::<T, S>(low, high, if size_of::<T>() == 4 { 4 } else { BLOCK }, one)
}

/// Goes on from [`fold_four`]. Once there is a sum for each lane, they are in order.
#[inline(always)]
pub(crate) fn fold_blocks<T: Float, S: Simd>(
    low: Vector<T, S>,
    high: Vector<T, S>,
) -> Vector<T, S> {
    fold::<T, S>(low, high, BLOCK, T::one())
}

/// In bytes.
const BLOCK: usize = 16;

#[inline(always)]
#[allow(unused_variables)]
fn fold<T: Float, S: Simd>(
    low: Vector<T, S>,
    high: Vector<T, S>,
    unit: usize,
    one: T,
) -> Vector<T, S> {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(avx2) = low.token().level() {
        let (simd, [low, high]) = (low.token(), [low.bitcast::<f32x16<S>>(), high.bitcast()]);
        let [evens, odds] = avx2_pairs(avx2, low.into(), high.into(), unit);
        let evens: Vector<T, S> = f32x16::simd_from(simd, evens).bitcast();
        let odds: Vector<T, S> = f32x16::simd_from(simd, odds).bitcast();
        return evens.mul_add(super::splat(simd, one), odds);
    }
    low.unzip_low(high) + low.unzip_high(high)
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Lines up adjacent units of so many bytes. AVX2 is quick only within a block, or with whole ones.
    #[inline(always)]
    fn avx2_pairs(avx2: Avx2, low: [f32; 16], high: [f32; 16], unit: usize) -> [[f32; 16]; 2] {
        use std::arch::x86_64::*;
        let (a, b) = f32x16::simd_from(avx2, low).split();
        let (c, d) = f32x16::simd_from(avx2, high).split();
        let (a, b, c, d): (__m256, __m256, __m256, __m256) =
            (a.into(), b.into(), c.into(), d.into());
        let [a, b, c, d] = match unit {
            4 => [
                _mm256_shuffle_ps::<0x88>(a, c),
                _mm256_shuffle_ps::<0x88>(b, d),
                _mm256_shuffle_ps::<0xdd>(a, c),
                _mm256_shuffle_ps::<0xdd>(b, d),
            ],
            8 => [
                _mm256_shuffle_ps::<0x44>(a, c),
                _mm256_shuffle_ps::<0x44>(b, d),
                _mm256_shuffle_ps::<0xee>(a, c),
                _mm256_shuffle_ps::<0xee>(b, d),
            ],
            _ => [
                _mm256_blend_ps::<0xf0>(a, b),
                _mm256_blend_ps::<0xf0>(c, d),
                _mm256_permute2f128_ps::<0x21>(a, b),
                _mm256_permute2f128_ps::<0x21>(c, d),
            ],
        };
        let half = fearless_simd::f32x8::simd_from;
        [half(avx2, a).combine(half(avx2, b)).into(), half(avx2, c).combine(half(avx2, d)).into()]
    }
);

/// For each byte, the places of its set bits.
static PLACES: [[i32; 8]; 256] = {
    let (mut table, mut cell) = ([[0; 8]; 256], 0);
    while cell < 256 * 8 {
        let (byte, place): (usize, usize) = (cell / 8, cell % 8);
        if byte >> place & 1 == 1 {
            table[byte][(byte & ((1 << place) - 1)).count_ones() as usize] = place as i32;
        }
        cell += 1;
    }
    table
};

/// Writes the lanes whose bits are set to the start of the target, and counts them. The target's
/// other first 16 places get any values.
#[inline(always)]
pub(crate) fn keep_lanes<S: Simd>(values: i32x16<S>, bits: u64, target: &mut [i32]) -> usize {
    let (simd, target) = (values.token(), &mut target[..16]);
    if has_wide_registers(simd) {
        values.compress(fearless_simd::mask32x16::from_bitmask(simd, bits)).store_slice(target);
        return bits.count_ones() as usize;
    }
    let mut kept = 0;
    for (half, &values) in values.as_array().as_chunks::<8>().0.iter().enumerate() {
        let byte = (bits >> (8 * half)) as u8;
        target[kept..][..8].copy_from_slice(&picked(simd, values, PLACES[usize::from(byte)]));
        kept += byte.count_ones() as usize;
    }
    kept
}

#[inline(always)]
fn picked<S: Simd>(simd: S, values: [i32; 8], places: [i32; 8]) -> [i32; 8] {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(avx2) = simd.level() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn permuted(avx2: Avx2, values: [i32; 8], places: [i32; 8]) -> [i32; 8] {
                let [values, places] =
                    [i32x8::simd_from(avx2, values), i32x8::simd_from(avx2, places)];
                let picked =
                    std::arch::x86_64::_mm256_permutevar8x32_epi32(values.into(), places.into());
                i32x8::simd_from(avx2, picked).into()
            }
        );
        return permuted(avx2, values, places);
    }
    // The four bytes of each place.
    let bytes = i32x8::simd_from(simd, places) * 0x0404_0404 + 0x0302_0100;
    i32x8::simd_from(simd, values).swizzle_dyn(bytes.bitcast::<u8x32<S>>()).into()
}

/// As [`keep_lanes`] for the 16 numbers from `first` on, which need no shuffle.
#[inline(always)]
pub(crate) fn keep_numbers<S: Simd>(simd: S, first: usize, bits: u64, target: &mut [i32]) -> usize {
    let (target, mut kept) = (&mut target[..16], 0);
    for half in 0..2 {
        let byte = (bits >> (8 * half)) as u8;
        let places = i32x8::simd_from(simd, PLACES[usize::from(byte)]);
        (places + (first + 8 * half) as i32).store_slice(&mut target[kept..][..8]);
        kept += byte.count_ones() as usize;
    }
    kept
}
