//! `Auto` finds other modes and jumps between them, or says where they are.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ergodic::prelude::*;
use ergodic::verify::Invariance;
use ergodic::{Error, Result};
use rand::RngExt;

use super::hard::{Score, Target};
use super::harness::*;

type Density<'a> = &'a (dyn Fn(&[f64], &mut [f64]) -> f64 + Sync);
type Value<'a> = &'a (dyn Fn(&[f64]) -> f64 + Sync);

fn with_gradient(
    run: &Run,
    density: Density<'_>,
    starts: impl Into<Starts<Vec<f64>>>,
) -> Result<Draws> {
    run.sample(&Auto::with_gradient(density), starts.into())
}

fn without(run: &Run, density: Density<'_>, starts: impl Into<Starts<Vec<f64>>>) -> Result<Draws> {
    let value: Value<'_> = &|x| density(x, &mut vec![0.0; x.len()]);
    run.sample(&Auto::new(value), starts.into())
}

/// The outcomes of both kinds of `Auto`.
fn both(
    run: &Run,
    density: Density<'_>,
    starts: impl Into<Starts<Vec<f64>>>,
) -> [Result<Draws>; 2] {
    let starts = starts.into();
    [with_gradient(run, density, starts.clone()), without(run, density, starts)]
}

fn run() -> Run {
    Run::new().seed(1)
}

/// A mode whose coordinates are independent.
#[derive(Clone, Copy)]
struct Lump {
    weight: f64,
    centre: f64,
    width: f64,
    /// The normalised log density of a standardised coordinate, and its slope.
    shape: fn(f64) -> (f64, f64),
}

fn lump(weight: f64, centre: f64, width: f64) -> Lump {
    Lump { weight, centre, width, shape: |z| (-0.5 * z * z - 0.918_938_533_204_672_7, -z) }
}

/// The logarithm of a Gamma(4, 4) variable.
fn skewed(weight: f64, centre: f64, width: f64) -> Lump {
    let shape = |z: f64| (4.0 * (z - z.exp()) + (256.0_f64 / 6.0).ln(), 4.0 - 4.0 * z.exp());
    Lump { weight, centre, width, shape }
}

fn mixture<const N: usize>(lumps: [Lump; N]) -> impl Fn(&[f64], &mut [f64]) -> f64 + Sync + Copy {
    move |x, gradient| {
        let at = |of: &Lump, x: f64| (of.shape)((x - of.centre) / of.width);
        let logs = lumps.map(|of| {
            of.weight.ln() + x.iter().map(|&x| at(&of, x).0 - of.width.ln()).sum::<f64>()
        });
        let top = logs.into_iter().fold(f64::MIN, f64::max);
        let total: f64 = logs.iter().map(|log| (log - top).exp()).sum();
        for (of, log) in lumps.iter().zip(logs).filter(|(_, log)| *log > top - 50.0) {
            let share = (log - top).exp() / total;
            gradient
                .iter_mut()
                .zip(x)
                .for_each(|(slope, &x)| *slope += share * at(of, x).1 / of.width);
        }
        top + total.ln()
    }
}

/// Asserts the chance of an event within five Monte Carlo errors, as `assert_moments` does.
#[track_caller]
fn assert_chance(draws: Result<Draws>, chance: f64, event: impl Fn(&[f64]) -> bool) {
    let summary = draws.unwrap().derive(|x| f64::from(event(x))).unwrap().summary();
    let error = summary[0].mcse_mean.unwrap();
    assert!((summary[0].mean - chance).abs() < 5.0 * error && error < 0.03, "{summary}");
}

/// Each of about 200 comparisons fails less than once in a million. The search missed no mode of these
/// targets in 20 seeds.
#[test]
fn the_hard_mixtures_are_right() {
    let names = ["mix_d2_k2_5x_near", "mix_d2_k8_20x_far", "mix_d5_k4_1x_far", "mix_d5_k4_5x_far"];
    for name in names.into_iter().chain(["mix_d20_k3_1x_near", "signs_6"]) {
        let target = Target::named(name);
        for draws in both(&run(), &target.density, target.start()) {
            let score = Score::of(&draws.unwrap(), &target);
            assert!(score.is_right(), "{name}: {}", score.worst);
        }
    }
}

