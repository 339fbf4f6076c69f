//! Builds and runs the Stan programs in `programs`.
//!
//! A model has a program `NAME.stan`, and may have other forms `NAME-FORM.stan`. Its chains start at
//! `NAME.start.json` if there is one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use ergodic::io::draws::CsvReader;
use ergodic::prelude::*;

use crate::command::cpu_seconds;
use crate::{HERE, Result, USAGE, data};

/// The columns of Stan's sampler, which come before the parameters.
const STATISTICS: usize = 7;

/// One form of a model.
pub struct Program {
    model: &'static str,
    pub form: String,
}

impl Program {
    /// The plain form is last, as it is the likeliest to be slow.
    pub fn forms(model: &'static str) -> Result<Vec<Self>> {
        let mut forms = Vec::new();
        for entry in fs::read_dir(format!("{HERE}/programs"))? {
            if let Some(form) = entry?.file_name().to_string_lossy().strip_suffix(".stan")
                && form.split('-').next() == Some(model)
            {
                forms.push(Self { model, form: form.to_owned() });
            }
        }
        forms.sort_by(|left, right| right.form.cmp(&left.form));
        Ok(forms)
    }

    /// Four chains of 1,000 draws after as many of warm-up, in one process, and their CPU seconds.
    pub fn sample(
        &self,
        metric: &str,
        seed: u64,
        quantities: &[&str],
        limit: f64,
    ) -> Result<(Draws, f64)> {
        let settings =
            format!("num_chains=4 algorithm=hmc metric={metric} random seed={seed} output");
        let seconds = self.run(&settings, limit)?;
        let files = (1..=4).map(|chain| built(&format!("draws_{chain}.csv")));
        Ok((CsvReader::new().select(quantities).read(files)?, seconds))
    }

    /// The nanoseconds of a gradient, at the end of a short warm-up.
    pub fn gradient(&self) -> Result<f64> {
        let sampler = "num_warmup=150 num_samples=1 algorithm=hmc engine=nuts max_depth=6";
        self.run(&format!("{sampler} random seed=1 output sig_figs=18"), f64::INFINITY)?;
        let text = fs::read_to_string(built("draws.csv"))?;
        let draw = text.lines().rfind(|line| !line.starts_with('#')).ok_or("Stan wrote no draw")?;
        let mut command = Command::new(self.make("gradient")?.0);
        let printed =
            command.arg(built("data.json")).args(draw.split(',').skip(STATISTICS)).output()?;
        Ok(String::from_utf8(printed.stdout)?.trim().parse()?)
    }

    /// The CPU seconds from the Stan program to its sampler, once all that programs share is built.
    pub fn rebuild(&self) -> Result<f64> {
        self.make("sample")?;
        fs::remove_file(built(&format!("{}.model.o", self.form)))?;
        fs::remove_file(built(&format!("{}.sample", self.form)))?;
        Ok(self.make("sample")?.1)
    }

    /// The `settings` end among those of the output.
    fn run(&self, settings: &str, limit: f64) -> Result<f64> {
        let mut command = Command::new(self.make("sample")?.0);
        fs::write(built("data.json"), data::read(self.model).to_string())?;
        let file = |name| format!("file={}", built(name).display());
        command.arg("sample").args(settings.split(' '));
        command.args([&file("draws.csv"), "refresh=0", "data", &file("data.json")]);
        let start = format!("{HERE}/programs/{}.start.json", self.model);
        command.args(Path::new(&start).exists().then(|| format!("init={start}")));
        cpu_seconds(&command, limit)
    }

    /// Builds the file with this `ending`, and returns it with the CPU seconds that this took.
    fn make(&self, ending: &str) -> Result<(PathBuf, f64)> {
        let cmdstan = env::var("CMDSTAN").map_err(|_| format!("CMDSTAN is not set\n\n{USAGE}"))?;
        let target = built(&format!("{}.{ending}", self.form));
        let mut command = Command::new("make");
        command.args(["-s", "-C", &cmdstan, "-f", &format!("{HERE}/stan.mk")]);
        command.arg(format!("BUILD={}", build_folder().display())).arg(&target);
        Ok((target, cpu_seconds(&command, f64::INFINITY)?))
    }
}

fn build_folder() -> PathBuf {
    Path::new(HERE).with_file_name("target/stan")
}

fn built(file: &str) -> PathBuf {
    build_folder().join(file)
}
