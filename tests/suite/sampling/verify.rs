//! The checks of a user's own code pass what is right and catch what is wrong.

use ergodic::prelude::*;
use ergodic::verify::{self, Invariance};
use ergodic::{Error, Result};
use rand::RngExt;
use rand_distr::Gamma;

use super::harness::*;

#[track_caller]
fn finding(outcome: Result<()>) -> String {
    match outcome {
        Err(Error::CheckFailed { finding, .. }) => finding,
        other => panic!("{other:?}"),
    }
}

/// A log density and its slope.
type Curve = fn(f64) -> (f64, f64);

/// Checks `curve`, stretched by `scale`, with its slope multiplied by `factor`.
fn check_curve(curve: Curve, x: f64, scale: f64, factor: f64) -> Result<()> {
    let density = |x: &[f64], gradient: &mut [f64]| {
        let (height, slope) = curve(x[0] / scale);
        gradient[0] += factor * slope / scale;
        height
    };
    verify::gradient(&density, &[x * scale])
}

const SCALES: [f64; 7] = [1e-200, 1e-8, 0.03, 1.0, 77.0, 1e8, 1e200];

#[test]
fn gradients_are_judged_alike_at_every_scale() {
    let curves: [(Curve, &[f64]); 8] = [
        (|x| (-0.5 * x * x, -x), &[-1.3, 0.7, 40.0, 1e9]),
        (|x| (-0.5 * (x - 1e6).powi(2), 1e6 - x), &[0.0, 1e6 + 1.5]),
        (|x| (2.0 * x.ln() - x, 2.0 / x - 1.0), &[1e-30, 0.4, 1e5]),
        (|x| (3.0 * x.ln() + (1.0 - x).ln(), 3.0 / x - 1.0 / (1.0 - x)), &[0.2, 1.0 - 1e-7]),
        (|x| (if x >= 0.0 { -x } else { f64::NEG_INFINITY }, -1.0), &[0.0, 1e-14, 3.0]),
        (|x| (-(x * x).ln_1p(), -2.0 * x / (1.0 + x * x)), &[1.0, -1e12]),
        (|x| (0.3 * x.cos(), -0.3 * x.sin()), &[1.0, -2.0]),
        (|x| (x - x.exp() - 1e4, 1.0 - x.exp()), &[-30.0, 1.0, 100.0]),
    ];
    for (index, (curve, points)) in curves.into_iter().enumerate() {
        for (&x, scale) in points.iter().flat_map(|x| SCALES.map(|scale| (x, scale))) {
            let right = check_curve(curve, x, scale, 1.0);
            assert!(right.is_ok(), "curve {index} at {x}, scale {scale}: {right:?}");
            for factor in [1.01, -1.0, 0.0, f64::NAN] {
                let wrong = check_curve(curve, x, scale, factor);
                let caught = matches!(wrong, Err(Error::CheckFailed { .. }));
                assert!(caught, "curve {index} at {x}, scale {scale}, times {factor}: {wrong:?}");
            }
        }
    }
}

#[test]
fn rounding_kinks_and_ripples_raise_no_false_alarm() {
    let curves: [Curve; 10] = [
        |x| (1e12 - 0.5 * x * x, -x),
        |x| ((1e9 - 0.5 * x * x) - 1e9, -x),
        |x| (f64::from(-0.5 * (x as f32).powi(2)), -x),
        |x| (f64::from(10.0 - 0.5 * (x as f32).powi(2)) - 0.1 * x, -x - 0.1),
        |x| (f64::from(1e3 - 0.5 * (x as f32).powi(2)), -x),
        |x| (-x.abs(), -x.signum()),
        |x| (-x.powi(4), -4.0 * x.powi(3)),
        |x| (1e-5 * (1e5 * x).sin() - x * x, (1e5 * x).cos() - 2.0 * x),
        |x| (f64::from(x.abs() < 5.0).ln(), 0.0),
        |_| (0.0, 0.0),
    ];
    let rng = &mut ChainRng::new(1);
    let random = (0..200).map(|_| normal(rng) * 10_f64.powf(rng.random_range(-4.0..0.0)));
    for x in random.chain([0.0, 1e-200, 1.0]) {
        for (index, curve) in curves.into_iter().enumerate() {
            let outcome = check_curve(curve, x, 1.0, 1.0);
            assert!(outcome.is_ok(), "curve {index} at {x}: {outcome:?}");
        }
    }
    for curve in &curves[..8] {
        finding(check_curve(*curve, 1.3, 1.0, 2.0));
    }
}

