//! The examples in the documentation of a named chain's questions.

/// A doctest of some lines, on the chain called `sky` or `game`.
macro_rules! doctest {
    (MarkovChain sky) => {
        r#"let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;"#
    };
    (ContinuousChain sky) => {
        r#"let sky = Named::from_rates([("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;"#
    };
    (MarkovChain game) => {
        r#"let game = Named::from_transitions([
    ("play", "play", 0.5), ("play", "won", 0.1), ("play", "lost", 0.4), ("won", "won", 1.0), ("lost", "lost", 1.0),
])?;"#
    };
    (ContinuousChain game) => {
        r#"let game = Named::from_rates([("play", "won", 0.1), ("play", "lost", 0.4)])?;"#
    };
    ($kind:ident $chain:ident $($line:literal)+) => {
        concat!(
            "\n```\nuse ergodic::prelude::*;\n\n",
            doctest!($kind $chain),
            $("\n", $line,)+
            "\n# Ok::<(), ergodic::Error>(())\n```"
        )
    };
}

/// The example of a question, for a kind of chain.
#[rustfmt::skip]
macro_rules! example {
    (MarkovChain probability) => { doctest!(MarkovChain sky
        r#"assert_eq!(sky.probability("sun", "rain")?, 0.25);"#) };
    (ContinuousChain rate) => { doctest!(ContinuousChain sky
        r#"assert_eq!(sky.rate("sun", "rain")?, 0.25);"#) };
    ($kind:ident using) => { doctest!($kind sky
        "let solver = Solver::new().entrywise();"
        r#"assert!((sky.using(&solver).stationary()?["rain"] - 0.2).abs() < 1e-9);"#) };
    ($kind:ident structure) => { doctest!($kind game
        r#"assert_eq!(game.structure().transient_states(), [&"play"]);"#) };
    ($kind:ident stationary) => { doctest!($kind sky
        r#"assert!((sky.stationary()?["rain"] - 0.2).abs() < 1e-9);"#) };
    ($kind:ident stationary_with) => { doctest!($kind sky
        r#"println!("{:?}", sky.stationary_with(&Solver::new())?.method);"#) };
    ($kind:ident stationary_ln) => { doctest!($kind sky
        r#"assert!((sky.stationary_ln()?["rain"] - 0.2_f64.ln()).abs() < 1e-9);"#) };
    ($kind:ident stationary_distributions) => { doctest!($kind game
        "assert_eq!(game.stationary_distributions()?.len(), 2);") };
    ($kind:ident is_reversible) => { doctest!($kind sky
        "assert!(sky.is_reversible()?);") };
    ($kind:ident limit) => { doctest!($kind game
        r#"assert!((game.limit("play")?["won"] - 0.2).abs() < 1e-9);"#) };
    (MarkovChain evolve) => { doctest!(MarkovChain game
        r#"assert!((game.evolve("play", 2)?["play"] - 0.25).abs() < 1e-9);"#) };
    (ContinuousChain evolve) => { doctest!(ContinuousChain game
        r#"assert!((game.evolve("play", 2.0)?["play"] - f64::exp(-1.0)).abs() < 1e-9);"#) };
    (MarkovChain evolve_at) => { doctest!(MarkovChain game
        r#"assert!((game.evolve_at("play", &[1, 2])?[1]["play"] - 0.25).abs() < 1e-9);"#) };
    (ContinuousChain evolve_at) => { doctest!(ContinuousChain game
        r#"assert!((game.evolve_at("play", &[1.0, 2.0])?[1]["play"] - f64::exp(-1.0)).abs() < 1e-9);"#) };
    (ContinuousChain transition_matrix) => { doctest!(ContinuousChain game
        r#"assert!((game.transition_matrix(2.0)?.probability("play", "play")? - f64::exp(-1.0)).abs() < 1e-9);"#) };
    (MarkovChain hitting_probabilities_within) => { doctest!(MarkovChain game
        r#"assert!((game.hitting_probabilities_within(["won"], 2)?["play"] - 0.15).abs() < 1e-9);"#) };
    (ContinuousChain hitting_probabilities_within) => { doctest!(ContinuousChain game
        "let median = f64::ln(4.0); // half of all games are over by then"
        r#"assert!((game.hitting_probabilities_within(["won"], median)?["play"] - 0.1).abs() < 1e-9);"#) };
    (MarkovChain committor_within) => { doctest!(MarkovChain game
        r#"assert!((game.committor_within(["won"], ["lost"], 2)?["play"] - 0.15).abs() < 1e-9);"#) };
    (ContinuousChain committor_within) => { doctest!(ContinuousChain game
        "let median = f64::ln(4.0); // half of all games are over by then"
        r#"assert!((game.committor_within(["won"], ["lost"], median)?["play"] - 0.1).abs() < 1e-9);"#) };
    (MarkovChain cumulative_rewards) => { doctest!(MarkovChain game
        r#"assert!((game.cumulative_rewards(|&at| f64::from(at == "play"), 2)?["play"] - 1.5).abs() < 1e-9);"#) };
    (ContinuousChain cumulative_rewards) => { doctest!(ContinuousChain game
        "let median = f64::ln(4.0); // half of all games are over by then"
        r#"assert!((game.cumulative_rewards(|&at| f64::from(at == "play"), median)?["play"] - 1.0).abs() < 1e-9);"#) };
    (MarkovChain instantaneous_rewards) => { doctest!(MarkovChain game
        r#"assert!((game.instantaneous_rewards(|&at| f64::from(at == "play"), 2)?["play"] - 0.25).abs() < 1e-9);"#) };
    (ContinuousChain instantaneous_rewards) => { doctest!(ContinuousChain game
        "let median = f64::ln(4.0); // half of all games are over by then"
        r#"assert!((game.instantaneous_rewards(|&at| f64::from(at == "play"), median)?["play"] - 0.5).abs() < 1e-9);"#) };
    (MarkovChain hitting_time_distribution) => { doctest!(MarkovChain game
        r#"assert!((game.hitting_time_distribution(["won"], &[1, 2])?[1]["play"] - 0.15).abs() < 1e-9);"#) };
    (ContinuousChain hitting_time_distribution) => { doctest!(ContinuousChain game
        "let median = f64::ln(4.0); // half of all games are over by then"
        r#"assert!((game.hitting_time_distribution(["won"], &[1.0, median])?[1]["play"] - 0.1).abs() < 1e-9);"#) };
    ($kind:ident hitting_probabilities) => { doctest!($kind game
        r#"assert!((game.hitting_probabilities(["won"])?["play"] - 0.2).abs() < 1e-9);"#) };
    ($kind:ident committor) => { doctest!($kind game
        r#"assert!((game.committor(["won"], ["lost"])?["play"] - 0.2).abs() < 1e-9);"#) };
    ($kind:ident hitting_times) => { doctest!($kind sky
        r#"assert!((sky.hitting_times(["rain"])?["sun"] - 4.0).abs() < 1e-9);"#) };
    (MarkovChain hitting_time_variances) => { doctest!(MarkovChain sky
        r#"assert!((sky.hitting_time_variances(["rain"])?["sun"] - 12.0).abs() < 1e-9);"#) };
    (ContinuousChain hitting_time_variances) => { doctest!(ContinuousChain sky
        r#"assert!((sky.hitting_time_variances(["rain"])?["sun"] - 16.0).abs() < 1e-9);"#) };
    ($kind:ident hitting_probability_matrix) => { doctest!($kind game
        r#"assert!((game.hitting_probability_matrix()?[("play", "won")] - 0.2).abs() < 1e-9);"#) };
    (MarkovChain hitting_time_matrix) => { doctest!(MarkovChain sky
        r#"assert!((sky.hitting_time_matrix()?[("sun", "rain")] - 4.0).abs() < 1e-9);"#) };
    (MarkovChain return_times) => { doctest!(MarkovChain sky
        r#"assert!((sky.return_times()?["rain"] - 5.0).abs() < 1e-9);"#) };
    ($kind:ident absorption_probabilities) => { doctest!($kind game
        r#"assert!((game.absorption_probabilities()?[("play", "won")] - 0.2).abs() < 1e-9);"#) };
    ($kind:ident absorption_times) => { doctest!($kind game
        r#"assert!((game.absorption_times()?["play"] - 2.0).abs() < 1e-9);"#) };
    (MarkovChain expected_visits) => { doctest!(MarkovChain game
        r#"assert!((game.expected_visits("play")?["play"] - 2.0).abs() < 1e-9);"#) };
    (MarkovChain expected_visits_before) => { doctest!(MarkovChain sky
        r#"assert!((sky.expected_visits_before("sun", ["rain"])?["sun"] - 4.0).abs() < 1e-9);"#) };
    (ContinuousChain occupation_times) => { doctest!(ContinuousChain game
        r#"assert!((game.occupation_times("play")?["play"] - 2.0).abs() < 1e-9);"#) };
    (ContinuousChain occupation_times_before) => { doctest!(ContinuousChain sky
        r#"assert!((sky.occupation_times_before("sun", ["rain"])?["sun"] - 4.0).abs() < 1e-9);"#) };
    ($kind:ident average_rewards) => { doctest!($kind sky
        r#"assert!((sky.average_rewards(|&day| f64::from(day == "rain"))?["sun"] - 0.2).abs() < 1e-9);"#) };
    (MarkovChain discounted_rewards) => { doctest!(MarkovChain game
        r#"assert!((game.discounted_rewards(|&at| f64::from(at == "play"), 0.4)?["play"] - 1.25).abs() < 1e-9);"#) };
    (ContinuousChain discounted_rewards) => { doctest!(ContinuousChain game
        r#"assert!((game.discounted_rewards(|&at| f64::from(at == "play"), 0.3)?["play"] - 1.25).abs() < 1e-9);"#) };
    ($kind:ident rewards_until) => { doctest!($kind game
        r#"assert!((game.rewards_until(|_| 3.0, ["won", "lost"])?["play"] - 6.0).abs() < 1e-9);"#) };
    ($kind:ident transition_rewards) => { doctest!($kind sky
        r#"assert!((sky.transition_rewards(|from, to| f64::from(from != to))?["sun"] - 0.25).abs() < 1e-9);"#) };
    (MarkovChain kemeny_constant) => { doctest!(MarkovChain sky
        "assert!((sky.kemeny_constant()? - 0.8).abs() < 1e-9);") };
    (MarkovChain sensitivity) => { doctest!(MarkovChain sky
        r#"assert!((sky.sensitivity("sun", "rain")?["rain"] - 0.64).abs() < 1e-9);"#) };
    (MarkovChain asymptotic_variance) => { doctest!(MarkovChain sky
        r#"assert!((sky.asymptotic_variance(|&day| f64::from(day == "rain"))? - 0.096).abs() < 1e-9);"#) };
    (MarkovChain entropy_rate) => { doctest!(MarkovChain sky
        "assert!((sky.entropy_rate()? - 0.45).abs() < 0.001);") };
    (MarkovChain reversed) => { doctest!(MarkovChain sky
        r#"assert!((sky.reversed()?.probability("sun", "rain")? - 0.25).abs() < 1e-9);"#) };
    (MarkovChain spectral_gap) => { doctest!(MarkovChain sky
        "assert!((sky.spectral_gap()? - 0.75).abs() < 1e-9);") };
    (MarkovChain relaxation_time) => { doctest!(MarkovChain sky
        "assert!((sky.relaxation_time()? - 4.0 / 3.0).abs() < 1e-9);") };
    (MarkovChain mixing_time) => { doctest!(MarkovChain sky
        "assert_eq!(sky.mixing_time(0.01)?, 4);") };
    (MarkovChain mixing_time_from) => { doctest!(MarkovChain sky
        r#"assert_eq!(sky.mixing_time_from("sun", 0.01)?, 3);"#) };
    (MarkovChain censored) => { doctest!(MarkovChain sky
        r#"assert_eq!(sky.censored(["rain"])?.probability("rain", "rain")?, 1.0);"#) };
    (MarkovChain simulate) => { doctest!(MarkovChain sky
        r#"let path = sky.simulate("rain", 10, &mut ChainRng::new(1))?;"#
        r#"assert_eq!(path[..2], [&"rain", &"sun"]);"#) };
    (ContinuousChain simulate) => { doctest!(ContinuousChain sky
        r#"let path = sky.simulate("rain", 100.0, &mut ChainRng::new(1))?;"#
        r#"assert_eq!([path[0].0, path[1].0], [&"rain", &"sun"]);"#) };
    (MarkovChain walk) => { doctest!(MarkovChain sky
        r#"assert_eq!(sky.walk("rain", &mut ChainRng::new(1))?.nth(1), Some(&"sun"));"#) };
    (ContinuousChain walk) => { doctest!(ContinuousChain sky
        r#"let second = sky.walk("rain", &mut ChainRng::new(1))?.nth(1);"#
        r#"assert_eq!(second.map(|(day, _)| *day), Some("sun"));"#) };
}

pub(super) use {doctest, example};
