//! A notation for writing kernels by hand, with operators, variables and structured control.
//!
//! ```text
//! let sum = s.var(s.int(0));
//! s.range(s.thread(), count, THREADS, |at| sum.set(sum.get() + array.at(at)));
//! ```

use std::cell::{Cell, RefCell};
use std::ops;

use cortado_ir::{
    AtomicOp, Axis, BinaryOp, Block, Builder, Cond, Edge, Elem, FetchOp, Function, Geometry, GridOp, Op, Terminator,
    Type, UnaryOp, Value,
};
use cortado_plan::{Access, LazyKernel};

use crate::edit::{block_like, call};
use crate::loops::hoist_all;
use crate::optimise::promote_arrays;
use crate::piece::Piece;
use crate::simplify::simplify;

pub const WARP: i32 = 32;

/// A kernel being written.
pub struct Script {
    func: RefCell<Function>,
    block: Cell<Block>,
    shared_bytes: Cell<i32>,
}

/// A number, a condition or an array. `>>` fills with zeros, and `/` and `%` are unsigned on integers.
#[derive(Clone, Copy)]
pub struct Expr<'s> {
    script: &'s Script,
    value: Value,
}

/// A number that can be assigned. It ends up in a register.
#[derive(Clone, Copy)]
pub struct Variable<'s>(Expr<'s>);

/// An expression, or an integer that takes the type of the other operand.
pub trait Operand: Copy {
    fn value(self, script: &Script, ty: Type) -> Value;
}

impl Operand for Expr<'_> {
    fn value(self, _: &Script, _: Type) -> Value {
        self.value
    }
}

impl Operand for i32 {
    fn value(self, script: &Script, ty: Type) -> Value {
        script.int(self).to(ty).value
    }
}

