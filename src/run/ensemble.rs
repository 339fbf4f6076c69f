//! The running chains of one sampler, stepped together on threads.

use std::ops::Range;

use rand::RngExt;

use super::Starts;
use super::constants::Outset;
use super::progress::{Pulse, Tracker};
use super::threads::on_threads;
use crate::draws::{LOG_DENSITY, TailScan};
use crate::error::Result;
use crate::samplers::{Chain, ChainRng, Report, Sampler, Tuning, Warmup};
use crate::support::memory;

/// What a run asks of its chains, whatever their sampler. All else about it is compiled only once.
pub(super) trait Chains {
    /// Takes `steps` steps of warm-up.
    fn tune(&mut self, steps: usize, tracker: &Tracker) -> Result<()>;

    fn pool(&mut self, warmup: Warmup) -> Result<Tuning>;

    /// Whether another warm-up could do better.
    fn retune(&mut self) -> bool;

    /// The recorded numbers that may rightly stay as they now are.
    fn constants(&self) -> Vec<usize>;

    /// Scans of the target's tails, as recorded numbers, from a chain that has taken so many `steps`.
    fn scan_tails(&self, steps: usize, tracker: &Tracker) -> Result<Vec<TailScan<Vec<f64>>>>;

    /// Drops all chains but those `kept`, and returns what warm-up chose.
    fn end_warmup(&mut self, kept: Range<usize>) -> Option<String>;

    fn reports(&mut self) -> Vec<&mut Report>;

    fn threads(&self) -> usize;
}

pub(super) struct Ensemble<'a, S: Sampler> {
    pub sampler: &'a S,
    pub chains: Vec<Chain<S::State>>,
    /// `None` unless points are recorded as numbers.
    pub outset: Option<Outset<'a, S>>,
    threads: usize,
}

