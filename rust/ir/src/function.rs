//! Functions, blocks and values.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{BinaryOp, Elem, Loc, Op, Placement, Recursion, SiteId, Type};

/// An instruction, a block parameter or a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct Block(u32);
entity_impl!(Block, "b");

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Values,
    pub loc: Loc,
    pub math: Math,
}

impl Inst {
    pub fn is_fast(&self) -> bool {
        self.math == Math::Fast
    }
}

/// How far float arithmetic may stray from Java's. Each mode allows all that the one before does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Math {
    #[default]
    Exact,
    /// Sums and products may be regrouped.
    Reassociate,
    /// Operations may be fused or approximated.
    Fast,
}

impl Math {
    pub const ALL: [Math; 3] = [Math::Exact, Math::Reassociate, Math::Fast];

    /// What stands before an operation in the text form.
    pub(crate) fn prefix(self) -> &'static str {
        ["", "reassociate ", "fast "][self as usize]
    }
}

/// A jump's target, and the values of that block's parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub args: Values,
}

impl Edge {
    pub fn new(block: Block, args: &[Value]) -> Edge {
        Edge { block, args: Values::from_slice(args) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Default)]
pub enum Terminator {
    /// The block is still being built.
    #[default]
    Unfinished,
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch(Value, [Edge; 2]),
    Return(Values),
    /// Faults, with the details that an [`Op::Check`] has. The compiler leaves none in a kernel.
    Throw(SiteId, Values),
    /// The values in hand cannot run on the device. The compiler leaves none in a kernel.
    Refuse(SiteId),
    /// This version of a loop does not suit the values in hand, and has had no effect, so another may take over. If
    /// there is none it refuses. The compiler leaves none.
    Decline(SiteId),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }

    /// The values it uses itself, leaving out those that it passes along edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(condition, _) => std::slice::from_ref(condition),
            Terminator::Return(values) => values,
            Terminator::Throw(_, details) => details,
            _ => &[],
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        let operands: &mut [Value] = match self {
            Terminator::Branch(condition, _) => std::slice::from_mut(condition),
            Terminator::Return(values) => values,
            Terminator::Throw(_, details) => details,
            _ => &mut [],
        };
        operands.iter_mut().for_each(|value| *value = map(*value));
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args).for_each(|value| *value = map(*value));
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub end: Terminator,
    /// On a loop's header, the line of the loop.
    pub loc: Loc,
    /// On a loop's header: `@Parallel` vouches that its iterations are independent.
    pub vouched: bool,
}

impl BlockData {
    /// The values that it defines: its parameters, then its instructions.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.params.iter().chain(&self.insts).copied()
    }
}

/// Blocks that cannot be reached from the entry, and values in no block, are garbage that everything ignores.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The source's names for values, for messages only.
    pub names: FxHashMap<Value, Arc<str>>,
    /// Inner ones first. The compiler's first pass leaves none, and no other pass may come before it.
    pub recursions: Vec<Recursion>,
    /// Of a whole program, until the compiler has put its accesses into groups.
    pub placement: Placement,
    constants: FxHashMap<(Type, u64), Value>,
}

impl Function {
    /// The first block. Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Block = Block(0);

    pub fn new(name: impl Into<String>) -> Function {
        Function {
            name: name.into(),
            values: PrimaryMap::new(),
            blocks: [BlockData::default()].into_iter().collect(),
            names: FxHashMap::default(),
            recursions: Vec::new(),
            placement: Placement::default(),
            constants: FxHashMap::default(),
        }
    }

    pub fn params(&self) -> &[Value] {
        &self[Function::ENTRY].params
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.detached(Op::Param, ty);
        self[block].params.push(param);
        param
    }

    /// Equal constants are one value.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = ty.truncate(bits);
        if let Some(&known) = self.constants.get(&(ty, bits)) {
            return known;
        }
        let value = self.detached(Op::Const(bits), ty);
        self.constants.insert((ty, bits), value);
        value
    }

    fn detached(&mut self, op: Op, ty: Type) -> Value {
        self.values.push(Inst { op, ty, args: Values::new(), loc: Loc::UNKNOWN, math: Math::Exact })
    }

    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// # Panics
    /// If `array` is not an array.
    pub fn elem(&self, array: Value) -> Elem {
        self.ty(array).elem().expect("an array")
    }

    /// Whether an allocation starts undefined.
    pub fn is_scratch(&self, allocation: Value) -> bool {
        self[allocation].op == Op::NewArray && self[allocation].args.len() > 1
    }

    /// The bits of a constant.
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of an integer constant.
    pub fn int(&self, value: Value) -> Option<i64> {
        let ty = self.ty(value);
        self.bits(value).filter(|_| ty.is_int()).map(|bits| ty.signed(bits))
    }

    /// A value as an operator and its two operands. An [`Op::Cell`] reads as the sum that it is.
    pub fn as_binary(&self, value: Value) -> Option<(BinaryOp, Value, Value)> {
        match (self[value].op, &self[value].args[..]) {
            (Op::Binary(op), &[x, y]) => Some((op, x, y)),
            (Op::Cell, &[x, y, _]) => Some((BinaryOp::Add, x, y)),
            _ => None,
        }
    }
}

macro_rules! index_by {
    ($key:ty => $field:ident: $output:ty) => {
        impl Index<$key> for Function {
            type Output = $output;

            fn index(&self, key: $key) -> &$output {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Function {
            fn index_mut(&mut self, key: $key) -> &mut $output {
                &mut self.$field[key]
            }
        }
    };
}

index_by!(Value => values: Inst);
index_by!(Block => blocks: BlockData);