/// A narrow mode on the flank of a wide one, so that labels change by all three moves.
struct Flank;

impl Flank {
    const LUMPS: [(f64, f64, f64); 2] = [(0.7, 0.0, 1.0), (0.3, 4.5, 0.3)];
}

impl Known for Flank {
    type Point = Vec<f64>;

    fn draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        let (_, centre, width) = Self::LUMPS[usize::from(rng.random_bool(0.3))];
        vec![centre + width * normal(rng)]
    }

    fn uniforms(&self, x: &Vec<f64>, _: &mut ChainRng) -> Vec<f64> {
        vec![
            Self::LUMPS
                .iter()
                .map(|(weight, at, width)| weight * normal_cdf((x[0] - at) / width))
                .sum(),
        ]
    }
}

#[test]
fn jumps_keep_the_target() {
    let density: Density<'_> =
        &mixture(Flank::LUMPS.map(|(weight, at, width)| lump(weight, at, width)));
    let value: Value<'_> = &|x| density(x, &mut [0.0]);
    let tuned = Invariance::new().warmup(2_000).steps(10);
    assert!(drift_in(&tuned, &Flank, &Auto::with_gradient(density)) <= 1.0);
    assert!(drift_in(&tuned, &Flank, &Auto::new(value)) <= 1.0);
    let draws = with_gradient(&run(), density, vec![0.0]).unwrap();
    assert!(draws.description().unwrap().contains("Jumps between 2 modes"));
}

#[test]
fn the_recorded_log_density_is_the_targets_own() {
    let density = mixture(Flank::LUMPS.map(|(weight, at, width)| lump(weight, at, width)));
    for draws in both(&run(), &density, vec![0.0]) {
        let draws = draws.unwrap();
        let mut pairs = draws.view().into_iter().zip(draws.statistic("log_density").unwrap());
        assert!(pairs.all(|(&x, level)| (density(&[x], &mut [0.0]) - level).abs() < 1e-12));
    }
}

#[test]
fn skewed_modes_in_fifty_dimensions_get_their_weights() {
    let density = mixture([skewed(0.2, 0.0, 1.0), skewed(0.8, 4.0, 1.3)]);
    assert_chance(with_gradient(&run(), &density, vec![0.0; 50]), 0.8, |x| {
        x.iter().sum::<f64>() > 100.0
    });
}

/// On a line, every other step of a climb points at the first mode.
#[test]
fn a_light_narrow_mode_on_a_line_is_found_whatever_the_seed() {
    let density = mixture([lump(0.98, 0.0, 1.0), lump(0.02, 16.0, 0.1)]);
    for seed in 1..=10 {
        for draws in both(&Run::new().seed(seed), &density, vec![0.0]) {
            assert_chance(draws, 0.02, |x| x[0] > 8.0);
        }
    }
}

#[test]
fn units_and_offsets_do_not_matter() {
    for (unit, offset) in [(1e-6, 1.0), (1e8, -1e12)] {
        let density =
            mixture([lump(0.9, offset, unit), lump(0.1, offset + 15.0 * unit, 2.0 * unit)]);
        for draws in both(&run(), &density, vec![offset; 3]) {
            assert_chance(draws, 0.1, |x| x[0] > offset + 6.0 * unit);
        }
    }
}

#[test]
fn chains_that_start_in_different_modes_count_as_finds() {
    // No scout would go so far, or find so narrow a mode.
    let density = mixture([lump(0.25, 0.0, 1.0), lump(0.75, 1e4, 0.05)]);
    for draws in both(&run(), &density, Starts::each([0.0, 0.1, 1e4, -0.1].map(|x| vec![x; 4]))) {
        assert_chance(draws, 0.75, |x| x[0] > 100.0);
    }
}

#[test]
fn chains_are_moved_out_of_a_negligible_mode() {
    let density = mixture([lump(1.0, 0.0, 1.0), lump((-85.0_f64).exp(), 10.0, 1.0)]);
    for starts in [[0.0, 0.1, 10.0, -0.1], [10.0; 4]] {
        for draws in both(&run(), &density, Starts::each(starts.map(|x| vec![x; 15]))) {
            let draws = draws.unwrap();
            assert_moments(&draws.summary()[0], 0.0, 1.0);
            assert!(draws.description().unwrap().contains("negligible mass"));
        }
    }
}

