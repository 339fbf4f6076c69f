//! Edge lists.

use std::fmt::Write;

use ergodic::io::{FileFlaw::*, parse_edges, read_edges};
use ergodic::{Error, Result};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{assert_reads, assert_refused};

#[test]
fn ids_ascend_however_they_are_written() {
    for text in [
        "30 4\n4 30\n30 30",
        "# a, b\n% c\n 30\t4 \n\n4  30\n# d\n30 30",
        "30,4,\n4, 30,\n,,\n30 ,30",
        "\"30\";\"4\"\n4;30\n30;30",
        "30.0,4\n4.0,30\n3.0E+01,30",
        "30 4 # the first\n4 30\n30 30",
        "My links\npage link\n30 4\n4 30\n30 30",
        "Links\nTarget,Source\n4,30\n30,4\nTarget,Source\n30,30",
        ",from,to,year,remark\n0,30,4,1999,x\n1,4,30,1999\n2,30,30,2000,y",
    ] {
        assert_reads(parse_edges, text, "4|30", &[0.0, 1.0, 1.0, 1.0]);
    }
    assert_reads(parse_edges, "4294967295 12345678", "12345678|4294967295", &[0., 0., 1., 0.]);
    assert_reads(parse_edges, "4294967296 1", "4294967296|1", &[0.0, 1.0, 0.0, 0.0]);
    assert_reads(parse_edges, "007 7\n# padding", "007|7", &[0.0, 1.0, 0.0, 0.0]);
    assert_reads(parse_edges, "% sym unweighted\n1 2\n2 2", "1|2", &[0.0, 1.0, 1.0, 1.0]);
}

#[test]
fn weights_and_text_labels() {
    for text in [
        "1 2 0.5\n2 1 2",
        "1 2\t2.5e-1\n1 2 .25\n2 1 2\n2 2 0",
        "1 2 0,5\n2 1 2",
        "1;2;0,5\n2;1;2",
        "sep=|\n1|2|0.5\n2|1|2",
        "1,2,50%\n2,1,200%",
        "weight\tto\tfrom\n0.5\t2\t1\n2\t1\t2",
        "Trips,by,air\nfrom,to,clicks\n1,2,0.5\n2,1,2",
    ] {
        assert_reads(parse_edges, text, "1|2", &[0.0, 0.5, 2.0, 0.0]);
    }
    for text in [
        "New York,Rome,0.5\nRome,New York,2",
        "New York\tRome\t0,5\nRome\tNew York\t2",
        "\"New York\" Rome 0.5\nRome \"New York\" 2",
        "city;next;flights\nNew York;Rome;0,5\nRome;New York;2",
    ] {
        assert_reads(parse_edges, text, "New York|Rome", &[0.0, 0.5, 2.0, 0.0]);
    }
    assert_reads(parse_edges, "b a 0,5\na b 2,0", "b|a", &[0.0, 0.5, 2.0, 0.0]);
}

#[test]
fn faults_are_named_with_their_lines() {
    assert_refused(
        parse_edges,
        &[
            ("# nothing", Shape, 0, "no edges"),
            ("from,to", Shape, 0, "no edges"),
            ("1 2\n\n3\n4 5", Shape, 3, "fields"),
            ("1 2\n3 4 5", Shape, 2, "fields"),
            ("1 2 1 999\n2 1 1 999", Shape, 1, "name the columns"),
            ("1 2 1\n3 4", Shape, 2, "fields"),
            ("from,to,weight\n3,4,", Number, 2, "empty"),
            ("to,weight\na,4", Shape, 1, "lacks"),
            ("1 2 1\n3 4 -1", Number, 2, "negative"),
            ("1 2 1\n3 4 inf", Number, 2, "finite"),
            ("1 2 1\n3 4 1e-400", Number, 2, "too small"),
            ("1 2 1\n3 4 1x", Number, 2, "\"1x\""),
            ("a b NaN\nb a 1", Number, 1, "\"NaN\""),
            ("a b heavy\nb a 1", Ambiguous, 1, "header"),
            ("2. a\na '2.", Label, 2, "apostrophes"),
            ("1,2\n,4", Label, 2, "node"),
            ("1,2\n3,#DIV/0!", Label, 2, "node"),
            ("a,\"b\nc\"\nd,\"e", Label, 3, "never closed"),
            ("1;2;1.234\n2;1;5", Ambiguous, 1, "thousands"),
            ("1.0,a\na,1", Ambiguous, 1, "one way"),
            ("a #b\n#b a", Ambiguous, 2, "comment"),
            ("went to\nfrom to\nto went", Ambiguous, 1, "header"),
            ("from,to,cost,gain\n1,2,3,4", Ambiguous, 1, "weight"),
            ("% bip unweighted\n1 1", Format, 1, "bipartite"),
            ("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1", Format, 1, "Market"),
        ],
    );
}

