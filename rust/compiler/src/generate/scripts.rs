//! Launches kernels that are written by hand, and allocates for them.

use cortado_ir::{Builder, Op, Type, Value};
use cortado_plan::Access;

use super::{Generator, Owner};
use crate::kernel::Built;
use crate::kernel::collective::THREADS;
use crate::kernel::script::{Expr, Script, scripted};

pub const READ: Access = Access { reads: true, writes: false };
pub const WRITE: Access = Access { reads: false, writes: true };
pub const UPDATE: Access = Access { reads: true, writes: true };

/// A launch of a script in blocks of [`THREADS`].
pub struct Scripted<'a> {
    pub name: &'a str,
    /// An `I32`.
    pub blocks: Value,
    /// The assembler leaves registers for this many on a multiprocessor.
    pub resident: i32,
    pub shared_bytes: i32,
    /// Each with what the kernel may do to it, if it is an array.
    pub args: Vec<(Value, Access)>,
}

impl Generator {
    pub(super) fn run(
        &mut self,
        b: &mut Builder,
        owner: Owner,
        launch: Scripted,
        write: impl for<'s> FnOnce(&'s Script, &[Expr<'s>]) + Send + 'static,
    ) {
        let describe = |&(arg, access): &(Value, Access)| {
            (b.func.ty(arg), if b.func.ty(arg).is_array() { access } else { Access::default() })
        };
        let mut kernel =
            scripted(launch.name, [THREADS, launch.resident], launch.args.iter().map(describe).collect(), write);
        kernel.joinable =
            (self.joins && b.func.int(launch.blocks) == Some(1)).then(|| super::single_block(false).into());
        let shape = [b.convert(Type::I64, launch.blocks), b.i64(1), b.i64(1), b.i32(launch.shared_bytes)];
        self.launch(
            b,
            owner,
            Built { kernel, inputs: launch.args.iter().map(|it| it.0).collect(), may_spin: false },
            shape,
        );
    }
}

pub fn new_array(b: &mut Builder, ty: Type, length: Value) -> Value {
    b.op(Op::NewArray, Type::Array(ty.storage().expect("a number")), &[length])
}

/// An array whose first user writes all that anything will read.
pub fn scratch(b: &mut Builder, ty: Type, length: Value) -> Value {
    let array = new_array(b, ty, length);
    b.effect(Op::Discard, &[array]);
    array
}