#[test]
fn a_wrong_gradient_is_named_beside_a_far_larger_right_one() {
    let density = |x: &[f64], gradient: &mut [f64]| {
        gradient.copy_from_slice(&[-x[0] * 1e16, -x[1] * 2e-16]);
        standard_normal(&[x[0] * 1e8, x[1] * 1e-8])
    };
    let found = finding(verify::gradient(&density, &[1e-8, 1e8]));
    assert!(
        found.starts_with("coordinate 1 is -2.0000e-8, but finite differences give -1.0000e-8")
    );
}

#[test]
fn a_gradient_is_not_checked_where_there_is_none() {
    let spike = |x: &[f64], _: &mut [f64]| f64::from(x[0] == 1.0).ln();
    assert!(matches!(verify::gradient(&spike, &[]), Err(Error::Empty { .. })));
    for x in [f64::NAN, 2.0, 1.0] {
        assert!(matches!(verify::gradient(&spike, &[x]), Err(Error::InvalidValue { .. })));
    }
}

#[test]
fn a_wrong_hastings_ratio_is_caught() {
    let test = |power: f64| {
        let sampler = MetropolisHastings::new(
            |x: &f64| 2.0 * x.ln() - x,
            |x: &mut f64, rng| {
                let z = normal(rng);
                *x *= z.exp();
                power * z
            },
        );
        Invariance::new().sampler(&sampler, |rng| rng.sample(Gamma::new(3.0, 1.0).unwrap()))
    };
    test(1.0).unwrap();
    for power in [0.0, -1.0, 0.7] {
        assert!(finding(test(power)).starts_with("of 20000 points"));
    }
}

#[test]
fn a_sweep_with_stale_values_is_caught_though_its_margins_are_right() {
    let test = |stale: bool| {
        let sweep = Gibbs::from_conditionals().update(|x: &mut Vec<f64>, rng| {
            let old = x[0];
            x[0] = Pair::given(x[1], rng);
            x[1] = Pair::given(if stale { old } else { x[0] }, rng);
        });
        Invariance::new().sampler(&sweep, |rng| Pair.draw(rng))
    };
    test(false).unwrap();
    assert!(finding(test(true)).contains("rank(x[0])"));
}

#[test]
fn a_fault_that_only_tuning_brings_out_is_caught() {
    /// Draws afresh, but after warm-up too narrowly.
    struct Narrowing;

    impl Sampler for Narrowing {
        type Point = f64;
        type State = (f64, f64);

        fn start(&self, x: f64, _: &mut ChainRng, _: &mut Report) -> Result<(f64, f64)> {
            Ok((x, 1.0))
        }

        fn step(&self, state: &mut (f64, f64), rng: &mut ChainRng, _: &mut Report) -> Result<()> {
            state.0 = state.1 * normal(rng);
            Ok(())
        }

        fn point<'a>(&self, state: &'a (f64, f64)) -> &'a f64 {
            &state.0
        }

        fn tune(&self, state: &mut (f64, f64), _: &mut ChainRng, _: &mut Report) -> Result<()> {
            state.1 = 0.88;
            Ok(())
        }

        fn move_to(
            &self,
            s: &mut (f64, f64),
            x: &f64,
            _: &mut ChainRng,
            _: &mut Report,
        ) -> Result<()> {
            s.0 = *x;
            Ok(())
        }
    }

    Invariance::new().sampler(&Narrowing, normal).unwrap();
    finding(Invariance::new().warmup(1).sampler(&Narrowing, normal));
}

#[test]
fn a_discrete_chain_that_is_not_reversible_passes_and_an_idle_one_does_not() {
    let turning =
        |by: u8| Gibbs::from_conditionals().update(move |k: &mut u8, _| *k = (*k + by) % 3);
    let draw = |rng: &mut ChainRng| rng.random_range(0..3);
    Invariance::new().sampler(&turning(1), draw).unwrap();
    assert!(matches!(
        Invariance::new().sampler(&turning(0), draw),
        Err(Error::Undetermined { .. })
    ));
}

/// If each of 300 tests fails at most 1 time in 5, over 96 fail for under one seed in a million.
#[test]
fn false_alarms_are_no_more_frequent_than_is_stated() {
    let fresh = Gibbs::from_conditionals().update(|x: &mut f64, rng| *x = normal(rng));
    let test = Invariance::new().points(200).steps(1).false_alarm(0.2);
    let fails = |seed: &u64| test.clone().seed(3 * seed).sampler(&fresh, normal).is_err();
    assert!((0..300).filter(fails).count() <= 96);
}

