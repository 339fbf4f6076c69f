//! Mass against the edge of the support.

use super::Target;
use super::grid::Grid;
use super::math::dot;

/// Unit normals with centres from −1 to 1, cut off below 0 by a log density of −∞.
pub fn walls(d: usize) -> Target {
    let centre = move |i: usize| 2.0 * i as f64 / (d - 1) as f64 - 1.0;
    let density = move |x: &[f64], g: &mut [f64]| {
        (0..d).for_each(|i| g[i] = centre(i) - x[i]);
        if x.iter().any(|&x| x < 0.0) { f64::NEG_INFINITY } else { -0.5 * dot(g, g) }
    };
    let grid = |i| Grid::new([0.0, 12.0], 4000, |x| -0.5 * (x - centre(i)).powi(2));
    let grids: Vec<Grid> = (0..d).map(grid).collect();
    let moments = grids.iter().map(|grid| grid.mixed(|x| vec![(x, 0.0)])[0]).collect::<Vec<_>>();
    let (edge, probability) = grids[0].edge_near(0.95);
    Target::new(d, density, move |rng| grids.iter().map(|grid| grid.draw(rng)).collect())
        .walled()
        .coordinates(moments)
        .event("P(tail)", 1.0 - probability, move |x| x[0] > edge)
}
