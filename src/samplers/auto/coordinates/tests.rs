//! Maps learnt from a few made-up points, against what is known exactly.

use rand::RngExt;

use super::learn::learn;
use super::map::{TransportMap, Workspace};
use crate::samplers::core::{ChainRng, Report};
use crate::target::DensityError;

/// A scale τ in (0, 50), a mean μ, and six values of a random walk about μ whose steps have sd τ, each
/// measured with unit error. Then two coordinates whose scale is e to the sum of two more.
fn model(x: &[f64], gradient: &mut [f64]) -> f64 {
    let (tau, mut slopes) = (x[0], [0.0; 12]);
    if !(0.0 < tau && tau < 50.0) {
        return f64::NEG_INFINITY;
    }
    let mut log = -0.5 * x[1] * x[1];
    slopes[1] = -x[1];
    for (i, y) in (2..).zip([0.3, -0.8, 1.1, 0.2, 0.9, -0.1]) {
        let step = (x[i] - x[i - 1]) / tau;
        log -= 0.5 * (step * step + (y - x[i]).powi(2)) + tau.ln();
        slopes[0] += (step * step - 1.0) / tau;
        slopes[i - 1] += step / tau;
        slopes[i] += y - x[i] - step / tau;
    }
    let log_sd = x[8] + x[9];
    log -= 0.5 * (x[8] * x[8] + x[9] * x[9]);
    (slopes[8], slopes[9]) = (-x[8], -x[9]);
    for i in [10, 11] {
        let z = x[i] * (-log_sd).exp();
        log -= 0.5 * z * z + log_sd;
        slopes[i] = -z * (-log_sd).exp();
        [8, 9].into_iter().for_each(|k| slopes[k] += z * z - 1.0);
    }
    gradient.iter_mut().zip(slopes).for_each(|(slot, slope)| *slot = slope);
    log
}

fn density(x: &[f64], gradient: &mut [f64]) -> Result<f64, DensityError> {
    Ok(model(x, gradient))
}

/// The pilot is nowhere near the neck, and knows nothing of the correlations.
fn learnt(has_gradient: bool) -> TransportMap {
    let rng = &mut ChainRng::new(1);
    let mut point = || (0..12).map(|i| rng.random_range(-0.7..0.7) + f64::from(i == 0)).collect();
    let pilot = (0..40).map(|_| point()).collect();
    learn(&density, (has_gradient, true), pilot, &mut Report::default()).unwrap().0
}

fn evaluate(map: &TransportMap, learnt: &[f64]) -> (f64, Vec<f64>) {
    let mut gradient = vec![0.0; learnt.len()];
    (map.evaluate(learnt, &mut gradient, &mut Workspace::default(), &density).unwrap(), gradient)
}

fn points() -> impl Iterator<Item = Vec<f64>> {
    let mut rng = ChainRng::new(2);
    (0..50).map(move |_| (0..12).map(|_| rng.random_range(-3.0..3.0)).collect())
}

#[test]
fn every_kind_of_layer_has_its_inverse_jacobian_and_gradient() {
    let (map, work) = (learnt(true), &mut Workspace::default());
    let text = map.to_string();
    assert!(
        ["1 moved off a wall", "9 centred", "1 reshaped"].iter().all(|part| text.contains(part)),
        "{text}"
    );
    for point in points() {
        let log_jacobian = map.forward(&point, work);
        let back = map.invert(&work.natural);
        assert!(back.iter().zip(&point).all(|(back, z)| (back - z).abs() < 1e-8), "{back:?}");

        let gradient = evaluate(&map, &point).1;
        let mut jacobian = ndarray::Array2::zeros((12, 12));
        for i in 0..12 {
            let [(up, above), (down, below)] = [1e-6, -1e-6].map(|step| {
                let mut point = point.clone();
                point[i] += step;
                map.forward(&point, work);
                (evaluate(&map, &point).0, work.natural.clone())
            });
            assert!(((up - down) / 2e-6 - gradient[i]).abs() < 1e-4, "{i} of {point:?}");
            (0..12).for_each(|k| jacobian[[k, i]] = (above[k] - below[k]) / 2e-6);
        }
        // By Gram-Schmidt, the determinant is the product of what is left of each row.
        let mut log_determinant = 0.0;
        for k in 0..12 {
            let length = jacobian.row(k).pow2().sum().sqrt();
            let unit = &jacobian.row(k) / length;
            for mut row in jacobian.outer_iter_mut() {
                let along = row.dot(&unit);
                row.scaled_add(-along, &unit);
            }
            log_determinant += length.ln();
        }
        assert!((log_determinant - log_jacobian).abs() < 1e-4, "{point:?}");
    }
}

#[test]
fn a_conditionally_normal_model_becomes_a_standard_normal_far_into_its_neck() {
    for has_gradient in [true, false] {
        let map = learnt(has_gradient);
        for point in points() {
            let gradient = evaluate(&map, &point).1;
            // A quarter of a standard deviation is half of what a prediction may miss by. The first
            // coordinate also has the errors in the splines' slopes.
            let errors = point.iter().zip(&gradient).skip(1).map(|(z, slope)| (z + slope).abs());
            assert!(errors.fold(0.0, f64::max) < 0.25, "{point:?} {gradient:?}");
            assert!((point[0] + gradient[0]).abs() < 1.0, "{point:?} {gradient:?}");
        }
    }
}
