//! A choice among a few categories.

use std::sync::Arc;

use rand::RngExt;

use super::arguments::{if_valid, listed, number};
use super::cumulative::sharpened;
use super::{Argument, Cumulative, Domain, Support, Tail, Univariate};
use crate::model::trace::{Condition, Real, log_sum_exp, select};
use crate::samplers::ChainRng;

/// The distribution of [`categorical`] and [`categorical_logit`].
#[derive(Clone, Debug)]
pub struct Categorical {
    /// As they were given, or none for logits.
    probabilities: Option<Arc<[Real]>>,
    pub(super) ln_weights: Arc<[Real]>,
    /// The log of the sum of the weights, or NaN if they are not allowed.
    pub(super) ln_total: Real,
}

/// The distribution that is k, from 0, with the kth of some `probabilities`, which sum to one.
pub fn categorical(probabilities: impl IntoIterator<Item: Into<Real>>) -> Categorical {
    let probabilities = listed(probabilities);
    let total = probabilities.iter().map(|&p| Domain::NonNegative.guard(p)).sum();
    let ln_weights = probabilities.iter().map(|p| p.ln()).collect();
    Categorical {
        probabilities: Some(probabilities),
        ln_weights,
        ln_total: Domain::One.penalty(total),
    }
}

/// The [`categorical`] distribution whose probabilities are proportional to the exponentials of `logits`.
#[doc(alias = "softmax")]
pub fn categorical_logit(logits: impl IntoIterator<Item: Into<Real>>) -> Categorical {
    let ln_weights = listed(logits);
    Categorical { probabilities: None, ln_total: log_sum_exp(ln_weights.iter()), ln_weights }
}

impl Categorical {
    /// The log of the mean over the categories of some values, from their logs.
    pub(super) fn ln_mean(&self, ln_values: impl Iterator<Item = Real>) -> Real {
        log_sum_exp(self.ln_weights.iter().zip(ln_values).map(|(weight, value)| weight + value))
            - self.ln_total
    }

    /// The log of the total probability of the categories that `include` accepts.
    fn ln_share(&self, include: impl Fn(f64) -> Condition) -> Real {
        self.ln_mean(
            (0..).map(|category: u32| select(include(category.into()), 0.0, f64::NEG_INFINITY)),
        )
    }
}

impl Univariate for Categorical {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let probabilities = self.probabilities.as_ref().map(|all| {
            let all =
                Domain::NonNegative.map_each("a probability of a categorical or mixture", all, map);
            let name = "the sum of the probabilities of a categorical or mixture";
            let _ = map(Domain::One.of(name, all.iter().sum::<Real>()));
            all
        });
        Self {
            probabilities,
            ln_weights: Domain::Extended.map_each(
                "a logit of a categorical",
                &self.ln_weights,
                map,
            ),
            ln_total: map(
                Domain::Finite.of("the log-sum-exp of a categorical's logits", self.ln_total)
            ),
        }
    }

    fn support(&self) -> Support {
        Support::counts(self.ln_weights.len() as f64 - 1.0)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        match x.value().and_then(|x| self.ln_weights.get(x as usize).filter(|_| x >= 0.0)) {
            Some(ln_weight) => ln_weight - self.ln_total,
            None => self.ln_share(|category| x.ge(category) & x.le(category)),
        }
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || {
            let (mut left, mut chosen) = (rng.random::<f64>(), 0);
            for (category, ln_weight) in self.ln_weights.iter().enumerate() {
                let probability = number(ln_weight - self.ln_total).exp();
                // What rounding leaves over goes to the last category that is possible.
                if left >= 0.0 && probability > 0.0 {
                    (left, chosen) = (left - probability, category);
                }
            }
            chosen as f64
        })
    }
}

impl Cumulative for Categorical {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        let (lower, upper) = (self.ln_share(|k| x.ge(k)), self.ln_share(|k| x.lt(k)));
        sharpened(tail.pick(lower, upper), tail.pick(upper, lower))
    }
}
