//! Makes a function of some consecutive iterations of a nest, which reaches its arrays through windows.
//!
//! For `for (i = 1; i < n; i++) b[i] = a[i - 1] + a[i]`, a piece is
//!
//! ```text
//! for (k = 0; k < count; k++, i++) b'[i - startOfB] = a'[i - 1 - startOfA] + a'[i - startOfA];
//! ```
//!
//! where `a'` and `b'` are arrays like any other. So every schedule suits a piece, even one whose kernel strays from the
//! nest's own subscripts and only keeps within its arrays. Checks are still of the original index and length.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Op, PieceOp, SourceMap, Terminator, Type, Value};
use rustc_hash::FxHashSet;

use super::reach::{Ends, Narrower};
use crate::analysis::{Nest, Poly};
use crate::edit::{block_ending, extract, extract_with, instructions, keep, replace_with};

/// Subscripts that are further apart than this many iterations get windows of their own, which join where they overlap.
const MAX_HALO: u32 = 16;
/// Each window is a copy of its own for every piece.
const MAX_WINDOWS_OF_ARRAY: usize = 32;

/// Some iterations of a nest. The functions take `inputs`, the values of the root's header, and an `I32` count.
pub struct Piece {
    /// Values of the nest's function.
    pub inputs: Vec<Value>,
    /// Declares the piece's reaches.
    pub reach: Function,
    /// Runs it, and gives the values of the header. It also takes a window and its start for each reach.
    pub body: Function,
    /// For each reach, which of the inputs its array is.
    pub arrays: Vec<usize>,
    /// The inputs that are used as they are.
    pub whole: Vec<usize>,
}

/// The accesses that share a window.
struct Group {
    array: Value,
    index: Poly,
    accesses: Vec<Value>,
    /// `None` for all of the array.
    ends: Option<Ends>,
    counts_rows: bool,
}

impl Piece {
    pub fn of(whole: &Nest, source: &mut SourceMap) -> Option<Piece> {
        let (func, inputs) = some_iterations(whole);
        let mut nest = Nest::new(func, source).ok().filter(|nest| nest.is_regular(nest.root))?;
        let first = nest.func.add_block();
        let mut narrower = Narrower { nest: &mut nest, block: first };
        let ((groups, whole), last) = (groups(&mut narrower), narrower.block);
        let position =
            |array: &Value| nest.func.params().iter().position(|it| it == array).filter(|&at| at < inputs.len());
        let arrays = groups.iter().map(|group| position(&group.array)).collect::<Option<_>>()?;
        let whole = whole.iter().map(position).collect::<Option<_>>()?;
        Some(Piece {
            reach: reach(&nest, [first, last], &groups),
            body: through_windows(nest, &groups),
            inputs,
            arrays,
            whole,
        })
    }
}

/// A function of the loop alone, and what its first parameters stand for.
fn some_iterations(nest: &Nest) -> (Function, Vec<Value>) {
    let (mut func, header) = (nest.func.clone(), nest.shape.header(nest.root));
    let state = func[header].params.clone();
    let types = state.iter().map(|&it| nest.func.ty(it)).chain([Type::I32]);
    let mut given: Vec<_> = types.map(|ty| func.add_param(Function::ENTRY, ty)).collect();
    let (count, zero) = (given[state.len()], func.constant(Type::I32, 0));
    let counter = nest.shape.carry(&mut func, nest.root, zero, |b, it| b.binary_with(BinaryOp::Add, it, 1));
    let (returning, start) = (block_ending(&mut func, Terminator::Return(state[..].into())), func.add_block());
    let (stay, mut b) = (nest.body_edge(nest.root).clone(), Builder::at(&mut func, header));
    let more = b.compare(Cond::Lt, counter, count);
    b.branch(more, stay, Edge::new(returning, &[]));

    Builder::at(&mut func, start).jump(header, &[&given[..state.len()], &[zero]].concat());
    func[start].insts = arithmetic_before(nest);
    let region = [&[start], nest.blocks(), &[returning]].concat();
    let mut inputs = extract(&func, &region, &[]).1;
    inputs.retain(|input| !given.contains(input));
    given.splice(0..0, inputs.iter().copied());
    (extract_with(&func, &region, &[], &given), inputs)
}

/// The invariant arithmetic that the loop uses, in order. Without it, analyses could not relate `w` to `2 * w`.
fn arithmetic_before(nest: &Nest) -> Vec<Value> {
    let (func, mut found) = (&nest.func, FxHashSet::default());
    let operands = nest.instructions().flat_map(|(_, inst)| func[inst].args.iter().copied());
    let mut work: Vec<_> = operands.chain(nest.blocks().iter().flat_map(|&block| func[block].end.uses())).collect();
    while let Some(value) = work.pop() {
        let is_number = |it: &Value| !func.ty(*it).is_array();
        let is_copied =
            func[value].op == Op::Length || (func[value].op.is_arithmetic() && func[value].args.iter().all(is_number));
        if is_copied && nest.is_invariant(value) && found.insert(value) {
            work.extend(&func[value].args);
        }
    }
    instructions(func, &nest.shape.cfg.order).map(|it| it.1).filter(|inst| found.contains(inst)).collect()
}

