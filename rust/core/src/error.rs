//! The one error type of this crate.

use std::fmt;

/// An input that the numerics cannot work on. The text says why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BadInput(pub String);

impl fmt::Display for BadInput {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for BadInput {}

/// `Ok` if `condition` holds, else an error that states `problem`.
pub fn require(condition: bool, problem: &str) -> Result<(), BadInput> {
    if condition { Ok(()) } else { Err(BadInput(problem.to_owned())) }
}
