//! Learns the layer for a block with several drivers, by moving one driver at a time.
//!
//! That is exact for a mixed model, whose precision has a term for each scale. Where drivers multiply
//! each other it is not, so the layer is checked with two drivers moved at once. If it fails and there
//! are no more, the block is tabulated over the plane of the two.

use super::block::BlockFit;
use super::conditional::{BULK, MOST_DRIVEN, follow, is_material};
use super::continuation::Curve;
use super::drivers::{Driver, Tangle};
use super::probe::Probe;
use super::survey::Survey;
use crate::error::Result;
use crate::linalg::envelope::Envelope;
use crate::linalg::spline::Spline;
use crate::linalg::vector::{add_scaled, dot};
use crate::samplers::transport::map::{
    BlockLayout, ConditionalLayer, ConditionalTable, JointLayer, Layer,
};
use crate::support::memory;

/// The most multiplications, and so many more a coordinate, that factoring the block may take at
/// each point. That is a dense block of 60, or 15 crossed levels with any number of others.
const MOST_WORK: usize = 36_000;
const MOST_WORK_A_COORDINATE: usize = 120;

/// The check moves each driver to its last knots whose log density has fallen less than this.
const CORNER: f64 = 4.0;

/// The layer may then be off by this share of the tolerance of a prediction. Mixed models were off by
/// under 0.001, and a volatility model by over 1.5.
const MOST_MISS: f64 = 0.5;

/// The most values and gradients that a table over two drivers may be expected to take, and the most
/// parameters at each of its knots. With 400 knots those take 64 MB.
const MOST_FOR_A_SURFACE: usize = 30_000;
const WIDEST_SURFACE: usize = 10_000;

/// The block's normal along one driver, with the others held still.
struct Section {
    driver: usize,
    rows: Spline,
    bulk: [f64; 2],
    /// Where the check puts the driver.
    ends: [f64; 2],
    /// The values and gradients that it took.
    cost: usize,
}

pub(super) fn learn(
    Tangle { drivers, block }: &Tangle,
    survey: &Survey,
    probe: &mut Probe<'_>,
) -> Result<Option<Layer>> {
    let mut point = probe.base().clone();
    drivers.iter().for_each(|&k| point[k] = probe.moments(|x| x[k])[0]);
    let Some(fit) = BlockFit::new(block, &Driver::new(), survey, &point, MOST_DRIVEN) else {
        return Ok(None);
    };
    // Independent groups that are not normal seem to be driven by their mean too. The neck must be
    // centred on that exactly, as a regression is and a table is not.
    if !fit.is_normal && fit.layout.envelope.entries() == 0 {
        return Ok(None);
    }
    if work(&fit.layout.envelope) > MOST_WORK + MOST_WORK_A_COORDINATE * block.len() {
        return Ok(None);
    }
    let bytes = drivers.len() as f64 * Curve::most_bytes(fit.layout.width());
    memory::check("learning coordinates", bytes)?;
    let guess = fit.first_guess(survey, &point);
    let Some(first) = fit.fit(probe, &mut point, &guess, f64::INFINITY)? else { return Ok(None) };

    let (mut sections, mut matters) = (Vec::new(), false);
    for &k in drivers {
        let (driver, before) = (vec![(k, 1.0)], probe.questions);
        let Some(curve) = follow(&fit, &driver, (point.clone(), &first), survey, probe)? else {
            return Ok(None);
        };
        let (bulk, ends, rows) = (curve.bulk(BULK), curve.bulk(CORNER), curve.into_spline());
        matters |= is_material(&fit, &driver, (bulk, &rows), &point, survey, probe);
        sections.push(Section { driver: k, rows, bulk, ends, cost: probe.questions - before });
    }
    if !matters {
        return Ok(None);
    }
    if let Some(layer) = summed(&fit.layout, &first.row, &sections)
        && holds_at_corners(&layer, &sections, &fit, &point, probe)?
    {
        return Ok(Some(Layer::Joint(layer.into())));
    }
    let [along, across] = &sections[..] else { return Ok(None) };
    let table = surface(&fit, [along, across], point, survey, probe)?;
    Ok(table.map(|table| Layer::Conditional(ConditionalLayer::new(fit.layout, table).into())))
}

/// Follows the block `along` one driver from each knot `across` the other. Only outside the bulk may such
/// a curve be lost.
fn surface(
    fit: &BlockFit,
    [along, across]: [&Section; 2],
    mut point: Vec<f64>,
    survey: &Survey,
    probe: &mut Probe<'_>,
) -> Result<Option<ConditionalTable>> {
    let count = across.rows.knots().len();
    if count * along.cost > MOST_FOR_A_SURFACE || fit.layout.width() > WIDEST_SURFACE {
        return Ok(None);
    }
    memory::check(
        "learning coordinates",
        (count * 16 * along.rows.knots().len()) as f64 * fit.layout.width() as f64,
    )?;
    let (driver, mut knots, mut curves) = (vec![(along.driver, 1.0)], Vec::new(), Vec::new());
    for (&at, row) in across.rows.knots().iter().zip(across.rows.values()) {
        point[across.driver] = at;
        let curve = match fit.fit(probe, &mut point, row, f64::INFINITY)? {
            Some(first) => follow(fit, &driver, (point.clone(), &first), survey, probe)?,
            None => None,
        };
        if let Some(curve) = curve {
            knots.push(at);
            curves.push(curve.into_spline());
        } else if (across.bulk[0]..=across.bulk[1]).contains(&at) {
            return Ok(None);
        }
    }
    let unit = |own: usize| (0..curves.len()).map(|other| f64::from(own == other)).collect();
    let units = (0..curves.len()).map(unit).collect();
    Ok((curves.len() > 1).then(|| ConditionalTable::Surface {
        drivers: [along.driver, across.driver],
        curves,
        weights: Spline::through(knots, units),
    }))
}

