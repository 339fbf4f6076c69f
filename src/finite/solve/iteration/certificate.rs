//! Proves how far some masses are from the equilibrium.
//!
//! Let A be the matrix with each state's total weight of moves on the diagonal, less the moves.
//! Masses y in equilibrium have yA = 0, and are probabilities once multiplied by the row totals t.
//! Fix an *anchor* state, and let h be the mean times to reach it, so that Ah = t at all others.
//! Then masses with the imbalance r = −yA are within 2 Σ |rᵢ| hᵢ / Σ yᵢ tᵢ of the equilibrium in L1.
//! And any *Lyapunov function* g, with Ag ≥ ct and c > 0, shows that h ≤ (g − g at the anchor) / c. So
//! two rough solutions, however they were found, and one exact look at each, give a bound.

use std::ops::{Add, Range};

use super::moves::Moves;
use crate::finite::solve::problem::Side;
use crate::linalg::double::Double;
use crate::linalg::vector::{in_chunks, update};
use crate::support::memory;

/// More than all that underflow can take from one state's imbalance.
pub(super) const UNDERFLOW: f64 = 1e-300;

/// The equations of equilibrium.
pub(super) struct Balance<'a> {
    pub moves: Moves<'a>,
    /// Each state's total weight, self-loop included.
    pub totals: Vec<f64>,
    /// Each state's total weight of moves.
    pub leaving: Vec<Double>,
    /// The most terms in any sum over a state's moves, in and out, and the few that join them.
    terms: f64,
}

impl<'a> Balance<'a> {
    /// The states may also have the weights `leaks` to elsewhere.
    pub fn new(moves: Moves<'a>, totals: Vec<f64>, leaks: &[f64]) -> Self {
        let mut leaving = moves.totals(totals.len());
        update(&mut leaving, leaks, |leaving, leak| leaving + leak.into());
        Self { terms: moves.most_moves() as f64 + 8.0, moves, totals, leaving }
    }

    /// The masses with which each state is left equally often, as a first guess.
    pub fn equal_flows(&self) -> Vec<f64> {
        let leaving = self.leaving.iter().map(|leaving| leaving.high);
        let least = leaving.clone().fold(f64::INFINITY, f64::min);
        memory::collected(leaving.map(|leaving| least / leaving))
    }

    /// The flow out of each state.
    pub fn outflows(&self, masses: &[Double]) -> impl Iterator<Item = f64> {
        masses.iter().zip(&self.leaving).map(|(mass, leaving)| mass.high * leaving.high)
    }

