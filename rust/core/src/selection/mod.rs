//! Algorithm 1 of Jiang et al. (2022): add, one by one, the band that gives the largest mean difference.
//!
//! The result is the literal algorithm's, in `f64` throughout. It is fast because most pixels are
//! settled for all candidates at once (`pixels`), and the rest are scored eight bands at a time (`block`).

mod block;
mod lanes;
mod layout;
mod pixels;
mod rank;

use rayon::prelude::*;

use crate::spectra::{Sample, Spectra};
use block::{Block, WIDTH};
use pixels::Pixels;

/// The fewest rows of a block, summed over blocks, that repay the waking of other threads.
const ROWS_WORTH_THREADS: usize = 1 << 15;

#[derive(Debug, PartialEq)]
pub struct Selection {
    /// Every band, in order of selection. The first band wins a tie.
    pub order: Vec<usize>,
    /// The mean difference after each step.
    pub curve: Vec<f64>,
}

/// Run Algorithm 1 over all bands, after the paper's smoothing if `smooth` is set.
pub fn select_bands<T: Sample>(spectra: &Spectra<T>, smooth: bool) -> Selection {
    if spectra.count() < 2 {
        return Selection { order: (0..spectra.bands()).collect(), curve: vec![0.0; spectra.bands()] };
    }
    let (blocks, pixels) = layout::lay_out(spectra, smooth);
    let mut search = Search { blocks, pixels, bands: (0..spectra.bands()).collect(), scratch: Vec::new() };
    // Rounding can carry a perfect split just past 1.
    let steps = (0..spectra.bands()).map(|_| search.step());
    let (order, curve) = steps.map(|(band, difference)| (band, difference.clamp(0.0, 1.0))).unzip();
    Selection { order, curve }
}

struct Search {
    blocks: Vec<Block>,
    pixels: Pixels,
    /// The band in each lane that still holds a candidate, counted through the blocks.
    bands: Vec<usize>,
    scratch: Vec<block::Row>,
}

impl Search {
    /// Select one more band; returns it and its score.
    fn step(&mut self) -> (usize, f64) {
        self.score_candidates();
        let score = |slot: usize| self.blocks[slot / WIDTH].scores[slot % WIDTH];
        let better =
            |a: usize, b: usize| score(a) > score(b) || (score(a) == score(b) && self.bands[a] < self.bands[b]);
        let best = (1..self.bands.len()).fold(0, |best, slot| if better(slot, best) { slot } else { best });
        let best_score = score(best);
        (self.take(best), best_score)
    }

    fn score_candidates(&mut self) {
        pixels::find_tails(&mut self.pixels);
        let pixels = &self.pixels;
        if self.worth_threads(pixels.tails.iter().map(|tail| 4 * tail.members.as_slice().len()).sum()) {
            let find = |scratch: &mut _, block| block::find_percentiles(block, pixels, scratch);
            let share = self.blocks.len().div_ceil(2 * rayon::current_num_threads());
            self.blocks.par_iter_mut().with_min_len(share).for_each_init(Vec::new, find);
        } else {
            self.blocks.iter_mut().for_each(|block| block::find_percentiles(block, pixels, &mut self.scratch));
        }
        let levels = self.level_ranges();
        pixels::settle(&mut self.pixels, levels);
        let pixels = &self.pixels;
        if self.worth_threads(pixels.unsettled.as_slice().len()) {
            self.blocks.par_iter_mut().for_each(|block| block::score(block, pixels));
        } else {
            self.blocks.iter_mut().for_each(|block| block::score(block, pixels));
        }
    }

    fn worth_threads(&self, rows: usize) -> bool {
        rows * self.blocks.len() >= ROWS_WORTH_THREADS
    }

    /// The ranges, over all candidates, of the low percentile, the middle and the high percentile.
    fn level_ranges(&self) -> [(f64, f64); 3] {
        let mut ranges = [(f64::INFINITY, f64::NEG_INFINITY); 3];
        for slot in 0..self.bands.len() {
            let block = &self.blocks[slot / WIDTH];
            let (low, high) = (block.low[slot % WIDTH], block.high[slot % WIDTH]);
            for (range, level) in ranges.iter_mut().zip([low, 0.5 * (low + high), high]) {
                *range = (lanes::smaller(range.0, level), lanes::larger(range.1, level));
            }
        }
        ranges
    }

