//! Named states, and chains from a rule.

use ergodic::finite::named::Start;
use ergodic::prelude::*;
use ergodic::{Error, Place};
use ndarray::array;
use rand::{SeedableRng, rngs::StdRng};

use super::assert_entrywise;

/// The labels are owned, and are looked up by `&str`.
fn loan() -> Named<String> {
    let rows =
        array![[0.85, 0.05, 0.1, 0.0], [0.5, 0.0, 0.0, 0.5], [0., 0., 1., 0.], [0., 0., 0., 1.]];
    let labels = ["current", "late", "repaid", "default"].map(String::from);
    Named::new(MarkovChain::from_rows(rows).unwrap(), labels).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert_entrywise(&[found], &[expected], 1e-13, "the answer");
}

/// The error inside, and the labels that were added.
#[track_caller]
fn unwrapped<T>(result: ergodic::Result<T>) -> (Error, Vec<String>) {
    match result.map(drop).unwrap_err() {
        Error::Labelled { source, labels, .. } => {
            (*source, labels.into_iter().map(|pair| pair.1).collect())
        }
        other => panic!("no labels in: {other}"),
    }
}

#[test]
fn questions_take_and_give_labels() -> ergodic::Result<()> {
    let loan = loan();
    assert_eq!(loan.probability("late", "default")?, 0.5);
    assert_near(loan.hitting_probabilities(["default"])?["current"], 0.2);
    assert_near(loan.committor(["late"], ["repaid"])?["current"], 1.0 / 3.0);
    assert_near(loan.hitting_times(["repaid", "default"])?["current"], 8.4);
    assert_near(loan.absorption_times()?["late"], 5.2);
    assert_near(loan.absorption_probabilities()?[("late", "default")], 0.6);
    assert_near(loan.absorption_probabilities()?.column("repaid")?["current"], 0.8);
    assert_near(loan.expected_visits("late")?["current"], 4.0);
    assert_near(loan.limit("late")?["repaid"], 0.4);
    assert_near(loan.evolve("late", 2)?["repaid"], 0.05);
    assert_eq!(loan.stationary_distributions()?[1]["default"], 1.0);
    let loss = |state: &String| f64::from(state == "default");
    assert_near(loan.average_rewards(loss)?["late"], 0.6);
    assert_near(loan.discounted_rewards(loss, 0.5)?["default"], 2.0);
    let shorter = loan.censored(["default", "repaid", "late"])?;
    assert_near(shorter.probability("late", "late")?, 1.0 / 6.0);

    let sky = Named::from_transition_weights([('s', 's', 3.0), ('s', 'r', 1.0), ('r', 's', 1.0)])?;
    assert_near(sky.return_times()?[&'r'], 5.0);
    assert_near(sky.hitting_time_matrix()?.row(&'s')?[&'r'], 4.0);
    assert_near(sky.by_label(MarkovChain::stationary_ln)?[&'r'].exp(), 0.2);
    assert_near(sky.stationary()?.expectation(|&day| f64::from(day == 's')), 0.8);
    Ok(())
}

#[test]
fn a_start_is_matched_by_label() -> ergodic::Result<()> {
    let loan = loan();
    let book = loan.distribution([("late", 1.0), ("current", 2.0), ("current", 1.0)])?;
    assert_near(loan.limit(&book)?["default"], 0.3);
    let other = loan.censored(["default", "repaid", "late", "current"])?;
    assert_eq!(book.over(&other)?.as_slice(), [0.0, 0.0, 0.25, 0.75]);
    let fewer = loan.censored(["default", "repaid"])?;
    assert!(matches!(fewer.limit(&book), Err(Error::NoSuchLabel { .. })));
    Ok(())
}

