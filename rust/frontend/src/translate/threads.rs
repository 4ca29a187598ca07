//! `Grid.run`, and the methods of `Lane`, on which `KernelContext` is written in Java.

use cortado_ir::{Axis, Cond, Edge, Elem, FetchOp, GridOp, MatrixType, Op, Type, UnaryOp, Value};

use super::calls::Call;
use super::objects::Identity;
use super::slot::{Array, Layout, Opaque, Slot, Wrapper};
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::bytecode::Dispatch;
use crate::classfile::Signature;
use crate::{ClassId, MethodName};

pub const GRID_LAUNCH: &str = "dev/cortado/GridLaunch";
pub const LANE: &str = "dev/cortado/internal/grid/Lane";
pub const SMALL_FLOATS: &str = "dev/cortado/SmallFloats";
const TRIPLE: &str = "dev/cortado/GridLaunch$Triple";

/// Stands for the running thread's `Lane`. No code but the library's can get hold of it.
pub(super) const THIS_LANE: Slot = Slot::Opaque(Opaque::Reflective);

impl Translator<'_, '_> {
    /// Writes the code of one thread, after [`GridOp::Begin`].
    pub(super) fn run_grid(&mut self, call: &Call) -> Result<()> {
        if self.grid_depth.is_some() {
            return Err(self.refuse(Obstacle::NestedGrid));
        }
        let sizes = call.arguments[1..].iter().map(|size| self.number(size, Type::I32)).collect::<Result<Vec<_>>>()?;
        let [begin, body, after] = [(); 3].map(|()| self.func.add_block());
        self.ir().jump(begin, &[]);
        self.block = begin;
        let mut ir = self.ir();
        ir.effect(Op::Grid(GridOp::Begin), &sizes);
        let always = ir.bool(true);
        ir.branch(always, Edge::new(body, &[]), Edge::new(after, &[]));
        self.block = body;

        // All threads see the objects made so far, so for now they are as read-only as those made before the work.
        let state = self.state.clone();
        let frozen: Vec<_> = state.heap.keys().filter(|id| self.objects[id.0].identity == Identity::Own).collect();
        frozen.iter().for_each(|id| self.objects[id.0].identity = Identity::MutableInput);
        self.grid_depth = Some(self.activations.len());
        match self.run_thread(call, &sizes) {
            Ok(()) => self.ir().jump(after, &[]),
            Err(Stop::PathEnded) => {}
            Err(stop) => return Err(stop),
        }
        self.grid_depth = None;
        frozen.iter().for_each(|id| self.objects[id.0].identity = Identity::Own);
        (self.block, self.state) = (after, state);
        Ok(())
    }

    fn run_thread(&mut self, call: &Call, sizes: &[Value]) -> Result<()> {
        let registers = [Op::BlockIndex, Op::ThreadIndex].into_iter().flat_map(|op| Axis::ALL.iter().copied().map(op));
        let mut numbers = sizes.to_vec();
        for (register, &size) in registers.zip(sizes) {
            numbers.push(if self.func.int(size) == Some(1) {
                self.int(0)
            } else {
                self.ir().op(register, Type::I32, &[])
            });
        }
        let mut arguments = vec![call.arguments[0].clone(), THIS_LANE];
        for triple in numbers.chunks(3) {
            arguments.push(self.library_object(TRIPLE, triple)?);
        }
        let descriptor = format!("(Ldev/cortado/GridBody;L{LANE};{})V", format!("L{TRIPLE};").repeat(4));
        let signature = &Signature::parse(&descriptor)?;
        let target = &MethodName { class: call.target.class, name: "thread".into(), descriptor: descriptor.into() };
        self.call(Call { dispatch: Dispatch::Static, target, signature, arguments, is_narrowed: false }).map(drop)
    }

    fn library_object(&mut self, class: &str, fields: &[Value]) -> Result<Slot> {
        let class = self.classes().find(ClassId::LIBRARY, class)?;
        let Slot::Object(id) = self.instantiate(class)? else { return Err(UNVERIFIABLE.into()) };
        fields.iter().enumerate().try_for_each(|(at, &field)| self.assign(id, at, Slot::Number(field)))?;
        Ok(Slot::Object(id))
    }

    /// An element of a `HalfFloat[]` or a `Half2[]`, from its bits.
    pub(super) fn wrap(&mut self, wrapper: Wrapper, bits: Value) -> Result<Slot> {
        let element = self.library_object(wrapper.class(), &[bits])?;
        self.objects.last_mut().into_iter().for_each(|object| object.identity = Identity::Copy);
        Ok(element)
    }

    pub(super) fn unwrap(&mut self, wrapper: Wrapper, element: &Slot) -> Result<Slot> {
        let class = self.classes().find(ClassId::LIBRARY, wrapper.class())?;
        self.read_field(element, class, &"bits".into())
    }

    /// The two conversions that the hardware makes in one instruction.
    pub(super) fn convert_half(&mut self, name: &str, operand: &Slot) -> Result<Slot> {
        let number = self.number(operand, if name == "toFP16" { Type::F32 } else { Type::I32 })?;
        let mut ir = self.ir();
        Ok(Slot::Number(if name == "toFP16" {
            let bits = ir.op(Op::Bitcast, Type::I32, &[number]);
            let half = ir.unary(UnaryOp::ToHalf, bits);
            ir.unary(UnaryOp::ToShort, half)
        } else {
            let bits = ir.unary(UnaryOp::FromHalf, number);
            ir.op(Op::Bitcast, Type::F32, &[bits])
        }))
    }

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
