//! Gives each node a slot, and each batch its steps.

use std::mem;
use std::sync::Arc;

use super::scalars::{Instruction, Scalars};
use super::schedule::{LEAST_BATCH, Schedule};
use super::step::{INPUTS, ONE_SLOT, Plate, Source, Step, TILE, TOTAL_SLOT};
use super::{Program, Total};
use crate::model::function::{Function, MOST_ARGUMENTS};
use crate::model::trace::{Indices, LANES, Multipliers, ONE, Operand, Operation, Term, TraceGraph};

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
        compiler.sum(TOTAL_SLOT as u32, &terms);
        let mut program = compiler.finish();

        in_plates.sort_by_key(|(batch, _)| graph.batch(*batch).length);
        let mut in_plates = in_plates.into_iter().peekable();
        schedule.each_plate(|batches| {
            let length = graph.batch(batches[0]).length;
            let rows = length as usize;
            (compiler.slots, compiler.slopes) = (program.shared_slots, compiler.shared_slopes);
            batches.iter().for_each(|&batch| compiler.batch(batch));
            while let Some((batch, weights)) =
                in_plates.next_if(|(batch, _)| graph.batch(*batch).length == length)
            {
                let run = Source::Tile(compiler.firsts[*batch as usize] as usize);
                let weights = Source::Data(weights.clone());
                compiler.steps.push(Step::Dot { rows, out: TOTAL_SLOT, run, weights });
            }
            let (steps, slots) =
                (mem::take(&mut compiler.steps), program.shared_slots..compiler.slots);
            program.plates.push(Plate { rows, steps, slots });
            program.slots = program.slots.max(compiler.slots);
            program.slopes = program.slopes.max(compiler.slopes);
        });
        program
    }

    /// The program for some values, with no gradient.
    pub fn of_terms(graph: &TraceGraph, outputs: &[Term]) -> Self {
        let schedule = Schedule::new(graph, outputs.iter().map(|term| term.batch), true);
        let mut compiler = Compiler::new(graph, &schedule);
        let outputs = outputs.iter().map(|&term| compiler.placed(term)).collect();
        Self { outputs, ..compiler.finish() }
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
    shared_slopes: usize,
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
            shared_slopes: 0,
            is_in_plate: false,
        };
        schedule.each_shared(|batches| compiler.level(batches));
        compiler
    }

    /// Ends the steps that come before the plates.
    fn finish(&mut self) -> Program {
        // A plate may read whole lanes from the last slot.
        let slots = self.slots.next_multiple_of(LANES) + LANES;
        self.shared_slopes = self.slopes.next_multiple_of(LANES);
        self.is_in_plate = true;
        let (dimension, steps) = (self.graph.dimension, mem::take(&mut self.steps));
        let slopes = self.shared_slopes;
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
            operation => {
                let rows: u32 = batches.iter().map(|&batch| self.graph.batch(batch).length).sum();
                let joined = (rows >= LEAST_BATCH).then(|| self.joined(operation, batches));
                let out = match joined.flatten() {
                    Some(operands) => self.rows(operation, rows as usize, &operands) as u32,
                    None => self.one_by_one(operation, batches, rows),
                };
                batches.iter().fold(out, |first, &batch| {
                    self.firsts[batch as usize] = first;
                    first + self.graph.batch(batch).length
                });
            }
        }
    }

    fn batch(&mut self, batch: u32) {
        let (of, operands) = (self.graph.batch(batch), self.graph.operands(batch));
        self.firsts[batch as usize] = self.rows(of.operation, of.length as usize, operands) as u32;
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

    /// The operands of small `batches` as those of one, if a loop over that is the quicker: a gather
    /// costs as much as a sum or a product. Every slot is named as a member of [`ONE`], which is first.
    fn joined(&self, operation: Operation, batches: &[u32]) -> Option<Vec<Operand>> {
        let is_cheap =
            !matches!(operation, Operation::Apply(function) if function != Function::Square);
        let (mut operands, mut terms, mut rows) = (Vec::<Operand>::new(), Vec::new(), 0);
        for &batch in batches {
            for member in 0..self.graph.batch(batch).length {
                self.schedule.terms(batch, member as usize, &mut terms);
                let slots = terms.iter().map(|&term| self.placed(term));
                let slots = slots.map(|(member, weight)| Term { batch: ONE, member, weight });
                if rows == 0 {
                    operands.extend(slots.map(Operand::new));
                } else {
                    (terms.len() == operands.len()).then_some(())?;
                    operands.iter_mut().zip(slots).for_each(|(all, term)| all.push(rows, term));
                }
                rows += 1;
            }
        }
        operands.iter_mut().for_each(|operand| operand.weights.align());
        let is_gathered = |operand: &Operand| matches!(operand.members, Indices::Listed(_));
        (!is_cheap || !operands.iter().any(is_gathered)).then_some(operands)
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

    fn products(&mut self, rows: usize, pairs: Vec<[Source; 2]>) -> usize {
        self.run(rows, |out| Step::Products { rows, out, pairs })
    }

    fn rows(&mut self, operation: Operation, rows: usize, operands: &[Operand]) -> usize {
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
            Indices::Same(0) if operand.batch == ONE => Source::Data(Multipliers::Same(1.0)),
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
                let members = Arc::clone(members);
                Source::Tile(self.run(rows, |out| Step::Gather { rows, out, first, members }))
            }
        };
        [nodes, Source::Data(operand.weights.clone())]
    }
}

