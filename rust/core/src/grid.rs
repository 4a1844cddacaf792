//! Pictures with missing pixels, and Gaussian smoothing that steps around them.

use crate::stats;

/// A value at every pixel, row by row. As a mask it holds 1 for a pixel in use and 0 for the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub rows: usize,
    pub cols: usize,
    pub values: Vec<f64>,
}

impl Grid {
    pub fn filled(rows: usize, cols: usize, value: f64) -> Self {
        Self { rows, cols, values: vec![value; rows * cols] }
    }

    pub fn from_fn(rows: usize, cols: usize, mut value: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * cols);
        for row in 0..rows {
            values.extend((0..cols).map(|col| value(row, col)));
        }
        Self { rows, cols, values }
    }

    pub fn at(&self, row: usize, col: usize) -> f64 {
        self.values[row * self.cols + col]
    }

    pub fn map(&self, f: impl Fn(f64) -> f64) -> Self {
        Self { values: self.values.iter().map(|&value| f(value)).collect(), ..*self }
    }

    pub fn zip(&self, other: &Self, f: impl Fn(f64, f64) -> f64) -> Self {
        Self { values: self.values.iter().zip(&other.values).map(|(&a, &b)| f(a, b)).collect(), ..*self }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a + b)
    }

    pub fn dot(&self, other: &Self) -> f64 {
        self.values.iter().zip(&other.values).map(|(a, b)| a * b).sum()
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a - b)
    }

    pub fn times(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a * b)
    }

    pub fn sum(&self) -> f64 {
        self.values.iter().sum()
    }

    /// The values of the pixels in `mask`.
    pub fn within<'a>(&'a self, mask: &'a Self) -> impl Iterator<Item = f64> + 'a {
        self.values.iter().zip(&mask.values).filter(|&(_, &used)| used > 0.0).map(|(&value, _)| value)
    }

    pub fn mean(&self, mask: &Self) -> f64 {
        stats::mean(self.within(mask))
    }

    pub fn variance(&self, mask: &Self) -> f64 {
        let mean = self.mean(mask);
        stats::mean(self.within(mask).map(|value| (value - mean).powi(2)))
    }

    pub fn quantile(&self, mask: &Self, share: f64) -> f64 {
        stats::quantile(&mut Vec::from_iter(self.within(mask)), share)
    }

    /// The picture less its mean, and 0 outside `mask`.
    pub fn centred(&self, mask: &Self) -> Self {
        let mean = self.mean(mask);
        self.zip(mask, |value, used| (value - mean) * used)
    }

    /// The pixels that share an edge with this one.
    pub fn neighbours(&self, pixel: usize) -> impl Iterator<Item = usize> + use<> {
        let (row, col, cols) = (pixel / self.cols, pixel % self.cols, self.cols);
        let up_down = [(row > 0).then(|| pixel - cols), (row + 1 < self.rows).then_some(pixel + cols)];
        let left_right = [(col > 0).then(|| pixel - 1), (col + 1 < cols).then_some(pixel + 1)];
        up_down.into_iter().chain(left_right).flatten()
    }

    /// The pixels of this mask that lie at the edge of the `whole` one.
    pub fn rim<'a>(&'a self, whole: &'a Self) -> impl Iterator<Item = usize> + 'a {
        let at_edge = |pixel: usize| whole.neighbours(pixel).filter(|&other| whole.values[other] > 0.0).count() < 4;
        (0..self.values.len()).filter(move |&pixel| self.values[pixel] > 0.0 && at_edge(pixel))
    }

    /// The sums of square blocks. Those at the far edges may be smaller.
    pub fn block_sums(&self, size: usize) -> Self {
        let mut sums = Self::filled(self.rows.div_ceil(size), self.cols.div_ceil(size), 0.0);
        for (pixel, value) in self.values.iter().enumerate() {
            sums.values[pixel / self.cols / size * sums.cols + pixel % self.cols / size] += value;
        }
        sums
    }

    /// Convolve with a symmetric kernel down the columns and another along the rows; beyond the edges is 0.
    pub fn convolve(&self, down: &[f64], along: &[f64]) -> Self {
        let mut out = Self::filled(self.rows, self.cols, 0.0);
        convolve(self, down, along, &mut out.values);
        out
    }
}

