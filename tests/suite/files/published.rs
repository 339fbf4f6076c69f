//! Published files, read as they are.

use std::path::PathBuf;

use ergodic::{Result, io};
use serde_json::{Value, from_value};

use super::contents;

fn data(file: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("ERGODIC_DATA").expect("ERGODIC_DATA names the data folder"))
        .join(file)
}

#[test]
#[ignore = "needs ERGODIC_DATA"]
fn tables() -> Result<()> {
    let cases: Vec<Value> =
        serde_json::from_str(&std::fs::read_to_string(data("chains.json")).unwrap()).unwrap();
    for (file, labels) in [
        ("blanden_mobility.csv", "Bottom|2nd|3rd|Top"),
        ("craigsendi_cd4_counts.csv", "0-49|50-74|75-UP"),
        ("JLT.csv", "0|1|2|3|4|5|6|7"),
    ] {
        let case = cases.iter().find(|case| case["source"] == file).unwrap();
        let rows = |value: &Value| from_value::<Vec<Vec<f64>>>(value.clone()).unwrap().concat();
        let table = io::read_table(data(file))?;
        assert_eq!(contents(&table), (labels.to_owned(), rows(&case["matrix"])));
        let (found, expected) =
            (table.to_chain()?.stationary()?, rows(&case["expected"]["stationary"]));
        assert_eq!(found.iter().len(), expected.len());
        for ((label, found), expected) in found.iter().zip(expected) {
            assert!((found - expected).abs() <= 1e-12 * expected, "{file}: {label}");
        }
        let sums: Vec<f64> = from_value(case["expected"]["row_sums"].clone()).unwrap();
        let least = sums.into_iter().fold(f64::INFINITY, f64::min);
        assert!((table.rescaling().least - least).abs() < 1e-12, "{file}");
    }
    Ok(())
}

#[test]
#[ignore = "needs ERGODIC_DATA"]
fn wikipedia_votes() -> Result<()> {
    let votes = io::read_edges(data("wiki-Vote.txt"))?;
    assert_eq!((votes.states(), votes.entries().len()), (7115, 103_689));
    let ranks = votes.to_page_rank()?.stationary()?;
    let best = [("4037", 0.004_607_173_5), ("15", 0.003_679_864_1), ("6634", 0.003_586_852_3)];
    for ((id, rank), expected) in ranks.ranked().into_iter().zip(best) {
        assert!(id == expected.0 && (rank - expected.1).abs() < 1e-10, "{id}: {rank}");
    }
    Ok(())
}

/// Both files have ids from 1 with no gaps, and three numbers on each line after the second.
#[test]
#[ignore = "needs ERGODIC_DATA"]
fn weighted_graphs() -> Result<()> {
    let (web, ragusa) = (data("foodweb-baydry.konect"), data("Ragusa16.mtx"));
    for (read, path, sizes) in [
        (io::read_edges(&web)?, web, (128, 2137)),
        (io::read_matrix_market(&ragusa)?, ragusa, (24, 81)),
    ] {
        assert_eq!((read.states(), read.entries().len()), sizes);
        let text = std::fs::read_to_string(path).unwrap();
        let words = text.lines().skip(2).flat_map(str::split_whitespace);
        let numbers = read
            .entries()
            .flat_map(|(from, to, weight)| [(from + 1) as f64, (to + 1) as f64, weight]);
        assert!(numbers.eq(words.map(|word| word.parse::<f64>().unwrap())));
        assert_eq!(read.to_page_rank()?.stationary()?.iter().len(), sizes.0);
    }
    Ok(())
}
