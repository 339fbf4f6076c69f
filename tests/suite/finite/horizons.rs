//! Questions with a time horizon, rewards, and stiff transients.

use approx::assert_relative_eq;
use ergodic::{Error, finite::Method, prelude::*};

use super::models::toggle;
use super::precise::{Big, Precise, rounded};
use super::using::looks_of;
use super::{Edges, assert_entrywise, assert_holds};

/// Two kinds of particle that each turn on and off alone, so that their counts are binomial.
struct Particles {
    counts: [usize; 2],
    /// The rate of turning on. That of turning off is twice as much.
    rates: [f64; 2],
}

impl Particles {
    fn on(&self, state: usize) -> [usize; 2] {
        [state % (self.counts[0] + 1), state / (self.counts[0] + 1)]
    }

    fn states(&self) -> usize {
        (self.counts[0] + 1) * (self.counts[1] + 1)
    }

    fn chain(&self) -> ContinuousChain {
        let moves = (0..self.states()).flat_map(|state| {
            (0..2).flat_map(move |kind| {
                let (on, rate) = (self.on(state)[kind], self.rates[kind]);
                let (off, stride) = (self.counts[kind] - on, [1, self.counts[0] + 1][kind]);
                let up = (off > 0).then(|| (state, state + stride, rate * off as f64));
                up.into_iter()
                    .chain((on > 0).then(|| (state, state - stride, 2.0 * rate * on as f64)))
            })
        });
        ContinuousChain::from_rates(self.states(), moves).unwrap()
    }

    /// The distribution at `time` after all were off.
    fn distribution(&self, time: f64) -> Vec<f64> {
        let binomial = |kind: usize, on: usize| {
            let (chance, count) =
                (-(-3.0 * self.rates[kind] * time).exp_m1() / 3.0, self.counts[kind]);
            let ways: f64 = (0..on).map(|k| (count - k) as f64 / (k + 1) as f64).product();
            ways * chance.powi(on as i32) * (1.0 - chance).powi((count - on) as i32)
        };
        (0..self.states())
            .map(|state| binomial(0, self.on(state)[0]) * binomial(1, self.on(state)[1]))
            .collect()
    }

    /// From each state, the mean count of the second kind at `time`, and its integral until then.
    fn mean_counts(&self, time: f64) -> [Vec<f64>; 2] {
        let (usual, rate) = (self.counts[1] as f64 / 3.0, 3.0 * self.rates[1]);
        [[1.0, (-rate * time).exp()], [time, -(-rate * time).exp_m1() / rate]].map(
            |[steady, fading]| {
                (0..self.states())
                    .map(|state| usual * steady + (self.on(state)[1] as f64 - usual) * fading)
                    .collect()
            },
        )
    }

    /// Checks each answer at the `times`, and returns the guarantee of the last distribution.
    fn check(&self, times: &[f64], solver: &Solver) -> ergodic::Result<Guarantee> {
        let (chain, last) = (self.chain(), times[times.len() - 1]);
        let curve = chain.using(solver).evolve_at(&PointMass::new(self.states(), 0)?, times)?;
        for (found, &time) in curve.iter().zip(times) {
            assert_holds(found, found.guarantee(), &self.distribution(time), "the distribution");
            assert!(found.iter().all(|&share| share >= 0.0));
        }
        let counts = Vec::from_iter((0..self.states()).map(|state| self.on(state)[1] as f64));
        let found = [
            chain.using(solver).instantaneous_rewards(&counts, last)?,
            chain.using(solver).cumulative_rewards(&counts, last)?,
        ];
        for (found, expected) in found.iter().zip(self.mean_counts(last)) {
            assert_holds(found, found.guarantee(), &expected, "the rewards");
            assert_entrywise(found, &expected, 1e-7, "the rewards");
        }
        Ok(curve[times.len() - 1].guarantee())
    }
}

