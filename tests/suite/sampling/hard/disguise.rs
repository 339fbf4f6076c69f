//! The same distribution in another order, or in other units.

use std::cell::RefCell;
use std::sync::Arc;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::Target;

/// A new coordinate, which is `offset + unit * x[from]`.
#[derive(Clone, Copy)]
struct Axis {
    from: usize,
    unit: f64,
    offset: f64,
}

struct Disguise(Vec<Axis>);

impl Disguise {
    fn apply(&self, x: &[f64]) -> Vec<f64> {
        self.0.iter().map(|axis| axis.offset + axis.unit * x[axis.from]).collect()
    }

    /// Calls `with` on the original of the point `y`, and on as many zeros.
    fn undo<T>(&self, y: &[f64], with: impl FnOnce(&[f64], &mut [f64]) -> T) -> T {
        // A stack, since one disguise may be on top of another.
        thread_local!(static SPARE: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) });
        let mut buffer = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        buffer.clear();
        buffer.resize(2 * y.len(), 0.0);
        let (x, zeros) = buffer.split_at_mut(y.len());
        self.0.iter().zip(y).for_each(|(axis, y)| x[axis.from] = (y - axis.offset) / axis.unit);
        let result = with(x, zeros);
        SPARE.with_borrow_mut(|spare| spare.push(buffer));
        result
    }
}

impl Target {
    pub(super) fn shuffled(self) -> Self {
        let mut order: Vec<usize> = (0..self.dimension).collect();
        order.shuffle(&mut StdRng::seed_from_u64(1));
        self.disguised(order.into_iter().map(|from| Axis { from, unit: 1.0, offset: 0.0 }))
    }

    /// Units from 0.001 to 1,000, and offsets of up to 100 units.
    pub(super) fn in_wild_units(self) -> Self {
        let (rng, d) = (&mut StdRng::seed_from_u64(2), self.dimension);
        self.disguised((0..d).map(|from| {
            let unit = 10_f64.powf(rng.random_range(-3.0..3.0));
            Axis { from, unit, offset: unit * rng.random_range(-100.0..100.0) }
        }))
    }

    /// The moments must be known of all coordinates, or of none.
    fn disguised(self, axes: impl Iterator<Item = Axis>) -> Self {
        let disguise = Arc::new(Disguise(axes.collect()));
        let (density, draw) = (self.density, self.draw);
        let [for_density, for_draw] = [disguise.clone(), disguise.clone()];
        let density = move |y: &[f64], slopes: &mut [f64]| {
            for_density.undo(y, |x, g| {
                let log = density(x, g);
                let slopes = slopes.iter_mut().zip(&for_density.0);
                slopes.for_each(|(slope, axis)| *slope = g[axis.from] / axis.unit);
                log
            })
        };
        let moments = disguise.0.iter().filter_map(|axis| {
            let [mean, sd] = self.coordinates.get(axis.from)?;
            Some([axis.offset + axis.unit * mean, axis.unit * sd])
        });
        let mut target = Self::new(self.dimension, density, move |rng| for_draw.apply(&draw(rng)))
            .coordinates(moments)
            .starting(disguise.apply(&self.start));
        for (name, of, moments) in self.quantities {
            let disguise = disguise.clone();
            target = target.quantity(name, moments, move |y| disguise.undo(y, |x, _| of(x)));
        }
        for (name, of, probability) in self.events {
            let disguise = disguise.clone();
            target = target.event(name, probability, move |y| disguise.undo(y, |x, _| of(x)));
        }
        let units = disguise.0.iter().map(|axis| axis.unit * self.units[axis.from]).collect();
        Self { has_walls: self.has_walls, units, ..target }
    }
}
