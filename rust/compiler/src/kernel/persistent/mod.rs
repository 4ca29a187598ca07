//! A persistent kernel: one launch runs a whole sequential nest, and its threads share the parallel loops inside.
//!
//! ```text
//! for (k) {                                       every thread follows the loop over k
//!     a[k][k] = sqrt(a[k][k]);                    all load, and the first stores; barrier
//!     for (i > k) a[i][k] /= a[k][k];             a phase: an iteration to a thread; barrier
//!     for (i > k) for (j > k) a[i][j] -= ...;     a phase: a row to a warp, whose own phase is the loop over j; barrier
//! }
//! ```
//!
//! Every thread of a [`Group`] computes the same scalars and takes the same branches, so a test for convergence or the row
//! of a pivot needs no word from the host. A **phase** is a loop that they do not all run. [`barriers`] finds where they
//! must wait for each other. With no phases, one thread runs the nest as it is written.

mod barriers;
mod group;
mod phases;

pub use barriers::Barriers;
pub use group::{Crew, MAX_BLOCKS, MAX_WORDS, TEAM_COLUMNS, THREADS};

use cortado_ir::{Block, Builder, Cond, Edge, Op, Origins, Terminator, Type, Value};

use self::group::{Group, Kit};
use super::script::{Expr, Script};
use super::{Whole, from_word, to_word};
use crate::analysis::{Influence, Nest, Reduction};
use crate::edit::{Uses, ValueMap, before_end, block_like, keep, only_if, replace, split_edge, substitute};
use crate::loops::LoopId;
use crate::loops::outline::take_out;
use crate::piece::check_fields;

#[derive(Clone)]
pub struct Phase {
    pub id: LoopId,
    pub mode: Mode,
    /// The variables of a loop whose iterations are independent.
    pub reductions: Vec<Reduction>,
}

#[derive(Clone)]
pub enum Mode {
    /// A thread takes so many iterations at a time, and makes these loads for all of them first.
    Spread { together: i32, preloads: Vec<Value> },
    /// A team takes an iteration: a warp or, `across`, every eighth thread of a block.
    Teams { is_across: bool, phases: Vec<Phase> },
    /// The group's first thread runs it. The others compute the inputs ahead of it, with no part of the `unknown`.
    InOrder { inputs: Vec<Value>, unknown: Influence },
}

/// What a launch passes on through arrays of words.
pub struct Strip {
    /// Where the launch before has stopped, or null. The first word is zero if it has nothing left to do.
    pub from: Value,
    pub to: Value,
    /// The `I64` number of the root's iterations after which it stops.
    pub limit: Value,
    /// The number of the exit, and the results.
    pub results: Value,
    /// Zeroed, for the blocks of a grid to meet in.
    pub meeting: Value,
}

/// Writes the kernel in the builder's copy of the nest's function.
pub fn write(b: &mut Builder, whole: &Whole, (crew, phases): (Crew, &[Phase]), strip: &Strip) {
    let (nest, finish) = (&*whole.nest, b.func.add_block());
    let (header, known) = (nest.shape.header(nest.root), b.func.blocks.len());
    take_out(b.func, &nest.shape, &Uses::new(&nest.func, &nest.shape.cfg), nest.root);
    let returning: Vec<_> = b.func.blocks.keys().skip(known).collect();
    let kit = Script::within(b, |s| Kit::new(s, crew, strip.meeting, finish));
    let mut first = nest.func[nest.shape.preheader(nest.root)].end.edges()[0].args.to_vec();
    if phases.iter().all(|it| it.id != nest.root) {
        first = run_in_strips(b, nest, &kit, strip, &first);
    }
    b.jump(header, &first);
    for block in returning {
        let (results, mut b) = (b.func[block].end.operands().to_vec(), Builder::at(b.func, block));
        leave(&mut b, nest, &kit, strip.results, &results);
    }
    whole.prepare(b.func);
    Region { whole, kit: &kit, group: crew.group(), id: nest.root }.lower(b, phases);
    b.block = finish;
    Script::within(b, |s| kit.noted.report(s, whole.sink));
}

