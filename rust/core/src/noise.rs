//! The noise of a picture, from differences so fine that the spot leaves almost no signal in them.

use crate::grid::Grid;
use crate::stats::robust_variance;

const SECOND_DIFFERENCE: &[f64] = &[1.0, -2.0, 1.0];
const NO_DIFFERENCE: &[f64] = &[1.0];
const FEWEST_DIFFERENCES: usize = 12;

/// A variance, and the degrees of freedom of its estimate.
#[derive(Clone, Copy, Debug)]
pub struct Variance {
    pub value: f64,
    pub freedom: f64,
}

impl Variance {
    /// The sum of two independent estimates (Satterthwaite).
    pub fn plus(self, other: Self) -> Self {
        let value = self.value + other.value;
        Self {
            value,
            freedom: value * value / (self.value.powi(2) / self.freedom + other.value.powi(2) / other.freedom),
        }
    }

    /// The estimate's standard error, as a share of its value.
    pub fn error(self) -> f64 {
        (2.0 / self.freedom).sqrt()
    }
}

/// The variance of white noise. At coarse steps the signal is white too, and is counted with it.
pub fn white_noise(picture: &Grid, mask: &Grid) -> Variance {
    let line = || differences(picture, mask, NO_DIFFERENCE, SECOND_DIFFERENCE);
    let scatter = || {
        let values = Vec::from_iter(picture.centred(mask).within(mask));
        Variance { value: robust_variance(&values), freedom: values.len().max(2) as f64 - 1.0 }
    };
    differences(picture, mask, SECOND_DIFFERENCE, SECOND_DIFFERENCE)
        .or_else(line)
        .or_else(|| between_rows(picture, mask))
        .unwrap_or_else(scatter)
}

/// The variance of whatever is independent from row to row, if there are rows enough.
pub fn between_rows(picture: &Grid, mask: &Grid) -> Option<Variance> {
    differences(picture, mask, SECOND_DIFFERENCE, NO_DIFFERENCE)
}

fn differences(picture: &Grid, mask: &Grid, down: &[f64], along: &[f64]) -> Option<Variance> {
    let taps = (down.len() * along.len()) as f64;
    let whole = mask.convolve(&vec![1.0; down.len()], &vec![1.0; along.len()]).map(|count| count + 0.5 - taps);
    let found = Vec::from_iter(picture.convolve(down, along).within(&whole));
    // A second difference multiplies the variance by 6, and overlapping ones are worth half as many.
    let axes = i32::from(down.len() > 1) + i32::from(along.len() > 1);
    (found.len() >= FEWEST_DIFFERENCES).then(|| Variance {
        value: robust_variance(&found) / 6f64.powi(axes),
        freedom: found.len() as f64 / 1.94f64.powi(axes),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;

    #[test]
    fn finds_the_noise_under_a_slope_in_a_picture_a_row_and_a_column() {
        let mut random = Random::new(3);
        for (rows, cols) in [(50, 50), (1, 2500), (2500, 1)] {
            let picture = Grid::from_fn(rows, cols, |row, col| (row + col) as f64 + 2.0 * random.normal());
            assert!((white_noise(&picture, &Grid::filled(rows, cols, 1.0)).value - 4.0).abs() < 0.6);
        }
    }
}
