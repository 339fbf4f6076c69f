//! Judges a claimed slope by secants of ever shorter length.

use crate::error::Result;

/// An error below this share of a slope's [unit](Bracket::unit) is not reported.
const TOLERANCE: f64 = 1e-4;

/// Each secant is this much shorter than the last. It is irregular, so that no period or rounding
/// grid fits every length.
const SHRINK: f64 = 3.713;

/// The secants span 45 orders of magnitude, unless rounding ends them sooner.
const MOST_SECANTS: usize = 80;

/// Enough factors of 8 to cross the range of `f64`.
const MOST_RESCALINGS: usize = 700;

/// Where the secants of three lengths, on both sides, put a slope.
#[derive(Clone, Copy)]
struct Bracket {
    slope: f64,
    /// How far they disagree, with what rounding could add.
    width: f64,
    /// The slope's size, or near a peak the size that it has around there.
    unit: f64,
}

impl Bracket {
    /// From the last three lengths `seen`, if each has a secant.
    fn new(seen: &[Vec<Secant>], height: f64, least_unit: f64) -> Option<Self> {
        let window = seen.last_chunk::<3>().filter(|window| !window.iter().any(Vec::is_empty))?;
        let slope_of = |secant: &Secant| secant.rise / secant.run;
        let slopes = window.iter().flatten().map(slope_of);
        let low = slopes.clone().fold(f64::INFINITY, f64::min);
        let high = slopes.clone().fold(f64::NEG_INFINITY, f64::max);
        let slope = window[2].iter().map(slope_of).sum::<f64>() / window[2].len() as f64;

        let mut rounding = 4.0 * f64::EPSILON * height.abs();
        if slopes.clone().any(|slope| slope == 0.0) {
            // A secant that does not rise may hide as much as the least rise that has been seen.
            let rises = seen.iter().flatten().map(|secant| secant.rise.abs());
            rounding += rises.filter(|&rise| rise > 0.0).reduce(f64::min).unwrap_or(0.0);
        }
        let width = high - low + rounding / window[2][0].run.abs();
        Some(Self { slope, width, unit: slope.abs().max(least_unit) })
    }

    fn allows(&self, claim: f64) -> bool {
        (claim - self.slope).abs() <= 2.0 * self.width + TOLERANCE * self.unit
    }

    fn is_within(&self, share: f64) -> bool {
        self.width <= share * self.unit
    }
}

pub(super) enum Finding {
    Fits,
    Differs { slope: f64, width: f64 },
    NoSecants,
}

struct Secant {
    run: f64,
    rise: f64,
    /// The slope that is claimed at its far end.
    claim: f64,
}

/// How far the claimed slopes, averaged by Simpson's rule, are from that of the secants either side.
fn mean_error(secants: &[Secant], claim: f64) -> f64 {
    let [left, right] = secants else { return f64::INFINITY };
    let mean = (left.claim + 4.0 * claim + right.claim) / 6.0;
    (mean - (right.rise - left.rise) / (right.run - left.run)).abs()
}

/// The log density along one coordinate.
pub(super) struct CoordinateLine<F> {
    /// Gives the log density and its claimed slope.
    pub at: F,
    pub origin: f64,
    pub height: f64,
}

impl<F: FnMut(f64) -> Result<(f64, f64)>> CoordinateLine<F> {
    /// The secants of about this length that end inside the support.
    fn secants(&mut self, length: f64) -> Result<Vec<Secant>> {
        let mut secants = Vec::new();
        for end in [self.origin - length, self.origin + length] {
            if end.is_finite() && end != self.origin {
                let (height, claim) = (self.at)(end)?;
                secants.push(Secant { run: end - self.origin, rise: height - self.height, claim });
            }
        }
        secants.retain(|secant| secant.rise.is_finite());
        Ok(secants)
    }

    /// A length over which the log density changes by up to `wanted`.
    fn scale(&mut self, wanted: f64) -> Result<f64> {
        let shortest = (256.0 * f64::EPSILON * self.origin.abs()).max(1e-290);
        let mut length = if self.origin == 0.0 { 1e-3 } else { 1e-3 * self.origin.abs() };
        length = length.max(shortest);
        let mut change_over = |length| -> Result<f64> {
            let rises = self.secants(length)?.into_iter().map(|secant| secant.rise.abs());
            Ok(rises.reduce(f64::max).unwrap_or(f64::INFINITY))
        };
        let mut change = change_over(length)?;
        let too_long = change > wanted;
        for _ in 0..MOST_RESCALINGS {
            if too_long {
                if change <= wanted || length <= shortest {
                    break;
                }
                length = (length / 8.0).max(shortest);
                change = change_over(length)?;
            } else {
                let next = change_over(8.0 * length)?;
                // A bounded log density, as of an angle, may never change by as much as is wanted.
                let levels_off = change > 1e-4 * wanted && next < 1.5 * change;
                if next > wanted || levels_off {
                    break;
                }
                (length, change) = (8.0 * length, next);
            }
        }
        Ok(length)
    }

    /// Shortens the secants until they confirm `claim`, or else judges it by their best bracket.
    pub fn judge(&mut self, claim: f64) -> Result<Finding> {
        let wanted = f64::max(1.0, 1e-8 * self.height.abs());
        let scale = self.scale(wanted)?;
        let (mut seen, mut best, mut noisy) = (Vec::new(), None::<(Bracket, usize)>, false);
        for length in std::iter::successors(Some(scale), |l| Some(l / SHRINK)).take(MOST_SECANTS) {
            seen.push(self.secants(length)?);
            let Some(bracket) = Bracket::new(&seen, self.height, wanted / (8.0 * scale)) else {
                continue;
            };
            // Short secants can show a ripple that the long ones missed.
            let overrules =
                |(best, _): (Bracket, _)| 10.0 * bracket.width < (claim - best.slope).abs();
            let decides = bracket.is_within(TOLERANCE) || best.is_some_and(overrules);
            if decides && bracket.allows(claim) {
                return Ok(Finding::Fits);
            }
            // Below the rounding of one term of a density, secants agree on the slope of the rest.
            // So once they have begun to scatter, shorter ones can confirm a claim but not refute it.
            noisy |= best.is_some_and(|(b, _)| b.is_within(0.1) && bracket.width > 4.0 * b.width);
            if !noisy && best.is_none_or(|(best, _)| bracket.width < best.width) {
                best = Some((bracket, seen.len()));
            }
        }
        let Some((best @ Bracket { slope, width, .. }, levels)) = best else {
            return Ok(Finding::NoSecants);
        };
        // A real error shows over longer secants too, where the density's rounding does not.
        let hides = |level: &Vec<Secant>| mean_error(level, claim) < (claim - slope).abs() / 4.0;
        let is_rounding = seen[..levels].windows(2).any(|pair| pair.iter().all(hides));
        let fits = best.allows(claim) || is_rounding;
        Ok(if fits { Finding::Fits } else { Finding::Differs { slope, width } })
    }
}
