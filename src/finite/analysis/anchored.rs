//! A chain stopped at its likeliest state, which stands in for its fundamental matrix.

use crate::error::Result;
use crate::finite::model::Weights;
use crate::finite::solve::{Expect, Passage, SolveWatch, TIGHT, exact_equilibria};
use crate::linalg::wide::Wide;

pub(super) struct Anchored<'a> {
    /// The equilibrium, right entry by entry.
    pub shares: Vec<Wide>,
    pub anchor: usize,
    pub passage: Passage<'a>,
}

impl<'a> Anchored<'a> {
    pub fn new(weights: Weights<'a>, watch: &'a SolveWatch<'a>) -> Result<Self> {
        let shares = exact_equilibria(weights, Expect::One, watch)?;
        let anchor = Wide::position_of_largest(&shares[..weights.states]);
        let stops: Vec<bool> = (0..shares.len()).map(|node| node == anchor).collect();
        // The answers are differences of terms that can be n times as large.
        Ok(Self { shares, anchor, passage: Passage::new(weights, &stops, watch).within(TIGHT) })
    }
}
