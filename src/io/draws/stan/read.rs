//! Joins the files of several chains into draws.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ndarray::{Array2, Array3};

use super::chain::{ChainFile, IF_UNFINISHED};
use crate::draws::Draws;
use crate::error::{Error, Result};
use crate::io::text::flaw::{FileFlaw, in_file, shown};
use crate::support::{memory, parallel, sort};

/// Reads Stan CSV with choices that [`Draws::read_csv`] does not offer.
///
/// ```no_run
/// let reader = ergodic::io::draws::CsvReader::new().select(["mu", "theta"]).partial();
/// println!("{}", reader.read(["run_1.csv.part", "run_2.csv.part"])?.summary());
/// # Ok::<(), ergodic::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CsvReader {
    pub(super) wanted: Option<Vec<String>>,
    pub(super) partial: bool,
}

impl Draws {
    /// Reads Stan CSV, one file for each chain, in the order given. Saved warm-up is dropped, and
    /// divergences count against the verdict. The [guide](crate::draws#reading) gives the rules. It
    /// takes time in proportion to the files, and at most about twice the memory of the draws.
    ///
    /// ```no_run
    /// use ergodic::prelude::*;
    ///
    /// let draws = Draws::read_csv(["output_1.csv", "output_2.csv"])?;
    /// println!("{}", draws.summary());
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Io`], [`Error::Empty`] if there are no paths, [`Error::TooLarge`], and
    /// [`Error::BadFile`] if a file is not such a chain, is cut short or does not match the first.
    #[doc(alias("from_csv", "from_cmdstan", "read_stan_csv"))]
    pub fn read_csv(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self> {
        CsvReader::new().read(paths)
    }
}

impl CsvReader {
    /// A reader of every parameter of a finished run.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only these parameters, as [`Draws::select`] would. The others take no memory and need
    /// not be finite.
    ///
    /// ```no_run
    /// use ergodic::io::draws::CsvReader;
    ///
    /// let draws = CsvReader::new().select(["mu", "theta"]).read(["run_1.csv", "run_2.csv"])?;
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn select(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let wanted = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        Self { wanted: Some(wanted), ..self }
    }

    /// Accepts a run that is unfinished or was killed: a last row with no line end is dropped, and
    /// every chain is cut to the length of the shortest.
    ///
    /// ```no_run
    /// use ergodic::io::draws::CsvReader;
    ///
    /// let so_far = CsvReader::new().partial().read(["run_1.csv.part", "run_2.csv.part"])?;
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn partial(self) -> Self {
        Self { partial: true, ..self }
    }

