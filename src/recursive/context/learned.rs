//! Contexts that are vectors, and are found and moved like prototypes.

use super::{Context, Memory, Moves, Response};
use crate::archive::Archive;
use crate::data::{Batch, Row};
use crate::error::require;
use crate::search::{Codebook, MAX_VALUES, Usage};
use crate::simd::{Aligned, blend, decay};
use crate::{Error, Float, Result, Space};

/// Lower activities are 0, since their squares would be subnormal.
const LEAST_ACTIVITY: f64 = 1e-18;

/// How a step becomes a past.
#[derive(Clone, Copy)]
pub(super) enum Code<T> {
    /// With the weight of the winner's prototype (Strickert and Hammer 2005).
    Merge(T),
    /// Voegtlin 2002.
    Activity,
    /// With a leak (Horio and Yamakawa 2001).
    Feedback(T),
}

#[derive(Clone)]
pub(super) struct Learned<T> {
    code: Code<T>,
    blank: Aligned<T>,
    slots: Vec<Codebook<T>>,
}

impl<T: Float> Learned<T> {
    pub fn new(code: Code<T>, inputs: &Codebook<T>, first: &[f64], slots: usize) -> Result<Self> {
        let (count, width) = (inputs.count(), first.len());
        require!(
            count * width * slots <= MAX_VALUES,
            "{count} units with {} context values each exceed the limit of {MAX_VALUES}. Take fewer units.",
            width * slots
        );
        require!(
            first.iter().all(|value| value.abs() <= T::LARGEST),
            "The first context is too large."
        );
        let mut blank = Aligned::filled(width.next_multiple_of(16), T::zero());
        blank.iter_mut().zip(first).for_each(|(value, &first)| *value = T::of(first));
        let mut contexts = Codebook::empty(Space { width, ..*inputs.space() })?;
        contexts.arrange_for(Usage::Dense);
        (0..count).for_each(|_| contexts.push(&blank[..width]));
        Ok(Self { code, blank, slots: vec![contexts; slots] })
    }

    #[inline(always)]
    fn past<'a>(&self, memory: &'a Memory<T>, slot: usize) -> &'a [T] {
        &memory.past(slot)[..self.slots[slot].space().stride()]
    }
}

fn names(slot: usize) -> [String; 2] {
    [format!("contexts_{slot}"), format!("context_residuals_{slot}")]
}

impl<T: Float> Context<T> for Learned<T> {
    fn blank(&self) -> Aligned<T> {
        self.blank.clone()
    }

    fn cells(&self, _: &Codebook<T>) -> Vec<usize> {
        (0..self.slots[0].space().width).collect()
    }

    fn measure(
        &self,
        inputs: &Codebook<T>,
        (batch, position): (&Batch<T>, usize),
        response: &mut Response<T>,
    ) {
        let Response { weights, input_rdists, context_rdists, rdists, memory, next } = response;
        let (level, count) = (inputs.space().level, inputs.count());
        let mut measure_contexts = || {
            for (slot, scratch) in context_rdists.iter_mut().enumerate() {
                self.slots[slot].rdists_beside(self.past(memory, slot), position, scratch);
            }
        };
        // Sweeps take turns to go backwards, and so start on what is in cache.
        (position % 2 == 1).then(&mut measure_contexts);
        let input = (
            weights[0] * batch.row(position).scale,
            inputs.rdists_of(batch, position, input_rdists),
        );
        (position % 2 == 0).then(measure_contexts);
        for (slot, terms) in context_rdists.iter().enumerate() {
            let context = (weights[1], &terms[..]);
            match slot {
                0 => blend(level, [input, context], rdists),
                _ => rdists.iter_mut().zip(context.1).for_each(|(rdist, &term)| {
                    *rdist = (*rdist + context.0 * term).min(T::max_value());
                }),
            }
        }
        match self.code {
            Code::Merge(_) => return,
            Code::Activity => {
                next[..count].copy_from_slice(&rdists[..count]);
                decay(level, next, 1.0, LEAST_ACTIVITY, 1.0);
            }
            Code::Feedback(leak) => {
                blend(level, [input, (leak, memory.past(0))], next);
                next.resize(self.blank.len(), T::zero());
                next.iter_mut().for_each(|value| *value = value.min(T::of(T::LARGEST)));
            }
        }
        next[count..].fill(T::zero());
    }

    fn pull(
        &mut self,
        inputs: &mut Codebook<T>,
        row: Row<T>,
        response: &Response<T>,
        moves: Moves<T>,
    ) {
        moves.apply(inputs, row, &response.input_rdists);
        for (slot, rdists) in response.context_rdists.iter().enumerate() {
            let past = Row::plain(self.past(&response.memory, slot));
            moves.apply(&mut self.slots[slot], past, rdists);
        }
    }

    fn remember(&self, inputs: &Codebook<T>, winner: usize, response: &mut Response<T>) {
        if let Code::Merge(weight) = self.code {
            response.next.fill(T::zero());
            inputs.add_to(winner, weight, &mut response.next);
            let share = (T::one() - weight) / T::of_index(self.slots.len());
            self.slots
                .iter()
                .for_each(|contexts| contexts.add_to(winner, share, &mut response.next));
        }
    }

    fn adopt(&mut self, unit: usize, memory: &Memory<T>) {
        for (slot, contexts) in self.slots.iter_mut().enumerate() {
            let past = &memory.past(slot)[..contexts.space().width];
            if unit == contexts.count() {
                contexts.push(past);
            }
            contexts.place(unit, past.to_vec());
        }
    }

    fn codebooks(&mut self) -> &mut [Codebook<T>] {
        &mut self.slots
    }

    fn save(&self, archive: &mut Archive) {
        for (slot, contexts) in self.slots.iter().enumerate() {
            contexts.save_as(names(slot).each_ref().map(String::as_str), archive);
        }
    }

    fn restore(&mut self, archive: &Archive) -> Result<()> {
        for (slot, contexts) in self.slots.iter_mut().enumerate() {
            let (names, count) = (names(slot), contexts.count());
            *contexts = Codebook::restore_from(
                names.each_ref().map(String::as_str),
                *contexts.space(),
                archive,
            )?;
            contexts.arrange_for(Usage::Dense);
            if contexts.count() != count {
                return Err(Error::Damaged("contexts".into()));
            }
        }
        Ok(())
    }
}
