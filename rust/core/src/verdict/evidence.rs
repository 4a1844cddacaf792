//! Tests of the hypothesis that a picture shows only noise and the texture of paper.
//!
//! Under it the picture is Gaussian: white noise, streaks along the rows, a fine texture of about
//! `TEXTURE`, and a faint cloudiness. The tests' chances are combined by Bonferroni's rule.

use super::Sheet;
use crate::grid::{Grid, gaussian};
use crate::noise::{Variance, between_rows};
use crate::stats::{flatness, mean, normal_tail, variance_score};

/// Paper's texture as a share of the light, how sure that is in degrees of freedom, and the width of its grain.
const TEXTURE: f64 = 0.065;
const TEXTURE_FREEDOM: f64 = 25.0;
/// The texture that the roughest paper is taken to have.
const ROUGHEST: f64 = 0.11;
const GRAIN_MM: f64 = 0.9;
/// The grain in pixels when the step is unknown, and so may be fine.
const UNKNOWN_GRAIN: f64 = 2.0;
/// In a smaller scan drift has no time to leave streaks, and the bars of letters would pass for them.
const PIXELS_FOR_STREAKS: f64 = 400.0;
/// What is left of slow changes after flattening.
const CLOUDINESS: f64 = 0.02;
const WIDTHS_MM: [f64; 4] = [0.5, 1.0, 2.0, 4.0];
const STROKE_MM: f64 = 0.8;
/// In this much noise even black cells add too little variance to show, so any that seems to is chance.
const CELLS_LOST_IN: f64 = 0.55;
/// The noise that the spectra give can be this much too low, as they assume how bands share it.
const SPECTRAL_MARGIN: f64 = 1.08;

/// An upper bound on the chance that bare paper shows as much contrast as this.
pub fn p_value(sheet: &Sheet) -> f64 {
    let centred = sheet.darkness.centred(&sheet.mask);
    let views = WIDTHS_MM.map(|width| View::new(sheet, &centred, width));
    let texture = views[1].texture_on_bright_side();
    let mut chances = Vec::from_iter(views[..3].iter().map(View::too_much_contrast));
    chances.extend(views[1..].iter().map(|view| view.too_dark_a_spot(texture)));
    chances.push(views[1].darker_than_bright());
    if !sheet.geometry.oversampled() && sheet.noise.value < CELLS_LOST_IN.powi(2) {
        chances.extend(fine_cells(sheet, &centred));
    }
    (chances.iter().copied().fold(1.0, f64::min) * chances.len() as f64).min(1.0)
}

/// The picture smoothed to one width, scaled so that white noise keeps its variance even at edges.
struct View {
    values: Vec<f64>,
    /// The variance of the noise, and what unit variances of texture and of cloudiness become.
    noise: Variance,
    texture_gain: f64,
    cloud_gain: f64,
    /// How many independent values the view holds of noise, and of texture.
    noise_cells: f64,
    texture_cells: f64,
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
        let lines = mask.values.chunks(mask.cols).filter(|row| row.contains(&1.0)).count().max(1);
        let span = |width: f64, length: usize| (std::f64::consts::TAU.sqrt() * width).clamp(1.0, length as f64);
        let cells = |width: f64| (mask.sum() / (span(width, lines) * span(width, mask.cols))).max(1.0);
        let streaks = between_rows(&standardise(&[1.0], &along), mask)
            .map(|found| Variance { freedom: found.freedom / span(width, mask.cols), ..found })
            .filter(|_| mask.sum() >= PIXELS_FOR_STREAKS)
            .filter(|found| found.value > sheet.noise.value * (1.0 + 2.5 * found.error().hypot(sheet.noise.error())));
        Self {
            values: standardise(&down, &along).within(mask).collect(),
            noise: streaks.unwrap_or(sheet.noise),
            texture_gain: gain(&down, grain) * gain(&along, grain),
            cloud_gain: gain(&down, f64::INFINITY) * gain(&along, f64::INFINITY),
            noise_cells: cells(width),
            texture_cells: cells(width.hypot(grain)),
        }
    }

    /// The variance of bare paper with this texture; it is as uncertain as its parts.
    fn bare(&self, texture: f64, texture_freedom: f64) -> Variance {
        let value = self.texture_gain * texture.powi(2) + self.cloud_gain * CLOUDINESS.powi(2);
        self.noise.plus(Variance { value, freedom: texture_freedom })
    }

    /// The degrees of freedom of the view's own variance, on bare paper with this texture.
    fn freedom(&self, texture: f64) -> f64 {
        let noisy = self.noise.value / self.bare(texture, f64::INFINITY).value;
        1.0 / (noisy / self.noise_cells + (1.0 - noisy) / self.texture_cells)
    }

    /// Finds writing that fills much of the scan.
    fn too_much_contrast(&self) -> f64 {
        let bare = self.bare(TEXTURE, TEXTURE_FREEDOM);
        let ratio = mean(self.values.iter().map(|value| value * value)) / bare.value;
        normal_tail(variance_score(ratio, self.freedom(TEXTURE), bare.freedom))
    }

    /// Finds a small word in a large scan, or faint ink on smooth paper.
    fn too_dark_a_spot(&self, texture: f64) -> f64 {
        let (bare, darkest) = (self.bare(texture, f64::INFINITY), self.values.iter().copied().fold(0.0, f64::max));
        // Student's t as a normal score, then the expected number of a smooth field's peaks above it.
        let score = (bare.freedom * (darkest * darkest / bare.value / bare.freedom).ln_1p()).sqrt();
        (self.noise_cells * (1.0 + 0.2 * score * score) * normal_tail(score)).min(1.0)
    }

    /// Finds faint ink, by the skew of the histogram: texture brightens as often as it darkens.
    fn darker_than_bright(&self) -> f64 {
        let centre = mean(self.values.iter().copied());
        let moment = |power: i32| mean(self.values.iter().map(|value| (value - centre).powi(power)));
        let skew = moment(3) / moment(2).max(self.bare(TEXTURE * 0.7, f64::INFINITY).value).powf(1.5);
        // The skew of a small sample has long tails, which the inverse sine draws in.
        let score = skew / (4.0 / self.texture_cells).sqrt();
        normal_tail(4.0 * (score / 4.0).asinh())
    }

    /// A bound on this paper's texture, from the bright half of the histogram, where there is no ink.
    fn texture_on_bright_side(&self) -> f64 {
        let mut values = self.values.clone();
        let [bright, middle] = [0.067, 0.5].map(|share| crate::stats::quantile(&mut values, share));
        let deviation = (middle - bright) / 1.5 * (1.0 + 4.0 / self.texture_cells.sqrt());
        ((deviation.powi(2) - self.noise.value).max(0.0) / self.texture_gain).sqrt().min(ROUGHEST)
    }
}

