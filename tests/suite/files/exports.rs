//! Files as other programs save them, and layouts that the user states.

use std::path::PathBuf;

use ergodic::io::{self, Direction, FileFlaw::*, Reader, parse_edges};
use ergodic::{Error, Result};

use super::{assert_reads, assert_refused, contents};

const CLEAN: &str = "1 2\n1 3\n2 3\n3 1\n3 4\n4 1";

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures/files", name].iter().collect()
}

#[test]
fn saved_edge_lists_are_the_clean_one() -> Result<()> {
    let clean = parse_edges(CLEAN)?;
    for name in [
        "r_write_table_edges.txt",
        "edges.txt.gz",
        "networkx_default.txt",
        "pd_citing.csv",
        "konect_temporal.txt",
    ] {
        assert_eq!(io::read_edges(fixture(name))?, clean, "{name}");
    }
    let numbered = fixture("pandas_header_0_1.csv");
    assert!(matches!(
        io::read_edges(&numbered),
        Err(Error::BadFile { flaw: Ambiguous, line: Some(1), .. })
    ));
    assert_eq!(Reader::new().header(true).read_edges(&numbered)?, clean);
    assert_eq!(Reader::new().header(false).read_edges(&numbered)?.states(), 5);
    Ok(())
}

#[test]
fn row_names_and_attributes_are_no_nodes() {
    for text in [
        "\"V1\" \"V2\" \"V3\"\n\"7\" \"a\" \"b\" 0.5\n\"3\" \"b\" \"a\" 2",
        "\"weight\"\t\"to\"\t\"from\"\n\"1\"\t0.5\t\"b\"\t\"a\"\n\"2\"\t2\t\"a\"\t\"b\"",
        "\"\";\"citing\";\"cited\";\"n\"\n\"1\";\"a\";\"b\";0,5\n\"2\";\"b\";\"a\";2",
        "Links\n,0,1,2\n0,a,b,0.5\n1,b,a,2.0",
        "\tx\ty\tn\n0\ta\tb\t0.5\n1\tb\ta\t2",
        ",Unnamed: 0,from,to,n\n0,0,a,b,0.5\n1,1,b,a,2",
        "Unnamed: 0,x,y,n\n0,a,b,0.5\n1,b,a,2",
        "a b {'weight': 0.5}\nb a {}\nb a {'colour': 'red, dark'}",
        "a,b,{'day': 3, 'weight': np.float64(0.5)}\nb,a,{'weight': 2, 'day': 4}",
    ] {
        assert_reads(parse_edges, text, "a|b", &[0.0, 0.5, 2.0, 0.0]);
    }
    assert_reads(parse_edges, "\"x\" \"y\"\n\"1\" \"a\" \"b\"", "a|b", &[0.0, 1.0, 0.0, 0.0]);
    assert_reads(parse_edges, "2 2\n0 1 0.5 go\n1 0 2", "0|1", &[0.0, 0.5, 2.0, 0.0]);
}

#[test]
fn gephi_says_of_each_edge_whether_it_is_directed() -> Result<()> {
    let trees = [0, 3, 1, 0, 3, 0, 2, 0, 1, 2, 0, 5, 0, 0, 5, 0].map(f64::from);
    let path = fixture("gephi_undirected.csv");
    assert_eq!(contents(&io::read_edges(&path)?), ("ash|birch|cedar|elm".into(), trees.to_vec()));
    assert_eq!(Reader::new().direction(Direction::Forward).read_edges(&path)?.entries().len(), 4);
    assert_eq!(
        Reader::new().direction(Direction::Undirected).read_edges(&path)?.entries().len(),
        8
    );
    let mixed = "Source,Target,Type,Id,Label,timeset\n1,2,Undirected,0,,\n2,2,Undirected,1,,\n1,2,Directed,2,,";
    assert_reads(parse_edges, mixed, "1|2", &[0.0, 2.0, 1.0, 1.0]);
    Ok(())
}

#[test]
fn matrices_of_prism_fortran_and_scipy() -> Result<()> {
    let prism = io::read_edges(fixture("prism.tra"))?;
    assert_eq!(contents(&prism).1, [0.5, 0.5, 0.0, 0.25, 0.0, 0.75, 1.0, 0.0, 0.0]);
    assert_eq!(contents(&io::read_matrix_market(fixture("fortran.mtx"))?).1, [0.0, 1.0, 1.0, 0.0]);
    assert_eq!(
        contents(&io::read_matrix_market(fixture("scipy_uint.mtx"))?).1,
        [3.0, 1.0, 2.0, 4.0]
    );
    Ok(())
}

