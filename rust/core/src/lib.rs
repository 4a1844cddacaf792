//! The numerics of hsbox. Nothing here knows of Python.
