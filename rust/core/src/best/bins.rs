//! Sums neighbouring bands into a few bins, whose covariance a scan has pixels enough to measure.

use nalgebra::DMatrix;

use crate::spectra::{Sample, Spectra};
use crate::stats::median;

const MOST_BINS: usize = 32;
/// In a bin of this many bands, the light changes enough from end to end to be worth following.
const WIDE_BIN: usize = 10;
const PIXELS_FOR_ROUGHNESS: usize = 2000;
/// A band this many times rougher than its bin's median is faulty, and is weighted down.
const FAULTY_ROUGHNESS: f64 = 1.5;

pub struct Bins {
    /// A column for each spectrum in use.
    pub values: DMatrix<f64>,
    /// Bin `k` sums the bands from `edges[k]` to before `edges[k + 1]`.
    edges: Vec<usize>,
    band_weights: Vec<f64>,
}

impl Bins {
    pub fn new<T: Sample>(spectra: &Spectra<T>) -> Self {
        let (bands, pixels) = (spectra.bands(), spectra.count());
        // Each bin costs about 1 / pixels of the signal to noise, and a coarser spectrum costs some too.
        let affordable = (((pixels as f64).sqrt() / 1.8) as usize).clamp(1, MOST_BINS);
        // Bands that are few are wide, and each is worth keeping apart.
        let count = if bands <= MOST_BINS && 12 * bands <= pixels { bands } else { affordable.min(bands) };
        let edges: Vec<usize> = (0..=count).map(|bin| bin * bands / count).collect();
        let roughness = roughness(spectra);
        let mut band_weights = Vec::with_capacity(bands);
        for bin in edges.windows(2).map(|edge| &roughness[edge[0]..edge[1]]) {
            let limit = FAULTY_ROUGHNESS * median(bin.iter().copied());
            let weight = |&rough: &f64| if rough > limit && limit > 0.0 { (limit / rough).powi(2) } else { 1.0 };
            band_weights.extend(bin.iter().map(weight));
        }
        let mut values = DMatrix::zeros(count, pixels);
        for (pixel, column) in values.as_mut_slice().chunks_mut(count).enumerate() {
            let spectrum = spectra.get(pixel);
            for (sum, edge) in column.iter_mut().zip(edges.windows(2)) {
                let terms = spectrum[edge[0]..edge[1]].iter().zip(&band_weights[edge[0]..]);
                *sum = terms.map(|(&value, weight)| value.into() * weight).sum();
            }
        }
        Self { values, edges, band_weights }
    }

    /// What each bin gains when every band rises by 1.
    pub fn flat_response(&self) -> Vec<f64> {
        self.edges.windows(2).map(|edge| self.band_weights[edge[0]..edge[1]].iter().sum()).collect()
    }

    /// The weight of each band, given that of each bin.
    pub fn weights_of_bands(&self, bin_weights: &[f64]) -> Vec<f64> {
        let bins = self.edges.windows(2).zip(bin_weights);
        bins.flat_map(|(edge, bin)| self.band_weights[edge[0]..edge[1]].iter().map(move |band| band * bin)).collect()
    }

    /// As `weights_of_bands`, but sloping from the middle of each bin to the next. `None` if the bins are narrow.
    pub fn sloping_weights(&self, bin_weights: &[f64]) -> Option<Vec<f64>> {
        let (bands, last) = (self.band_weights.len(), bin_weights.len() - 1);
        let weight = |(band, own): (usize, &f64)| {
            let place = ((band as f64 + 0.5) * (last + 1) as f64 / bands as f64 - 0.5).clamp(0.0, last as f64);
            let (below, above) = (bin_weights[place as usize], bin_weights[last.min(place as usize + 1)]);
            own * (below + place.fract() * (above - below))
        };
        (bands >= WIDE_BIN * (last + 1)).then(|| self.band_weights.iter().enumerate().map(weight).collect())
    }
}

/// How much each band differs between successive pixels, up to a common factor.
fn roughness<T: Sample>(spectra: &Spectra<T>) -> Vec<f64> {
    let mut totals = vec![0.0; spectra.bands()];
    for pixel in (1..spectra.count()).step_by(spectra.count().div_ceil(PIXELS_FOR_ROUGHNESS)) {
        for ((total, &value), &earlier) in totals.iter_mut().zip(spectra.get(pixel)).zip(spectra.get(pixel - 1)) {
            *total += (value.into() - earlier.into()).abs();
        }
    }
    totals
}
