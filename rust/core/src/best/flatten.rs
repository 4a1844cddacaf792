//! Removes what changes slowly or row by row: thickness, lamp drift and stripes.
//!
//! Both are measured on bare paper only. The paper is followed outwards from its typical level, so the
//! fit never crosses a sharp edge, and a solid area of ink stays dark however large it is.

use super::Geometry;
use super::levels::split_level;
use crate::grid::{Blur, Grid, flag};
use crate::noise::white_noise;
use crate::stats::{self, robust_variance};

const THICKNESS_SCALE_MM: f64 = 8.0;
/// Paper differs from its local level by less than this share.
const PAPER_TOLERANCE: f64 = 0.17;
/// The noise, as a share of the level, that smoothing aims for before paper is told from ink.
const SORTING_NOISE: f64 = 0.08;
/// Pale ink can make rows differ by the first share of the level, and texture by the second.
const STRONG_STRIPES: f64 = 0.04;
const FAINT_STRIPES: f64 = 0.01;
/// The slow pattern that faint ink and noise leave, in deviations of the smoothed noise.
const FIELD_BY_CHANCE: f64 = 0.8;
/// The search goes on while it finds this share more paper each round.
const PROGRESS: f64 = 1.005;
const MOST_ROUNDS: usize = 16;

pub struct Flat {
    /// The light without its stripes.
    pub steady: Grid,
    /// The light of bare paper at each place, and its typical value.
    pub paper: Grid,
    pub level: f64,
    /// The share of the change in `paper` that is more than faint ink and noise would leave.
    pub certain: f64,
}

pub fn flatten(light: &Grid, mask: &Grid, geometry: &Geometry) -> Flat {
    // Cells as small as the step disturb these fits as noise does, so they count as noise here.
    let noise = white_noise(light, mask).value;
    let per_mm = geometry.pixels_per_mm;
    let wanted = noise.sqrt() / (SORTING_NOISE * light.quantile(mask, 0.75).max(f64::MIN_POSITIVE));
    let sorting = Blur::round(mask, (wanted / 3.5).clamp(0.5 * per_mm, 1.6 * per_mm));
    let left_noise = (noise * sorting.noise_share()).sqrt();
    let mut smoothed = sorting.apply(light);
    let split = split_level(&smoothed.map(|value| -value), mask, left_noise.powi(2));
    // Paper is the brighter class, unless that is only a few thin spots.
    let level =
        stats::median(smoothed.within(mask).filter(|&value| -value <= split)).min(smoothed.quantile(mask, 0.92));
    let tolerance = |paper: f64| (PAPER_TOLERANCE * paper).max(2.5 * left_noise);
    let (mut paper, mut steady) = (light.map(|_| level), light.clone());
    let margin = Blur::round(mask, 1.2 * per_mm);
    let mut bare = mask.clone();
    // Strong stripes would hide their own rows from the search for paper, so a rough estimate comes first.
    let roughly_bare = smoothed.zip(mask, |value, used| used * flag((value - level).abs() <= 2.0 * tolerance(level)));
    smoothed =
        sorting.apply(&light.minus(&stripes(&light.minus(&paper), &roughly_bare, noise, STRONG_STRIPES * level)));
    for round in 0..MOST_ROUNDS {
        let known = bare.sum();
        let near = smoothed.zip(&paper, |value, paper| flag((value - paper).abs() <= tolerance(paper)));
        bare = margin.apply(&near).zip(&near.times(mask), |around, near| near * flag(around > 0.8));
        paper = slow_field(&steady, &bare, level, THICKNESS_SCALE_MM * per_mm);
        steady = light.minus(&stripes(&light.minus(&paper), &bare, noise, FAINT_STRIPES * level));
        smoothed = sorting.apply(&steady);
        if round >= 2 && bare.sum() <= PROGRESS * known {
            break;
        }
    }
    let level = if bare.sum() > 0.0 { paper.mean(&bare) } else { level };
    let (found, by_chance) =
        (paper.variance(mask), (FIELD_BY_CHANCE * left_noise).powi(2) / bare.mean(mask).max(0.005));
    Flat { steady, paper, level, certain: if found > by_chance { 1.0 - by_chance / found } else { 0.0 } }
}

/// The slow change of the bare pixels. A second pass restores the slopes that the first flattens at edges.
fn slow_field(light: &Grid, bare: &Grid, level: f64, sigma: f64) -> Grid {
    let blur = Blur::round(bare, sigma);
    let first = blur.apply(&light.map(|value| value - level)).map(|change| level + change);
    first.plus(&blur.apply(&light.minus(&first)))
}

/// Each row's own offset and slope, as far as rows differ by more than their noise and `least`.
fn stripes(excess: &Grid, bare: &Grid, noise: f64, least: f64) -> Grid {
    let mut stripes = Grid::filled(excess.rows, excess.cols, 0.0);
    if excess.rows < 5 || excess.cols < 8 {
        return stripes;
    }
    // Whatever else varies among the bare pixels disturbs a row's mean as noise does.
    let noise = noise.max(excess.variance(bare));
    let slope = |col: usize| (2 * col + 1) as f64 / excess.cols as f64 - 1.0;
    for shape in [&(|_| 1.0) as &dyn Fn(usize) -> f64, &slope] {
        let fit_row = |row: usize| {
            let terms = (0..excess.cols).map(|col| (bare.at(row, col) * shape(col), col));
            let (sum, weight) = terms.fold((0.0, 1e-9), |(sum, weight), (term, col)| {
                (sum + term * (excess.at(row, col) - stripes.at(row, col)), weight + term * term)
            });
            (sum / weight, weight)
        };
        let fits: Vec<(f64, f64)> = (0..excess.rows).map(fit_row).collect();
        let variance = stripe_variance(&fits, noise) - least * least;
        let sizes = Vec::from_iter(fits.iter().map(|(size, weight)| {
            if variance > 0.0 { size * variance / (variance + (noise + variance) / weight) } else { 0.0 }
        }));
        stripes = Grid::from_fn(excess.rows, excess.cols, |row, col| stripes.at(row, col) + sizes[row] * shape(col));
    }
    stripes
}

/// The variance of the rows' sizes beyond their noise. Second differences leave out lines of text.
fn stripe_variance(fits: &[(f64, f64)], noise: f64) -> f64 {
    let triples = || fits.windows(3).filter(|rows| rows.iter().all(|(_, weight)| *weight >= 2.0));
    let bends = Vec::from_iter(triples().map(|rows| rows[0].0 - 2.0 * rows[1].0 + rows[2].0));
    let expected = stats::mean(triples().map(|rows| noise * (1.0 / rows[0].1 + 4.0 / rows[1].1 + 1.0 / rows[2].1)));
    let margin = 1.0 + 2.0 / (bends.len() as f64).sqrt();
    ((robust_variance(&bends) - margin * expected) / 6.0).max(0.0)
}
