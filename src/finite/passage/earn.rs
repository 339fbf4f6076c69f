//! What is earned from each state until a stop, class by class from the stops backwards.

use super::block::Block;
use super::{Leaky, Passage, Side, Uncertainty};
use crate::error::Result;
use crate::finite::solver::Watch;
use crate::linalg::{scalar::Scalar, wide::Wide};

impl Passage<'_> {
    /// Replaces each node's row of rewards for a step by all that is earned from there. A stop earns
    /// its `prize`, in one column. A class that is never left is worth `trapped`, which may be
    /// infinite if there is one column.
    pub(super) fn earn(
        &mut self,
        values: &mut [Wide],
        prize: impl Fn(usize) -> Option<(usize, Wide)>,
        trapped: Wide,
    ) -> Result<Uncertainty> {
        let Self { order, blocks, tolerance } = self;
        let (width, watch) = (values.len() / order.nodes.len(), Watch::plain(*tolerance));
        let row = |node: u32| node as usize * width..(node as usize + 1) * width;
        for &stop in &order.nodes[..order.starts[0]] {
            let prizes = &mut values[row(stop)];
            prizes.fill(Wide::ZERO);
            prize(stop as usize).into_iter().for_each(|(column, prize)| prizes[column] = prize);
        }

        let (mut wanted, mut leaks, mut uncertainty) = (Vec::new(), Vec::new(), Uncertainty::NONE);
        for class in 0..order.starts.len() - 1 {
            let (span, mut outlook) = (order.span(class), Outlook::new(order.ending));
            wanted.clear();
            leaks.clear();
            for &node in &order.nodes[span.clone()] {
                let total = Wide::from(order.weights.totals[node as usize]);
                wanted.extend(values[row(node)].iter().map(|&reward| reward * total));
                outlook.is_level &= width == 1 && values[node as usize] == Wide::ZERO;
                let own = wanted.len() - width;
                leaks.push(order.for_each_exit(node as usize, span.start, |to, weight| {
                    let (there, wanted) = (&values[row(to as u32)], &mut wanted[own..]);
                    outlook.note(there[0]);
                    let mut add = |column: usize| {
                        wanted[column] = wanted[column] + there[column] * weight.into()
                    };
                    if order.is_stop(to) {
                        prize(to).into_iter().for_each(|(column, _)| add(column));
                    } else if !outlook.is_endless {
                        (0..width).for_each(add);
                    }
                }));
            }
            if let Some(value) = outlook.shared_value(trapped) {
                wanted.fill(value);
            } else if let [leak] = leaks[..] {
                wanted.iter_mut().for_each(|value| *value = *value / leak.into());
            } else {
                let set = Leaky { chain: order.subchain(span.clone(), true), leaks: &leaks };
                let block = blocks.entry(class).or_insert(Block::Unseen(None));
                uncertainty = uncertainty + block.solve(set, Side::Values, &mut wanted, &watch)?;
            }
            for (&node, solved) in order.nodes[span].iter().zip(wanted.chunks_exact(width)) {
                values[row(node)].copy_from_slice(solved);
            }
        }
        Ok(uncertainty)
    }
}

/// What the exits of a class lead to, which may settle its value without arithmetic.
struct Outlook {
    first: Option<Wide>,
    /// Whether nothing is earned in the class, and every exit is worth the same.
    is_level: bool,
    is_endless: bool,
}

impl Outlook {
    fn new(ending: f64) -> Self {
        Self { first: (ending > 0.0).then_some(Wide::ZERO), is_level: true, is_endless: false }
    }

    #[inline(always)]
    fn note(&mut self, value: Wide) {
        self.is_level &= *self.first.get_or_insert(value) == value;
        self.is_endless |= value == Wide::INFINITY;
    }

    fn shared_value(&self, trapped: Wide) -> Option<Wide> {
        match self.first {
            None => Some(trapped),
            Some(_) if self.is_endless => Some(Wide::INFINITY),
            Some(value) => self.is_level.then_some(value),
        }
    }
}
