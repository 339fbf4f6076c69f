//! Sorts each operation into a batch as it happens, so that a row of data leaves only its numbers.

use std::any::Any;
use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::{CustomNode, ONE, Operation, Real, Term, TraceGraph};
use crate::error::{Error, Result};
use crate::model::function::Function;
use crate::support::memory;

/// Each coordinate of a block this short is a batch of its own, so that a loop over the components
/// of a mixture gives a batch for each and needs no gathering. Chosen by hand.
const SHORT_BLOCK: usize = 6;

/// A batch that has kept a pattern for so many members is closed when the pattern ends, since one
/// more loop costs less than gathering that many operands. Chosen by hand.
const LONG_PATTERN: u32 = 64;

/// Nodes and operands are numbered in 32 bits, with room for the padding of a program.
const MOST_ENTRIES: usize = 1 << 30;

/// More results than this may be why a trace has failed. Chosen by hand.
const MOST_PLACEHOLDERS: usize = 1 << 22;

/// What a coordinate comes to, with the name and the prior that a model keeps for it.
const BYTES_AN_INPUT: f64 = 250.0;

/// The trace of a constant, and of what was computed from a variable of another trace.
pub(super) const NO_TRACE: u32 = 0;
const STRAY: u32 = u32::MAX;

thread_local!(static RECORDER: RefCell<Option<Box<TraceRecorder>>> = const { RefCell::new(None) });

struct TraceRecorder {
    trace: u32,
    graph: TraceGraph,
    /// The batch that takes the next node of each kind.
    open: HashTable<OpenBatch>,
    hasher: DefaultHashBuilder,
    /// Functions of members of inputs, such as the log of each group's scale.
    of_inputs: HashMap<(Function, u32, u32), (u32, u32)>,
    entries: usize,
    failure: Option<Error>,
}

struct OpenBatch {
    key: u64,
    batch: u32,
    sharing: Sharing,
}

/// A loop's invariant is computed once: a batch's only member serves all calls that repeat it.
#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    Possible,
    Shared,
    /// The calls differ, and sharing those that are equal by chance would only break the pattern.
    Over,
}

/// Runs `work` in a new trace. One that is under way on this thread waits until it is over.
pub fn trace<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, TraceGraph)> {
    let outer = begin();
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let graph = end(outer)?;
    Ok((outcome.map_err(panicked)??, graph))
}

fn begin() -> Option<Box<TraceRecorder>> {
    static TRACES: AtomicU32 = AtomicU32::new(0);
    RECORDER.replace(Some(Box::new(TraceRecorder {
        trace: 1 + TRACES.fetch_add(1, Ordering::Relaxed) % (STRAY - 1),
        graph: TraceGraph::new(),
        open: HashTable::new(),
        hasher: DefaultHashBuilder::default(),
        of_inputs: HashMap::new(),
        entries: 0,
        failure: None,
    })))
}

fn end(outer: Option<Box<TraceRecorder>>) -> Result<TraceGraph> {
    let TraceRecorder { mut graph, failure, .. } = *RECORDER.replace(outer).expect("it has begun");
    graph.operands.iter_mut().for_each(|operand| operand.weights.align());
    failure.map_or(Ok(graph), Err)
}

fn panicked(payload: Box<dyn Any + Send>) -> Error {
    let text = payload.downcast_ref::<&str>().copied();
    let text = text.or(payload.downcast_ref::<String>().map(String::as_str));
    Error::TracePanicked { message: text.unwrap_or("no message").to_owned() }
}

/// Does `work` on the recorder, if `reals` all belong to its trace and it has not failed.
#[inline]
fn recording<T>(
    reals: &[Real],
    site: &'static Location<'static>,
    work: impl FnOnce(&mut TraceRecorder) -> Result<T>,
) -> Option<T> {
    RECORDER.with_borrow_mut(|recorder| {
        let recorder = recorder.as_mut().filter(|recorder| recorder.failure.is_none())?;
        let is_own = reals.iter().all(|real| [NO_TRACE, recorder.trace].contains(&real.trace));
        let outcome = if is_own { work(recorder) } else { Err(Error::ForeignReal { site }) };
        outcome.map_err(|error| recorder.failure = Some(error)).ok()
    })
}