/// Also gives the arrays that are reached by way of a choice or a view in the loop, which can have no window.
fn groups(narrower: &mut Narrower) -> (Vec<Group>, Vec<Value>) {
    let (nest, mut groups, mut whole) = (&*narrower.nest, Vec::<Group>::new(), Vec::new());
    let accesses = nest.instructions().filter(|it| matches!(nest.func[it.1].op, Op::Load | Op::Store));
    for (block, inst) in accesses.collect::<Vec<_>>() {
        let nest = &mut *narrower.nest;
        let (array, index) = (nest.func[inst].args[0], nest.func[inst].args[1]);
        if !nest.is_invariant(array) {
            whole.extend(nest.sources(array).into_iter().map(|it| it.0));
            continue;
        }
        if nest.func.bits(array).is_some() {
            continue;
        }
        let (bounds, subscript, index) = (nest.bounds(index, block), index, nest.poly(index));
        let counts_rows = bounds.is_some_and(|it| it.1);
        let subscript = if counts_rows { nest.func[subscript].args[2] } else { subscript };
        let (row, ends) = (nest.poly(subscript), narrower.narrowed(subscript, block).or(bounds.map(|it| it.0)));
        let index = if counts_rows { row } else { index };
        let is_crowded = groups.iter().filter(|it| it.array == array).count() >= MAX_WINDOWS_OF_ARRAY;
        let suits = |it: &Group| {
            (it.array, it.counts_rows, it.ends.is_some()) == (array, counts_rows, ends.is_some())
                && (is_crowded || ends.is_none() || are_near(&it.index, &index))
        };
        match groups.iter_mut().find(|it| suits(it)) {
            Some(group) => {
                let mut b = narrower.host();
                group.ends = group.ends.zip(ends).map(|(x, y)| [b.min(x[0], y[0]), b.max(x[1], y[1])]);
                group.accesses.push(inst);
            }
            None => groups.push(Group { array, index, accesses: vec![inst], ends, counts_rows }),
        }
    }
    (groups, whole)
}

/// Whether two subscripts are a few iterations apart, as a stencil's are. The planes of an image are not.
fn are_near(x: &Poly, y: &Poly) -> bool {
    let steps: Vec<_> = x.vars().into_iter().map(|var| x.coefficient(var)).collect();
    let distance = x.base().minus(&y.base());
    let is_small = |(sizes, factor): (&[Value], i32)| {
        let mut steps = steps.iter().flat_map(Poly::monomials).chain([(&[][..], 1)]);
        steps.any(|(own, step)| own == sizes && factor.unsigned_abs() / MAX_HALO <= step.unsigned_abs())
    };
    x.varying() == y.varying() && distance.monomials().all(is_small)
}

/// The code for the groups' ends runs from `first` to `last`.
fn reach(nest: &Nest, [first, last]: [Block; 2], groups: &[Group]) -> Function {
    let mut func = nest.func.clone();
    Builder::at(&mut func, nest.shape.preheader(nest.root)).jump(first, &[]);
    let mut b = Builder { loc: nest.loc(), ..Builder::at(&mut func, last) };
    for group in groups {
        let ([low, high], counts_rows) = (group.ends.unwrap_or([b.i64(0), b.i64(i64::MAX)]), b.bool(group.counts_rows));
        b.effect(Op::Piece(PieceOp::Reach), &[group.array, low, high, counts_rows]);
    }
    b.finish(Terminator::Return(Default::default()));
    func
}

fn through_windows(nest: Nest, groups: &[Group]) -> Function {
    let Nest { mut func, shape, .. } = nest;
    for group in groups {
        let window = func.add_param(Function::ENTRY, func.ty(group.array));
        let start = func.add_param(Function::ENTRY, Type::I32);
        if let Some(name) = func.names.get(&group.array).cloned() {
            func.names.insert(window, name);
        }
        for &inst in &group.accesses {
            func[inst].args[0] = window;
            if group.ends.is_some() {
                replace_with(&mut func, shape.homes[inst], inst, |b| {
                    b.func[inst].args[1] = shifted(b, b.func[inst].args[1], start);
                    keep(b, inst);
                });
            }
        }
    }
    func
}

/// A cell stays one, for the sake of what it promises.
fn shifted(b: &mut Builder, index: Value, start: Value) -> Value {
    let (Op::Cell, &[row_start, column, row]) = (b.func[index].op, &b.func[index].args[..]) else {
        return b.sub(index, start);
    };
    let row_start = b.sub(row_start, start);
    b.op(Op::Cell, Type::I32, &[row_start, column, row])
}
