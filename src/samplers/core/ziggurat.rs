//! Standard normal draws, by the ziggurat of Marsaglia and Tsang (2000).
//!
//! A random walk spends most of its time here. Against `rand_distr`, four times as many layers
//! make the slow case four times as rare, and keeping that case out of line lets the generator
//! stay in registers.

use std::sync::LazyLock;

use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::ChainRng;

const LAYERS: usize = 1024;

/// Where the tail begins, and the area of each layer, for the layers to end at the curve's peak.
const TAIL: f64 = 4.038_849_846_109_505;
const AREA: f64 = 0.001_226_324_646_353_085_2;

/// The half width of each layer, from the bottom up. The lowest is widened by the tail's area.
type Widths = [f64; LAYERS + 1];

static WIDTHS: LazyLock<Widths> = LazyLock::new(|| {
    let mut widths = [0.0; LAYERS + 1];
    (widths[0], widths[1]) = (AREA / curve(TAIL), TAIL);
    for layer in 2..LAYERS {
        let below = widths[layer - 1];
        widths[layer] = (-2.0 * (curve(below) + AREA / below).ln()).sqrt();
    }
    widths
});

fn curve(x: f64) -> f64 {
    (-0.5 * x * x).exp()
}

/// Hands each of `items` to `with`, together with a standard normal draw.
#[inline(always)]
pub(crate) fn for_each<T>(
    items: impl IntoIterator<Item = T>,
    rng: &mut ChainRng,
    mut with: impl FnMut(T, f64),
) {
    let (widths, mut local) = (&*WIDTHS, rng.clone());
    for item in items {
        let (layer, mut x) = candidate(widths, &mut local);
        if x.abs() >= widths[layer + 1] {
            *rng = local;
            x = from_edge(layer, x, widths, rng);
            local = rng.clone();
        }
        with(item, x);
    }
    *rng = local;
}

/// One standard normal draw.
pub(crate) fn draw(rng: &mut ChainRng) -> f64 {
    let (layer, x) = candidate(&WIDTHS, rng);
    from_edge(layer, x, &WIDTHS, rng)
}

/// A layer from the lowest bits, and a place in it from the highest.
#[inline(always)]
fn candidate(widths: &Widths, rng: &mut ChainRng) -> (usize, f64) {
    let bits = rng.next_u64();
    let layer = bits as usize % LAYERS;
    let two_to_four = f64::from_bits(bits >> 12 | 2.0_f64.to_bits());
    (layer, (two_to_four - 3.0) * widths[layer])
}

/// Finishes a draw whose candidate may lie above the curve. Each try succeeds more than 99 times
/// in 100, or in the tail more than 9 in 10.
#[cold]
fn from_edge(mut layer: usize, mut x: f64, widths: &Widths, rng: &mut ChainRng) -> f64 {
    while x.abs() >= widths[layer + 1] {
        if layer == 0 {
            loop {
                let beyond = rng.sample::<f64, _>(Exp1) / TAIL;
                if 2.0 * rng.sample::<f64, _>(Exp1) > beyond * beyond {
                    return (TAIL + beyond).copysign(x);
                }
            }
        }
        if curve(widths[layer]) + rng.random::<f64>() * AREA / widths[layer] < curve(x) {
            break;
        }
        (layer, x) = candidate(widths, rng);
    }
    x
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, Normal};

    use super::*;

    #[test]
    fn the_layers_cover_the_curve_with_equal_areas() {
        let top = WIDTHS[LAYERS - 1];
        assert!((top * (1.0 - curve(top)) / AREA - 1.0).abs() < 1e-9);
        let tail = std::f64::consts::TAU.sqrt() * Normal::standard().sf(TAIL);
        assert!(((TAIL * curve(TAIL) + tail) / AREA - 1.0).abs() < 1e-9);
    }

    /// Each count is within 5.5 standard errors, so the 36 fail about twice in a million seeds.
    #[test]
    fn draws_are_normal_into_the_tails() {
        const DRAWS: usize = 30_000_000;
        let mut counts = [0_u32; 36];
        for_each(0..DRAWS, &mut ChainRng::new(1), |_, z| {
            counts[((4.0 * z + 18.0) as usize).min(35)] += 1;
        });
        let below = |bin: usize| match bin {
            0 => 0.0,
            36 => 1.0,
            _ => Normal::standard().cdf((bin as f64 - 18.0) / 4.0),
        };
        for (bin, count) in counts.into_iter().enumerate() {
            let expected = DRAWS as f64 * (below(bin + 1) - below(bin));
            assert!((f64::from(count) - expected).abs() < 5.5 * expected.sqrt(), "bin {bin}");
        }
    }

    /// The slow case is too rare for the counts above to see a fault in it.
    #[test]
    fn the_edge_of_a_layer_is_kept_as_often_as_it_is_under_the_curve() {
        let rng = &mut ChainRng::new(1);
        for layer in [1, 500, LAYERS - 1] {
            let (outer, inner) = (WIDTHS[layer], WIDTHS[layer + 1]);
            let x = 0.75 * outer + 0.25 * inner;
            let share = (curve(x) - curve(outer)) / (curve(inner) - curve(outer));
            let kept = (0..40_000).filter(|_| from_edge(layer, x, &WIDTHS, rng) == x).count();
            // Five standard errors, each at most 0.0025.
            assert!((kept as f64 / 40_000.0 - share).abs() < 0.0125);
        }
    }
}
