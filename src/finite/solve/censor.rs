//! The moves of a chain among some of its states: its stochastic complement.

use super::elimination::{EliminatedTree, Fronts, gth};
use super::equilibrium::{Expect, exact_equilibria};
use super::passage::{Passage, TIGHT};
use super::plan::{Route, SolveJob, plan};
use super::problem::{NEEDS_ELIMINATION, SolveWatch};
use crate::error::Result;
use crate::finite::model::{Sparse, StoredMatrix, Weights};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{add_scaled, normalise, scale};
use crate::linalg::wide::Wide;

/// The most relative error that an iteration may leave in a transition.
const TOLERANCE: f64 = 1e-10;

/// Weights `(from, to, weight)` among the watched states.
type CensoredWeights = Vec<(usize, usize, Wide)>;

/// The weights among the first of `nodes`, which are `watched`, by way of the others.
pub(crate) fn censored_weights(
    weights: Weights<'_>,
    nodes: &[usize],
    watched: usize,
    watch: &SolveWatch<'_>,
) -> Result<CensoredWeights> {
    let (order, hidden) = ([&nodes[watched..], &nodes[..watched]].concat(), nodes.len() - watched);
    let job = SolveJob::Censoring {
        watched,
        nodes: weights.nodes(),
        is_dense: weights.dense().is_some(),
    };
    let mut outcome = Err(watch.unsupported(NEEDS_ELIMINATION));
    // Solves may fail for want of memory or of a proof, and elimination needs no proof.
    for route in plan(job, watch.solver) {
        outcome = match route {
            Route::Reduction => by_first_returns(weights, nodes, watched, watch),
            Route::OneFront => by_one_front(weights, &order, hidden, watch),
            _ => by_fronts(weights, &order, hidden, watch),
        };
        watch.check()?;
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

/// Solves for where each node first meets the `watched`, which are the first of `nodes`.
fn by_first_returns(
    weights: Weights<'_>,
    nodes: &[usize],
    watched: usize,
    watch: &SolveWatch<'_>,
) -> Result<CensoredWeights> {
    let states = &nodes[..watched];
    let mut stops = vec![true; weights.nodes()];
    nodes[watched..].iter().for_each(|&hidden| stops[hidden] = false);
    let mut passage = Passage::new(weights, &stops, watch).within(TIGHT);
    let tolerance = watch.solver.tolerance.map_or(TOLERANCE, |asked| asked.min(TOLERANCE));
    let mut chances = passage.table(watched)?;
    let prize = |stop| Some((states.iter().position(|&state| state == stop)?, 1.0.into()));
    let uncertainty = passage.solve_right(&mut chances, prize, Wide::ZERO)?;

    let mut entries = Vec::new();
    for (from, &state) in states.iter().enumerate() {
        let mut row = vec![Wide::ZERO; watched];
        weights.for_each(state, |to, weight| {
            add_scaled(&mut row, weight.into(), &chances[to * watched..])
        });
        let least = Wide::from(weights.totals[state] * uncertainty.absolute / tolerance);
        if row.iter().any(|&weight| weight < least) {
            row = by_restarting(weights, nodes, watched, state, watch)?;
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
    watch: &SolveWatch<'_>,
) -> Result<Vec<Wide>> {
    watch.allow("a copy of the chain", 24.0 * weights.entries as f64)?;
    let (numbers, mut rows) =
        (numbers(weights, nodes), Sparse::with_capacity(nodes.len(), weights.entries));
    for &node in std::iter::repeat_n(&state, watched).chain(&nodes[watched..]) {
        weights.for_each(node, |to, weight| rows.add(numbers[to], weight));
        rows.end_row();
    }
    let mut row =
        exact_equilibria(Weights::of(&StoredMatrix::with_hubs(rows, 0)), Expect::One, watch)?.0;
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

/// Eliminates the first nodes of `order`, which are `hidden`.
fn by_one_front(
    weights: Weights<'_>,
    order: &[usize],
    hidden: usize,
    watch: &SolveWatch<'_>,
) -> Result<CensoredWeights> {
    let (size, dense) = (order.len(), weights.dense().unwrap_or_default());
    watch.allow("censoring a dense chain", 64.0 * (size as f64).powi(2))?;
    let row =
        |&from: &usize| order.iter().map(move |&to| Wide::from(dense[from * weights.states + to]));
    let mut front: Vec<Wide> = order.iter().flat_map(row).collect();
    if hidden > 0 && watch.goes_on() {
        gth::eliminate(&mut front, size, hidden, &|| watch.goes_on());
    }
    let watched: Vec<u32> = (hidden as u32..size as u32).collect();
    Ok(corner(&front, &watched, hidden).collect())
}

fn by_fronts(
    weights: Weights<'_>,
    order: &[usize],
    hidden: usize,
    watch: &SolveWatch<'_>,
) -> Result<CensoredWeights> {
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
        let plan =
            Fronts::keeping(&inner, (usize::MAX, None), order.len() - hidden, &crossing, watch)?;
        for (front, boundary) in EliminatedTree::<Wide>::new(&plan, false, watch)?.corners {
            let length = entries.len() + boundary.len().pow(2);
            if length > entries.capacity() {
                watch.allow("the censored chain", 64.0 * length as f64)?;
            }
            entries.extend(corner(&front, boundary, hidden));
        }
    }
    Ok(entries)
}

/// The positive weights among the `watched` nodes, which are the last of a front.
fn corner(
    front: &[Wide],
    watched: &[u32],
    hidden: usize,
) -> impl Iterator<Item = (usize, usize, Wide)> {
    let size = front.len().isqrt();
    let (first, number) = (size - watched.len(), move |node: &u32| *node as usize - hidden);
    let rows = front.chunks_exact(size).skip(first).zip(watched.iter().map(number));
    rows.flat_map(move |(row, from)| {
        let weights = watched.iter().map(number).zip(&row[first..]);
        weights
            .filter(|(_, weight)| **weight > Wide::ZERO)
            .map(move |(to, &weight)| (from, to, weight))
    })
}
