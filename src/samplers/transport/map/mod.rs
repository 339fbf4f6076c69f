//! A transport map: a smooth bijection from coordinates in which the target is nearly a standard
//! normal to the caller's own. The draws are exact however well or badly it fits.

mod conditional;
mod grid;
mod joint;
mod marginal;
mod pulled;
mod walls;

use std::collections::{HashMap, HashSet};
use std::fmt;

pub(crate) use self::conditional::{BlockLayout, ConditionalLayer, ConditionalTable};
pub(crate) use self::grid::{GridLayer, MOST_AXES, MOST_NODES};
pub(crate) use self::joint::JointLayer;
pub(crate) use self::marginal::MarginalLayer;
pub(crate) use self::pulled::{PulledBack, Workspace};
pub(crate) use self::walls::{Wall, WallLayer, weighted_sum};

/// One change of variables, to some coordinates of a point in place.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Layer {
    Wall(WallLayer),
    Conditional(Box<ConditionalLayer>),
    Joint(Box<JointLayer>),
    Marginal(MarginalLayer),
    Grid(GridLayer),
}

impl Layer {
    /// How many numbers the forward pass leaves for the gradient.
    #[inline]
    fn tape_length(&self) -> usize {
        match self {
            Self::Wall(_) => 1,
            Self::Conditional(layer) => layer.tape_length(),
            Self::Joint(layer) => layer.tape_length(),
            Self::Marginal(_) => 2,
            Self::Grid(_) => GridLayer::TAPE_LENGTH,
        }
    }

    /// Those that it changes.
    pub fn coordinates(&self) -> &[usize] {
        match self {
            Self::Wall(WallLayer { coordinate, .. })
            | Self::Marginal(MarginalLayer { coordinate, .. }) => std::slice::from_ref(coordinate),
            Self::Conditional(layer) => &layer.layout.coordinates,
            Self::Joint(layer) => &layer.coordinates,
            Self::Grid(layer) => &layer.coordinates,
        }
    }

    /// Those that set its scales or bend its centres.
    pub fn drivers(&self) -> Vec<usize> {
        match self {
            Self::Conditional(layer) => match &layer.table {
                ConditionalTable::Constant(_) => Vec::new(),
                ConditionalTable::Driven { driver, .. } => driver.iter().map(|&(i, _)| i).collect(),
                ConditionalTable::Surface { drivers, .. } => drivers.to_vec(),
            },
            Self::Joint(layer) => layer.terms.iter().map(|&(i, _)| i).collect(),
            Self::Wall(_) | Self::Marginal(_) | Self::Grid(_) => Vec::new(),
        }
    }

    /// Takes a point towards the learnt coordinates.
    pub fn invert(&self, point: &mut [f64]) {
        match self {
            Self::Wall(layer) => layer.invert(point),
            Self::Conditional(layer) => layer.invert(point),
            Self::Joint(layer) => layer.invert(point),
            Self::Marginal(layer) => layer.invert(point),
            Self::Grid(layer) => layer.invert(point),
        }
    }
}

/// Layers in the order of learning, so the first is next to the caller's coordinates.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct TransportMap {
    layers: Vec<Layer>,
    tape_length: usize,
}

impl TransportMap {
    pub fn push(&mut self, layer: Layer) {
        self.tape_length += layer.tape_length();
        self.layers.push(layer);
    }

    /// About how much memory it takes, with one tape.
    pub fn bytes(&self) -> f64 {
        let numbers = self.layers.iter().map(|layer| match layer {
            Layer::Conditional(layer) => layer.table.numbers(),
            Layer::Joint(layer) => {
                let knots = layer.terms.iter().map(|(_, term)| term.knots().len());
                2 * layer.constant.len() * (1 + knots.sum::<usize>())
            }
            Layer::Marginal(layer) => 20 * layer.quantiles.knots().len(),
            Layer::Grid(layer) => layer.numbers(),
            Layer::Wall(_) => 8,
        });
        8.0 * (numbers.sum::<usize>() + self.tape_length) as f64
    }

    pub fn is_identity(&self) -> bool {
        self.layers.is_empty()
    }

    /// Whether the last layer follows several drivers at once.
    pub fn ends_jointly(&self) -> bool {
        self.layers.last().is_some_and(|layer| match layer {
            Layer::Conditional(layer) => matches!(layer.table, ConditionalTable::Surface { .. }),
            _ => matches!(layer, Layer::Joint(_)),
        })
    }

    /// The coordinates that set the scales or bend the centres of others, in the order of learning.
    pub fn drivers(&self) -> Vec<usize> {
        let mut seen = HashSet::new();
        self.layers.iter().flat_map(Layer::drivers).filter(|&i| seen.insert(i)).collect()
    }

