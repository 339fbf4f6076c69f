//! R-hat and effective sample size of one series, as in Vehtari, Gelman, Simpson, Carpenter and
//! Bürkner (2021), "Rank-normalization, folding, and localization", Bayesian Analysis 16.

use realfft::RealFftPlanner;

/// Chains that mix well need few lags, and so many cost less directly than one transform.
const DIRECT_LAGS: usize = 24;

/// Equally long chains, each centred on its own mean.
pub(super) struct Centred<'a> {
    values: &'a [f64],
    length: usize,
    /// The mean of the chains' variances.
    within: f64,
    /// The estimate of the target's variance, which counts the differences between chains too.
    overall: f64,
}

impl<'a> Centred<'a> {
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
                1..DIRECT_LAGS => self.chains().map(|chain| dot(chain, &chain[lag..])).sum(),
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

/// Σ xₜ xₜ₊ₖ over chains laid end to end, for every lag k. Their spectra add, so one inverse serves.
pub(super) fn lagged_products(
    values: &[f64],
    length: usize,
    planner: &mut RealFftPlanner<f64>,
) -> Vec<f64> {
    const FITS: &str = "the plan made these buffers, and a power spectrum is real";
    let size = (2 * length).next_power_of_two();
    let forward = planner.plan_fft_forward(size);
    let (mut signal, mut scratch) = (forward.make_input_vec(), forward.make_scratch_vec());
    let (mut spectrum, mut power) = (forward.make_output_vec(), forward.make_output_vec());
    for chain in values.chunks_exact(length) {
        signal[..length].copy_from_slice(chain);
        signal[length..].fill(0.0);
        forward.process_with_scratch(&mut signal, &mut spectrum, &mut scratch).expect(FITS);
        for (power, amplitude) in power.iter_mut().zip(&spectrum) {
            power.re += amplitude.norm_sqr() / size as f64;
        }
    }
    planner.plan_fft_inverse(size).process(&mut power, &mut signal).expect(FITS);
    signal
}

/// A power of two near `size`. As a unit it changes no digit, and keeps fourth powers within range.
pub(super) fn unit_for(size: f64) -> f64 {
    size.log2().floor().clamp(-1e3, 1e3).exp2()
}

/// Subtracts the mean and returns it. Equal values become exactly zero, whatever their size.
pub(super) fn centre(values: &mut [f64]) -> f64 {
    let first = values[0];
    let shift = sum_pairs(values, values, |value, _| value - first) / values.len() as f64;
    values.iter_mut().for_each(|value| *value = (*value - first) - shift);
    first + shift
}

/// The dot product over the length of the shorter slice.
pub(super) fn dot(left: &[f64], right: &[f64]) -> f64 {
    sum_pairs(left, right, |left, right| left * right)
}

/// Keeps several partial sums, which lets the compiler vectorise.
#[inline]
fn sum_pairs(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    const LANES: usize = 16;
    let length = left.len().min(right.len());
    let (left, left_rest) = left[..length].as_chunks::<LANES>();
    let (right, right_rest) = right[..length].as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += term(left[lane], right[lane]);
        }
    }
    let rest = left_rest.iter().zip(right_rest).map(|(&left, &right)| term(left, right));
    sums.into_iter().chain(rest).sum()
}
