//! One kernel for several launches, which [`cortado_plan::joins`] has found can be joined.
//!
//! Each part's code is inlined as it is, with the registers that give its place in its own launch replaced.

use cortado_ir::{Axis, BinaryOp, Builder, Cfg, Cond, Function, Geometry, Op, Origins, Terminator, Type, Value};
use cortado_plan::LazyKernel;
use cortado_plan::joins::{Part, Recipe, Role};

use crate::edit::{ValueMap, call, for_each, instructions, only_if, remove, substitute};

/// Its parameters are those of each part, and then the numbers that [`Recipe`] lists.
pub fn join_kernels(recipe: &Recipe, kernels: &[LazyKernel]) -> Function {
    let mut func = Function::new("joined");
    let mut take = |kernel: &LazyKernel| kernel.params.iter().map(|it| func.add_param(Function::ENTRY, it.0)).collect();
    let args: Vec<Vec<_>> = kernels.iter().map(&mut take).collect();
    let mut number = || func.add_param(Function::ENTRY, Type::I32);
    let mut pieces = Vec::new();
    for ((part, kernel), args) in recipe.parts.iter().zip(kernels).zip(args) {
        let numbers = (0..part.numbers(kernel.geometry)).map(|_| number()).collect();
        pieces.push(Piece { part, kernel, args, numbers, threads: recipe.threads as i32 });
    }
    let prologue = (recipe.parts[0].role == Role::Prologue).then(|| pieces.remove(0));
    let sections: Vec<_> = pieces.chunk_by(|a, b| a.part.section == b.part.section).map(|it| (it, number())).collect();

    let mut b = Builder::at(&mut func, Function::ENTRY);
    let [thread, block] = [Op::ThreadIndex, Op::BlockIndex].map(|register| b.op(register(Axis::X), Type::I32, &[]));
    let output = prologue.map(|it| it.run_prologue(&mut b, thread, block));
    let mut first = b.i32(0);
    for (pieces, blocks) in sections {
        let own = b.sub(block, first);
        let is_inside = b.compare(Cond::LtUnsigned, own, blocks);
        only_if(&mut b, is_inside, |b| {
            for (at, piece) in pieces.iter().enumerate() {
                (at > 0).then(|| b.effect(Op::Barrier, &[]));
                piece.with_shared(output).run(b, thread, own);
            }
        });
        first = b.add(first, blocks);
    }
    b.finish(Terminator::Return(Default::default()));
    func
}

#[derive(Clone)]
struct Piece<'a> {
    part: &'a Part,
    kernel: &'a LazyKernel,
    args: Vec<Value>,
    numbers: Vec<Value>,
    /// Of the joined kernel's blocks.
    threads: i32,
}

