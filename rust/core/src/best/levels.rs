//! Where paper and ink lie on a picture's scale of darkness.

use crate::grid::{Blur, Grid, flag};

/// The widths, in pixels, from which the smoothing is chosen.
const WIDTHS: [f64; 13] = [0.0, 0.4, 0.5, 0.6, 0.8, 1.0, 1.3, 1.7, 2.2, 2.8, 3.6, 4.8, 6.4];

const SPLIT_ROUNDS: usize = 12;

pub struct Levels {
    pub paper: f64,
    /// How much darker solid ink is.
    pub contrast: f64,
    /// The mask of the pixels that look inked.
    pub inked: Grid,
}

/// A smoothed picture, the blur that made it, and the variance of the noise left in it.
pub struct Smoothing<'a> {
    pub picture: Grid,
    blur: Blur<'a>,
    noise: f64,
}

impl<'a> Smoothing<'a> {
    pub fn new(darkness: &Grid, mask: &'a Grid, width: f64, noise: f64) -> Self {
        let blur = Blur::round(mask, width);
        Self { picture: blur.apply(darkness), noise: noise * blur.noise_share(), blur }
    }
}

/// The level that parts ink from paper. It is sought from the dark end, so that a little ink is enough.
pub fn split_level(darkness: &Grid, mask: &Grid, noise: f64) -> f64 {
    let values = Vec::from_iter(darkness.within(mask));
    let darkest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut split = (darkness.quantile(mask, 0.1) + darkest) / 2.0;
    for _ in 0..SPLIT_ROUNDS {
        let total = |dark: bool| {
            let side = values.iter().map(|&value| (flag((value > split) == dark), value));
            side.fold((0.0, 0.0), |(count, sum), (counts, value)| (count + counts, sum + counts * value))
        };
        let ((inked, ink_sum), (bare, paper_sum)) = (total(true), total(false));
        if inked == 0.0 || bare == 0.0 {
            break;
        }
        let (ink, paper) = (ink_sum / inked, paper_sum / bare);
        // Where ink is rare, noise would outnumber it at the midpoint.
        let caution = noise * (0.5 * bare / inked).ln().max(0.0) / (ink - paper);
        split = (ink + paper) / 2.0 + caution.min(0.3 * (ink - paper));
    }
    split
}

/// The width of the Gaussian, up to `widest`, whose result is most like the picture without its noise.
///
/// Stein's unbiased estimate of the correlation needs only the noise's variance.
pub fn best_width(darkness: &Grid, mask: &Grid, noise: f64, widest: f64) -> f64 {
    let centred = darkness.centred(mask);
    let likeness = |width: f64| {
        let blur = Blur::round(mask, width);
        let smoothed = blur.apply(&centred);
        let shared = smoothed.times(&centred).mean(mask) - noise * blur.own_weight();
        (shared / smoothed.times(&smoothed).mean(mask).sqrt(), width)
    };
    let widths = WIDTHS.into_iter().filter(|&width| width <= widest);
    widths.map(likeness).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, width)| width)
}

/// Fit the picture as its own dark parts seen through the spot. `None` if it has no two levels.
pub fn fit_levels(darkness: &Grid, mask: &Grid, smoothing: &Smoothing, spot: &Blur) -> Option<Levels> {
    let split = split_level(&smoothing.picture, mask, smoothing.noise);
    let fit = |split: f64| {
        let inked = smoothing.picture.map(|value| flag(value > split));
        let seen = spot.apply(&inked);
        let change = seen.centred(mask);
        let slope = change.dot(darkness) / change.dot(&change).max(f64::MIN_POSITIVE);
        (slope * change.dot(darkness), slope, inked, seen, change)
    };
    // Thin strokes never reach the level of solid ink, so the first split draws them too fat.
    let rise = 0.1 * (split - smoothing.picture.quantile(mask, 0.25)).max(0.0);
    let fits = (0..5).map(|steps| fit(split + rise * f64::from(steps)));
    let (_, by_regression, inked, seen, change) = fits.max_by(|a, b| a.0.total_cmp(&b.0))?;
    // Noise that was taken for ink inflates that; the signal's variance gives a second opinion.
    let signal = (smoothing.picture.variance(mask) - smoothing.noise).max(0.0);
    let by_variance = (signal / smoothing.blur.apply(&change).variance(mask)).sqrt();
    let contrast = by_variance.max(0.5 * by_regression).min(by_regression);
    let paper = darkness.mean(mask) - contrast * seen.mean(mask);
    (contrast > 0.0 && contrast.is_finite()).then_some(Levels { paper, contrast, inked })
}
