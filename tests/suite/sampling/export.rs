//! Draws on their way out and in, and what is computed from them.

use ergodic::Error;
use ergodic::prelude::*;
use ndarray::{Array2, Array3, Axis, array};
use rand::{RngExt, SeedableRng, rngs::StdRng};

fn series(values: &[f64]) -> Draws {
    Draws::from_array(Array3::from_shape_vec((1, values.len(), 1), values.to_vec()).unwrap())
        .unwrap()
}

/// Whole numbers below 1,000, which stay exact under a large offset.
fn noise(shape: (usize, usize, usize)) -> Array3<f64> {
    let mut rng = StdRng::seed_from_u64(1);
    Array3::from_shape_simple_fn(shape, || f64::from(rng.random_range(0..1000)))
}

#[track_caller]
fn assert_close(found: &Array2<f64>, expected: &Array2<f64>, tolerance: f64) {
    assert_eq!(found.dim(), expected.dim());
    assert!((found - expected).iter().all(|gap| gap.abs() <= tolerance), "{found}\n{expected}");
}

#[test]
fn the_hdi_is_the_first_of_the_shortest_intervals() {
    let values = noise((3, 67, 1));
    let mut sorted: Vec<f64> = values.iter().copied().collect();
    sorted.sort_by(f64::total_cmp);
    let draws = Draws::from_array(values).unwrap();
    for mass in (1..=200).map(|step| f64::from(step) / 200.0) {
        let span = ((mass * 201.0) as usize).min(200);
        let ends = sorted.windows(span + 1).map(|window| (window[0], window[span]));
        let shortest = ends.min_by_key(|(low, high)| (high - low) as u32).unwrap();
        assert_eq!(draws.hdi("x[0]", mass).unwrap(), shortest, "{mass}");
    }
    assert_eq!(series(&[7.0]).hdi("x[0]", 0.5).unwrap(), (7.0, 7.0));
    let vast = series(&[-1.7e308, -1e308, 1e308, 1.1e308]);
    assert_eq!(vast.hdi("x[0]", 0.5).unwrap(), (-1e308, 1.1e308));
    for mass in [0.0, -0.5, 94.0, f64::NAN] {
        assert!(matches!(draws.hdi("x[0]", mass), Err(Error::InvalidValue { .. })));
    }
    assert!(matches!(draws.hdi("y", 0.5), Err(Error::NoSuchName { .. })));
}

/// Long runs find their tails from a sample, which the last of these series misleads.
#[test]
fn the_hdi_of_many_draws_is_exact() {
    let values = Vec::from_iter(noise((1, 8192, 1))).into_iter().zip(0..);
    let squared: Vec<f64> = values.clone().map(|(value, _)| (value - 300.0) * value).collect();
    let periodic =
        values.map(|(value, at)| if at % 4 == 0 { 1e3 * (value - 500.0) } else { value });
    for mut values in [squared, periodic.collect()] {
        let draws = series(&values);
        values.sort_by(f64::total_cmp);
        for mass in [0.01, 0.3, 0.5, 0.9, 0.999] {
            let span = (mass * 8192.0) as usize;
            let ends = values.windows(span + 1).map(|window| (window[0], window[span]));
            assert_eq!(
                draws.hdi("x[0]", mass).ok(),
                ends.min_by_key(|(low, high)| (high - low) as u32)
            );
        }
    }
}

#[test]
fn autocorrelation_has_its_closed_form_at_any_scale() {
    for (offset, scale) in [(0.0, 1.0), (1e15, 1.0), (0.0, 1e308), (0.0, 1e-310)] {
        let sign = |draw: usize| if draw.is_multiple_of(2) { 1.0 } else { -1.0 };
        let draws = series(&(0..200).map(|draw| offset + scale * sign(draw)).collect::<Vec<_>>());
        for lags in [0, 5, 191, 199] {
            let exact = |(_, lag)| sign(lag) * (200 - lag) as f64 / 200.0;
            let expected = Array2::from_shape_fn((1, lags + 1), exact);
            assert_close(&draws.autocorrelation("x[0]", lags).unwrap(), &expected, 1e-14);
        }
        assert!(matches!(draws.autocorrelation("x[0]", 200), Err(Error::InvalidCount { .. })));
    }
    let stuck = Draws::from_array(array![[[1.0], [2.0]], [[0.1], [0.1]]]).unwrap();
    let message = stuck.autocorrelation("x[0]", 1).unwrap_err().to_string();
    assert!(message.contains("never changes in chain 1"), "{message}");
}

