//! Host code that runs a nest in pieces of its root's iterations, in Java's order.
//!
//! The plan's interpreter chooses each piece's size from what it would reach. What the loop carries goes from piece to
//! piece in small arrays, so that a total can stay on the device and the host need not wait.

use cortado_ir::{Block, Builder, Cond, Edge, Elem, Function, Op, PieceOp, Type, Value};

use super::Generator;
use super::parallel::{connect, coverage, discard_covered, values_after};
use super::windows::Piece;
use crate::analysis::Nest;
use crate::edit::{OnDecline, block_like, call_or, has_op};
use crate::kernel::{from_word, to_word};
use crate::loops::inductions;
use crate::schedule::{Schedule, schedule_piece};

/// Whether each of its kernels is of a kind that can run in pieces.
pub fn may_be_cut(schedule: &Schedule) -> bool {
    match schedule {
        Schedule::Dependent(_) | Schedule::Finder(_) => false,
        Schedule::Cheapest(ways) => ways.iter().any(|way| may_be_cut(&way.1)),
        Schedule::FirstLegal(ways) => may_be_cut(&ways[0].1),
        _ => schedule.children().into_iter().all(may_be_cut),
    }
}

impl Generator {
    /// `None` unless this is a twin, and the schedule is that of a nest which can be cut.
    pub(super) fn in_pieces(&mut self, schedule: &Schedule) -> Option<Function> {
        let (true, Schedule::Parallel(whole)) = (self.cuts, schedule) else { return None };
        let mut nest = whole.nest.clone();
        let (piece, body) = self.piece(&nest, schedule)?;

        // The whole loop's guards come first, so that it declines where it would have, before any piece has run.
        let (start, guarded) = (nest.func.add_block(), nest.func.add_block());
        let counted = self.require(&mut nest.func, start, whole.count_is_known.as_slice(), None);
        let (count, resume, mut at) = self.enter(&mut nest, counted, &whole.guards, None);
        for (number, (mapping, _)) in whole.mappings.iter().enumerate() {
            let next = (number + 1 < whole.mappings.len()).then(|| nest.func.add_block());
            let (passed, covered) =
                (self.require(&mut nest.func, at, &mapping.guards, next), coverage(&mut nest, mapping));
            let passed = discard_covered(&covered, Builder::at(&mut nest.func, passed));
            Builder::at(&mut nest.func, passed).jump(guarded, &[]);
            at = next.unwrap_or(at);
        }
        run_pieces(&mut nest, [guarded, resume], count, &piece, &body);
        let ends = nest.trip(nest.root).is_some_and(|trip| nest.func.bits(trip.ends) == Some(1));
        Some(connect(nest, start, ends))
    }

    /// With the host code that runs it.
    fn piece(&mut self, nest: &Nest, whole: &Schedule) -> Option<(Piece, Function)> {
        let state = &nest.func[nest.shape.header(nest.root)].params;
        if state.iter().any(|&it| nest.func.ty(it).is_array()) {
            return None;
        }
        let piece = Piece::of(nest, &mut self.source).filter(|piece| !piece.arrays.is_empty())?;
        let body = Nest::new(piece.body.clone(), &mut self.source).ok().filter(|it| it.is_regular(it.root))?;
        // Host code cannot reach into a window.
        let is_inside = |op| matches!(op, Op::Load | Op::Store);
        let outside = body.shape.cfg.order.iter().filter(|&&block| !body.shape.loops.contains(body.root, block));
        if outside.flat_map(|&block| &body.func[block].insts).any(|&inst| is_inside(body.func[inst].op))
            || has_op(&piece.reach, is_inside)
        {
            return None;
        }
        let schedule = schedule_piece(body, whole, &mut self.source)?;
        self.cuts = false;
        let body = self.generate(schedule);
        self.cuts = true;
        Some((piece, body))
    }
}

