//! Sequences that are held in memory, and the ways to count them.

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use super::counter::count_sequences;
use super::counts::TransitionCounts;
use super::estimate::NeverLeft;
use super::rates::RateCounts;
use crate::error::{Error, Place, Result};
use crate::finite::model::{Sparse, check};
use crate::finite::named::{Label, LabelIndex, Named};
use crate::support::memory;

/// The states that each of some subjects went through, perhaps with times. Count them at any
/// [`lag`](Self::lag) or [`order`](Self::order), or as [rates](Self::rate_counts).
///
/// The states are the labels, in the order that they first appear. An event takes 4 bytes, or 12 with
/// its time. Clones share them, so trying another setting copies nothing.
///
/// ```
/// use ergodic::prelude::*;
///
/// let clicks = [("ann", 2.0, "cart"), ("bob", 1.0, "home"), ("ann", 1.0, "home")];
/// let visits = Histories::from_events(clicks)?.start("arrives").end("leaves");
/// let site = visits.counts()?.maximum_likelihood()?;
/// assert_eq!(site.hitting_probabilities(["cart"])?["arrives"], 0.5);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("EventLog", "trajectories", "dtrajs"))]
pub struct Histories<L> {
    labels: Arc<LabelIndex<L>>,
    visits: Arc<Visits>,
    lag: usize,
    start: Option<L>,
    end: Option<L>,
    until: Option<f64>,
}

/// The histories end to end.
struct Visits {
    /// Where each history begins, and the last ends.
    starts: Vec<usize>,
    states: Vec<u32>,
    /// How long each visit was seen to last. It is empty where there are no times.
    durations: Vec<f64>,
    /// The time of each history's last event. It is empty unless they came from events.
    last_times: Vec<f64>,
}

/// The columns of an event log, by number.
#[derive(Default)]
pub(crate) struct Events {
    pub subjects: Vec<u32>,
    pub times: Vec<f64>,
    pub states: Vec<u32>,
}

impl Events {
    #[inline]
    pub fn push(&mut self, subject: u32, time: f64, state: u32) {
        self.subjects.push(subject);
        // Adding zero makes the two zeros one time.
        self.times.push(time + 0.0);
        self.states.push(state);
    }
}

impl<L: Label + Clone> Histories<L> {
    /// Takes an event log in long form: `(who, when, state)` in any order. A subject's events are put in
    /// order of time, and those at the same time stay in the order given. It takes linear time, but for
    /// that sorting.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let rows = [("ann", 2.0, "cart"), ("bob", 1.5, "home"), ("ann", 1.0, "home")];
    /// assert_eq!(Histories::from_events(rows)?.counts()?.count("home", "cart")?, 1);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::TooLarge`], and [`Error::InvalidValue`] for a time that is not finite.
    #[doc(alias("long_form", "panel_data"))]
    pub fn from_events<W: Hash + Eq>(
        events: impl IntoIterator<Item = (W, f64, L)>,
    ) -> Result<Self> {
        let (mut subjects, mut labels) = (hashbrown::HashMap::new(), LabelIndex::new());
        let mut numbered = Events::default();
        for (row, (who, time, label)) in events.into_iter().enumerate() {
            Error::check_finite(&[time], |_| Place::Entry("the events' times", row))?;
            check_room(&numbered.times)?;
            let next = subjects.len() as u32;
            let subject = *subjects.entry(who).or_insert(next);
            numbered.push(subject, time, labels.number(label)? as u32);
        }
        Self::new(labels, Visits::of_events(numbered)?)
    }

    /// Takes events with finite times, whose subjects have numbers of about the size of the list at most.
    #[cfg(feature = "csv")]
    pub(crate) fn from_numbered(
        labels: impl IntoIterator<Item = L>,
        events: Events,
    ) -> Result<Self> {
        Self::new(LabelIndex::distinct(labels)?, Visits::of_events(events)?)
    }

    /// Takes sequences without times, in linear time.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let genes = Histories::from_sequences(["acgt".chars(), "acct".chars()])?;
    /// assert_eq!(genes.counts()?.count(&'a', &'c')?, 2);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Empty`] and [`Error::TooLarge`].
    pub fn from_sequences(
        sequences: impl IntoIterator<Item: IntoIterator<Item = L>>,
    ) -> Result<Self> {
        Self::gather(sequences, |label, _| Ok((label, None)))
    }

