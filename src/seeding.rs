//! Starts a model from a stream: its first distinct rows become the prototypes.

use ndarray::Array1;

use crate::archive::Archive;
use crate::data::{Batch, Row};
use crate::search::{Aligned, Codebook};
use crate::{Float, Result};

/// Rows with missing values can be seeds too. A gap is filled from the nearest prototype, and a
/// feature that no row has shown yet is zero in every prototype until one does.
#[derive(Clone)]
pub struct Seeding {
    unseen: Vec<usize>,
}

impl Seeding {
    pub fn new<T: Float>(codebook: &Codebook<T>) -> Self {
        let unseen = if codebook.count() == 0 { codebook.space().width } else { 0 };
        Self { unseen: (0..unseen).collect() }
    }

    pub fn save(&self, archive: &mut Archive) {
        archive.put("unseen_features", || Array1::from_iter(self.unseen.iter().map(|&f| f as i64)));
    }

    pub fn restore(width: usize, archive: &Archive) -> Result<Self> {
        let is_feature = |feature: i64| (0..width as i64).contains(&feature);
        let unseen = archive.get::<i64, ndarray::Ix1>("unseen_features", is_feature)?;
        Ok(Self { unseen: unseen.iter().map(|&feature| feature as usize).collect() })
    }

    /// Takes the row's values for features that were never seen before.
    #[inline(always)]
    pub fn observe<T: Float>(&mut self, codebook: &mut Codebook<T>, row: Row<T>) {
        if self.unseen.iter().any(|&feature| !row.values[feature].is_nan()) {
            self.reveal(codebook, row.values);
        }
    }

    #[cold]
    fn reveal<T: Float>(&mut self, codebook: &mut Codebook<T>, row: &[T]) {
        let seen: Vec<_> = self.unseen.extract_if(.., |feature| !row[*feature].is_nan()).collect();
        for index in 0..codebook.count() {
            let mut prototype = codebook.prototype(index);
            seen.iter().for_each(|&feature| prototype[feature] = row[feature]);
            codebook.place(index, prototype);
        }
    }

    /// The prototype that this row would become, unless there is one like it already.
    pub fn sprout<T: Float>(
        codebook: &Codebook<T>,
        batch: &Batch<T>,
        position: usize,
    ) -> Option<Vec<T>> {
        let (row, mut scratch) = (batch.row(position), Aligned::default());
        let sums = if codebook.count() == 0 {
            &[]
        } else {
            codebook.sums_of(batch, position, &mut scratch)
        };
        let nearest = (0..sums.len()).min_by_key(|&index| sums[index].double().to_bits());
        match nearest {
            Some(index) if sums[index] == T::zero() => None,
            donor => Some(Self::completed(codebook, row, donor)),
        }
    }

    /// The row, with its gaps filled from the donor.
    pub fn completed<T: Float>(
        codebook: &Codebook<T>,
        row: Row<T>,
        donor: Option<usize>,
    ) -> Vec<T> {
        let nothing = || vec![T::zero(); codebook.space().width];
        let fillings = donor.map_or_else(nothing, |donor| codebook.prototype(donor));
        let fill = |(&value, filling): (&T, T)| if value.is_nan() { filling } else { value };
        row.values.iter().zip(fillings).map(fill).collect()
    }
}
