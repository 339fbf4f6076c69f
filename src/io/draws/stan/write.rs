//! Writes draws as Stan's CSV, at once or block by block.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{columns, settings};
use crate::draws::{Draws, Tally};
use crate::error::{Error, Result};
use crate::support::atomic_file::Draft;

/// Writes Stan CSV block by block, so that a run need not fit in memory.
///
/// ```
/// use ergodic::{io::draws::CsvWriter, prelude::*};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("run.csv");
/// let sampler = Auto::new(|x: &[f64]| -0.5 * x[0] * x[0]);
/// let mut files = CsvWriter::create(path)?;
/// Run::new().draws(1_000).prepare(&sampler, vec![0.0])?.stream(|block| files.append(block))?;
/// assert_eq!(files.finish()?.len(), 4);
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// The files are those of [`Draws::write_csv`]. Until [`finish`](Self::finish) they are called
/// `run_1.csv.part` and so on (`.part2` if that is taken), and no other file is touched. If the writer
/// is dropped or the process killed, they stay, and [`CsvReader::partial`](super::CsvReader::partial)
/// reads them.
#[derive(Debug)]
#[must_use = "the files get their names from `finish`"]
pub struct CsvWriter {
    /// The path without its `.csv`.
    stem: PathBuf,
    layout: Option<CsvLayout>,
    drafts: Vec<Draft>,
    /// The draws of each chain so far, and the counts that came with the last of them.
    rows: usize,
    tallies: Vec<Tally>,
}

/// What the first block fixes.
#[derive(Debug)]
struct CsvLayout {
    chains: std::ops::Range<usize>,
    thin: usize,
    names: Vec<String>,
    statistics: Vec<String>,
    /// Whether the first column numbers the rows.
    is_counted: bool,
    /// The comments that hold names, and the line of columns.
    header: String,
}

impl Draws {
    /// Writes each chain as a CSV file that ArviZ and cmdstanr read as Stan's, and returns the paths:
    /// for `run.csv` they are `run_1.csv`, `run_2.csv` and so on. Files that are there already are
    /// replaced only when all the new ones are complete. Numbers and names read back exactly. The
    /// [guide](crate::draws#stan-csv) gives the columns. It takes linear time, with a thread for each chain.
    ///
    /// # Errors
    ///
    /// [`Error::Io`].
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let mut writer = CsvWriter::create(path)?;
        let written = writer.append(self).and_then(|()| writer.seal());
        written.inspect_err(|_| writer.drafts.iter().for_each(Draft::discard))?;
        writer.publish()
    }
}

impl CsvWriter {
    /// A writer of files that are named after `path`.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if `path` is a folder, or is in one that does not exist or may not be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failed = Error::io(path);
        if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(failed(io::Error::other("this is a folder; name a file in it")));
        }
        let is_csv = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
        let stem = if is_csv { path.with_extension("") } else { path.to_owned() };
        // A mistake should show now, and not after a long warm-up.
        Draft::check_folder(&path_of(&stem, 0)).map_err(failed)?;
        Ok(Self { stem, layout: None, drafts: Vec::new(), rows: 0, tallies: Vec::new() })
    }

    /// Adds the next draws of every chain, whose counts are for the run so far. The first block fixes
    /// the columns, so a statistic that the sampler first notes later is left out. After an error, the
    /// block counts as not written.
    ///
    /// # Errors
    ///
    /// [`Error::Io`], and [`Error::Mismatch`] if the block has other chains, parameters or thinning
    /// than the first, or lacks one of its statistics.
    pub fn append(&mut self, block: &Draws) -> Result<()> {
        let layout = &*self.layout.get_or_insert_with(|| CsvLayout::of(block));
        layout.check(block)?;
        for chain in layout.chains.clone().skip(self.drafts.len()) {
            self.drafts.push(Draft::create(&path_of(&self.stem, chain))?);
        }
        let extend = |(chain, draft): (usize, &Draft)| {
            draft.extend(|file| {
                if draft.length == 0 {
                    let opening = settings::opening(block, chain);
                    file.write_all((opening + &layout.header).as_bytes())?;
                }
                layout.write_rows(block, chain, self.rows, file)?;
                file.rewind()?;
                file.write_all(settings::first_lines(None, &block.tallies[chain]).as_bytes())
            })
        };
        let lengths: Vec<u64> =
            self.drafts.par_iter().enumerate().map(extend).collect::<Result<_>>()?;
        self.drafts.iter_mut().zip(lengths).for_each(|(draft, length)| draft.length = length);
        self.rows += block.values.dim().1;
        self.tallies.clone_from(&block.tallies);
        Ok(())
    }

    /// Completes the files, puts them in place of any with their names, and returns their paths.
    ///
    /// # Errors
    ///
    /// [`Error::Io`], and [`Error::Empty`] if no draw was written.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        self.seal()?;
        self.publish()
    }

    /// Writes the length, which marks the drafts as complete.
    fn seal(&self) -> Result<()> {
        let layout = self.layout.as_ref().filter(|_| self.rows > 0);
        let layout = layout.ok_or(Error::Empty { what: "the list of draws to write" })?;
        let steps = Some(self.rows.saturating_mul(layout.thin));
        for (draft, tally) in self.drafts.iter().zip(&self.tallies) {
            draft.seal(|file| {
                file.rewind()?;
                file.write_all(settings::first_lines(steps, tally).as_bytes())
            })?;
        }
        Ok(())
    }

    /// If this fails halfway, the drafts that are left hold the rest of the run.
    fn publish(&self) -> Result<Vec<PathBuf>> {
        self.drafts.iter().try_for_each(Draft::publish)?;
        let chains = self.layout.iter().flat_map(|layout| layout.chains.clone());
        Ok(chains.map(|chain| path_of(&self.stem, chain)).collect())
    }
}

