//! The Laplace approximation: the normal that has a density's curvature at its top.

use ndarray::{Array1, Array2, Axis, aview1, s};

use super::lbfgs::Climb;
use super::objective::{Objective, axis, moved};
use crate::error::{ModeFlaw, Result};
use crate::linalg::decompose::{cholesky, invert_lower};
use crate::linalg::vector::add_scaled;
use crate::samplers::adapt::{CentralDifference, LARGEST, StepAim};
use crate::samplers::core::Metric;

/// A climb to a top ends at this gain in log density, which leaves it about 1e-5 sd off.
const TOLERANCE: f64 = 1e-10;

/// A point is a top if Newton's step from it is shorter than this, in standard deviations.
const NEAR_TOP: f64 = 1e-3;

/// A difference is trusted if its step is within this factor of the one that was wanted.
const STEP_SLACK: f64 = 3.0;

/// Errors of the differences are magnified along an axis that the others nearly span. So each must
/// keep this share of its standard deviation, or the curvature is measured again on better axes.
const LEAST_PIVOT: f64 = 0.3;

/// A pivot below this is the square root of a rounding error, so the matrix counts as singular.
const SINGULAR: f64 = 1e-6;

/// Twice the step bends a quadratic 4 times as much, a kink twice and a quartic 16 times. A departure
/// from 4 by the first share calls for shorter steps, and by the second shows that there is no quadratic.
const DEPARTURES: [f64; 2] = [1e-3, 0.3];

/// How well a curvature is measured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    /// To a few percent, and exactly for a normal, from axes that are about right.
    Rough,
    /// To three digits or more, from axes of any length.
    Fine,
    /// The same in a sharply curved valley, if the density has little noise.
    Finest,
}

impl Precision {
    fn aim(self) -> StepAim {
        // The step is in standard deviations.
        let (step, tries) = match self {
            Self::Rough => (0.1, 5),
            Self::Fine => (0.01, 40),
            Self::Finest => (0.001, 40),
        };
        StepAim { bend: step * step, slack: STEP_SLACK * STEP_SLACK, tries }
    }
}

/// A local maximum, and the square root of its Laplace covariance.
pub(crate) struct Peak {
    pub point: Vec<f64>,
    pub level: f64,
    pub metric: Metric,
}

/// The quadratic that fits a log density at one point.
pub(crate) struct Curvature {
    /// Its normal, stiffened as much as it takes to have one.
    pub metric: Metric,
    /// Whether it needed no stiffening.
    pub is_definite: bool,
    /// The length of Newton's step, in standard deviations.
    distance: f64,
    least_pivot: f64,
    chords: Vec<Chord>,
}

/// A central difference along one axis, with a step that suits the curvature there.
struct Chord {
    /// Its step is a multiple of the axis.
    along: CentralDifference,
    /// The same step as a vector.
    step: Vec<f64>,
    /// How much the gradient falls over one step.
    fall: Vec<f64>,
}

/// A point at which differences are taken.
struct Stencil<'s, 'a> {
    objective: &'s mut Objective<'a>,
    point: &'s [f64],
    level: f64,
    metric: &'s Metric,
    precision: Precision,
}

impl Stencil<'_, '_> {
    /// Minus the second difference over a `step`.
    fn bend(&mut self, step: &[f64]) -> Result<f64> {
        let mut gradient = self.objective.buffer(step.len());
        [1.0, -1.0].into_iter().try_fold(0.0, |bend, sign| {
            let there = self.objective.level(&moved(self.point, sign, step), &mut gradient)?;
            Ok(bend + (self.level - there))
        })
    }

    /// Lengthens or shortens a step along an axis until it shows the curvature.
    fn chord(&mut self, index: usize) -> Result<Result<Chord, ModeFlaw>> {
        let (axis, mut flaw) = (axis(self.metric, self.point.len(), index), ModeFlaw::Flat);
        let [mut ahead, mut behind] = [(); 2].map(|()| self.objective.buffer(axis.len()));
        let found = CentralDifference::find(self.level, 1.0, self.precision.aim(), |by| {
            let gradient = if by > 0.0 { &mut ahead } else { &mut behind };
            let there = self.objective.level(&moved(self.point, by, &axis), gradient)?;
            if there > self.level + 1.0 {
                flaw = ModeFlaw::Rising;
            } else if there == f64::NEG_INFINITY && flaw == ModeFlaw::Flat {
                flaw = ModeFlaw::Edge;
            }
            Ok(there)
        })?;
        Ok(found.filter(CentralDifference::is_curved).ok_or(flaw).map(|along| {
            let fall = ahead.iter().zip(behind).map(|(ahead, behind)| 0.5 * (behind - ahead));
            Chord {
                along,
                step: axis.iter().map(|x| along.step * x).collect(),
                fall: fall.collect(),
            }
        }))
    }

