//! A finite chain as a sampler of its own equilibrium.

use std::fmt;

use super::core::{ChainRng, Identity, Report, Sampler};
use crate::error::Result;
use crate::finite::{MarkovChain, TransitionMatrix};

/// The point is a state, and a step is one transition.
impl<M: TransitionMatrix> Sampler for MarkovChain<M> {
    type Point = usize;
    type State = usize;

    fn start(&self, state: usize, _: &mut ChainRng, _: &mut Report) -> Result<usize> {
        self.check_start(state).map(|()| state)
    }

    #[inline]
    fn step(&self, state: &mut usize, rng: &mut ChainRng, _: &mut Report) -> Result<()> {
        self.check_start(*state)?;
        *state = self.step_from(*state, rng);
        Ok(())
    }

    fn point<'a>(&self, state: &'a usize) -> &'a usize {
        state
    }

    fn identify(&self, state: &mut usize, identity: &mut Identity) -> Result<()> {
        identity.setting(fmt::from_fn(|f| {
            write!(f, "markov_chain states={} checksum={:016x}", self.states(), checksum(self))
        }));
        self.check_start(*state)
    }
}

/// The sum of a hash of each transition, so that neither order nor storage matters. Rounding to
/// `f32` hides the last bits, which depend on how a row was summed.
///
/// Checkpoints store it, so it must never change.
fn checksum(matrix: &impl TransitionMatrix) -> u64 {
    // The finaliser of SplitMix64.
    let mix = |mut bits: u64| {
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    };
    let (mut sum, mut row) = (0_u64, Vec::new());
    for from in 0..matrix.states() + matrix.hubs() {
        row.clear();
        matrix.transitions(from, |to, probability| row.push((to, probability)));
        row.retain(|&(_, probability)| probability > 0.0);
        row.sort_unstable_by_key(|&(to, _)| to);
        for repeats in row.chunk_by(|a, b| a.0 == b.0) {
            let probability = repeats.iter().map(|&(_, part)| part).sum::<f64>() as f32;
            let words = [from as u64, repeats[0].0 as u64, probability.to_bits().into()];
            sum = sum.wrapping_add(words.into_iter().fold(1, |hash, word| mix(hash ^ word)));
        }
    }
    sum
}