#[test]
fn a_path_is_the_numbered_one_with_labels() -> ergodic::Result<()> {
    let (loan, rng) = (loan(), || StdRng::seed_from_u64(3));
    let numbered = loan.chain().simulate(1, 50, &mut rng())?;
    let expected: Vec<&String> = numbered.iter().map(|&state| &loan.labels()[state]).collect();
    assert_eq!(loan.simulate("late", 50, &mut rng())?, expected);
    assert!(matches!(loan.simulate("late", usize::MAX, &mut rng()), Err(Error::TooLarge { .. })));
    Ok(())
}

#[test]
fn page_rank_is_by_label() -> ergodic::Result<()> {
    let web = Named::from_edges([(70, 5), (5, 900), (900, 70), (900, 1)])?.damping(0.5);
    let plain = PageRank::from_edges(4, [(0, 1), (1, 2), (2, 0), (2, 3)])?.damping(0.5);
    assert_eq!(web.stationary()?.values(), &plain.stationary()?);
    assert_eq!(web.stationary()?.ranked()[0].0, &900);
    assert_near(web.derive(MarkovChain::new)?.probability(&70, &5)?, 0.625);
    assert_eq!(web.teleport_to(&1)?.stationary()?[&1], 1.0);
    let (_, labels) = unwrapped(Named::from_weighted_edges([("a", "b", 1.0), ("b", "c", -1.0)]));
    assert_eq!(labels, ["\"b\"", "\"c\""]);
    Ok(())
}

#[test]
fn errors_name_labels() {
    let loan = loan();
    let quoted = |labels: &[&str]| labels.iter().map(|l| format!("{l:?}")).collect::<Vec<_>>();
    assert_eq!(unwrapped(loan.stationary()).1, quoted(&["repaid", "default"]));
    assert_eq!(unwrapped(loan.ask(MarkovChain::kemeny_constant)).1.len(), 2);
    assert_eq!(unwrapped(loan.committor(["default"], ["default"])).1, quoted(&["default"]));
    assert_eq!(unwrapped(loan.censored(["default", "default"])).1, quoted(&["default"]));
    assert_eq!(unwrapped(loan.censored(["late", "repaid"])).1, quoted(&["default"]));
    assert_eq!(unwrapped(loan.distribution([("late", -1.0)])).1, quoted(&["late"]));
    let reward = |state: &String| if state == "repaid" { f64::NAN } else { 0.0 };
    assert_eq!(unwrapped(loan.average_rewards(reward)).1, quoted(&["repaid"]));
    assert_eq!(unwrapped(Named::from_transitions([("a", "b", 1.0)])).1, quoted(&["b"]));
    assert_eq!(
        loan.hitting_times(["Late"]).unwrap_err().to_string(),
        r#"no state is labelled "Late"; there are "current", "late", "repaid", "default""#
    );
    let ends = loan.absorption_probabilities().unwrap();
    assert!(matches!(ends.get("late", "late"), Err(Error::NoSuchLabel { .. })));
    assert!(matches!(loan.by_label(|_| Ok(vec![0.0])), Err(Error::LengthMismatch { .. })));
}

#[test]
fn labels_are_distinct_and_as_many_as_the_states() {
    let chain = || loan().into_chain();
    let repeated = Named::new(chain(), [1, 2, 3, 2]);
    assert!(matches!(repeated, Err(Error::RepeatedLabel { first: 1, second: 3, .. })));
    assert!(matches!(Named::new(chain(), 0..3), Err(Error::LengthMismatch { found: 3, .. })));
    assert!(matches!(Named::new(chain(), 0..6), Err(Error::LengthMismatch { found: 6, .. })));
    assert!(matches!(Named::new(chain(), 0_u64..), Err(Error::LengthMismatch { .. })));
    assert!(matches!(Named::<u8>::from_transitions([]), Err(Error::Empty { .. })));
}

#[test]
fn structure_names_labels() {
    let structure = loan().structure();
    assert_eq!(structure.transient_states(), ["current", "late"]);
    assert_eq!(structure.closed_classes(), [["repaid"], ["default"]]);
    assert_eq!((structure.classes().len(), structure.converges()), (3, false));
    assert!(structure.to_string().starts_with(
        "4 states, with 2 closed classes: {repaid}, {default}; the 2 transient states {current, late}"
    ));
}