/// A kernel whose blocks have `threads` each, and whose code `write` gives when it is first needed.
pub fn scripted(
    name: &str,
    [threads, resident]: [i32; 2],
    params: Vec<(Type, Access)>,
    write: impl for<'s> FnOnce(&'s Script, &[Expr<'s>]) + Send + 'static,
) -> LazyKernel {
    let geometry = Geometry::Blocks { threads: threads as u32, resident: resident as u32 };
    LazyKernel::new(name, geometry, params.clone(), move || {
        let mut func = Function::new("script");
        let params: Vec<_> = params.iter().map(|param| func.add_param(Function::ENTRY, param.0)).collect();
        let script = Script { func: func.into(), block: Function::ENTRY.into(), shared_bytes: 0.into() };
        write(&script, &params.into_iter().map(|value| script.wrap(value)).collect::<Vec<_>>());
        script.build(|b| b.finish(Terminator::Return(Default::default())));
        let mut func = script.func.into_inner();
        promote_arrays(&mut func);
        simplify(&mut func);
        hoist_all(&mut func);
        simplify(&mut func);
        func
    })
}

impl Script {
    /// Has `write` add to a function where the builder stands. Its variables are private arrays until they are promoted.
    pub fn within<T>(b: &mut Builder, write: impl FnOnce(&Script) -> T) -> T {
        let func = std::mem::replace(b.func, Function::new("")).into();
        let script = Script { func, block: b.block.into(), shared_bytes: 0.into() };
        let written = write(&script);
        (b.block, *b.func) = (script.block.get(), script.func.into_inner());
        written
    }

    pub fn wrap_all(&self, values: &[Value]) -> Vec<Expr<'_>> {
        values.iter().map(|&value| self.wrap(value)).collect()
    }

    pub fn wrap(&self, value: Value) -> Expr<'_> {
        Expr { script: self, value }
    }

    pub fn build<T>(&self, build: impl FnOnce(&mut Builder) -> T) -> T {
        let mut func = self.func.borrow_mut();
        let mut b = Builder::at(&mut func, self.block.get());
        let built = build(&mut b);
        self.block.set(b.block);
        built
    }

    pub fn op(&self, op: Op, ty: Type, args: &[Expr]) -> Expr<'_> {
        let args: Vec<_> = args.iter().map(|arg| arg.value).collect();
        self.wrap(self.build(|b| b.op(op, ty, &args)))
    }

    pub fn constant(&self, ty: Type, bits: u64) -> Expr<'_> {
        self.wrap(self.build(|b| b.func.constant(ty, bits)))
    }

    pub fn int(&self, value: i32) -> Expr<'_> {
        self.constant(Type::I32, value as u64)
    }

    pub fn long(&self, value: i64) -> Expr<'_> {
        self.constant(Type::I64, value as u64)
    }

    pub fn bool(&self, value: bool) -> Expr<'_> {
        self.constant(Type::Bool, value.into())
    }

    pub fn double(&self, value: f64) -> Expr<'_> {
        self.constant(Type::F64, value.to_bits())
    }

    pub fn thread(&self) -> Expr<'_> {
        self.op(Op::ThreadIndex(Axis::X), Type::I32, &[])
    }

    pub fn lane(&self) -> Expr<'_> {
        self.thread() & (WARP - 1)
    }

    pub fn warp(&self) -> Expr<'_> {
        self.thread() / WARP
    }

    pub fn block(&self) -> Expr<'_> {
        self.op(Op::BlockIndex(Axis::X), Type::I32, &[])
    }

    pub fn blocks(&self) -> Expr<'_> {
        self.op(Op::GridSize(Axis::X), Type::I32, &[])
    }

    pub fn barrier(&self) {
        self.op(Op::Barrier, Type::Void, &[]);
    }

    pub fn fence(&self) {
        self.op(Op::Fence, Type::Void, &[]);
    }

    /// The next part of the block's shared memory, aligned for vectors.
    pub fn shared(&self, ty: Type, length: i32) -> Expr<'_> {
        let (elem, offset) = (ty.storage().expect("a number"), self.shared_bytes.get());
        self.shared_bytes.set(offset + (length as u32 * elem.bytes()).next_multiple_of(16) as i32);
        self.op(Op::SharedArray, Type::Array(elem), &[self.int(offset), self.int(length)])
    }

    pub fn var<'s>(&'s self, first: Expr<'s>) -> Variable<'s> {
        let ty = Type::Array(first.ty().storage().expect("a number"));
        let variable = Variable(self.op(Op::PrivateArray(1), ty, &[self.int(1)]));
        variable.set(first);
        variable
    }

    /// Inlines a function that returns.
    pub fn call(&self, callee: &Function, args: &[Expr]) -> Vec<Expr<'_>> {
        let args: Vec<_> = args.iter().map(|arg| arg.value).collect();
        let results = self.build(|b| call(b, callee, &args)).expect("the function returns");
        results.into_iter().map(|value| self.wrap(value)).collect()
    }

    pub fn run(&self, piece: &Piece, args: &[Expr]) -> Vec<Expr<'_>> {
        self.wrap_all(&self.build(|b| piece.call(b, &values(args))))
    }

    /// A zero of the type of each value.
    pub fn zeros(&self, like: &[Value]) -> Vec<Expr<'_>> {
        self.wrap_all(like).into_iter().map(|it| self.constant(it.ty(), 0)).collect()
    }

    /// The results of `then` if the condition holds, and if not `otherwise`.
    pub fn if_so<'s>(
        &'s self,
        condition: Expr,
        otherwise: &[Expr],
        then: impl FnOnce() -> Vec<Expr<'s>>,
    ) -> Vec<Expr<'s>> {
        let (after, results) = self.build(|b| block_like(b.func, &values(otherwise)));
        self.build(|b| b.continue_if(condition.value, Edge::new(after, &values(otherwise))));
        let own = values(&then());
        self.build(|b| b.jump(after, &own));
        self.block.set(after);
        self.wrap_all(&results)
    }

    pub fn when(&self, condition: Expr, then: impl FnOnce()) {
        self.either(condition, then, || {});
    }

    pub fn either(&self, condition: Expr, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let [other, after] = self.build(|b| [b.func.add_block(), b.func.add_block()]);
        self.build(|b| b.continue_if(condition.value, Edge::new(other, &[])));
        then();
        self.go_on(after, other);
        otherwise();
        self.go_on(after, after);
    }

    pub fn repeat_while<'s>(&'s self, condition: impl FnOnce() -> Expr<'s>, body: impl FnOnce()) {
        let [header, after] = self.build(|b| [b.func.add_block(), b.func.add_block()]);
        self.go_on(header, header);
        let holds = condition();
        self.build(|b| b.continue_if(holds.value, Edge::new(after, &[])));
        body();
        self.go_on(header, after);
    }

    pub fn range<'s>(&'s self, from: Expr<'s>, end: impl Operand, step: impl Operand, body: impl FnOnce(Expr<'s>)) {
        let counter = self.var(from);
        self.repeat_while(
            || counter.get().lt(end),
            || {
                body(counter.get());
                counter.set(counter.get() + step);
            },
        );
    }

    /// Ends the current block with a jump, and continues in `next`.
    fn go_on(&self, target: Block, next: Block) {
        self.build(|b| b.jump(target, &[]));
        self.block.set(next);
    }
}

