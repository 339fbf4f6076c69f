//! Single steps, which in continuous time are uniformisation. They end early if the chain settles.

use super::horizon::{Horizon, NEVER, ONE};
use super::settling::Settling;
use super::{Carried, Course, Propagator, Stepper};
use crate::error::{Error, Result};
use crate::finite::model::{Guarantee, WeightSource};
use crate::finite::solve::problem::Side;
use crate::linalg::vector::{pairwise_sum, scale, update};
use crate::support::memory;

/// A stored chain's vectors are held times this, 2⁴³⁴, which leaves room for weights times `ONE`.
pub(super) const LIFT: f64 = ONE / (1_u128 << 66) as f64;

/// Lifted entries below this are dropped. Subnormal numbers are slow, and a spreading
/// distribution's edge is full of them.
pub(super) const LEAST: f64 = 1e-200;

/// The steps between two passes that drop them, and between two looks at whether the chain has settled.
pub(super) const STEPS_A_FLUSH: u64 = 16;
pub(super) const STEPS_A_LOOK: u64 = 128;

pub(super) fn flush(values: &mut [f64]) {
    values.iter_mut().for_each(|value| *value = if value.abs() < LEAST { 0.0 } else { *value });
}

pub(super) struct Stepping<'p, 'a, 'w> {
    pub propagator: &'p Propagator<'a, 'w>,
    /// Poisson tails with chances below exp(−`rarity`) are left out.
    pub rarity: f64,
    pub step_rounding: f64,
}

/// The weighted sum that one horizon is building.
struct Window {
    first: u64,
    weights: Vec<f64>,
    sum: Vec<f64>,
}

impl Window {
    /// Drops the weights from step `count` on, if they cannot change a digit of the sum. No later
    /// term is larger than `most`, nor has an entry where neither the sum nor this `term` has one.
    fn drop_idle_tail(&mut self, count: u64, term: &[f64], most: f64) {
        let Some((used, tail)) = self.weights.split_at_checked((count - self.first) as usize)
        else {
            return;
        };
        let least = pairwise_sum(tail) * most / f64::EPSILON;
        let is_final =
            |(&sum, &term): (&f64, &f64)| sum.abs() >= least || (sum == 0.0 && term == 0.0);
        if pairwise_sum(used) * most >= least && self.sum.iter().zip(term).all(is_final) {
            self.weights.truncate(used.len());
        }
    }
}

impl<'a, 'w> Propagator<'a, 'w> {
    pub(super) fn stepping(&self, side: Side, rarity: f64) -> Stepping<'_, 'a, 'w> {
        Stepping { propagator: self, rarity, step_rounding: self.weights.step_rounding(side) }
    }
}

