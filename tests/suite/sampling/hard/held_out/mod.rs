//! A second set of targets, with other structures, which shows how far the defaults carry.
//!
//! Its figures mean something only while no default is chosen on it. So no test runs a sampler on
//! it, and a target that prompts a change moves to the first set.

mod disguise;
mod effects;
mod envelope;
mod fields;
mod groups;
mod hyper;
mod latent;
mod mesh;
mod modes;
mod ridges;
mod tails;
mod walls;

use super::{Moments, Recipe, Target, grid, math};

pub const HELD_OUT: &[Recipe] = &[
    ("crossed_effects", || effects::crossed().shuffled()),
    ("nested_sds", effects::nested),
    ("varying_slopes", effects::varying_slopes),
    ("variance_components", effects::variance_components),
    ("meta_regression", || effects::meta_regression().shuffled()),
    ("non_centred_strong", effects::non_centred),
    ("ridge_regression", || effects::ridge_regression().shuffled().in_wild_units()),
    ("local_shrinkage", effects::local_shrinkage),
    ("binomial_groups", || groups::binomial().shuffled().in_wild_units()),
    ("student_groups", groups::student),
    ("gamma_rates", groups::gamma_rates),
    ("autoregression", fields::autoregression),
    ("smoothing_spline", fields::smoothing_spline),
    ("areal_144", || fields::areal().shuffled()),
    ("image_1600", || fields::image().shuffled().in_wild_units()),
    ("phylogeny_2047", || fields::phylogeny().shuffled()),
    ("saturation", ridges::saturation),
    ("product", ridges::product),
    ("wave", || ridges::wave().shuffled().in_wild_units()),
    ("separation", tails::separation),
    ("correlated_student", || tails::correlated_student().shuffled().in_wild_units()),
    ("lognormals", tails::lognormals),
    ("simplex", walls::simplex),
    ("ordered", || walls::ordered().shuffled().in_wild_units()),
    ("labels_2", modes::two_labels),
    ("labels_3", modes::three_labels),
    ("aliasing", modes::aliasing),
    ("ranging", modes::ranging),
    ("double_wells", modes::double_wells),
];

/// A start within `radius` of `centre`. Where all the groups of a hierarchy are exactly equal, its
/// density has no bound, so that start would be a special one.
fn uneven(count: usize, centre: f64, radius: f64) -> Vec<f64> {
    (1..=count).map(|i| centre + radius * (i as f64).sin()).collect()
}
