//! Where paper and ink lie on a picture's scale of darkness.

use crate::grid::{Blur, Grid, flag};
use crate::stats::mean;

/// The widths, in pixels, from which the smoothing is chosen.
const WIDTHS: [f64; 13] = [0.0, 0.4, 0.5, 0.6, 0.8, 1.0, 1.3, 1.7, 2.2, 2.8, 3.6, 4.8, 6.4];

pub struct Levels {
    pub paper: f64,
    /// How much darker solid ink is.
    pub contrast: f64,
    /// The share of the picture that is inked.
    pub inked: f64,
}

/// The level that parts ink from paper. It is sought from the dark end, so that a little ink is enough.
pub fn split_level(darkness: &Grid, mask: &Grid) -> f64 {
    let darkest = darkness.within(mask).fold(f64::NEG_INFINITY, f64::max);
    let mut split = (darkness.quantile(mask, 0.1) + darkest) / 2.0;
    for _ in 0..3 {
        if split < darkest {
            let side = |dark: bool| mean(darkness.within(mask).filter(|&value| (value > split) == dark));
            split = (side(true) + side(false)) / 2.0;
        }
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
pub fn fit_levels(darkness: &Grid, smoothed: &Grid, mask: &Grid, spot: &Blur) -> Option<Levels> {
    let split = split_level(smoothed, mask);
    let ink = smoothed.map(|value| flag(value > split));
    let seen = spot.apply(&ink);
    let change = seen.centred(mask);
    let contrast = change.times(darkness).sum() / change.times(&change).sum();
    let paper = darkness.mean(mask) - contrast * seen.mean(mask);
    (contrast > 0.0 && contrast.is_finite()).then(|| Levels { paper, contrast, inked: ink.mean(mask) })
}
