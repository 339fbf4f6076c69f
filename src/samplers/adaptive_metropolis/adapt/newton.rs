//! The quick start of a warm-up without gradients: Newton's method on finite differences.
//!
//! Differences are taken along the axes of the normal found so far, so that neither scale nor
//! correlation matters. A normal target is fitted exactly in about d²/2 evaluations, where a random
//! walk would need a hundred times as many to learn its covariance roughly.

use ndarray::{Array1, Array2, Axis, aview1};

use crate::error::Result;
use crate::linalg::decompose::{cholesky, symmetric_eigen};
use crate::linalg::vector::add_scaled;
use crate::samplers::adapt::{CentralDifference, StepAim};
use crate::samplers::adaptive_metropolis::proposal::DENSE_LIMIT;
use crate::samplers::core::{Metric, Position, Report};
use crate::target::TargetDensity;

const MOST_ROUNDS: usize = 50;

/// A normal bends this much over a seventh of its standard deviation. That is near enough to be
/// quadratic, and far enough to stand above any roughness.
const AIM: StepAim = StepAim { bend: 0.02, slack: 20.0, tries: 40 };

/// The climb ends after this many rounds that find no more mass.
const PATIENCE: usize = 3;

/// No axis is taken to be flatter than this, so that in a round it grows at most 30 times.
const LEAST_CURVATURE: f64 = 1e-3;

/// The axes of a normal, each one standard deviation long.
#[derive(Clone)]
struct NormalAxes {
    lengths: Vec<f64>,
    /// Row i times length i is axis i. It is upper triangular, and absent if the identity.
    directions: Option<Array2<f64>>,
}

impl NormalAxes {
    /// Adds `distance` times a direction to `point`.
    fn advance(&self, point: &mut [f64], axis: usize, distance: f64) {
        match &self.directions {
            Some(rows) => {
                point.iter_mut().zip(rows.row(axis)).for_each(|(x, d)| *x += distance * d)
            }
            None => point[axis] += distance,
        }
    }

    fn matrix(&self) -> Array2<f64> {
        let rows = self.directions.clone().unwrap_or_else(|| Array2::eye(self.lengths.len()));
        rows * aview1(&self.lengths).insert_axis(Axis(1))
    }

    fn log_volume(&self) -> f64 {
        let diagonal = self.directions.iter().flat_map(|rows| rows.diag());
        self.lengths.iter().chain(diagonal).map(|length| length.ln()).sum()
    }

    fn metric(&self) -> Option<Metric> {
        match self.directions {
            Some(_) => Metric::dense(self.matrix().t().as_standard_layout().into_owned()),
            None => Some(Metric::Diagonal(self.lengths.as_slice().into())),
        }
    }
}

struct NewtonClimb<'a, T> {
    target: &'a T,
    report: &'a mut Report,
    point: Vec<f64>,
    level: f64,
    axes: NormalAxes,
    trial: Vec<f64>,
}

/// Moves a chain to where the mass is, and returns the metric of the density there.
///
/// That is the top, unless the density narrows faster than it rises, as a funnel does: of the points
/// on the way, the one whose normal holds the most mass is kept (compare Zhang, Carpenter, Gelman
/// and Vehtari, 2022, "Pathfinder"). There is no metric if the climb meets an edge or a plateau, or
/// does not end.
pub(crate) fn climb(
    target: &impl TargetDensity<[f64]>,
    position: &mut Position<Vec<f64>>,
    report: &mut Report,
) -> Result<Option<Metric>> {
    let (point, level) = (position.point().clone(), position.log_density());
    let axes = NormalAxes { lengths: vec![1.0; point.len()], directions: None };
    let mut climb = NewtonClimb { target, report, trial: point.clone(), point, level, axes };
    let (mut most_mass, mut best, mut idle) = (f64::NEG_INFINITY, None, 0);
    for round in 0..MOST_ROUNDS {
        let Some(probes) = climb.probe()? else { break };
        let as_expected = |(probe, length): (&CentralDifference, &f64)| {
            probe.curvature() > 0.0 && (probe.sd() / length).ln().abs() < 0.15
        };
        let arrived = round > 0
            && probes.iter().zip(&climb.axes.lengths).all(as_expected)
            && probes.iter().map(|probe| probe.slope().powi(2)).sum::<f64>() < 0.1;
        climb.axes.lengths = probes.iter().map(CentralDifference::sd).collect();

        let mass = climb.level + climb.axes.log_volume();
        idle = if mass > most_mass + 0.2 { 0 } else { idle + 1 };
        if mass > most_mass - f64::from(arrived) {
            (most_mass, best) = (mass, climb.axes.metric());
            position.move_to(&climb.point, climb.level);
        }
        if arrived || idle == PATIENCE {
            return Ok(best);
        }
        let Some(step) = climb.newton_step(&probes)? else { break };
        climb.follow(&step)?;
    }
    Ok(None)
}

