//! The layer that makes two or three coordinates independent normals, from their density on a grid.
//!
//! It is the rearrangement of Knothe and Rosenblatt: each normal score becomes a quantile of its
//! coordinate, given those before it. The log density is linear along each edge of a cell.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2, TAU};

use statrs::function::erf::erfc_inv;

/// The most coordinates, and the most nodes along each.
pub(crate) const MOST_AXES: usize = 3;
pub(crate) const MOST_NODES: usize = 96;

/// Beyond each end the log density falls by 1 for each width of the last cell, until it underflows.
const TAIL: f64 = 750.0;

/// A log density that changes by less than this across a cell is integrated as a straight density.
const LEVEL: f64 = 1e-4;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct GridLayer {
    pub coordinates: Vec<usize>,
    axes: Vec<Vec<f64>>,
    /// The log density of the first coordinate, of the first two, and so on. The last axis runs fastest.
    tables: Vec<Vec<f64>>,
}

/// A log density, and its slopes along the earlier axes.
type Node = [f64; MOST_AXES];

/// A cell's mass, and the slopes of that along the earlier axes. Its ends come with their densities.
#[inline(always)]
fn cell_mass(width: f64, [(from, low), (to, high)]: [(Node, f64); 2]) -> Node {
    let rise = to[0] - from[0];
    let (mean, far_share) = if rise.abs() < LEVEL {
        (low.midpoint(high), (low + 2.0 * high) / 6.0)
    } else {
        let mean = (high - low) / rise;
        (mean, (high - mean) / rise)
    };
    let weighted = |k: usize| from[k] * mean + (to[k] - from[k]) * far_share;
    std::array::from_fn(|k| width * if k == 0 { mean } else { weighted(k) })
}

#[inline(always)]
fn plus(a: Node, factor: f64, b: Node) -> Node {
    std::array::from_fn(|k| a[k] + factor * b[k])
}

/// The cell of an `axis` that holds `x`, and how far along it that is.
#[inline]
fn locate(axis: &[f64], x: f64) -> (usize, f64) {
    let cell = axis.partition_point(|&node| node <= x).clamp(1, axis.len() - 1) - 1;
    (cell, (x - axis[cell]) / (axis[cell + 1] - axis[cell]))
}

/// The density along one axis, scaled to a top of 1.
struct AxisDensity<'a> {
    axis: &'a [f64],
    nodes: [(Node, f64); MOST_NODES + 2],
    log_top: f64,
}

impl<'a> AxisDensity<'a> {
    /// A sum of rows of log densities, each with its weight and the slopes of that.
    #[inline(always)]
    fn new(axis: &'a [f64], rows: impl Iterator<Item = (&'a [f64], Node)>) -> Self {
        let mut nodes = [([0.0; MOST_AXES], 0.0); MOST_NODES + 2];
        for (row, weights) in rows {
            nodes
                .iter_mut()
                .zip(row)
                .for_each(|((node, _), &log)| *node = plus(*node, log, weights));
        }
        let used = &mut nodes[..axis.len()];
        let log_top = used.iter().fold(f64::NEG_INFINITY, |top, (node, _)| top.max(node[0]));
        for (node, density) in used {
            node[0] -= log_top;
            *density = node[0].exp();
        }
        Self { axis, nodes, log_top }
    }

    #[inline(always)]
    fn mass(&self, cell: usize) -> Node {
        cell_mass(self.axis[cell + 1] - self.axis[cell], [self.nodes[cell], self.nodes[cell + 1]])
    }

    #[inline(always)]
    fn total(&self, cells: std::ops::Range<usize>) -> Node {
        cells.fold([0.0; MOST_AXES], |sum, cell| plus(sum, 1.0, self.mass(cell)))
    }

    /// The node that is a `share` of the way from node `from` to node `to`, and the mass up to there.
    #[inline(always)]
    fn part(&self, [from, to]: [usize; 2], share: f64) -> (Node, Node) {
        let (start, width) = (self.nodes[from], (self.axis[to] - self.axis[from]).abs());
        let node = plus(start.0, share, plus(self.nodes[to].0, -1.0, start.0));
        (node, cell_mass(share * width, [start, (node, node[0].exp())]))
    }
}

impl GridLayer {
    /// From finite `levels`, the log density at each node.
    pub fn new(coordinates: Vec<usize>, mut axes: Vec<Vec<f64>>, mut levels: Vec<f64>) -> Self {
        let mut stride = 1;
        for axis in axes.iter_mut().rev() {
            let last = axis.len() - 1;
            let mut padded = Vec::new();
            for slab in levels.chunks(stride * axis.len()) {
                padded.extend(slab[..stride].iter().map(|level| level - TAIL));
                padded.extend(slab);
                padded.extend(slab[stride * last..].iter().map(|level| level - TAIL));
            }
            axis.push(axis[last] + TAIL * (axis[last] - axis[last - 1]));
            axis.insert(0, axis[0] - TAIL * (axis[1] - axis[0]));
            (levels, stride) = (padded, stride * axis.len());
        }
        let mut tables = vec![levels];
        for axis in axes[1..].iter().rev() {
            let log_mass = |row| {
                let line = AxisDensity::new(axis, [(row, [1.0, 0.0, 0.0])].into_iter());
                line.log_top + line.total(0..axis.len() - 1)[0].ln()
            };
            let marginal = tables[0].chunks(axis.len()).map(log_mass).collect();
            tables.insert(0, marginal);
        }
        Self { coordinates, axes, tables }
    }