    /// The state with the most flow, which is the soonest reached.
    pub fn anchor(&self, masses: &[Double]) -> usize {
        let flows = self.outflows(masses).enumerate();
        flows.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(state, _)| state)
    }

    /// The total of the masses as probabilities, of which the `hubs`, ascending, hold none.
    pub fn probability(&self, masses: &[Double], hubs: &[u32]) -> f64 {
        let of_states = |nodes: Range<usize>| {
            let states = nodes.filter(|&node| hubs.binary_search(&(node as u32)).is_err());
            states.map(|state| masses[state].high * self.totals[state]).sum::<f64>()
        };
        in_chunks(masses.len(), of_states).into_iter().sum()
    }

    /// b − Ah or b − yA, for the right-hand side `wanted`, in which the terms cancel to 32 digits.
    pub fn residual(&self, side: Side, wanted: &[f64], solution: &[Double]) -> Vec<f64> {
        let mut sums = match side {
            Side::Right => {
                let mut sums = self.times_minus_diagonal(solution);
                self.moves.add_at_sources(solution, &mut sums, |_, value, weight| value * weight);
                sums
            }
            Side::Left => self.net_flows(solution),
        };
        update(&mut sums, wanted, |sum, wanted| sum + wanted.into());
        memory::collected(sums.iter().map(|sum| sum.high))
    }

    /// The most that each entry of a `residual` can truly be, for a `solution` with no negative entry.
    pub fn doubted(&self, residual: &[f64], solution: &[Double]) -> Vec<f64> {
        let rounding = 2.0 * self.terms * Double::ROUNDING;
        let terms = residual.iter().zip(solution).zip(&self.leaving);
        memory::collected(terms.map(|((residual, value), leaving)| {
            residual.abs() * (1.0 + 1e-6) + rounding * value.high * leaving.high + UNDERFLOW
        }))
    }

    fn times_minus_diagonal(&self, values: &[Double]) -> Vec<Double> {
        let mut products = memory::collected(values.iter().copied());
        update(&mut products, &self.leaving, |value, leaving| {
            -(value * leaving.high + value * leaving.low)
        });
        products
    }

    fn net_flows(&self, masses: &[Double]) -> Vec<Double> {
        let mut flows = self.times_minus_diagonal(masses);
        self.moves
            .add_at_targets(0..masses.len(), masses, &mut flows, |mass, weight| mass * weight);
        flows
    }

    /// The flow into each state less the flow out, which cancel to 32 digits.
    pub fn imbalance(&self, masses: &[Double]) -> Vec<f64> {
        memory::collected(self.net_flows(masses).iter().map(|flow| flow.high))
    }

    /// The same to 16 digits, which will do for masses that are far from balance.
    pub fn rough_imbalance(&self, masses: &[Double]) -> Vec<f64> {
        let mut flows = memory::collected(self.outflows(masses).map(|flow| -flow));
        let masses = memory::collected(masses.iter().map(|mass| mass.high));
        self.moves.add_product(Side::Left, 0..masses.len(), &masses, &mut flows);
        flows
    }

    /// A bound on Σ |yᵢ − exact yᵢ| tᵢ, for masses that are not negative.
    pub fn error(&self, masses: &[Double], imbalance: &[f64], times: &[f64]) -> f64 {
        // No partial sum exceeds the flow out and the imbalance.
        let rounding = self.terms * Double::ROUNDING;
        let doubt = |state: usize| {
            let flow = masses[state].high * self.leaving[state].high;
            (imbalance[state].abs() + rounding * flow + UNDERFLOW) * times[state]
        };
        let parts = in_chunks(masses.len(), |states| states.map(doubt).sum::<f64>());
        parts.into_iter().sum::<f64>() * (1.0 + 1e-6)
    }

    /// Judges `lyapunov` as the g of the module's argument.
    pub fn judge(&self, lyapunov: &[Double], anchor: usize) -> Judgement {
        // By differences, since its values may be 1e20 times what they sum to.
        let mut descents = memory::filled(Descent::default(), lyapunov.len());
        self.moves.add_at_sources(lyapunov, &mut descents, |from, to, weight| {
            let descent = weight * ((from.high - to.high) + (from.low - to.low));
            Descent { net: descent, gross: descent.abs() + weight * f64::EPSILON * from.high.abs() }
        });
        let doubt = |descent: &Descent| self.terms * f64::EPSILON * descent.gross;
        let rate = |(descent, total): (&Descent, &f64)| (descent.net - doubt(descent)) / total;
        let rates = descents.iter().zip(&self.totals).map(rate).enumerate();
        // Written so that a NaN gives zero.
        let least = rates.fold(f64::INFINITY, |least, (state, rate)| {
            if state == anchor { least } else { least.min(rate.max(0.0)) }
        });
        if least >= 0.25 {
            let time = |&value: &Double| (value + -lyapunov[anchor]).high / least;
            return Judgement::Times(memory::collected(lyapunov.iter().map(time)));
        }
        let wanted =
            descents.iter().zip(&self.totals).map(|(descent, total)| total + 4.0 * doubt(descent));
        let wanted = memory::collected(wanted);
        let missing = memory::collected(
            wanted.iter().zip(&descents).map(|(want, descent)| want - descent.net),
        );
        Judgement::Short { wanted, missing }
    }
}

pub(super) enum Judgement {
    /// Upper bounds on the mean times to reach the anchor.
    Times(Vec<f64>),
    /// Ag should be about `wanted`, and falls short by `missing`.
    Short { wanted: Vec<f64>, missing: Vec<f64> },
}

/// One entry of Ag, and the size of its terms.
#[derive(Clone, Copy, Default)]
struct Descent {
    net: f64,
    gross: f64,
}

impl Add for Descent {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { net: self.net + other.net, gross: self.gross + other.gross }
    }
}
