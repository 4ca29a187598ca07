//! Turns a kernel's IR into [`Code`].

use cortado_ir::{
    AtomicOp, BinaryOp, Block, Cfg, Cond, Edge, FetchOp, Function, Geometry, GridOp, Inst, Kernel, Loc, Op, Origins,
    Terminator, Type, UnaryOp, Value, eval,
};
use cranelift_entity::SecondaryMap;

use super::Violation;
use super::code::{
    BLOCK_INDEX, BLOCK_SIZE, Code, GRID_SIZE, GridStep, RESERVED_SLOTS, Slot, Step, Subscript, THREAD_INDEX,
};

/// What a GPU gives one thread.
const MAX_PRIVATE_BYTES: u64 = 512 << 10;

pub(super) fn decode(kernel: &Kernel) -> Result<Code, Violation> {
    let func = &kernel.function;
    let code = Code { registers: vec![0; RESERVED_SLOTS], ..Code::default() };
    let mut decoder = Decoder { func, code, slots: SecondaryMap::new(), jumps: Vec::new(), is_vouched: false };
    decoder.code.params = func.params().iter().map(|&param| (decoder.slot(param), func.ty(param))).collect();

    let cfg = Cfg::new(func);
    let order = &cfg.order;
    let insts = || order.iter().flat_map(|&block| &func[block].insts).map(|&inst| &func[inst]);
    let watch = insts().find(|inst| inst.op == Op::Grid(GridOp::Watch));
    // A tiled kernel that uses a grid's operations is run as a grid, and so searched for races too.
    let is_grid = (watch.is_some() && matches!(kernel.geometry, Geometry::Exact { .. }))
        || insts().any(|inst| match inst.op {
            Op::Grid(GridOp::Fetch(op)) => op != FetchOp::Add,
            op => op.needs_warpgroup() || matches!(op, Op::Grid(GridOp::Multiply(_) | GridOp::Copy | GridOp::Bulk(_))),
        });
    decoder.code.watch = watch.map(|watch| [0, 1, 2].map(|at| decoder.slot(watch.args[at])));
    decoder.is_vouched = watch.is_some() && !is_grid;
    let origins = Origins::new(func, &cfg);
    if decoder.is_vouched {
        let stores = insts().filter(|inst| matches!(inst.op, Op::Store | Op::StoreVector));
        let params = stores.flat_map(|store| origins.of(store.args[0])).filter(|it| func.params().contains(it));
        decoder.code.stored = params.map(|&param| decoder.slot(param)).collect();
    }
    let mut starts = SecondaryMap::<Block, u32>::new();
    for (position, &block) in order.iter().enumerate() {
        starts[block] = decoder.code.steps.len() as u32;
        for &value in &func[block].insts {
            let inst = &func[value];
            let is_joint = is_grid && matches!(inst.op, Op::Grid(_) | Op::Barrier | Op::Shuffle);
            let is_shared = || origins.of(inst.args[0]).iter().any(|&it| func[it].op == Op::SharedArray);
            if is_joint || (is_grid && (inst.op.is_load() || inst.op.is_store()) && is_shared()) {
                decoder.grid_step(&cfg, block, value);
            }
            if !is_joint {
                decoder.instruction(value)?;
            }
        }
        decoder.terminator(&func[block].end, order.get(position + 1).copied())?;
    }
    for (step, block) in decoder.jumps {
        if let Step::Jump { target } | Step::JumpUnless { target, .. } = &mut decoder.code.steps[step] {
            *target = starts[block];
        }
    }
    Ok(decoder.code)
}

struct Decoder<'f> {
    func: &'f Function,
    code: Code,
    slots: SecondaryMap<Value, Option<Slot>>,
    /// The steps whose targets are still to be filled in.
    jumps: Vec<(usize, Block)>,
    /// The kernel relies on `@Parallel`, so its accesses are noted.
    is_vouched: bool,
}

fn slots_for(ty: Type) -> u32 {
    match ty {
        Type::Void => 0,
        Type::Array(_) => 2,
        Type::Vector(_, lanes) => lanes.into(),
        _ => 1,
    }
}