impl<T: TargetDensity<[f64]>> NewtonClimb<'_, T> {
    /// The log density at the point plus some distances along axes.
    fn beside(&mut self, moves: &[(usize, f64)]) -> Result<f64> {
        self.trial.copy_from_slice(&self.point);
        moves.iter().for_each(|&(axis, by)| self.axes.advance(&mut self.trial, axis, by));
        self.evaluate_trial()
    }

    fn evaluate_trial(&mut self) -> Result<f64> {
        if !self.trial.iter().fold(true, |finite, x| finite & x.is_finite()) {
            return Ok(f64::NEG_INFINITY);
        }
        self.report.evaluate(self.target, self.trial.as_slice())
    }

    fn probe(&mut self) -> Result<Option<Vec<CentralDifference>>> {
        let axes = 0..self.point.len();
        let probe = |axis| {
            CentralDifference::find(self.level, self.axes.lengths[axis], AIM, |by| {
                self.beside(&[(axis, by)])
            })
        };
        axes.map(probe).collect()
    }

    /// The step to the top of the quadratic, with hollows taken as hills. The axes become its own.
    fn newton_step(&mut self, probes: &[CentralDifference]) -> Result<Option<Vec<f64>>> {
        let dimension = probes.len();
        let slopes: Array1<f64> = probes.iter().map(CentralDifference::slope).collect();
        if dimension > DENSE_LIMIT {
            return Ok(Some((slopes * aview1(&self.axes.lengths)).to_vec()));
        }
        let mut curvatures = Array2::zeros((dimension, dimension));
        for (i, a) in probes.iter().enumerate() {
            curvatures[[i, i]] = a.curvature();
            for (j, b) in probes[..i].iter().enumerate() {
                let both = self.beside(&[(i, a.step), (j, b.step)])? - self.level;
                let mixed = (a.ahead + b.ahead - both) * a.steps_per_sd() * b.steps_per_sd();
                if !mixed.is_finite() {
                    return Ok(None);
                }
                (curvatures[[i, j]], curvatures[[j, i]]) = (mixed, mixed);
            }
        }
        let Some((values, vectors)) = symmetric_eigen(curvatures.view()) else { return Ok(None) };
        let variances = values.mapv(|value| value.abs().max(LEAST_CURVATURE).recip());
        let covariance = (&vectors * &variances).dot(&vectors.t());
        let Some(lower) = cholesky(covariance.view()) else { return Ok(None) };
        let axes = self.axes.matrix();
        self.axes =
            NormalAxes { lengths: vec![1.0; dimension], directions: Some(lower.t().dot(&axes)) };
        Ok(Some(covariance.dot(&slopes).dot(&axes).to_vec()))
    }

    /// Moves by the best multiple of `step` that doubling or halving finds, if any gains.
    fn follow(&mut self, step: &[f64]) -> Result<()> {
        let (mut best, mut level, mut multiple) = (0.0, self.level, 1.0);
        let mut factor = 2.0;
        for attempt in 0..40 {
            self.trial.copy_from_slice(&self.point);
            add_scaled(&mut self.trial, multiple, step);
            let found = self.evaluate_trial()?;
            if found > level {
                (best, level) = (multiple, found);
            } else if best > 0.0 || found > level - 1e-3 {
                break;
            } else if attempt == 0 {
                factor = 0.5;
            }
            multiple *= factor;
        }
        if best > 0.0 {
            add_scaled(&mut self.point, best, step);
            self.level = level;
        }
        Ok(())
    }
}
