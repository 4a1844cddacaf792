//! Order statistics of several columns at once, without sorting.

use super::lanes::Lanes;
use crate::stats::ranked_pair;

/// How many of the smallest values above a floor one pass can keep in registers.
const DEPTH: usize = 6;
/// Only a column with many equal values needs more rounds, and it falls back on quickselect.
const MAX_ROUNDS: usize = 24;

/// A level in each lane, and how many values lie below it.
#[derive(Clone, Copy)]
struct Level<const N: usize> {
    at: Lanes<N>,
    below: Lanes<N>,
}

/// In each lane of `rows`, the values of this rank and the next, counted from 0.
///
/// Needs `rank + 2` rows. Both values must lie within `range`, and a narrow one saves time.
#[inline(always)]
pub fn ranked_pairs<const N: usize>(rows: &[Lanes<N>], rank: usize, range: (f64, f64)) -> [Lanes<N>; 2] {
    let floor = find_floor(rows, rank, range);
    let smallest = smallest_from(rows, floor.at);
    let mut pair = [Lanes::ZERO; 2];
    for lane in 0..N {
        let offset = rank - floor.below[lane] as usize;
        (pair[0][lane], pair[1][lane]) = if offset + 2 <= DEPTH {
            (smallest[offset][lane], smallest[offset + 1][lane])
        } else {
            ranked_pair(&mut Vec::from_iter(rows.iter().map(|row| row[lane])), rank)
        };
    }
    pair
}

/// A level with at most `rank` values below it, and only a few short of that: a search by false position.
#[inline(always)]
fn find_floor<const N: usize>(rows: &[Lanes<N>], rank: usize, range: (f64, f64)) -> Level<N> {
    let (most, fewest) = (rank as f64, (rank + 2) as f64 - DEPTH as f64);
    let target = (most + fewest) / 2.0;
    let mut floor = Level { at: Lanes::splat(range.0), below: Lanes::ZERO };
    let mut ceiling = Lanes::splat(range.1);
    let (mut short, mut over) = (Lanes::<N>::splat(target), Lanes::<N>::splat(rows.len() as f64 - target));
    let mut rose = Lanes::<N>::splat(0.5);
    for _ in 0..MAX_ROUNDS {
        if floor.below.0.iter().fold(true, |near, &below| near & (below >= fewest)) {
            break;
        }
        let at = Lanes::from_fn(|l| floor.at[l] + (ceiling[l] - floor.at[l]) * short[l] / (short[l] + over[l]));
        let below = count_below(rows, at);
        let pick = |low: Lanes<N>, high: Lanes<N>| Lanes::from_fn(|l| if below[l] <= most { low[l] } else { high[l] });
        // Halving the miss at an end that stays put twice keeps a curved distribution from stalling the search.
        short =
            pick(Lanes::from_fn(|l| (target - below[l]).abs()), Lanes::from_fn(|l| short[l] * (0.5 + 0.5 * rose[l])));
        over = pick(Lanes::from_fn(|l| over[l] * (1.0 - 0.5 * rose[l])), below - Lanes::splat(target));
        rose = pick(Lanes::splat(1.0), Lanes::ZERO);
        floor = Level { at: pick(at, floor.at), below: pick(below, floor.below) };
        ceiling = pick(ceiling, at);
    }
    // A floor that never rose was never counted: it stands below everything.
    floor.at = Lanes::from_fn(|l| if floor.below[l] > 0.0 { floor.at[l] } else { f64::NEG_INFINITY });
    floor
}

#[inline(always)]
fn count_below<const N: usize>(rows: &[Lanes<N>], level: Lanes<N>) -> Lanes<N> {
    let one = Lanes::splat(1.0);
    let (pairs, rest) = rows.as_chunks::<2>();
    let mut count = rest.first().map_or(Lanes::ZERO, |row| row.where_below(level, one));
    for [first, second] in pairs {
        count += first.where_below(level, one) + second.where_below(level, one);
    }
    count
}

/// The smallest values that are not below `floor`, in rising order.
#[inline(always)]
fn smallest_from<const N: usize>(rows: &[Lanes<N>], floor: Lanes<N>) -> [Lanes<N>; DEPTH] {
    let beyond = Lanes::splat(f64::INFINITY);
    let mut smallest = [beyond; DEPTH];
    for &row in rows {
        let mut value = row + row.where_below(floor, beyond);
        for kept in &mut smallest {
            (*kept, value) = (kept.min(value), kept.max(value));
        }
    }
    smallest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;

    #[test]
    fn every_rank_matches_a_sort_with_smooth_skewed_tied_and_flat_columns() {
        let mut random = Random::new(1);
        let mut row = || Lanes([random.normal(), random.normal().powi(9), random.normal().round(), 2.0]);
        let rows: Vec<Lanes<4>> = (0..200).map(|_| row()).collect();
        for rank in 0..199 {
            let pair = ranked_pairs(&rows, rank, (-1e6, 1e6));
            for lane in 0..4 {
                let mut sorted = Vec::from_iter(rows.iter().map(|row| row[lane]));
                sorted.sort_by(f64::total_cmp);
                assert_eq!((pair[0][lane], pair[1][lane]), (sorted[rank], sorted[rank + 1]));
            }
        }
    }
}
