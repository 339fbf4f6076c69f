//! Event logs, and the fits to them.

use ergodic::Result;
use ergodic::io::Reader;
use ergodic::prelude::*;
use ergodic::rand::seq::SliceRandom;

use crate::inputs::{hubs, rng};
use crate::table::table;

struct Log {
    events: Vec<(usize, f64, usize)>,
    text: String,
    histories: Histories<usize>,
    counts: Named<usize, TransitionCounts>,
}

/// Shuffled rows, twenty for each subject, over a hundredth as many states.
fn log(rows: usize) -> Result<Log> {
    let (states, rng) = (rows / 100, &mut rng());
    let path =
        MarkovChain::from_transition_weights(states, hubs(states))?.simulate(0, rows, rng)?;
    let event = |row: usize| (row / 20, (row % 20 + 1) as f64, path[row]);
    let mut events: Vec<_> = (0..rows).map(event).collect();
    events.shuffle(rng);
    let line = |&(who, day, state): &_| format!("u{who},2024-03-{day:02} 09:30:00,s{state}\n");
    let text = events.iter().map(line).collect();
    let histories = Histories::from_events(events.iter().copied())?;
    let counts = histories.counts()?.largest_connected_class()?;
    Ok(Log { events, text, histories, counts })
}

pub fn time() {
    let asked = operations![log: Log;
        Reader::new().columns([0, 1, 2]).parse_event_log(&log.text)?,
        Histories::from_events(log.events.iter().copied())?,
        Histories::from_sequences(log.events.chunks(20).map(|rows| rows.iter().map(|row| row.2)))?,
        log.histories.counts()?,
        log.histories.clone().lag(5).counts()?,
        log.histories.order(3)?,
        log.histories.rate_counts()?.maximum_likelihood()?,
        log.counts.largest_connected_class()?,
        log.counts.reversible()?,
    ];
    table("Event log, rows", [1_000, 100_000, 1_000_000], log, &asked);
}
