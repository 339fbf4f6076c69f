//! Samplers, runs and draws.
//!
//! Every statistical check has a fixed seed. Over seeds, each comparison with a known distribution
//! or moment fails a correct sampler about once in a million times: see `harness`.

mod adaptation;
#[cfg(feature = "serde")]
mod checkpoints;
mod constraints;
mod convergence;
mod coordinates;
mod densities;
mod diagnostics;
mod export;
mod free;
mod gibbs;
mod hamiltonian;
mod hard;
mod harness;
mod independent;
mod local;
mod long_runs;
mod loo;
mod matrices;
mod mode_jumping;
mod mode_search;
pub mod models;
mod own_code;
mod periodic;
mod posteriors;
mod runs;
mod stalls;
mod tail_scans;
mod tempering;
mod verdict;
mod verify;