/// The layer whose natural parameters are right along the `sections`, which cross at the `central` row.
fn summed(layout: &BlockLayout, central: &[f64], sections: &[Section]) -> Option<JointLayer> {
    let [origin, log_sds, lower, _] = layout.split(central);
    let natural = |row: &[f64]| natural_parameters(layout, row, origin);
    let central = natural(central);
    let (units, mut constant, mut terms) = (units(layout, &central), central.clone(), Vec::new());
    for Section { driver, rows, .. } in sections {
        let naturals = rows.values().iter().map(|row| natural(row)).collect();
        let (anchor, term) = term(rows.knots().to_vec(), naturals, &units, layout.len())?;
        add_scaled(&mut constant, 1.0, &anchor);
        add_scaled(&mut constant, -1.0, &central);
        terms.push((*driver, term));
    }
    let pivots = log_sds.iter().map(|log_sd| (-2.0 * log_sd).exp());
    Some(JointLayer {
        coordinates: layout.coordinates.clone(),
        envelope: layout.envelope.clone(),
        origin: origin.to_vec(),
        constant,
        terms,
        fallback: origin.iter().map(|_| 0.0).chain(pivots).chain(lower.iter().copied()).collect(),
    })
}

/// Whether the layer is right with each pair of drivers at each pair of their ends.
fn holds_at_corners(
    layer: &JointLayer,
    sections: &[Section],
    fit: &BlockFit,
    point: &[f64],
    probe: &mut Probe<'_>,
) -> Result<bool> {
    for pair in (0..sections.len()).flat_map(|a| (0..a).map(move |b| [a, b])) {
        for sides in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            let mut corner = point.to_vec();
            for (term, side) in pair.into_iter().zip(sides) {
                corner[sections[term].driver] = sections[term].ends[side];
            }
            let predicted = layer.normal(&corner);
            let found = fit.fit(probe, &mut corner, &predicted, 0.0)?;
            let miss = found.map(|found| fit.distance(&predicted, &found.row, &corner));
            if miss.is_none_or(|miss| miss > MOST_MISS * fit.tolerance()) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Splits the natural parameters along a driver into those at the end where the block is widest, and
/// the rest. That is tabulated as the logarithm of its size and a direction: for a scale, a straight
/// line and a constant, which hold far beyond the knots.
fn term(
    mut knots: Vec<f64>,
    mut rows: Vec<Vec<f64>>,
    units: &[f64],
    length: usize,
) -> Option<(Vec<f64>, Spline)> {
    let trace = |row: &[f64]| dot(&row[length..2 * length], &units[length..2 * length]);
    let is_first = trace(&rows[0]) < trace(&rows[rows.len() - 1]);
    let end = if is_first { 0 } else { rows.len() - 1 };
    let (_, anchor) = (knots.remove(end), rows.remove(end));
    // A size that never falls keeps the direction steady where the rest returns to 0.
    let (mut size, count) = (f64::MIN_POSITIVE, rows.len());
    for step in 0..count {
        let row = &mut rows[if is_first { step } else { count - 1 - step }];
        add_scaled(row, -1.0, &anchor);
        size = size.max(row.iter().zip(units).fold(0.0, |norm, (x, unit)| (x * unit).hypot(norm)));
        *row = std::iter::once(size.ln()).chain(row.iter().map(|x| x / size)).collect();
    }
    (count > 1).then(|| (anchor, Spline::through(knots, rows)))
}

/// The pull Q(m − `origin`) and the precision Q of a fitted normal.
fn natural_parameters(layout: &BlockLayout, row: &[f64], origin: &[f64]) -> Vec<f64> {
    let ([means, log_sds, lower, _], envelope) = (layout.split(row), &layout.envelope);
    let pivots: Vec<f64> = log_sds.iter().map(|log_sd| (-2.0 * log_sd).exp()).collect();
    let mut scaled: Vec<f64> = means.iter().zip(origin).map(|(mean, from)| mean - from).collect();
    envelope.multiply_transposed(lower, &mut scaled);
    scaled.iter_mut().zip(&pivots).for_each(|(scaled, pivot)| *scaled *= pivot);
    let (mut pulls, mut diagonal, mut entries) = (scaled.clone(), pivots.clone(), Vec::new());
    for (i, places, columns) in envelope.rows() {
        let own = &lower[places];
        let undivided: Vec<f64> =
            own.iter().zip(&pivots[columns.clone()]).map(|(l, pivot)| l * pivot).collect();
        pulls[i] += dot(own, &scaled[columns.clone()]);
        diagonal[i] += dot(own, &undivided);
        for (done, j) in columns.enumerate() {
            let (shared, end) = (done.min(envelope.width(j)), envelope.place(j, j));
            let earlier = dot(&undivided[done - shared..done], &lower[end - shared..end]);
            entries.push(undivided[done] + earlier);
        }
    }
    [pulls, diagonal, entries].concat()
}

/// What puts each natural parameter in conditional standard deviations of the `central` normal.
fn units(layout: &BlockLayout, central: &[f64]) -> Vec<f64> {
    let sds: &Vec<f64> = &layout.split(central)[1].iter().map(|q| q.sqrt().recip()).collect();
    let lower = layout.envelope.rows().flat_map(|(i, _, all)| all.map(move |j| sds[i] * sds[j]));
    sds.iter().copied().chain(sds.iter().map(|sd| sd * sd)).chain(lower).collect()
}

/// The multiplications of a factoring.
fn work(envelope: &Envelope) -> usize {
    let entries = envelope.rows().flat_map(|(_, _, columns)| columns.enumerate());
    entries.map(|(done, column)| 1 + done.min(envelope.width(column))).sum()
}