#[test]
fn answers_print_aligned() -> ergodic::Result<()> {
    let named = Named::new(loan().into_chain(), ["a \"b\"", "e\u{301}", "x\ny", ""])?;
    let values = named.by_label(|_| Ok(vec![12.5, 1.5e-300, f64::INFINITY, f64::MAX]))?;
    let lines = ["a \"b\"   12.5", "e\u{301}       1.5e-300", "x\\ny   inf"];
    assert!(values.to_string().starts_with(&lines.join("\n")), "{values}");
    assert_eq!(format!("{:.1}", values.ranked().top(2)), "x\\ny  inf\n\"\"      1.8e308");
    let flip = Named::from_transitions([((0, 1), (10, 1), 1.0), ((10, 1), (0, 1), 1.0)])?;
    assert_eq!(
        format!("{:.1}", flip.to_table()?),
        "         (0, 1)  (10, 1)\n(0, 1)      0.0      1.0\n(10, 1)     1.0      0.0"
    );
    Ok(())
}

#[test]
fn long_answers_are_abridged() -> ergodic::Result<()> {
    let ring = Rule::new(0, |&state| [((state + 1) % 100, 1.0)]).explore()?;
    let (shares, table) = (ring.stationary()?, ring.to_table()?);
    let text = format!("{shares:.2}");
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!((lines.len(), &lines[14..17]), (31, &["14  0.01", "…   …", "85  0.01"][..]));
    assert_eq!(format!("{shares:#}").lines().count(), 100);
    let words = |text: String| text.split_whitespace().count();
    assert_eq!(
        (words(table.to_string()), words(format!("{table:#}"))),
        (32 * 12 - 1, 101 * 101 - 1)
    );
    Ok(())
}

/// Two independent walks with a drift, whose equilibrium is a product of geometric ones.
#[test]
fn a_rule_reaches_each_state_once() -> ergodic::Result<()> {
    let mut calls = 0;
    let rule = Rule::new((3, 3), |&(a, b): &(i32, i32)| {
        calls += 1;
        let moves = [((a + 1, b), 1.0), ((a - 1, b), 2.0), ((a, b + 1), 1.0), ((a, b - 1), 4.0)];
        let is_inside = |(a, b)| (0..40).contains(&a) && (0..50).contains(&b);
        let moves = moves.map(|(to, weight)| (if is_inside(to) { to } else { (a, b) }, weight));
        moves.into_iter().chain([((-1, -1), 0.0)])
    });
    let walks = rule.max_states(2000).explore_weights()?;
    assert_eq!((calls, walks.labels().len(), walks.labels()[0]), (2000, 2000, (3, 3)));
    let shares = walks.stationary()?;
    assert_near(shares[&(30, 20)] / shares[&(0, 0)], 0.5_f64.powi(70));
    Ok(())
}

#[test]
fn a_rule_is_refused_at_its_first_fault() {
    let mut calls = 0;
    let endless = Rule::new(0, |&n: &u64| {
        calls += 1;
        [(n + 1, 1.0)]
    });
    assert!(matches!(endless.max_states(99).explore(), Err(Error::TooLarge { limit: 99.0, .. })));
    assert_eq!(calls, 99);
    let endless_row = Rule::new(0, |_| std::iter::repeat((0, 0.0))).explore();
    assert!(matches!(endless_row, Err(Error::TooLarge { .. })));
    let none = Rule::new(0, |_| [(0, 1.0)]).max_states(0).explore();
    assert!(matches!(none, Err(Error::InvalidCount { .. })));

    let at_twelve = |value| Rule::new(10, move |&n| [(n + 1, if n == 12 { value } else { 1.0 })]);
    for bad in [-0.5, f64::NAN, f64::INFINITY] {
        let (error, labels) = unwrapped(at_twelve(bad).explore());
        assert!(error.to_string().contains(&format!("is {bad:?};")), "{error}");
        assert_eq!(labels, ["12", "13"]);
    }
    let (error, labels) = unwrapped(at_twelve(0.9).explore());
    assert!(matches!(error, Error::WrongSum { place: Place::OutOf(2), sum: 0.9, .. }));
    assert_eq!(labels, ["12"]);
    assert_eq!(unwrapped(at_twelve(0.0).explore_weights()).1, ["12"]);
}

