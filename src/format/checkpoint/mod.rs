//! The file of a checkpoint.
//!
//! Every version is [`MAGIC`], the version in four bytes, a body, and the CRC-32 of all that in four
//! bytes. Binary numbers are little-endian. The body of version 2 is:
//!
//! | Part | Form |
//! |---|---|
//! | [`Header`], then [`DrawsHeader`] | CBOR |
//! | the draws by chain, draw and parameter, then each statistic by chain and draw | `f64` |
//! | the cache | bytes that only the build which wrote them reads |

pub(crate) mod cbor;
mod header;
mod v1;

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use ndarray::{Array, ArrayView, Axis, Dimension, Ix2, Ix3, RemoveAxis};

use self::header::DrawsHeader;
pub(crate) use self::header::{
    EncodedPoint, Ending, Evidence, Header, Replay, RunSettings, StoredChain, Witness,
};
pub(crate) use self::v1::Resumer;
use super::draws::checked;
use crate::draws::Draws;
use crate::error::{Error, Result};
use crate::support::{atomic_file, memory};

const MAGIC: &[u8] = b"ergodic checkpoint\n";
const VERSION: u32 = 2;

/// A file of any version, as the latest has it.
pub(crate) struct Contents {
    pub header: Header,
    /// They may be none.
    pub draws: Draws,
    pub cache: Vec<u8>,
}

/// A file's length and checksum, which tell whether another has taken its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seal(u64, u32);

impl Seal {
    pub fn of(file: &mut File) -> io::Result<Self> {
        let (summed, mut sum) = (file.seek(SeekFrom::End(-4))?, [0; 4]);
        file.read_exact(&mut sum).map(|()| Self(summed, u32::from_le_bytes(sum)))
    }
}