/// The posterior of posteriordb's hares and lynxes, in logarithms, by the Runge-Kutta method.
fn lotka_volterra() -> impl Fn(&[f64]) -> f64 + Sync {
    let folder = std::path::PathBuf::from(std::env::var_os("ERGODIC_DATA").unwrap());
    let bytes = std::fs::read(folder.join("posteriordb/lotka_volterra/data.json")).unwrap();
    let data: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    let mut counts: Vec<[f64; 2]> = serde_json::from_value(data["y"].clone()).unwrap();
    counts.insert(0, serde_json::from_value(data["y_init"].clone()).unwrap());
    move |x| {
        let [a, b, c, d, hares, lynxes, errors @ ..]: [f64; 8] =
            std::array::from_fn(|i| x[i].exp());
        let rates = [(a - 1.0) / 0.5, b / 0.05 - 1.0, (c - 1.0) / 0.5, d / 0.05 - 1.0];
        let others = [(hares / 10.0).ln(), (lynxes / 10.0).ln(), x[6] + 1.0, x[7] + 1.0];
        let mut level =
            standard_normal(&rates) + standard_normal(&others) + x[..4].iter().sum::<f64>();
        let (mut state, growth) =
            ([x[4], x[5]], |[u, v]: [f64; 2]| [a - b * v.exp(), d * u.exp() - c]);
        for count in &counts {
            level += standard_normal(&[0, 1].map(|k| (state[k] - count[k].ln()) / errors[k]))
                - x[6]
                - x[7];
            for _ in 0..5 {
                let ahead =
                    |by: f64, slope: [f64; 2]| growth([0, 1].map(|k| state[k] + by * slope[k]));
                let first = growth(state);
                let second = ahead(0.1, first);
                let third = ahead(0.1, second);
                let last = ahead(0.2, third);
                state = [0, 1]
                    .map(|k| state[k] + (first[k] + 2.0 * (second[k] + third[k]) + last[k]) / 30.0);
            }
        }
        if level.is_nan() { f64::NEG_INFINITY } else { level }
    }
}

/// The main mode has a first rate of 0.55 ± 0.06, and the one about 40 nats down 1.0. From the latter
/// the search fails in about one run in 12, so it does in three of five about once in 200.
#[test]
#[ignore = "needs ERGODIC_DATA"]
fn lotka_volterra_is_right_from_the_prior_means_and_from_its_minor_mode() {
    let density = lotka_volterra();
    let means = [1.0, 0.05, 1.0, 0.05, 10.0, 10.0, 0.37, 0.37].map(f64::ln).to_vec();
    let near = [1.0, 0.063, 1.22, 0.043, 30.0, 8.0, 0.7, 0.7].map(f64::ln).to_vec();
    let minor = ModeSearch::new(&density).find(near).unwrap().point;
    assert!(minor[0].abs() < 0.1);
    for starts in [Starts::from(means), Starts::each(vec![minor; 4])] {
        let is_right = |&seed: &u64| {
            let run = Run::new().draws(1_000).seed(seed);
            let draws = run.sample(&Auto::new(&density), starts.clone()).unwrap();
            (draws.summary()[0].mean.exp() - 0.55).abs() < 0.06
        };
        assert!((1..=5).filter(is_right).count() >= 3);
    }
}

#[test]
fn any_warm_up_number_of_chains_and_threads_will_do() {
    let density = mixture([lump(0.4, -6.0, 1.0), lump(0.6, 6.0, 1.0)]);
    let (start, set) = (vec![-6.0; 3], run().draws(2_000));
    for run in
        [set.clone().warmup(100), set.clone().warmup(3_000), set.clone().chains(1), set.chains(9)]
    {
        let [one, many] =
            [1, 3].map(|threads| both(&run.clone().threads(threads), &density, start.clone()));
        for (one, many) in one.into_iter().zip(many) {
            assert_eq!(one.as_ref().unwrap().view(), many.unwrap().view());
            assert_chance(one, 0.6, |x| x[0] > 0.0);
        }
    }
    for draws in both(&run().warmup(19).draws(10), &density, start) {
        assert!(draws.unwrap().description().unwrap().contains("too short for a search"));
    }
}

