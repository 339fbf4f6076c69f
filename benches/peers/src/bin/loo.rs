//! ergodic's side of the race on leave-one-out cross-validation.

use ergodic::draws::Loo;
use ergodic::ndarray::{Array3, ArrayView3};
use ergodic::prelude::*;
use peers::{Job, timed};

fn main() -> ergodic::Result<()> {
    let job = Job::from_arguments();
    let (shape @ (chains, length, width), values) =
        ((job.word(0), job.word(1), job.word(2)), job.values());
    let (parameters, terms) = values.split_at(chains * length * width);
    let draws = Draws::from_array(Array3::from_shape_vec(shape, parameters.to_vec()).unwrap())?;
    let observations = terms.len() / (chains * length);
    let array = ArrayView3::from_shape((chains, length, observations), terms).unwrap();
    timed("seconds", || array, Loo::new)?;
    let loo = timed(
        "closure",
        || terms.chunks_exact(observations),
        |mut rows| draws.loo(observations, |_, terms| terms.copy_from_slice(rows.next().unwrap())),
    )?;
    let totals = vec![loo.elpd.value, loo.elpd.standard_error, loo.effective_parameters];
    job.answer(&[totals, loo.pointwise, loo.pareto_k].concat());
    Ok(())
}
