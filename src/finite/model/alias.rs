//! Draws the next state in constant time, by Walker's alias method.

use std::hint::select_unpredictable;
use std::sync::OnceLock;

use rand::{Rng, RngExt};

use super::distribution::Pick;
use super::weights::{WeightSource, Weights};

/// A table for each row, built when the row is first left: a short walk pays only for what it sees.
#[derive(Clone)]
pub(crate) enum AliasTables {
    Dense(Vec<OnceLock<PackedAliases>>),
    /// From the node `first` on. A matrix that stores nothing has tables only for its hubs.
    Listed {
        first: usize,
        rows: Vec<OnceLock<Box<[AliasCell]>>>,
    },
}

impl AliasTables {
    pub fn new(weights: Weights<'_>) -> Self {
        let first = match weights.source {
            _ if weights.dense().is_some() && weights.states <= 1 << 16 => {
                return Self::Dense(vec![OnceLock::new(); weights.states]);
            }
            WeightSource::Stored(_) => 0,
            WeightSource::Computed(_) => weights.states,
        };
        Self::Listed { first, rows: vec![OnceLock::new(); weights.nodes() - first] }
    }

    /// The state after `from`.
    #[inline(always)]
    pub fn step(&self, weights: &Weights<'_>, from: usize, rng: &mut (impl Rng + ?Sized)) -> usize {
        let (first, rows) = match self {
            Self::Dense(rows) => {
                let place = split(rng.next_u64(), rows.len());
                return rows[from].get_or_init(|| PackedAliases::new(weights, from)).choose(place);
            }
            Self::Listed { first, rows } => (*first, rows),
        };
        let mut node = from;
        loop {
            node = match rows.get(node.wrapping_sub(first)) {
                Some(row) => {
                    let cells = row.get().map_or_else(|| listed(row, weights, node), Box::as_ref);
                    let (index, fraction) = split(rng.next_u64(), cells.len());
                    let AliasCell { threshold, own, alias } = cells[index];
                    select_unpredictable(fraction < threshold, own, alias) as usize
                }
                None => scan(weights, node, rng.random()),
            };
            if node < weights.states {
                return node;
            }
        }
    }
}

/// The whole part of `bits × cells` picks a cell, and the fraction picks within it.
#[inline(always)]
fn split(bits: u64, cells: usize) -> (usize, u64) {
    let scaled = u128::from(bits) * cells as u128;
    ((scaled >> 64) as usize, scaled as u64)
}

fn scan(weights: &Weights<'_>, from: usize, uniform: f64) -> usize {
    let mut pick = Pick::new(uniform * weights.totals[from]);
    weights.for_each(from, |to, weight| pick.offer(to, weight));
    pick.chosen
}

/// One of a row's equally likely cells. Its alias is a transition of the row, and so is its own
/// state unless the threshold is zero, so no rounding can produce a step that the chain lacks.
#[derive(Clone, Copy)]
pub(crate) struct AliasCell {
    /// The chance of `own`, in units of 2⁻⁶⁴. Until the cell is settled, the bits of its weight.
    threshold: u64,
    own: u32,
    alias: u32,
}

impl AliasCell {
    fn new(state: usize, weight: f64) -> Self {
        Self { threshold: weight.to_bits(), own: state as u32, alias: state as u32 }
    }
}

/// Fills in a row's `table`. The row is read before the table is locked: a caller's matrix may wait
/// on rayon, which may meanwhile give this thread another walk through the same row.
#[cold]
fn listed<'a>(
    table: &'a OnceLock<Box<[AliasCell]>>,
    weights: &Weights<'_>,
    from: usize,
) -> &'a [AliasCell] {
    let mut cells =
        Vec::with_capacity(weights.sparse().map_or(0, |sparse| sparse.span(from).len()));
    weights.for_each(from, |to, weight| cells.push(AliasCell::new(to, weight)));
    settle(&mut cells, weights.totals[from]);
    table.get_or_init(|| cells.into_boxed_slice())
}

/// A dense row's cells by state, with all that a step usually reads in four bytes each.
#[derive(Clone)]
pub(crate) struct PackedAliases {
    /// The top of the threshold, and the alias.
    heads: Box<[[u16; 2]]>,
    thresholds: Box<[u64]>,
}

impl PackedAliases {
    #[cold]
    fn new(weights: &Weights<'_>, from: usize) -> Self {
        let mut cells: Vec<AliasCell> =
            (0..weights.states).map(|to| AliasCell::new(to, 0.0)).collect();
        weights.for_each(from, |to, weight| cells[to] = AliasCell::new(to, weight));
        settle(&mut cells, weights.totals[from]);
        let (mut heads, mut thresholds) = (vec![[0; 2]; cells.len()], vec![0; cells.len()]);
        for AliasCell { threshold, own, alias } in cells {
            heads[own as usize] = [(threshold >> 48) as u16, alias as u16];
            thresholds[own as usize] = threshold;
        }
        Self { heads: heads.into(), thresholds: thresholds.into() }
    }

    #[inline(always)]
    fn choose(&self, (cell, fraction): (usize, u64)) -> usize {
        let ([threshold, alias], top) = (self.heads[cell], (fraction >> 48) as u16);
        if top == threshold {
            return if fraction < self.thresholds[cell] { cell } else { alias.into() };
        }
        select_unpredictable(top < threshold, cell, alias.into())
    }
}

/// Tops up each light cell from a heavy one, in one sweep over both (Vose, 1991).
fn settle(cells: &mut [AliasCell], total: f64) {
    let scale = cells.len() as f64 / total;
    let share = |cell: &AliasCell| f64::from_bits(cell.threshold) * scale;
    let mut light = 0;
    for index in 0..cells.len() {
        let is_light = share(&cells[index]) < 1.0;
        cells.swap(light, index);
        light += usize::from(is_light);
    }

    let (mut heavy, mut next_light) = (light, 0);
    let mut surplus = cells.get(heavy).map_or(0.0, share);
    while heavy < cells.len() {
        // The last heavy cell tops up all that remain, even if rounding has left it short.
        let (filled, own_share) =
            if next_light < light && (surplus >= 1.0 || heavy + 1 == cells.len()) {
                next_light += 1;
                (next_light - 1, share(&cells[next_light - 1]))
            } else if heavy + 1 < cells.len() {
                // Having given away its surplus, this heavy cell is itself light.
                heavy += 1;
                (heavy - 1, std::mem::replace(&mut surplus, share(&cells[heavy])).min(1.0))
            } else {
                break;
            };
        cells[filled].threshold = (own_share * 2.0_f64.powi(64)) as u64;
        cells[filled].alias = cells[heavy].own;
        surplus -= 1.0 - own_share;
    }
    // A cell left unsettled is full but for rounding, and is its own alias.
}
