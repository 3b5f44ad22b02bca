//! Who learns with the winner: ranks or lattice neighbors on a schedule, or a growing graph.

use ndarray::ArrayView2;

use crate::archive::Archive;
use crate::error::require;
use crate::graph::{Aging, EdgeGraph, Topology};
use crate::neighborhood::{Map, Neighborhood, Rates};
use crate::search::{Codebook, lowest};
use crate::seeding::Seeds;
use crate::{Error, Float, Result, Space, growing, online};

#[derive(Clone)]
pub enum Training {
    Annealed(online::Settings),
    /// Merge GNG (Andreakis, von Hoyningen-Huene and Beetz 2009), whose nodes count wins in place
    /// of errors. `edge_aging`, `error` and `utility_ratio` do not apply.
    Growing(growing::Settings),
}

impl Training {
    /// How many units there can be.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Annealed(settings) => settings.prototypes,
            Self::Growing(settings) => settings.max_nodes,
        }
    }

    pub(super) fn seeds(&self) -> Seeds {
        match self {
            Self::Annealed(settings) => Seeds::All(settings.prototypes),
            Self::Growing(_) => Seeds::Two,
        }
    }

    pub(super) fn map(&self) -> Option<&Map> {
        match self {
            Self::Annealed(online::Settings { neighborhood: Neighborhood::Map(map), .. }) => {
                Some(map)
            }
            _ => None,
        }
    }

    pub(super) fn check(&self, units: usize) -> Result<()> {
        match self {
            Self::Annealed(settings) => settings.check(),
            Self::Growing(settings) => {
                require!(settings.max_edge_age > 0, "max_edge_age must be at least 1.");
                settings.check(units)
            }
        }
    }
}

#[derive(Clone)]
pub(super) enum Neighbors {
    Annealed(online::Settings, EdgeGraph),
    Growing(growing::Settings, Topology),
}

impl Neighbors {
    pub fn new<T: Float>(
        training: Training,
        inputs: &Codebook<T>,
        edges: ArrayView2<i64>,
    ) -> Result<Self> {
        Ok(match training {
            Training::Annealed(settings) => {
                let graph = settings.first_graph(inputs.count(), edges)?;
                Self::Annealed(settings, graph)
            }
            Training::Growing(settings) => {
                Self::Growing(settings, Topology::new(inputs, edges, Aging::Winner)?)
            }
        })
    }

    pub fn restore(training: Training, units: usize, archive: &Archive) -> Result<Self> {
        Ok(match training {
            Training::Annealed(settings) if settings.prototypes == units => {
                Self::Annealed(settings, EdgeGraph::restore(units, Aging::Winner, archive)?)
            }
            Training::Annealed(_) => return Err(Error::Damaged("prototypes".into())),
            Training::Growing(settings) => {
                Self::Growing(settings, Topology::restore(units, Aging::Winner, archive)?)
            }
        })
    }

    pub fn save(&self, archive: &mut Archive) {
        match self {
            Self::Annealed(_, graph) => graph.save(archive),
            Self::Growing(_, topology) => topology.save(archive),
        }
    }

    /// Links the two nearest units, sets every unit's rate, and returns the winner.
    #[inline]
    pub fn choose<T: Float>(
        &mut self,
        space: &Space,
        rdists: &[T],
        step: i64,
        rates: &mut Rates<T>,
    ) -> usize {
        match self {
            Self::Annealed(settings, graph) => {
                let (rate, radius) = (settings.learning_rate.at(step), settings.radius.at(step));
                let nearest = rates.fill(
                    &settings.neighborhood,
                    space,
                    rdists,
                    settings.prototypes,
                    radius,
                    rate,
                );
                settings.link(graph, nearest, step);
                nearest[0]
            }
            Self::Growing(settings, Topology { graph, .. }) => {
                let [winner, runner_up] = lowest(space.level, rdists);
                graph.link(winner, runner_up);
                let [winner_rate, neighbor_rate] = settings.rates(step);
                let neighbors = graph.neighbors(winner).map(|neighbor| (neighbor, neighbor_rate));
                rates.set(rdists.len(), neighbors.chain([(winner, winner_rate)]));
                winner
            }
        }
    }
}