/// Builds from `at` the loop over the pieces, which gives `resume` the last values of the root's header.
fn run_pieces(nest: &mut Nest, [at, resume]: [Block; 2], count: Value, piece: &Piece, body: &Function) {
    let (loc, params) = (nest.loc(), nest.func[nest.shape.header(nest.root)].params.clone());
    let counted: Vec<_> = inductions(&nest.func, &nest.shape, nest.root).iter().map(|it| it.param).collect();
    let carried: Vec<_> = (0..params.len()).filter(|&at| !counted.contains(&params[at])).collect();
    // The values of the header after some iterations, with those that are not counted read from their arrays.
    let state = |nest: &mut Nest, block: Block, done: Value, cells: &[Value], load: Op| {
        let values = values_after(nest, block, done);
        let mut state: Vec<_> = params.iter().map(|param| values[param]).collect();
        let mut b = Builder { loc, ..Builder::at(&mut nest.func, block) };
        for (&at, &cell) in carried.iter().zip(cells) {
            let (zero, ty) = (b.i32(0), b.func.ty(params[at]));
            let word = b.op(load, Type::I64, &[cell, zero]);
            state[at] = from_word(&mut b, ty, word);
        }
        state
    };
    let stored = |b: &mut Builder, state: &[Value]| carried.iter().map(|&at| cell(b, state[at])).collect::<Vec<_>>();

    let zero = nest.func.constant(Type::I64, 0);
    let first = state(nest, at, zero, &[], Op::Load);
    let mut b = Builder { loc, ..Builder::at(&mut nest.func, at) };
    piece.whole.iter().for_each(|&at| b.effect(Op::Piece(PieceOp::Whole), &[piece.inputs[at]]));
    let most = b.i64(i32::MAX.into());
    let entry = [vec![zero, most], stored(&mut b, &first)].concat();
    let ((header, given), done) = (block_like(b.func, &entry), b.func.add_block());
    let (&[start, size], cells) = given.split_first_chunk().expect("there are two numbers");
    b.jump(header, &entry);
    (b.block, b.func[header].loc) = (header, loc);
    let (left, more) = (b.sub(count, start), b.compare(Cond::Lt, start, count));
    b.continue_if(more, Edge::new(done, &[]));
    let (iterations, sizing) = (b.min(size, left), b.block);
    let narrow = b.convert(Type::I32, iterations);

    let args = [&piece.inputs[..], &state(nest, sizing, start, &[], Op::Load), &[narrow]].concat();
    let mut b = Builder { loc, ..Builder::at(&mut nest.func, sizing) };
    if call_or(&mut b, &piece.reach, &args, OnDecline::Refuse).is_some() {
        let size = b.op(Op::Piece(PieceOp::Size), Type::I64, &[iterations, left]);
        let suits = b.compare(Cond::Eq, size, iterations);
        b.continue_if(suits, Edge::new(header, &[&[start, size], cells].concat()));
        let (windows, running) = (windows(&mut b, piece), b.block);
        let before = state(nest, running, start, cells, Op::LoadConstant);
        let mut b = Builder { loc, ..Builder::at(&mut nest.func, running) };
        let args = [&piece.inputs[..], &before, &[narrow], &windows].concat();
        if let Some(after) = call_or(&mut b, body, &args, OnDecline::Refuse) {
            let next = [vec![b.add(start, iterations), size], stored(&mut b, &after)].concat();
            b.jump(header, &next);
        }
    }

    Builder { loc, ..Builder::at(&mut nest.func, done) }.effect(Op::Piece(PieceOp::End), &[]);
    // The host waits for the totals, since a kernel that stored one would need all of a streamed array.
    let last = state(nest, done, count, cells, Op::Load);
    Builder::at(&mut nest.func, done).jump(resume, &last);
}

fn windows(b: &mut Builder, piece: &Piece) -> Vec<Value> {
    let window = |(number, &at): (i32, &usize)| {
        let (number, array) = (b.i32(number), piece.inputs[at]);
        let window = b.op(Op::Piece(PieceOp::Window), b.func.ty(array), &[array, number]);
        [window, b.op(Op::Piece(PieceOp::Start), Type::I32, &[number])]
    };
    (0..).zip(&piece.arrays).flat_map(window).collect()
}

/// A new array that holds one value.
fn cell(b: &mut Builder, value: Value) -> Value {
    let (zero, one, word) = (b.i32(0), b.i32(1), to_word(b, value));
    let cell = b.op(Op::NewArray, Type::Array(Elem::Long), &[one]);
    b.effect(Op::Discard, &[cell]);
    b.store(cell, zero, word);
    cell
}
