//! Every question obeys the options of `using`, or says that it cannot.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use ergodic::finite::{Method, Progress, Stop};
use ergodic::{Error, Result, prelude::*};
use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::iteration::{coupled_expanders, tandem};
use super::{Edges, assert_entrywise, both_storages, l1_distance};

/// A question under some options, with its answer as numbers.
type Question<'a> = &'a dyn Fn(&Solver) -> Result<Vec<f64>>;

macro_rules! ask {
    ($visit:ident, $chain:expr; $($method:ident($($argument:expr),*) $(=> $numbers:expr)?),* $(,)?) => {
        $($visit(stringify!($method), &|solver| {
            let chain = $chain.using(solver);
            let answer = chain.$method($($argument),*);
            answer$(.map($numbers))?.map(|numbers| numbers.iter().copied().collect())
        });)*
    };
}

/// A lazy walk on 256 states, with random weights and enough moves to be stored densely. With `traps`,
/// the two ends are never left.
fn walk(traps: bool) -> Edges {
    let (rng, last) = (&mut StdRng::seed_from_u64(1), 255);
    let mut edges = Edges::new();
    for from in 0..=last {
        edges.push((from, from, 1.0));
        for to in [1, 2, 5, 16, 37].map(|stride| from + stride).into_iter().filter(|&to| to <= last)
        {
            let weight = rng.random_range(1.0..2.0);
            edges.extend([(from, to, weight), (to, from, weight)]);
        }
    }
    edges.retain(|&(from, to, _)| !traps || from == to || (from != 0 && from != last));
    edges
}

/// Visits every question of every kind of chain.
fn for_each_question(mut visit: impl FnMut(&str, Question)) -> Result<()> {
    let (n, edges, trapped) = (256, walk(false), walk(true));
    let (start, values) = (&PointMass::new(n, 5)?, &Vec::from_iter((0..n).map(|i| (i % 3) as f64)));
    let (groups, many) = (&Vec::from_iter((0..n).map(|i| i % 2)), &Vec::from_iter(0..40));
    let table = |chain: MarkovChain| chain.to_array().unwrap();

    let (chains, traps) = (both_storages(n, &edges), both_storages(n, &trapped));
    for (chain, traps) in chains.iter().zip(&traps) {
        ask! { visit, chain;
            stationary(), stationary_ln(), return_times(), average_rewards(values),
            hitting_times(&[0]), hitting_time_variances(&[0]), committor(&[0], &[200]),
            expected_visits_before(start, &[0]), discounted_rewards(values, 0.9), sensitivity(1, 2),
            hitting_time_matrix(), evolve(start, 30), evolve(start, 20_000),
            hitting_probabilities_within(&[0], 30), cumulative_rewards(values, 30), rewards_until(values, &[0]),
            leading_eigenvectors(2) => |all| [all[1].right.re[7].abs()],
            kemeny_constant() => |x| [x], asymptotic_variance(values) => |x| [x],
            entropy_rate() => |x| [x], spectral_gap() => |x| [x], relaxation_time() => |x| [x],
            is_reversible() => |x| [f64::from(x)], worst_distance(100) => |x| [x],
            mixing_time(0.25) => |x| [x as f64], mixing_time_from(start, 0.25) => |x| [x as f64],
            distances(start) => |all| Vec::from_iter(all.take(3)),
            worst_distances() => |all| Vec::from_iter(all.take(3)),
            eigenvalues() => |all| [all[1].re], leading_eigenvalues(3) => |all| [all[2].re],
            censored(&[0, 9, 99]) => table, censored(many) => table,
            reversed() => table, aggregated(groups) => table,
        }
        ask! { visit, traps;
            hitting_probabilities(&[0]), hitting_probability_matrix(), absorption_probabilities(),
            absorption_times(), expected_visits(start), limit(start), average_rewards(values),
            stationary_distributions() => |all| all[1].to_vec(),
        }
    }
    let rates = &ContinuousChain::from_rates(n, edges.clone())?;
    ask! { visit, rates;
        stationary(), hitting_times(&[0]), hitting_time_variances(&[0]), committor(&[0], &[200]),
        occupation_times_before(start, &[0]), evolve(start, 3.0), evolve(start, 3e3),
    }
    let named = &Named::new(chains[1].clone(), 0..n)?;
    ask! { visit, named;
        stationary() => |x| x.into_values(), hitting_times(&[0]) => |x| x.into_values(),
        spectral_gap() => |x| [x], ask(|chain| chain.limit(start)),
    }
    let named_rates = &Named::new(rates.clone(), 0..n)?;
    ask! { visit, named_rates; evolve(&5, 3.0) => |x| x.into_values() }
    let web = &PageRank::from_weighted_edges(n, edges)?;
    let (undamped, named_web) = (&web.clone().damping(1.0), &Named::new(web.clone(), 0..n)?);
    ask! { visit, web; stationary(), personalised(&[start.to_probabilities()?]) => |all| all[0].to_vec() }
    ask! { visit, undamped; stationary() }
    ask! { visit, named_web; stationary() => |x| x.into_values() }

    Ok(())
}

