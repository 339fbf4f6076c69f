//! Finds the flat walls of the support: bounds on one coordinate, and slanted ones such as an ordering.

use super::probe::Probe;
use crate::error::Result;
use crate::samplers::core::is_cut;
use crate::samplers::transport::map::{Layer, Wall, weighted_sum};

/// A wall further than this many of the pilot's standard deviations from its mean is seldom met.
const NEAR: f64 = 8.0;

/// A scale with a flat prior has a long tail. So a coordinate with a near wall is searched on its other
/// side too, at distances that grow by a factor, until the log density has fallen this far.
const FARTHER: f64 = 4.0;
const MOST_SEARCHES: i32 = 12;
const VANISHED: f64 = 30.0;

/// How near to an edge, in standard deviations, the density is read to tell a cut from a wall.
const APPROACH: f64 = 1e-6;

/// A wall is located to this share of a standard deviation, or to the last bit.
const RESOLUTION: f64 = 1e-16;

/// A slant is measured over a step of the first of these many standard deviations, and must then hold
/// to within the second.
const SLANT_STEP: f64 = 1e-4;
const SLANT_SLACK: f64 = 1e-7;

/// That takes two evaluations for each pair of coordinates, so it is tried only up to this many.
const MOST_SLANTED: usize = 100;

/// The change of variable would cut off any support beyond a wall. So each of some lines is tried on
/// both sides of it, and at one of these distances beyond, in standard deviations.
const BEYOND: [f64; 7] = [0.1, 0.4, 1.0, 2.5, 6.0, 20.0, 100.0];
const LINES: usize = 14;

/// Moves each coordinate off its walls, and returns those that had any.
pub(super) fn learn(probe: &mut Probe<'_>) -> Result<Vec<usize>> {
    let dimension = probe.base().len();
    let moments: Vec<_> = (0..dimension).map(|i| probe.moments(|x| x[i])).collect();
    let near = |i: usize, sign: f64| moments[i][0] + sign * NEAR * moments[i][1];
    let mut is_open = true;
    for signs in [[1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]] {
        let corner: Vec<f64> =
            (0..dimension).map(|i| near(i, signs[i.count_ones() as usize % 2])).collect();
        is_open = is_open && probe.value(&corner)?.is_some();
    }
    if is_open {
        return Ok(Vec::new());
    }

    let (mut points, mut walls) = (probe.some_points(LINES), Vec::new());
    for (coordinate, &[mean, sd]) in moments.iter().enumerate() {
        let mut line = Line { probe, points: &mut points, coordinate, sd, slopes: Vec::new() };
        let ends = match [
            line.wall_before(near(coordinate, -1.0))?,
            line.wall_before(near(coordinate, 1.0))?,
        ] {
            [None, None] => [None; 2],
            [None, upper] => [line.far_wall(mean, -1.0)?, upper],
            [lower, None] => [lower, line.far_wall(mean, 1.0)?],
            both => both,
        };
        walls.extend(line.between(ends));
        for side in (0..2).filter(|_| ends == [None; 2] && dimension <= MOST_SLANTED) {
            let mut ends = [None; 2];
            ends[side] = line.slanted_wall_before(near(coordinate, [-1.0, 1.0][side]), &moments)?;
            let Some(wall) = line.between(ends) else { continue };
            walls.push(wall);
            if depths(&walls, dimension).is_some() {
                break;
            }
            walls.pop();
        }
    }
    // A wall is measured from other coordinates as the caller has them, so it goes before their own.
    let depths = depths(&walls, dimension).expect("no wall that closes a cycle is kept");
    walls.sort_by_key(|wall| std::cmp::Reverse(depths[wall.coordinate]));
    let walled = walls.iter().map(|wall| wall.coordinate).collect();
    walls.into_iter().for_each(|wall| probe.push(Layer::Wall(wall.into())));
    Ok(walled)
}

/// The length of the longest chain of walls that each coordinate's leans on, unless they form a cycle.
fn depths(walls: &[Wall], dimension: usize) -> Option<Vec<usize>> {
    let mut depths = vec![0; dimension];
    for _ in 0..=walls.len() {
        let before = depths.clone();
        for Wall { coordinate, slopes, .. } in walls {
            depths[*coordinate] = slopes.iter().map(|&(i, _)| depths[i] + 1).max().unwrap_or(0);
        }
        if depths == before {
            return Some(depths);
        }
    }
    None
}

/// The parallel lines along one coordinate through some points of the pilot. A place on one is the
/// coordinate less the weighted sum of `slopes`.
struct Line<'a, 'b> {
    probe: &'a mut Probe<'b>,
    points: &'a mut [Vec<f64>],
    coordinate: usize,
    sd: f64,
    slopes: Vec<(usize, f64)>,
}

