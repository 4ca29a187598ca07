//! Hopper's `wgmma`, and its bulk copies with the mbarriers that count them.

use cortado_ir::warpgroup::SWIZZLE_BYTES;
use cortado_ir::{BulkOp, GroupOp, Inst, MatrixType, Value};

use crate::memory::list;
use crate::operand::{Class, Operand};
use crate::writer::{Parts, Writer};

/// A matrix descriptor counts in this many bytes.
const UNIT: u32 = 16;
/// Its high word: the distance between groups of eight lines, and the mode for lines of 128 bytes.
const DESCRIPTOR_HIGH: u32 = (SWIZZLE_BYTES / UNIT) | (1 << 30);

impl Writer<'_> {
    pub(super) fn group_operation(&mut self, op: GroupOp, inst: &Inst) -> Parts {
        match op {
            GroupOp::NewSums => {
                let sums = self.new_vector(inst.ty);
                sums.iter().for_each(|sum| emit!(self, "mov.b32 {sum}, 0"));
                return sums;
            }
            GroupOp::Read => return self.parts(inst.args[0]).into_iter().map(|sum| self.copy(sum)).collect(),
            GroupOp::Begin => emit!(self, "wgmma.fence.sync.aligned"),
            GroupOp::Commit => emit!(self, "wgmma.commit_group.sync.aligned"),
            GroupOp::Await => {
                let groups = self.scalar(inst.args[0]);
                emit!(self, "wgmma.wait_group.sync.aligned {groups}");
            }
        }
        Parts::new()
    }

    pub(super) fn multiply_group(&mut self, factors: MatrixType, args: &[Value]) {
        let sums = self.parts(args[0]);
        let [(a, turn_a), (b, turn_b)] = [1, 4].map(|at| self.descriptor(args[at], args[at + 1], args[at + 2]));
        let (columns, depth, sum) = (2 * sums.len(), factors.depth(), sums[0].class().signed());
        let factor = factors.name();
        let forms = if factors.bits() == 8 { String::new() } else { format!(", 1, 1, {turn_a}, {turn_b}") };
        let shape = format!("m64n{columns}k{depth}.{sum}.{factor}.{factor}");
        let adds = self.func.bits(args[7]).expect("a constant operand");
        emit!(self, "wgmma.mma_async.sync.aligned.{shape} {}, {a}, {b}, {adds}{forms}", list(&sums));
    }

    /// Also gives 1 if the factor is transposed. Shared addresses are small enough to need no mask.
    fn descriptor(&mut self, array: Value, index: Value, panel_bytes: Value) -> (Operand, u8) {
        let panel_bytes = self.func.int(panel_bytes).expect("a constant operand") as u32;
        let (start, index, size) = (self.scalar(array), self.scalar(index), self.func.elem(array).bytes());
        let start = self.compute(Class::B32, "cvt.u32.u64", &[&start]);
        let address = self.compute(Class::B32, "mad.lo.s32", &[&index, &size, &start]);
        let units = self.compute(Class::B32, "bfe.u32", &[&address, &UNIT.ilog2(), &14]);
        let low = self.compute(Class::B32, "or.b32", &[&units, &((panel_bytes / UNIT).max(1) << 16)]);
        let high = self.copy(Operand::Immediate(Class::B32, DESCRIPTOR_HIGH.into()));
        (self.compute(Class::B64, "mov.b64", &[&list(&[low, high])]), u8::from(panel_bytes != 0))
    }

    pub(super) fn bulk_operation(&mut self, op: BulkOp, args: &[Value]) {
        match op {
            BulkOp::NewCounter => {
                let (counter, copies) = (self.address(args[0], args[1]), self.scalar(args[2]));
                emit!(self, "mbarrier.init.shared::cta.b64 {counter}, {copies}");
            }
            BulkOp::Copy => {
                let [to, from, counter] = [0, 2, 5].map(|at| self.address(args[at], args[at + 1]));
                let (bytes, opcode) = (self.scalar(args[4]), "cp.async.bulk.shared::cluster.global");
                emit!(self, "mbarrier.arrive.expect_tx.shared::cta.b64 _, {counter}, {bytes}");
                emit!(self, "{opcode}.mbarrier::complete_tx::bytes {to}, {from}, {bytes}, {counter}");
            }
            BulkOp::Await => {
                let (counter, parity) = (self.address(args[0], args[1]), self.scalar(args[2]));
                let again = self.new_label("await");
                self.label(&again);
                let is_over =
                    self.compute(Class::Pred, "mbarrier.try_wait.parity.shared::cta.b64", &[&counter, &parity]);
                emit!(self, "@!{is_over} bra {again}");
            }
            BulkOp::Fence => emit!(self, "fence.proxy.async.shared::cta"),
        }
    }
}
