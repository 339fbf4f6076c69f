//! The integration tests, in one binary.

mod files;
mod finite;
mod first_calls;
mod layout;
mod model;
#[cfg(feature = "plot")]
mod plots;
mod sampling;
mod surface;
