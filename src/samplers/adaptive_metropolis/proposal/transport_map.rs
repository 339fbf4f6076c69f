//! A triangular transport map, which straightens what a covariance cannot: skew, bends and funnels.
//!
//! It is a few layers, each of which changes one coordinate and has an exact inverse. They are
//! added greedily, for as long as the draws give clear evidence for another, so a target that is
//! near a normal gets none.

use ndarray::{Array2, ArrayView1, Axis};

use super::transport_layer::TransportLayer;

const MOST_LAYERS: usize = 60;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TransportMap(Vec<TransportLayer>);

impl TransportMap {
    /// Fits `points`, which have a row for each coordinate, with layers that each gain `price`.
    pub fn fit(points: Array2<f64>, price: f64) -> Self {
        let transport = Self::fit_layers(points.clone(), price, true);
        // Draws that have not been far down a funnel look skewed, and a fit that believed them would
        // keep the chains out of it.
        if transport.has_funnel() { Self::fit_layers(points, price, false) } else { transport }
    }

    fn fit_layers(mut points: Array2<f64>, price: f64, may_skew: bool) -> Self {
        let mut skewed_before = Vec::new();
        let dimension = points.nrows();
        let mut layers = Vec::new();
        while layers.len() < MOST_LAYERS.min(4 * dimension) {
            let ((i, j), skewed) = suspects(&points);
            let pairs = [(i, j), (j, i)].into_iter().filter(|_| i != j);
            let candidates = pairs
                .filter_map(|(moved, given)| TransportLayer::fit_pair(&points, moved, given))
                .chain(
                    (may_skew && !skewed_before.contains(&skewed))
                        .then(|| TransportLayer::fit_skew(&points, skewed))
                        .flatten(),
                );
            match candidates.max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((layer, gain)) if gain > price => {
                    layer.straighten_all(&mut points);
                    // A second skew would put back what the first held off.
                    skewed_before
                        .extend(matches!(layer, TransportLayer::Skew { .. }).then_some(skewed));
                    layers.push(layer);
                }
                _ => break,
            }
        }
        Self(layers)
    }

    /// The mean log likelihood that a layer must gain: more than the best of d² would by chance.
    /// `chain` has a row for each whitened point, in the order of drawing.
    pub fn price(chain: &Array2<f64>) -> f64 {
        // One minus the correlation of neighbours.
        let novelty = chain.diff(1, Axis(0)).pow2().sum() / (2.0 * chain.pow2().sum());
        let effective = chain.nrows() as f64 * novelty / (2.0 - novelty.min(1.0));
        (2.0 + (chain.ncols() as f64).ln()) / effective
    }

    pub fn has_funnel(&self) -> bool {
        self.0.iter().any(TransportLayer::is_funnel)
    }

    pub fn layers(&self) -> usize {
        self.0.len()
    }

    /// Takes a point towards the sphere. Returns the log Jacobian of the way back.
    pub fn straighten(&self, point: &mut [f64]) -> f64 {
        self.0.iter().map(|layer| layer.straighten(point)).sum()
    }

    /// The inverse of [`straighten`](Self::straighten). Returns its own log Jacobian.
    #[inline]
    pub fn bend(&self, point: &mut [f64]) -> f64 {
        self.0.iter().rev().map(|layer| layer.bend(point)).sum()
    }
}

/// The pair of coordinates, and the single one, with the largest third moment.
fn suspects(points: &Array2<f64>) -> ((usize, usize), usize) {
    let centred = |rows: Array2<f64>| {
        let means = rows.sum_axis(Axis(1)) / rows.ncols() as f64;
        rows - means.insert_axis(Axis(1))
    };
    let tamed = centred(points.clamp(-3.0, 3.0));
    let mut moments = tamed.dot(&centred(tamed.pow2()).t()).abs();
    let largest = |values: ArrayView1<'_, f64>| {
        (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
    };
    let skewed = largest(moments.diag());
    moments.diag_mut().fill(0.0);
    let pair = largest(moments.flatten().view());
    ((pair / points.nrows(), pair % points.nrows()), skewed)
}
