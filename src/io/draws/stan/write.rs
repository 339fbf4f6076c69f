//! Writes draws as Stan's CSV, at once or block by block.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::columns::{self, StatisticColumn};
use super::files::{config_of, path_of, set_aside_other_runs};
use super::settings;
use crate::draws::{Draws, Tally};
use crate::error::{Error, Result};
use crate::support::atomic_file::{Draft, replace};
use crate::support::parallel;

/// The greatest depth of a tree that Stan and `Nuts` allow by default.
const USUAL_MAX_DEPTH: u32 = 10;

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
    /// The depth of the deepest tree so far.
    deepest: u32,
}

/// What the first block fixes, and the statistics so far.
#[derive(Debug)]
struct CsvLayout {
    chains: std::ops::Range<usize>,
    thin: usize,
    warmup: usize,
    names: Vec<String>,
    statistics: Vec<StatisticColumn>,
    /// The parameters in the order of their columns.
    positions: Vec<usize>,
    /// The comments that hold names, and the line of columns.
    header: String,
}

impl Draws {
    /// Writes each chain as a CSV file that cmdstanpy and cmdstanr read as Stan's, and returns the paths:
    /// for `run.csv` they are `run_1.csv`, `run_2.csv` and so on, each with its settings beside it in
    /// `run_1_config.json`. Files that are there already are replaced only when all the new ones are
    /// complete, and those of another run with further numbers get `.old` added to their names. Numbers and
    /// names read back exactly. The [guide](crate::draws#stan-csv) gives the columns. It takes linear time,
    /// with a thread for each chain.
    ///
    /// ```no_run
    /// use ergodic::prelude::*;
    ///
    /// let draws = Run::new().sample(&Auto::new(|x: &[f64]| -x[0] * x[0]), vec![0.0])?;
    /// let files = draws.write_csv("run.csv")?; // run_1.csv to run_4.csv
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Io`].
    #[doc(alias("to_csv", "stan_csv", "cmdstan"))]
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
        Draft::check_folder(&config_of(&path_of(&stem, 0))).map_err(failed)?;
        Ok(Self {
            stem,
            layout: None,
            drafts: Vec::new(),
            rows: 0,
            tallies: Vec::new(),
            deepest: 0,
        })
    }

    /// Adds the next draws of every chain, whose counts are for the run so far. A statistic that the
    /// sampler notes for the first time is 0 in the earlier draws, and the files are copied once to add its
    /// column. After an error, the block counts as not written.
    ///
    /// # Errors
    ///
    /// [`Error::Io`], and [`Error::Mismatch`] if the block has other chains, parameters or thinning
    /// than the first, or lacks one of its statistics.
    pub fn append(&mut self, block: &Draws) -> Result<()> {
        if let Some(old) = &self.layout {
            old.check(block)?;
            if block.statistics.keys().any(|name| old.column_of(name).is_none()) {
                let new = CsvLayout::of(block);
                let copy = |chain: usize, draft: &Draft, file: &mut File| {
                    let opening = settings::opening(block, chain) + &new.header;
                    file.write_all(opening.as_bytes())?;
                    new.copy_rows(old, draft, file)?;
                    let tally = &self.tallies[chain];
                    file.rewind()?;
                    let max_depth = max_depth(self.deepest, &self.tallies);
                    file.write_all(settings::first_lines(None, max_depth, tally).as_bytes())
                };
                Draft::rewrite_all(&mut self.drafts, &copy)?;
                self.layout = Some(new);
            }
        }
        let layout = &*self.layout.get_or_insert_with(|| CsvLayout::of(block));
        for chain in layout.chains.clone().skip(self.drafts.len()) {
            self.drafts.push(Draft::create(&path_of(&self.stem, chain))?);
        }
        let depths = block.statistic("tree_depth");
        let deepest =
            depths.iter().flatten().fold(self.deepest, |most, &depth| most.max(depth as u32));
        let max_depth = max_depth(deepest, &block.tallies);
        let extend = |(chain, draft): (usize, &Draft)| {
            draft.extend(|file| {
                if draft.length == 0 {
                    let opening = settings::opening(block, chain);
                    file.write_all((opening + &layout.header).as_bytes())?;
                }
                layout.write_rows(block, chain, file)?;
                file.rewind()?;
                file.write_all(
                    settings::first_lines(None, max_depth, &block.tallies[chain]).as_bytes(),
                )
            })
        };
        let lengths: Vec<u64> = parallel::map(self.drafts.iter().enumerate(), extend)
            .into_iter()
            .collect::<Result<_>>()?;
        self.drafts.iter_mut().zip(lengths).for_each(|(draft, length)| draft.length = length);
        (self.rows, self.deepest) = (self.rows + block.values.dim().1, deepest);
        self.tallies.clone_from(&block.tallies);
        Ok(())
    }

    /// Completes the files, puts them in place as [`Draws::write_csv`] does, and returns their paths.
    ///
    /// # Errors
    ///
    /// [`Error::Io`], and [`Error::Empty`] if no draw was written.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        self.seal()?;
        self.publish()
    }

    /// The layout and the steps of each chain, once there are any.
    fn extent(&self) -> Result<(&CsvLayout, usize)> {
        let layout = self.layout.as_ref().filter(|_| self.rows > 0);
        let layout = layout.ok_or(Error::Empty { what: "the list of draws to write" })?;
        Ok((layout, self.rows.saturating_mul(layout.thin)))
    }

    /// Writes the length, which marks the drafts as complete.
    fn seal(&self) -> Result<()> {
        let (steps, max_depth) = (self.extent()?.1, max_depth(self.deepest, &self.tallies));
        for (draft, tally) in self.drafts.iter().zip(&self.tallies) {
            draft.seal(|file| {
                file.write_all(settings::AFTER_DRAWS.as_bytes())?;
                file.rewind()?;
                file.write_all(settings::first_lines(Some(steps), max_depth, tally).as_bytes())
            })?;
        }
        Ok(())
    }

    /// If this fails halfway, the drafts that are left hold the rest of the run.
    fn publish(&self) -> Result<Vec<PathBuf>> {
        let ((layout, steps), max_depth) = (self.extent()?, max_depth(self.deepest, &self.tallies));
        set_aside_other_runs(&self.stem, &layout.chains, &self.drafts[0].path)?;
        self.drafts.iter().try_for_each(Draft::publish)?;
        let configured = |chain: usize| {
            let path = path_of(&self.stem, chain);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let config =
                settings::config(&name, chain + 1, [steps, layout.warmup, layout.thin], max_depth);
            replace(&config_of(&path), &|file| file.write_all(config.as_bytes()))?;
            Ok(path)
        };
        layout.chains.clone().map(configured).collect()
    }
}

/// Draws do not keep the sampler's limit on the depth, but the `deepest` tree shows it if any was cut short.
fn max_depth(deepest: u32, tallies: &[Tally]) -> u32 {
    let is_reached = deepest > 0 && tallies.iter().any(|tally| tally.cut_short > 0);
    if is_reached { deepest } else { deepest.max(USUAL_MAX_DEPTH) }
}

fn chains_of(block: &Draws) -> std::ops::Range<usize> {
    block.first_chain..block.first_chain + block.values.dim().0
}

impl CsvLayout {
    fn of(block: &Draws) -> Self {
        let statistics = columns::of_statistics(&Vec::from_iter(block.statistics.keys()));
        let parameters = columns::of_parameters(&block.names);
        let all = (statistics.iter().map(|column| (&column.name, column.title.as_str())))
            .chain(parameters.iter().map(|(at, title)| (&block.names[*at], title.as_str())));
        let mut header: String = (all.clone())
            .filter(|(name, title)| columns::name_of(title) != **name)
            .map(|(name, title)| settings::line(&columns::name_key(title), columns::encoded(name)))
            .collect();
        let fillers = statistics.iter().filter(|column| column.filler.is_some());
        let fillers: Vec<&str> = fillers.map(|column| column.title.as_str()).collect();
        if !fillers.is_empty() {
            header += &settings::line(settings::FILLERS, fillers.join(" "));
        }
        let constants = parameters.iter().filter(|column| block.may_be_constant(column.0));
        let constants: Vec<&str> = constants.map(|column| column.1.as_str()).collect();
        if !constants.is_empty() {
            header += &settings::line(settings::CONSTANTS, constants.join(" "));
        }
        let positions: Vec<usize> = parameters.iter().map(|column| column.0).collect();
        if !positions.is_sorted() {
            let list: Vec<String> = positions.iter().map(usize::to_string).collect();
            header += &settings::line(settings::POSITIONS, list.join(" "));
        }
        header.extend([
            &Vec::from_iter(all.map(|column| column.1)).join(","),
            "\n",
            settings::BEFORE_DRAWS,
        ]);
        let (chains, names) = (chains_of(block), block.names.to_vec());
        Self {
            chains,
            thin: block.thin,
            warmup: block.warmup,
            names,
            statistics,
            positions,
            header,
        }
    }

    fn check(&self, block: &Draws) -> Result<()> {
        Error::check_same("the range of chains of a block", &self.chains, &chains_of(block))?;
        Error::check_same("the list of names of a block", &&self.names[..], &block.names())?;
        Error::check_same("the thinning of a block", &self.thin, &block.thin)?;
        let recorded = self.statistics.iter().filter(|column| column.filler.is_none());
        let recorded: Vec<&String> = recorded.map(|column| &column.name).collect();
        let mut present = recorded.clone();
        present.retain(|name| block.statistics.contains_key(*name));
        Error::check_same("the list of statistics of a block", &recorded, &present)
    }

    /// The column of a statistic that is recorded.
    fn column_of(&self, name: &str) -> Option<usize> {
        self.statistics.iter().position(|column| column.name == name && column.filler.is_none())
    }

    /// Copies the rows of a `draft` whose layout is the `old` one, which has fewer statistics.
    fn copy_rows(&self, old: &Self, draft: &Draft, file: &mut File) -> io::Result<()> {
        let mut digits = zmij::Buffer::new();
        let source_of = |column: &StatisticColumn| {
            let missing = digits.format(column.filler.unwrap_or(0.0)).to_owned();
            (old.column_of(&column.name), missing)
        };
        let sources: Vec<_> = self.statistics.iter().map(source_of).collect();
        let lines = BufReader::new(File::open(&draft.path)?.take(draft.length)).lines();
        let is_comment =
            |line: &io::Result<String>| line.as_ref().is_ok_and(|line| line.starts_with('#'));
        let (mut rows, mut output) = (lines.filter(|line| !is_comment(line)), BufWriter::new(file));
        // The first holds the columns' titles.
        rows.next().transpose()?;
        for row in rows {
            let row = row?;
            let cells: Vec<&str> = row.splitn(old.statistics.len() + 1, ',').collect();
            for (column, missing) in &sources {
                let cell = column.map_or(Some(missing.as_str()), |at| cells.get(at).copied());
                write!(output, "{},", cell.ok_or(io::ErrorKind::InvalidData)?)?;
            }
            writeln!(output, "{}", cells[cells.len() - 1])?;
        }
        output.flush()
    }

    fn write_rows(&self, of: &Draws, chain: usize, file: &mut File) -> io::Result<()> {
        let values_of = |column: &StatisticColumn| match column.filler {
            Some(filler) => Err(filler),
            None => Ok(of.statistics[&column.name].row(chain)),
        };
        let statistics: Vec<_> = self.statistics.iter().map(values_of).collect();
        let (mut output, mut digits) =
            (BufWriter::with_capacity(1 << 16, file), zmij::Buffer::new());
        let rows = of.values.index_axis(ndarray::Axis(0), chain);
        for (draw, values) in rows.outer_iter().enumerate() {
            let statistics = statistics
                .iter()
                .map(|values| values.map_or_else(|filler| filler, |values| values[draw]));
            for (column, value) in
                statistics.chain(self.positions.iter().map(|&at| values[at])).enumerate()
            {
                output.write_all(if column > 0 { b"," } else { b"" })?;
                output.write_all(digits.format(value).as_bytes())?;
            }
            output.write_all(b"\n")?;
        }
        output.flush()
    }
}