/// What an operation gives that could not be recorded. Any trace that meets it fails.
pub(super) const UNRECORDED: Real =
    Real { trace: STRAY, term: Term { batch: ONE, member: 0, weight: f64::NAN } };

/// Ends the trace with an `error`, unless it has an earlier one. The closure runs on, unrecorded.
pub fn fail(error: Error) {
    recording::<()>(&[], Location::caller(), |_| Err(error));
}

/// The term of a `real` that is to outlive the trace, as one of its results.
#[track_caller]
pub fn own_term(real: Real) -> Term {
    recording(&[real], Location::caller(), |_| Ok(real.term)).unwrap_or(UNRECORDED.term)
}

/// Reads the graph so far. `work` may do no arithmetic on variables.
pub fn with_graph<T>(work: impl FnOnce(&TraceGraph) -> Result<T>) -> Option<T> {
    recording(&[], Location::caller(), |recorder| work(&recorder.graph))
}

/// The variable that is a `term` of the trace under way.
pub fn variable(term: Term) -> Real {
    let own = |recorder: &mut TraceRecorder| Ok(Real { trace: recorder.trace, term });
    recording(&[], Location::caller(), own).unwrap_or(UNRECORDED)
}

/// The next `count` coordinates of the point, or none if they do not fit.
pub fn inputs(count: usize) -> Vec<Real> {
    let add = |recorder: &mut TraceRecorder| {
        recorder.count(count)?;
        memory::check("tracing", BYTES_AN_INPUT * count as f64)?;
        let mut reals = Vec::with_capacity(count);
        let size = if count <= SHORT_BLOCK { 1 } else { count };
        while reals.len() < count {
            let first = recorder.graph.dimension as u32;
            let batch = recorder.graph.add(Operation::Input(first), size, &[]);
            recorder.graph.dimension += size;
            reals.extend((0..size as u32).map(|member| recorder.real((batch, member))));
        }
        Ok(reals)
    };
    recording(&[], Location::caller(), add).unwrap_or_else(|| placeholders(count))
}

/// Results that let the closure run on after a failure, unless their number was its cause.
pub(super) fn placeholders(count: usize) -> Vec<Real> {
    vec![UNRECORDED; if count > MOST_PLACEHOLDERS { 0 } else { count }]
}

#[track_caller]
pub(super) fn record(operation: Operation, operands: &[Real]) -> Real {
    let site = Location::caller();
    let add = |recorder: &mut TraceRecorder| {
        let node = match (operation, operands) {
            (Operation::Apply(function), [operand]) => recorder.unary(function, *operand, site)?,
            _ => recorder.node(operation, operands, site)?,
        };
        Ok(recorder.real(node))
    };
    recording(operands, site, add).unwrap_or(UNRECORDED)
}

#[track_caller]
pub(super) fn record_custom(node: CustomNode, inputs: &[Real], outputs: usize) -> Vec<Real> {
    // The node's closures are the caller's, and are dropped outside the recorder if it fails.
    let node = Arc::new(node);
    let add = |recorder: &mut TraceRecorder| {
        recorder.count(outputs.saturating_add(inputs.len()))?;
        let mut reals = memory::try_reserved("tracing", outputs)?;
        let operation = Operation::Custom(recorder.graph.customs.len() as u32);
        recorder.graph.customs.push(Arc::clone(&node));
        let batch = recorder.graph.add(operation, outputs, inputs);
        reals.extend((0..outputs as u32).map(|member| recorder.real((batch, member))));
        Ok(reals)
    };
    recording(inputs, Location::caller(), add).unwrap_or_else(|| placeholders(outputs))
}

