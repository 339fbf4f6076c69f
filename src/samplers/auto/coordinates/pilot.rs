//! Where a chain has been since its coordinates last changed.

/// A chain keeps up to twice this many points.
const KEPT: usize = 16;

/// Only so many chains keep any.
const MOST_CHAINS: usize = 8;

/// A log density, and its point in the caller's coordinates.
type PilotPoint = (f64, Vec<f64>);

/// Evenly spaced points of one chain.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct PilotRecord {
    points: Vec<PilotPoint>,
    /// The steps from one point to the next, and those left until then.
    spacing: u64,
    countdown: u64,
}

impl PilotRecord {
    pub fn new(chain: usize) -> Self {
        Self {
            points: Vec::new(),
            spacing: 1,
            countdown: if chain < MOST_CHAINS { 1 } else { u64::MAX },
        }
    }

    pub fn peak_bytes(chain: usize, dimension: usize) -> f64 {
        // The first chain also holds everyone's later half while it learns from them.
        if chain < MOST_CHAINS { (4 * KEPT * 8 * dimension) as f64 } else { 0.0 }
    }

    /// Counts a step, and returns whether its point is wanted.
    #[inline]
    pub fn is_due(&mut self) -> bool {
        self.countdown -= 1;
        self.countdown == 0
    }

    #[cold]
    pub fn push(&mut self, point: Vec<f64>, log_density: f64) {
        self.points.push((log_density, point));
        if self.points.len() == 2 * KEPT {
            self.points = self.points.drain(..).skip(1).step_by(2).collect();
            self.spacing *= 2;
        }
        self.countdown = self.spacing;
    }

    /// The earlier and the later half of the points.
    fn halves(&self) -> (&[PilotPoint], &[PilotPoint]) {
        self.points.split_at(self.points.len() / 2)
    }

    /// Whether most of the later points are above all that came before.
    pub fn are_climbing<'a>(records: impl Iterator<Item = &'a Self> + Clone) -> bool {
        let early = records.clone().flat_map(|record| record.halves().0);
        let highest = early.fold(f64::NEG_INFINITY, |highest, point| highest.max(point.0));
        let late = records.flat_map(|record| record.halves().1);
        late.map(|point| if point.0 > highest + 1.0 { 1 } else { -1 }).sum::<i32>() >= 0
    }

    /// The later half of each record, in the order of the log densities.
    pub fn merge<'a>(records: impl Iterator<Item = &'a Self>) -> Vec<PilotPoint> {
        let mut late: Vec<_> = records.flat_map(|record| record.halves().1).cloned().collect();
        late.sort_by(|a, b| a.0.total_cmp(&b.0));
        late
    }
}
