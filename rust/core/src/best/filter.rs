//! The weighting of bins that shows ink with the least noise.
//!
//! Grey ink dims the whole spectrum, so the signal lies along the mean. Any blend of bins that is blind
//! to the signal holds only noise, and is used to cancel the noise that it shares with the picture. If
//! such a blend shows shapes, the ink has a colour of its own, and the signal is taken from the shapes.

use std::f64::consts::FRAC_1_SQRT_2;

use nalgebra::{DMatrix, DVector, Matrix2, SymmetricEigen, Vector2};

use crate::noise::Variance;

/// Keeps the covariance invertible when bins are copies of one another.
const RIDGE: f64 = 1e-11;
/// Shared noise is at most this many times the independent noise. More is a signal.
const MOST_SHARED_NOISE: f64 = 200.0;

/// Differences share pixels, so this many are worth one independent pair.
const OVERLAP: f64 = 1.5;

pub struct Filter {
    pub weights: DVector<f64>,
    /// The variance of the weighted sum's noise, if the spectra can tell it from the signal.
    pub noise: Option<Variance>,
    /// Weights that are blind to the sample and see the dark level, if there are any.
    pub dark_level: Option<DVector<f64>>,
}

/// Moments of the bins, each bin in units of its own independent noise.
struct Moments {
    units: DVector<f64>,
    mean: DVector<f64>,
    covariance: DMatrix<f64>,
    /// The covariance between pixels and their neighbours, to which noise adds nothing.
    lagged: DMatrix<f64>,
    pixels: f64,
    pairs: f64,
}

/// Which pixels show the same shapes, and which the same drift.
pub struct Neighbours {
    /// Adjacent pixels, in different rows if there are rows enough.
    pub pairs: Vec<(usize, usize)>,
    /// For each pixel one a little further along its row, if any. Subtracting it removes drift.
    pub partners: Vec<Option<usize>>,
}

/// `values` has a column for each pixel, and `flat` is what a rise of every band does to the bins.
pub fn fit(values: DMatrix<f64>, neighbours: &Neighbours, flat: &[f64]) -> Filter {
    let flat = DVector::from_column_slice(flat);
    let plain = || Filter { weights: DVector::from_element(flat.len(), 1.0), noise: None, dark_level: None };
    if flat.len() == 1 || values.ncols() < 4 * flat.len() {
        return plain();
    }
    Moments::measure(values, neighbours).and_then(|moments| moments.filter(&flat)).unwrap_or_else(plain)
}

impl Moments {
    fn measure(mut values: DMatrix<f64>, Neighbours { pairs, partners }: &Neighbours) -> Option<Self> {
        let (bins, pixels) = (values.nrows(), values.ncols() as f64);
        let mean = values.column_mean();
        values.column_iter_mut().for_each(|mut column| column -= &mean);
        let covariance = products(&values, (0..pixels as usize).map(|pixel| (pixel, pixel))) / pixels;
        // A bin that never varies has no noise to weigh, and no picture either.
        let varies = |bin: usize| covariance[(bin, bin)] > 1e-20 * mean[bin] * mean[bin];
        let spread =
            DVector::from_fn(bins, |bin, _| if varies(bin) { covariance[(bin, bin)].sqrt().recip() } else { 0.0 });
        let rescale = |matrix: &DMatrix<f64>, by: &DVector<f64>| matrix.component_mul(&(by * by.transpose()));
        let mut correlation = rescale(&covariance, &spread);
        correlation.fill_diagonal(1.0 + RIDGE);
        let own_noise = correlation.clone().cholesky()?.inverse().diagonal().map(f64::sqrt);
        let units = spread.component_mul(&own_noise);
        for (pixel, partner) in partners.iter().enumerate().filter_map(|(pixel, partner)| Some((pixel, (*partner)?))) {
            let (mut column, other) = values.columns_range_pair_mut(pixel, partner);
            column.axpy(-FRAC_1_SQRT_2, &other, FRAC_1_SQRT_2);
        }
        let lagged = rescale(&products(&values, pairs.iter().copied()), &units) / pairs.len().max(1) as f64;
        (units.max() > 0.0).then(|| Self {
            mean: mean.component_mul(&units),
            covariance: rescale(&correlation, &own_noise),
            lagged: (&lagged + lagged.transpose()) / 2.0,
            units,
            pixels,
            pairs: pairs.len().max(1) as f64 / OVERLAP,
        })
    }

