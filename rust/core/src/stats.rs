//! Small statistics that the estimators share. Those of an empty sample are 0.

/// The standard deviation of a normal distribution in units of its median absolute deviation.
const SD_PER_MAD: f64 = 1.4826;

/// The values of this rank and the next, counted from 0. Reorders `values`.
pub fn ranked_pair(values: &mut [f64], rank: usize) -> (f64, f64) {
    let (_, &mut value, above) = values.select_nth_unstable_by(rank, f64::total_cmp);
    (value, above.iter().copied().reduce(f64::min).unwrap_or(value))
}

/// The quantile by linear interpolation, as NumPy's default. Reorders `values`.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let position = share * (values.len() - 1) as f64;
    let (below, above) = ranked_pair(values, position as usize);
    below + (above - below) * position.fract()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(&mut Vec::from_iter(values), 0.5)
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}

/// The variance of values that centre on zero, ignoring outliers.
pub fn robust_variance(values: &[f64]) -> f64 {
    let limit = 4.0 * SD_PER_MAD * median(values.iter().map(|value| value.abs()));
    mean(values.iter().filter(|value| value.abs() <= limit).map(|value| value * value))
}

/// An upper bound, tight in the tail, on the chance that a standard normal value exceeds `z`.
pub fn normal_tail(z: f64) -> f64 {
    if z > 0.0 { ((-0.5 * z * z).exp() / (z * std::f64::consts::TAU.sqrt())).min(1.0) } else { 1.0 }
}

/// The normal score of a ratio of two variances with these degrees of freedom (Paulson).
pub fn variance_score(ratio: f64, freedom_above: f64, freedom_below: f64) -> f64 {
    let (above, below, root) = (2.0 / (9.0 * freedom_above), 2.0 / (9.0 * freedom_below), ratio.cbrt());
    ((1.0 - below) * root - (1.0 - above)) / (above + below * root * root).sqrt()
}

/// The kurtosis of values that centre on zero, and the normal score of its shortfall from a normal
/// distribution's (Anscombe and Glynn). Two levels score high.
pub fn flatness(values: &[f64]) -> (f64, f64) {
    let (n, variance) = (values.len() as f64, mean(values.iter().map(|value| value * value)));
    if n < 20.0 || variance == 0.0 {
        return (3.0, 0.0);
    }
    let kurtosis = mean(values.iter().map(|value| (value * value / variance).powi(2)));
    let spread = (24.0 * n * (n - 2.0) * (n - 3.0) / ((n + 1.0).powi(2) * (n + 3.0) * (n + 5.0))).sqrt();
    let skew = 6.0 * (n * n - 5.0 * n + 2.0) / ((n + 7.0) * (n + 9.0))
        * (6.0 * (n + 3.0) * (n + 5.0) / (n * (n - 2.0) * (n - 3.0))).sqrt();
    let shape = 6.0 + 8.0 / skew * (2.0 / skew + (1.0 + 4.0 / (skew * skew)).sqrt());
    let standard = (kurtosis - 3.0 * (n - 1.0) / (n + 1.0)) / spread;
    let ratio = (1.0 - 2.0 / shape) / (1.0 + standard * (2.0 / (shape - 4.0)).sqrt()).max(1e-6);
    (kurtosis, variance_score(ratio, shape, f64::INFINITY))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(quantile(&mut [4.0, 0.0, 2.0], 0.25), 1.0);
        assert_eq!(quantile(&mut [7.0], 0.98), 7.0);
    }

    #[test]
    fn the_robust_variance_ignores_an_outlier() {
        assert_eq!(robust_variance(&[1.0, -1.0, 1.0, -1.0, 500.0]), 1.0);
    }

    #[test]
    fn tail_chances_match_the_tables() {
        assert!((normal_tail(4.0) / 3.167e-5 - 1.0).abs() < 0.07);
        assert!((variance_score(1.358, 100.0, f64::INFINITY) - 2.326).abs() < 0.01);
    }
}