#[test]
fn nothing_goes_far_when_the_search_is_off_or_in_a_gibbs_block() {
    let near = |x: &[f64]| {
        assert!(x[0].abs() < 1e3);
        standard_normal(x)
    };
    let far = AtomicU64::new(0);
    let counted = |x: &[f64]| {
        far.fetch_add(u64::from(x[0].abs() > 30.0), Relaxed);
        near(x)
    };
    let run = run().draws(10);
    run.sample(&Auto::new(counted), vec![0.0; 2]).unwrap();
    let scouts = far.swap(0, Relaxed);
    run.sample(&Auto::new(counted).search_for_modes(false), vec![0.0; 2]).unwrap();
    let joint = |x: &Vec<f64>| counted(x);
    let sweep = Gibbs::from_conditionals().block(|x: &mut Vec<f64>| &mut x[..], joint, Auto::new);
    run.sample(&sweep, vec![0.0; 2]).unwrap();
    // The proposals' heavy tails go so far less than once in 100,000 steps.
    assert!(scouts > 20 && far.into_inner() <= 1);
}

#[test]
fn an_easy_run_grows_by_about_a_tenth_and_every_evaluation_is_counted() {
    for dimension in [1, 10, 300] {
        let calls = AtomicU64::new(0);
        let density: Density<'_> = &|x, gradient| {
            calls.fetch_add(1, Relaxed);
            gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x);
            standard_normal(x)
        };
        let [on, off] = [true, false].map(|searches| {
            let sampler = Auto::with_gradient(density).search_for_modes(searches);
            run().draws(1_000).sample(&sampler, vec![1.0; dimension]).unwrap().tally().evaluations
        });
        assert_eq!(on + off, calls.into_inner());
        assert!(off < on && on < off + off / 8, "{on} against {off}");
    }
}

