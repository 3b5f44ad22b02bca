//! Estimates squared distances from the integer products of copies. It serves both precisions.

use fearless_simd::{f32x16, i16x32, i32x16, prelude::*};

use super::block::Estimates;
use super::frame::{BLOCK, Copied, TILE};
use crate::simd::{Level, dispatch, has_wide_registers};

/// The copies of a screen's prototypes.
pub(super) struct Copies<'a> {
    pub len: usize,
    pub words: usize,
    pub tiles: &'a [i32],
    pub steps: &'a [f32],
    pub squared_norms: &'a [f32],
}

impl Copies<'_> {
    /// From each row that the block has copied to each prototype.
    pub fn estimate(&self, level: Level, block: &mut Estimates) {
        let (count, lanes, room) = (block.count, self.steps.len(), block.room);
        block.squares.resize(count * lanes, 0.0);
        let Estimates { words, rows, squares, .. } = block;
        dispatch!(level, simd => {
            let mut row = 0;
            while row < count {
                let (words, rows, squares) = (&words[row * room..], &rows[row..], &mut squares[row * lanes..]);
                // As many sums as fit the registers.
                row += match count - row {
                    BLOCK if has_wide_registers(simd) => self.multiply::<_, BLOCK, 2>(simd, (words, room), rows, squares),
                    4.. => self.multiply::<_, 4, 1>(simd, (words, room), rows, squares),
                    _ => self.multiply::<_, 1, 2>(simd, (words, room), rows, squares),
                };
            }
        });
    }

    /// Takes the first `ROWS` rows past all prototypes, `TILES` tiles at a time. Returns `ROWS`.
    #[inline(always)]
    fn multiply<S: Simd, const ROWS: usize, const TILES: usize>(
        &self,
        simd: S,
        (row_words, room): (&[i32], usize),
        copies: &[Copied],
        squares: &mut [f32],
    ) -> usize {
        let (words, all_tiles) = (self.words, self.tiles.as_chunks::<TILE>().0);
        let steps = self.steps.as_chunks::<TILE>().0;
        let squared_norms = &self.squared_norms.as_chunks::<TILE>().0[..steps.len()];
        let squares = &mut squares.as_chunks_mut::<TILE>().0[..ROWS * steps.len()];
        let (copies, mut rows) =
            (*copies.first_chunk::<ROWS>().expect("enough rows"), [row_words; ROWS]);
        for (row, values) in rows.iter_mut().enumerate() {
            *values = &row_words[row * room..][..words];
        }
        for group in 0..steps.len() / TILES {
            let mut tiles = [all_tiles; TILES];
            for (tile, values) in tiles.iter_mut().enumerate() {
                *values = &all_tiles[(group * TILES + tile) * words..][..words];
            }
            let mut products = [[i32x16::splat(simd, 0); ROWS]; TILES];
            // A tile that only fills up a pair has nothing to multiply.
            if group * TILES * TILE < self.len {
                for word in 0..words {
                    for row in 0..ROWS {
                        let pair: i16x32<S> = i32x16::splat(simd, rows[row][word]).bitcast();
                        for tile in 0..TILES {
                            let pairs: i16x32<S> =
                                i32x16::simd_from(simd, tiles[tile][word]).bitcast();
                            products[tile][row] += pair.pairwise_dot_product(pairs);
                        }
                    }
                }
            }
            for (tile, products) in (group * TILES..).zip(&products) {
                let factors = f32x16::simd_from(simd, steps[tile]) * -2.0;
                let squared_norms = f32x16::simd_from(simd, squared_norms[tile]);
                for row in 0..ROWS {
                    let product = products[row].to_float::<f32x16<S>>() * factors;
                    let square =
                        product.mul_add(copies[row].step, squared_norms + copies[row].squared_norm);
                    squares[row * steps.len() + tile] = square.to_array();
                }
            }
        }
        ROWS
    }
}

/// For each row of the block, the `N` prototypes with the lowest estimates, give or take the low
/// bits that hold the index.
pub(in crate::search) fn pick_favorites<const N: usize>(level: Level, block: &mut Estimates) {
    let lanes = block.squares.len() / block.count;
    let index_bits = lanes.next_power_of_two() as i32 - 1;
    dispatch!(level, simd => for row in 0..block.count {
        let mut indices = i32x16::from_fn(simd, |lane| lane as i32);
        let mut keys = [i32x16::splat(simd, i32::MAX); N];
        for &squares in block.squares[row * lanes..][..lanes].as_chunks::<TILE>().0 {
            let mut key = (f32x16::simd_from(simd, squares).bitcast::<i32x16<_>>() & !index_bits) | indices;
            for held in &mut keys {
                (*held, key) = (key.min(*held), key.max(*held));
            }
            indices += TILE as i32;
        }
        for favorite in &mut block.favorites[row][..N] {
            let lowest = keys[0].reduce_min();
            keys[0] = keys[0].simd_eq(lowest).select(keys[N - 1], keys[0]);
            *favorite = (lowest & index_bits) as usize;
        }
    });
}
