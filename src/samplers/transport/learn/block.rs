//! Fits a normal to a block of coordinates, with all others held still.
//!
//! The centre is the mode, and the precision is a secant of the gradient over one standard deviation
//! either side. That is exact for a normal, and unlike the Hessian it also suits a heavy tail.
//! Coordinates that share no neighbour are moved together (Curtis, Powell and Reid, 1974), so a
//! sparse block takes a few gradients however large it is.

use super::drivers::Driver;
use super::moments;
use super::probe::Probe;
use super::survey::{FAINT, Survey};
use crate::error::Result;
use crate::linalg::envelope::{Envelope, narrow_order};
use crate::linalg::vector::dot;
use crate::samplers::transport::map::BlockLayout;

/// A fit has converged once an iteration changes it by this share of the tolerance.
const CONVERGED: f64 = 0.06;

/// The most iterations of a fit.
const MOST_ITERATIONS: usize = 20;

/// The most that a log sd falls in one iteration of a fit by moments.
const MOST_NARROWING: f64 = 1.0;

/// A member with this many times the usual number of neighbours is a hub, as the groups' mean is.
const HUB: usize = 4;

/// A regressor whose scale the driver does not set is kept if it shifts the block by this many
/// standard deviations, and if the strongest such take no more than so many gradients.
const SLIGHT_SHIFT: f64 = 0.2;
const MOST_REGRESSOR_COLOURS: usize = 6;

/// A likelihood that is not normal ties all its coordinates a little. So the driver sets the scale of
/// such a regressor only if it has this share of its effect on the block.
const SHARED: f64 = 0.25;

/// A mean Hessian takes about this many gradients, with steps of this many standard deviations.
const AVERAGED_GRADIENTS: usize = 1_000;
const HESSIAN_STEP: f64 = 0.01;

pub(super) struct FittedNormal {
    /// The parameters, as the layout has them.
    pub row: Vec<f64>,
    /// The log of the mass under it, up to a constant.
    pub log_mass: f64,
    /// By how much the whitened gradients on the two sides fail to cancel, in root mean square.
    pub asymmetry: f64,
}

pub(super) struct BlockFit {
    pub layout: BlockLayout,
    pub is_normal: bool,
    /// Whether its members, which are then independent, are fitted by their moments.
    pub is_by_moments: bool,
    /// The earlier neighbours of each member.
    earlier: Vec<Vec<usize>>,
    /// The members, and the regressors, that move together.
    colours: Vec<Vec<usize>>,
    regressor_colours: Vec<Vec<usize>>,
    /// Each regressor's conditional standard deviation and spread.
    regressor_scales: Vec<[f64; 2]>,
    /// Each member's conditional standard deviation at the base.
    base_sds: Vec<f64>,
}

impl BlockFit {
    /// There is none if it would have more parameters than `most`.
    pub fn new(
        block: &[usize],
        driver: &Driver,
        survey: &Survey,
        base: &[f64],
        most: usize,
    ) -> Option<Self> {
        let neighbours = survey.neighbours_within(block);
        // Colouring takes the square of each degree, and this limit keeps their sum to 16n².
        let mut degrees: Vec<usize> = neighbours.iter().map(Vec::len).collect();
        let usual = *degrees.select_nth_unstable(block.len() / 2).1;
        let is_hub = |neighbours: &Vec<usize>| {
            neighbours.len().pow(2) > 16 * block.len() || neighbours.len() > HUB * usual.max(1)
        };
        let order = narrow_order(&neighbours, &neighbours.iter().map(is_hub).collect::<Vec<_>>());
        let coordinates: Vec<usize> = order.into_iter().map(|place| block[place]).collect();
        let neighbours = survey.neighbours_within(&coordinates);
        let envelope = Envelope::new(&neighbours);
        if envelope.entries() > most {
            return None;
        }

        // A hub has a colour to itself, and its row is read from its column.
        let (mut colours, mut colour_of) = (Vec::<Vec<usize>>::new(), Vec::<usize>::new());
        for (i, own) in neighbours.iter().enumerate() {
            let mut is_taken = vec![is_hub(own); colours.len()];
            if !is_hub(own) {
                let through =
                    own.iter().map(|&j| &neighbours[j]).filter(|of| !is_hub(of)).flatten();
                own.iter()
                    .chain(through)
                    .filter(|&&j| j < i)
                    .for_each(|&j| is_taken[colour_of[j]] = true);
            }
            colour_of.push(is_taken.iter().position(|taken| !taken).unwrap_or(colours.len()));
            colours.resize(colours.len().max(colour_of[i] + 1), Vec::new());
            colours[colour_of[i]].push(i);
        }

        let earlier = neighbours
            .iter()
            .enumerate()
            .map(|(i, own)| own.iter().copied().filter(|&j| j < i).collect());
        let mut fit = Self {
            base_sds: coordinates.iter().map(|&i| survey.columns[i].sd).collect(),
            layout: BlockLayout {
                coordinates,
                envelope,
                regressors: Vec::new(),
                regressed: Vec::new(),
            },
            is_normal: block.iter().all(|&i| survey.is_normal(i)),
            is_by_moments: false,
            earlier: earlier.collect(),
            colours,
            regressor_colours: Vec::new(),
            regressor_scales: Vec::new(),
        };
        fit.choose_regressors(driver, survey, base, &components(&neighbours));
        (fit.layout.width() <= most + 2 * block.len()).then_some(fit)
    }

