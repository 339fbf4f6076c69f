//! Densities and tails against mpmath, draws against those tails, and arguments that are not allowed.

use ergodic::model::distributions::Tail;
use ergodic::model::*;
use ergodic::prelude::*;
use ndarray::{Array2, array};

use super::reference::{check, of_log_probability};

const FIXTURE: &str = include_str!("../../fixtures/model/distributions.txt");

/// What the tests ask of a distribution, whatever its type.
trait Family {
    fn answer(&self, x: Real, tail: Option<Tail>) -> Real;
    fn sample(&self, rng: &mut ChainRng) -> f64;
    fn is_discrete(&self) -> bool;
}

impl<D: Cumulative> Family for D {
    fn answer(&self, x: Real, tail: Option<Tail>) -> Real {
        match tail {
            None => self.log_density(x),
            Some(Tail::Lower) => self.ln_cdf(x),
            Some(Tail::Upper) => self.ln_survival(x),
        }
    }

    fn sample(&self, rng: &mut ChainRng) -> f64 {
        self.draw(rng)
    }

    fn is_discrete(&self) -> bool {
        self.support().is_discrete
    }
}

fn family(name: &str, arguments: &[Real]) -> Option<Box<dyn Family>> {
    let [a, b, c, d] =
        std::array::from_fn(|place| arguments.get(place).copied().unwrap_or_default());
    Some(match name {
        "normal" => Box::new(normal(a, b)),
        "student_t" => Box::new(student_t(a, b, c)),
        "cauchy" => Box::new(cauchy(a, b)),
        "laplace" => Box::new(laplace(a, b)),
        "half_normal" => Box::new(half_normal(a)),
        "half_student_t" => Box::new(half_student_t(a, b)),
        "half_cauchy" => Box::new(half_cauchy(a)),
        "exponential" => Box::new(exponential(a)),
        "gamma" => Box::new(gamma(a, b)),
        "inverse_gamma" => Box::new(inverse_gamma(a, b)),
        "log_normal" => Box::new(log_normal(a, b)),
        "weibull" => Box::new(weibull(a, b)),
        "beta" => Box::new(beta(a, b)),
        "uniform" => Box::new(uniform(a, b)),
        "poisson" => Box::new(poisson(a)),
        "poisson_log" => Box::new(poisson_log(a)),
        "bernoulli" => Box::new(bernoulli(a)),
        "bernoulli_logit" => Box::new(bernoulli_logit(a)),
        "binomial" => Box::new(binomial(a, b)),
        "binomial_logit" => Box::new(binomial_logit(a, b)),
        "negative_binomial" => Box::new(negative_binomial(a, b)),
        "negative_binomial_log" => Box::new(negative_binomial_log(a, b)),
        "categorical" => Box::new(categorical([a, b, 1.0 - a - b])),
        "categorical_logit" => Box::new(categorical_logit([a, b, c])),
        "mixture" => Box::new(mixture([a, 1.0 - a], [normal(b, 1.0), normal(3.0, 2.0)])),
        "mixture_of_two" => Box::new(mixture_of_two(a, exponential(b), normal(3.0, 2.0))),
        "zero_inflated" => Box::new(zero_inflated(a, poisson(b))),
        "normal_between" => Box::new(normal(a, b).between(c, d)),
        "student_t_above" => Box::new(student_t(a, b, 2.0).above(c)),
        "gamma_below" => Box::new(gamma(a, b).below(c)),
        "poisson_above" => Box::new(poisson(a).above(b)),
        "flat_between" => Box::new(half_flat().between(a, b)),
        _ => return None,
    })
}

/// A line of the fixture, whose point comes before the distribution's arguments.
fn formula(name: &str, x: &[Real]) -> Real {
    let (zero, one) = (Real::from(0.0), Real::from(1.0));
    let (name, tail) = match name.split_once('.') {
        Some((name, tail)) => (name, Some(if tail == "cdf" { Tail::Lower } else { Tail::Upper })),
        None => (name, None),
    };
    match name {
        "dirichlet" => dirichlet(&x[2..]).log_density(&[x[0], x[1], 1.0 - x[0] - x[1]]),
        "multivariate_normal" => {
            multivariate_normal(&x[2..4], &array![[x[4], x[5]], [x[5], x[6]]]).log_density(&x[..2])
        }
        "multivariate_normal_cholesky" => {
            let centred =
                multivariate_normal_cholesky([0.0; 2], &array![[x[4], zero], [x[5], x[6]]]);
            centred.with_mean(&x[2..4]).log_density(&x[..2])
        }
        "lkj" => lkj(3, x[3]).log_density(&[one, x[0], x[1], x[0], one, x[2], x[1], x[2], one]),
        _ => family(name, &x[1..]).unwrap().answer(x[0], tail),
    }
}