/// 1 for true and 0 for false: a mask's value.
pub fn flag(condition: bool) -> f64 {
    f64::from(u8::from(condition))
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn convolve(grid: &Grid, down: &[f64], along: &[f64], out: &mut [f64]) {
    let (cols, reach) = (grid.cols, along.len() / 2);
    let mut line = vec![0.0; cols + 2 * reach];
    for (row, out) in out.chunks_mut(cols).enumerate() {
        let summed = &mut line[reach..reach + cols];
        summed.fill(0.0);
        for (tap, weight) in down.iter().enumerate() {
            if let Some(source) = (row + tap).checked_sub(down.len() / 2).filter(|&source| source < grid.rows) {
                summed.iter_mut().zip(&grid.values[source * cols..]).for_each(|(sum, value)| *sum += weight * value);
            }
        }
        out.iter_mut().zip(&line[reach..]).for_each(|(sum, value)| *sum = along[reach] * value);
        for (tap, weight) in along[..reach].iter().enumerate() {
            let pairs = line[tap..].iter().zip(&line[2 * reach - tap..]);
            out.iter_mut().zip(pairs).for_each(|(sum, (left, right))| *sum += weight * (left + right));
        }
    }
}

/// A Gaussian kernel that sums to 1, for an axis of `length` pixels.
pub fn gaussian(sigma: f64, length: usize) -> Vec<f64> {
    let reach = ((3.0 * sigma + 0.3) as usize).min(length - 1);
    let weight = |tap: usize| (-0.5 * (tap.abs_diff(reach) as f64 / sigma.max(1e-9)).powi(2)).exp();
    let total: f64 = (0..=2 * reach).map(weight).sum();
    (0..=2 * reach).map(|tap| weight(tap) / total).collect()
}

/// The Gaussian mean around each pixel of the pixels in a mask.
pub struct Blur<'a> {
    mask: &'a Grid,
    down: Vec<f64>,
    along: Vec<f64>,
    scale: Grid,
}

impl<'a> Blur<'a> {
    pub fn round(mask: &'a Grid, sigma: f64) -> Self {
        Self::new(mask, sigma, sigma)
    }

    pub fn new(mask: &'a Grid, sigma_down: f64, sigma_along: f64) -> Self {
        let (down, along) = (gaussian(sigma_down, mask.rows), gaussian(sigma_along, mask.cols));
        // Far from any pixel of the mask, the mean fades to 0.
        let scale = mask.convolve(&down, &along).map(|weight| 1.0 / weight.max(0.01));
        Self { mask, down, along, scale }
    }

    pub fn apply(&self, grid: &Grid) -> Grid {
        let mut blurred = grid.times(self.mask).convolve(&self.down, &self.along);
        blurred.values.iter_mut().zip(&self.scale.values).for_each(|(value, scale)| *value *= scale);
        blurred
    }

    /// The mean weight of a pixel in its own result.
    pub fn own_weight(&self) -> f64 {
        self.down[self.down.len() / 2] * self.along[self.along.len() / 2] * self.scale.mean(self.mask)
    }

    /// The share of white noise's variance that is left, away from edges.
    pub fn noise_share(&self) -> f64 {
        [&self.down, &self.along]
            .map(|kernel| kernel.iter().map(|weight| weight * weight).sum::<f64>())
            .iter()
            .product()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blurring_keeps_a_level_at_edges_and_ignores_masked_pixels() {
        let mask = Grid::from_fn(5, 9, |row, col| flag((row, col) != (2, 2)));
        let blurred = Blur::round(&mask, 1.5).apply(&mask.map(|used| if used > 0.0 { 3.0 } else { 1e9 }));
        assert!(blurred.values.iter().all(|value| (value - 3.0).abs() < 1e-12));
    }

    #[test]
    fn convolving_a_point_gives_the_kernels() {
        let point = Grid::from_fn(3, 3, |row, col| flag((row, col) == (1, 0)));
        let spread = point.convolve(&[1.0, 2.0, 1.0], &[3.0, 5.0, 3.0]);
        assert_eq!(spread.values, [5.0, 3.0, 0.0, 10.0, 6.0, 0.0, 5.0, 3.0, 0.0]);
    }

    #[test]
    fn edge_blocks_hold_what_is_left() {
        assert_eq!(Grid::filled(3, 3, 1.0).block_sums(2).values, [4.0, 2.0, 2.0, 1.0]);
    }
}
