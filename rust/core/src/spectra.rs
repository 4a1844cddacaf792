//! A borrowed cube, seen as one spectrum for each pixel in use.

use crate::error::{BadInput, require};

/// Larger values could overflow once squared and summed.
const LARGEST_VALUE: f64 = 1e60;

/// A number type that a cube may hold.
pub trait Sample: Copy + Into<f64> + Send + Sync {}
impl<T: Copy + Into<f64> + Send + Sync> Sample for T {}

/// At least one spectrum of at least one band, all finite.
pub struct Spectra<'a, T> {
    values: &'a [T],
    bands: usize,
    pixels: Vec<usize>,
}

impl<'a, T: Sample> Spectra<'a, T> {
    /// `values` holds one spectrum after another; `used` has a flag for each.
    pub fn new(values: &'a [T], bands: usize, used: &[bool]) -> Result<Self, BadInput> {
        require(bands > 0 && values.len() == used.len() * bands, "The cube and its mask differ in size.")?;
        let pixels: Vec<usize> = (0..used.len()).filter(|&pixel| used[pixel]).collect();
        require(!pixels.is_empty(), "The cube has no measured pixel.")?;
        let spectra = Self { values, bands, pixels };
        let sound = (0..spectra.count()).all(|index| all_in_range(spectra.get(index)));
        require(sound, "The cube holds values that are not finite, or beyond 1e60.")?;
        Ok(spectra)
    }

    pub fn bands(&self) -> usize {
        self.bands
    }

    /// How many spectra are in use.
    pub fn count(&self) -> usize {
        self.pixels.len()
    }

    /// Where each spectrum in use lies in the cube, in rising order.
    pub fn pixels(&self) -> &[usize] {
        &self.pixels
    }

    /// The spectrum in use with this index.
    pub fn get(&self, index: usize) -> &'a [T] {
        &self.values[self.pixels[index] * self.bands..][..self.bands]
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn all_in_range<T: Sample>(spectrum: &[T]) -> bool {
    spectrum.iter().fold(true, |sound, &value| sound & (value.into().abs() <= LARGEST_VALUE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pixels_in_use_must_be_finite() {
        let values = [1.0, 2.0, f64::NAN, 4.0];
        assert_eq!(Spectra::new(&values, 2, &[true, false]).unwrap().get(0), [1.0, 2.0]);
        assert!(Spectra::new(&values, 2, &[true, true]).is_err());
    }

    #[test]
    fn empty_and_misshapen_cubes_are_refused() {
        assert!(Spectra::new(&[1.0], 1, &[false]).is_err());
        assert!(Spectra::new(&[1.0], 2, &[true]).is_err());
        assert!(Spectra::<f64>::new(&[], 0, &[true]).is_err());
    }
}
