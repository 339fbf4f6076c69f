//! A chain watched only on some of its states.

use super::absorption::closed_classes;
use super::hitting::marked;
use super::{Passage, TIGHT};
use crate::error::{Error, Place, Result};
use crate::finite::chain::MarkovChain;
use crate::finite::elimination::{Factored, Fronts};
use crate::finite::matrix::TransitionMatrix;
use crate::finite::solver::Watch;
use crate::finite::storage::{Sparse, StoredMatrix};
use crate::finite::weights::Weights;
use crate::linalg::vector::{add_scaled, normalise, scale};
use crate::linalg::{gth, scalar::Scalar, wide::Wide};
use crate::support::memory;

const WATCHED: &str = "the list of states to watch";

/// Up to this many watched states, a solve for each costs less than eliminating all the others.
const FEW: usize = 32;
/// The most entries in the table of those solves: a gigabyte.
const MOST_CHANCES: usize = 1 << 26;
/// The most relative error that an iteration may leave in a transition.
const TOLERANCE: f64 = 1e-10;

/// Weights `(from, to, weight)` among the watched states.
type Entries = Vec<(usize, usize, Wide)>;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The chain as seen only while it is in `states`: state `k` of the result is `states[k]`. Its
    /// equilibrium is this one's, conditioned on them.
    ///
    /// Every transition has at least 10 digits. Up to 32 states cost a [`committor`](Self::committor)
    /// each, and an equilibrium more for one with a rare move. For more, the other states are eliminated. A sparse chain stays sparse, but for joining
    /// the watched states that the others connect.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let line = [(0, 1, 1.0), (1, 0, 0.25), (1, 2, 0.75), (2, 1, 1.0)];
    /// let ends = MarkovChain::from_transitions(3, line)?.censored(&[0, 2])?;
    /// assert_eq!(ends.probability(0, 1)?, 0.75);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::NoSuchState`], [`Error::TooLarge`]; [`Error::InvalidState`] if a
    /// state is listed twice or the chain can leave `states` for good; and [`Error::InvalidValue`] if a
    /// transition that holds the result together is below the range of `f64`.
    pub fn censored(&self, states: &[usize]) -> Result<MarkovChain> {
        let weights = self.weights();
        let nodes = reached(weights, states)?;
        let watched = states.len();
        let is_few = watched <= FEW && watched * weights.nodes() <= MOST_CHANCES;
        // Solves fail only for want of memory or of a proof, and elimination needs no proof.
        let by_solves = is_few.then(|| by_first_returns(weights, &nodes, watched).ok()).flatten();
        let entries = by_solves.map_or_else(|| by_elimination(weights, &nodes, watched), Ok)?;
        let chance = |&(from, to, weight): &(usize, usize, Wide)| {
            (from, to, (weight / weights.totals[states[from]].into()).to_f64())
        };
        let with_least = |least: f64| {
            let entries = entries.iter().map(chance).map(|(from, to, chance)| {
                (from, to, if chance < f64::MIN_POSITIVE { least } else { chance })
            });
            MarkovChain::from_transitions(states.len(), entries)
        };
        let chain = with_least(0.0)?;
        match entries.iter().map(chance).find(|&(_, _, chance)| chance < f64::MIN_POSITIVE) {
            Some((from, to, value)) if with_least(1e-300)?.structure() != chain.structure() => {
                let place = Place::Transition(states[from], states[to]);
                Err(Error::InvalidValue { place, value, expected: "at least 1e-307 once censored" })
            }
            _ if weights.dense().is_some() => MarkovChain::from_rows(chain.to_array()?),
            _ => Ok(chain),
        }
    }
}

/// The watched `states`, and then the other nodes that they lead to, all of which lead back.
fn reached(weights: Weights<'_>, states: &[usize]) -> Result<Vec<usize>> {
    let mut seen = marked(weights, states, WATCHED)?;
    let (classes, count) = closed_classes(weights);
    let (mut is_watched, mut is_new) = (vec![false; count], seen.clone());
    for (index, &state) in states.iter().enumerate() {
        if !std::mem::take(&mut is_new[state]) {
            let place = Place::Entry(WATCHED, index);
            return Err(Error::InvalidState { place, state, expected: "listed only once" });
        }
        classes[state].into_iter().for_each(|class| is_watched[class as usize] = true);
    }
    let (mut nodes, mut next) = (states.to_vec(), 0);
    while let Some(&node) = nodes.get(next) {
        if classes[node].is_some_and(|class| !is_watched[class as usize]) {
            let place = Place::Named("a state that the chain can reach");
            let expected = "watched, or lead back to a state that is";
            return Err(Error::InvalidState { place, state: node, expected });
        }
        weights.for_each_target(node, |to| {
            if !std::mem::replace(&mut seen[to], true) {
                nodes.push(to);
            }
        });
        next += 1;
    }
    Ok(nodes)
}

