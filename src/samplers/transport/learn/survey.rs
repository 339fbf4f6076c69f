//! The Hessian at one point, and how each coordinate's precision changes with the others.
//!
//! Central differences of the gradient along coordinate i give column i of the Hessian. The second
//! differences give the derivative of its diagonal entry along every coordinate at once, since third
//! derivatives commute. So a survey takes two gradients a coordinate.

use super::probe::Probe;
use crate::error::Result;

/// The step, in conditional standard deviations, and the range in which it is not taken again.
const STEP: f64 = 0.1;
const USABLE_STEPS: std::ops::Range<f64> = 0.005..0.7;
const MOST_TRIES: usize = 4;

/// An effect below this, in standard deviations, is taken for rounding.
const ROUNDING: f64 = 1e-5;

/// A change in a log precision below this, over one spread of another coordinate, is ignored.
pub(super) const FAINT: f64 = 1e-3;

/// A coordinate counts as normal if its log precision changes by less than this over its spread.
const NORMAL: f64 = 0.01;

/// Near an inflection that change is boundless, and says no more than this.
const MOST_NONLINEARITY: f64 = 3.0;

/// A survey gives up beyond this many entries, which take 100 MB.
const MOST_ENTRIES: usize = 4_200_000;

/// How many of the pilot's gradients give a first guess at the conditional standard deviations.
const GUESSING_POINTS: usize = 4;

/// What one coordinate has to do with another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coupling {
    pub other: usize,
    /// Minus the mixed second derivative of the log density.
    pub precision: f64,
    /// The change in this coordinate's log precision for a unit of the other.
    pub trend: f64,
}

/// One coordinate, given all the others.
#[derive(Clone, Debug, Default)]
pub(super) struct HessianColumn {
    pub sd: f64,
    pub slope: f64,
    /// The size of the change in its log precision for a unit of itself, which is 0 if it is normal.
    pub own_trend: f64,
    pub couplings: Vec<Coupling>,
}

impl HessianColumn {
    pub fn coupling(&self, other: usize) -> Option<&Coupling> {
        self.couplings.iter().find(|coupling| coupling.other == other)
    }
}

pub(super) struct Survey {
    pub columns: Vec<HessianColumn>,
    /// Each coordinate's standard deviation over the pilot, or its conditional one if that is more.
    pub spreads: Vec<f64>,
    /// Whether a layer has made it standard normal, after which it has no couplings.
    pub is_standard: Vec<bool>,
}

/// A point with its gradient, from which columns are measured.
pub(super) struct SurveyPoint {
    point: Vec<f64>,
    gradient: Vec<f64>,
    /// Finite differences keep these scales, so that their bias cancels.
    sds: Vec<f64>,
}

impl Survey {
    /// There is none if the gradient is not finite at the base, or the Hessian is too large.
    pub fn new(probe: &mut Probe<'_>) -> Result<Option<Self>> {
        let dimension = probe.base().len();
        let spread =
            |i: usize| probe.moments(|x| x[i])[1].max(1e-9 * probe.base()[i].abs()).max(1e-100);
        let spreads: Vec<f64> = (0..dimension).map(spread).collect();
        // The mean square of a slope is the mean precision.
        let (mut slopes, mut gradient) = (vec![0.0_f64; dimension], vec![0.0; dimension]);
        for point in probe.some_points(GUESSING_POINTS) {
            let wanted = spreads.iter().map(|spread| 0.01 * spread).enumerate();
            if probe.gradient(&point, wanted, &mut gradient)?.is_some() {
                slopes.iter_mut().zip(&gradient).for_each(|(sum, slope)| *sum = sum.hypot(*slope));
            }
        }
        let guess = |(slope, spread): (&f64, &f64)| HessianColumn {
            sd: ((GUESSING_POINTS as f64).sqrt() / slope).min(*spread),
            ..HessianColumn::default()
        };
        let columns = slopes.iter().zip(&spreads).map(guess).collect();
        let mut survey = Self { columns, spreads, is_standard: vec![false; dimension] };
        Ok(survey.renew(probe, 0..dimension)?.then_some(survey))
    }

