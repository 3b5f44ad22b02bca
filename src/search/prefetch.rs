//! Asks for memory ahead of time. Left to the CPU alone, a stream can run at a third of the speed.

/// Starts loading the cache line `offset` values on from the start of `values`. That may lie
/// anywhere: the hint has no effect on the program.
#[inline(always)]
#[allow(unsafe_code, unused_variables, unused_unsafe)]
pub(crate) fn prefetch<T>(values: &[T], offset: usize) {
    // SAFETY: the instruction is part of x86-64, and never faults or reads a value.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(values.as_ptr().wrapping_add(offset).cast());
    }
}
