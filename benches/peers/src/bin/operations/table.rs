//! Times calls on inputs of three sizes, and prints a row for each call.

use std::cell::LazyCell;
use std::time::Instant;

use ergodic::Result;

/// A call's source text, and the call.
pub type Operation<'a, Input> = (&'a str, &'a dyn Fn(&Input) -> Result<()>);

/// `operations![name: Type; call, …]`. A call may use `?`, and its answer is dropped.
macro_rules! operations {
    ($input:tt: $kind:ty; $($call:expr),* $(,)?) => {
        [$((stringify!($call), &(|#[allow(unused)] $input: &$kind| {
            _ = std::hint::black_box($call);
            Ok(())
        }) as &dyn Fn(&$kind) -> ergodic::Result<()>)),*]
    };
}

pub fn is_chosen(row: &str) -> bool {
    std::env::args().len() == 1 || std::env::args().skip(1).any(|part| row.contains(&part))
}

/// The best of up to twenty runs within a fifth of a second, or of one.
pub fn seconds(mut work: impl FnMut() -> Result<()>) -> (f64, Result<()>) {
    let (began, mut best, mut outcome) = (Instant::now(), f64::INFINITY, Ok(()));
    for _ in (0..20).take_while(|&run| run == 0 || began.elapsed().as_millis() < 200) {
        let start = Instant::now();
        outcome = work();
        best = best.min(start.elapsed().as_secs_f64());
    }
    (best, outcome)
}

/// The last column is how many times longer the largest input takes than the usual one.
pub fn table<Input>(
    title: &str,
    sizes: [usize; 3],
    input: impl Fn(usize) -> Result<Input>,
    operations: &[Operation<'_, Input>],
) {
    let inputs = LazyCell::new(|| {
        let [small, usual, large] = sizes;
        println!("\n| {title}, ms | {small} | {usual} | {large} | Growth |\n|---|---|---|---|---|");
        sizes.map(|size| input(size).expect("the input is valid"))
    });
    for (call, operation) in operations {
        let call = call.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
        if is_chosen(&format!("{title}: {call}")) {
            let timed = inputs.each_ref().map(|input| seconds(|| operation(input)));
            let cells = timed.each_ref().map(|(time, outcome)| {
                format!("{:.3}{}", 1e3 * time, if outcome.is_ok() { "" } else { ", refused" })
            });
            println!("| `{call}` | {} | {:.0} |", cells.join(" | "), timed[2].0 / timed[1].0);
        }
    }
}
