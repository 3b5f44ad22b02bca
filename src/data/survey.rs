//! Looks at every value, so that training can refuse rows before it changes anything.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{BatchBuffer, Picks, Rows};
use crate::parallel::Runner;
use crate::{Error, Float, Result, Space};

/// Refuses any single bad value, and returns the largest magnitude.
pub fn survey_rows<T: Float>(space: &Space, rows: &Rows, runner: Runner) -> Result<f64> {
    const BATCHES_PER_JOB: usize = 64;
    let largest = AtomicU64::new(0);
    let jobs = space.spans(0..rows.count(), BATCHES_PER_JOB);
    runner.for_each(jobs, |buffer: &mut BatchBuffer<T>, job| {
        let mut own = T::zero();
        for span in space.spans(job, 1) {
            own = own.max(buffer.load(space, rows, Picks::Range(span))?.largest);
        }
        // Floats without a sign are ordered like their bits.
        largest.fetch_max(own.double().to_bits(), Ordering::Relaxed);
        Ok(())
    })?;
    Ok(f64::from_bits(largest.into_inner()))
}

/// Refuses rows whose largest magnitude is so small that their squared distances would vanish.
pub fn check_scale<T: Float>(space: &Space, largest: f64) -> Result<()> {
    if largest > 0.0 && largest < T::SMALLEST && !space.metric.has_unit_length() {
        return Err(Error::TooSmall { limit: T::SMALLEST, precision: T::NAME });
    }
    Ok(())
}