/// Has the root stop after some iterations, so that no launch runs for long. Gives the values with which it starts.
fn run_in_strips(b: &mut Builder, nest: &Nest, kit: &Kit, strip: &Strip, first: &[Value]) -> Vec<Value> {
    let (params, zero) = (&nest.func[nest.shape.header(nest.root)].params, b.i32(0));
    let (length, left) = (b.length(strip.from), Script::within(b, |s| s.var(s.wrap(strip.limit)).storage()));
    let resumes = b.compare(Cond::Lt, zero, length);
    let first = crate::edit::when(b, resumes, first, |b| {
        let status = b.load(strip.from, zero);
        let goes_on = b.compare_with(Cond::Ne, status, 0);
        b.continue_if(goes_on, Edge::new(kit.finish, &[]));
        unpack(b, nest, Op::Load, strip.from, params)
    });
    let (stopping, reached) = block_like(b.func, params);
    let again = split_edge(b.func, nest.shape.latch(nest.root), 0);
    let onward = b.func[again].end.edges()[0].clone();
    before_end(&mut Builder::at(b.func, again), |b| {
        let has_more = Script::within(b, |s| {
            let left = s.wrap(left).as_variable();
            left.set(left.get() - 1);
            left.get().gt(0).value()
        });
        b.continue_if(has_more, Edge::new(stopping, &onward.args));
    });
    let mut b = Builder::at(b.func, stopping);
    let unfinished = b.i32(1);
    let state: Vec<_> = [unfinished].into_iter().chain(reached).collect();
    leave_as(&mut b, nest, kit, strip.to, &state, &[&[unfinished], &params[..]].concat());
    first
}

fn leave(b: &mut Builder, nest: &Nest, kit: &Kit, words: Value, values: &[Value]) {
    leave_as(b, nest, kit, words, values, values);
}

/// Ends the thread, after the first has stored some values, each of which stands for one of the nest's.
fn leave_as(b: &mut Builder, nest: &Nest, kit: &Kit, words: Value, values: &[Value], originals: &[Value]) {
    let is_first = Script::within(b, |s| kit.is_first(s, kit.crew.group()).value());
    only_if(b, is_first, |b| {
        for (at, (&value, &original)) in (0..).zip(values.iter().zip(originals)) {
            let number = match b.func.ty(value).is_array() && b.func.bits(original).is_none() {
                true => (1..).zip(candidates(nest, original)).fold(b.i32(0), |found, (number, array)| {
                    let (is_it, number) = (b.compare(Cond::Eq, value, array), b.i32(number));
                    b.select(is_it, number, found)
                }),
                false if b.func.ty(value).is_array() => b.i32(0),
                false => value,
            };
            let (index, word) = (b.i32(at), to_word(b, number));
            b.store(words, index, word);
        }
    });
    b.jump(kit.finish, &[]);
}

/// What the words after the first say of some of the nest's values. An array is given by its number among those that it
/// may be.
pub fn unpack(b: &mut Builder, nest: &Nest, load: Op, words: Value, originals: &[Value]) -> Vec<Value> {
    let value = |(at, &original): (i32, &Value)| {
        let (index, ty) = (b.i32(at), nest.func.ty(original));
        let word = b.op(load, Type::I64, &[words, index]);
        if !ty.is_array() {
            return from_word(b, ty, word);
        }
        (1..).zip(candidates(nest, original)).fold(b.func.constant(ty, 0), |found, (number, array)| {
            let is_it = b.compare_with(Cond::Eq, word, number);
            b.select(is_it, array, found)
        })
    };
    (1..).zip(originals).map(value).collect()
}

/// The arrays from outside the nest that reach a value of it through its choices.
fn candidates(nest: &Nest, array: Value) -> Vec<Value> {
    let (mut seen, mut next) = (vec![array], 0);
    while let Some(&value) = seen.get(next) {
        next += 1;
        let inputs = match nest.func[value].op {
            _ if nest.is_invariant(value) => Vec::new(),
            Op::Param => crate::edit::incoming(&nest.func, &nest.shape.cfg, nest.shape.homes[value], value)
                .into_iter()
                .map(|it| it.1)
                .collect(),
            Op::Select => nest.func[value].args[1..].to_vec(),
            _ => Vec::new(),
        };
        seen.extend(inputs.into_iter().filter(|it| !seen.contains(it)).collect::<Vec<_>>());
    }
    seen.retain(|&it| nest.is_invariant(it) && nest.func.bits(it).is_none());
    seen.dedup();
    seen
}

