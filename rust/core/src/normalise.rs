//! The paper's robust normalisation of a picture, and its measure of contrast.

use crate::stats::quantile;

/// The share of pixels clipped at each end.
pub const CLIPPED_SHARE: f64 = 0.02;

/// Clip to the 2nd and 98th percentiles, scale to 0-1 and invert, so that ink is 1.
///
/// Values that are not finite take no part and come out as 0, as does a flat picture.
pub fn normalise(light: &[f64]) -> Vec<f64> {
    let mut finite: Vec<f64> = light.iter().copied().filter(|value| value.is_finite()).collect();
    let (low, high) = (quantile(&mut finite, CLIPPED_SHARE), quantile(&mut finite, 1.0 - CLIPPED_SHARE));
    let spread = high - low;
    if !(spread > 0.0 && spread.is_finite()) {
        return vec![0.0; light.len()];
    }
    let ink = |value: f64| if value.is_finite() { 1.0 - (value.clamp(low, high) - low) / spread } else { 0.0 };
    light.iter().copied().map(ink).collect()
}

/// The mean of the values above 0.5 minus the mean of those below; 0 if either side is empty.
pub fn mean_difference(image: &[f64]) -> f64 {
    let side = |keep: fn(f64) -> bool| {
        let kept = image.iter().filter(|&&value| keep(value));
        let (sum, count) = kept.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        (count > 0.0).then_some(sum / count)
    };
    side(|value| value > 0.5).zip(side(|value| value < 0.5)).map_or(0.0, |(above, below)| above - below)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dark_becomes_one_and_outliers_are_clipped() {
        let mut light: Vec<f64> = (0..=100).map(f64::from).collect();
        light[100] = 1e9;
        let image = normalise(&light);
        assert_eq!((image[0], image[2], image[50], image[98], image[100]), (1.0, 1.0, 0.5, 0.0, 0.0));
    }

    #[test]
    fn flat_empty_and_missing_values_give_zero() {
        assert_eq!(normalise(&[3.0, 3.0, f64::NAN]), [0.0; 3]);
        assert_eq!(normalise(&[f64::NAN]), [0.0]);
        assert_eq!(mean_difference(&[0.0, 0.0]), 0.0);
    }

    #[test]
    fn a_value_of_one_half_is_on_neither_side() {
        assert_eq!(mean_difference(&[0.25, 0.5, 1.0]), 0.75);
    }
}
