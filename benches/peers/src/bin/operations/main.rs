//! Times the public operations at a small size, a usual one and ten times that, to show any that is
//! slow or grows faster than its job. An argument picks the rows whose table or call contains it.

#[macro_use]
mod table;

mod chains;
mod draws;
mod files;
mod horizons;
mod inputs;
mod labels;
mod logs;
mod models;
mod samplers;
mod watching;

fn main() -> ergodic::Result<()> {
    chains::time();
    horizons::time();
    labels::time();
    logs::time();
    files::time();
    draws::time();
    samplers::time();
    models::time();
    watching::time()?;
    _ = std::fs::remove_dir_all(inputs::scratch(""));
    Ok(())
}
