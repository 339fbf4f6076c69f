//! Posteriors from posteriordb, by Magnusson, Bürkner, Vehtari and its contributors. Their data
//! and reference moments are read in place, from the folder `ERGODIC_DATA`.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use super::garch::Garch;
use super::hidden::Hidden;
use super::linear::Linear;
use super::math::Prior;
use super::mixture::Mixture;
use super::process::Process;
use super::schools::Schools;
use super::{Formula, Model, Moments};

pub const NAMES: [&str; 11] = [
    "arK",
    "diamonds",
    "eight_schools_noncentered",
    "garch11",
    "gp_pois_regr",
    "hmm_example",
    "kidiq",
    "kilpisjarvi",
    "low_dim_gauss_mix",
    "mesquite",
    "sblrc_blr",
];

pub fn load(name: &str) -> Model {
    assert!(NAMES.contains(&name), "no model is named {name}");
    let files = Files { data: read(name, "data.json"), reference: read(name, "reference.json") };
    let wide = Prior::normal(0.0, 10.0);
    match name {
        "arK" => {
            let y = files.vector("y");
            let lags = (1..=5).map(|lag| y[5 - lag..y.len() - lag].to_vec());
            let columns = with_intercept(lags.collect());
            let linear = Linear::new(columns, y[5..].to_vec(), &[wide; 6], Prior::cauchy(2.5));
            files.model(linear, &[("alpha", 0), ("beta", 5), ("sigma", 0)])
        }
        "diamonds" => {
            let mut columns = files.columns("X");
            columns.rotate_left(1);
            for column in &mut columns[..24] {
                let mean = column.iter().sum::<f64>() / column.len() as f64;
                column.iter_mut().for_each(|entry| *entry -= mean);
            }
            let student = |centre| Prior::Student { freedom: 3.0, centre, scale: 10.0 };
            let mut priors = [Prior::normal(0.0, 1.0); 25];
            priors[24] = student(8.0);
            let linear = Linear::new(columns, files.vector("Y"), &priors, student(0.0));
            files.model(linear.compressed(), &[("b", 24), ("Intercept", 0), ("sigma", 0)])
        }
        "eight_schools_noncentered" => {
            files.model(Schools::<false>, &[("theta", 8), ("mu", 0), ("tau", 0)])
        }
        "garch11" => {
            let garch = Garch { returns: files.vector("y"), first_sd: files.number("sigma1") };
            files.model(garch, &[("mu", 0), ("alpha0", 0), ("alpha1", 0), ("beta1", 0)])
        }
        "gp_pois_regr" => {
            let [sites, counts] = ["x", "k"].map(|key| files.vector(key).try_into().unwrap());
            files.model(Process { sites, counts }, &[("rho", 0), ("alpha", 0), ("f", 11)])
        }
        "hmm_example" => {
            let hidden = Hidden(files.vector("y"));
            files.model(hidden, &[("theta1", 2), ("theta2", 2), ("mu", 2)])
        }
        "kidiq" => {
            let [school, iq, scores] = ["mom_hs", "mom_iq", "kid_score"].map(|k| files.vector(k));
            let both = school.iter().zip(&iq).map(|(school, iq)| school * iq).collect();
            let columns = with_intercept(vec![school, iq, both]);
            let linear = Linear::new(columns, scores, &[Prior::Flat; 4], Prior::cauchy(2.5));
            files.model(linear, &[("beta", 4), ("sigma", 0)])
        }
        "kilpisjarvi" => {
            let priors = [("pmualpha", "psalpha"), ("pmubeta", "psbeta")]
                .map(|(mean, sd)| Prior::normal(files.number(mean), files.number(sd)));
            let columns = with_intercept(vec![files.vector("x")]);
            let linear = Linear::new(columns, files.vector("y"), &priors, Prior::Flat);
            files.model(linear, &[("alpha", 0), ("beta", 0), ("sigma", 0)])
        }
        "low_dim_gauss_mix" => {
            let mixture = Mixture(files.vector("y"));
            files.model(mixture, &[("mu", 2), ("sigma", 2), ("theta", 0)])
        }
        "mesquite" => {
            let logs = |key| files.vector(key).into_iter().map(f64::ln).collect::<Vec<_>>();
            let sizes = ["diam1", "diam2", "canopy_height", "total_height", "density"].map(logs);
            let columns = with_intercept([&sizes[..], &[files.vector("group")]].concat());
            let linear = Linear::new(columns, logs("weight"), &[Prior::Flat; 7], Prior::Flat);
            files.model(linear, &[("beta", 7), ("sigma", 0)])
        }
        "sblrc_blr" => {
            let linear = Linear::new(files.columns("X"), files.vector("y"), &[wide; 5], wide);
            files.model(linear, &[("beta", 5), ("sigma", 0)])
        }
        _ => unreachable!(),
    }
}

fn with_intercept(mut columns: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    columns.insert(0, vec![1.0; columns[0].len()]);
    columns
}

pub fn read(name: &str, file: &str) -> Value {
    let folder = env::var_os("ERGODIC_DATA").expect("ERGODIC_DATA must name the folder of data");
    let path = PathBuf::from(folder).join("posteriordb").join(name).join(file);
    let bytes = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap()
}

struct Files {
    data: Value,
    reference: Value,
}

impl Files {
    fn number(&self, key: &str) -> f64 {
        self.data[key].as_f64().unwrap()
    }

    fn vector(&self, key: &str) -> Vec<f64> {
        serde_json::from_value(self.data[key].clone()).unwrap()
    }

    fn columns(&self, key: &str) -> Vec<Vec<f64>> {
        let rows: Vec<Vec<f64>> = serde_json::from_value(self.data[key].clone()).unwrap();
        (0..rows[0].len()).map(|k| rows.iter().map(|row| row[k]).collect()).collect()
    }

    /// `quantities` gives their names in the formula's order, each with its length, or 0 for a scalar.
    fn model(self, formula: impl Formula, quantities: &[(&str, usize)]) -> Model {
        let spell = |&(name, length): &(&str, usize)| match length {
            0 => vec![name.to_owned()],
            _ => (1..=length).map(|k| format!("{name}[{k}]")).collect(),
        };
        let names: Vec<String> = quantities.iter().flat_map(spell).collect();
        let reference = self.reference;
        let moments = move |name: &String| {
            let [mean, sd, mcse_mean, mcse_sd] = ["mean", "sd", "mcse_mean", "mcse_sd"]
                .map(|key| reference["parameters"][name][key].as_f64().unwrap());
            Moments { name: name.clone(), mean, sd, mcse_mean, mcse_sd }
        };
        Model::new(formula, move || names.iter().map(&moments).collect())
    }
}
