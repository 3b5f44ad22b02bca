//! Asks for memory ahead of time. Left to the CPU alone, a stream can run at a third of the speed.

const CACHE_LINE: usize = 64;

/// Starts loading the cache line at an address. That may lie anywhere: the hint has no effect on
/// the program.
#[inline(always)]
#[allow(unsafe_code, unused_variables, unused_unsafe)]
fn prefetch(address: usize) {
    // SAFETY: the instruction is part of x86-64, and never faults or reads a value.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address));
    }
}

/// Memory that is needed next. A kernel fetches it bit by bit, so that it arrives during the work.
#[derive(Default)]
pub(crate) struct Upcoming {
    /// An address in each cache line.
    lines: Vec<usize>,
}

impl Upcoming {
    pub fn clear(&mut self) {
        self.lines.clear();
    }

    #[inline]
    pub fn push<T>(&mut self, run: &[T]) {
        let start = run.as_ptr().addr();
        let count = (start % CACHE_LINE + size_of_val(run)).div_ceil(CACHE_LINE);
        self.lines.extend((0..count).map(|line| start + line * CACHE_LINE));
    }

    /// A function that has fetched all once it has been called so many times.
    #[inline(always)]
    pub fn in_steps(&self, steps: usize) -> impl FnMut() {
        let mut portions = self.lines.chunks(self.lines.len().div_ceil(steps).max(1));
        #[inline(always)]
        move || portions.next().unwrap_or_default().iter().for_each(|&line| prefetch(line))
    }
}
