//! Copies spectra into blocks, smoothing them on the way so that no second copy is needed.

use rayon::prelude::*;

use super::ROWS_WORTH_THREADS;
use super::block::{Block, Line, Row, WIDTH};
use super::lanes::{larger, smaller};
use super::pixels::Pixels;
use crate::smooth::{Smoother, widen};
use crate::spectra::{Sample, Spectra};
use crate::stats::ranked_pair;

const PIXELS_PER_TASK: usize = 1024;
const PIXELS_FOR_CENTRE: usize = 127;

pub fn lay_out<T: Sample>(spectra: &Spectra<T>, smooth: bool) -> (Vec<Block>, Pixels) {
    let (count, width) = (spectra.count(), spectra.bands().div_ceil(WIDTH));
    let threads = count * width >= 2 * ROWS_WORTH_THREADS;
    let at_least = if threads { 1 } else { usize::MAX };
    let mut blocks: Vec<Block> = (0..width).into_par_iter().with_min_len(at_least).map(|_| Block::new(count)).collect();
    let centre = centre(Reader::new(spectra, smooth));
    let (mut least, mut most) = (vec![0.0; count], vec![0.0; count]);
    let mut columns: Vec<_> = blocks.iter_mut().map(|block| block.values.chunks_mut(PIXELS_PER_TASK)).collect();
    let spans = least.chunks_mut(PIXELS_PER_TASK).zip(most.chunks_mut(PIXELS_PER_TASK));
    let parts = spans.enumerate().map(|(index, (least, most))| {
        let blocks = columns.iter_mut().filter_map(Iterator::next).collect();
        Part { first: index * PIXELS_PER_TASK, blocks, least, most }
    });
    let fill_part = |part| fill(part, Reader::new(spectra, smooth), &centre);
    Vec::from_iter(parts).into_par_iter().with_min_len(at_least).for_each(fill_part);
    (blocks, Pixels::new(least, most))
}

/// Reads spectra as `f64`, with the last band repeated to fill whole blocks.
struct Reader<'a, T> {
    spectra: &'a Spectra<'a, T>,
    smoother: Option<Smoother>,
    padded: Vec<f64>,
}

impl<'a, T: Sample> Reader<'a, T> {
    fn new(spectra: &'a Spectra<T>, smooth: bool) -> Self {
        let padded = vec![0.0; spectra.bands().next_multiple_of(WIDTH)];
        Self { spectra, smoother: smooth.then(|| Smoother::new(spectra.bands())), padded }
    }

    #[inline(always)]
    fn read(&mut self, index: usize) -> &[f64] {
        let (spectrum, padding) = self.padded.split_at_mut(self.spectra.bands());
        match &mut self.smoother {
            Some(smoother) => smoother.smooth(self.spectra.get(index), spectrum),
            None => widen(self.spectra.get(index), spectrum),
        }
        padding.fill(spectrum[spectrum.len() - 1]);
        &self.padded
    }
}

/// A typical value of each band. Subtracting it changes no score and narrows every pixel's span.
///
/// It is one of the band's own values, so whole numbers stay whole and their ties stay exact.
fn centre<T: Sample>(mut reader: Reader<T>) -> Vec<f64> {
    let count = reader.spectra.count();
    let taken = count.min(PIXELS_FOR_CENTRE);
    let sample: Vec<Vec<f64>> = (0..taken).map(|index| reader.read(index * count / taken).to_vec()).collect();
    let middle = |band: usize| ranked_pair(&mut Vec::from_iter(sample.iter().map(|row| row[band])), taken / 2).0;
    (0..reader.padded.len()).map(middle).collect()
}

/// The rows of every block for a run of pixels, and those pixels' smallest and largest bands.
struct Part<'a> {
    first: usize,
    blocks: Vec<&'a mut [Line]>,
    least: &'a mut [f64],
    most: &'a mut [f64],
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2+fma"))]
fn fill<T: Sample>(mut part: Part<'_>, mut reader: Reader<'_, T>, centre: &[f64]) {
    for pixel in 0..part.least.len() {
        let (mut least, mut most) = (Row::splat(f64::INFINITY), Row::splat(f64::NEG_INFINITY));
        let groups = reader.read(part.first + pixel).as_chunks::<WIDTH>().0.iter().zip(centre.as_chunks::<WIDTH>().0);
        for (rows, (values, centre)) in part.blocks.iter_mut().zip(groups) {
            let row = Row::from_fn(|lane| values[lane] - centre[lane]);
            (least, most) = (least.min(row), most.max(row));
            rows[pixel] = Line(row);
        }
        part.least[pixel] = least.0.into_iter().fold(f64::INFINITY, smaller);
        part.most[pixel] = most.0.into_iter().fold(f64::NEG_INFINITY, larger);
    }
}
