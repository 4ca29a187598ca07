//! Host code, flattened into numbered steps over registers so that a submission costs little.

use cortado_ir::{
    Block, Cfg, ChoiceId, Edge, Elem, Function, KernelId, Loc, Op, PieceOp, Routine, SiteId, Statistic, Terminator,
    Type, Value,
};
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::arrays::{FAULT_FLAG, FAULT_RECORD};
use crate::plan::Access;
use crate::{LazyKernel, PlanError};

pub(crate) type Register = u32;
/// A launch's argument has an access if it is an array.
pub(crate) type Argument = (Register, Option<Access>);

#[derive(Debug)]
pub(crate) enum Step {
    Compute { op: Op, from: Type, to: Type, args: [Register; 3], result: Register },
    Length { array: Register, result: Register },
    View { elem: Elem, operands: [Register; 3], result: Register },
    Load { array: Register, index: Register, result: Register },
    Store { array: Register, index: Register, value: Register },
    New { elem: Elem, length: Register, is_scratch: bool, result: Register },
    Hold { index: Register, array: Register },
    Held { index: Register, result: Register },
    Discard { array: Register },
    Footprint { array: Register, ends: [Register; 2], flags: [Register; 3] },
    EndFootprints,
    WantsFootprints { result: Register },
    Piece { op: PieceOp, operands: [Register; 4], result: Option<Register> },
    Check { site: SiteId, holds: Register, details: Box<[Register]> },
    Launch { kernel: KernelId, shape: [Register; 4], args: Box<[Argument]> },
    Call { routine: Routine, operands: Box<[(Register, Type)]> },
    Survey { statistic: Statistic, operands: [Register; 4], result: Register },
    Choose { choice: ChoiceId, operands: Box<[Register]>, result: Register },
    LaunchCount { result: Register },
    Apart { numbers: Box<[Register]>, result: Register },
    Confirm,
    Jump(Jump),
    Branch { condition: Register, jumps: Box<[Jump; 2]> },
    Return { scalars: Box<[Register]>, arrays: Box<[Register]> },
    Throw { site: SiteId, details: Box<[Register]> },
    Refuse(SiteId),
}

impl Step {
    pub fn ends_block(&self) -> bool {
        !self.jumps().is_empty() || matches!(self, Step::Return { .. } | Step::Throw { .. } | Step::Refuse(_))
    }

    pub fn jumps(&self) -> &[Jump] {
        match self {
            Step::Jump(jump) => std::slice::from_ref(jump),
            Step::Branch { jumps, .. } => &jumps[..],
            _ => &[],
        }
    }

    pub fn result(&self) -> Option<Register> {
        match *self {
            Step::Compute { result, .. }
            | Step::Length { result, .. }
            | Step::View { result, .. }
            | Step::Load { result, .. }
            | Step::New { result, .. }
            | Step::Held { result, .. }
            | Step::WantsFootprints { result }
            | Step::Survey { result, .. }
            | Step::Choose { result, .. }
            | Step::LaunchCount { result }
            | Step::Apart { result, .. } => Some(result),
            Step::Piece { result, .. } => result,
            _ => None,
        }
    }

    pub fn written_arrays(&self) -> impl Iterator<Item = Register> {
        let (one, args) = match self {
            Step::Store { array, .. } => (Some(*array), &[][..]),
            Step::Call { operands, .. } => (operands.last().map(|it| it.0), &[][..]),
            Step::Launch { args, .. } => (None, &args[..]),
            _ => (None, &[][..]),
        };
        args.iter().filter(|it| it.1.is_some_and(|access| access.writes)).map(|it| it.0).chain(one)
    }
}

#[derive(Debug)]
pub(crate) struct Jump {
    pub step: usize,
    /// From and to, all at once.
    pub moves: Box<[(Register, Register)]>,
}

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub steps: Vec<Step>,
    /// The line of each step.
    pub locs: Vec<Loc>,
    /// The registers before the arguments go in.
    pub initial: Vec<u64>,
    /// These are the first registers.
    pub scalar_params: Vec<Register>,
    pub array_params: Vec<Register>,
    pub array_registers: Vec<Register>,
}

