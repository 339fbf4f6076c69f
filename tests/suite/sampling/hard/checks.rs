//! Checks the targets themselves: each gradient against differences, and each independent sampler
//! against the density and the truths.
//!
//! There are under 100,000 statistical comparisons, each at six standard errors. With normal errors,
//! correct targets fail some test for one seed in 5,000.

use std::panic::catch_unwind;

use ergodic::ndarray::Array3;
use ergodic::prelude::{Draws, GradientDensity, TargetDensity};
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::{HELD_OUT, Recipe, Score, TARGETS, Target};

const ERRORS: f64 = 6.0;

/// Independent draws from a target.
struct Sample<'a> {
    target: &'a Target,
    points: Vec<Vec<f64>>,
}

impl<'a> Sample<'a> {
    fn new(target: &'a Target) -> Self {
        let rng = &mut StdRng::seed_from_u64(1);
        let count = 4 * (200_000 / target.dimension).clamp(500, 10_000);
        Self { target, points: (0..count).map(|_| (target.draw)(rng)).collect() }
    }

    fn gradient(&self, x: &[f64]) -> Vec<f64> {
        let mut gradient = vec![0.0; x.len()];
        self.target.log_density_and_gradient(x, &mut gradient);
        gradient
    }

    /// The log density at `x` with its `i`th coordinate replaced.
    fn log_with(&self, x: &[f64], i: usize, value: f64) -> f64 {
        let mut moved = x.to_vec();
        moved[i] = value;
        self.target.log_density(&moved)
    }

    /// The median of a function of the point, and the distance between its quartiles.
    fn middle(&self, of: impl Fn(&[f64]) -> f64) -> (f64, f64) {
        let mut values: Vec<f64> = self.points[..100].iter().map(|x| of(x)).collect();
        values.sort_by(f64::total_cmp);
        (values[50], values[75] - values[25])
    }

    /// The largest error of a slope, in the coordinate's own units.
    fn gradient_error(&self) -> f64 {
        let mut errors = vec![];
        for x in &self.points[..3] {
            for (i, slope) in self.gradient(x).into_iter().enumerate() {
                let spread = self.middle(|x| x[i]).1;
                let (up, down) = (x[i] + 1e-6 * spread, x[i] - 1e-6 * spread);
                let rise = self.log_with(x, i, up) - self.log_with(x, i, down);
                errors.push((rise / (up - down) - slope).abs() / (1.0 / spread + slope.abs()));
            }
        }
        largest(errors)
    }

    /// Stein's identities: the means of gᵢ and of (xᵢ − c)gᵢ + 1 are 0, unless there is a wall.
    fn stein_errors(&self) -> f64 {
        let centres: Vec<f64> =
            (0..self.target.dimension).map(|i| self.middle(|x| x[i]).0).collect();
        self.errors_from_zero(self.points.len(), |x| {
            let parts = self.gradient(x).into_iter().zip(x).zip(&centres);
            parts.flat_map(|((g, x), centre)| [g, (x - centre) * g + 1.0]).collect()
        })
    }

    /// Metropolis accepts a shift or a stretch as often as its inverse. This holds at walls and
    /// poles too, but takes four evaluations for each coordinate.
    fn balance_errors(&self) -> f64 {
        let moves = (0..self.target.dimension).map(|i| {
            let (centre, spread) = self.middle(|x| x[i]);
            let shift = (0.5 * spread).min(1.0 / self.middle(|x| self.gradient(x)[i].abs()).0);
            (i, centre, shift, 1.0 + shift / spread)
        });
        let moves: Vec<_> = moves.collect();
        self.errors_from_zero(10_000_000 / moves.len().pow(2), |x| {
            let log = self.target.log_density(x);
            let gaps = moves.iter().flat_map(|&(i, centre, shift, stretch)| {
                let chance = |to, jacobian: f64| {
                    (jacobian * (self.log_with(x, i, to) - log).exp()).clamp(0.0, 1.0)
                };
                let stretched = |by| chance(centre + by * (x[i] - centre), by);
                [
                    chance(x[i] + shift, 1.0) - chance(x[i] - shift, 1.0),
                    stretched(stretch) - stretched(1.0 / stretch),
                ]
            });
            gaps.collect()
        })
    }

    /// The most standard errors by which the mean of one of the terms is off 0.
    fn errors_from_zero(&self, most_points: usize, terms: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
        let mut sums = vec![[0.0; 2]; 2 * self.target.dimension];
        for x in self.points.iter().take(most_points) {
            for ([sum, squares], term) in sums.iter_mut().zip(terms(x)) {
                (*sum, *squares) = (*sum + term, *squares + term * term);
            }
        }
        largest(sums.iter().map(|[sum, squares]| sum / squares.sqrt()))
    }

    fn density_errors(&self) -> f64 {
        if self.target.has_walls { self.balance_errors() } else { self.stein_errors() }
    }

    fn score(&self) -> Score {
        let (length, d) = (self.points.len() / 4, self.target.dimension);
        let values = Array3::from_shape_vec((4, length, d), self.points.concat()).unwrap();
        Score::of(&Draws::from_array(values).unwrap(), self.target)
    }
}

/// The largest magnitude, or NaN if there is one.
fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap()
}

fn check(name: &str, target: &Target) {
    assert!(target.log_density(&target.start()).is_finite(), "{name} starts outside its support");
    let sample = Sample::new(target);
    let (slope, errors, score) = (sample.gradient_error(), sample.density_errors(), sample.score());
    assert!(slope < 1e-4, "{name} has a slope that is off by {slope}");
    assert!(errors < ERRORS, "{name} has draws that are {errors} errors off its density");
    assert!(score.errors < ERRORS, "{name} has draws that are off its truths: {score:?}");
    if let Some(sd) = target.cover {
        let furthest = largest(sample.points.concat());
        assert!(furthest < 5.0 * sd, "{name} reaches {furthest}, outside its cover");
    }
}

fn check_all(set: &[Recipe]) {
    let fails = |(name, build): &&Recipe| catch_unwind(|| check(name, &build())).is_err();
    let failed = Vec::from_iter(set.iter().filter(fails).map(|(name, _)| name));
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
#[ignore = "slow"]
fn every_target_agrees_with_itself() {
    check_all(TARGETS);
}

#[test]
#[ignore = "slow"]
fn every_held_out_target_agrees_with_itself() {
    check_all(HELD_OUT);
}

#[test]
fn the_checks_pass_a_target_and_notice_each_kind_of_mistake() {
    for name in ["banana_2", "walls_10"] {
        check(name, &Target::named(name));

        let Target { density, .. } = Target::named(name);
        let density = Box::new(move |x: &[f64], g: &mut [f64]| density(x, g) + 0.01 * x[0]);
        assert!(Sample::new(&Target { density, ..Target::named(name) }).gradient_error() > 1e-4);

        let Target { draw, .. } = Target::named(name);
        let draw = Box::new(move |rng: &mut StdRng| draw(rng).iter().map(|x| 1.2 * x).collect());
        let too_wide = Target { draw, ..Target::named(name) };
        let sample = Sample::new(&too_wide);
        assert!(sample.density_errors() > ERRORS, "{name}");
        assert!(!sample.score().is_right(), "{name}");
    }
}
