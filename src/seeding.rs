//! Starts a model from a stream: its first distinct rows become the prototypes.

use std::ops::Range;

use ndarray::{Array1, Ix1, arr0};

use crate::archive::Archive;
use crate::data::Row;
use crate::search::{Codebook, first_lowest};
use crate::{Float, Result};

/// How many prototypes a model needs before it can take a step.
#[derive(Clone, Copy)]
pub enum Seeds {
    /// All of a fixed number. Those without a row yet copy the first, and so never win.
    All(usize),
    /// So many nodes of a net, each of which is added when its row comes.
    Nodes(usize),
}

/// Rows with missing values can be seeds too. A gap is filled from the nearest prototype, and a
/// feature that no row has shown yet is zero in every prototype until one does.
#[derive(Clone)]
pub struct Seeding {
    seeds: Seeds,
    /// How many prototypes have a row of their own.
    seeded: usize,
    unseen: Vec<usize>,
}

impl Seeding {
    pub fn new<T: Float>(seeds: Seeds, codebook: &Codebook<T>) -> Self {
        let unseen = if codebook.count() == 0 { codebook.space().width } else { 0 };
        Self { seeds, seeded: codebook.count(), unseen: (0..unseen).collect() }
    }

    pub fn save(&self, archive: &mut Archive) {
        archive.put("unseen_features", || Array1::from_iter(self.unseen.iter().map(|&f| f as i64)));
        if let Seeds::All(_) = self.seeds {
            archive.put("seeded", || arr0(self.seeded as i64));
        }
    }

    pub fn restore<T: Float>(
        seeds: Seeds,
        codebook: &Codebook<T>,
        archive: &Archive,
    ) -> Result<Self> {
        let (count, width) = (codebook.count() as i64, codebook.space().width as i64);
        let seeded = match seeds {
            Seeds::All(_) => archive.scalar("seeded", |seeded| (1..=count).contains(&seeded))?,
            Seeds::Nodes(_) => count,
        };
        let unseen = archive.get::<i64, Ix1>("unseen_features", |at| (0..width).contains(&at))?;
        let unseen = unseen.iter().map(|&feature| feature as usize).collect();
        Ok(Self { seeds, seeded: seeded as usize, unseen })
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        let (Seeds::All(count) | Seeds::Nodes(count)) = self.seeds;
        self.seeded >= count
    }

    /// Counts the prototypes that are still copies as seeded.
    pub fn finish(&mut self) {
        if let Seeds::All(count) = self.seeds {
            self.seeded = count;
        }
    }

    pub fn unseen_count(&self) -> usize {
        self.unseen.len()
    }

    pub fn seeded(&self) -> usize {
        self.seeded
    }

    fn has_begun(&self) -> bool {
        self.seeded > 0
    }

    /// Takes the row's values for features that were never seen before.
    #[inline(always)]
    pub fn observe<T: Float, const N: usize>(
        &mut self,
        codebooks: [&mut Codebook<T>; N],
        row: Row<T>,
    ) {
        if self.unseen.iter().any(|&feature| !row.values[feature].is_nan()) {
            self.reveal(codebooks, row.values);
        }
    }

    #[cold]
    fn reveal<T: Float, const N: usize>(&mut self, codebooks: [&mut Codebook<T>; N], row: &[T]) {
        let seen: Vec<_> = self.unseen.extract_if(.., |feature| !row[*feature].is_nan()).collect();
        for codebook in codebooks {
            for index in 0..codebook.count() {
                let mut prototype = codebook.prototype(index);
                seen.iter().for_each(|&feature| prototype[feature] = row[feature]);
                codebook.place(index, prototype);
            }
        }
    }

    /// Makes the row a prototype, unless one equals it already, and returns those that took it.
    ///
    /// `measure` gives the row's rdist from each prototype. It is not called for the first seed.
    #[cold]
    pub fn seed<T: Float>(
        &mut self,
        codebook: &mut Codebook<T>,
        row: Row<T>,
        measure: impl FnOnce(&Codebook<T>) -> Vec<T>,
    ) -> Range<usize> {
        let mut nearest = None;
        if self.has_begun() {
            let rdists = measure(codebook);
            if rdists[*nearest.insert(first_lowest(codebook.space().level, &rdists))] == T::zero() {
                return 0..0;
            }
        }
        let prototype = codebook.completed(row.values, nearest);
        let takers = match self.seeds {
            Seeds::All(count) if !self.has_begun() => 0..count,
            _ => self.seeded..self.seeded + 1,
        };
        for index in takers.clone() {
            if index == codebook.count() {
                codebook.push(&prototype);
            }
            codebook.place(index, prototype.clone());
            codebook.labels.iter_mut().for_each(|labels| labels.seed(index, row.class));
        }
        self.seeded += 1;
        takers
    }
}
