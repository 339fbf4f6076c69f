//! Distributions of counts. Each takes its mean or probability either as it is or through a link.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::arguments::{if_valid, number};
use super::saddle_point::{ln_binomial, ln_poisson, refined};
use super::{Argument, Cumulative, Domain, Support, Tail, Univariate, gamma};
use crate::model::trace::{Real, select};
use crate::samplers::ChainRng;

/// Beyond 2⁵³ an `f64` cannot hold every count, and the samplers of `rand_distr` soon overflow.
const MOST_COUNTED: f64 = (1_u64 << 53) as f64;

/// A count too large for `rand_distr`, from the normal distribution that it then has.
fn draw_huge(mean: f64, variance: f64, rng: &mut ChainRng) -> f64 {
    if mean.is_finite() {
        (mean + variance.sqrt() * rng.sample::<f64, _>(StandardNormal)).round()
    } else {
        mean
    }
}

fn draw_poisson(mean: f64, rng: &mut ChainRng) -> f64 {
    match rand_distr::Poisson::new(mean) {
        Ok(poisson) if mean <= MOST_COUNTED => rng.sample(poisson),
        _ => draw_huge(mean, mean, rng),
    }
}

#[derive(Clone, Copy, Debug)]
enum CountMean {
    Plain(Real),
    Log(Real),
}

impl CountMean {
    fn map(self, names: [&'static str; 2], map: &mut impl FnMut(Argument) -> Real) -> Self {
        match self {
            Self::Plain(mean) => Self::Plain(map(Domain::NonNegative.of(names[0], mean))),
            Self::Log(ln) => Self::Log(map(Domain::Finite.of(names[1], ln))),
        }
    }

    #[track_caller]
    fn value(self) -> Real {
        match self {
            Self::Plain(mean) => mean,
            Self::Log(ln) => ln.exp(),
        }
    }
}

/// The distribution of [`poisson`] and [`poisson_log`].
#[derive(Clone, Copy, Debug)]
pub struct Poisson(CountMean);

/// The Poisson distribution whose mean is `rate`.
pub fn poisson(rate: impl Into<Real>) -> Poisson {
    Poisson(CountMean::Plain(rate.into()))
}

/// The Poisson distribution whose mean is exp(`log_rate`).
pub fn poisson_log(log_rate: impl Into<Real>) -> Poisson {
    Poisson(CountMean::Log(log_rate.into()))
}

impl Univariate for Poisson {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        Self(self.0.map(["the rate of a Poisson", "the log rate of a Poisson"], map))
    }

    fn support(&self) -> Support {
        Support::counts(f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        let rate = self.0.value();
        let CountMean::Log(ln_rate) = self.0 else { return ln_poisson(x, rate) };
        refined(x * ln_rate - rate - (x + 1.0).ln_gamma(), x, ln_rate, || ln_poisson(x, rate))
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || draw_poisson(number(self.0.value()), rng))
    }
}

impl Cumulative for Poisson {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        tail.other().of_gamma(self.0.value(), x + 1.0)
    }
}

/// The distribution of [`negative_binomial`] and [`negative_binomial_log`].
#[derive(Clone, Copy, Debug)]
pub struct NegativeBinomial {
    mean: CountMean,
    shape: Real,
}

/// The negative binomial distribution with this `mean` μ, whose variance is μ + μ²/`shape`.
#[doc(alias("neg_binomial_2", "nbinom"))]
pub fn negative_binomial(mean: impl Into<Real>, shape: impl Into<Real>) -> NegativeBinomial {
    NegativeBinomial { mean: CountMean::Plain(mean.into()), shape: shape.into() }
}

/// The [`negative_binomial`] distribution whose mean is exp(`log_mean`).
#[doc(alias = "neg_binomial_2_log")]
pub fn negative_binomial_log(
    log_mean: impl Into<Real>,
    shape: impl Into<Real>,
) -> NegativeBinomial {
    NegativeBinomial { mean: CountMean::Log(log_mean.into()), shape: shape.into() }
}

impl Univariate for NegativeBinomial {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let names = ["the mean of a negative binomial", "the log mean of a negative binomial"];
        let mean = self.mean.map(names, map);
        Self {
            mean,
            shape: map(Domain::Positive.of("the shape of a negative binomial", self.shape)),
        }
    }

    fn support(&self) -> Support {
        Support::counts(f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        let (shape, sum) = (self.shape, x + self.shape);
        let (kernel, ln_mean) = match self.mean {
            CountMean::Plain(mean) => {
                let odds = mean * shape.recip();
                (x.times_ln(odds) - sum * odds.ln_1p(), 0.0.into())
            }
            CountMean::Log(ln_mean) => {
                let ln_odds = ln_mean - shape.ln();
                (x * ln_odds - sum * ln_odds.softplus(), ln_mean)
            }
        };
        refined(kernel + (shape.ln_rising(x) - (x + 1.0).ln_gamma()), x, ln_mean, || {
            let mean = self.mean.value();
            let ratio = sum / (mean + shape);
            ln_binomial([x, shape], [mean * ratio, shape * ratio]) + (shape / sum).ln()
        })
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || {
            draw_poisson(number(self.mean.value()) * gamma(self.shape, self.shape).draw(rng), rng)
        })
    }
}

