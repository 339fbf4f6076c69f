//! The public search for modes.

use std::f64::consts::TAU;
use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, aview1};

use super::laplace::Peak;
use super::objective::{Objective, axis, moved};
use crate::error::{Error, Result};
use crate::linalg::vector::{add_scaled, dot};
use crate::samplers::core::{ChainRng, Report, check_coordinates};
use crate::support::{memory, sort};
use crate::target::{
    Constraints, DensityError, Fallible, GradientDensity, TargetDensity, Unconstrained,
};

/// The most times that a climb starts again on better axes, and the most steps of each climb. Chosen
/// by hand.
const EFFORT: (usize, usize) = (20, 1_000);

/// Two tops are one if they are closer than this, in standard deviations. Each is within 0.001.
const SAME_TOP: f64 = 0.1;

/// How many matrices of d × d numbers are held at most while one mode is measured.
const MATRICES: f64 = 14.0;

type Reading = Result<f64, DensityError>;

/// Finds modes of a density (MAP estimates), each with its Laplace approximation.
///
/// It climbs by L-BFGS, measures the Hessian by finite differences, and repeats both in the
/// coordinates which that whitens. So it needs no scales, and the units of the coordinates do not
/// matter. See the [guide](super) for constraints and for many starts.
///
/// # Example
///
/// ```
/// use ergodic::prelude::*;
///
/// let gamma = |x: &[f64]| 8.0 * x[0].ln() - 2.0 * x[0];
/// let mode = ModeSearch::new(gamma).find(vec![1.0])?;
/// assert!((mode.point[0] - 4.0).abs() < 1e-3);
/// assert!((mode.covariance[[0, 0]] - 2.0).abs() < 1e-2);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[doc(alias(
    "MAP",
    "optimize",
    "optimise",
    "maximum likelihood",
    "Laplace",
    "L-BFGS",
    "find_MAP",
    "maximize",
    "minimize",
    "posterior mode"
))]
#[derive(Clone)]
pub struct ModeSearch<T> {
    target: T,
    evaluate: fn(&T, &[f64], &mut [f64]) -> Reading,
    has_gradient: bool,
    constraints: Option<Arc<Constraints>>,
    includes_jacobian: bool,
}

/// A local maximum of a density, and the normal that has its curvature there.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mode {
    /// Where it is, in natural units.
    pub point: Vec<f64>,
    /// The caller's log density there, with no Jacobian.
    pub log_density: f64,
    /// The inverse of minus the Hessian of the log density, in natural units. Under constraints it
    /// is carried over from the free coordinates by the delta method, so a simplex makes it singular.
    pub covariance: Array2<f64>,
    /// The Laplace estimate of the logarithm of the density's integral over this mode.
    pub log_evidence: f64,
}

impl<T: TargetDensity<[f64]>> ModeSearch<T> {
    /// A search that takes its gradients by finite differences.
    ///
    /// A step of a climb costs about d + 2 evaluations, and each of a few Hessians about d².
    pub fn new(target: T) -> Self {
        Self::reading(target, |target, point, _| target.try_log_density(point), false)
    }
}

impl<T: GradientDensity> ModeSearch<T> {
    /// A search that follows the density's own gradient.
    ///
    /// A step of a climb costs about one evaluation, and each of a few Hessians about 2d.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// # let normal: fn(&[f64], &mut [f64]) -> f64 = |x, gradient| {
    /// #     gradient[0] = -x[0];
    /// #     -0.5 * x[0] * x[0]
    /// # };
    /// let mode = ModeSearch::with_gradient(normal).find(vec![3.0])?;
    /// assert!(mode.point[0].abs() < 1e-3);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn with_gradient(target: T) -> Self {
        Self::reading(target, T::try_log_density_and_gradient, true)
    }
}

impl<T> ModeSearch<T> {
    fn reading(
        target: T,
        evaluate: fn(&T, &[f64], &mut [f64]) -> Reading,
        has_gradient: bool,
    ) -> Self {
        Self { target, evaluate, has_gradient, constraints: None, includes_jacobian: false }
    }

