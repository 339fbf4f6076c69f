//! Compares formulas with the values and slopes of `tests/fixtures/model/reference.py`.

use std::collections::BTreeMap;

use ergodic::model::*;
use ergodic::prelude::*;

/// Copies of each row, which are enough for its batches to be run in SIMD.
const BATCH: usize = 8;

struct Row {
    arguments: Vec<f64>,
    value: f64,
    /// NaN for an argument that must be a constant.
    slopes: Vec<f64>,
}

impl Row {
    /// The arguments, as `variables` where they have a slope and their place is at least `first`.
    fn reals(&self, variables: &[Real], first: usize) -> Vec<Real> {
        let is_constant = |place: usize| place < first || self.slopes[place].is_nan();
        let real = |(place, x): (usize, &f64)| {
            if is_constant(place) { x.into() } else { variables[place] }
        };
        self.arguments.iter().enumerate().map(real).collect()
    }

    /// What is wrong with a `value`, which may be off by 1e-12 of `size`, and with the slopes from
    /// the `first`. Each may be off by 1e-9 of itself, or what moves the value by its own allowance.
    fn fault(&self, size: f64, value: f64, slopes: &[f64], first: usize) -> Option<String> {
        let is_near = |found: f64, expected: f64, allowed: f64| {
            found == expected || expected.is_finite() && (found - expected).abs() <= allowed
        };
        if !is_near(value, self.value, 1e-12 * size) {
            return Some(format!("{value:e} for {:e}", self.value));
        }
        (first..slopes.len()).find_map(|place| {
            let (found, expected, x) = (slopes[place], self.slopes[place], self.arguments[place]);
            let unit = if x == 0.0 { 1.0 } else { x.abs() };
            let allowed = 1e-9 * expected.abs() + 1e-12 * size / unit;
            let is_right = expected.is_nan() || is_near(found, expected, allowed);
            (!is_right).then(|| format!("slope {place} is {found:e} for {expected:e}"))
        })
    }
}

/// The size against which the log of a probability is judged. Near 0 it is minus the probability of
/// the complement, whose own logarithm is what is held to the bound.
pub fn of_log_probability(value: f64) -> f64 {
    if value == 0.0 { 0.0 } else { value.abs() * (-value.abs().ln()).max(1.0) }
}

/// Checks each line of a `fixture` with constants, as single nodes and as a row of a batch. The first
/// argument is tried both as data and as a variable.
pub fn check(
    fixture: &str,
    formula: fn(&str, &[Real]) -> Real,
    size: fn(&str, &[f64], f64) -> f64,
) {
    let mut tables = BTreeMap::<&str, Vec<Row>>::new();
    for line in fixture.lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let (arguments, answers) = numbers.split_once(" : ").unwrap();
        let [arguments, mut slopes] = [arguments, answers]
            .map(|part| part.split(' ').map(|x| x.parse().unwrap()).collect::<Vec<f64>>());
        tables.entry(name).or_default().push(Row { arguments, value: slopes.remove(0), slopes });
    }
    assert!(tables.len() > 40, "the fixture is cut short");

    let mut faults = BTreeMap::new();
    for ((name, rows), first) in tables.iter().flat_map(|table| [(table, 0), (table, 1)]) {
        let width = rows[0].arguments.len();
        // The last coordinate selects one row of the batch.
        let many = Vec::from_iter((0..BATCH).flat_map(|_| rows));
        let mut point =
            Vec::from_iter(many.iter().flat_map(|row| row.arguments.clone()).chain([0.0]));
        let last = point.len() - 1;
        let batch = Traced::new(point.len(), |x| {
            let term = |(index, row): (usize, &&Row)| {
                let value = formula(name, &row.reals(&x[index * width..], first));
                select((x[last] - index as f64).abs().lt(0.5), value, 0.0)
            };
            many.iter().enumerate().map(term).sum()
        });
        let batch = batch.unwrap();
        for (index, row) in rows.iter().enumerate() {
            let size = size(name, &row.arguments, row.value);
            let mut judge = |how, value, slopes: &[f64]| {
                let fault =
                    row.fault(size, value, slopes, first).map(|fault| format!("{how}: {fault}"));
                faults.extend(fault.map(|fault| (format!("{name}{:?}", row.arguments), fault)));
            };
            judge("constants", formula(name, &row.reals(&[], width)).value().unwrap(), &[]);

            let mut slopes = vec![0.0; point.len()];
            let single = Traced::new(width, |x| formula(name, &row.reals(x, first))).unwrap();
            let value = single.log_density_and_gradient(&row.arguments, &mut slopes[..width]);
            judge("single nodes", value, &slopes[..width]);

            point[last] = index as f64;
            let value = batch.log_density_and_gradient(&point, &mut slopes);
            judge("a batch", value, &slopes[index * width..][..width]);
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