    /// Whether a driver is far enough from a normal to have been reshaped.
    pub fn has_skewed_driver(&self) -> bool {
        let drivers: HashSet<usize> = self.layers.iter().flat_map(Layer::drivers).collect();
        let reshapes = |layer: &&Layer| matches!(layer, Layer::Marginal(_) | Layer::Grid(_));
        self.layers
            .iter()
            .filter(reshapes)
            .flat_map(Layer::coordinates)
            .any(|i| drivers.contains(i))
    }

    /// Whether one block leans on another that has a different driver, as with nested effects. Each
    /// layer follows only its own driver, so such a map is right only near the other's mean.
    pub fn has_tangled_drivers(&self) -> bool {
        let mut leaners = HashMap::new();
        self.layers.iter().any(|layer| {
            let Layer::Conditional(layer) = layer else { return false };
            let ConditionalTable::Driven { driver, .. } = &layer.table else { return false };
            let is_other = |i| leaners.get(i).is_some_and(|&other| other != driver[0].0);
            let is_tangled = layer.layout.coordinates.iter().any(is_other);
            leaners.extend(layer.layout.regressors.iter().map(|&(i, _)| (i, driver[0].0)));
            is_tangled
        })
    }

    pub fn walls(&self) -> impl Iterator<Item = &WallLayer> {
        self.layers.iter().map_while(|layer| match layer {
            Layer::Wall(wall) => Some(wall),
            _ => None,
        })
    }

    /// The learnt coordinates of a `natural` point. They are not finite if it is on a wall.
    pub fn invert(&self, natural: &[f64]) -> Vec<f64> {
        let mut point = natural.to_vec();
        self.layers.iter().for_each(|layer| layer.invert(&mut point));
        point
    }

    /// Puts the natural point for `learnt` in `work`, and returns the log Jacobian. That is −∞ if
    /// the point overflows or rounds onto a wall.
    pub fn forward(&self, learnt: &[f64], work: &mut Workspace) -> f64 {
        let Workspace { natural, tape, .. } = work;
        natural.clear();
        natural.extend_from_slice(learnt);
        tape.resize(self.tape_length, 0.0);
        let (mut log_jacobian, mut rest) = (0.0, tape.as_mut_slice());
        for layer in self.layers.iter().rev() {
            let tape;
            (tape, rest) = rest.split_at_mut(layer.tape_length());
            log_jacobian += match layer {
                Layer::Wall(layer) => layer.forward(natural, tape),
                Layer::Conditional(layer) => layer.forward(natural, tape),
                Layer::Joint(layer) => layer.forward(natural, tape),
                Layer::Marginal(layer) => layer.forward(natural, tape),
                Layer::Grid(layer) => layer.forward(natural, tape),
            };
        }
        let is_finite = natural.iter().fold(log_jacobian.is_finite(), |all, x| all & x.is_finite());
        if is_finite { log_jacobian } else { f64::NEG_INFINITY }
    }

    /// Turns the `gradient` at the last point of [`forward`](Self::forward) into that of the learnt
    /// coordinates, Jacobian included.
    pub fn pull_back(&self, gradient: &mut [f64], work: &mut Workspace) {
        let mut rest = work.tape.as_mut_slice();
        for layer in &self.layers {
            let tape;
            (rest, tape) = rest.split_at_mut(rest.len() - layer.tape_length());
            match layer {
                Layer::Wall(layer) => layer.pull_back(gradient, tape),
                Layer::Conditional(layer) => layer.pull_back(gradient, tape),
                Layer::Joint(layer) => layer.pull_back(gradient, tape),
                Layer::Marginal(layer) => layer.pull_back(gradient, tape),
                Layer::Grid(layer) => layer.pull_back(gradient, tape),
            }
        }
    }
}

impl fmt::Display for TransportMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut counts = [0; 4];
        for layer in &self.layers {
            match layer {
                Layer::Wall(_) => counts[0] += 1,
                Layer::Conditional(layer) => match layer.table {
                    ConditionalTable::Constant(_) => counts[2] += layer.layout.len(),
                    _ => counts[1] += layer.layout.len(),
                },
                Layer::Joint(layer) => counts[1] += layer.coordinates.len(),
                Layer::Marginal(_) => counts[3] += 1,
                Layer::Grid(layer) => counts[3] += layer.coordinates.len(),
            }
        }
        let changes = [
            "moved off a wall",
            "centred and scaled given others",
            "whitened by the Hessian",
            "reshaped to a normal",
        ];
        let made = counts.into_iter().zip(changes).filter(|&(count, _)| count > 0);
        let made: Vec<_> = made.map(|(count, change)| format!("{count} {change}")).collect();
        write!(f, "Coordinates were learnt: {}.", made.join(", "))
    }
}
