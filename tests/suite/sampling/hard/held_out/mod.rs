//! A second set of targets, with other structures, which shows how far the defaults carry.
//!
//! Its figures mean something only while no default is chosen on it. So no test runs a sampler on
//! it, and once it has prompted a change, all of it joins the first set and a new one is written.

mod fits;
mod studies;

use super::{Recipe, Target, curves, groups, hyper, latent, math, mesh};

pub const HELD_OUT: &[Recipe] = &[
    ("small_areas", || studies::small_areas().shuffled()),
    ("local_trend", studies::local_trend),
    ("drifting_slope", || studies::drifting_slope().shuffled().in_wild_units()),
    ("split_plot", studies::split_plot),
    ("wavelets", || studies::wavelets().shuffled()),
    ("one_factor", studies::one_factor),
    ("shared_pupils", || studies::shared_pupils().in_wild_units()),
    ("levelling", studies::levelling),
    ("three_readings", studies::three_readings),
    ("yearly_maxima", studies::yearly_maxima),
    ("attempts", || studies::attempts().shuffled().in_wild_units()),
    ("space_time_1200", || studies::space_time().shuffled().in_wild_units()),
    ("allometry", fits::allometry),
    ("early_growth", || fits::early_growth().in_wild_units()),
    ("population_size", fits::population_size),
    ("overdispersion", fits::overdispersion),
    ("dose_response", fits::dose_response),
    ("ball_5", fits::ball),
    ("two_lines", fits::two_lines),
    ("flip_flop", fits::flip_flop),
    ("moving_average", fits::moving_average),
    ("intensities", fits::intensities),
    ("spectral_line", fits::spectral_line),
];
