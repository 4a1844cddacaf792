//! Denoises and deblurs in one fit, which leans on the data as far as their noise allows.
//!
//! The picture `x`, between 0 and 1, solves the mean-field equation
//! `logit(x) = trust * K(y - Kx) + prior(x)`, where `K` is the spot and `trust` falls with the noise.
//! The prior knows no letters: only that ink comes in strokes. Clean data overrule it, greys included.

use super::Geometry;
use super::levels::{best_width, fit_levels};
use crate::grid::{Blur, Grid};

const ROUNDS: usize = 20;
const TRUST: f64 = 0.4;
/// Paper's texture and the model's own error, as noise in units of the ink's contrast.
const MODEL_ERROR: f64 = 0.13;
/// The prior's pull towards Gaussian means around a pixel: weight, then widths down and along in mm.
const PRIOR: [(f64, f64, f64); 4] = [(2.85, 0.66, 0.66), (2.4, 2.5, 0.5), (2.4, 0.5, 2.5), (-3.7, 2.0, 2.0)];
/// The pull towards whichever of paper and ink is commoner.
const MAJORITY: f64 = 0.6;
/// Paper and ink sit this far inside the range, where the logit is still gentle.
const HEADROOM: f64 = 0.1;
/// Values within this of either end are drawn as clean paper or solid ink.
const CLEAN: f64 = 0.18;

/// The ink coverage of each pixel, from its darkness and the variance of its noise.
pub fn restore(darkness: &Grid, mask: &Grid, noise: f64, geometry: &Geometry) -> Grid {
    let widest = if geometry.step_known { (2.3 * geometry.pixels_per_mm).max(1.0) } else { f64::INFINITY };
    let width = best_width(darkness, mask, noise, widest);
    let smoothed = Blur::round(mask, width).apply(darkness);
    let per_mm = if geometry.step_known { geometry.pixels_per_mm } else { apparent_scale(width, noise) };
    let spot = Blur::round(mask, geometry.spot_mm * if geometry.step_known { per_mm } else { per_mm.min(1.0) });
    let Some(levels) = fit_levels(darkness, &smoothed, mask, &spot) else {
        return darkness.map(|_| 0.0);
    };
    let rescale = |value: f64| ((value - levels.paper) / levels.contrast + HEADROOM) / (1.0 + 2.0 * HEADROOM);
    // Per square millimetre the data weigh the same at any fine step. A coarse step has less use for the prior.
    let noise_per_mm2 = noise / (levels.contrast * per_mm.max(1.0)).powi(2);
    let prior_share = per_mm.min(1.0).powi(2);
    let problem = Problem {
        seen: darkness.map(rescale),
        spot,
        trust: TRUST / prior_share.max(0.25) / (noise_per_mm2 + MODEL_ERROR.powi(2)),
        prior: PRIOR.map(|(weight, down, along)| (weight * prior_share, Blur::new(mask, down * per_mm, along * per_mm))),
        bias: MAJORITY * (levels.inked - 0.5),
    };
    let ink = problem.solve(smoothed.map(|value| rescale(value).clamp(0.05, 0.95)));
    ink.zip(mask, |ink, used| used * ((ink - CLEAN) / (1.0 - 2.0 * CLEAN)).clamp(0.0, 1.0))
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
    bias: f64,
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
            logits = logits.zip(&velocity, |logit, velocity| logit + velocity);
            ink = logits.map(|logit| 1.0 / (1.0 + (-logit).exp()));
        }
        ink
    }

    fn field(&self, ink: &Grid) -> Grid {
        let misfit = self.spot.apply(&self.seen.minus(&self.spot.apply(ink)));
        self.prior.iter().fold(misfit.map(|misfit| self.trust * misfit + self.bias), |field, (weight, blur)| {
            field.zip(&blur.apply(ink), |field, around| field + weight * (around - 0.5))
        })
    }
}
