//! Learns a transport map from probes of the density.
//!
//! The pilot says only where to look and on what scale. The map itself has no sampling noise, and
//! holds in necks and tails that no chain has entered. Unless a comment says otherwise, the constants
//! in this folder were chosen by hand on the hard targets of the tests.

mod block;
mod conditional;
mod continuation;
mod drivers;
mod grid;
mod joint;
mod marginal;
mod moments;
mod probe;
mod survey;
mod walls;

use self::drivers::Peeling;
use self::probe::Probe;
use self::survey::Survey;
use super::map::{Layer, TransportMap};
use crate::error::Result;
use crate::samplers::core::{AnyDensity, Metric, Report};

/// No further layer is tried after this many values and gradients, and so many more a coordinate.
const BUDGET: usize = 5_000;
const BUDGET_A_COORDINATE: usize = 100;

/// A coordinate is tried for a marginal layer if its dependence on the others is under the first of
/// these, and its nonlinearity over the second.
const WEAKLY_DEPENDENT: f64 = 0.4;
const NOT_NORMAL: f64 = 0.2;

/// At a symmetric mode no nonlinearity shows, so one whose dependence is under the first of these is
/// also tried if its spread is over so many conditional standard deviations.
const INDEPENDENT: f64 = 0.1;
const WIDER: f64 = 2.0;

/// Up to this dimension the kernels' own dense metrics learn correlations as cheaply.
const LARGE: usize = 100;

/// Where warm-up has settled, a map is learnt only for a driver of this nonlinearity. A log scale has 0.25
/// if its variance is four errors above 0, and its tail then has 1e-4 of the mass. This is half of that,
/// since a survey sees only one point.
const MAY_HAVE_A_NECK: f64 = 0.125;

/// What is known before a lesson.
#[derive(Clone, Copy)]
pub(crate) struct Brief {
    pub has_gradient: bool,
    /// Walls are not trusted once support has been found behind one.
    pub trusts_walls: bool,
    /// Whether warm-up has settled with no map.
    pub seems_easy: bool,
}

/// The evaluations of the survey with which every lesson begins: two gradients a coordinate.
pub(crate) fn survey_cost(dimension: usize, has_gradient: bool) -> u64 {
    2 * (dimension as u64).pow(if has_gradient { 1 } else { 2 })
}

/// Returns the map, and a typical point in its coordinates. The `pilot` is in the order of its log
/// densities.
pub(crate) fn learn(
    density: &AnyDensity<'_>,
    Brief { has_gradient, trusts_walls, seems_easy }: Brief,
    pilot: Vec<Vec<f64>>,
    report: &mut Report,
) -> Result<(TransportMap, Vec<f64>)> {
    let mut probe = Probe::new(density, has_gradient, pilot, report);
    let may_have_a_neck = |survey: &Survey| {
        Peeling::new(survey.columns.len()).has_driver_beyond(MAY_HAVE_A_NECK, survey)
    };
    let mut survey = if seems_easy { Survey::new(&mut probe)? } else { None };
    if seems_easy && !survey.as_ref().is_some_and(may_have_a_neck) {
        return Ok((TransportMap::default(), probe.base().clone()));
    }
    let walled = if trusts_walls { walls::learn(&mut probe)? } else { Vec::new() };
    if survey.is_none() || !probe.map.is_identity() {
        survey = Survey::new(&mut probe)?;
    }
    if let Some(survey) = survey {
        standardise(survey, walled, &mut probe)?;
    }
    let base = probe.base().clone();
    Ok((probe.map, base))
}

/// The `skewed` coordinates are known to be far from normal.
fn standardise(mut survey: Survey, mut skewed: Vec<usize>, probe: &mut Probe<'_>) -> Result<()> {
    let dimension = survey.columns.len();
    let (mut peeling, mut is_driver) = (Peeling::new(dimension), vec![false; dimension]);
    if let Some(tangle) = peeling.tangle(&survey)
        && let Some(layer) = joint::learn(&tangle, &survey, probe)?
    {
        probe.push(layer);
        peeling.peel(&tangle);
        survey.remove(&tangle.block);
        skewed.extend(&tangle.drivers);
        tangle.drivers.iter().for_each(|&k| is_driver[k] = true);
        if !survey.renew(probe, tangle.drivers)? {
            return Ok(());
        }
    }
    let budget = probe.questions + BUDGET + BUDGET_A_COORDINATE * dimension;
    while probe.questions < budget
        && let Some((driver, block)) = peeling.next(&survey, probe)?
    {
        let mut changed: Vec<usize> = driver.iter().map(|&(i, _)| i).collect();
        let Some(layer) = conditional::driven(&block, driver, &survey, probe)? else {
            continue;
        };
        changed.iter().for_each(|&k| is_driver[k] = true);
        skewed.extend(&changed);
        changed.extend(layer.layout.regressors.iter().map(|&(i, _)| i));
        probe.push(Layer::Conditional(layer.into()));
        survey.remove(&block);
        changed.retain(|&i| !survey.is_standard[i]);
        if !survey.renew(probe, changed)? {
            return Ok(());
        }
    }

    let (drivers, before) = (grid::choose(&survey, &is_driver), probe.questions);
    if drivers.len() > 1
        && let Some(layer) = grid::learn(&drivers, &survey, probe)?
    {
        probe.push(Layer::Grid(layer));
        survey.remove(&drivers);
    }

    // The grid has a budget of its own.
    let budget = budget + (probe.questions - before);
    let seems_skewed = |&i: &usize| {
        survey.dependence(i) < WEAKLY_DEPENDENT && survey.nonlinearity(i) > NOT_NORMAL
            || survey.dependence(i) < INDEPENDENT
                && survey.spreads[i] > WIDER * survey.columns[i].sd
    };
    skewed.extend((0..dimension).filter(|&i| !peeling.is_peeled[i]).filter(seems_skewed));
    let mut is_tried = survey.is_standard.clone();
    for i in skewed {
        if probe.questions < budget
            && !std::mem::replace(&mut is_tried[i], true)
            && let Some(layer) = marginal::learn(i, survey.columns[i].sd, is_driver[i], probe)?
        {
            probe.push(Layer::Marginal(layer));
            survey.remove(&[i]);
        }
    }

    let rest: Vec<usize> = (0..dimension).filter(|&i| !survey.is_standard[i]).collect();
    // Far from a normal, the Hessian at one point is worse than a metric that is fitted to draws.
    let is_normal = 2 * rest.iter().filter(|&&i| survey.is_normal(i)).count() > rest.len();
    if rest.len() > if is_normal || !probe.has_gradient { LARGE } else { Metric::DENSE_LIMIT }
        && rest.iter().any(|&i| survey.dependence(i) > INDEPENDENT)
        && let Some(layer) = conditional::constant(&rest, &survey, probe)?
    {
        probe.push(Layer::Conditional(layer.into()));
    }
    Ok(())
}
