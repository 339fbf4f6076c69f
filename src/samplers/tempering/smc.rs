//! Tempered sequential Monte Carlo.

use std::fmt;

use rayon::prelude::*;

use super::island::{Island, PARTICLES};
use super::population;
use super::population::Population;
use super::prior::Prior;
use crate::error::{Error, Result};
use crate::samplers::core::ChainRng;
use crate::samplers::independent::try_collected;
use crate::support::memory;
use crate::target::TargetDensity;

const ISLANDS: usize = 32;

/// Each rise in β leaves the weights worth this share of the particles.
const ESS_SHARE: f64 = 0.7;

const MOST_TEMPERATURES: usize = 1_000;

/// Moves go on until a particle's squared steps, as shares of the distance between two particles,
/// sum to this. Its correlation with where it began is then about e⁻².
const TRAVEL: f64 = 2.0;

/// Moves a population from the prior to the posterior, and estimates the evidence on the way.
///
/// Each stage raises the likelihood's power as far as the weights allow, resamples, and moves the
/// particles until they have forgotten their parents. They live on 32 islands that are resampled
/// apart, and the spread between those gives the standard errors. See the [guide](super).
///
/// A stage costs about 10d evaluations a particle in d dimensions, in at most 30(d + 1) moves. Memory is
/// linear in particles times d. Setters never fail: a bad setting is an error when sampling starts.
///
/// # Example
///
/// A coin of unknown bias shows 7 heads and then a tail, which has probability 1/72:
///
/// ```
/// use ergodic::prelude::*;
/// use ergodic::rand::RngExt;
///
/// let flat = |p: &[f64]| if (0.0..1.0).contains(&p[0]) { 0.0 } else { f64::NEG_INFINITY };
/// let prior = Prior::new(1, |p, rng| p[0] = rng.random(), flat);
/// let found = Smc::new(prior, |p: &[f64]| 7.0 * p[0].ln() + (1.0 - p[0]).ln()).seed(1).sample()?;
///
/// let evidence = found.log_evidence();
/// assert!((evidence.value + 72_f64.ln()).abs() < 6.0 * evidence.standard_error);
/// assert!((found.expectation(|p| p[0])?.value - 0.8).abs() < 0.02);
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// Del Moral, Doucet and Jasra (2006), "Sequential Monte Carlo samplers", Journal of the Royal
/// Statistical Society B 68.
#[derive(Clone)]
#[must_use]
pub struct Smc<T, D, L> {
    prior: Prior<D, L>,
    likelihood: T,
    particles: usize,
    seed: Option<u64>,
    threads: Option<usize>,
}

