//! From spectra to one picture of the light, with holes and their halo left out.

use super::bins::Bins;
use super::filter::{self, Filter};
use super::{Geometry, Scan};
use crate::grid::{Grid, flag};
use crate::noise::{Variance, white_noise};
use crate::spectra::Sample;

/// A pixel this many times brighter than the paper is a hole. Ink dims less, so paper is never taken for one.
const HOLE_BRIGHTNESS: f64 = 8.0;
const HALO_BRIGHTNESS: f64 = 1.25;
const HALO_REACH_MM: f64 = 6.0;
/// A hole spoils the weights that find it, so both are found in turn.
const MOST_ROUNDS: usize = 4;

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
    let scatter = |value: &dyn Fn(usize) -> f64| {
        let mut grid = Grid::filled(scan.rows, scan.cols, 0.0);
        pixels.iter().enumerate().for_each(|(index, &pixel)| grid.values[pixel] = value(index));
        grid
    };
    let mut mask = scatter(&|_| 1.0);
    for round in 1.. {
        let Filter { weights, noise } = fit_filter(&bins, pixels, &mask);
        let sums = bins.values.tr_mul(&weights);
        let picture = scatter(&|index| sums[index]).times(&mask);
        let (picture, deviation) = lift(picture, &mask);
        let clear = without_holes(&picture, &mask, deviation, scan.saturated, geometry);
        if clear == mask || round == MOST_ROUNDS {
            let band_weights = bins.weights_of_bands(weights.as_slice());
            return Light { picture: picture.times(&clear), mask: clear, band_weights, spectral_noise: noise };
        }
        mask = clear;
    }
    unreachable!("the last round returns")
}

fn fit_filter(bins: &Bins, pixels: &[usize], mask: &Grid) -> Filter {
    let kept: Vec<usize> = (0..pixels.len()).filter(|&index| mask.values[pixels[index]] > 0.0).collect();
    let mut column_of = vec![None; mask.values.len()];
    kept.iter().enumerate().for_each(|(column, &index)| column_of[pixels[index]] = Some(column));
    let row_of = |column: usize| pixels[kept[column]] / mask.cols;
    let starts = (0..kept.len()).filter(|&column| column == 0 || row_of(column) != row_of(column - 1));
    let lines: Vec<usize> = starts.chain([kept.len()]).collect();
    let (lag, lines) = match (mask.cols, lines.len()) {
        (..4, _) => (mask.cols, vec![]),
        (_, ..3) => (1, vec![]),
        _ => (mask.cols, lines),
    };
    let pairs: Vec<_> = column_of.iter().zip(column_of.iter().skip(lag)).filter_map(|(a, b)| a.zip(*b)).collect();
    filter::fit(bins.values.select_columns(&kept), &lines, &pairs, &bins.flat_response())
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