fn correlation(pixels_apart: usize, grain: f64) -> f64 {
    (-(pixels_apart as f64 / (2.0 * grain)).powi(2)).exp()
}

/// What a kernel makes of a unit field with this grain, relative to white noise.
fn gain(kernel: &[f64], grain: f64) -> f64 {
    let taps = || kernel.iter().enumerate();
    let passed: f64 =
        taps().flat_map(|(i, a)| taps().map(move |(j, b)| a * b * correlation(i.abs_diff(j), grain))).sum();
    passed / kernel.iter().map(|weight| weight * weight).sum::<f64>()
}

/// Finds cells as small as the step. Each of three signs is weak on a deep stack, so their sum counts too.
fn fine_cells(sheet: &Sheet, centred: &Grid) -> [f64; 3] {
    let (mask, per_mm) = (&sheet.mask, sheet.geometry.pixels_per_mm);
    let values = Vec::from_iter(centred.within(mask));
    let variance = mean(values.iter().map(|value| value * value));
    let grain = correlation(1, GRAIN_MM * per_mm);
    // Neighbours in a row differ by more than noise can explain.
    let steps = Vec::from_iter(pairs(centred, mask, 0, 1).map(|(a, b)| (a - b).powi(2) / 2.0));
    let texture = TEXTURE.powi(2) * if sheet.geometry.step_known { 1.0 - grain } else { 1.0 };
    let freedom = 1.0 / (1.0 / sheet.noise.freedom + 1.0 / (1 + steps.len()) as f64);
    let noise = Variance { value: SPECTRAL_MARGIN * sheet.noise.value, freedom };
    let bare = noise.plus(Variance { value: texture, freedom: TEXTURE_FREEDOM / 4.0 });
    let counted = (1 + steps.len()) as f64 * (bare.value / texture).powi(2);
    let rough = variance_score(mean(steps) / bare.value, counted, bare.freedom);
    // The histogram has two levels, which shows with a single band too.
    let two_levels = if variance > ROUGHEST.powi(2) { flatness(&values).1 } else { 0.0 };
    // The spot spills a little of each cell into the next row.
    let products = Vec::from_iter(pairs(centred, mask, 1, 0).map(|(a, b)| a * b - grain * TEXTURE.powi(2)));
    let spill = (products.len() as f64).sqrt() * mean(products) / variance.max((2.0 * ROUGHEST).powi(2));
    let [a, b, c] = [rough, two_levels, spill].map(|score| score.min(3.0));
    [rough, two_levels, (a + b + c) / 3f64.sqrt()].map(normal_tail)
}

/// The values of all pairs of pixels in the mask that lie this far apart.
fn pairs<'a>(grid: &'a Grid, mask: &'a Grid, down: usize, along: usize) -> impl Iterator<Item = (f64, f64)> + 'a {
    let places = (down..grid.rows).flat_map(move |row| (along..grid.cols).map(move |col| (row, col)));
    let whole = places.filter(move |&(row, col)| mask.at(row, col) * mask.at(row - down, col - along) > 0.0);
    whole.map(move |(row, col)| (grid.at(row, col), grid.at(row - down, col - along)))
}

/// The chance that the pixels in `part` would be this much rougher than the rest, were all bare paper.
pub fn rougher_part(sheet: &Sheet, part: &Grid) -> f64 {
    let view = View::new(sheet, &sheet.darkness, STROKE_MM);
    let [inside, outside] = [true, false].map(|wanted| {
        let values = view.values.iter().zip(part.within(&sheet.mask)).filter(|&(_, inside)| (inside > 0.0) == wanted);
        let squares = Vec::from_iter(values.map(|(value, _)| value * value));
        let freedom = view.freedom(TEXTURE) * squares.len() as f64 / view.values.len() as f64;
        Variance { value: mean(squares), freedom: freedom.max(1.0) }
    });
    // A small outside is a poor witness, so the ordinary bound on bare paper is tried as well.
    let chance = |bare: Variance| normal_tail(variance_score(inside.value / bare.value, inside.freedom, bare.freedom));
    chance(Variance { value: outside.value.max(view.bare(0.0, f64::INFINITY).value), ..outside })
        .min(chance(view.bare(TEXTURE, TEXTURE_FREEDOM)))
}
