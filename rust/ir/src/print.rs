//! Writes the text form, which [`crate::parse`] describes.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::EntityRef;

use crate::{Cfg, Edge, Function, Geometry, Kernel, Op, Terminator, Type, Value};

/// The operations that carry nothing but their name.
pub(crate) const PLAIN_OPS: &[(Op, &str)] = &[
    (Op::Select, "select"),
    (Op::Fma, "fma"),
    (Op::Convert, "convert"),
    (Op::ZeroExtend, "zext"),
    (Op::Bitcast, "bitcast"),
    (Op::Cell, "cell"),
    (Op::Length, "length"),
    (Op::Load, "load"),
    (Op::Store, "store"),
    (Op::NewArray, "new"),
    (Op::LoadConstant, "load.constant"),
    (Op::LoadVolatile, "load.volatile"),
    (Op::LoadVector, "load.vector"),
    (Op::StoreVector, "store.vector"),
    (Op::Barrier, "barrier"),
    (Op::WarpBarrier, "barrier.warp"),
    (Op::Fence, "fence"),
    (Op::SortByKey, "sort"),
    (Op::RunningTotals, "totals"),
    (Op::ShuffleDown, "shuffle"),
    (Op::Shuffle, "shuffle.from"),
    (Op::LoadAdjacent, "load.adjacent"),
    (Op::SharedArray, "shared"),
    (Op::Slice, "slice"),
    (Op::View, "view"),
    (Op::Discard, "discard"),
    (Op::Hold, "hold"),
    (Op::Held, "held"),
    (Op::Footprint, "footprint"),
    (Op::EndFootprints, "footprints.end"),
    (Op::WantsFootprints, "footprints.wanted"),
    (Op::FaultRecord, "fault.record"),
    (Op::FaultFlag, "fault.flag"),
    (Op::LaunchCount, "launches"),
    (Op::Apart, "apart"),
    (Op::Confirm, "confirm"),
    (Op::Param, "param"),
];

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Const(bits) => write!(f, "const.{bits}"),
            Op::Binary(op) => f.write_str(op.name()),
            Op::Unary(op) => f.write_str(op.name()),
            Op::Compare(cond) => f.write_str(cond.name()),
            Op::Check(site) => write!(f, "check.{}", site.index()),
            Op::ThreadIndex(axis) => write!(f, "thread.{}", axis.name()),
            Op::BlockIndex(axis) => write!(f, "block.{}", axis.name()),
            Op::BlockSize(axis) => write!(f, "blocksize.{}", axis.name()),
            Op::GridSize(axis) => write!(f, "gridsize.{}", axis.name()),
            Op::Grid(op) => write!(f, "grid.{}", op.name()),
            Op::LoadAt(access) => write!(f, "loadat.{access}"),
            Op::StoreAt(access) => write!(f, "storeat.{access}"),
            Op::Piece(op) => write!(f, "piece.{}", op.name()),
            Op::Lane(lane) => write!(f, "lane.{lane}"),
            Op::Atomic(op) => write!(f, "atomic.{}", op.name()),
            Op::PrivateArray(capacity) => write!(f, "private.{capacity}"),
            Op::Library(routine) => write!(f, "library.{}", routine.name()),
            Op::Survey(statistic) => write!(f, "survey.{}", statistic.name()),
            Op::Choose(choice) => write!(f, "choose.{}", choice.index()),
            Op::Launch(kernel) => write!(f, "launch.{}", kernel.index()),
            plain => f.write_str(PLAIN_OPS.iter().find(|(op, _)| *op == plain).ok_or(fmt::Error)?.1),
        }
    }
}

impl Function {
    fn operand(&self, value: Value) -> String {
        let ty = self.ty(value);
        let Some(bits) = self.bits(value) else { return value.to_string() };
        match ty {
            Type::Array(_) => format!("null:{ty}"),
            Type::F32 => format!("{:?}:{ty}", f32::from_bits(bits as u32)),
            Type::F64 => format!("{:?}:{ty}", f64::from_bits(bits)),
            _ => format!("{}:{ty}", ty.signed(bits)),
        }
    }

    fn operands(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.operand(value)).collect::<Vec<_>>().join(", ")
    }

    fn edge(&self, edge: &Edge) -> String {
        format!("{}({})", edge.block, self.operands(&edge.args))
    }

    fn write_body(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for block in Cfg::new(self).order {
            let data = &self[block];
            let params: Vec<_> = data.params.iter().map(|&param| format!("{param}:{}", self.ty(param))).collect();
            writeln!(f, "{block}({}){}:", params.join(", "), if data.vouched { " vouched" } else { "" })?;
            for &value in &data.insts {
                let inst = &self[value];
                let result = if inst.ty == Type::Void { String::new() } else { format!("{value}:{} = ", inst.ty) };
                let math = inst.math.prefix();
                writeln!(f, "    {}", format!("{result}{math}{} {}", inst.op, self.operands(&inst.args)).trim_end())?;
            }
            let end = match &data.end {
                Terminator::Unfinished => "unfinished".to_owned(),
                Terminator::Jump(edge) => format!("jump {}", self.edge(edge)),
                Terminator::Branch(condition, [a, b]) => {
                    format!("branch {}, {}, {}", self.operand(*condition), self.edge(a), self.edge(b))
                }
                Terminator::Return(values) => format!("return {}", self.operands(values)),
                Terminator::Throw(site, details) => format!("throw.{} {}", site.index(), self.operands(details)),
                Terminator::Decline(site) => format!("decline.{}", site.index()),
                Terminator::Refuse(site) => format!("refuse.{}", site.index()),
            };
            writeln!(f, "    {}", end.trim_end())?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "function {}", self.name)?;
        self.write_body(f)
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.geometry {
            Geometry::Exact { max_threads } => writeln!(f, "kernel {} exact {max_threads}", self.name)?,
            Geometry::Covering => writeln!(f, "kernel {}", self.name)?,
            Geometry::Blocks { threads, resident } => writeln!(f, "kernel {} blocks {threads} {resident}", self.name)?,
            Geometry::Resident { max_threads, waves: 1 } => writeln!(f, "kernel {} resident {max_threads}", self.name)?,
            Geometry::Resident { max_threads, waves } => {
                writeln!(f, "kernel {} resident {max_threads} {waves}", self.name)?
            }
        }
        self.function.write_body(f)
    }
}
