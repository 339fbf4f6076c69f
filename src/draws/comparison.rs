//! Ranks models by leave-one-out cross-validation, and weights them by stacking.

use std::fmt;

use ndarray::{Array1, Array2, Axis};

use super::stored::zeros;
use super::{Estimate, Loo};
use crate::error::{Error, Place, Result};
use crate::linalg::decompose::{cholesky, invert_lower};
use crate::support::sort;
use crate::support::table;

/// Models of the same observations, from [`Loo::compare`]. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The models, the best first.
    pub models: Vec<RankedModel>,
}

/// One model of a [`Comparison`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RankedModel {
    /// The name that it was given.
    pub name: String,
    /// Its [`Loo::elpd`].
    pub elpd: Estimate,
    /// Its [`Loo::effective_parameters`].
    pub effective_parameters: f64,
    /// Its elpd less that of the best model. The standard error pairs the observations, so it is often
    /// far smaller than that of either elpd.
    pub difference: Estimate,
    /// Its share in the mixture of all the models that predicts best: the stacking weight of Yao,
    /// Vehtari, Simpson and Gelman (2018). A model that adds nothing has one near 0.
    pub weight: f64,
    /// How many of its observations are [unreliable](Loo::unreliable).
    pub unreliable: usize,
}

impl Loo {
    /// Ranks named models of the same observations, in the same order. K models of N observations take
    /// O(N K²) time.
    ///
    /// ```
    /// use ergodic::{draws::Loo, ndarray::Array3};
    ///
    /// // Two coins with no parameter, and eight heads in ten tosses.
    /// let coin = |heads: f64| {
    ///     let chance = |(_, _, toss)| if toss < 8 { heads } else { 1.0 - heads };
    ///     Loo::new(Array3::from_shape_fn((1, 100, 10), chance).ln().view())
    /// };
    /// let comparison = Loo::compare([("fair", &coin(0.5)?), ("bent", &coin(0.9)?)])?;
    /// println!("{comparison}");
    /// assert_eq!(comparison.models[0].name, "bent");
    /// assert!((comparison.models[0].weight - 0.75).abs() < 1e-6); // the mixture gives heads 0.8
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there are no models, a name is repeated, or their numbers of observations differ.
    #[doc(alias("stacking", "loo_compare"))]
    pub fn compare<'a>(
        models: impl IntoIterator<Item = (impl Into<String>, &'a Self)>,
    ) -> Result<Comparison> {
        let (names, loos): (Vec<String>, Vec<&Self>) =
            models.into_iter().map(|(name, loo)| (name.into(), loo)).unzip();
        Error::check_names(&names, loos.len())?;
        let by_elpd = |a: &&&Self, b: &&&Self| b.elpd.value.total_cmp(&a.elpd.value);
        let best =
            loos.iter().min_by(by_elpd).ok_or(Error::Empty { what: "the list of models" })?;
        let expected = loos[0].pointwise.len();
        Error::check_count("the number of observations", expected)?;
        for (name, loo) in names.iter().zip(&loos) {
            if loo.pointwise.len() != expected {
                let (name, found) = (name.clone(), loo.pointwise.len());
                return Err(Error::OtherObservations { name, expected, found });
            }
            Error::check_finite(&loo.pointwise, |at| Place::Entry("the pointwise elpd", at))?;
        }
        let ranked = |((name, loo), weight): ((String, &&Self), f64)| {
            let gaps = loo.pointwise.iter().zip(&best.pointwise).map(|(own, best)| own - best);
            RankedModel {
                name,
                elpd: loo.elpd,
                effective_parameters: loo.effective_parameters,
                difference: Estimate::of_sum(&Vec::from_iter(gaps)),
                weight,
                unreliable: loo.unreliable().len(),
            }
        };
        let mut models: Vec<_> =
            names.into_iter().zip(&loos).zip(stack(&loos)?).map(ranked).collect();
        sort::by(&mut models, |a, b| b.elpd.value.total_cmp(&a.elpd.value));
        Ok(Comparison { models })
    }
}

/// The weights that maximise Σᵢ ln Σₖ wₖ pᵢₖ, by Newton's method with a logarithmic barrier.
///
/// With − N Σ wₖ added, the best weights sum to one by themselves. Each step is in shares of the weights,
/// and is damped so that they stay positive and the objective rises.
fn stack(models: &[&Loo]) -> Result<Array1<f64>> {
    /// The last barrier, for each observation. It bounds the loss in the log score of each, and is far
    /// enough above rounding to keep the Hessian of equal models definite.
    const LEAST_BARRIER: f64 = 1e-10;
    /// Some ten times the steps that the tests take.
    const MOST_STEPS: usize = 1_000;

    let (observations, count) = (models[0].pointwise.len(), models.len());
    let mut densities = zeros("the predictive densities", (observations, count))?;
    for (at, mut row) in densities.outer_iter_mut().enumerate() {
        let most = models.iter().map(|loo| loo.pointwise[at]).fold(f64::MIN, f64::max);
        row.iter_mut().zip(models).for_each(|(out, loo)| *out = (loo.pointwise[at] - most).exp());
    }
    let (mut weights, mut barrier) = (Array1::from_elem(count, 1.0 / count as f64), 1.0);
    for _ in 0..MOST_STEPS {
        let shares = &densities * &weights / densities.dot(&weights).insert_axis(Axis(1));
        let slope = shares.sum_axis(Axis(0)) / observations as f64 - &weights + barrier;
        let curvature =
            shares.t().dot(&shares) / observations as f64 + barrier * Array2::<f64>::eye(count);
        let Some(lower) = cholesky(curvature.view()) else { break };
        let inverse = invert_lower(lower.view());
        let step = inverse.t().dot(&inverse.dot(&slope));
        let size = step.fold(0.0, |size, share| share.abs().max(size));
        weights *= &(1.0 + step / (1.0 + size));
        match (size, barrier > LEAST_BARRIER) {
            (..0.1, true) => barrier *= 0.2,
            (..1e-3, false) => return Ok(&weights / weights.sum()),
            _ => {}
        }
    }
    let reason = "Newton's method did not converge".to_owned();
    Err(Error::Undetermined { what: "the stacking weights", reason })
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(1);
        let cells = |model: &RankedModel| {
            [
                model.name.clone(),
                format!("{:.digits$}", model.elpd),
                format!("{:.digits$}", model.difference),
                format!("{:.digits$}", model.effective_parameters),
                format!("{:.3}", model.weight),
                model.unreliable.to_string(),
            ]
            .map(Some)
        };
        let header = ["", "elpd", "difference", "effective parameters", "weight", "high Pareto k"];
        table::rows(f, header, self.models.iter().map(cells))?;
        if self.models.iter().any(|model| model.unreliable > 0) {
            f.write_str("\nWarning: the figures of a model with a high Pareto k are unreliable.")?;
        }
        Ok(())
    }
}