#[test]
fn a_list_that_reads_two_ways_is_a_question() -> Result<()> {
    assert_refused(
        parse_edges,
        &[
            ("1 2 1082040961\n2 1 1082155839", Ambiguous, 1, "Unix times"),
            ("src,dst,ts\n1,2,1082040961000\n2,1,1082155839000", Ambiguous, 2, "Unix times"),
            ("0,1,2\n1,1,3\n2,2,3\n3,3,1", Ambiguous, 1, "row names"),
            ("V1 V2\n5 1 2\n9 1 3", Ambiguous, 2, "row names"),
            ("citing,cited,year\n1,2,1999\n2,1,2003", Ambiguous, 1, "two nodes and a weight"),
            ("index,0,1\n0,1,2\n1,2,1", Ambiguous, 1, "header"),
            ("Source,Target,Type\na,b,Undirected.\nb,c,Undirected", Ambiguous, 2, "neither"),
            ("page,link\na,b\nb,a", Ambiguous, 1, "header"),
            (",citing,cited\n-,-,-\n0,1,2\n1,2,1", Ambiguous, 2, "units"),
            ("from,to\nid,id\n1,2\n2,1", Ambiguous, 2, "units"),
            ("from,to\n-,-\na,b\nb,a", Ambiguous, 2, "units"),
            ("0,1,2\n0,1,0.5\n1,0,0.25", Ambiguous, 1, "header"),
            ("\"x\" \"y\"\n\"1\" 1 2\n\"2\" NA 3", Label, 3, "\"NA\""),
            ("3 5\n0 0 0.5\n0 1 0.5", Size, 1, "promises 5"),
            ("2 2 2\n0 0 1 1\n1 0 0 1", Shape, 2, "fields"),
        ],
    );
    assert!(parse_edges("0,1\n1,0\n1,2")?.notes()[0].contains("taken as an edge"));
    let clean = parse_edges("1 2\n2 1")?;
    assert_eq!(parse_edges(",citing,cited\n#-,-,-\n0,1,2\n1,2,1")?, clean);
    assert_eq!(Reader::new().header(true).parse_edges("from,to\nid,id\n1,2\n2,1")?.states(), 3);
    assert_eq!(parse_edges("from,to\nroot,1\n1,2\n2,1")?.states(), 3);
    assert!(parse_edges("0 1\n1 2\n2 0")?.notes().is_empty());
    assert_eq!(parse_edges("from,to,weight\n1,2,1082040961\n2,1,1082155839")?.entries().len(), 2);
    Ok(())
}