impl<T, D, L> Smc<T, D, L>
where
    T: TargetDensity<[f64]> + Sync,
    D: Fn(&mut [f64], &mut ChainRng) + Sync,
    L: Fn(&[f64]) -> f64 + Sync,
{
    /// Samples the posterior, `prior` times likelihood. The evidence is the likelihood's mean under
    /// the prior, so `log_likelihood` must keep any constants that are to count in it.
    pub fn new(prior: Prior<D, L>, log_likelihood: T) -> Self {
        let particles = prior.dimension.saturating_mul(4 * ISLANDS).max(4_096);
        Self { prior, likelihood: log_likelihood, particles, seed: None, threads: None }
    }

    /// Sets the number of particles, which is rounded up to a multiple of 32. It must be at least
    /// 256, and 8 for each dimension. The default is 4,096, or 128 for each if that is more.
    pub fn particles(self, particles: usize) -> Self {
        Self { particles, ..self }
    }

    /// Sets the seed. By default it is random, and [`Population::seed`] tells it. The same seed gives
    /// the same result on any number of threads.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Sets the most threads of rayon's pool to use. The default is all.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Runs the population from the prior to the posterior.
    ///
    /// # Errors
    ///
    /// - If a setting is bad, or the particles cannot fit in memory.
    /// - If a density fails or is +∞, or the prior's is zero at one of its own draws.
    /// - [`Error::UnreliableWeights`] if the islands disagree too much to give an error: they are
    ///   worth fewer than 8 equal ones. More particles mend that.
    /// - [`Error::Undetermined`] if 1,000 temperatures are not enough.
    ///
    /// # Panics
    ///
    /// A panic in the caller's code is passed on.
    pub fn sample(&self) -> Result<Population> {
        let (dimension, particles) = (self.prior.dimension, self.particles as f64);
        Error::check_count("the prior's dimension", dimension)?;
        Error::check_count("the number of threads", self.threads.unwrap_or(1))?;
        // The peak is at the end, when each point becomes a vector of its own beside its island's
        // copy. The rest is that vector's header and padding, two densities and two weights.
        memory::check(PARTICLES, particles * (16.0 * dimension as f64 + 80.0))?;
        let enough = self.particles / 8 >= dimension.max(ISLANDS);
        let expected = "at least 256, and 8 for each dimension";
        Error::check_whole("the number of particles", self.particles, enough, expected)?;

        let seed = self.seed.unwrap_or_else(rand::random);
        let streams = ChainRng::streams(seed).take(ISLANDS);
        let mut islands: Vec<_> = streams.map(|rng| Island::new(dimension, rng)).collect();
        self.on_each(&mut islands, |_, island| {
            island.populate(self.particles.div_ceil(ISLANDS), &self.prior, &self.likelihood)
        })?;

        let (mut beta, mut betas) = (0.0, vec![0.0]);
        while beta < 1.0 {
            if betas.len() == MOST_TEMPERATURES {
                let reason = format!(
                    "{MOST_TEMPERATURES} temperatures reached only β = {beta:.1e}; use a prior that is closer to the posterior"
                );
                return Err(Error::Undetermined { what: "the posterior", reason });
            }
            let mut log_ratios = memory::try_reserved(PARTICLES, self.particles + ISLANDS)?;
            let all = islands.iter().flat_map(|island| &island.densities);
            log_ratios.extend(all.map(|at| at.log_ratio()).filter(|ratio| ratio.is_finite()));
            let step = next_step(&log_ratios, ESS_SHARE * log_ratios.len() as f64, 1.0 - beta);
            beta = if step == 1.0 - beta { 1.0 } else { beta + step };
            betas.push(beta);
            islands.iter_mut().try_for_each(|island| island.resample(step))?;
            population::shares(&islands)?;
            self.mutate(&mut islands, beta)?;
        }
        Population::new(islands, dimension, betas, seed)
    }

    /// Moves the particles a little, and then for as long as that shows to be needed.
    fn mutate(&self, islands: &mut [Island], beta: f64) -> Result<()> {
        let (mut moves, mut done) = (self.prior.dimension + 1, 0);
        let most = 30 * moves;
        while moves > 0 {
            let copy = |island: &Island| try_collected(PARTICLES, island.points.iter().copied());
            let before = islands.iter().map(copy).collect::<Result<Vec<_>>>()?;
            self.on_each(islands, |own, island| {
                let others = before.iter().enumerate().filter(|(k, x)| *k != own && !x.is_empty());
                let donors: Vec<&[f64]> = others.map(|(_, points)| &points[..]).collect();
                island.mutate(moves, beta, &donors, &self.prior, &self.likelihood)
            })?;
            done += moves;
            let particles: usize = islands.iter().map(|island| island.densities.len()).sum();
            let travel = islands.iter().map(|island| island.travel).sum::<f64>() / particles as f64;
            moves = ((done as f64 * (TRAVEL / travel - 1.0)).ceil() as usize).min(most - done);
        }
        Ok(())
    }

    /// Does `work` on every island, and returns the first one's error, whatever the threads.
    fn on_each(
        &self,
        islands: &mut [Island],
        work: impl Fn(usize, &mut Island) -> Result<()> + Sync,
    ) -> Result<()> {
        let group = ISLANDS.div_ceil(self.threads.unwrap_or(ISLANDS));
        let jobs = islands.par_iter_mut().enumerate().with_min_len(group).panic_fuse();
        jobs.map(|(index, island)| work(index, island)).collect::<Vec<_>>().into_iter().collect()
    }
}

/// The step in β, up to `most`, after which the weights are worth `wanted` equal ones.
fn next_step(log_likelihoods: &[f64], wanted: f64, most: f64) -> f64 {
    let peak = log_likelihoods.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let is_short = |step: f64| {
        let weights = log_likelihoods.iter().map(|value| (step * (value - peak)).exp());
        let (sum, squares) = weights.fold((0.0, 0.0), |(a, b), w| (a + w, b + w * w));
        sum * sum >= wanted * squares
    };
    if is_short(most) {
        return most;
    }
    // Bisecting the logarithm finds a step of any size to six digits.
    let (mut short, mut long) = (f64::MIN_POSITIVE.ln(), most.ln());
    for _ in 0..30 {
        let middle = short.midpoint(long);
        *(if is_short(middle.exp()) { &mut short } else { &mut long }) = middle;
    }
    short.exp()
}

impl<T, D, L> fmt::Debug for Smc<T, D, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Smc")
            .field("particles", &self.particles)
            .field("seed", &self.seed)
            .field("threads", &self.threads)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_leaves_the_wanted_effective_size_at_any_scale() {
        for scale in [1.0, 1e200] {
            let step = next_step(&[0.0, 0.0, 0.0, -10.0 * scale], 3.5, 1.0);
            assert!((step * scale - 0.12606).abs() < 5e-6, "{step}");
        }
        assert_eq!(next_step(&[0.0, 0.0, 0.0, -10.0], 3.5, 0.1), 0.1);
    }
}
