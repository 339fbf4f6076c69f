//! Chooses how to solve on one communicating class, as `solver` does for an equilibrium.

use super::{Leaky, Side, Uncertainty};
use crate::error::Result;
use crate::finite::elimination::{Elimination, Fronts};
use crate::finite::iteration::leaky::{Proof, by_levels, by_steps};
use crate::finite::solver::{self, Layout, Shape, Watch};
use crate::finite::storage::Sparse;
use crate::linalg::{scalar::Scalar, wide::Wide};
use crate::support::memory;

/// The method that a class has come to. Each gives way to the next if it fails.
pub(super) enum Block {
    Unseen(Option<Shape>),
    Steps,
    Levels { layout: Layout, moves: Sparse, width: usize },
    Eliminated(Box<Elimination>),
}

impl Block {
    /// Replaces the right-hand sides, a row of them for each member, by the solutions.
    pub fn solve(
        &mut self,
        set: Leaky<'_>,
        side: Side,
        values: &mut [Wide],
        watch: &Watch<'_>,
    ) -> Result<Uncertainty> {
        loop {
            let proved = match self {
                Self::Unseen(_) => None,
                Self::Steps => iterate(values, set.leaks.len(), None, |columns| {
                    by_steps(set, side, columns, watch)
                })?,
                Self::Levels { layout, moves, .. } => {
                    let [leaks, weights] =
                        [set.leaks, &set.row_weights()].map(|all| layout.arranged(all));
                    iterate(values, leaks.len(), Some(&layout.members), |columns| {
                        by_levels(moves, &leaks, &weights, side, columns, watch)
                    })?
                }
                Self::Eliminated(factors) => {
                    factors.solve(set, side, values, watch).map(|()| Some(Uncertainty::NONE))?
                }
            };
            match proved {
                Some(uncertainty) => return Ok(uncertainty),
                None => self.advance(
                    set,
                    side == Side::Values
                        && values.len() == set.leaks.len()
                        && values.iter().all(|&value| value > Wide::ZERO),
                    watch,
                )?,
            }
        }
    }

    /// The diagonal of A⁻¹, which only elimination gives.
    pub fn diagonal(&mut self, set: Leaky<'_>, watch: &Watch<'_>) -> Result<Vec<Wide>> {
        loop {
            match self {
                Self::Eliminated(factors) => return factors.diagonal(set, watch),
                _ => self.advance(set, false, watch)?,
            }
        }
    }

    /// A dense class is iterated only for one column of positive values. For more, its factors are quicker.
    fn advance(&mut self, set: Leaky<'_>, is_one_column: bool, watch: &Watch<'_>) -> Result<()> {
        let chain = set.chain;
        let eliminated = |plan: Option<(Fronts, &Layout)>| {
            Result::<Self>::Ok(Self::Eliminated(Box::new(Elimination::new(set, plan, watch)?)))
        };
        let plan = |layout: &Layout, moves: &Sparse| Elimination::plan(set, layout, moves, watch);
        let on_copy = |layout: Layout, moves: Sparse| {
            let width = solver::width(&layout, &moves);
            match solver::cheap_plan(&layout, width, true, || plan(&layout, &moves)) {
                Some(fronts) => eliminated(Some((fronts, &layout))),
                None => Ok(Self::Levels { layout, moves, width }),
            }
        };
        *self = match std::mem::replace(self, Self::Steps) {
            Self::Unseen(shape) => {
                match shape.or_else(|| Shape::of(chain, watch)).expect("a class is irreducible") {
                    Shape::Full if is_one_column && solver::is_worth_iterating_densely(chain) => {
                        Ok(Self::Steps)
                    }
                    Shape::Full => eliminated(None),
                    Shape::Local(layout, moves) => on_copy(layout, moves),
                    Shape::Shallow | Shape::Unstored(_) => Ok(Self::Steps),
                }
            }
            Self::Steps if chain.weights.dense().is_some() => eliminated(None),
            Self::Steps => {
                let layout = Layout::of(chain).expect("a class is irreducible");
                solver::allow_copy(&layout, watch)?;
                let moves = layout.copy(chain);
                on_copy(layout, moves)
            }
            Self::Levels { layout, moves, width } => {
                solver::refuse_hopeless_elimination(&moves, width)?;
                eliminated(Some((plan(&layout, &moves)?, &layout)))
            }
            last @ Self::Eliminated(_) => Ok(last),
        }?;
        Ok(())
    }
}

/// Hands an iteration each column in `f64`, scaled to about one, with the members in its `order`.
fn iterate(
    values: &mut [Wide],
    size: usize,
    order: Option<&[u32]>,
    iteration: impl FnOnce(&mut [Vec<f64>]) -> Proof,
) -> Result<Option<Uncertainty>> {
    let width = values.len() / size;
    let at = |place: usize, column: usize| {
        order.map_or(place, |order| order[place] as usize) * width + column
    };
    let largest = |column: usize| {
        values[column..]
            .iter()
            .step_by(width)
            .fold(Wide::ZERO, |most, &value| if value > most { value } else { most })
    };
    let units: Vec<(usize, Wide)> = (0..width)
        .map(|column| (column, largest(column)))
        .filter(|&(_, most)| most > Wide::ZERO)
        .map(|(column, most)| (column, most.magnitude()))
        .collect();
    let scaled = |&(column, unit): &(usize, Wide)| {
        memory::collected((0..size).map(|place| (values[at(place, column)] / unit).to_f64()))
    };
    let mut columns: Vec<Vec<f64>> = units.iter().map(scaled).collect();
    let Some(uncertainties) = iteration(&mut columns)? else { return Ok(None) };

    let mut total = Uncertainty::NONE;
    for (((column, unit), solved), uncertainty) in units.into_iter().zip(columns).zip(uncertainties)
    {
        for (place, value) in solved.into_iter().enumerate() {
            values[at(place, column)] = Wide::from(value) * unit;
        }
        total = total + uncertainty.scaled(unit);
    }
    Ok(Some(total))
}
