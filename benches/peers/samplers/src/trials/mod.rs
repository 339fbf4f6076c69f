//! The race on hard targets. Each run goes on until it passes, refuses or is late, and one that
//! passes is right or wrong by its own standard errors.

mod ours;
#[cfg(feature = "nuts-rs")]
mod peers;
mod trial;

use crate::cache::Cache;
use crate::hard::{HELD_OUT, Recipe, TARGETS, Target};
use crate::table::{self, figure, geometric_mean, median};
use crate::{Options, Result};
use trial::{Ending, Entrant, Mark};

macro_rules! nuts_rs {
    ($name:literal, $settings:ident) => {
        Entrant {
            name: $name,
            suits: |_| true,
            #[cfg(feature = "nuts-rs")]
            sample: Some(peers::$settings),
            #[cfg(not(feature = "nuts-rs"))]
            sample: None,
        }
    };
}

const PEERS: [Entrant; 3] = [
    nuts_rs!("nuts-rs diagonal", diagonal),
    nuts_rs!("nuts-rs low-rank", low_rank),
    nuts_rs!("nuts-rs WALNUTS", walnuts),
];

const ENDINGS: [Ending; 4] = [Ending::Right, Ending::Refused, Ending::Late, Ending::Wrong];

/// The runs of one sampler on one target.
struct Heat {
    target: &'static str,
    has_one_mode: bool,
    sampler: &'static str,
    is_peer: bool,
    marks: Vec<Mark>,
}

pub fn run(options: &Options) -> Result<()> {
    // Summaries would use every core, and idle threads would add to the CPU time.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let targets = chosen(if options.held_out { HELD_OUT } else { TARGETS }, options)?;
    let ours = ours::OURS.iter().filter(|ours| options.wants(ours.name));
    let peers = PEERS.iter().filter(|_| !options.alone);
    let entrants: Vec<_> = ours.map(|ours| (ours, false)).chain(peers.map(|p| (p, true))).collect();

    println!("Up to {} seeds and {} CPU seconds, on one thread.", options.seeds, options.limit);
    println!("Costs are medians of all runs, and ESS is the median of the right ones.");
    let (mut cache, mut heats) = (options.open_cache()?, vec![]);
    let columns = "Target, d, Sampler, Right, Refused, Late, Wrong, Evaluations, Seconds, \
        ESS in 1000, ESS a second, Worst that passed (errors)";
    table::header(columns.split(", ").chain(options.alone.then_some("First refusal")));
    for (name, build) in targets {
        let target = build();
        for &(entrant, is_peer) in entrants.iter().filter(|(entrant, _)| (entrant.suits)(&target)) {
            let marks = marks(entrant, (name, &target), is_peer.then_some(&mut cache), options)?;
            let has_one_mode = target.cover.is_none();
            let heat = Heat { target: name, has_one_mode, sampler: entrant.name, is_peer, marks };
            let cells = heat.cells(target.dimension).into_iter();
            table::row(cells.chain(options.alone.then(|| heat.first_refusal())));
            heats.push(heat);
        }
    }
    let names: Vec<_> = entrants.iter().map(|(entrant, _)| entrant.name).collect();
    show_totals(&names, &heats);
    if !options.alone {
        show_ratios(&names, &heats);
    }
    Ok(())
}

/// The targets of `--only`, each of whose words is a whole name or else a part of some.
fn chosen(set: &[Recipe], options: &Options) -> Result<Vec<Recipe>> {
    let is_whole = |word: &str| set.iter().any(|(name, _)| *name == word);
    let fits =
        |word: &str, name: &str| if is_whole(word) { name == word } else { name.contains(word) };
    let words = options.models([""]);
    if let Some(word) = words.iter().find(|word| !set.iter().any(|(name, _)| fits(word, name))) {
        return Err(format!("no target of this set has {word} in its name").into());
    }
    Ok(set.iter().filter(|(name, _)| words.iter().any(|word| fits(word, name))).copied().collect())
}

/// Runs each seed in turn, until most runs so far have been late.
fn marks(
    entrant: &Entrant,
    (name, target): (&str, &Target),
    mut cache: Option<&mut Cache>,
    options: &Options,
) -> Result<Vec<Mark>> {
    let mut marks = vec![];
    for seed in 1..=options.seeds {
        let run = || entrant.run(target, seed, options);
        let had_time = |mark: &Mark| mark.ending != Ending::Late || mark.seconds >= options.limit;
        marks.push(match &mut cache {
            Some(cache) => cache.recall((entrant.name, name, seed), had_time, run)?,
            None => run()?,
        });
        if 2 * marks.iter().filter(|mark| mark.ending == Ending::Late).count() > marks.len() {
            break;
        }
    }
    Ok(marks)
}

