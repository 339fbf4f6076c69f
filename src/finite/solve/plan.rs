//! The choice of method, as a pure function of some facts and the caller's options.
//!
//! Elimination comes first where it is cheap, since it gets every entry right. Otherwise steps of
//! the chain itself are tried if it may mix fast, then multilevel aggregation, and then elimination
//! after all, if that fits. The constants were chosen by hand, from timings on one machine.

use crate::finite::model::{Method, Solver};

/// A dense chain of this many states is eliminated in a few milliseconds.
pub(super) const CHEAP_DENSE: usize = 1000;

/// Dense elimination takes as long as a step for every 60 states, and 20 tenfold gains are needed.
const STATES_A_PATIENT_STEP: usize = 60 * 20;

/// The steps that may go to each tenfold gain when there is a stronger method to turn to.
const PATIENCE: usize = 40;

/// The same for passage, whose residual stays level until the way out has been found.
pub(super) const PASSAGE_PATIENCE: usize = 120;

/// Up to this many watched states, a solve for each costs less than eliminating all the others.
const FEW_WATCHED: usize = 32;

/// The most entries in the table of those solves: a gigabyte.
const MOST_CHANCES: usize = 1 << 26;

/// Up to this many nodes, elimination finds PageRank as quickly as iteration, and exactly.
const FEW_PAGES: usize = 40;

/// What is to be done, and what is known about it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SolveJob {
    Equilibrium(ClassFacts),
    /// A substochastic system, and whether it is to be solved for one column of positive values.
    Passage(ClassFacts, bool),
    /// The factors themselves, for many solves or for the inverse's diagonal.
    Factors(ClassFacts, Budget),
    Censoring {
        watched: usize,
        nodes: usize,
        is_dense: bool,
    },
    PageRank {
        nodes: usize,
        can_damping_prove: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ClassFacts {
    pub profile: Profile,
    pub states: usize,
    /// Whether the matrix is computed, and too large to store unless it must be.
    pub is_matrix_free: bool,
    /// Whether there is room for it as one dense front.
    pub front_fits: bool,
    /// Whether it is large and dense, and looks as if it mixes in a few steps.
    pub rows_overlap: bool,
}

/// What a look at a class's structure has shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Profile {
    /// Dense or small: one front.
    Full,
    /// Wide, with all states a few steps apart.
    SmallDiameter,
    /// Not copied, because it is matrix-free or there is no room. Its states are `depth` steps apart.
    Uncopied { depth: usize },
    /// Worth copying in an order with locality.
    Local,
}

/// How much a sparse elimination may cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Budget {
    /// No more than an iteration.
    Cheap,
    /// About a minute.
    Bounded,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Route {
    /// Steps of the chain itself, of which this many may go to each tenfold gain.
    Steps(usize),
    Multilevel,
    /// Cuts the way to a rare exit into cycles from a likely state.
    Regeneration,
    OneFront,
    Multifrontal(Budget),
    /// Other jobs, each with a plan of its own: for censoring a passage to each watched state, and
    /// for PageRank the visits between two teleports.
    Reduction,
    /// PageRank's own iteration.
    Surfer,
}

/// The routes to try in turn. There are none if the options rule out all that could do the job.
pub(crate) fn plan(job: SolveJob, solver: &Solver<'_>) -> Vec<Route> {
    let may_eliminate = solver.allows(Method::Elimination);
    // Only an equilibrium's iteration can prove every entry.
    let may_iterate = solver.allows(Method::Iteration)
        && (!solver.entrywise || matches!(job, SolveJob::Equilibrium(_)));
    let elimination = |is_full: bool, budget| {
        may_eliminate.then_some(if is_full { Route::OneFront } else { Route::Multifrontal(budget) })
    };
    let (class, patience) = match job {
        SolveJob::Equilibrium(ClassFacts { states: 1, .. }) => {
            return vec![Route::OneFront];
        }
        SolveJob::Equilibrium(class) => (class, equilibrium_patience(class, may_eliminate)),
        SolveJob::Passage(class, is_one_column) => {
            (class, passage_patience(class, is_one_column, may_eliminate))
        }
        SolveJob::Factors(class, budget) => {
            return Vec::from_iter(elimination(class.profile == Profile::Full, budget));
        }
        SolveJob::Censoring { watched, nodes, is_dense } => {
            let is_few = watched <= FEW_WATCHED && watched * nodes <= MOST_CHANCES;
            let solves = (is_few || !may_eliminate).then_some(Route::Reduction);
            return solves.into_iter().chain(elimination(is_dense, Budget::Any)).collect();
        }
        SolveJob::PageRank { nodes, can_damping_prove } => {
            let surfs = may_iterate && can_damping_prove && (nodes > FEW_PAGES || !may_eliminate);
            return vec![if surfs { Route::Surfer } else { Route::Reduction }];
        }
    };
    let is_full = class.profile == Profile::Full;
    // Aggregation needs a copy, which a matrix-free chain gets only if elimination may follow.
    let aggregates = if may_eliminate { !is_full } else { !class.is_matrix_free };
    let routes = [
        patience.filter(|_| may_iterate).map(Route::Steps),
        elimination(false, Budget::Cheap).filter(|_| may_iterate && !is_full),
        (may_iterate && aggregates).then_some(Route::Multilevel),
        (may_iterate && aggregates && matches!(job, SolveJob::Passage(..)))
            .then_some(Route::Regeneration),
        elimination(is_full, Budget::Any),
    ];
    routes.into_iter().flatten().collect()
}

