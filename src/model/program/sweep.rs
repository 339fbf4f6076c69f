//! Runs a program, on the widest SIMD of this processor.

use std::marker::PhantomData;

use pulp::{Arch, Simd, WithSimd};

use super::Program;
use super::lanes::{Factor, chained, inner, scatter, update};
use super::step::{INPUTS, ONE_SLOT, Plate, Source, Step, TILE, TOTAL_SLOT};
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
        let adjoints = if gradient.is_some() { self.slots } else { 0 };
        with_buffer(LANES + self.slots + adjoints + self.slopes, |buffer| {
            let skip = buffer.as_ptr().align_offset(8 * LANES) % LANES;
            let (values, rest) = buffer[skip..].split_at_mut(self.slots);
            let (adjoints, slopes) = rest.split_at_mut(adjoints);
            values[ONE_SLOT] = 1.0;
            values[INPUTS..][..self.dimension].copy_from_slice(point);
            arch.dispatch(Sweep { program: self, values, adjoints, slopes });
            if let Some(gradient) = gradient {
                gradient.copy_from_slice(&adjoints[INPUTS..][..self.dimension]);
            }
            for (output, &(slot, weight)) in outputs.iter_mut().zip(&self.outputs) {
                *output = weight * values[slot as usize];
            }
            values[TOTAL_SLOT]
        })
    }
}

/// There are no `adjoints` if no gradient is wanted.
struct Sweep<'a> {
    program: &'a Program,
    values: &'a mut [f64],
    adjoints: &'a mut [f64],
    slopes: &'a mut [f64],
}

impl WithSimd for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Every kind of SIMD that pulp chooses has fused multiplication.
        if const { S::F64_LANES > 1 } {
            self.run(Rows::<S, Branchless>::all(simd));
        } else {
            self.run(Rows::<S, Libm>::all(simd));
        }
    }
}

/// The rows that a step is to do, and how.
struct Rows<S, M> {
    simd: S,
    math: PhantomData<M>,
    first: usize,
    most: usize,
}

impl<S: Simd, M: Math> Rows<S, M> {
    #[inline(always)]
    fn all(simd: S) -> Self {
        Self { simd, math: PhantomData, first: 0, most: usize::MAX }
    }

    /// How many there are in a step of so many `rows`, and how many with the last lanes filled.
    #[inline(always)]
    fn counts(&self, rows: usize) -> (usize, usize) {
        let count = self.most.min(rows - self.first);
        (count, count.next_multiple_of(LANES))
    }

    /// The slot of the first row, for a source that has one for each.
    #[inline(always)]
    fn slot(&self, source: &Source) -> usize {
        match *source {
            Source::Run(slot) => slot + self.first,
            Source::Slot(slot) | Source::Tile(slot) => slot,
            Source::Data(_) => ONE_SLOT,
        }
    }

    #[inline(always)]
    fn read<'a>(&self, source: &'a Source, values: &'a [f64], count: usize) -> Factor<'a> {
        match source {
            Source::Data(Multipliers::Same(number)) => Factor::Same(*number),
            Source::Data(Multipliers::Listed(column)) => {
                Factor::Each(column.rows(self.first, count))
            }
            Source::Slot(slot) => Factor::Same(values[*slot]),
            _ => Factor::Each(&values[self.slot(source)..][..count]),
        }
    }
}

