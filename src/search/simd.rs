//! Small SIMD helpers that the kernels share.

use std::ops::{Deref, DerefMut};

use aligned_vec::{AVec, ConstAlign};
pub use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::Float;

pub(super) type Vector<T, S> = <T as Float>::Vector<S>;
pub(super) type Mask<T, S> = <Vector<T, S> as SimdBase<S>>::Mask;

/// Evaluates `$body` compiled for the best instruction set that `$level` allows.
///
/// Old x86 CPUs share one plain version without [`with_length`]'s copies, to keep builds short.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            level => match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
                (Some(token), ..) => dispatch!(@with token, true, $simd => $body),
                (_, Some(token), _) => dispatch!(@with token, true, $simd => $body),
                (.., token) => dispatch!(@with token.expect("part of x86-64"), false, $simd => $body),
            },
            #[cfg(not(target_arch = "x86_64"))]
            level => fearless_simd::dispatch!(level, token => dispatch!(@with token, true, $simd => $body)),
        }
    };
    (@with $token:expr, $unrolls:literal, $simd:pat => $body:expr) => {{
        #[allow(dead_code)]
        const UNROLLS: bool = $unrolls;
        let token = $token;
        let $simd = token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || $body)
    }};
}
pub(super) use dispatch;

/// Within [`dispatch`], repeats `$body` for each of some lengths of `$row`, which the compiler then knows.
macro_rules! with_length {
    ($row:ident in [$($length:literal),+] => $body:expr, else $otherwise:expr) => {
        if UNROLLS {
            match $row.len() {
                $($length => {
                    let $row = &$row[..$length];
                    $body
                })+
                _ => $otherwise,
            }
        } else {
            $body
        }
    };
}
pub(super) use with_length;

/// The instruction sets that this CPU can run, best first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse2", best.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [("native", Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

/// A `Vec` that starts on a cache line, so that no vector load straddles two.
#[derive(Clone)]
pub struct Aligned<T>(AVec<T, ConstAlign<64>>);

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

/// The first `T::LANES` values.
#[inline(always)]
pub(super) fn load<T: Float, S: Simd>(simd: S, values: &[T]) -> Vector<T, S> {
    Vector::<T, S>::from_slice(simd, &values[..T::LANES])
}

#[inline(always)]
pub(super) fn splat<T: Float, S: Simd>(simd: S, value: T) -> Vector<T, S> {
    Vector::<T, S>::splat(simd, value)
}

/// `first, first + 1, ...`
#[inline(always)]
pub(super) fn counting<T: Float, S: Simd>(simd: S, first: usize) -> Vector<T, S> {
    Vector::<T, S>::from_fn(simd, T::of_index) + splat(simd, T::of_index(first))
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(super) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// The largest magnitude among the values that are numbers, and whether any is NaN.
pub(crate) fn survey<T: Float>(level: Level, values: &[T]) -> (T, bool) {
    dispatch!(level, simd => {
        let mut largest = splat(simd, T::zero());
        let mut nan = largest.is_nan();
        let mut lines = values.chunks_exact(T::LANES);
        for line in &mut lines {
            let line = load(simd, line);
            nan |= line.is_nan();
            largest = line.is_nan().select(splat(simd, T::zero()), line.abs()).max(largest);
        }
        let so_far = (largest.reduce_max(), nan.any_true());
        (lines.remainder().iter())
            .fold(so_far, |(largest, nan), value| (largest.max(value.abs()), nan | value.is_nan()))
    })
}

/// The lowest and the highest among the values and 0, and the sum of the values or of their
/// squares. A NaN makes the sum NaN, and leaves the rest without meaning.
pub(crate) fn extent<T: Float>(level: Level, values: &[T], is_squared: bool) -> [T; 3] {
    dispatch!(level, simd => {
        let [mut lowest, mut highest, mut sums] = [splat(simd, T::zero()); 3];
        let mut lines = values.chunks_exact(T::LANES);
        for line in &mut lines {
            let line = load(simd, line);
            (lowest, highest) = (lowest.min(line), highest.max(line));
            sums += if is_squared { line * line } else { line };
        }
        let so_far = [lowest.reduce_min(), highest.reduce_max(), sums.reduce_sum()];
        lines.remainder().iter().fold(so_far, |[lowest, highest, sum], &value| {
            [lowest.min(value), highest.max(value), sum + if is_squared { value * value } else { value }]
        })
    })
}

/// The first position at which `sign` times the value is largest.
pub(crate) fn first_largest(level: Level, values: &[f64], sign: f64) -> usize {
    const CHUNK: usize = 64;
    let (chunks, _) = values.as_chunks::<CHUNK>();
    let (mut largest, mut start) = (f64::NEG_INFINITY, 0);
    dispatch!(level, simd => for (number, chunk) in chunks.iter().enumerate() {
        let mut lanes = splat(simd, f64::NEG_INFINITY);
        for line in chunk.chunks_exact(f64::LANES) {
            lanes = lanes.max(load(simd, line) * sign);
        }
        if lanes.simd_gt(largest).any_true() {
            (largest, start) = (lanes.reduce_max(), number * CHUNK);
        }
    });
    let candidates =
        (start..values.len().min(start + CHUNK)).chain(chunks.len() * CHUNK..values.len());
    candidates.fold(
        start,
        |best, next| if sign * values[next] > sign * values[best] { next } else { best },
    )
}

/// Runs plain loops compiled for the best instruction set. They must be inlined into `work`.
#[inline(always)]
pub(crate) fn vectorized<R>(level: Level, work: impl FnOnce() -> R) -> R {
    dispatch!(level, _ => work())
}
