//! Weighs the mass that scans of a target find beyond all its draws.

use ndarray::Axis;

use super::{Draws, Flaw, ParameterSummary};

/// The mass beyond the draws may change an estimate by this many of its standard errors. Chains that
/// miss a tail also visit its start too seldom, so their whole error is often twice as large.
const MOST_ERRORS: f64 = 1.0;

/// The tail probability whose error the tail ESS describes.
const TAIL: f64 = 0.05;

/// Scans judge only the parameters whose variance they cover at least this share as well as any other's.
/// The rest barely move, and one scan through an extreme point would pass for a tail of theirs.
const COVERED: f64 = 0.5;

/// A target's conditional distribution along a curve through one draw, from
/// [`Sampler::scan_tails`](crate::samplers::Sampler::scan_tails).
#[derive(Clone, Debug, PartialEq)]
pub struct TailScan<Point> {
    /// The same for scans that move the same parameters through different draws. Those are given
    /// together, and are averaged.
    pub direction: usize,
    /// Points on the curve with their probabilities, which sum to one.
    pub points: Vec<(Point, f64)>,
}

/// What scans in one direction find of one parameter, on average and in units of its sd.
#[derive(Default)]
struct Excess {
    /// The variance within a scan.
    covered: f64,
    /// The probability beyond the draws, and what that adds to the variance.
    mass: f64,
    squares: f64,
}

impl Draws {
    /// The parameter whose tail matters most, among those of which `scans` of the recorded numbers
    /// find too much beyond the draws.
    pub(crate) fn missed_tail(
        &self,
        parameters: &[ParameterSummary],
        scans: &[TailScan<Vec<f64>>],
    ) -> Option<Flaw> {
        if scans.is_empty() {
            return None;
        }
        let mut ranges = vec![[f64::INFINITY, f64::NEG_INFINITY]; parameters.len()];
        for row in self.values.lanes(Axis(2)) {
            for ([low, high], &x) in ranges.iter_mut().zip(row) {
                (*low, *high) = (low.min(x), high.max(x));
            }
        }
        let (mut worst, mut most) = (None, MOST_ERRORS);
        for alike in scans.chunk_by(|a, b| a.direction == b.direction) {
            let find = |(at, of)| Excess::of(alike, at, of, ranges[at]);
            let findings = Vec::from_iter(parameters.iter().enumerate().map(find));
            let best = findings.iter().map(|found| found.covered).fold(0.0, f64::max).min(1.0);
            for (found, of) in findings.iter().zip(parameters) {
                let errors = found.errors(of);
                if found.covered >= COVERED * best && errors > most {
                    let (parameter, mass) = (of.name.clone(), found.mass);
                    (most, worst) = (errors, Some(Flaw::MissedTail { parameter, mass, errors }));
                }
            }
        }
        worst
    }
}

impl Excess {
    fn of(
        scans: &[TailScan<Vec<f64>>],
        at: usize,
        of: &ParameterSummary,
        [low, high]: [f64; 2],
    ) -> Self {
        let (mut found, weight) = (Self::default(), 1.0 / scans.len() as f64);
        for scan in scans {
            let (mut mean, mut squares) = (0.0, 0.0);
            for (row, share) in scan.points.iter().filter(|(row, _)| row[at].is_finite()) {
                let z = (row[at] - of.mean) / of.sd;
                (mean, squares) = (mean + share * z, squares + share * z * z);
                if row[at] < low || row[at] > high {
                    found.mass += weight * share;
                    found.squares += weight * share * z * z;
                }
            }
            found.covered += weight * (squares - mean * mean);
        }
        found
    }

    /// Those of the sd, or of a tail probability if they are more.
    fn errors(&self, of: &ParameterSummary) -> f64 {
        let growth = (1.0 + self.squares).sqrt() - 1.0;
        let of_sd = of.mcse_sd.map_or(0.0, |error| growth * of.sd / error);
        let of_tail = self.mass * (of.ess().unwrap_or(0.0) / (TAIL * (1.0 - TAIL))).sqrt();
        of_tail.max(of_sd)
    }
}
