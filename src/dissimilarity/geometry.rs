use std::convert::identity;

use ndarray::{ArrayView2, ArrayViewMut2};

use super::{Matrix, Mixture};
use crate::parallel::Runner;
use crate::simd::Level;
use crate::{Result, memory};

/// The squared dissimilarities among the training items.
pub enum Geometry<'a> {
    /// Symmetric, so it may be read along either axis.
    Full(Matrix<'a>),
    /// Nystrom's approximation `columns * link * columns'`, which is never formed. `columns` is
    /// items by landmarks, and `link` is landmarks by landmarks.
    Landmarks { columns: Matrix<'a>, link: ArrayView2<'a, f64> },
}

impl<'a> Geometry<'a> {
    fn matrix(&self) -> &Matrix<'a> {
        match self {
            Self::Full(matrix) | Self::Landmarks { columns: matrix, .. } => matrix,
        }
    }

    pub(super) fn items(&self) -> usize {
        self.matrix().shape().0
    }

    pub(super) fn level(&self) -> Level {
        self.matrix().level
    }

    /// Adds the mixture times the dissimilarities to `products`, items by prototypes.
    pub(super) fn add_products(
        &self,
        mixture: &Mixture,
        needs_double: bool,
        products: ArrayViewMut2<f64>,
        runner: Runner,
    ) -> Result<()> {
        match self {
            Self::Full(matrix) => {
                mixture.add_times(matrix, matrix.is_single() && !needs_double, products, runner)
            }
            Self::Landmarks { columns, link } => {
                // The link is much like an inverse and magnifies rounding, so all of this is in float64.
                let mut at_landmarks = memory::zeros((link.nrows(), mixture.prototypes));
                mixture.add_times(columns, false, at_landmarks.view_mut(), runner)?;
                let of_landmarks =
                    Mixture::from_coefficients(link.dot(&at_landmarks).t(), identity, runner)?;
                of_landmarks.add_times(&columns.transposed(), false, products, runner)
            }
        }
    }
}
