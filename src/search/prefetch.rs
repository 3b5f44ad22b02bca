//! Asks for memory a little at a time during other work, so that it is in cache when needed.

use std::ops::Range;

const CACHE_LINE: usize = 64;

#[derive(Default)]
pub(crate) struct Prefetcher {
    /// Addresses, of which the last run is fetched first.
    runs: Vec<Range<usize>>,
}

impl Prefetcher {
    /// Forgets what was not fetched, and takes these values next.
    pub fn aim<'a, T: 'a>(&mut self, runs: impl DoubleEndedIterator<Item = &'a [T]>) {
        self.runs.clear();
        self.runs.extend(
            runs.rev().map(|run| run.as_ptr_range()).map(|run| run.start.addr()..run.end.addr()),
        );
    }

    /// The cache lines to fetch in each of so many steps.
    pub fn pace(&self, steps: usize) -> usize {
        self.runs
            .iter()
            .map(|run| run.len().div_ceil(CACHE_LINE))
            .sum::<usize>()
            .div_ceil(steps.max(1))
    }

    #[inline(always)]
    pub fn fetch(&mut self, mut lines: usize) {
        while lines > 0
            && let Some(run) = self.runs.last_mut()
        {
            let now = lines.min(run.len().div_ceil(CACHE_LINE));
            (0..now).for_each(|line| prefetch(run.start + line * CACHE_LINE));
            (run.start, lines) = (run.start + now * CACHE_LINE, lines - now);
            if run.start >= run.end {
                self.runs.pop();
            }
        }
    }
}

#[inline(always)]
#[allow(unsafe_code, unused_variables, unused_unsafe)]
fn prefetch(address: usize) {
    // SAFETY: the instruction is part of x86-64, and is a hint that never faults or reads a value.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address));
    }
}
