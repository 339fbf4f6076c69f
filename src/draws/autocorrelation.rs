//! How draws depend on earlier draws.

use ndarray::{Array2, aview1};
use realfft::RealFftPlanner;

use super::centring::{centre, unit_for};
use super::stored::{Draws, zeros};
use crate::error::{Error, Result};
use crate::linalg::vector::dot;

/// So many lags take as long one by one as all of them do by a Fourier transform. Chosen by hand.
const LAGS_OF_A_TRANSFORM: usize = 96;

impl Draws {
    /// A parameter's autocorrelation at lags 0 to `max_lag`, with a row for each chain. Each chain is
    /// centred on its own mean and every lag has the same divisor, as in ArviZ. A chain of n draws
    /// takes O(n log n) time.
    ///
    /// # Errors
    ///
    /// If no parameter has this name, `max_lag` is not below n, or a chain never changes.
    #[doc(alias = "acf")]
    pub fn autocorrelation(&self, name: &str, max_lag: usize) -> Result<Array2<f64>> {
        let chains = self.parameter(name)?;
        let (fits, expected) = (max_lag < chains.ncols(), "less than the length of a chain");
        Error::check_whole("the greatest lag", max_lag, fits, expected)?;
        let mut correlations = zeros("the autocorrelation", (chains.nrows(), max_lag + 1))?;
        let mut planner = RealFftPlanner::new();
        for (chain, values) in chains.outer_iter().enumerate() {
            let scale = unit_for(values.fold(0.0, |most, value| value.abs().max(most))).recip();
            let mut series: Vec<f64> = values.iter().map(|value| value * scale).collect();
            centre(&mut series);
            let products: Vec<f64> = if max_lag < LAGS_OF_A_TRANSFORM {
                (0..=max_lag).map(|lag| lagged_product(&series, lag)).collect()
            } else {
                lagged_products(&series, series.len(), &mut planner)
            };
            if products[0] == 0.0 {
                let reason = format!("{name} never changes in chain {chain}");
                return Err(Error::Undetermined { what: "the autocorrelation", reason });
            }
            correlations.row_mut(chain).assign(&(&aview1(&products[..=max_lag]) / products[0]));
        }
        Ok(correlations)
    }
}

/// Σ xₜ xₜ₊ₖ for one lag k.
pub(super) fn lagged_product(series: &[f64], lag: usize) -> f64 {
    dot(&series[..series.len() - lag], &series[lag..])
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
