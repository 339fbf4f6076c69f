//! A mixture of normals, to draw from and to evaluate.

use rand::RngExt;

use crate::linalg::vector::{add_scaled, dot};
use crate::samplers::core::{ChainRng, Metric};
use crate::target::with_buffer;

/// One normal, with its mass. Densities leave out the power of 2π.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Component {
    pub centre: Vec<f64>,
    /// Diagonal or dense.
    pub metric: Metric,
    /// The log density at the centre.
    pub log_height: f64,
}

impl Component {
    pub fn with_mass(centre: Vec<f64>, metric: Metric, log_mass: f64) -> Self {
        Self { centre, log_height: log_mass - metric.log_volume(), metric }
    }

    pub fn log_mass(&self) -> f64 {
        self.log_height + self.metric.log_volume()
    }

    /// The standard deviation of one coordinate.
    pub fn sd(&self, index: usize) -> f64 {
        match &self.metric {
            Metric::Dense(factor) => factor.lower.row(index).fold(0.0, |sd, &l| l.hypot(sd)),
            Metric::Diagonal(sds) => sds[index],
            Metric::Identity | Metric::LowRank(_) => 1.0,
        }
    }

    /// Sets `white` to the `point` in this normal's own units, and returns the log density there.
    #[inline]
    pub fn whiten(&self, point: &[f64], white: &mut [f64]) -> f64 {
        white.iter_mut().zip(point).zip(&self.centre).for_each(|((z, x), centre)| *z = x - centre);
        self.metric.whiten(white);
        (self.log_height - 0.5 * dot(white, white)).max(f64::MIN)
    }

    #[inline]
    pub fn log_density(&self, point: &[f64]) -> f64 {
        // The wide reference is evaluated with nearly every point, and needs no buffer.
        let Metric::Diagonal(sds) = &self.metric else {
            return with_buffer(point.len(), |white| self.whiten(point, white));
        };
        let terms = point.iter().zip(&self.centre).zip(sds.iter());
        let squares = terms.map(|((x, centre), sd)| ((x - centre) / sd).powi(2));
        (self.log_height - 0.5 * squares.sum::<f64>()).max(f64::MIN)
    }

    /// Replaces `white` by L⁻ᵀ times it, which is minus the gradient of the log density.
    fn pull(&self, white: &mut [f64]) {
        let Metric::Dense(factor) = &self.metric else { return self.metric.whiten(white) };
        for (index, row) in factor.lower.outer_iter().enumerate().rev() {
            let solved = white[index] / row[index];
            white[..index].iter_mut().zip(row).for_each(|(z, l)| *z -= l * solved);
            white[index] = solved;
        }
    }
}

/// At least one normal.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct NormalMixture {
    components: Vec<Component>,
    masses: Vec<f64>,
}

impl NormalMixture {
    /// The masses of the `components` sum to one.
    pub fn new(components: Vec<Component>) -> Self {
        Self { masses: components.iter().map(|part| part.log_mass().exp()).collect(), components }
    }

    pub fn len(&self) -> usize {
        self.components.len()
    }

    #[inline]
    pub fn log_density(&self, point: &[f64]) -> f64 {
        let each = self.components.iter().map(|part| part.log_density(point));
        each.reduce(|a, b| a.max(b) + (-(a - b).abs()).exp().ln_1p()).unwrap_or(0.0)
    }

    /// Adds `factor` times the gradient of the log density to `gradient`, and returns the log density.
    pub fn add_gradient(&self, point: &[f64], factor: f64, gradient: &mut [f64]) -> f64 {
        let total = self.log_density(point);
        with_buffer(point.len(), |white| {
            for part in &self.components {
                let share = (part.whiten(point, white) - total).min(0.0).exp();
                if share > 0.0 {
                    part.pull(white);
                    add_scaled(gradient, -factor * share, white);
                }
            }
        });
        total
    }

    pub fn fill(&self, point: &mut [f64], rng: &mut ChainRng) {
        let mut left = rng.random::<f64>();
        let is_reached = |mass: &f64| {
            left -= mass;
            left < 0.0
        };
        let part = &self.components[self.masses.iter().position(is_reached).unwrap_or(0)];
        part.metric.perturb(&part.centre, 1.0, point, rng);
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_gradient_is_that_of_the_log_density() {
        let dense = Metric::dense(array![[2.0, 0.0], [-1.5, 0.5]]).unwrap();
        let mixture = NormalMixture::new(vec![
            Component::with_mass(vec![1.0, 0.0], dense, 0.3_f64.ln()),
            Component::with_mass(vec![0.0, 1.0], Metric::Diagonal([3.0, 0.7].into()), 0.7_f64.ln()),
        ]);
        let mut gradient = [0.0; 2];
        let here = mixture.add_gradient(&[0.4, 0.2], 1e-7, &mut gradient);
        let rises = [[0.4 + 1e-7, 0.2], [0.4, 0.2 + 1e-7]].map(|x| mixture.log_density(&x) - here);
        approx::assert_relative_eq!(gradient[..], rises[..], max_relative = 1e-5);
    }
}
