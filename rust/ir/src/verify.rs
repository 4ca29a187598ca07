//! Checks what every pass may assume of the blocks that the entry reaches:
//!
//! - each is finished, and none jumps to the entry;
//! - an edge passes one value of the right type for each parameter of its target;
//! - a value is defined once, in a place that dominates its uses; constants are in no block;
//! - every operation has the number and types of operands that [`Op`] gives it;
//! - all returns give the same types.
//!
//! [`verify_as`] also checks that a finished function holds only what its side can run.

use cranelift_entity::SecondaryMap;

use crate::{BinaryOp, Block, Cfg, Cond, Elem, Function, GridOp, Op, Terminator, Type, UnaryOp, Value};

#[derive(Debug, thiserror::Error)]
#[error("{function}, {block}: {problem}")]
pub struct VerifyError {
    function: String,
    block: Block,
    problem: String,
}

pub fn verify(func: &Function) -> Result<(), VerifyError> {
    let cfg = Cfg::new(func);
    let mut verifier = Verifier { func, cfg: &cfg, homes: SecondaryMap::new(), returned: None };
    cfg.order.iter().try_for_each(|&block| {
        verifier.block(block).map_err(|problem| VerifyError { function: func.name.clone(), block, problem })
    })
}

/// Where a finished function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Host,
    Kernel,
}

impl Side {
    fn runs(self, op: Op) -> bool {
        use Op::*;
        let is_the_hosts = op.is_for_the_runtime()
            || matches!(op, NewArray | Check(_) | WantsFootprints | FaultRecord | FaultFlag)
            || matches!(op, Apart | LaunchCount | Confirm);
        let is_common = op.is_arithmetic() || matches!(op, Length | Load | Store | View);
        is_common
            || (is_the_hosts == (self == Side::Host)
                && !matches!(
                    op,
                    Grid(GridOp::Begin | GridOp::NewShared) | SortByKey | RunningTotals | LoadAt(_) | StoreAt(_)
                ))
    }
}

pub fn verify_as(side: Side, func: &Function) -> Result<(), VerifyError> {
    verify(func)?;
    Cfg::new(func).order.into_iter().try_for_each(|block| {
        let foreign = func[block].insts.iter().map(|&inst| func[inst].op).find(|&op| !side.runs(op));
        let ends_work = matches!(func[block].end, Terminator::Throw(..) | Terminator::Refuse(_));
        let problem = match foreign {
            Some(op) => format!("`{op}` cannot run in {side:?} code"),
            None if ends_work && side == Side::Kernel => "a kernel can neither throw nor refuse".to_owned(),
            None if matches!(func[block].end, Terminator::Decline(_)) => "no version takes over".to_owned(),
            None => return Ok(()),
        };
        Err(VerifyError { function: func.name.clone(), block, problem })
    })
}

struct Verifier<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    homes: SecondaryMap<Value, Option<Block>>,
    returned: Option<Vec<Type>>,
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem()) }
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), String> {
        let data = &self.func[block];
        for &param in &data.params {
            require(self.func[param].op == Op::Param, || format!("{param} is not a parameter"))?;
            self.define(param, block)?;
        }
        for &value in &data.insts {
            let inst = &self.func[value];
            inst.args.iter().try_for_each(|&arg| self.available(arg, block))?;
            let types = self.types(&inst.args);
            require(well_typed(inst.op, inst.ty, &types), || {
                format!("{value}: {:?} cannot give {} from {types:?}", inst.op, inst.ty)
            })?;
            self.define(value, block)?;
        }
        data.end.uses().try_for_each(|value| self.available(value, block))?;
        self.terminator(&data.end)
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.func.ty(value)).collect()
    }

    fn define(&mut self, value: Value, block: Block) -> Result<(), String> {
        require(self.homes[value].replace(block).is_none(), || format!("{value} is defined twice"))
    }

    fn available(&self, value: Value, block: Block) -> Result<(), String> {
        let defined = self.homes[value].is_some_and(|home| self.cfg.dominates(home, block));
        require(defined || self.func.bits(value).is_some(), || format!("{value} is used where it is not defined"))
    }

    fn terminator(&mut self, end: &Terminator) -> Result<(), String> {
        for edge in end.edges() {
            let fits = self.types(&edge.args) == self.types(&self.func[edge.block].params);
            require(fits && edge.block != Function::ENTRY, || format!("the edge to {} does not fit", edge.block))?;
        }
        let types = self.types(end.operands());
        let fits = match end {
            Terminator::Unfinished => false,
            Terminator::Jump(_) | Terminator::Refuse(_) | Terminator::Decline(_) => true,
            Terminator::Branch(..) => types == [Type::Bool],
            Terminator::Throw(..) => are_details(&types),
            Terminator::Return(_) => *self.returned.get_or_insert_with(|| types.clone()) == types,
        };
        require(fits, || format!("{end:?} is not a valid end"))
    }
}

fn are_details(types: &[Type]) -> bool {
    (2..=crate::MAX_DETAILS).contains(&types.len()) && types.iter().all(|&ty| ty == Type::I32)
}

