//! Explains a picture as folds, flaps and thin spots, if it can be.
//!
//! A fold or flap is a convex shape with straight edges and one level. Up to three are fitted, one after
//! another, and what they leave is tested as bare paper again.

use nalgebra::{DMatrix, DVector};

use super::{Finding, Sheet, evidence};
use crate::grid::{Blur, Grid, flag};
use crate::noise::white_noise;
use crate::shapes::{Shape, candidates};
use crate::stats::mean;

const MOST_SHAPES: usize = 3;
/// In a scan narrower than this the strokes of letters cross from edge to edge, so one shape must do.
const NARROW_MM: f64 = 15.0;
/// What the shapes leave must be at least this likely of bare paper: all of it, and its darker part.
const PLAUSIBLE: f64 = 0.1;
const PLAUSIBLY_SMOOTH: f64 = 0.02;
/// The sums of squares, in variances of a pixel, that a first shape, a further one and an edge must explain.
const FIRST_SHAPE: f64 = 18.0;
const CLEAR_SHAPE: f64 = 30.0;
const CLEAR_EDGE: f64 = 10.0;
/// Paper's texture as it bears on such sums: the variance of the white noise that would match it.
const TEXTURE_AS_NOISE: f64 = 0.03;
/// How far an edge may stray from a straight line, in pixels.
const EDGE_PLAY: f64 = 0.8;
/// How much brighter than paper a thin spot is, beyond its noise.
const THIN_SPOT: f64 = 0.33;
const SLOW_MM: f64 = 8.0;
/// A shape clear of the scan's edges is a mark, unless it is as large and pale as a label.
const MARK_DARKNESS: f64 = 0.12;
const LABEL_MM2: f64 = 200.0;
const TWO_PAGES: f64 = 0.67;
/// With more noise than this in a square millimetre, a pale band as high as a line of text is taken for one.
const LEGIBLE_NOISE: f64 = 0.33;
const LINE_MM: std::ops::Range<f64> = 7.0..20.0;

/// `None` if there is more to the picture than structure.
pub fn explain(whole: &Sheet) -> Option<Finding> {
    let sheet = without_bright_spots(whole);
    let narrow = (sheet.mask.rows.min(sheet.mask.cols) as f64) < NARROW_MM * sheet.geometry.pixels_per_mm;
    let mut fit = Fit::new(&sheet);
    loop {
        let explained = (!fit.shapes.is_empty() || sheet.mask != whole.mask) && fit.leaves_bare_paper();
        let next = fit.next_shape(explained);
        match next {
            None if explained => return (!fit.has_a_mark()).then(|| fit.finding()),
            Some(shape) if fit.shapes.len() < if narrow { 1 } else { MOST_SHAPES } => fit.add(shape)?,
            _ => return None,
        }
    }
}

/// A shape, its pixels, and the detail that it gives through the spot.
struct Placed {
    shape: Shape,
    pixels: Grid,
    detail: Grid,
}

struct Fit<'a> {
    sheet: &'a Sheet,
    spot: Blur<'a>,
    slow: Blur<'a>,
    shapes: Vec<Placed>,
    levels: Vec<f64>,
    /// The detail of the picture, what the shapes leave of it, and the shapes as the spot sees them.
    wanted: Grid,
    rest: Grid,
    seen: Grid,
}

impl<'a> Fit<'a> {
    fn new(sheet: &'a Sheet) -> Self {
        let blur = |mm: f64| Blur::round(&sheet.mask, mm * sheet.geometry.pixels_per_mm);
        let (spot, slow) = (blur(sheet.geometry.spot_mm), blur(SLOW_MM));
        // Flattening follows part of a faint flap, so it is undone, and levels are fitted to detail alone.
        let wanted = detail(&sheet.darkness.plus(&sheet.removed), &slow, sheet);
        Self {
            sheet,
            spot,
            slow,
            shapes: vec![],
            levels: vec![],
            rest: wanted.clone(),
            wanted,
            seen: sheet.mask.map(|_| 0.0),
        }
    }

    /// The best further shape, if it is more than chance and more than a repair of the edges so far.
    fn next_shape(&self, explained: bool) -> Option<Placed> {
        let sheet = self.sheet;
        let unit = white_noise(&self.rest, &sheet.mask).value + TEXTURE_AS_NOISE;
        let whole = sheet.darkness.plus(&sheet.removed).minus(&self.seen);
        let shapes =
            [&whole, &self.rest].into_iter().flat_map(|picture| candidates(picture, &sheet.mask, CLEAR_EDGE * unit));
        let rest = if explained { self.forgiven() } else { self.rest.clone() };
        let scored = shapes.map(|shape| {
            let pixels = shape.pixels(&sheet.mask);
            let detail = detail(&self.spot.apply(&pixels), &self.slow, sheet);
            (detail.dot(&rest).powi(2) / (detail.dot(&detail) + 1e-3), Placed { shape, pixels, detail })
        });
        let (gain, best) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let needed = if self.shapes.is_empty() { FIRST_SHAPE } else { CLEAR_SHAPE };
        (gain > needed * unit).then_some(best)
    }

    fn add(&mut self, shape: Placed) -> Option<()> {
        self.shapes.push(shape);
        let (count, detail) = (self.shapes.len(), |index: usize| &self.shapes[index].detail);
        let normal = DMatrix::from_fn(count, count, |i, j| detail(i).dot(detail(j)) + 1e-3 * flag(i == j));
        self.levels =
            normal.cholesky()?.solve(&DVector::from_fn(count, |i, _| detail(i).dot(&self.wanted))).data.into();
        self.rest = self.wanted.minus(&self.blend(|shape| &shape.detail));
        self.seen = self.spot.apply(&self.blend(|shape| &shape.pixels));
        Some(())
    }

