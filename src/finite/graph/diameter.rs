//! Recognises chains of small diameter, in which every state is a few steps from every other.
//!
//! These have no locality for a search to exploit, so rows are read in their stored order and the
//! marks are bits, which stay in the cache.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::finite::model::Subchain;
use crate::support::parallel;

const MOST_STEPS: usize = 32;

/// The words of marks that one thread takes at a time.
const WORDS_A_RUN: usize = 256;

struct Bits(Vec<u64>);

impl Bits {
    fn with_first(length: usize) -> Self {
        let mut bits = Self(vec![0; length.div_ceil(64)]);
        bits.set(0);
        bits
    }

    #[inline(always)]
    fn set(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }
}

/// The positions of the ones in the word that holds bits from `64 * index` on.
fn ones(index: usize, word: u64) -> impl Iterator<Item = usize> {
    let nonzero = |word: u64| (word != 0).then_some(word);
    std::iter::successors(nonzero(word), move |word| nonzero(word & (word - 1)))
        .map(move |word| 64 * index + word.trailing_zeros() as usize)
}

/// If the first state soon reaches all others, the most that are first reached in one step.
pub(crate) fn widest_step(chain: Subchain<'_>) -> Option<usize> {
    let [mut reached, mut frontier] = [(); 2].map(|()| Bits::with_first(chain.len()));
    let (mut count, mut widest, mut found) = (1, 1, Vec::new());
    for _ in 0..MOST_STEPS {
        let before = reached.0.clone();
        for (index, &word) in frontier.0.iter().enumerate() {
            // Listing them first lets the searches for a part's members overlap.
            ones(index, word).for_each(|from| chain.for_each_target(from, |to| found.push(to)));
            found.drain(..).for_each(|to| reached.set(to));
        }
        frontier = Bits(reached.0.iter().zip(before).map(|(now, before)| now ^ before).collect());
        (count, widest) = (count + frontier.count(), widest.max(frontier.count()));
        if count == chain.len() {
            return Some(widest);
        }
    }
    None
}

/// Whether a few sweeps show that all states reach the first. False proves nothing.
pub(crate) fn all_return(chain: Subchain<'_>) -> bool {
    // Bits are only ever set, so a thread that misses another's news is merely late.
    let words: Vec<AtomicU64> =
        Bits::with_first(chain.len()).0.into_iter().map(AtomicU64::new).collect();
    let sweep = |(index, word): (usize, &AtomicU64)| {
        let mut bits = word.load(Relaxed);
        for from in ones(index, !bits).take_while(|&from| from < chain.len()) {
            let mut returns = 0;
            chain.prefetch_positions(from);
            chain.for_each_target(from, |to| returns |= words[to / 64].load(Relaxed) >> (to % 64));
            bits |= (returns & 1) << (from % 64);
        }
        word.store(bits, Relaxed);
        bits.count_ones() as usize
    };
    let mut count = 1;
    for _ in 0..MOST_STEPS {
        let run = |(run, words): (usize, &[AtomicU64])| {
            (run * WORDS_A_RUN..).zip(words).map(sweep).sum::<usize>()
        };
        let counts = parallel::map(words.chunks(WORDS_A_RUN).enumerate(), run);
        let before = std::mem::replace(&mut count, counts.into_iter().sum());
        if count == before || count == chain.len() {
            break;
        }
    }
    count == chain.len()
}