    /// Takes every neighbour whose scale the driver sets too, as it does that of the groups' mean, since a
    /// neck is centred on those. Of the others it takes the strongest.
    fn choose_regressors(
        &mut self,
        driver: &Driver,
        survey: &Survey,
        base: &[f64],
        components: &[usize],
    ) {
        let Some(&(moved, _)) = driver.first() else { return };
        let (mut shifts, mut touched) = (vec![0.0; base.len()], vec![Vec::new(); base.len()]);
        let mut members = vec![Vec::new(); components.len()];
        for (row, (&i, &component)) in self.layout.coordinates.iter().zip(components).enumerate() {
            members[component].push(row);
            for coupling in &survey.columns[i].couplings {
                let j = coupling.other;
                shifts[j] +=
                    (coupling.precision * survey.columns[i].sd * survey.spreads[j]).powi(2);
                touched[j].push(component);
            }
        }
        let effect = |i: usize| {
            survey.columns[i].coupling(moved).map_or(0.0, |c| c.trend.abs() * survey.spreads[moved])
        };
        let effects = self.layout.coordinates.iter().map(|&i| effect(i));
        let mean_effect = effects.sum::<f64>() / self.layout.len() as f64;
        for j in (0..base.len()).filter(|&j| !touched[j].is_empty()) {
            let least = if survey.is_normal(j) { 0.0 } else { SHARED * mean_effect };
            if effect(j) > least.max(FAINT) {
                shifts[j] = f64::INFINITY;
            }
        }
        self.layout
            .coordinates
            .iter()
            .chain(driver.iter().map(|(i, _)| i))
            .for_each(|&i| shifts[i] = 0.0);
        let mut candidates: Vec<usize> =
            (0..base.len()).filter(|&j| shifts[j] > SLIGHT_SHIFT.powi(2)).collect();
        candidates.sort_by(|&a, &b| shifts[b].total_cmp(&shifts[a]));

        // Regressors that reach different components can be moved together.
        let (mut taken, mut spare_colours) = (Vec::<Vec<bool>>::new(), MOST_REGRESSOR_COLOURS);
        for j in candidates {
            let mut reached = std::mem::take(&mut touched[j]);
            reached.sort_unstable();
            reached.dedup();
            let colour = taken.iter().position(|taken| reached.iter().all(|&c| !taken[c]));
            if colour.is_none() {
                if shifts[j].is_finite() {
                    let Some(fewer) = spare_colours.checked_sub(1) else { continue };
                    spare_colours = fewer;
                }
                taken.push(vec![false; components.len()]);
                self.regressor_colours.push(Vec::new());
            }
            let colour = colour.unwrap_or(taken.len() - 1);
            reached.iter().for_each(|&c| taken[colour][c] = true);
            self.regressor_colours[colour].push(self.layout.regressors.len());
            let mut rows: Vec<usize> =
                reached.iter().flat_map(|&c| members[c].iter().copied()).collect();
            rows.sort_unstable();
            self.layout.regressors.push((j, base[j]));
            self.layout.regressed.push(rows);
            self.regressor_scales.push([survey.columns[j].sd, survey.spreads[j]]);
        }
    }