#[test]
fn covariance_and_correlation_follow_their_definitions_at_any_scale() {
    let values = noise((2, 300, 53));
    let rows = values.to_shape((600, 53)).unwrap();
    let centred = &rows - &rows.mean_axis(Axis(0)).unwrap();
    let covariance = centred.t().dot(&centred) / 599.0;
    let spreads = covariance.diag().sqrt();
    let correlation = &covariance / &spreads / spreads.view().insert_axis(Axis(1));
    let fortran = values.t().as_standard_layout().into_owned().reversed_axes();
    for values in [values.clone(), &values + 1e15, fortran] {
        let found = Draws::from_array(values).unwrap().covariance().unwrap();
        assert_close(&found, &covariance, 1e-9);
        assert_eq!(found, found.t());
    }
    for scale in [1.0, 1e300, 1e-300] {
        let draws = Draws::from_array(&values * scale).unwrap();
        assert_close(&draws.correlation().unwrap(), &correlation, 1e-14);
        assert_eq!(draws.covariance().is_err(), scale > 1.0);
    }

    let constant = Draws::from_array(array![[[0.0, 0.1, 1.0], [0.0, 0.1, 3.0]]]).unwrap();
    assert_eq!(constant.covariance().unwrap(), Array2::from_diag(&array![0.0, 0.0, 2.0]));
    assert!(matches!(constant.correlation(), Err(Error::Undetermined { .. })));
    assert!(matches!(series(&[1.0]).covariance(), Err(Error::InvalidCount { .. })));
    let wide = Draws::from_array(Array3::zeros((1, 2, 1_000_000))).unwrap();
    assert!(matches!(wide.covariance(), Err(Error::TooLarge { .. })));
}

#[test]
fn parameters_are_selected_and_derived() {
    let values = array![[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]];
    let fortran = values.t().as_standard_layout().into_owned().reversed_axes();
    for values in [values, fortran] {
        let draws = Draws::from_array(values).unwrap();
        let draws = draws.with_names(["a[0]", "ab", "a[1]", "b.c"]).unwrap();
        let some = draws.select(["b", "a[1]", "a"]).unwrap();
        assert_eq!(some.names(), ["b.c", "a[1]", "a[0]"]);
        assert_eq!(some.view(), array![[[4.0, 3.0, 1.0], [8.0, 7.0, 5.0]]]);
        assert!(matches!(draws.select(["c"]), Err(Error::NoSuchName { .. })));
        assert!(matches!(draws.select([""; 0]), Err(Error::Empty { .. })));

        let mut calls = 0;
        let derived = draws.derive(|x| {
            calls += 1;
            (x[0] * x[3], calls)
        });
        assert_eq!(derived.unwrap().view(), array![[[4.0, 1.0], [40.0, 2.0]]]);
        let infinite = draws.derive(|x| 1.0 / (x[0] - 5.0));
        assert!(matches!(infinite, Err(Error::InvalidDraw { chain: 0, draw: 1, .. })));
        let list = |length: f64| draws.derive(|x| vec![0.0; (x[0] * length) as usize]);
        assert!(matches!(list(1.0), Err(Error::LengthMismatch { expected: 1, found: 5, .. })));
        assert!(matches!(list(0.0), Err(Error::Empty { .. })));
    }
}

