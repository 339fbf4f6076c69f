//! Hamiltonian Monte Carlo: the one engine behind [`Nuts`], [`Hmc`] and `Auto::with_gradient`.

mod adapt;
mod fixed_path;
mod halving;
mod hmc;
mod kernel;
mod leapfrog;
mod nuts;
mod radial;
mod tree;

pub use self::hmc::Hmc;
pub(super) use self::kernel::{HamiltonianKernel, HamiltonianState, PathLength};
pub use self::nuts::Nuts;
