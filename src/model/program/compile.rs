//! Gives each node a slot, and each batch its steps.

use std::mem;
use std::sync::Arc;

use super::gather::Gather;
use super::interpreter::{Call, Monomial};
use super::scalars::{Formula, Offsets, Scalars};
use super::schedule::{LEAST_BATCH, Schedule};
use super::step::{Addend, Coefficient, INPUTS, ONE_SLOT, Plate, Source, Step, TILE, TOTAL_SLOT};
use super::{Program, Total};
use crate::model::function::{Function, MOST_ARGUMENTS};
use crate::model::trace::{Indices, LANES, Multipliers, ONE, Operand, Operation, Term, TraceGraph};
use crate::support::sort;

/// So many consecutive slots of a sum are an inner product, which is then the quicker.
const LEAST_DOT: usize = 2 * LANES;

impl Program {
    /// The program for a log density and its gradient.
    pub fn of_total(graph: &TraceGraph, total: &Total) -> Self {
        let schedule = Schedule::new(graph, total.0.iter().map(|(batch, _)| *batch), false);
        let mut compiler = Compiler::new(graph, &schedule);
        let (mut in_plates, shared): (Vec<_>, Vec<_>) =
            total.0.iter().partition(|(batch, _)| schedule.is_in_plate(*batch));
        let mut terms = Vec::new();
        for (batch, weights) in shared {
            let (first, length) = (compiler.firsts[*batch as usize], graph.batch(*batch).length);
            let all = (0..length).map(|member| (first + member, weights.at(member as usize)));
            terms.extend(all.filter(|(_, weight)| *weight != 0.0));
        }
        compiler.sum(TOTAL_SLOT as u32, terms);
        let mut program = compiler.finish();
        let shared_slopes = program.slopes;

        sort::by_key(&mut in_plates, |(batch, _)| graph.batch(*batch).length);
        let mut in_plates = in_plates.into_iter().peekable();
        schedule.each_plate(|batches| {
            let length = graph.batch(batches[0]).length;
            let rows = length as usize;
            (compiler.slots, compiler.slopes) = (program.shared_slots, shared_slopes);
            batches.iter().for_each(|&batch| compiler.batch(batch));
            while let Some((batch, weights)) =
                in_plates.next_if(|(batch, _)| graph.batch(*batch).length == length)
            {
                let run = Source::Tile(compiler.firsts[*batch as usize] as usize);
                let weights = weights.clone();
                compiler.steps.push(Step::Dot { rows, out: TOTAL_SLOT, run, weights });
            }
            let (steps, slots) =
                (mem::take(&mut compiler.steps), program.shared_slots..compiler.slots);
            program.plates.push(Plate { rows, steps, slots });
            program.slots = program.slots.max(compiler.slots);
            program.slopes = program.slopes.max(compiler.slopes);
        });
        program.with_scalars_compiled(true)
    }

    /// The program for some values, with no gradient.
    pub fn of_terms(graph: &TraceGraph, outputs: &[Term]) -> Self {
        let schedule = Schedule::new(graph, outputs.iter().map(|term| term.batch), true);
        let mut compiler = Compiler::new(graph, &schedule);
        let outputs = outputs.iter().map(|&term| compiler.placed(term)).collect();
        Self { outputs, ..compiler.finish() }.with_scalars_compiled(false)
    }

    /// This comes last, since it needs the layout of the memory and the readers of each slot.
    fn with_scalars_compiled(mut self, goes_back: bool) -> Self {
        self.slopes = self.slopes.next_multiple_of(LANES);
        let offsets =
            Offsets { slopes: self.slots as u32, adjoints: (self.slots + self.slopes) as u32 };
        let mut is_read = vec![false; self.shared_slots];
        is_read[TOTAL_SLOT] = true;
        self.outputs.iter().for_each(|&(slot, _)| is_read[slot as usize] = true);
        self.plates
            .iter()
            .flat_map(|plate| &plate.steps)
            .for_each(|step| step.mark_operands(&mut is_read));
        for step in self.steps.iter_mut().rev() {
            match step {
                Step::Scalars(scalars) => scalars.compile(offsets, &mut is_read, goes_back),
                _ => step.mark_operands(&mut is_read),
            }
        }
        self
    }
}

