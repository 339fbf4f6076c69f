//! Cubic Hermite splines of rows of numbers.

/// A curve with a continuous slope through a row of numbers at each knot, and straight beyond the
/// ends. Its error is local, so it stays small beside a function that decays exponentially.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Spline {
    knots: Vec<f64>,
    values: Vec<Vec<f64>>,
    slopes: Vec<Vec<f64>>,
}

impl Spline {
    /// Needs two or more `knots`, in rising order.
    pub fn with_slopes(knots: Vec<f64>, values: Vec<Vec<f64>>, slopes: Vec<Vec<f64>>) -> Self {
        Self { knots, values, slopes }
    }

    /// Takes each slope from the parabola through the three nearest knots, so a quadratic is exact.
    pub fn through(knots: Vec<f64>, values: Vec<Vec<f64>>) -> Self {
        let slope = |at: usize| {
            let first = at.saturating_sub(1).min(knots.len().saturating_sub(3));
            let others = (first..knots.len().min(first + 3)).filter(|&other| other != at);
            let mut slope = vec![0.0; values[at].len()];
            for other in others.clone() {
                let third = others.clone().find(|&third| third != other).map(|third| knots[third]);
                let weight = third
                    .map_or(1.0, |third| (knots[at] - third) / (knots[other] - third))
                    / (knots[other] - knots[at]);
                for ((slope, there), here) in slope.iter_mut().zip(&values[other]).zip(&values[at])
                {
                    *slope += weight * (there - here);
                }
            }
            slope
        };
        let slopes = (0..knots.len()).map(slope).collect();
        Self { knots, values, slopes }
    }

    pub fn knots(&self) -> &[f64] {
        &self.knots
    }

    pub fn values(&self) -> &[Vec<f64>] {
        &self.values
    }

    /// Finds `at` among the knots, for reading the rows there.
    #[inline(always)]
    pub fn locate(&self, at: f64) -> SplinePlace<'_> {
        let right = self.knots.partition_point(|&knot| knot <= at).clamp(1, self.knots.len() - 1);
        let (start, length) = (self.knots[right - 1], self.knots[right] - self.knots[right - 1]);
        SplinePlace { spline: self, right, length, share: (at - start) / length }
    }
}

/// A place on a [`Spline`].
pub(crate) struct SplinePlace<'a> {
    spline: &'a Spline,
    right: usize,
    length: f64,
    /// How far it is along the interval that ends at knot `right`: outside 0 to 1 beyond the ends.
    share: f64,
}

impl SplinePlace<'_> {
    /// Writes the derivative of this `ORDER`: 0, 1 or 2.
    #[inline(always)]
    pub fn read<const ORDER: usize>(&self, row: &mut [f64]) {
        let (h, t) = (self.length, self.share.clamp(0.0, 1.0));
        let (u, beyond) = (1.0 - t, self.share - t);
        // The weights of the left value, of the rise, and of the two slopes.
        let [w0, w1, w2, w3] = match ORDER {
            0 => {
                let (before, after) = (beyond.min(0.0), beyond.max(0.0));
                [1.0, t * t * (1.0 + 2.0 * u), h * (t * u * u + before), h * (after - t * t * u)]
            }
            1 => [0.0, 6.0 * t * u / h, u * (u - 2.0 * t), t * (t - 2.0 * u)],
            _ if beyond != 0.0 => [0.0; 4],
            _ => [0.0, 6.0 * (u - t) / (h * h), (2.0 * t - 4.0 * u) / h, (4.0 * t - 2.0 * u) / h],
        };
        let Spline { values, slopes, .. } = self.spline;
        let values = values[self.right - 1].iter().zip(&values[self.right]);
        let slopes = slopes[self.right - 1].iter().zip(&slopes[self.right]);
        for (slot, ((a, b), (da, db))) in row.iter_mut().zip(values.zip(slopes)) {
            *slot = w0 * a + (w1 * (b - a) + w2 * da + w3 * db);
        }
    }

    /// The same of a spline of single numbers.
    #[inline(always)]
    pub fn scalar<const ORDER: usize>(&self) -> f64 {
        let mut row = [0.0];
        self.read::<ORDER>(&mut row);
        row[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quadratic_is_exact_inside_and_straight_outside() {
        let (knots, parabola) = (vec![-3.0, -1.0, -0.5, 2.0, 7.0], |x: f64| x * x - x);
        let spline =
            Spline::through(knots.clone(), knots.iter().map(|&x| vec![parabola(x)]).collect());
        let read = |x: f64| {
            let place = spline.locate(x);
            [place.scalar::<0>(), place.scalar::<1>(), place.scalar::<2>()]
        };
        for x in [-3.0, -2.0, -0.7, 0.0, 1.9, 6.5] {
            let errors = read(x).into_iter().zip([parabola(x), 2.0 * x - 1.0, 2.0]);
            assert!(errors.into_iter().all(|(found, exact)| (found - exact).abs() < 1e-13), "{x}");
        }
        for (x, exact) in [(9.0, [68.0, 13.0, 0.0]), (-4.0, [19.0, -7.0, 0.0])] {
            assert!(read(x).iter().zip(exact).all(|(found, exact)| (found - exact).abs() < 1e-13));
        }
    }
}