impl Stepping<'_, '_, '_> {
    /// The relative error of stepping to a `horizon`, and what its tails leave out.
    fn errors(&self, horizon: Horizon) -> (f64, f64) {
        let has_tails = matches!(horizon, Horizon::Poisson(_)) && self.rarity < NEVER;
        let tails = if has_tails { 4.0 * (-self.rarity).exp() + 1e-13 } else { 0.0 };
        (horizon.counts(self.rarity)[1] * self.step_rounding, tails)
    }

    /// Whether the error at a `horizon` is within what the caller allows.
    pub fn is_allowed(&self, horizon: Horizon) -> bool {
        let (solver, (rounding, tails)) = (self.propagator.watch.solver, self.errors(horizon));
        let allowed = if solver.entrywise { Some(0.0) } else { solver.tolerance };
        (tails == 0.0 && Guarantee::of_rounding(rounding) == Guarantee::Entrywise)
            || allowed.is_none_or(|allowed| rounding + tails <= allowed)
    }

    /// One pass serves all the `horizons`, which are ascending. It fails if they need more than the
    /// `budget` of work, unless the chain settles.
    pub fn carry(
        &self,
        course: &Course<'_>,
        horizons: &[Horizon],
        budget: f64,
    ) -> Result<Vec<Carried>> {
        let Propagator { weights, chain, stops, watch } = *self.propagator;
        let last = horizons[horizons.len() - 1];
        let most = last.counts(self.rarity)[1];
        let needed = most * weights.step_cost();
        let refusal = if needed > budget {
            let what = "stepping so far a chain that does not settle (`limit` gives the long run)";
            Some(Error::TooLarge { what, needed, limit: budget, unit: "multiplications" })
        } else {
            (!self.is_allowed(last)).then(|| {
                watch.unsupported(
                    "rounding may exceed the error that the solver allows, and squaring is ruled out \
                     or too large; allow more",
                )
            })
        };
        let mut settling =
            Settling::new(self.propagator, course, self.step_rounding, [needed, budget], refusal)?;
        let stepper =
            Stepper::new((chain, weights), (course.side, stops.unwrap_or_default()), most, watch);
        // A user's own `push` is given the distribution as it is.
        let lift = if matches!(weights.source, WeightSource::Stored(_)) { LIFT } else { 1.0 };
        let mut current = memory::collected(course.start.iter().map(|value| value * lift));
        let mut previous = current.clone();
        let mut earlier = vec![0.0; if course.is_averaged { current.len() } else { 0 }];
        let (mut done, mut open, mut changed) = (Vec::new(), Vec::<Window>::new(), Vec::new());
        for count in 0_u64.. {
            while let Some(&horizon) = horizons.get(done.len() + open.len())
                && horizon.counts(self.rarity)[0] <= count as f64
            {
                let (weights, sum) = (horizon.weights(self.rarity), vec![0.0; current.len()]);
                open.push(Window { first: count, weights, sum });
            }
            let (term, largest) =
                if course.is_averaged { (&earlier, most * lift) } else { (&current, lift) };
            if let Some(next) = open.first_mut().filter(|_| count.is_multiple_of(STEPS_A_FLUSH)) {
                next.drop_idle_tail(count, term, largest);
            }
            for Window { first, weights, sum } in &mut open {
                if let Some(&weight) = weights.get((count - *first) as usize) {
                    update(sum, term, |sum, term| sum + weight * term);
                }
            }
            while open
                .first()
                .is_some_and(|next| count + 1 >= next.first + next.weights.len() as u64)
            {
                let (Window { weights, sum, .. }, horizon) = (open.remove(0), horizons[done.len()]);
                let steps = if course.is_averaged { horizon.mean().to_f64() } else { 1.0 };
                let (total, (rounding, lost)) = (pairwise_sum(&weights), self.errors(horizon));
                let values = sum.into_iter().map(|sum| sum / total / steps / lift).collect();
                done.push(Carried { values, rounding, lost });
            }
            if done.len() == horizons.len() {
                break;
            }
            if count > 0
                && count.is_multiple_of(STEPS_A_LOOK)
                && let Some(limit) =
                    settling.look(count, [&previous, &current], lift, open.is_empty())?
            {
                scale(&mut earlier, lift.recip());
                let (rounding, lost) = (count as f64 * self.step_rounding, limit.lost);
                let settled = |horizon: &Horizon| {
                    let (steps, mut values) = (horizon.mean().saturated(), limit.values.clone());
                    update(&mut values, &earlier, |limit, earlier| {
                        earlier / steps + limit * (1.0 - count as f64 / steps)
                    });
                    Carried { values, rounding, lost }
                };
                done.extend(horizons[done.len()..].iter().map(settled));
                break;
            }
            watch.step()?;
            if course.is_averaged {
                update(&mut earlier, &current, |sum, term| sum + term);
            }
            stepper.step_on(&current, &mut previous, &mut changed);
            std::mem::swap(&mut current, &mut previous);
            if lift == LIFT && count.is_multiple_of(STEPS_A_FLUSH) {
                flush(&mut current);
            }
        }
        Ok(done)
    }
}
