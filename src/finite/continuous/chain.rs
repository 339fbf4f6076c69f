//! `ContinuousChain`: its rates, the clock that turns them into a chain in steps, and its jump chain.

use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, CowArray, Ix2};

use crate::error::{Error, Place, Result};
use crate::finite::model::{
    HEADROOM, IntoMatrix, MarkovChain, Orientation, Solver, Sparse, StoredMatrix, TransitionMatrix,
    Using, check, square_of_zeros,
};
use crate::linalg::vector::pairwise_sum;
use crate::linalg::wide::Wide;
use crate::support::memory;

/// The clock runs this much faster than any state is left, so that every state may stay put and the
/// uniformised chain has no period.
const SLACK: f64 = 1.0 + 1.0 / 64.0;

/// A checked Markov chain in continuous time, on the states `0..states()`.
///
/// Any positive rate is a transition, and rates are kept exactly. They may span 336 orders of
/// magnitude. Building takes time and memory in proportion to the entries.
///
/// ```
/// use ergodic::prelude::*;
///
/// // A machine fails once a year, and is repaired in four months.
/// let machine = ContinuousChain::from_rates(2, [(0, 1, 1.0), (1, 0, 3.0)])?;
/// assert!((machine.stationary()?[0] - 0.75).abs() < 1e-15);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[doc(alias = "markov_jump_process")]
#[derive(Clone)]
#[doc(alias = "CTMC")]
pub struct ContinuousChain<M = StoredMatrix> {
    /// The chain seen at the ticks of a Poisson clock. Its weights between states are the rates.
    pub(super) ticks: MarkovChain<M>,
    /// The power of two in which those weights measure a rate.
    unit: Wide,
    /// The ticks in a unit of time.
    pub(super) clock: Wide,
    pub(super) exit_rates: Arc<[f64]>,
    jumps: Arc<OnceLock<MarkovChain>>,
}

