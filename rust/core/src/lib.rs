//! The numerics of hsbox. Nothing here knows of Python.

pub mod best;
pub mod error;
pub mod grid;
pub mod noise;
pub mod normalise;
pub mod selection;
mod shapes;
pub mod smooth;
pub mod spectra;
mod stats;
#[cfg(test)]
mod testing;
pub mod verdict;