    /// Add a candidate to the running sum, and move the last candidate into its lane.
    fn take(&mut self, slot: usize) -> usize {
        let last = self.bands.len() - 1;
        let (lane, last_lane) = (slot % WIDTH, last % WIDTH);
        let (taken, final_block) = (&self.blocks[slot / WIDTH], &self.blocks[last / WIDTH]);
        for (tail, level) in self.pixels.tails.iter_mut().zip([taken.low[lane], -taken.high[lane]]) {
            (tail.shift, tail.level) = (level - tail.level, level);
        }
        let moved = (final_block.low[last_lane], final_block.high[last_lane]);
        let taken = &mut self.blocks[slot / WIDTH];
        (taken.low[lane], taken.high[lane]) = moved;
        for side in 0..2 {
            self.pixels.halves[side].sum += self.blocks[slot / WIDTH].settled[side][lane];
            self.blocks[slot / WIDTH].settled[side][lane] = self.blocks[last / WIDTH].settled[side][last_lane];
        }
        let (earlier, final_block) = self.blocks.split_at_mut(last / WIDTH);
        let (sums, final_rows) = (self.pixels.sums.iter_mut(), &mut final_block[0].values);
        if let Some(block) = earlier.get_mut(slot / WIDTH) {
            for ((sum, row), final_row) in sums.zip(&mut block.values).zip(final_rows) {
                *sum += std::mem::replace(&mut row.0[lane], final_row.0[last_lane]);
            }
        } else {
            for (sum, row) in sums.zip(final_rows) {
                *sum += row.0[lane];
                row.0[lane] = row.0[last_lane];
            }
        }
        self.blocks.truncate(last.div_ceil(WIDTH));
        self.bands.swap_remove(slot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::normalise::{mean_difference, normalise};
    use crate::testing::Random;

    fn literal(values: &[f64], bands: usize) -> Selection {
        let mut selection = Selection { order: vec![], curve: vec![] };
        for _ in 0..bands {
            let score = |band: usize| {
                let sum = |spectrum: &[f64]| selection.order.iter().map(|&b| spectrum[b]).sum::<f64>() + spectrum[band];
                mean_difference(&normalise(&Vec::from_iter(values.chunks(bands).map(sum))))
            };
            let scores = (0..bands).filter(|band| !selection.order.contains(band)).map(|band| (band, score(band)));
            let (band, best) = scores.reduce(|best, next| if next.1 > best.1 { next } else { best }).unwrap();
            selection.order.push(band);
            selection.curve.push(best);
        }
        selection
    }

    fn fast(values: &[f64], bands: usize) -> Selection {
        select_bands(&Spectra::new(values, bands, &vec![true; values.len() / bands]).unwrap(), false)
    }

    #[test]
    fn agrees_with_the_literal_algorithm_with_and_without_threads() {
        let mut random = Random::new(2);
        for (pixels, bands, contrast) in [(7, 3, 0.0), (60, 17, 1.0), (500, 24, 30.0), (12_000, 17, 0.5)] {
            let value = |index: usize| contrast * f64::from((index / bands).is_multiple_of(3)) + random.normal();
            let values: Vec<f64> = (0..pixels * bands).map(value).collect();
            let (found, wanted) = (fast(&values, bands), literal(&values, bands));
            assert_eq!(found.order, wanted.order);
            assert!(found.curve.iter().zip(&wanted.curve).all(|(a, b)| (a - b).abs() < 1e-11));
        }
    }

    #[test]
    fn flat_and_single_pixel_cubes_keep_the_bands_in_order() {
        for pixels in [1, 2, 300] {
            assert_eq!(
                fast(&vec![-4.0; pixels * 10], 10),
                Selection { order: (0..10).collect(), curve: vec![0.0; 10] }
            );
        }
    }
}
