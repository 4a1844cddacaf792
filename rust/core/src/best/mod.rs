//! The best picture that a cube supports, and whether there is anything in it.
//!
//! Signal and noise are both estimated from the cube. The stages are: one picture of the light
//! (`light`), made level (`flatten`), judged (`crate::verdict`) and, if it holds writing, cleaned (`restore`).

mod bins;
mod filter;
mod flap;
mod flatten;
mod levels;
mod light;
mod restore;

use crate::error::{BadInput, require};
use crate::grid::{Blur, Grid, flag};
use crate::noise::{Variance, white_noise};
use crate::normalise::normalise;
use crate::spectra::{Sample, Spectra};
use crate::stats::flatness;
use crate::verdict::{self, Finding, Sheet};

/// A finer step than this belongs to an instrument with another spot, and counts as unknown.
const FINEST_STEP_MM: f64 = 0.15;
/// Up to this step the spot blurs the signal enough to part it from the noise.
const FINE_STEP_MM: f64 = 1.3;
/// The least noise that is believed, as a share of the light.
const NOISE_FLOOR: f64 = 1e-6;

pub struct Scan<'a, T> {
    /// The pixels that were measured and did not saturate.
    pub spectra: Spectra<'a, T>,
    pub rows: usize,
    pub cols: usize,
    pub saturated: &'a [bool],
    pub step_mm: Option<f64>,
    /// The spot's standard deviation.
    pub spot_mm: f64,
}

/// The scale of a scan. An unknown step is taken as 1 mm wherever the data cannot say better.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub pixels_per_mm: f64,
    pub step_known: bool,
    /// The spot's standard deviation.
    pub spot_mm: f64,
}

impl Geometry {
    /// Whether a picture's finest detail is sure to be noise.
    pub fn oversampled(&self) -> bool {
        self.step_known && self.pixels_per_mm * FINE_STEP_MM >= 1.0
    }
}

pub struct Estimate {
    /// Ink coverage from 0 to 1. It is flat unless something was found.
    pub image: Vec<f64>,
    /// The level picture before any smoothing, normalised as the paper's.
    pub linear: Vec<f64>,
    pub band_weights: Vec<f64>,
    pub finding: Finding,
    /// An upper bound on the chance of so much contrast in a scan of bare paper.
    pub p_value: f64,
    /// The light through bare paper over the noise of one pixel; 0 with too few pixels.
    pub signal_to_noise: f64,
    /// How many unsaturated pixels were left out as holes or their halo.
    pub hole_pixels: usize,
}

pub fn estimate<T: Sample>(scan: &Scan<T>) -> Result<Estimate, BadInput> {
    let geometry = check(scan)?;
    let light::Light { picture, mask, band_weights, spectral_noise } = light::measure(scan, &geometry);
    let hole_pixels = scan.spectra.count() - mask.sum() as usize;
    let picture = without_glitches(picture, &mask, &geometry);
    let noise = pixel_noise(&picture, &mask, spectral_noise, &geometry);
    let flat = flatten::flatten(&picture, &mask, &geometry);
    let unit = flat.level.max(noise.value.sqrt()).max(1e-100);
    let relative = Variance { value: (noise.value.sqrt() / unit).max(NOISE_FLOOR).powi(2), ..noise };
    // The noise is the same everywhere, which the tests need; the picture needs ink to be.
    let sheet = Sheet {
        darkness: flat.paper.zip(&flat.steady, |paper, light| (paper - light) / unit).times(&mask),
        removed: flat.paper.map(|paper| (flat.level - paper) / unit),
        mask,
        noise: relative,
        geometry,
    };
    let paper = flat.paper.map(|paper| flat.level + flat.certain * (paper - flat.level));
    let darkness =
        paper.zip(&flat.steady, |paper, light| (paper - light) / paper.max(0.3 * unit).max(noise.value.sqrt()));
    let (finding, p_value) = verdict::judge(&sheet);
    let levelled = (finding == Finding::Writing).then(|| flap::level_flap(&darkness, &sheet.mask, &geometry));
    let darkness = levelled.flatten().unwrap_or(darkness);
    let image = match finding {
        Finding::Writing | Finding::Folds => restore::restore(&darkness, &sheet.mask, relative.value, &geometry),
        Finding::TooFewPixels => darkness.zip(&sheet.mask, |darkness, used| used * darkness.clamp(0.0, 1.0)),
        Finding::ThinSpots | Finding::Nothing => darkness.map(|_| 0.0),
    };
    Ok(Estimate {
        image: image.values,
        linear: normalise(&darkness.zip(&sheet.mask, |dark, used| if used > 0.0 { -dark } else { f64::NAN }).values),
        band_weights,
        finding,
        p_value,
        signal_to_noise: flag(finding != Finding::TooFewPixels) * flat.level.max(0.0) / unit / relative.value.sqrt(),
        hole_pixels,
    })
}

