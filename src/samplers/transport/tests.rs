//! Maps learnt from a few made-up points, against what is known exactly.

use rand::RngExt;

use super::learn::{Brief, learn};
use super::map::{TransportMap, Workspace};
use crate::samplers::core::{ChainRng, Report};

/// A scale τ in (0, 50), a mean μ, and six values of a random walk about μ whose steps have sd τ, each
/// measured with unit error. Then two coordinates whose scale is e to the sum of two more.
fn walk(x: &[f64], gradient: &mut [f64]) -> f64 {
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

/// Adds the term Σ factor × x ~ N(`mean`, e to the coordinate `scale`), and returns its gap over its variance.
fn add_term(
    (log, slopes): &mut (f64, [f64; 12]),
    x: &[f64],
    terms: &[(usize, f64)],
    mean: f64,
    scale: usize,
) -> f64 {
    let gap = terms.iter().map(|&(i, factor)| factor * x[i]).sum::<f64>() - mean;
    let pull = gap * (-2.0 * x[scale]).exp();
    *log -= 0.5 * pull * gap + x[scale];
    slopes[scale] += pull * gap - 1.0;
    terms.iter().for_each(|&(i, factor)| slopes[i] -= pull * factor);
    pull
}

/// The log scales of 4 rows, of 5 columns and of the noise in their table, and then those effects.
fn crossed(x: &[f64], gradient: &mut [f64]) -> f64 {
    let mut sum = (0.0, [0.0; 12]);
    for (k, log_sd) in x[..3].iter().enumerate() {
        (sum.0, sum.1[k]) = (sum.0 + log_sd - log_sd.exp(), 1.0 - log_sd.exp());
    }
    (3..12).for_each(|i| _ = add_term(&mut sum, x, &[(i, 1.0)], 0.0, usize::from(i >= 7)));
    for (row, column) in (3..7).flat_map(|row| (7..12).map(move |column| (row, column))) {
        add_term(&mut sum, x, &[(row, 1.0), (column, 1.0)], ((row * column) as f64).sin(), 2);
    }
    gradient.iter_mut().zip(sum.1).for_each(|(slot, slope)| *slot = slope);
    sum.0
}

/// The log scale of an autoregression and the artanh of its coefficient, which multiply each other in
/// its precision. Then its ten values, each measured with unit error.
fn autoregression(x: &[f64], gradient: &mut [f64]) -> f64 {
    let mut sum = (-0.5 * x[0] * x[0] - 2.0 * x[1] * x[1], [0.0; 12]);
    (sum.1[0], sum.1[1]) = (-x[0], -4.0 * x[1]);
    let coefficient = x[1].tanh();
    add_term(&mut sum, x, &[(2, 1.0)], 0.0, 0);
    for i in 3..12 {
        let pull = add_term(&mut sum, x, &[(i, 1.0), (i - 1, -coefficient)], 0.0, 0);
        sum.1[1] += pull * x[i - 1] * (1.0 - coefficient * coefficient);
    }
    for (i, value) in x.iter().enumerate().skip(2) {
        let error = (0.7 * i as f64).sin() - value;
        (sum.0, sum.1[i]) = (sum.0 - 0.5 * error * error, sum.1[i] + error);
    }
    gradient.iter_mut().zip(sum.1).for_each(|(slot, slope)| *slot = slope);
    sum.0
}

type Model = fn(&[f64], &mut [f64]) -> f64;

/// Each with the number of its leading drivers, and the layers that it calls for.
const MODELS: [(Model, usize, &[&str]); 3] = [
    (walk, 1, &["Wall", "Driven", "Marginal"]),
    (crossed, 3, &["Joint", "Grid"]),
    (autoregression, 2, &["Surface", "Grid"]),
];

/// The pilot is nowhere near the neck, and knows nothing of the correlations.
fn learnt(model: Model, has_gradient: bool) -> TransportMap {
    let rng = &mut ChainRng::new(1);
    let mut point = || (0..12).map(|i| rng.random_range(-0.7..0.7) + f64::from(i == 0)).collect();
    let pilot = (0..40).map(|_| point()).collect();
    let brief = Brief { has_gradient, trusts_walls: true, seems_easy: false };
    learn(&|x, gradient| Ok(model(x, gradient)), brief, pilot, &mut Report::default()).unwrap().0
}

fn evaluate(model: Model, map: &TransportMap, learnt: &[f64]) -> (f64, Vec<f64>) {
    let (mut gradient, work) = (vec![0.0; learnt.len()], &mut Workspace::default());
    (map.evaluate(learnt, &mut gradient, work, &|x, g| Ok(model(x, g))).unwrap(), gradient)
}

fn points() -> impl Iterator<Item = Vec<f64>> {
    let mut rng = ChainRng::new(2);
    (0..50).map(move |_| (0..12).map(|_| rng.random_range(-3.0..3.0)).collect())
}

#[test]
fn every_kind_of_layer_has_its_inverse_jacobian_and_gradient() {
    for (model, _, layers) in MODELS {
        let map = learnt(model, true);
        let text = format!("{map:?}");
        assert!(layers.iter().all(|layer| text.contains(layer)), "{layers:?}: {map}");
        check_derivatives(model, &map);
    }
}

fn check_derivatives(model: Model, map: &TransportMap) {
    let work = &mut Workspace::default();
    for point in points() {
        let log_jacobian = map.forward(&point, work);
        let back = map.invert(&work.natural);
        assert!(back.iter().zip(&point).all(|(back, z)| (back - z).abs() < 1e-8), "{back:?}");

        let gradient = evaluate(model, map, &point).1;
        let mut jacobian = ndarray::Array2::zeros((12, 12));
        for i in 0..12 {
            let [(up, above), (down, below)] = [1e-6, -1e-6].map(|step| {
                let mut point = point.clone();
                point[i] += step;
                map.forward(&point, work);
                (evaluate(model, map, &point).0, work.natural.clone())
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
    for ((model, drivers, layers), has_gradient) in
        MODELS.into_iter().flat_map(|of| [(of, true), (of, false)])
    {
        let map = &learnt(model, has_gradient);
        for point in points() {
            let gradient = evaluate(model, map, &point).1;
            // A quarter of a standard deviation is half of what a prediction may miss by. The drivers
            // also have the errors in the splines' slopes. A surface has the error of two splines.
            let splines = if layers.contains(&"Surface") { 2.0 } else { 1.0 };
            let errors = point.iter().zip(&gradient).map(|(z, slope)| (z + slope).abs());
            let limit = |i: usize| if i < drivers { 1.0 } else { 0.25 * splines };
            assert!(
                errors.enumerate().all(|(i, error)| error < limit(i)),
                "{map} {point:?} {gradient:?}"
            );
        }
    }
}