/// Whether every array that leaves the root is one from outside it.
pub fn keeps_its_arrays(nest: &Nest) -> bool {
    let (origins, uses) = (Origins::new(&nest.func, &nest.shape.cfg), Uses::new(&nest.func, &nest.shape.cfg));
    let is_own = |value: Value| origins.of(value).iter().any(|&it| !nest.is_invariant(it));
    let escapes = |value: Value| {
        uses.of(value).iter().any(|&(block, usage)| {
            !nest.shape.loops.contains(nest.root, block)
                || matches!(usage, crate::edit::Use::Param(it) if nest.is_invariant(it))
        })
    };
    !nest.blocks().iter().flat_map(|&block| nest.func[block].values()).any(|it| is_own(it) && escapes(it))
}

/// An iteration of a loop, as all the threads of a group run it.
struct Region<'a> {
    whole: &'a Whole,
    kit: &'a Kit,
    group: Group,
    id: LoopId,
}

impl Region<'_> {
    fn lower(&self, b: &mut Builder, phases: &[Phase]) {
        let (nest, mut loaded) = (&self.whole.nest, ValueMap::default());
        let barriers = Barriers::new(nest, self.id, phases, |id| self.ends_with_faults(id));
        let is_own = |block: Block| {
            nest.shape.loops.contains(self.id, block)
                && phases.iter().all(|it| !nest.shape.loops.contains(it.id, block))
        };
        let shared_stores: Vec<_> =
            nest.accesses().into_iter().filter(|it| it.writes() && it.private.is_empty()).map(|it| it.inst).collect();
        for (_, inst) in nest.instructions().filter(|it| is_own(it.0) && !self.whole.proved.contains(&it.1)) {
            if matches!(nest.func[inst].op, Op::Load | Op::Store | Op::Check(_)) {
                let waits = barriers.accesses.contains(&inst);
                replace(b.func, inst, |b| {
                    Script::within(b, |s| {
                        waits.then(|| self.kit.barrier(s, self.group));
                        self.instruction(s, inst, shared_stores.contains(&inst), &mut loaded);
                    });
                });
            }
        }
        let blocks: Vec<_> = b.func.blocks.keys().collect();
        substitute(b.func, &blocks, &loaded);
        phases.iter().for_each(|phase| self.lower_phase(b.func, phase, barriers.phases.contains(&phase.id)));
    }

    /// Whether the threads must learn after a phase if one of them has faulted in it. A team's go on regardless.
    fn ends_with_faults(&self, id: LoopId) -> bool {
        !self.group.is_team() && self.whole.has_checks_in(id)
    }

    /// A team that has faulted, or that has no iteration, still meets the others at their barriers.
    fn instruction(&self, s: &Script, inst: Value, is_shared: bool, loaded: &mut ValueMap) {
        let (kit, Inst { op, ty, args }) = (self.kit, Inst::of(s, inst));
        let (is_alive, as_it_is) = (kit.is_alive(s, self.group), || s.build(|b| keep(b, inst)));
        match op {
            Op::Load => {
                _ = loaded
                    .insert(inst, s.if_so(is_alive, &[s.constant(ty, 0)], || vec![args[0].at(args[1])])[0].value())
            }
            Op::Store if is_shared => s.when(is_alive & kit.is_first(s, self.group), as_it_is),
            Op::Store => s.when(is_alive, as_it_is),
            _ => {
                let (_, fields) = s.build(|b| check_fields(b.func, inst, b.func[inst].args.len()));
                s.when(is_alive & !args[0], || kit.fail_together(s, self.group, &fields));
            }
        }
    }
}

/// An instruction, as a script sees it.
struct Inst<'s> {
    op: Op,
    ty: Type,
    args: Vec<Expr<'s>>,
}

impl<'s> Inst<'s> {
    fn of(s: &'s Script, inst: Value) -> Self {
        let inst = s.build(|b| b.func[inst].clone());
        Inst { op: inst.op, ty: inst.ty, args: s.wrap_all(&inst.args) }
    }
}

/// Ends a block of a script by a jump, and goes on where nothing leads.
fn quit(s: &Script, to: Block) {
    s.build(|b| {
        b.finish(Terminator::Jump(Edge::new(to, &[])));
        b.block = b.func.add_block();
    });
}
