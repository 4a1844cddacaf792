//! The best picture and its verdict.

use hsbox_core::best::{Scan, estimate};
use hsbox_core::spectra::Spectra;
use hsbox_core::verdict::Finding;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{CubeArray, row_major, value_error, with_values};

#[pyclass(frozen, get_all, module = "hsbox._core")]
pub struct Estimate {
    image: Py<PyArray1<f64>>,
    linear: Py<PyArray1<f64>>,
    band_weights: Py<PyArray1<f64>>,
    finding: &'static str,
    p_value: f64,
    signal_to_noise: f64,
    hole_pixels: usize,
}

#[pyfunction]
pub fn estimate_best(
    py: Python<'_>,
    cube: CubeArray,
    used: PyReadonlyArray2<bool>,
    saturated: PyReadonlyArray2<bool>,
    step_mm: Option<f64>,
    spot_mm: f64,
) -> PyResult<Estimate> {
    let (used, saturated) = (row_major("used", &used)?, row_major("saturated", &saturated)?);
    let [rows, cols, bands] = cube.shape();
    let found = with_values!(cube, values => py.detach(|| {
        estimate(&Scan { spectra: Spectra::new(values, bands, used)?, rows, cols, saturated, step_mm, spot_mm })
    }));
    let found = found.map_err(value_error)?;
    Ok(Estimate {
        image: found.image.into_pyarray(py).unbind(),
        linear: found.linear.into_pyarray(py).unbind(),
        band_weights: found.band_weights.into_pyarray(py).unbind(),
        finding: match found.finding {
            Finding::Writing => "writing",
            Finding::Folds | Finding::ThinSpots => "structure",
            Finding::Nothing => "nothing",
            Finding::TooFewPixels => "too_few_points",
        },
        p_value: found.p_value,
        signal_to_noise: found.signal_to_noise,
        hole_pixels: found.hole_pixels,
    })
}