#[track_caller]
fn assert_stopped(outcome: Result<Vec<f64>>, expected: Stop, name: &str) {
    match outcome {
        Err(Error::Unsolved { reason, .. }) => assert_eq!(reason, expected, "{name}"),
        other => panic!("{name}: {:?}", other.map(|answer| answer.len())),
    }
}

#[test]
fn every_question_can_be_cancelled_early_or_late_and_by_either_method() -> Result<()> {
    for_each_question(|name, question| {
        assert_stopped(question(&Solver::new().time_limit(Duration::ZERO)), Stop::TimeLimit, name);
        for solver in [Solver::new(), Solver::new().method(Method::Iteration)] {
            let cancelled_at = |last: usize| {
                let looks = AtomicUsize::new(0);
                let report = |_| match looks.fetch_add(1, Relaxed) < last {
                    true => ControlFlow::Continue(()),
                    false => ControlFlow::Break(()),
                };
                let outcome = question(&solver.clone().progress(report));
                (outcome, looks.into_inner())
            };
            if let (Ok(_), looks) = cancelled_at(usize::MAX) {
                for last in [0, looks / 2, looks - 1] {
                    assert_stopped(cancelled_at(last).0, Stop::Cancelled, name);
                }
            }
        }
    })
}

#[test]
fn every_question_gives_one_answer_by_either_method_or_refuses_it() -> Result<()> {
    let mut refusals = std::collections::BTreeSet::new();
    for_each_question(|name, question| {
        let usual = question(&Solver::new()).unwrap();
        for method in [Method::Elimination, Method::Iteration] {
            let seen = Mutex::new(Vec::new());
            let note = |progress: Progress| {
                seen.lock().unwrap().push(progress.method);
                ControlFlow::Continue(())
            };
            match question(&Solver::new().method(method).progress(note)) {
                Ok(found) => {
                    for (found, usual) in found.iter().zip(&usual).filter(|(a, b)| a != b) {
                        assert!((found - usual).abs() <= 1e-7 * usual.abs().max(1.0), "{name}");
                    }
                    // Powers of the matrix count as iteration, and a class of one state as eliminated.
                    let mixed = [
                        "mixing_time",
                        "worst_distance",
                        "limit",
                        "average_rewards",
                        "stationary_distributions",
                    ];
                    let is_pure = seen.lock().unwrap().iter().all(|&used| used == method);
                    assert!(is_pure || mixed.iter().any(|mixed| name.starts_with(mixed)), "{name}");
                }
                Err(Error::Unsupported { .. }) => {
                    _ = refusals.insert(format!("{name} by {method:?}"))
                }
                Err(other) => panic!("{name} by {method:?}: {other}"),
            }
        }
    })?;
    let expected = [
        "cumulative_rewards by Elimination",
        "eigenvalues by Iteration",
        "evolve by Elimination",
        "hitting_probabilities_within by Elimination",
        "hitting_probability_matrix by Iteration",
        "hitting_time_matrix by Iteration",
        "kemeny_constant by Iteration",
    ];
    assert_eq!(Vec::from_iter(refusals), expected);
    Ok(())
}

#[test]
fn every_question_obeys_a_memory_limit() -> Result<()> {
    let mut answered = Vec::new();
    for_each_question(|name, question| match question(&Solver::new().memory_limit(1_000)) {
        Err(Error::TooLarge { limit: 1_000.0, .. }) => {}
        Ok(_) => answered.push(name.to_owned()),
        Err(other) => panic!("{name}: {other}"),
    })?;
    // These need no solver: a dense chain has its columns at hand, and each closed class is one state.
    assert_eq!(answered, ["is_reversible", "stationary_distributions", "stationary_distributions"]);
    Ok(())
}