impl Code {
    pub fn new(func: &Function, kernels: &[LazyKernel]) -> Result<Code, PlanError> {
        let order = Cfg::new(func).order;
        let is_step = |value: &&Value| !matches!(func[**value].op, Op::FaultRecord | Op::FaultFlag);
        let mut starts = SecondaryMap::new();
        order.iter().fold(0, |start, &block| {
            starts[block] = start;
            start + func[block].insts.iter().filter(is_step).count() + 1
        });
        let code = Code::default();
        let mut encoder = Encoder { func, kernels, starts, registers: SecondaryMap::new(), code };
        (encoder.code.scalar_params, encoder.code.array_params) = encoder.by_kind(func.params());
        for block in order {
            for &value in func[block].insts.iter().filter(is_step) {
                let step = encoder.instruction(value)?;
                encoder.code.steps.push(step);
            }
            let step = encoder.terminator(&func[block].end);
            encoder.code.steps.push(step);
            encoder.locate(func[block].insts.iter().filter(is_step));
        }
        Ok(encoder.code)
    }
}

struct Encoder<'a> {
    func: &'a Function,
    kernels: &'a [LazyKernel],
    starts: SecondaryMap<Block, usize>,
    registers: SecondaryMap<Value, Option<Register>>,
    code: Code,
}