    pub(super) fn numbers(&self) -> usize {
        self.tables.iter().map(Vec::len).sum()
    }

    /// For each coordinate: the slopes of its value, and of its log Jacobian, along its score and the
    /// earlier coordinates. Then the slope of that Jacobian along itself.
    const STRIDE: usize = 2 * MOST_AXES + 1;
    pub(super) const TAPE_LENGTH: usize = MOST_AXES * Self::STRIDE;

    /// The line along axis `own`, where the earlier coordinates are as in `point`.
    #[inline(always)]
    fn line(&self, own: usize, point: &[f64]) -> AxisDensity<'_> {
        let mut places = [(0, 0.0); MOST_AXES];
        (0..own).for_each(|k| places[k] = locate(&self.axes[k], point[self.coordinates[k]]));
        let rows = (0..1_usize << own).map(|corner| {
            let (mut row, mut weights) = (0, [1.0; MOST_AXES]);
            for (k, (axis, &(cell, share))) in self.axes.iter().zip(&places[..own]).enumerate() {
                let (side, rate) = (corner >> k & 1, (axis[cell + 1] - axis[cell]).recip());
                row = row * axis.len() + cell + side;
                for (which, weight) in weights.iter_mut().enumerate() {
                    *weight *=
                        if which == k + 1 { [-rate, rate] } else { [1.0 - share, share] }[side];
                }
            }
            let length = self.axes[own].len();
            (&self.tables[own][row * length..][..length], weights)
        });
        AxisDensity::new(&self.axes[own], rows)
    }

    pub(super) fn forward(&self, point: &mut [f64], tape: &mut [f64]) -> f64 {
        let mut log_jacobian = 0.0;
        for (own, (&i, tape)) in
            self.coordinates.iter().zip(tape.chunks_exact_mut(Self::STRIDE)).enumerate()
        {
            let (line, score) = (self.line(own, point), point[i]);
            let (cells, tail) =
                (line.axis.len() - 1, 0.5 * libm::erfc(score.abs() * FRAC_1_SQRT_2));
            let total = line.total(0..cells);

            // Mass is counted from the nearer end, so that neither tail is lost to rounding.
            let ends = |step: usize| {
                if score > 0.0 { [cells - step, cells - step - 1] } else { [step, step + 1] }
            };
            let (wanted, mut passed, mut step) = (tail * total[0], [0.0; MOST_AXES], 0);
            while step + 1 < cells {
                let further = plus(passed, 1.0, line.mass(ends(step)[0].min(ends(step)[1])));
                if further[0] >= wanted {
                    break;
                }
                (passed, step) = (further, step + 1);
            }
            let [from, to] = ends(step);
            let ((start, density), way) = (line.nodes[from], line.axis[to] - line.axis[from]);
            let (rise, left) = (line.nodes[to].0[0] - start[0], (wanted - passed[0]) / way.abs());
            let share = if rise.abs() < LEVEL {
                left / (density + 0.5 * rise * left)
            } else {
                ((density + rise * left).ln() - start[0]) / rise
            };
            let (node, part) = line.part([from, to], share);
            point[i] = line.axis[from] + share * way;

            let log_slope = (total[0] / TAU.sqrt()).ln() - 0.5 * score * score - node[0];
            (tape[0], tape[MOST_AXES]) = (log_slope.exp(), -score);
            for k in 1..=own {
                tape[k] = (tail * total[k] - passed[k] - part[k]) * way.signum() / node[0].exp();
                tape[MOST_AXES + k] = total[k] / total[0] - node[k];
            }
            tape[2 * MOST_AXES] = -rise / way;
            log_jacobian += log_slope;
        }
        log_jacobian
    }

    pub(super) fn pull_back(&self, gradient: &mut [f64], tape: &[f64]) {
        for (own, &i) in self.coordinates.iter().enumerate().rev() {
            let tape = &tape[own * Self::STRIDE..];
            let slope = gradient[i] + tape[2 * MOST_AXES];
            gradient[i] = slope * tape[0] + tape[MOST_AXES];
            for (k, &earlier) in (1..).zip(&self.coordinates[..own]) {
                gradient[earlier] += slope * tape[k] + tape[MOST_AXES + k];
            }
        }
    }

    pub(super) fn invert(&self, point: &mut [f64]) {
        for (own, &i) in self.coordinates.iter().enumerate().rev() {
            let line = self.line(own, point);
            let (cell, share) = locate(line.axis, point[i]);
            let below = line.total(0..cell)[0] + line.part([cell, cell + 1], share).1[0];
            let above = line.total(cell + 1..line.axis.len() - 1)[0]
                + line.part([cell + 1, cell], 1.0 - share).1[0];
            let tail = below.min(above) / (below + above);
            point[i] = match tail > 0.0 {
                true => (SQRT_2 * erfc_inv(2.0 * tail)).copysign(below - above),
                false => f64::NAN,
            };
        }
    }
}
