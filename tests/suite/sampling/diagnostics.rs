//! Summaries of stored draws, against ArviZ and R's posterior.

use ergodic::draws::{Flaw, ParameterSummary};
use ergodic::prelude::*;
use ergodic::{Error, Result};
use ndarray::{Array3, array};
use proptest::prelude::{ProptestConfig, prop, prop_assert, proptest};
use proptest::test_runner::RngSeed;
use serde_json::Value;

fn fixture(name: &str) -> Value {
    let path = format!("{}/tests/fixtures/diagnostics/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn values(name: &str) -> Array3<f64> {
    let chains: Vec<Vec<f64>> = serde_json::from_value(fixture(name)["draws"].take()).unwrap();
    Array3::from_shape_vec((chains.len(), chains[0].len(), 1), chains.concat()).unwrap()
}

fn summarise(values: Array3<f64>) -> Summary {
    Draws::from_array(values).unwrap().summary()
}

/// The figures, by their names in the fixtures, with lengths in multiples of `unit`.
fn figures(of: &ParameterSummary, unit: f64) -> [(&'static str, Option<f64>); 7] {
    [
        ("mean", Some(of.mean / unit)),
        ("sd", Some(of.sd / unit)),
        ("mcse_mean", of.mcse_mean.map(|error| error / unit)),
        ("mcse_sd", of.mcse_sd.map(|error| error / unit)),
        ("rhat_rank", of.r_hat),
        ("ess_bulk", of.ess_bulk),
        ("ess_tail", of.ess_tail),
    ]
}

#[test]
fn figures_match_the_references() {
    let (arviz, posterior) = (fixture("expected"), fixture("expected_r_posterior"));
    let cases = arviz["cases"].as_object().unwrap();
    assert_eq!(cases.len(), 19);
    for name in cases.keys().map(String::as_str) {
        // Both tools take tiny draws for constant, so the same draws at unit scale give the answers.
        let (reference, unit) =
            if name == "tiny_scale" { ("unit_scale", 0.5_f64.powi(70)) } else { (name, 1.0) };
        for (figure, found) in figures(&summarise(values(name))[0], unit) {
            let expected = match (name, figure) {
                ("constant" | "short", figure) if !matches!(figure, "mean" | "sd") => None,
                // Both tools give errors for a mean and an sd that do not exist.
                ("cauchy", "mcse_mean" | "mcse_sd") => Some(f64::INFINITY),
                ("each_chain_stuck", "rhat_rank") => Some(f64::INFINITY),
                ("one_chain", "rhat_rank") => posterior["cases"][name][figure].as_f64(),
                _ => Some(cases[reference][figure].as_f64().unwrap()),
            };
            let tolerance = if name == "large_offset" { 1e-6 } else { 1e-9 };
            let close = |(a, b): (f64, f64)| (a / b - 1.0).abs() < tolerance;
            let agree = found == expected || found.zip(expected).is_some_and(close);
            assert!(agree, "{figure} of {name} is {found:?}, not {expected:?}");
        }
    }
}

#[test]
fn scale_and_offset_change_no_diagnostic() {
    let plain = summarise(values("ar1_pos09"));
    for (scale, offset) in [(1.0, 1e6), (1e-20, 0.0), (1e-300, 0.0), (1e307, 0.0)] {
        let moved = summarise(values("ar1_pos09") * scale + offset);
        for ((name, found), (_, expected)) in
            figures(&moved[0], scale).into_iter().zip(figures(&plain[0], 1.0)).skip(1)
        {
            assert!((found.unwrap() / expected.unwrap() - 1.0).abs() < 1e-6, "{name} at {scale}");
        }
    }
}

#[test]
fn the_verdict_gives_the_reason() {
    let flaws = |name| summarise(values(name)).verdict().flaws().to_vec();
    assert_eq!(flaws("iid"), []);
    assert!(matches!(flaws("constant")[..], [Flaw::Constant { .. }]));
    assert!(matches!(flaws("short")[..], [Flaw::TooShort { draws: 8, .. }]));
    assert!(matches!(flaws("one_chain")[..], [Flaw::FewEffectiveDraws { .. }]));
    assert!(matches!(flaws("each_chain_stuck")[..], [Flaw::ChainsDisagree { .. }]));
    assert!(matches!(
        flaws("one_stuck_chain")[..],
        [Flaw::ChainsDisagree { .. }, Flaw::LongStay { .. }]
    ));
    for name in ["shifted_chain", "scaled_chain", "trend"] {
        assert!(matches!(flaws(name)[..], [Flaw::ChainsDisagree { .. }]), "{name}");
    }
}

#[test]
fn the_printed_summary_leads_with_the_verdict() -> Result<()> {
    let text = Draws::from_array(values("iid"))?.with_names(["level"])?.summary().to_string();
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(lines[0], "Converged: every R-hat is under 1.01 and every ESS is at least 400.");
    let row: Vec<&str> = lines[4].split_whitespace().collect();
    assert_eq!(row[..4], ["level", "-0.0036", "0.0153", "0.9931"]);
    assert_eq!(row[7..], ["1.002", "4225", "3866"]);
    Ok(())
}

#[test]
fn quantiles_and_histograms_are_exact() -> Result<()> {
    let draws = Draws::from_array(array![[[4.0], [0.0], [1.0]], [[8.0], [2.0], [3.0]]])?;
    let summary = draws.summary();
    assert_eq!((summary[0].q05, summary[0].median, summary[0].q95), (0.25, 2.5, 7.0));
    assert_eq!([0.0, 0.5, 1.0].map(|p| draws.quantile("x[0]", p).unwrap()), [0.0, 2.5, 8.0]);
    assert!(draws.quantile("x[0]", f64::NAN).is_err() && draws.quantile("x[0]", 1.5).is_err());
    assert!(matches!(draws.quantile("y", 0.5), Err(Error::NoSuchName { .. })));

    let histogram = draws.histogram("x[0]", 2)?.with_curve(f64::ln)?;
    assert_eq!((histogram.edges(), histogram.counts()), (&[0.0, 4.0, 8.0][..], &[4, 2][..]));
    approx::assert_abs_diff_eq!(histogram.expected().unwrap(), &[1.5, 4.5][..], epsilon = 1e-12);
    assert_eq!(histogram.to_string().matches('●').count(), 2);
    assert!(draws.histogram("x[0]", 0).is_err() && draws.histogram("x[0]", usize::MAX).is_err());
    assert!(histogram.with_curve(|_| f64::NAN).is_err());
    Ok(())
}

#[test]
fn bad_arrays_are_refused() {
    assert!(matches!(Draws::from_array(Array3::zeros((4, 0, 1))), Err(Error::Empty { .. })));
    let error = Draws::from_array(array![[[0.0], [f64::NAN]]]).unwrap_err();
    assert_eq!(error.to_string(), "entry [0, 1, 0] of the draws is NaN; it must be finite");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_finite_draws_give_a_nan(
        chains in 1..4_usize,
        length in 1..70_usize,
        palette in prop::collection::vec(
            prop::sample::select(vec![0.0, -0.0, 1.0, 0.1, 5e-324, -1e-300, f64::MAX, f64::MIN]),
            1..4,
        ),
        picks in prop::collection::vec(0..3_usize, 210),
    ) {
        let pick = |(chain, draw, _)| palette[picks[chain * length + draw] % palette.len()];
        let draws = Draws::from_array(Array3::from_shape_fn((chains, length, 1), pick)).unwrap();
        let text = format!("{:?} {0} {}", draws.summary(), draws.histogram("x[0]", 5).unwrap());
        prop_assert!(!text.contains("NaN"), "{text}");
    }
}