impl Line<'_, '_> {
    fn between(&self, [lower, upper]: [Option<f64>; 2]) -> Option<Wall> {
        let ends = [lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY)];
        lower.or(upper).map(|_| Wall {
            coordinate: self.coordinate,
            ends,
            slopes: self.slopes.clone(),
        })
    }

    fn place(&self, point: &[f64]) -> f64 {
        point[self.coordinate] - weighted_sum(&self.slopes, point)
    }

    fn level(&mut self, line: usize, place: f64) -> Result<f64> {
        // A wall of panics is not worth a message for each step of a bisection.
        if self.probe.panics.get() > 0 {
            return Ok(f64::NAN);
        }
        let point = &mut self.points[line];
        let origin = point[self.coordinate];
        point[self.coordinate] = place + weighted_sum(&self.slopes, point);
        let level = self.probe.level(point);
        point[self.coordinate] = origin;
        level
    }

    fn is_inside(&mut self, line: usize, place: f64) -> Result<bool> {
        self.level(line, place).map(f64::is_finite)
    }

    /// Whether the support ends between the two places of an `edge`, give or take some `slack`.
    fn ends_at(&mut self, line: usize, [inside, outside]: [f64; 2], slack: f64) -> Result<bool> {
        let slack = (slack * self.sd).copysign(outside - inside);
        Ok(self.is_inside(line, inside - slack)? && !self.is_inside(line, outside + slack)?)
    }

    /// The last place inside and the first outside, on the first line's way to `far`.
    fn edge_before(&mut self, far: f64) -> Result<Option<[f64; 2]>> {
        if !far.is_finite() || self.is_inside(0, far)? {
            return Ok(None);
        }
        let (mut inside, mut outside) = (self.place(&self.points[0]), far);
        let sign = (outside - inside).signum();
        // Most walls are at 0, and the density may underflow before it.
        let mut guesses = vec![-sign * RESOLUTION * self.sd, 0.0, sign * f64::MIN_POSITIVE];
        loop {
            let is_between = |x: f64| sign * (x - inside) > 0.0 && sign * (outside - x) > 0.0;
            guesses.retain(|&guess| is_between(guess));
            let trial = guesses.pop().unwrap_or(inside.midpoint(outside));
            if !is_between(trial) || (outside - inside).abs() <= RESOLUTION * self.sd {
                return Ok(Some([inside, outside]));
            }
            *(if self.is_inside(0, trial)? { &mut inside } else { &mut outside }) = trial;
        }
    }

    /// The wall between the pilot and `far`, if there is one and it is the same on every line.
    fn wall_before(&mut self, far: f64) -> Result<Option<f64>> {
        let Some(edge @ [inside, outside]) = self.edge_before(far)? else { return Ok(None) };
        let outwards = self.sd.copysign(outside - inside);
        let rise = self.level(0, inside)? - self.level(0, inside - APPROACH * outwards)?;
        // A cut is a fault, which the chains must meet.
        if is_cut(rise, self.level(0, outside)?.is_nan()) {
            return Ok(None);
        }
        let slack = if self.slopes.is_empty() { 0.0 } else { SLANT_SLACK };
        for (line, distance) in (0..self.points.len()).zip(BEYOND.iter().cycle()) {
            if !self.ends_at(line, edge, slack)?
                || self.is_inside(line, outside + distance * outwards)?
            {
                return Ok(None);
            }
        }
        let wall = if outside.abs() <= RESOLUTION * self.sd { 0.0 } else { outside };
        let [low, high] = self.probe.range(|point| self.place(point));
        Ok((wall <= low || high <= wall).then_some(wall))
    }

    fn far_wall(&mut self, mean: f64, sign: f64) -> Result<Option<f64>> {
        let lowest = self.level(0, self.place(&self.points[0]))? - VANISHED;
        for search in 1..=MOST_SEARCHES {
            let far = mean + sign * NEAR * self.sd * FARTHER.powi(search);
            match self.level(0, far)? {
                level if !level.is_finite() => return self.wall_before(far),
                level if level < lowest => break,
                _ => {}
            }
        }
        Ok(None)
    }

    /// Sets the slopes to how the edge before `far` moves with each other coordinate, whose means and
    /// standard deviations are given, and then looks for a wall.
    fn slanted_wall_before(&mut self, far: f64, moments: &[[f64; 2]]) -> Result<Option<f64>> {
        self.slopes.clear();
        let Some(edge) = self.edge_before(far)? else { return Ok(None) };
        let (mut slopes, own) = (Vec::new(), self.coordinate);
        for (other, &[_, sd]) in moments.iter().enumerate().filter(|&(other, _)| other != own) {
            let origin = self.points[0][other];
            self.points[0][other] += SLANT_STEP * sd;
            if !self.ends_at(0, edge, SLANT_SLACK)?
                && let Some(moved) = self.edge_before(far)?
            {
                slopes.push((other, (moved[1] - edge[1]) / (self.points[0][other] - origin)));
            }
            self.points[0][other] = origin;
        }
        self.slopes = slopes;
        self.wall_before(far - weighted_sum(&self.slopes, &self.points[0]))
    }
}
