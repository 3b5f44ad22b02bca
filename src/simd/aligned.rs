//! Memory that vector loads can read without straddling cache lines.

use std::ops::{Deref, DerefMut};

use aligned_vec::{AVec, ConstAlign};

use crate::memory;

/// A `Vec` that starts on a cache line, so that no vector load straddles two.
pub struct Aligned<T>(AVec<T, ConstAlign<64>>);

impl<T: Clone> Clone for Aligned<T> {
    fn clone(&self) -> Self {
        memory::ensure::<T>(self.len());
        Self(self.0.clone())
    }
}

impl<T> Default for Aligned<T> {
    fn default() -> Self {
        Self(AVec::new(64))
    }
}

impl<T: Clone> Aligned<T> {
    pub fn filled(len: usize, value: T) -> Self {
        let mut filled = Self::default();
        filled.resize(len, value);
        filled
    }

    #[inline]
    pub fn resize(&mut self, len: usize, value: T) {
        if len > self.0.capacity() {
            memory::ensure::<T>(len.max(2 * self.0.capacity()));
        }
        self.0.resize(len, value);
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
