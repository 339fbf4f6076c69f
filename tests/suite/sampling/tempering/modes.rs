//! The reference that is fitted to the modes, and targets that it cannot describe.

use super::*;

fn log_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

/// Weights 0.4 for `shape` and 0.6 for a mirrored copy, `narrower` times as narrow and `away` along the
/// first axis. Asserts the second weight, and returns the evaluations.
fn weigh<const D: usize>(shape: fn(&[f64]) -> f64, narrower: f64, away: f64) -> u64 {
    let copy = |x: &[f64]| {
        let y: [f64; D] = std::array::from_fn(|i| narrower * (f64::from(i == 0) * away - x[i]));
        1.5_f64.ln() + D as f64 * narrower.ln() + shape(&y)
    };
    let sampler = ParallelTempering::new(|x: &[f64]| log_sum(shape(x), copy(x)));
    let draws = Run::new().seed(1).sample_with(&sampler, vec![0.1; D], |x| copy(x) > shape(x));
    let (draws, summary) = draws.map(|draws| (draws.tally(), draws.summary())).unwrap();
    assert!((summary[0].mean - 0.6).abs() < 5.0 * summary[0].mcse_mean.unwrap(), "{summary}");
    draws.evaluations
}

/// One leg to the wide normal takes tens of millions of evaluations on such targets.
#[test]
fn modes_of_unequal_width_or_other_shapes_are_weighed_cheaply() {
    assert!(weigh::<4>(standard_normal, 5.0, 7.0) < 2_000_000);
    assert!(weigh::<6>(|x| x.iter().map(|x| 2.0 * x - x.exp()).sum(), 1.5, 25.0) < 4_000_000);
    assert!(weigh::<3>(|x| -5.0 * (-standard_normal(x) / 3.5).ln_1p(), 2.0, 30.0) < 2_000_000);
}

#[test]
fn more_modes_than_a_fit_can_hold_are_left_to_the_fixed_leg() {
    let rugged = |x: &[f64]| x.iter().map(|x| -0.1 * x * x - 6.0 * (TAU * x).cos()).sum::<f64>();
    let draws = Run::new().seed(1).sample(&ParallelTempering::new(rugged), vec![0.5; 3]).unwrap();
    assert!(!draws.description().unwrap().contains("fitted"), "{:?}", draws.description());
    // The ripple is too fine to change the moments of the envelope.
    assert_moments(&draws.summary()[0], 0.0, 5_f64.sqrt());
}