    fn filter(&self, flat: &DVector<f64>) -> Option<Filter> {
        let flat = flat.component_mul(&self.units).normalize();
        let lit = self.mean.dot(&flat) > 0.0;
        let mut signal = if lit { self.mean.normalize() } else { flat.clone() };
        let (mut cancelling, shows_shapes) = self.cancel(&signal, &flat)?;
        let coloured = shows_shapes || self.cancels_signal(&signal, &cancelling);
        if coloured {
            let strongest = eigen(&self.lagged + 0.02 * &self.covariance)?;
            signal = strongest.eigenvectors.column(strongest.eigenvalues.imax()).into_owned();
            signal *= signal.dot(&flat).signum();
            cancelling = self.cancel(&signal, &flat)?.0;
            if self.cancels_signal(&signal, &cancelling) {
                cancelling.fill(0.0);
            }
        }
        let weights = &signal - cancelling;
        let total = weights.dot(&(&self.covariance * &weights));
        let noise = self.signal_variance(&signal, &flat).map(|(variance, distinctness)| Variance {
            value: (total - variance).max(0.1),
            freedom: self.pixels * distinctness * total.min(1.0),
        });
        let dark_level = (!coloured).then(|| (&flat - &signal * signal.dot(&flat)).component_mul(&self.units));
        Some(Filter { weights: weights.component_mul(&self.units), noise, dark_level })
    }

    /// The blend, blind to `signal`, that best predicts its noise; and whether any blind blend shows shapes.
    fn cancel(&self, signal: &DVector<f64>, flat: &DVector<f64>) -> Option<(DVector<f64>, bool)> {
        let bins = signal.len();
        let blind = self.blind_blends(signal)?;
        let coherence = eigen(blind.transpose() * &self.lagged * &blind)?;
        // The largest eigenvalue of a random symmetric matrix, with a margin.
        let by_chance = ((2.0 * bins as f64).sqrt() + 3.5) / self.pairs.sqrt();
        let noisy = Vec::from_iter((0..bins - 1).filter(|&blend| coherence.eigenvalues[blend] < by_chance));
        let blends = (blind * &coherence.eigenvectors).select_columns(&noisy);
        let shared = &self.covariance * signal;
        let slopes = blends.tr_mul(&shared);
        // Most shared noise is common to all bands, so that one slope is judged apart from the many others.
        let common = blends.tr_mul(flat).try_normalize(1e-9).unwrap_or_else(|| DVector::zeros(noisy.len()));
        let along = &common * common.dot(&slopes);
        let error = (signal.dot(&shared) - slopes.norm_squared()).max(0.0) / self.pixels;
        let others = shrink(&slopes - &along, error * (noisy.len() as f64 - 1.0).max(1.0));
        Some((blends * (shrink(along, error) + others), noisy.len() < bins - 1))
    }

    /// Uncorrelated blends of unit variance that span everything orthogonal to `signal`.
    fn blind_blends(&self, signal: &DVector<f64>) -> Option<DMatrix<f64>> {
        let bins = signal.len();
        let others = (DMatrix::identity(bins, bins) - signal * signal.transpose()).remove_column(signal.iamax());
        let factor = (others.transpose() * &self.covariance * &others).cholesky()?;
        Some(factor.l().solve_lower_triangular(&others.transpose())?.transpose())
    }

    fn cancels_signal(&self, signal: &DVector<f64>, cancelling: &DVector<f64>) -> bool {
        let variance = |blend: &DVector<f64>| blend.dot(&(&self.covariance * blend));
        let by_chance = 4.0 * (variance(signal) * variance(cancelling) / self.pairs).sqrt();
        cancelling.dot(&(&self.lagged * signal)) > by_chance || variance(cancelling) > MOST_SHARED_NOISE
    }

    /// The variance along `signal`, from the covariance between different bins: only the signal and
    /// noise that is common to all bands (a dark level) add to that. Also returns how distinct those
    /// two are, from 0 to 1.
    fn signal_variance(&self, signal: &DVector<f64>, flat: &DVector<f64>) -> Option<(f64, f64)> {
        let (mut normal, mut target) = (Matrix2::zeros(), Vector2::zeros());
        for (i, j) in (0..signal.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let terms = Vector2::new(signal[i] * signal[j], flat[i] * flat[j]);
            normal += terms * terms.transpose();
            target += terms * self.covariance[(i, j)];
        }
        let distinctness = normal.determinant() / (normal.m11 * normal.m22);
        let variance = (normal.try_inverse()? * target).x;
        (signal.len() >= 5 && distinctness > 0.1).then_some((variance, distinctness))
    }
}

/// James-Stein: keep only as much of an estimate as exceeds its expected squared error.
fn shrink(estimate: DVector<f64>, error: f64) -> DVector<f64> {
    let size = estimate.norm_squared();
    estimate * if size > error { 1.0 - error / size } else { 0.0 }
}

/// The sum of the outer products of pairs of columns, a batch at a time to bound the memory.
fn products(values: &DMatrix<f64>, pairs: impl Iterator<Item = (usize, usize)>) -> DMatrix<f64> {
    let (first, second): (Vec<usize>, Vec<usize>) = pairs.unzip();
    let batches = first.chunks(256).zip(second.chunks(256));
    batches.fold(DMatrix::zeros(values.nrows(), values.nrows()), |sum, (first, second)| {
        sum + values.select_columns(first) * values.select_columns(second).transpose()
    })
}

fn eigen(matrix: DMatrix<f64>) -> Option<SymmetricEigen<f64, nalgebra::Dyn>> {
    matrix.iter().all(|value| value.is_finite()).then(|| matrix.try_symmetric_eigen(f64::EPSILON, 10_000))?
}
