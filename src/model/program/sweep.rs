//! Runs a program, on the widest SIMD of this processor.

use pulp::{Arch, Simd, WithSimd};

use super::Program;
use super::lanes::{Factor, add_chained, add_columns, add_product, chained, inner, inner_products};
use super::step::{Addend, Coefficient, INPUTS, ONE_SLOT, Plate, Source, Step, TILE, TOTAL_SLOT};
use crate::model::function::{Branchless, Libm, MOST_ARGUMENTS, Math};
use crate::model::trace::{LANES, Multipliers};
use crate::target::with_buffer;

impl Program {
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The total at `point`, and its `gradient` if that is wanted. Both are of the program's dimension.
    pub fn total(&self, point: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        self.sweep(Arch::new(), point, gradient, &mut [])
    }

    /// Writes the program's `outputs` at `point`.
    pub fn values(&self, point: &[f64], outputs: &mut [f64]) {
        self.sweep(Arch::new(), point, None, outputs);
    }

    pub(super) fn sweep(
        &self,
        arch: Arch,
        point: &[f64],
        gradient: Option<&mut [f64]>,
        outputs: &mut [f64],
    ) -> f64 {
        let adjoints = self.slots + self.slopes;
        let length = adjoints + if gradient.is_some() { self.slots } else { 0 };
        with_buffer(LANES + length, |buffer| {
            let skip = buffer.as_ptr().align_offset(8 * LANES) % LANES;
            let memory = &mut buffer[skip..][..length];
            memory[ONE_SLOT] = 1.0;
            memory[INPUTS..][..self.dimension].copy_from_slice(point);
            arch.dispatch(Sweep { program: self, memory, first: 0, most: usize::MAX });
            if let Some(gradient) = gradient {
                gradient.copy_from_slice(&memory[adjoints + INPUTS..][..self.dimension]);
            }
            for (output, &(slot, weight)) in outputs.iter_mut().zip(&self.outputs) {
                *output = weight * memory[slot as usize];
            }
            memory[TOTAL_SLOT]
        })
    }
}

struct Sweep<'a> {
    program: &'a Program,
    /// The values, the slopes and, if a gradient is wanted, the adjoints.
    memory: &'a mut [f64],
    /// The first row that a step is to do, and the most.
    first: usize,
    most: usize,
}

impl WithSimd for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Every kind of SIMD that pulp chooses has fused multiplication.
        if const { S::F64_LANES > 1 } {
            self.run::<S, Branchless>(simd);
        } else {
            self.run::<S, Libm>(simd);
        }
    }
}

