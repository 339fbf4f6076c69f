//! The no-U-turn transition, without recursion or allocation.

use std::mem::swap;

use rand::RngExt;

use super::leapfrog::{EvaluatedPoint, Integrator, LeapfrogStep, PhasePoint, Trajectory};
use crate::error::Result;
use crate::linalg::vector::{add_scaled, dot, vectorised};
use crate::samplers::adapt::acceptance;
use crate::samplers::core::{ChainRng, passes};
use crate::target::GradientDensity;

/// The momenta of a stretch of path: at its two ends, and their sum along it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct MomentumSpan {
    first: Vec<f64>,
    last: Vec<f64>,
    sum: Vec<f64>,
}

impl MomentumSpan {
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
pub(super) struct NutsTree {
    /// The end that is being extended, then the other.
    ends: [PhasePoint; 2],
    /// The point chosen from the newest half.
    candidate: EvaluatedPoint,
    /// The old path, then the finished parts of the new half, from the longest down.
    spans: Vec<MomentumSpan>,
}

impl NutsTree {
    pub fn new(position: &EvaluatedPoint, max_depth: usize) -> Self {
        let zeros = || vec![0.0; position.point.len()];
        let span = MomentumSpan { first: zeros(), last: zeros(), sum: zeros() };
        let ends = [PhasePoint::at(position), PhasePoint::at(position)];
        Self { ends, candidate: position.clone(), spans: vec![span; max_depth + 1] }
    }

    /// A phase point for other kinds of transition to use.
    pub fn spare(&mut self) -> &mut PhasePoint {
        &mut self.ends[0]
    }

    /// Doubles a path through `position` until it turns back, and moves to a point of it, chosen by
    /// density and in favour of the later halves.
    pub fn transition<T: GradientDensity>(
        &mut self,
        position: &mut EvaluatedPoint,
        mut step: LeapfrogStep,
        max_depth: usize,
        integrator: &mut Integrator<'_, T>,
        rng: &mut ChainRng,
    ) -> Result<Trajectory> {
        let [near, far] = &mut self.ends;
        let mut trajectory = near.launch(position, rng);
        far.copy_from(near);
        self.spans[0].begin(&near.momentum);

        let (mut old, mut has_moved) = (LogSumExp::of(0.0), false);
        while trajectory.depth < max_depth {
            if rng.random() {
                self.ends.swap(0, 1);
                let MomentumSpan { first, last, .. } = &mut self.spans[0];
                swap(first, last);
                step = step.reversed();
            }
            let Some(new) = self.double(step, &mut trajectory, integrator, rng)? else { break };
            trajectory.depth += 1;
            let log_new = new.ln();
            if passes(log_new - old.ln(), rng) {
                swap(position, &mut self.candidate);
                has_moved = true;
            }
            old.add(log_new);
            if self.join(0, trajectory.depth == 1) {
                break;
            }
        }
        integrator.dynamics.report.count_proposal(has_moved);
        trajectory.acceptance /= trajectory.steps as f64;
        Ok(trajectory)
    }