fn check<T: Sample>(scan: &Scan<T>) -> Result<Geometry, BadInput> {
    let pixels = scan.rows * scan.cols;
    let fits = scan.saturated.len() == pixels && scan.spectra.pixels().iter().all(|&pixel| pixel < pixels);
    require(fits, "The cube and its masks differ in size.")?;
    let positive = |length: f64| length > 0.0 && length.is_finite();
    require(scan.step_mm.is_none_or(positive) && positive(scan.spot_mm), "The step and spot must be above zero.")?;
    let step_mm = scan.step_mm.filter(|&step| step >= FINEST_STEP_MM);
    // Beyond a few spots apart, points are independent whatever the step.
    let pixels_per_mm = 1.0 / step_mm.unwrap_or(1.0).min(10.0);
    Ok(Geometry { pixels_per_mm, step_known: step_mm.is_some(), spot_mm: scan.spot_mm })
}

/// Replace single dark readings that no sample could give: darker than black, or sharper than the spot.
fn without_glitches(picture: Grid, mask: &Grid, geometry: &Geometry) -> Grid {
    let (paper, deviation) = (picture.quantile(mask, 0.9).max(0.0), white_noise(&picture, mask).value.sqrt());
    let sharpest = paper * if geometry.oversampled() { 0.5 } else { 3.0 } + 6.0 * deviation;
    let sound = Grid::from_fn(mask.rows, mask.cols, |row, col| {
        let pixel = row * mask.cols + col;
        let mut others = mask.neighbours(pixel).filter(|&other| mask.values[other] > 0.0).peekable();
        let apart = |other: usize| picture.values[other] - picture.values[pixel] > sharpest;
        mask.values[pixel] * flag(sharpest == 0.0 || others.peek().is_none() || !others.all(apart))
    });
    if &sound == mask {
        return picture;
    }
    let around = Blur::round(&sound, 0.7).apply(&picture);
    picture.times(&sound).plus(&around.times(&mask.minus(&sound)))
}

/// The noise of one pixel. Where fine detail may be signal, the spectra and the histogram also bound it.
fn pixel_noise(picture: &Grid, mask: &Grid, spectral: Option<Variance>, geometry: &Geometry) -> Variance {
    let spatial = white_noise(picture, mask);
    if geometry.oversampled() {
        return spatial;
    }
    let values = Vec::from_iter(picture.centred(mask).within(mask));
    let (kurtosis, score) = flatness(&values);
    // Two equal levels with variance v lower the fourth cumulant by 2 v².
    let noise_share = (1.0 - ((3.0 - kurtosis) / 2.0).sqrt()).max(0.0);
    let from_histogram = Variance { value: noise_share * picture.variance(mask), ..spatial };
    let other = spectral.or((score > 2.5).then_some(from_histogram));
    other.filter(|other| other.value < spatial.value).unwrap_or(spatial)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;

    const SIDE: usize = 24;

    fn estimate_of(ink: impl Fn(f64, f64) -> bool) -> Estimate {
        let (all, mut random) = (Grid::filled(SIDE, SIDE, 1.0), Random::new(5));
        let seen =
            Blur::round(&all, 0.7).apply(&Grid::from_fn(SIDE, SIDE, |row, col| flag(ink(row as f64, col as f64))));
        let light = seen.values.iter().flat_map(|ink| [2.0, 8.0, 5.0].map(|lamp| lamp * (1.0 - 0.8 * ink)));
        let values = Vec::from_iter(light.map(|light| light + random.normal()));
        let spectra = Spectra::new(&values, 3, &[true; SIDE * SIDE]).unwrap();
        let saturated = &[false; SIDE * SIDE];
        estimate(&Scan { spectra, rows: SIDE, cols: SIDE, saturated, step_mm: Some(1.0), spot_mm: 0.7 }).unwrap()
    }

    #[test]
    fn a_ring_is_writing_and_the_dim_band_weighs_least() {
        let found = estimate_of(|row, col| ((row - 12.0).hypot(col - 12.0) - 7.0).abs() < 1.5);
        assert_eq!(found.finding, Finding::Writing);
        assert!(found.image[12 * SIDE + 5] > 0.9 && found.image[12 * SIDE + 12] < 0.1);
        assert!(found.band_weights[1].min(found.band_weights[2]) > 1.5 * found.band_weights[0]);
    }

    #[test]
    fn a_line_from_edge_to_edge_is_a_fold() {
        assert_eq!(estimate_of(|row, col| (col - 0.3 * row - 8.0).abs() < 2.0).finding, Finding::Folds);
    }

    #[test]
    fn bare_paper_gives_a_flat_picture() {
        let found = estimate_of(|_, _| false);
        assert_eq!((found.finding, found.image), (Finding::Nothing, vec![0.0; SIDE * SIDE]));
    }
}