    /// Reads one file for each chain.
    ///
    /// # Errors
    ///
    /// As for [`Draws::read_csv`] and [`Draws::select`].
    pub fn read(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Draws> {
        self.read_all(&paths.into_iter().map(|path| path.as_ref().to_owned()).collect::<Vec<_>>())
    }

    fn read_all(&self, paths: &[PathBuf]) -> Result<Draws> {
        let read = |path: &PathBuf| {
            ChainFile::read(path, self, paths.len()).map_err(|error| in_file(error, path))
        };
        // Every file is read, so that the error is the first file's whatever the threads do.
        let chains: Vec<ChainFile> =
            parallel::map(paths, read).into_iter().collect::<Result<_>>()?;
        let length = chains.iter().map(ChainFile::draws).min();
        let length = length.ok_or(Error::Empty { what: "the list of files" })?;

        let (first, mut tallies) = (&chains[0], Vec::new());
        let warmup = first.settings.warmup().map_err(|error| in_file(error, &first.path))?;
        for chain in &chains {
            let located = |error| in_file(error, &chain.path);
            tallies.push(chain.tally(length).map_err(located)?);
            self.check_match(chain, first).map_err(located)?;
        }
        check_distinct(&chains, length)?;
        check_one_run(&chains)?;

        // Stan's seed can be negative, and its chains can have one each.
        let seed_of = |chain: &ChainFile| chain.settings.text("seed")?.parse().ok();
        let seed = seed_of(first).filter(|&seed| chains.iter().all(|of| seed_of(of) == Some(seed)));
        let ids = chains.iter().map(|chain| chain.settings.id());
        let follow_on = |&id: &usize| id < 1 << 31 && ids.eq((id..id + chains.len()).map(Some));
        let first_chain =
            first.settings.id().filter(follow_on).map_or(0, |id| id.saturating_sub(1));

        let statistic = |(position, name): (usize, &String)| {
            let values = chains.iter().flat_map(|chain| chain.statistic(position, length));
            let values = Array2::from_shape_vec((chains.len(), length), values.collect());
            (name.clone(), values.expect("the sizes agree"))
        };
        let statistics = first.statistics.names.iter().enumerate().map(statistic).collect();
        let (description, constants) = (first.note_on_indices(), first.constants());
        let (names, thin) = (first.parameters.names.clone(), first.thin);
        let mut values = memory::try_reserved("the draws", paths.len() * length * names.len())?;
        for chain in chains {
            values.extend_from_slice(&chain.parameters.values[..length * names.len()]);
        }
        let values = Array3::from_shape_vec((paths.len(), length, names.len()), values);
        let bare = Draws::unchecked(values.expect("the sizes agree"), names);
        Ok(Draws {
            tallies,
            statistics,
            constants,
            first_chain,
            description,
            seed,
            warmup,
            thin,
            ..bare
        })
    }

    fn check_match(&self, chain: &ChainFile, first: &ChainFile) -> Result<()> {
        let differs = |flaw: FileFlaw, here: String, there: String| {
            Err(flaw.at(None, format!("{here}, and in {} {there}", first.path.display())))
        };
        for (what, own, other) in [
            ("column", &chain.columns, &first.columns),
            ("parameter", &chain.parameters.names, &first.parameters.names),
        ] {
            if let Some(at) = (0..=own.len()).find(|&at| own.get(at) != other.get(at)) {
                let name = |of: &[String]| of.get(at).map_or("missing".into(), |name| shown(name));
                let here = format!("{what} {} is {}", at + 1, name(own));
                return differs(FileFlaw::Label, here, name(other));
            }
        }
        let (own, other) = (chain.thin, first.thin);
        if own != other {
            return differs(FileFlaw::Shape, format!("the thinning is {own}"), other.to_string());
        }
        if chain.draws() != first.draws() && !self.partial {
            let here = format!("the number of draws is {}", chain.draws());
            return differs(FileFlaw::Shape, here, format!("{}; {IF_UNFINISHED}", first.draws()));
        }
        Ok(())
    }
}

/// Refuses a chain that is given twice, which would agree with itself and double the ESS.
fn check_distinct(chains: &[ChainFile], length: usize) -> Result<()> {
    let width = chains[0].parameters.names.len();
    let kept = |index: usize| &chains[index].parameters.values[..length * width];
    let mut seen = HashMap::new();
    for (index, chain) in chains.iter().enumerate() {
        let values = kept(index);
        let digest = values.iter().fold(0, |sum: u64, value| sum.rotate_left(7) ^ value.to_bits());
        let earlier = *seen.entry((chain.settings.id(), digest)).or_insert(index);
        let varies = || values.iter().zip(&values[width..]).any(|(a, b)| a != b);
        if earlier < index && kept(earlier) == values && varies() {
            let detail = format!("this is the same chain as in {}", chains[earlier].path.display());
            return Err(in_file(FileFlaw::Ambiguous.at(None, detail), &chain.path));
        }
    }
    Ok(())
}

/// Refuses what is left of a run whose other files a later one has replaced. Whole runs that are read
/// together on purpose repeat the chains' numbers.
fn check_one_run(chains: &[ChainFile]) -> Result<()> {
    let mut ids = HashSet::new();
    if !chains.iter().all(|chain| ids.insert(chain.settings.id())) {
        return Ok(());
    }
    let mut runs: Vec<_> =
        chains.iter().filter_map(|of| Some((of.settings.run()?, &of.path))).collect();
    sort::by(&mut runs, Ord::cmp);
    for ((one, earlier), (other, path)) in runs.iter().zip(runs.iter().skip(1)) {
        if one.seed != other.seed || (one != other && other.first_id <= one.last_id) {
            let detail = format!(
                "this is of another run than {}; remove the files that an earlier run left",
                earlier.display()
            );
            return Err(in_file(FileFlaw::Ambiguous.at(None, detail), path));
        }
    }
    Ok(())
}
