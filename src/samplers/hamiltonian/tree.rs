//! The no-U-turn transition, without recursion or allocation.

use std::mem::swap;

use rand::RngExt;

use super::leapfrog::{Dynamics, Flight, Leap, Particle, Site};
use crate::error::Result;
use crate::linalg::vector::{add_scaled, dot, vectorised};
use crate::samplers::ChainRng;
use crate::samplers::adapt::acceptance;
use crate::samplers::report::passes;
use crate::target::GradientDensity;

/// The momenta of a stretch of path: at its two ends, and their sum along it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Span {
    first: Vec<f64>,
    last: Vec<f64>,
    sum: Vec<f64>,
}

impl Span {
    fn begin(&mut self, momentum: &[f64]) {
        for part in [&mut self.first, &mut self.last, &mut self.sum] {
            part.copy_from_slice(momentum);
        }
    }

    /// Takes in the `next` stretch, and returns whether the whole has turned back.
    ///
    /// Each half is also tried with the nearest point of the other. Without that, a path on a
    /// normal can pass a whole turn unnoticed and double to the limit.
    fn join(&mut self, next: &mut Self, are_single_points: bool) -> bool {
        vectorised(
            #[inline(always)]
            || {
                let across = !are_single_points
                    && (turns(&self.sum, &next.first, &self.first)
                        || turns(&next.sum, &self.last, &next.last));
                add_scaled(&mut self.sum, 1.0, &next.sum);
                swap(&mut self.last, &mut next.last);
                across || dot(&self.sum, &self.first).min(dot(&self.sum, &self.last)) <= 0.0
            },
        )
    }
}

/// Whether a stretch with this `sum` and `far` end has turned back once `added` is at its near end.
#[inline(always)]
fn turns(sum: &[f64], added: &[f64], far: &[f64]) -> bool {
    dot(sum, far) + dot(added, far) <= 0.0 || dot(sum, added) + dot(added, added) <= 0.0
}

/// The buffers of a path that doubles.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Tree {
    /// The end that is being extended, then the other.
    ends: [Particle; 2],
    /// The point chosen from the newest half.
    candidate: Site,
    /// The old path, then the finished parts of the new half, from the longest down.
    spans: Vec<Span>,
}

impl Tree {
    pub fn new(site: &Site, max_depth: usize) -> Self {
        let zeros = || vec![0.0; site.point.len()];
        let span = Span { first: zeros(), last: zeros(), sum: zeros() };
        let ends = [Particle::at(site), Particle::at(site)];
        Self { ends, candidate: site.clone(), spans: vec![span; max_depth + 1] }
    }

    /// A particle for other kinds of transition to use.
    pub fn spare(&mut self) -> &mut Particle {
        &mut self.ends[0]
    }

    /// Doubles a path through `site` until it turns back, and moves to a point of it, chosen by
    /// density and in favour of the later halves.
    pub fn transition<T: GradientDensity>(
        &mut self,
        site: &mut Site,
        mut leap: Leap,
        max_depth: usize,
        dynamics: &mut Dynamics<'_, T>,
        rng: &mut ChainRng,
    ) -> Result<Flight> {
        let [near, far] = &mut self.ends;
        let mut flight = near.launch(site, rng);
        far.site.copy_from(site);
        far.momentum.copy_from_slice(&near.momentum);
        self.spans[0].begin(&near.momentum);

        let (mut old, mut has_moved) = (Weight::of(0.0), false);
        while flight.depth < max_depth {
            if rng.random() {
                self.ends.swap(0, 1);
                let Span { first, last, .. } = &mut self.spans[0];
                swap(first, last);
                leap = leap.reversed();
            }
            let Some(new) = self.double(leap, &mut flight, dynamics, rng)? else { break };
            flight.depth += 1;
            let log_new = new.ln();
            if passes(log_new - old.ln(), rng) {
                swap(site, &mut self.candidate);
                has_moved = true;
            }
            old.add(log_new);
            if self.join(0, flight.depth == 1) {
                break;
            }
        }
        dynamics.report.count_proposal(has_moved);
        flight.acceptance /= flight.steps as f64;
        Ok(flight)
    }

    /// Builds a new half and returns its weight, unless it halts or turns back within itself.
    fn double<T: GradientDensity>(
        &mut self,
        leap: Leap,
        flight: &mut Flight,
        dynamics: &mut Dynamics<'_, T>,
        rng: &mut ChainRng,
    ) -> Result<Option<Weight>> {
        let (mut weight, mut top) = (None::<Weight>, 0);
        for leaf in 0..1_usize << flight.depth {
            let log_ratio = self.ends[0].leap(leap, flight, dynamics)?;
            if flight.halt.is_some() {
                return Ok(None);
            }
            flight.acceptance += acceptance(log_ratio);
            let is_chosen = match &mut weight {
                Some(weight) => rng.random::<f64>() < weight.add(log_ratio),
                None => weight.replace(Weight::of(log_ratio)).is_none(),
            };
            if is_chosen {
                self.candidate.copy_from(&self.ends[0].site);
            }
            top += 1;
            self.spans[top].begin(&self.ends[0].momentum);
            for level in 0..leaf.trailing_ones() {
                top -= 1;
                if self.join(top, level == 0) {
                    return Ok(None);
                }
            }
        }
        Ok(weight)
    }

    fn join(&mut self, index: usize, are_single_points: bool) -> bool {
        let (earlier, later) = self.spans.split_at_mut(index + 1);
        earlier[index].join(&mut later[0], are_single_points)
    }
}

/// A sum of exponentials, in units of the largest.
#[derive(Clone, Copy)]
struct Weight {
    largest: f64,
    multiple: f64,
}

impl Weight {
    fn of(log: f64) -> Self {
        Self { largest: log, multiple: 1.0 }
    }

    /// Adds a term, and returns its share of the new sum.
    #[inline]
    fn add(&mut self, log: f64) -> f64 {
        let lesser = (-(log - self.largest).abs()).exp();
        let (old, new) = if log > self.largest { (lesser, 1.0) } else { (1.0, lesser) };
        *self = Self { largest: self.largest.max(log), multiple: self.multiple * old + new };
        new / self.multiple
    }

    #[inline]
    fn ln(self) -> f64 {
        self.largest + self.multiple.ln()
    }
}
