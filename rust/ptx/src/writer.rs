//! The state of one kernel's translation, and the dispatch on operations.

use std::fmt::{Arguments, Display, Write};

use cortado_ir::{BinaryOp, Cfg, Function, Op, SourceMap, Type, Value};
use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use crate::bases::Bases;
use crate::bit_tests::OpaqueMasks;
use crate::lines::Lines;
use crate::narrow::Extension;
use crate::operand::{Class, Operand};
use crate::space::{self, Space};

/// A scalar's one operand, an array's address and length, or a vector's words.
pub(crate) type Parts = SmallVec<[Operand; 4]>;

pub(crate) struct Writer<'f> {
    pub func: &'f Function,
    pub cfg: Cfg,
    pub lines: Lines<'f>,
    pub spaces: SecondaryMap<Value, Space>,
    /// Whether a value is an array that some instruction stores to.
    pub is_written: SecondaryMap<Value, bool>,
    pub uses_shared_memory: bool,
    /// The size in bytes of each private array.
    pub private_arrays: Vec<u64>,
    pub bases: Bases,
    pub opaque_masks: OpaqueMasks,
    parts: SecondaryMap<Value, Parts>,
    registers: [u32; Class::ALL.len()],
    labels: u32,
    body: String,
}

impl<'f> Writer<'f> {
    pub fn new(func: &'f Function, source: &'f SourceMap) -> Writer<'f> {
        let (cfg, mut is_written) = (Cfg::new(func), SecondaryMap::new());
        for inst in cfg.order.iter().flat_map(|&block| &func[block].insts).map(|&inst| &func[inst]) {
            if inst.op.is_store() {
                is_written[inst.args[0]] = true;
            }
        }
        Writer {
            func,
            is_written,
            spaces: space::infer(func, &cfg),
            cfg,
            lines: Lines::new(source),
            uses_shared_memory: false,
            private_arrays: Vec::new(),
            bases: Bases::new(),
            opaque_masks: OpaqueMasks::new(),
            parts: SecondaryMap::new(),
            registers: [0; _],
            labels: 0,
            body: String::new(),
        }
    }

    /// The declarations, then the instructions.
    pub fn finish(self) -> String {
        let used = Class::ALL.into_iter().zip(self.registers).filter(|&(_, count)| count > 0);
        let registers = used.map(|(class, count)| format!("    .reg .{class} {}<{count}>;\n", class.prefix()));
        let arrays = self.private_arrays.iter().enumerate();
        let arrays = arrays.map(|(number, bytes)| format!("    .local .align 16 .b8 private{number}[{bytes}];\n"));
        registers.chain(arrays).collect::<String>() + "\n" + &self.body
    }

    pub fn instruction(&mut self, text: Arguments<'_>) {
        writeln!(self.body, "    {text};").expect("a string takes any text");
    }

    pub fn label(&mut self, name: impl Display) {
        writeln!(self.body, "{name}:").expect("a string takes any text");
    }

    pub fn new_label(&mut self, purpose: &str) -> String {
        self.labels += 1;
        format!("${purpose}{}", self.labels)
    }

    pub fn new_register(&mut self, class: Class) -> Operand {
        self.registers[class as usize] += 1;
        Operand::Register(class, self.registers[class as usize] - 1)
    }

    /// Emits `opcode result, operands...` for a new register.
    pub fn compute(&mut self, class: Class, opcode: impl Display, operands: &[&dyn Display]) -> Operand {
        let result = self.new_register(class);
        let operands: String = operands.iter().map(|operand| format!(", {operand}")).collect();
        emit!(self, "{opcode} {result}{operands}");
        result
    }

    pub fn test(&mut self, relation: &str, a: Operand, b: impl Display) -> Operand {
        self.compute(Class::Pred, format_args!("setp.{relation}.{}", a.class().signed()), &[&a, &b])
    }

    pub fn choose(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand {
        let class = if_true.class();
        if class != Class::Pred {
            return self.compute(class, format_args!("selp.{class}"), &[&if_true, &if_false, &condition]);
        }
        let result = self.copy(if_false);
        emit!(self, "@{condition} mov.pred {result}, {if_true}");
        result
    }

    pub fn copy(&mut self, operand: Operand) -> Operand {
        self.compute(operand.class(), format_args!("mov.{}", operand.class()), &[&operand])
    }

    pub fn in_register(&mut self, operand: Operand) -> Operand {
        if matches!(operand, Operand::Register(..)) { operand } else { self.copy(operand) }
    }

    pub fn define(&mut self, value: Value, parts: Parts) {
        self.parts[value] = parts;
    }

    /// Where a value is. A block's parameter gets its registers when it is first mentioned.
    pub fn parts(&mut self, value: Value) -> Parts {
        let inst = &self.func[value];
        match (inst.op, inst.ty) {
            (Op::Const(_), Type::Array(_)) => {
                smallvec![Operand::Immediate(Class::B64, 0), Operand::Immediate(Class::B32, u32::MAX.into())]
            }
            // Only `mov` takes an immediate predicate.
            (Op::Const(bits), Type::Bool) => smallvec![self.copy(Operand::Immediate(Class::Pred, bits))],
            (Op::Const(bits), ty) => smallvec![Operand::Immediate(Class::of(ty), bits)],
            (Op::Param, ty) if self.parts[value].is_empty() => {
                let classes = if ty.is_array() { &[Class::B64, Class::B32][..] } else { &[Class::of(ty)] };
                self.parts[value] = classes.iter().map(|&class| self.new_register(class)).collect();
                self.parts[value].clone()
            }
            _ => self.parts[value].clone(),
        }
    }

    pub fn scalar(&mut self, value: Value) -> Operand {
        self.parts(value)[0]
    }

    pub fn operation(&mut self, value: Value) {
        let inst = &self.func[value];
        self.body.extend(self.lines.directive(inst.loc));
        let args = &inst.args[..];
        let on_arrays = args.last().is_some_and(|&arg| self.func.ty(arg).is_array());
        self.parts[value] = match inst.op {
            Op::Select if on_arrays => self.select_array(value),
            Op::Compare(cond) if on_arrays => smallvec![self.compare_arrays(cond, args[0], args[1])],
            Op::Binary(BinaryOp::And) if let Some(lane) = self.masked_lane(inst) => smallvec![lane],
            Op::Binary(BinaryOp::And) if let Some(bit) = self.opaque_bit_test(inst) => smallvec![bit],
            op if op.is_arithmetic() => smallvec![self.arithmetic(inst)],
            Op::Length => smallvec![self.parts(args[0])[1]],
            Op::SharedArray => self.shared_array(args[0], args[1]),
            Op::View => self.view(inst),
            Op::Slice => self.slice(inst),
            Op::PrivateArray(capacity) => self.private_array(inst, capacity),
            Op::Grid(op) => self.grid_operation(op, inst),
            op if op.is_load() => self.load(inst),
            Op::Lane(lane) => smallvec![self.lane(args[0], lane, Extension::AsLoaded)],
            Op::Store | Op::StoreVector => return self.store(args[0], args[1], &args[2..]),
            Op::Atomic(op) => return self.atomic(op, inst),
            Op::ThreadIndex(axis) => smallvec![self.special_register("tid", axis)],
            Op::BlockIndex(axis) => smallvec![self.special_register("ctaid", axis)],
            Op::BlockSize(axis) => smallvec![self.special_register("ntid", axis)],
            Op::GridSize(axis) => smallvec![self.special_register("nctaid", axis)],
            Op::Barrier => return emit!(self, "bar.sync 0"),
            Op::WarpBarrier => return emit!(self, "bar.warp.sync {}", crate::thread::ALL_LANES),
            Op::Fence => return emit!(self, "fence.acq_rel.gpu"),
            Op::ShuffleDown => smallvec![self.shuffle("down", args[0], args[1])],
            Op::Shuffle => smallvec![self.shuffle("idx", args[0], args[1])],
            other => unreachable!("{other} in kernel {}", self.func.name),
        };
    }
}
