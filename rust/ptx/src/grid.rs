//! Votes, atomics with a result, tensor cores and asynchronous copies.

mod warpgroup;

use std::fmt::Display;

use cortado_ir::{FetchOp, GridOp, Inst, MatrixType, Type, Value};
use smallvec::smallvec;

use crate::memory::list;
use crate::operand::{Class, Operand};
use crate::space::Space;
use crate::thread::ALL_LANES;
use crate::writer::{Parts, Writer};

impl Writer<'_> {
    pub fn grid_operation(&mut self, op: GridOp, inst: &Inst) -> Parts {
        let args = &inst.args[..];
        let constant = |value: Value| self.func.int(value).expect("a constant operand");
        match op {
            GridOp::Fetch(op) => return smallvec![self.fetch(op, inst)],
            GridOp::Ballot => {
                let condition = self.scalar(args[0]);
                return smallvec![self.compute(Class::B32, "vote.sync.ballot.b32", &[&condition, &ALL_LANES])];
            }
            GridOp::LoadMatrices | GridOp::LoadMatricesTransposed => {
                let (address, words) = (self.address(args[0], args[1]), self.new_vector(inst.ty));
                let order = if op == GridOp::LoadMatrices { "" } else { ".trans" };
                emit!(
                    self,
                    "ldmatrix.sync.aligned.m8n8.x{}{order}.shared.b16 {}, {address}",
                    words.len(),
                    list(&words)
                );
                return words;
            }
            GridOp::Multiply(factors) => return self.multiply(factors, inst),
            GridOp::Copy => {
                let bytes = constant(args[4]);
                let (to, from) = (self.address(args[0], args[1]), self.address(args[2], args[3]));
                // Only the widest copy can bypass the first-level cache.
                let cache = if bytes == 16 { "cg" } else { "ca" };
                let read = args.get(5).map_or_else(String::new, |&exists| {
                    let exists = self.scalar(exists);
                    format!(", {}", self.compute(Class::B32, "selp.b32", &[&bytes, &0, &exists]))
                });
                emit!(self, "cp.async.{cache}.shared.global {to}, {from}, {bytes}{read}");
            }
            GridOp::MultiplyGroup(factors) => self.multiply_group(factors, args),
            GridOp::Group(op) => return self.group_operation(op, inst),
            GridOp::Bulk(op) => self.bulk_operation(op, args),
            GridOp::CommitCopies => emit!(self, "cp.async.commit_group"),
            GridOp::AwaitCopies => emit!(self, "cp.async.wait_group {}", constant(args[0])),
            GridOp::Watch | GridOp::Abandon => {}
            GridOp::Begin | GridOp::NewShared => unreachable!("{op:?} in kernel {}", self.func.name),
        }
        Parts::new()
    }

    fn new_vector(&mut self, ty: Type) -> Parts {
        let Type::Vector(elem, lanes) = ty else { unreachable!("{ty} is no vector") };
        (0..lanes).map(|_| self.new_register(Class::of(elem.value_type()))).collect()
    }

    fn multiply(&mut self, factors: MatrixType, inst: &Inst) -> Parts {
        let operands: Vec<_> = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
        let operands: Vec<_> = operands.into_iter().map(|operand| self.in_register(operand)).collect();
        let sums = self.new_vector(inst.ty);
        let (depth, [left, right], sum) =
            (factors.depth(), factors.factors().map(MatrixType::name), sums[0].class().signed());
        let [d, a, b, c] = [&sums[..], &operands[..4], &operands[4..6], &operands[6..]].map(list);
        emit!(self, "mma.sync.aligned.m16n8k{depth}.row.col.{sum}.{left}.{right}.{sum} {d}, {a}, {b}, {c}");
        sums
    }

    fn fetch(&mut self, op: FetchOp, inst: &Inst) -> Operand {
        let (space, class) = (self.spaces[inst.args[0]], Class::of(inst.ty));
        let address = self.address(inst.args[0], inst.args[1]);
        let values: Vec<_> = inst.args[2..].iter().map(|&arg| self.scalar(arg)).collect();
        if class == Class::F32 && space != Space::Shared {
            return self.add_keeping_subnormals(space.suffix(), &address, values[0]);
        }
        let ty = match op {
            FetchOp::Add => class.unsigned().to_owned(),
            FetchOp::Min | FetchOp::Max => class.signed().to_owned(),
            FetchOp::Exchange | FetchOp::CompareAndSet => class.to_string(),
        };
        let mut operands: Vec<&dyn Display> = vec![&address];
        operands.extend(values.iter().map(|value| value as &dyn Display));
        self.compute(class, format_args!("atom{}.{}.{ty}", space.suffix(), op.name()), &operands)
    }
}
