//! The races for effective draws.
//!
//! A cell is the median over seeds, in which a wrong answer scores 0. A model has no ratio if the
//! peer is wrong, or if nobody solves it. Where only ours is wrong the ratio is 0, and so is the mean.

use crate::cache::Cache;
use crate::models::{POSTERIORS, SYNTHETIC};
use crate::outcome::{Contestant, Outcome, Task};
use crate::table::{self, figure, geometric_mean, median};
use crate::{Options, Result, emcee, ideal, ours};

/// A model is solved if some run is right with this ESS. Short of it, being right is luck.
const SOLVED: f64 = 400.0;

pub struct Contest {
    measure: &'static str,
    score: fn(&Outcome) -> f64,
    timed: bool,
    draws: usize,
    largest_dimension: usize,
    ours: &'static [Contestant],
    peers: &'static [Contestant],
    ratios: &'static [Ratio],
}

/// One of ours over the best of some peers, given by their places in the list.
struct Ratio {
    ours: &'static str,
    over: &'static str,
    peers: &'static [usize],
}

macro_rules! nuts_rs {
    ($name:literal, $settings:ident) => {
        Contestant {
            name: $name,
            #[cfg(feature = "nuts-rs")]
            sample: Some(crate::nuts::$settings),
            #[cfg(not(feature = "nuts-rs"))]
            sample: None,
        }
    };
}

pub const GRADIENT: Contest = Contest {
    measure: "Effective draws a second",
    score: Outcome::ess_a_second,
    timed: true,
    draws: 1_000,
    largest_dimension: usize::MAX,
    ours: &[ours::AUTO_GRADIENT, ours::NUTS],
    peers: &[
        nuts_rs!("nuts-rs diagonal", diagonal),
        nuts_rs!("nuts-rs low-rank", low_rank),
        nuts_rs!("nuts-rs ExactNormal", exact_normal),
    ],
    ratios: &[
        Ratio { ours: ours::AUTO_GRADIENT.name, over: "best", peers: &[0, 1, 2] },
        Ratio { ours: ours::NUTS.name, over: "diagonal", peers: &[0] },
    ],
};

pub const FREE: Contest = Contest {
    measure: "Effective draws in 1,000 evaluations",
    score: Outcome::ess_in_1000_evaluations,
    timed: false,
    draws: 5_000,
    largest_dimension: 30,
    ours: &[ours::AUTO],
    peers: &[
        Contestant { name: "emcee", sample: Some(emcee::sample) },
        Contestant { name: "ideal walk", sample: Some(ideal::sample) },
    ],
    ratios: &[
        Ratio { ours: ours::AUTO.name, over: "emcee", peers: &[0] },
        Ratio { ours: ours::AUTO.name, over: "ideal walk", peers: &[1] },
    ],
};

impl Contest {
    pub fn run(&self, options: &Options) -> Result<()> {
        let seeds = options.seeds;
        let tasks =
            options.models(POSTERIORS.into_iter().chain(SYNTHETIC)).into_iter().map(|name| {
                (
                    name,
                    Task {
                        timed: self.timed,
                        detailed: options.alone,
                        ..Task::new(name, self.draws)
                    },
                )
            });
        let tasks = tasks.filter(|(_, task)| task.model.dimension <= self.largest_dimension);
        println!("{}, warm-up included: the median of {seeds} seeds.", self.measure);
        let ours: Vec<_> =
            self.ours.iter().filter(|ours| options.wants(ours.name)).copied().collect();
        if options.alone {
            return self.show_alone(&ours, tasks, seeds);
        }
        self.race(&ours, tasks, seeds, options.open_cache()?)
    }

