//! Order statistics of several columns at once, without sorting.

use super::lanes::Lanes;
use crate::stats::ranked_pair;

/// How many of the smallest values above a floor one pass can keep in registers.
const DEPTH: usize = 6;
/// A column that needs more rounds of search, and then more steps over equal values, falls back on quickselect.
const MAX_ROUNDS: usize = 24;
const MAX_STEPS: usize = 4;

/// In this many rows for each lane, few are among the smallest so far, and the rest are best skipped.
const ROWS_WORTH_A_BRANCH: usize = 80;

/// A level in each lane, and how many values lie below it.
#[derive(Clone, Copy)]
struct Level<const N: usize> {
    at: Lanes<N>,
    below: Lanes<N>,
}

/// In each lane of `rows`, the values of this rank and the next, counted from 0.
///
/// Needs `rank + 2` rows. Both values must lie within `range`, and a good `guess` of them saves time.
#[inline(always)]
pub fn ranked_pairs<const N: usize>(
    rows: &[Lanes<N>],
    rank: usize,
    range: (f64, f64),
    guess: Lanes<N>,
) -> [Lanes<N>; 2] {
    let mut floor = find_floor(rows, rank, range, guess);
    let mut largest_below = Lanes::<N>::ZERO;
    let mut smallest = smallest_from(rows, floor.at);
    let within_reach = Lanes::splat((rank + 2) as f64 - DEPTH as f64);
    // No level parts equal values, so the floor may have stopped short of a group of them. Step over it.
    for _ in 0..MAX_STEPS {
        if !floor.below.any_below(within_reach) {
            break;
        }
        let short = |lane: usize| floor.below[lane] < within_reach[lane];
        largest_below = Lanes::from_fn(|l| if short(l) { smallest[DEPTH - 1][l] } else { largest_below[l] });
        let at = Lanes::from_fn(|l| if short(l) { largest_below[l].next_up() } else { floor.at[l] });
        floor = Level { at, below: count_below(rows, at) };
        smallest = smallest_from(rows, at);
    }
    let mut pair = [Lanes::ZERO; 2];
    for lane in 0..N {
        let below = floor.below[lane] as usize;
        let ranked = |rank: usize| rank.checked_sub(below).map_or(largest_below[lane], |offset| smallest[offset][lane]);
        (pair[0][lane], pair[1][lane]) = if rank + 2 <= below + DEPTH {
            (ranked(rank), ranked(rank + 1))
        } else {
            ranked_pair(&mut Vec::from_iter(rows.iter().map(|row| row[lane])), rank)
        };
    }
    pair
}

/// A level with at most `rank` values below it, and only a few short of that: a bracketed Newton search.
#[inline(always)]
fn find_floor<const N: usize>(rows: &[Lanes<N>], rank: usize, range: (f64, f64), guess: Lanes<N>) -> Level<N> {
    let (most, fewest) = (rank as f64, (rank + 2) as f64 - DEPTH as f64);
    let target = (most + fewest) / 2.0;
    let mut floor = Level { at: Lanes::splat(range.0), below: Lanes::ZERO };
    let mut ceiling = Lanes::splat(range.1);
    // The distance between neighbouring values, first as if they were even in log rank over twice the range.
    let first_gap = 2.0 * (range.1 - range.0) / (target * (rows.len() as f64 / target).ln() + target);
    let mut gap = Lanes::<N>::splat(first_gap);
    // Infinite in a lane that has counted on both sides and then found nothing new in between, twice running.
    let mut stalled = Lanes::<N>::ZERO;
    let (mut below_ceiling, mut was_idle) = (Lanes::<N>::splat(f64::INFINITY), Lanes::<N>::ZERO);
    let mut last = Level { at: guess, below: Lanes::splat(target) };
    for round in 0..MAX_ROUNDS {
        if !(floor.below + stalled).any_below(Lanes::splat(fewest)) {
            break;
        }
        let step = Lanes::<N>::from_fn(|l| last.at[l] + (target - last.below[l]) * gap[l]);
        let middle = Lanes::<N>::from_fn(|l| 0.5 * (floor.at[l] + ceiling[l]));
        let at = Lanes::from_fn(|l| if (step[l] > floor.at[l]) & (step[l] < ceiling[l]) { step[l] } else { middle[l] });
        let below = count_below(rows, at);
        if round > 0 {
            // The secant, with the old gap counting as one more value, so that an empty step doubles it.
            gap = Lanes::from_fn(|l| ((at[l] - last.at[l]).abs() + gap[l]) / ((below[l] - last.below[l]).abs() + 1.0));
        }
        let pick = |low: Lanes<N>, high: Lanes<N>| Lanes::from_fn(|l| if below[l] <= most { low[l] } else { high[l] });
        let bracketed = |l: usize| (floor.below[l] > 0.0) & (below_ceiling[l] < f64::INFINITY);
        let idle = Lanes::from_fn(|l| {
            f64::from(bracketed(l) & ((below[l] == floor.below[l]) | (below[l] == below_ceiling[l])))
        });
        stalled = Lanes::from_fn(|l| if idle[l] * was_idle[l] > 0.0 { f64::INFINITY } else { stalled[l] });
        (below_ceiling, was_idle) = (pick(below_ceiling, below), idle);
        floor = Level { at: pick(at, floor.at), below: pick(below, floor.below) };
        ceiling = pick(ceiling, at);
        last = Level { at, below };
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
        if rows.len() > ROWS_WORTH_A_BRANCH * N && !value.any_below(smallest[DEPTH - 1]) {
            continue;
        }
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
            let pair = ranked_pairs(&rows, rank, (-1e6, 1e6), Lanes::ZERO);
            for lane in 0..4 {
                let mut sorted = Vec::from_iter(rows.iter().map(|row| row[lane]));
                sorted.sort_by(f64::total_cmp);
                assert_eq!((pair[0][lane], pair[1][lane]), (sorted[rank], sorted[rank + 1]));
            }
        }
    }
}
