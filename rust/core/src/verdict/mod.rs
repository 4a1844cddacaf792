//! Is there anything on the sheet, and is it writing?
//!
//! `evidence` tests the picture against bare paper. If it fails, `structure` tries to explain it with a
//! few straight edges and bright spots. What cannot be explained so is writing.

mod cuts;
mod evidence;
mod structure;

use crate::best::Geometry;
use crate::grid::{Blur, Grid, flag};
use crate::noise::Variance;

/// The chance of a false alarm that is accepted.
const SIGNIFICANCE: f64 = 1e-3;
const FEWEST_PIXELS: f64 = 24.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    Writing,
    Structure,
    Nothing,
    TooFewPixels,
}

/// A level picture: 0 is bare paper and 1 is no light at all.
#[derive(Clone)]
pub struct Sheet {
    pub darkness: Grid,
    pub mask: Grid,
    pub noise: Variance,
    pub geometry: Geometry,
}

pub struct Verdict {
    pub finding: Finding,
    pub p_value: f64,
    /// The darkness of the folds and flaps that were found, and 0 elsewhere.
    pub structure: Grid,
}

pub fn judge(sheet: &Sheet) -> Verdict {
    let plain = |finding, p_value| Verdict { finding, p_value, structure: sheet.mask.map(|_| 0.0) };
    let size = ((sheet.geometry.pixels_per_mm + 0.3) as usize).clamp(1, sheet.mask.rows.min(sheet.mask.cols));
    let size = (1..=size).rev().find(|size| sheet.mask.sum() >= 4.0 * FEWEST_PIXELS * (size * size) as f64).unwrap_or(1);
    let coarse = sheet.coarsen(size);
    if coarse.mask.sum() < FEWEST_PIXELS {
        return plain(Finding::TooFewPixels, 1.0);
    }
    let p_value = evidence::p_value(&coarse);
    if p_value > SIGNIFICANCE {
        return plain(Finding::Nothing, p_value);
    }
    let Some(fit) = structure::explain(&coarse) else {
        return plain(Finding::Writing, p_value);
    };
    let blocks = Grid::from_fn(sheet.mask.rows, sheet.mask.cols, |row, col| fit.at(row / size, col / size));
    let drawn = Blur::round(&sheet.mask, 0.5 * size as f64).apply(&blocks);
    let structure = drawn.zip(&sheet.mask, |darkness, used| used * darkness.clamp(0.0, 1.0));
    Verdict { finding: Finding::Structure, p_value, structure }
}

impl Sheet {
    /// The means of whole blocks of pixels, so that the tests cost and mean the same at any fine step.
    fn coarsen(&self, size: usize) -> Self {
        let area = (size * size) as f64;
        let mask = self.mask.block_sums(size).map(|count| flag(count == area));
        Self {
            darkness: self.darkness.block_sums(size).zip(&mask, |sum, used| used * sum / area),
            mask,
            noise: Variance { value: self.noise.value / area, ..self.noise },
            geometry: Geometry { pixels_per_mm: self.geometry.pixels_per_mm / size as f64, ..self.geometry },
        }
    }
}
