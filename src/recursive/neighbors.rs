//! Who learns with the winner: ranks or lattice neighbors on a schedule, or a growing graph.

use super::joint::{Joint, Source};
use super::units::Units;
use crate::archive::Archive;
use crate::error::require;
use crate::graph::{Aging, EdgeGraph, Topology};
use crate::neighborhood::{Map, Neighborhood, Rates};
use crate::search::lowest;
use crate::seeding::Seeds;
use crate::{Error, Float, Result, Space, growing, online, stream};

#[derive(Clone)]
pub enum Training {
    Annealed(online::Settings),
    /// Merge GNG (Andreakis, von Hoyningen-Huene and Beetz 2009), whose nodes count wins in place
    /// of errors. `edge_aging`, `error` and `utility_ratio` do not apply.
    Growing(growing::Settings),
    /// For the Merge rule only. See `joint.rs`.
    Stream(stream::Settings),
}

impl Training {
    /// How many units there can be.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Annealed(settings) => settings.prototypes,
            Self::Growing(settings) => settings.max_nodes,
            Self::Stream(settings) => settings.size,
        }
    }

    pub(super) fn seeds(&self) -> Seeds {
        match self {
            Self::Annealed(settings) => Seeds::All(settings.prototypes),
            Self::Growing(_) => Seeds::Nodes(2),
            Self::Stream(settings) => settings.seeds(),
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
            Self::Stream(settings) => settings.check(units),
            Self::Growing(settings) => {
                require!(settings.max_edge_age > 0, "max_edge_age must be at least 1.");
                settings.check(units)
            }
        }
    }
}

#[derive(Clone)]
pub(super) enum Neighbors<T> {
    Annealed(online::Settings, EdgeGraph),
    Growing(growing::Settings, Topology),
    Stream(Box<Joint<T>>),
}

impl<T: Float> Neighbors<T> {
    /// `merge` has the weights of the input and of a context, and the merge weight, of a Merge rule.
    pub fn new(
        training: Training,
        units: &mut Units<T>,
        merge: Option<([f64; 2], f64)>,
        source: Source,
    ) -> Result<Self> {
        let count = units.inputs.count();
        Ok(match (training, source) {
            (Training::Annealed(settings), Source::Edges(edges)) => {
                let graph = settings.first_graph(count, edges)?;
                Self::Annealed(settings, graph)
            }
            (Training::Annealed(settings), Source::Saved(archive))
                if settings.prototypes == count =>
            {
                Self::Annealed(settings, EdgeGraph::restore(count, Aging::Winner, archive)?)
            }
            (Training::Annealed(_), _) => return Err(Error::Damaged("prototypes".into())),
            (Training::Growing(settings), Source::Edges(edges)) => {
                Self::Growing(settings, Topology::new(&units.inputs, edges, Aging::Winner)?)
            }
            (Training::Growing(settings), Source::Saved(archive)) => {
                Self::Growing(settings, Topology::restore(count, Aging::Winner, archive)?)
            }
            (Training::Stream(settings), source) => {
                let merge = merge.ok_or_else(|| Error::Damaged("context rule".into()))?;
                Self::Stream(Box::new(Joint::new(settings, units, merge, source)?))
            }
        })
    }

    pub fn save(&self, archive: &mut Archive) {
        match self {
            Self::Annealed(_, graph) => graph.save(archive),
            Self::Growing(_, topology) => topology.save(archive),
            Self::Stream(joint) => joint.save(archive),
        }
    }

    /// Links the two nearest units, sets every unit's rate, and returns the winner.
    #[inline]
    pub fn choose(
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
            Self::Stream(_) => unreachable!("its trainer takes the steps"),
        }
    }
}
