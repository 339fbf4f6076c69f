//! Models whose answers are known exactly, and mistakes in declaring them.
//!
//! An estimate must be within five of its standard errors, a false alarm of 6e-7 each.

use std::f64::consts::TAU;

use approx::assert_relative_eq;
use ergodic::model::*;
use ergodic::prelude::*;
use ergodic::{Error, Place, verify};
use ndarray::{Axis, array};

#[track_caller]
fn assert_means(draws: &Draws, exact: &[(&str, f64)]) {
    let summary = draws.summary();
    for &(name, exact) in exact {
        let (mean, error) = (summary[name].mean, summary[name].mcse_mean.unwrap());
        assert!((mean - exact).abs() < 5.0 * error, "{name} is {mean} ± {error}, not {exact}");
    }
}

/// Every kind of constraint, with no data: the draws are right only if each Jacobian is.
fn constrained() -> Model {
    let model = Model::new(|m| {
        let first = m.scalar("first", uniform(0.0, 1.0));
        let _ = m.scalar("second", uniform(0.0, 1.0 - first));
        let _ = m.scalar("later", exponential(2.0).above(first));
        let _ = m.scalar("earlier", normal(first, 1.0).below(first));
        let _ = m.ordered("shares", 3, uniform(0.0, 1.0));
        let _ = m.ordered("waits", 2, exponential(1.0));
        let _ = m.matrix("rates", (2, 3), gamma(3.0, 2.0));
        let _ = m.rows("moves", 2, dirichlet([1.0, 2.0, 5.0]));
        let walk = m.vector_with("walk", 8, |earlier| {
            normal(earlier.last().map_or(first, |x| x + 1.0), 0.5)
        });
        let correlation = m.correlation("correlation", lkj(3, 2.0));
        m.derive("squared", correlation[[2, 1]].square());
        let pair =
            m.joint("pair", multivariate_normal(&walk[..2], &array![[1.0, 0.5], [0.5, 2.0]]));
        m.derive("product", (pair[0] - walk[0]) * (pair[1] - walk[1]));
    });
    model.unwrap()
}