#[cfg(feature = "npy")]
#[test]
fn npy_holds_the_array_in_any_layout() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.npy");
    let counted = Array3::from_shape_fn((2, 3, 4), |(i, j, k)| (12 * i + 4 * j + k) as f64 / 7.0);
    for axes in [[0, 1, 2], [2, 1, 0], [1, 0, 2]] {
        let mut values = Array3::zeros(axes.map(|axis| counted.shape()[axis])).permuted_axes(axes);
        values.assign(&counted);
        let draws = Draws::from_array(values).unwrap();
        draws.write_npy(&path).unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), include_bytes!("../../fixtures/files/numpy.npy"));
        assert!(matches!(draws.write_npy(path.join("under")), Err(Error::Io { .. })));
    }
}

#[cfg(feature = "csv")]
mod stan {
    use std::fs;
    use std::path::Path;

    use ergodic::Result;
    use ergodic::io::FileFlaw;
    use ergodic::io::draws::{CsvReader, CsvWriter};
    use tempfile::tempdir;

    use super::*;

    /// Laid out as CmdStan does it: 3 steps of warm-up thinned by 2 leave 2 rows.
    const CMDSTAN: &str = "\
# method = sample (Default)
#   sample
#     num_samples = 6
#     num_warmup = 3
#     save_warmup = true
#     thin = 2
#             max_depth = 4
#   seed = 77
lp__,treedepth__,divergent__,energy__,mu,m.1.2
-9,4,1,1,nan,90
-8,4,1,1,80,inf
# Adaptation terminated
# Step size = 0.7
# 1.5, 2.5
-1,4,0,inf,0.5,1e-3
-2,2,1,2,-1.25,2
-3,3,1,3,2,+3.5
#
#  Elapsed Time: 0.1 seconds (Warm-up)
";

    fn read_with(reader: CsvReader, texts: &[&str]) -> Result<Draws> {
        let folder = tempdir().unwrap();
        let save = |(index, text): (usize, &&str)| {
            let path = folder.path().join(format!("{index}.csv"));
            fs::write(&path, text).unwrap();
            path
        };
        reader.read(texts.iter().enumerate().map(save))
    }

    fn read(texts: &[&str]) -> Result<Draws> {
        read_with(CsvReader::new(), texts)
    }

    fn header(path: &Path) -> String {
        let text = fs::read_to_string(path).unwrap();
        text.lines().find(|line| !line.starts_with('#')).unwrap().to_owned()
    }

    fn listing(folder: &Path) -> Vec<String> {
        let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
        let mut names: Vec<_> = fs::read_dir(folder).unwrap().flat_map(name).collect();
        names.sort();
        names
    }

    fn funnel(x: &[f64], gradient: &mut [f64]) -> f64 {
        let precision = (-x[0]).exp();
        gradient[0] = -x[0] / 9.0 + 0.5 * x[1] * x[1] * precision - 0.5;
        gradient[1] = -x[1] * precision;
        -x[0] * x[0] / 18.0 - 0.5 * x[1] * x[1] * precision - 0.5 * x[0]
    }

    #[test]
    fn a_run_comes_back_with_its_statistics_and_verdict() {
        let (folder, sampler) = (tempdir().unwrap(), Nuts::new(funnel));
        let run = Run::new().draws(300).thin(3).seed(1);
        let draws = run.sample(&sampler, vec![0.0; 2]).unwrap();
        let paths = draws.write_csv(folder.path().join("run.csv")).unwrap();
        let files = (1..=4)
            .flat_map(|chain| [format!("run_{chain}.csv"), format!("run_{chain}_config.json")]);
        assert_eq!(listing(folder.path()), Vec::from_iter(files));
        assert_eq!(
            header(&paths[0]),
            "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,x.1,x.2"
        );

        let back = Draws::read_csv(&paths).unwrap();
        assert_eq!((back.view(), back.names()), (draws.view(), draws.names()));
        for name in ["log_density", "tree_depth", "leapfrog_steps", "divergent", "energy"] {
            assert_eq!(back.statistic(name).unwrap(), draws.statistic(name).unwrap());
        }
        assert!(back.statistic("stepsize").is_none() && back.description().is_none());
        assert_eq!((back.seed(), back.thin(), back.warmup()), (Some(1), 3, draws.warmup()));
        // Thinning hides some of the divergences from their column.
        assert!(draws.tally().divergences as f64 > draws.statistic("divergent").unwrap().sum());
        assert_eq!(back.tally().divergences, draws.tally().divergences);
        assert_eq!(back.summary().verdict(), draws.summary().verdict());
        assert_eq!(back.derive(|x| x[0]).unwrap().tallies(), back.tallies());

        let mut files = CsvWriter::create(folder.path().join("streamed")).unwrap();
        let chains = run.only_chains(2..4).prepare(&sampler, vec![0.0; 2]).unwrap();
        chains.stream(|block| files.append(block)).unwrap();
        let streamed = files.finish().unwrap();
        assert_eq!(streamed[1], folder.path().join("streamed_4.csv"));
        let whole = fs::read_to_string(&paths[3]).unwrap().replace("first_id = 1", "first_id = 3");
        assert_eq!(fs::read_to_string(&streamed[1]).unwrap(), whole);
    }

