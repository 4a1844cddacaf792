//! Checks of the arrays that Python passes in.

use hsbox_core::error::BadInput;
use numpy::ndarray::Dimension;
use numpy::{Element, PyReadonlyArray, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A (rows, columns, bands) array of a type that is read without a copy.
#[derive(FromPyObject)]
pub enum CubeArray<'py> {
    #[pyo3(annotation = "float32 cube")]
    F32(PyReadonlyArray3<'py, f32>),
    #[pyo3(annotation = "float64 cube")]
    F64(PyReadonlyArray3<'py, f64>),
    #[pyo3(annotation = "int32 cube")]
    I32(PyReadonlyArray3<'py, i32>),
}

impl CubeArray<'_> {
    pub fn shape(&self) -> [usize; 3] {
        let shape = match self {
            Self::F32(array) => array.shape(),
            Self::F64(array) => array.shape(),
            Self::I32(array) => array.shape(),
        };
        [shape[0], shape[1], shape[2]]
    }
}

/// Evaluate `$body` with `$values` as the cube's slice, whatever its number type.
macro_rules! with_values {
    ($cube:expr, $values:ident => $body:expr) => {
        match &$cube {
            CubeArray::F32(array) => with_values!(@one array, $values, $body),
            CubeArray::F64(array) => with_values!(@one array, $values, $body),
            CubeArray::I32(array) => with_values!(@one array, $values, $body),
        }
    };
    (@one $array:ident, $values:ident, $body:expr) => {{
        let $values = $crate::arrays::row_major("cube", $array)?;
        $body
    }};
}
pub(crate) use with_values;

/// The array's values, which must lie in C order.
pub fn row_major<'a, T: Element, D: Dimension>(name: &str, array: &'a PyReadonlyArray<T, D>) -> PyResult<&'a [T]> {
    match array.as_slice() {
        Ok(values) if array.is_c_contiguous() => Ok(values),
        _ => Err(PyValueError::new_err(format!("`{name}` must be an aligned, C-contiguous array."))),
    }
}

pub fn value_error(error: BadInput) -> PyErr {
    PyValueError::new_err(error.0)
}