#[test]
fn steps_and_squaring_match_the_binomial_at_times_in_any_order() -> ergodic::Result<()> {
    let times = [2.0, 0.0, 1e-9, 0.5, 2.0, 0.7];
    for solver in [Solver::new(), Solver::new().method(Method::Iteration)] {
        assert_eq!(
            Particles { counts: [3, 4], rates: [20.0, 1.0] }.check(&times, &solver)?,
            Guarantee::Entrywise
        );
    }
    let stiff = Particles { counts: [3, 4], rates: [1e40, 1.0] };
    assert_eq!(stiff.check(&times, &Solver::new())?, Guarantee::Entrywise);
    Ok(())
}

#[test]
fn a_large_stiff_chain_has_a_true_bound_however_fast_its_rates() -> ergodic::Result<()> {
    for fast in [1e5, 1e11, 1e25] {
        let particles = Particles { counts: [20, 110], rates: [fast, 1.0] };
        let guarantee = particles.check(&[1e-7, 0.01, 0.3, 1.0], &Solver::new())?;
        assert!(matches!(guarantee, Guarantee::L1(bound) if bound < 1e-7), "{guarantee}");
    }
    Ok(())
}

#[test]
fn a_chain_that_has_settled_is_not_stepped_further() -> ergodic::Result<()> {
    let particles = Particles { counts: [20, 110], rates: [2.0, 1.0] };
    for solver in [Solver::new(), Solver::new().method(Method::Iteration)] {
        let guarantee = particles.check(&[0.1, 1e15], &solver)?;
        assert!(matches!(guarantee, Guarantee::L1(bound) if bound < 2e-9), "{guarantee}");
    }
    let lazy = particles.chain().jump_chain().lazy(0.5)?;
    let found = lazy.evolve(&PointMass::new(lazy.states(), 0)?, u64::MAX)?;
    assert_holds(&found, found.guarantee(), &lazy.stationary()?, "steps");
    Ok(())
}

#[test]
fn the_time_through_stages_is_erlang_with_or_without_fast_noise() -> ergodic::Result<()> {
    let erlang = |stages: usize, time: f64| {
        let terms = (0..400).scan((-time).exp(), |term, k| {
            Some(std::mem::replace(term, *term * time / (k + 1) as f64))
        });
        terms.skip(stages).sum::<f64>()
    };
    let (stages, times) = (40, [0.5, 30.0, 60.0]);
    // The state is a stage and a place on a ring, which has no bearing on the stages.
    for (ring, noise) in [(1, 0.0), (60, 1e9)] {
        let moves = (0..stages * ring).flat_map(|state| {
            let turned = |by: usize| (state, state / ring * ring + (state + by) % ring, noise);
            [(state, state + ring, 1.0), turned(1), turned(ring - 1)]
        });
        let chain = ContinuousChain::from_rates((stages + 1) * ring, moves)?;
        let found = chain
            .hitting_time_distribution(&Vec::from_iter(stages * ring..chain.states()), &times)?;
        for (found, time) in found.iter().zip(times) {
            let expected = Vec::from_iter(
                (0..chain.states()).map(|state| erlang(stages - state / ring, time)),
            );
            assert_holds(found, found.guarantee(), &expected, "the distribution function");
            assert_entrywise(
                &found[chain.states() - 3 * ring..],
                &expected[chain.states() - 3 * ring..],
                1e-8,
                "near",
            );
            assert_eq!(found.guarantee() == Guarantee::Entrywise, ring == 1);
        }
    }
    Ok(())
}

/// Copies of a small chain's `edges`, between which each move also jumps. A state behaves as its remainder
/// by `states` does in the small chain.
fn copied(states: usize, edges: &Edges, copies: usize) -> Edges {
    let of_copy = |copy: usize| {
        edges.iter().zip(1..).map(move |(&(from, to, weight), jump)| {
            (copy * states + from, (7 * copy + jump) % copies * states + to, weight)
        })
    };
    (0..copies).flat_map(of_copy).collect()
}