impl TraceRecorder {
    fn real(&self, (batch, member): (u32, u32)) -> Real {
        Real { trace: self.trace, term: Term { batch, member, weight: 1.0 } }
    }

    /// Checks that there is room for so many more nodes or operands, which take 8 to 100 bytes each.
    /// The system is asked each time that they have doubled.
    #[inline]
    fn count(&mut self, more: usize) -> Result<()> {
        let before = self.entries;
        self.entries = before.saturating_add(more);
        if self.entries.leading_zeros() == before.leading_zeros() {
            return Ok(());
        }
        let (needed, limit) = (self.entries as f64, MOST_ENTRIES as f64);
        if needed >= limit {
            return Err(Error::TooLarge { what: "tracing", needed, limit, unit: "operands" });
        }
        memory::check("tracing", 8.0 * more as f64 + 100.0 * self.graph.batches.len() as f64)
    }

    fn is_input(&self, real: Real) -> bool {
        matches!(self.graph.batch(real.term.batch).operation, Operation::Input(_))
    }

    fn unary(&mut self, function: Function, of: Real, site: &Location<'_>) -> Result<(u32, u32)> {
        let Term { batch, member, weight } = of.term;
        let is_shared = weight == 1.0 && self.is_input(of) && self.graph.batch(batch).length > 1;
        let key = (function, batch, member);
        if is_shared && let Some(&node) = self.of_inputs.get(&key) {
            return Ok(node);
        }
        let node = self.node(Operation::Apply(function), &[of], site)?;
        self.of_inputs.extend(is_shared.then_some((key, node)));
        Ok(node)
    }

    /// Nodes are of one kind if one place in the source does the same to the same batches. A
    /// recursion reads a new batch at each step, and so never joins the one that it reads.
    fn kind(&self, operation: Operation, operands: &[Real], site: &Location<'_>) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        (operation, site.line(), site.column()).hash(&mut hasher);
        operands.iter().for_each(|real| real.term.batch.hash(&mut hasher));
        // Every call of `sum` has one site, so inner products are told apart by their coefficients.
        if let [first, second, _, ..] = operands
            && self.is_input(*first)
            && (second.term.batch, second.term.member) == (first.term.batch, first.term.member + 1)
        {
            first.term.member.hash(&mut hasher);
        }
        hasher.finish()
    }

    fn node(
        &mut self,
        operation: Operation,
        operands: &[Real],
        site: &Location<'_>,
    ) -> Result<(u32, u32)> {
        self.count(operands.len())?;
        let key = self.kind(operation, operands, site);
        let graph = &mut self.graph;
        let is_of_kind = |open: &OpenBatch| {
            let batches = graph.operands(open.batch).iter().map(|operand| operand.batch);
            open.key == key
                && graph.batch(open.batch).operation == operation
                && batches.eq(operands.iter().map(|real| real.term.batch))
        };
        let open = match self.open.entry(key, is_of_kind, |open| open.key) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(room) => {
                let batch = graph.add(operation, 1, operands);
                room.insert(OpenBatch { key, batch, sharing: Sharing::Possible });
                return Ok((batch, 0));
            }
        };
        let length = graph.batch(open.batch).length;
        let mut pairs = graph.operands(open.batch).iter().zip(operands);
        if open.sharing != Sharing::Over && pairs.clone().all(|(old, new)| old.at(0) == new.term) {
            open.sharing = Sharing::Shared;
            return Ok((open.batch, 0));
        }
        let is_closed = std::mem::replace(&mut open.sharing, Sharing::Over) == Sharing::Shared
            || length >= LONG_PATTERN
                && pairs
                    .any(|(old, new)| old.members.is_broken_by(length as usize, new.term.member));
        if is_closed {
            open.batch = graph.add(operation, 1, operands);
            return Ok((open.batch, 0));
        }
        Ok((open.batch, graph.extend(open.batch, operands)))
    }
}