impl<'a, S> Ensemble<'a, S>
where
    S: Sampler<Point: Sync, State: Send> + Sync,
{
    /// Starts `count` chains, unless they cannot fit. A state is taken to need at least `least_bytes`.
    /// If they `spread`, the sampler may move all chains but the first off their start.
    pub fn start(
        sampler: &'a S,
        (starts, count, spread): (&Starts<S::Point>, usize, bool),
        (seed, threads): (u64, usize),
        least_bytes: f64,
        tracker: &Tracker,
    ) -> Result<Self> {
        let start = |number: usize, rng: ChainRng| -> Result<_> {
            let report =
                Report { chain: number, alarm: tracker.alarm.clone(), ..Report::default() };
            let mut chain = Chain::start(sampler, starts.of_chain(number).clone(), rng, report)?;
            let has_density = sampler.current_log_density(&chain.state).is_some();
            chain.report.reserved_statistics =
                chain.report.reserved_statistics.max(usize::from(has_density));
            Ok(chain)
        };
        // The first chain tells what each will need. The list is held twice while it is joined.
        let first = start(0, ChainRng::new(seed))?;
        let each = first.report.reserved_bytes.max(least_bytes) + 2.0 * size_of_val(&first) as f64;
        memory::check("running the chains", count as f64 * each)?;

        let streams: Vec<_> = ChainRng::streams(seed).take(count).collect();
        let (group, mut groups) = (count.div_ceil(threads), vec![vec![first]]);
        groups.resize_with(count.div_ceil(group), Vec::new);
        // Each thread allocates its own chains, which keeps their buffers off the others' cache lines.
        on_threads(groups.iter_mut().enumerate(), |(index, started), _| {
            let own = streams.iter().enumerate().skip(index * group).take(group);
            for (number, rng) in own.skip(started.len()) {
                let mut chain = start(number, rng.clone())?;
                if spread {
                    sampler.spread(&mut chain.state, &mut chain.rng, &mut chain.report)?;
                }
                started.push(chain);
            }
            Ok(())
        })?;
        let mut chains = Vec::with_capacity(count);
        groups.into_iter().for_each(|started| chains.extend(started));
        Ok(Self { sampler, chains, outset: None, threads })
    }

    /// Does `work` on each thread's share of the chains, and of their `stores`.
    fn share_out<Store: Send>(
        &mut self,
        stores: &mut [Store],
        tracker: &Tracker,
        work: impl Fn(&mut [Chain<S::State>], &mut [Store], Pulse<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.chains.iter_mut().for_each(|chain| chain.report.alarm.clone_from(&tracker.alarm));
        let group = self.chains.len().div_ceil(self.threads);
        let groups = self.chains.chunks_mut(group).zip(stores.chunks_mut(group)).enumerate();
        on_threads(groups, |(thread, (chains, stores)), halt| {
            let pulse = tracker.pulse(thread, chains.len(), halt);
            work(chains, stores, pulse)
        })
    }

    /// Takes `draws` draws, `thin` steps apart, and hands each to `keep` with its chain's own store.
    pub fn advance<Store: Send>(
        &mut self,
        (draws, thin): (usize, usize),
        stores: &mut [Store],
        tracker: &Tracker,
        keep: impl Fn(&mut Store, &S::Point, &mut Report) -> Result<()> + Sync,
    ) -> Result<()> {
        let sampler = self.sampler;
        self.share_out(stores, tracker, |chains, stores, mut pulse| {
            for _ in 0..draws {
                for _ in 0..thin {
                    if !pulse.goes_on()? {
                        return Ok(());
                    }
                    sampler.step_all(chains)?;
                }
                for (chain, store) in chains.iter_mut().zip(stores.iter_mut()) {
                    if let Some(log_density) = sampler.current_log_density(&chain.state) {
                        chain.report.note(LOG_DENSITY, log_density);
                    }
                    keep(store, sampler.point(&chain.state), &mut chain.report)?;
                }
            }
            Ok(())
        })
    }
}

impl<S> Chains for Ensemble<'_, S>
where
    S: Sampler<Point: Sync, State: Send> + Sync,
{
    fn tune(&mut self, steps: usize, tracker: &Tracker) -> Result<()> {
        let sampler = self.sampler;
        self.share_out(&mut vec![(); self.chains.len()], tracker, |chains, _, mut pulse| {
            for _ in 0..steps {
                if !pulse.goes_on()? {
                    break;
                }
                for Chain { state, rng, report } in chains.iter_mut() {
                    sampler.tune(state, rng, report)?;
                }
            }
            Ok(())
        })
    }

    fn pool(&mut self, warmup: Warmup) -> Result<Tuning> {
        let mut states: Vec<_> = self.chains.iter_mut().map(|chain| &mut chain.state).collect();
        self.sampler.pool(&mut states, warmup)
    }

    fn retune(&mut self) -> bool {
        let mut states: Vec<_> = self.chains.iter_mut().map(|chain| &mut chain.state).collect();
        self.sampler.retune(&mut states)
    }

    fn constants(&self) -> Vec<usize> {
        self.outset.as_ref().map_or(Vec::new(), |then| then.constants(self.sampler, &self.chains))
    }

    fn scan_tails(&self, steps: usize, tracker: &Tracker) -> Result<Vec<TailScan<Vec<f64>>>> {
        let Chain { state, rng, .. } = &self.chains[0];
        // With a generator and a report of their own, the scans change no later draw or count.
        let rng = &mut ChainRng::new(rng.clone().random());
        let own = &mut Report { alarm: tracker.alarm.clone(), ..Report::default() };
        let scans = self.sampler.scan_tails(state, steps, rng, own)?;
        let Some(outset) = &self.outset else { return Ok(Vec::new()) };
        let record = |TailScan { direction, points }: TailScan<S::Point>| {
            let rows = points.iter().map(|(point, mass)| (outset.row(point), *mass));
            TailScan { direction, points: rows.collect() }
        };
        Ok(scans.into_iter().map(record).collect())
    }

    fn end_warmup(&mut self, kept: Range<usize>) -> Option<String> {
        let description = self.sampler.describe(&self.chains[0].state);
        self.chains.retain(|chain| kept.contains(&chain.report.chain));
        description
    }

    fn reports(&mut self) -> Vec<&mut Report> {
        self.chains.iter_mut().map(|chain| &mut chain.report).collect()
    }

    fn threads(&self) -> usize {
        self.threads
    }
}
