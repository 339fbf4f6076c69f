//! Passage to a rare exit, in cycles from a state that the chain often returns to.
//!
//! No residual proves anything of a mean time over about 1e19. But the time to the exit is the length of
//! a cycle over the chance that a cycle meets it. That is a ratio of stationary probabilities, of the
//! chain that restarts there when it leaves. From any other state, one or the other is soon reached.

use super::equilibrium::{Expect, exact_equilibria};
use super::iteration::restarting;
use super::passage::Passage;
use super::problem::{Side, SolveWatch, System, Uncertainty};
use crate::error::Result;
use crate::finite::graph::{BreadthFirst, much_visited};
use crate::finite::model::{Sparse, StoredMatrix, Weights};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{dot, pairwise_sum};
use crate::linalg::wide::Wide;

/// A cycle must be this many times shorter than the whole, or nothing is gained.
const FEWEST_CYCLES: f64 = 1e3;

/// Replaces the right-hand sides, a row of `values` for each member, by their solutions, or fails and
/// leaves them as they are. The `moves` are copied in the given `order`.
pub(super) fn by_regeneration(
    system: System<'_>,
    (order, moves): (&BreadthFirst, &Sparse),
    values: &mut [Wide],
    tolerance: f64,
    watch: &SolveWatch<'_>,
) -> Result<Uncertainty> {
    let (outside, home) = (moves.rows(), much_visited(moves));
    watch
        .allow("a copy of the chain", 12.0 * moves.targets.len() as f64 + 128.0 * outside as f64)?;
    // Staying put keeps each row's total in the range that the solvers expect.
    let stays = Vec::from_iter(order.members.iter().map(|&member| system.total(member as usize)));
    let rows = restarting(moves, &order.arranged(system.leaks), &stays, home..home + 1);
    let restarting = StoredMatrix::with_hubs(rows, 0);
    let weights = Weights::of(&restarting);
    let (shares, of_shares) = exact_equilibria(weights, Expect::One, watch)?;
    // The row of yA = b for a start at home.
    let from_home: Vec<Wide> = (0..outside)
        .map(|state| shares[state] / shares[outside] / weights.totals[state].into())
        .collect();
    let leaving: f64 = moves.row(home).map(|(_, weight)| weight).sum();
    if from_home[home] * leaving.into() < FEWEST_CYCLES.into() {
        return Err(watch.stalled());
    }
    let of_home = Uncertainty { relative: 2.0 * of_shares.at_most(1.0), ..Uncertainty::NONE };
    let stops: Vec<bool> = (0..=outside).map(|state| state == home || state == outside).collect();
    let mut passage = Passage::new(weights, &stops, watch).within(tolerance);

    let (width, mut solved, mut total) =
        (values.len() / outside, values.to_vec(), Uncertainty::NONE);
    for column in 0..width {
        let slots = order.members.iter().map(|&member| member as usize * width + column);
        let mut own: Vec<Wide> =
            slots.clone().map(|slot| values[slot]).chain([Wide::ZERO]).collect();
        let per_weight = |own: &mut [Wide]| {
            own.iter_mut()
                .zip(weights.totals)
                .for_each(|(value, &total)| *value = *value / total.into());
        };
        let mut uncertainty;
        if system.side == Side::Right {
            let at_home = dot(&from_home, &own[..outside]);
            per_weight(&mut own);
            let prize = |stop| (stop == home).then_some((0, at_home));
            uncertainty = passage.solve_right(&mut own, prize, Wide::ZERO)? + of_home;
            // The values are mostly that of home, so a bound on all is usually a small share of each.
            let least =
                own[..outside].iter().fold(f64::MAX, |least, value| least.min(value.saturated()));
            if uncertainty.absolute <= tolerance.sqrt() * least {
                uncertainty.relative += 2.0 * std::mem::take(&mut uncertainty.absolute) / least;
            }
        } else {
            uncertainty = passage.solve_left(&mut own)?;
            let arrived = std::mem::replace(&mut own[home], Wide::ZERO);
            per_weight(&mut own);
            own.iter_mut()
                .zip(&from_home)
                .for_each(|(mass, &later)| *mass = *mass + arrived * later);
            let doubt = arrived * of_home.relative.into() + uncertainty.misplaced.into();
            let steps = pairwise_sum(&shares[..outside]) / shares[outside];
            uncertainty.absolute += (doubt * steps).saturated();
            uncertainty.misplaced += doubt.saturated();
        }
        total = total + uncertainty;
        slots.zip(own).for_each(|(slot, value)| solved[slot] = value);
    }
    values.copy_from_slice(&solved);
    Ok(total)
}
