//! Code that stays on the host: what lies between loops, time steps around kernels, and a little scalar work.

use cortado_ir::{BinaryOp, Block, Function, Op, Reason, Refusal, Value};

use super::fusion::{Group, Surroundings};
use super::mapping::best_mapping;
use super::{Host, HostLoop, Method, Schedule, Scheduler, Sequential, Why};
use crate::analysis::{Access, Guard, Nest, Sharing, Var};
use crate::classify::{Order, Subject};
use crate::edit::{Uses, instructions};
use crate::loops::{LoopId, Shape, inductions, outline};
use crate::normalise::privatise::Scratch;
use crate::refusals;

/// The most iterations for which a loop may go through array elements on the host, such as a sum over 256 bins.
const MAX_HOST_TRIP: i64 = 1024;

impl Host {
    /// Whether it runs kernels other than those of its loops.
    pub(super) fn launches_itself(&self) -> bool {
        let blocks: Vec<_> = self.func.blocks.keys().collect();
        instructions(&self.func, &blocks).any(|(_, inst)| self.func[inst].op.runs_kernels())
    }

    fn is_refused(&self) -> bool {
        self.parts.iter().any(|part| !part.1.refusals().is_empty())
    }

    fn has_kernels(&self) -> bool {
        self.parts.iter().any(|part| part.1.has_kernels())
    }
}