impl Decoder<'_> {
    fn push(&mut self, step: Step) {
        self.code.steps.push(step);
    }

    fn new_slots(&mut self, count: u32) -> Slot {
        let first = self.code.registers.len();
        self.code.registers.resize(first + count as usize, 0);
        first as Slot
    }

    fn slot(&mut self, value: Value) -> Slot {
        if let Some(slot) = self.slots[value] {
            return slot;
        }
        let ty = self.func.ty(value);
        let slot = self.new_slots(slots_for(ty));
        match self.func.bits(value) {
            Some(_) if ty.is_array() => self.code.registers[slot as usize + 1] = u32::MAX.into(),
            Some(bits) => self.code.registers[slot as usize] = bits,
            None => {}
        }
        *self.slots[value].insert(slot)
    }

    /// The register that already holds the result of an instruction with nothing to do.
    fn alias(&mut self, inst: &Inst) -> Option<Slot> {
        Some(match inst.op {
            Op::ThreadIndex(axis) => THREAD_INDEX + axis as Slot,
            Op::BlockIndex(axis) => BLOCK_INDEX + axis as Slot,
            Op::BlockSize(axis) => BLOCK_SIZE + axis as Slot,
            Op::GridSize(axis) => GRID_SIZE + axis as Slot,
            Op::Length => self.slot(inst.args[0]) + 1,
            Op::Lane(lane) => self.slot(inst.args[0]) + Slot::from(lane),
            Op::ZeroExtend | Op::Bitcast => self.slot(inst.args[0]),
            _ => return None,
        })
    }

    fn instruction(&mut self, value: Value) -> Result<(), Violation> {
        let inst = &self.func[value];
        if let Some(slot) = self.alias(inst) {
            self.slots[value] = Some(slot);
            return Ok(());
        }
        let to = self.slot(value);
        let args = [0, 1, 2].map(|at| inst.args.get(at).map_or(0, |&arg| self.slot(arg)));
        let [a, b, c] = args;
        let from = inst.args.first().map_or(Type::Void, |&arg| self.func.ty(arg));
        let at =
            |count: u32| Subscript { array: a, index: b, elem: from.elem().expect("an array"), count: count as u8 };
        match inst.op {
            Op::Select => (0..slots_for(inst.ty))
                .for_each(|part| self.push(Step::Select { to: to + part, condition: a, a: b + part, b: c + part })),
            Op::Compare(cond) if from.is_array() => {
                self.push(Step::SameArray { to, a, b });
                if cond == Cond::Ne {
                    self.arithmetic(to, (Op::Unary(UnaryOp::Not), Type::Bool, Type::Bool), [to; 3]);
                }
            }
            op if op.is_arithmetic() => self.arithmetic(to, (op, from, inst.ty), args),
            op if op.is_load() => {
                let constant = matches!(op, Op::LoadConstant | Op::LoadVector);
                self.code.has_constant_loads |= constant;
                self.code.steps.extend((op == Op::LoadVolatile).then_some(Step::Poll));
                let at = at(slots_for(inst.ty));
                if self.is_vouched && op != Op::LoadVolatile {
                    self.push(Step::NoteLoad { at, constant, loc: inst.loc });
                }
                self.push(Step::Load { to, at, constant });
            }
            Op::Store => self.store(at(1), c, inst.loc),
            Op::StoreVector => {
                let from = self.gather(&inst.args[2..]);
                self.store(at(inst.args.len() as u32 - 2), from, inst.loc);
            }
            Op::Atomic(op) => self.push(Step::Atomic { op, at: at(1), from: c }),
            // One thread runs at a time, and every store is seen at once.
            Op::Grid(GridOp::Fetch(FetchOp::Add)) => {
                self.push(Step::Load { to, at: at(1), constant: false });
                self.push(Step::Atomic { op: AtomicOp::Add, at: at(1), from: c });
            }
            Op::Grid(GridOp::Watch) | Op::Fence => {}
            Op::WarpBarrier => self.push(Step::WarpBarrier),
            Op::Grid(GridOp::Ballot) => self.push(Step::Ballot { to, condition: a }),
            Op::Barrier => self.push(Step::Barrier),
            op @ (Op::ShuffleDown | Op::Shuffle) => {
                self.push(Step::Shuffle { to, number: a, source: b, is_relative: op == Op::ShuffleDown })
            }
            Op::SharedArray => {
                self.code.steps.extend([Step::Shared { to, byte_offset: a }, Step::Copy { to: to + 1, from: b }]);
            }
            Op::View => {
                self.code
                    .steps
                    .extend([Step::View { to, array: a, byte_offset: b }, Step::Copy { to: to + 1, from: c }]);
            }
            Op::Slice => {
                let size = inst.ty.elem().expect("an array").bytes() as u8;
                self.code
                    .steps
                    .extend([Step::Slice { to, array: a, start: b, size }, Step::Copy { to: to + 1, from: c }]);
            }
            Op::PrivateArray(capacity) => {
                let bytes = u64::from(capacity) * u64::from(inst.ty.elem().expect("an array").bytes());
                self.private_array(to, bytes)?;
                self.push(Step::Copy { to: to + 1, from: a });
            }
            other => return Err(Violation::HostCode(other.to_string())),
        }
        Ok(())
    }

    fn store(&mut self, at: Subscript, from: Slot, loc: Loc) {
        if self.is_vouched {
            self.push(Step::NoteStore { at, from, loc });
        }
        self.push(Step::Store { at, from });
    }

    fn grid_step(&mut self, cfg: &Cfg, block: Block, value: Value) {
        let (func, inst) = (self.func, &self.func[value]);
        let dominators = std::iter::successors(Some(block), |&it| (it != Function::ENTRY).then(|| cfg.idom(it)));
        let guard = |block: Block| match cfg.preds(block) {
            [pred] => func[*pred].end.operands().first().copied(),
            _ => None,
        };
        let step = GridStep {
            op: inst.op,
            ty: inst.ty,
            to: self.slot(value),
            args: inst.args.iter().map(|&arg| self.slot(arg)).collect(),
            types: inst.args.iter().map(|&arg| func.ty(arg)).collect(),
            loc: inst.loc,
            guards: dominators.filter_map(guard).map(|it| (self.slot(it), func[it].loc)).collect(),
        };
        self.push(Step::Grid(self.code.grid_steps.len() as u32));
        self.code.grid_steps.push(step);
    }

    fn arithmetic(&mut self, to: Slot, form @ (op, from, _): (Op, Type, Type), args: [Slot; 3]) {
        if let Some(apply) = specialised(op, from) {
            return self.push(Step::Binary { to, apply, a: args[0], b: args[1] });
        }
        self.push(Step::Arithmetic { to, form: self.code.forms.len() as u32, args });
        self.code.forms.push(form);
    }

    /// Copies values into adjacent registers.
    fn gather(&mut self, values: &[Value]) -> Slot {
        let first = self.new_slots(values.len() as u32);
        for (to, &value) in (first..).zip(values) {
            let from = self.slot(value);
            self.push(Step::Copy { to, from });
        }
        first
    }

    fn private_array(&mut self, to: Slot, bytes: u64) -> Result<(), Violation> {
        let start = self.code.private_bytes as u64;
        // Even an empty array has a place of its own.
        let end = start + bytes.max(1);
        if end > MAX_PRIVATE_BYTES {
            return Err(Violation::BeyondStorage { end, available: MAX_PRIVATE_BYTES });
        }
        self.code.private_bytes = end as usize;
        self.push(Step::Private { to, start: start as u32, bytes: bytes as u32 });
        Ok(())
    }

    fn terminator(&mut self, end: &Terminator, next: Option<Block>) -> Result<(), Violation> {
        match end {
            Terminator::Jump(edge) => self.edge(edge, next),
            Terminator::Branch(condition, [if_true, if_false]) => {
                let (condition, test) = (self.slot(*condition), self.code.steps.len());
                self.push(Step::JumpUnless { condition, target: 0 });
                if if_false.args.is_empty() {
                    self.jumps.push((test, if_false.block));
                    self.edge(if_true, next);
                } else {
                    self.edge(if_true, None);
                    self.code.steps[test] = Step::JumpUnless { condition, target: self.code.steps.len() as u32 };
                    self.edge(if_false, next);
                }
            }
            Terminator::Return(_) => self.push(Step::Return),
            other => return Err(Violation::HostCode(format!("{other:?}"))),
        }
        Ok(())
    }

    /// The parameters all change at once, so a source that an earlier copy overwrites is saved first.
    fn edge(&mut self, edge: &Edge, next: Option<Block>) {
        let mut copies: Vec<(Slot, Slot)> = Vec::new();
        for (&param, &arg) in self.func[edge.block].params.iter().zip(&edge.args) {
            let (to, from) = (self.slot(param), self.slot(arg));
            for part in (0..slots_for(self.func.ty(param))).filter(|_| to != from) {
                let mut from = from + part;
                if copies.iter().any(|&(overwritten, _)| overwritten == from) {
                    let saved = self.new_slots(1);
                    self.push(Step::Copy { to: saved, from });
                    from = saved;
                }
                copies.push((to + part, from));
            }
        }
        self.code.steps.extend(copies.into_iter().map(|(to, from)| Step::Copy { to, from }));
        if Some(edge.block) != next {
            self.jumps.push((self.code.steps.len(), edge.block));
            self.push(Step::Jump { target: 0 });
        }
    }
}

/// [`eval`] with its operation and type fixed, so that it compiles to an instruction or two.
fn specialised(op: Op, ty: Type) -> Option<fn(u64, u64) -> u64> {
    macro_rules! specialise {
        ($($ty:ident: [$($binary:ident)*] [$($cond:ident)*])*) => {
            match (ty, op) {
                $($((Type::$ty, Op::Binary(BinaryOp::$binary)) => {
                    Some(|a, b| eval::binary(BinaryOp::$binary, Type::$ty, a, b))
                })*)*
                $($((Type::$ty, Op::Compare(Cond::$cond)) => {
                    Some(|a, b| eval::compare(Cond::$cond, Type::$ty, a, b).into())
                })*)*
                _ => None,
            }
        };
    }
    specialise! {
        Bool: [And Or] []
        I32: [Add Sub Mul And Or Xor Shl Shr ShrUnsigned Min Max] [Eq Ne Lt Le LtUnsigned LeUnsigned]
        I64: [Add Sub Mul And Or Xor Shl Shr ShrUnsigned] [Eq Ne Lt Le LtUnsigned]
        F32: [Add Sub Mul Div] [Lt Le]
        F64: [Add Sub Mul Div] [Lt Le]
    }
}
