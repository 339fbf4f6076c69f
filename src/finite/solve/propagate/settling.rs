//! Notices that a chain has settled. No step takes it further from a vector that steps leave
//! unchanged, so once it is near one, that is the answer at every later time.

use super::{Carried, Course, Propagator, QUICK};
use crate::error::{Error, Result};
use crate::linalg::vector::update;

/// Finding a limit takes about as long as this many steps.
pub(super) const STEPS_A_LIMIT: u64 = 2048;

pub(super) struct Settling<'a> {
    propagator: &'a Propagator<'a, 'a>,
    course: &'a Course<'a>,
    step_rounding: f64,
    /// The steps to the last horizon, and those that may be taken.
    needed: f64,
    allowed: f64,
    /// The error if the chain does not settle, when the steps cannot all be taken.
    refusal: Option<Error>,
    limit: Option<Carried>,
    is_given_up: bool,
    /// An earlier count, and what its step changed.
    earlier: (u64, f64),
}

impl<'a> Settling<'a> {
    /// `work` is what all the steps need, and what is allowed.
    pub fn new(
        propagator: &'a Propagator<'a, 'a>,
        course: &'a Course<'a>,
        step_rounding: f64,
        work: [f64; 2],
        mut refusal: Option<Error>,
    ) -> Result<Self> {
        // A limit has only a bound on the norm.
        let is_given_up = work[0] <= QUICK || propagator.watch.solver.entrywise;
        refusal.take_if(|_| is_given_up).map_or(Ok(()), Err)?;
        let [needed, allowed] = work.map(|work| work / propagator.weights.step_cost());
        let (limit, earlier) = (None, (0, f64::INFINITY));
        Ok(Self {
            propagator,
            course,
            step_rounding,
            needed,
            allowed,
            refusal,
            limit,
            is_given_up,
            earlier,
        })
    }

    /// The limit, with a bound on its distance from the chain, once that is small enough and the
    /// caller `may_end`. The vectors before and after step `count` are held times `lift`.
    pub fn look(
        &mut self,
        count: u64,
        [previous, current]: [&[f64]; 2],
        lift: f64,
        may_end: bool,
    ) -> Result<Option<Carried>> {
        if self.is_given_up {
            return Ok(None);
        }
        let distance = |other: &[f64], factor: f64| {
            let mut gaps = other.to_vec();
            update(&mut gaps, current, |other, current| other * factor - current);
            self.course.side.norm(&gaps) / lift
        };
        let change = distance(previous, 1.0);
        let still = self.step_rounding * (self.course.side.norm(current) / lift).max(f64::EPSILON);
        let is_worth_it = may_end && self.needed > (count + STEPS_A_LIMIT) as f64;
        if self.limit.is_none() && change <= still && is_worth_it {
            self.limit = (self.course.limit)().ok();
            self.is_given_up = self.propagator.watch.check().map(|()| self.limit.is_none())?;
        }
        let lost = |limit: &Carried| distance(&limit.values, lift) + 2.0 * limit.lost;
        let tolerance = self.propagator.tolerance();
        if let Some(limit) = self.limit.take_if(|limit| may_end && lost(limit) <= tolerance) {
            return Ok(Some(Carried { lost: lost(&limit), ..limit }));
        }
        // The rate at which the change has fallen tells roughly when it will have gone.
        let mut is_hopeless = self.is_given_up || count as f64 > self.allowed;
        if count >= self.earlier.0 + self.earlier.0 / 8 {
            let (then, before) = std::mem::replace(&mut self.earlier, (count, change));
            let rate = (before / change).ln().max(0.0) / (count - then) as f64;
            let more = (change / still).ln().max(1.0) / rate;
            is_hopeless |= count >= STEPS_A_LIMIT && count as f64 + more > self.allowed;
        }
        self.refusal.take_if(|_| is_hopeless).map_or(Ok(None), Err)
    }
}
