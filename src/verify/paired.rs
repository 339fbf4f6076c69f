//! Tests whether points have the same distribution after a journey as before it.
//!
//! If they do, a journey that crosses any given level is as likely to go up as down, so the
//! crossings are tosses of a fair coin (McNemar, 1947). That needs no distribution function, and
//! holds for discrete points and for samplers that are not reversible.

use crate::draws::{Record, Row};
use crate::error::{Error, Result};
use crate::support::memory;

/// The levels, as quantiles of the pilot points. One more lies just below them all.
const QUANTILES: [f64; 11] = [0.0, 0.01, 0.04, 0.15, 0.3, 0.5, 0.7, 0.85, 0.96, 0.99, 1.0];

/// Each quantity is paired with this many that follow it, which keeps the cost linear.
const PARTNERS: usize = 8;

/// One quantity at the pilot points, which only set the levels, and around each journey.
struct PairedColumn {
    name: String,
    pilot: Vec<f64>,
    before: Vec<f64>,
    after: Vec<f64>,
}

/// The quantities of all the points.
pub(super) struct PairedTable(Vec<PairedColumn>);

/// The crossings of one level.
struct Crossings {
    level: f64,
    up: usize,
    down: usize,
}

impl Crossings {
    /// A fair coin is this uneven with probability at most 2 exp(−surprise), by Chernoff's bound.
    fn surprise(&self) -> f64 {
        let even = (self.up + self.down) as f64 / 2.0;
        let term = |count: usize| count as f64 * (count as f64 / even).ln();
        [self.up, self.down].into_iter().filter(|&count| count > 0).map(term).sum()
    }
}

impl PairedTable {
    /// Reads the pilot points, the starts and the ends.
    pub fn new<X, R: Record>(points: [&[X]; 3], quantities: impl Fn(&X) -> R) -> Result<Self> {
        let names = Row::names(&quantities(&points[0][0]));
        if names.is_empty() {
            return Err(Error::Empty { what: "the list of quantities" });
        }
        let count: usize = points.iter().map(|points| points.len()).sum();
        memory::check("storing the quantities", 16.0 * count as f64 * names.len() as f64)?;
        let mut row = vec![0.0; names.len()];
        let [pilot, before, after] = points.map(|points| {
            let mut columns = vec![Vec::with_capacity(points.len()); row.len()];
            for point in points {
                let written = Row::write(&quantities(point), &mut row).0;
                Error::check_length("a list of quantities", row.len(), written)?;
                columns.iter_mut().zip(&row).for_each(|(column, value)| column.push(*value));
            }
            Ok::<_, Error>(columns)
        });
        let columns = names.into_iter().zip(pilot?).zip(before?).zip(after?);
        let column = |(((name, pilot), before), after)| PairedColumn { name, pilot, before, after };
        Ok(Self(columns.map(column).collect()))
    }

    /// Says what is wrong, which for a right sampler happens with probability `false_alarm` at most.
    pub fn finding(&self, false_alarm: f64) -> Result<Option<String>> {
        let columns = &self.0;
        let has_nan = |column: &&PairedColumn| {
            column.pilot.iter().chain(&column.before).chain(&column.after).any(|x| x.is_nan())
        };
        if let Some(column) = columns.iter().find(has_nan) {
            return Ok(Some(format!("{} is NaN at some points", column.name)));
        }
        if columns.iter().all(|column| column.before == column.after) {
            let reason = "no point moved, so nothing could be tested".to_owned();
            return Err(Error::Undetermined { what: "the result of the test", reason });
        }

        let partners = |first: usize| first + 1..columns.len().min(first + 1 + PARTNERS);
        let pairs = (0..columns.len()).flat_map(|i| partners(i).map(move |j| (i, j)));
        let tests = (columns.len() + 2 * pairs.clone().count()) * (QUANTILES.len() + 1);
        let limit = (2.0 * tests as f64).ln() - false_alarm.ln();
        let judge = |column: &PairedColumn| {
            let worst = column.most_uneven();
            (worst.surprise() > limit).then(|| {
                format!(
                    "of {} points, {} rose past {:.4e} in {} and {} fell past it, \
                     where about equally many should",
                    column.before.len(),
                    worst.up,
                    worst.level,
                    column.name,
                    worst.down
                )
            })
        };
        Ok(columns.iter().find_map(judge).or_else(|| {
            let ranks: Vec<_> = columns.iter().map(PairedColumn::ranks).collect();
            let mut blends = pairs.flat_map(|(i, j)| [(i, 1.0, j), (i, -1.0, j)]);
            blends.find_map(|(i, sign, j)| judge(&ranks[i].blend(sign, &ranks[j])))
        }))
    }
}

impl PairedColumn {
    fn sorted_pilot(&self) -> Vec<f64> {
        let mut sorted = self.pilot.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted
    }

    fn most_uneven(&self) -> Crossings {
        let sorted = self.sorted_pilot();
        let crossings = |level: f64| {
            let (mut up, mut down) = (0, 0);
            for (&before, &after) in self.before.iter().zip(&self.after) {
                up += usize::from((before <= level) & (level < after));
                down += usize::from((after <= level) & (level < before));
            }
            Crossings { level, up, down }
        };
        let levels = QUANTILES.map(|p| sorted[(p * (sorted.len() - 1) as f64) as usize]);
        levels.into_iter().map(crossings).fold(crossings(sorted[0].next_down()), |worst, next| {
            if next.surprise() > worst.surprise() { next } else { worst }
        })
    }

    /// The share of the pilot below each value, with ties counted half.
    fn ranks(&self) -> Self {
        let sorted = self.sorted_pilot();
        let rank = |value: &f64| {
            let below = sorted.partition_point(|x| x < value);
            (below + sorted.partition_point(|x| x <= value)) as f64 / (2 * sorted.len()) as f64
        };
        let [pilot, before, after] =
            [&self.pilot, &self.before, &self.after].map(|x| x.iter().map(rank).collect());
        Self { name: format!("rank({})", self.name), pilot, before, after }
    }

    /// A sum or difference, whose distribution shows how two quantities depend on each other.
    fn blend(&self, sign: f64, other: &Self) -> Self {
        let blend = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a + sign * b).collect();
        Self {
            name: format!("{} {} {}", self.name, if sign > 0.0 { '+' } else { '-' }, other.name),
            pilot: blend(&self.pilot, &other.pilot),
            before: blend(&self.before, &other.before),
            after: blend(&self.after, &other.after),
        }
    }
}
