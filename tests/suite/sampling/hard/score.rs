//! How far a run's estimates are from the truth.

use std::fmt::Display;

use ergodic::prelude::Draws;

use super::Target;

/// An estimate is wrong if it is more than this many of its own standard errors off. With normal
/// errors, a right estimate is so once in 1.7 million times. A coordinate has two estimates.
const WRONG: f64 = 5.0;

/// The least ESS of a coordinate, and the estimate that is the most standard errors off.
#[derive(Clone, Debug, Default)]
pub struct Score {
    pub ess: f64,
    pub errors: f64,
    pub worst: String,
}

impl Score {
    /// Compares each mean, sd and probability with the truth, by the errors that the draws state.
    pub fn of(draws: &Draws, target: &Target) -> Self {
        let summary = draws.summary();
        let mut score = Self { ess: summary.min_ess().unwrap_or(0.0), ..Self::default() };
        let derived = draws.derive(|x| {
            let events = target.events.iter().map(|(_, of, _)| f64::from(of(x)));
            let quantities = target.quantities.iter().map(|(_, of, _)| of(x).clamp(-1e100, 1e100));
            quantities.chain(events).collect::<Vec<_>>()
        });
        let Ok(derived) = derived.map(|draws| draws.summary()) else {
            return Self { errors: f64::INFINITY, worst: "a quantity is NaN".into(), ..score };
        };
        let (quantities, events) = derived.parameters().split_at(target.quantities.len());
        let coordinates = summary.parameters().iter().zip(&target.coordinates);
        let coordinates = coordinates.map(|(found, truth)| (&found.name, found, truth));
        let quantities = quantities.iter().zip(&target.quantities);
        let quantities = quantities.map(|(found, (name, _, truth))| (name, found, truth));
        for (name, found, [mean, sd]) in coordinates.chain(quantities) {
            score.compare(
                format_args!("mean {name}"),
                found.mean,
                *mean,
                found.mcse_mean.unwrap_or(0.0),
            );
            score.compare(format_args!("sd {name}"), found.sd, *sd, found.mcse_sd.unwrap_or(0.0));
        }
        for (found, (name, _, p)) in events.iter().zip(&target.events) {
            // A rare event that was seen too seldom understates its error, so the true p also counts.
            let ess = found.mcse_mean.map_or(score.ess, |error| (found.sd / error).powi(2));
            let error = (p * (1.0 - p)).sqrt().max(found.sd) / ess.sqrt();
            score.compare(name, found.mean, *p, error);
        }
        score
    }

    pub fn is_right(&self) -> bool {
        self.errors <= WRONG
    }

    /// Takes in one more estimate, with its standard error.
    pub fn compare(&mut self, name: impl Display, found: f64, truth: f64, error: f64) {
        let errors = if found.is_nan() { f64::INFINITY } else { (found - truth).abs() / error };
        if errors > self.errors {
            (self.errors, self.worst) = (errors, format!("{name} {found:.3} for {truth:.3}"));
        }
    }
}
