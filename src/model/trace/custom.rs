//! Nodes that run the caller's own code on plain numbers.

use super::Real;
use super::recorder::record_custom;

type Forward = dyn Fn(&[f64], &mut [f64]) + Send + Sync;
type Backward = dyn Fn(&[f64], &[f64], &[f64], &mut [f64]) + Send + Sync;

pub struct CustomNode {
    pub function: Box<Forward>,
    pub adjoint: Box<Backward>,
}

/// Applies a `function` of your own, which is not traced, and returns its `outputs` results. Use it
/// where the work depends on the parameters, as in an adaptive ODE solver or a search for a root.
///
/// - `function(inputs, outputs)` writes the outputs. NaN says that it has failed at this point.
/// - `adjoint(inputs, outputs, output_slopes, input_slopes)` is given the slope of the log density in
///   each output, and writes its slope in each input: the transposed Jacobian times `output_slopes`.
///
/// What either writes is zero when it is called. Each is called at most once an evaluation, from any
/// thread. [`verify::gradient`](crate::verify::gradient()) checks the one against the other.
///
/// ```
/// use ergodic::model::{Real, Traced, custom};
///
/// // The root y of y + eʸ = x, whose slope is 1/(1 + eʸ).
/// let newton = |x: &[f64], y: &mut [f64]| {
///     (0..100).for_each(|_| y[0] -= (y[0] + y[0].exp() - x[0]) / (1.0 + y[0].exp()));
/// };
/// let density = Traced::new(1, |x: &[Real]| {
///     let y = custom(x, 1, newton, |_, y, by_y, by_x| by_x[0] = by_y[0] / (1.0 + y[0].exp()));
///     -y[0].square()
/// })?;
/// ergodic::verify::gradient(&density, &[2.0])?;
/// # Ok::<(), ergodic::Error>(())
/// ```
#[track_caller]
#[doc(alias("custom_vjp", "external"))]
pub fn custom(
    inputs: &[Real],
    outputs: usize,
    function: impl Fn(&[f64], &mut [f64]) + Send + Sync + 'static,
    adjoint: impl Fn(&[f64], &[f64], &[f64], &mut [f64]) + Send + Sync + 'static,
) -> Vec<Real> {
    if let Some(numbers) = inputs.iter().map(|input| input.value()).collect::<Option<Vec<_>>>() {
        let mut results = vec![0.0; outputs];
        function(&numbers, &mut results);
        return results.into_iter().map(Real::from).collect();
    }
    let node = CustomNode { function: Box::new(function), adjoint: Box::new(adjoint) };
    record_custom(node, inputs, outputs)
}
