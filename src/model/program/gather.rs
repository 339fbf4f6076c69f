//! Reads a listed node for each row, such as the effect of its group.

use std::ops::Range;
use std::sync::Arc;

use super::step::TILE;
use crate::linalg::vector::sum;
use crate::model::trace::LANES;

/// Pieces are used if they hold so many rows on average. One costs about as much as three single rows.
const ROWS_A_PIECE: usize = 3;

/// Both directions may touch up to [`LANES`] slots beyond the rows and beyond the nodes.
pub enum Gather {
    Rows(Arc<Vec<u32>>),
    /// Sorted data is mostly in pieces. They come with the first piece of each tile, and their count.
    Pieces(Vec<Piece>, Vec<u32>),
}

/// Up to [`LANES`] rows of one tile that read the same member, or consecutive ones.
pub struct Piece {
    row: u32,
    member: u32,
    length: u8,
    is_constant: bool,
}

impl Gather {
    pub fn new(members: &Arc<Vec<u32>>) -> Self {
        let (mut pieces, mut starts) = (Vec::new(), vec![0]);
        for (tile, mut rest) in members.chunks(TILE).enumerate() {
            let mut row = (tile * TILE) as u32;
            while let Some(&member) = rest.first() {
                let is_constant = rest.get(1) == Some(&member);
                let follows =
                    |&(at, &next): &(u32, &u32)| next == member + if is_constant { 0 } else { at };
                let length = (0..LANES as u32).zip(rest).take_while(follows).count();
                pieces.push(Piece { row, member, length: length as u8, is_constant });
                (row, rest) = (row + length as u32, &rest[length..]);
            }
            if pieces.len() * ROWS_A_PIECE > members.len() {
                return Self::Rows(Arc::clone(members));
            }
            starts.push(pieces.len() as u32);
        }
        Self::Pieces(pieces, starts)
    }

    pub fn each_member(&self, mut visit: impl FnMut(u32)) {
        match self {
            Self::Rows(members) => members.iter().copied().for_each(visit),
            Self::Pieces(pieces, _) => pieces.iter().for_each(|piece| {
                let count = if piece.is_constant { 1 } else { piece.length.into() };
                (piece.member..piece.member + count).for_each(&mut visit);
            }),
        }
    }

    /// Fills `out` for some `rows`, which begin a tile.
    #[inline(always)]
    pub fn forward(&self, rows: Range<usize>, nodes: &[f64], out: &mut [f64]) {
        match self {
            Self::Rows(members) => {
                for (out, &member) in out.iter_mut().zip(&members[rows]) {
                    *out = nodes[member as usize];
                }
            }
            Self::Pieces(pieces, starts) => {
                // What a piece writes beyond its rows, the next overwrites.
                for piece in of_tiles(pieces, starts, &rows) {
                    let out = &mut out[piece.row as usize - rows.start..][..LANES];
                    match piece.is_constant {
                        true => out.fill(nodes[piece.member as usize]),
                        false => out.copy_from_slice(&nodes[piece.member as usize..][..LANES]),
                    }
                }
            }
        }
    }

    /// Adds the adjoints `of_rows` to those of the `nodes`.
    #[inline(always)]
    pub fn backward(&self, rows: Range<usize>, nodes: &mut [f64], of_rows: &[f64]) {
        let (pieces, starts) = match self {
            Self::Rows(members) => return scatter(nodes, &members[rows], of_rows),
            Self::Pieces(pieces, starts) => (pieces, starts),
        };
        const MASKS: [[u64; LANES]; 2] = [[u64::MAX; LANES], [0; LANES]];
        for piece in of_tiles(pieces, starts, &rows) {
            let all = &of_rows[piece.row as usize - rows.start..][..LANES];
            let mask = &MASKS.as_flattened()[LANES - usize::from(piece.length)..][..LANES];
            let mut own = [0.0; LANES];
            for lane in 0..LANES {
                own[lane] = f64::from_bits(all[lane].to_bits() & mask[lane]);
            }
            if piece.is_constant {
                nodes[piece.member as usize] += sum(&own);
            } else {
                let nodes = &mut nodes[piece.member as usize..][..LANES];
                for lane in 0..LANES {
                    own[lane] += nodes[lane];
                }
                nodes.copy_from_slice(&own);
            }
        }
    }
}

#[inline(always)]
fn of_tiles<'a>(pieces: &'a [Piece], starts: &[u32], rows: &Range<usize>) -> &'a [Piece] {
    &pieces[starts[rows.start / TILE] as usize..starts[rows.end.div_ceil(TILE)] as usize]
}

/// Adds each of `numbers` to the one of `sums` that its member names.
#[inline(always)]
fn scatter(sums: &mut [f64], members: &[u32], numbers: &[f64]) {
    // Members are read eight at a time, so that no load of one waits for a store.
    let (eights, rest) = members.as_chunks::<8>();
    for (&members, numbers) in eights.iter().zip(numbers.as_chunks::<8>().0) {
        for (member, &number) in members.into_iter().zip(numbers) {
            sums[member as usize] += number;
        }
    }
    for (&member, number) in rest.iter().zip(&numbers[8 * eights.len()..]) {
        sums[member as usize] += number;
    }
}
