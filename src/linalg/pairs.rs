//! What is earned on the way from each state to each other, in O(n³) and without subtraction.
//!
//! Half of the states are eliminated, the pairs of the other half are solved in the same way, and
//! the eliminated states follow from those. Then the halves change places.

use std::ops::Range;

use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};

use super::front::Eliminated;
use super::gth;
use super::product::{pieces, row_mut};
use super::scalar::Scalar;
use super::vector::vectorised;
use crate::support::memory;

/// What a walk earns besides the rewards of its steps.
#[derive(Clone, Copy)]
pub(crate) struct Prizes<T> {
    pub on_arrival: T,
    /// For entering a closed class that the goal is not in, which ends the walk.
    pub when_trapped: T,
}

/// A chain watched on some of its states.
pub(crate) struct Watched<'a, T> {
    /// Row `i` holds the weights to these states and then to the end of the walk.
    pub weights: &'a [T],
    /// From one row to the next.
    pub stride: usize,
    /// Each state's reward for a step, times its total weight.
    pub rewards: &'a [T],
    /// The closed class of each state that is in one.
    pub classes: &'a [Option<u32>],
}

impl<T: Scalar> Watched<'_, T> {
    /// The mean earnings from each state until each, by rows.
    pub fn earnings(&self, prizes: Prizes<T>) -> Vec<T> {
        let size = self.rewards.len();
        let mut all = memory::filled(T::ZERO, size * size);
        self.fill(MatMut::from_row_major_slice_mut(&mut all, size, size), prizes);
        all
    }

    fn fill(&self, mut earnings: MatMut<'_, T>, prizes: Prizes<T>) {
        let size = self.rewards.len();
        if size == 1 {
            row_mut(&mut earnings, 0)[0] = prizes.on_arrival;
            return;
        }
        let half = size / 2;
        let (first, from_first, from_second, second) = earnings.split_at_mut(half, half);
        let to_first = || self.fill_towards(0..half, half..size, first, from_second, prizes);
        let to_second = || self.fill_towards(half..size, 0..half, second, from_first, prizes);
        if pieces(size.saturating_pow(3)) > 1 {
            rayon::join(to_first, to_second);
        } else {
            to_first();
            to_second();
        }
    }

    /// Fills in the earnings `among` the `goals`, and then those `from_others` to them.
    fn fill_towards(
        &self,
        goals: Range<usize>,
        others: Range<usize>,
        mut among: MatMut<'_, T>,
        mut from_others: MatMut<'_, T>,
        prizes: Prizes<T>,
    ) {
        let (states, pivots) = (self.rewards.len(), others.len());
        let (size, classes) = (states + 1, &self.classes[goals.clone()]);
        let (mut front, mut rewards) = (memory::filled(T::ZERO, size * size), vec![T::ZERO; size]);
        let rows = front.chunks_exact_mut(size).zip(&mut rewards);
        for (state, (row, reward)) in others.clone().chain(goals.clone()).zip(rows) {
            if self.classes[state].is_some() && !classes.contains(&self.classes[state]) {
                (row[states], *reward) = (T::from(1.0), prizes.when_trapped);
                continue;
            }
            let weights = &self.weights[state * self.stride..][..size];
            row[..pivots].copy_from_slice(&weights[others.clone()]);
            row[pivots..states].copy_from_slice(&weights[goals.clone()]);
            (row[states], *reward) = (weights[states], self.rewards[state]);
        }
        gth::eliminate(&mut front, size, pivots, &|| true);
        let eliminated = Eliminated::of_front(&front, size, pivots);
        vectorised(
            #[inline(always)]
            || eliminated.gather_rewards(&mut rewards),
        );

        let (weights, later) = (&front[pivots * size + pivots..], &rewards[pivots..states]);
        Watched { weights, stride: size, rewards: later, classes }.fill(among.rb_mut(), prizes);
        (0..pivots).for_each(|k| row_mut(&mut from_others, k).fill(rewards[k]));
        eliminated.settle_many(from_others, among.rb());
    }
}
