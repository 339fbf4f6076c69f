//! Reads a checkpoint of version 1. The format is frozen, and so is this file.
//!
//! Its body is a [`Preamble`] and a list of chains, in CBOR. A chain is its number, its state, its
//! generator and its tally. The states were the samplers' structs of that time, so they are read as
//! plain values, and only a point and its log density are taken from each.

use std::collections::BTreeMap;

use ciborium::Value;
use serde::Deserialize;

use super::{
    Body, Contents, EncodedPoint, Evidence, Header, RunSettings, StoredChain, Witness, bad, cbor,
};
use crate::draws::{Draws, Tally};
use crate::error::Result;
use crate::format::draws::DrawsRecord;
use crate::samplers::ChainRng;

/// What the migration asks of the run that resumes.
pub(crate) struct Resumer<'a> {
    pub starts: &'a [Witness],
    /// Whether the points themselves are recorded, and not quantities of them.
    pub records_points: bool,
    /// The point of a state that its sampler can still read, both in CBOR.
    pub point_of_state: &'a dyn Fn(&[u8]) -> Option<Vec<u8>>,
}

#[derive(Deserialize)]
struct Preamble {
    plan: StoredPlan,
    leg: Leg,
    draws: DrawsRecord<'static>,
}

#[derive(Deserialize)]
struct StoredPlan {
    chains: usize,
    only_chains: Option<std::ops::Range<usize>>,
    warmup: Option<usize>,
    thin: usize,
    /// A checksum.
    starts: u64,
}

#[derive(Deserialize)]
enum Leg {
    Round(serde::de::IgnoredAny),
    Draws(usize),
}

fn read_preamble(body: &mut Body<'_>) -> Result<(StoredPlan, Leg, Draws)> {
    let Preamble { plan, leg, draws } = body.decode()?;
    Ok((plan, leg, draws.into_draws().map_err(|error| bad(body.path, error))?))
}

pub(super) fn read_draws(body: &mut Body<'_>) -> Result<Draws> {
    read_preamble(body).map(|(_, _, draws)| draws)
}

