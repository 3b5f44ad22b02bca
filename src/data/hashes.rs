//! Hashes of whole rows, by which repeated rows are recognized.

use ndarray::{ArrayView1, ArrayView2, Axis};

use crate::parallel::Runner;
use crate::{Float, Result, Values, memory};

const VALUES_PER_JOB: usize = 1 << 17;

/// A 64-bit hash of each row. Equal numbers give equal hashes, whatever their precision.
pub fn row_hashes(values: Values, runner: Runner) -> Result<Vec<u64>> {
    match values {
        Values::Single(rows) => hashes_of(rows, runner),
        Values::Double(rows) => hashes_of(rows, runner),
    }
}

fn hashes_of<T: Float>(rows: ArrayView2<T>, runner: Runner) -> Result<Vec<u64>> {
    let (mut hashes, step) =
        (memory::filled(rows.nrows(), 0), 1 + VALUES_PER_JOB / (1 + rows.ncols()));
    let jobs = rows.axis_chunks_iter(Axis(0), step).zip(hashes.chunks_mut(step));
    runner.for_values(rows.len()).for_each(jobs, |(): &mut (), (block, hashes)| {
        block.rows().into_iter().zip(hashes).for_each(|(row, hash)| *hash = hash_of(row));
        Ok(())
    })?;
    Ok(hashes)
}

/// The terms do not depend on each other, so a wide row is hashed at the speed of memory.
fn hash_of<T: Float>(row: ArrayView1<T>) -> u64 {
    let term = |(column, value): (usize, &T)| {
        // Adding zero turns -0 into 0.
        let bits = value.to_f64().filter(|v| !v.is_nan()).map_or(1, |v| (v + 0.0).to_bits());
        scrambled(bits.wrapping_add((column as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)))
    };
    row.iter().enumerate().map(term).fold(0, u64::wrapping_add)
}

/// The finalizer of SplitMix64 (Steele, Lea and Flood 2014).
fn scrambled(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}
