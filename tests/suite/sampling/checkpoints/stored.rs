//! Files and records that earlier builds stored. `tests/fixtures/checkpoints/README.md` says how.

use std::fs;
use std::path::{Path, PathBuf};

use ergodic::Error;
use ergodic::draws::Tally;
use ergodic::prelude::*;
use ndarray::s;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cases::{self, digest, digest_of};
use super::scratch;

fn fixtures(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(folder)
}

/// The lines of a folder's list of digests, once every file is seen to have its own.
fn pinned(folder: &str) -> Vec<Vec<String>> {
    let list = fs::read_to_string(fixtures(folder).join("digests.txt")).unwrap();
    let lines =
        Vec::from_iter(list.lines().map(|line| Vec::from_iter(line.split(' ').map(String::from))));
    for line in &lines {
        assert_eq!(
            digest(fs::read(fixtures(folder).join(&line[0])).unwrap()),
            line[1],
            "{}",
            line[0]
        );
    }
    let is_fixture = |file: &fs::DirEntry| file.file_name().as_encoded_bytes().starts_with(b"v");
    assert_eq!(
        fs::read_dir(fixtures(folder)).unwrap().flatten().filter(is_fixture).count(),
        lines.len()
    );
    lines
}

/// A copy of a stored checkpoint.
pub fn copy_of(name: &str) -> (tempfile::TempDir, PathBuf) {
    let (folder, path) = scratch();
    fs::write(&path, fs::read(fixtures("checkpoints").join(name)).unwrap()).unwrap();
    (folder, path)
}

#[test]
fn every_stored_checkpoint_opens_whole_and_goes_on() {
    let mut left = pinned("checkpoints");
    cases::for_each(|case, run, resume| {
        let is_of_case =
            |line: &mut Vec<String>| line[0][3..].replace("-warming", "") == format!("{case}.bin");
        for line in left.extract_if(.., is_of_case) {
            let (name, (_folder, path)) = (&line[0], copy_of(&line[0]));
            let read = Draws::read_checkpoint(&path);
            let old = resume(&run, &path).unwrap_or_else(|error| panic!("{name}: {error}"));
            if line[2] == "none" {
                assert!(matches!(read, Err(Error::Empty { .. })), "{name}");
            } else {
                assert_eq!((digest_of(&old), &old), (line[2].clone(), &read.unwrap()), "{name}");
            }

            let kept = old.view().dim().1;
            let longer = resume(&run.clone().draws(kept + 40), &path).unwrap();
            assert_eq!(longer.view().slice(s![.., ..kept, ..]), old.view(), "{name}");
            for (chain, added) in longer.view().slice(s![.., kept.., ..]).outer_iter().enumerate() {
                assert!(
                    added.outer_iter().any(|draw| draw != added.row(0)),
                    "{name}: chain {chain} is stuck"
                );
            }
            let was_tuned_again =
                longer.description().is_some_and(|text| text.contains("Tuned again"));
            assert_eq!(was_tuned_again, line[2] != "none", "{name}");
            assert_eq!((longer.warmup(), longer.seed()), (old.warmup(), old.seed()), "{name}");
            assert!(longer.tally().proposals >= old.tally().proposals, "{name}");
            assert_eq!(Draws::read_checkpoint(&path).unwrap(), longer, "{name}");
        }
    });
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn a_run_from_another_build_goes_on_from_its_last_points() {
    for name in ["v1-no-warm-up.bin", "v2-no-warm-up.bin"] {
        let (_folder, path) = copy_of(name);
        // No proposal is accepted, since every point but those that the file knows is ruled out.
        let old = Draws::read_checkpoint(&path).unwrap();
        let is_known = |x: &[f64]| {
            x == [0.5, 0.25] || old.view().rows().into_iter().any(|row| row.to_vec() == x)
        };
        let density = |x: &[f64]| if is_known(x) { cases::quartic(x) } else { f64::NEG_INFINITY };
        let run = Run::new().chains(2).warmup(0).draws(21).seed(1);
        let draws = super::saved(&run, &RandomWalkMH::new(density).step_size(1.0), &path).unwrap();
        assert_eq!(draws.view().slice(s![.., 20, ..]), old.view().slice(s![.., 19, ..]), "{name}");
        assert_eq!((draws.tally().proposals, draws.tally().accepted), (42, old.tally().accepted));
    }
}

/// Each record is read, and is written again byte for byte. postcard does not describe its fields.
#[test]
fn every_stored_record_opens_whole() {
    fn check<T: Serialize + DeserializeOwned>(name: &str) -> T {
        let [json, binary] = ["json", "postcard"]
            .map(|kind| fs::read(fixtures("records").join(format!("v1-{name}.{kind}"))).unwrap());
        let (from_json, from_binary): (T, T) =
            (serde_json::from_slice(&json).unwrap(), postcard::from_bytes(&binary).unwrap());
        assert_eq!(postcard::to_allocvec(&from_json).unwrap(), binary, "{name}");
        assert_eq!(serde_json::to_vec(&from_binary).unwrap(), json, "{name}");
        from_json
    }
    assert_eq!(pinned("records").len(), 2 * 11);
    assert_eq!(check::<Draws>("draws").tally(), check::<Tally>("tally"));
    assert_eq!(check::<ChainRng>("generator"), ChainRng::new(7));
    let [dense, ..] = ["dense", "sparse", "hubs"].map(check::<MarkovChain>);
    let [entrywise, _] = ["entrywise", "bounded"].map(check::<Probabilities>);
    assert!(dense.stationary().unwrap().total_variation(&entrywise).unwrap() < 1e-15);
    assert!((check::<ContinuousChain>("rates").stationary().unwrap()[0] - 0.75).abs() < 1e-15);
    assert_eq!(check::<Named<String>>("named").probability("a", "b").unwrap(), 0.3);
    assert_eq!(check::<Named<String, ContinuousChain>>("named-rates").labels(), ["up", "down"]);
}
