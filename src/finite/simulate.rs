//! Random paths of a chain.

use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::alias::AliasTables;
use super::chain::MarkovChain;
use super::check;
use super::matrix::TransitionMatrix;
use super::weights::Weights;
use crate::error::{Place, Result};
use crate::support::memory;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// A random path: `start`, then the state after each of `steps` steps.
    ///
    /// It takes one seed from `rng`, for a faster generator of its own. A step of a stored matrix takes constant time, from a table of at most 16 bytes an entry that
    /// is built when its row is first left. Any other matrix has its row read at each step.
    ///
    /// # Errors
    ///
    /// [`NoSuchState`](crate::Error::NoSuchState), and [`TooLarge`](crate::Error::TooLarge) when
    /// the path cannot fit in memory.
    pub fn simulate(
        &self,
        start: usize,
        steps: usize,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Vec<usize>> {
        memory::check("the path", 8.0 * steps as f64)?;
        Ok(memory::collected(self.walk(start, rng)?.take(steps + 1)))
    }

    /// A row for each of `starts`, holding a path as from [`simulate`](Self::simulate). Paths are
    /// interleaved and shared among threads, which is several times faster. They take seeds from
    /// `rng`, and do not depend on the number of threads.
    ///
    /// # Errors
    ///
    /// As `simulate`.
    pub fn simulate_many(
        &self,
        starts: &[usize],
        steps: usize,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Array2<usize>> {
        memory::check("the paths", 8.0 * starts.len().max(1) as f64 * (steps as f64 + 1.0))?;
        for (path, &start) in starts.iter().enumerate() {
            check::state(start, self.states(), || Place::Entry("the starts", path))?;
        }
        Ok(many_paths(&self.weights(), self.alias_tables(), starts, steps + 1, &mut || {
            rng.next_u64()
        }))
    }

    /// The same path as [`simulate`](Self::simulate), endless and not stored.
    ///
    /// # Errors
    ///
    /// [`NoSuchState`](crate::Error::NoSuchState).
    pub fn walk<R: Rng + ?Sized>(
        &self,
        start: usize,
        rng: &mut R,
    ) -> Result<impl Iterator<Item = usize> + use<'_, M, R>> {
        self.check_start(start)?;
        let (weights, tables) = (self.weights(), self.alias_tables());
        let (mut state, mut rng) = (start, Xoshiro256PlusPlus::seed_from_u64(rng.next_u64()));
        Ok(std::iter::repeat_with(move || {
            let next = tables.step(&weights, state, &mut rng);
            std::mem::replace(&mut state, next)
        }))
    }

    pub(crate) fn check_start(&self, start: usize) -> Result<()> {
        check::state(start, self.states(), || Place::Named("the start"))
    }

    /// The state after one that exists.
    #[inline]
    pub(crate) fn step_from(&self, state: usize, rng: &mut impl Rng) -> usize {
        self.alias_tables().step(&self.weights(), state, rng)
    }

    fn alias_tables(&self) -> &AliasTables {
        self.tables.get_or_init(|| AliasTables::new(self.weights()))
    }
}

/// So many paths take their steps in turn, which lets their cache misses overlap.
const INTERLEAVED: usize = 8;

/// The fewest steps that are worth a seed and a turn on a thread.
const BATCH: usize = 1 << 14;

fn many_paths(
    weights: &Weights<'_>,
    tables: &AliasTables,
    starts: &[usize],
    length: usize,
    seed: &mut dyn FnMut() -> u64,
) -> Array2<usize> {
    let mut paths = memory::filled(0, starts.len() * length);
    // A few long paths still make a batch for each of two threads.
    let together = BATCH.div_ceil(length).max(INTERLEAVED.min(starts.len().div_ceil(2)));
    let seeds: Vec<u64> = starts.chunks(together).map(|_| seed()).collect();
    let batches = (paths.par_chunks_mut(together * length), starts.par_chunks(together), seeds);
    batches.into_par_iter().for_each(|(paths, starts, seed)| {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        for (paths, starts) in
            paths.chunks_mut(INTERLEAVED * length).zip(starts.chunks(INTERLEAVED))
        {
            let states = &mut [0; INTERLEAVED][..starts.len()];
            states.copy_from_slice(starts);
            for step in 0..length {
                for (path, state) in states.iter_mut().enumerate() {
                    if step > 0 {
                        *state = tables.step(weights, *state, rng);
                    }
                    paths[path * length + step] = *state;
                }
            }
        }
    });
    Array2::from_shape_vec((starts.len(), length), paths).expect("there is a row for each start")
}