impl Scheduler<'_> {
    /// Code with any number of loops.
    pub(super) fn code(&mut self, func: Function) -> Schedule {
        Schedule::Host(Box::new(self.loops_in(func, None)))
    }

    /// Schedules the loops directly inside the one with the given header, or the outermost ones.
    pub(super) fn loops_in(&mut self, mut func: Function, within: Option<(Block, HostLoop)>) -> Host {
        let mut shape = Shape::new(&mut func);
        let parent = within.as_ref().and_then(|it| shape.loops.innermost(it.0));
        let ids: Vec<_> = shape.loops.all().filter(|it| it.parent == parent).map(|it| it.id).collect();
        outline::hoist_shared(&mut func, &mut shape, &ids);
        let uses = Uses::new(&func, &shape.cfg);
        let loops: Vec<_> = ids.into_iter().map(|id| outline::take_out(&mut func, &shape, &uses, id)).collect();
        let (mut parts, mut rest) = (Vec::new(), &loops[..]);
        while let Some(first) = rest.first() {
            let group = Group::leading(rest, &Surroundings { func: &func, shape: &shape, uses: &uses }, self.source);
            rest = &rest[group.as_ref().map_or(1, Group::loop_count)..];
            parts.push(match group {
                Some(group) => self.group(&mut func, group),
                None => {
                    let scratch = Scratch::all(&func, &shape, &uses, first.id, &first.gap.inputs);
                    (first.gap.clone(), self.nest(first.func.clone(), &scratch))
                }
            });
        }
        Host { func, parts, around: within.map(|it| it.1) }
    }

    /// A loop that asks something of the runtime is never analysed as a nest.
    pub(super) fn around_the_runtime(&mut self, mut func: Function) -> Schedule {
        let header = Shape::new(&mut func).loops.all().next().map(|it| it.header);
        let around = |it: Block| {
            (it, HostLoop { loc: func[it].loc, why: Why::CallsTheRuntime, count: None, middles: Vec::new() })
        };
        let within = header.map(around);
        Schedule::Host(Box::new(self.loops_in(func, within)))
    }

    /// `refusal` says why the root cannot be parallel. One `kernel` may be known that runs it in order.
    pub(super) fn on_host(&mut self, mut nest: Nest, refusal: Refusal, kernel: Option<Schedule>) -> Schedule {
        let why = Why::NotParallel(refusal.clone());
        let host = has_work_inside(&nest).then(|| self.around_kernels(nest.clone(), why.clone()));
        let inside_matters = host.as_ref().is_some_and(|it| it.has_kernels() || (it.is_refused() && writes(&nest)[1]));
        let is_scalar = !nest.instructions().any(|(_, inst)| matches!(nest.func[inst].op, Op::Load | Op::Store));
        let is_short = nest.constant_trip(nest.root).is_some_and(|it| it <= MAX_HOST_TRIP);
        let interpreted = |nest: &mut Nest| {
            let around = Some(host_loop(nest, why));
            Schedule::Host(Box::new(Host { func: nest.func.clone(), parts: Vec::new(), around }))
        };
        match host.filter(|_| inside_matters) {
            Some(host) if !host.is_refused() => Schedule::Host(Box::new(host)),
            None if is_scalar || is_short => interpreted(&mut nest),
            host => {
                let blames_inside = host.is_some() && is_time_loop(&nest, &refusal);
                let inside: Vec<_> = host.iter().flat_map(|it| &it.parts).map(|part| part.1.clone()).collect();
                let is_allowed = matches!(refusal.reason, Reason::LoopDependence | Reason::UncountedLoop)
                    && !inside.iter().any(Schedule::is_past_a_limit);
                let body = is_allowed.then(|| match host.filter(Host::has_kernels) {
                    Some(host) => Schedule::Host(Box::new(host)),
                    None => {
                        let host = interpreted(&mut nest);
                        self.in_order(&nest, &refusal, kernel, host)
                    }
                });
                Schedule::Sequential(Box::new(Sequential { loc: nest.loc(), refusal, inside, blames_inside, body }))
            }
        }
    }

    /// The ways to run a nest with no parallel loop. The `host` sends each store to the device by itself.
    fn in_order(&mut self, nest: &Nest, refusal: &Refusal, kernel: Option<Schedule>, host: Schedule) -> Schedule {
        let alone = self.in_one_thread(nest.clone(), refusal).map(|it| ("in one thread", it));
        let mut ways: Vec<_> = kernel.map(|it| ("in one block", it)).into_iter().chain(alone).collect();
        let only_reads = writes(nest) == [false; 2] && nest.shape.loops[nest.root].children.is_empty();
        ways.extend((only_reads || ways.last().is_none_or(|it| it.1.may_decline())).then_some(("on the host", host)));
        if ways.len() > 1 && only_reads { Schedule::Cheapest(ways) } else { Schedule::FirstLegal(ways) }
    }

    /// The root on the host, for values with which it turns out not to be parallel.
    pub(super) fn if_not_independent(&mut self, nest: &Nest) -> Option<Schedule> {
        let why = Why::NotParallel(refusals::not_with_these_values(nest.loc()));
        let host =
            has_work_inside(nest).then(|| self.as_last_resort(true, |it| it.around_kernels(nest.clone(), why)))?;
        (host.has_kernels() && !host.is_refused()).then(|| Schedule::Host(Box::new(host)))
    }

    /// A parallel loop with a few iterations and long loops inside would keep only a few threads busy.
    pub(super) fn few_on_host(&mut self, mut nest: Nest) -> Option<Schedule> {
        let guards = inner_loops_are_parallel(&mut nest).or_else(|| nest.goes_over_arguments().then(Vec::new))?;
        let host = self.around_kernels(nest.clone(), Why::FewIterations);
        let is_all_on_device =
            host.has_kernels() && !host.is_refused() && host.parts.iter().all(|it| !has_host_loop(&it.1));
        let body = Box::new(Schedule::Host(Box::new(host)));
        is_all_on_device.then(|| Schedule::Guarded { nest: Box::new(nest), guards, body })
    }

    pub(super) fn around_kernels(&mut self, mut nest: Nest, why: Why) -> Host {
        let within = (nest.shape.header(nest.root), host_loop(&mut nest, why));
        self.loops_in(nest.func, Some(within))
    }
}

fn host_loop(nest: &mut Nest, why: Why) -> HostLoop {
    let (count, known) = (nest.trip(nest.root).map(|it| it.count), inductions(&nest.func, &nest.shape, nest.root));
    let mut b = nest.host();
    let half = count.map(|count| b.binary_with(BinaryOp::Shr, count, 1));
    let middles = known.iter().filter_map(|it| Some((it.param, it.after(&mut b, half?)))).collect();
    HostLoop { loc: nest.loc(), why, count, middles }
}