#[test]
fn a_seldom_failure_is_extrapolated_only_if_it_has_one_rate() -> ergodic::Result<()> {
    const COPIES: usize = 1000;
    // State 0 has failed. The others are two machines, which may turn into one another.
    let machines = |wear: f64, swap: f64| -> Edges {
        let machine = |up: usize, other: usize, risk: f64| {
            let worn = up + 1;
            [
                (up, up, 0.9),
                (up, worn, 0.1),
                (up, other, swap),
                (worn, up, 0.3),
                (worn, worn, 0.7),
                (worn, 0, risk),
            ]
        };
        let moves = machine(1, 3, wear).into_iter().chain(machine(3, 1, 3.0 * wear));
        moves.chain([(0, 0, 1.0)]).collect()
    };
    let failed = Vec::from_iter((0..COPIES).map(|copy| 5 * copy));
    let steps = [3, 900, 6000, 30_000];
    for (wear, swap) in [(1e-4, 0.2), (1e-200, 0.2), (1e-4, 0.0)] {
        let edges = machines(wear, swap);
        let chain = MarkovChain::from_transition_weights(5 * COPIES, copied(5, &edges, COPIES))?;
        let found = std::sync::OnceLock::new();
        let looks = looks_of(|solver| {
            chain.using(solver).hitting_time_distribution(&failed, &steps).map(|all| found.set(all))
        })?;
        assert_eq!(looks < 3000, swap > 0.0, "{looks} steps");
        let precise = Precise::new(5, &edges);
        let (mut hits, mut done) = (precise.unit(0), 0);
        for (found, steps) in found.get().unwrap().iter().zip(steps) {
            for _ in std::mem::replace(&mut done, steps)..steps {
                hits = precise.times(&hits);
                hits[0] = Big::new(1.0);
            }
            assert!(matches!(
                found.guarantee(),
                Guarantee::Entrywise | Guarantee::Relative(..1e-9)
            ));
            assert_holds(found, found.guarantee(), &rounded(&hits).repeat(COPIES), "in steps");
        }

        // The small chain is squared, which is right in every entry.
        let moving = Vec::from_iter(edges.into_iter().filter(|(from, to, _)| from != to));
        let small = ContinuousChain::from_rates(5, moving.clone())?;
        let large = ContinuousChain::from_rates(5 * COPIES, copied(5, &moving, COPIES))?;
        let found = large.hitting_probabilities_within(&failed, 8e4)?;
        let expected = small.hitting_probabilities_within(&[0], 8e4)?.repeat(COPIES);
        assert_holds(&found, found.guarantee(), &expected, "in continuous time");
    }
    Ok(())
}

#[test]
fn steps_that_change_only_a_front_match_those_of_a_matrix_that_is_not_stored() -> ergodic::Result<()>
{
    // A drift along a line, with a trap beyond the target.
    let (states, target) = (12_000, 9000);
    let row = |at: usize| {
        let back = if at > target { at } else { at.saturating_sub(3) };
        [((at + 11).min(states - 1), 0.8), (back, 0.125), (at, 0.075)]
    };
    let moves = (0..states).flat_map(|at| row(at).map(|(to, chance)| (at, to, chance)));
    let stored = MarkovChain::from_transitions(states, moves)?;
    let computed = MarkovChain::new(FnMatrix::new(states, row))?;
    let (start, steps) = (PointMass::new(states, 2040)?, 700);
    let rewards = Vec::from_iter((0..states).map(|at| f64::from(at > target)));
    let assert_same = |found: &[f64], expected: &[f64], name| {
        // The other's entries lose digits where they underflow.
        let lifted = |values: &[f64]| Vec::from_iter(values.iter().map(|value| value.max(1e-280)));
        assert_entrywise(&lifted(found), &lifted(expected), 1e-11, name);
    };
    assert_same(&stored.evolve(&start, steps)?, &computed.evolve(&start, steps)?, "evolve");
    assert_same(
        &stored.hitting_probabilities_within(&[target], steps)?,
        &computed.hitting_probabilities_within(&[target], steps)?,
        "within",
    );
    assert_same(
        &stored.cumulative_rewards(&rewards, steps)?,
        &computed.cumulative_rewards(&rewards, steps)?,
        "rewards",
    );
    Ok(())
}

