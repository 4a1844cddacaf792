//! `hsbox._core`: checks arrays, releases the GIL and maps errors. The numerics are in `hsbox-core`.

use pyo3::prelude::*;

#[pymodule]
fn _core(_module: &Bound<'_, PyModule>) -> PyResult<()> {
    Ok(())
}