    fn race<'a>(
        &self,
        ours: &[Contestant],
        tasks: impl Iterator<Item = (&'a str, Task)>,
        seeds: u64,
        mut cache: Cache,
    ) -> Result<()> {
        let place = |ratio: &Ratio| ours.iter().position(|sampler| sampler.name == ratio.ours);
        let mut ratios: Vec<_> =
            self.ratios.iter().filter_map(|ratio| Some((ratio, place(ratio)?, vec![]))).collect();
        let title = |ratio: &Ratio| format!("{} / {}", ratio.ours, ratio.over);
        let names = ours.iter().chain(self.peers).map(|contestant| contestant.name.to_owned());
        let titles = ratios.iter().map(|(ratio, ..)| title(ratio));
        table::header(["Model".to_owned(), "d".to_owned()].into_iter().chain(names).chain(titles));

        for (name, task) in tasks {
            // Contestants take turns, so that a slow spell of the machine falls on all.
            let mut runs = vec![Vec::new(); ours.len() + self.peers.len()];
            for seed in 1..=seeds {
                for (runs, sampler) in runs.iter_mut().zip(ours) {
                    runs.push(sampler.run(&task, seed)?);
                }
                for (runs, peer) in runs[ours.len()..].iter_mut().zip(self.peers) {
                    runs.push(peer.recall(&mut cache, name, &task, seed)?);
                }
            }
            let scores: Vec<f64> = runs.iter().map(|runs| self.median_score(runs)).collect();
            let solved = runs.iter().flatten().any(|run| run.right && run.ess >= SOLVED);
            let mut cells = vec![name.to_owned(), task.model.dimension.to_string()];
            cells.extend(runs.iter().map(|runs| self.cell(runs)));
            for (ratio, place, values) in &mut ratios {
                let peer = ratio.peers.iter().map(|k| scores[ours.len() + k]).fold(0.0, f64::max);
                let value = (solved && peer > 0.0).then(|| scores[*place] / peer);
                values.extend(value);
                cells.push(value.map_or("-".to_owned(), figure));
            }
            table::row(cells);
        }

        table::header(["Ratio", "Models", "Geometric mean", "Lowest"]);
        for (ratio, _, values) in ratios.iter().filter(|(.., values)| !values.is_empty()) {
            let lowest = values.iter().copied().fold(f64::INFINITY, f64::min);
            let (count, mean) = (values.len().to_string(), geometric_mean(values));
            table::row([title(ratio), count, figure(mean), figure(lowest)]);
        }
        Ok(())
    }

    fn median_score(&self, runs: &[Outcome]) -> f64 {
        median(runs.iter().map(self.score))
    }

    fn cell(&self, runs: &[Outcome]) -> String {
        match (self.median_score(runs), runs.iter().filter(|run| !run.right).count()) {
            (score, 0) => figure(score),
            (0.0, wrong) => format!("{wrong} wrong"),
            (score, wrong) => format!("{} ({wrong} wrong)", figure(score)),
        }
    }

    fn show_alone<'a>(
        &self,
        ours: &[Contestant],
        tasks: impl Iterator<Item = (&'a str, Task)>,
        seeds: u64,
    ) -> Result<()> {
        let columns = "Model, Sampler, Warm-up evaluations, Evaluations, ESS, ESS in 1000, \
            ESS a second, Divergences, Converged, Right, Worst miss, The run with the least ESS";
        table::header(columns.split(", "));
        for (name, task) in tasks {
            for sampler in ours {
                let runs = (1..=seeds).map(|seed| sampler.run(&task, seed));
                let runs = runs.collect::<Result<Vec<_>>>()?;
                let typical = |of: fn(&Outcome) -> f64| median(runs.iter().map(of));
                let share = |is: fn(&&Outcome) -> bool| {
                    format!("{}/{seeds}", runs.iter().filter(is).count())
                };
                let worst =
                    runs.iter().max_by(|a, b| a.miss.total_cmp(&b.miss)).ok_or("no runs")?;
                let least = runs.iter().min_by(|a, b| a.ess.total_cmp(&b.ess)).ok_or("no runs")?;
                table::row([
                    name.to_owned(),
                    sampler.name.to_owned(),
                    format!("{:.0}", typical(|run| run.warmup_evaluations)),
                    format!("{:.0}", typical(|run| run.evaluations)),
                    format!("{:.0}", typical(|run| run.ess)),
                    figure(typical(Outcome::ess_in_1000_evaluations)),
                    format!("{:.0}", typical(Outcome::ess_a_second)),
                    format!("{:.0}", typical(|run| run.divergences)),
                    share(|run| run.converged),
                    share(|run| run.right),
                    worst.worst.clone(),
                    format!("{:.0}: {}", least.ess, least.note.replace('\n', " ")),
                ]);
            }
        }
        Ok(())
    }
}