fn reals(numbers: &[f64]) -> Vec<Real> {
    numbers.iter().map(Real::from).collect()
}

#[test]
fn densities_tails_and_their_slopes_agree_with_mpmath() {
    let size = |name: &str, x: &[f64], value: f64| {
        let is_count = family(name, &reals(&x[1..])).is_some_and(|family| family.is_discrete());
        match name {
            _ if name.contains('.') => of_log_probability(value),
            _ if is_count && name != "categorical_logit" => value.abs(),
            _ => value.abs().max(1.0),
        }
    };
    check(FIXTURE, formula, size);
}

const DRAWS: usize = 20_000;

/// By the Dvoretzky–Kiefer–Wolfowitz inequality, right draws fail this with probability below 1e-8.
/// There are fewer than 100 calls, so the false-alarm rate of this file is below 1e-6.
fn assert_drawn_from(what: &str, mut draws: Vec<f64>, family: &dyn Family) {
    let bound = ((2.0 / 1e-8_f64).ln() / (2 * DRAWS) as f64).sqrt();
    draws.sort_by(f64::total_cmp);
    for &x in draws.iter().step_by(DRAWS / 500) {
        let cdf = |x: f64| family.answer(x.into(), Some(Tail::Lower)).exp().value().unwrap();
        let share = |x: f64| draws.partition_point(|&draw| draw <= x) as f64 / DRAWS as f64;
        assert!(!family.is_discrete() || x.fract() == 0.0, "{what} drew {x}");
        for x in [x, x.next_down()] {
            assert!(
                (cdf(x) - share(x)).abs() < bound,
                "{what} at {x}: {} for {}",
                share(x),
                cdf(x)
            );
        }
    }
}

#[test]
fn draws_follow_the_distribution_functions() {
    let rng = &mut ChainRng::new(1);
    for (name, arguments) in [
        ("normal", &[0.5, 2.0][..]),
        ("student_t", &[0.3, 0.5, 2.0]),
        ("student_t", &[1e8, 0.5, 2.0]),
        ("cauchy", &[0.5, 2.0]),
        ("laplace", &[0.5, 2.0]),
        ("half_normal", &[2.0]),
        ("half_student_t", &[4.0, 2.0]),
        ("half_cauchy", &[2.0]),
        ("exponential", &[2.0]),
        ("gamma", &[0.05, 2.0]),
        ("gamma", &[1e6, 2.0]),
        ("inverse_gamma", &[3.0, 2.0]),
        ("log_normal", &[0.5, 2.0]),
        ("weibull", &[0.7, 2.0]),
        ("beta", &[0.1, 3.0]),
        ("uniform", &[-1.0, 2.0]),
        ("poisson", &[0.0]),
        ("poisson", &[2.5]),
        ("poisson_log", &[14.0]),
        ("bernoulli", &[0.3]),
        ("bernoulli_logit", &[1.5]),
        ("binomial", &[9.0, 0.8]),
        ("binomial", &[1e20, 3e-20]),
        ("binomial_logit", &[1e6, -0.5]),
        ("negative_binomial", &[2.5, 0.4]),
        ("negative_binomial_log", &[6.0, 30.0]),
        ("categorical", &[0.2, 0.0]),
        ("categorical_logit", &[0.2, -1.0, 1.5]),
        ("mixture", &[0.3, -1.0]),
        ("mixture_of_two", &[0.3, 1.5]),
        ("zero_inflated", &[0.3, 2.5]),
        ("normal_between", &[0.5, 2.0, 3.0, 4.0]),
        ("normal_between", &[0.5, 2.0, 1e3, f64::INFINITY]),
        ("normal_between", &[0.5, 2.0, -101.0, -100.0]),
        ("student_t_above", &[4.0, 0.5, 1e6]),
        ("gamma_below", &[30.0, 2.0, 0.01]),
        ("poisson_above", &[0.05, 1.0]),
        ("poisson_above", &[20.0, 59.5]),
        ("flat_between", &[-1.0, 2.0]),
    ] {
        let family = family(name, &reals(arguments)).unwrap();
        let draws = (0..DRAWS).map(|_| family.sample(rng)).collect();
        assert_drawn_from(&format!("{name}{arguments:?}"), draws, &*family);
    }
}

