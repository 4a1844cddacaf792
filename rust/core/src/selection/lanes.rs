//! A few numbers side by side. The compiler turns their loops into AVX2, AVX-512 or NEON instructions.

use std::ops::{Add, AddAssign, Index, IndexMut, Neg, Sub};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(32))]
pub struct Lanes<const N: usize>(pub [f64; N]);

impl<const N: usize> Lanes<N> {
    pub const ZERO: Self = Self([0.0; N]);

    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; N])
    }

    #[inline(always)]
    pub fn from_fn(lane_value: impl Fn(usize) -> f64) -> Self {
        let mut lanes = [0.0; N];
        for (lane, value) in lanes.iter_mut().enumerate() {
            *value = lane_value(lane);
        }
        Self(lanes)
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self::from_fn(|lane| smaller(self[lane], other[lane]))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self::from_fn(|lane| larger(self[lane], other[lane]))
    }

    #[inline(always)]
    pub fn any_below(self, limit: Self) -> bool {
        (0..N).fold(false, |any, lane| any | (self[lane] < limit[lane]))
    }

    /// `value` in the lanes that are below `limit`, and 0 in the rest.
    #[inline(always)]
    pub fn where_below(self, limit: Self, value: Self) -> Self {
        Self::from_fn(|lane| if self[lane] < limit[lane] { value[lane] } else { 0.0 })
    }
}

/// The minimum in one instruction. On x86 `f64::min` takes three, for the sake of NaN.
#[inline(always)]
pub fn smaller(a: f64, b: f64) -> f64 {
    if cfg!(target_arch = "aarch64") {
        a.min(b)
    } else if a < b {
        a
    } else {
        b
    }
}

/// The maximum in one instruction.
#[inline(always)]
pub fn larger(a: f64, b: f64) -> f64 {
    if cfg!(target_arch = "aarch64") {
        a.max(b)
    } else if a > b {
        a
    } else {
        b
    }
}

impl<const N: usize> Index<usize> for Lanes<N> {
    type Output = f64;
    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.0[lane]
    }
}

impl<const N: usize> IndexMut<usize> for Lanes<N> {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f64 {
        &mut self.0[lane]
    }
}

impl<const N: usize> Add for Lanes<N> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::from_fn(|lane| self[lane] + other[lane])
    }
}

impl<const N: usize> Sub for Lanes<N> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::from_fn(|lane| self[lane] - other[lane])
    }
}

impl<const N: usize> Neg for Lanes<N> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self::from_fn(|lane| -self[lane])
    }
}

impl<const N: usize> AddAssign for Lanes<N> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
