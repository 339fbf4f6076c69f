//! Turns a point into named numbers.

use std::fmt::{self, Write};

use crate::error::Error;

/// A point that can be stored as a row of named numbers.
///
/// Numbers and `bool` implement it, and so do slices, vectors, arrays and tuples of records. Every
/// point of a run must give equally many numbers, all finite. Integers are exact up to 2⁵³.
///
/// # Example
///
/// ```
/// use ergodic::prelude::*;
///
/// #[derive(Clone, Debug)]
/// struct Model {
///     change: usize,
///     rates: [f64; 2],
/// }
///
/// impl Record for Model {
///     fn record(&self, row: &mut Row<'_>) {
///         row.field("change", &self.change).field("rate", &self.rates);
///     }
/// }
///
/// let stay = Gibbs::from_conditionals().update(|_: &mut Model, _| {});
/// let draws = Run::new().draws(1).sample(&stay, Model { change: 3, rates: [1.0, 2.0] })?;
/// assert_eq!(draws.names(), ["change", "rate[0]", "rate[1]"]);
/// # Ok::<(), ergodic::Error>(())
/// ```
pub trait Record {
    /// Writes the numbers, in the same order each time.
    fn record(&self, row: &mut Row<'_>);

    /// Writes a slice of records. Numbers override it with a copy that vectorises.
    #[doc(hidden)]
    #[inline]
    fn record_slice(slice: &[Self], row: &mut Row<'_>)
    where
        Self: Sized,
    {
        row.elements(slice);
    }
}

/// The row of numbers that a [`Record`] is writing.
#[derive(Debug)]
pub struct Row<'a> {
    values: &'a mut [f64],
    written: usize,
    finite: bool,
    /// Present only when the names are asked for, which is once a run.
    naming: Option<&'a mut Naming>,
}

#[derive(Debug, Default)]
struct Naming {
    path: String,
    names: Vec<String>,
}

impl Row<'_> {
    /// Writes `value` under `name`. Its parts become `name[0]`, `name.part` and so on.
    #[inline]
    pub fn field(&mut self, name: &str, value: &(impl Record + ?Sized)) -> &mut Self {
        match &mut self.naming {
            None => value.record(self),
            Some(naming) => naming.descend(format_args!(".{name}"), value),
        }
        self
    }

    /// The names of the numbers in `point`. Those that have none are called `x`.
    pub(crate) fn names(point: &impl Record) -> Vec<String> {
        let mut naming = Naming::default();
        naming.descend(format_args!(""), point);
        naming.names
    }

    /// Writes what fits of `point`, and returns how many numbers it has and whether all are finite.
    #[inline]
    pub(crate) fn write(point: &impl Record, values: &mut [f64]) -> (usize, bool) {
        let mut row = Row { values, written: 0, finite: true, naming: None };
        point.record(&mut row);
        (row.written, row.finite)
    }

    #[inline]
    fn number(&mut self, value: f64) {
        if let Some(slot) = self.values.get_mut(self.written) {
            *slot = value;
        }
        self.written += 1;
        self.finite &= value.is_finite();
        if let Some(naming) = &mut self.naming {
            naming.name_next();
        }
    }

    #[inline]
    fn numbers<T: Record>(&mut self, numbers: &[T], convert: impl Fn(&T) -> f64) {
        let end = self.written + numbers.len();
        // There is no room when naming, or when a point has grown.
        let Some(slots) = self.values.get_mut(self.written..end) else {
            return self.elements(numbers);
        };
        // A number times zero is a zero of either sign, unless it is infinite or NaN.
        let mut bits = 0;
        let mut copy = |slot: &mut f64, number: &T| {
            *slot = convert(number);
            bits |= (*slot * 0.0).to_bits();
        };
        // Setting up the vectorised loop would cost more than the shortest points do.
        match (slots, numbers) {
            ([slot], [number]) => copy(slot, number),
            ([a, b], [first, second]) => {
                copy(a, first);
                copy(b, second);
            }
            (slots, _) => {
                slots.iter_mut().zip(numbers).for_each(|(slot, number)| copy(slot, number))
            }
        }
        self.written = end;
        self.finite &= f64::from_bits(bits) == 0.0;
    }

    #[inline]
    fn elements<'v, T: Record + 'v>(&mut self, values: impl IntoIterator<Item = &'v T>) {
        values.into_iter().enumerate().for_each(|(index, value)| self.element(index, value));
    }

    #[inline]
    fn element(&mut self, index: usize, value: &impl Record) {
        match &mut self.naming {
            None => value.record(self),
            Some(naming) => naming.descend(format_args!("[{index}]"), value),
        }
    }
}

impl Naming {
    #[cold]
    fn name_next(&mut self) {
        let named = self.path.strip_prefix('.');
        self.names.push(named.map_or_else(|| format!("x{}", self.path), str::to_owned));
    }

    /// Names the numbers of `value`. It uses a new row, so that the old can stay in registers.
    #[cold]
    fn descend(&mut self, part: fmt::Arguments<'_>, value: &(impl Record + ?Sized)) {
        let parent = self.path.len();
        // Writing to a string cannot fail.
        let _ = self.path.write_fmt(part);
        value.record(&mut Row { values: &mut [], written: 0, finite: true, naming: Some(self) });
        self.path.truncate(parent);
    }
}

macro_rules! record_numbers {
    ($($number:ty),*) => {$(
        impl Record for $number {
            #[inline]
            fn record(&self, row: &mut Row<'_>) {
                row.number(*self as f64);
            }

            #[inline]
            fn record_slice(slice: &[Self], row: &mut Row<'_>) {
                row.numbers(slice, |number| *number as f64);
            }
        }
    )*};
}

record_numbers!(f64, f32, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl Record for bool {
    #[inline]
    fn record(&self, row: &mut Row<'_>) {
        row.number(f64::from(*self));
    }
}

impl<T: Record> Record for [T] {
    #[inline]
    fn record(&self, row: &mut Row<'_>) {
        T::record_slice(self, row);
    }
}

impl<T: Record> Record for Vec<T> {
    #[inline]
    fn record(&self, row: &mut Row<'_>) {
        self.as_slice().record(row);
    }
}

impl<T: Record, const N: usize> Record for [T; N] {
    #[inline]
    fn record(&self, row: &mut Row<'_>) {
        self.as_slice().record(row);
    }
}

impl<T: Record> Record for ndarray::Array1<T> {
    #[inline]
    fn record(&self, row: &mut Row<'_>) {
        row.elements(self);
    }
}

macro_rules! record_tuple {
    ($($part:ident $index:tt),*) => {
        impl<$($part: Record),*> Record for ($($part,)*) {
            #[inline]
            fn record(&self, row: &mut Row<'_>) {
                $(row.element($index, &self.$index);)*
            }
        }
    };
}

record_tuple!(A 0, B 1);
record_tuple!(A 0, B 1, C 2);
record_tuple!(A 0, B 1, C 2, D 3);

/// The error for a `row` that is not finite, or into which a point has not `written` its length.
#[cold]
pub(crate) fn bad_row(
    row: &[f64],
    written: usize,
    names: &[String],
    chain: usize,
    draw: usize,
) -> Error {
    match row.iter().zip(names).find(|(value, _)| !value.is_finite()) {
        Some((&value, name)) => Error::InvalidDraw { chain, draw, parameter: name.clone(), value },
        None => Error::LengthMismatch { what: "a draw", expected: row.len(), found: written },
    }
}