/// Steps over single nodes.
impl Compiler<'_> {
    fn scalars(&mut self) -> &mut Scalars {
        if !matches!(self.steps.last(), Some(Step::Scalars(_))) {
            self.steps.push(Step::Scalars(Scalars::default()));
        }
        let Some(Step::Scalars(scalars)) = self.steps.last_mut() else { unreachable!() };
        scalars
    }

    /// Computes the `rows` members of `batches`, and returns the slot of the first.
    fn one_by_one(&mut self, operation: Operation, batches: &[u32], rows: u32) -> u32 {
        let (first, mut terms, mut placed) = (self.slots as u32, Vec::new(), Vec::new());
        self.slots += rows as usize;
        let graph = self.graph;
        let members = |&batch| (0..graph.batch(batch).length).map(move |member| (batch, member));
        for (out, (batch, member)) in (first..).zip(batches.iter().flat_map(members)) {
            self.schedule.terms(batch, member as usize, &mut terms);
            placed.clear();
            placed.extend(terms.iter().map(|&term| self.placed(term)));
            match operation {
                Operation::Sum => self.sum(out, &placed),
                _ => self.node(operation, out, &placed),
            }
        }
        first
    }

    fn node(&mut self, operation: Operation, out: u32, operands: &[(u32, f64)]) {
        let mut slots = [ONE_SLOT as u32; MOST_ARGUMENTS];
        for (slot, &(of, weight)) in slots.iter_mut().zip(operands) {
            *slot = of;
            if weight != 1.0 {
                *slot = self.slots as u32;
                self.slots += 1;
                self.sum(*slot, &[(of, weight)]);
            }
        }
        let instruction = match operation {
            Operation::Apply(Function::Square) => {
                Instruction::Multiply { out, slots: [slots[0]; 2] }
            }
            Operation::Apply(function) => {
                let (slopes, arity) = (self.slopes as u32, operands.len() as u8);
                self.slopes += MOST_ARGUMENTS;
                Instruction::Apply { out, slopes, function, arity, slots }
            }
            _ => Instruction::Multiply { out, slots: [slots[0], slots[1]] },
        };
        self.scalars().instructions.push(instruction);
    }

    fn sum(&mut self, out: u32, terms: &[(u32, f64)]) {
        let scalars = self.scalars();
        if let [(a, first), (b, second)] = *terms {
            let (slots, weights) = ([a, b], [first, second]);
            return scalars.instructions.push(Instruction::Add { out, slots, weights });
        }
        let runs = || terms.chunk_by(|a, b| a.0 + 1 == b.0);
        let first = scalars.terms.len() as u32;
        scalars.terms.extend(runs().filter(|run| run.len() < LEAST_DOT).flatten());
        scalars.instructions.push(Instruction::Sum { out, first, end: scalars.terms.len() as u32 });
        for run in runs().filter(|run| run.len() >= LEAST_DOT) {
            let weights: Vec<f64> = run.iter().map(|(_, weight)| *weight).collect();
            let (rows, weights) = (run.len(), Source::Data(Multipliers::of(&weights)));
            let run = Source::Run(run[0].0 as usize);
            self.steps.push(Step::Dot { rows, out: out as usize, run, weights });
        }
    }
}