    /// Takes histories of `(state, holding time)`, in linear time. The last stay of each is censored:
    /// it lasted at least so long, and no jump was seen.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let stays = [("up", 8.0), ("down", 1.0), ("up", 2.0)];
    /// let counts = Histories::from_holding_times([stays])?.rate_counts()?;
    /// assert_eq!(counts.chain().times(), [10.0, 1.0]);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::TooLarge`], and [`Error::InvalidValue`] for a holding time that is
    /// negative or not finite.
    #[doc(alias("sojourn", "dwell"))]
    pub fn from_holding_times(
        histories: impl IntoIterator<Item: IntoIterator<Item = (L, f64)>>,
    ) -> Result<Self> {
        Self::gather(histories, |(label, time), at| {
            check::weight(time, || Place::Index("the holding times", at.to_vec()))?;
            Ok((label, Some(time)))
        })
    }

    /// `split` gets each item with its history and its position in that.
    fn gather<T>(
        histories: impl IntoIterator<Item: IntoIterator<Item = T>>,
        split: impl Fn(T, [usize; 2]) -> Result<(L, Option<f64>)>,
    ) -> Result<Self> {
        let (mut labels, mut starts) = (LabelIndex::new(), vec![0]);
        let (mut states, mut durations) = (Vec::new(), Vec::new());
        for (history, items) in histories.into_iter().enumerate() {
            for (position, item) in items.into_iter().enumerate() {
                let (label, duration) = split(item, [history, position])?;
                check_room(&states)?;
                states.push(labels.number(label)? as u32);
                durations.extend(duration);
            }
            starts.push(states.len());
        }
        Self::new(labels, Visits { starts, states, durations, last_times: Vec::new() })
    }

    fn new(labels: LabelIndex<L>, visits: Visits) -> Result<Self> {
        check::state_count(labels.len())?;
        let (labels, visits) = (Arc::new(labels), Arc::new(visits));
        Ok(Self { labels, visits, lag: 1, start: None, end: None, until: None })
    }

    /// Counts the steps between events that are so many apart, from every event: a sliding window. The
    /// default is 1. Such steps overlap, so intervals and posteriors weigh each by 1/`lag`, which errs on
    /// the wide side.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let counts = Histories::from_sequences(["ababa".chars()])?.lag(2).counts()?;
    /// assert_eq!((counts.count(&'a', &'a')?, counts.count(&'a', &'b')?), (2, 0));
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[must_use]
    #[doc(alias = "lagtime")]
    pub fn lag(self, lag: usize) -> Self {
        Self { lag, ..self }
    }

    /// Puts a new state before each history. Its row says where histories begin.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let visits = Histories::from_sequences([["home", "cart"], ["home", "help"]])?;
    /// assert_eq!(visits.start("arrives").counts()?.count("arrives", "home")?, 2);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[must_use]
    pub fn start(self, label: L) -> Self {
        Self { start: Some(label), ..self }
    }

    /// Puts a new, absorbing state after each history.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let visits = Histories::from_sequences([["home", "cart"], ["cart", "paid"]])?;
    /// let site = visits.end("leaves").counts()?.maximum_likelihood()?;
    /// assert_eq!(site.probability("cart", "leaves")?, 0.5);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[must_use]
    pub fn end(self, label: L) -> Self {
        Self { end: Some(label), ..self }
    }

    /// Says that every subject of an event log was watched until this time, so that its last stay counts
    /// towards the [rates](Self::rate_counts). Otherwise watching ends at its last event.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let records = Histories::from_events([("ann", 0.0, "well"), ("ann", 4.0, "ill")])?;
    /// assert_eq!(records.observed_until(10.0).rate_counts()?.chain().times(), [4.0, 6.0]);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[must_use]
    #[doc(alias = "censor")]
    pub fn observed_until(self, time: f64) -> Self {
        Self { until: Some(time), ..self }
    }