#[test]
fn passage_is_the_same_by_iteration_and_by_elimination() -> Result<()> {
    let rng = &mut StdRng::seed_from_u64(1);
    let chains = [
        MarkovChain::from_transition_weights(1_500, coupled_expanders(1_500, 3, 1e-3).0)?,
        MarkovChain::from_row_weights(Array2::from_shape_fn((90, 90), |_| rng.random()))?,
        tandem(10, [1.1, 1.2, 1.05])?,
    ];
    for chain in chains {
        let (start, exactly) =
            (PointMass::new(chain.states(), 7)?, Solver::new().method(Method::Elimination));
        let times = chain.using(&exactly).hitting_times(&[0])?;
        let visits = chain.using(&exactly).expected_visits_before(&start, &[0])?;
        assert_eq!([times.guarantee(), visits.guarantee()], [Guarantee::Entrywise; 2]);
        assert_eq!(chain.using(&Solver::new().entrywise()).hitting_times(&[0])?, times);
        for tolerance in [1e-3, 1e-12] {
            let solver = Solver::new().method(Method::Iteration).tolerance(tolerance);
            let found = chain.using(&solver).hitting_times(&[0])?;
            let Guarantee::Relative(bound) = found.guarantee() else {
                panic!("{}", found.guarantee())
            };
            assert!((tolerance..=tolerance + 2e-13).contains(&bound));
            assert_entrywise(&found, &times, bound, "times");
            let found = chain.using(&solver).expected_visits_before(&start, &[0])?;
            assert!(
                matches!(found.guarantee(), Guarantee::L1(bound) if l1_distance(&found, &visits) <= bound)
            );
        }
    }
    Ok(())
}

#[test]
fn a_loose_tolerance_compounds_over_the_classes_on_the_way() -> Result<()> {
    // Ten cycles of three states, each of which leaks into the one before.
    let cycle = |state: usize| {
        [(state + 1, state / 3 * 3 + (state + 1) % 3 + 1, 1.0), (state + 1, state / 3 * 3, 0.1)]
    };
    let chain =
        MarkovChain::from_transition_weights(31, (0..30).flat_map(cycle).chain([(0, 0, 1.0)]))?;
    let solver = Solver::new().method(Method::Iteration).tolerance(0.05);
    let found = chain.using(&solver).hitting_times(&[0])?;
    let Guarantee::Relative(bound) = found.guarantee() else { panic!("{}", found.guarantee()) };
    assert!((bound - (1.05_f64.powi(10) - 1.0)).abs() < 1e-12);
    assert_entrywise(&found, &chain.hitting_times(&[0])?, bound, "times");
    Ok(())
}

#[test]
fn passage_iterates_when_its_factors_do_not_fit() -> Result<()> {
    let dense = MarkovChain::from_row_weights(Array2::ones((600, 600)))?;
    for (chain, bytes) in [(dense, 1_000_000), (tandem(20, [1.1, 1.2, 1.05])?, 7_000_000)] {
        let (exact, solver) = (chain.hitting_times(&[0])?, Solver::new().memory_limit(bytes));
        assert_eq!(exact.guarantee(), Guarantee::Entrywise);
        let found = chain.using(&solver).hitting_times(&[0])?;
        let Guarantee::Relative(bound) = found.guarantee() else { panic!("{}", found.guarantee()) };
        assert_entrywise(&found, &exact, bound, "times");
        let refused = chain.using(&solver.method(Method::Elimination)).hitting_times(&[0]);
        assert!(matches!(refused, Err(Error::TooLarge { .. })));
    }
    Ok(())
}

#[test]
fn the_tolerance_decides_whether_a_sensitive_spectrum_is_refused() -> Result<()> {
    // A lazy winning streak, whose eigenvalue 1/4 is defective.
    let streak = (0..4).flat_map(|run| [(run, 0, 0.5), (run, 3.min(run + 1), 0.5)]);
    let chain = MarkovChain::from_transitions(4, streak)?.lazy(0.25)?;
    assert!(matches!(chain.spectral_gap(), Err(Error::Undetermined { .. })));
    let loose = Solver::new().tolerance(1e-3);
    assert!((chain.using(&loose).spectral_gap()? - 0.75).abs() <= 1e-3);
    assert!((chain.using(&loose).eigenvalues()?[1].modulus() - 0.25).abs() <= 1e-3);
    Ok(())
}