struct Compiler<'a> {
    graph: &'a TraceGraph,
    schedule: &'a Schedule<'a>,
    /// The slot of each batch's first member. The others follow it.
    firsts: Vec<u32>,
    steps: Vec<Step>,
    slots: usize,
    slopes: usize,
    is_in_plate: bool,
}

impl<'a> Compiler<'a> {
    /// Compiles all but the plates.
    fn new(graph: &'a TraceGraph, schedule: &'a Schedule<'a>) -> Self {
        let mut compiler = Self {
            graph,
            schedule,
            firsts: vec![ONE_SLOT as u32; graph.batches.len()],
            steps: Vec::new(),
            slots: INPUTS + graph.dimension,
            slopes: 0,
            is_in_plate: false,
        };
        schedule.each_shared(|batches| compiler.level(batches));
        compiler
    }

    /// Ends the steps that come before the plates.
    fn finish(&mut self) -> Program {
        // A plate may read whole lanes from the last slot.
        let slots = self.slots.next_multiple_of(LANES) + LANES;
        self.is_in_plate = true;
        let (dimension, steps) = (self.graph.dimension, mem::take(&mut self.steps));
        let slopes = self.slopes.next_multiple_of(LANES);
        Program { dimension, steps, shared_slots: slots, slots, slopes, ..Program::default() }
    }

    fn placed(&self, term: Term) -> (u32, f64) {
        (self.firsts[term.batch as usize] + term.member, term.weight)
    }

    /// Compiles one large batch, or small ones that do the same and do not depend on each other.
    fn level(&mut self, batches: &[u32]) {
        let first = self.graph.batch(batches[0]);
        match first.operation {
            Operation::One => {}
            Operation::Input(at) => self.firsts[batches[0] as usize] = INPUTS as u32 + at,
            Operation::Custom(index) => self.custom(batches[0], index),
            _ if first.length >= LEAST_BATCH => self.batch(batches[0]),
            operation => self.small_batches(operation, batches),
        }
    }

    /// Stretches whose operands follow a pattern become loops. A gather costs as much as a sum or a
    /// product, so the rest are joined only for a dearer function.
    fn small_batches(&mut self, operation: Operation, mut batches: &[u32]) {
        let mut rest = Vec::new();
        while !batches.is_empty() {
            let stretch;
            (stretch, batches) = batches.split_at(self.pattern_length(batches));
            match self.count(stretch) >= LANES as u32 {
                true => self.join(operation, stretch),
                false => rest.extend(stretch),
            }
        }
        let is_dear =
            matches!(operation, Operation::Apply(function) if function != Function::Square);
        if is_dear && self.count(&rest) >= LEAST_BATCH {
            return self.join(operation, &rest);
        }
        self.place(&rest, self.slots);
        self.slots += self.count(&rest) as usize;
        for (out, terms) in self.nodes(&rest).collect::<Vec<_>>() {
            match operation {
                Operation::Sum => self.sum(out, terms),
                _ => self.node(operation, out, &terms),
            }
        }
    }

    fn count(&self, batches: &[u32]) -> u32 {
        batches.iter().map(|&batch| self.graph.batch(batch).length).sum()
    }

    /// Gives the members of `batches` the slots from the `first` on.
    fn place(&mut self, batches: &[u32], first: usize) {
        batches.iter().fold(first as u32, |first, &batch| {
            self.firsts[batch as usize] = first;
            first + self.graph.batch(batch).length
        });
    }

    /// The slot of each member of `batches`, and the slots and weights of its operands.
    fn nodes(&self, batches: &[u32]) -> impl Iterator<Item = (u32, Vec<(u32, f64)>)> {
        batches.iter().flat_map(move |&batch| {
            let operands = self.schedule.operands(batch);
            (0..self.graph.batch(batch).length).map(move |member| {
                let terms = operands.iter().map(|of| self.placed(of.at(member as usize)));
                (self.firsts[batch as usize] + member, terms.collect())
            })
        })
    }

