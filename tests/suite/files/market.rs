//! Matrix Market files.

use ergodic::io::{FileFlaw::*, parse_matrix_market};

use super::{assert_reads, assert_refused};

#[test]
fn every_kind_that_can_hold_a_chain() {
    let (general, symmetric) = ([1.0, 2.0, 3.0, 0.0], [1.0, 3.0, 3.0, 0.0]);
    for (rest, numbers) in [
        ("coordinate real general\n% note\n\n2 2 4\n1 1 1e0\n2 1 3\n1 2 1.5\n1 2 .5", general),
        ("Coordinate INTEGER Symmetric\n 2 2 2\n1 1 1\n2\t1  3", symmetric),
        ("coordinate pattern general\n2 2 2\n1 2\n2 2", [0.0, 1.0, 0.0, 1.0]),
        ("coordinate pattern symmetric\n2 2 1\n2 1", [0.0, 1.0, 1.0, 0.0]),
        ("array real general\n2 2\n1\n3\n2\n0", general),
        ("array integer symmetric\n2 2\n1\n3\n0", symmetric),
    ] {
        assert_reads(
            parse_matrix_market,
            &format!("%%MatrixMarket matrix {rest}"),
            "1|2",
            &numbers,
        );
    }
}

#[test]
fn faults_are_named_with_their_lines() {
    assert_refused(parse_matrix_market, &[("", Format, 1, "banner"), ("1 2", Format, 1, "banner")]);
    assert_refused(
        |rest| parse_matrix_market(&format!("%%MatrixMarket matrix {rest}")),
        &[
            ("coordinate complex general", Format, 1, "\"complex\""),
            ("coordinate real skew-symmetric", Format, 1, "general or symmetric"),
            ("array pattern general", Format, 1, "\"pattern\""),
            ("array real general", Shape, 0, "size"),
            (
                "array real general\n%ergodic-label \"a\"\n%ergodic-label \"a\"\n2 2",
                Label,
                4,
                "two",
            ),
            ("array real general\n2 3", Shape, 2, "square"),
            ("array real general\n2 2\n1\n2\n3", Size, 2, "ends after 3"),
            ("array real general\n1 1\n1\n2", Size, 4, "only 1"),
            ("array real general\n9999999999 9999999999\n1", Size, 2, "too large"),
            ("coordinate real general\n400000000 400000000 1\n1 1 1", Size, 2, "too large"),
            ("coordinate real general\n2 2 99999999999999\n1 1 1", Size, 2, "too large"),
            ("coordinate real general\n2 2 1\n0 1 1", Label, 3, "from 1 to 2"),
            ("coordinate real general\n2 2 1\n1 2", Shape, 3, "row column value"),
            ("coordinate real general\n2 2 1\n1 2 -1", Number, 3, "negative"),
            ("coordinate real general\n2 2 1\n1 2 1,234", Number, 3, "plain"),
            ("coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1", Ambiguous, 4, "triangle"),
        ],
    );
}