impl Heat {
    fn ended(&self, ending: Ending) -> impl Iterator<Item = &Mark> {
        self.marks.iter().filter(move |mark| mark.ending == ending)
    }

    /// The median over the right runs, if there are any, of the ESS for some cost.
    fn ess_for(&self, cost: fn(&Mark) -> f64) -> Option<f64> {
        let rates: Vec<_> = self.ended(Ending::Right).map(|mark| mark.ess / cost(mark)).collect();
        (!rates.is_empty()).then(|| median(rates))
    }

    fn ess_a_second(&self) -> Option<f64> {
        self.ess_for(|mark| mark.seconds)
    }

    fn cells(&self, dimension: usize) -> Vec<String> {
        let typical = |of: fn(&Mark) -> f64| figure(median(self.marks.iter().map(of)));
        let rates = [self.ess_for(|mark| 1e-3 * mark.evaluations), self.ess_a_second()];
        let passed = self.ended(Ending::Right).chain(self.ended(Ending::Wrong));
        let worst = passed.max_by(|a, b| a.errors.total_cmp(&b.errors));
        let mut cells =
            vec![self.target.to_owned(), dimension.to_string(), self.sampler.to_owned()];
        cells.extend(ENDINGS.map(|ending| self.ended(ending).count().to_string()));
        cells.extend([typical(|mark| mark.evaluations), typical(|mark| mark.seconds)]);
        cells.extend(rates.map(|rate| rate.map_or("-".to_owned(), figure)));
        cells.push(worst.map_or("-".to_owned(), |m| format!("{} ({:.1})", m.note, m.errors)));
        cells
    }

    fn first_refusal(&self) -> String {
        self.ended(Ending::Refused).next().map_or("-".to_owned(), |m| m.note.replace('\n', " "))
    }
}

fn show_totals(samplers: &[&str], heats: &[Heat]) {
    let columns = "Modes, Sampler, Targets, Right in 95% on, Ever wrong on, Runs right, Refused, \
        Late, Wrong";
    table::header(columns.split(", "));
    for (modes, has_one_mode) in [("one", true), ("several", false)] {
        for &sampler in samplers {
            let heats =
                heats.iter().filter(|h| h.sampler == sampler && h.has_one_mode == has_one_mode);
            let count = |is: fn(&&Heat) -> bool| heats.clone().filter(is).count();
            let targets = [
                count(|_| true),
                count(|heat| 20 * heat.ended(Ending::Right).count() >= 19 * heat.marks.len()),
                count(|heat| heat.ended(Ending::Wrong).next().is_some()),
            ];
            let runs = ENDINGS.map(|ending| heats.clone().flat_map(|h| h.ended(ending)).count());
            if targets[0] > 0 {
                let counts = targets.iter().chain(&runs).map(usize::to_string);
                table::row([modes.to_owned(), sampler.to_owned()].into_iter().chain(counts));
            }
        }
    }
}

/// Our ESS a second over that of the best peer, on the targets where some peer is ever right.
fn show_ratios(samplers: &[&str], heats: &[Heat]) {
    let best_peer = |target: &str| {
        let peers = heats.iter().filter(|heat| heat.is_peer && heat.target == target);
        peers.filter_map(Heat::ess_a_second).reduce(f64::max)
    };
    let columns = "ESS a second over the best nuts-rs, Targets where that is ever right, \
        And ours too, Geometric mean on those, Lowest";
    table::header(columns.split(", "));
    for &sampler in samplers {
        let ours = heats.iter().filter(|heat| heat.sampler == sampler && !heat.is_peer);
        let pairs: Vec<_> =
            ours.filter_map(|heat| Some((heat.ess_a_second(), best_peer(heat.target)?))).collect();
        let ratios: Vec<_> =
            pairs.iter().filter_map(|(ours, peer)| Some((*ours)? / peer)).collect();
        if !pairs.is_empty() {
            let lowest = ratios.iter().copied().reduce(f64::min);
            let figures = [lowest.map(|_| geometric_mean(&ratios)), lowest];
            let cells = [sampler.to_owned(), pairs.len().to_string(), ratios.len().to_string()];
            table::row(cells.into_iter().chain(figures.map(|f| f.map_or("-".to_owned(), figure))));
        }
    }
}
