//! Hard targets with exact answers, for the tests and for the race in `benches/peers/samplers`.
//!
//! Each has a log density with its gradient, a neutral start, an independent sampler, and truths in
//! closed form or by quadrature. Where a coordinate's fourth moment is huge or infinite, so that
//! the error of its sd cannot be estimated, quantities and events stand in for it.
//!
//! `&Target` is a density for any sampler, and [`Score::of`] compares draws with the truths.

#![allow(missing_debug_implementations)]

mod ambiguities;
#[cfg(test)]
mod checks;
mod curves;
mod designs;
mod disguise;
mod effects;
mod envelope;
mod fields;
mod funnels;
mod grid;
mod groups;
mod held_out;
mod hierarchies;
mod hyper;
mod large;
mod latent;
mod math;
mod mesh;
mod modes;
mod ridges;
mod score;
mod tails;
mod thin_tails;
mod walks;
mod walls;

use ergodic::prelude::{GradientDensity, TargetDensity};
use rand::rngs::StdRng;

pub use held_out::HELD_OUT;
pub use score::Score;

/// A mean and a standard deviation.
pub type Moments = [f64; 2];

/// A target's name, and the function that builds it in up to a second or two.
pub type Recipe = (&'static str, fn() -> Target);

type Of<T> = Box<dyn Fn(&[f64]) -> T + Send + Sync>;
type Density = Box<dyn Fn(&[f64], &mut [f64]) -> f64 + Send + Sync>;
type Draw = Box<dyn Fn(&mut StdRng) -> Vec<f64> + Send + Sync>;

/// The targets that the defaults were chosen on.
pub const TARGETS: &[Recipe] = &[
    ("funnel_10", || funnels::funnel(10, false)),
    ("funnel_30", || funnels::funnel(30, false)),
    ("funnel_rotated_10", || funnels::funnel(10, true)),
    ("groups_8_weak", hierarchies::eight_schools),
    ("groups_8_strong", || hierarchies::simulated_groups(8, 1.0, [0.1, 0.3])),
    ("groups_100_weak", || hierarchies::simulated_groups(100, 0.3, [1.0, 3.0])),
    ("groups_100_uneven", || hierarchies::simulated_groups(100, 0.1, [0.1, 10.0])),
    ("groups_100_strong", || hierarchies::simulated_groups(100, 1.0, [0.1, 0.3])),
    ("groups_1000_weak", || hierarchies::simulated_groups(1000, 0.3, [1.0, 3.0])),
    ("groups_1000_strong", || hierarchies::simulated_groups(1000, 1.0, [0.1, 0.3])),
    ("counts_100", hierarchies::counts),
    ("horseshoe_20", hierarchies::horseshoe),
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
    ("paired_comparisons", thin_tails::paired_comparisons),
    ("errors_in_variables", thin_tails::errors_in_variables),
    ("twins", thin_tails::twins),
    ("detection", thin_tails::detection),
    ("treatment_network", || thin_tails::treatment_network().shuffled().in_wild_units()),
    ("walk_scale_200", walks::walk_of_unknown_scale),
    ("banana_2", || ridges::rosenbrock(1, 1, 10_f64.sqrt(), 0.1_f64.sqrt())),
    ("rosenbrock_10", || ridges::rosenbrock(3, 3, 0.3, 0.1)),
    ("ring_2", ridges::ring),
    ("student3_10", || tails::student3(10)),
    ("cauchy_10", || tails::cauchy(10)),
    ("loggamma_100", || large::log_gamma(100)),
    ("loggamma_1000", || large::log_gamma(1000)),
    ("powerlaw_1024", large::power_law),
    ("walk_2000", walks::long_walk),
    ("walls_10", || walls::walls(10)),
    ("ordered", || walls::ordered().shuffled().in_wild_units()),
    ("interactions", || designs::interactions().shuffled()),
    ("four_laboratories", designs::four_laboratories),
    ("seasonal", || designs::seasonal().shuffled().in_wild_units()),
    ("pedigree", designs::pedigree),
    ("latin_square", || designs::latin_square().shuffled()),
    ("distributed_lag", designs::distributed_lag),
    ("lifetimes", designs::lifetimes),
    ("decay", curves::decay),
    ("autoregression", fields::autoregression),
    ("smoothing_spline", fields::smoothing_spline),
    ("areal_144", || fields::areal().shuffled()),
    ("image_1600", || fields::image().shuffled().in_wild_units()),
    ("phylogeny_2047", || fields::phylogeny().shuffled()),
    ("saturation", curves::saturation),
    ("product", curves::product),
    ("wave", || curves::wave().shuffled().in_wild_units()),
    ("separation", tails::separation),
    ("correlated_student", || tails::correlated_student().shuffled().in_wild_units()),
    ("lognormals", tails::lognormals),
    ("simplex", walls::simplex),
    ("mix_d2_k2_5x_near", || modes::mixture(2, 2, 5.0, 8.0)),
    ("mix_d2_k8_20x_far", || modes::mixture(2, 8, 20.0, 20.0)),
    ("mix_d5_k2_5x_near", || modes::mixture(5, 2, 5.0, 6.0)),
    ("mix_d5_k2_20x_near", || modes::mixture(5, 2, 20.0, 8.0)),
    ("mix_d5_k4_1x_far", || modes::mixture(5, 4, 1.0, 40.0)),
    ("mix_d5_k4_5x_far", || modes::mixture(5, 4, 5.0, 40.0)),
    ("mix_d20_k3_1x_near", || modes::mixture(20, 3, 1.0, 12.0)),
    ("mix_d20_k2_5x_far", || modes::mixture(20, 2, 5.0, 40.0)),
    ("signs_6", modes::signs),
    ("labels_2", ambiguities::two_labels),
    ("labels_3", ambiguities::three_labels),
    ("aliasing", ambiguities::aliasing),
    ("ranging", ambiguities::ranging),
    ("double_wells", ambiguities::double_wells),
];

/// A distribution, and what is known about it.
pub struct Target {
    pub dimension: usize,
    /// Returns the log density, and adds its gradient to a buffer of zeros.
    pub density: Density,
    /// Makes an independent draw.
    pub draw: Draw,
    /// The moments of the leading coordinates, usually of all.
    pub coordinates: Vec<Moments>,
    /// Named quantities and their moments.
    pub quantities: Vec<(String, Of<f64>, Moments)>,
    /// Named events and their probabilities.
    pub events: Vec<(String, Of<bool>, f64)>,
    /// If there are several modes, the sd of a normal about 0 that covers them.
    pub cover: Option<f64>,
    /// Whether the log density is −∞ somewhere.
    pub has_walls: bool,
    /// The factor by which each coordinate has been rescaled from the usual way to write it.
    pub units: Vec<f64>,
    start: Vec<f64>,
}

impl Target {
    /// One of [`TARGETS`].
    pub fn named(name: &str) -> Self {
        let found = TARGETS.iter().find(|(known, _)| *known == name);
        found.unwrap_or_else(|| panic!("no hard target is named {name}")).1()
    }

    /// A point of the support that is not special: 0.1 in every coordinate, where that will do.
    pub fn start(&self) -> Vec<f64> {
        self.start.clone()
    }

    fn new(
        dimension: usize,
        density: impl Fn(&[f64], &mut [f64]) -> f64 + Send + Sync + 'static,
        draw: impl Fn(&mut StdRng) -> Vec<f64> + Send + Sync + 'static,
    ) -> Self {
        Self {
            dimension,
            density: Box::new(density),
            draw: Box::new(draw),
            coordinates: vec![],
            quantities: vec![],
            events: vec![],
            cover: None,
            has_walls: false,
            units: vec![1.0; dimension],
            start: vec![0.1; dimension],
        }
    }

    fn starting(self, start: Vec<f64>) -> Self {
        Self { start, ..self }
    }

    fn walled(self) -> Self {
        Self { has_walls: true, ..self }
    }

    fn covered(self, sd: f64) -> Self {
        Self { cover: Some(sd), ..self }
    }

    fn coordinates(self, moments: impl IntoIterator<Item = Moments>) -> Self {
        Self { coordinates: moments.into_iter().collect(), ..self }
    }

    fn quantity(
        mut self,
        name: impl Into<String>,
        moments: Moments,
        of: impl Fn(&[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        self.quantities.push((name.into(), Box::new(of), moments));
        self
    }

    fn event(
        mut self,
        name: impl Into<String>,
        probability: f64,
        of: impl Fn(&[f64]) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.events.push((name.into(), Box::new(of), probability));
        self
    }

    /// Adds every coordinate's distribution function at these levels.
    fn levels(mut self, levels: [f64; 5], cdf: impl Fn(f64) -> f64) -> Self {
        for (i, level) in (0..self.dimension).flat_map(|i| levels.map(|level| (i, level))) {
            self = self.event(format!("P(x[{i}]<{level})"), cdf(level), move |x| x[i] < level);
        }
        self
    }

    /// The lowest 5% of the first coordinate, whose marginal is `grid`.
    fn neck(self, (edge, probability): (f64, f64)) -> Self {
        self.event("P(neck)", probability, move |x| x[0] < edge)
    }
}

/// A start within `radius` of `centre`. Where all the groups of a hierarchy are exactly equal, its
/// density has no bound, so that start would be a special one.
fn uneven(count: usize, centre: f64, radius: f64) -> Vec<f64> {
    (1..=count).map(|i| centre + radius * (i as f64).sin()).collect()
}

/// The gradient is computed too, and dropped.
impl TargetDensity<[f64]> for &Target {
    fn log_density(&self, x: &[f64]) -> f64 {
        match x.len() {
            d @ ..=32 => (self.density)(x, &mut [0.0; 32][..d]),
            d => (self.density)(x, &mut vec![0.0; d]),
        }
    }
}

impl GradientDensity for &Target {
    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        (self.density)(x, gradient)
    }
}
