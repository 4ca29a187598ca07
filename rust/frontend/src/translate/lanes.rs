//! The methods of `Lane`, on which `KernelContext` is written in Java.

use cortado_ir::{Cond, Elem, FetchOp, GridOp, MatrixType, Op, Type, Value};

use super::slot::{Array, Layout, Opaque, Slot, Wrapper};
use super::{Obstacle, Result, Translator, UNVERIFIABLE};

pub const LANE: &str = "dev/cortado/internal/grid/Lane";

/// Stands for the running thread's `Lane`. No code but the library's can get hold of it.
pub(super) const THIS_LANE: Slot = Slot::Opaque(Opaque::Reflective);

impl Translator<'_, '_> {
    pub(super) fn lane_method(&mut self, name: &str, arguments: &[Slot]) -> Result<Option<Slot>> {
        let Some((&THIS_LANE, arguments)) = arguments.split_first().filter(|_| self.grid_depth.is_some()) else {
            return Err(self.refuse(Obstacle::ContextOutsideGrid));
        };
        if let Some(kind) = name.strip_prefix("multiply") {
            return self.multiply(kind, arguments).map(Some);
        }
        let args = self.operands(arguments)?;
        if let Some((op, elem, layout)) = allocation(name) {
            return Ok(Some(Slot::Array(Array::new(elem, layout, &[self.ir().op(op, Type::Array(elem), &args)]))));
        }
        if let Some(op) = fetch_op(name) {
            let ty = self.func.ty(args[2]);
            return Ok(Some(Slot::Number(self.ir().op(Op::Grid(GridOp::Fetch(op)), ty, &args))));
        }
        let is_row = |slot: &Slot| slot.form().is_some_and(|form| form.layout == Layout::Row);
        if arguments.iter().any(is_row) {
            return Err(self.refuse(Obstacle::RowAsTile));
        }
        let mut ir = self.ir();
        let effect = match name {
            "shuffle" => return Ok(Some(Slot::Number(ir.op(Op::Shuffle, Type::I32, &args)))),
            "poll" => return Ok(Some(Slot::Number(ir.op(Op::LoadVolatile, polled(arguments)?, &args)))),
            "ballot" => {
                let holds = ir.compare_with(Cond::Ne, args[0], 0);
                return Ok(Some(Slot::Number(ir.op(Op::Grid(GridOp::Ballot), Type::I32, &[holds]))));
            }
            "loadMatrices" => return Ok(Some(self.fragment(GridOp::LoadMatrices, Elem::Int, 4, &args))),
            "loadTransposed" => return Ok(Some(self.fragment(GridOp::LoadMatricesTransposed, Elem::Int, 2, &args))),
            "barrier" => Op::Barrier,
            "copy" => Op::Grid(GridOp::Copy),
            "commitCopies" => Op::Grid(GridOp::CommitCopies),
            "awaitCopies" => Op::Grid(GridOp::AwaitCopies),
            _ => return Err(UNVERIFIABLE.into()),
        };
        ir.effect(effect, &args);
        Ok(None)
    }

    /// Numbers as they are, and an array followed by an index as its data and the element's position there.
    fn operands(&mut self, arguments: &[Slot]) -> Result<Vec<Value>> {
        let previous = std::iter::once(&Slot::Dead).chain(arguments);
        let operand = |(argument, previous): (&Slot, &Slot)| match (argument, previous) {
            (&Slot::Number(index), Slot::Array(array)) => Ok(self.position(array, index)),
            (&Slot::Number(number), _) => Ok(number),
            (Slot::Array(array), _) => Ok(array.data()),
            _ => Err(self.not_an_array(argument)),
        };
        arguments.iter().zip(previous).map(operand).collect()
    }

    fn multiply(&mut self, kind: &str, arguments: &[Slot]) -> Result<Slot> {
        let factors = match kind {
            "FP16" => MatrixType::F16,
            "BF16" => MatrixType::Bf16,
            "Int8" => MatrixType::Int8,
            "E4M3" => MatrixType::E4m3,
            _ => MatrixType::E5m2,
        };
        let [Slot::Array(a), Slot::Array(b), sums @ ..] = arguments else { return Err(UNVERIFIABLE.into()) };
        let mut args = Vec::new();
        for (words, at) in (0..4).map(|at| (a, at)).chain((0..2).map(|at| (b, at))) {
            let index = self.int(at);
            args.push(self.ir().load(words.data(), index));
        }
        args.extend(self.operands(sums)?);
        Ok(self.fragment(GridOp::Multiply(factors), factors.accumulator(), 4, &args))
    }

    /// An operation's vector, as a new array.
    fn fragment(&mut self, op: GridOp, elem: Elem, count: u8, args: &[Value]) -> Slot {
        let (vector, length) = (self.ir().op(Op::Grid(op), Type::Vector(elem, count), args), self.int(count.into()));
        let array = self.zeroed(elem, length);
        let mut ir = self.ir();
        for lane in 0..count {
            let (index, element) = (ir.i32(lane.into()), ir.op(Op::Lane(lane), elem.value_type(), &[vector]));
            ir.store(array.data(), index, element);
        }
        Slot::Array(array)
    }
}

fn polled(arguments: &[Slot]) -> Result<Type> {
    Ok(arguments.first().and_then(Slot::form).ok_or(UNVERIFIABLE)?.elem.value_type())
}

fn allocation(name: &str) -> Option<(Op, Elem, Layout)> {
    let shared = Op::Grid(GridOp::NewShared);
    Some(match name {
        "sharedInts" => (shared, Elem::Int, Layout::Whole),
        "sharedLongs" => (shared, Elem::Long, Layout::Whole),
        "sharedFloats" => (shared, Elem::Float, Layout::Whole),
        "sharedDoubles" => (shared, Elem::Double, Layout::Whole),
        "sharedBytes" => (shared, Elem::Byte, Layout::Whole),
        "sharedHalves" => (shared, Elem::Short, Layout::Wrapped(Wrapper::Half)),
        "sharedPairs" => (shared, Elem::Int, Layout::Wrapped(Wrapper::Pair)),
        "halves" => (Op::NewArray, Elem::Short, Layout::Wrapped(Wrapper::Half)),
        _ => return None,
    })
}

fn fetch_op(name: &str) -> Option<FetchOp> {
    Some(match name {
        "add" => FetchOp::Add,
        "min" => FetchOp::Min,
        "max" => FetchOp::Max,
        "exchange" => FetchOp::Exchange,
        "compareAndSet" => FetchOp::CompareAndSet,
        _ => return None,
    })
}