fn path_of(stem: &Path, chain: usize) -> PathBuf {
    let mut path = stem.as_os_str().to_owned();
    path.push(format!("_{}.csv", chain + 1));
    path.into()
}

fn chains_of(block: &Draws) -> std::ops::Range<usize> {
    block.first_chain..block.first_chain + block.values.dim().0
}

impl CsvLayout {
    fn of(block: &Draws) -> Self {
        let (statistics, mut titles): (Vec<String>, Vec<String>) =
            columns::of_statistics(block.statistics.keys()).into_iter().unzip();
        titles.extend(columns::of_parameters(&block.names));
        let renamed = (statistics.iter().chain(block.names()).zip(&titles))
            .filter(|(name, title)| columns::name_of(title) != **name)
            .map(|(name, title)| settings::line(&columns::name_key(title), columns::encoded(name)));
        let comments: String = renamed.collect();
        // cmdstanr takes for the header the first line that begins with a Latin letter.
        let is_counted = !titles[0].starts_with(|letter: char| letter.is_ascii_alphabetic());
        if is_counted {
            titles.insert(0, columns::COUNTER.to_owned());
        }
        let header = comments + &titles.join(",") + "\n";
        let (chains, names) = (chains_of(block), block.names.to_vec());
        Self { chains, thin: block.thin, names, statistics, is_counted, header }
    }

    fn check(&self, block: &Draws) -> Result<()> {
        Error::check_same("the range of chains of a block", &self.chains, &chains_of(block))?;
        Error::check_same("the list of names of a block", &&self.names[..], &block.names())?;
        Error::check_same("the thinning of a block", &self.thin, &block.thin)?;
        let mut present = self.statistics.clone();
        present.retain(|name| block.statistics.contains_key(name));
        Error::check_same("the list of statistics of a block", &self.statistics, &present)
    }

    fn write_rows(&self, of: &Draws, chain: usize, done: usize, file: &mut File) -> io::Result<()> {
        let statistics: Vec<_> =
            self.statistics.iter().map(|name| of.statistics[name].row(chain)).collect();
        let (mut output, mut digits) =
            (BufWriter::with_capacity(1 << 16, file), zmij::Buffer::new());
        let rows = of.values.index_axis(ndarray::Axis(0), chain);
        for (draw, values) in rows.outer_iter().enumerate() {
            let counter = self.is_counted.then_some((done + draw + 1) as f64);
            let statistics = statistics.iter().map(|statistic| statistic[draw]);
            for (column, value) in
                counter.into_iter().chain(statistics).chain(values.iter().copied()).enumerate()
            {
                output.write_all(if column > 0 { b"," } else { b"" })?;
                output.write_all(digits.format(value).as_bytes())?;
            }
            output.write_all(b"\n")?;
        }
        output.flush()
    }
}
