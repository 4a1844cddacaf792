//! Which pixels matter in a step of the selection.
//!
//! Whichever band is added, a pixel lands between its running sum plus its smallest band and that sum
//! plus its largest. Most such spans hold none of the three levels that the score turns on (the two
//! percentiles and their middle), so those pixels are settled for all candidates at once.

use super::lanes::Lanes;
use super::rank::ranked_pairs;
use crate::normalise::CLIPPED_SHARE;

/// A list of pixels that is filled without branches.
pub struct List {
    slots: Vec<u32>,
    length: usize,
}

impl List {
    fn new(pixels: usize) -> Self {
        Self { slots: vec![0; pixels], length: 0 }
    }

    pub fn as_slice(&self) -> &[u32] {
        &self.slots[..self.length]
    }

    #[inline(always)]
    fn fill(&mut self, keep: impl Iterator<Item = bool>) {
        let mut length = 0;
        for (pixel, keep) in keep.enumerate() {
            self.slots[length] = pixel as u32;
            length += usize::from(keep);
        }
        self.length = length;
    }
}

/// The pixels that can be the 2nd percentile, or with signs turned the 98th.
pub struct Tail {
    pub members: List,
    /// The percentile lies between the members of this rank and the next, and within `range`.
    pub rank: usize,
    pub range: (f64, f64),
    /// The running sum's own percentile, and how far the last band moved it. The candidates' move likewise.
    pub level: f64,
    pub shift: f64,
}

/// The settled pixels on one side of the middle.
#[derive(Default)]
pub struct Half {
    /// How many are beyond the percentile, and how many inside it.
    pub clipped: f64,
    pub inside: f64,
    /// The total running sum of those inside, and those that have just joined or left them.
    pub sum: f64,
    pub joined: Vec<u32>,
    pub left: Vec<u32>,
}

const UNSETTLED: u8 = 0;
const INSIDE: [u8; 2] = [1, 2];
const CLIPPED: [u8; 2] = [4, 8];

pub struct Pixels {
    /// The sum of the bands selected so far.
    pub sums: Vec<f64>,
    /// Each pixel's smallest and largest band.
    least: Vec<f64>,
    most: Vec<f64>,
    /// A percentile lies `fraction` of the way from the value of `rank` to the next.
    rank: usize,
    pub fraction: f64,
    pub tails: [Tail; 2],
    pub unsettled: List,
    pub halves: [Half; 2],
    states: Vec<u8>,
    earlier_states: Vec<u8>,
    changed: List,
    spans: Vec<Lanes<4>>,
}

impl Pixels {
    /// Needs at least two pixels.
    pub fn new(least: Vec<f64>, most: Vec<f64>) -> Self {
        let count = least.len();
        let position = CLIPPED_SHARE * (count - 1) as f64;
        Self {
            sums: vec![0.0; count],
            least,
            most,
            rank: position as usize,
            fraction: position.fract(),
            tails: [(); 2].map(|()| Tail {
                members: List::new(count),
                rank: 0,
                range: (0.0, 0.0),
                level: 0.0,
                shift: 0.0,
            }),
            unsettled: List::new(count),
            halves: Default::default(),
            states: vec![UNSETTLED; count],
            earlier_states: vec![UNSETTLED; count],
            changed: List::new(count),
            spans: vec![Lanes::ZERO; count],
        }
    }
}

/// Find the pixels that can be a percentile of some candidate.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2+fma"))]
pub fn find_tails(pixels: &mut Pixels) {
    let mut extremes = Lanes::splat(f64::INFINITY);
    for (((span, sum), least), most) in pixels.spans.iter_mut().zip(&pixels.sums).zip(&pixels.least).zip(&pixels.most) {
        *span = Lanes([sum + least, sum + most, -(sum + most), -(sum + least)]);
        extremes = extremes.min(*span);
    }
    let reach = extremes[0].min(extremes[2]);
    let [low, high] = &pixels.tails;
    let guess =
        Lanes([low.range.0 + low.shift, low.range.1 + low.shift, high.range.0 + high.shift, high.range.1 + high.shift]);
    let [at_rank, at_next] = ranked_pairs(&pixels.spans, pixels.rank, (reach, -reach), guess);
    for (side, tail) in pixels.tails.iter_mut().enumerate() {
        let (start, end) = (2 * side, 2 * side + 1);
        let (floor, ceiling) = (at_rank[start], at_next[end]);
        tail.members.fill(pixels.spans.iter().map(|span| (span[start] <= ceiling) & (span[end] >= floor)));
        tail.rank = pixels.rank - pixels.spans.iter().filter(|span| span[end] < floor).count();
        tail.range = (floor, ceiling);
    }
}

/// Settle every pixel whose span avoids the ranges of the candidates' low, middle and high levels.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2+fma"))]
pub fn settle(pixels: &mut Pixels, levels: [(f64, f64); 3]) {
    let [low, middle, high] = levels;
    std::mem::swap(&mut pixels.states, &mut pixels.earlier_states);
    for (((state, sum), least), most) in pixels.states.iter_mut().zip(&pixels.sums).zip(&pixels.least).zip(&pixels.most)
    {
        let (start, end) = (sum + least, sum + most);
        *state = u8::from(end < low.0) * CLIPPED[0]
            + u8::from((start > low.1) & (end < middle.0)) * INSIDE[0]
            + u8::from((start > middle.1) & (end < high.0)) * INSIDE[1]
            + u8::from(start > high.1) * CLIPPED[1];
    }
    let (states, earlier) = (&pixels.states, &pixels.earlier_states);
    pixels.unsettled.fill(states.iter().map(|&state| state == UNSETTLED));
    pixels.changed.fill(states.iter().zip(earlier).map(|(now, before)| now != before));
    for (side, half) in pixels.halves.iter_mut().enumerate() {
        half.joined.clear();
        half.left.clear();
        for &pixel in pixels.changed.as_slice() {
            let (now, before) = (states[pixel as usize], earlier[pixel as usize]);
            half.clipped += f64::from(i8::from(now == CLIPPED[side]) - i8::from(before == CLIPPED[side]));
            if now == INSIDE[side] {
                half.joined.push(pixel);
                half.sum += pixels.sums[pixel as usize];
            } else if before == INSIDE[side] {
                half.left.push(pixel);
                half.sum -= pixels.sums[pixel as usize];
            }
        }
        half.inside += half.joined.len() as f64 - half.left.len() as f64;
    }
}