impl ContinuousChain {
    /// The sparse chain with the transitions `(from, to, rate)`, in any order. Repeats add, a rate
    /// from a state to itself changes nothing, and a state with no rate out is never left.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// // It fails at rate 1, and is repaired at rate 3.
    /// let machine = ContinuousChain::from_rates(2, [(0, 1, 1.0), (1, 0, 3.0)])?;
    /// assert!((machine.stationary()?[0] - 0.75).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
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
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let machine = ContinuousChain::from_generator_rows([[-1.0, 1.0], [3.0, -3.0]])?;
    /// assert_eq!(machine.rate(1, 0)?, 3.0);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`from_rates`](Self::from_rates), [`Error::NotSquare`], and [`Error::InvalidValue`] for a
    /// diagonal entry that is not minus that sum, within a relative 1e-6.
    #[doc(alias = "rate_matrix", alias = "q_matrix")]
    pub fn from_generator_rows<'a, Form>(generator: impl IntoMatrix<'a, Form>) -> Result<Self> {
        Self::of_generator(generator.into_matrix()?, Orientation::Rows)
    }

    /// The chain in which `generator[[j, i]]` is the rate from `i` to `j`, and columns sum to zero.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let machine = ContinuousChain::from_generator_columns([[-1.0, 3.0], [1.0, -3.0]])?;
    /// assert_eq!(machine.rate(1, 0)?, 3.0);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`from_generator_rows`](Self::from_generator_rows), for columns.
    pub fn from_generator_columns<'a, Form>(generator: impl IntoMatrix<'a, Form>) -> Result<Self> {
        Self::of_generator(generator.into_matrix()?, Orientation::Columns)
    }

    /// The chain that takes a step of `chain` from each state at that state's entry of `rates`. A
    /// step that stays put changes nothing. Hubs are written out in each row that leads to one.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let market = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?;
    /// let timed = ContinuousChain::from_jump_chain(&market, &[10.0, 20.0])?;
    /// assert!((timed.rate(1, 0)? - 8.0).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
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
            let place = || Place::Entry(RATES, from);
            check::weight(value, place)?;
            if value > 0.0 {
                weights.for_each_probability(from, |to, chance| listed.add(to, value * chance));
            }
            listed.end_row();
            if listed.row(from).any(|(to, rate)| to != from && rate < f64::MIN_POSITIVE) {
                let expected = "zero, or large enough to give each move a rate of 1e-307";
                return Err(Error::InvalidValue { place: place(), value, expected });
            }
        }
        Self::of(&listed, weights.dense().is_some())
    }

    fn of_generator(given: CowArray<'_, f64, Ix2>, orientation: Orientation) -> Result<Self> {
        let generator = orientation.by_rows(given)?;
        memory::check("a dense generator", 32.0 * generator.len() as f64)?;
        let mut rates = Sparse::with_capacity(generator.nrows(), 0);
        for (from, row) in generator.outer_iter().enumerate() {
            let moves = row.iter().enumerate().filter(|&(to, &rate)| to != from && rate != 0.0);
            for (to, &rate) in moves {
                check::weight(rate, || orientation.cell(from, to))?;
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
        let Some(state) = first_unbalanced(generator.view()) else { return Self::of(&rates, true) };
        let expected = match (orientation == Orientation::Rows, first_unbalanced(generator.t())) {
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

    /// Takes rates that are known to be positive and finite.
    pub(crate) fn of(rates: &Sparse, is_dense: bool) -> Result<Self> {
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
        for from in (0..states).filter(|_| is_lost(slowest, unit)) {
            if let Some((to, value)) = moves(from).find(|&(_, rate)| is_lost(rate, unit)) {
                let expected = "zero, or at least 1e-337 of the total rate out of any state";
                let place = Place::Transition(from, to);
                return Err(Error::InvalidValue { place, value, expected });
            }
        }
        // Scaling by a power of two is exact, and one within the range of `f64` is much quicker.
        let factor = Some((Wide::from(1.0) / unit).to_f64()).filter(|factor| factor.is_normal());
        let weight = |rate: f64| {
            factor.map_or_else(|| (Wide::from(rate) / unit).to_f64(), |factor| rate * factor)
        };
        let total = (clock / unit).to_f64();
        memory::check("a sparse matrix", 12.0 * (rates.targets.len() + 2 * states) as f64)?;
        let mut rows = Sparse::with_capacity(states, rates.targets.len() + states);
        for (from, &exit_rate) in exit_rates.iter().enumerate() {
            moves(from).for_each(|(to, rate)| rows.add(to, weight(rate)));
            rows.add(from, total - weight(exit_rate));
            rows.end_row();
        }
        let ticks = if is_dense {
            let row = |from| rows.row(from).map(move |(to, weight)| (from, to, weight));
            MarkovChain::of_weights(states, 0, true, (0..states).flat_map(row))?
        } else {
            MarkovChain::new(StoredMatrix::with_hubs(rows, 0))?
        };
        Ok(Self { ticks, unit, clock, exit_rates: exit_rates.into(), jumps: Arc::default() })
    }
}

impl<M: TransitionMatrix> ContinuousChain<M> {
    /// The same chain, borrowed, with every question answered under the options of `solver`, as by
    /// [`MarkovChain::using`].
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// // It fails at rate 1, and is repaired at rate 3.
    /// let machine = ContinuousChain::from_rates(2, [(0, 1, 1.0), (1, 0, 3.0)])?;
    /// let later = machine.using(&Solver::new().entrywise()).evolve(&[1.0, 0.0], 2.0)?;
    /// assert_eq!(later.guarantee(), Guarantee::Entrywise);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn using<'a>(&'a self, solver: &'a Solver<'a>) -> ContinuousChain<Using<'a, M>> {
        let (ticks, unit, clock) = (self.ticks.using(solver), self.unit, self.clock);
        let (exit_rates, jumps) = (Arc::clone(&self.exit_rates), Arc::clone(&self.jumps));
        ContinuousChain { ticks, unit, clock, exit_rates, jumps }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.exit_rates.len()
    }

    /// The total rate of leaving each state: one over the mean length of a stay.
    pub fn exit_rates(&self) -> &[f64] {
        &self.exit_rates
    }

    /// Calls `visit(to, rate)` for the rates out of a state. Repeats add.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchState`].
    pub fn for_each_rate(&self, from: usize, mut visit: impl FnMut(usize, f64)) -> Result<()> {
        check::state(from, self.states(), || Place::Named("the origin"))?;
        self.ticks.weights().for_each(from, |to, weight| {
            if to != from {
                visit(to, (self.unit * weight.into()).to_f64());
            }
        });
        Ok(())
    }

    /// The rate from one state to another, in time linear in the row. To itself it is 0.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchState`].
    pub fn rate(&self, from: usize, to: usize) -> Result<f64> {
        check::transition(from, to, 0.0, self.states())?;
        let mut rate = 0.0;
        self.for_each_rate(from, |next, part| rate += if next == to { part } else { 0.0 })?;
        Ok(rate)
    }

    /// The full generator, with rows that sum to zero.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] when n² numbers cannot fit in memory.
    pub fn to_generator(&self) -> Result<Array2<f64>> {
        let mut generator = square_of_zeros("a dense generator", self.states())?;
        for (from, mut row) in generator.outer_iter_mut().enumerate() {
            row[from] -= self.exit_rates[from];
            self.for_each_rate(from, |to, rate| row[to] += rate)?;
        }
        Ok(generator)
    }

    /// The chain of the states visited, without their times. A state that is never left leads to
    /// itself, and no other does. It is built on first use, and kept.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// // It fails at rate 1, and is repaired at rate 3.
    /// let machine = ContinuousChain::from_rates(2, [(0, 1, 1.0), (1, 0, 3.0)])?;
    /// assert_eq!(machine.jump_chain().probability(0, 1)?, 1.0);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[doc(alias = "embedded_chain")]
    pub fn jump_chain(&self) -> &MarkovChain {
        self.jumps.get_or_init(|| {
            let (weights, mut jumps) = (self.ticks.weights(), Vec::new());
            for (from, &rate) in self.exit_rates.iter().enumerate() {
                weights.for_each(from, |to, weight| {
                    jumps.extend((to != from || rate == 0.0).then_some((from, to, weight)));
                });
            }
            MarkovChain::from_transition_weights(self.states(), jumps)
                .expect("each row has a weight, and is only scaled up")
        })
    }
}

impl<M: TransitionMatrix> fmt::Debug for ContinuousChain<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContinuousChain")
            .field("states", &self.states())
            .field("rates", &(self.ticks.weights().entries - self.states()))
            .finish_non_exhaustive()
    }
}
