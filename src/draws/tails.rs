//! How heavy the tails of some draws are.

/// Above this [`tail_index`] the error of a mean cannot be estimated, and from 1 there is no mean.
/// It is near the 0.7 that Pareto smoothed importance sampling allows, and twice a bound just above
/// the 0.32 of an exponential.
pub(super) const NO_MEAN: f64 = 0.72;

/// The fewest draws in a tail from which its index is estimated.
const FEWEST: usize = 5;

/// The Pareto index of the heavier tail of `count` values, by Hill's estimator about the median.
///
/// It reads the outer 5%, and is at most twice what the outer 1% give, since a small, distant mode
/// has the one and not the other. `None` if the values are too few, or both tails start at the median.
pub(super) fn tail_index(count: usize, at_rank: impl Fn(usize) -> f64) -> Option<f64> {
    let (outer, outermost, median) = (count / 20, count / 100, at_rank(count / 2));
    let of_side = |is_upper: bool| {
        // Halves cannot overflow.
        let distance =
            |rank| 0.5 * at_rank(if is_upper { count - 1 - rank } else { rank }) - 0.5 * median;
        let hill = |length: usize| {
            (0..length).map(|rank| (distance(rank) / distance(length)).ln()).sum::<f64>()
                / length as f64
        };
        (outermost >= FEWEST && distance(outer) != 0.0)
            .then(|| hill(outer).min(2.0 * hill(outermost)))
    };
    [false, true].into_iter().filter_map(of_side).reduce(f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_of_exact_quantiles() {
        let of = |quantile: fn(f64) -> f64| {
            tail_index(100_000, |rank| quantile((rank as f64 + 0.5) / 1e5)).unwrap()
        };
        assert!((of(|p| (std::f64::consts::PI * (p - 0.5)).tan()) - 1.0).abs() < 0.01);
        assert!((of(|p| 7.0 + 1e300 * p.ln()) - 0.32).abs() < 0.01);
        assert!(of(|p| p + if p > 0.97 { 100.0 } else { 0.0 }) < 0.1);
        assert_eq!(tail_index(1_000, |rank| f64::from(rank > 990)), None);
        assert_eq!(tail_index(499, |rank| rank as f64), None);
    }
}
