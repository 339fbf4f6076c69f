//! The mean and sd of each of many independent coordinates, by quadrature along all of them at once.
//!
//! Unlike a mode, these move smoothly where a heavy-tailed prior gives a group a second peak.

use super::probe::Probe;
use crate::error::Result;

/// The nodes on each side are at `SCALE` × sinh(`STRIDE` × k) standard deviations: from 0.5 to 8.
const NODES: u8 = 6;
const SCALE: f64 = 1.3;
const STRIDE: f64 = 0.42;

pub(super) struct MemberMoments {
    pub means: Vec<f64>,
    pub log_sds: Vec<f64>,
    /// Of all together.
    pub log_mass: f64,
}

/// Integrates outwards from `point`, where each of the `members` has about these `sds`. Each one's log
/// density is the integral of its own slope.
pub(super) fn measure(
    members: &[usize],
    sds: &[f64],
    point: &[f64],
    probe: &mut Probe<'_>,
) -> Result<Option<MemberMoments>> {
    let (mut moved, mut gradient) = (point.to_vec(), vec![0.0; point.len()]);
    let mut slopes_at = |score: f64| -> Result<Option<(f64, Vec<f64>)>> {
        let wanted = members.iter().copied().zip(sds.iter().copied());
        wanted.clone().for_each(|(i, sd)| moved[i] = point[i] + score * sd);
        let level = probe.gradient(&moved, wanted.clone(), &mut gradient)?;
        Ok(level.map(|level| (level, wanted.map(|(i, sd)| gradient[i] * sd).collect())))
    };
    let Some((height, central)) = slopes_at(0.0)? else { return Ok(None) };
    let mut sums = vec![[1.0, 0.0, 0.0]; members.len()];
    for side in [STRIDE, -STRIDE] {
        let (mut last, mut logs) = ((0.0, central.clone()), vec![0.0; members.len()]);
        for angle in (1..=NODES).map(|node| side * f64::from(node)) {
            let score = SCALE * angle.sinh();
            let Some((_, slopes)) = slopes_at(score)? else { return Ok(None) };
            for (place, (log, sums)) in logs.iter_mut().zip(&mut sums).enumerate() {
                *log += (score - last.0) * slopes[place].midpoint(last.1[place]);
                let weight = angle.cosh() * log.exp();
                *sums = [0, 1, 2].map(|power| sums[power] + weight * score.powi(power as i32));
            }
            last = (score, slopes);
        }
    }
    let mut found = MemberMoments { means: Vec::new(), log_sds: Vec::new(), log_mass: height };
    for ((&i, sd), [total, first, second]) in members.iter().zip(sds).zip(sums) {
        let mean = first / total;
        found.means.push(point[i] + mean * sd);
        found.log_sds.push(sd.ln() + 0.5 * (second / total - mean * mean).max(f64::EPSILON).ln());
        found.log_mass += (total * sd).ln();
    }
    Ok(found.log_mass.is_finite().then_some(found))
}
