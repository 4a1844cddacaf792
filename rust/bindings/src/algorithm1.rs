//! The paper's smoothing, normalisation and band selection.

use hsbox_core::spectra::Spectra;
use hsbox_core::{normalise as robust, selection, smooth};
use numpy::{IntoPyArray, PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{CubeArray, row_major, value_error, with_values};

#[pyfunction]
pub fn smooth_spectra<'py>(py: Python<'py>, cube: CubeArray<'py>) -> PyResult<Bound<'py, PyArray3<f64>>> {
    let shape = cube.shape();
    // NumPy asks for huge pages, which makes a large result much cheaper to write than a `Vec`.
    let smoothed = py.import("numpy")?.call_method1("empty", (shape,))?.cast_into::<PyArray3<f64>>()?;
    let mut writable = smoothed.readwrite();
    let out = writable.as_slice_mut()?;
    with_values!(cube, values => py.detach(|| smooth::smooth_cube(values, shape[2], out))).map_err(value_error)?;
    Ok(smoothed)
}

#[pyfunction]
pub fn normalise<'py>(py: Python<'py>, light: PyReadonlyArray1<f64>) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let light = row_major("light", &light)?;
    Ok(py.detach(|| robust::normalise(light)).into_pyarray(py))
}

#[pyfunction]
pub fn mean_difference(py: Python<'_>, image: PyReadonlyArray1<f64>) -> PyResult<f64> {
    let image = row_major("image", &image)?;
    Ok(py.detach(|| robust::mean_difference(image)))
}

#[pyfunction]
pub fn select_bands(
    py: Python<'_>,
    cube: CubeArray,
    used: PyReadonlyArray2<bool>,
    smooth: bool,
) -> PyResult<(Vec<usize>, Vec<f64>)> {
    let (used, bands) = (row_major("used", &used)?, cube.shape()[2]);
    let selection = with_values!(cube, values => py.detach(|| {
        Spectra::new(values, bands, used).map(|spectra| selection::select_bands(&spectra, smooth))
    }));
    selection.map(|selection| (selection.order, selection.curve)).map_err(value_error)
}
