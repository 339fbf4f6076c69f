//! Leave-one-out cross-validation agrees with ArviZ, and with exact answers.

use std::f64::consts::{PI, TAU};

use ergodic::draws::Loo;
use ergodic::ndarray::{Array3, s};
use ergodic::prelude::*;
use ergodic::{Error, Place};
use rand::RngExt;
use serde::Deserialize;

use super::harness::normal;

/// The file that `tests/fixtures/loo/make.py` writes.
#[derive(Deserialize)]
struct Fixture {
    y: Vec<f64>,
    draws: Vec<Vec<[f64; 2]>>,
    cases: Vec<Case>,
    comparison: Vec<(String, [f64; 3])>,
}

#[derive(Deserialize)]
struct Case {
    shape: [usize; 3],
    draws: Figures,
    array: Figures,
}

#[derive(Deserialize)]
struct Figures {
    totals: [f64; 4],
    pointwise: Vec<f64>,
    pareto_k: Vec<Option<f64>>,
}

impl Fixture {
    fn read() -> Self {
        serde_json::from_str(include_str!("../../fixtures/loo/arviz.json")).unwrap()
    }

    fn draws(&self, [chains, length, repeats]: [usize; 3]) -> Draws {
        let entry =
            |(chain, draw, at): (usize, usize, usize)| self.draws[chain][draw / repeats][at];
        Draws::from_array(Array3::from_shape_fn((chains, length * repeats, 2), entry)).unwrap()
    }

    fn loo(&self, draws: &Draws, family: &str, observations: usize) -> Loo {
        let fill = |x: &[f64], terms: &mut [f64]| {
            terms.iter_mut().zip(&self.y).for_each(|(term, &y)| *term = log_density(family, y, x));
        };
        draws.loo(observations, fill).unwrap()
    }
}

/// `x` is a location and the log of a scale.
fn log_density(family: &str, y: f64, x: &[f64]) -> f64 {
    let z = (y - x[0]) / x[1].exp();
    -x[1]
        - match family {
            "normal" => 0.5 * (z * z + TAU.ln()),
            "laplace" => z.abs() + 2.0_f64.ln(),
            _ => (PI * (1.0 + z * z)).ln(),
        }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!(a == b || (a - b).abs() < tolerance * b.abs().max(1.0), "entry {at}: {a} for {b}");
    }
}

/// The leave-one-out of a model with no parameters.
fn fixed(log_likelihoods: &[f64]) -> Loo {
    let shape = (2, 50, log_likelihoods.len());
    Loo::new(Array3::from_shape_fn(shape, |(_, _, at)| log_likelihoods[at]).view()).unwrap()
}

#[test]
fn every_figure_is_that_of_arviz() {
    let fixture = Fixture::read();
    for case in &fixture.cases {
        let (draws, count) = (fixture.draws(case.shape), fixture.y.len());
        let (x, (chains, length, _)) = (draws.view(), draws.view().dim());
        let by_observation = Array3::from_shape_fn((count, chains, length), |(at, chain, draw)| {
            log_density("normal", fixture.y[at], &x.slice(s![chain, draw, ..]).to_vec())
        });
        let of_array = Loo::new(by_observation.view().permuted_axes([1, 2, 0])).unwrap();
        for (loo, known) in
            [(fixture.loo(&draws, "normal", count), &case.draws), (of_array, &case.array)]
        {
            let Loo { elpd, effective_parameters, pareto_k_threshold, .. } = loo;
            let totals =
                [elpd.value, elpd.standard_error, effective_parameters, pareto_k_threshold];
            assert_close(&totals, &known.totals, 1e-10);
            assert_close(&loo.pointwise, &known.pointwise, 1e-10);
            let shapes = Vec::from_iter(known.pareto_k.iter().map(|k| k.unwrap_or(f64::INFINITY)));
            assert_close(&loo.pareto_k, &shapes, 1e-9);
        }
    }
}

#[test]
fn a_comparison_is_that_of_arviz() {
    let fixture = Fixture::read();
    let draws = fixture.draws([4, 251, 1]);
    let loos = ["cauchy", "normal", "laplace"].map(|name| (name, fixture.loo(&draws, name, 18)));
    let comparison = Loo::compare(loos.iter().map(|(name, loo)| (*name, loo))).unwrap();
    assert_eq!(comparison.models.len(), fixture.comparison.len());
    for (model, (name, known)) in comparison.models.iter().zip(&fixture.comparison) {
        assert_eq!(model.name, *name);
        assert_close(
            &[-model.difference.value, model.difference.standard_error],
            &known[..2],
            1e-10,
        );
        // ArviZ's optimiser stops at a change of 1e-6 in an objective that is quadratic in this error.
        assert_close(&[model.weight], &known[2..], 1e-3);
    }
}

#[test]
fn the_mean_of_normals_has_its_exact_predictive_densities() {
    let (rng, n, draws) = (&mut ChainRng::new(1), 30.0_f64, 40_000);
    let y = [(); 30].map(|()| normal(rng));
    let mean = y.iter().sum::<f64>() / n;
    let exact = Array3::from_shape_simple_fn((4, draws / 4, 1), || mean + normal(rng) / n.sqrt());
    let fill = |x: &[f64], terms: &mut [f64]| {
        terms
            .iter_mut()
            .zip(y)
            .for_each(|(term, y)| *term = log_density("normal", y, &[x[0], 0.0]));
    };
    let loo = Draws::from_array(exact).unwrap().loo(y.len(), fill).unwrap();
    loo.check().unwrap();
    for (found, y) in loo.pointwise.iter().zip(y) {
        let others = (n * mean - y) / (n - 1.0);
        let expected = log_density("normal", y, &[others, 0.5 * (n / (n - 1.0)).ln()]);
        // The variance of the ratios is the chi-squared divergence between the two posteriors. A normal
        // error is within five of its sds but for 6 times in ten million.
        let variance = (n - 1.0) / (n * (n - 2.0)).sqrt()
            * ((y - mean).powi(2) * n / ((n - 1.0) * (n - 2.0))).exp()
            - 1.0;
        assert!(
            (found - expected).abs() < 5.0 * (variance / draws as f64).sqrt(),
            "{found} for {expected}"
        );
    }
}

