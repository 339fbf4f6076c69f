//! `MarkovChain` and its constructors. The questions about a chain are answered in `analysis`.

use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, CowArray, Ix2};

use super::alias::AliasTables;
use super::check;
use super::dense::{Orientation, square_of_zeros, stored_array};
use super::matrix::{TransitionMatrix, Using, average_by_rows, push_by_rows};
use super::options::Solver;
use super::plain::IntoMatrix;
use super::sparse::Sparse;
use super::stored::{EntryKind, RowWords, StoredMatrix};
use super::weights::{WeightSource, Weights};
#[cfg(doc)]
use crate::Error;
use crate::error::{Place, Result};
use crate::support::{memory, parallel};

/// The rows of a computed matrix that one thread checks at a time.
const ROWS_A_THREAD: usize = 1 << 12;

/// A checked Markov chain on the states `0..states()`.
///
/// A constructor's name says what you hold. Probabilities must sum to one within 1e-6, and are
/// rescaled to do so exactly; the `_weights` forms take counts, percentages and rounded tables.
/// Any positive entry is a transition, however small, and a zero is none. So is the tiny negative
/// number that a subtraction such as `1.0 - 0.9 - 0.1` leaves.
///
/// A dense matrix may be nested arrays or vectors, or an ndarray array of any memory layout. An owned,
/// contiguous one is used in place, and any other is copied. Building takes time in proportion to the entries.
///
/// ```
/// use ergodic::{ndarray::array, prelude::*};
///
/// let market = MarkovChain::from_rows(array![[0.7, 0.3], [0.4, 0.6]])?;
/// assert!((market.stationary()?[0] - 4.0 / 7.0).abs() < 1e-15);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[doc(alias = "DTMC", alias = "stochastic_matrix")]
#[derive(Clone)]
pub struct MarkovChain<M = StoredMatrix> {
    matrix: M,
    /// What checking found out about a matrix that is not stored. `None` for one that is.
    survey: Option<Arc<RowSums>>,
    pub(crate) tables: OnceLock<AliasTables>,
}

struct RowSums {
    /// Each is rounded only once, which the proof on a matrix's own `push` relies on.
    totals: Vec<f64>,
    entries: usize,
}

