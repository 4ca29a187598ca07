//! Lowers the accesses of one nest, under guards that the host tests at launch.
//!
//! In a block that is too large for an `int` to index, range analysis finds the bytes that the nest touches, and a
//! **window** is a view of just those.

use cortado_ir::{BinaryOp, Builder, Cond, Edge, Function, Op, SourceMap, Terminator, Type, Value};

use super::arithmetic::sum;
use super::chunks::count_in_ints;
use super::emit::{Lowering, Window};
use super::offsets::{Assume, Split, Splitter, Sum};
use super::sites::{Site, Unit};
use crate::analysis::{Nest, WideSpan};
use crate::edit::{before_end, block_ending};

/// A window starts at a multiple of this, so that its elements are as aligned as the block's.
const ORIGIN_ALIGNMENT: i64 = 256;
/// Written memory with more windows than this gets one around them all.
const MAX_WRITTEN_WINDOWS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    /// Whole elements, in windows.
    Aligned,
    /// In windows, and in pieces where the alignment is not certain.
    Unaligned,
    /// For any offsets, and so with no guard.
    General,
}

pub struct Lowered {
    pub func: Function,
    pub assumes_alignment: bool,
    pub has_windows: bool,
    /// It stores to a large block, which is parallel only through a window.
    pub writes_large: bool,
    /// An inner loop has an access that could be better if the root were on the host.
    pub is_irregular_inside: bool,
}

/// Some accesses that share a window.
struct Cluster {
    members: Vec<usize>,
    /// Their array, the terms of their offsets that the nest does not change, and roughly their constant.
    key: (Value, Unit, Sum, i64),
    /// The first byte, and the one after the last.
    ends: [Value; 2],
}

/// The accesses of a nest, and what one version makes of them.
pub struct Plan {
    sites: Vec<Site>,
    units: Vec<Unit>,
    splits: Vec<Split>,
    spans: Vec<Option<WideSpan>>,
    splitter: Splitter,
}

impl Plan {
    pub fn new(nest: &mut Nest, version: Version) -> Plan {
        let assume = if version == Version::Aligned { Assume::Alignment } else { Assume::Nothing };
        let (func, cfg) = (&nest.func, &nest.shape.cfg);
        let (mut sites, splitter) = (Site::all(func, cfg), Splitter::new(func, &nest.shape));
        sites.retain(|it| nest.blocks().contains(&it.block));
        let scales: Vec<_> = sites.iter().map(|it| splitter.widest(func, it, assume)).collect();
        let units = Unit::of_all(func, cfg, &sites, &scales);
        let splits = sites.iter().zip(&units).map(|(it, unit)| splitter.split(func, it, unit.scale, assume)).collect();
        let mut span = |site: &Site| {
            let is_fixed = nest.is_invariant(site.array) && nest.is_invariant(site.size);
            let needs_one = site.access.window > 0 && version != Version::General;
            (needs_one && is_fixed).then(|| nest.wide_span(site.offset, site.block))?
        };
        let found: Vec<_> = sites.iter().map(&mut span).collect();
        // A window and a view that a kernel makes could overlap unseen.
        let is_whole =
            |group: u16| sites.iter().zip(&found).all(|(it, span)| it.access.group != group || span.is_some());
        let spans =
            (0..sites.len()).map(|at| found[at].filter(|_| !units[at].is_shared || is_whole(sites[at].access.group)));
        Plan { spans: spans.collect(), sites, units, splits, splitter }
    }

    /// The most bytes that the window of an access may span.
    fn reach(&self, at: usize) -> i64 {
        let scale = if self.splits[at].may_wrap { 0 } else { self.units[at].scale };
        ((1 << self.sites[at].access.window) - 1) << scale
    }

    /// Into how many equal parts the root must be cut for each window to be well within its reach, as an `I64`.
    pub fn parts(&self, b: &mut Builder) -> Value {
        let spans = self.spans.iter().enumerate().filter_map(|(at, span)| Some((at, (*span)?)));
        spans.fold(b.i64(1), |most, (at, span)| {
            let (width, half) = (b.sub(span.high, span.low), self.reach(at) / 2);
            let parts = b.binary_with(BinaryOp::Div, width, half);
            let parts = b.binary_with(BinaryOp::Add, parts, 1);
            b.max(most, parts)
        })
    }

    fn clusters(&self, b: &mut Builder) -> Vec<Cluster> {
        let mut clusters = Vec::<Cluster>::new();
        for (at, site) in self.sites.iter().enumerate() {
            let Some(span) = self.spans[at] else { continue };
            let near = 1_i64 << (site.access.window - 2);
            let distance = self.splits[at].constant.wrapping_add(near / 2).div_euclid(near);
            let key = (site.array, self.units[at], self.splitter.anchor(site, &self.splits[at]), distance);
            let end = b.binary_with(BinaryOp::Add, span.high, site.access.elem.bytes().into());
            let (low, end) = (b.binary_with(BinaryOp::Max, span.low, 0), b.min(end, site.size));
            let ends = [b.binary_with(BinaryOp::And, low, -ORIGIN_ALIGNMENT), end];
            match clusters.iter_mut().find(|it| it.key == key) {
                Some(cluster) => {
                    cluster.members.push(at);
                    cluster.ends = union(b, cluster.ends, ends);
                }
                None => clusters.push(Cluster { members: vec![at], key, ends }),
            }
        }
        clusters
    }

