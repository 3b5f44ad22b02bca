//! The two precisions that a model can have.

use fearless_simd::{f32x16, f64x8, i32x16, prelude::*, u8x64};
use ndarray::ArrayView2;

use crate::archive::Element;

/// A matrix of either precision, in any memory order.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    Single(ArrayView2<'a, f32>),
    Double(ArrayView2<'a, f64>),
}

impl Values<'_> {
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Single(view) => view.dim(),
            Self::Double(view) => view.dim(),
        }
    }

    /// Writes a row's values to these places.
    #[inline]
    pub(crate) fn read_row<'a>(&self, row: usize, places: impl Iterator<Item = &'a mut f64>) {
        match self {
            Self::Single(view) => {
                places.zip(view.row(row)).for_each(|(to, &from)| *to = from.into())
            }
            Self::Double(view) => places.zip(view.row(row)).for_each(|(to, &from)| *to = from),
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize, column: usize) -> Option<f64> {
        match self {
            Self::Single(view) => view.get((row, column)).map(|&value| value.into()),
            Self::Double(view) => view.get((row, column)).copied(),
        }
    }
}

/// `f32` or `f64`.
pub trait Float: SimdFloatElement + num_traits::Float + Element + Send + Sync + 'static {
    const NAME: &'static str;
    /// Lanes of a [`Float::Vector`]. The same on every CPU, and so is the order of every sum.
    const LANES: usize;
    /// The largest magnitude accepted: squares, summed over features and rows, stay finite.
    const LARGEST: f64;
    /// Data that is smaller than this throughout is refused: its differences square to zero.
    const SMALLEST: f64;
    /// Coordinates below this are set to zero before they decay into slow subnormal numbers.
    const NEGLIGIBLE: Self;
    /// Whether prototypes carry what rounding took from their moves over to the next move.
    const COMPENSATED: bool;
    const MANTISSA_BITS: u32;
    const EXPONENT_BIAS: i32;

    type Vector<S: Simd>: SimdFloat<S, Element = Self, ByteVector = u8x64<S>>;

    fn of(value: f64) -> Self;
    fn double(self) -> f64;
    /// Exact below 2^23, which is above the limit on prototypes.
    fn of_index(index: usize) -> Self;
    fn index(self) -> usize;
    /// The upper 32 bits of the first 16 values, which order values that have no sign.
    /// Eight values suffice for `f64`.
    fn leading_bits<S: Simd>(simd: S, values: &[Self]) -> i32x16<S>;
    /// Adds the lanes to the first of the totals.
    fn add_widened<S: Simd>(lanes: Self::Vector<S>, totals: &mut [f64]);
    /// The bits that the mask and the values share.
    fn masked<S: Simd>(
        mask: <Self::Vector<S> as SimdBase<S>>::Mask,
        values: Self::Vector<S>,
    ) -> Self::Vector<S>;
    /// The values as one row-major slice, if they are one, and of this type.
    fn borrow<'a>(values: &Values<'a>) -> Option<&'a [Self]>;
    fn values(view: ArrayView2<Self>) -> Values;
}

macro_rules! conversions {
    ($variant:ident) => {
        const MANTISSA_BITS: u32 = Self::MANTISSA_DIGITS - 1;
        const EXPONENT_BIAS: i32 = Self::MAX_EXP - 1;

        #[inline(always)]
        fn of(value: f64) -> Self {
            value as Self
        }

        #[inline(always)]
        fn double(self) -> f64 {
            self.into()
        }

        #[inline(always)]
        fn of_index(index: usize) -> Self {
            index as i32 as Self
        }

        #[inline(always)]
        fn index(self) -> usize {
            // Adding 1 / EPSILON leaves the integer in the low bits; a cast would saturate, slowly.
            ((self + 1.0 / Self::EPSILON).to_bits() & 0x7f_ffff) as usize
        }

        #[inline(always)]
        fn masked<S: Simd>(
            mask: <Self::Vector<S> as SimdBase<S>>::Mask,
            values: Self::Vector<S>,
        ) -> Self::Vector<S> {
            (mask.to_vector().bitcast::<u8x64<S>>() & values.bitcast::<u8x64<S>>()).bitcast()
        }

        fn values(view: ArrayView2<Self>) -> Values {
            Values::$variant(view)
        }

        fn borrow<'a>(values: &Values<'a>) -> Option<&'a [Self]> {
            match values {
                Values::$variant(view) => view.to_slice(),
                _ => None,
            }
        }
    };
}

impl Float for f32 {
    const NAME: &'static str = "float32";
    const LANES: usize = 16;
    const LARGEST: f64 = 1e15;
    const SMALLEST: f64 = 1e-12;
    const NEGLIGIBLE: Self = 2e-19;
    const COMPENSATED: bool = true;

    type Vector<S: Simd> = f32x16<S>;

    conversions!(Single);

    #[inline(always)]
    fn add_widened<S: Simd>(lanes: f32x16<S>, totals: &mut [f64]) {
        let (low, high) = lanes.widen();
        f64::add_widened(low, totals);
        f64::add_widened(high, &mut totals[8..]);
    }

    #[inline(always)]
    fn leading_bits<S: Simd>(simd: S, values: &[Self]) -> i32x16<S> {
        f32x16::from_slice(simd, &values[..16]).bitcast()
    }
}

impl Float for f64 {
    const NAME: &'static str = "float64";
    const LANES: usize = 8;
    const LARGEST: f64 = 1e80;
    const SMALLEST: f64 = 1e-80;
    const NEGLIGIBLE: Self = 1e-100;
    const COMPENSATED: bool = false;

    type Vector<S: Simd> = f64x8<S>;

    conversions!(Double);

    #[inline(always)]
    fn add_widened<S: Simd>(lanes: f64x8<S>, totals: &mut [f64]) {
        (f64x8::from_slice(lanes.token(), &totals[..8]) + lanes).store_slice(&mut totals[..8]);
    }

    #[inline(always)]
    fn leading_bits<S: Simd>(simd: S, values: &[Self]) -> i32x16<S> {
        let first: i32x16<S> = f64x8::from_slice(simd, &values[..8]).bitcast();
        let second = f64x8::from_slice(simd, values.get(8..16).unwrap_or(&values[..8]));
        first.unzip_high(second.bitcast::<i32x16<S>>())
    }
}