    /// Newton's step from the base, on the survey's Hessian. Unless the block is normal, its
    /// coordinates are independent and stay where they are.
    pub fn first_guess(&self, survey: &Survey, base: &[f64]) -> Vec<f64> {
        let BlockLayout { coordinates: members, envelope, .. } = &self.layout;
        let mut places = vec![usize::MAX; base.len()];
        members.iter().enumerate().for_each(|(place, &i)| places[i] = place);
        let columns = || members.iter().map(|&i| &survey.columns[i]);
        let precisions = || columns().map(|column| column.sd.powi(-2)).collect::<Vec<_>>();
        let (mut lower, mut diagonal) = (vec![0.0; envelope.entries()], precisions());
        for (row, column) in columns().enumerate() {
            for coupling in column.couplings.iter().filter(|c| places[c.other] < row) {
                lower[envelope.place(row, places[coupling.other])] = coupling.precision;
            }
        }
        let mut pull: Vec<f64> = columns().map(|column| column.slope).collect();
        if !(self.is_normal && envelope.factor(&mut lower, &mut diagonal)) {
            (lower, diagonal, pull) = (vec![0.0; lower.len()], precisions(), vec![0.0; pull.len()]);
        }
        envelope.solve_factored(&lower, &diagonal, &mut pull);
        let means = members.iter().zip(pull).map(|(&i, shift)| base[i] + shift);
        let mut row: Vec<f64> =
            means.chain(diagonal.iter().map(|pivot| -0.5 * pivot.ln())).chain(lower).collect();
        row.resize(self.layout.width(), 0.0);
        row
    }

    /// The error that a prediction may have. That of the spline is some twenty times less.
    pub fn tolerance(&self) -> f64 {
        0.5 * (self.layout.len() as f64).sqrt().sqrt()
    }

    /// Iterates from `guess`, with the other coordinates as in `point`. It stops at once if the first
    /// iteration goes further than `patience`.
    pub fn fit(
        &self,
        probe: &mut Probe<'_>,
        point: &mut [f64],
        guess: &[f64],
        patience: f64,
    ) -> Result<Option<FittedNormal>> {
        let mut row = guess.to_vec();
        for iteration in 1..=MOST_ITERATIONS {
            let improve = if self.is_by_moments { Self::match_moments } else { Self::improve };
            let Some(next) = improve(self, probe, point, &row)? else { break };
            let change = self.distance(&row, &next.row, point);
            // One step is exact for a normal.
            let slight = if self.is_normal { 1.0 } else { CONVERGED };
            if change < slight * self.tolerance() || iteration == 1 && change > patience {
                return Ok(Some(next));
            }
            row = if self.is_by_moments { self.restrained(&row, next.row) } else { next.row };
        }
        Ok(None)
    }

    /// How many standard deviations apart two fits put the same typical points, in Euclidean length.
    pub fn distance(&self, first: &[f64], second: &[f64], point: &[f64]) -> f64 {
        let (layout, mut point) = (&self.layout, point.to_vec());
        let (mut square, mut tape) = (0.0, vec![0.0; 4 * layout.len()]);
        for side in [1.0, -1.0] {
            let sign = |place: usize| side * scattered_sign(place);
            layout.coordinates.iter().enumerate().for_each(|(place, &i)| point[i] = sign(place));
            for (place, (&(j, origin), [_, spread])) in
                layout.regressors.iter().zip(&self.regressor_scales).enumerate()
            {
                point[j] = origin + sign(place) * spread;
            }
            layout.colour(first, &mut point, &mut tape);
            layout.whiten(second, &mut point);
            let members = layout.coordinates.iter().enumerate();
            square += members.map(|(place, &i)| (point[i] - sign(place)).powi(2)).sum::<f64>();
        }
        if square.is_nan() { f64::INFINITY } else { (0.5 * square).sqrt() }
    }

