//! Passage between all pairs of states at once.

use ndarray::Array2;

use super::absorption::closed_classes;
use crate::error::Result;
use crate::finite::chain::MarkovChain;
use crate::finite::guaranteed::Guaranteed;
use crate::finite::matrix::TransitionMatrix;
use crate::finite::probabilities::Guarantee;
use crate::finite::weights::Weights;
use crate::linalg::pairs::{Prizes, Watched};
use crate::linalg::{scalar::Scalar, wide::Wide};
use crate::support::memory;

/// While no time is longer, underflow cannot have harmed any.
const SAFE_TIME: f64 = 1e140;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The mean first passage times: column `j` is [`hitting_times`](Self::hitting_times) of `j`.
    ///
    /// It takes O(n³) time and five times the memory of its n² answers, for a sparse chain too.
    ///
    /// ```
    /// use ergodic::{ndarray::array, prelude::*};
    ///
    /// let market = MarkovChain::from_rows(array![[0.7, 0.3], [0.4, 0.6]])?;
    /// assert!((market.hitting_time_matrix()?[[1, 0]] - 2.5).abs() < 1e-14);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`](crate::Error::TooLarge) when that cannot fit in memory.
    pub fn hitting_time_matrix(&self) -> Result<Guaranteed<Array2<f64>>> {
        let weights = self.weights();
        check_size::<f64>(weights)?;
        let classes = closed_classes(weights).0;
        let is_irreducible = classes.iter().all(|&class| class == Some(0));
        if is_irreducible {
            let times: Vec<f64> = earnings(weights, &classes, [1.0, 0.0, 0.0])?;
            if times.iter().all(|&time| time < SAFE_TIME) {
                return Ok(table(weights, times));
            }
        }
        let times: Vec<Wide> = earnings(weights, &classes, [1.0, 0.0, 0.0])?;
        let mut times: Vec<f64> = times.into_iter().map(Wide::saturated).collect();
        if !is_irreducible {
            let misses: Vec<Wide> = earnings(weights, &classes, [0.0, 0.0, 1.0])?;
            let uncertain = times.iter_mut().zip(misses).filter(|&(_, miss)| miss > Wide::ZERO);
            uncertain.for_each(|(time, _)| *time = f64::INFINITY);
        }
        Ok(table(weights, times))
    }

    /// Column `j` is [`hitting_probabilities`](Self::hitting_probabilities) of `j`. The cost is that
    /// of [`hitting_time_matrix`](Self::hitting_time_matrix).
    ///
    /// # Errors
    ///
    /// As `hitting_time_matrix`.
    pub fn hitting_probability_matrix(&self) -> Result<Guaranteed<Array2<f64>>> {
        let weights = self.weights();
        check_size::<f64>(weights)?;
        let classes = closed_classes(weights).0;
        if classes.iter().all(|&class| class == Some(0)) {
            return Ok(table(weights, vec![1.0; weights.nodes().pow(2)]));
        }
        let hits: Vec<Wide> = earnings(weights, &classes, [0.0, 1.0, 0.0])?;
        let misses: Vec<Wide> = earnings(weights, &classes, [0.0, 0.0, 1.0])?;
        // The two add up to one but for rounding, and this way a certainty is exactly 1.
        let chances = hits.into_iter().zip(misses).map(|(hit, miss)| (hit / (hit + miss)).to_f64());
        Ok(table(weights, chances.collect()))
    }
}

fn check_size<T>(weights: Weights<'_>) -> Result<()> {
    memory::check(
        "passage between all pairs",
        5.0 * size_of::<T>() as f64 * (weights.nodes() as f64).powi(2),
    )
}

fn earnings<T: Scalar>(
    weights: Weights<'_>,
    classes: &[Option<u32>],
    [for_a_step, on_arrival, when_trapped]: [f64; 3],
) -> Result<Vec<T>> {
    check_size::<T>(weights)?;
    let stride = weights.nodes() + 1;
    let mut dense = memory::filled(T::ZERO, weights.nodes() * stride);
    for (from, row) in dense.chunks_exact_mut(stride).enumerate() {
        weights.for_each(from, |to, weight| row[to] = row[to] + weight.into());
    }
    let reward =
        |(node, total): (usize, &f64)| if node < weights.states { for_a_step * total } else { 0.0 };
    let rewards: Vec<T> = weights.totals.iter().enumerate().map(reward).map(T::from).collect();
    let prizes = Prizes { on_arrival: on_arrival.into(), when_trapped: when_trapped.into() };
    Ok(Watched { weights: &dense, stride, rewards: &rewards, classes }.earnings(prizes))
}

fn table(weights: Weights<'_>, of_nodes: Vec<f64>) -> Guaranteed<Array2<f64>> {
    let mut table = Array2::from_shape_vec([weights.nodes(); 2], of_nodes).expect("it is square");
    if weights.states < weights.nodes() {
        table = table.slice(ndarray::s![..weights.states, ..weights.states]).to_owned();
    }
    Guaranteed::new(table, Guarantee::Entrywise)
}