#[test]
fn a_race_can_be_won_in_time_or_lost() -> ergodic::Result<()> {
    let race =
        Named::from_rates([("on", "won", 1e-30), ("on", "lost", 2.0), ("lost", "won", 5.0)])?;
    let found = race.committor_within(&["won"], &["lost"], 0.5)?;
    assert_relative_eq!(found[&"on"] * 1e30, 0.5 * (1.0 - (-1.0_f64).exp()), max_relative = 1e-13);
    assert_eq!((found[&"won"], found[&"lost"]), (1.0, 0.0));
    assert!(race.committor_within(&["won"], &["won"], 0.5).is_err());
    for time in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(race.hitting_probabilities_within(&["won"], time).is_err());
    }
    assert!(race.evolve_at(&"on", &[])?.is_empty());
    Ok(())
}

#[test]
fn a_sum_that_never_ends_is_infinite_unless_nothing_is_earned() -> ergodic::Result<()> {
    // State 0 leads to the target 1, or to the traps 2 and 3.
    let moves = [(0, 1, 0.5), (0, 2, 0.25), (0, 3, 0.25), (1, 0, 1.0), (2, 2, 1.0), (3, 3, 1.0)];
    let chain = MarkovChain::from_transitions(4, moves)?;
    assert_eq!(*chain.rewards_until(&[-2.0, 9.0, 0.0, 0.0], &[1])?, [-2.0, 0.0, 0.0, 0.0]);
    let endless = f64::NEG_INFINITY;
    assert_eq!(*chain.rewards_until(&[2.0, 9.0, -1.0, 0.0], &[1])?, [endless, 0.0, endless, 0.0]);
    let undefined = chain.rewards_until(&[2.0, 9.0, -1.0, 1.0], &[1]);
    assert!(matches!(undefined, Err(Error::InvalidState { state: 0, .. })));
    Ok(())
}

#[test]
fn a_continuous_chain_earns_by_the_hour_and_by_the_jump() -> ergodic::Result<()> {
    let machine = Named::from_rates([("up", "down", 1.0), ("down", "up", 3.0)])?;
    let repairs = machine.transition_rewards(|_, &to| if to == "up" { -20.0 } else { 0.0 })?;
    let profit = |state: &&str| repairs[state] + if *state == "up" { 100.0 } else { 0.0 };
    assert_relative_eq!(machine.average_rewards(profit)?[&"up"], 60.0, max_relative = 1e-14);
    assert_relative_eq!(
        machine.rewards_until(profit, &["up"])?[&"down"],
        -20.0,
        max_relative = 1e-14
    );
    // The profit is 60 and a part that fades at the rate 4.
    assert_relative_eq!(
        machine.discounted_rewards(profit, 0.1)?[&"up"],
        600.0 + 40.0 / 4.1,
        max_relative = 1e-13
    );
    let stay = machine.transition_matrix(0.5)?.probability(&"up", &"up")?;
    assert_relative_eq!(stay, 0.75 + 0.25 * (-2.0_f64).exp(), max_relative = 1e-14);
    for rate in [0.0, -1.0, f64::NAN, 1e-300] {
        assert!(machine.discounted_rewards(profit, rate).is_err());
    }
    assert!(machine.transition_rewards(|_, _| f64::NAN).is_err());
    Ok(())
}

#[test]
fn a_truncated_rule_falls_short_by_the_mass_that_left() -> ergodic::Result<()> {
    let rule = || Rule::new((3, 0), |counts| toggle(counts, 8.0, 2, 3.0));
    let wide =
        rule().truncate(|&(a, b)| a.max(b) < 50).explore_rates()?.evolve(&Some((3, 0)), 2.0)?;
    assert!(wide[&None] < 1e-15);
    let by_box = rule().truncate(|&(a, b)| a.max(b) < 12).explore_rates()?;
    let by_count = rule().max_states(100).truncate(|_| true).explore_rates()?;
    assert_eq!((by_box.labels().len(), by_count.labels().len()), (145, 100));
    for narrow in [by_box, by_count] {
        let narrow = narrow.evolve(&Some((3, 0)), 2.0)?;
        let kept = narrow.iter().filter(|(label, _)| label.is_some());
        assert!(kept.clone().all(|(label, &share)| share <= wide[label] * (1.0 + 1e-11)));
        assert!((1e-3..0.2).contains(&narrow[&None]));
    }
    Ok(())
}
