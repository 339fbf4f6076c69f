//! How heavy the tail of a set of weights is: the Pareto k of Pareto smoothed importance sampling.

/// The shape k of a generalised Pareto distribution fitted to the largest weights, or `None` if
/// fewer than five stand above the rest, as when they are few or tied.
///
/// The fit is that of Zhang and Stephens (2009), with the tail length and weak prior of Vehtari,
/// Simpson, Gelman, Yao and Gabry (2024), "Pareto smoothed importance sampling", JMLR 25.
pub(crate) fn tail_shape(weights: Vec<f64>) -> Option<f64> {
    let excesses = tail_excesses(weights)?;
    let n = excesses.len() as f64;
    let shape = |theta: f64| excesses.iter().map(|x| (-theta * x).ln_1p()).sum::<f64>() / n;

    let quartile = excesses[(n / 4.0 + 0.5) as usize - 1];
    let grid = 30 + n.sqrt() as usize;
    let profile: Vec<(f64, f64)> = (0..grid)
        .map(|j| 1.0 + (1.0 - (grid as f64 / (j as f64 + 0.5)).sqrt()) / (3.0 * quartile))
        .map(|theta| (theta, shape(theta)))
        .map(|(theta, k)| (theta, n * ((-theta / k).ln() - k - 1.0)))
        .filter(|(_, log_likelihood)| log_likelihood.is_finite())
        .collect();
    let best = profile.iter().map(|&(_, log_likelihood)| log_likelihood).reduce(f64::max)?;
    let (mut sum, mut total) = (0.0, 0.0);
    for (theta, log_likelihood) in profile {
        let likelihood = (log_likelihood - best).exp();
        sum += likelihood * theta;
        total += likelihood;
    }
    Some((n * shape(sum / total) + 5.0) / (n + 10.0))
}

/// The standard error of a shape `k` that was fitted to the tail of `count` weights. It is that of
/// maximum likelihood, (1 + k)/√M for a tail of M.
pub(crate) fn shape_error(k: f64, count: usize) -> f64 {
    (1.0 + k.max(0.0)) / (tail_length(count) as f64).sqrt()
}

fn tail_length(count: usize) -> usize {
    (0.2 * count as f64).min(3.0 * (count as f64).sqrt()).ceil() as usize
}

/// How far the largest weights are above the next, in order, as shares of the farthest.
fn tail_excesses(mut weights: Vec<f64>) -> Option<Vec<f64>> {
    /// Weights that differ by less than this are equal but for rounding.
    const TIED: f64 = 1e-9;

    let rank = weights.len().checked_sub(tail_length(weights.len()) + 1)?;
    let (_, &mut cutoff, tail) = weights.select_nth_unstable_by(rank, f64::total_cmp);
    tail.sort_unstable_by(f64::total_cmp);
    let farthest = tail.last()? - cutoff;
    let excesses: Vec<f64> = tail
        .iter()
        .filter(|&&weight| weight > cutoff * (1.0 + TIED))
        .map(|weight| ((weight - cutoff) / farthest).max(1e-300))
        .collect();
    (excesses.len() >= 5).then_some(excesses)
}
