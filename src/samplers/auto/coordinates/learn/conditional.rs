//! Learns the layers that standardise a block: as a function of its driver, or once and for all.

use std::collections::HashSet;

use super::block::{BlockFit, FittedNormal};
use super::continuation::{Curve, Knot};
use super::drivers::Driver;
use super::probe::Probe;
use super::survey::Survey;
use crate::error::Result;
use crate::linalg::vector::add_scaled;
use crate::samplers::auto::coordinates::map::{
    BlockLayout, ConditionalLayer, ConditionalTable, weighted_sum,
};
use crate::support::memory;

/// The most parameters that a layer may have beyond two a coordinate: at each knot, and if it is
/// constant. At these limits a knot takes 4 MB, and a constant layer 17 MB.
const MOST_DRIVEN: usize = 250_000;
const MOST_CONSTANT: usize = 2_100_000;

/// The driver's bulk is where its log density is within this of the highest.
const BULK: f64 = 5.0;

/// The most that a log sd may change between knots. The mean at the wider knot is less precise, and
/// its error reaches the narrower.
const MOST_RESCALING: f64 = 2.0;

/// A conditional more lopsided than this in the bulk is splitting in two, as at the side of a ring.
/// The logarithm of an exponential variable has 0.9.
const LOPSIDED: f64 = 1.3;

/// A layer is kept if it differs from a linear one by this many standard deviations within the bulk.
const MATERIAL: f64 = 1.0;

/// A driver whose partial correlation with some other coordinate is above this is held to a part of
/// its range, in the pilot too. That is then widened on each side by so many times itself.
const HELD: f64 = 0.2;
const HELD_MARGIN: f64 = 1.0;

/// Tabulates the block's conditional normal along its driver, as far as the marginal has any mass.
pub(super) fn driven(
    block: &[usize],
    driver: Driver,
    survey: &Survey,
    probe: &mut Probe<'_>,
) -> Result<Option<ConditionalLayer>> {
    if block.is_empty() {
        return Ok(None);
    }
    // The layer ignores the other drivers, so they are put where that does least harm.
    let mut point = probe.base().clone();
    let is_other =
        |i: &usize| driver.iter().all(|term| term.0 != *i) && block.binary_search(i).is_err();
    for i in (0..point.len()).filter(|&i| !survey.is_normal(i)).filter(is_other) {
        point[i] = probe.moments(|x| x[i])[0];
    }
    let Some(fit) = BlockFit::new(block, &driver, survey, &point, MOST_DRIVEN) else {
        return Ok(None);
    };
    memory::check("learning coordinates", Curve::most_bytes(fit.layout.width()))?;
    let guess = fit.first_guess(survey, &point);
    let Some(first) = fit.fit(probe, &mut point, &guess, f64::INFINITY)? else { return Ok(None) };

    let value = |x: &[f64]| weighted_sum(&driver, x);
    let (moved, at, [least, most]) = (driver[0].0, value(&point), probe.range(value));
    let (others, spread) = (at - point[moved], survey.spreads[moved]);
    let mut lopsided = Vec::new();
    let mut knot = |at: f64, predicted: Vec<f64>, last: &[f64]| {
        point[moved] = at - others;
        let fitted = fit.fit(probe, &mut point, &predicted, fit.tolerance())?;
        Ok(fitted.map(|FittedNormal { row, log_mass, asymmetry }| {
            let log_sds = fit.layout.split(&row)[1].iter().zip(fit.layout.split(last)[1]);
            let rescaling = log_sds.fold(0.0, |most, (new, old)| (new - old).abs().max(most));
            let error = fit.distance(&predicted, &row, &point) / fit.tolerance();
            let error = error.max((rescaling / MOST_RESCALING).powi(3));
            lopsided.extend((error <= 1.0 && asymmetry > LOPSIDED).then_some(at));
            Knot { at, row, log_density: log_mass, error }
        }))
    };
    let first = Knot { at, row: first.row, log_density: first.log_mass, error: 0.0 };
    let Some(curve) = Curve::follow(first, ([least, most], spread), &mut knot)? else {
        return Ok(None);
    };

    let ([low, high], rows) = (curve.bulk(BULK), curve.into_spline());
    if lopsided.iter().any(|at| (low..=high).contains(at)) {
        return Ok(None);
    }

    // The rival is the tangent at the pilot's mean, which a metric could match.
    let ([mean, _], width) = (probe.moments(value), fit.layout.width());
    let (mut tangent, mut rates) = (vec![0.0; width], vec![0.0; block.len()]);
    rows.locate(mean).read::<0>(&mut tangent);
    rows.locate(mean).read::<1>(&mut rates);
    let rivals = |at: f64| {
        let (mut own, mut linear) = (vec![0.0; width], tangent.clone());
        rows.locate(at).read::<0>(&mut own);
        add_scaled(&mut linear, at - mean, &rates);
        [own, linear]
    };
    let [low, high] = [low.min(least), high.max(most)];
    let margin = if is_held(moved, &fit.layout, survey) { HELD_MARGIN * (high - low) } else { 0.0 };
    let is_material = [low - margin, high + margin].map(rivals).iter().any(|[own, linear]| {
        fit.distance(own, linear, &point).max(fit.distance(linear, own, &point)) > MATERIAL
    });
    if !is_material {
        return Ok(None);
    }
    let gain = |x: &Vec<f64>| {
        let [own, linear] = rivals(value(x)).map(|row| log_likelihood(&fit.layout, &row, x));
        own - linear
    };
    let is_likelier = fit.is_normal || probe.pilot.iter().map(gain).sum::<f64>() > 0.0;
    let layer =
        ConditionalLayer { layout: fit.layout, table: ConditionalTable::Driven { driver, rows } };
    Ok(is_likelier.then_some(layer))
}

/// Whether a driver is strongly coupled to any coordinate outside the block.
fn is_held(driver: usize, layout: &BlockLayout, survey: &Survey) -> bool {
    let members: HashSet<_> = layout.coordinates.iter().collect();
    let mut holders =
        survey.correlations(driver).filter(|(_, correlation)| correlation.abs() > HELD);
    holders.any(|(i, _)| !members.contains(&i))
}

/// Of the block's values in `point`, with the tails of Student's t₄ so that no outlier decides.
fn log_likelihood(layout: &BlockLayout, row: &[f64], point: &[f64]) -> f64 {
    let mut point = point.to_vec();
    layout.whiten(row, &mut point);
    let members = layout.coordinates.iter().zip(layout.split(row)[1]);
    members.map(|(&i, log_sd)| -2.5 * (0.25 * point[i] * point[i]).ln_1p() - log_sd).sum()
}

/// One normal for the whole block, whose precision is as sparse as the Hessian.
pub(super) fn constant(
    block: &[usize],
    survey: &Survey,
    probe: &mut Probe<'_>,
) -> Result<Option<ConditionalLayer>> {
    let Some(fit) = BlockFit::new(block, &Driver::new(), survey, probe.base(), MOST_CONSTANT)
    else {
        return Ok(None);
    };
    let row = if fit.is_normal {
        Some(fit.first_guess(survey, probe.base()))
    } else {
        fit.averaged(survey, probe)?
    };
    Ok(row
        .map(|row| ConditionalLayer { layout: fit.layout, table: ConditionalTable::Constant(row) }))
}