impl Sweep<'_> {
    /// The shared steps go forwards first and backwards last, with the tiles of the plates between.
    #[inline(always)]
    fn run<S: Simd, M: Math>(mut self, simd: S) {
        let (program, adjoints) = (self.program, self.program.slots + self.program.slopes);
        let goes_back = self.memory.len() > adjoints;
        if goes_back {
            self.memory[adjoints..][..program.shared_slots].fill(0.0);
            self.memory[adjoints + TOTAL_SLOT] = 1.0;
        }
        // One loop holds all the passes, so that each direction is compiled only once.
        let (mut plates, mut plate) = (program.plates.iter(), None::<&Plate>);
        let (mut forwards, mut backwards) = (&program.steps[..], &[][..]);
        loop {
            for step in forwards {
                self.forward::<S, M>(simd, step);
            }
            for step in backwards.iter().rev() {
                self.backward::<S, M>(simd, step);
            }
            if plate.is_none() && forwards.is_empty() {
                return;
            }
            self.first += TILE;
            if plate.is_none_or(|plate| self.first >= plate.rows) {
                (plate, self.first) = (plates.next(), 0);
            }
            (forwards, backwards, self.most) = match plate {
                Some(plate) if goes_back => {
                    self.memory[adjoints..][plate.slots.clone()].fill(0.0);
                    (&plate.steps[..], &plate.steps[..], TILE)
                }
                Some(plate) => (&plate.steps[..], &[][..], TILE),
                None if goes_back => (&[][..], &program.steps[..], usize::MAX),
                None => return,
            };
        }
    }

    #[inline(always)]
    fn part(&self, rows: usize) -> RowRange {
        let count = self.most.min(rows - self.first);
        RowRange { first: self.first, count, width: count.next_multiple_of(LANES) }
    }

    #[inline(always)]
    fn forward<S: Simd, M: Math>(&mut self, simd: S, step: &Step) {
        match *step {
            Step::Scalars(ref scalars) => scalars.forward.run::<M, false>(self.memory),
            Step::Dot { rows, out, ref run, ref weights } => {
                let part = self.part(rows);
                let run = &self.memory[part.slot(run)..][..part.count];
                self.memory[out] += inner(simd, run, part.data(weights));
            }
            Step::Gather { rows, out, first, ref members } => {
                let (part, (before, out)) = (self.part(rows), self.memory.split_at_mut(out));
                members.forward(part.first..part.first + part.count, &before[first..], out);
            }
            Step::Products { rows, out, ref addends } => {
                let (part, (before, out)) = (self.part(rows), self.memory.split_at_mut(out));
                for (index, addend) in addends.iter().enumerate() {
                    let (out, is_first) = (&mut out[..part.width], index == 0);
                    match addend {
                        Addend::Columns(four) => {
                            part.add_columns(simd, out, four, before, is_first)
                        }
                        Addend::Column(one) => part.add_columns(simd, out, one, before, is_first),
                        Addend::Pair([a, b]) => {
                            add_product(
                                simd,
                                out,
                                [part.read(a, before), part.read(b, before)],
                                is_first,
                            );
                        }
                    }
                }
            }
            Step::Apply { rows, out, slopes, function, ref arguments } => {
                let (part, (values, all)) =
                    (self.part(rows), self.memory.split_at_mut(self.program.slots));
                let ((before, out), mut runs) =
                    (values.split_at_mut(out), [&[][..]; MOST_ARGUMENTS]);
                for (run, argument) in runs.iter_mut().zip(arguments) {
                    *run = &before[part.slot(argument)..];
                }
                let (runs, out) = (&runs[..arguments.len()], &mut out[..part.width]);
                function.over::<M>(runs, part.count, out, &mut all[slopes..]);
            }
            Step::Custom { ref out, ref inputs, ref node } => {
                let (before, own) = self.memory[..out.end].split_at_mut(out.start - inputs.len());
                let (copies, outputs) = own.split_at_mut(inputs.len());
                for (copy, &(slot, weight)) in copies.iter_mut().zip(inputs) {
                    *copy = weight * before[slot as usize];
                }
                outputs.fill(0.0);
                (node.function)(copies, outputs);
            }
        }
    }

    #[inline(always)]
    fn backward<S: Simd, M: Math>(&mut self, simd: S, step: &Step) {
        let part = self.part(step.rows());
        let (values, adjoints) = self.memory.split_at_mut(self.program.slots + self.program.slopes);
        match *step {
            Step::Scalars(ref scalars) => scalars.backward.run::<M, true>(self.memory),
            Step::Dot { out, ref run, ref weights, .. } => {
                let (adjoint, weights) = (adjoints[out], part.data(weights));
                let run = &mut adjoints[part.slot(run)..][..part.count];
                add_chained(simd, run, [Factor::Same(adjoint), weights]);
                let whole = part.count / S::F64_LANES * S::F64_LANES;
                for (row, sum) in (whole..).zip(&mut run[whole..]) {
                    *sum += chained(adjoint, weights.at(row));
                }
            }
            Step::Gather { out, first, ref members, .. } => {
                let (before, out) = adjoints.split_at_mut(out);
                members.backward(part.first..part.first + part.count, &mut before[first..], out);
            }
            Step::Products { out, ref addends, .. } => {
                let (before, out) = adjoints.split_at_mut(out);
                let out = &out[..part.width];
                for addend in addends {
                    match addend {
                        Addend::Columns(four) => part.pull_columns(simd, before, four, out),
                        Addend::Column([Coefficient { slot: ONE_SLOT, .. }]) => {}
                        Addend::Column(one) => part.pull_columns(simd, before, one, out),
                        Addend::Pair(pair) => {
                            for side in 0..2 {
                                if !matches!(pair[side], Source::Data(_)) {
                                    let slopes = part.read(&pair[1 - side], values);
                                    part.pull(simd, before, &pair[side], out, slopes);
                                }
                            }
                        }
                    }
                }
            }
            Step::Apply { out, slopes, ref arguments, .. } => {
                let ((before, out), slopes) =
                    (adjoints.split_at_mut(out), self.program.slots + slopes);
                for (index, argument) in arguments.iter().enumerate() {
                    let slopes = Factor::Each(&values[slopes + index * part.width..]);
                    part.pull(simd, before, argument, &out[..part.width], slopes);
                }
            }
            Step::Custom { ref out, ref inputs, ref node } => {
                let copies = out.start - inputs.len();
                let (before, own) = adjoints[..out.end].split_at_mut(copies);
                let (by_inputs, by_outputs) = own.split_at_mut(inputs.len());
                if by_outputs.iter().any(|&adjoint| adjoint != 0.0) {
                    let (copies, outputs) = values[copies..out.end].split_at(inputs.len());
                    (node.adjoint)(copies, outputs, by_outputs, by_inputs);
                    for (&adjoint, &(slot, weight)) in by_inputs.iter().zip(inputs) {
                        before[slot as usize] += chained(adjoint, weight);
                    }
                }
            }
        }
    }
}