/// `None` if steps of the chain itself are not worth trying.
fn equilibrium_patience(class: ClassFacts, may_eliminate: bool) -> Option<usize> {
    match class.profile {
        Profile::Full if !(may_eliminate && class.front_fits) => Some(PATIENCE),
        Profile::Full => class.rows_overlap.then_some(2 + class.states / STATES_A_PATIENT_STEP),
        Profile::SmallDiameter if class.is_matrix_free => Some(5 * PATIENCE),
        Profile::SmallDiameter => Some(PATIENCE),
        Profile::Uncopied { depth } => Some(5 * PATIENCE + 4 * depth),
        Profile::Local => None,
    }
}

fn passage_patience(class: ClassFacts, is_one_column: bool, may_eliminate: bool) -> Option<usize> {
    // For more columns than one, the factors of a dense class are quicker.
    let class = ClassFacts { rows_overlap: class.rows_overlap && is_one_column, ..class };
    let patience = equilibrium_patience(class, may_eliminate)?;
    let is_last_chance = if class.is_matrix_free {
        !may_eliminate
    } else {
        matches!(class.profile, Profile::Uncopied { .. })
    };
    Some(if is_last_chance { patience.max(PASSAGE_PATIENCE) } else { PASSAGE_PATIENCE })
}

#[cfg(test)]
mod tests {
    use super::Budget::{Any, Bounded, Cheap};
    use super::Route::{
        Multifrontal, Multilevel, OneFront, Reduction, Regeneration, Steps, Surfer,
    };
    use super::SolveJob::{Equilibrium, Factors, Passage};
    use super::*;

    #[test]
    fn each_job_has_these_routes() {
        let hard = ClassFacts {
            profile: Profile::Full,
            states: 3600,
            is_matrix_free: false,
            front_fits: true,
            rows_overlap: false,
        };
        let lone = ClassFacts { states: 1, ..hard };
        let easy = ClassFacts { rows_overlap: true, ..hard };
        let huge = ClassFacts { front_fits: false, ..hard };
        let grid = ClassFacts { profile: Profile::Local, ..hard };
        let web = ClassFacts { profile: Profile::SmallDiameter, ..hard };
        let rule =
            ClassFacts { profile: Profile::Uncopied { depth: 50 }, is_matrix_free: true, ..hard };
        let censor = |watched| SolveJob::Censoring { watched, nodes: 1000, is_dense: false };
        let rank = |nodes, can_damping_prove| SolveJob::PageRank { nodes, can_damping_prove };
        let (cheap, any) = (Multifrontal(Cheap), Multifrontal(Any));

        // By default, by iteration alone, and by elimination alone.
        #[rustfmt::skip]
        let table: [(SolveJob, [&[Route]; 3]); 19] = [
            (Equilibrium(lone), [&[OneFront], &[OneFront], &[OneFront]]),
            (Equilibrium(hard), [&[OneFront], &[Steps(40), Multilevel], &[OneFront]]),
            (Equilibrium(easy), [&[Steps(5), OneFront], &[Steps(40), Multilevel], &[OneFront]]),
            (Equilibrium(huge), [&[Steps(40), OneFront], &[Steps(40), Multilevel], &[OneFront]]),
            (Equilibrium(grid), [&[cheap, Multilevel, any], &[Multilevel], &[any]]),
            (Equilibrium(web), [&[Steps(40), cheap, Multilevel, any], &[Steps(40), Multilevel], &[any]]),
            (Equilibrium(rule), [&[Steps(400), cheap, Multilevel, any], &[Steps(400)], &[any]]),
            (Passage(easy, true), [&[Steps(120), OneFront], &[Steps(120), Multilevel, Regeneration], &[OneFront]]),
            (Passage(easy, false), [&[OneFront], &[Steps(120), Multilevel, Regeneration], &[OneFront]]),
            (Passage(huge, false), [&[Steps(120), OneFront], &[Steps(120), Multilevel, Regeneration], &[OneFront]]),
            (Passage(grid, true), [&[cheap, Multilevel, Regeneration, any], &[Multilevel, Regeneration], &[any]]),
            (Passage(rule, true), [&[Steps(120), cheap, Multilevel, Regeneration, any], &[Steps(400)], &[any]]),
            (Factors(easy, Cheap), [&[OneFront], &[], &[OneFront]]),
            (Factors(web, Bounded), [&[Multifrontal(Bounded)], &[], &[Multifrontal(Bounded)]]),
            (censor(32), [&[Reduction, any], &[Reduction], &[Reduction, any]]),
            (censor(33), [&[any], &[Reduction], &[any]]),
            (rank(40, true), [&[Reduction], &[Surfer], &[Reduction]]),
            (rank(41, true), [&[Surfer], &[Surfer], &[Reduction]]),
            (rank(41, false), [&[Reduction], &[Reduction], &[Reduction]]),
        ];
        for (job, [usual, iterated, eliminated]) in table {
            assert_eq!(plan(job, &Solver::new()), usual, "{job:?}");
            assert_eq!(plan(job, &Solver::new().method(Method::Iteration)), iterated, "{job:?}");
            assert_eq!(
                plan(job, &Solver::new().method(Method::Elimination)),
                eliminated,
                "{job:?}"
            );
            let entrywise = if matches!(job, Passage(..) | SolveJob::PageRank { .. }) {
                eliminated
            } else {
                usual
            };
            assert_eq!(plan(job, &Solver::new().entrywise()), entrywise, "{job:?}");
        }
    }
}
