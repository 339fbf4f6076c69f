//! Every kind of SIMD that this processor has must agree with none.

use pulp::Arch;

use super::{Program, Total};
use crate::model::trace::{Real, inputs, own_term, trace};

fn kinds_of_simd() -> Vec<Arch> {
    #[cfg(target_arch = "x86_64")]
    let narrower = pulp::x86::V3::try_new().map(Arch::V3);
    #[cfg(not(target_arch = "x86_64"))]
    let narrower = None;
    narrower.into_iter().chain([Arch::new()]).collect()
}

fn assert_agree(found: &[f64], expected: &[f64]) {
    for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let is_near =
            expected.is_finite() && (found - expected).abs() <= 1e-12 * expected.abs() + 2e-323;
        let is_same = found == expected || found.is_nan() && expected.is_nan();
        assert!(is_near || is_same, "number {index} is {found:e}, not {expected:e}");
    }
}

#[test]
fn values_agree_at_infinities_and_subnormals() {
    let sizes = [0.0, 5e-324, 1e-310, 1e-20, 0.3, 1.0, 40.0, 709.7, 740.0, 1e308, f64::INFINITY];
    let point: Vec<f64> = sizes.into_iter().flat_map(|x| [x, -x]).chain([f64::NAN]).collect();
    let functions: [fn(Real) -> Real; 10] = [
        Real::exp,
        Real::exp_m1,
        Real::ln,
        Real::ln_1p,
        Real::softplus,
        Real::logistic,
        Real::tanh,
        Real::sqrt,
        |x| x.log_add_exp(-x),
        |x| x.max(0.5) / x,
    ];
    let (terms, graph) = trace(|| {
        let x = inputs(point.len());
        Ok(Vec::from_iter(functions.iter().flat_map(|f| x.iter().map(|&x| own_term(f(x))))))
    })
    .unwrap();
    let values = |arch| {
        let mut values = vec![0.0; terms.len()];
        Program::of_terms(&graph, &terms).sweep(arch, &point, None, &mut values);
        values
    };
    kinds_of_simd().into_iter().for_each(|arch| assert_agree(&values(arch), &values(Arch::Scalar)));
}

#[test]
fn gradients_agree_and_rows_take_no_scratch_memory() {
    let point: Vec<f64> = (0..30).map(|index| 0.1 + 0.03 * f64::from(index)).collect();
    let compiled = |rows: usize| {
        let (total, graph) = trace(|| {
            let (x, mut total) = (inputs(point.len()), Real::from(0.0));
            for row in 0..rows {
                let predictor = x[row * 7 % 29] + x[29] * (row as f64).sqrt().sin().abs();
                total += (predictor * x[0]).softplus() + predictor.exp() / x[1];
            }
            Ok(Total::of(total))
        })
        .unwrap();
        Program::of_total(&graph, &total)
    };
    let program = compiled(1_003);
    let gradient = |arch| {
        let mut gradient = vec![0.0; point.len()];
        let total = program.sweep(arch, &point, Some(&mut gradient), &mut []);
        [gradient, vec![total]].concat()
    };
    for arch in kinds_of_simd() {
        assert_agree(&gradient(arch), &gradient(Arch::Scalar));
    }
    assert_eq!(compiled(10_000).slots, program.slots);
}