    /// Measures these coordinates at the base, and returns whether it could.
    pub fn renew(
        &mut self,
        probe: &mut Probe<'_>,
        coordinates: impl IntoIterator<Item = usize>,
    ) -> Result<bool> {
        let Some(mut base) = self.point(probe, probe.base().clone())? else { return Ok(false) };
        let mut entries = 0;
        for i in coordinates {
            self.columns[i] = self.measure(probe, &mut base, i)?;
            self.spreads[i] = self.spreads[i].max(self.columns[i].sd);
            entries += self.columns[i].couplings.len();
            if entries > MOST_ENTRIES {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Forgets coordinates that a layer has made standard normal, whatever the others are.
    pub fn remove(&mut self, standardised: &[usize]) {
        for &i in standardised {
            (self.columns[i], self.spreads[i]) =
                (HessianColumn { sd: 1.0, ..Default::default() }, 1.0);
            self.is_standard[i] = true;
        }
        for column in &mut self.columns {
            column.couplings.retain(|coupling| !self.is_standard[coupling.other]);
        }
    }

    /// The coordinates that one is coupled to, each with their partial correlation.
    pub fn correlations(&self, i: usize) -> impl Iterator<Item = (usize, f64)> {
        let HessianColumn { sd, couplings, .. } = &self.columns[i];
        couplings.iter().map(move |c| (c.other, -c.precision * sd * self.columns[c.other].sd))
    }

    /// The sum of their squares.
    pub fn dependence(&self, i: usize) -> f64 {
        self.correlations(i).map(|(_, correlation)| correlation * correlation).sum()
    }

    /// The change in a coordinate's own log precision over its spread.
    pub fn nonlinearity(&self, i: usize) -> f64 {
        (self.columns[i].own_trend * self.spreads[i]).min(MOST_NONLINEARITY)
    }

    /// Whether a coordinate is as good as normal, given all the others.
    pub fn is_normal(&self, i: usize) -> bool {
        self.nonlinearity(i) < NORMAL
    }

    /// For each member of `block`, the places in it of those that it is coupled to.
    pub fn neighbours_within(&self, block: &[usize]) -> Vec<Vec<usize>> {
        let mut places = vec![None; self.columns.len()];
        block.iter().enumerate().for_each(|(place, &i)| places[i] = Some(place));
        let mut neighbours = vec![Vec::new(); block.len()];
        for (own, &i) in block.iter().enumerate() {
            for other in self.columns[i].couplings.iter().filter_map(|c| places[c.other]) {
                neighbours[own].push(other);
                neighbours[other].push(own);
            }
        }
        for own in &mut neighbours {
            own.sort_unstable();
            own.dedup();
        }
        neighbours
    }

    pub fn point(&self, probe: &mut Probe<'_>, point: Vec<f64>) -> Result<Option<SurveyPoint>> {
        let mut gradient = vec![0.0; point.len()];
        let sds: Vec<f64> = self.columns.iter().map(|column| column.sd).collect();
        let value = probe.gradient(&point, sds.iter().copied().enumerate(), &mut gradient)?;
        Ok(value.map(|_| SurveyPoint { point, gradient, sds }))
    }

    pub fn measure(
        &self,
        probe: &mut Probe<'_>,
        SurveyPoint { point, gradient, sds }: &mut SurveyPoint,
        i: usize,
    ) -> Result<HessianColumn> {
        let (origin, mut sd) = (point[i], self.columns[i].sd);
        let [mut ahead, mut behind] = [(); 2].map(|()| vec![0.0; point.len()]);
        for tries in 1..=MOST_TRIES {
            let (step, mut is_inside) = ((origin + STEP * sd) - origin, true);
            for (x, there) in [(origin + step, &mut ahead), (origin - step, &mut behind)] {
                point[i] = x;
                is_inside &=
                    probe.gradient(point, sds.iter().copied().enumerate(), there)?.is_some();
            }
            point[i] = origin;
            if !is_inside || step == 0.0 {
                sd *= STEP;
                continue;
            }
            let precision = |k: usize| (behind[k] - ahead[k]) / (2.0 * step);
            // Where the density is straight, the spread stands in.
            sd = precision(i).abs().sqrt().recip().min(3.0 * self.spreads[i]);
            if !USABLE_STEPS.contains(&(step / sd)) && tries < MOST_TRIES {
                continue;
            }
            let trend = |k: usize| (2.0 * gradient[k] - ahead[k] - behind[k]) * (sd / step).powi(2);
            let couplings = (0..point.len())
                .map(|other| Coupling { other, precision: precision(other), trend: trend(other) })
                .filter(|c| c.other != i && !self.is_standard[c.other])
                .filter(|c| {
                    let spread = self.spreads[c.other];
                    // A second difference magnifies rounding far more than a first.
                    (c.precision * sd).abs() * spread > ROUNDING || c.trend.abs() * spread > FAINT
                });
            let own_trend = if precision(i) * sd * sd > ROUNDING {
                trend(i).abs() / (precision(i) * sd * sd)
            } else {
                // A straight or hollow stretch is no more normal for being steady.
                trend(i).abs().max(self.spreads[i].recip())
            };
            return Ok(HessianColumn {
                sd,
                slope: gradient[i],
                own_trend,
                couplings: couplings.collect(),
            });
        }
        Ok(HessianColumn { sd: self.columns[i].sd, ..HessianColumn::default() })
    }
}