fn constrained_means() -> [(&'static str, f64); 14] {
    [
        ("first", 0.5),
        ("second", 0.25),
        ("later", 1.0),
        ("earlier", 0.5 - (4.0 / TAU).sqrt()),
        ("shares[0]", 0.25),
        ("shares[2]", 0.75),
        ("waits[0]", 0.5),
        ("waits[1]", 1.5),
        ("rates[1][2]", 1.5),
        ("moves[1][2]", 0.625),
        ("walk[7]", 7.5),
        ("squared", 1.0 / 6.0),
        ("pair[1]", 1.5),
        ("product", 0.5),
    ]
}

#[test]
fn priors_give_their_constraints_and_jacobians() {
    let model = constrained();
    assert_means(&Run::new().seed(1).fit(&model).unwrap(), &constrained_means());
    assert_means(&model.prior_predictive(4_000, 1).unwrap(), &constrained_means());
}

/// The covariance is a variable here, and the rows are one batch.
#[test]
fn correlated_rows_have_the_density_of_each() {
    let rows: Vec<[f64; 2]> = (0..20).map(f64::from).map(|t| [t.sin(), (2.0 * t).cos()]).collect();
    let model = Model::new(|m| {
        let (sd, correlation) = (m.scalar("sd", half_flat()), m.correlation("r", lkj(2, 1.0)));
        let between = sd * correlation[[1, 0]];
        let pair =
            multivariate_normal([0.0; 2], &array![[sd * sd, between], [between, 1.0.into()]]);
        rows.iter().for_each(|row| m.observe_joint(row, pair.clone()));
    });
    let (sd, r) = (2.0, -0.6_f64);
    let of_row = |&[x, y]: &[f64; 2]| {
        let square = ((x / sd).powi(2) - 2.0 * r * x / sd * y + y * y) / (1.0 - r * r);
        -0.5 * square - (TAU * sd * (1.0 - r * r).sqrt()).ln()
    };
    let exact = rows.iter().map(of_row).sum::<f64>() - 2_f64.ln();
    assert_relative_eq!(
        model.unwrap().log_density(&[sd, 1.0, r, r, 1.0]),
        exact,
        max_relative = 1e-13
    );
}

/// With no data the evidence is 1 whatever the prior's constant, so these are checked by integration.
#[test]
fn stretched_and_ordered_priors_integrate_to_one() {
    let stretched = Model::new(|m| {
        let first = m.scalar("first", beta(2.0, 2.0));
        let _ = m.scalar("second", normal(0.3, 0.5).between(-first, 2.0 * first));
    });
    let ordered = Model::new(|m| _ = m.ordered("pair", 2, beta(2.0, 3.0)));
    for model in [stretched.unwrap(), ordered.unwrap()] {
        let cell = |index: u32| [index / 200, index % 200].map(|at| (f64::from(at) + 0.5) / 200.0);
        let mass: f64 = (0..40_000).map(|index| model.log_density(&cell(index)).exp()).sum();
        assert_relative_eq!(mass / 40_000.0, 1.0, max_relative = 1e-3);
        assert_eq!(model.log_density(&[0.5, 1.5]), f64::NEG_INFINITY);
        verify::gradient(&model, &[0.3, 0.6]).unwrap();
    }
}

/// Waits of rate λ ~ gamma(2, 1), of which three were seen and two censored: λ ~ gamma(5, 12.5).
fn survival() -> Model {
    let model = Model::new(|m| {
        let rate = m.scalar("rate", gamma(2.0, 1.0));
        [0.5, 1.0, 3.0].into_iter().for_each(|wait| m.observe(wait, exponential(rate)));
        [3.0, 4.0].into_iter().for_each(|end| m.observe_censored(end.., exponential(rate)));
    });
    model.unwrap()
}

#[test]
fn a_conjugate_model_has_its_posterior_predictions_and_evidence() {
    let (model, run) = (survival(), Run::new().seed(1));
    let draws = run.fit(&model).unwrap();
    assert_means(&draws, &[("rate", 0.4)]);
    assert_means(&run.fit_with(&model, &model.tempering().unwrap()).unwrap(), &[("rate", 0.4)]);
    assert_means(&model.posterior_predictive(&draws, 2).unwrap(), &[("observed[4]", 12.5 / 4.0)]);

    let evidence = model.log_evidence(1).unwrap();
    // The error is itself estimated, from 32 islands, so the same rate needs more of them.
    assert!(
        (evidence.value - (24.0 / 12.5_f64.powi(5)).ln()).abs() < 6.3 * evidence.standard_error
    );

    let (rate, terms) = (draws.view()[[2, 7, 0]], model.log_likelihood(&draws).unwrap());
    assert_relative_eq!(terms[[2, 7, 2]], rate.ln() - 3.0 * rate, max_relative = 1e-14);
    assert_relative_eq!(terms[[2, 7, 4]], -4.0 * rate, max_relative = 1e-14);
}

#[test]
fn a_range_of_counts_holds_what_it_does_in_rust() {
    let log_likelihood = |observe: &dyn Fn(&mut ModelBuilder, Real)| {
        let model = Model::new(|m| {
            let rate = m.scalar("rate", half_flat());
            observe(m, rate);
        });
        model.unwrap().log_density(&[2.0]).exp() * 2_f64.exp()
    };
    // The probabilities of 0 to 3 are e⁻² times 1, 2, 2 and 4/3.
    for (found, exact) in [
        (log_likelihood(&|m, rate| m.observe_censored(1.0..3.0, poisson(rate))), 4.0),
        (log_likelihood(&|m, rate| m.observe_censored(1.0..=3.0, poisson(rate))), 16.0 / 3.0),
        (log_likelihood(&|m, rate| m.observe_censored(..1.0, poisson(rate))), 1.0),
        (log_likelihood(&|m, rate| m.observe_censored(1.5.., poisson(rate))), 2_f64.exp() - 3.0),
    ] {
        assert_relative_eq!(found, exact, max_relative = 1e-12);
    }
}

/// Leave-one-out takes these observations in three blocks, and must undo the stretch of `second`.
#[test]
fn leave_one_out_in_blocks_is_that_of_the_whole_log_likelihood() {
    let rng = &mut ChainRng::new(1);
    let data: Vec<f64> = (0..2_500).map(|row| normal(f64::from(row % 9), 1.0).draw(rng)).collect();
    let model = Model::new(|m| {
        let first = m.scalar("first", half_normal(1.0));
        let second = m.scalar("second", uniform(first, 10.0));
        let means = m.vector("means", 9, normal(first, second));
        let mut drift = 0.01 * first;
        for (row, &y) in data.iter().enumerate() {
            drift = if row % 500 == 0 { drift.sin() } else { drift };
            m.observe(y, normal(means[row % 9] + drift, 1.0 + 0.01 * second));
        }
    });
    let model = model.unwrap();
    let draws = Run::new().draws(1_000).seed(1).fit(&model).unwrap();
    let (terms, draw) = (
        model.log_likelihood(&draws).unwrap(),
        draws.view().index_axis_move(Axis(0), 3).row(5).to_vec(),
    );
    let exact =
        normal(draw[2 + 7] + (0.01 * draw[0]).sin(), 1.0 + 0.01 * draw[1]).log_density(data[7]);
    assert_relative_eq!(terms[[3, 5, 7]], exact.value().unwrap(), max_relative = 1e-12);

    let mut rows = terms.rows().into_iter();
    let whole = draws
        .loo(data.len(), |_, out| out.copy_from_slice(rows.next().unwrap().as_slice().unwrap()));
    assert_relative_eq!(
        &model.loo(&draws).unwrap().pointwise[..],
        &whole.unwrap().pointwise[..],
        max_relative = 1e-10
    );
    assert!(matches!(model.loo(&draws.select(["means"]).unwrap()), Err(Error::NoSuchName { .. })));
}

#[test]
fn a_start_is_found_wherever_the_priors_and_the_data_put_it() {
    let model = Model::new(|m| {
        let _ = m.scalar("vague", gamma(0.001, 0.001));
        let _ = m.scalar("far", normal(1e9, 1.0));
        let chosen = m.scalar("chosen", half_flat());
        m.start_at(chosen, 7.0);
        let limit = m.scalar("limit", half_flat());
        m.observe(500.0, uniform(0.0, limit));
    });
    let start = model.unwrap().start();
    assert!((1e-9..1e9).contains(&start[0]) && (start[1] - 1e9).abs() < 25.0, "{start:?}");
    assert!(start[2] == 7.0 && start[3] > 500.0, "{start:?}");
}

#[test]
fn a_mistake_is_an_error_that_names_its_place() {
    type Mistake = fn(&mut ModelBuilder, Real);
    let mistakes: [(Mistake, &str); 17] = [
        (|m, x| m.observe(f64::NAN, normal(x, 1.0)), "the value in observation 1 (at "),
        (|m, x| m.observe(2.5, poisson_log(x)), "is 2.5; it must be a whole number"),
        (|m, x| m.observe(2.0, bernoulli_logit(x)), "is 2.0; it must be at most 1"),
        (|m, x| m.observe(1.0, normal(x, -2.0)), "the sd of a normal in observation 1"),
        (|m, x| m.observe(1.0, normal(x * f64::NAN, 1.0)), "the mean of a normal in observation 1"),
        (|m, x| m.observe(1.0, normal(0.0, -x.exp())), "the sd of a normal in observation 1"),
        (|m, x| m.observe(0.0, log_normal(x, 1.0)), "at the start in observation 1"),
        (
            |m, x| m.observe_censored(2.0..1.0, normal(x, 1.0)),
            "the end of the range in observation 1",
        ),
        (|m, x| m.observe_joint(&[0.5], dirichlet([x.exp(); 2])), "the length in observation 1"),
        (|m, x| m.observe_joint(&[0.5, 0.6], dirichlet([x.exp(); 2])), "an entry in observation 1"),
        (|m, x| m.add_log_density((-x.exp()).ln()), "added term 0 (at "),
        (|m, x| m.derive("x", x), "two parameters are named \"x\""),
        (
            |m, _| _ = m.vector("y", 2, normal(0.0, 0.0)),
            "the sd of a normal for the parameter y[0] is 0.0",
        ),
        (|m, _| _ = m.scalar("y", poisson(3.0)), "the prior for the parameter y is discrete"),
        (|m, _| _ = m.ordered("y", usize::MAX, flat()), "tracing needs"),
        (|m, x| m.start_at(x.exp(), 1.0), "is not a parameter"),
        (|m, x| m.start_at(x, f64::NAN), "the start for the parameter x is NaN"),
    ];
    for (mistake, expected) in mistakes {
        let outcome = Model::new(|m| {
            let x = m.scalar("x", normal(0.0, 1.0));
            // Their width and their sum of weights are variables, and must not get the blame.
            let share = m.scalar("share", uniform(0.0, x.logistic()));
            m.observe(0.0, mixture_of_two(share, normal(x, 1.0), cauchy(0.0, 1.0)));
            mistake(m, x);
        });
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(matches!(Model::new(|_| {}), Err(Error::Empty { .. })));

    let improper = Model::new(|m| _ = m.scalar("x", flat())).unwrap();
    for error in
        [improper.log_evidence(1).unwrap_err(), improper.prior_predictive(5, 1).unwrap_err()]
    {
        assert!(
            matches!(error, Error::InvalidModel { place: Place::Parameter { name, .. }, .. } if name == "x")
        );
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_checkpointed_fit_resumes_and_refuses_other_data() {
    let folder = tempfile::tempdir().unwrap();
    let fit = |datum: f64| {
        let model = Model::new(|m| {
            let rate = m.scalar("rate", exponential(1.0));
            m.observe(datum, poisson(rate));
        })?;
        let (sampler, run) = (model.sampler(), Run::new().seed(1).draws(200));
        let open =
            run.prepare_fit(&model, &sampler)?.sample_with_checkpoint(folder.path().join("fit"))?;
        Ok::<_, Error>((open.into_draws(), run.fit(&model)?))
    };
    for _ in 0..2 {
        let (saved, plain) = fit(3.0).unwrap();
        assert_eq!(saved, plain);
    }
    assert!(fit(4.0).is_err());
}
