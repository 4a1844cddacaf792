//! Denoises and deblurs in one fit, which leans on the data as far as their noise allows.
//!
//! The picture `x`, between 0 and 1, solves the mean-field equation
//! `logit(x) = trust * K(y - Kx) + prior(x)`, where `K` is the spot and `trust` falls with the noise.
//! The prior knows no letters: only that ink comes in strokes. Clean data overrule it, greys included.

use super::Geometry;
use super::levels::{Smoothing, best_width, fit_levels};
use crate::grid::{Blur, Grid};

// These were chosen on the scenes in tests/layers/scenes.py.
const ROUNDS: usize = 20;
const TRUST: f64 = 0.5;
/// Paper's texture and the model's own error, as noise in units of the ink's contrast.
const MODEL_ERROR: f64 = 0.15;
/// The prior's pull towards Gaussian means around a pixel: weight, then widths down and along in mm.
const PRIOR: [(f64, f64, f64); 4] = [(2.8, 0.74, 0.74), (2.4, 3.5, 0.58), (2.4, 0.58, 3.5), (-4.1, 2.9, 2.9)];
/// The width over which the share of ink is taken as a guide to each pixel.
const DISTRICT_MM: f64 = 6.0;
/// Values within this of either end are drawn as clean paper or solid ink.
const CLEAN: f64 = 0.22;

/// The ink coverage of each pixel, from its darkness and the variance of its noise.
pub fn restore(darkness: &Grid, mask: &Grid, noise: f64, geometry: &Geometry) -> Grid {
    let widest = if geometry.step_known { (2.3 * geometry.pixels_per_mm).max(1.0) } else { f64::INFINITY };
    let width = best_width(darkness, mask, noise, widest);
    let per_mm = if geometry.step_known { geometry.pixels_per_mm } else { apparent_scale(width, noise) };
    let (fine, coarse) = (per_mm.max(1.0), per_mm.min(1.0));
    // Cells as small as the step have no strokes, and the prior gives way to the data.
    let fewest_strokes = if geometry.oversampled() { 0.7 } else { 0.0 };
    let strokes = ((neighbour_likeness(darkness, mask, noise) - 0.2) / 0.4).max(fewest_strokes).min(1.0);
    // Cells that fill their pixels spill into the next by their own width too.
    let spot = geometry.spot_mm * if geometry.step_known { per_mm } else { coarse };
    let spot = Blur::round(mask, (spot * spot + (1.0 - strokes) / 12.0).sqrt());
    let smoothing = Smoothing::new(darkness, mask, 0.8 * width, noise);
    let Some(levels) = fit_levels(darkness, mask, &smoothing, &spot) else {
        return darkness.map(|_| 0.0);
    };
    // Paper and ink sit a little inside the range, where the logit is still gentle.
    let headroom = 0.2 - 0.1 * coarse;
    let rescale = |value: f64| ((value - levels.paper) / levels.contrast + headroom) / (1.0 + 2.0 * headroom);
    let noise_per_mm2 = noise / (levels.contrast * fine).powi(2);
    let problem = Problem {
        seen: darkness.map(rescale),
        spot,
        trust: TRUST * (2.5 - 1.5 * strokes) / (noise_per_mm2 + MODEL_ERROR.powi(2)),
        prior: PRIOR.map(|(weight, down, along)| (weight * strokes, Blur::new(mask, down * fine, along * fine))),
        bias: Blur::round(mask, DISTRICT_MM * fine).apply(&levels.inked).map(|share| strokes * lean_to_ink(share)),
    };
    let ink = problem.solve(smoothing.picture.map(|value| rescale(value).clamp(0.05, 0.95)));
    // At a coarse step many pixels are truly grey, so less is clipped.
    let clean = CLEAN * coarse.powf(0.6);
    ink.zip(mask, |ink, used| used * ((ink - clean) / (1.0 - 2.0 * clean)).clamp(0.0, 1.0))
}

/// The prior's bias where this share of the district is inked. It falls sharply in empty margins.
fn lean_to_ink(share: f64) -> f64 {
    0.075 * ((share + 0.005) / (1.005 - share)).ln() - 0.6 * (-share / 0.04).exp() - 0.2
}

/// The correlation of the signal, without its noise, between pixels that share an edge.
fn neighbour_likeness(darkness: &Grid, mask: &Grid, noise: f64) -> f64 {
    let centred = darkness.centred(mask);
    let around = |grid: &Grid| grid.convolve(&[1.0], &[1.0, 0.0, 1.0]).plus(&grid.convolve(&[1.0, 0.0, 1.0], &[1.0]));
    let shared = centred.dot(&around(&centred)) / mask.dot(&around(mask)).max(1.0);
    let variance = darkness.variance(mask);
    shared / (variance - noise).max(0.02 * variance)
}

/// The pixels per millimetre at which writing would call for this much smoothing.
fn apparent_scale(width: f64, noise: f64) -> f64 {
    (width / (0.45 + 2.0 * noise.sqrt()).min(1.7)).clamp(0.5, 4.0)
}

struct Problem<'a> {
    seen: Grid,
    spot: Blur<'a>,
    trust: f64,
    prior: [(f64, Blur<'a>); 4],
    bias: Grid,
}

impl Problem<'_> {
    /// Damped iteration on the logits, with the momentum that suits the data term's stiffness.
    fn solve(&self, mut ink: Grid) -> Grid {
        let rate = 1.3 / (2.0 + self.trust / 4.0);
        let momentum = (1.0 - rate.sqrt()) / (1.0 + rate.sqrt());
        let mut logits = ink.map(|ink| (ink / (1.0 - ink)).ln());
        let mut velocity = ink.map(|_| 0.0);
        for _ in 0..ROUNDS {
            velocity = velocity.zip(&self.field(&ink).minus(&logits), |velocity, gap| momentum * velocity + rate * gap);
            logits = logits.plus(&velocity);
            ink = logits.map(|logit| 1.0 / (1.0 + (-logit).exp()));
        }
        ink
    }

    fn field(&self, ink: &Grid) -> Grid {
        let misfit = self.spot.apply(&self.seen.minus(&self.spot.apply(ink)));
        self.prior
            .iter()
            .fold(misfit.zip(&self.bias, |misfit, bias| self.trust * misfit + bias), |field, (weight, blur)| {
                field.zip(&blur.apply(ink), |field, around| field + weight * (around - 0.5))
            })
    }
}
