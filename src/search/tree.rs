//! Boxes around the tiles of the narrow layout, boxes around those, and so on up to one root.
//!
//! A node holds `T::LANES` boxes, one in each lane, so a single pass bounds all its children. The
//! bound goes through the same operations as a distance, and rounding is monotone, so it never
//! exceeds the computed distance to anything inside: no safety margin is needed.
//!
//! Boxes grow as prototypes move, and tiles added later have none and are always searched. The
//! tree counts what that costs, and asks to be rebuilt once a rebuild would have been cheaper.

use fearless_simd::prelude::*;

use crate::Float;
use crate::metric::{Probe, Term};
use crate::simd::{Aligned, Vector, keep_numbers, load, splat};

/// A box that must grow takes this share of its size on top, so that it seldom must again.
const HEADROOM: f64 = 1.0 / 32.0;
/// A rebuild costs about as much as searching this many tiles, for each tile.
const REBUILD_COST: f64 = 2000.0;

#[derive(Clone)]
pub(super) struct Tree<T> {
    width: usize,
    /// From the tiles' boxes up to the root. A node has, for each feature, the lower and then
    /// the upper ends of its boxes.
    levels: Vec<Aligned<T>>,
    boxed_tiles: usize,
    enlargements: usize,
    wasted: f64,
}

/// Scratch memory for [`Tree::within`].
#[derive(Clone, Default)]
pub(super) struct Frontier([Vec<i32>; 2]);

impl<T: Float> Tree<T> {
    pub fn new(tiles: &[T], width: usize) -> Self {
        let boxed_tiles = tiles.len() / (width * T::LANES);
        let of_tiles = tiles.chunks_exact(T::LANES).map(|column| (column, column));
        let mut levels = vec![enclose(of_tiles, width)];
        while let Some(below) = levels.last().filter(|level| level.len() > 2 * width * T::LANES) {
            let of_boxes = below.chunks_exact(2 * T::LANES).map(|ends| ends.split_at(T::LANES));
            levels.push(enclose(of_boxes, width));
        }
        Self { width, levels, boxed_tiles, enlargements: 0, wasted: 0.0 }
    }

    /// Makes sure that the boxes around a tile contain the prototype in one lane of its values.
    #[inline(always)]
    pub fn cover(&mut self, tile: usize, values: &[T], lane: usize) {
        if tile < self.boxed_tiles {
            let boxes = &self.levels[0][tile / T::LANES * 2 * values.len()..][..2 * values.len()];
            for feature in 0..values.len() / T::LANES {
                let (value, lower) =
                    (values[feature * T::LANES + lane], 2 * feature * T::LANES + tile % T::LANES);
                if (value < boxes[lower]) | (value > boxes[lower + T::LANES]) {
                    return self.enlarge(tile, values, lane);
                }
            }
        }
    }

    #[cold]
    fn enlarge(&mut self, tile: usize, values: &[T], lane: usize) {
        self.enlargements += 1;
        for (feature, &value) in values[lane..].iter().step_by(T::LANES).enumerate() {
            let (boxes, lower) = (&self.levels[0], lower_end::<T>(tile, feature, self.width));
            let (low, high) = (boxes[lower], boxes[lower + T::LANES]);
            if (low..=high).contains(&value) {
                continue;
            }
            let headroom = (high - low) * T::of(HEADROOM);
            let end = if value < low { value - headroom } else { value + headroom };
            let mut child = tile;
            for boxes in &mut self.levels {
                let lower = lower_end::<T>(child, feature, self.width);
                boxes[lower] = boxes[lower].min(end);
                boxes[lower + T::LANES] = boxes[lower + T::LANES].max(end);
                child /= T::LANES;
            }
        }
    }

    /// Books some searches among `tiles` tiles, and tells whether a rebuild is due.
    pub fn is_worn_after(&mut self, searches: usize, tiles: usize) -> bool {
        let growth = self.enlargements as f64 * HEADROOM / self.boxed_tiles as f64;
        self.wasted += searches as f64 * ((tiles - self.boxed_tiles) as f64 + 4.0 * growth);
        self.wasted > REBUILD_COST * tiles as f64
    }

    #[inline(always)]
    fn bounds<S: Simd, M: Term>(simd: S, boxes: &[T], node: usize, row: Probe<T>) -> Vector<T, S> {
        let size = 2 * T::LANES * row.len();
        let mut bounds = splat(simd, T::zero());
        let boxes = &boxes[node * size..][..size];
        for (feature, &value) in row.iter().enumerate() {
            let (ends, value) = (&boxes[2 * feature * T::LANES..], splat(simd, value));
            let closest = value.max(load(simd, ends)).min(load(simd, &ends[T::LANES..]));
            bounds = M::add::<T, S>(bounds, value, closest, row.factor(simd, feature));
        }
        bounds
    }