    /// Keeps the search within `constraints`. The density, the starts and the results are all in
    /// natural units. Leave an angle free: a periodic constraint gives [`Error::Mismatch`].
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// let gamma = |x: &[f64]| 2.0 * x[0].ln() - x[0];
    /// # let gamma: fn(&[f64]) -> f64 = gamma;
    /// let search = ModeSearch::new(gamma).constraints(Constraints::new().positive(1));
    /// assert!((search.find(vec![1.0])?.point[0] - 2.0).abs() < 1e-2);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[doc(alias("bounds"))]
    pub fn constraints(self, constraints: Constraints) -> Self {
        Self { constraints: Some(Arc::new(constraints)), ..self }
    }

    /// Whether to add the log Jacobian of the constraints, and so find the mode of the free
    /// coordinates' density. By default it is left out, which finds that of the density as written.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// let gamma = |x: &[f64]| 2.0 * x[0].ln() - x[0];
    /// # let gamma: fn(&[f64]) -> f64 = gamma;
    /// let search = ModeSearch::new(gamma).constraints(Constraints::new().positive(1)).jacobian(true);
    /// assert!((search.find(vec![1.0])?.point[0] - 3.0).abs() < 1e-2); // the mode of ln x is ln 3
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn jacobian(self, includes_jacobian: bool) -> Self {
        Self { includes_jacobian, ..self }
    }

    /// The mode that a climb from `start` reaches. It takes O(d³) time and O(d²) memory.
    ///
    /// Away from the start, a density that fails or is not finite counts as zero.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// # let normal: fn(&[f64]) -> f64 = |x| -0.5 * x[0] * x[0];
    /// let mode = ModeSearch::new(normal).find(vec![3.0])?;
    /// assert!((mode.covariance[[0, 0]] - 1.0).abs() < 1e-2);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoMode`] if the climb ends at no smooth top. [`Error::InvalidStart`] or
    /// [`Error::DensityFailed`] if the density is unusable at the start, [`Error::InvalidValue`] if
    /// the start or the gradient there is, and an error if the covariance would not fit in memory.
    pub fn find(&self, start: Vec<f64>) -> Result<Mode> {
        Ok(self.find_all([start])?.swap_remove(0))
    }

    /// The different modes that climbs from `starts` reach, the one of most evidence first.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// let wells: fn(&[f64]) -> f64 = |x| -(x[0] * x[0] - 4.0).powi(2);
    /// let modes = ModeSearch::new(wells).find_all([vec![-3.0], vec![1.0], vec![3.0]])?;
    /// assert_eq!(modes.len(), 2);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`find`](Self::find), with the start's number as the chain's. But
    /// [`Error::NoMode`] comes only if no start reaches a mode, and [`Error::Empty`] if there is none.
    #[doc(alias("multistart"))]
    pub fn find_all(&self, starts: impl IntoIterator<Item = Vec<f64>>) -> Result<Vec<Mode>> {
        let (mut peaks, mut failure, mut length) = (Vec::<Peak>::new(), None, None);
        for (number, start) in starts.into_iter().enumerate() {
            Error::check_length("a start", *length.get_or_insert(start.len()), start.len())?;
            let held = MATRICES + 4.0 * peaks.len() as f64;
            memory::check("the Laplace approximation", 8.0 * held * (start.len() as f64).powi(2))?;
            let report = &mut Report { chain: number, ..Report::default() };
            let start = self.admit(start, report)?;
            let density = &|free: &[f64], gradient: &mut [f64]| self.objective(free, gradient);
            let objective = &mut Objective { density, has_gradient: self.has_gradient, report };
            match Peak::find(objective, start, None, EFFORT)? {
                Ok(peak) if peaks.iter().any(|known| is_same(known, &peak)) => {}
                Ok(peak) => peaks.push(peak),
                Err((flaw, end)) => {
                    failure.get_or_insert(Error::NoMode { flaw, point: self.natural(&end).0 });
                }
            }
        }
        if peaks.is_empty() {
            return Err(failure.unwrap_or(Error::Empty { what: "the list of starts" }));
        }
        let mut modes: Vec<Mode> = peaks.iter().map(|peak| self.mode(peak)).collect();
        sort::by(&mut modes, |a, b| b.log_evidence.total_cmp(&a.log_evidence));
        Ok(modes)
    }

