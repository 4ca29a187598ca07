//! The operations behind `Grid` and `KernelContext`, where the user's code names its threads.

use crate::op::named;
use crate::{Axis, BulkOp, Elem, GroupOp, Op, Type};

named! {
    /// An atomic update that gives the element's old value. Only `Add` takes floats, and it keeps subnormals.
    FetchOp {
        Add = "add",
        Min = "min",
        Max = "max",
        Exchange = "exch",
        /// The only one with two operands: the expected value, then the new one.
        CompareAndSet = "cas",
    }
}

named! {
    /// What the words of a tensor-core product's factors hold.
    MatrixType {
        F16 = "f16",
        Bf16 = "bf16",
        Int8 = "s8",
        E4m3 = "e4m3",
        E5m2 = "e5m2",
        /// A float's bits, of which the hardware ignores the lowest 13.
        Tf32 = "tf32",
        /// The factors are doubles in place of words, laid out as those of `Tf32` are.
        F64 = "f64",
        Uint8 = "u8",
        /// The left factor has no sign and the right one has, and the other way round.
        Uint8Int8 = "u8.s8",
        Int8Uint8 = "s8.u8",
    }
}

impl MatrixType {
    /// Given whether the left and the right factor have a sign.
    pub fn of_bytes(are_signed: [bool; 2]) -> MatrixType {
        use MatrixType::*;
        [[Uint8, Uint8Int8], [Int8Uint8, Int8]][usize::from(are_signed[0])][usize::from(are_signed[1])]
    }

    /// Whether a warpgroup multiplies these. Bytes of which only one factor has a sign would need a newer driver.
    pub fn suits_warpgroups(self) -> bool {
        matches!(self, MatrixType::F16 | MatrixType::Bf16 | MatrixType::Int8 | MatrixType::Uint8)
    }

    /// That of the left factor alone, and of the right.
    pub fn factors(self) -> [MatrixType; 2] {
        match self {
            MatrixType::Uint8Int8 => [MatrixType::Uint8, MatrixType::Int8],
            MatrixType::Int8Uint8 => [MatrixType::Int8, MatrixType::Uint8],
            _ => [self; 2],
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            MatrixType::F64 => 64,
            MatrixType::Tf32 => 32,
            MatrixType::F16 | MatrixType::Bf16 => 16,
            _ => 8,
        }
    }

    /// How many products one instruction adds to each sum.
    pub fn depth(self) -> u32 {
        (256 / self.bits()).max(8)
    }

    pub fn word(self) -> Type {
        if self == MatrixType::F64 { Type::F64 } else { Type::I32 }
    }

