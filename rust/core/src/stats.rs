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

/// The normal score of a variance that is `ratio` times its expectation (Wilson and Hilferty).
pub fn variance_score(ratio: f64, freedom: f64) -> f64 {
    let spread = 2.0 / (9.0 * freedom);
    (ratio.cbrt() - 1.0 + spread) / spread.sqrt()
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
        assert!((variance_score(1.358, 100.0) - 2.326).abs() < 0.01);
    }
}
