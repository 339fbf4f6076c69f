//! Communicating classes, by Tarjan's algorithm without recursion.

use crate::finite::model::{Members, Sparse, Subchain, Weights, sorted_by_key};
use crate::support::memory;

/// This many sweeps over all the rows take about as long as the search.
const MOST_SWEEPS: usize = 6;

/// The communicating classes of a chain's nodes, in the order of their smallest members.
pub(crate) enum Classes {
    /// Every node reaches every other.
    One,
    Several(Partition),
}

pub(crate) struct Partition {
    pub class_of: Vec<u32>,
    pub closed: Vec<bool>,
    /// The classes, each after all that it leads to.
    pub downstream_first: Vec<u32>,
    starts: Vec<usize>,
    members: Vec<u32>,
    positions: Vec<u32>,
}

impl Classes {
    pub fn of(weights: Weights<'_>) -> Self {
        Self::within(weights.whole())
    }

    /// The classes of the members, by the moves among them.
    pub fn within(chain: Subchain<'_>) -> Self {
        let nodes = chain.len();
        if let Some(dense) = chain.weights.dense() {
            let weight = |from, to| dense[chain.node(from) * chain.weights.states + chain.node(to)];
            if (1..nodes).all(|other| weight(0, other) > 0.0 && weight(other, 0) > 0.0) {
                return Self::One;
            }
        }
        let mut search = Tarjan::new(&chain, nodes);
        (0..nodes).for_each(|root| search.explore(root as u32));
        if search.closed.len() == 1 { Self::One } else { Self::Several(search.into_partition()) }
    }

    /// Whether moves in which the first state reaches all others are irreducible.
    pub fn is_one(moves: &Sparse) -> bool {
        // A few sweeps to and fro usually show that all states return, far more quickly than a search.
        let (mut returns, mut unknown) =
            (vec![false; moves.rows()], Vec::from_iter(1..moves.rows() as u32));
        returns[0] = true;
        for _ in 0..MOST_SWEEPS {
            unknown.retain(|&from| {
                let targets = &moves.targets[moves.span(from as usize)];
                returns[from as usize] = targets.iter().any(|&to| returns[to as usize]);
                !returns[from as usize]
            });
            if unknown.is_empty() {
                return true;
            }
            unknown.reverse();
        }
        let mut search = Tarjan::new(moves, moves.rows());
        search.explore(0);
        search.closed.len() == 1
    }
}

/// The closed class of each node that is in one, and how many there are.
pub(crate) fn closed_class_numbers(weights: Weights<'_>) -> (Vec<Option<u32>>, usize) {
    let Classes::Several(partition) = Classes::of(weights) else {
        return (vec![Some(0); weights.nodes()], 1);
    };
    let (mut classes, mut count) = (vec![None; weights.nodes()], 0);
    for class in partition.closed_classes(weights) {
        (0..class.len()).for_each(|member| classes[class.node(member)] = Some(count as u32));
        count += 1;
    }
    (classes, count)
}

trait Successors {
    fn for_each_successor(&self, node: usize, visit: impl FnMut(usize));
}

impl Successors for Subchain<'_> {
    #[inline(always)]
    fn for_each_successor(&self, node: usize, visit: impl FnMut(usize)) {
        self.for_each_target(node, visit);
    }
}

impl Successors for Sparse {
    #[inline(always)]
    fn for_each_successor(&self, node: usize, mut visit: impl FnMut(usize)) {
        self.targets[self.span(node)].iter().for_each(|&to| visit(to as usize));
    }
}

impl Partition {
    /// The nodes of a class, ascending.
    pub fn members(&self, class: usize) -> &[u32] {
        &self.members[self.starts[class]..self.starts[class + 1]]
    }

    pub fn closed_classes<'a>(
        &'a self,
        weights: Weights<'a>,
    ) -> impl Iterator<Item = Subchain<'a>> {
        (0..self.closed.len()).filter(|&class| self.closed[class]).map(move |class| {
            let (members, first) = (self.members(class), self.starts[class] as u32);
            let part = Members { members, positions: &self.positions, first };
            Subchain { weights, part: Some(part) }
        })
    }
}

