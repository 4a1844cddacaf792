//! Eight candidate bands, scored together.

use super::lanes::Lanes;
use super::pixels::{Pixels, Tail};
use super::rank::ranked_pairs;

pub const WIDTH: usize = 8;
pub type Row = Lanes<WIDTH>;

pub struct Block {
    /// One row for each pixel. A lane with no band left in it repeats a band, and its score is ignored.
    pub values: Vec<Row>,
    /// The sums of `values` over the pixels that are settled in the lower and upper halves.
    pub settled: [Row; 2],
    /// The 2nd and 98th percentiles of the running sum plus each candidate.
    pub low: Row,
    pub high: Row,
    pub scores: Row,
}

impl Block {
    pub fn new(pixels: usize) -> Self {
        Self {
            values: vec![Row::ZERO; pixels],
            settled: [Row::ZERO; 2],
            low: Row::ZERO,
            high: Row::ZERO,
            scores: Row::ZERO,
        }
    }
}

/// Set the block's percentiles. `scratch` is working space.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn find_percentiles(block: &mut Block, pixels: &Pixels, scratch: &mut Vec<Row>) {
    let [low, high] = &pixels.tails;
    block.low = percentile(low, pixels, scratch, |pixel| block.values[pixel] + Row::splat(pixels.sums[pixel]));
    block.high = -percentile(high, pixels, scratch, |pixel| Row::splat(-pixels.sums[pixel]) - block.values[pixel]);
}

#[inline(always)]
fn percentile(tail: &Tail, pixels: &Pixels, scratch: &mut Vec<Row>, row_of: impl Fn(usize) -> Row) -> Row {
    let members = tail.members.as_slice();
    if scratch.len() < members.len() {
        scratch.resize(members.len(), Row::ZERO);
    }
    for (row, &pixel) in scratch.iter_mut().zip(members) {
        *row = row_of(pixel as usize);
    }
    let [below, above] = ranked_pairs(&scratch[..members.len()], tail.rank, tail.range);
    Row::from_fn(|lane| below[lane] + (above[lane] - below[lane]) * pixels.fraction)
}

/// Set the block's mean differences, visiting only the pixels that are unsettled or have just changed side.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn score(block: &mut Block, pixels: &Pixels) {
    let (low, high) = (block.low, block.high);
    let middle = Row::from_fn(|lane| 0.5 * (low[lane] + high[lane]));
    let (mut sums, mut counts) = ([Row::ZERO; 2], [Row::ZERO; 2]);
    for &pixel in pixels.unsettled.as_slice() {
        let value = (block.values[pixel as usize] + Row::splat(pixels.sums[pixel as usize])).max(low).min(high);
        sums[0] += value.where_below(middle, value);
        counts[0] += value.where_below(middle, Row::splat(1.0));
        sums[1] += middle.where_below(value, value);
        counts[1] += middle.where_below(value, Row::splat(1.0));
    }
    let mut means = [Row::ZERO; 2];
    for (side, (half, clip)) in pixels.halves.iter().zip([low, high]).enumerate() {
        let settled = block.settled[side] + total(&block.values, &half.joined) - total(&block.values, &half.left);
        block.settled[side] = settled;
        means[side] = Row::from_fn(|lane| {
            (sums[side][lane] + settled[lane] + half.sum + half.clipped * clip[lane])
                / (counts[side][lane] + half.inside + half.clipped)
        });
    }
    let scores = Row::from_fn(|lane| (means[1][lane] - means[0][lane]) / (high[lane] - low[lane]));
    block.scores =
        Row::from_fn(|lane| if low[lane] < middle[lane] && middle[lane] < high[lane] { scores[lane] } else { 0.0 });
}

#[inline(always)]
fn total(values: &[Row], pixels: &[u32]) -> Row {
    let mut sum = Row::ZERO;
    for &pixel in pixels {
        sum += values[pixel as usize];
    }
    sum
}