impl Sweep<'_> {
    /// The shared steps go forwards first and backwards last, with the tiles of the plates between.
    #[inline(always)]
    fn run<S: Simd, M: Math>(mut self, mut rows: Rows<S, M>) {
        let (program, goes_back) = (self.program, !self.adjoints.is_empty());
        if goes_back {
            self.adjoints[..program.shared_slots].fill(0.0);
            self.adjoints[TOTAL_SLOT] = 1.0;
        }
        // One loop holds all the passes, so that each direction is compiled only once.
        let (mut plates, mut plate) = (program.plates.iter(), None);
        let (mut forwards, mut backwards) = (&program.steps[..], &[][..]);
        loop {
            for step in forwards {
                self.forward(step, &rows);
            }
            for step in backwards.iter().rev() {
                self.backward(step, &rows);
            }
            if plate.is_none() && forwards.is_empty() {
                return;
            }
            rows.first += TILE;
            if plate.is_none_or(|plate: &Plate| rows.first >= plate.rows) {
                (plate, rows.first) = (plates.next(), 0);
            }
            (forwards, backwards, rows.most) = match plate {
                Some(plate) if goes_back => {
                    self.adjoints[plate.slots.clone()].fill(0.0);
                    (&plate.steps[..], &plate.steps[..], TILE)
                }
                Some(plate) => (&plate.steps[..], &[][..], TILE),
                None if goes_back => (&[][..], &program.steps[..], usize::MAX),
                None => return,
            };
        }
    }

    #[inline(always)]
    fn forward<S: Simd, M: Math>(&mut self, step: &Step, part: &Rows<S, M>) {
        match *step {
            Step::Scalars(ref scalars) => scalars.forward::<M>(self.values, self.slopes),
            Step::Dot { rows, out, ref run, ref weights } => {
                let count = part.counts(rows).0;
                let (run, weights) = (part.slot(run), part.read(weights, &[], count));
                self.values[out] += inner::<S, M>(part.simd, count, &self.values[run..], weights);
            }
            Step::Gather { rows, out, first, ref members } => {
                let (before, out) = self.values.split_at_mut(out);
                let (nodes, members) =
                    (&before[first..], &members[part.first..][..part.counts(rows).0]);
                for (out, &member) in out.iter_mut().zip(members) {
                    *out = nodes[member as usize];
                }
            }
            Step::Products { rows, out, ref pairs } => {
                let (width, (before, out)) = (part.counts(rows).1, self.values.split_at_mut(out));
                for (index, [a, b]) in pairs.iter().enumerate() {
                    let factors = [part.read(a, before, width), part.read(b, before, width)];
                    match index {
                        0 => update(
                            &mut out[..width],
                            factors,
                            #[inline(always)]
                            |_, a, b| a * b,
                        ),
                        _ => update(
                            &mut out[..width],
                            factors,
                            #[inline(always)]
                            |sum, a, b| M::mul_add(a, b, sum),
                        ),
                    }
                }
            }
            Step::Apply { rows, out, slopes, function, ref arguments } => {
                let ((count, width), (before, out)) =
                    (part.counts(rows), self.values.split_at_mut(out));
                let mut runs = [&[][..]; MOST_ARGUMENTS];
                for (run, argument) in runs.iter_mut().zip(arguments) {
                    *run = &before[part.slot(argument)..];
                }
                let (runs, slopes) = (&runs[..arguments.len()], &mut self.slopes[slopes..]);
                function.over::<M>(runs, count, &mut out[..width], slopes);
            }
            Step::Custom { ref out, ref inputs, ref node } => {
                let (before, own) = self.values[..out.end].split_at_mut(out.start - inputs.len());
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
    fn backward<S: Simd, M: Math>(&mut self, step: &Step, part: &Rows<S, M>) {
        match *step {
            Step::Scalars(ref scalars) => scalars.backward(self.values, self.slopes, self.adjoints),
            Step::Dot { rows, out, ref run, ref weights } => {
                let count = part.counts(rows).0;
                let (adjoint, run) =
                    (self.adjoints[out], &mut self.adjoints[part.slot(run)..][..count]);
                match part.read(weights, &[], count) {
                    Factor::Same(weight) => {
                        for sum in run {
                            *sum += chained(adjoint, weight);
                        }
                    }
                    Factor::Each(weights) => {
                        for (sum, &weight) in run.iter_mut().zip(weights) {
                            *sum += chained(adjoint, weight);
                        }
                    }
                }
            }
            Step::Gather { rows, out, first, ref members } => {
                let (before, out) = self.adjoints.split_at_mut(out);
                scatter(&mut before[first..], &members[part.first..][..part.counts(rows).0], out);
            }
            Step::Products { rows, out, ref pairs } => {
                let (width, (before, out)) = (part.counts(rows).1, self.adjoints.split_at_mut(out));
                for pair in pairs {
                    for side in 0..2 {
                        if !matches!(pair[side], Source::Data(_)) {
                            let slopes = part.read(&pair[1 - side], self.values, width);
                            part.pull(before, &pair[side], &out[..width], slopes);
                        }
                    }
                }
            }
            Step::Apply { rows, out, slopes, ref arguments, .. } => {
                let (width, (before, out)) = (part.counts(rows).1, self.adjoints.split_at_mut(out));
                for (index, argument) in arguments.iter().enumerate() {
                    let slopes = Factor::Each(&self.slopes[slopes + index * width..]);
                    part.pull(before, argument, &out[..width], slopes);
                }
            }
            Step::Custom { ref out, ref inputs, ref node } => {
                let copies = out.start - inputs.len();
                let (before, own) = self.adjoints[..out.end].split_at_mut(copies);
                let (by_inputs, by_outputs) = own.split_at_mut(inputs.len());
                if by_outputs.iter().any(|&adjoint| adjoint != 0.0) {
                    let (copies, outputs) = self.values[copies..out.end].split_at(inputs.len());
                    (node.adjoint)(copies, outputs, by_outputs, by_inputs);
                    for (&adjoint, &(slot, weight)) in by_inputs.iter().zip(inputs) {
                        before[slot as usize] += chained(adjoint, weight);
                    }
                }
            }
        }
    }
}

impl<S: Simd, M: Math> Rows<S, M> {
    /// The chain rule: adds the adjoints of a step's rows, times their `slopes`, to those of a `source`.
    #[inline(always)]
    fn pull(&self, adjoints: &mut [f64], source: &Source, of_rows: &[f64], slopes: Factor<'_>) {
        let adjoints = &mut adjoints[self.slot(source)..];
        if let Source::Slot(_) = source {
            adjoints[0] += inner::<S, M>(self.simd, of_rows.len(), of_rows, slopes);
        } else {
            let (sums, factors) = (&mut adjoints[..of_rows.len()], [Factor::Each(of_rows), slopes]);
            update(
                sums,
                factors,
                #[inline(always)]
                |sum, a, b| sum + chained(a, b),
            );
        }
    }
}