impl MarkovChain {
    /// The chain in which `matrix[[i, j]]` is the probability of moving from `i` to `j`.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let market = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?;
    /// assert_eq!(market.probability(0, 1)?, 0.3);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NotSquare`], [`Error::InvalidCount`] for rows of unequal length, [`Error::Empty`],
    /// [`Error::InvalidValue`] for a negative, infinite or
    /// NaN entry, and [`Error::WrongSum`] for a row that does not sum to one.
    #[doc(alias = "transition_matrix")]
    pub fn from_rows<'a, Form>(matrix: impl IntoMatrix<'a, Form>) -> Result<Self> {
        Self::of_array(matrix.into_matrix()?, Orientation::Rows, EntryKind::Probabilities)
    }

    /// The chain in which `matrix[[j, i]]` is the probability of moving from `i` to `j`.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let market = MarkovChain::from_columns([[0.7, 0.4], [0.3, 0.6]])?;
    /// assert_eq!(market.probability(0, 1)?, 0.3);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`from_rows`](Self::from_rows), for columns.
    pub fn from_columns<'a, Form>(matrix: impl IntoMatrix<'a, Form>) -> Result<Self> {
        Self::of_array(matrix.into_matrix()?, Orientation::Columns, EntryKind::Probabilities)
    }

    /// The sparse chain with the transitions `(from, to, probability)`, in any order. Repeats add.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let chain = MarkovChain::from_transitions(2, [(0, 1, 1.0), (1, 0, 0.5), (1, 1, 0.5)])?;
    /// assert!((chain.stationary()?[1] - 2.0 / 3.0).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`from_rows`](Self::from_rows), and [`Error::NoSuchState`]. [`Error::TooLarge`] above
    /// 2³¹ − 16 states, or when they cannot fit in memory.
    #[doc(alias = "sparse", alias = "from_triplets")]
    pub fn from_transitions(
        states: usize,
        transitions: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        Self::of_sparse(Sparse::from_entries(states, transitions)?, EntryKind::Probabilities)
    }

    /// As [`from_rows`](Self::from_rows), with each row divided by its sum.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let weather = MarkovChain::from_row_weights([[30.0, 10.0], [5.0, 5.0]])?;
    /// assert_eq!(weather.probability(0, 1)?, 0.25);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `from_rows`, but a sum is wrong only when it is zero.
    #[doc(alias = "normalize", alias = "from_counts")]
    pub fn from_row_weights<'a, Form>(weights: impl IntoMatrix<'a, Form>) -> Result<Self> {
        Self::of_array(weights.into_matrix()?, Orientation::Rows, EntryKind::Weights)
    }

    /// As [`from_columns`](Self::from_columns), with each column divided by its sum.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let weather = MarkovChain::from_column_weights([[30.0, 5.0], [10.0, 5.0]])?;
    /// assert_eq!(weather.probability(0, 1)?, 0.25);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `from_columns`, but a sum is wrong only when it is zero.
    pub fn from_column_weights<'a, Form>(weights: impl IntoMatrix<'a, Form>) -> Result<Self> {
        Self::of_array(weights.into_matrix()?, Orientation::Columns, EntryKind::Weights)
    }

    /// As [`from_transitions`](Self::from_transitions), with the weights out of each state divided
    /// by their sum.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let walk = MarkovChain::from_transition_weights(2, [(0, 0, 3.0), (0, 1, 1.0), (1, 0, 2.0)])?;
    /// assert_eq!(walk.probability(0, 1)?, 0.25);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `from_transitions`, but a sum is wrong only when it is zero.
    #[doc(alias = "random_walk")]
    pub fn from_transition_weights(
        states: usize,
        transitions: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        Self::of_sparse(Sparse::from_entries(states, transitions)?, EntryKind::Weights)
    }

    fn of_array(
        array: CowArray<'_, f64, Ix2>,
        orientation: Orientation,
        kind: EntryKind,
    ) -> Result<Self> {
        let words =
            if orientation == Orientation::Rows { RowWords::ROWS } else { RowWords::COLUMNS };
        stored_array(array, orientation)?.checked(kind, words).map(Self::of_stored)
    }

    pub(crate) fn of_sparse(rows: Sparse, kind: EntryKind) -> Result<Self> {
        StoredMatrix::with_hubs(rows, 0).checked(kind, RowWords::TRANSITIONS).map(Self::of_stored)
    }

    /// Takes `(from, to, weight)` whose rows sum to about one or to about `HEADROOM`. A dense chain
    /// has no `hubs`.
    pub(crate) fn of_weights(
        states: usize,
        hubs: usize,
        is_dense: bool,
        weights: impl Iterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        if is_dense {
            let mut array = square_of_zeros("the new chain", states)?;
            weights.for_each(|(from, to, weight)| array[[from, to]] += weight);
            return Self::from_row_weights(array);
        }
        Self::new(StoredMatrix::with_hubs(Sparse::from_entries(states + hubs, weights)?, hubs))
    }

    fn of_stored(matrix: StoredMatrix) -> Self {
        Self { matrix, survey: None, tables: OnceLock::new() }
    }
}

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The chain of any [`TransitionMatrix`], owned or borrowed. It reads every row once, and keeps
    /// one number for each.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let ring = MarkovChain::new(FnMatrix::new(4, |at| [((at + 1) % 4, 0.5), (at, 0.5)]))?;
    /// assert!((ring.stationary()?[3] - 0.25).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`from_transitions`](MarkovChain::from_transitions).
    #[doc(alias = "matrix_free")]
    pub fn new(matrix: M) -> Result<Self> {
        matrix.validate()?;
        let survey =
            if matrix.stored().is_some() { None } else { Some(Arc::new(survey(&matrix)?)) };
        Ok(Self { matrix, survey, tables: OnceLock::new() })
    }

    /// The same chain, borrowed, with every question answered under the options of `solver`: its
    /// method, tolerance, memory limit, time limit and progress callback. It takes constant time.
    ///
    /// Each question has the whole time limit to itself. One that is stopped gives
    /// [`Error::Unsolved`], and one that cannot honour an option gives [`Error::Unsupported`]. Calls
    /// that solve nothing, such as `structure`, `simulate` and `lazy`, have no options, and a new
    /// chain that a call returns does not inherit them.
    ///
    /// ```
    /// use ergodic::{finite::Method, ndarray::array, prelude::*};
    ///
    /// let market = MarkovChain::from_rows(array![[0.7, 0.3], [0.4, 0.6]])?;
    /// let solver = Solver::new().time_limit(std::time::Duration::from_secs(5));
    /// assert!((market.using(&solver).spectral_gap()? - 0.7).abs() < 1e-9);
    ///
    /// // Only elimination gives Kemeny's constant.
    /// assert!(market.using(&solver.method(Method::Iteration)).kemeny_constant().is_err());
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[doc(alias = "with_options", alias = "timeout", alias = "cancel")]
    pub fn using<'a>(&'a self, solver: &'a Solver<'a>) -> MarkovChain<Using<'a, M>> {
        let matrix = Using { matrix: &self.matrix, solver };
        MarkovChain { matrix, survey: self.survey.clone(), tables: OnceLock::new() }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.matrix.states()
    }

    /// The probability of moving from one state to another, in time linear in the row.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchState`].
    pub fn probability(&self, from: usize, to: usize) -> Result<f64> {
        check::transition(from, to, 0.0, self.states())?;
        let weights = self.weights();
        if let Some(dense) = weights.dense() {
            return Ok(dense[from * weights.states + to] / weights.totals[from]);
        }
        let mut probability = 0.0;
        weights.for_each_probability(from, |next, part| {
            probability += if next == to { part } else { 0.0 };
        });
        Ok(probability)
    }

    /// The full matrix, with rows that sum to one.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] when n² numbers cannot fit in memory.
    pub fn to_array(&self) -> Result<Array2<f64>> {
        let array = Array2::from_shape_vec([self.states(); 2], self.weights().probabilities()?);
        Ok(array.expect("it is square"))
    }

    pub(crate) fn is_stored_densely(&self) -> bool {
        self.weights().dense().is_some()
    }

    /// Visits the weights between states, with nothing rounded. Hubs are followed through, which
    /// gives probabilities.
    pub(crate) fn for_each_weight(&self, visit: &mut dyn FnMut(usize, usize, f64)) -> Result<()> {
        let weights = self.weights();
        memory::check("the list of transitions", 32.0 * weights.entries_without_hubs())?;
        for from in 0..weights.states {
            let visit = |to, weight| visit(from, to, weight);
            if self.hubs() == 0 {
                weights.for_each(from, visit);
            } else {
                weights.for_each_probability(from, visit);
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn weights(&self) -> Weights<'_> {
        match &self.survey {
            Some(survey) => Weights {
                source: WeightSource::Computed(&self.matrix),
                states: self.states(),
                totals: &survey.totals,
                entries: survey.entries,
            },
            None => Weights::of(
                self.matrix.stored().expect("a matrix gives the same answers each time"),
            ),
        }
    }
}

fn survey(matrix: &impl TransitionMatrix) -> Result<RowSums> {
    let states = matrix.states();
    let nodes = states.saturating_add(matrix.hubs());
    check::state_count(states)?;
    check::state_count(nodes)?;
    let row = |from: usize| {
        let reachable = if from < states { nodes } else { states };
        let (mut coarse, mut fine, mut entries, mut is_usual) = (0.0, 0.0, 0, true);
        // Rows may be long, so each is checked as a whole and read again only if it has a fault.
        matrix.transitions(from, |to, probability| {
            if probability > 0.0 && to < reachable {
                // Multiples of 2⁻⁵¹ add up to about one exactly, and what they leave out is tiny.
                let rounded = (probability + 2.0) - 2.0;
                (coarse, fine, entries) =
                    (coarse + rounded, fine + (probability - rounded), entries + 1);
            } else {
                is_usual &= probability == 0.0 && to < reachable;
            }
        });
        let mut outcome = Ok(0.0);
        if !(is_usual && f64::is_finite(coarse)) {
            matrix.transitions(from, |to, probability| {
                let place = || Place::Transition(from, to);
                if outcome.is_ok() {
                    outcome =
                        check::state(to, reachable, place).and(check::entry(probability, place));
                }
            });
        }
        outcome.map(|_| (coarse + fine, entries))
    };
    let mut totals = memory::filled(0.0, nodes);
    let counts = parallel::map(totals.chunks_mut(ROWS_A_THREAD).enumerate(), |(run, totals)| {
        (run * ROWS_A_THREAD..).zip(totals).try_fold(0, |count, (from, total)| {
            row(from).map(|found| {
                *total = found.0;
                count + found.1
            })
        })
    });
    let survey = RowSums { totals, entries: counts.into_iter().sum::<Result<usize>>()? };
    let advice = || "list every transition, and the chance of staying put too";
    check::sums(&survey.totals, check::is_one, Place::OutOf, advice)?;
    Ok(survey)
}

/// The rescaled matrix, whose rows sum to one.
impl<M: TransitionMatrix> TransitionMatrix for MarkovChain<M> {
    fn states(&self) -> usize {
        self.matrix.states()
    }

    fn transitions(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        let weights = self.weights();
        if let Some(&total) = weights.totals.get(from) {
            weights.for_each(from, |to, weight| visit(to, weight / total));
        }
    }

    fn hubs(&self) -> usize {
        self.matrix.hubs()
    }

    fn push(&self, current: &[f64], next: &mut [f64]) {
        if let Some(stored) = self.stored() {
            stored.push(current, next);
        } else if self.hubs() > 0 {
            push_by_rows(self, current, next);
        } else {
            let masses =
                current.iter().zip(self.weights().totals).map(|(mass, total)| mass / total);
            self.matrix.push(&masses.collect::<Vec<f64>>(), next);
        }
    }

    fn average(&self, values: &[f64], means: &mut [f64]) {
        if let Some(stored) = self.stored() {
            stored.average(values, means);
        } else if self.hubs() > 0 {
            average_by_rows(self, values, means);
        } else {
            self.matrix.average(values, means);
            means.iter_mut().zip(self.weights().totals).for_each(|(mean, total)| *mean /= total);
        }
    }

    fn stored(&self) -> Option<&StoredMatrix> {
        self.matrix.stored()
    }

    fn solver_options(&self) -> Option<&Solver<'_>> {
        self.matrix.solver_options()
    }
}

impl<M: TransitionMatrix> fmt::Debug for MarkovChain<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MarkovChain")
            .field("states", &self.states())
            .field("transitions", &self.weights().entries)
            .finish_non_exhaustive()
    }
}
