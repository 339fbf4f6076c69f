//! Nodes that no loop can take, such as those of a recursion.
//!
//! Both directions are compiled to sums of products. Going backwards each node collects its adjoint from
//! its readers, which needs one store where adding to each operand would need several.

use hashbrown::HashMap;

use super::interpreter::{Call, Code, Monomial};
use super::step::ONE_SLOT;
use crate::model::trace::is_moderate;
use crate::support::sort;

#[derive(Default)]
pub struct Scalars {
    /// Each node's slot, and what it computes. They are taken away when they are compiled.
    pub nodes: Vec<(u32, Formula)>,
    pub forward: Code,
    pub backward: Code,
}

pub enum Formula {
    Sum(Vec<Monomial>),
    Call(Call),
}

impl Formula {
    fn each_operand(&self, mut visit: impl FnMut(u32)) {
        match self {
            Self::Sum(terms) => terms.iter().flat_map(|term| term.slots).for_each(visit),
            Self::Call(call) => call.arguments().iter().for_each(|&slot| visit(slot)),
        }
    }
}

/// Where the slopes and the adjoints begin, if all three are one array that begins with the values.
#[derive(Clone, Copy)]
pub struct Offsets {
    pub slopes: u32,
    pub adjoints: u32,
}

impl Scalars {
    /// `is_read` says which slots later steps read, and gains those that this one reads.
    pub fn compile(&mut self, offsets: Offsets, is_read: &mut [bool], goes_back: bool) {
        let mut nodes = fused(std::mem::take(&mut self.nodes), is_read);
        for (out, formula) in &mut nodes {
            match formula {
                Formula::Sum(terms) => self.forward.sum(*out, terms),
                Formula::Call(call) => {
                    call.slopes += offsets.slopes;
                    self.forward.call(*out, *call);
                }
            }
        }
        if goes_back {
            self.backward = reversed(&nodes, offsets.adjoints, is_read);
        }
        for (_, formula) in &nodes {
            formula.each_operand(|slot| is_read[slot as usize] = true);
        }
    }
}

/// Moves each product that only one sum reads into that sum.
fn fused(nodes: Vec<(u32, Formula)>, is_read: &[bool]) -> Vec<(u32, Formula)> {
    let mut readers: HashMap<u32, usize> = HashMap::new();
    for (_, formula) in &nodes {
        formula.each_operand(|slot| *readers.entry(slot).or_default() += 1);
    }
    let (mut products, mut kept) = (HashMap::new(), Vec::with_capacity(nodes.len()));
    for (out, mut formula) in nodes {
        if let Formula::Sum(terms) = &mut formula {
            for term in terms.iter_mut().filter(|term| term.is_linear() && is_moderate(term.weight))
            {
                if let Some((at, slots)) = products.remove(&term.slots[0]) {
                    (kept[at], term.slots) = (None, slots);
                }
            }
            if let [Monomial { slots, weight: 1.0 }] = terms[..]
                && !is_read[out as usize]
                && readers.get(&out) == Some(&1)
            {
                products.insert(out, (kept.len(), slots));
            }
        }
        kept.push(Some((out, formula)));
    }
    kept.into_iter().flatten().collect()
}

/// The code that takes the adjoints of `nodes` to those of their operands.
fn reversed(nodes: &[(u32, Formula)], adjoints: u32, is_read: &[bool]) -> Code {
    let mut code = Code::default();
    // The terms of each slot's adjoint, from the readers that have been passed.
    let mut shares: HashMap<u32, Vec<Monomial>> = HashMap::new();
    for (out, formula) in nodes.iter().rev() {
        let own = Monomial::linear(adjoints + out, 1.0);
        let later = is_read[*out as usize].then_some(own);
        let terms = Vec::from_iter(later.into_iter().chain(shares.remove(out).unwrap_or_default()));
        let adjoint = match terms[..] {
            [] => continue,
            [only] if only.is_linear() && only.weight.abs() == 1.0 => only,
            _ => {
                code.sum(adjoints + out, &terms);
                own
            }
        };
        let mut share = |operand: u32, slope: u32, weight: f64| {
            if operand != ONE_SLOT as u32 {
                let term =
                    Monomial { slots: [adjoint.slots[0], slope], weight: adjoint.weight * weight };
                shares.entry(operand).or_default().push(term);
            }
        };
        match formula {
            Formula::Sum(terms) => {
                for &Monomial { slots: [a, b], weight } in terms {
                    share(a, b, weight);
                    share(b, a, weight);
                }
            }
            Formula::Call(call) => {
                (call.slopes..)
                    .zip(call.arguments())
                    .for_each(|(slope, &of)| share(of, slope, 1.0));
            }
        }
    }
    // What is left belongs to earlier steps.
    let mut earlier = Vec::from_iter(shares);
    sort::by_key(&mut earlier, |(slot, _)| *slot);
    for (slot, mut terms) in earlier {
        terms.insert(0, Monomial::linear(adjoints + slot, 1.0));
        code.sum(adjoints + slot, &terms);
    }
    code
}
