//! Levels a flap that lies over writing, so that its extra page is not drawn as ink.
//!
//! Closing the picture wipes out the strokes and leaves the paper. Only if that is two levels parted by
//! straight edges, running off the scan and closer than ink is to paper, is it taken for a flap.

use std::ops::Range;

use super::Geometry;
use crate::grid::{Blur, Grid};
use crate::shapes::{Shape, candidates};

/// Half the width of the widest stroke that is wiped out.
const STROKE_REACH_MM: f64 = 4.0;
/// The light under the thicker part over that under the thinner: one or two pages.
const PAGES: Range<f64> = 0.36..0.8;
/// The share of the paper's variance that the flap must explain.
const EXPLAINED: f64 = 0.75;

/// `darkness` with its flap levelled, if it has one.
pub fn level_flap(darkness: &Grid, mask: &Grid, geometry: &Geometry) -> Option<Grid> {
    let per_mm = geometry.pixels_per_mm;
    let light = darkness.map(|darkness| 1.0 - darkness);
    let reach = (STROKE_REACH_MM * per_mm).ceil() as usize;
    let brightest = running_max(&Blur::round(mask, 0.8 * per_mm).apply(&light), mask, reach);
    let paper = running_max(&brightest.map(|light| -light), mask, reach).map(|light| -light);
    let total = paper.variance(mask) * mask.sum();
    if paper.quantile(mask, 0.03) > PAGES.end * paper.quantile(mask, 0.97) {
        return None;
    }
    let shape = candidates(&paper, mask, 0.02 * total).into_iter().reduce(Shape::better)?;
    let inside = shape.pixels(mask);
    let outside = mask.minus(&inside);
    let (under, beside) = (paper.quantile(&inside, 0.5), paper.quantile(&outside, 0.5));
    let runs_off = |part: &Grid| part.rim(mask).next().is_some();
    let plausible = PAGES.contains(&(under.min(beside) / under.max(beside))) && runs_off(&inside) && runs_off(&outside);
    (plausible && under > 0.0 && shape.gain > EXPLAINED * total).then(|| {
        let seen = Blur::round(mask, geometry.spot_mm * per_mm).apply(&inside);
        let typical = paper.quantile(mask, 0.5);
        light.zip(&seen, |light, share| 1.0 - light * typical / (beside + share * (under - beside)))
    })
}

/// The largest value of the mask's pixels in the square around each pixel.
fn running_max(grid: &Grid, mask: &Grid, reach: usize) -> Grid {
    let masked = grid.zip(mask, |value, used| if used > 0.0 { value } else { f64::MIN });
    let around = |centre: usize, length: usize| centre.saturating_sub(reach)..length.min(centre + reach + 1);
    let along = Grid::from_fn(grid.rows, grid.cols, |row, col| {
        around(col, grid.cols).map(|col| masked.at(row, col)).fold(f64::MIN, f64::max)
    });
    let both = Grid::from_fn(grid.rows, grid.cols, |row, col| {
        around(row, grid.rows).map(|row| along.at(row, col)).fold(f64::MIN, f64::max)
    });
    both.times(mask)
}