impl Piece<'_> {
    /// The same, with the prologue's output in shared memory.
    fn with_shared(&self, output: Option<Value>) -> Self {
        let mut piece = self.clone();
        self.part
            .shared
            .iter()
            .zip(output.iter().cycle())
            .for_each(|(&at, &array)| piece.args[usize::from(at)] = array);
        piece
    }

    /// Gives its output in shared memory, which the first block also copies to the array itself.
    fn run_prologue(&self, b: &mut Builder, thread: Value, block: Value) -> Value {
        let (array, offset) = (self.args[usize::from(self.part.shared[0])], self.numbers[0]);
        let end = b.length(array);
        let (output, zero) = (b.op(Op::SharedArray, b.func.ty(array), &[offset, end]), b.i32(0));
        Piece { numbers: vec![b.i32(1)], ..self.with_shared(Some(output)) }.run_block(b, thread, zero);
        b.effect(Op::Barrier, &[]);
        let (is_first, range) = (b.compare(Cond::Eq, block, zero), [thread, end, b.i32(self.threads)]);
        only_if(b, is_first, |b| {
            for_each(b, range, |b, index| {
                let element = b.load(output, index);
                b.store(array, index, element);
            });
        });
        output
    }

    fn run(&self, b: &mut Builder, thread: Value, block: Value) {
        let (zero, one) = (b.i32(0), b.i32(1));
        match self.part.role {
            Role::Block | Role::Prologue => self.run_block(b, thread, block),
            Role::AllBlocks => {
                let grid = &self.numbers[..self.numbers.len().div_ceil(2)];
                let count = grid.iter().fold(one, |count, &along| b.mul(count, along));
                for_each(b, [zero, count, one], |b, block| self.run_block(b, thread, block));
            }
            Role::Iterations => {
                let (count, each, threads) = (self.numbers[0], self.numbers[1], b.i32(self.threads));
                let first = b.mul(block, each);
                let left = b.sub(count, first);
                let (own, joinable) = (b.min(left, each), self.kernel.joinable.as_ref());
                let iteration = joinable.and_then(|it| it.iteration.as_ref()).expect("the part has iterations");
                let code = self.with_plain_loads(&iteration.function);
                for_each(b, [thread, own, threads], |b, within| {
                    let counter = b.add(first, within);
                    call(b, &code, &[&self.args[..], &[counter]].concat());
                });
            }
        }
    }

    /// Runs the part's block with this number.
    fn run_block(&self, b: &mut Builder, thread: Value, block: Value) {
        let (zero, one) = (b.i32(0), b.i32(1));
        let (grid, size) = match (self.kernel.geometry, &self.numbers[..]) {
            (Geometry::Blocks { threads, .. }, &[blocks]) => ([blocks, one, one], [b.i32(threads as i32), one, one]),
            (_, &[blocks, threads]) => ([blocks, one, one], [threads, one, one]),
            (_, numbers) => ([0, 1, 2].map(|at| numbers[at]), [3, 4, 5].map(|at| numbers[at])),
        };
        let mut digits = |number: Value, [x, y, _]: [Value; 3]| {
            if self.numbers.len() <= 2 {
                return [number, zero, zero];
            }
            let (rest, mut remainder) = (b.binary(BinaryOp::DivUnsigned, number, x), [zero; 2]);
            remainder[0] = b.binary(BinaryOp::RemUnsigned, number, x);
            remainder[1] = b.binary(BinaryOp::RemUnsigned, rest, y);
            [remainder[0], remainder[1], b.binary(BinaryOp::DivUnsigned, rest, y)]
        };
        let registers = [digits(thread, size), digits(block, grid), size, grid].concat();
        let count = size.iter().fold(one, |count, &along| b.mul(count, along));
        let is_whole =
            b.func.int(count) == Some(self.threads.into()) || matches!(self.kernel.geometry, Geometry::Resident { .. });
        let run = |b: &mut Builder| _ = call(b, &self.code(), &[&self.args[..], &registers].concat());
        if is_whole {
            run(b);
            // The next of the part's blocks uses the same shared memory.
            (self.part.role == Role::AllBlocks).then(|| b.effect(Op::Barrier, &[]));
        } else {
            let takes_part = b.compare(Cond::Lt, thread, count);
            only_if(b, takes_part, run);
        }
    }

    /// The part's code with a further parameter for each register.
    fn code(&self) -> Function {
        let (mut func, mut replaced) = (self.with_plain_loads(&self.kernel.function), ValueMap::default());
        let kinds = [Op::ThreadIndex, Op::BlockIndex, Op::BlockSize, Op::GridSize];
        let ops = kinds.into_iter().flat_map(|kind| Axis::ALL.iter().map(move |&axis| kind(axis)));
        let registers: Vec<_> = ops.map(|op| (op, func.add_param(Function::ENTRY, Type::I32))).collect();
        let order = Cfg::new(&func).order;
        for (_, inst) in instructions(&func, &order) {
            replaced.extend(registers.iter().find(|it| it.0 == func[inst].op).map(|it| (inst, it.1)));
        }
        remove(&mut func, &order, replaced.keys().copied());
        substitute(&mut func, &order, &replaced);
        func
    }

    /// A load is no longer constant if another part writes its array.
    fn with_plain_loads(&self, code: &Function) -> Function {
        let positions = self.part.changing.iter().chain(&self.part.shared);
        let (changing, cfg): (Vec<_>, _) =
            (positions.map(|&at| code.params()[usize::from(at)]).collect(), Cfg::new(code));
        let (mut func, origins) = (code.clone(), Origins::new(code, &cfg));
        for (_, inst) in instructions(code, &cfg.order) {
            let changes = || origins.of(code[inst].args[0]).iter().any(|it| changing.contains(it));
            match code[inst].op {
                Op::LoadConstant if changes() => func[inst].op = Op::Load,
                Op::LoadVector if changes() => func[inst].op = Op::LoadAdjacent,
                _ => {}
            }
        }
        func
    }
}