    /// How many of `batches`, and at least one, read the same or consecutive slots in each operand.
    fn pattern_length(&self, batches: &[u32]) -> usize {
        if batches.len() == 1 {
            return 1;
        }
        let mut nodes = self.nodes(batches).map(|(_, terms)| terms);
        let (Some(first), Some(second)) = (nodes.next(), nodes.next()) else { return 1 };
        let strides = Vec::from_iter(first.iter().zip(&second).map(|(a, b)| u32::from(a.0 != b.0)));
        let follows = |(row, terms): &(u32, Vec<(u32, f64)>)| {
            let slots = first.iter().zip(&strides).map(|(term, stride)| term.0 + row * stride);
            slots.eq(terms.iter().map(|term| term.0))
        };
        let mut rows =
            1 + (1..).zip([second].into_iter().chain(nodes)).take_while(follows).count() as u32;
        let fits = |batch: &&u32| {
            rows.checked_sub(self.graph.batch(**batch).length).map(|left| rows = left).is_some()
        };
        batches.iter().take_while(fits).count().max(1)
    }

    /// Computes small `batches` in one loop. Every slot is named as a member of [`ONE`], which is first.
    fn join(&mut self, operation: Operation, batches: &[u32]) {
        let nodes = Vec::from_iter(self.nodes(batches).map(|(_, terms)| terms));
        let term = |(member, weight)| Term { batch: ONE, member, weight };
        let operand = |index: usize| Operand::of(nodes.iter().map(|terms| term(terms[index])));
        let operands = Vec::from_iter((0..nodes[0].len()).filter_map(operand));
        let first = self.rows(operation, nodes.len(), &Vec::from_iter(&operands));
        self.place(batches, first);
    }

    fn batch(&mut self, batch: u32) {
        let (of, operands) = (self.graph.batch(batch), self.schedule.operands(batch));
        self.firsts[batch as usize] = self.rows(of.operation, of.length as usize, &operands) as u32;
    }

    fn custom(&mut self, batch: u32, index: u32) {
        let inputs: Vec<_> =
            self.graph.operands(batch).iter().map(|operand| self.placed(operand.at(0))).collect();
        let first = self.slots + inputs.len();
        self.slots = first + self.graph.batch(batch).length as usize;
        self.firsts[batch as usize] = first as u32;
        let node = Arc::clone(&self.graph.customs[index as usize]);
        self.steps.push(Step::Custom { out: first..self.slots, inputs, node });
    }
}

