//! The functions of `Real`, against mpmath.

use ergodic::model::Real;

use super::reference::{check, of_log_probability};

fn function(name: &str, x: &[Real]) -> Real {
    macro_rules! methods {
        ($($places:tt $($method:ident)+;)*) => {
            match name {
                $($(stringify!($method) => methods!(@call $method $places),)+)*
                "powi" => x[0].powi(-7),
                _ => panic!("{name} is not known"),
            }
        };
        (@call $method:ident ($($place:literal)*)) => { x[0].$method($(x[$place]),*) };
    }
    methods! {
        () recip sqrt cbrt abs square exp exp2 exp_m1 ln log2 log10 ln_1p softplus logistic logit;
        () sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh;
        () floor ceil round fract to_radians to_degrees ln_gamma erf erfc normal_cdf ln_normal_cdf;
        (1) log log_add_exp log_sub_exp atan2 hypot powf max min rem_euclid ln_beta;
        (1) ln_incomplete_gamma ln_incomplete_gamma_complement;
        (1 2) ln_incomplete_beta ln_incomplete_beta_complement;
    }
}

#[test]
fn functions_and_their_slopes_agree_with_mpmath() {
    let size = |name: &str, _: &[f64], value: f64| {
        if name.starts_with("ln_incomplete") { of_log_probability(value) } else { value.abs() }
    };
    check(include_str!("../../fixtures/model/functions.txt"), function, size);
}

#[test]
fn special_functions_have_their_limits_and_are_nan_outside_their_domains() {
    const INFINITY: f64 = f64::INFINITY;
    let at = |name, x: &[f64]| {
        function(name, &Vec::from_iter(x.iter().map(Real::from))).value().unwrap()
    };
    for pole in [0.0, -0.0, -3.0, -1e300, INFINITY] {
        assert_eq!(at("ln_gamma", &[pole]), INFINITY, "at {pole}");
    }
    assert_eq!([-INFINITY, INFINITY].map(|x| at("ln_normal_cdf", &[x])), [-INFINITY, 0.0]);
    assert_eq!([0.0, INFINITY].map(|x| at("ln_incomplete_gamma", &[x, 2.0])), [-INFINITY, 0.0]);
    assert_eq!([0.0, 1.0].map(|x| at("ln_incomplete_beta", &[x, 2.0, 3.0])), [-INFINITY, 0.0]);
    assert_eq!(at("log_sub_exp", &[-INFINITY, -INFINITY]), -INFINITY);
    for (name, x) in [
        ("ln_gamma", &[f64::NAN][..]),
        ("ln_beta", &[-0.5, 2.0]),
        ("ln_incomplete_gamma", &[-1.0, 2.0]),
        ("ln_incomplete_gamma_complement", &[1.0, -2.5]),
        ("ln_incomplete_beta", &[1.5, 2.0, 3.0]),
        ("ln_incomplete_beta_complement", &[0.5, 2.0, 0.0]),
    ] {
        assert!(at(name, x).is_nan(), "{name}{x:?}");
    }
}
