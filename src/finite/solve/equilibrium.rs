//! Equilibria: the closed classes first, then a system for each.

use super::elimination::{Masses, eliminate_equilibrium};
use super::iteration::{EquilibriumIteration, MassEstimate, guessed};
use super::itinerary::{Engine, Itinerary};
use super::plan::SolveJob;
use super::problem::{Accuracy, SolveWatch, System, Work};
use crate::error::{Error, Result};
use crate::finite::graph::Classes;
use crate::finite::model::{Guarantee, Method, Probabilities, Solution, Subchain, Weights};
use crate::linalg::scalar::Scalar;
use crate::linalg::wide::Wide;
use crate::support::monitor::Stop;

/// The probabilities of a class's members.
pub(crate) struct ClassEquilibrium {
    pub masses: Masses,
    pub guarantee: Guarantee,
    pub method: Method,
}

impl ClassEquilibrium {
    /// The distribution over all the states of the chain that has this `class`.
    pub fn spread(self, class: Subchain<'_>) -> Probabilities {
        Probabilities::trusted(class.spread(self.masses.into_plain(), 0.0))
            .with_guarantee(self.guarantee)
    }
}

/// How many closed classes a caller can take.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Expect {
    One,
    /// As many as leave room for n numbers each.
    AVectorEach,
    Any,
}

/// The equilibrium of a chain that has only one.
pub(crate) fn only_equilibrium(
    weights: Weights<'_>,
    accuracy: Accuracy,
    watch: &SolveWatch<'_>,
) -> Result<Solution> {
    let mut only = None;
    for_each_equilibrium(weights, Expect::One, accuracy, watch, &mut |class, found| {
        let (method, steps) = (found.method, watch.steps());
        only = Some(Solution { probabilities: found.spread(class), method, steps });
    })?;
    Ok(only.expect("a finite chain has a closed class"))
}

/// Each node's probability within its closed class, right entry by entry, or zero if it has none.
pub(crate) fn exact_equilibria(
    weights: Weights<'_>,
    expect: Expect,
    watch: &SolveWatch<'_>,
) -> Result<Vec<Wide>> {
    let mut all = vec![Wide::ZERO; weights.nodes()];
    for_each_equilibrium(weights, expect, Accuracy::ENTRYWISE, watch, &mut |class, found| {
        let masses = found.masses.into_wide().into_iter().enumerate();
        masses.for_each(|(member, mass)| all[class.node(member)] = mass);
    })?;
    Ok(all)
}

/// Visits each closed class with its equilibrium.
pub(crate) fn for_each_equilibrium(
    weights: Weights<'_>,
    expect: Expect,
    accuracy: Accuracy,
    watch: &SolveWatch<'_>,
    visit: &mut dyn FnMut(Subchain<'_>, ClassEquilibrium),
) -> Result<()> {
    // Most chains are irreducible, and showing that is cheaper than finding classes.
    let whole = weights.whole();
    if let Some(itinerary) = Itinerary::if_irreducible(whole, watch) {
        return solve(whole, itinerary, accuracy, watch).map(|found| visit(whole, found));
    }
    let Classes::Several(partition) = Classes::of(weights) else {
        unreachable!("a matrix gives the same rows each time");
    };
    let closed: Vec<Subchain> = partition.closed_classes(weights).collect();
    if expect == Expect::One && closed.len() > 1 {
        let states =
            |class: &Subchain| (0..class.states()).map(|member| class.node(member)).collect();
        return Err(Error::SeveralEquilibria { classes: closed.iter().map(states).collect() });
    } else if expect == Expect::AVectorEach {
        let bytes = 8.0 * closed.len() as f64 * weights.states as f64;
        watch.allow("a vector for each closed class", bytes)?;
    }
    (closed.into_iter()).try_for_each(|class| {
        class_equilibrium(class, accuracy, watch).map(|found| visit(class, found))
    })
}

pub(crate) fn class_equilibrium(
    class: Subchain<'_>,
    accuracy: Accuracy,
    watch: &SolveWatch<'_>,
) -> Result<ClassEquilibrium> {
    solve(class, Itinerary::of_class(class, watch), accuracy, watch)
}

fn solve(
    chain: Subchain<'_>,
    mut itinerary: Itinerary,
    accuracy: Accuracy,
    watch: &SolveWatch<'_>,
) -> Result<ClassEquilibrium> {
    let in_own_order = || EquilibriumIteration::new(chain, 0..chain.len(), accuracy, watch);
    let iterated = |estimate: &MassEstimate, is_certified| {
        let (masses, guarantee) = in_own_order().outcome(estimate, is_certified);
        ClassEquilibrium { masses: Masses::Plain(masses), guarantee, method: Method::Iteration }
    };
    // The best masses so far, which each iteration takes over from the last.
    let mut estimate = watch.solver.guess.and_then(|guess| guessed(chain, guess));
    let mut has_iterated = false;
    let outcome =
        itinerary.follow(System::equilibrium(chain), SolveJob::Equilibrium, watch, |engine| {
            let certified = match engine {
                Engine::Elimination(plan) => {
                    let masses = eliminate_equilibrium(chain, plan.as_ref(), watch)?;
                    let (guarantee, method) = (Guarantee::Entrywise, Method::Elimination);
                    return Ok(Some(ClassEquilibrium { masses, guarantee, method }));
                }
                Engine::Steps { patience } => {
                    in_own_order().by_steps(chain, patience, &mut estimate)
                }
                Engine::Multilevel(order, moves) => {
                    let members = order.members.iter().map(|&member| member as usize);
                    let mut arranged = estimate.take().map(|old| old.reordered(&order.members));
                    let iteration = EquilibriumIteration::new(chain, members, accuracy, watch);
                    let certified = iteration.by_levels(moves, &mut arranged);
                    estimate = arranged.map(|new| new.reordered(&order.places));
                    certified
                }
            };
            has_iterated |= !matches!(certified, Err(Error::TooLarge { .. }));
            Ok(certified?.then_some(()).and(estimate.as_ref()).map(|proved| iterated(proved, true)))
        });
    let reason = match &outcome {
        Err(Error::Unsolved { reason, .. }) => *reason,
        Err(Error::TooLarge { .. }) if has_iterated => Stop::Stalled,
        _ => return outcome,
    };
    // Other work solves chains of its own making, whose states would mean nothing to the caller.
    Err(match estimate.filter(|_| has_iterated && watch.work == Work::Stationary) {
        Some(best) => watch.unsolved_with(reason, iterated(&best, false).spread(chain)),
        None => watch.unsolved(reason),
    })
}