const UNSEEN: u32 = 0;
/// Labels from here up are finished classes; those below are times of discovery.
const FINISHED: u32 = 1 << 31;

struct TarjanFrame {
    node: u32,
    /// The earliest discovery that this node is known to reach.
    earliest: u32,
    /// Whether it, or a descendant in its class, leads to a finished class.
    leaks: bool,
    /// How many successors the next reading of the row may queue; zero when none is needed. A row
    /// cannot be resumed halfway, and queueing whole rows would store the matrix, so long rows are
    /// read again in growing batches.
    batch: u32,
    /// The length of the queue below this node's successors.
    floor: usize,
}

impl TarjanFrame {
    fn reach(&mut self, label: u32) {
        self.earliest = self.earliest.min(label);
        self.leaks |= label >= FINISHED;
    }
}

struct Tarjan<'a, G> {
    graph: &'a G,
    labels: Vec<u32>,
    path: Vec<TarjanFrame>,
    queue: Vec<u32>,
    unfinished: Vec<u32>,
    closed: Vec<bool>,
}

impl<'a, G: Successors> Tarjan<'a, G> {
    fn new(graph: &'a G, nodes: usize) -> Self {
        Self {
            graph,
            labels: memory::filled(UNSEEN, nodes),
            path: memory::reserved(nodes),
            queue: Vec::new(),
            unfinished: memory::reserved(nodes),
            closed: Vec::new(),
        }
    }

    fn discover(&mut self, node: u32) -> TarjanFrame {
        self.unfinished.push(node);
        let earliest = self.unfinished.len() as u32;
        self.labels[node as usize] = earliest;
        TarjanFrame { node, earliest, leaks: false, batch: 8, floor: self.queue.len() }
    }

    fn explore(&mut self, root: u32) {
        if self.labels[root as usize] != UNSEEN {
            return;
        }
        let mut frame = self.discover(root);
        loop {
            if self.queue.len() > frame.floor {
                let next = self.queue.pop().expect("the queue is above its floor");
                match self.labels[next as usize] {
                    UNSEEN => {
                        let child = self.discover(next);
                        self.path.push(std::mem::replace(&mut frame, child));
                    }
                    label => frame.reach(label),
                }
            } else if frame.batch > 0 {
                self.read_row(&mut frame);
            } else {
                let is_first_of_class = frame.earliest == self.labels[frame.node as usize];
                if is_first_of_class {
                    self.finish_class(&frame);
                }
                let Some(mut parent) = self.path.pop() else { return };
                parent.reach(frame.earliest);
                parent.leaks |= frame.leaks || is_first_of_class;
                frame = parent;
            }
        }
    }

    fn read_row(&mut self, frame: &mut TarjanFrame) {
        let batch = std::mem::take(&mut frame.batch);
        let full = frame.floor + batch as usize;
        self.graph.for_each_successor(frame.node as usize, |to| match self.labels[to] {
            UNSEEN if self.queue.len() < full => self.queue.push(to as u32),
            UNSEEN => frame.batch = batch.saturating_mul(4),
            label => frame.reach(label),
        });
    }

    fn finish_class(&mut self, first: &TarjanFrame) {
        let label = FINISHED + self.closed.len() as u32;
        for node in self.unfinished.drain(first.earliest as usize - 1..) {
            self.labels[node as usize] = label;
        }
        self.closed.push(!first.leaks);
    }

    fn into_partition(self) -> Partition {
        let mut renamed = vec![None; self.closed.len()];
        let mut closed = Vec::with_capacity(self.closed.len());
        let mut class_of = self.labels;
        for label in &mut class_of {
            let found = (*label - FINISHED) as usize;
            *label = *renamed[found].get_or_insert_with(|| {
                closed.push(self.closed[found]);
                closed.len() as u32 - 1
            });
        }
        let (members, starts) = sorted_by_key(closed.len(), &class_of);
        let mut positions = vec![0; members.len()];
        (0..).zip(&members).for_each(|(position, &node)| positions[node as usize] = position);
        let downstream_first = renamed.into_iter().flatten().collect();
        Partition { class_of, closed, downstream_first, starts, members, positions }
    }
}
