//! Large allocations: refusing those that cannot fit, and making the others quick.

mod hints;

use std::sync::LazyLock;

pub(crate) use self::hints::prefetch;
use crate::error::{Error, Result};

/// Requests below this are never refused, so small jobs do not ask the system anything.
const ALWAYS_FITS: f64 = (1 << 26) as f64;

/// The memory of this machine or container, in bytes.
pub(crate) fn limit() -> f64 {
    static LIMIT: LazyLock<f64> = LazyLock::new(|| {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let container = system.cgroup_limits().map(|limits| limits.total_memory);
        match container.unwrap_or(system.total_memory()) {
            // The platform does not say, so only absurd sizes are refused.
            0 => (isize::MAX as f64).min(1e12),
            bytes => (bytes as f64).min(isize::MAX as f64),
        }
    });
    *LIMIT
}

/// Checks that `what` can have `bytes`. They are a float so that callers' products cannot overflow.
pub(crate) fn check(what: &'static str, bytes: f64) -> Result<()> {
    if bytes <= ALWAYS_FITS || bytes <= limit() {
        return Ok(());
    }
    Err(Error::TooLarge { what, needed: bytes, limit: limit(), unit: "bytes" })
}

/// An empty vector with room for `capacity` items, on large pages where that pays.
#[inline]
pub(crate) fn reserved<T>(capacity: usize) -> Vec<T> {
    let mut vector = Vec::with_capacity(capacity);
    hints::prefer_large_pages(&mut vector);
    vector
}

/// As `vec![value; length]`, on large pages where that pays.
#[inline]
pub(crate) fn filled<T: Clone>(value: T, length: usize) -> Vec<T> {
    // Zeros come untouched from the system, so for them the advice is still in time.
    let mut vector = vec![value; length];
    hints::prefer_large_pages(&mut vector);
    vector
}

/// As [`reserved`], for a size that the caller chose: one that the system refuses is an error.
pub(crate) fn try_reserved<T>(what: &'static str, capacity: usize) -> Result<Vec<T>> {
    let needed = capacity as f64 * size_of::<T>() as f64;
    check(what, needed)?;
    let mut vector = Vec::new();
    vector.try_reserve_exact(capacity).map_err(|_| refusal(what, needed))?;
    hints::prefer_large_pages(&mut vector);
    Ok(vector)
}

/// As [`try_reserved`], filled with zeros, whose pages stay untouched until they are written.
pub(crate) fn try_zeros(what: &'static str, length: usize) -> Result<Vec<f64>> {
    let needed = 8.0 * length as f64;
    check(what, needed)?;
    let mut zeros = bytemuck::try_zeroed_vec(length).map_err(|()| refusal(what, needed))?;
    hints::prefer_large_pages(&mut zeros);
    Ok(zeros)
}

fn refusal(what: &'static str, needed: f64) -> Error {
    Error::TooLarge { what, needed, limit: limit().min(needed), unit: "bytes" }
}

/// As `collect`, on large pages where that pays.
#[inline]
pub(crate) fn collected<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut vector = reserved(items.size_hint().0);
    vector.extend(items);
    vector
}
