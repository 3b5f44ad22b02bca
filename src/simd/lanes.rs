//! Short names for making vectors and reading masks.

use fearless_simd::prelude::*;

use crate::Float;

pub(crate) type Vector<T, S> = <T as Float>::Vector<S>;
pub(crate) type Mask<T, S> = <Vector<T, S> as SimdBase<S>>::Mask;

/// Whether a register holds a whole vector. Such instruction sets also have twice the registers.
#[inline(always)]
pub(crate) fn has_wide_registers<S: Simd>(_: S) -> bool {
    S::f32s::LEN == f32::LANES
}

/// The first `T::LANES` values.
#[inline(always)]
pub(crate) fn load<T: Float, S: Simd>(simd: S, values: &[T]) -> Vector<T, S> {
    Vector::<T, S>::from_slice(simd, &values[..T::LANES])
}

#[inline(always)]
pub(crate) fn splat<T: Float, S: Simd>(simd: S, value: T) -> Vector<T, S> {
    Vector::<T, S>::splat(simd, value)
}

/// `first, first + 1, ...`
#[inline(always)]
pub(crate) fn counting<T: Float, S: Simd>(simd: S, first: usize) -> Vector<T, S> {
    Vector::<T, S>::from_fn(simd, T::of_index) + splat(simd, T::of_index(first))
}

/// The values where the mask is set, and 0 elsewhere.
#[inline(always)]
pub(crate) fn zero_unless<T: Float, S: Simd>(
    mask: Mask<T, S>,
    values: Vector<T, S>,
) -> Vector<T, S> {
    match has_wide_registers(values.token()) {
        true => mask.select(values, splat(values.token(), T::zero())),
        false => T::masked(mask, values),
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}
