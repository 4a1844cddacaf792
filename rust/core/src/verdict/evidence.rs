//! Tests of the hypothesis that a picture shows only noise and the texture of paper.
//!
//! Under it the picture is Gaussian: white noise, streaks along the rows, a fine texture no stronger
//! than `TEXTURE`, and a faint cloudiness. The tests' chances are combined by Bonferroni's rule.

use super::Sheet;
use crate::grid::{Grid, gaussian};
use crate::noise::between_rows;
use crate::stats::{flatness, mean, normal_tail, variance_score};

/// The strongest texture that counts as bare paper, as a share of the light, and the width of its grain.
const TEXTURE: f64 = 0.10;
const GRAIN_MM: f64 = 0.9;
/// The grain in pixels when the step is unknown, and so may be fine.
const UNKNOWN_GRAIN: f64 = 2.0;
/// What is left of slow changes after flattening.
const CLOUDINESS: f64 = 0.02;
const WIDTHS_MM: [f64; 3] = [1.0, 2.0, 4.0];
/// The noise that the spectra give can be this much too low, as they assume how bands share it.
const SPECTRAL_MARGIN: f64 = 1.35;

/// An upper bound on the chance that bare paper shows as much contrast as this.
pub fn p_value(sheet: &Sheet) -> f64 {
    let centred = sheet.darkness.centred(&sheet.mask);
    let views = WIDTHS_MM.map(|width| View::new(sheet, &centred, width));
    let texture = views[0].texture_on_bright_side();
    let mut chances = Vec::from_iter(views[..2].iter().map(View::too_much_contrast));
    chances.extend(views.iter().map(|view| view.too_dark_a_spot(texture)));
    if !sheet.geometry.oversampled() {
        chances.extend([rougher_than_noise(sheet), two_levels(sheet, &centred)]);
    }
    (chances.iter().copied().fold(1.0, f64::min) * chances.len() as f64).min(1.0)
}

/// The picture smoothed to one width, scaled so that white noise keeps its variance even at edges.
struct View {
    values: Vec<f64>,
    /// The variance of the noise, and what unit variances of texture and of cloudiness become.
    noise: f64,
    texture_gain: f64,
    cloud_gain: f64,
    /// How many independent values the view holds.
    freedom: f64,
}

impl View {
    fn new(sheet: &Sheet, centred: &Grid, width_mm: f64) -> Self {
        let (mask, per_mm) = (&sheet.mask, sheet.geometry.pixels_per_mm);
        let width = width_mm * per_mm.max(0.6);
        let grain = if sheet.geometry.step_known { GRAIN_MM * per_mm } else { UNKNOWN_GRAIN };
        let squares = |kernel: &[f64]| Vec::from_iter(kernel.iter().map(|weight| weight * weight));
        let standardise = |down: &[f64], along: &[f64]| {
            let power = mask.convolve(&squares(down), &squares(along));
            centred.convolve(down, along).zip(&power, |sum, power| sum / power.sqrt().max(1e-12))
        };
        let (down, along) = (gaussian(width, mask.rows), gaussian(width, mask.cols));
        let streaks = between_rows(&standardise(&[1.0], &along), mask).map_or(0.0, |variance| variance.value);
        let span = |length: usize| (std::f64::consts::TAU.sqrt() * width.hypot(grain)).clamp(1.0, length as f64);
        let lines = mask.values.chunks(mask.cols).filter(|row| row.contains(&1.0)).count().max(1);
        Self {
            values: standardise(&down, &along).within(mask).collect(),
            noise: sheet.noise.upper_bound().max(streaks),
            texture_gain: gain(&down, grain) * gain(&along, grain),
            cloud_gain: gain(&down, f64::INFINITY) * gain(&along, f64::INFINITY),
            freedom: (mask.sum() / (span(lines) * span(mask.cols))).max(1.0),
        }
    }

    fn variance_with(&self, texture: f64) -> f64 {
        self.noise + self.texture_gain * texture.powi(2) + self.cloud_gain * CLOUDINESS.powi(2)
    }

    /// Finds writing that fills much of the scan.
    fn too_much_contrast(&self) -> f64 {
        let ratio = mean(self.values.iter().map(|value| value * value)) / self.variance_with(TEXTURE);
        normal_tail(variance_score(ratio, self.freedom))
    }

    /// Finds a small word in a large scan, or faint ink on smooth paper.
    fn too_dark_a_spot(&self, texture: f64) -> f64 {
        let score = self.values.iter().copied().fold(0.0, f64::max) / self.variance_with(texture).sqrt();
        // The expected number of peaks of a smooth Gaussian field above that score.
        (self.freedom * (1.0 + score * score) * normal_tail(score)).min(1.0)
    }

    /// A bound on this paper's texture, from the bright half of the histogram, where there is no ink.
    fn texture_on_bright_side(&self) -> f64 {
        let mut values = self.values.clone();
        let [bright, middle] = [0.067, 0.5].map(|share| crate::stats::quantile(&mut values, share));
        let deviation = (middle - bright) / 1.5 * (1.0 + 4.0 / self.freedom.sqrt());
        ((deviation.powi(2) - self.noise).max(0.0) / self.texture_gain).sqrt().min(TEXTURE)
    }
}

/// What a kernel makes of a unit field with this grain, relative to white noise.
fn gain(kernel: &[f64], grain: f64) -> f64 {
    let correlation = |i: usize, j: usize| (-(i.abs_diff(j) as f64 / (2.0 * grain)).powi(2)).exp();
    let taps = || kernel.iter().enumerate();
    let passed: f64 = taps().flat_map(|(i, a)| taps().map(move |(j, b)| a * b * correlation(i, j))).sum();
    passed / kernel.iter().map(|weight| weight * weight).sum::<f64>()
}

/// Finds cells as small as the step, whose neighbours differ by more than the noise can explain.
fn rougher_than_noise(sheet: &Sheet) -> f64 {
    let rows = sheet.darkness.values.chunks(sheet.mask.cols).zip(sheet.mask.values.chunks(sheet.mask.cols));
    let pairs = rows.flat_map(|(values, used)| values.windows(2).zip(used.windows(2)));
    let steps = Vec::from_iter(pairs.filter(|(_, used)| used == &[1.0; 2]).map(|(pair, _)| (pair[1] - pair[0]).powi(2) / 2.0));
    let freedom = (steps.len() as f64 / 1.5).max(1.0);
    let noise = (SPECTRAL_MARGIN * sheet.noise.value).max(sheet.noise.upper_bound());
    normal_tail(variance_score(mean(steps) / (noise + TEXTURE.powi(2)), freedom))
}

/// Finds the same cells by their histogram, which works with a single band too.
fn two_levels(sheet: &Sheet, centred: &Grid) -> f64 {
    let values = Vec::from_iter(centred.within(&sheet.mask));
    let visible = mean(values.iter().map(|value| value * value)) > TEXTURE.powi(2);
    if visible { normal_tail(flatness(&values).1) } else { 1.0 }
}