#[test]
fn likely_slips_are_noted() -> Result<()> {
    for (text, words) in [
        ("ann bob\nBob. ann", "line 2 has \"Bob.\""),
        ("1 2\n2 3\n3 l", "line 3 has the node \"l\""),
        ("page link\na b\nb a", "line 1 is taken as an edge"),
    ] {
        let edges = parse_edges(text)?;
        assert!(matches!(edges.notes(), [note] if note.contains(words)), "{edges:?}");
    }
    assert!(parse_edges("a b\nb c\nc a")?.notes().is_empty());
    Ok(())
}

#[test]
fn a_list_is_a_chain_a_graph_or_rates() -> Result<()> {
    let edges = parse_edges("up down 1\ndown up 3\nup up 2")?;
    assert!((edges.to_chain()?.stationary()?["up"] - 0.75).abs() < 1e-15);
    assert!((edges.to_page_rank()?.damping(1.0).stationary()?["up"] - 0.75).abs() < 1e-15);
    assert_eq!(edges.to_continuous_chain()?.chain().exit_rates(), [1.0, 3.0]);
    let error = parse_edges("up down")?.to_chain().unwrap_err();
    assert!(matches!(error, Error::NeverLeft { label, .. } if label == "\"down\""));
    Ok(())
}

/// The text spans several of the pieces that threads read, and has ids of every length.
#[test]
fn a_long_list_is_read_exactly() -> Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    for (end, least_shift) in [("\n", 0), ("\r\n", 16), ("\r", 0)] {
        let (mut text, mut expected) = (String::new(), Vec::new());
        while text.len() < 1 << 20 {
            let [from, to] =
                [(); 2].map(|()| rng.random::<u32>() >> rng.random_range(least_shift..32));
            let weight = rng.random::<f64>();
            let comment = if weight < 0.001 { format!("# note{end}{end}") } else { String::new() };
            write!(text, "{from} {to}\t{weight}{end}{comment}").unwrap();
            expected.push((from, to, weight));
        }
        let path = std::env::temp_dir().join(format!("ergodic-edges-{}", std::process::id()));
        std::fs::write(&path, format!("\u{feff}from to weight{end}{text}")).unwrap();
        let edges = read_edges(&path)?;
        std::fs::remove_file(path).unwrap();
        assert!(edges.entries().eq(parse_edges(&text)?.entries()));
        let ids: Vec<u32> = edges.labels().map(|label| label.parse().unwrap()).collect();
        assert!(ids.is_sorted_by(|a, b| a < b));
        assert!(
            edges.entries().map(|(from, to, weight)| (ids[from], ids[to], weight)).eq(expected)
        );

        let last = text.matches(end).count() + 1;
        let error = parse_edges(&(text + "1 2 x")).unwrap_err();
        assert!(
            matches!(error, Error::BadFile { line: Some(line), .. } if line == last),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn joined_exports_and_trailing_comments_make_no_false_nodes() {
    assert_reads(parse_edges, "from,to\na,b\n\u{feff}from,to\nb,a", "a|b", &[0.0, 1.0, 1.0, 0.0]);
    assert_reads(parse_edges, "a,b\n\u{feff}b,a", "a|b", &[0.0, 1.0, 1.0, 0.0]);
    assert_refused(
        parse_edges,
        &[
            ("from,to\nfrom,to\n", Shape, 0, "no edges"),
            ("from,to\na,b # the first\nb,a", Ambiguous, 2, "and a comment"),
        ],
    );
}
