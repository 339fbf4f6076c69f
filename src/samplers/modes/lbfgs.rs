//! The limited-memory BFGS method (Nocedal, 1980), as a climb that the caller takes step by step.

use std::collections::VecDeque;

use super::objective::{Objective, moved};
use crate::error::Result;
use crate::linalg::vector::{add_scaled, dot, scale, vectorised};
use crate::samplers::core::Metric;

/// How many steps are remembered. Chosen by hand.
const MEMORY: usize = 8;

/// A step must gain this share of what its slope promises. The best step on a normal gains a half.
/// The usual 1e-4 would let a step leap out of a narrow mode's basin into a wide one's.
const LEAST_GAIN: f64 = 0.1;

/// A step that gains more than this share is doubled. Newton's step gains 0.60 on a quartic and
/// 0.63 on an exponential, down which it would only creep.
const AMPLE_GAIN: f64 = 0.58;

/// The most lengths that are tried along one line.
const MOST_TRIES: usize = 30;

/// A climb towards a local maximum, in the coordinates that a metric whitens.
pub(crate) struct Climb {
    pub point: Vec<f64>,
    pub level: f64,
    /// The next step, in the target's coordinates.
    pub heading: Vec<f64>,
    /// Whether it can gain no more, at a top or against an edge.
    pub is_over: bool,
    metric: Metric,
    tolerance: f64,
    slope: Vec<f64>,
    direction: Vec<f64>,
    /// The variance that is assumed in the directions that no remembered step has explored.
    variance: f64,
    pairs: VecDeque<CurvaturePair>,
}

/// A step, and how much the slope fell over it.
struct CurvaturePair {
    step: Vec<f64>,
    fall: Vec<f64>,
    product: f64,
}

impl Climb {
    /// Sets out from `point`, with a first step of at most `stride` standard deviations. It is over
    /// when a step gains less than `tolerance`, and the next promises no more.
    pub fn start(
        objective: &mut Objective<'_>,
        point: Vec<f64>,
        metric: &Metric,
        stride: f64,
        tolerance: f64,
    ) -> Result<Self> {
        let mut gradient = objective.buffer(point.len());
        let level = objective.level(&point, &mut gradient)?;
        let slope = match level.is_finite() {
            true => objective.slope((&point, level, &gradient), metric)?,
            false => vec![0.0; point.len()],
        };
        let steepness = slope.iter().fold(0.0, |length: f64, &slope| length.hypot(slope));
        let mut climb = Self {
            point,
            level,
            heading: Vec::new(),
            is_over: false,
            metric: metric.clone(),
            tolerance,
            slope,
            direction: Vec::new(),
            variance: (stride / steepness).min(1.0),
            pairs: VecDeque::new(),
        };
        climb.aim(f64::INFINITY);
        Ok(climb)
    }

    /// Whether the length of the heading is an estimate of the way to a top, and not just a guess.
    pub fn knows_curvature(&self) -> bool {
        !self.pairs.is_empty()
    }

    /// Takes steps until it is over, but at most `steps`.
    pub fn finish(mut self, objective: &mut Objective<'_>, steps: usize) -> Result<Self> {
        for _ in 0..steps {
            if self.is_over {
                break;
            }
            self.advance(objective)?;
        }
        Ok(self)
    }

    /// Takes one step.
    pub fn advance(&mut self, objective: &mut Objective<'_>) -> Result<()> {
        let Some((length, level, gradient)) = self.search_line(objective)? else {
            self.is_over = true;
            return Ok(());
        };
        add_scaled(&mut self.point, length, &self.heading);
        let gain = level - std::mem::replace(&mut self.level, level);
        let slope = objective.slope((&self.point, level, &gradient), &self.metric)?;
        let mut fall = std::mem::replace(&mut self.slope, slope);
        add_scaled(&mut fall, -1.0, &self.slope);
        let mut step = std::mem::take(&mut self.direction);
        scale(&mut step, length);
        let product = dot(&step, &fall);
        let variance = product / dot(&fall, &fall);
        if variance > 0.0 && variance.is_finite() {
            self.variance = variance;
            self.pairs.truncate(MEMORY - 1);
            self.pairs.push_front(CurvaturePair { step, fall, product });
        } else {
            // The density is not concave here, so what was learnt elsewhere is of no use.
            self.variance *= length;
            self.pairs.clear();
        }
        self.aim(gain);
        Ok(())
    }

    /// Finds the next step by the two-loop recursion, after one that made this `gain`.
    fn aim(&mut self, gain: f64) {
        self.direction.clone_from(&self.slope);
        self.heading.resize(self.point.len(), 0.0);
        let direction = &mut self.direction;
        vectorised(
            #[inline(always)]
            || {
                let mut shares = [0.0; MEMORY];
                for (pair, share) in self.pairs.iter().zip(&mut shares) {
                    *share = dot(&pair.step, direction) / pair.product;
                    add_scaled(direction, -*share, &pair.fall);
                }
                scale(direction, self.variance);
                for (pair, share) in self.pairs.iter().zip(shares).rev() {
                    let excess = dot(&pair.fall, direction) / pair.product;
                    add_scaled(direction, share - excess, &pair.step);
                }
                self.metric.colour(direction, &mut self.heading);
            },
        );
        let promise = dot(&self.slope, &self.direction);
        self.is_over = !(promise > 0.0 && promise.max(gain) > self.tolerance);
    }

    /// A multiple of the heading that gains enough, with the level and the gradient there. It reads
    /// only levels, which are cheap where the slope is not.
    fn search_line(&self, objective: &mut Objective<'_>) -> Result<Option<(f64, f64, Vec<f64>)>> {
        let promise = dot(&self.slope, &self.direction);
        let (mut length, mut best) = (1.0, None);
        for _ in 0..MOST_TRIES {
            let mut gradient = objective.buffer(self.point.len());
            let level =
                objective.level(&moved(&self.point, length, &self.heading), &mut gradient)?;
            let share = (level - self.level) / (length * promise);
            match best {
                Some((_, highest, _)) if level <= highest => break,
                None if share < LEAST_GAIN => {
                    // The top of the parabola through both ends, within limits.
                    length *= (0.5 / (1.0 - share)).clamp(0.1, 0.5);
                    if length * promise < 0.01 * self.tolerance {
                        break;
                    }
                }
                _ => {
                    best = Some((length, level, gradient));
                    if length < 1.0 || (length == 1.0 && share < AMPLE_GAIN) {
                        break;
                    }
                    length *= 2.0;
                }
            }
        }
        Ok(best)
    }
}
