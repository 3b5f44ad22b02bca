//! What one epoch tells the next about each row's winner. It only speeds up the search, so guesses
//! of other rows do no harm.

use crate::memory;

/// Shortlists that have settled few rows rest for this many epochs.
const REST: usize = 3;

#[derive(Clone)]
pub struct Guesses {
    pub winners: Vec<u32>,
    pub epochs_until_useful: usize,
    /// The share of rows that the shortlists left to the full search, when they were last used.
    pub declined_share: f64,
    /// The rows of this epoch so far that have left a guess, and those that no shortlist settled.
    counts: [usize; 2],
}

impl Default for Guesses {
    fn default() -> Self {
        Self::new(Vec::new(), 1, 1.0)
    }
}

impl Guesses {
    pub fn new(winners: Vec<u32>, epochs_until_useful: usize, declined_share: f64) -> Self {
        Self { winners, epochs_until_useful, declined_share, counts: [0; 2] }
    }

    /// Says about how many of these rows will need the full search, and how many have a useful
    /// guess.
    pub(super) fn outlook(&self, rows: usize) -> [usize; 2] {
        match self.epochs_until_useful {
            0 => [(self.declined_share * rows as f64) as usize, rows],
            _ => [rows, 0],
        }
    }

    pub(super) fn of_rows(&mut self, first: usize, count: usize) -> &mut [u32] {
        if first + count > self.winners.capacity() {
            memory::ensure::<u32>((first + count).max(2 * self.winners.capacity()));
        }
        self.winners.resize(self.winners.len().max(first + count), 0);
        &mut self.winners[first..][..count]
    }

    pub(super) fn count(&mut self, guessed: usize, declined: usize) {
        self.counts = [self.counts[0] + guessed, self.counts[1] + declined];
    }

    pub fn end_epoch(&mut self) {
        let [guessed, declined] = std::mem::take(&mut self.counts);
        if self.epochs_until_useful == 0 && guessed > 0 {
            self.declined_share = declined as f64 / guessed as f64;
        }
        self.epochs_until_useful = match self.epochs_until_useful {
            _ if guessed == 0 => 1,
            0 if declined > guessed * 2 / 3 => REST,
            epochs => epochs.saturating_sub(1),
        };
    }
}