pub fn values(all: &[Expr]) -> Vec<Value> {
    all.iter().map(|it| it.value).collect()
}

/// Several variables that are read and assigned together.
pub struct Variables<'s>(Vec<Variable<'s>>);

impl<'s> Variables<'s> {
    pub fn new(first: &[Expr<'s>]) -> Self {
        Variables(first.iter().map(|it| it.script.var(*it)).collect())
    }

    pub fn get(&self) -> Vec<Expr<'s>> {
        self.0.iter().map(|it| it.get()).collect()
    }

    pub fn set(&self, values: &[Expr<'s>]) {
        self.0.iter().zip(values).for_each(|(variable, &value)| variable.set(value));
    }
}

impl<'s> Variable<'s> {
    /// What holds it, which [`Expr::as_variable`] turns back.
    pub fn storage(self) -> Value {
        self.0.value
    }

    pub fn get(self) -> Expr<'s> {
        self.0.at(0)
    }

    pub fn set(self, value: impl Operand) {
        self.0.set(0, value);
    }
}

impl<'s> Expr<'s> {
    pub fn script(self) -> &'s Script {
        self.script
    }

    pub fn value(self) -> Value {
        self.value
    }

    pub fn as_variable(self) -> Variable<'s> {
        Variable(self)
    }

    /// The bits of a number or a condition, as an `I64`.
    pub fn to_word(self) -> Expr<'s> {
        self.script.wrap(self.script.build(|b| super::to_word(b, self.value)))
    }

    pub fn word_as(self, ty: Type) -> Expr<'s> {
        self.script.wrap(self.script.build(|b| super::from_word(b, ty, self.value)))
    }

    /// A load that sees other blocks' stores.
    pub fn poll(self, index: impl Operand) -> Expr<'s> {
        self.script.op(Op::LoadVolatile, self.elem().value_type(), &[self, self.operand(index, Type::I32)])
    }

    pub fn update(self, op: AtomicOp, index: impl Operand, value: impl Operand) {
        let args = [self, self.operand(index, Type::I32), self.operand(value, self.elem().value_type())];
        self.script.op(Op::Atomic(op), Type::Void, &args);
    }

    /// Adds to an element atomically, and gives what it was.
    pub fn fetch_add(self, index: impl Operand, value: impl Operand) -> Expr<'s> {
        let ty = self.elem().value_type();
        let args = [self, self.operand(index, Type::I32), self.operand(value, ty)];
        self.script.op(Op::Grid(GridOp::Fetch(FetchOp::Add)), ty, &args)
    }

    pub fn ty(self) -> Type {
        self.script.func.borrow().ty(self.value)
    }

    fn elem(self) -> Elem {
        self.ty().elem().expect("an array")
    }

    fn operand(self, operand: impl Operand, ty: Type) -> Expr<'s> {
        self.script.wrap(operand.value(self.script, ty))
    }

    pub fn binary(self, op: BinaryOp, other: impl Operand) -> Expr<'s> {
        let other = self.operand(other, if op.is_shift() { Type::I32 } else { self.ty() });
        self.script.op(Op::Binary(op), self.ty(), &[self, other])
    }

    pub fn compare(self, cond: Cond, other: impl Operand) -> Expr<'s> {
        self.script.op(Op::Compare(cond), Type::Bool, &[self, self.operand(other, self.ty())])
    }

    pub fn is(self, other: impl Operand) -> Expr<'s> {
        self.compare(Cond::Eq, other)
    }

    pub fn is_not(self, other: impl Operand) -> Expr<'s> {
        self.compare(Cond::Ne, other)
    }

    pub fn lt(self, other: impl Operand) -> Expr<'s> {
        self.compare(Cond::Lt, other)
    }

    pub fn gt(self, other: impl Operand) -> Expr<'s> {
        self.operand(other, self.ty()).lt(self)
    }

    pub fn min(self, other: impl Operand) -> Expr<'s> {
        self.binary(BinaryOp::Min, other)
    }

    pub fn max(self, other: impl Operand) -> Expr<'s> {
        self.binary(BinaryOp::Max, other)
    }

    pub fn abs(self) -> Expr<'s> {
        self.script.op(Op::Unary(UnaryOp::Abs), self.ty(), &[self])
    }

    pub fn bit_count(self) -> Expr<'s> {
        self.script.op(Op::Unary(UnaryOp::BitCount), Type::I32, &[self])
    }

    /// How many pieces of `size` cover it.
    pub fn pieces(self, size: impl Operand) -> Expr<'s> {
        (self + size - 1) / size
    }

    pub fn select(self, if_true: Expr<'s>, if_false: impl Operand) -> Expr<'s> {
        self.script.op(Op::Select, if_true.ty(), &[self, if_true, self.operand(if_false, if_true.ty())])
    }

    pub fn to(self, ty: Type) -> Expr<'s> {
        self.script.op(Op::Convert, ty, &[self])
    }

    /// From a float to the integer with its bits, or back.
    pub fn reinterpret(self) -> Expr<'s> {
        self.script.op(Op::Bitcast, twin(self.ty()), &[self])
    }

    pub fn length(self) -> Expr<'s> {
        self.script.op(Op::Length, Type::I32, &[self])
    }

    pub fn at(self, index: impl Operand) -> Expr<'s> {
        self.script.op(Op::Load, self.elem().value_type(), &[self, self.operand(index, Type::I32)])
    }

    /// Loads `count` elements from an aligned index, 16 bytes at a time.
    pub fn run_at(self, index: Expr<'s>, count: i32) -> Vec<Expr<'s>> {
        let values = self.script.build(|b| super::pieces::load_adjacent(b, self.value, index.value, count));
        values.into_iter().map(|value| self.script.wrap(value)).collect()
    }

    pub fn set(self, index: impl Operand, value: impl Operand) {
        let args = [self, self.operand(index, Type::I32), self.operand(value, self.elem().value_type())];
        self.script.op(Op::Store, Type::Void, &args);
    }

    /// The value of the lane `distance` higher, or one's own where there is none.
    pub fn of_higher_lane(self, distance: i32) -> Expr<'s> {
        self.script.op(Op::ShuffleDown, self.ty(), &[self, self.script.int(distance)])
    }

    pub fn of_lane(self, lane: impl Operand) -> Expr<'s> {
        self.script.op(Op::Shuffle, self.ty(), &[self, self.operand(lane, Type::I32)])
    }

    /// A bit for each lane of the warp in which the condition holds.
    pub fn ballot(self) -> Expr<'s> {
        self.script.op(Op::Grid(GridOp::Ballot), Type::I32, &[self])
    }
}

/// The integer type that has a float's size, or the other way round.
pub fn twin(ty: Type) -> Type {
    match ty {
        Type::F32 => Type::I32,
        Type::F64 => Type::I64,
        Type::I32 => Type::F32,
        _ => Type::F64,
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident => $on_floats:ident $on_others:ident),*) => {
        $(impl<'s, T: Operand> ops::$operator<T> for Expr<'s> {
            type Output = Expr<'s>;

            fn $method(self, other: T) -> Expr<'s> {
                self.binary(if self.ty().is_float() { BinaryOp::$on_floats } else { BinaryOp::$on_others }, other)
            }
        })*
    };
}

operators!(
    Add add => Add Add, Sub sub => Sub Sub, Mul mul => Mul Mul, Div div => Div DivUnsigned, Rem rem => Rem RemUnsigned,
    BitAnd bitand => And And, BitOr bitor => Or Or, BitXor bitxor => Xor Xor, Shl shl => Shl Shl,
    Shr shr => ShrUnsigned ShrUnsigned
);

impl<'s> ops::Not for Expr<'s> {
    type Output = Expr<'s>;

    fn not(self) -> Expr<'s> {
        self.script.op(Op::Unary(UnaryOp::Not), Type::Bool, &[self])
    }
}
