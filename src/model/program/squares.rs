//! Sufficient statistics for a sum of squared residuals.
//!
//! If the residuals are linear in a few variables v, they are Xv for a matrix X of data. With X = QR
//! their sum of squares is that of Rv, which has only as many rows as there are variables. Unlike
//! XᵀX, R loses no more accuracy than rounding the data would.

use crate::linalg::triangle::RowTriangle;
use crate::model::function::Function;
use crate::model::trace::{
    Indices, Multipliers, Operand, Operation, Real, Term, TraceGraph, variable, with_graph,
};

/// Residuals with more terms than this are left alone, which bounds the depth of a recursion.
const MOST_TERMS: usize = 1_024;

/// The rows that are folded into R at a time.
const BLOCK: usize = 256;

/// Fewer terms with the same sum as the `weights` times the members of `batch`, if it is of that kind.
pub fn compressed(batch: u32, weights: &Multipliers) -> Option<Vec<Real>> {
    let found = with_graph(|graph| Ok(Residuals::find(graph, batch, weights)))??;
    let variables: Vec<Real> = found.variables.into_iter().map(variable).collect();
    let scale = found.scale.map(|(term, is_divisor)| match variable(term) {
        divisor if is_divisor => divisor.recip(),
        factor => factor,
    });
    let square = |row: &[f64]| {
        let residual: Real = row.iter().zip(&variables).map(|(&entry, &v)| entry * v).sum();
        found.sign * scale.map_or(residual, |scale| residual * scale).square()
    };
    Some(found.triangle.rows().map(square).collect())
}

struct Residuals {
    variables: Vec<Term>,
    triangle: RowTriangle,
    /// What all the residuals are multiplied by, or divided by, before they are squared.
    scale: Option<(Term, bool)>,
    sign: f64,
}

/// An operand, read from this row on.
type Part<'a> = (&'a Operand, usize);

impl Residuals {
    fn find(graph: &TraceGraph, batch: u32, weights: &Multipliers) -> Option<Self> {
        let (rows, sign) = (graph.batch(batch).length as usize, weights.at(0).signum());
        if graph.batch(batch).operation != Operation::Apply(Function::Square) {
            return None;
        }
        let (residual, scale) = unscaled(graph, &graph.operands(batch)[0])?;
        let (mut variables, mut budget) = (Vec::new(), MOST_TERMS);
        list_variables(graph, residual.0, &mut variables, &mut budget)?;
        if 2 * variables.len() > rows || (0..rows).any(|row| sign * weights.at(row) < 0.0) {
            return None;
        }
        let mut triangle = RowTriangle::new(variables.len());
        for first in (0..rows).step_by(BLOCK) {
            let block = first..rows.min(first + BLOCK);
            let roots: Vec<f64> = block.map(|row| (sign * weights.at(row)).sqrt()).collect();
            let mut columns = vec![0.0; roots.len() * variables.len()];
            expand(graph, (residual.0, residual.1 + first), &roots, &variables, &mut columns);
            triangle.add_rows(&mut columns);
        }
        triangle.is_finite().then_some(Self { variables, triangle, scale, sign })
    }
}

/// What is `squared`, as a residual and a scale that all rows share.
fn unscaled<'a>(
    graph: &'a TraceGraph,
    squared: &'a Operand,
) -> Option<(Part<'a>, Option<(Term, bool)>)> {
    let is_shared = |operand: &Operand| {
        matches!((&operand.members, &operand.weights), (Indices::Same(_), Multipliers::Same(_)))
    };
    let (residual, scale, is_divisor) =
        match (graph.batch(squared.batch).operation, graph.operands(squared.batch)) {
            (Operation::Product, [a, b]) if is_shared(a) => (b, a, false),
            (Operation::Product, [a, b]) => (a, b, false),
            (Operation::Apply(Function::Divide), [a, b]) => (a, b, true),
            _ => return Some(((squared, 0), None)),
        };
    let Indices::From(first) = squared.members else { return None };
    (is_shared(scale) && squared.weights.is_one())
        .then_some(((residual, first as usize), Some((scale.at(0), is_divisor))))
}

fn unweighted(operand: &Operand) -> Term {
    Term { weight: 1.0, ..operand.at(0) }
}

/// Fails unless the `operand` is, through sums, linear in nodes that all rows share.
fn list_variables(
    graph: &TraceGraph,
    operand: &Operand,
    variables: &mut Vec<Term>,
    budget: &mut usize,
) -> Option<()> {
    *budget = budget.checked_sub(1)?;
    match (&operand.members, graph.batch(operand.batch).operation) {
        (Indices::Same(_), _) if variables.contains(&unweighted(operand)) => {}
        (Indices::Same(_), _) => variables.push(unweighted(operand)),
        (Indices::From(_), Operation::Sum) => {
            let mut operands = graph.operands(operand.batch).iter();
            operands.try_for_each(|operand| list_variables(graph, operand, variables, budget))?;
        }
        _ => return None,
    }
    Some(())
}

/// Adds the coefficient of each variable in some rows, times `factors`, to the variable's column.
fn expand(
    graph: &TraceGraph,
    (operand, first): Part<'_>,
    factors: &[f64],
    variables: &[Term],
    columns: &mut [f64],
) {
    let weighted = (first..).zip(factors).map(|(row, factor)| factor * operand.weights.at(row));
    if let Indices::From(shift) = operand.members {
        let factors: Vec<f64> = weighted.collect();
        for inner in graph.operands(operand.batch) {
            expand(graph, (inner, first + shift as usize), &factors, variables, columns);
        }
    } else if let Some(index) = variables.iter().position(|&term| term == unweighted(operand)) {
        let column = &mut columns[index * factors.len()..];
        column.iter_mut().zip(weighted).for_each(|(entry, weight)| *entry += weight);
    }
}
