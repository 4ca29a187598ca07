//! The operations that the lanes of a grid's warp perform together.

use cortado_ir::{Elem, GridOp, MatrixType, Op, Type, small_float};

use super::Violation;
use super::block::WARP;
use super::code::GridStep;
use super::memory::{Access, GARBAGE, Spaces};
use super::thread::{State, Thread};

const ROW_BYTES: u32 = 16;

/// Runs a step at which every lane that has not finished is waiting.
pub(super) fn perform(step: &GridStep, warp: &mut [Thread], spaces: &mut Spaces) -> Result<(), Violation> {
    let operand = |lane: usize, at: usize| {
        warp.get(lane).filter(|it| it.state != State::Finished).map(|it| it.registers[step.args[at] as usize])
    };
    let results: Vec<[u64; 4]> = match (step.op, step.ty) {
        (Op::Shuffle, _) => {
            let from = |lane| operand(operand(lane, 1)? as usize % WARP, 0);
            (0..WARP)
                .map(|lane| [from(lane).unwrap_or(step.ty.truncate(u64::from_le_bytes([GARBAGE; 8]))); 4])
                .collect()
        }
        (Op::Grid(GridOp::Ballot), _) => {
            vec![[(0..WARP).map(|lane| operand(lane, 0).unwrap_or(0) << lane).sum(); 4]; WARP]
        }
        (Op::Grid(GridOp::Multiply(factors)), _) => multiply(factors, |lane, at| operand(lane, at).unwrap_or(0)),
        (Op::Grid(op), Type::Vector(_, count)) => {
            let mut rows = [[0; 8]; WARP];
            for (row, thread) in rows.iter_mut().zip(&*warp).take(8 * usize::from(count)) {
                *row = read_row(spaces, matrix_row(step, thread))?;
            }
            distribute(&rows, op == GridOp::LoadMatricesTransposed)
        }
        _ => unreachable!("{} is no warp operation", step.op),
    };
    let count = step.ty.lanes() as usize;
    for (thread, result) in warp.iter_mut().zip(results).filter(|(thread, _)| thread.state != State::Finished) {
        thread.registers[step.to as usize..][..count].copy_from_slice(&result[..count]);
        thread.state = State::Ready;
    }
    Ok(())
}

/// The row that a lane names in a load of matrices.
pub(super) fn matrix_row(step: &GridStep, thread: &Thread) -> Access {
    step.access(&thread.registers, 0, ROW_BYTES / step.elem(0).bytes())
}

fn read_row(spaces: &mut Spaces, access: Access) -> Result<[u16; 8], Violation> {
    let bytes = spaces.read_bytes(access)?;
    Ok(std::array::from_fn(|at| u16::from_le_bytes([bytes[2 * at], bytes[2 * at + 1]])))
}

fn distribute(rows: &[[u16; 8]; WARP], transposed: bool) -> Vec<[u64; 4]> {
    let word = |lane: usize, matrix: usize| {
        let [low, high] = [0, 1].map(|half| {
            let (row, column) = (lane / 4, lane % 4 * 2 + half);
            u64::from(if transposed { rows[8 * matrix + column][row] } else { rows[8 * matrix + row][column] })
        });
        high << 16 | low
    };
    (0..WARP).map(|lane| std::array::from_fn(|matrix| word(lane, matrix))).collect()
}

/// Adds the products to each accumulator in order, as doubles, and rounds once, as `KernelContext` does on the JVM.
fn multiply(factors: MatrixType, operand: impl Fn(usize, usize) -> u64) -> Vec<[u64; 4]> {
    let bits = factors.bits() as usize;
    let decode = |ty: MatrixType, word: u64, shift: usize| match ty {
        MatrixType::F64 => f64::from_bits(word),
        _ => small_float::decode(ty, word as u32 >> shift).into(),
    };
    let line = |ty: MatrixType, group: usize, words: [usize; 2]| -> Vec<f64> {
        let words = words.into_iter().flat_map(|at| (0..4).map(move |lane| (4 * group + lane, at)));
        let fields = words.flat_map(|(lane, at)| (0..32).step_by(bits).map(move |shift| (lane, at, shift)));
        fields.map(|(lane, at, shift)| decode(ty, operand(lane, at), shift)).collect()
    };
    let [left, right] = factors.factors();
    let rows: Vec<_> = (0..16).map(|row| line(left, row % 8, [row / 8, row / 8 + 2])).collect();
    let columns: Vec<_> = (0..8).map(|column| line(right, column, [4, 5])).collect();
    let element = |lane: usize, at: usize| {
        let (row, column, before) =
            (&rows[lane / 4 + at / 2 * 8], &columns[lane % 4 * 2 + at % 2], operand(lane, 6 + at));
        let sum = |first: f64| row.iter().zip(column).fold(first, |sum, (a, b)| sum + a * b);
        match factors.accumulator() {
            Elem::Int => u64::from(sum(f64::from(before as i32)) as i64 as u32),
            Elem::Double => sum(f64::from_bits(before)).to_bits(),
            _ => u64::from((sum(f32::from_bits(before as u32).into()) as f32).to_bits()),
        }
    };
    (0..WARP).map(|lane| std::array::from_fn(|at| element(lane, at))).collect()
}
