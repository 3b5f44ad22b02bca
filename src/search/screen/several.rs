//! Screens for more than the two nearest prototypes of a row.

use fearless_simd::{Simd, f32x16, i32x16, prelude::*};

use super::frame::TILE;
use super::{Estimates, Screen, rivals};
use crate::Float;
use crate::search::Match;
use crate::simd::set_bits;

/// The screen pays if there are so many prototypes for each that is wanted.
pub(in crate::search) const PROTOTYPES_PER_WANTED: usize = 32;

impl<T: Float> Screen<T> {
    /// Leaves the `wanted` nearest prototypes of the block's row at `position` in `found`, nearest
    /// first. `measure` is exact, and `keys` is scratch memory.
    #[inline(always)]
    pub fn search_several<S: Simd>(
        &self,
        simd: S,
        measure: impl Fn(usize) -> Match<T>,
        (estimates, position): (&Estimates, usize),
        (wanted, keys): (usize, &mut Vec<[i32; TILE]>),
        found: &mut Vec<Match<T>>,
    ) {
        let lanes = self.steps.len();
        let squares = estimates.squares[position * lanes..][..lanes].as_chunks::<TILE>().0;
        // Any `wanted` prototypes bound the distance of the last that is wanted. The lowest
        // estimates of twice as many groups give a tight bound, and are found in one pass.
        let (index_bits, groups) =
            (lanes.next_power_of_two() as i32 - 1, (2 * wanted).div_ceil(TILE));
        keys.clear();
        for group in 0..groups {
            let mut lowest = i32x16::splat(simd, i32::MAX);
            let mut indices = i32x16::from_fn(simd, |lane| lane as i32) + (group * TILE) as i32;
            for &squares in squares[group..].iter().step_by(groups) {
                let bits: i32x16<S> = f32x16::simd_from(simd, squares).bitcast();
                lowest = lowest.min((bits & !index_bits) | indices);
                indices += (groups * TILE) as i32;
            }
            keys.push(lowest.to_array());
        }
        let keys = keys.as_flattened_mut();
        keys.select_nth_unstable(wanted - 1);
        let mut furthest = T::zero();
        for key in &keys[..wanted] {
            furthest = furthest.max(measure((key & index_bits) as usize).rdist);
        }

        let reach = self.in_frame(furthest) + estimates.rows[position].slack;
        found.clear();
        for (tile, (squares, slacks)) in squares.iter().zip(self.slacks.as_chunks().0).enumerate() {
            for lane in set_bits(rivals(simd, squares, slacks, reach).to_bitmask()) {
                if tile * TILE + lane < self.len {
                    found.push(measure(tile * TILE + lane));
                }
            }
        }
        found.sort_unstable_by_key(|one| (one.rdist.double().to_bits(), one.index));
        found.truncate(wanted);
    }
}