    /// One step of Newton's method, on secants.
    fn improve(
        &self,
        probe: &mut Probe<'_>,
        point: &mut [f64],
        row: &[f64],
    ) -> Result<Option<FittedNormal>> {
        let (layout, envelope) = (&self.layout, &self.layout.envelope);
        let (members, means, steps) =
            (&layout.coordinates, layout.split(row)[0], self.conditional_sds(row));
        let wanted = || members.iter().copied().zip(steps.iter().copied());
        members.iter().zip(means).for_each(|(&i, &mean)| point[i] = mean);

        let (mut lower, mut diagonal) = (vec![0.0; envelope.entries()], vec![0.0; members.len()]);
        // In a neck, the pivots of coupled members are small differences of huge precisions, which
        // secants as short as the neck is wide would round away. For a normal any length is exact.
        let is_widened = self.is_normal && envelope.entries() > 0;
        let length = |(&own, &base): (&f64, &f64)| if is_widened { own.max(base) } else { own };
        let lengths: Vec<f64> = steps.iter().zip(&self.base_sds).map(length).collect();
        let Some(asymmetry) =
            self.add_secants(probe, point, &lengths, &mut lower, &mut diagonal)?
        else {
            return Ok(None);
        };
        let asymmetry = if is_widened { 0.0 } else { asymmetry };
        if !envelope.factor(&mut lower, &mut diagonal) {
            return Ok(None);
        }

        let mut gradient = vec![0.0; point.len()];
        // The log density at the mode, and the way there from a point.
        let mut towards_mode = |point: &[f64]| -> Result<_> {
            let Some(value) = probe.gradient(point, wanted(), &mut gradient)? else {
                return Ok(None);
            };
            let mut slopes: Vec<f64> = members.iter().map(|&i| gradient[i]).collect();
            // The bias of forward differences adds up along a direction in which all move together.
            if !probe.has_gradient && envelope.entries() > 0 {
                let backwards = wanted().map(|(i, step)| (i, -step));
                if probe.gradient(point, backwards, &mut gradient)?.is_none() {
                    return Ok(None);
                }
                slopes
                    .iter_mut()
                    .zip(members)
                    .for_each(|(own, &i)| *own = own.midpoint(gradient[i]));
            }
            let mut way = slopes.clone();
            envelope.solve_factored(&lower, &diagonal, &mut way);
            Ok(Some((value + 0.5 * dot(&slopes, &way), way)))
        };
        let Some((height, way)) = towards_mode(point)? else { return Ok(None) };

        // The block follows each regressor as the old fit says, and the way left corrects that.
        let old: Vec<_> = layout.columns(row).collect();
        let mut coefficients = vec![Vec::new(); old.len()];
        for colour in &self.regressor_colours {
            let moved = self.shifted(point, colour, &old);
            let Some((_, left)) = towards_mode(&moved)? else { return Ok(None) };
            for &r in colour {
                let entries = old[r].0.iter().zip(old[r].1);
                coefficients[r] =
                    entries.map(|(&i, b)| b + (left[i] - way[i]) / self.shift(r)).collect();
            }
        }

        let log_sds = diagonal.iter().map(|pivot| -0.5 * pivot.ln());
        let means = means.iter().zip(&way).map(|(mean, shift)| mean + shift);
        let next =
            means.chain(log_sds.clone()).chain(lower).chain(coefficients.into_iter().flatten());
        let log_mass = height + log_sds.sum::<f64>();
        Ok(Some(FittedNormal { row: next.collect(), log_mass, asymmetry }))
    }

    /// One step towards each member's own mean and sd.
    fn match_moments(
        &self,
        probe: &mut Probe<'_>,
        point: &mut [f64],
        row: &[f64],
    ) -> Result<Option<FittedNormal>> {
        let (layout, members, sds) =
            (&self.layout, &self.layout.coordinates, self.conditional_sds(row));
        members.iter().zip(row).for_each(|(&i, &mean)| point[i] = mean);
        let Some(here) = moments::measure(members, &sds, point, probe)? else { return Ok(None) };
        let old: Vec<_> = layout.columns(row).collect();
        let mut coefficients = vec![Vec::new(); old.len()];
        for colour in &self.regressor_colours {
            let moved = self.shifted(point, colour, &old);
            let Some(there) = moments::measure(members, &sds, &moved, probe)? else {
                return Ok(None);
            };
            for &r in colour {
                let slope = |&i: &usize| (there.means[i] - here.means[i]) / self.shift(r);
                coefficients[r] = old[r].0.iter().map(slope).collect();
            }
        }
        let row = [here.means, here.log_sds, coefficients.concat()].concat();
        Ok(Some(FittedNormal { row, log_mass: here.log_mass, asymmetry: 0.0 }))
    }

    /// A quadrature that is far off centre sees too small an sd, so that may only fall slowly.
    fn restrained(&self, old: &[f64], mut new: Vec<f64>) -> Vec<f64> {
        let log_sds = self.layout.len()..2 * self.layout.len();
        log_sds.for_each(|at| new[at] = new[at].max(old[at] - MOST_NARROWING));
        new
    }

    /// How far a probe moves regressor `r`, once rounded.
    fn shift(&self, r: usize) -> f64 {
        let origin = self.layout.regressors[r].1;
        (origin + self.regressor_scales[r][0]) - origin
    }