    /// Counts its steps, and notes more statistics as it goes.
    struct LateNotes;

    impl Sampler for LateNotes {
        type Point = u32;
        type State = u32;

        fn start(&self, point: u32, _: &mut ChainRng, _: &mut Report) -> Result<u32> {
            Ok(point)
        }

        fn step(&self, count: &mut u32, _: &mut ChainRng, report: &mut Report) -> Result<()> {
            *count += 1;
            for (name, from) in [("swaps", 4), ("energy", 7), ("jumps", 8)] {
                if *count >= from {
                    report.note(name, f64::from(*count + from));
                }
            }
            Ok(())
        }

        fn point<'a>(&self, count: &'a u32) -> &'a u32 {
            count
        }
    }

    #[test]
    fn a_statistic_that_appears_in_a_later_block_gets_its_column() -> Result<()> {
        let folder = tempdir()?;
        let run = |draws, start| {
            Run::new().chains(2).warmup(0).draws(draws).seed(1).sample(&LateNotes, start)
        };
        let mut files = CsvWriter::create(folder.path().join("blocks.csv"))?;
        for start in [0, 3, 6, 9] {
            files.append(&run(3, start)?)?;
        }
        let parts = ["blocks_1.csv.part", "blocks_2.csv.part"];
        assert_eq!(listing(folder.path()), parts);
        let whole = run(12, 0)?;
        let unfinished =
            CsvReader::new().partial().read(parts.map(|name| folder.path().join(name)))?;
        assert_eq!(unfinished.statistic("energy"), whole.statistic("energy"));
        let at_once = whole.write_csv(folder.path().join("whole.csv"))?;
        for (blocks, whole) in files.finish()?.iter().zip(at_once) {
            assert_eq!(fs::read_to_string(blocks)?, fs::read_to_string(whole)?);
        }
        Ok(())
    }

    #[test]
    fn draws_piled_at_an_edge_still_fail_when_read_back_finished_or_not() {
        let (folder, improper) = (tempdir().unwrap(), |x: &[f64]| -x[0].ln() - x[0]);
        let sampler = Constrained::new(Constraints::new().positive(1), improper, Auto::new);
        let draws = Run::new().draws(2_000).seed(1).sample(&sampler, vec![1.0]).unwrap();
        assert!(draws.tally().at_edge > 0);
        let mut unfinished = CsvWriter::create(folder.path().join("killed.csv")).unwrap();
        unfinished.append(&draws).unwrap();
        let drafts = (1..=4).map(|chain| folder.path().join(format!("killed_{chain}.csv.part")));
        let finished = draws.write_csv(folder.path().join("run.csv")).unwrap();
        for read in [Draws::read_csv(finished), CsvReader::new().partial().read(drafts)] {
            assert_eq!(read.unwrap().summary().verdict(), draws.summary().verdict());
        }
    }

    #[test]
    fn what_an_earlier_run_left_is_not_read_with_a_later_one() {
        let (folder, sampler) = (tempdir().unwrap(), Nuts::new(funnel));
        let write = |run: Run, name: &str| {
            let draws = run.draws(20).sample(&sampler, vec![0.0; 2]).unwrap();
            draws.write_csv(folder.path().join(name)).unwrap()
        };
        let four = write(Run::new().seed(1), "run.csv");
        let apart = write(Run::new().seed(2), "other.csv");
        assert_eq!(Draws::read_csv(four.iter().chain(&apart)).unwrap().view().dim().0, 8);
        fs::write(folder.path().join("run_2024.csv"), "year,sales\n").unwrap();
        let two = write(Run::new().seed(2).chains(2), "run.csv");
        let mut found = listing(folder.path());
        found.retain(|name| name.starts_with("run_") && !name.ends_with(".old"));
        assert_eq!(
            found,
            ["run_1.csv", "run_1_config.json", "run_2.csv", "run_2024.csv", "run_2_config.json"]
        );
        let mixed = two.into_iter().chain([four[2].with_added_extension("old")]);
        assert!(Draws::read_csv(mixed).unwrap_err().to_string().contains("of another run"));

        let halves =
            [0..2, 2..4].map(|chains| write(Run::new().seed(2).only_chains(chains), "half.csv"));
        let stranger = write(Run::new().seed(3).only_chains(0..2), "stranger.csv");
        assert!(Draws::read_csv(stranger.iter().chain(&halves[1])).is_err());
        let whole = Draws::read_csv(apart).unwrap();
        assert_eq!(Draws::read_csv(halves.concat()).unwrap(), whole);
        assert_eq!(
            Draws::merge(halves.map(|files| Draws::read_csv(files).unwrap())).unwrap(),
            whole
        );
    }

    #[test]
    fn a_chain_or_a_name_given_twice_is_refused() {
        let cut_twice = read_with(CsvReader::new().partial(), &["a\n1\n2\n3\n", "a\n1\n2\n"]);
        assert!(matches!(cut_twice, Err(Error::BadFile { flaw: FileFlaw::Ambiguous, .. })));
        let alike = read(&["a.1,a[0]\n1,2\n"]);
        assert!(matches!(alike, Err(Error::BadFile { flaw: FileFlaw::Label, line: Some(1), .. })));
    }

    #[test]
    fn every_finite_number_comes_back_bit_for_bit() {
        let (folder, mut rng) = (tempdir().unwrap(), StdRng::seed_from_u64(1));
        let any = std::iter::repeat_with(|| f64::from_bits(rng.random())).filter(|x| x.is_finite());
        let edges = [0.0, -0.0, 5e-324, f64::MIN_POSITIVE, f64::MAX, f64::MIN, 1e23, 0.1];
        let draws = series(&edges.into_iter().chain(any).take(20_000).collect::<Vec<_>>());
        let back = Draws::read_csv(draws.write_csv(folder.path().join("run")).unwrap()).unwrap();
        assert_eq!(back.view().mapv(f64::to_bits), draws.view().mapv(f64::to_bits));
    }

    #[test]
    fn names_become_harmless_columns_and_come_back() {
        let folder = tempdir().unwrap();
        let columns = |names: &[&str]| {
            let draws = Draws::from_array(noise((1, 2, names.len()))).unwrap();
            let draws = draws.with_names(names.iter().copied()).unwrap();
            let paths = draws.write_csv(folder.path().join("run")).unwrap();
            assert_eq!(Draws::read_csv(&paths).unwrap(), draws, "{names:?}");
            header(&paths[0]).strip_prefix("lp__,").unwrap().to_owned()
        };
        assert_eq!(columns(&["m[0][0]", "m[0][1]", "g[0].a", "t[5]"]), "m.1.1,m.1.2,g_a.1,t_5");
        let by_rows = ["m[0][0]", "m[0][1]", "g[0].a", "g[0].b", "m[1][0]", "m[1][1]", "g[1].a"];
        assert_eq!(columns(&by_rows), "m.1.1,m.2.1,m.1.2,m.2.2,g_a.1,g_a.2,g_b.1");
        assert_eq!(columns(&["a b", "a_b", "c", "c[0]"]), "a_b_0,a_b,c,c_3.1");
        assert_eq!(columns(&["=1+1", "lp__", "", "#\r\n\"", "inf"]), "x_1_1,lp,x,x_3,inf_value");
        assert_eq!(columns(&["μ", "a.1", "chain", "draw"]), "μ,a_1,chain_value,draw_value");

        let pieces =
            ["a", "b", "[0]", "[1]", "[", "]", ".", "1", "_", "%", ",", "\n", "é", " ", "="];
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..40 {
            let mut piece = || pieces[rng.random_range(0..pieces.len())];
            let mut names: Vec<String> =
                (0..60).map(|at| (0..at % 5).map(|_| piece()).collect()).collect();
            let mut seen = std::collections::HashSet::new();
            names.retain(|name| seen.insert(name.clone()));
            let line = columns(&names.iter().map(String::as_str).collect::<Vec<_>>());
            assert!(
                line.split(',').all(|column| column.starts_with(char::is_alphabetic)),
                "{line}"
            );
        }
    }

    #[test]
    fn cmdstan_output_is_read_however_it_was_saved() {
        let draws = read(&[CMDSTAN]).unwrap();
        assert_eq!(draws.view(), array![[[0.5, 1e-3], [-1.25, 2.0], [2.0, 3.5]]]);
        assert_eq!(draws.names(), ["mu", "m.1.2"]);
        assert_eq!(draws.statistic("energy").unwrap(), array![[f64::INFINITY, 2.0, 3.0]]);
        assert_eq!((draws.tally().divergences, draws.tally().cut_short), (2, 1));
        assert_eq!((draws.seed(), draws.warmup(), draws.thin()), (Some(77), 3, 2));
        for text in [
            format!("\u{feff}{CMDSTAN}"),
            CMDSTAN.replace('\n', "\r\n"),
            CMDSTAN.replace('\n', "\r"),
            CMDSTAN.replace('\n', ",,\n\n"),
            CMDSTAN.replace(',', " , "),
            CMDSTAN.replace(",mu", ",\"mu\"").replace("-1.25", "\"-1.25\""),
            CMDSTAN.replace("# Adaptation terminated\n", ""),
            CMDSTAN.replace("save_warmup = true", "save_warmup = 0"),
            CMDSTAN.replace("-9,4,1,1,nan,90\n-8,4,1,1,80,inf\n", ""),
        ] {
            assert_eq!(read(&[&text]).unwrap(), draws, "{text}");
        }
        assert_eq!(read(&["a,b\n1,2\n3,4"]).unwrap().view(), array![[[1.0, 2.0], [3.0, 4.0]]]);
        let rstan = "# iter=5\n# warmup=2\n# save_warmup=1\n# thin=2\na\n0\n1\n2\n";
        assert_eq!(read(&[rstan]).unwrap().view(), array![[[1.0], [2.0]]]);
        let fixed = "# save_warmup = 1\n# num_warmup = 1\n# algorithm = fixed_param\na\n1\n2\n";
        assert_eq!(read(&[fixed]).unwrap().view(), array![[[1.0], [2.0]]]);
    }

    #[test]
    fn only_the_numbers_of_a_whole_array_are_indices() {
        let draws = read(&["effect.2020,effect.2021,beta.1,beta.2\n1,2,3,4\n"]).unwrap();
        assert_eq!(draws.names(), ["effect.2020", "effect.2021", "beta[0]", "beta[1]"]);
        assert!(draws.summary().to_string().contains("beta[0] is the column beta.1"));
    }

    #[test]
    fn a_quantity_that_is_rightly_constant_still_passes_when_read() -> ergodic::Result<()> {
        let folder = tempfile::tempdir()?;
        let run = Run::new().seed(1).sample(&Auto::new(|x: &[f64]| -x[0] * x[0]), vec![0.0])?;
        let draws = run.derive(|x| [x[0], 1.0, -x[0], 2.0 * x[0]])?;
        let draws = draws.with_names(["m[0][0]", "m[0][1]", "m[1][0]", "m[1][1]"])?;
        let files = draws.write_csv(folder.path().join("run.csv"))?;
        Draws::read_csv(&files)?.check()?;
        CsvReader::new().select(["m[1][1]", "m[1][0]", "m[0][1]"]).read(&files)?.check()?;
        assert!(Draws::from_array(draws.into_array())?.check().is_err());
        Ok(())
    }

    #[test]
    fn a_matrix_that_we_once_wrote_by_rows_still_opens() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/files/stan_by_rows_1.csv");
        let names = [
            "μ", "m[0][0]", "m[0][1]", "m[1][0]", "m[1][1]", "g[0].a", "g[0].b", "g[1].a",
            "g[1].b", "t[5]",
        ];
        let values = Array3::from_shape_fn((1, 2, 10), |(_, draw, at)| (10 * draw + at) as f64);
        assert_eq!(
            Draws::read_csv([path]).unwrap(),
            Draws::from_array(values).unwrap().with_names(names).unwrap()
        );
    }

    #[test]
    fn bad_files_are_refused_with_their_place() {
        let cases: &[(&[&str], FileFlaw, Option<usize>)] = &[
            (&[""], FileFlaw::Shape, None),
            (&["a,b\n"], FileFlaw::Shape, None),
            (&["1,2\n3,4\n"], FileFlaw::Label, Some(1)),
            (&["a;b\n1;2\n"], FileFlaw::Format, Some(1)),
            (&[",a\n0,2\n"], FileFlaw::Label, Some(1)),
            (&["a,a\n1,2\n"], FileFlaw::Label, Some(1)),
            (&["lp__\n1\n"], FileFlaw::Shape, Some(1)),
            (&["a,.chain\n1,1\n"], FileFlaw::Format, Some(1)),
            (&["a,b\r\n\r\n1,2,3\r\n"], FileFlaw::Shape, Some(3)),
            (&["a,b\n1,\n"], FileFlaw::Shape, Some(2)),
            (&["a,b\n1,2\n#N/A,2\n"], FileFlaw::Number, Some(3)),
            (&["a,b\n1,2x\n"], FileFlaw::Number, Some(2)),
            (&["a,b\n1,2\n,2\n"], FileFlaw::Number, Some(3)),
            (&["a,b\n1,2\n-inf,2\n"], FileFlaw::Number, Some(3)),
            (&["a\0\n\0"], FileFlaw::Encoding, Some(1)),
            (&["# thin = 0\na\n1\n"], FileFlaw::Number, Some(1)),
            (&["# method = variational\na\n1\n"], FileFlaw::Format, Some(1)),
            (&["# num_samples = 2\na\n1\n2.5"], FileFlaw::Shape, Some(4)),
            (&["# num_samples = 2\na\n1\n"], FileFlaw::Size, None),
            (&["# iter=3\n# warmup=1\n# save_warmup=1\na\n1\n2\n"], FileFlaw::Size, None),
            (&["a\n1\n", "a\n1\n2\n"], FileFlaw::Shape, None),
            (&["a,b\n1,2\n", "a\n1\n"], FileFlaw::Label, None),
            (&["a\n1\n", "a,b\n1,2\n"], FileFlaw::Label, None),
            (&["a\n1\n2\n", "a\n1\n2\n"], FileFlaw::Ambiguous, None),
        ];
        for &(texts, expected, place) in cases {
            let Err(Error::BadFile { path, flaw, line, .. }) = read(texts) else {
                panic!("{texts:?}");
            };
            assert_eq!((flaw, line), (expected, place), "{texts:?}");
            assert!(path.unwrap().ends_with(format!("{}.csv", texts.len() - 1)));
        }
        assert!(matches!(read(&[]), Err(Error::Empty { .. })));
        let finite = read_with(CsvReader::new().select(["b"]), &["a,b.1\nnan,2\n"]).unwrap();
        assert_eq!(finite.view(), array![[[2.0]]]);
    }

    /// Each line is longer than the pieces in which a file is read.
    #[test]
    fn long_lines_are_read_whole_and_counted() {
        let names: Vec<String> = (0..50_000).map(|column| format!("p{column}")).collect();
        let row = ["0.03125"; 50_000].join(",");
        for end in ["\n", "\r\n", "\r"] {
            let text = [&names.join(","), &row, &row, ""].join(end);
            assert_eq!(read(&[&text]).unwrap().view(), Array3::from_elem((1, 2, 50_000), 0.03125));
            assert!(matches!(read(&[&(text + "1")]), Err(Error::BadFile { line: Some(4), .. })));
        }
    }

    #[test]
    fn a_file_cut_anywhere_gives_true_draws_or_an_error() {
        let whole = read(&[CMDSTAN]).unwrap();
        let other = CMDSTAN.replace("0.5", "0.25");
        let mut lengths = Vec::new();
        for end in 0..CMDSTAN.len() {
            let cut = &CMDSTAN[..end];
            assert!(read(&[cut]).iter().all(|draws| draws.view() == whole.view()), "{cut}");
            if let Ok(draws) = read_with(CsvReader::new().partial(), &[cut, &other]) {
                let length = draws.view().dim().1;
                let start = ndarray::s![0, ..length, ..];
                assert_eq!(draws.view().slice(start), whole.view().slice(start), "{cut}");
                lengths.push(length);
            }
        }
        lengths.dedup();
        assert_eq!(lengths, [1, 2, 3]);
    }

    #[test]
    fn unfinished_and_failed_writes_leave_the_old_files() {
        let folder = tempdir().unwrap();
        let path = folder.path().join("run.csv");
        let block = Draws::from_array(noise((2, 3, 1))).unwrap();
        let old = block.write_csv(&path).unwrap();
        let twice = ndarray::concatenate![Axis(1), block.view(), block.view()];
        let start = || {
            let mut files = CsvWriter::create(&path).unwrap();
            files.append(&block).unwrap();
            assert!(matches!(files.append(&series(&[1.0])), Err(Error::Mismatch { .. })));
            files.append(&block).unwrap();
            files
        };
        drop(start());
        assert_eq!(Draws::read_csv(&old).unwrap(), block);

        // The third chain's name is taken by a folder.
        fs::create_dir(folder.path().join("run_3.csv")).unwrap();
        let before = listing(folder.path());
        let failed = Draws::from_array(noise((3, 5, 1))).unwrap().write_csv(&path);
        assert!(matches!(failed, Err(Error::Io { .. })));
        assert_eq!(Draws::read_csv(&old).unwrap(), block);

        assert_eq!(Draws::read_csv(start().finish().unwrap()).unwrap().view(), twice);
        assert_eq!(listing(folder.path()), before);
        let parts = old.iter().map(|path| path.with_extension("csv.part"));
        assert_eq!(CsvReader::new().partial().read(parts).unwrap().view(), twice);

        assert!(matches!(CsvWriter::create(&path).unwrap().finish(), Err(Error::Empty { .. })));
    }

    #[test]
    fn a_bad_path_is_refused_before_the_first_block() {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("file"), "").unwrap();
        for bad in ["", "missing/run.csv", "file/run.csv", &"long".repeat(100)] {
            let writer = CsvWriter::create(folder.path().join(bad));
            assert!(matches!(writer, Err(Error::Io { path: Some(_), .. })), "{bad}");
        }
        drop(CsvWriter::create(folder.path().join("run.csv")).unwrap());
        assert_eq!(listing(folder.path()), ["file"]);

        // The superuser may write anywhere, so the writer has to agree with a plain write.
        let usual = fs::metadata(&folder).unwrap().permissions();
        let mut locked = usual.clone();
        locked.set_readonly(true);
        fs::set_permissions(&folder, locked).unwrap();
        let path = folder.path().join("run.csv");
        assert_eq!(CsvWriter::create(&path).is_ok(), fs::write(&path, "").is_ok());
        fs::set_permissions(&folder, usual).unwrap();
    }
}
