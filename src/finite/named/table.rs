//! Answers with an entry for each pair of labels.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use ndarray::Array2;

use super::labels::{Label, LabelIndex};
use super::print;
use super::vector::ByLabel;
use crate::error::{Error, Result};
use crate::finite::model::Guaranteed;

/// A table that is looked up by the labels of a row and a column: `times[("AAA", "D")]`.
///
/// A precision applies to each value when it is printed. Beyond 30 rows or 10 columns the middle
/// is left out, except by `{:#}`. Equal tables have the same labels in the same order.
#[derive(Debug, PartialEq)]
pub struct ByPair<L, T = Guaranteed<Array2<f64>>> {
    rows: Arc<LabelIndex<L>>,
    columns: Arc<LabelIndex<L>>,
    values: T,
}

impl Borrow<Array2<f64>> for Guaranteed<Array2<f64>> {
    fn borrow(&self) -> &Array2<f64> {
        self
    }
}

impl<L: Label, T: Borrow<Array2<f64>>> ByPair<L, T> {
    pub(super) fn new(
        rows: &Arc<LabelIndex<L>>,
        columns: &Arc<LabelIndex<L>>,
        values: T,
    ) -> Result<Self> {
        Error::check_length("a column of the answer", rows.len(), values.borrow().nrows())?;
        Error::check_length("a row of the answer", columns.len(), values.borrow().ncols())?;
        Ok(Self { rows: Arc::clone(rows), columns: Arc::clone(columns), values })
    }

    /// The entry in a row and a column.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// let table = sky.to_table()?;
    /// assert!(table.get("sun", "rain").is_ok() && table.get("sun", "snow").is_err());
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLabel`], where indexing would panic.
    pub fn get<Q: Label + ?Sized>(&self, row: &Q, column: &Q) -> Result<&f64>
    where
        L: Borrow<Q>,
    {
        Ok(&self.values.borrow()[[self.rows.index_of(row)?, self.columns.index_of(column)?]])
    }

    /// A copy of one row.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLabel`].
    pub fn row<Q: Label + ?Sized>(&self, label: &Q) -> Result<ByLabel<L, Vec<f64>>>
    where
        L: Borrow<Q>,
    {
        ByLabel::new(&self.columns, self.values.borrow().row(self.rows.index_of(label)?).to_vec())
    }

    /// A copy of one column.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLabel`].
    pub fn column<Q: Label + ?Sized>(&self, label: &Q) -> Result<ByLabel<L, Vec<f64>>>
    where
        L: Borrow<Q>,
    {
        let column = self.values.borrow().column(self.columns.index_of(label)?);
        ByLabel::new(&self.rows, column.to_vec())
    }

    /// The label of each column, in order.
    pub fn column_labels(&self) -> &[L] {
        self.columns.as_slice()
    }

    /// The table by numbers, which holds its guarantee.
    pub fn values(&self) -> &T {
        &self.values
    }

    /// The table without its labels.
    pub fn into_values(self) -> T {
        self.values
    }
}

impl<L, Q, T> Index<(&Q, &Q)> for ByPair<L, T>
where
    L: Label + Borrow<Q>,
    Q: Label + ?Sized,
    T: Borrow<Array2<f64>>,
{
    type Output = f64;

    #[track_caller]
    fn index(&self, (row, column): (&Q, &Q)) -> &f64 {
        self.get(row, column).expect("the labels are a row's and a column's")
    }
}

impl<L, T: Clone> Clone for ByPair<L, T> {
    fn clone(&self) -> Self {
        let (rows, columns) = (Arc::clone(&self.rows), Arc::clone(&self.columns));
        Self { rows, columns, values: self.values.clone() }
    }
}

impl<L: fmt::Debug, T: Borrow<Array2<f64>>> fmt::Display for ByPair<L, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, columns) = (self.rows.as_slice(), self.columns.as_slice());
        print::table(f, self.values.borrow(), &|row| &rows[row], &|column| &columns[column])
    }
}
