//! The random number generator of a chain.

use std::convert::Infallible;

use rand::{SeedableRng, TryRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The generator that a chain lends to samplers, proposals and conditionals.
///
/// It works with everything in `rand` and `rand_distr`. It is not for cryptography.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ChainRng(Xoshiro256PlusPlus);

impl ChainRng {
    /// The generator that the first chain of a run with this seed gets.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// The generators of chains 0, 1, 2 and so on, 2¹²⁸ numbers apart so that none meets another.
    pub(crate) fn streams(seed: u64) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(Self::new(seed)), |previous| {
            let mut next = previous.clone();
            next.0.jump();
            Some(next)
        })
    }
}

impl TryRng for ChainRng {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}