impl Encoder<'_> {
    fn register(&mut self, value: Value) -> Register {
        *self.registers[value].get_or_insert_with(|| {
            let register = self.code.initial.len() as Register;
            self.code.initial.push(match self.func[value].op {
                Op::Const(bits) => bits,
                Op::FaultRecord => FAULT_RECORD,
                Op::FaultFlag => FAULT_FLAG,
                _ => 0,
            });
            if self.func.ty(value).is_array() {
                self.code.array_registers.push(register);
            }
            register
        })
    }

    /// The registers of the scalars, and those of the arrays.
    fn by_kind(&mut self, values: &[Value]) -> (Vec<Register>, Vec<Register>) {
        let func = self.func;
        let [scalars, arrays] = [false, true].map(|arrays| {
            values
                .iter()
                .filter(|&&value| func.ty(value).is_array() == arrays)
                .map(|&value| self.register(value))
                .collect()
        });
        (scalars, arrays)
    }

    /// Gives lines to a block's steps. What the compiler has added has the line of the code that it prepares for.
    fn locate<'v>(&mut self, insts: impl Iterator<Item = &'v Value>) {
        let of_loop = |op| match op {
            Op::Launch(kernel) => Some(self.kernels[kernel.index()].loc).filter(|&loc| loc != Loc::UNKNOWN),
            _ => None,
        };
        let mut locs: Vec<_> = insts.map(|&it| of_loop(self.func[it].op).unwrap_or(self.func[it].loc)).collect();
        let mut next = self.code.locs.iter().chain(&locs).copied().rfind(|&it| it != Loc::UNKNOWN).unwrap_or_default();
        locs.push(next);
        for loc in locs.iter_mut().rev() {
            next = if *loc == Loc::UNKNOWN { next } else { *loc };
            *loc = next;
        }
        self.code.locs.extend(locs);
    }

    fn instruction(&mut self, value: Value) -> Result<Step, PlanError> {
        let func = self.func;
        let inst = &func[value];
        let [a, b, c, d] = [0, 1, 2, 3].map(|at| inst.args.get(at).map_or(0, |&arg| self.register(arg)));
        let result = if inst.ty == Type::Void { 0 } else { self.register(value) };
        Ok(match (inst.op, inst.ty) {
            (op, to) if op.is_arithmetic() => {
                // An operand that is missing repeats the first, so that the step names no register that it does not
                // use.
                let args = [0, 1, 2].map(|at| if at < inst.args.len() { [a, b, c][at] } else { a });
                Step::Compute { op, from: func.ty(inst.args[0]), to, args, result }
            }
            (Op::Length, _) => Step::Length { array: a, result },
            (Op::View, Type::Array(elem)) => Step::View { elem, operands: [a, b, c], result },
            (Op::Load, _) => Step::Load { array: a, index: b, result },
            (Op::Store, _) => Step::Store { array: a, index: b, value: c },
            (Op::NewArray, Type::Array(elem)) => {
                Step::New { elem, length: a, is_scratch: func.is_scratch(value), result }
            }
            (Op::Hold, _) => Step::Hold { index: a, array: b },
            (Op::Held, _) => Step::Held { index: a, result },
            (Op::Discard, _) => Step::Discard { array: a },
            (Op::Footprint, _) => {
                Step::Footprint { array: a, ends: [b, c], flags: [3, 4, 5].map(|at| self.register(inst.args[at])) }
            }
            (Op::EndFootprints, _) => Step::EndFootprints,
            (Op::WantsFootprints, _) => Step::WantsFootprints { result },
            (Op::Piece(op), ty) => {
                Step::Piece { op, operands: [a, b, c, d], result: (ty != Type::Void).then_some(result) }
            }
            (Op::Check(site), _) => {
                Step::Check { site, holds: a, details: inst.args[1..].iter().map(|&it| self.register(it)).collect() }
            }
            (Op::Launch(kernel), _) => {
                Step::Launch { kernel, shape: [a, b, c, d], args: self.launch_args(kernel.index(), &inst.args[4..])? }
            }
            (Op::Library(routine), _) => Step::Call {
                routine,
                operands: inst.args.iter().map(|&arg| (self.register(arg), func.ty(arg))).collect(),
            },
            (Op::Survey(statistic), _) => Step::Survey { statistic, operands: [a, b, c, d], result },
            (Op::Choose(choice), _) => {
                Step::Choose { choice, operands: inst.args.iter().map(|&arg| self.register(arg)).collect(), result }
            }
            (Op::LaunchCount, _) => Step::LaunchCount { result },
            (Op::Apart, _) => {
                Step::Apart { numbers: inst.args.iter().map(|&arg| self.register(arg)).collect(), result }
            }
            (Op::Confirm, _) => Step::Confirm,
            (op, _) => return Err(PlanError::NotHostCode(op)),
        })
    }

    fn launch_args(&mut self, kernel: usize, args: &[Value]) -> Result<Box<[Argument]>, PlanError> {
        let (func, kernels) = (self.func, self.kernels);
        let params = &kernels.get(kernel).ok_or(PlanError::BadLaunch(kernel))?.params;
        if !args.iter().map(|&arg| func.ty(arg)).eq(params.iter().map(|param| param.0)) {
            return Err(PlanError::BadLaunch(kernel));
        }
        let args = args.iter().zip(params);
        Ok(args.map(|(&arg, &(_, access))| (self.register(arg), func.ty(arg).is_array().then_some(access))).collect())
    }

    fn jump(&mut self, edge: &Edge) -> Jump {
        let func = self.func;
        let pairs = edge.args.iter().zip(&func[edge.block].params);
        let moves = pairs.map(|(&from, &to)| (self.register(from), self.register(to))).collect();
        Jump { step: self.starts[edge.block], moves }
    }

    fn terminator(&mut self, end: &Terminator) -> Step {
        match end {
            Terminator::Unfinished => unreachable!("verified code is finished"),
            Terminator::Jump(edge) => Step::Jump(self.jump(edge)),
            Terminator::Branch(condition, [yes, no]) => {
                Step::Branch { condition: self.register(*condition), jumps: Box::new([self.jump(yes), self.jump(no)]) }
            }
            Terminator::Return(values) => {
                let (scalars, arrays) = self.by_kind(values);
                Step::Return { scalars: scalars.into(), arrays: arrays.into() }
            }
            Terminator::Throw(site, details) => {
                Step::Throw { site: *site, details: details.iter().map(|&it| self.register(it)).collect() }
            }
            Terminator::Refuse(site) | Terminator::Decline(site) => Step::Refuse(*site),
        }
    }
}
