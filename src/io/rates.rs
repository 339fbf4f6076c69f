//! Files of chains in continuous time.

use super::text::flaw::{FileFlaw, shown};
use super::text::number::rounded;
use super::{ToTransitions, Transitions};
use crate::error::Result;
use crate::finite::{ContinuousChain, Named};

/// How far a printed generator's diagonal may be from minus the rest of its row, as a share.
const ROUNDING: f64 = 0.02;

impl Transitions {
    /// The chain in continuous time whose rates are the numbers off the diagonal. If any on it is
    /// negative, the numbers are a generator, whose rows must sum to zero but for rounding.
    ///
    /// # Errors
    ///
    /// [`BadFile`](crate::Error::BadFile) for a generator with a row that is more than 2% out, or
    /// whose columns fit better; for other rates that say that they are by columns; and those of
    /// [`ContinuousChain::from_rates`].
    pub fn to_continuous_chain(&self) -> Result<Named<String, ContinuousChain>> {
        let is_generator = self.weights.iter().any(|&weight| weight < 0.0);
        self.located(if is_generator { self.check_generator() } else { self.check_claim() })?;
        let moves = self.entries().filter(|(from, to, _)| from != to);
        self.named(ContinuousChain::from_rates(self.states(), moves))
    }

    fn check_generator(&self) -> Result<()> {
        let mut diagonal = vec![0.0; self.states()];
        let own = self.entries().filter(|(from, to, _)| from == to);
        own.for_each(|(state, _, rate)| diagonal[state] += rate);
        let worst = |sums: &[f64]| {
            let gap = |(sum, own): (&f64, &f64)| if *sum == 0.0 { 0.0 } else { (sum / own).abs() };
            let gaps = sums.iter().zip(&diagonal).map(gap).enumerate();
            gaps.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
        };
        let sums = self.row_sums();
        let ((state, by_rows), (_, by_columns)) = (worst(&sums), worst(&self.column_sums()));
        let (flaw, advice) = if by_columns <= ROUNDING && by_rows > 2.0 * by_columns + 1e-6 {
            (FileFlaw::Orientation, "the columns do, so read it transposed")
        } else if by_rows <= ROUNDING {
            return Ok(());
        } else {
            (FileFlaw::Number, "correct it, or put zeros on the diagonal")
        };
        let (label, sum) = (shown(&self.labels.get(state)), rounded(sums[state], 7));
        let detail = format!("row {label} of this generator sums to {sum}, not 0; {advice}");
        Err(flaw.at(self.lines.get(state).copied(), detail))
    }
}

/// The rates, with nothing on the diagonal.
impl ToTransitions for ContinuousChain {
    fn to_transitions(&self) -> Result<Transitions> {
        let mut all = Transitions::between(self.states());
        for from in 0..self.states() {
            self.for_each_rate(from, |to, rate| all.push(from, to, rate))?;
        }
        Ok(all)
    }
}
