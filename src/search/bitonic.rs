//! A sorting network for up to eight vectors of integers.
//!
//! Each merge of two sorted runs first compares mirrored places, and then halves the gap, so
//! every comparison puts the lower value first. A place's partner is the place XOR a `flip`.
//!
//! Adjacent places are in different vectors, and in the same lane. Most comparisons are between
//! near places, so they need no shuffle.

use fearless_simd::{i32x16, prelude::*};

/// `VECTORS` is a power of two.
#[inline(always)]
pub(super) fn bitonic<S: Simd, const VECTORS: usize>(
    simd: S,
    mut vectors: [i32x16<S>; VECTORS],
) -> [i32x16<S>; VECTORS] {
    macro_rules! compare_vectors {
        ($($flip:literal),+) => {$(
            if $flip < VECTORS {
                for lower in 0..VECTORS {
                    if lower < lower ^ $flip {
                        let (first, second) = (vectors[lower], vectors[lower ^ $flip]);
                        (vectors[lower], vectors[lower ^ $flip]) = (first.min(second), first.max(second));
                    }
                }
            }
        )+};
    }
    macro_rules! merge_lanes {
        ($mirror:literal $(, $gap:literal)*) => {
            for lower in 0..VECTORS.div_ceil(2) {
                let upper = VECTORS - 1 - lower;
                let (first, second) = (vectors[lower], flipped::<S, $mirror>(simd, vectors[upper]));
                let (low, high) = (first.min(second), first.max(second));
                vectors[upper] = flipped::<S, $mirror>(simd, in_order::<S, $mirror>(simd, high, low));
                vectors[lower] = in_order::<S, $mirror>(simd, low, high);
            }
            $(for vector in &mut vectors {
                let partners = flipped::<S, $gap>(simd, *vector);
                *vector = in_order::<S, $gap>(simd, vector.min(partners), vector.max(partners));
            })*
            compare_vectors!(4, 2, 1);
        };
    }
    compare_vectors!(1, 3);
    if VECTORS > 2 {
        compare_vectors!(1, 7);
    }
    if VECTORS > 4 {
        compare_vectors!(2, 1);
    }
    merge_lanes!(1);
    merge_lanes!(3, 1);
    merge_lanes!(7, 2, 1);
    merge_lanes!(15, 4, 2, 1);
    for _ in 0..VECTORS.ilog2() {
        let before = vectors;
        for next in 0..VECTORS / 2 {
            (vectors[2 * next], vectors[2 * next + 1]) =
                before[next].interleave(before[next + VECTORS / 2]);
        }
    }
    vectors
}

#[inline(always)]
fn flipped<S: Simd, const FLIP: usize>(simd: S, values: i32x16<S>) -> i32x16<S> {
    i32x16::from_fn(
        simd,
        #[inline(always)]
        |lane| values[lane ^ FLIP],
    )
}

/// Takes `low` in the lower lane of each pair of partners, and `high` in the upper.
#[inline(always)]
fn in_order<S: Simd, const FLIP: usize>(simd: S, low: i32x16<S>, high: i32x16<S>) -> i32x16<S> {
    let lanes = i32x16::from_fn(simd, |lane| lane as i32);
    lanes.simd_lt(lanes ^ FLIP as i32).select(low, high)
}