#[test]
fn a_real_conditional_is_judged_by_the_joint_density_at_any_scale() {
    for rate in [1e-9, 1e9] {
        let test = |shape: f64, shift: f64| {
            Invariance::new().conditional(
                &vec![rate, 1.0],
                |x| &mut x[1..],
                |x| 4.0 * x[1].ln() - x[0] * x[1],
                |x, rng| x[1] = (rng.sample(Gamma::new(shape, 1.0).unwrap()) - shift) / x[0],
            )
        };
        test(5.0, 0.0).unwrap();
        finding(test(5.5, 0.0));
        assert!(finding(test(5.0, 1.0)).starts_with("it drew [-"));
    }
}

#[test]
fn a_conditional_on_a_simplex() {
    let test = |shapes: [f64; 3]| {
        let dirichlet = |p: &mut [f64; 3], rng: &mut ChainRng| {
            let gammas = shapes.map(|shape| rng.sample(Gamma::new(shape, 1.0).unwrap()));
            *p = gammas.map(|gamma| gamma / gammas.iter().sum::<f64>());
        };
        let joint = |p: &[f64; 3]| p[0].ln() + 2.0 * p[1].ln() + 5.0 * p[2].ln();
        Invariance::new().conditional(&[0.0; 3], |p| &mut p[..], joint, dirichlet)
    };
    test([2.0, 3.0, 6.0]).unwrap();
    finding(test([1.0, 2.0, 5.0]));
}

#[test]
fn discrete_conditionals() {
    let die = |faces: usize| {
        let joint = |k: &usize| f64::from(*k < 20).ln();
        let roll = |k: &mut usize, rng: &mut ChainRng| *k = rng.random_range(0..faces);
        Invariance::new().conditional(&0, std::slice::from_mut, joint, roll)
    };
    die(20).unwrap();
    assert!(matches!(die(1), Err(Error::Undetermined { .. })));
    for faces in [19, 21] {
        finding(die(faces));
    }

    let coins = |p: f64| {
        let joint = |x: &[bool; 12]| x.iter().filter(|x| **x).count() as f64 * 3_f64.ln();
        let toss = |x: &mut [bool; 12], rng: &mut ChainRng| x.fill_with(|| rng.random_bool(p));
        Invariance::new().conditional(&[false; 12], |x| &mut x[..], joint, toss)
    };
    coins(0.75).unwrap();
    finding(coins(0.7));
}

#[test]
fn bad_settings_and_tables_are_refused() {
    let (test, sampler) = (Invariance::new, RandomWalkMH::new(standard_normal));
    let rates = [0.0, 1.0, f64::NAN].map(|rate| test().false_alarm(rate));
    for bad in rates.into_iter().chain([test().points(99), test().steps(0)]) {
        assert!(matches!(
            bad.sampler(&sampler, |_| vec![0.0]),
            Err(Error::InvalidValue { .. } | Error::InvalidCount { .. })
        ));
    }
    let huge = test().points(usize::MAX).sampler(&sampler, |_| vec![0.0]);
    assert!(matches!(huge, Err(Error::TooLarge { .. })));
    assert!(matches!(test().misfit(&[[0.0; 0]]), Err(Error::Empty { .. })));
    assert!(matches!(test().misfit(&[[0.5], [f64::NAN]]), Err(Error::InvalidValue { .. })));
    assert!(matches!(test().misfit(&[vec![0.5], vec![]]), Err(Error::LengthMismatch { .. })));
}

/// Right code fails each of the eight tests at most once in a million seeds. Of 20,000 draws, none is
/// rare with probability e⁻²⁰.
#[test]
fn a_conditional_that_seldom_varies_is_still_judged() {
    let joint = |label: &bool| if *label { 1e-3_f64 } else { 0.999 }.ln();
    let test = |seed, chance| {
        let update = |label: &mut bool, rng: &mut ChainRng| *label = rng.random_bool(chance);
        Invariance::new().seed(seed).conditional(&false, std::slice::from_mut, joint, update)
    };
    (0..8).for_each(|seed| test(seed, 1e-3).unwrap());
    assert!(finding(test(0, 0.02)).contains("fell past"));
    assert!(matches!(test(0, 0.0), Err(Error::Undetermined { .. })));
}
