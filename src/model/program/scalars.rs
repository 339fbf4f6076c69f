//! The interpreter for nodes that no loop can take.

use super::lanes::careful_inner;
use crate::model::function::{Function, MOST_ARGUMENTS, Math};

/// Nodes that are computed one by one, such as those of a recursion.
#[derive(Default)]
pub struct Scalars {
    pub instructions: Vec<Instruction>,
    /// The slots and weights of all the long sums.
    pub terms: Vec<(u32, f64)>,
}

#[derive(Clone, Copy)]
pub enum Instruction {
    Add { out: u32, slots: [u32; 2], weights: [f64; 2] },
    Sum { out: u32, first: u32, end: u32 },
    Multiply { out: u32, slots: [u32; 2] },
    Apply { out: u32, slopes: u32, function: Function, arity: u8, slots: [u32; MOST_ARGUMENTS] },
}

impl Scalars {
    #[inline(always)]
    pub fn forward<M: Math>(&self, values: &mut [f64], slopes: &mut [f64]) {
        for instruction in &self.instructions {
            let at = |slot: u32| values[slot as usize];
            let (out, value) = match *instruction {
                Instruction::Add { out, slots: [a, b], weights } => {
                    (out, M::mul_add(weights[1], at(b), weights[0] * at(a)))
                }
                Instruction::Sum { out, first, end } => {
                    let mut sum = -0.0;
                    for &(slot, weight) in &self.terms[first as usize..end as usize] {
                        sum += weight * at(slot);
                    }
                    (out, sum)
                }
                Instruction::Multiply { out, slots: [a, b] } => (out, at(a) * at(b)),
                Instruction::Apply { out, slopes: first, function, slots, .. } => {
                    let (value, partials) = function.at(slots.map(at));
                    slopes[first as usize..][..MOST_ARGUMENTS].copy_from_slice(&partials);
                    (out, value)
                }
            };
            values[out as usize] = value;
        }
    }

    #[inline(always)]
    pub fn backward(&self, values: &[f64], slopes: &[f64], adjoints: &mut [f64]) {
        for instruction in self.instructions.iter().rev() {
            let (Instruction::Add { out, .. }
            | Instruction::Sum { out, .. }
            | Instruction::Multiply { out, .. }
            | Instruction::Apply { out, .. }) = *instruction;
            let adjoint = adjoints[out as usize];
            let mut pull = |slot: u32, slope: f64| {
                // A branch that is never taken costs a recursion less than a select on its path.
                let product = adjoint * slope;
                adjoints[slot as usize] +=
                    if product.is_nan() { careful_inner(&[adjoint], &[slope]) } else { product };
            };
            match *instruction {
                Instruction::Add { slots: [a, b], weights, .. } => {
                    pull(a, weights[0]);
                    pull(b, weights[1]);
                }
                Instruction::Sum { first, end, .. } => {
                    for &(slot, weight) in &self.terms[first as usize..end as usize] {
                        pull(slot, weight);
                    }
                }
                Instruction::Multiply { slots: [a, b], .. } => {
                    pull(a, values[b as usize]);
                    pull(b, values[a as usize]);
                }
                Instruction::Apply { slopes: first, arity, slots, .. } => {
                    for (&slot, &slope) in
                        slots[..arity.into()].iter().zip(&slopes[first as usize..])
                    {
                        pull(slot, slope);
                    }
                }
            }
        }
    }
}