impl Cumulative for NegativeBinomial {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        tail.other().of_beta(self.mean.value() / self.shape, x + 1.0, self.shape)
    }
}

/// The distribution of [`bernoulli`] and [`bernoulli_logit`].
#[derive(Clone, Copy, Debug)]
pub struct Bernoulli {
    argument: Real,
    is_logit: bool,
}

/// The distribution that is 1 with probability `p`, and otherwise 0.
pub fn bernoulli(p: impl Into<Real>) -> Bernoulli {
    Bernoulli { argument: p.into(), is_logit: false }
}

/// The [`bernoulli`] distribution with these `log_odds`, as in a logistic regression.
pub fn bernoulli_logit(log_odds: impl Into<Real>) -> Bernoulli {
    Bernoulli { argument: log_odds.into(), is_logit: true }
}

impl Bernoulli {
    /// The probabilities of 1 and of 0.
    fn chances(self) -> [Real; 2] {
        match self.is_logit {
            true => [self.argument.logistic(), (-self.argument).logistic()],
            false => [self.argument, 1.0 - self.argument],
        }
    }
}

impl Univariate for Bernoulli {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let argument = match self.is_logit {
            true => Domain::Finite.of("the log odds of a Bernoulli or binomial", self.argument),
            false => {
                Domain::Probability.of("the probability of a Bernoulli or binomial", self.argument)
            }
        };
        Self { argument: map(argument), ..*self }
    }

    fn support(&self) -> Support {
        Support::counts(1.0)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        if self.is_logit {
            return -((1.0 - 2.0 * x) * self.argument).softplus();
        }
        let p = Domain::Probability.guard(self.argument);
        select(x.gt(0.0), p.ln(), (-p).ln_1p())
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || f64::from(rng.random::<f64>() < number(self.chances()[0])))
    }
}

impl Cumulative for Bernoulli {
    fn ln_tail_inside(&self, _: Real, tail: Tail) -> Real {
        self.log_density_inside(tail.pick(0.0, 1.0).into())
    }
}

/// The distribution of [`binomial`] and [`binomial_logit`].
#[derive(Clone, Copy, Debug)]
pub struct Binomial {
    trials: Real,
    each: Bernoulli,
}

/// The number of successes in so many `trials`, each with probability `p`.
#[doc(alias = "binom")]
pub fn binomial(trials: impl Into<Real>, p: impl Into<Real>) -> Binomial {
    Binomial { trials: trials.into(), each: bernoulli(p) }
}

/// The [`binomial`] distribution whose trials have these `log_odds`.
pub fn binomial_logit(trials: impl Into<Real>, log_odds: impl Into<Real>) -> Binomial {
    Binomial { trials: trials.into(), each: bernoulli_logit(log_odds) }
}

impl Univariate for Binomial {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let trials = map(Domain::Count.of("the number of trials of a binomial", self.trials));
        Self { trials, each: self.each.map_arguments(map) }
    }

    fn support(&self) -> Support {
        Support { upper: self.trials, ..Support::counts(0.0) }
    }

    fn log_density_inside(&self, x: Real) -> Real {
        let (trials, Bernoulli { argument, is_logit }) =
            (Domain::Count.guard(self.trials), self.each);
        let careful = |[p, q]: [Real; 2]| ln_binomial([x, trials - x], [trials * p, trials * q]);
        if !is_logit {
            return careful(bernoulli(Domain::Probability.guard(argument)).chances());
        }
        // Counting the rarer outcome keeps the two terms from cancelling.
        let sign = select((2.0 * x).gt(trials), -1.0, 1.0);
        let (rarer, ln_odds) = (x.min(trials - x), sign * argument);
        let ways = (trials - rarer + 1.0).ln_rising(rarer) - (rarer + 1.0).ln_gamma();
        let plain = rarer * ln_odds - trials * ln_odds.softplus() + ways;
        refined(plain, rarer, argument, || careful(self.each.chances()))
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || {
            let (trials, [p, q]) = (number(self.trials), self.each.chances().map(number));
            let (chance, mean) = (p.min(q), trials * p.min(q));
            let rarer = match rand_distr::Binomial::new(trials as u64, chance) {
                Ok(binomial) if trials <= MOST_COUNTED => rng.sample(binomial) as f64,
                _ if chance < f64::EPSILON.sqrt() => draw_poisson(mean, rng),
                _ => draw_huge(mean, mean * (1.0 - chance), rng),
            };
            if p <= q { rarer } else { trials - rarer }
        })
    }
}

impl Cumulative for Binomial {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        let Bernoulli { argument, is_logit } = self.each;
        let odds = if is_logit { argument.exp() } else { argument.odds() };
        tail.other().of_beta(odds, x + 1.0, self.trials - x)
    }
}