/// Steps over many rows.
impl Compiler<'_> {
    /// The slots that a step over so many `rows` takes.
    fn width(&self, rows: usize) -> usize {
        rows.next_multiple_of(LANES).min(if self.is_in_plate { TILE } else { usize::MAX })
    }

    /// Adds a step that writes a run, and returns its first slot.
    fn run(&mut self, rows: usize, step: impl FnOnce(usize) -> Step) -> usize {
        let out = self.slots.next_multiple_of(LANES);
        self.slots = out + self.width(rows);
        self.steps.push(step(out));
        out
    }

    fn products(&mut self, rows: usize, terms: Vec<[Source; 2]>) -> usize {
        let coefficient = |term: &[Source; 2]| match term {
            [Source::Slot(slot), Source::Data(Multipliers::Listed(column))] => {
                Some(Coefficient { slot: *slot, column: Arc::clone(column) })
            }
            _ => None,
        };
        let (mut addends, mut rest) = (Vec::new(), &terms[..]);
        while let Some(next) = rest.first() {
            let leading = Vec::from_iter(rest.iter().take(4).map_while(coefficient));
            let (addend, used) = match (<[_; 4]>::try_from(leading), coefficient(next), next) {
                (Ok(four), ..) => (Addend::Columns(four), 4),
                (_, Some(one), _) => (Addend::Column([one]), 1),
                // A constant has no adjoint to add to.
                (.., [Source::Slot(ONE_SLOT), data]) => {
                    (Addend::Pair([Source::Data(Multipliers::Same(1.0)), data.clone()]), 1)
                }
                _ => (Addend::Pair(next.clone()), 1),
            };
            addends.push(addend);
            rest = &rest[used..];
        }
        self.run(rows, |out| Step::Products { rows, out, addends })
    }

    fn rows(&mut self, operation: Operation, rows: usize, operands: &[&Operand]) -> usize {
        let pairs = operands.iter().map(|operand| self.weighted(rows, operand)).collect::<Vec<_>>();
        if operation == Operation::Sum {
            return self.products(rows, pairs);
        }
        let is_product = operation == Operation::Product;
        let single = |pair: [Source; 2]| {
            let is_run = matches!(pair[0], Source::Run(_) | Source::Tile(_));
            match &pair {
                [nodes, Source::Data(by)] if by.is_one() && (is_run || is_product) => nodes.clone(),
                _ => Source::Tile(self.products(rows, vec![pair])),
            }
        };
        let arguments: Vec<Source> = pairs.into_iter().map(single).collect();
        let Operation::Apply(function) = operation else {
            return self.products(rows, vec![[arguments[0].clone(), arguments[1].clone()]]);
        };
        let slopes = self.slopes.next_multiple_of(LANES);
        self.slopes = slopes + arguments.len() * self.width(rows);
        self.run(rows, |out| Step::Apply { rows, out, slopes, function, arguments })
    }

    /// The nodes that an `operand` reads, and their weights.
    fn weighted(&mut self, rows: usize, operand: &Operand) -> [Source; 2] {
        let first = self.firsts[operand.batch as usize] as usize;
        let nodes = match operand.members {
            Indices::Same(member) => Source::Slot(first + member as usize),
            _ if operand.batch != ONE && self.schedule.is_in_plate(operand.batch) => {
                Source::Tile(first)
            }
            Indices::From(member) => {
                // The last lanes that are read must lie before those that are written.
                let first = first + member as usize;
                self.slots = self.slots.max(first + rows.next_multiple_of(LANES));
                Source::Run(first)
            }
            Indices::Listed(ref members) => {
                let members = Gather::new(members);
                self.slots += LANES;
                let out = self.run(rows, |out| Step::Gather { rows, out, first, members });
                self.slots += LANES;
                Source::Tile(out)
            }
        };
        [nodes, Source::Data(operand.weights.clone())]
    }
}

/// Steps over single nodes.
impl Compiler<'_> {
    fn scalar(&mut self, out: u32, formula: Formula) {
        if let Some(Step::Scalars(scalars)) = self.steps.last_mut() {
            return scalars.nodes.push((out, formula));
        }
        self.steps
            .push(Step::Scalars(Scalars { nodes: vec![(out, formula)], ..Scalars::default() }));
    }

    fn node(&mut self, operation: Operation, out: u32, operands: &[(u32, f64)]) {
        let mut slots = [ONE_SLOT as u32; MOST_ARGUMENTS];
        for (slot, &(of, weight)) in slots.iter_mut().zip(operands) {
            *slot = of;
            if weight != 1.0 {
                *slot = self.slots as u32;
                self.slots += 1;
                self.sum(*slot, vec![(of, weight)]);
            }
        }
        let product = |slots| Formula::Sum(vec![Monomial { slots, weight: 1.0 }]);
        let formula = match operation {
            Operation::Apply(Function::Square) => product([slots[0]; 2]),
            Operation::Apply(function) => {
                let (slopes, arity) = (self.slopes as u32, operands.len() as u8);
                self.slopes += MOST_ARGUMENTS;
                Formula::Call(Call { function, arity, slots, slopes })
            }
            _ => product([slots[0], slots[1]]),
        };
        self.scalar(out, formula);
    }

    fn sum(&mut self, out: u32, mut terms: Vec<(u32, f64)>) {
        if terms.len() >= LEAST_DOT {
            sort::by_key(&mut terms, |(slot, _)| *slot);
        }
        let runs = || terms.chunk_by(|a, b| a.0 + 1 == b.0);
        let singles = runs().filter(|run| run.len() < LEAST_DOT).flatten();
        self.scalar(
            out,
            Formula::Sum(singles.map(|&(slot, weight)| Monomial::linear(slot, weight)).collect()),
        );
        for run in runs().filter(|run| run.len() >= LEAST_DOT) {
            let weights = Multipliers::of(&Vec::from_iter(run.iter().map(|(_, weight)| *weight)));
            let (rows, run) = (run.len(), Source::Run(run[0].0 as usize));
            self.steps.push(Step::Dot { rows, out: out as usize, run, weights });
        }
    }
}
