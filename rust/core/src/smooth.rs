//! The paper's smoothing of a spectrum: Savitzky-Golay (11, 3), then a moving average (11).

use rayon::prelude::*;

use crate::error::{BadInput, require};
use crate::spectra::Sample;

/// Spectra with fewer bands than this are left as they are.
pub const WINDOW: usize = 11;
const HALF: usize = WINDOW / 2;
/// The fewest values that repay the waking of another thread.
const VALUES_PER_TASK: usize = 1 << 18;

/// `CUBIC_FIT[i]` turns a window into its least-squares cubic's value at position `i`.
const CUBIC_FIT: [[f64; WINDOW]; WINDOW] = {
    // The sum of the projections onto the discrete orthogonal polynomials of degree 0 to 3.
    const fn polynomials(position: usize) -> [f64; 3] {
        let x = position as f64 - HALF as f64;
        [x, x * x - 10.0, (5.0 * x * x - 89.0) * x / 6.0]
    }
    let mut fit = [[0.0; WINDOW]; WINDOW];
    let mut cell = 0;
    while cell < WINDOW * WINDOW {
        let (a, b) = (polynomials(cell / WINDOW), polynomials(cell % WINDOW));
        fit[cell / WINDOW][cell % WINDOW] =
            1.0 / 11.0 + a[0] * b[0] / 110.0 + a[1] * b[1] / 858.0 + a[2] * b[2] / 4290.0;
        cell += 1;
    }
    fit
};

/// Working space for smoothing spectra of one length.
pub struct Smoother {
    raw: Vec<f64>,
    /// The Savitzky-Golay result, with room for its reflection at both ends.
    fitted: Vec<f64>,
}

impl Smoother {
    pub fn new(bands: usize) -> Self {
        Self { raw: vec![0.0; bands], fitted: vec![0.0; bands + 2 * HALF] }
    }

    /// Edges are as SciPy's: `interp` for the first filter, `reflect` for the second.
    pub fn smooth<T: Sample>(&mut self, spectrum: &[T], out: &mut [f64]) {
        if spectrum.len() < WINDOW {
            widen(spectrum, out);
        } else {
            filter(spectrum, &mut self.raw, &mut self.fitted, out);
        }
    }
}

/// Copy a spectrum into `f64`.
#[inline(always)]
pub fn widen<T: Sample>(spectrum: &[T], out: &mut [f64]) {
    for (wide, &value) in out.iter_mut().zip(spectrum) {
        *wide = value.into();
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn filter<T: Sample>(spectrum: &[T], raw: &mut [f64], fitted: &mut [f64], out: &mut [f64]) {
    let bands = raw.len();
    widen(spectrum, raw);
    let (first, last) = (&raw[..WINDOW], &raw[bands - WINDOW..]);
    let (mut head, mut tail) = ([0.0; HALF], [0.0; HALF]);
    for (tap, weights) in CUBIC_FIT.iter().enumerate() {
        for edge in 0..HALF {
            head[edge] += weights[edge] * first[tap];
            tail[edge] += weights[edge] * last[WINDOW - 1 - tap];
        }
    }
    for edge in 0..HALF {
        (fitted[HALF + edge], fitted[HALF - 1 - edge]) = (head[edge], head[edge]);
        (fitted[HALF + bands - 1 - edge], fitted[HALF + bands + edge]) = (tail[edge], tail[edge]);
    }
    let c = CUBIC_FIT[HALF];
    for (value, w) in fitted[2 * HALF..bands].iter_mut().zip(raw.windows(WINDOW)) {
        *value = (c[0] * (w[0] + w[10]) + c[1] * (w[1] + w[9]))
            + (c[2] * (w[2] + w[8]) + c[3] * (w[3] + w[7]))
            + (c[4] * (w[4] + w[6]) + c[5] * w[5]);
    }
    for (value, w) in out.iter_mut().zip(fitted.windows(WINDOW)) {
        let sum = ((w[0] + w[1]) + (w[2] + w[3])) + ((w[4] + w[5]) + (w[6] + w[7])) + ((w[8] + w[9]) + w[10]);
        *value = sum * (1.0 / WINDOW as f64);
    }
}

/// Smooth every spectrum of a cube into `out`. A NaN spreads to its neighbouring bands only.
pub fn smooth_cube<T: Sample>(values: &[T], bands: usize, out: &mut [f64]) -> Result<(), BadInput> {
    require(bands > 0 && values.len().is_multiple_of(bands), "The cube does not hold whole spectra.")?;
    require(out.len() == values.len(), "The cube and its result differ in size.")?;
    let smooth_part = |(part, out): (&[T], &mut [f64])| {
        let mut smoother = Smoother::new(bands);
        for (spectrum, out) in part.chunks(bands).zip(out.chunks_mut(bands)) {
            smoother.smooth(spectrum, out);
        }
    };
    let part = VALUES_PER_TASK.next_multiple_of(bands);
    if values.len() < 2 * part {
        smooth_part((values, out));
    } else {
        values.par_chunks(part).zip(out.par_chunks_mut(part)).for_each(smooth_part);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_reproduces_a_cubic_everywhere_in_the_window() {
        let cubic = |i: usize| 2.0 - i as f64 + 0.3 * (i as f64).powi(3);
        for (position, weights) in CUBIC_FIT.iter().enumerate() {
            let fitted: f64 = weights.iter().enumerate().map(|(i, weight)| weight * cubic(i)).sum();
            assert!((fitted - cubic(position)).abs() < 1e-10);
        }
    }

    #[test]
    fn a_ramp_is_kept_inside_and_reflected_at_the_ends() {
        let ramp: Vec<i32> = (0..30).collect();
        let mut out = vec![0.0; 30];
        smooth_cube(&ramp, 30, &mut out).unwrap();
        assert!((out[15] - 15.0).abs() < 1e-12);
        assert!((out[0] - 25.0 / 11.0).abs() < 1e-12);
    }

    #[test]
    fn short_spectra_are_left_alone() {
        let mut out = [0.0; 3];
        smooth_cube(&[5, 1, 9], 3, &mut out).unwrap();
        assert_eq!(out, [5.0, 1.0, 9.0]);
    }
}