#[test]
fn a_density_that_breaks_far_away_does_no_harm() {
    let modes = mixture([lump(0.5, -5.0, 1.0), lump(0.5, 5.0, 1.0)]);
    let breaks: [fn() -> Result<f64, &'static str>; 4] =
        [|| Err("too stiff"), || Ok(f64::NAN), || Ok(f64::INFINITY), || panic!("out of range")];
    for (kind, far_away) in breaks.into_iter().enumerate() {
        let met = AtomicU64::new(0);
        let fragile = Fallible(|x: &[f64], gradient: &mut [f64]| {
            if x.iter().all(|x| x.abs() < 40.0) {
                return Ok(modes(x, gradient));
            }
            met.fetch_add(1, Relaxed);
            far_away()
        });
        let draws = run().sample(&Auto::with_gradient(fragile), vec![-5.0; 2]).unwrap();
        assert_eq!(draws.tally().nans, 0);
        assert_eq!(draws.description().unwrap().contains("panicked"), kind == 3);
        assert!((1..if kind == 3 { 20 } else { u64::MAX }).contains(&met.into_inner()));
        assert_chance(Ok(draws), 0.5, |x| x[0] > 0.0);
    }
}

#[test]
fn modes_that_jumps_cannot_join_are_named() {
    // In one mode each pair of coordinates lies along a parabola, and the other is round.
    let density: Density<'_> = &|x, gradient| {
        let (centre, bend) = if x[0] > 0.0 { (40.0, 0.35) } else { (-40.0, 0.0) };
        let pairs = x.chunks(2).zip(gradient.chunks_mut(2)).map(|(x, slopes)| {
            let (along, across) = (x[0] - centre, x[1] - bend * (x[0] - centre).powi(2));
            slopes.copy_from_slice(&[2.0 * bend * along * across - along, -across]);
            standard_normal(&[along, across])
        });
        pairs.sum()
    };
    let starts = Starts::each([40.0, -40.0].map(|x| [x, 0.0].repeat(200)));
    let outcome = with_gradient(&run().draws(10), density, starts);
    let Err(Error::SeparateModes { points, weights, .. }) = &outcome else { panic!("{outcome:?}") };
    assert!((points[0][0] + points[1][0]).abs() < 0.1 && (points[0][0].abs() - 40.0).abs() < 0.1);
    assert!((weights.iter().sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn too_many_modes_are_named_in_natural_units() {
    // The wells are in ratios of neighbours, since a change of each coordinate would join its own.
    let log_ratios = |x: &[f64]| {
        let befores = [1.0].into_iter().chain(x.iter().copied());
        x.iter().zip(befores).map(|(x, before)| (x / before).ln()).collect::<Vec<_>>()
    };
    let wells = |x: &[f64]| {
        let terms = log_ratios(x).into_iter().zip(x);
        -terms.map(|(u, x)| 20.0 * (u * u - 1.0).powi(2) + x.ln()).sum::<f64>()
    };
    let sampler = Constrained::new(Constraints::new().positive(10), wells, Auto::new);
    let error = run().sample(&sampler, vec![1.0; 10]).unwrap_err();
    let Error::SeparateModes { points, .. } = &error else { panic!("{error}") };
    assert!(points.len() > 64 && error.to_string().contains("too many"));
    assert!(points.iter().flat_map(|x| log_ratios(x)).all(|u| (u.abs() - 1.0).abs() < 0.05));
}

#[test]
fn ridges_walls_plateaus_and_necks_are_not_refused() {
    let names = ["ring_2", "banana_2", "rosenbrock_10", "groups_8_weak", "funnel_10", "cauchy_10"];
    let mut densities: Vec<_> = (names.into_iter().chain(["walls_10"]).map(Target::named))
        .map(|target| (target.start(), target.density))
        .collect();
    let plateau = |x: &[f64], _: &mut [f64]| f64::from(x.iter().all(|x| x.abs() < 1.0)).ln();
    let stairs = |x: &[f64], gradient: &mut [f64]| {
        gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x);
        standard_normal(x) + x.iter().map(|x| x.floor().rem_euclid(2.0)).sum::<f64>()
    };
    densities.push((vec![0.1; 3], Box::new(plateau)));
    densities.push((vec![0.1; 3], Box::new(stairs)));
    for (start, density) in densities {
        for outcome in both(&run().draws(10), &density, start) {
            assert!(outcome.is_ok(), "{outcome:?}");
        }
    }
}

/// The joint density peaks at a precision of 1,100, far out in a tail. In this seed, taking that for
/// another mode left the run with no map, and with an sd 9 errors too low.
#[test]
fn the_peak_in_a_neck_does_not_cost_a_hierarchy_its_map() {
    let target = Target::named("meta_regression");
    let draws = Run::new().seed(7).sample(&Auto::with_gradient(&target), target.start()).unwrap();
    let summary = draws.summary().to_string();
    assert!(summary.contains("Coordinates were learnt"), "{summary}");
}

/// In these seeds a scout stalls where the groups differ only in their last digits.
#[test]
#[ignore = "slow"]
fn a_top_that_only_rounding_makes_is_no_mode() {
    let target = Target::named("groups_1000_weak");
    for seed in [10, 11] {
        let run = Run::new().seed(seed).draws(10);
        let draws = run.sample(&Auto::with_gradient(&target), target.start()).unwrap();
        assert!(!draws.summary().to_string().contains("Jumps between"), "seed {seed}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_run_of_jumps_resumes_to_the_same_draws_and_not_without_the_search() {
    let modes = mixture([lump(0.5, -5.0, 1.0), lump(0.5, 5.0, 0.5)]);
    let folder = tempfile::tempdir().unwrap();
    let sampler = Auto::with_gradient(modes);
    let (path, run) = (folder.path().join("run"), run().threads(1));
    let saved = |draws, sampler| {
        let chains = run.clone().draws(draws).prepare(sampler, vec![-5.0; 2])?;
        Result::<Draws>::Ok(chains.sample_with_checkpoint(&path)?.into_draws())
    };
    saved(100, &sampler).unwrap();
    let resumed = saved(300, &sampler);
    let plain = run.clone().draws(300).sample(&sampler, vec![-5.0; 2]).unwrap();
    assert_eq!(resumed.unwrap().view(), plain.view());
    let other = sampler.clone().search_for_modes(false);
    assert!(saved(300, &other).is_err());
}
