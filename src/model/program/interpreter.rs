//! Runs sums of products and calls of functions, one at a time.

use super::lanes::chained;
use super::step::ONE_SLOT;
use crate::model::function::{Function, MOST_ARGUMENTS, Math, divide, padded};

/// A weight times two slots.
#[derive(Clone, Copy)]
pub struct Monomial {
    pub slots: [u32; 2],
    pub weight: f64,
}

impl Monomial {
    pub fn linear(slot: u32, weight: f64) -> Self {
        Self { slots: [slot, ONE_SLOT as u32], weight }
    }

    pub fn is_linear(self) -> bool {
        self.slots[1] == ONE_SLOT as u32
    }
}

#[derive(Clone, Copy)]
pub struct Call {
    pub function: Function,
    pub arity: u8,
    pub slots: [u32; MOST_ARGUMENTS],
    /// Where its slopes are written.
    pub slopes: u32,
}

impl Call {
    pub fn arguments(&self) -> &[u32] {
        &self.slots[..self.arity.into()]
    }
}

/// So many sums in a pattern become a loop. Chosen by hand.
const LEAST_LOOP: usize = 8;

/// Two terms for one slot, which is what most nodes have.
#[derive(Clone, Copy)]
struct Pair {
    out: u32,
    terms: [Monomial; 2],
    last: LastResult,
}

/// How a pair uses the result before it. That is taken from a register, since the way through memory
/// would triple the time of a simple recursion.
#[derive(Clone, Copy, PartialEq)]
enum LastResult {
    Unused,
    /// It is the second term's first slot.
    Factor,
    Addend,
}

enum Instruction {
    Pair(Pair),
    /// A pair that is repeated so many times, with each of its slots moving on by a stride.
    Loop(Box<(Pair, usize, [u32; 5])>),
    Call(u32, Call),
}

#[derive(Default)]
pub struct Code {
    instructions: Vec<Instruction>,
    last_out: Option<u32>,
}

impl Code {
    pub fn call(&mut self, out: u32, call: Call) {
        self.instructions.push(Instruction::Call(out, call));
        self.last_out = Some(out);
    }

    /// Only the first two `terms` may read `out`.
    pub fn sum(&mut self, out: u32, terms: &[Monomial]) {
        let term =
            |at: usize| terms.get(at).copied().unwrap_or(Monomial::linear(ONE_SLOT as u32, -0.0));
        let mut first = Pair { out, terms: [term(0), term(1)], last: LastResult::Unused };
        if let Some(at) = first.slots()[1..].iter().position(|&slot| Some(slot) == self.last_out) {
            first.terms[at / 2].slots.swap(0, at % 2);
            first.terms.swap(at / 2, 1);
            first.last = LastResult::Factor;
        }
        self.push(first);
        for at in (2..terms.len()).step_by(2) {
            self.push(Pair { out, terms: [term(at), term(at + 1)], last: LastResult::Addend });
        }
        self.last_out = Some(out);
    }

    fn push(&mut self, pair: Pair) {
        if let Some(Instruction::Loop(repeated)) = self.instructions.last_mut()
            && let (first, count, strides) = &mut **repeated
            && first.moved(*strides, *count).is(&pair)
        {
            return *count += 1;
        }
        self.instructions.push(Instruction::Pair(pair));
        let Some(start) = self.instructions.len().checked_sub(LEAST_LOOP) else { return };
        let [Instruction::Pair(first), Instruction::Pair(second), ..] = self.instructions[start..]
        else {
            return;
        };
        let strides = std::array::from_fn(|at| second.slots()[at].wrapping_sub(first.slots()[at]));
        let follows = |(count, next): (usize, &Instruction)| matches!(next, Instruction::Pair(next) if first.moved(strides, count).is(next));
        if self.instructions[start..].iter().enumerate().skip(1).all(follows) {
            self.instructions.truncate(start);
            self.instructions.push(Instruction::Loop(Box::new((first, LEAST_LOOP, strides))));
        }
    }

    /// With `ARE_ADJOINTS`, zero times anything is zero.
    #[inline(always)]
    pub fn run<M: Math, const ARE_ADJOINTS: bool>(&self, memory: &mut [f64]) {
        let mut last = 0.0;
        for instruction in &self.instructions {
            match instruction {
                Instruction::Pair(pair) => last = pair.run::<M, ARE_ADJOINTS>(last, memory),
                Instruction::Loop(repeated) => {
                    let (mut pair, count, strides) = **repeated;
                    for _ in 0..count {
                        last = pair.run::<M, ARE_ADJOINTS>(last, memory);
                        pair = pair.moved(strides, 1);
                    }
                }
                Instruction::Call(out, call) => {
                    let [a, b, c] = call.slots;
                    let arguments = [memory[a as usize], memory[b as usize], memory[c as usize]];
                    let slopes;
                    // Division is the commonest call, and costs less than calling would.
                    (last, slopes) = match call.function {
                        Function::Divide => padded(arguments, |[a, b]| divide(a, b)),
                        function => function.at(arguments),
                    };
                    // One at a time: a wider load would wait for the stores that have just written them.
                    for (index, slope) in slopes.into_iter().enumerate() {
                        if index < call.arity.into() {
                            memory[call.slopes as usize + index] = slope;
                        }
                    }
                    memory[*out as usize] = last;
                }
            }
        }
    }
}

impl Pair {
    #[inline(always)]
    fn slots(&self) -> [u32; 5] {
        let [Monomial { slots: [a, b], .. }, Monomial { slots: [c, d], .. }] = self.terms;
        [self.out, a, b, c, d]
    }

    #[inline(always)]
    fn moved(mut self, strides: [u32; 5], count: usize) -> Self {
        let [Monomial { slots: [a, b], .. }, Monomial { slots: [c, d], .. }] = &mut self.terms;
        for (slot, stride) in [&mut self.out, a, b, c, d].into_iter().zip(strides) {
            *slot = slot.wrapping_add(stride.wrapping_mul(count as u32));
        }
        self
    }

    fn is(&self, other: &Self) -> bool {
        let key =
            |pair: &Self| (pair.slots(), pair.terms.map(|term| term.weight.to_bits()), pair.last);
        key(self) == key(other)
    }

    #[inline(always)]
    fn run<M: Math, const ARE_ADJOINTS: bool>(&self, last: f64, memory: &mut [f64]) -> f64 {
        let ([out, a, b, c, d], [first, second]) = (self.slots(), self.terms);
        let at = |slot: u32| memory[slot as usize];
        let (term, factor) = (first.weight * at(b) * at(a), second.weight * at(d));
        let mut result = match self.last {
            LastResult::Unused => M::mul_add(factor, at(c), term),
            LastResult::Factor => M::mul_add(factor, last, term),
            // An adjoint's terms may be added in any order.
            LastResult::Addend if ARE_ADJOINTS => last + M::mul_add(factor, at(c), term),
            LastResult::Addend => M::mul_add(factor, at(c), last + term),
        };
        if ARE_ADJOINTS && result.is_nan() {
            let start = if self.last == LastResult::Addend { last } else { 0.0 };
            result = start
                + chained_term(first.weight, at(a), at(b))
                + chained_term(second.weight, at(c), at(d));
        }
        memory[out as usize] = result;
        result
    }
}

#[cold]
#[inline(never)]
fn chained_term(weight: f64, a: f64, b: f64) -> f64 {
    chained(chained(weight, a), b)
}