#[test]
fn joint_draws_have_the_right_marginals() {
    fn draws(distribution: impl Multivariate, width: usize) -> Array2<f64> {
        let (mut draws, rng) = (Array2::zeros((DRAWS, width)), &mut ChainRng::new(1));
        draws.as_slice_mut().unwrap().chunks_mut(width).for_each(|x| distribution.draw(x, rng));
        draws
    }
    let shares = draws(dirichlet([0.5, 2.0, 3.0]), 3);
    assert_drawn_from("a share", shares.column(0).to_vec(), &beta(0.5, 5.0));
    assert_drawn_from("two shares", shares.dot(&array![1.0, 0.0, 1.0]).to_vec(), &beta(3.5, 2.0));

    let (mean, covariance) = (array![1.0, -2.0], array![[2.0, -0.7], [-0.7, 1.5]]);
    let points = draws(multivariate_normal(&mean, &covariance), 2);
    for along in [array![1.0, 0.0], array![0.0, 1.0], array![1.0, 1.0]] {
        let marginal = normal(mean.dot(&along), covariance.dot(&along).dot(&along).sqrt());
        assert_drawn_from("a projection", points.dot(&along).to_vec(), &marginal);
    }

    // Each correlation is beta on (−1, 1), with both shapes eta − 1 + size/2.
    let matrices = draws(lkj(4, 0.7), 16);
    for entry in [1, 4, 8, 9, 12, 13, 14] {
        let shares = matrices.column(entry).iter().map(|r| 0.5 * (r + 1.0)).collect();
        assert_drawn_from("a correlation", shares, &beta(1.7, 1.7));
    }
}

#[test]
fn a_variable_argument_outside_its_domain_gives_nan() {
    for (name, x) in [
        ("normal", &[1.0, 0.0, -1.0][..]),
        ("student_t", &[1.0, -2.5, 0.0, 1.0]),
        ("student_t", &[1.0, 2.5, 0.0, -1.0]),
        ("laplace", &[1.0, 0.0, -1.0]),
        ("half_normal", &[1.0, -1.0]),
        ("half_cauchy", &[1.0, -1.0]),
        ("exponential", &[0.0, -1.0]),
        ("gamma", &[1.0, -0.5, 1.0]),
        ("gamma", &[1.0, 300.0, -1.0]),
        ("inverse_gamma", &[1.0, -0.5, 1.0]),
        ("log_normal", &[1.0, 0.0, -1.0]),
        ("weibull", &[1.0, -2.0, 1.0]),
        ("weibull", &[0.0, 1.0, -1.0]),
        ("beta", &[0.5, -0.5, 2.0]),
        ("poisson", &[0.0, -1.0]),
        ("bernoulli", &[1.0, 1.5]),
        ("bernoulli", &[0.0, -0.5]),
        ("binomial", &[3.0, 3.0, 1.5]),
        ("binomial_logit", &[1.0, 2.5, 0.0]),
        ("negative_binomial", &[0.0, -0.5, 2.0]),
        ("negative_binomial", &[0.0, -0.5, -2.5]),
        ("negative_binomial_log", &[300.0, 1.0, -2.5]),
        ("categorical", &[0.0, 0.7, 0.7]),
        ("mixture", &[0.0, 1.5, 0.0]),
        ("zero_inflated", &[0.0, 0.5, -1.0]),
        ("student_t_above", &[1.0, -1.0, 0.0, 0.0]),
        ("dirichlet", &[0.2, 0.3, -0.5, 2.0, 3.0]),
        ("multivariate_normal", &[0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 1.0]),
        ("multivariate_normal_cholesky", &[0.0, 0.0, 0.0, 0.0, -1.0, 0.0, -1.0]),
        ("lkj", &[0.1, 0.1, 0.1, -0.2]),
    ] {
        let family = family(name, &reals(&x[1..]));
        assert!(family.as_ref().is_none_or(|family| family.sample(&mut ChainRng::new(1)).is_nan()));
        for end in &["", ".cdf", ".survival"][..if family.is_some() { 3 } else { 1 }] {
            let traced = Traced::new(x.len(), |x| formula(&format!("{name}{end}"), x)).unwrap();
            assert!(traced.log_density(x).is_nan(), "{name}{end}{x:?}");
        }
    }
    let joint: [fn(&[Real]) -> Real; 5] = [
        |x| uniform(x[0], 0.0).log_density_inside(0.5.into()),
        |x| normal(0.0, 1.0).between(x[0], 0.0).log_density_inside(0.5.into()),
        |x| flat().between(x[0], 0.0).log_density_inside(0.5.into()),
        |x| categorical([x[0], x[0]]).log_density(0.0),
        |x| multivariate_normal([0.0], &array![[x[0], x[0]]]).log_density(x),
    ];
    for (index, density) in joint.into_iter().enumerate() {
        assert!(Traced::new(1, density).unwrap().log_density(&[0.7]).is_nan(), "{index}");
    }
}

