//! Random chains of several shapes, as weights.

use std::path::PathBuf;

use ergodic::ndarray::Array2;
use ergodic::prelude::*;
use ergodic::rand::RngExt;

pub type Moves = Vec<(usize, usize, f64)>;

pub fn rng() -> ChainRng {
    ChainRng::new(1)
}

/// A path in a folder that is removed at the end.
pub fn scratch(name: &str) -> PathBuf {
    let folder = std::env::temp_dir().join(format!("ergodic-operations-{}", std::process::id()));
    std::fs::create_dir_all(&folder).expect("the temporary folder can be written");
    folder.join(name)
}

fn weighted<const N: usize>(
    states: usize,
    mut targets: impl FnMut(usize, &mut ChainRng) -> [usize; N],
) -> Moves {
    let rng = &mut rng();
    let moves = |from| targets(from, rng).map(|to| (from, to, rng.random_range(0.5..1.5)));
    (0..states).flat_map(moves).collect()
}

/// A lazy walk on a torus, whose number of `states` is a square.
pub fn torus(states: usize) -> Moves {
    let side = states.isqrt();
    weighted(states, |from, _| {
        let shifted = |(right, up)| (from % side + right) % side + (from / side + up) % side * side;
        [(0, 0), (1, 0), (0, 1), (side - 1, 0), (0, side - 1)].map(shifted)
    })
}

/// A lazy walk on a line.
pub fn line(states: usize) -> Moves {
    weighted(states, |from, _| [from.saturating_sub(1), from, (from + 1).min(states - 1)])
}

/// A ring with four random moves more from each state.
pub fn graph(states: usize) -> Moves {
    weighted(states, |from, rng| {
        std::array::from_fn::<_, 5, _>(|link| match link {
            0 => (from + 1) % states,
            _ => rng.random_range(0..states),
        })
    })
}

pub fn dense(states: usize) -> Array2<f64> {
    let rng = &mut rng();
    Array2::from_shape_simple_fn((states, states), || rng.random::<f64>().powi(8))
}

pub fn start(states: usize) -> PointMass {
    PointMass::new(states, 1).expect("there are two states")
}

pub fn ramp(states: usize) -> Vec<f64> {
    (1..=states).map(|state| state as f64).collect()
}

/// A queue with two customer classes and room for √`states` of each. One class is served a thousand times as fast.
pub fn queues(states: usize) -> Moves {
    let side = states.isqrt();
    let moves = |from: usize| {
        let (fast, slow) = (from % side, from / side);
        [
            (fast + 1 < side).then(|| (from, from + 1, 800.0)),
            (fast > 0).then(|| (from, from - 1, 1_000.0)),
            (slow + 1 < side).then(|| (from, from + side, 0.2)),
            (slow > 0 && fast == 0).then(|| (from, from - side, 1.1)),
        ]
    };
    (0..states).flat_map(moves).flatten().collect()
}

/// Each state moves to its neighbour and to three of the earlier ones, mostly the first few.
pub fn hubs(states: usize) -> Moves {
    weighted(states, |from, rng| {
        let mut early = || (from as f64 * rng.random::<f64>().powi(4)) as usize;
        [(from + 1) % states, early(), early(), early()]
    })
}