#[test]
fn errors_name_the_question_and_the_option() -> Result<()> {
    let (chain, guess) = (tandem(2, [1.0; 3])?, UniformStates::new(8)?.to_probabilities()?);
    let (guessing, entrywise) = (Solver::new().guess(&guess), Solver::new().entrywise());
    let late = Solver::new().time_limit(Duration::ZERO);
    assert_eq!(
        chain.using(&late).hitting_times(&[0]).unwrap_err().to_string(),
        "gave up finding the hitting times, because the time limit passed"
    );
    let signed = [1.0, -1.0].repeat(4);
    for (outcome, option) in [
        (chain.using(&guessing).hitting_times(&[0]).map(drop), "`guess`"),
        (chain.using(&guessing).evolve(&guess, 1).map(drop), "`guess`"),
        (chain.using(&entrywise).spectral_gap().map(drop), "`entrywise`"),
        (chain.using(&entrywise).sensitivity(0, 1).map(drop), "`entrywise`"),
        (chain.using(&entrywise).discounted_rewards(&signed, 0.5).map(drop), "`entrywise`"),
        (
            chain.using(&entrywise.method(Method::Iteration)).hitting_times(&[0]).map(drop),
            "`method`",
        ),
    ] {
        let error = outcome.unwrap_err();
        assert!(
            matches!(error, Error::Unsupported { .. }) && error.to_string().contains(option),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn a_chain_made_of_a_graph_with_options_keeps_them() -> Result<()> {
    let (web, late) =
        (PageRank::from_edges(3, [(0, 1), (1, 2)])?, Solver::new().time_limit(Duration::ZERO));
    let surfer = MarkovChain::new(web.using(&late))?;
    assert!(matches!(surfer.return_times(), Err(Error::Unsolved { .. })));
    assert_eq!(
        surfer.using(&Solver::new()).return_times()?,
        MarkovChain::new(&web)?.return_times()?
    );
    Ok(())
}

/// Two sides of this many states, and two hubs. A state goes through its side's hub to any state
/// on the other side, so the chain is reversible though no hub is.
struct Sides(usize);

impl TransitionMatrix for Sides {
    fn states(&self) -> usize {
        2 * self.0
    }

    fn hubs(&self) -> usize {
        2
    }

    fn transitions(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        match from.checked_sub(self.states()) {
            None => visit(self.states() + from % 2, 1.0),
            Some(side) => (0..self.0).for_each(|k| visit(2 * k + 1 - side, 1.0 / self.0 as f64)),
        }
    }
}

/// How often a `question` looks at the clock.
pub fn looks_of<T>(question: impl Fn(&Solver) -> Result<T>) -> Result<usize> {
    let looks = AtomicUsize::new(0);
    question(&Solver::new().progress(|_| {
        looks.fetch_add(1, Relaxed);
        ControlFlow::Continue(())
    }))?;
    Ok(looks.into_inner())
}

#[test]
fn a_pass_for_each_state_comes_with_a_look_at_the_clock() -> Result<()> {
    let (sides, even) = (MarkovChain::new(Sides(200))?, UniformStates::new(400)?);
    assert!(sides.is_reversible()? && sides.is_in_detailed_balance(&even, 1e-9)?);
    assert!(looks_of(|solver| sides.using(solver).is_reversible())? >= 400);
    assert!(looks_of(|solver| sides.using(solver).is_in_detailed_balance(&even, 1e-9))? >= 400);
    // Each of the two mixtures of hubs is a pass.
    let of_equilibrium = looks_of(|solver| sides.using(solver).stationary())?;
    assert_eq!(looks_of(|solver| sides.using(solver).entropy_rate())?, of_equilibrium + 2);

    let cramped = Solver::new().memory_limit(1_000);
    let refused = sides.using(&cramped).is_in_detailed_balance(&even, 1e-9);
    assert!(matches!(refused, Err(Error::TooLarge { .. })));
    Ok(())
}

#[test]
fn a_hub_in_balance_needs_no_pass_for_each_state() -> Result<()> {
    /// Stays put, or goes through a hub to any state. It counts the rows that are read.
    struct Shuffle(AtomicUsize);

    impl TransitionMatrix for Shuffle {
        fn states(&self) -> usize {
            1_000
        }

        fn hubs(&self) -> usize {
            1
        }

        fn transitions(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
            self.0.fetch_add(1, Relaxed);
            match from {
                1_000 => (0..1_000).for_each(|to| visit(to, 1e-3)),
                _ => [from, 1_000].into_iter().for_each(|to| visit(to, 0.5)),
            }
        }
    }

    let shuffle = Shuffle(AtomicUsize::new(0));
    assert!(MarkovChain::new(&shuffle)?.is_reversible()?);
    assert!(shuffle.0.into_inner() < 100 * 1_000);
    Ok(())
}

#[test]
fn a_mixing_time_goes_beyond_a_loose_tolerance() -> Result<()> {
    let (chain, start) =
        (MarkovChain::from_transition_weights(256, walk(true))?, PointMass::new(256, 5)?);
    let loose = Solver::new().method(Method::Iteration).tolerance(0.1);
    let [found, exact] = [
        chain.using(&loose).mixing_time_from(&start, 0.25)?,
        chain.mixing_time_from(&start, 0.25)?,
    ];
    // The threshold moves by at most a thousandth, which is about as much of the time.
    assert!(found.abs_diff(exact) <= 1 + exact / 1_000, "{found} and {exact}");
    Ok(())
}

#[test]
fn tiny_chains_of_every_shape_give_one_answer_under_any_options_or_refuse() -> Result<()> {
    let iterating = Solver::new().method(Method::Iteration);
    let solvers = [
        Solver::new().method(Method::Elimination),
        Solver::new().entrywise(),
        iterating.clone().entrywise(),
        iterating.clone().tolerance(1e-12),
        iterating,
    ];
    let rng = &mut StdRng::seed_from_u64(1);
    for case in 0..120 {
        // With so few moves, many are periodic or have several classes.
        let (n, moves) = (1 + case % 6, 1 + case / 6 % 3);
        let random_move = |k| (k / moves, rng.random_range(0..n), rng.random_range(1.0..2.0));
        let edges: Edges = (0..n * moves).map(random_move).collect();
        let visit = |name: &str, question: Question| {
            let Ok(usual) = question(&Solver::new()) else { return };
            for solver in &solvers {
                let is_right = match question(solver) {
                    Ok(found) => found
                        .iter()
                        .zip(&usual)
                        .all(|(a, b)| a == b || (a - b).abs() <= 1e-5 * b.abs().max(1.0)),
                    Err(Error::Unsupported { .. }) => true,
                    Err(other) => panic!("{name} of {edges:?} under {solver:?}: {other}"),
                };
                assert!(is_right, "{name} of {edges:?} under {solver:?}");
            }
        };
        let (start, values) =
            (&PointMass::new(n, n - 1)?, &Vec::from_iter((0..n).map(|i| i as f64)));
        let table = |chain: MarkovChain| chain.to_array().unwrap();
        for chain in both_storages(n, &edges) {
            ask! { visit, chain;
                stationary(), return_times(), limit(start), average_rewards(values), evolve(start, 70),
                hitting_times(&[0]), hitting_time_variances(&[0]), hitting_probabilities(&[0]),
                absorption_probabilities(), expected_visits(start), discounted_rewards(values, 0.9),
                sensitivity(0, n - 1), asymptotic_variance(values) => |x| [x],
                entropy_rate() => |x| [x], spectral_gap() => |x| [x],
                is_reversible() => |x| [f64::from(x)], mixing_time_from(start, 0.21) => |x| [x as f64],
                eigenvalues() => |all| Vec::from_iter(all.iter().map(Eigenvalue::modulus)),
                censored(&[0]) => table, reversed() => table,
            }
        }
        let rates = ContinuousChain::from_rates(n, edges.clone())?;
        ask! { visit, rates;
            stationary(), limit(start), evolve(start, 2.0), absorption_times(),
            hitting_time_variances(&[0]), occupation_times(start),
        }
    }
    Ok(())
}