/// Solves for where each node first meets the `watched`, which are the first of `nodes`.
fn by_first_returns(weights: Weights<'_>, nodes: &[usize], watched: usize) -> Result<Entries> {
    let states = &nodes[..watched];
    let mut stops = vec![true; weights.nodes()];
    nodes[watched..].iter().for_each(|&hidden| stops[hidden] = false);
    let mut passage = Passage::new(weights, &stops);
    passage.tolerance = TIGHT;
    let mut chances = passage.table(watched)?;
    let prize = |stop| Some((states.iter().position(|&state| state == stop)?, 1.0.into()));
    let uncertainty = passage.earn(&mut chances, prize, Wide::ZERO)?;

    let mut entries = Vec::new();
    for (from, &state) in states.iter().enumerate() {
        let mut row = vec![Wide::ZERO; watched];
        weights.for_each(state, |to, weight| {
            add_scaled(&mut row, weight.into(), &chances[to * watched..])
        });
        let least = Wide::from(weights.totals[state] * uncertainty.absolute / TOLERANCE);
        if row.iter().any(|&weight| weight < least) {
            row = by_restarting(weights, nodes, watched, state)?;
        }
        let positive = row.into_iter().enumerate().filter(|&(_, weight)| weight > Wide::ZERO);
        entries.extend(positive.map(|(to, weight)| (from, to, weight)));
    }
    Ok(entries)
}

/// The weights out of `state`, however rare some are. If every watched state moves as that one does,
/// each is visited in proportion to its chance of being met first.
fn by_restarting(
    weights: Weights<'_>,
    nodes: &[usize],
    watched: usize,
    state: usize,
) -> Result<Vec<Wide>> {
    memory::check("a copy of the chain", 24.0 * weights.entries as f64)?;
    let (numbers, mut rows) =
        (numbers(weights, nodes), Sparse::with_capacity(nodes.len(), weights.entries));
    for &node in std::iter::repeat_n(&state, watched).chain(&nodes[watched..]) {
        weights.for_each(node, |to, weight| rows.add(numbers[to], weight));
        rows.end_row();
    }
    let mut row = MarkovChain::new(StoredMatrix::with_hubs(rows, 0))?.exact_equilibrium()?;
    row.truncate(watched);
    normalise(&mut row);
    scale(&mut row, weights.totals[state].into());
    Ok(row)
}

/// The place in `order` of each node that has one.
fn numbers(weights: Weights<'_>, order: &[usize]) -> Vec<usize> {
    let mut numbers = vec![0; weights.nodes()];
    order.iter().enumerate().for_each(|(number, &node)| numbers[node] = number);
    numbers
}

/// Eliminates all of `nodes` but the first, which are `watched`.
fn by_elimination(weights: Weights<'_>, nodes: &[usize], watched: usize) -> Result<Entries> {
    let (order, hidden) = ([&nodes[watched..], &nodes[..watched]].concat(), nodes.len() - watched);
    if weights.dense().is_some() {
        by_one_front(weights, &order, hidden)
    } else {
        by_fronts(weights, &order, hidden)
    }
}

fn by_one_front(weights: Weights<'_>, order: &[usize], hidden: usize) -> Result<Entries> {
    let (size, dense) = (order.len(), weights.dense().unwrap_or_default());
    memory::check("censoring a dense chain", 64.0 * (size as f64).powi(2))?;
    let row =
        |&from: &usize| order.iter().map(move |&to| Wide::from(dense[from * weights.states + to]));
    let mut front: Vec<Wide> = order.iter().flat_map(row).collect();
    if hidden > 0 {
        gth::eliminate(&mut front, size, hidden, &|| true);
    }
    let watched: Vec<u32> = (hidden as u32..size as u32).collect();
    Ok(corner(&front, size, &watched, hidden).collect())
}

fn by_fronts(weights: Weights<'_>, order: &[usize], hidden: usize) -> Result<Entries> {
    let numbers = numbers(weights, order);
    let mut inner = Sparse::with_capacity(hidden, 0);
    let (mut crossing, mut entries) = (Vec::new(), Vec::new());
    for (from, &node) in order.iter().enumerate() {
        weights.for_each(node, |to, weight| {
            match (from.checked_sub(hidden), numbers[to].checked_sub(hidden)) {
                (Some(from), Some(to)) => entries.push((from, to, weight.into())),
                (None, None) if to == node => {}
                (None, None) => inner.add(numbers[to], weight),
                _ => crossing.push((from as u32, numbers[to] as u32, weight)),
            }
        });
        if from < hidden {
            inner.end_row();
        }
    }
    if hidden > 0 {
        let watch = &Watch::plain(1.0);
        let plan = Fronts::keeping(&inner, usize::MAX, order.len() - hidden, &crossing, watch)?;
        for (index, front) in Factored::<Wide>::new(&plan, false, watch)?.corners {
            let (size, boundary) = plan.size_and_boundary(index);
            memory::check(
                "the censored chain",
                64.0 * (entries.len() + boundary.len().pow(2)) as f64,
            )?;
            entries.extend(corner(&front, size, boundary, hidden));
        }
    }
    Ok(entries)
}

/// The positive weights among the `watched` nodes, which are the last of a front.
fn corner(
    front: &[Wide],
    size: usize,
    watched: &[u32],
    hidden: usize,
) -> impl Iterator<Item = (usize, usize, Wide)> {
    let (first, number) = (size - watched.len(), move |node: &u32| *node as usize - hidden);
    let rows = front.chunks_exact(size).skip(first).zip(watched.iter().map(number));
    rows.flat_map(move |(row, from)| {
        let weights = watched.iter().map(number).zip(&row[first..]);
        weights
            .filter(|(_, weight)| **weight > Wide::ZERO)
            .map(move |(to, &weight)| (from, to, weight))
    })
}