    fn blend(&self, part: impl Fn(&Placed) -> &Grid) -> Grid {
        let add = |sum: Grid, (shape, level): (&Placed, &f64)| sum.zip(part(shape), |sum, part| sum + level * part);
        self.shapes.iter().zip(&self.levels).fold(self.sheet.mask.map(|_| 0.0), add)
    }

    fn leaves_bare_paper(&self) -> bool {
        let rest = Sheet { darkness: self.forgiven(), ..self.sheet.clone() };
        // A line of faint writing fits a shape too, but unlike a flap it is rough inside.
        let dark = self.darker_part();
        evidence::p_value(&rest) > PLAUSIBLE && evidence::rougher_part(&rest, &dark) > PLAUSIBLY_SMOOTH
    }

    /// The rest, less what a slightly misplaced edge would leave and the added texture of brighter parts.
    fn forgiven(&self) -> Grid {
        let (rest, seen, sheet) = (&self.rest, &self.seen, self.sheet);
        let paper = seen.mean(&sheet.mask) - sheet.darkness.plus(&sheet.removed).mean(&sheet.mask);
        Grid::from_fn(rest.rows, rest.cols, |row, col| {
            let pixel = row * rest.cols + col;
            let others = rest.neighbours(pixel).filter(|&other| sheet.mask.values[other] > 0.0);
            let slope = others.map(|other| (seen.values[other] - seen.values[pixel]).abs()).fold(0.0, f64::max);
            let extra = (EDGE_PLAY * slope).powi(2) + (0.1 * (paper - seen.values[pixel]).max(0.0)).powi(2);
            rest.values[pixel] / (1.0 + extra / (sheet.noise.value + 0.1 * TEXTURE_AS_NOISE)).sqrt()
        })
    }

    /// Whether the shapes are likelier to be ink than paper.
    fn has_a_mark(&self) -> bool {
        let per_mm = self.sheet.geometry.pixels_per_mm;
        let letters_would_show = self.sheet.noise.value.sqrt() / per_mm < LEGIBLE_NOISE;
        let dark = || self.shapes.iter().zip(&self.levels).filter(|&(_, &level)| level > MARK_DARKNESS);
        dark().any(|(Placed { shape, pixels, .. }, &level)| {
            let (pale, large) = (level < TWO_PAGES, pixels.sum() > LABEL_MM2 * per_mm * per_mm);
            let band = shape.width(pixels.rows, pixels.cols).is_some_and(|width| LINE_MM.contains(&(width / per_mm)));
            let label = large && pale && letters_would_show && self.shapes.len() == 1;
            // A small shape is a stroke on enough of these signs: it is deep, it ends, and it has company.
            let signs =
                2 * usize::from(!pale) + usize::from(has_a_free_end(pixels, &self.sheet.mask)) + dark().count() - 1;
            let stroke = !large && signs >= 3;
            (self.ends_inside(pixels, level) && !label) || stroke || (band && pale && !letters_would_show)
        })
    }

    /// A fold or flap is as dark where it leaves the scan as anywhere. A letter stops short, if only just.
    fn ends_inside(&self, pixels: &Grid, level: f64) -> bool {
        let misfits = Vec::from_iter(pixels.rim(&self.sheet.mask).map(|pixel| self.rest.values[pixel]));
        let error = ((self.sheet.noise.value + 0.1 * TEXTURE_AS_NOISE) / misfits.len() as f64).sqrt();
        misfits.is_empty() || -mean(misfits) > (0.2 * level).max(2.5 * error)
    }

    /// The mask of what the shapes make darker than the brightest tenth of the sheet.
    fn darker_part(&self) -> Grid {
        let darkness = self.blend(|shape| &shape.pixels);
        let paper = darkness.quantile(&self.sheet.mask, 0.1);
        darkness.map(|darkness| flag(darkness > paper + 0.05))
    }

    fn finding(&self) -> Finding {
        if self.darker_part().sum() > 0.0 { Finding::Folds } else { Finding::ThinSpots }
    }
}

/// Whether the places where a shape leaves the scan span much less than the shape does.
fn has_a_free_end(pixels: &Grid, mask: &Grid) -> bool {
    let span = |found: Vec<usize>| {
        let extent = |place: &dyn Fn(&usize) -> usize| {
            found.iter().map(place).max().zip(found.iter().map(place).min()).map_or(0, |(last, first)| last - first)
        };
        (extent(&|pixel| pixel / mask.cols) as f64).hypot(extent(&|pixel| pixel % mask.cols) as f64)
    };
    let all = (0..pixels.values.len()).filter(|&pixel| pixels.values[pixel] > 0.0);
    span(pixels.rim(mask).collect()) < 0.7 * span(all.collect())
}

fn detail(grid: &Grid, slow: &Blur, sheet: &Sheet) -> Grid {
    grid.minus(&slow.apply(grid)).times(&sheet.mask)
}

/// Ink is never brighter than paper, so small bright spots are pinholes or thin places.
pub fn without_bright_spots(sheet: &Sheet) -> Sheet {
    let blur = Blur::round(&sheet.mask, sheet.geometry.pixels_per_mm.max(0.6));
    let smoothed = blur.apply(&sheet.darkness);
    let limit = -(THIN_SPOT + 5.0 * (sheet.noise.value * blur.noise_share()).sqrt());
    let bright = smoothed.zip(&sheet.mask, |darkness, used| used * flag(darkness < limit));
    if bright.sum() > 0.1 * sheet.mask.sum() {
        return sheet.clone();
    }
    let mask = blur.apply(&bright).zip(&sheet.mask, |near, used| used * flag(near < 0.02));
    Sheet { darkness: sheet.darkness.times(&mask), mask, ..sheet.clone() }
}
