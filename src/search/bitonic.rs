//! A sorting network for up to eight vectors of integers.
//!
//! Each merge of two sorted runs first compares mirrored places, and then halves the gap, so
//! every comparison puts the lower value first. A place's partner is the place XOR a `flip`.

use fearless_simd::{i32x16, prelude::*};

/// `VECTORS` is a power of two.
#[inline(always)]
pub(super) fn bitonic<S: Simd, const VECTORS: usize>(
    simd: S,
    mut vectors: [i32x16<S>; VECTORS],
) -> [i32x16<S>; VECTORS] {
    macro_rules! compare_lanes {
        ($($flip:literal),+) => {$(
            for vector in &mut vectors {
                *vector = compare_lanes::<S, $flip>(simd, *vector);
            }
        )+};
    }
    macro_rules! merge_runs {
        ($run:literal: $($gap:literal),*) => {
            if VECTORS > $run {
                compare_vectors::<S, VECTORS, true>(&mut vectors, 2 * $run - 1);
                $(compare_vectors::<S, VECTORS, false>(&mut vectors, $gap);)*
                compare_lanes!(8, 4, 2, 1);
            }
        };
    }
    compare_lanes!(1, 3, 1, 7, 2, 1, 15, 4, 2, 1);
    merge_runs!(1:);
    merge_runs!(2: 1);
    merge_runs!(4: 2, 1);
    vectors
}

#[inline(always)]
fn compare_lanes<S: Simd, const FLIP: usize>(simd: S, values: i32x16<S>) -> i32x16<S> {
    let partners = i32x16::from_fn(
        simd,
        #[inline(always)]
        |lane| values[lane ^ FLIP],
    );
    let lanes = i32x16::from_fn(simd, |lane| lane as i32);
    lanes.simd_lt(lanes ^ FLIP as i32).select(values.min(partners), values.max(partners))
}

/// A `MIRRORED` upper vector stays reversed, which the halving stages do not mind.
#[inline(always)]
fn compare_vectors<S: Simd, const VECTORS: usize, const MIRRORED: bool>(
    vectors: &mut [i32x16<S>; VECTORS],
    flip: usize,
) {
    for lower in 0..VECTORS {
        let upper = lower ^ flip;
        if lower < upper {
            let (first, second) =
                (vectors[lower], if MIRRORED { vectors[upper].reverse() } else { vectors[upper] });
            (vectors[lower], vectors[upper]) = (first.min(second), first.max(second));
        }
    }
}
