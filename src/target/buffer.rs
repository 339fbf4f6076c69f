//! Room to work in, for densities that wrap others.

use std::cell::RefCell;

/// Lends `work` a buffer. A density is shared by threads and cannot own one, so each thread keeps
/// its own, and more than one if densities nest.
#[inline]
pub(crate) fn with_buffer<R>(length: usize, work: impl FnOnce(&mut [f64]) -> R) -> R {
    thread_local!(static SPARE: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) });
    let mut buffer = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
    buffer.resize(length.max(buffer.len()), 0.0);
    let result = work(&mut buffer[..length]);
    SPARE.with_borrow_mut(|spare| spare.push(buffer));
    result
}