#[test]
fn a_model_names_constant_arguments_that_do_not_fit_together() {
    let refusal = |build: fn(&mut ModelBuilder)| {
        let model = Model::new(|m| {
            let _ = m.scalar("x", normal(0.0, 1.0));
            build(m);
        });
        model.unwrap_err().to_string()
    };
    for (words, build) in [
        ("width of a uniform", (|m| m.observe(1.0, uniform(1.0, 1.0))) as fn(&mut ModelBuilder)),
        ("sum of the probabilities", |m| m.observe(0.0, categorical([0.5, 0.6]))),
        ("mixture's weights", |m| m.observe(0.0, mixture([1.0], [poisson(1.0), poisson(2.0)]))),
        ("discrete components", |m| m.observe(0.0, zero_inflated(0.5, normal(0.0, 1.0)))),
        ("truncation leaves", |m| m.observe(1.0, poisson(1.0).between(1.2, 1.8))),
    ] {
        assert!(refusal(build).contains(words), "{}", refusal(build));
    }
}

#[test]
fn tails_and_intervals_hold_outside_the_support_and_between_counts() {
    let (counts, number) = (binomial(4.0, 0.5), |real: Real| real.exp().value().unwrap());
    let points = [f64::NEG_INFINITY, -0.5, 0.0, 1.5, 4.0, 9.0, f64::INFINITY];
    let sixteenths = [0.0, 0.0, 1.0, 5.0, 16.0, 16.0, 16.0];
    for (&lower, before) in points.iter().zip(sixteenths) {
        for (&upper, after) in points.iter().zip(sixteenths) {
            let found = 16.0 * number(counts.ln_probability_between(lower, upper));
            assert!((found - f64::max(after - before, 0.0)).abs() < 1e-13, "{lower} to {upper}");
        }
    }
    assert_eq!([-1.0, 1.5, 5.0].map(|x| number(counts.log_density(x))), [0.0; 3]);
    assert_eq!(number(log_normal(0.0, 1.0).log_density(0.0)), 0.0);
    assert_eq!(number(inverse_gamma(2.0, 1.0).log_density(0.0)), 0.0);
}

#[test]
fn a_truncated_flat_is_proper_only_between_finite_constants() {
    assert!(!half_flat().is_proper() && half_flat().draw(&mut ChainRng::new(1)).is_nan());
    assert_eq!(half_flat().log_density(3.0).value(), Some(0.0));
    assert_eq!(half_flat().below(4.0).log_density(3.0).value(), Some(-4_f64.ln()));
    let moving = Traced::new(1, |x| {
        assert!(!flat().between(0.0, x[0]).is_proper());
        flat().between(0.0, x[0]).log_density(3.0)
    });
    assert_eq!(moving.unwrap().log_density(&[4.0]), 0.0);
}

#[test]
fn no_argument_makes_a_distribution_panic_or_hang() {
    let odd = [f64::NAN, f64::NEG_INFINITY, -1.0, 0.0, 5e-324, 1.0, 1e19, f64::MAX, f64::INFINITY];
    let names = FIXTURE.lines().filter_map(|line| line.split([' ', '.']).next());
    let rng = &mut ChainRng::new(1);
    for name in std::collections::BTreeSet::from_iter(names) {
        for (a, b) in odd.into_iter().flat_map(|a| odd.map(|b| (a, b))) {
            let Some(family) = family(name, &reals(&[a, b, a, b])) else { break };
            family.sample(rng);
            for x in [f64::NAN, -1.0, 0.0, 0.25, 3.0, 1e300] {
                let tail = family.answer(x.into(), Some(Tail::Lower)).value().unwrap();
                assert!(
                    tail.is_nan() || tail <= 1e-12,
                    "{name}({a:e}, {b:e}) has {tail:e} below {x:e}"
                );
                let _ = family.answer(x.into(), None);
            }
        }
    }
}
