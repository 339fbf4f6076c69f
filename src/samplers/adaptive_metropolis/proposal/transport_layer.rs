//! An invertible change to one coordinate, fitted to make it standard normal.

use ndarray::{Array1, Array2, ArrayView1, Axis, stack};

use crate::linalg::decompose::{cholesky, invert_lower};

/// Draws say little of what lies further out than this, so no curve is continued there.
const REACH: f64 = 4.0;

/// Skew stretches one side and squeezes the other, and changes over within this distance.
const KNEE: f64 = 2.0;

/// The change in a log sd, for one sd of another coordinate, beyond which there is a funnel.
const FUNNEL: f64 = 0.7;

/// z is a coordinate before straightening, and u after.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum TransportLayer {
    /// z = m(g) + s(g) u, for another coordinate g. The mean m is quadratic, and ln s is linear.
    Pair { moved: usize, given: usize, mean: [f64; 3], log_sd: [f64; 2] },
    /// The sinh-arcsinh skew of Jones and Pewsey (2009) takes `mean` + `sd` u to z.
    Skew { moved: usize, skew: f64, mean: f64, sd: f64 },
}

/// Each fit also returns the mean log likelihood that it gains over the best normal.
impl TransportLayer {
    /// Alternates weighted least squares for the mean with Newton steps for the spread.
    pub fn fit_pair(points: &Array2<f64>, moved: usize, given: usize) -> Option<(Self, f64)> {
        let (z, g) = (points.row(moved), points.row(given));
        let (ones, near) = (Array1::ones(z.len()), g.clamp(-REACH, REACH));
        let terms = stack![Axis(0), ones, g, g.mapv(parabola)];
        let (centred, mut slope) = (&near - near.mean()?, 0.0_f64);
        let mut found = None;
        for _ in 0..6 {
            let precisions = (&near * (-2.0 * slope)).exp();
            let weighted = &terms * &precisions;
            let inverse = invert_lower(cholesky(weighted.dot(&terms.t()).view())?.view());
            let mean = inverse.t().dot(&inverse.dot(&weighted.dot(&z)));
            let squares = (&z - &mean.dot(&terms)).pow2() * precisions;
            let log_sd = [0.5 * squares.mean()?.ln(), slope];
            found = Some(([mean[0], mean[1], mean[2]], log_sd));
            let lean = squares.dot(&centred) / squares.sum();
            let spread = squares.dot(&(&centred - lean).pow2()) / squares.sum();
            slope += (0.5 * lean / spread).clamp(-0.6, 0.6);
        }
        let (mean, log_sd) = found?;
        let gain = z.std(0.0).ln() - log_sd[0] - log_sd[1] * near.mean()?;
        gain.is_finite().then_some((Self::Pair { moved, given, mean, log_sd }, gain))
    }

    /// Climbs the likelihood in steps that halve, and takes half of the likeliest skew.
    pub fn fit_skew(points: &Array2<f64>, moved: usize) -> Option<(Self, f64)> {
        let z = points.row(moved);
        let with = |skew: f64| {
            let u = z.mapv(skewed(-skew));
            let (mean, sd) = (u.sum() / u.len() as f64, u.std(0.0));
            let log_slopes: f64 = u.iter().zip(z).map(|(&u, &z)| log_slope(u, z)).sum();
            let gain = (z.std(0.0) / sd).ln() - log_slopes / u.len() as f64;
            (skew, Self::Skew { moved, skew, mean, sd }, gain)
        };
        let mut best = with(0.0);
        for step in [0.5, 0.25, 0.12, 0.06] {
            for trial in [best.0 - step, best.0 + step].map(with) {
                if trial.2 > best.2 {
                    best = trial;
                }
            }
        }
        // The squeezed side is where draws are fewest, and a chain sticks where the fit is too thin.
        let (_, layer, gain) = with(0.5 * best.0);
        gain.is_finite().then_some((layer, gain))
    }

    /// Whether one coordinate changes another's spread so much that it makes a funnel.
    pub fn is_funnel(&self) -> bool {
        matches!(self, Self::Pair { log_sd: [_, slope], .. } if slope.abs() > FUNNEL)
    }

    /// Replaces z by u, and returns ln dz/du.
    pub fn straighten(&self, point: &mut [f64]) -> f64 {
        match *self {
            Self::Pair { moved, given, mean, log_sd } => {
                let (mean, log_sd) = conditional(point[given], mean, log_sd);
                point[moved] = (point[moved] - mean) * (-log_sd).exp();
                log_sd
            }
            Self::Skew { moved, skew, mean, sd } => {
                let (z, even) = (point[moved], skewed(-skew)(point[moved]));
                point[moved] = (even - mean) / sd;
                sd.ln() + log_slope(even, z)
            }
        }
    }

    /// Replaces u by z, and returns ln dz/du.
    #[inline]
    pub fn bend(&self, point: &mut [f64]) -> f64 {
        match *self {
            Self::Pair { moved, given, mean, log_sd } => {
                let (mean, log_sd) = conditional(point[given], mean, log_sd);
                point[moved] = mean + point[moved] * log_sd.exp();
                log_sd
            }
            Self::Skew { moved, skew, mean, sd } => {
                let even = mean + sd * point[moved];
                point[moved] = skewed(skew)(even);
                sd.ln() + log_slope(even, point[moved])
            }
        }
    }

    /// Straightens every column.
    pub fn straighten_all(&self, points: &mut Array2<f64>) {
        let mut point = vec![0.0; points.nrows()];
        for mut column in points.columns_mut() {
            point.iter_mut().zip(&column).for_each(|(slot, z)| *slot = *z);
            self.straighten(&mut point);
            column.assign(&ArrayView1::from(&point));
        }
    }
}

/// g², continued by its tangents.
#[inline]
fn parabola(g: f64) -> f64 {
    let near = g.clamp(-REACH, REACH);
    near * (2.0 * g - near)
}

#[inline]
fn conditional(g: f64, mean: [f64; 3], log_sd: [f64; 2]) -> (f64, f64) {
    (mean[0] + mean[1] * g + mean[2] * parabola(g), log_sd[0] + log_sd[1] * g.clamp(-REACH, REACH))
}

/// Its inverse has the opposite `skew`.
#[inline]
fn skewed(skew: f64) -> impl Fn(f64) -> f64 {
    let (cosh, sinh) = (skew.cosh(), skew.sinh());
    move |u| cosh * u + sinh * (KNEE * KNEE + u * u).sqrt()
}

/// The log of the derivative of a skew that takes `u` to `z`.
#[inline]
fn log_slope(u: f64, z: f64) -> f64 {
    0.5 * ((KNEE * KNEE + z * z) / (KNEE * KNEE + u * u)).ln()
}
