//! R-hat and effective sample size of one series, as in Vehtari, Gelman, Simpson, Carpenter and
//! Bürkner (2021), "Rank-normalization, folding, and localization", Bayesian Analysis 16.

use realfft::RealFftPlanner;

use super::autocorrelation::{lagged_product, lagged_products};
use super::centring::centre;
use crate::linalg::vector::dot;

/// Chains that mix well need few lags, and so many cost less directly than one transform. Chosen by
/// hand.
const DIRECT_LAGS: usize = 24;

/// Equally long chains, each centred on its own mean.
pub(super) struct CentredChains<'a> {
    values: &'a [f64],
    length: usize,
    /// The mean of the chains' variances.
    within: f64,
    /// The estimate of the target's variance, which counts the differences between chains too.
    overall: f64,
}

impl<'a> CentredChains<'a> {
    /// Centres at least two chains of `length` ≥ 2, laid end to end. `None` if all values are equal.
    pub fn new(values: &'a mut [f64], length: usize) -> Option<Self> {
        let n = length as f64;
        let mut means: Vec<f64> = values.chunks_exact_mut(length).map(centre).collect();
        let chains = means.len() as f64;
        centre(&mut means);
        let within = dot(values, values) / (chains * (n - 1.0));
        let overall = within * (n - 1.0) / n + dot(&means, &means) / (chains - 1.0);
        (overall > 0.0).then_some(Self { values, length, within, overall })
    }

    /// Infinite if each chain is constant.
    pub fn r_hat(&self) -> f64 {
        (self.overall / self.within).sqrt()
    }

    /// Sums the autocorrelations by Geyer's initial monotone sequence. At most S log₁₀ S.
    pub fn ess(&self, planner: &mut RealFftPlanner<f64>) -> f64 {
        let count = self.values.len() as f64;
        let mut transformed = None;
        let mut correlation = |lag: usize| {
            let products = match lag {
                0 => return 1.0,
                1..DIRECT_LAGS => self.chains().map(|chain| lagged_product(chain, lag)).sum(),
                _ => transformed
                    .get_or_insert_with(|| lagged_products(self.values, self.length, planner))[lag],
            };
            1.0 - (self.within - products / count) / self.overall
        };

        let (mut time, mut ceiling, mut lag) = (-1.0, f64::INFINITY, 0);
        loop {
            let even = correlation(lag);
            let pair = even + correlation(lag + 1);
            if pair <= 0.0 || lag + 4 >= self.length {
                time += if pair >= 0.0 { even } else { even.max(0.0) };
                return count / f64::max(time, 1.0 / count.log10());
            }
            ceiling = pair.min(ceiling);
            time += 2.0 * ceiling;
            lag += 2;
        }
    }

    fn chains(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks_exact(self.length)
    }
}
