//! Learns the layers that standardise a block: as a function of its driver, or once and for all.

use std::collections::HashSet;

use super::block::{BlockFit, FittedNormal};
use super::continuation::{Curve, Knot};
use super::drivers::Driver;
use super::probe::Probe;
use super::survey::Survey;
use crate::error::Result;
use crate::linalg::spline::Spline;
use crate::linalg::vector::add_scaled;
use crate::samplers::transport::map::{
    BlockLayout, ConditionalLayer, ConditionalTable, weighted_sum,
};
use crate::support::memory;

/// The most parameters that a layer may have beyond two a coordinate: at each knot, and if it is
/// constant. At these limits a knot takes 4 MB, and a constant layer 17 MB.
pub(super) const MOST_DRIVEN: usize = 250_000;
const MOST_CONSTANT: usize = 2_100_000;

/// The driver's bulk is where its log density is within this of the highest.
pub(super) const BULK: f64 = 5.0;

/// The most that a log sd may change between knots. The mean at the wider knot is less precise, and
/// its error reaches the narrower.
const MOST_RESCALING: f64 = 2.0;

/// A conditional more lopsided than this in the bulk is splitting in two, as at the side of a ring.
/// The logarithm of an exponential variable has 0.9.
const LOPSIDED: f64 = 1.3;

/// A block whose modes cannot be followed is fitted by moments if it has this many members. With fewer
/// it is more likely a ring than a hierarchy.
const FEWEST_GROUPS: usize = 3;

/// A layer is kept if it differs from a linear one by this many standard deviations within the bulk.
const MATERIAL: f64 = 1.0;

/// Unless the block is normal, the layer must also gain this much log likelihood at the mean point of
/// the pilot. In an item-response model, those of a scale gained over 0.15 and the others under 0.07.
const GAIN: f64 = 0.08;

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
    let Some(mut fit) = BlockFit::new(block, &driver, survey, &point, MOST_DRIVEN) else {
        return Ok(None);
    };
    memory::check("learning coordinates", Curve::most_bytes(fit.layout.width()))?;
    let mut tabulate = |fit: &BlockFit| {
        let (guess, mut point) = (fit.first_guess(survey, &point), point.clone());
        let Some(first) = fit.fit(probe, &mut point, &guess, f64::INFINITY)? else {
            return Ok(None);
        };
        follow(fit, &driver, (point, &first), survey, probe)
    };
    let mut curve = tabulate(&fit)?;
    // Moments cost five times as much as modes.
    if curve.is_none()
        && !fit.is_normal
        && fit.layout.envelope.entries() == 0
        && block.len() >= FEWEST_GROUPS
    {
        fit.is_by_moments = true;
        curve = tabulate(&fit)?;
    }
    let Some(curve) = curve else { return Ok(None) };
    let (bulk, rows) = (curve.bulk(BULK), curve.into_spline());
    if !is_material(&fit, &driver, (bulk, &rows), &point, survey, probe) {
        return Ok(None);
    }
    let value = |x: &[f64]| weighted_sum(&driver, x);
    let mean = probe.moments(value)[0];
    let gain = |x: &Vec<f64>| {
        let [own, linear] =
            rivals(&fit, &rows, mean, value(x)).map(|row| log_likelihood(&fit.layout, &row, x));
        own - linear
    };
    let least = GAIN * probe.pilot.len() as f64;
    let is_likelier = fit.is_normal || probe.pilot.iter().map(gain).sum::<f64>() > least;
    let layer = ConditionalLayer::new(fit.layout, ConditionalTable::Driven { driver, rows });
    Ok(is_likelier.then_some(layer))
}

/// Refits the block as the driver moves out from a `point`, where the `first` fit was made. There is
/// no curve if it is lost, or splits in two.
pub(super) fn follow(
    fit: &BlockFit,
    driver: &Driver,
    (mut point, first): (Vec<f64>, &FittedNormal),
    survey: &Survey,
    probe: &mut Probe<'_>,
) -> Result<Option<Curve>> {
    let value = |x: &[f64]| weighted_sum(driver, x);
    let (moved, at, range) = (driver[0].0, value(&point), probe.range(value));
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
    let first = Knot { at, row: first.row.clone(), log_density: first.log_mass, error: 0.0 };
    Ok(Curve::follow(first, (range, spread), &mut knot)?.filter(|curve| {
        let [low, high] = curve.bulk(BULK);
        !lopsided.iter().any(|at| (low..=high).contains(at))
    }))
}

/// Whether the `rows` along a driver are far from linear at either end of its bulk.
pub(super) fn is_material(
    fit: &BlockFit,
    driver: &Driver,
    ([low, high], rows): ([f64; 2], &Spline),
    point: &[f64],
    survey: &Survey,
    probe: &Probe<'_>,
) -> bool {
    let value = |x: &[f64]| weighted_sum(driver, x);
    let ([least, most], [mean, _]) = (probe.range(value), probe.moments(value));
    let [low, high] = [low.min(least), high.max(most)];
    let is_held = is_held(driver[0].0, &fit.layout, survey);
    let margin = if is_held { HELD_MARGIN * (high - low) } else { 0.0 };
    [low - margin, high + margin].into_iter().any(|at| {
        let [own, linear] = &rivals(fit, rows, mean, at);
        fit.distance(own, linear, point).max(fit.distance(linear, own, point)) > MATERIAL
    })
}

/// The row `at` a place, and that of its rival: the tangent at the `mean`, which a metric could match.
fn rivals(fit: &BlockFit, rows: &Spline, mean: f64, at: f64) -> [Vec<f64>; 2] {
    let [mut own, mut linear] = [(); 2].map(|()| vec![0.0; fit.layout.width()]);
    let mut rates = vec![0.0; fit.layout.len()];
    rows.locate(at).read::<0>(&mut own);
    rows.locate(mean).read::<0>(&mut linear);
    rows.locate(mean).read::<1>(&mut rates);
    add_scaled(&mut linear, at - mean, &rates);
    [own, linear]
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
    Ok(row.map(|row| ConditionalLayer::new(fit.layout, ConditionalTable::Constant(row))))
}