    /// Checks a start, and returns its free coordinates.
    fn admit(&self, start: Vec<f64>, report: &mut Report) -> Result<Vec<f64>> {
        let mut free = start.clone();
        match &self.constraints {
            Some(constraints) => {
                constraints.check(&start, report.chain)?;
                free.resize(constraints.free_length(), 0.0);
                constraints.unconstrain(&start, &mut free);
                // Only an angle has an auxiliary variable, which has no mode of the caller's.
                let mut lifted = free.clone();
                constraints.lift(&start, &mut lifted, &mut ChainRng::new(0));
                if lifted != free {
                    return Err(Error::Mismatch {
                        what: "an angle in a search for modes",
                        expected: "a free coordinate".to_owned(),
                        found: "periodic".to_owned(),
                    });
                }
            }
            None => check_coordinates(&start, report.chain)?,
        }
        report.evaluate_start_with_gradient(&self.as_written(), &start, &mut start.clone())?;
        Ok(free)
    }

    /// The caller's density. If it has no gradient, that is left at zero.
    fn as_written(&self) -> impl GradientDensity {
        Fallible(|point: &[f64], gradient: &mut [f64]| {
            (self.evaluate)(&self.target, point, gradient)
        })
    }

    /// What is maximised, at a point in free coordinates. It is NaN where the density fails.
    fn objective(&self, free: &[f64], gradient: &mut [f64]) -> f64 {
        let Some(constraints) = &self.constraints else {
            return self.as_written().log_density_and_gradient(free, gradient);
        };
        let [mut pulled, mut of_jacobian] = [(); 2].map(|()| vec![0.0; free.len()]);
        let whole =
            Unconstrained { constraints: Arc::clone(constraints), density: self.as_written() };
        let mut level = whole.log_density_and_gradient(free, &mut pulled);
        if !self.includes_jacobian {
            let density = |_: &[f64], _: &mut [f64]| 0.0;
            let jacobian = Unconstrained { constraints: whole.constraints, density };
            level -= jacobian.log_density_and_gradient(free, &mut of_jacobian);
            add_scaled(&mut pulled, -1.0, &of_jacobian);
        }
        gradient.iter_mut().zip(pulled).for_each(|(slope, pulled)| *slope = pulled);
        level
    }

    /// The point that `free` stands for, and the log Jacobian.
    fn natural(&self, free: &[f64]) -> (Vec<f64>, f64) {
        let Some(constraints) = &self.constraints else { return (free.to_vec(), 0.0) };
        let mut natural = vec![0.0; constraints.natural_length()];
        let log_jacobian = constraints.constrain(free, &mut natural);
        (natural, log_jacobian)
    }

    fn mode(&self, Peak { point: free, level, metric }: &Peak) -> Mode {
        /// The step of the differences that give the delta method its derivatives.
        const STEP: f64 = 1e-3;

        let (point, log_jacobian) = self.natural(free);
        let mut axes = Array2::zeros((free.len(), point.len()));
        for (index, mut row) in axes.outer_iter_mut().enumerate() {
            let axis = axis(metric, free.len(), index);
            if self.constraints.is_some() {
                let [ahead, behind] =
                    [STEP, -STEP].map(|by| self.natural(&moved(free, by, &axis)).0);
                row.assign(&((&aview1(&ahead) - &aview1(&behind)) / (2.0 * STEP)));
            } else {
                row.assign(&aview1(&axis));
            }
        }
        let log_density = level - if self.includes_jacobian { log_jacobian } else { 0.0 };
        let log_volume = metric.log_volume() + 0.5 * free.len() as f64 * TAU.ln();
        let log_evidence = log_density + log_jacobian + log_volume;
        Mode { point, log_density, covariance: axes.t().dot(&axes), log_evidence }
    }
}

fn is_same(known: &Peak, other: &Peak) -> bool {
    let mut gap = moved(&other.point, -1.0, &known.point);
    known.metric.whiten(&mut gap);
    dot(&gap, &gap).sqrt() < SAME_TOP
}

impl<T> fmt::Debug for ModeSearch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ModeSearch");
        fields.field("constraints", &self.constraints).finish_non_exhaustive()
    }
}
