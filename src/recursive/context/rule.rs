//! The choice of a context rule.

use super::Context;
use super::leaky::{Recurrent, Temporal};
use super::learned::{Code, Learned};
use super::places::Places;
use crate::error::require;
use crate::neighborhood::Map;
use crate::search::Codebook;
use crate::{Float, Result};

#[derive(Clone, Debug)]
pub enum ContextRule {
    /// A blend of the last winner's prototype, by `weight`, and its context.
    Merge { weight: f64, first_context: Vec<f64> },
    /// Each unit's leaky sum of squared distances: the temporal Kohonen map.
    Temporal { leak: f64 },
    /// Each unit's leaky mean of gaps: the recurrent SOM.
    Recurrent { leak: f64 },
    /// Every unit's last activity `exp(-distance)`: the recursive SOM.
    Recursive,
    /// The leaky sums of every unit's input term.
    Feedback { leak: f64 },
    /// The last winner's place on the lattice: the SOM for structured data. Distances on the
    /// lattice count in multiples of `diameter`.
    Structured { diameter: f64 },
}

impl ContextRule {
    /// For these prototypes, with blank contexts. Only the Merge rule does without a map.
    pub(in crate::recursive) fn build<T: Float>(
        &self,
        inputs: &Codebook<T>,
        map: Option<&Map>,
        slots: usize,
    ) -> Result<Box<dyn Context<T>>> {
        let share = |value: f64| {
            require!((0.0..=1.0).contains(&value), "A setting is out of range: {self:?}");
            Ok(T::of(value))
        };
        let learned = |code: Code<T>, blank: &[f64]| Learned::new(code, inputs, blank, slots);
        let silence = || vec![0.0; inputs.count()];
        Ok(match (self, map) {
            (Self::Merge { weight, first_context }, _) => {
                require!(
                    first_context.len() == inputs.space().width,
                    "The first context has the wrong length."
                );
                Box::new(learned(Code::Merge(share(*weight)?), first_context)?)
            }
            (&Self::Structured { diameter }, Some(map)) => {
                Box::new(Places::new(map, diameter, slots)?)
            }
            (&Self::Temporal { leak }, Some(_)) if slots == 1 => {
                Box::new(Temporal { leak: share(leak)?, len: inputs.padded_count() })
            }
            (&Self::Recurrent { leak }, Some(_)) if slots == 1 => {
                Box::new(Recurrent { leak: share(leak)?, len: inputs.trace_len() })
            }
            (Self::Recursive, Some(_)) if slots == 1 => {
                Box::new(learned(Code::Activity, &silence())?)
            }
            (&Self::Feedback { leak }, Some(_)) if slots == 1 => {
                Box::new(learned(Code::Feedback(share(leak)?), &silence())?)
            }
            _ => return Err(crate::Error::Invalid(format!("{self:?} needs a map of sequences."))),
        })
    }
}