impl Draws {
    /// Reads the draws that a [checkpoint](crate::run::Prepared::sample_with_checkpoint) holds, with no
    /// sampler, also while its run goes on. It needs the feature `serde`, and takes time and memory
    /// linear in the size of the file.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("run.checkpoint");
    /// let sampler = Auto::new(|x: &[f64]| -0.5 * x[0] * x[0]);
    /// let run = Run::new().draws(100).prepare(&sampler, vec![0.0])?.sample_with_checkpoint(&path)?;
    /// assert_eq!(&Draws::read_checkpoint(&path)?, run.draws());
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Io`], [`Error::BadCheckpoint`] if the file is cut short, altered or no checkpoint, and
    /// [`Error::Empty`] if the run was still in warm-up.
    pub fn read_checkpoint(path: impl AsRef<Path>) -> Result<Self> {
        let mut body = Body::open(path.as_ref())?;
        let draws = match body.version {
            1 => v1::read_draws(&mut body)?,
            _ => body.decode::<Header>().and_then(|_| body.draws())?,
        };
        let none = Error::Empty { what: "the list of draws in the checkpoint" };
        if draws.values.is_empty() { Err(none) } else { Ok(draws) }
    }
}

pub(crate) fn read(path: &Path, resumer: &Resumer<'_>) -> Result<(Contents, Seal)> {
    let mut body = Body::open(path)?;
    if body.version == 1 {
        return Ok((v1::migrate(&mut body, resumer)?, body.seal));
    }
    let (header, draws) = (body.decode()?, body.draws()?);
    let mut cache = memory::try_reserved("reading the checkpoint", body.bytes.limit() as usize)?;
    body.bytes.read_to_end(&mut cache).map_err(Error::io(path))?;
    Ok((Contents { header, draws, cache }, body.seal))
}

/// Replaces the file at `path`, or leaves it as it is.
pub(crate) fn write(
    path: &Path,
    header: &Header,
    draws: &Draws,
    write_cache: &dyn Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<Seal> {
    let draws_header = DrawsHeader {
        names: draws.names().to_vec(),
        statistics: draws.statistics.keys().cloned().collect(),
        counts: draws.tallies.iter().map(Into::into).collect(),
        constants: draws.constants.clone(),
        length: draws.values.dim().1,
        first_chain: draws.first_chain,
        description: draws.description.clone(),
        seed: draws.seed,
        warmup: draws.warmup,
        thin: draws.thin,
    };
    let seal = std::cell::Cell::new(Seal(0, 0));
    atomic_file::replace(path, &|file| {
        let mut output = BufWriter::with_capacity(1 << 16, Summed(file, crc32fast::Hasher::new()));
        output.write_all(MAGIC)?;
        output.write_all(&VERSION.to_le_bytes())?;
        cbor::write(header, &mut output)?;
        cbor::write(&draws_header, &mut output)?;
        write_numbers(draws.view(), &mut output)?;
        draws
            .statistics
            .values()
            .try_for_each(|values| write_numbers(values.view(), &mut output))?;
        write_cache(&mut output)?;
        let Summed(file, sum) = output.into_inner().map_err(io::IntoInnerError::into_error)?;
        let sum = sum.finalize();
        seal.set(Seal(file.stream_position()?, sum));
        file.write_all(&sum.to_le_bytes())
    })?;
    Ok(seal.get())
}

fn write_numbers<D: RemoveAxis>(
    array: ArrayView<'_, f64, D>,
    to: &mut impl Write,
) -> io::Result<()> {
    array.axis_iter(Axis(0)).try_for_each(|chain| {
        chain.iter().try_for_each(|number| to.write_all(&number.to_le_bytes()))
    })
}

/// What is left to read of a file whose checksum is right.
struct Body<'a> {
    path: &'a Path,
    version: u32,
    seal: Seal,
    bytes: io::Take<BufReader<File>>,
}

impl<'a> Body<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        const DAMAGED: &str = "it has been cut short or altered";
        let (failed, mut start) = (Error::io(path), Vec::new());
        // Opening a pipe would wait for its writer.
        if !std::fs::metadata(path).map_err(&failed)?.is_file() {
            return Err(bad(path, "it is not a plain file"));
        }
        let mut file = File::open(path).map_err(&failed)?;
        (&file).take(MAGIC.len() as u64 + 8).read_to_end(&mut start).map_err(&failed)?;
        let version = match start.strip_prefix(MAGIC) {
            Some(&[a, b, c, d, _, _, _, _]) => u32::from_le_bytes([a, b, c, d]),
            None if !MAGIC.starts_with(&start) => return Err(bad(path, "it is not a checkpoint")),
            _ => return Err(bad(path, DAMAGED)),
        };
        let seal @ Seal(summed, sum) = Seal::of(&mut file).map_err(&failed)?;
        let (mut reader, mut found) =
            (BufReader::with_capacity(1 << 16, file), Summed(io::sink(), Default::default()));
        reader
            .rewind()
            .and_then(|()| io::copy(&mut (&mut reader).take(summed), &mut found))
            .map_err(&failed)?;
        if found.1.finalize() != sum {
            return Err(bad(path, DAMAGED));
        }
        if !(1..=VERSION).contains(&version) {
            let reason = format!(
                "it is of format version {version}, and this release reads up to {VERSION}"
            );
            return Err(bad(path, reason));
        }
        let before = reader.seek(SeekFrom::Start(MAGIC.len() as u64 + 4)).map_err(&failed)?;
        Ok(Self { path, version, seal, bytes: reader.take(summed - before) })
    }

    fn decode<T: serde::de::DeserializeOwned>(&mut self) -> Result<T> {
        cbor::read(&mut self.bytes).map_err(|error| bad(self.path, error))
    }

    fn draws(&mut self) -> Result<Draws> {
        let DrawsHeader {
            names,
            statistics,
            counts,
            constants,
            length,
            first_chain,
            description,
            seed,
            warmup,
            thin,
        } = self.decode()?;
        let values = self.numbers(Ix3(counts.len(), length, names.len()))?;
        let statistic = |name| Ok((name, self.numbers(Ix2(counts.len(), length))?));
        let statistics = statistics.into_iter().map(statistic).collect::<Result<_>>()?;
        let (names, tallies) = (names.into(), counts.iter().map(Into::into).collect());
        checked(Draws {
            values,
            names,
            tallies,
            statistics,
            constants,
            first_chain,
            description,
            seed,
            warmup,
            thin,
        })
        .map_err(|error| bad(self.path, error))
    }

    fn numbers<D: Dimension>(&mut self, shape: D) -> Result<Array<f64, D>> {
        let count = shape.size_checked().filter(|&count| count as u64 <= self.bytes.limit() / 8);
        let count = count.ok_or_else(|| bad(self.path, "it holds fewer draws than it says"))?;
        let mut numbers = memory::try_zeros("reading the checkpoint", count)?;
        self.bytes
            .read_exact(bytemuck::cast_slice_mut(&mut numbers))
            .map_err(Error::io(self.path))?;
        numbers.iter_mut().for_each(|number| *number = f64::from_le_bytes(number.to_ne_bytes()));
        Array::from_shape_vec(shape, numbers).map_err(|error| bad(self.path, error))
    }
}

fn bad(path: &Path, reason: impl ToString) -> Error {
    Error::BadCheckpoint { path: path.to_owned(), reason: reason.to_string() }
}

/// Keeps the checksum of what passes through.
struct Summed<W>(W, crc32fast::Hasher);

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&count| self.1.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