#[test]
fn stacking_weights_meet_the_conditions_of_the_optimum() {
    let rng = &mut ChainRng::new(1);
    for _ in 0..200 {
        let (observations, count) = (rng.random_range(1..40), rng.random_range(1..9));
        let spread = 10.0_f64.powi(rng.random_range(-8..4));
        let mut model =
            || fixed(&Vec::from_iter((0..observations).map(|_| spread * normal(rng) - 1e3)));
        let mut loos: Vec<_> = (0..count).map(|_| model()).collect();
        loos.push(loos[0].clone());
        let ranked = Loo::compare(loos.iter().enumerate().map(|(at, loo)| (at.to_string(), loo)))
            .unwrap()
            .models;
        let term =
            |k: usize, at: usize| loos[ranked[k].name.parse::<usize>().unwrap()].pointwise[at];
        for k in 0..=count {
            // No model can add to the mixture.
            let mixture = |at| {
                (0..=count)
                    .map(|j| ranked[j].weight * (term(j, at) - term(k, at)).exp())
                    .sum::<f64>()
            };
            let slope =
                (0..observations).map(|at| mixture(at).recip()).sum::<f64>() / observations as f64;
            assert!(slope < 1.0 + 1e-6 && ranked[k].weight >= 0.0, "{slope}: {ranked:?}");
        }
        assert!((ranked.iter().map(|model| model.weight).sum::<f64>() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn high_shapes_are_listed_printed_and_refused_by_the_check() {
    let fixture = Fixture::read();
    let draws = fixture.draws([4, 251, 1]);
    let [light, heavy] = ["cauchy", "normal"].map(|family| fixture.loo(&draws, family, 20));
    assert!(light.check().is_ok() && light.to_string().ends_with("is at most 0.67."), "{light}");
    assert_eq!(heavy.unreliable(), [17, 18, 19]);
    let outcome = heavy.check();
    assert!(
        matches!(outcome, Err(Error::UnreliableLoo { observations, .. }) if observations == [17, 18, 19])
    );
    assert!(heavy.to_string().contains("unreliable") && heavy.to_string().contains("17, 18, 19"));
    let table = Loo::compare([("heavy", &heavy), ("light", &light)]).unwrap().to_string();
    let lines: Vec<_> = table.lines().collect();
    assert!(
        lines[1].starts_with("light")
            && lines[2].ends_with(" 3")
            && lines[3].starts_with("Warning"),
        "{table}"
    );
}

#[test]
fn constant_and_extreme_likelihoods_give_numbers() {
    let constant = fixed(&[-2.0, 1e300]);
    assert_close(&constant.pointwise, &[-2.0, 1e300], 1e-15);
    assert!(constant.check().is_ok() && constant.effective_parameters.abs() < 1e-14);
    let rng = &mut ChainRng::new(1);
    for (draws, size) in [(1, 1.0), (30, 1e-300), (500, 1e-7), (500, 300.0), (500, 1e300)] {
        let loo =
            Loo::new(Array3::from_shape_simple_fn((2, draws, 50), || size * normal(rng)).view())
                .unwrap();
        assert!(
            loo.elpd.standard_error.is_finite() && loo.effective_parameters.is_finite(),
            "{loo}"
        );
        assert!(loo.pareto_k.iter().all(|k| !k.is_nan()));
        assert_eq!(loo.check().is_ok(), size < 1.0, "{loo}");
    }
}

#[test]
fn bad_input_is_named() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut values = Array3::zeros((2, 30, 4));
        values[[1, 7, 3]] = bad;
        let Err(Error::InvalidValue { place, .. }) = Loo::new(values.view()) else { panic!() };
        assert_eq!(place, Place::Index("the log likelihood", vec![1, 7, 3]));
    }
    assert!(matches!(Loo::new(Array3::zeros((2, 30, 0)).view()), Err(Error::Empty { .. })));
    assert!(matches!(
        Loo::new(Array3::from_elem((2, 30, 2), f64::MIN).view()),
        Err(Error::InvalidValue { .. })
    ));

    let draws = Draws::from_array(Array3::zeros((2, 30, 1))).unwrap();
    let unwritten = draws.loo(2, |_, terms| terms[0] = 0.0).unwrap_err();
    assert!(unwritten.to_string().starts_with("entry [0, 0, 1] of the log likelihood is NaN"));
    assert!(draws.loo(0, |_, _| ()).is_err() && draws.loo(usize::MAX, |_, _| ()).is_err());

    let (short, long) = (fixed(&[-1.0]), fixed(&[-1.0, -2.0]));
    let outcome = Loo::compare([("short", &short), ("long", &long)]);
    assert!(
        matches!(outcome, Err(Error::OtherObservations { name, expected: 1, found: 2, .. }) if name == "long")
    );
    assert!(matches!(
        Loo::compare([("a", &short), ("a", &short)]),
        Err(Error::RepeatedName { .. })
    ));
    assert!(matches!(Loo::compare(Vec::<(String, _)>::new()), Err(Error::Empty { .. })));
}
