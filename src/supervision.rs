//! Supervision: one more term in the distances that training ranks by (Hammer and Hasenfuss 2010).
//!
//! Each prototype has a label vector with a share for each class, which learns as the prototype
//! does. The term is the reduced distance from that vector to the row's one-hot label, with both
//! multiplied by a *height*. It takes constant time, however many classes there are.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Ix2, arr0};

use crate::archive::Archive;
use crate::error::require;
use crate::metric::Norm;
use crate::{Float, Result, memory};

#[derive(Clone)]
pub struct Labels {
    /// Prototypes by classes.
    vectors: Array2<f64>,
    /// Each vector's reduced distance from the origin.
    sizes: Vec<f64>,
    height: f64,
    norm: Norm,
}

impl Labels {
    pub fn new(vectors: Array2<f64>, height: f64, norm: Norm) -> Result<Self> {
        require!(
            height.is_finite()
                && vectors.ncols() > 0
                && vectors.iter().all(|share| share.is_finite()),
            "The labels are out of range."
        );
        let sizes = vectors.outer_iter().map(|vector| size(norm, vector)).collect();
        Ok(Self { vectors, sizes, height, norm })
    }

    pub fn save(&self, archive: &mut Archive) {
        archive.put("labels", || memory::copy(self.vectors.view()));
        archive.put("label_height", || arr0(self.height));
    }

    /// The labels that an archive holds, if it is of a model in supervised training.
    pub fn restore(norm: Norm, archive: &Archive) -> Result<Option<Self>> {
        let Ok(height) = archive.scalar("label_height", |_| true) else { return Ok(None) };
        Self::new(memory::copy(archive.get::<f64, Ix2>("labels", |_| true)?), height, norm)
            .map(Some)
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    pub fn vectors(&self) -> ArrayView2<'_, f64> {
        self.vectors.view()
    }

    fn known(&self, class: Option<usize>) -> Option<usize> {
        class.filter(|&class| class < self.vectors.ncols())
    }

    /// Adds each prototype's term to its rdist from a row. A row without a class adds nothing.
    pub fn add_terms<T: Float>(&self, class: Option<usize>, rdists: &mut [T]) {
        let (Some(class), norm) = (self.known(class), self.norm) else { return };
        for ((rdist, &share), size) in
            rdists.iter_mut().zip(self.vectors.column(class)).zip(&self.sizes)
        {
            let term = (size - norm.of(share)).max(0.0) + norm.of(1.0 - share);
            *rdist = (*rdist + T::of(norm.of(self.height) * term)).min(T::max_value());
        }
    }

    /// Moves one vector this share of the way to a class.
    pub fn pull(&mut self, index: usize, class: Option<usize>, rate: f64) {
        if let Some(class) = self.known(class) {
            // Shares are dropped before they decay into slow subnormal numbers.
            let mut vector = self.vectors.row_mut(index);
            vector.mapv_inplace(|share| {
                if share.abs() < f64::NEGLIGIBLE { 0.0 } else { share * (1.0 - rate) }
            });
            vector[class] += rate;
            self.sizes[index] = size(self.norm, vector.view());
        }
    }

    pub fn pull_all<T: Float>(&mut self, class: Option<usize>, rates: &[T]) {
        for (index, rate) in rates.iter().enumerate().filter(|(_, rate)| **rate > T::zero()) {
            self.pull(index, class, rate.double());
        }
    }

    /// Gives a prototype, or a new one at the end, a vector. Returns the squared length of the move.
    pub fn place(&mut self, index: usize, vector: ArrayView1<f64>) -> f64 {
        if index == self.count() {
            memory::ensure::<f64>(2 * self.vectors.len());
            self.vectors.push_row(vector).expect("one share for each class");
            self.sizes.push(0.0);
        }
        let gaps = &vector - &self.vectors.row(index);
        self.vectors.row_mut(index).assign(&vector);
        self.sizes[index] = size(self.norm, vector);
        gaps.dot(&gaps) * self.height * self.height
    }

    /// Gives a prototype a class, or without one equal shares of all.
    pub fn seed(&mut self, index: usize, class: Option<usize>) {
        let classes = self.vectors.ncols();
        self.place(index, Array1::from_elem(classes, 1.0 / classes as f64).view());
        self.pull(index, class, 1.0);
    }

    pub fn push_between(&mut self, [from, to]: [usize; 2]) {
        let halfway = (&self.vectors.row(from) + &self.vectors.row(to)) / 2.0;
        self.place(self.count(), halfway.view());
    }

    pub fn swap_remove(&mut self, index: usize) {
        let last = self.count() - 1;
        self.place(index, self.vectors.row(last).to_owned().view());
        self.vectors.remove_index(Axis(0), last);
        self.sizes.pop();
    }
}

fn size(norm: Norm, vector: ArrayView1<f64>) -> f64 {
    vector.fold(0.0, |size, &share| size + norm.of(share))
}
