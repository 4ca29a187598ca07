//! The loop over a nest's pieces.
//!
//! The plan's interpreter chooses each piece's size from what it would reach. What the nest carries goes from piece to
//! piece in **cells**, arrays of one element, so that a total can stay on the device and the host need not wait.

use cortado_ir::{Block, Builder, Cond, Edge, Elem, Function, Op, PieceOp, Type, Value};

use super::parallel::values_after;
use super::windows::Piece;
use crate::analysis::Nest;
use crate::edit::{OnDecline, block_like, call_or, tail_call};
use crate::kernel::{from_word, to_word};
use crate::loops::inductions;

pub struct PieceLoop {
    pub piece: Piece,
    /// What has been generated of the piece's own.
    pub body: Function,
    /// Takes the place of the nest's whole function if even the smallest piece is too large.
    pub instead: Option<Function>,
    /// The root's iterations, an `I64`.
    pub count: Value,
}

impl PieceLoop {
    /// Builds from `at`, and gives the block in which to go on and the last values of the root's header. `after` takes a
    /// piece's first iteration, its size and its results, and gives the values of the header.
    pub fn build(
        &self,
        nest: &mut Nest,
        at: Block,
        after: impl FnOnce(&mut Builder, [Value; 2], Vec<Value>) -> Vec<Value>,
    ) -> (Block, Vec<Value>) {
        let (PieceLoop { piece, count, .. }, loc, carried) = (self, nest.loc(), carried(nest));
        let cells_for = |b: &mut Builder, state: &[Value]| -> Vec<_> {
            carried.iter().filter_map(|&at| Some(cell(b, *state.get(at)?))).collect()
        };
        let zero = nest.func.constant(Type::I64, 0);
        let first = state(nest, at, zero, &[], Op::Load);
        let mut b = Builder { loc, ..Builder::at(&mut nest.func, at) };
        let entry = [vec![zero, b.i64(i32::MAX.into())], cells_for(&mut b, &first)].concat();
        let ((header, given), done) = (block_like(b.func, &entry), b.func.add_block());
        let (&[start, size], cells) = given.split_first_chunk().expect("there are two numbers");
        piece.whole.iter().for_each(|&at| b.effect(Op::Piece(PieceOp::Whole), &[piece.inputs[at]]));
        b.jump(header, &entry);
        (b.block, b.func[header].loc) = (header, loc);
        let (left, more) = (b.sub(*count, start), b.compare(Cond::Lt, start, *count));
        b.continue_if(more, Edge::new(done, &[]));
        let (iterations, sizing) = (b.min(size, left), b.block);
        let narrow = b.convert(Type::I32, iterations);

        let args = [&piece.inputs[..], &state(nest, sizing, start, &[], Op::Load), &[narrow]].concat();
        let mut b = Builder { loc, ..Builder::at(&mut nest.func, sizing) };
        if call_or(&mut b, &piece.reach, &args, OnDecline::Refuse).is_some() {
            let size = self.size(&mut b, [start, iterations, left]);
            let suits = b.compare(Cond::Eq, size, iterations);
            b.continue_if(suits, Edge::new(header, &[&[start, size], cells].concat()));
            let (windows, running) = (windows(&mut b, piece), b.block);
            let before = state(nest, running, start, cells, Op::LoadConstant);
            let mut b = Builder { loc, ..Builder::at(&mut nest.func, running) };
            let args = [&piece.inputs[..], &before, &[narrow], &windows].concat();
            if let Some(results) = call_or(&mut b, &self.body, &args, OnDecline::Refuse) {
                let state = after(&mut b, [start, iterations], results);
                let mut next = [vec![b.add(start, iterations), size], cells_for(&mut b, &state)].concat();
                next.extend(&given[next.len()..]);
                b.jump(header, &next);
            }
        }
        Builder { loc, ..Builder::at(&mut nest.func, done) }.effect(Op::Piece(PieceOp::End), &[]);
        // The host waits for the totals, since a kernel that stored one would need all of a streamed array.
        (done, state(nest, done, *count, cells, Op::Load))
    }

    fn size(&self, b: &mut Builder, [start, iterations, left]: [Value; 3]) -> Value {
        let Some(instead) = &self.instead else {
            let no = b.bool(false);
            return b.op(Op::Piece(PieceOp::Size), Type::I64, &[iterations, left, no]);
        };
        let (is_first, other) = (b.compare_with(Cond::Eq, start, 0), b.func.add_block());
        let size = b.op(Op::Piece(PieceOp::Size), Type::I64, &[iterations, left, is_first]);
        let (fits, args) = (b.compare_with(Cond::Ne, size, 0), b.func.params().to_vec());
        b.continue_if(fits, Edge::new(other, &[]));
        tail_call(&mut Builder::at(b.func, other), instead, &args, OnDecline::Decline);
        size
    }
}

/// The positions of the root's variables that do not follow from the number of the iteration.
fn carried(nest: &Nest) -> Vec<usize> {
    let (params, counted) =
        (&nest.func[nest.shape.header(nest.root)].params, inductions(&nest.func, &nest.shape, nest.root));
    (0..params.len()).filter(|&at| counted.iter().all(|it| it.param != params[at])).collect()
}

/// The values of the root's header after some iterations. Those that are carried are as at first, unless they have cells.
fn state(nest: &mut Nest, block: Block, iterations: Value, cells: &[Value], load: Op) -> Vec<Value> {
    let (values, carried, loc) = (values_after(nest, block, iterations), carried(nest), nest.loc());
    let mut state: Vec<_> = nest.func[nest.shape.header(nest.root)].params.iter().map(|param| values[param]).collect();
    let mut b = Builder { loc, ..Builder::at(&mut nest.func, block) };
    for (at, &cell) in carried.into_iter().zip(cells) {
        let (zero, ty) = (b.i32(0), b.func.ty(state[at]));
        let word = b.op(load, Type::I64, &[cell, zero]);
        state[at] = from_word(&mut b, ty, word);
    }
    state
}

fn windows(b: &mut Builder, piece: &Piece) -> Vec<Value> {
    let window = |(number, &at): (i32, &usize)| {
        let (number, array) = (b.i32(number), piece.inputs[at]);
        let window = b.op(Op::Piece(PieceOp::Window), b.func.ty(array), &[array, number]);
        [window, b.op(Op::Piece(PieceOp::Start), Type::I32, &[number])]
    };
    (0..).zip(&piece.arrays).flat_map(window).collect()
}

fn cell(b: &mut Builder, value: Value) -> Value {
    let (zero, one, word) = (b.i32(0), b.i32(1), to_word(b, value));
    let cell = b.op(Op::NewArray, Type::Array(Elem::Long), &[one]);
    b.effect(Op::Discard, &[cell]);
    b.store(cell, zero, word);
    cell
}
