//! Checks rates, and sets the clock that turns them into a chain in steps.

use std::sync::Arc;

use ndarray::{CowArray, Ix2};

use super::chain::ContinuousChain;
use crate::error::{Error, Place, Result};
use crate::finite::model::{
    HEADROOM, MarkovChain, Orientation, Sparse, TransitionMatrix, check, square_of_zeros,
};
use crate::linalg::vector::pairwise_sum;
use crate::linalg::wide::Wide;
use crate::support::memory;

/// The clock runs this much faster than any state is left, so that every state may stay put and the
/// uniformised chain has no period.
const SLACK: f64 = 1.0 + 1.0 / 64.0;

impl ContinuousChain {
    /// The sparse chain with the transitions `(from, to, rate)`, in any order. Repeats add, a rate
    /// from a state to itself changes nothing, and a state with no rate out is never left.
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::NoSuchState`], [`Error::TooLarge`], and [`Error::InvalidValue`]
    /// for a rate that is negative, not finite, or below 1e-337 of the total out of some state.
    pub fn from_rates(
        states: usize,
        rates: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        Self::of(&Sparse::from_entries(states, rates)?, false)
    }

    /// The chain in which `generator[[i, j]]` is the rate from `i` to `j`, and rows sum to zero.
    /// The diagonal is only checked: the rate of leaving is the sum of the other entries.
    ///
    /// # Errors
    ///
    /// As [`from_rates`](Self::from_rates), [`Error::NotSquare`], and [`Error::InvalidValue`] for a
    /// diagonal entry that is not minus that sum, within a relative 1e-6.
    pub fn from_generator_rows<'a>(generator: impl Into<CowArray<'a, f64, Ix2>>) -> Result<Self> {
        Self::of_generator(generator.into(), Orientation::Rows)
    }

    /// The chain in which `generator[[j, i]]` is the rate from `i` to `j`, and columns sum to zero.
    ///
    /// # Errors
    ///
    /// As [`from_generator_rows`](Self::from_generator_rows), for columns.
    pub fn from_generator_columns<'a>(
        generator: impl Into<CowArray<'a, f64, Ix2>>,
    ) -> Result<Self> {
        Self::of_generator(generator.into(), Orientation::Columns)
    }

    /// The chain that takes a step of `chain` from each state at that state's entry of `rates`. A
    /// step that stays put changes nothing. Hubs are written out in each row that leads to one.
    ///
    /// # Errors
    ///
    /// As [`from_rates`](Self::from_rates), [`Error::LengthMismatch`], and [`Error::InvalidValue`]
    /// when a rate times a probability is below the range of `f64`.
    pub fn from_jump_chain(
        chain: &MarkovChain<impl TransitionMatrix>,
        rates: &[f64],
    ) -> Result<Self> {
        const RATES: &str = "the list of rates";
        let weights = chain.weights();
        Error::check_length(RATES, weights.states, rates.len())?;
        let entries = weights.entries_without_hubs();
        memory::check("the table of rates", 48.0 * entries)?;

        let mut listed = Sparse::with_capacity(weights.states, entries as usize);
        for (from, &value) in rates.iter().enumerate() {
            check::weight(value, || Place::Entry(RATES, from))?;
            if value > 0.0 {
                weights.for_each_probability(from, |to, chance| listed.add(to, value * chance));
            }
            listed.end_row();
            if listed.row(from).any(|(to, rate)| to != from && rate < f64::MIN_POSITIVE) {
                let expected = "zero, or large enough to give each move a rate of 1e-307";
                return Err(Error::InvalidValue {
                    place: Place::Entry(RATES, from),
                    value,
                    expected,
                });
            }
        }
        Self::of(&listed, weights.dense().is_some())
    }

    fn of_generator(given: CowArray<'_, f64, Ix2>, orientation: Orientation) -> Result<Self> {
        let ((rows, columns), by_rows) = (given.dim(), orientation == Orientation::Rows);
        if rows != columns {
            return Err(Error::NotSquare { rows, columns });
        }
        check::state_count(rows)?;
        memory::check("a dense generator", 32.0 * (rows as f64).powi(2))?;
        let generator = if by_rows { given.view() } else { given.t() };
        let mut rates = Sparse::with_capacity(rows, 0);
        for (from, row) in generator.outer_iter().enumerate() {
            for (to, &rate) in
                row.iter().enumerate().filter(|&(to, &rate)| to != from && rate != 0.0)
            {
                check::weight(rate, || {
                    if by_rows { Place::Cell(from, to) } else { Place::Cell(to, from) }
                })?;
                rates.add(to, rate);
            }
            rates.end_row();
        }
        let first_unbalanced = |lines: ndarray::ArrayView2<'_, f64>| {
            lines.outer_iter().enumerate().position(|(state, line)| {
                let others = line.iter().enumerate().filter(|&(other, _)| other != state);
                let (out, own) = (others.map(|(_, rate)| rate).sum::<f64>(), line[state]);
                !(out == 0.0 && own == 0.0 || check::is_one(-own / out))
            })
        };
        let Some(state) = first_unbalanced(generator) else { return Self::of(&rates, true) };
        let expected = match (by_rows, first_unbalanced(generator.t())) {
            (true, None) => {
                "minus the rest of its row; the columns do sum to 0, so use `from_generator_columns`"
            }
            (false, None) => {
                "minus the rest of its column; the rows do sum to 0, so use `from_generator_rows`"
            }
            (true, _) => "minus the rest of its row; `from_rates` needs no diagonal",
            (false, _) => "minus the rest of its column; `from_rates` needs no diagonal",
        };
        let (place, value) = (Place::Cell(state, state), generator[[state, state]]);
        Err(Error::InvalidValue { place, value, expected })
    }

    fn of(rates: &Sparse, is_dense: bool) -> Result<Self> {
        let states = rates.rows();
        let moves = |from: usize| rates.row(from).filter(move |&(to, _)| to != from);
        let (mut exit_rates, mut row, mut slowest) =
            (memory::reserved(states), Vec::new(), f64::MAX);
        for from in 0..states {
            row.clear();
            row.extend(moves(from).map(|(_, rate)| rate));
            slowest = row.iter().copied().fold(slowest, f64::min);
            let value = pairwise_sum(&row);
            if value.is_infinite() {
                let expected = "within the range of f64";
                return Err(Error::InvalidValue { place: Place::OutOf(from), value, expected });
            }
            exit_rates.push(value);
        }
        let fastest = exit_rates.iter().copied().fold(0.0, f64::max);
        let clock = Wide::from(if fastest > 0.0 { fastest } else { 1.0 }) * SLACK.into();

        let is_lost = |rate: f64, unit: Wide| Wide::from(rate) / unit < f64::MIN_POSITIVE.into();
        let headroom = if is_lost(slowest, clock.magnitude()) { HEADROOM } else { 1.0 };
        let unit = clock.magnitude() / headroom.into();
        let all =
            || (0..states).flat_map(|from| moves(from).map(move |(to, rate)| (from, to, rate)));
        if let Some((from, to, value)) = all().find(|entry| is_lost(entry.2, unit)) {
            let expected = "zero, or at least 1e-337 of the total rate out of any state";
            return Err(Error::InvalidValue {
                place: Place::Transition(from, to),
                value,
                expected,
            });
        }
        let weight = |rate: f64| (Wide::from(rate) / unit).to_f64();
        let weights = (0..states).flat_map(|from| {
            let stay = (from, from, (clock / unit).to_f64() - weight(exit_rates[from]));
            moves(from).map(move |(to, rate)| (from, to, weight(rate))).chain([stay])
        });
        let ticks = if is_dense {
            let mut array = square_of_zeros("a dense generator", states)?;
            weights.for_each(|(from, to, weight)| array[[from, to]] += weight);
            MarkovChain::from_row_weights(array)
        } else {
            MarkovChain::from_transition_weights(states, weights)
        }?;
        Ok(Self { ticks, unit, clock, exit_rates: exit_rates.into(), jumps: Arc::default() })
    }
}
