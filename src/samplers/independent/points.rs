//! Stores as many points as the caller asks for.

use std::borrow::Borrow;

use crate::error::Result;
use crate::samplers::core::heap_bytes;
use crate::support::memory;

/// Calls `draw` for `count` points, at least one, unless they cannot fit with `extra_bytes` each.
/// The first point shows what each holds on the heap.
pub(super) fn collect_points<X: Borrow<Y>, Y: ?Sized>(
    what: &'static str,
    count: usize,
    extra_bytes: f64,
    mut draw: impl FnMut() -> Result<X>,
) -> Result<Vec<X>> {
    let first = draw()?;
    let each = size_of::<X>().max(1) as f64 + heap_bytes::<X, Y>(&first) + extra_bytes;
    memory::check(what, count as f64 * each)?;
    let mut points = memory::try_reserved(what, count)?;
    points.push(first);
    for _ in 1..count {
        points.push(draw()?);
    }
    Ok(points)
}

/// As `collect`, for `items` whose greatest number is known and that the system may have no room for.
pub(crate) fn try_collected<T>(
    what: &'static str,
    items: impl Iterator<Item = T>,
) -> Result<Vec<T>> {
    let mut vector = memory::try_reserved(what, items.size_hint().1.unwrap_or(0))?;
    vector.extend(items);
    Ok(vector)
}