#[test]
fn an_accent_in_one_or_two_parts_is_one_node() {
    assert_reads(parse_edges, "\u{e9} a\na e\u{301}", "\u{e9}|a", &[0.0, 1.0, 1.0, 0.0]);
    assert_reads(parse_edges, "e\u{301} a\na \u{e9}", "e\u{301}|a", &[0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn what_is_stated_is_not_guessed() -> Result<()> {
    let ends = |reader: Reader, text: &str| reader.parse_edges(text).map(|all| contents(&all));
    let one_way = ("1|2".to_owned(), vec![0.0, 1.0, 0.0, 0.0]);
    assert_eq!(ends(Reader::new().columns([0, 1]), "1 2 1082040961")?, one_way);
    assert_eq!(ends(Reader::new().columns([2, 1]), "at by of x\n7 2 1 9")?, one_way);
    assert_eq!(ends(Reader::new().columns(["a", "b"]), "Links\nb;n;a\n2;5;1")?, one_way);
    assert_eq!(ends(Reader::new().separator(':'), "1:2")?, one_way);
    assert_eq!(ends(Reader::new().direction(Direction::Backward), "2 1")?, one_way);
    assert_eq!(
        ends(Reader::new().direction(Direction::Forward), "% sym unweighted\n1 2")?,
        one_way
    );
    assert_eq!(ends(Reader::new().header(false), "from to\nto from")?.0, "from|to");
    assert_eq!(ends(Reader::new().separator(' '), "a,b c,d")?.0, "a,b|c,d");

    let with = |columns: [&'static str; 2]| {
        move |text: &str| Reader::new().columns(columns).parse_edges(text)
    };
    assert_refused(with(["a", "c"]), &[("a,b\n1,2", Label, 1, "\"c\" is not among")]);
    assert_refused(with(["a", "a"]), &[("a,b\n1,2", Label, 1, "twice")]);
    assert_refused(
        |text| Reader::new().columns([0, 2]).parse_edges(text),
        &[("1 2", Label, 1, "not among")],
    );
    assert!(matches!(
        Reader::new().columns([0]).parse_edges("1 2"),
        Err(Error::InvalidCount { .. })
    ));
    assert!(matches!(Reader::new().separator('é').parse_edges("1é2"), Err(Error::Mismatch { .. })));
    Ok(())
}

#[test]
fn a_compressed_file_that_is_cut_short_is_an_error() -> Result<()> {
    let (folder, bytes) = (tempfile::tempdir()?, std::fs::read(fixture("edges.txt.gz"))?);
    let path = folder.path().join("cut.gz");
    for length in 2..bytes.len() {
        std::fs::write(&path, &bytes[..length])?;
        assert!(matches!(io::read_edges(&path), Err(Error::Io { path: Some(_), .. })), "{length}");
    }
    Ok(())
}

#[cfg(feature = "csv")]
#[test]
fn data_frames_are_tables() -> Result<()> {
    let shares = vec![0.9, 0.075, 0.025, 0.15, 0.8, 0.05, 0.25, 0.25, 0.5];
    for (name, labels) in [
        ("R_dataframe_spaces.csv", "No pain|Mild pain|Severe pain"),
        ("pd_reset_nums.csv", "1|2|3"),
    ] {
        assert_eq!(contents(&io::read_table(fixture(name))?), (labels.into(), shares.clone()));
    }
    for (text, labels) in [
        (",from,b,a\n0,a,0.3,0.7\n1,b,0.6,0.4", "a|b"),
        (",index,0,1\n0,0,0.7,0.3\n1,1,0.4,0.6", "0|1"),
        ("\"from\" \"b\" \"a\"\n\"1\" \"a\" 0.3 0.7\n\"2\" \"b\" 0.6 0.4", "a|b"),
        ("B.B,A.A,\n0.3,0.7,a a\n0.6,0.4,b b", "a a|b b"),
        (",AA.,AA..1\nAA+,0.7,0.3\nAA-,0.4,0.6", "AA+|AA-"),
        (",X0.49,X50.\n0-49,0.7,0.3\n50+,0.4,0.6", "0-49|50+"),
        (",b,e\u{301}\n\u{e9},0.3,0.7\nb,0.6,0.4", "\u{e9}|b"),
    ] {
        assert_reads(io::parse_table, text, labels, &[0.7, 0.3, 0.4, 0.6]);
    }
    assert_refused(io::parse_table, &[(",AA-,B\nAA+,0.7,0.3\nB,0.4,0.6", Label, 2, "no column")]);
    Ok(())
}

#[cfg(feature = "csv")]
#[test]
fn a_table_is_read_as_it_is_stated_to_be() -> Result<()> {
    let shares = ("1|2".to_owned(), vec![0.7, 0.3, 0.4, 0.6]);
    for (reader, text) in [
        (Reader::new().columns([0]), "0,1,2\n1,0.7,0.3\n2,0.4,0.6"),
        (Reader::new().columns(["k"]), "2,k,1\n0.3,1,0.7\n0.6,2,0.4"),
        (Reader::new().header(true), "2,1\n1,0.3,0.7\n2,0.6,0.4"),
        (Reader::new().header(true).separator('|'), "1|2\n0.7|0.3\n0.4|0.6"),
        (Reader::new().header(false).columns([0]), "1,0.7,0.3\n2,0.4,0.6"),
        (Reader::new().direction(Direction::Backward), ",1,2\n1,0.7,0.4\n2,0.3,0.6"),
    ] {
        assert_eq!(contents(&reader.parse_table(text)?), shares, "{text}");
    }
    assert_eq!(Reader::new().header(false).parse_table("7,3,10\n4,6,10\n11,9,20")?.states(), 3);
    let by_rows = Reader::new().direction(Direction::Forward).parse_table("70,40\n30,60")?;
    assert_eq!(by_rows.to_chain()?.probability("1", "0")?, 1.0 / 3.0);
    Ok(())
}
