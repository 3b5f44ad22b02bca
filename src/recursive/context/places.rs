//! Contexts that are places on the lattice (Hagenbuchner, Sperduti and Tsoi 2003).
//!
//! No point lies off a torus or the hyperbolic plane. So on every lattice, a context has a third
//! coordinate, its *vacancy*: 1 for an absent child, which has no place, and 0 for any other.

use std::sync::Arc;

use ndarray::Array3;

use super::{Context, Memory, Moves, Response};
use crate::archive::Archive;
use crate::data::{Batch, Row};
use crate::error::require;
use crate::neighborhood::{Lattice, Map, Points};
use crate::search::Codebook;
use crate::simd::{Aligned, Level, blend, vectorized};
use crate::{Error, Float, Result};

#[derive(Clone)]
pub(super) struct Places<T> {
    lattice: Arc<Lattice>,
    squared_diameter: T,
    slots: Vec<(Points, Vec<T>)>,
}

impl<T: Float> Places<T> {
    pub fn new(map: &Map, diameter: f64, slots: usize) -> Result<Self> {
        require!((1.0..=1e7).contains(&diameter), "The lattice's diameter is out of range.");
        let (lattice, count) = (map.lattice.clone(), map.lattice.count());
        let blank = (Points::at_origin(count), vec![T::one(); count]);
        Ok(Self {
            lattice,
            squared_diameter: T::of(diameter * diameter),
            slots: vec![blank; slots],
        })
    }

    /// A past is the index of a winner, or -1. Also gives the vacancy that it stands for.
    fn winner(&self, memory: &Memory<T>, slot: usize) -> (Option<usize>, T) {
        let winner = memory.past(slot)[0].to_usize().filter(|&unit| unit < self.lattice.count());
        (winner, if winner.is_some() { T::zero() } else { T::one() })
    }

    fn pull_contexts(&mut self, level: Level, memory: &Memory<T>, rates: &[T]) {
        for slot in 0..self.slots.len() {
            let ((winner, target), (points, vacancies)) =
                (self.winner(memory, slot), &mut self.slots[slot]);
            if let Some(winner) = winner {
                points.pull(level, &self.lattice, winner, rates);
            }
            vectorized(
                level,
                #[inline(always)]
                || {
                    for (vacancy, &rate) in vacancies.iter_mut().zip(rates) {
                        let moved = *vacancy + rate * (target - *vacancy);
                        *vacancy = if moved < T::NEGLIGIBLE { T::zero() } else { moved };
                    }
                },
            );
        }
    }
}

impl<T: Float> Context<T> for Places<T> {
    fn blank(&self) -> Aligned<T> {
        Aligned::filled(1, -T::one())
    }

    fn cells(&self, _: &Codebook<T>) -> Vec<usize> {
        vec![0]
    }

    fn measure(
        &self,
        inputs: &Codebook<T>,
        (batch, position): (&Batch<T>, usize),
        response: &mut Response<T>,
    ) {
        let Response { weights, input_rdists, context_rdists, rdists, memory, .. } = response;
        let (level, terms, height) =
            (inputs.space().level, &mut context_rdists[0], self.squared_diameter);
        terms.resize(inputs.padded_count(), T::zero());
        terms.fill(T::zero());
        for (slot, (points, vacancies)) in self.slots.iter().enumerate() {
            let (winner, target) = self.winner(memory, slot);
            if let Some(winner) = winner {
                points.add_squares(level, &self.lattice, winner, terms);
            }
            vectorized(
                level,
                #[inline(always)]
                || {
                    for (term, &vacancy) in terms.iter_mut().zip(vacancies) {
                        *term += (target - vacancy) * (target - vacancy) * height;
                    }
                },
            );
        }
        let input = (
            weights[0] * batch.row(position).scale,
            inputs.rdists_of(batch, position, input_rdists),
        );
        blend(level, [input, (weights[1] / height, terms)], rdists);
    }

    fn pull(
        &mut self,
        inputs: &mut Codebook<T>,
        row: Row<T>,
        response: &Response<T>,
        moves: Moves<T>,
    ) {
        moves.apply(inputs, row, &response.input_rdists);
        self.pull_contexts(inputs.space().level, &response.memory, moves.rates);
    }

    fn remember(&self, _: &Codebook<T>, winner: usize, response: &mut Response<T>) {
        response.next[0] = T::of_index(winner);
    }

    fn adopt(&mut self, unit: usize, memory: &Memory<T>) {
        for slot in 0..self.slots.len() {
            let ((winner, vacancy), (points, vacancies)) =
                (self.winner(memory, slot), &mut self.slots[slot]);
            points.put(unit, &self.lattice, winner.unwrap_or(0));
            vacancies[unit] = vacancy;
        }
    }

    fn save(&self, archive: &mut Archive) {
        archive.put("places", || {
            Array3::from_shape_fn(
                (self.slots.len(), 3, self.lattice.count()),
                |(slot, axis, unit)| {
                    let (points, vacancies) = &self.slots[slot];
                    points
                        .coordinates
                        .get(axis)
                        .map_or(vacancies[unit].double(), |places| places[unit])
                },
            )
        });
    }

    fn restore(&mut self, archive: &Archive) -> Result<()> {
        let count = self.lattice.count();
        let values = archive.values("places", (self.slots.len(), 3, count), f64::is_finite)?;
        for ((points, vacancies), values) in self.slots.iter_mut().zip(values.chunks(3 * count)) {
            points.coordinates = [0, 1].map(|axis| values[axis * count..][..count].to_vec());
            *vacancies = values[2 * count..].iter().map(|&value| T::of(value)).collect();
            if !points.are_on(&self.lattice)
                || vacancies.iter().any(|value| value.abs().double() > 2.0)
            {
                return Err(Error::Damaged("places".into()));
            }
        }
        Ok(())
    }
}
