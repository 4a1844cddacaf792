//! `hsbox._core`: checks arrays, releases the GIL and maps errors. The numerics are in `hsbox-core`.

mod algorithm1;
mod arrays;
mod best;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("SMOOTHING_WINDOW", hsbox_core::smooth::WINDOW)?;
    module.add_function(wrap_pyfunction!(algorithm1::smooth_spectra, module)?)?;
    module.add_function(wrap_pyfunction!(algorithm1::normalise, module)?)?;
    module.add_function(wrap_pyfunction!(algorithm1::mean_difference, module)?)?;
    module.add_function(wrap_pyfunction!(algorithm1::select_bands, module)?)?;
    module.add_class::<best::Estimate>()?;
    module.add_function(wrap_pyfunction!(best::estimate_best, module)?)?;
    Ok(())
}
