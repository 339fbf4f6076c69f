//! The equilibrium of an irreducible chain, by elimination without subtraction.

use rayon::prelude::*;

use super::fronts::Fronts;
use super::multifrontal::balance_fronts;
use super::{front, gth};
use crate::error::Result;
use crate::finite::model::{Method, Subchain, WORTH_THREADS};
use crate::finite::solve::problem::SolveWatch;
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{normalise, pairwise_sum, vectorised};
use crate::linalg::wide::Wide;
use crate::support::memory;

/// Each underflow misplaces at most 5e-324 of the total flow, and a state's relative error from
/// that is the flow misplaced over the flow through it when it is eliminated. Above this share,
/// all underflows together stay below one rounding error.
const SAFE_FLOW: f64 = 1e-280;

/// The probability of each member of a class, in the narrowest numbers that hold it.
pub(crate) enum Masses {
    Plain(Vec<f64>),
    Wide(Vec<Wide>),
}

impl Masses {
    pub fn into_plain(self) -> Vec<f64> {
        match self {
            Self::Plain(masses) => masses,
            Self::Wide(masses) => masses.into_iter().map(Wide::to_f64).collect(),
        }
    }

    pub fn into_wide(self) -> Vec<Wide> {
        match self {
            Self::Plain(masses) => masses.into_iter().map(Wide::from).collect(),
            Self::Wide(masses) => masses,
        }
    }
}

/// Follows a `plan` of fronts. Without one, the chain is one front.
pub(crate) fn eliminate_equilibrium(
    chain: Subchain<'_>,
    plan: Option<&Fronts>,
    watch: &SolveWatch<'_>,
) -> Result<Masses> {
    let mut least_flow = f64::INFINITY;
    let masses = solve(chain, plan, watch, |flow: f64| least_flow = least_flow.min(flow))?;
    // A NaN or an infinity anywhere reaches this sum and fails the test.
    let total_flow = pairwise_sum(&masses);
    if least_flow >= SAFE_FLOW * total_flow && total_flow.is_finite() {
        return Ok(Masses::Plain(probabilities(chain, masses)));
    }
    Ok(Masses::Wide(probabilities(chain, solve(chain, plan, watch, |_: Wide| {})?)))
}

fn probabilities<T: Scalar>(chain: Subchain<'_>, mut masses: Vec<T>) -> Vec<T> {
    // No time is spent at a hub.
    masses[chain.states()..].fill(T::ZERO);
    normalise(&mut masses);
    masses
}

/// Numbers in proportion to the equilibrium.
fn solve<T: Scalar>(
    chain: Subchain<'_>,
    plan: Option<&Fronts>,
    watch: &SolveWatch<'_>,
    note_flow: impl FnMut(T),
) -> Result<Vec<T>> {
    watch.look(Method::Elimination)?;
    let mut masses = match plan {
        Some(fronts) => balance_fronts(fronts, watch, note_flow)?,
        None => balance_one_front(chain, watch, note_flow)?,
    };
    // These balance the weights; probabilities are the weights over their totals.
    for (member, mass) in masses.iter_mut().enumerate() {
        *mass = *mass * T::from(chain.weights.totals[chain.node(member)]);
    }
    Ok(masses)
}

/// The weights among the members, as a dense matrix.
pub(crate) fn one_front<T: Scalar>(chain: Subchain<'_>, watch: &SolveWatch<'_>) -> Result<Vec<T>> {
    let size = chain.len();
    watch.allow("dense elimination", size_of::<T>() as f64 * (size as f64).powi(2))?;
    let mut front = memory::filled(T::ZERO, size * size);
    let fill = |(member, row): (usize, &mut [T])| {
        let Some(dense) = chain.weights.dense() else {
            return chain.for_each(member, |to, weight| row[to] = row[to] + weight.into());
        };
        let weights = &dense[chain.node(member) * chain.weights.states..];
        match chain.part {
            None => row.iter_mut().zip(weights).for_each(|(entry, &weight)| *entry = weight.into()),
            Some(part) => row
                .iter_mut()
                .zip(part.members)
                .for_each(|(entry, &to)| *entry = weights[to as usize].into()),
        }
    };
    if front.len() < WORTH_THREADS {
        front.chunks_exact_mut(size).enumerate().for_each(fill);
    } else {
        front.par_chunks_exact_mut(size).enumerate().for_each(fill);
    }
    Ok(front)
}

fn balance_one_front<T: Scalar>(
    chain: Subchain<'_>,
    watch: &SolveWatch<'_>,
    note_flow: impl FnMut(T),
) -> Result<Vec<T>> {
    let (size, mut front) = (chain.len(), one_front(chain, watch)?);
    gth::eliminate(&mut front, size, size, &|| watch.goes_on());
    watch.check()?;
    let mut masses = vec![T::ZERO; size];
    vectorised(
        #[inline(always)]
        || front::balance(&front, size, &mut masses, note_flow),
    );
    Ok(masses)
}
