//! The convex shape, bounded by a few straight edges, that stands out most from a picture.

use std::f64::consts::{PI, TAU};

use crate::grid::{Grid, flag};

const DIRECTIONS: usize = 24;
const FINEST_TURN: f64 = 0.004;
/// A wider strip is found edge by edge.
const WIDEST_STRIP: usize = 8;
const MOST_EDGES: usize = 4;

#[derive(Clone, Copy)]
struct Point {
    row: f32,
    col: f32,
    value: f32,
}

/// Keeps the points whose distance in some direction is below `limit`.
#[derive(Clone, Copy)]
struct Edge {
    angle: f64,
    direction: (f32, f32),
    limit: f32,
}

impl Edge {
    fn new(angle: f64, limit: f32) -> Self {
        Self { angle, direction: (angle.sin() as f32, angle.cos() as f32), limit }
    }

    fn distance(&self, row: f32, col: f32) -> f32 {
        row * self.direction.0 + col * self.direction.1
    }

    /// The same line, keeping the other side.
    fn turned(self) -> Self {
        Self::new(self.angle + PI, -self.limit)
    }
}

#[derive(Clone)]
pub struct Shape {
    edges: Vec<Edge>,
    /// How much of the sum of squares a separate level for the shape removes.
    pub gain: f64,
}

impl Shape {
    pub fn better(self, other: Self) -> Self {
        if other.gain > self.gain { other } else { self }
    }

    /// The part of `mask` that the shape covers.
    pub fn pixels(&self, mask: &Grid) -> Grid {
        Grid::from_fn(mask.rows, mask.cols, |row, col| mask.at(row, col) * flag(self.contains(row as f32, col as f32)))
    }

    fn contains(&self, row: f32, col: f32) -> bool {
        self.edges.iter().all(|edge| edge.distance(row, col) < edge.limit)
    }

    /// If two edges face each other along the longer side of a picture, the distance between them at its centre.
    pub fn width(&self, rows: usize, cols: usize) -> Option<f64> {
        let facing = |sign: f32| {
            let across = |edge: &Edge| sign * if cols >= rows { edge.direction.0 } else { edge.direction.1 };
            let edge = self.edges.iter().find(|edge| across(edge) > 0.97)?;
            Some(f64::from(edge.limit - edge.distance(rows as f32 / 2.0, cols as f32 / 2.0)))
        };
        Some(facing(1.0)? + facing(-1.0)?)
    }
}

/// The shapes that grow from the best strip, and from each side of the best single edge.
///
/// Each further edge must add `edge_cost` to the gain.
pub fn candidates(picture: &Grid, mask: &Grid, edge_cost: f64) -> [Shape; 3] {
    let centred = picture.centred(mask);
    let point = |pixel: usize| Point {
        row: (pixel / mask.cols) as f32,
        col: (pixel % mask.cols) as f32,
        value: centred.values[pixel] as f32,
    };
    let points = (0..mask.values.len()).filter(|&pixel| mask.values[pixel] > 0.0).map(point).collect();
    let search = Search { points, size: (mask.rows, mask.cols), edge_cost };
    let edge = best_angle(PI, |angle| search.best_edge(&search.points, angle));
    let other_side = Shape { edges: vec![edge.edges[0].turned()], ..edge };
    [best_angle(PI, |angle| search.best_strip(angle)), edge, other_side].map(|shape| search.grow(shape))
}

/// Points whose values sum to zero, within `size` (rows, columns).
struct Search {
    points: Vec<Point>,
    size: (usize, usize),
    edge_cost: f64,
}

impl Search {
    fn grow(&self, mut shape: Shape) -> Shape {
        while shape.edges.len() < MOST_EDGES {
            let inside = self.inside(&shape);
            let mut grown = best_angle(TAU, |angle| self.best_edge(&inside, angle));
            grown.edges.splice(0..0, shape.edges.iter().copied());
            if grown.gain < shape.gain + self.edge_cost / 2.0 {
                break;
            }
            for _ in 0..2 * grown.edges.len() {
                grown = self.move_oldest_edge(grown);
            }
            if grown.gain < shape.gain + self.edge_cost {
                break;
            }
            shape = grown;
        }
        shape
    }

