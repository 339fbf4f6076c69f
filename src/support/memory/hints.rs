//! Two hints about memory, and the crate's only `unsafe`. Neither can change what a program computes.

#![allow(unsafe_code)]

/// Asks Linux to back a large vector with 2 MiB pages, which are filled four times as fast.
#[inline]
pub(super) fn prefer_large_pages<T>(vector: &mut Vec<T>) {
    const LARGE_PAGE: usize = 1 << 21;
    let bytes = vector.capacity() * size_of::<T>();
    if bytes < 2 * LARGE_PAGE {
        return;
    }
    #[cfg(target_os = "linux")]
    {
        let start = vector.as_mut_ptr().cast::<libc::c_void>();
        let skipped = start.addr().next_multiple_of(LARGE_PAGE) - start.addr();
        let length = (bytes - skipped) / LARGE_PAGE * LARGE_PAGE;
        // SAFETY: the range is whole pages inside the vector's allocation, and this advice changes
        // neither their contents nor their validity. If it is refused, nothing happens.
        unsafe { libc::madvise(start.wrapping_byte_add(skipped), length, libc::MADV_HUGEPAGE) };
    }
}

/// Starts to load `values[index]`, if there is one, so that many cache misses overlap.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T], index: usize) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: SSE is enabled, and a prefetch never faults, whatever its address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_add(index).cast()) };
    }
    let _ = (values, index);
}
