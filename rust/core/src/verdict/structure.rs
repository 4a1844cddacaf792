//! Explains a picture as folds, flaps and thin spots, if it can be.
//!
//! Folds and flaps have straight edges that run on to the edge of the scan or of one another. The scan is
//! cut along the best such edge, each piece gets its own level, and the rest is tested as bare paper again.

use nalgebra::{DMatrix, DVector};

use super::cuts::{Cut, Point, best_cut};
use super::{Sheet, evidence};
use crate::grid::{Blur, Grid, flag};

const MOST_CUTS: usize = 5;
/// In a scan narrower than this, every stroke of a letter crosses from edge to edge.
const NARROW_MM: f64 = 6.0;
/// The rest must look this much like bare paper, and be this much weaker than the whole was.
const PLAUSIBLE: f64 = 0.02;
/// How far an edge may stray from a straight line, in pixels.
const EDGE_PLAY: f64 = 0.8;
const SLOW_MM: f64 = 8.0;
/// A dark piece clear of the edges is a mark, unless it is as large and pale as a label.
const MARK_DARKNESS: f64 = 0.2;
const LABEL_DARKNESS: f64 = 0.5;
const LABEL_MM2: f64 = 100.0;

/// The darkness of the structure, or `None` if there is more to the picture than structure.
pub fn explain(whole: &Sheet) -> Option<Grid> {
    let sheet = without_bright_spots(whole);
    let per_mm = sheet.geometry.pixels_per_mm;
    let (spot, slow) = (Blur::round(&sheet.mask, sheet.geometry.spot_mm * per_mm), Blur::round(&sheet.mask, SLOW_MM * per_mm));
    // Flattening follows part of a faint flap, so pieces are fitted to the detail alone.
    let detail = |grid: &Grid| grid.minus(&slow.apply(grid)).times(&sheet.mask);
    let wanted = detail(&sheet.darkness);
    let narrow = (sheet.mask.rows.min(sheet.mask.cols) as f64) < NARROW_MM * per_mm;
    let mut pieces = vec![sheet.mask.clone()];
    let mut rest = wanted.clone();
    if sheet.mask != whole.mask && evidence::p_value(&sheet) > PLAUSIBLE {
        return Some(sheet.mask.map(|_| 0.0));
    }
    for _ in 0..if narrow { 1 } else { MOST_CUTS } {
        cut_one(&mut pieces, &rest)?;
        let shapes = Vec::from_iter(pieces.iter().map(|piece| spot.apply(piece)));
        let levels = least_squares(&Vec::from_iter(shapes.iter().map(detail)), &wanted)?;
        let fit = blend(&shapes, &levels);
        rest = wanted.minus(&detail(&fit));
        if evidence::p_value(&Sheet { darkness: forgive_edges(&rest, &fit, &sheet), ..sheet.clone() }) > PLAUSIBLE {
            let levels = Vec::from_iter(pieces.iter().map(|piece| sheet.darkness.mean(piece)));
            let marked = pieces.iter().zip(&levels).any(|(piece, &level)| is_mark(piece, level, &sheet));
            return (!marked).then(|| blend(&pieces, &levels));
        }
    }
    None
}

/// Ink is never brighter than paper, so small bright spots are pinholes or thin places.
fn without_bright_spots(sheet: &Sheet) -> Sheet {
    let blur = Blur::round(&sheet.mask, sheet.geometry.pixels_per_mm.max(0.6));
    let smoothed = blur.apply(&sheet.darkness);
    let limit = -(0.25 + 4.0 * (sheet.noise.value * blur.noise_share()).sqrt());
    let bright = smoothed.zip(&sheet.mask, |darkness, used| used * flag(darkness < limit));
    if bright.sum() > 0.1 * sheet.mask.sum() {
        return sheet.clone();
    }
    let mask = blur.apply(&bright).zip(&sheet.mask, |near, used| used * flag(near < 0.02));
    Sheet { darkness: sheet.darkness.times(&mask), mask, ..*sheet }
}

/// Cut the piece in which a cut explains most of `rest`.
fn cut_one(pieces: &mut Vec<Grid>, rest: &Grid) -> Option<()> {
    let best_in = |piece: &Grid| -> Cut {
        let inside = (0..piece.values.len()).filter(|&pixel| piece.values[pixel] > 0.0);
        let point = |pixel| Point { row: (pixel / rest.cols) as f64, col: (pixel % rest.cols) as f64, value: rest.values[pixel] };
        best_cut(&Vec::from_iter(inside.map(point)))
    };
    let cuts = pieces.iter().enumerate().filter(|(_, piece)| piece.sum() > 1.0).map(|(index, piece)| (index, best_in(piece)));
    let (index, cut) = cuts.max_by(|a, b| a.1.gain.total_cmp(&b.1.gain))?;
    let piece = pieces.swap_remove(index);
    let part = |side| Grid::from_fn(rest.rows, rest.cols, |row, col| piece.at(row, col) * flag(cut.side(row as f64, col as f64) == side));
    pieces.extend((0..3).map(part).filter(|part| part.sum() > 0.0));
    Some(())
}

fn least_squares(shapes: &[Grid], wanted: &Grid) -> Option<Vec<f64>> {
    let dot = |a: &Grid, b: &Grid| a.values.iter().zip(&b.values).map(|(a, b)| a * b).sum::<f64>();
    // The shapes sum to nothing, so a small ridge picks one of the equal answers.
    let normal = DMatrix::from_fn(shapes.len(), shapes.len(), |i, j| dot(&shapes[i], &shapes[j]) + 1e-3 * flag(i == j));
    let target = DVector::from_fn(shapes.len(), |i, _| dot(&shapes[i], wanted));
    Some(normal.cholesky()?.solve(&target).data.into())
}

fn blend(shapes: &[Grid], levels: &[f64]) -> Grid {
    let add = |sum: Grid, (shape, level): (&Grid, &f64)| sum.zip(shape, |sum, shape| sum + level * shape);
    shapes.iter().zip(levels).fold(shapes[0].map(|_| 0.0), add)
}

/// Shrink the rest by what a slightly misplaced edge would leave, and by the texture of brighter pieces.
fn forgive_edges(rest: &Grid, fit: &Grid, sheet: &Sheet) -> Grid {
    let paper = fit.mean(&sheet.mask) - sheet.darkness.mean(&sheet.mask);
    Grid::from_fn(rest.rows, rest.cols, |row, col| {
        let pixel = row * rest.cols + col;
        let others = rest.neighbours(pixel).filter(|&other| sheet.mask.values[other] > 0.0);
        let slope = others.map(|other| (fit.values[other] - fit.values[pixel]).abs()).fold(0.0, f64::max);
        let value = rest.values[pixel];
        value.signum() * (value.abs() - EDGE_PLAY * slope).max(0.0) / (1.0 + paper - fit.values[pixel]).max(1.0)
    })
}

fn is_mark(piece: &Grid, darkness: f64, sheet: &Sheet) -> bool {
    let enclosed = |pixel: usize| piece.neighbours(pixel).filter(|&other| sheet.mask.values[other] > 0.0).count() == 4;
    let clear_of_edges = (0..piece.values.len()).all(|pixel| piece.values[pixel] == 0.0 || enclosed(pixel));
    let label = darkness < LABEL_DARKNESS && piece.sum() > LABEL_MM2 * sheet.geometry.pixels_per_mm.powi(2);
    clear_of_edges && darkness > MARK_DARKNESS && !label
}