    /// Counts the steps, in linear time. Any start and end are the last states.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let counts = Histories::from_sequences([["dry", "wet", "wet"]])?.counts()?;
    /// assert_eq!(counts.count("dry", "wet")?, 1);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::InvalidCount`] for a lag of 0, [`Error::RepeatedLabel`] for a start or an end that is a
    /// state already, and [`Error::TooLarge`].
    #[doc(alias = "count_matrix")]
    pub fn counts(&self) -> Result<Named<L, TransitionCounts>> {
        let labels = self.all_labels()?;
        let states = labels.len();
        let counted =
            count_sequences(states, self.strands(1)?, |state, _, _| Ok((state as usize, states)));
        Named::built(
            counted.and_then(TransitionCounts::of).map(|counts| self.marked(counts)),
            labels,
        )
    }

    /// Counts the steps of a chain that remembers `order` events. Its states are the runs of that many
    /// labels that appear, oldest first. A start fills the runs before a history's first events. It takes
    /// time in proportion to the events times the order.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let pairs = Histories::from_sequences(["aabaabaab".chars()])?.order(2)?.maximum_likelihood()?;
    /// assert_eq!(pairs.probability(&['a', 'a'][..], &['a', 'b'][..])?, 1.0);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`counts`](Self::counts), and [`Error::InvalidCount`] for an order of 0, or one that is longer
    /// than every history.
    #[doc(alias("higher_order", "ngram"))]
    pub fn order(&self, order: usize) -> Result<Named<Vec<L>, TransitionCounts>> {
        let labels = self.all_labels()?;
        let longest = self.visits.each().map(|span| span.len().div_ceil(self.lag.max(1))).max();
        let fits = (1..=longest.unwrap_or(0)).contains(&order);
        Error::check_whole(
            "the order",
            order,
            fits,
            "from 1 to the length of the longest history",
        )?;
        let events = self.visits.states.len() as f64;
        let strands = events.min(self.lag as f64 * self.visits.starts.len() as f64);
        let lead = if self.start.is_some() { order as f64 } else { 0.0 };
        memory::check("the runs of events", 4.0 * events + strands * (48.0 + 4.0 * lead))?;
        let strands: Vec<Vec<u32>> = self.strands(order)?.map(Vec::from_iter).collect();
        let mut runs = LabelIndex::new();
        let windows = strands.iter().map(|strand| strand.windows(order));
        let counted = count_sequences(0, windows, |run, _, _| Ok((runs.number(run)?, runs.len())))?;
        let bytes = runs.len() as f64 * order as f64 * size_of::<L>() as f64;
        memory::check("the states of a higher order", bytes)?;
        let label = |&state: &u32| labels.as_slice()[state as usize].clone();
        let spelt = runs.as_slice().iter().map(|run| run.iter().map(label).collect());
        Named::new(self.marked(TransitionCounts::of(counted)?), spelt)
    }

    /// Counts the jumps and the time spent in each state, in linear time. An event that repeats a
    /// subject's state only shows that it was still there. The lag, start and end play no part.
    ///
    /// Every jump must be in the record. For states that were checked only now and then, at even
    /// intervals, take the [`generator`](crate::finite::MarkovChain::generator) of the fitted chain.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let records = Histories::from_events([("ann", 0.0, "well"), ("ann", 4.0, "ill")])?;
    /// assert_eq!(records.rate_counts()?.interval("well", "ill", 0.95)?.estimate, 0.25);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] for histories without times, and [`Error::InvalidValue`] if an event is
    /// after [`observed_until`](Self::observed_until) or a state's time is beyond `f64`.
    #[doc(alias("ctmc", "multistate"))]
    pub fn rate_counts(&self) -> Result<Named<L, RateCounts>> {
        let Visits { states, durations, last_times, .. } = &*self.visits;
        if durations.is_empty() || (self.until.is_some() && last_times.is_empty()) {
            let reason =
                "they need `from_events`, or `from_holding_times` without `observed_until`";
            return Err(Error::Unsupported { what: "counting rates in these histories", reason });
        }
        let mut times = vec![0.0; self.labels.len()];
        states.iter().zip(durations).for_each(|(&state, time)| times[state as usize] += time);
        if let Some(until) = self.until {
            let is_late = until.is_finite() && last_times.iter().all(|&last| last <= until);
            Error::check_setting(
                "`observed_until`",
                until,
                is_late,
                "finite, and not before any event",
            )?;
            for (span, last) in self.visits.each().zip(last_times) {
                times[states[span.end - 1] as usize] += until - last;
            }
        }
        let jumps = self.visits.each().map(|span| states[span].chunk_by(|a, b| a == b));
        let jumps =
            count_sequences(times.len(), jumps, |stay, _, _| Ok((stay[0] as usize, times.len())));
        let counts = RateCounts::new(TransitionCounts::of(jumps?)?, times);
        let chain = counts.map_err(|error| self.labels.explain(error))?;
        Ok(Named { chain, labels: Arc::clone(&self.labels) })
    }

