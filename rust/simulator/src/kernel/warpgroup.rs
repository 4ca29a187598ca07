//! A warp's share of its warpgroup's products: 16 of the 64 rows.

use std::collections::VecDeque;

use cortado_ir::warpgroup::{LINE_BYTES, SWIZZLE_BYTES, swizzle};
use cortado_ir::{Elem, GroupOp, MatrixType, small_float};

use super::Violation;
use super::code::{GridStep, Slot};
use super::proxy::{CHUNK_BYTES, require};
use super::thread::Thread;

pub(super) const WARPS: usize = 4;
const ROWS: u32 = 16;
/// What one product takes of each row or column.
const DEPTH_BYTES: u32 = 32;

/// A product that has not been awaited. It is computed when it starts, and nothing may depend on that.
struct Product {
    sums: Slot,
    /// The offsets of the chunks that it reads.
    chunks: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Products {
    committed: VecDeque<Vec<Product>>,
    open: Vec<Product>,
    may_start: bool,
}

impl Products {
    /// Gives the chunks that it has finished reading.
    pub fn perform(&mut self, op: GroupOp, step: &GridStep, warp: &mut [Thread]) -> Result<Vec<usize>, Violation> {
        match op {
            GroupOp::Begin => self.may_start = true,
            GroupOp::Commit => self.committed.push_back(std::mem::take(&mut self.open)),
            GroupOp::Await => {
                let finished = self.committed.len().saturating_sub(step.operand(&warp[0].registers, 0) as usize);
                return Ok(self.committed.drain(..finished).flatten().flat_map(|it| it.chunks).collect());
            }
            GroupOp::NewSums | GroupOp::Read => {
                let (sums, to) = (*step.args.first().unwrap_or(&step.to), step.to as usize);
                let is_busy = self.committed.iter().flatten().chain(&self.open).any(|it| it.sums == sums);
                require(!is_busy, "sums are used before their product has been awaited")?;
                self.may_start = false;
                let count = step.ty.lanes() as usize;
                for Thread { registers, .. } in warp {
                    match op {
                        GroupOp::Read => registers.copy_within(sums as usize..sums as usize + count, to),
                        _ => registers[to..to + count].fill(0),
                    }
                }
            }
        }
        Ok(Vec::new())
    }

    /// Gives the chunks that it starts to read. `number` is the warp's place in its warpgroup.
    pub fn multiply(
        &mut self,
        factors: MatrixType,
        step: &GridStep,
        (number, warp): (usize, &mut [Thread]),
        shared: &[u8],
    ) -> Result<Vec<usize>, Violation> {
        require(self.may_start, "products have not been begun")?;
        let agrees =
            |lane: &Thread| (1..7).all(|at| step.operand(&lane.registers, at) == step.operand(&warp[0].registers, at));
        require(warp.iter().all(agrees), "the lanes of a warp name different factors")?;
        let (count, first_row, mut chunks) = (step.types[0].lanes(), number as u32 * ROWS, Vec::new());
        let mut read = |array: usize, points: std::ops::Range<u32>| {
            let factor = Factor::new(factors, step, &warp[0], array)?;
            points.map(|point| factor.read(point, shared, &mut chunks)).collect::<Result<Vec<_>, _>>()
        };
        let (rows, columns) = (read(1, first_row..first_row + ROWS)?, read(4, 0..2 * count)?);
        let adds = step.operand(&warp[0].registers, 7) != 0;
        for (lane, thread) in warp.iter_mut().enumerate() {
            for (at, sum) in thread.registers[step.args[0] as usize..][..count as usize].iter_mut().enumerate() {
                let (row, column) = (&rows[lane / 4 + at / 2 % 2 * 8], &columns[at / 4 * 8 + lane % 4 * 2 + at % 2]);
                let added: f64 = row.iter().zip(column).map(|(a, b)| a * b).sum();
                let before = if adds { *sum as u32 } else { 0 };
                *sum = u64::from(match factors.accumulator() {
                    Elem::Int => before.wrapping_add(added as i32 as u32),
                    _ => truncate(f64::from(f32::from_bits(before)) + added).to_bits(),
                });
            }
        }
        chunks.sort_unstable();
        chunks.dedup();
        self.open.push(Product { sums: step.args[0], chunks: chunks.clone() });
        Ok(chunks)
    }
}

/// The ISA leaves the rounding open. The hardware rounds toward zero, and long sums must be made to bear that.
fn truncate(exact: f64) -> f32 {
    let nearest = exact as f32;
    let is_beyond = nearest.is_finite() && f64::from(nearest).abs() > exact.abs();
    f32::from_bits(nearest.to_bits() - u32::from(is_beyond))
}

/// What a matrix descriptor says.
struct Factor {
    ty: MatrixType,
    start: u32,
    panel_bytes: u32,
}

impl Factor {
    fn new(ty: MatrixType, step: &GridStep, thread: &Thread, array: usize) -> Result<Factor, Violation> {
        let start = step.access(&thread.registers, array, 1).shared_offsets().next();
        let start = start.ok_or(Violation::Asynchronous("a factor is not in shared memory"))? as u32;
        let panel_bytes = step.operand(&thread.registers, array + 2) as u32;
        let is_possible = match panel_bytes {
            0 => start % SWIZZLE_BYTES < LINE_BYTES && start.is_multiple_of(DEPTH_BYTES),
            _ => ty.bits() == 16 && (start | panel_bytes).is_multiple_of(SWIZZLE_BYTES),
        };
        require(is_possible, "no descriptor has this factor's layout")?;
        Ok(Factor { ty, start, panel_bytes })
    }

    /// One row of the left factor, or one column of the right.
    fn read(&self, point: u32, shared: &[u8], chunks: &mut Vec<usize>) -> Result<Vec<f64>, Violation> {
        let size = self.ty.bits() / 8;
        let element = |depth: u32| {
            let within = match self.panel_bytes {
                0 => point * LINE_BYTES + depth * size,
                panel => point * size / LINE_BYTES * panel + depth * LINE_BYTES + point * size % LINE_BYTES,
            };
            let offset = swizzle(self.start + within) as usize;
            let (end, available) = ((offset + size as usize) as u64, shared.len() as u64);
            let bytes = shared.get(offset..end as usize).ok_or(Violation::BeyondStorage { end, available })?;
            chunks.extend(offset.is_multiple_of(CHUNK_BYTES).then_some(offset));
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
            Ok(small_float::decode(self.ty, bits).into())
        };
        (0..DEPTH_BYTES / size).map(element).collect()
    }
}
