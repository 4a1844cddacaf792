//! Is there anything on the sheet, and is it writing?
//!
//! `evidence` tests the picture against bare paper. If it fails, `structure` tries to explain it with a
//! few straight edges and bright spots. What cannot be explained so is writing.

mod evidence;
mod structure;

use crate::best::Geometry;
use crate::grid::{Grid, flag};
use crate::noise::Variance;

/// The chance of a false alarm that is accepted.
const SIGNIFICANCE: f64 = 5e-3;
const FEWEST_PIXELS: f64 = 24.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    Writing,
    /// Folds or flaps, which darken part of the sheet.
    Folds,
    /// Pinholes or thin places, and nothing dark.
    ThinSpots,
    Nothing,
    TooFewPixels,
}

/// A level picture: 0 is bare paper and 1 is no light at all.
#[derive(Clone)]
pub struct Sheet {
    pub darkness: Grid,
    /// The slow change of darkness that was taken out to make it level.
    pub removed: Grid,
    pub mask: Grid,
    pub noise: Variance,
    pub geometry: Geometry,
}

/// What the sheet shows, and an upper bound on the chance that bare paper shows as much contrast.
pub fn judge(sheet: &Sheet) -> (Finding, f64) {
    let largest = ((sheet.geometry.pixels_per_mm + 0.3) as usize).min(sheet.mask.rows.min(sheet.mask.cols));
    let leaves_enough = |size: &usize| sheet.mask.sum() >= 4.0 * FEWEST_PIXELS * (size * size) as f64;
    let coarse = sheet.coarsen((2..=largest).rev().find(leaves_enough).unwrap_or(1));
    if coarse.mask.sum() < FEWEST_PIXELS {
        return (Finding::TooFewPixels, 1.0);
    }
    let p_value = evidence::p_value(&coarse);
    if p_value > SIGNIFICANCE {
        let spotless = structure::without_bright_spots(&coarse).mask == coarse.mask;
        return (if spotless { Finding::Nothing } else { Finding::ThinSpots }, p_value);
    }
    (structure::explain(&coarse).unwrap_or(Finding::Writing), p_value)
}

impl Sheet {
    /// The means of whole blocks of pixels, so that the tests cost and mean the same at any fine step.
    fn coarsen(&self, size: usize) -> Self {
        let area = (size * size) as f64;
        let mask = self.mask.block_sums(size).map(|count| flag(count == area));
        let means = |grid: &Grid| grid.block_sums(size).zip(&mask, |sum, used| used * sum / area);
        Self {
            darkness: means(&self.darkness),
            removed: means(&self.removed),
            mask,
            noise: Variance { value: self.noise.value / area, ..self.noise },
            geometry: Geometry { pixels_per_mm: self.geometry.pixels_per_mm / size as f64, ..self.geometry },
        }
    }
}
