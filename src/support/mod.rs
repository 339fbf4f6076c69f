//! Services that know nothing of chains: memory, files, threads, sorting, the clock and printed tables.

pub(crate) mod atomic_file;
pub(crate) mod memory;
pub(crate) mod monitor;
pub(crate) mod parallel;
pub(crate) mod platform;
pub(crate) mod sort;
pub(crate) mod table;