    fn move_oldest_edge(&self, mut shape: Shape) -> Shape {
        let angle = shape.edges.remove(0).angle;
        let inside = self.inside(&shape);
        let fit = |angle| self.best_edge(&inside, angle);
        let moved = refine(fit(angle), 0.25, fit);
        shape.edges.extend(moved.edges);
        Shape { gain: moved.gain, ..shape }
    }

    fn inside(&self, shape: &Shape) -> Vec<Point> {
        self.points.iter().filter(|point| shape.contains(point.row, point.col)).copied().collect()
    }

    fn gain(&self, count: f32, sum: f32) -> f64 {
        let (all, count) = (self.points.len() as f64, f64::from(count));
        f64::from(sum).powi(2) * all / (count * (all - count)).max(all)
    }

    fn best_edge(&self, points: &[Point], angle: f64) -> Shape {
        let (origin, totals) = self.project(points, angle);
        let gains = totals.iter().enumerate().map(|(bin, total)| (bin, self.gain(total[0], total[1])));
        let (bin, gain) = gains.fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best });
        Shape { edges: vec![Edge::new(angle, origin + bin as f32)], gain }
    }

    fn best_strip(&self, angle: f64) -> Shape {
        let (origin, totals) = self.project(&self.points, angle);
        let mut best = (0, 0, 0.0);
        for end in 1..totals.len() {
            for start in end.saturating_sub(WIDEST_STRIP)..end {
                let gain = self.gain(totals[end][0] - totals[start][0], totals[end][1] - totals[start][1]);
                if gain > best.2 {
                    best = (start, end, gain);
                }
            }
        }
        let [near, far] = [best.0, best.1].map(|bin| Edge::new(angle, origin + bin as f32));
        Shape { edges: vec![far, near.turned()], gain: best.2 }
    }

    /// The count and sum of the points before each whole pixel of distance from an origin, and that origin.
    fn project(&self, points: &[Point], angle: f64) -> (f32, Vec<[f32; 2]>) {
        let axis = Edge::new(angle, 0.0);
        let reach = (self.size.0 as f32 * axis.direction.0, self.size.1 as f32 * axis.direction.1);
        let origin = (reach.0.min(0.0) + reach.1.min(0.0)).floor() - 0.5;
        let mut totals = vec![[0.0; 2]; (reach.0.abs() + reach.1.abs()) as usize + 5];
        for point in points {
            let total = &mut totals[(axis.distance(point.row, point.col) - origin) as u32 as usize + 1];
            *total = [total[0] + 1.0, total[1] + point.value];
        }
        for bin in 1..totals.len() {
            totals[bin] = [totals[bin][0] + totals[bin - 1][0], totals[bin][1] + totals[bin - 1][1]];
        }
        (origin, totals)
    }
}

/// The best fit over angles from 0 to `range`.
fn best_angle(range: f64, fit: impl Fn(f64) -> Shape) -> Shape {
    let turn = range / DIRECTIONS as f64;
    refine((1..DIRECTIONS).map(|index| fit(index as f64 * turn)).fold(fit(0.0), Shape::better), turn / 2.0, fit)
}

fn refine(mut best: Shape, mut turn: f64, fit: impl Fn(f64) -> Shape) -> Shape {
    while turn > FINEST_TURN {
        let angle = best.edges[0].angle;
        best = best.better(fit(angle - turn)).better(fit(angle + turn));
        turn /= 2.0;
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pixels_missed(inside: impl Fn(f64, f64) -> bool) -> usize {
        let (picture, mask) =
            (Grid::from_fn(30, 30, |row, col| flag(inside(row as f64, col as f64))), Grid::filled(30, 30, 1.0));
        let found = candidates(&picture, &mask, 1.0).into_iter().reduce(Shape::better).unwrap();
        found.pixels(&mask).minus(&picture).map(f64::abs).sum() as usize
    }

    #[test]
    fn finds_a_slanting_strip_a_corner_and_a_rectangle() {
        assert!(pixels_missed(|row, col| (col - 0.4 * row - 12.0).abs() < 2.0) < 15);
        assert!(pixels_missed(|row, col| row + 0.2 * col > 14.0 && col - 0.2 * row > 9.0) < 15);
        assert!(pixels_missed(|row, col| (5.0..19.0).contains(&row) && (8.0..25.0).contains(&col)) < 15);
    }
}
