//! Eight candidate bands, scored together.

use super::lanes::Lanes;
use super::pixels::{Pixels, Tail};
use super::rank::ranked_pairs;

pub const WIDTH: usize = 8;
pub type Row = Lanes<WIDTH>;

/// How many rows ahead memory is asked for, and how many are scored at a time.
const AHEAD: usize = 32;
const RUN: usize = 64;

/// A row that fills one cache line and never straddles two.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Line(pub Row);

pub struct Block {
    /// One row for each pixel. A lane with no band left in it repeats a band, and its score is ignored.
    pub values: Vec<Line>,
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
            values: vec![Line(Row::ZERO); pixels],
            settled: [Row::ZERO; 2],
            low: Row::ZERO,
            high: Row::ZERO,
            scores: Row::ZERO,
        }
    }
}

/// Set the block's percentiles. `scratch` is working space.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2+fma"))]
pub fn find_percentiles(block: &mut Block, pixels: &Pixels, scratch: &mut Vec<Row>) {
    let [low, high] = &pixels.tails;
    block.low = percentile(&block.values, pixels, low, block.low, scratch, |row| row);
    block.high = -percentile(&block.values, pixels, high, -block.high, scratch, |row| -row);
}

#[inline(always)]
fn percentile(
    values: &[Line],
    pixels: &Pixels,
    tail: &Tail,
    last: Row,
    scratch: &mut Vec<Row>,
    signed: impl Fn(Row) -> Row,
) -> Row {
    let members = tail.members.as_slice();
    if scratch.len() < members.len() {
        scratch.resize(members.len(), Row::ZERO);
    }
    for (index, (row, &pixel)) in scratch.iter_mut().zip(members).enumerate() {
        prefetch(values, members, index + AHEAD);
        *row = signed(values[pixel as usize].0 + Row::splat(pixels.sums[pixel as usize]));
    }
    let [below, above] = ranked_pairs(&scratch[..members.len()], tail.rank, tail.range, last + Row::splat(tail.shift));
    Row::from_fn(|lane| below[lane] + (above[lane] - below[lane]) * pixels.fraction)
}

/// Set the block's mean differences, visiting only the pixels that are unsettled or have just changed side.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2+fma"))]
pub fn score(block: &mut Block, pixels: &Pixels) {
    let (low, high) = (block.low, block.high);
    let middle = Row::from_fn(|lane| 0.5 * (low[lane] + high[lane]));
    let (mut sums, mut counts) = ([Row::ZERO; 2], [Row::ZERO; 2]);
    // Only AVX-512 has registers for all lanes at once. A short run of rows stays in the cache for the other four.
    const PART: usize = if multiversion::target::target_cfg_f!(target_feature = "avx512f") { WIDTH } else { 4 };
    let unsettled = pixels.unsettled.as_slice();
    for (start, run) in (0..).step_by(RUN).zip(unsettled.chunks(RUN)) {
        for first in (0..WIDTH).step_by(PART) {
            let part = |row: &Row| Lanes::<PART>::from_fn(|lane| row[first + lane]);
            let values = run.iter().enumerate().map(|(index, &pixel)| {
                prefetch(&block.values, unsettled, start + RUN + (index * PART + first * RUN) / WIDTH);
                part(&block.values[pixel as usize].0) + Lanes::splat(pixels.sums[pixel as usize])
            });
            let found = tally(values, [part(&low), part(&middle), part(&high)]);
            for (total, found) in sums.iter_mut().chain(&mut counts).zip(found) {
                (0..PART).for_each(|lane| total[first + lane] += found[lane]);
            }
        }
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

/// The sums of the clipped values below and above the middle, then their counts.
#[inline(always)]
fn tally<const N: usize>(values: impl Iterator<Item = Lanes<N>>, [low, middle, high]: [Lanes<N>; 3]) -> [Lanes<N>; 4] {
    let mut totals = [Lanes::ZERO; 4];
    for value in values {
        totals[0] += value.where_below(middle, value.max(low));
        totals[1] += middle.where_below(value, value.min(high));
        totals[2] += value.where_below(middle, Lanes::splat(1.0));
        totals[3] += middle.where_below(value, Lanes::splat(1.0));
    }
    totals
}

#[inline(always)]
fn total(values: &[Line], pixels: &[u32]) -> Row {
    let mut sum = Row::ZERO;
    for (index, &pixel) in pixels.iter().enumerate() {
        prefetch(values, pixels, index + AHEAD);
        sum += values[pixel as usize].0;
    }
    sum
}

/// Start loading the row of `pixels[index]`, if there is one. A large cube is otherwise bound by memory's latency.
#[inline(always)]
fn prefetch(values: &[Line], pixels: &[u32], index: usize) {
    let Some(&pixel) = pixels.get(index) else { return };
    let row = values.as_ptr().wrapping_add(pixel as usize);
    // SAFETY: a prefetch is only a hint. It reads nothing and cannot fault, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(row.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) row, options(nostack, readonly, preserves_flags));
    }
}