    pub fn accumulator(self) -> Elem {
        match self {
            MatrixType::Int8 | MatrixType::Uint8 | MatrixType::Uint8Int8 | MatrixType::Int8Uint8 => Elem::Int,
            MatrixType::F64 => Elem::Double,
            _ => Elem::Float,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GridOp {
    /// `[blocks x, y, z, threads x, y, z]`, alone in a block that ends in a branch. Every thread runs what lies
    /// between its first edge and the target of its second, where the host goes on. The compiler leaves none.
    Begin,
    /// `[length]`: a zeroed array for the whole block. The compiler leaves none.
    NewShared,

    /// `[array, index, operands...]`, on global or shared memory.
    Fetch(FetchOp),
    /// `[condition]`: an `I32` with a bit for each lane of the warp that has not finished and for which it holds.
    Ballot,
    /// `[shared array, index]`, the index that of an aligned row of 16 bytes. Lanes `8n` to `8n + 7` name the rows
    /// of matrix `n`, of 8 by 8 16-bit elements. Lane `l` gets a word of each: elements `2 (l % 4)` and the next, of
    /// row `l / 4`.
    LoadMatrices,
    /// The same, with each matrix transposed.
    LoadMatricesTransposed,
    /// `[a0..a3, b0, b1, c0..c3]`: the warp's 16 by 8 product, with PTX's layout of fragments.
    Multiply(MatrixType),
    /// `[shared array, index, global array, index, bytes]`: starts to copy 4, 8 or 16 bytes, a constant to which both
    /// ends are aligned. With a `Bool` as a last operand, it writes zeros and reads nothing unless that holds.
    Copy,
    /// Makes a group of the copies that the thread has started since the last.
    CommitCopies,
    /// `[groups]`, a constant: waits until no more than the thread's latest so many groups are unfinished.
    AwaitCopies,
    /// `[sums, (shared array, index, panel bytes) of the left factor, the same of the right, adds]`: a warpgroup starts
    /// a product of 64 rows, with twice as many columns as `sums` has lanes. It replaces the sums unless the constant
    /// `adds` holds. Each warp has 16 rows, laid out as those of `Multiply` are for 8 columns after another.
    ///
    /// The factors are [swizzled](crate::warpgroup::swizzle). If the constant `panel bytes` is 0, each row or column
    /// has a line, of which the product takes 32 bytes. Otherwise the factor is of 16-bit elements, each of the 16
    /// terms has a line with 64 rows or columns, and the next 64 come so many bytes later.
    MultiplyGroup(MatrixType),
    Group(GroupOp),
    Bulk(BulkOp),

    /// `[fault record, fault flag, launch]`: the simulator reports the user's mistakes here. In a grid's kernel those
    /// are in how threads cooperate, and a finished thread takes no part in barriers and shuffles. Any other kernel
    /// that has it relies on `@Parallel`.
    Watch,
    /// The thread is about to finish because of a fault.
    Abandon,
}

impl GridOp {
    pub(crate) const PLAIN: [(GridOp, &str); 14] = [
        (GridOp::MultiplyGroup(MatrixType::F16), "group.f16"),
        (GridOp::MultiplyGroup(MatrixType::Bf16), "group.bf16"),
        (GridOp::MultiplyGroup(MatrixType::Int8), "group.s8"),
        (GridOp::MultiplyGroup(MatrixType::Uint8), "group.u8"),
        (GridOp::Begin, "begin"),
        (GridOp::NewShared, "new"),
        (GridOp::Ballot, "ballot"),
        (GridOp::LoadMatrices, "matrices"),
        (GridOp::LoadMatricesTransposed, "transposed"),
        (GridOp::Copy, "copy"),
        (GridOp::CommitCopies, "commit"),
        (GridOp::AwaitCopies, "await"),
        (GridOp::Watch, "watch"),
        (GridOp::Abandon, "abandon"),
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            GridOp::Fetch(op) => op.name(),
            GridOp::Multiply(ty) => ty.name(),
            GridOp::Group(op) => op.name(),
            GridOp::Bulk(op) => op.name(),
            plain => Self::PLAIN.iter().find(|it| it.0 == plain).map_or("", |it| it.1),
        }
    }

    pub(crate) fn named(text: &str) -> Option<GridOp> {
        let plain = Self::PLAIN.iter().find(|it| it.1 == text).map(|it| it.0);
        plain
            .or_else(|| FetchOp::named(text).map(GridOp::Fetch))
            .or_else(|| MatrixType::named(text).map(GridOp::Multiply))
            .or_else(|| GroupOp::named(text).map(GridOp::Group))
            .or_else(|| BulkOp::named(text).map(GridOp::Bulk))
    }

    /// For each operand of [`GridOp::Begin`], the register that counts up to it.
    pub fn registers() -> impl Iterator<Item = Op> {
        [Op::BlockIndex, Op::ThreadIndex].into_iter().flat_map(|register| Axis::ALL.iter().copied().map(register))
    }

    pub fn loads_matrices(self) -> bool {
        matches!(self, GridOp::LoadMatrices | GridOp::LoadMatricesTransposed)
    }

    pub(crate) fn well_typed(self, ty: Type, args: &[Type]) -> bool {
        use Type::*;
        match (self, args) {
            (GridOp::Begin, [I32, I32, I32, I32, I32, I32])
            | (GridOp::CommitCopies | GridOp::Abandon, [])
            | (GridOp::AwaitCopies, [I32])
            | (GridOp::Copy, [Array(_), I32, Array(_), I32, I32] | [Array(_), I32, Array(_), I32, I32, Bool])
            | (GridOp::Watch, [Array(Elem::Long), Array(Elem::Int), I64]) => ty == Void,
            (GridOp::NewShared, [I32]) => ty.is_array(),
            (GridOp::Ballot, [Bool]) => ty == I32,
            (GridOp::Fetch(op), [Array(elem), I32, operands @ ..]) => {
                let count = 1 + usize::from(op == FetchOp::CompareAndSet);
                ty.storage() == Some(*elem) && operands == &[ty; 2][..count] && (ty.is_int() || op == FetchOp::Add)
            }
            (GridOp::LoadMatrices | GridOp::LoadMatricesTransposed, [Array(_), I32]) => {
                matches!(ty, Vector(Elem::Int, 2 | 4))
            }
            (GridOp::Multiply(factors), _) => {
                let expected = [&[factors.word(); 6][..], &[factors.accumulator().value_type(); 4]].concat();
                ty == Vector(factors.accumulator(), 4) && args == expected
            }
            (GridOp::MultiplyGroup(factors), _) => crate::warpgroup::is_product(factors, ty, args),
            (GridOp::Group(op), _) => op.well_typed(ty, args),
            (GridOp::Bulk(op), _) => op.well_typed(ty, args),
            _ => false,
        }
    }
}

impl Op {
    /// Whether the lanes of a grid's warp wait for each other to perform it.
    pub fn is_warp_operation(self) -> bool {
        matches!(self, Op::Shuffle | Op::Grid(GridOp::Ballot)) || self.needs_whole_warp()
    }

    /// Whether it is a warp operation that is not defined once a lane has finished.
    pub fn needs_whole_warp(self) -> bool {
        matches!(self, Op::Grid(op) if op.loads_matrices() || matches!(op, GridOp::Multiply(_)))
            || self.needs_warpgroup()
    }

    pub fn needs_warpgroup(self) -> bool {
        matches!(self, Op::Grid(GridOp::MultiplyGroup(_) | GridOp::Group(_)))
    }
}
