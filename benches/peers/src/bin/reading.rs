//! ergodic's side of the race on reading an edge list.

use ergodic::io;
use peers::{Job, timed};

fn main() -> ergodic::Result<()> {
    let job = Job::from_arguments();
    let path: String = job.word(0);
    timed("graph", || &path, |path| io::read_edges(path)?.to_page_rank())?;
    let edges = timed("seconds", || &path, io::read_edges)?;
    let ids: Vec<f64> = edges.labels().map(|label| label.parse().unwrap()).collect();
    let numbers = edges.entries().flat_map(|(from, to, weight)| [ids[from], ids[to], weight]);
    job.answer(&numbers.collect::<Vec<f64>>());
    Ok(())
}