    /// Widens the windows of written memory until any two are the same or disjoint.
    fn separate(&self, b: &mut Builder, clusters: &mut [Cluster]) {
        let group = |it: &Cluster| it.key.1.is_shared.then(|| self.sites[it.members[0]].access.group);
        let groups: Vec<_> = clusters.iter().map(group).collect();
        for (first, wanted) in groups.iter().enumerate().filter(|it| it.1.is_some()) {
            let members: Vec<_> = (0..groups.len()).filter(|&at| groups[at] == *wanted).collect();
            if members[0] != first {
                continue;
            }
            if members.len() > MAX_WRITTEN_WINDOWS {
                let all = members.iter().fold(clusters[first].ends, |all, &at| union(b, all, clusters[at].ends));
                members.iter().for_each(|&at| clusters[at].ends = all);
                continue;
            }
            let pairs = members.iter().flat_map(|&x| members.iter().filter(move |&&y| x < y).map(move |&y| [x, y]));
            for pair in std::iter::repeat_n(pairs, members.len() - 1).flatten() {
                let [x, y] = pair.map(|at| clusters[at].ends);
                let overlaps = [b.compare(Cond::Lt, x[0], y[1]), b.compare(Cond::Lt, y[0], x[1])];
                let (overlaps, both) = (b.all(overlaps), union(b, x, y));
                for at in pair {
                    clusters[at].ends = [0, 1].map(|end| b.select(overlaps, both[end], clusters[at].ends[end]));
                }
            }
        }
    }

    /// Builds the window of each access that has one, and adds the conditions under which they hold.
    fn windows(&self, b: &mut Builder, conditions: &mut Vec<Value>) -> Vec<Option<Window>> {
        let (mut windows, mut clusters) = (vec![None; self.sites.len()], self.clusters(b));
        self.separate(b, &mut clusters);
        conditions.extend(self.spans.iter().flatten().map(|it| it.holds));
        for Cluster { members, key: (array, unit, ..), ends: [origin, end] } in clusters {
            let bytes = b.sub(end, origin);
            let bytes = b.binary_with(BinaryOp::Max, bytes, 0);
            let reach = members.iter().map(|&at| self.reach(at)).min().unwrap_or(0);
            conditions.push(b.compare_with(Cond::Le, bytes, reach));
            let length = b.binary_with(BinaryOp::Shr, bytes, unit.scale.into());
            let length = b.convert(Type::I32, length);
            let view = b.op(Op::View, Type::Array(unit.elem), &[array, origin, length]);
            b.func.names.extend(b.func.names.get(&array).cloned().map(|name| (view, name)));
            members.into_iter().for_each(|at| windows[at] = Some(Window { view, origin }));
        }
        windows
    }
}

fn union(b: &mut Builder, x: [Value; 2], y: [Value; 2]) -> [Value; 2] {
    [b.min(x[0], y[0]), b.max(x[1], y[1])]
}

/// The function ends with `unsuited`, before it has had any effect, for values that the version cannot take.
pub fn lower_nest(mut nest: Nest, version: Version, unsuited: Terminator, source: &mut SourceMap) -> Lowered {
    let plan = Plan::new(&mut nest, version);
    let is_irregular = |(site, span): (&Site, &Option<WideSpan>)| {
        nest.shape.loops.innermost(site.block) != Some(nest.root)
            && (plan.splitter.is_irregular(&nest.func, site) || (site.access.window > 0 && span.is_none()))
    };
    let is_irregular_inside = plan.sites.iter().zip(&plan.spans).any(is_irregular);
    let (mut b, mut conditions) = (nest.host(), Vec::new());
    for (terms, constant, zeros) in plan.splits.iter().flat_map(|it| &it.conditions) {
        let total = sum(&mut b, terms, *constant);
        let low_bits = b.binary_with(BinaryOp::And, total, (1 << zeros) - 1);
        conditions.push(b.compare_with(Cond::Eq, low_bits, 0));
    }
    let assumes_alignment = !conditions.is_empty();
    let windows = plan.windows(&mut b, &mut conditions);
    let has_windows = windows.iter().any(Option::is_some);
    if has_windows {
        conditions.extend(count_in_ints(&mut nest));
    }

    let Nest { mut func, shape, root, .. } = nest;
    let mut lowering = Lowering::new(&mut func, source, &shape);
    for (at, site) in plan.sites.iter().enumerate() {
        lowering.lower(site, plan.units[at], &plan.splits[at], windows[at]);
    }
    lowering.finish();
    if !conditions.is_empty() {
        let unsuited = Edge::new(block_ending(&mut func, unsuited), &[]);
        before_end(&mut Builder::at(&mut func, shape.preheader(root)), |b| {
            let all = b.all(conditions);
            b.continue_if(all, unsuited);
        });
    }
    let writes_large = plan.sites.iter().any(|it| it.stored.is_some() && it.access.window > 0);
    Lowered { func, assumes_alignment, has_windows, writes_large, is_irregular_inside }
}