    /// A tile near the row. Any tile would be correct, but a near one prunes more.
    #[inline(always)]
    pub fn home<S: Simd, M: Term>(&self, simd: S, row: Probe<T>) -> usize {
        let mut node = 0;
        for boxes in self.levels.iter().rev() {
            let bounds = Self::bounds::<S, M>(simd, boxes, node, row);
            let nearest = bounds.simd_eq(splat(simd, bounds.reduce_min())).to_bitmask();
            node = node * T::LANES + nearest.trailing_zeros() as usize;
        }
        node
    }

    /// Those of the `tiles` tiles that may hold a prototype whose rdist is at most `limit`.
    ///
    /// The walk is breadth first and appends without branching, since each wrongly predicted
    /// branch costs as much as several boxes.
    #[inline(always)]
    pub fn within<'a, S: Simd, M: Term>(
        &self,
        simd: S,
        row: Probe<T>,
        limit: T,
        tiles: usize,
        frontier: &'a mut Frontier,
    ) -> &'a [i32] {
        // Absent boxes have an infinite bound, and must fail even an infinite limit.
        let limit = splat(simd, limit.min(T::max_value()));
        let [nodes, children] = &mut frontier.0;
        if nodes.len() < tiles + f32::LANES {
            nodes.resize(tiles + f32::LANES, 0);
            children.resize(tiles + f32::LANES, 0);
        }
        let (mut nodes, mut children) = (&mut nodes[..], &mut children[..]);
        nodes[0] = 0;
        let mut count = 1;
        for boxes in self.levels.iter().rev() {
            let mut found = 0;
            for node in nodes[..count].iter().map(|&node| node as usize) {
                let is_near = Self::bounds::<S, M>(simd, boxes, node, row).simd_le(limit);
                found += keep_numbers(
                    simd,
                    node * T::LANES,
                    is_near.to_bitmask(),
                    &mut children[found..],
                );
            }
            (nodes, children, count) = (children, nodes, found);
        }
        for unboxed in self.boxed_tiles..tiles {
            nodes[count] = unboxed as i32;
            count += 1;
        }
        &nodes[..count]
    }
}

#[inline(always)]
fn lower_end<T: Float>(child: usize, feature: usize, width: usize) -> usize {
    (child / T::LANES * width + feature) * 2 * T::LANES + child % T::LANES
}

/// One level of boxes, from the `(lower, upper)` ends of each child's lanes, feature by feature.
fn enclose<'a, T: Float>(
    ends: impl ExactSizeIterator<Item = (&'a [T], &'a [T])>,
    width: usize,
) -> Aligned<T> {
    let nodes = (ends.len() / width).div_ceil(T::LANES);
    let mut boxes = Aligned::filled(nodes * 2 * width * T::LANES, T::infinity());
    for (position, (lowers, uppers)) in ends.enumerate() {
        let lower = lower_end::<T>(position / width, position % width, width);
        let present = uppers.iter().copied().filter(|end| end.is_finite());
        boxes[lower] = lowers.iter().copied().fold(T::infinity(), T::min);
        boxes[lower + T::LANES] = present.fold(T::neg_infinity(), T::max);
    }
    boxes
}

/// Orders row-major points like a k-d tree whose cuts fall between tiles and between nodes, down to
/// leaves whose size is a power of the lanes.
pub(crate) fn arrange<T: Float>(points: &[T], width: usize, leaf: usize, order: &mut [u32]) {
    const SAMPLES: usize = 64;
    if order.len() <= leaf {
        return;
    }
    let value = |point: u32, feature: usize| points[point as usize * width + feature];
    let extent = |feature: usize| {
        let sample = order.iter().step_by(order.len().div_ceil(SAMPLES));
        let (lowest, highest) = sample
            .fold((T::infinity(), T::neg_infinity()), |(low, high), &point| {
                (low.min(value(point, feature)), high.max(value(point, feature)))
            });
        (highest - lowest).double().to_bits()
    };
    let widest = (0..width).max_by_key(|&feature| extent(feature)).unwrap_or(0);
    let subtree = T::LANES.pow((order.len() - 1).ilog(T::LANES));
    let cut = order.len().div_ceil(subtree) / 2 * subtree;
    order.select_nth_unstable_by(cut, |&a, &b| {
        value(a, widest).double().total_cmp(&value(b, widest).double())
    });
    let (left, right) = order.split_at_mut(cut);
    arrange(points, width, leaf, left);
    arrange(points, width, leaf, right);
}
