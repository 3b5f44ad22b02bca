//! Functions of whole vectors, for neighborhood kernels, weighted rates and contexts.
//!
//! An exponential or logarithm splits off a power of two and sums a short series, to within a few
//! units of rounding.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use fearless_simd::{Level, prelude::*};

use super::{Aligned, Vector, dispatch, load, splat};
use crate::Float;

/// Replaces each `x` by `height * exp(-x / reach)`, or by 0 where the exponential is below
/// `cutoff` or near underflow. With a reach of 0, only an `x` of 0 keeps any weight.
pub(crate) fn decay<T: Float>(
    level: Level,
    values: &mut [T],
    reach: f64,
    cutoff: f64,
    height: f64,
) {
    let slope = T::of(-reach.recip().min(1e30));
    let floor = T::of(cutoff.ln()).max(lowest_exponent::<T>());
    dispatch!(level, simd => for line in values.chunks_exact_mut(T::LANES) {
        let (exponent, mut result) = (load(simd, line) * splat(simd, slope), splat(simd, T::zero()));
        let counts = exponent.simd_ge(splat(simd, floor));
        if counts.any_true() {
            let (power, rest) = split_exponential::<T, _>(exponent.max(splat(simd, floor)));
            result = counts.select(power.mul_add(rest, power) * splat(simd, T::of(height)), result);
        }
        result.store_slice(line);
    });
}

/// Writes the weighted sum of two tables of terms. Padding and overflows become the largest float,
/// so every result is finite and not negative.
#[inline]
pub(crate) fn blend<T: Float>(level: Level, terms: [(T, &[T]); 2], target: &mut Aligned<T>) {
    let [(first_weight, first), (second_weight, second)] = terms;
    target.resize(first.len(), T::zero());
    let target = &mut target[..];
    dispatch!(level, simd => {
        let (zero, ceiling) = (splat(simd, T::zero()), splat(simd, T::max_value()));
        let lines = first.chunks_exact(T::LANES).zip(second.chunks_exact(T::LANES));
        for (target, (first, second)) in target.chunks_exact_mut(T::LANES).zip(lines) {
            let second = load(simd, second) * splat(simd, second_weight);
            let sums = load(simd, first).mul_add(splat(simd, first_weight), second);
            sums.simd_lt(ceiling).select(sums.max(zero), ceiling).store_slice(target);
        }
    });
}

/// Replaces each rate by `1 - (1 - rate)^weight`.
pub(crate) fn weigh<T: Float>(level: Level, rates: &mut [T], weight: f64) {
    dispatch!(level, simd => for line in rates.chunks_exact_mut(T::LANES) {
        let (rates, one) = (load(simd, line), splat(simd, T::one()));
        if rates.simd_gt(splat(simd, T::zero())).any_true() {
            let exponent = ln_1p::<T, _>(-rates) * splat(simd, T::of(weight));
            let (power, rest) = split_exponential::<T, _>(exponent.max(splat(simd, lowest_exponent::<T>())));
            rates.simd_lt(one).select((-power).mul_add(rest, one - power), one).store_slice(line);
        }
    });
}

/// Replaces each `x` by `factor * asinh(sqrt(x))^2`.
pub(crate) fn squared_inverse_sinh(level: Level, values: &mut [f64], factor: f64) {
    dispatch!(level, simd => for line in values.as_chunks_mut::<{ f64::LANES }>().0 {
        let x = load(simd, line);
        let inverse = ln_1p::<f64, _>(x.sqrt() + x / ((x + 1.0).sqrt() + 1.0));
        (inverse * inverse * factor).store_slice(line);
    });
}

#[inline(always)]
fn lowest_exponent<T: Float>() -> T {
    T::of((3.0 - f64::from(T::EXPONENT_BIAS)) * LN_2)
}

/// `(power, rest)` such that `exp(x) = power * (1 + rest)`, where `power` is a power of two.
#[inline(always)]
fn split_exponential<T: Float, S: Simd>(x: Vector<T, S>) -> (Vector<T, S>, Vector<T, S>) {
    let constant = |value: f64| T::of(value);
    let simd = x.token();
    let twos = (x * splat(simd, constant(LOG2_E))).round_ties_even();
    let small = twos.mul_add(splat(simd, constant(-LN_2)), x);
    let terms = if T::MANTISSA_BITS < 32 { 7 } else { 13 };
    let mut series = splat(simd, constant(INVERSE_FACTORIALS[terms]));
    for term in (1..terms).rev() {
        series = series.mul_add(small, splat(simd, constant(INVERSE_FACTORIALS[term])));
    }
    (power_of_two::<T, S>(twos), series * small)
}

const INVERSE_FACTORIALS: [f64; 14] = {
    let (mut table, mut n) = ([1.0; 14], 1);
    while n < table.len() {
        table[n] = table[n - 1] / n as f64;
        n += 1;
    }
    table
};

/// Adding this to a small integer leaves it, biased, in the low bits.
#[inline(always)]
fn exponent_offset<T: Float>() -> T {
    T::epsilon().recip() + T::of(T::EXPONENT_BIAS.into())
}

#[inline(always)]
fn power_of_two<T: Float, S: Simd>(twos: Vector<T, S>) -> Vector<T, S> {
    let biased = twos + splat(twos.token(), exponent_offset::<T>());
    Vector::<T, S>::from_bits(biased.to_bits() << T::MANTISSA_BITS)
}

/// `ln(1 + x)`, accurate for tiny values too. The result for -1 has no meaning.
#[inline(always)]
fn ln_1p<T: Float, S: Simd>(x: Vector<T, S>) -> Vector<T, S> {
    let simd = x.token();
    let (one, two) = (splat(simd, T::one()), splat(simd, T::of(2.0)));
    let whole = one + x;
    let biased = (whole * splat(simd, T::of(SQRT_2))).to_bits() >> T::MANTISSA_BITS;
    let twos = Vector::<T, S>::from_bits(biased | splat(simd, T::epsilon().recip()).to_bits())
        - splat(simd, exponent_offset::<T>());
    let is_near_one = twos.simd_eq(splat(simd, T::zero()));
    let excess = is_near_one.select(x, whole * power_of_two::<T, S>(-twos) - one);
    // ln(1 + e) = 2 (z + z^3 / 3 + z^5 / 5 + ...) with z = e / (2 + e).
    let z = excess / (two + excess);
    let terms = if T::MANTISSA_BITS < 32 { 5 } else { 10 };
    let mut series = splat(simd, T::zero());
    for term in (0..terms).rev() {
        series = series.mul_add(z * z, splat(simd, T::of(2.0 / f64::from(2 * term + 1))));
    }
    twos.mul_add(splat(simd, T::of(LN_2)), series * z)
}