    /// Builds a new half and returns its weight, unless it halts or turns back within itself.
    fn double<T: GradientDensity>(
        &mut self,
        step: LeapfrogStep,
        trajectory: &mut Trajectory,
        integrator: &mut Integrator<'_, T>,
        rng: &mut ChainRng,
    ) -> Result<Option<LogSumExp>> {
        let (mut weight, mut top) = (None::<LogSumExp>, 0);
        for leaf in 0..1_usize << trajectory.depth {
            let log_ratio = self.ends[0].leapfrog(step, trajectory, integrator)?;
            if trajectory.halt.is_some() {
                return Ok(None);
            }
            trajectory.acceptance += acceptance(log_ratio);
            let is_chosen = match &mut weight {
                Some(weight) => rng.random::<f64>() < weight.add(log_ratio),
                None => weight.replace(LogSumExp::of(log_ratio)).is_none(),
            };
            if is_chosen {
                self.candidate.copy_from(&self.ends[0].position);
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
struct LogSumExp {
    largest: f64,
    multiple: f64,
}

impl LogSumExp {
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

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::samplers::core::{Metric, Report, ziggurat};
    use crate::samplers::hamiltonian::leapfrog::{Dynamics, Halt};

    const STEP: f64 = 0.3;

    /// One transition from the origin: what it did, the points it evaluated, and where it ended.
    /// `target` is also told how many points came before, the origin included.
    fn transition(
        target: impl Fn(usize, &[f64], &mut [f64]) -> f64,
        max_depth: usize,
        seed: u64,
    ) -> (Trajectory, Vec<Vec<f64>>, usize) {
        let visited = RefCell::new(vec![vec![0.0; 2]]);
        let target = &|x: &[f64], gradient: &mut [f64]| {
            visited.borrow_mut().push(x.to_vec());
            target(visited.borrow().len() - 1, x, gradient)
        };
        let mut position = EvaluatedPoint::unevaluated(vec![0.0; 2]);
        position.log_density = 0.0;
        let (metric, report) = (&Metric::Identity, &mut Report::default());
        let dynamics = Dynamics { target, metric, report };
        let (integrator, rng) =
            (&mut Integrator { dynamics, spare: None }, &mut ChainRng::new(seed));
        let (mut tree, step) = (NutsTree::new(&position, max_depth), LeapfrogStep::plain(STEP));
        let trajectory = tree.transition(&mut position, step, max_depth, integrator, rng).unwrap();
        let visited = visited.take();
        let end = visited.iter().position(|point| *point == position.point).unwrap();
        (trajectory, visited, end)
    }

    fn first_momentum(seed: u64) -> [f64; 2] {
        let rng = &mut ChainRng::new(seed);
        [(); 2].map(|()| ziggurat::draw(rng))
    }

    #[test]
    fn a_straight_path_doubles_at_either_end_up_to_the_greatest_depth() {
        let mut backwards = 0;
        for (depth, seed) in (1..=6).zip(1..) {
            let (trajectory, visited, _) = transition(|_, _, _| 0.0, depth, seed);
            assert_eq!((trajectory.depth, trajectory.steps), (depth, (1 << depth) - 1));
            let time = |x: &Vec<f64>| (x[0] / (STEP * first_momentum(seed)[0])).round() as i32;
            let (times, mut ends) = (visited.iter().map(time).collect::<Vec<_>>(), [0, 0]);
            for half in (0..depth).map(|k| &times[1 << k..2 << k]) {
                let (side, sign) = (usize::from(half[0] > 0), half[0].signum());
                assert!(half.iter().zip(1..).all(|(&t, k)| t == ends[side] + sign * k));
                ends[side] = half[half.len() - 1];
                backwards += 1 - side;
            }
        }
        assert!(0 < backwards && backwards < 21);
    }

    /// The leapfrog orbit of a normal is known: at time t from the origin, a coordinate of frequency
    /// ω has momentum p cos(θt), where cos θ = 1 − (εω)² / 2.
    #[test]
    fn a_path_ends_at_the_first_subtree_that_turns_back() {
        const FREQUENCIES: [f64; 2] = [0.4, 2.7];
        let normal = |_, x: &[f64], gradient: &mut [f64]| {
            (0..2).for_each(|i| gradient[i] = -FREQUENCIES[i].powi(2) * x[i]);
            0.5 * dot(x, gradient)
        };
        let angles = FREQUENCIES.map(|frequency| (1.0 - 0.5 * (STEP * frequency).powi(2)).acos());
        let mut only_across = 0;
        for seed in 0..500 {
            let p = first_momentum(seed);
            let momentum = |t: i32| [0, 1].map(|i| p[i] * (angles[i] * f64::from(t)).cos());
            let point =
                |t: i32, i: usize| STEP * p[i] * (angles[i] * f64::from(t)).sin() / angles[i].sin();
            let turns = |low: i32, high: i32| {
                let along =
                    |end| (low..=high).map(|t| dot(&momentum(t), &momentum(end))).sum::<f64>();
                along(low).min(along(high)) <= 0.0
            };

            let (trajectory, visited, _) = transition(normal, 10, seed);
            let is_at = |t, x: &[f64]| (0..2).all(|i| (point(t, i) - x[i]).abs() < 1e-9);
            let time = |x: &Vec<f64>| (-256..256).find(|&t| is_at(t, x)).unwrap();
            let times: Vec<i32> = visited.iter().map(time).collect();
            for count in 2..=times.len() {
                let (mut whole, mut across) = (false, false);
                for level in 1..=count.trailing_zeros() {
                    let low = *times[count - (1 << level)..count].iter().min().unwrap();
                    let (middle, high) = (low + (1 << (level - 1)), low + (1 << level) - 1);
                    whole |= turns(low, high);
                    across |= turns(low, middle) || turns(middle - 1, high);
                }
                assert_eq!(whole || across, count == times.len(), "seed {seed}, point {count}");
                only_across += usize::from(across && !whole);
            }
            assert_eq!(trajectory.halt, None);
        }
        assert!(only_across > 0);
    }

    #[test]
    fn a_half_that_halts_ends_the_path_and_is_never_chosen() {
        let falls = [(-1e3, 1e3, Halt::Divergence), (-1e4, 0.0, Halt::Wall)];
        for (fall, slope, halt) in falls.into_iter().chain([(f64::NEG_INFINITY, 1e3, Halt::Wall)]) {
            // The point before the fall would be chosen almost surely.
            let cliff = |count: usize, _: &[f64], gradient: &mut [f64]| {
                gradient[0] = if count == 3 { slope } else { 0.0 };
                [0.0, 0.0, 50.0, fall][count]
            };
            let (trajectory, _, end) = transition(cliff, 10, 1);
            assert_eq!((trajectory.halt, trajectory.steps, trajectory.depth), (Some(halt), 3, 1));
            assert_eq!(end, 1);
        }
        assert_eq!(transition(|_, _, _| -999.0, 3, 1).0.halt, None);
    }

    /// A new half is taken with its weight over the old path's, and within it a point by its own.
    /// Each count is within five standard errors, so the four fail about twice in a million seeds.
    #[test]
    fn points_are_chosen_by_weight_and_in_favour_of_later_halves() {
        const RUNS: u64 = 40_000;
        let weights = [1.0_f64, 0.6, 0.1, 0.7];
        let mut counts = [0.0; 4];
        for seed in 0..RUNS {
            let (trajectory, _, end) = transition(|count, _, _| weights[count].ln(), 2, seed);
            assert!((trajectory.acceptance - 1.4 / 3.0).abs() < 1e-12);
            counts[end] += 1.0;
        }
        for (count, chance) in counts.into_iter().zip([0.2, 0.3, 0.0625, 0.4375]) {
            let expected = RUNS as f64 * chance;
            assert!((count - expected).abs() < 5.0 * (expected * (1.0 - chance)).sqrt());
        }
    }
}