    /// The `point` with a `colour` of regressors moved, and the block moved along by these `columns`.
    fn shifted(&self, point: &[f64], colour: &[usize], columns: &[(&[usize], &[f64])]) -> Vec<f64> {
        let (mut moved, members) = (point.to_vec(), &self.layout.coordinates);
        for &r in colour {
            let ((rows, coefficients), shift) = (columns[r], self.shift(r));
            moved[self.layout.regressors[r].0] += shift;
            rows.iter().zip(coefficients).for_each(|(&i, b)| moved[members[i]] += b * shift);
        }
        moved
    }

    /// Adds the precision matrix that `steps` either side of `point` show, and returns their asymmetry.
    fn add_secants(
        &self,
        probe: &mut Probe<'_>,
        point: &mut [f64],
        steps: &[f64],
        lower: &mut [f64],
        diagonal: &mut [f64],
    ) -> Result<Option<f64>> {
        let BlockLayout { coordinates: members, envelope, .. } = &self.layout;
        let centre: Vec<f64> = members.iter().map(|&i| point[i]).collect();
        let ([mut ahead, mut behind], mut squares) =
            ([(); 2].map(|()| vec![0.0; point.len()]), 0.0);
        for colour in &self.colours {
            for (sign, gradient) in [(1.0, &mut ahead), (-1.0, &mut behind)] {
                colour.iter().for_each(|&i| point[members[i]] = centre[i] + sign * steps[i]);
                let wanted = members.iter().copied().zip(steps.iter().copied());
                if probe.gradient(point, wanted, gradient)?.is_none() {
                    return Ok(None);
                }
            }
            for &i in colour {
                let span = (centre[i] + steps[i]) - (centre[i] - steps[i]);
                let precision = |j: usize| (behind[members[j]] - ahead[members[j]]) / span;
                diagonal[i] += precision(i);
                self.earlier[i].iter().for_each(|&j| lower[envelope.place(i, j)] += precision(j));
                squares += ((ahead[members[i]] + behind[members[i]]) * steps[i]).powi(2);
                point[members[i]] = centre[i];
            }
        }
        Ok(Some((squares / members.len() as f64).sqrt()))
    }

    /// The normal whose mean is the pilot's, and whose precision is the mean Hessian over it.
    pub fn averaged(&self, survey: &Survey, probe: &mut Probe<'_>) -> Result<Option<Vec<f64>>> {
        let BlockLayout { coordinates: members, envelope, .. } = &self.layout;
        let steps: Vec<f64> =
            members.iter().map(|&i| HESSIAN_STEP * survey.columns[i].sd).collect();
        let (mut lower, mut diagonal) = (vec![0.0; envelope.entries()], vec![0.0; members.len()]);
        let mut points = probe.some_points(AVERAGED_GRADIENTS.div_ceil(2 * self.colours.len()));
        for point in &mut points {
            if self.add_secants(probe, point, &steps, &mut lower, &mut diagonal)?.is_none() {
                return Ok(None);
            }
        }
        let is_definite = envelope.factor(&mut lower, &mut diagonal);
        let means = members.iter().map(|&i| probe.moments(|x| x[i])[0]);
        let log_sds = diagonal.iter().map(|pivot| -0.5 * (pivot / points.len() as f64).ln());
        Ok(is_definite.then(|| means.chain(log_sds).chain(lower).collect()))
    }

    /// Each member's standard deviation under a fit, given all the others.
    fn conditional_sds(&self, row: &[f64]) -> Vec<f64> {
        let [_, log_sds, lower, _] = self.layout.split(row);
        let pivots: Vec<f64> = log_sds.iter().map(|log_sd| (-2.0 * log_sd).exp()).collect();
        let mut precisions = pivots.clone();
        for (i, places, columns) in self.layout.envelope.rows() {
            precisions[i] +=
                lower[places].iter().zip(&pivots[columns]).map(|(l, d)| l * l * d).sum::<f64>();
        }
        precisions.iter().map(|precision| precision.sqrt().recip()).collect()
    }
}

/// The Thue-Morse sequence, which stands in for random signs.
pub(super) fn scattered_sign(place: usize) -> f64 {
    if place.count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// Labels each node by the first node of its connected component.
pub(super) fn components(neighbours: &[Vec<usize>]) -> Vec<usize> {
    let mut labels = vec![usize::MAX; neighbours.len()];
    for root in 0..neighbours.len() {
        let mut stack = vec![root];
        while let Some(node) = stack.pop() {
            if labels[node] == usize::MAX {
                labels[node] = root;
                stack.extend(&neighbours[node]);
            }
        }
    }
    labels
}