pub(super) fn migrate(body: &mut Body<'_>, resumer: &Resumer<'_>) -> Result<Contents> {
    let (StoredPlan { chains, only_chains, warmup, thin, starts }, leg, draws) =
        read_preamble(body)?;
    let wanted = if let Leg::Draws(wanted) = leg { wanted } else { 0 };
    let states: Vec<(usize, Value, ChainRng, Tally)> = body.decode()?;
    let kept = draws.values.dim().1;
    // Thinning may just have dropped the draw at which a chain is.
    let is_at_last_draw = draws.thin == thin || kept == wanted;

    let (mut stored, mut evidence, mut template) = (Vec::new(), Evidence::default(), None);
    for ((number, state, generator, tally), rows) in
        states.into_iter().zip(draws.values.outer_iter())
    {
        // With no draws there is nothing to go on from, and no other model to mix with.
        let last = kept.checked_sub(1).map(|draw| rows.row(draw).to_vec());
        let found = last.and_then(|last| Some((point_of(&state, resumer)?, last)));
        let point = found.as_ref().and_then(|(point, _)| encoded(point));
        stored.push(StoredChain {
            number,
            point: point.clone(),
            generator,
            counts: (&tally).into(),
        });
        let Some(((value, last), point)) = found.zip(point) else { continue };

        // In a Gibbs sweep later updates have moved on, and the cached point may be only a part.
        let is_whole = |at| at == &value || are_as_long(at, &value);
        let cached =
            cached_density(&state).filter(|(at, _)| is_whole(at) && !is_near_a_bound(&state));
        evidence
            .start_densities
            .extend(cached.and_then(|(at, density)| Some((encoded(at)?, density))));
        if is_at_last_draw {
            template = Some(value)
                .filter(|at| resumer.records_points && floats(at).as_ref() == Some(&last));
            let values = last.into_iter().enumerate().collect();
            evidence.extremes.push(Witness { point, values, log_densities: None });
        }
    }
    evidence.extremes.extend(template.iter().flat_map(|template| extreme_draws(&draws, template)));

    let checksum =
        resumer.starts.iter().flat_map(|start| &start.values).fold(0, |sum: u64, (_, value)| {
            (sum.rotate_left(23) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
    let header = Header {
        settings: RunSettings { chains, only_chains, warmup, thin },
        starts: if checksum == starts { resumer.starts.to_vec() } else { Vec::new() },
        wanted,
        endings: Vec::new(),
        chains: stored,
        evidence,
    };
    Ok(Contents { header, draws, cache: Vec::new() })
}

fn encoded(point: &impl serde::Serialize) -> Option<EncodedPoint> {
    cbor::encode(point).ok().map(Into::into)
}

fn field<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    value.as_map()?.iter().find(|(key, _)| key.as_text() == Some(name)).map(|(_, field)| field)
}

fn element(value: &Value, index: usize) -> Option<&Value> {
    value.as_array()?.get(index)
}

/// The numbers of a float, or of a list of floats.
fn floats(value: &Value) -> Option<Vec<f64>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(Value::as_float).collect()
}

fn are_as_long(one: &Value, other: &Value) -> bool {
    floats(one).zip(floats(other)).is_some_and(|(one, other)| one.len() == other.len())
}

/// Whether a constrained point may be so near a bound that its rounding changes the Jacobian by 1e-9.
fn is_near_a_bound(state: &Value) -> bool {
    let [natural, free] = ["natural", "free"].map(|name| field(state, name).and_then(floats));
    let Some((natural, free)) = natural.zip(free) else {
        return cbor::children(state).any(is_near_a_bound);
    };
    let largest = natural.iter().fold(1.0, |most: f64, x| most.max(x.abs()));
    free.iter().any(|x| largest * x.abs().exp() > 1e7 && !natural.contains(x))
}

fn point_of(state: &Value, resumer: &Resumer<'_>) -> Option<Value> {
    let of_own_state = cbor::encode(state).ok().and_then(|bytes| (resumer.point_of_state)(&bytes));
    let known = || match state.as_array().map(Vec::as_slice) {
        // A Gibbs sweep, with a list of memories or that of `Gibbs::new`.
        Some([point, memory]) if memory.is_array() || field(memory, "slices").is_some() => {
            Some(point)
        }
        _ => field(state, "natural").or_else(|| Some(position(state)?.0)),
    };
    // The state is the caller's own, and one of ours inside it may be of only a part of the point.
    let start = || cbor::decode(&resumer.starts.first()?.point).ok();
    let wrapped = || {
        Some(cached_density(state)?.0)
            .filter(|at| start().is_some_and(|start| are_as_long(at, &start)))
    };
    of_own_state
        .and_then(|bytes| cbor::decode(&bytes).ok())
        .or_else(|| known().or_else(wrapped).cloned())
}

/// The first point and log density of one of our samplers, at any depth.
fn cached_density(state: &Value) -> Option<(&Value, f64)> {
    if let (Some(natural), Some(inner)) = (field(state, "natural"), field(state, "inner")) {
        let (free, log_density) = cached_density(inner)?;
        return (Some(free) == field(state, "free")).then_some((natural, log_density));
    }
    position(state).or_else(|| cbor::children(state).find_map(cached_density))
}

/// The point and the log density, if `state` is that of one of our samplers with a target.
fn position(state: &Value) -> Option<(&Value, f64)> {
    let (point, log_density) = if let Some(swapped) = field(state, "swapped") {
        let index = usize::from(swapped.as_bool()?);
        (element(field(state, "points")?, index)?, element(field(state, "log_densities")?, index)?)
    } else if field(state, "widths").or(field(state, "force")).is_some() {
        (field(state, "point")?, field(state, "log_density")?)
    } else if let Some(replicas) = field(state, "replicas") {
        let coldest = element(field(replicas, "at")?, 0)?;
        (field(coldest, "point")?, field(field(coldest, "heights")?, "target")?)
    } else {
        field(state, "tuner").or(field(state, "fit"))?;
        return position(field(state, "position").or(field(state, "site"))?);
    };
    Some((point, log_density.as_float()?))
}

/// The draws at which each parameter is least and greatest, where a draw is a point like `template`.
fn extreme_draws(draws: &Draws, template: &Value) -> Vec<Witness> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for (column, values) in draws.values.axis_iter(ndarray::Axis(2)).enumerate() {
        let by_value = |a: &(_, &f64), b: &(_, &f64)| a.1.total_cmp(b.1);
        let ends = [values.indexed_iter().min_by(by_value), values.indexed_iter().max_by(by_value)];
        for (place, &value) in ends.into_iter().flatten() {
            found.entry(place).or_default().push((column, value));
        }
    }
    let witness = |((chain, draw), values)| {
        let row = draws.values.index_axis(ndarray::Axis(0), chain).row(draw).to_vec();
        let point = if template.is_array() { encoded(&row) } else { encoded(&row[0]) };
        Some(Witness { point: point?, values, log_densities: None })
    };
    found.into_iter().filter_map(witness).collect()
}
