//! The forms that a caller's proposal can take.

use std::borrow::Borrow;
use std::fmt::{self, Debug};
use std::marker::PhantomData;

use super::{ChainRng, Report};
use crate::error::{Error, Result, describe};
use crate::target::TargetDensity;

/// Changes a copy of the point, and returns ln q(old | new) − ln q(new | old).
pub trait Proposal<X> {
    fn propose(&self, point: &mut X, rng: &mut ChainRng) -> f64;
}

impl<X, F: Fn(&mut X, &mut ChainRng) -> f64> Proposal<X> for F {
    #[inline]
    fn propose(&self, point: &mut X, rng: &mut ChainRng) -> f64 {
        self(point, rng)
    }
}

#[derive(Clone, Debug)]
pub struct Symmetric<F>(pub(crate) F);

impl<X, F: Fn(&mut X, &mut ChainRng)> Proposal<X> for Symmetric<F> {
    #[inline]
    fn propose(&self, point: &mut X, rng: &mut ChainRng) -> f64 {
        self.0(point, rng);
        0.0
    }
}

/// A distribution that can be drawn from, and whose density is known.
pub struct Independent<D, L, Y: ?Sized> {
    draw: D,
    log_density: L,
    point: PhantomData<fn(&Y)>,
}

impl<D, L, Y: ?Sized> Independent<D, L, Y> {
    pub(crate) fn new(draw: D, log_density: L) -> Self {
        Self { draw, log_density, point: PhantomData }
    }

    /// Draws a point, and returns it with ln p − ln q, which is finite or −∞.
    #[inline]
    pub(crate) fn weigh<X>(
        &self,
        target: &impl TargetDensity<Y>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<(X, f64)>
    where
        X: Borrow<Y>,
        Y: Debug,
        D: Fn(&mut ChainRng) -> X,
        L: Fn(&Y) -> f64,
    {
        let point = (self.draw)(rng);
        let log_target = report.evaluate(target, point.borrow())?;
        let log_correction = -(self.log_density)(point.borrow());
        let log_weight =
            log_target + correction(log_correction, log_target, || point.borrow(), report)?;
        Ok((point, log_weight))
    }
}

impl<D: Clone, L: Clone, Y: ?Sized> Clone for Independent<D, L, Y> {
    fn clone(&self) -> Self {
        Self::new(self.draw.clone(), self.log_density.clone())
    }
}

impl<D, L, Y: ?Sized> Debug for Independent<D, L, Y> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Independent").finish_non_exhaustive()
    }
}

impl<X, Y, D, L> Proposal<X> for Independent<D, L, Y>
where
    X: Borrow<Y>,
    Y: ?Sized,
    D: Fn(&mut ChainRng) -> X,
    L: Fn(&Y) -> f64,
{
    #[inline]
    fn propose(&self, point: &mut X, rng: &mut ChainRng) -> f64 {
        let old = std::mem::replace(point, (self.draw)(rng));
        (self.log_density)(old.borrow()) - (self.log_density)((*point).borrow())
    }
}

/// Checks the logarithm of the factor that corrects for a proposal. It does not matter outside the
/// target's support; inside, NaN or +∞ means that the proposal's density is wrong.
#[inline]
pub(crate) fn correction<Y: Debug>(
    log_factor: f64,
    log_target: f64,
    point: impl FnOnce() -> Y,
    report: &Report,
) -> Result<f64> {
    if log_factor < f64::INFINITY {
        Ok(log_factor)
    } else if log_target == f64::NEG_INFINITY {
        Ok(0.0)
    } else {
        Err(Error::InvalidProposal { chain: report.chain, point: describe(&point()), log_factor })
    }
}

/// The heap that a point is seen to hold, by what it borrows as: a vector's slice, for one.
pub(crate) fn heap_bytes<X: Borrow<Y>, Y: ?Sized>(point: &X) -> f64 {
    let borrowed = point.borrow();
    if std::ptr::addr_eq(point, borrowed) { 0.0 } else { size_of_val(borrowed) as f64 }
}