/// Whether its usual version leaves a loop that is not parallel on the host, or in a persistent kernel.
pub fn has_host_loop(schedule: &Schedule) -> bool {
    match schedule {
        Schedule::Host(host) if matches!(host.around, Some(HostLoop { why: Why::NotParallel(_), .. })) => true,
        Schedule::FirstLegal(ways) => has_host_loop(&ways[0].1),
        Schedule::Cheapest(ways) => ways.iter().all(|way| has_host_loop(&way.1)),
        Schedule::Dependent(dependent) => matches!(dependent.method, Method::Persistent(..)),
        _ => schedule.children().into_iter().any(has_host_loop),
    }
}

/// Whether the root has stores of its own, and whether its inner loops have.
fn writes(nest: &Nest) -> [bool; 2] {
    let (accesses, is_own) = (nest.accesses(), |block| nest.shape.loops.innermost(block) == Some(nest.root));
    [true, false].map(|own| accesses.iter().any(|it| it.writes() && is_own(it.block) == own))
}

/// Whether kernels for the inner loops could be worth their launches. One for each element would be slower than the
/// JVM.
pub(super) fn has_work_inside(nest: &Nest) -> bool {
    let has_only_short_loops = nest.shape.loops.all().skip(1).all(|it| !nest.is_long(it.id)) && nest.is_long(nest.root);
    writes(nest) != [true, false] && !has_only_short_loops
}

/// Whether the root is sequential by nature, because its inner loops write the same elements at each step. Otherwise it
/// is the loop that its author meant to be parallel.
fn is_time_loop(nest: &Nest, refusal: &Refusal) -> bool {
    let inner_loop = |block: Block| nest.shape.loops.around(block).take_while(|&id| id != nest.root).last();
    let moves_with_root = |var: Var| match var {
        Var::Counter(id) => id == nest.root,
        Var::Value(value) => inner_loop(nest.shape.homes[value]).is_none(),
    };
    let is_same_each_step =
        |it: &Access| inner_loop(it.block).is_none() || !it.index.vars().into_iter().any(moves_with_root);
    matches!(refusal.reason, Reason::LoopDependence | Reason::UncountedLoop)
        && nest.accesses().iter().filter(|it| it.writes() && !it.shared.is_empty()).all(is_same_each_step)
}

/// What must hold for no inner loop to be refused with the root on the host. None unless that could be the faster way.
fn inner_loops_are_parallel(nest: &mut Nest) -> Option<Vec<Guard>> {
    let mut guards: Vec<_> = nest.ends_as_counted(nest.root)?.into_iter().collect();
    let (_, mapping) = best_mapping(nest)?;
    let sorts = matches!(&mapping.order, Order::Recorded(all, _) if all.iter().any(|it| matches!(it.subject, Subject::Elements { .. })));
    let inner = nest.shape.loops[nest.root].children.clone();
    let has_long_loops = nest.shape.loops.all().skip(1).any(|it| nest.is_long(it.id));
    if (mapping.threads() != [nest.root] && !sorts) || mapping.has_private_arrays() || !has_long_loops {
        return None;
    }
    let accesses = nest.accesses();
    for id in inner {
        guards.extend(nest.ends_as_counted(id)?);
        let inside: Vec<_> = accesses.iter().filter(|it| nest.shape.loops.contains(id, it.block)).cloned().collect();
        let is_binned = |it: &Access| it.accumulation.is_some() && is_scattered(nest, it, id);
        let exclusive: Vec<_> = inside.iter().filter(|it| !is_binned(it)).cloned().collect();
        guards.extend(nest.independence(&exclusive, id, Sharing::None).ok()?);
        if exclusive.len() < inside.len() {
            guards.extend(nest.independence(&inside, id, Sharing::Commuting).ok()?);
        }
    }
    Some(guards)
}

/// Whether the subscript comes from data that the loop reads, as a histogram's does.
fn is_scattered(nest: &Nest, access: &Access, id: LoopId) -> bool {
    fn is_read(nest: &Nest, value: Value, id: LoopId, depth: u32) -> bool {
        let (inst, deeper) = (&nest.func[value], depth.checked_sub(1));
        nest.shape.is_inside(id, value)
            && (inst.op == Op::Load
                || deeper.is_some_and(|depth| inst.args.iter().any(|&it| is_read(nest, it, id, depth))))
    }
    access.index.vars().into_iter().any(|var| matches!(var, Var::Value(value) if is_read(nest, value, id, 8)))
}