    /// The metric with each axis scaled to the curvature along it, where that shows.
    fn rescaled(&mut self) -> Result<Option<Metric>> {
        let axes = 0..self.point.len();
        let factor = |index| Ok(self.chord(index)?.map_or(1.0, |chord| chord.along.sd()));
        let factors = axes.map(factor).collect::<Result<_>>()?;
        Ok(self.metric.times_diagonal(factors))
    }

    /// Minus the Hessian, with each axis in units of its chord's step.
    fn bends(&mut self, chords: &[Chord]) -> Result<Array2<f64>> {
        let mut bends = Array2::zeros((chords.len(), chords.len()));
        if self.objective.has_gradient {
            let mut row = vec![0.0; chords.len()];
            for (mut bends, chord) in bends.outer_iter_mut().zip(chords) {
                self.metric.pull_back(&chord.fall, &mut row);
                row.iter_mut().zip(chords).for_each(|(bend, other)| *bend *= other.along.step);
                bends.assign(&aview1(&row));
            }
            return Ok(0.5 * (&bends + &bends.t()));
        }
        for (i, a) in chords.iter().enumerate() {
            bends[[i, i]] = a.along.bend();
            for (j, b) in chords[..i].iter().enumerate() {
                let both = moved(&a.step, 1.0, &b.step);
                let mixed = if self.precision != Precision::Rough {
                    0.5 * (self.bend(&both)? - a.along.bend() - b.along.bend())
                } else {
                    let ahead = self.objective.level(&moved(self.point, 1.0, &both), &mut [])?;
                    a.along.ahead + b.along.ahead - (ahead - self.level)
                };
                (bends[[i, j]], bends[[j, i]]) = (mixed, mixed);
            }
        }
        Ok(bends)
    }

    /// The largest share by which a chord of twice the length departs from the quadratic.
    fn departure(&mut self, chords: &[Chord]) -> Result<f64> {
        chords.iter().try_fold(0.0, |largest: f64, chord| {
            let doubled = self.bend(&moved(&chord.step, 1.0, &chord.step))?;
            Ok(largest.max((doubled / (4.0 * chord.along.bend()) - 1.0).abs()))
        })
    }

    /// The curvature that was `found`, or one from shorter steps if that fits better. `None` if the
    /// density is not quadratic over either.
    fn confirm(&mut self, mut found: Curvature) -> Result<Option<Curvature>> {
        let mut departure = self.departure(&found.chords)?;
        self.precision = Precision::Finest;
        if departure > DEPARTURES[0]
            && let Ok(finer) = self.curvature()?
            && finer.is_definite
        {
            let smaller = self.departure(&finer.chords)?;
            if smaller < departure {
                (found, departure) = (finer, smaller);
            }
        }
        Ok((departure < DEPARTURES[1]).then_some(found))
    }

    fn curvature(&mut self) -> Result<Result<Curvature, ModeFlaw>> {
        let mut chords = Vec::with_capacity(self.point.len());
        for index in 0..self.point.len() {
            match self.chord(index)? {
                Ok(chord) => chords.push(chord),
                Err(flaw) => return Ok(Err(flaw)),
            }
        }
        let bends = self.bends(&chords)?;
        // Only an edge between the axes leaves a bend that is not finite.
        Ok(Curvature::new(bends, chords, self.metric).ok_or(ModeFlaw::Edge))
    }
}

impl Curvature {
    /// How many evaluations a rough measurement takes.
    pub fn cost(dimension: usize, has_gradient: bool) -> f64 {
        let d = dimension as f64;
        if has_gradient { 2.0 * d } else { 0.5 * d * (d + 3.0) }
    }

    /// Takes differences along the axes of `metric`, at a point where the log density is `level`.
    pub fn measure(
        objective: &mut Objective<'_>,
        (point, level): (&[f64], f64),
        metric: &Metric,
        precision: Precision,
    ) -> Result<Result<Self, ModeFlaw>> {
        Stencil { objective, point, level, metric, precision }.curvature()
    }