    fn all_labels(&self) -> Result<LabelIndex<L>> {
        LabelIndex::distinct(
            self.labels.as_slice().iter().chain(&self.start).chain(&self.end).cloned(),
        )
    }

    /// What is seen of each history by looking at every `lag`th event, from each of the first `lag` on.
    /// Any start comes before it so many times (`lead`), and any end after.
    fn strands(&self, lead: usize) -> Result<impl Iterator<Item = impl Iterator<Item = u32>>> {
        Error::check_count("the lag", self.lag)?;
        let (start, lag) = (self.labels.len() as u32, self.lag);
        let end = self.end.as_ref().map(|_| start + u32::from(self.start.is_some()));
        let before = std::iter::repeat_n(start, if self.start.is_some() { lead } else { 0 });
        let rests = self
            .visits
            .each()
            .flat_map(move |span| span.clone().take(lag).map(move |first| first..span.end));
        Ok(rests.map(move |rest| {
            before.clone().chain(self.visits.states[rest].iter().copied().step_by(lag)).chain(end)
        }))
    }

    /// With an end, every other state is left.
    fn marked(&self, counts: TransitionCounts) -> TransitionCounts {
        let never_left = self.end.as_ref().map(|_| NeverLeft::Stay);
        TransitionCounts { overlap: self.lag as f64, never_left, ..counts }
    }
}

/// Checks the memory whenever a list is about to double.
#[inline]
fn check_room<T>(list: &Vec<T>) -> Result<()> {
    if list.len() < list.capacity() {
        return Ok(());
    }
    memory::check("the histories", 6.0 * size_of_val(&list[..]) as f64)
}

impl Visits {
    /// A counting sort by subject, and then a sort of each history.
    fn of_events(Events { subjects, times, states }: Events) -> Result<Self> {
        memory::check("sorting the events", 16.0 * times.len() as f64)?;
        let count = subjects.iter().max().map_or(0, |&last| last as usize + 1);
        let unsorted = Sparse { starts: Vec::new(), targets: states, weights: times };
        let Sparse { mut starts, targets: mut states, weights: mut times } =
            unsorted.grouped_by(&subjects, count);
        starts.dedup();

        let (mut last_times, mut sorted) = (Vec::with_capacity(starts.len()), Vec::new());
        for span in starts.windows(2) {
            let (times, states) = (&mut times[span[0]..span[1]], &mut states[span[0]..span[1]]);
            if !times.is_sorted() {
                sorted.clear();
                sorted.extend(times.iter().copied().zip(states.iter().copied()));
                sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
                (0..sorted.len()).for_each(|at| (times[at], states[at]) = sorted[at]);
            }
            // Each time becomes the duration up to the next.
            let last = times[times.len() - 1];
            times.iter_mut().rfold(last, |later, time| std::mem::replace(time, later - *time));
            last_times.push(last);
        }
        Ok(Self { starts, states, durations: times, last_times })
    }

    fn each(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.starts.windows(2).map(|span| span[0]..span[1])
    }
}

impl<L: fmt::Debug> fmt::Debug for Histories<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Histories")
            .field("histories", &(self.visits.starts.len() - 1))
            .field("events", &self.visits.states.len())
            .field("labels", &self.labels)
            .field("lag", &self.lag)
            .finish_non_exhaustive()
    }
}
