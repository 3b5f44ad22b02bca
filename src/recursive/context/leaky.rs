//! Leaky integrators. They learn no contexts: each unit's past is an accumulator of its own.

use super::{Context, Moves, Response};
use crate::Float;
use crate::data::{Batch, Row};
use crate::search::{Codebook, Match};
use crate::simd::{Aligned, blend};

/// The temporal Kohonen map (Chappell and Taylor 1993).
#[derive(Clone)]
pub(super) struct Temporal<T> {
    pub leak: T,
    pub len: usize,
}

impl<T: Float> Context<T> for Temporal<T> {
    fn blank(&self) -> Aligned<T> {
        Aligned::filled(self.len, T::zero())
    }

    fn cells(&self, inputs: &Codebook<T>) -> Vec<usize> {
        (0..inputs.count()).collect()
    }

    fn measure(
        &self,
        inputs: &Codebook<T>,
        (batch, position): (&Batch<T>, usize),
        response: &mut Response<T>,
    ) {
        let Response { input_rdists, rdists, memory, next, .. } = response;
        let input = (batch.row(position).scale, inputs.rdists_of(batch, position, input_rdists));
        blend(inputs.space().level, [input, (self.leak, memory.past(0))], rdists);
        next.copy_from_slice(rdists);
    }
}

/// The recurrent SOM (Koskela, Varsta and Heikkonen 1998).
#[derive(Clone)]
pub(super) struct Recurrent<T> {
    pub leak: T,
    pub len: usize,
}

impl<T: Float> Context<T> for Recurrent<T> {
    fn blank(&self) -> Aligned<T> {
        Aligned::filled(self.len, T::zero())
    }

    fn cells(&self, inputs: &Codebook<T>) -> Vec<usize> {
        let features =
            |index| (0..inputs.space().width).map(move |feature| inputs.trace_cell(index, feature));
        (0..inputs.count()).flat_map(features).collect()
    }

    fn measure(
        &self,
        inputs: &Codebook<T>,
        (batch, position): (&Batch<T>, usize),
        response: &mut Response<T>,
    ) {
        let (row, Response { rdists, memory, next, .. }) = (batch.row(position), response);
        rdists.resize(inputs.padded_count(), T::zero());
        inputs.integrate(row, self.leak, memory.past(0), next, rdists);
        if !row.is_complete() {
            rdists.iter_mut().for_each(|rdist| *rdist *= row.scale);
        }
    }

    fn pull(
        &mut self,
        inputs: &mut Codebook<T>,
        row: Row<T>,
        response: &Response<T>,
        moves: Moves<T>,
    ) {
        let winner = Match { index: moves.winner, rdist: response.rdists[moves.winner] };
        inputs.follow(row, winner, &response.next, moves.rates);
    }
}
