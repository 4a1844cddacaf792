//! From spectra to one picture of the light, with holes and their halo left out.

use nalgebra::DVector;

use super::bins::Bins;
use super::filter::{self, Filter, Neighbours};
use super::{Geometry, Scan};
use crate::grid::{Blur, Grid, flag};
use crate::noise::{Variance, white_noise};
use crate::spectra::Sample;

/// A pixel this many times brighter than the paper is a hole. Ink dims less, so paper is never taken for one.
const HOLE_BRIGHTNESS: f64 = 8.0;
const HALO_BRIGHTNESS: f64 = 1.25;
const HALO_REACH_MM: f64 = 6.0;
/// A hole spoils the weights that find it, so both are found in turn.
const MOST_ROUNDS: usize = 4;

/// Sloping weights may change the picture by this share of its noise's variance.
const MOST_CHANGE: f64 = 0.05;
/// The dark level is averaged over about this many points to each side.
const DRIFT_POINTS: f64 = 6.0;
/// How far along its row a pixel's partner lies.
const BESIDE: usize = 3;

pub struct Light {
    pub picture: Grid,
    /// The pixels that show the sample: measured, not saturated, and clear of holes.
    pub mask: Grid,
    pub band_weights: Vec<f64>,
    /// The variance of a pixel's noise, if the spectra can tell.
    pub spectral_noise: Option<Variance>,
}

pub fn measure<T: Sample>(scan: &Scan<T>, geometry: &Geometry) -> Light {
    let (bins, pixels) = (Bins::new(&scan.spectra), scan.spectra.pixels());
    let mut mask = Grid::filled(scan.rows, scan.cols, 0.0);
    pixels.iter().for_each(|&pixel| mask.values[pixel] = 1.0);
    let mut rounds_left = MOST_ROUNDS;
    loop {
        let Filter { weights, noise, dark_level } = fit_filter(&bins, pixels, &mask);
        let weigh = |weights: &DVector<f64>| {
            let mut grid = mask.map(|_| 0.0);
            pixels.iter().zip(&bins.values.tr_mul(weights)).for_each(|(&pixel, &sum)| grid.values[pixel] = sum);
            grid.times(&mask)
        };
        let (picture, deviation) = lift(weigh(&weights), &mask);
        let clear = without_holes(&picture, &mask, deviation, scan.saturated, geometry);
        rounds_left -= 1;
        if clear == mask || rounds_left == 0 {
            let (picture, band_weights) = with_sloping_weights(scan, &bins, &weights, &picture, &mask)
                .unwrap_or_else(|| (picture, bins.weights_of_bands(weights.as_slice())));
            let steady = dark_level.and_then(|weights| without_dark_drift(&picture, &weigh(&weights), &clear));
            return Light {
                picture: steady.unwrap_or(picture).times(&clear),
                mask: clear,
                band_weights,
                spectral_noise: noise,
            };
        }
        mask = clear;
    }
}

/// Spectra are smooth, so weights without steps gain a little. Where they change the picture much, the steps were real.
fn with_sloping_weights<T: Sample>(
    scan: &Scan<T>,
    bins: &Bins,
    bin_weights: &DVector<f64>,
    stepped: &Grid,
    mask: &Grid,
) -> Option<(Grid, Vec<f64>)> {
    let weights = bins.sloping_weights(bin_weights.as_slice())?;
    let mut picture = mask.map(|_| 0.0);
    for (index, &pixel) in scan.spectra.pixels().iter().enumerate() {
        let terms = scan.spectra.get(index).iter().zip(&weights);
        picture.values[pixel] = terms.map(|(&value, weight)| value.into() * weight).sum();
    }
    let picture = lift(picture.times(mask), mask).0;
    let change = white_noise(&picture.minus(stepped), mask).value;
    (change < MOST_CHANGE * white_noise(stepped, mask).value).then_some((picture, weights))
}

/// A drifting dark level can be measured over many points, and so be removed at little cost in noise.
fn without_dark_drift(picture: &Grid, dark_level: &Grid, mask: &Grid) -> Option<Grid> {
    let along_rows = Blur::new(mask, 0.0, DRIFT_POINTS);
    let drift = along_rows.apply(dark_level).centred(mask);
    let by_chance = along_rows.noise_share() * white_noise(dark_level, mask).value;
    let slope = drift.dot(picture) / drift.dot(&drift);
    let drifts = mask.rows >= 5 && mask.cols as f64 > 3.0 * DRIFT_POINTS && drift.variance(mask) > 3.0 * by_chance;
    // A rise of the dark level can only brighten the picture.
    (drifts && slope > 0.0).then(|| picture.zip(&drift, |light, drift| light - slope * drift))
}

fn fit_filter(bins: &Bins, pixels: &[usize], mask: &Grid) -> Filter {
    let kept: Vec<usize> = (0..pixels.len()).filter(|&index| mask.values[pixels[index]] > 0.0).collect();
    let mut column_of = vec![None; mask.values.len()];
    kept.iter().enumerate().for_each(|(column, &index)| column_of[pixels[index]] = Some(column));
    let beside = |pixel: usize| (pixel % mask.cols + BESIDE < mask.cols).then(|| column_of[pixel + BESIDE])?;
    let by_rows = mask.cols > 2 * BESIDE && mask.sum() >= (2 * mask.cols) as f64;
    let partners = if by_rows { kept.iter().map(|&index| beside(pixels[index])).collect() } else { vec![] };
    let lag = if by_rows || mask.cols <= 2 * BESIDE { mask.cols } else { 1 };
    let pairs = column_of.iter().zip(column_of.iter().skip(lag)).filter_map(|(a, b)| a.zip(*b));
    let pairs = pairs.filter(|&(a, b)| !by_rows || partners[a].and(partners[b]).is_some()).collect();
    filter::fit(bins.values.select_columns(&kept), &Neighbours { pairs, partners }, &bins.flat_response())
}

/// Raise a picture that is clearly negative somewhere, as light cannot be. Also returns its noise's deviation.
fn lift(picture: Grid, mask: &Grid) -> (Grid, f64) {
    let deviation = white_noise(&picture, mask).value.sqrt();
    let darkest = picture.quantile(mask, 0.02);
    (if darkest < -6.0 * deviation { picture.map(|value| value - darkest) } else { picture }, deviation)
}

fn without_holes(picture: &Grid, mask: &Grid, deviation: f64, saturated: &[bool], geometry: &Geometry) -> Grid {
    let paper = picture.quantile(mask, 0.75).max(0.0);
    let (hole, halo) = (HOLE_BRIGHTNESS * paper + 6.0 * deviation, HALO_BRIGHTNESS * paper + 2.0 * deviation);
    // With no light and no noise to compare with, brightness means nothing.
    let mut clear = picture.zip(mask, |value, used| used * flag(value <= hole || hole == 0.0));
    let is_hole = |&pixel: &usize| saturated[pixel] || clear.values[pixel] < mask.values[pixel];
    let mut rim: Vec<usize> = (0..saturated.len()).filter(is_hole).collect();
    for _ in 0..(HALO_REACH_MM * geometry.pixels_per_mm).ceil() as usize {
        for pixel in std::mem::take(&mut rim).into_iter().flat_map(|pixel| mask.neighbours(pixel)) {
            if clear.values[pixel] > 0.0 && picture.values[pixel] > halo {
                clear.values[pixel] = 0.0;
                rim.push(pixel);
            }
        }
    }
    clear
}
