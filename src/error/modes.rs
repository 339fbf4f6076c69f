//! What the errors of a search for modes say.

use std::fmt;

use super::words::ABRIDGED_LENGTH;

/// Why a climb found no mode, in [`Error::NoMode`](super::Error::NoMode).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModeFlaw {
    /// The density was still rising when the climb had to end.
    Rising,
    /// The climb ended against the edge of the support.
    Edge,
    /// The density does not fall in every direction, as on a ridge or a plateau.
    Flat,
    /// The density has no second derivative there, or one of zero.
    NotQuadratic,
}

impl fmt::Display for ModeFlaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rising => {
                "the density is still rising; it may have no maximum, as in a centred hierarchy"
            }
            Self::Edge => {
                "the support ends; declare the bound in `Constraints`, and include the Jacobian if \
                 the maximum lies on it"
            }
            Self::Flat => "the density is flat in some direction; a prior would give it a top",
            Self::NotQuadratic => {
                "no normal fits the density, which has a kink, a flat top, noise, or its maximum on \
                 a constraint's bound"
            }
        })
    }
}

/// Lists the first few modes, each with its weight and first few coordinates.
pub(super) fn listed(points: &[Vec<f64>], weights: &[f64]) -> String {
    const SHOWN: usize = 4;
    let mode = |(point, weight): (&Vec<f64>, &f64)| {
        let coordinates = point.iter().take(ABRIDGED_LENGTH).map(|x| format!("{x:.4e}"));
        let rounded: Vec<f64> = coordinates.filter_map(|text| text.parse().ok()).collect();
        let rest = if point.len() > ABRIDGED_LENGTH { " and so on" } else { "" };
        format!("about {:.1}% at {rounded:?}{rest}", 100.0 * weight)
    };
    let modes: Vec<String> = points.iter().zip(weights).take(SHOWN).map(mode).collect();
    modes.join("; ") + if points.len() > SHOWN { "; and others" } else { "" }
}
