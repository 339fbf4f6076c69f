//! The traits that users expect of the public types. These checks are made by the compiler.

use std::fmt::{Debug, Display};

use ergodic::draws::{Comparison, Loo, Moments, Tally, Verdict};
use ergodic::finite::fit::{Embedding, Interval, Posterior, RateCounts};
use ergodic::finite::named::{ByLabel, ByPair};
use ergodic::finite::{Solution, Structure};
use ergodic::io::{Reader, Transitions};
use ergodic::model::{Model, ModelSampler, Real, Traced};
use ergodic::prelude::*;
use ergodic::samplers::modes::Mode;
use ergodic::samplers::tempering::{Population, SmcProgress, Tempered};
use ergodic::samplers::{Coordinates, Estimate, WithGradient, WithoutGradient};
use ergodic::verify::Invariance;

macro_rules! implement {
    ($first:path $(| $other:path)*: $types:tt) => {
        const _: () = {
            const fn check<T: $first $(+ $other)*>() {}
            implement!(@each $types);
        };
    };
    (@each [$($kind:ty),* $(,)?]) => { $(check::<$kind>();)* };
}

type Density = fn(&[f64]) -> f64;
type Gradient = fn(&[f64], &mut [f64]) -> f64;

implement!(Clone | Debug | Send | Sync: [
    MarkovChain, ContinuousChain, PageRank, Named<String>, TransitionCounts, Posterior, Solver<'static>,
    Run, ChainRng, Invariance, Constraints, Auto<Density, WithoutGradient>, Auto<Gradient, WithGradient>,
    RandomWalkMH<Density>, Slice<Density>, Nuts<Gradient>, Hmc<Gradient>, ParallelTempering<Density>,
    Gibbs<Vec<f64>, Coordinates<Density>>, Constrained<Slice<Density>>, Tempered<Density>, ModeSearch<Density>,
    Real, Traced, ModelSampler, Histories<String>, RateCounts, Embedding, Reader,
]);

implement!(Debug | Send | Sync: [Model]);

implement!(Clone | Debug | Send | Sync | PartialEq: [
    Draws, Tally, Solution, Transitions, Weighted<f64>, Population, SmcProgress, VisitCounts, Mode,
    ergodic::draws::TailScan<f64>,
]);

implement!(Clone | Debug | Send | Sync | PartialEq | Display: [
    Probabilities, Guarantee, Guaranteed<Vec<f64>>, Structure, ByLabel<String>, ByPair<String>,
    Eigenvalue, Interval, Estimate, Summary, Moments, Verdict, Histogram, Loo, Comparison,
]);

implement!(std::error::Error | Send | Sync: [ergodic::Error]);
