//! The CPU time of another program.

use std::process::Command;

use crate::Result;

/// The status of a shell whose command has reached its limit of CPU time.
const KILLED: i32 = 128 + 9;

/// The error of such a command.
#[derive(Debug, thiserror::Error)]
#[error("the limit of CPU time was reached")]
pub struct Late;

/// The CPU seconds of `command` and its children, to a millisecond. It is an error if it fails, or takes
/// more than `limit`.
pub fn cpu_seconds(command: &Command, limit: f64) -> Result<f64> {
    let seconds = if limit.is_finite() { limit.ceil().to_string() } else { "hard".to_owned() };
    let script =
        format!("ulimit -t {seconds}; TIMEFORMAT='%3U %3S'; time \"$0\" \"$@\" >/dev/null");
    let mut shell = Command::new("bash");
    shell.env("LC_ALL", "C").args(["-c", &script]).arg(command.get_program());
    let output = shell.args(command.get_args()).output()?;
    let messages = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => {
            let times = messages.lines().last().unwrap_or_default().split(' ');
            times.map(|time| Ok(time.parse::<f64>()?)).sum()
        }
        Some(KILLED) if limit.is_finite() => Err(Late.into()),
        _ => Err(format!("{command:?} failed:\n{messages}").into()),
    }
}