fn well_typed(op: Op, ty: Type, args: &[Type]) -> bool {
    use Type::*;
    let fits_vector =
        |elem: Elem, lanes: usize| lanes > 1 && lanes.is_power_of_two() && lanes * elem.bytes() as usize <= 16;
    match (op, args) {
        (Op::Binary(op), &[a, b]) => a == ty && b == if op.is_shift() { I32 } else { a } && binary_takes(op, ty),
        (Op::Unary(op), &[a]) => unary_result(op, a) == Some(ty),
        (Op::Compare(Cond::Eq | Cond::Ne), [Array(_), Array(_)]) => ty == Bool,
        (Op::Compare(cond), &[a, b]) if a == b && ty == Bool => match cond {
            Cond::Eq | Cond::Ne | Cond::Lt | Cond::Le => a.is_number(),
            Cond::LtUnsigned | Cond::LeUnsigned => a.is_int(),
        },
        (Op::Select, &[Bool, a, b]) => a == ty && b == ty && !matches!(ty, Void | Vector(..)),
        (Op::Fma, _) => ty.is_float() && args == [ty; 3],
        (Op::Convert, &[a]) => a.is_number() && ty.is_number() && a != ty,
        (Op::ZeroExtend, &[a]) => matches!((a, ty), (Bool, I32) | (I32, I64)),
        (Op::Bitcast, &[a]) => matches!((a, ty), (I32, F32) | (F32, I32) | (I64, F64) | (F64, I64)),
        (Op::Cell, [I32, I32, I32]) | (Op::Length, [Array(_)]) => ty == I32,
        (Op::ThreadIndex(_) | Op::BlockIndex(_) | Op::BlockSize(_) | Op::GridSize(_), []) => ty == I32,
        (Op::Load | Op::LoadConstant | Op::LoadVolatile, &[Array(elem), I32]) => ty == elem.value_type(),
        (Op::LoadVector | Op::LoadAdjacent, &[Array(elem), I32]) => {
            matches!(ty, Vector(loaded, lanes) if loaded == elem && fits_vector(elem, lanes.into()))
        }
        (Op::Lane(lane), &[Vector(elem, lanes)]) => lane < lanes && ty == elem.value_type(),
        (Op::Store, &[Array(elem), I32, value]) => ty == Void && value == elem.value_type(),
        (Op::StoreVector, [Array(elem), I32, values @ ..]) => {
            ty == Void && fits_vector(*elem, values.len()) && values.iter().all(|&value| value == elem.value_type())
        }
        (Op::Atomic(op), &[Array(elem), I32, value]) => {
            let unsigned_takes = matches!(elem, Elem::Int | Elem::Long);
            ty == Void
                && value == elem.value_type()
                && op.arithmetic().map_or(unsigned_takes, |op| binary_takes(op, value))
        }
        (Op::NewArray | Op::PrivateArray(_), [I32]) | (Op::SharedArray, [I32, I32]) => ty.is_array(),
        (Op::NewArray, [I32, Bool]) | (Op::Held, [I32]) => ty.is_array(),
        (Op::Slice, &[array @ Array(_), I32, I32]) => ty == array,
        (Op::View, [Array(_), I64, I32]) => ty.is_array(),
        (Op::LoadAt(access), [Array(_), I64, I64]) => ty == access.elem.value_type(),
        (Op::StoreAt(access), &[Array(_), I64, I64, value]) => ty == Void && value == access.elem.value_type(),
        (Op::Hold, [I32, Array(_)]) => ty == Void,
        (Op::ShuffleDown | Op::Shuffle, &[a, I32]) => a == ty && ty.is_number(),
        (Op::Check(_), [Bool, details @ ..]) => ty == Void && are_details(details),
        (Op::Barrier | Op::Confirm, []) | (Op::Discard, [Array(_)]) => ty == Void,
        (Op::WarpBarrier | Op::Fence, []) => ty == Void,
        (Op::SortByKey, [Array(Elem::Int), I32]) => ty == Array(Elem::Long),
        (Op::RunningTotals, [Array(Elem::Float | Elem::Double), Array(Elem::Boolean)]) => ty == Void,
        (Op::Launch(_), [I64, I64, I64, I32, ..]) => ty == Void,
        (Op::Library(_), [I32, .., Array(Elem::Float | Elem::Double)]) => ty == Void,
        (Op::Survey(it), [Array(Elem::Int), I32]) => ty == I32 && !it.takes_rows(),
        (Op::Survey(it), [Array(Elem::Int), I32, Array(Elem::Int), I32]) => ty == I32 && it.takes_rows(),
        (Op::FaultRecord, []) => ty == Array(Elem::Long),
        (Op::Grid(op), _) => op.well_typed(ty, args),
        (Op::Piece(op), _) => op.well_typed(ty, args),
        (Op::Choose(_), [Bool, ..]) => ty == I32 && args.iter().skip_while(|&&it| it == Bool).all(|&it| it == I64),
        (Op::LaunchCount, []) => ty == I64,
        (Op::Footprint, [Array(_), I64, I64, Bool, Bool, Bool]) | (Op::EndFootprints, []) => ty == Void,
        (Op::WantsFootprints, []) => ty == Bool,
        (Op::Apart, _) => ty == Bool && args.len() > 1 && args.len() % 3 == 1 && args.iter().all(|&arg| arg == I64),
        (Op::FaultFlag, []) => ty == Array(Elem::Int),
        _ => false,
    }
}

fn binary_takes(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | Div | Rem | Min | Max => ty.is_number(),
        And | Or | Xor => ty.is_int() || ty == Type::Bool,
        _ => ty.is_int(),
    }
}

fn unary_result(op: UnaryOp, ty: Type) -> Option<Type> {
    use UnaryOp::*;
    let takes = match op {
        Neg | Abs => ty.is_number(),
        Not | Usually => ty == Type::Bool,
        Sqrt | Floor | Ceil | Rint => ty.is_float(),
        BitCount | LeadingZeros => return ty.is_int().then_some(Type::I32),
        ReverseBits | ReverseBytes => ty.is_int(),
        ToByte | ToShort | FromHalf | ToHalf => ty == Type::I32,
        FastSin | FastCos | FastExp2 | FastLog2 => ty == Type::F32,
    };
    takes.then_some(ty)
}
