//! The numerics of hsbox. Nothing here knows of Python.

pub mod error;
pub mod normalise;
pub mod selection;
pub mod smooth;
pub mod spectra;
mod stats;
#[cfg(test)]
mod testing;
