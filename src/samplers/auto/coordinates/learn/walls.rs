//! Finds the walls of the support that are bounds on one coordinate.

use super::probe::Probe;
use crate::error::Result;
use crate::samplers::auto::coordinates::map::Layer;

/// A wall further than this many of the pilot's standard deviations from its mean is seldom met.
const NEAR: f64 = 8.0;

/// A scale with a flat prior has a long tail. So a coordinate with a near wall is searched on its other
/// side too, at distances that grow by a factor, until the log density has fallen this far.
const FARTHER: f64 = 4.0;
const MOST_SEARCHES: i32 = 12;
const VANISHED: f64 = 30.0;

/// A density that changes less than this over the last millionth of a standard deviation runs level
/// into its edge. If that is NaN or an error then it is a fault, which the chains must meet.
const LEVEL: f64 = 0.01;

/// A wall is located to this share of a standard deviation, or to the last bit.
const RESOLUTION: f64 = 1e-16;

/// The change of variable would cut off any support beyond a wall. So each of some lines is tried on
/// both sides of it, and at one of these distances beyond, in standard deviations.
const BEYOND: [f64; 7] = [0.1, 0.4, 1.0, 2.5, 6.0, 20.0, 100.0];
const LINES: usize = 14;

/// Moves each coordinate off its walls, and returns those that had any.
pub(super) fn learn(probe: &mut Probe<'_>) -> Result<Vec<usize>> {
    let dimension = probe.base().len();
    let moments: Vec<_> = (0..dimension).map(|i| probe.moments(|x| x[i])).collect();
    let near = |i: usize, sign: f64| moments[i][0] + sign * NEAR * moments[i][1];
    let mut is_open = [true; 2];
    for (is_open, sign) in is_open.iter_mut().zip([-1.0, 1.0]) {
        let corner: Vec<f64> = (0..dimension).map(|i| near(i, sign)).collect();
        *is_open = probe.value(&corner)?.is_some();
    }

    let (mut points, mut walls) = (probe.some_points(LINES), Vec::new());
    for (coordinate, &[mean, sd]) in moments.iter().enumerate() {
        let mut line = Line { probe, points: &mut points, coordinate, sd };
        let mut ends = [None; 2];
        for (side, sign) in [-1.0, 1.0].into_iter().enumerate().filter(|&(side, _)| !is_open[side])
        {
            ends[side] = line.wall_before(near(coordinate, sign))?;
        }
        match ends {
            [None, None] => continue,
            [None, _] => ends[0] = line.far_wall(mean, -1.0)?,
            [_, None] => ends[1] = line.far_wall(mean, 1.0)?,
            _ => {}
        }
        let ends = [ends[0].unwrap_or(f64::NEG_INFINITY), ends[1].unwrap_or(f64::INFINITY)];
        walls.push((coordinate, ends));
    }
    walls.iter().for_each(|&wall| probe.push(Layer::Wall(wall.into())));
    Ok(walls.into_iter().map(|(coordinate, _)| coordinate).collect())
}

/// The parallel lines along one coordinate through some points of the pilot.
struct Line<'a, 'b> {
    probe: &'a mut Probe<'b>,
    points: &'a mut [Vec<f64>],
    coordinate: usize,
    sd: f64,
}

impl Line<'_, '_> {
    fn level(&mut self, line: usize, x: f64) -> Result<f64> {
        // A wall of panics is not worth a message for each step of a bisection.
        if self.probe.panics > 0 {
            return Ok(f64::NAN);
        }
        let point = &mut self.points[line];
        let origin = std::mem::replace(&mut point[self.coordinate], x);
        let level = self.probe.level(point);
        point[self.coordinate] = origin;
        level
    }

    fn is_inside(&mut self, line: usize, x: f64) -> Result<bool> {
        self.level(line, x).map(f64::is_finite)
    }

    fn far_wall(&mut self, mean: f64, sign: f64) -> Result<Option<f64>> {
        let lowest = self.level(0, self.points[0][self.coordinate])? - VANISHED;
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

    /// The wall between the pilot and `far`, if there is one and it is the same on every line.
    fn wall_before(&mut self, far: f64) -> Result<Option<f64>> {
        if !far.is_finite() || self.is_inside(0, far)? {
            return Ok(None);
        }
        let (mut inside, mut outside) = (self.points[0][self.coordinate], far);
        let outwards = self.sd.copysign(outside - inside);
        // Most walls are at 0, and the density may underflow before it.
        let mut guesses = vec![-RESOLUTION * outwards, 0.0, f64::MIN_POSITIVE.copysign(outwards)];
        loop {
            let is_between =
                |x: f64| (x - inside) * outwards > 0.0 && (outside - x) * outwards.signum() > 0.0;
            guesses.retain(|&guess| is_between(guess));
            let trial = guesses.pop().unwrap_or(inside.midpoint(outside));
            if !is_between(trial) || (outside - inside).abs() <= RESOLUTION * self.sd {
                break;
            }
            *(if self.is_inside(0, trial)? { &mut inside } else { &mut outside }) = trial;
        }

        if self.level(0, outside)?.is_nan()
            && (self.level(0, inside)? - self.level(0, inside - 1e-6 * outwards)?).abs() < LEVEL
        {
            return Ok(None);
        }
        for (line, distance) in (0..self.points.len()).zip(BEYOND.iter().cycle()) {
            if !self.is_inside(line, inside)?
                || self.is_inside(line, outside)?
                || self.is_inside(line, outside + distance * outwards)?
            {
                return Ok(None);
            }
        }
        let wall = if outside.abs() <= RESOLUTION * self.sd { 0.0 } else { outside };
        let [low, high] = self.probe.range(|x| x[self.coordinate]);
        Ok((wall <= low || high <= wall).then_some(wall))
    }
}
