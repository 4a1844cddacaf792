//! The straight edge or narrow strip that explains most of a region of a picture.

use std::f64::consts::PI;

const DIRECTIONS: usize = 36;
const REFINEMENTS: usize = 5;
/// A wider strip is found as two edges.
const WIDEST_STRIP: usize = 10;

pub struct Point {
    pub row: f64,
    pub col: f64,
    pub value: f64,
}

/// The points whose distance in some direction lies from `start` to before `end`.
#[derive(Clone, Copy)]
pub struct Cut {
    angle: f64,
    direction: (f64, f64),
    start: f64,
    end: f64,
    /// How much of the sum of squares a separate level for those points removes.
    pub gain: f64,
}

impl Cut {
    /// 0 before the strip, 1 within it and 2 beyond.
    pub fn side(&self, row: f64, col: f64) -> usize {
        let distance = row * self.direction.0 + col * self.direction.1;
        usize::from(distance >= self.start) + usize::from(distance >= self.end)
    }
}

/// Needs at least one point.
pub fn best_cut(points: &[Point]) -> Cut {
    let better = |a: Cut, b: Cut| if b.gain > a.gain { b } else { a };
    let mut turn = PI / DIRECTIONS as f64;
    let mut best = (1..DIRECTIONS).map(|index| cut_across(points, index as f64 * turn)).fold(cut_across(points, 0.0), better);
    for _ in 0..REFINEMENTS {
        turn /= 2.0;
        best = [best.angle - turn, best.angle + turn].map(|angle| cut_across(points, angle)).into_iter().fold(best, better);
    }
    best
}

fn cut_across(points: &[Point], angle: f64) -> Cut {
    let direction = angle.sin_cos();
    let distance = |point: &Point| point.row * direction.0 + point.col * direction.1;
    let widen = |(near, far): (f64, f64), distance: f64| (near.min(distance), far.max(distance));
    let (near, far) = points.iter().map(distance).fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    let origin = near - 0.5;
    // Running totals of the count and the values, by whole pixels of distance.
    let mut totals = vec![(0.0, 0.0); (far - origin) as usize + 2];
    for point in points {
        let total = &mut totals[(distance(point) - origin) as usize + 1];
        *total = (total.0 + 1.0, total.1 + point.value);
    }
    for bin in 1..totals.len() {
        totals[bin] = (totals[bin].0 + totals[bin - 1].0, totals[bin].1 + totals[bin - 1].1);
    }
    let (count, sum) = totals[totals.len() - 1];
    let mut best = Cut { angle, direction, start: origin, end: origin, gain: 0.0 };
    for end in 1..totals.len() {
        for start in (end.saturating_sub(WIDEST_STRIP)..end).chain([0]) {
            let inside = totals[end].0 - totals[start].0;
            let (excess, room) = (totals[end].1 - totals[start].1 - sum / count * inside, inside * (count - inside));
            if room > 0.0 && excess * excess * count > best.gain * room {
                let gain = excess * excess * count / room;
                best = Cut { start: origin + start as f64, end: origin + end as f64, gain, ..best };
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::flag;

    #[test]
    fn finds_a_slanting_strip() {
        let inside = |row: f64, col: f64| (col - 0.4 * row - 12.0).abs() < 2.0;
        let places = (0..900).map(|index| (f64::from(index / 30), f64::from(index % 30)));
        let points = Vec::from_iter(places.map(|(row, col)| Point { row, col, value: flag(inside(row, col)) }));
        let cut = best_cut(&points);
        assert!(points.iter().filter(|point| (cut.side(point.row, point.col) == 1) != (point.value > 0.0)).count() < 15);
    }
}