/// The rows that a step is doing.
#[derive(Clone, Copy)]
struct RowRange {
    first: usize,
    count: usize,
    /// The count with the last lanes filled.
    width: usize,
}

impl RowRange {
    /// The slot that a source has for the first row.
    #[inline(always)]
    fn slot(self, source: &Source) -> usize {
        match *source {
            Source::Run(slot) => slot + self.first,
            Source::Slot(slot) | Source::Tile(slot) => slot,
            Source::Data(_) => ONE_SLOT,
        }
    }

    #[inline(always)]
    fn data(self, data: &Multipliers) -> Factor<'_> {
        match data {
            Multipliers::Same(number) => Factor::Same(*number),
            Multipliers::Listed(column) => Factor::Each(column.rows(self.first, self.width)),
        }
    }

    #[inline(always)]
    fn read<'a>(self, source: &'a Source, values: &'a [f64]) -> Factor<'a> {
        match source {
            Source::Data(data) => self.data(data),
            Source::Slot(slot) => Factor::Same(values[*slot]),
            _ => Factor::Each(&values[self.slot(source)..][..self.width]),
        }
    }

    #[inline(always)]
    fn columns<const N: usize>(self, of: &[Coefficient; N]) -> [&[f64]; N] {
        let mut columns = [&[][..]; N];
        for (column, coefficient) in columns.iter_mut().zip(of) {
            *column = coefficient.column.rows(self.first, self.width);
        }
        columns
    }

    #[inline(always)]
    fn add_columns<S: Simd, const N: usize>(
        self,
        simd: S,
        out: &mut [f64],
        of: &[Coefficient; N],
        values: &[f64],
        is_first: bool,
    ) {
        let mut coefficients = [0.0; N];
        for (value, coefficient) in coefficients.iter_mut().zip(of) {
            *value = values[coefficient.slot];
        }
        add_columns(simd, out, self.columns(of), coefficients, is_first);
    }

    /// The chain rule: adds the adjoints of a step's rows, times their `slopes`, to those of a `source`.
    #[inline(always)]
    fn pull<S: Simd>(
        self,
        simd: S,
        adjoints: &mut [f64],
        source: &Source,
        of_rows: &[f64],
        slopes: Factor<'_>,
    ) {
        let adjoints = &mut adjoints[self.slot(source)..];
        match source {
            Source::Slot(_) => adjoints[0] += inner(simd, of_rows, slopes),
            _ => add_chained(simd, &mut adjoints[..self.width], [Factor::Each(of_rows), slopes]),
        }
    }

    #[inline(always)]
    fn pull_columns<S: Simd, const N: usize>(
        self,
        simd: S,
        adjoints: &mut [f64],
        of: &[Coefficient; N],
        of_rows: &[f64],
    ) {
        for (coefficient, sum) in of.iter().zip(inner_products(simd, of_rows, self.columns(of))) {
            adjoints[coefficient.slot] += sum;
        }
    }
}
