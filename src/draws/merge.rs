//! Joins the draws of chains that ran apart.

use std::collections::btree_map::{BTreeMap, Entry};

use ndarray::s;

use super::stored::{Draws, zeros};
use crate::error::{Error, Result};
use crate::support::sort;

impl Draws {
    /// Joins the parts of one run that were sampled with
    /// [`Run::only_chains`](crate::run::Run::only_chains), in any order. All its chains give exactly
    /// the draws of the whole run.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sampler = Auto::new(|x: &[f64]| -0.5 * x[0] * x[0]);
    /// let part = |chains| Run::new().draws(10).seed(1).only_chains(chains).sample(&sampler, vec![0.0]);
    /// assert_eq!(Draws::merge([part(0..1)?, part(1..4)?])?.view().dim(), (4, 10, 1));
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::TooLarge`], and [`Error::Mismatch`] if the parts are of different
    /// runs, if a chain is in two of them, or if one before the last is in none.
    #[doc(alias("concat", "bind_draws"))]
    pub fn merge(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        let mut parts: Vec<Self> = parts.into_iter().collect();
        sort::by_key(&mut parts, |part| part.first_chain);
        let first = parts.first().ok_or(Error::Empty { what: "the list of parts" })?;
        let mut chains = 0;
        for part in &parts {
            Error::check_same("the first chain of a part", &chains, &part.first_chain)?;
            Error::check_same("the seed of a part", &first.seed, &part.seed)?;
            Error::check_same("the names of a part", &first.names, &part.names)?;
            Error::check_same("the length of a part", &first.values.dim().1, &part.values.dim().1)?;
            Error::check_same("the thinning of a part", &first.thin, &part.thin)?;
            // The two differ if another build or processor has rounded the warm-up differently.
            Error::check_same("the warm-up of a part", &first.warmup, &part.warmup)?;
            Error::check_same("the tuning of a part", &first.description, &part.description)?;
            chains += part.values.dim().0;
        }

        let (_, draws, width) = first.values.dim();
        let mut values = zeros("the merged draws", (chains, draws, width))?;
        let mut statistics = BTreeMap::new();
        for part in &parts {
            let own = part.first_chain..part.first_chain + part.values.dim().0;
            values.slice_mut(s![own.clone(), .., ..]).assign(&part.values);
            for (name, noted) in &part.statistics {
                let all = match statistics.entry(name.clone()) {
                    Entry::Occupied(all) => all.into_mut(),
                    Entry::Vacant(new) => new.insert(zeros("the statistics", (chains, draws))?),
                };
                all.slice_mut(s![own.clone(), ..]).assign(noted);
            }
        }
        let tallies = parts.iter().flat_map(|part| part.tallies.clone()).collect();
        Ok(Self { values, statistics, tallies, ..parts.swap_remove(0) })
    }
}