    fn new(bends: Array2<f64>, chords: Vec<Chord>, axes: &Metric) -> Option<Self> {
        let of_each = |of: fn(&CentralDifference) -> f64| {
            chords.iter().map(|chord| of(&chord.along)).collect::<Array1<f64>>()
        };
        let steps = of_each(CentralDifference::steps_per_sd);
        let precision = bends * &steps * steps.view().insert_axis(Axis(1));
        // The Cholesky factor in reverse order, inverted and transposed, is that of the inverse.
        let factor = |ridge: f64| {
            let mut reversed = precision.slice(s![..;-1, ..;-1]).as_standard_layout().into_owned();
            reversed.diag_mut().mapv_inplace(|entry| entry + ridge);
            let root = cholesky(reversed.view())?;
            root.diag().iter().all(|&pivot| pivot > SINGULAR).then_some((ridge, root))
        };
        let (ridge, root) = [0.0, 1e-4, 1e-2, 2.0, 1e2, 1e4].into_iter().find_map(factor)?;
        let lower = invert_lower(root.view()).t().slice(s![..;-1, ..;-1]).to_owned();
        let slope = of_each(CentralDifference::slope).dot(&lower);
        let metric =
            axes.times_lower(lower * of_each(CentralDifference::sd).insert_axis(Axis(1)))?;
        Some(Self {
            metric,
            is_definite: ridge == 0.0,
            distance: slope.dot(&slope).sqrt(),
            least_pivot: root.diag().fold(1.0, |least, &pivot| pivot.min(least)),
            chords,
        })
    }
}

impl Peak {
    /// Climbs from `point`, and measures the curvature where that ends. Each of the `rounds` does so
    /// again on the axes that the last has found, in up to so many `steps`. With no `metric`, the
    /// scales are measured first. If it finds no top, it says why and where it ended.
    pub fn find(
        objective: &mut Objective<'_>,
        mut point: Vec<f64>,
        metric: Option<&Metric>,
        (rounds, steps): (usize, usize),
    ) -> Result<Result<Self, (ModeFlaw, Vec<f64>)>> {
        let precision = Precision::Fine;
        let mut metric = match metric {
            Some(metric) => metric.clone(),
            None => {
                let level = objective.level(&point, &mut objective.buffer(point.len()))?;
                let (point, metric) = (point.as_slice(), &Metric::Identity);
                let mut stencil = Stencil { objective, point, level, metric, precision };
                stencil.rescaled()?.unwrap_or(Metric::Identity)
            }
        };
        let mut flaw = ModeFlaw::Rising;
        for _ in 0..rounds {
            let climb = Climb::start(objective, point, &metric, 1.0, TOLERANCE)?;
            let Climb { point: end, level, is_over, .. } = climb.finish(objective, steps)?;
            point = end;
            if point.iter().any(|x| x.abs() > LARGEST) {
                return Ok(Err((ModeFlaw::Rising, point)));
            }
            let mut stencil =
                Stencil { objective, point: &point, level, metric: &metric, precision };
            let mut found = match stencil.curvature()? {
                Ok(found) => found,
                Err(flaw) => {
                    return Ok(Err((if is_over { flaw } else { ModeFlaw::Rising }, point)));
                }
            };
            // Rounding turns an axis slightly off a level ridge, and a long enough step then finds a bend.
            if found.metric.is_singular(SINGULAR * SINGULAR) {
                return Ok(Err((ModeFlaw::Flat, point)));
            }
            let is_reliable = found.is_definite && found.least_pivot > LEAST_PIVOT;
            if is_reliable && is_over {
                let Some(confirmed) = stencil.confirm(found)? else {
                    return Ok(Err((ModeFlaw::NotQuadratic, point)));
                };
                found = confirmed;
                if found.distance < NEAR_TOP {
                    return Ok(Ok(Self { point, level, metric: found.metric }));
                }
            }
            flaw = match (is_over && found.distance < 1.0, is_reliable) {
                (false, _) => ModeFlaw::Rising,
                (true, false) => ModeFlaw::Flat,
                (true, true) => ModeFlaw::NotQuadratic,
            };
            if !found.is_definite {
                // A climb that starts on a line of symmetry can end on a saddle.
                (1..).zip(&found.chords).for_each(|(turn, chord)| {
                    add_scaled(&mut point, f64::from(turn).sin(), &chord.step);
                });
            }
            metric = found.metric;
        }
        Ok(Err((flaw, point)))
    }
}