#[test]
fn continuous_time_is_by_label() -> ergodic::Result<()> {
    let machine = Named::from_rates([("up", "down", 1.0), ("down", "up", 3.0)])?;
    assert_near(machine.stationary()?["up"], 0.75);
    assert_near(machine.hitting_times(["up"])?["down"], 1.0 / 3.0);
    assert_near(machine.evolve("up", 0.5)?["down"], -0.25 * (-2.0_f64).exp_m1());
    assert_eq!((machine.rate("down", "up")?, machine.to_table()?[("up", "up")]), (3.0, -1.0));
    let rng = || StdRng::seed_from_u64(1);
    let path = machine.simulate("down", 20.0, &mut rng())?;
    assert!(
        path.iter().map(|stay| *stay.0).eq(["down", "up"].into_iter().cycle().take(path.len()))
    );
    assert_eq!(machine.walk("down", &mut rng())?.nth(1), Some(path[1]));

    // Each of three atoms decays at the rate 2, and the last state lists nothing.
    let decay = |&atoms: &u32| atoms.checked_sub(1).map(|fewer| (fewer, 2.0 * f64::from(atoms)));
    let atoms = Rule::new(3, decay).explore_rates()?;
    assert_near(atoms.absorption_times()?[&3], 11.0 / 12.0);
    assert_near(atoms.occupation_times(&3)?[&2], 0.25);
    assert_eq!(unwrapped(Rule::new('a', |_| [('b', -1.0)]).explore_rates()).1, ["'a'", "'b'"]);
    Ok(())
}

#[test]
fn groups_are_labelled_by_their_key() -> ergodic::Result<()> {
    let is_over = |state: &String| state == "repaid" || state == "default";
    let coarse = loan().grouped(is_over, |_, groups| {
        assert_eq!(groups, [0, 0, 1, 1]);
        MarkovChain::from_rows(array![[0.75, 0.25], [0.0, 1.0]])
    })?;
    assert_eq!(coarse.probability(&false, &true)?, 0.25);
    let unchanged = loan().grouped(is_over, |chain, _| Ok(chain.clone()));
    assert!(matches!(unchanged, Err(Error::LengthMismatch { .. })));
    Ok(())
}

#[test]
fn answers_compare_and_iterate_by_label_and_errors_name_whole_numbers() -> ergodic::Result<()> {
    let square = |labels: [char; 4]| {
        let corners = FnMatrix::new(4, |corner| [(corner ^ 1, 0.5), (corner ^ 2, 0.5)]);
        Named::new(MarkovChain::new(corners)?, labels)
    };
    let (walk, other) = (square(['a', 'b', 'c', 'd'])?, square(['a', 'b', 'd', 'c'])?);
    assert_eq!(walk.stationary()?, square(['a', 'b', 'c', 'd'])?.stationary()?);
    assert_ne!(walk.stationary()?, other.stationary()?);
    assert_eq!((&walk.stationary()?).into_iter().next_back(), Some((&'d', &0.25)));
    let uneven = walk.grouped(|&corner| corner == 'a', MarkovChain::lumped).unwrap_err();
    assert!(uneven.to_string().ends_with("(state 1 is 'b', state 3 is 'd')"), "{uneven}");
    let none = walk.chain().leading_eigenvalues(0).unwrap_err().to_string();
    assert_eq!(none, "the number of eigenvalues is 0; it must be at least 1");
    Ok(())
}
