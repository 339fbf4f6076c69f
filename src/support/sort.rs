//! A stable sort for short lists, behind `dyn`.
//!
//! The standard sorts are compiled again for each comparison, to about 8 kB of machine code. This one is compiled
//! once and calls its comparison indirectly, so lists as long as the data should keep to the standard ones.

use std::cmp::Ordering;

/// As `sort_by`.
pub(crate) fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let swaps = swaps(items.len(), &|a, b| compare(&items[a], &items[b]));
    swaps.into_iter().enumerate().for_each(|(at, other)| items.swap(at, other));
}

/// As `sort_by_key`.
pub(crate) fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |a, b| key(a).cmp(&key(b)));
}

/// The position to swap each with, in turn.
#[inline(never)]
fn swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..length).all(|at| compare(at - 1, at).is_le()) {
        return Vec::new();
    }
    let mut order: Vec<usize> = (0..length).collect();
    order.sort_by(|&a, &b| compare(a, b));
    for at in 0..length {
        // An item that began earlier has been swapped away since.
        while order[at] < at {
            order[at] = order[order[at]];
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let mut rng = StdRng::seed_from_u64(1);
        for length in 0..200 {
            let mut items: Vec<(u8, usize)> =
                (0..length).map(|at| (rng.random_range(0..20), at)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
