//! The operations. Operands are listed in brackets; [`crate::eval`] defines the arithmetic.

use crate::{BulkOp, ByteAccess, ChoiceId, GridOp, KernelId, PieceOp, Routine, SiteId, Statistic};

/// Declares an enum whose variants each have a name in the text form.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &'static [$name] = &[$($name::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }

            pub fn named(text: &str) -> Option<$name> {
                Self::ALL.iter().copied().find(|variant| variant.name() == text)
            }
        }
    };
}

pub(crate) use named;

named! {
    /// Two operands and a result of one type, with Java's meaning. A shift's count is an `I32`, and is masked.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// An integer divided by zero gives some value and no trap: a check has come first.
        Div = "div",
        Rem = "rem",
        DivUnsigned = "divu",
        RemUnsigned = "remu",
        MulHigh = "mulhi",
        MulHighUnsigned = "mulhiu",
        /// Also on `Bool`, as are `Or` and `Xor`.
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        Shr = "shr",
        ShrUnsigned = "ushr",
        /// As `Math.min`: NaN wins, and -0.0 is below 0.0.
        Min = "min",
        Max = "max",
    }
}

impl BinaryOp {
    pub fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | MulHigh | MulHighUnsigned | And | Or | Xor | Min | Max)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::ShrUnsigned)
    }
}

named! {
    /// One operand and, but for the two counts, a result of the same type.
    UnaryOp {
        Neg = "neg",
        /// On `Bool` only.
        Not = "not",
        /// A `Bool` as it is, with the hint that it is nearly always true. See [`crate::RareBlocks`].
        Usually = "usually",
        Abs = "abs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        Rint = "rint",
        /// Gives an `I32`.
        BitCount = "popc",
        /// Gives an `I32`.
        LeadingZeros = "clz",
        ReverseBits = "brev",
        ReverseBytes = "bswap",
        ToByte = "tobyte",
        ToShort = "toshort",
        /// From the bits of a half, in the low end of an `I32`, to those of a float.
        FromHalf = "fromhalf",
        /// From the bits of a float to those of the nearest half, without a sign extension.
        ToHalf = "tohalf",
        /// The hardware's approximation, on `F32` and for fast math only, as are the next three.
        FastSin = "fastsin",
        FastCos = "fastcos",
        FastExp2 = "fastexp2",
        FastLog2 = "fastlog2",
    }
}

named! {
    /// On floats, only `Ne` holds when an operand is NaN. `Eq` and `Ne` also compare the identity of arrays.
    Cond {
        Eq = "eq",
        Ne = "ne",
        Lt = "lt",
        Le = "le",
        LtUnsigned = "ltu",
        LeUnsigned = "leu",
    }
}

named! {
    /// A load, the [`BinaryOp`] of the same name and a store, as one step. `MaxUnsigned` is for `int[]` and `long[]`.
    AtomicOp {
        Add = "add",
        Mul = "mul",
        And = "and",
        Or = "or",
        Xor = "xor",
        Min = "min",
        Max = "max",
        MaxUnsigned = "maxu",
    }
}

impl AtomicOp {
    /// None for `MaxUnsigned`, which Java has no operator for.
    pub fn arithmetic(self) -> Option<BinaryOp> {
        BinaryOp::named(self.name())
    }

    pub fn of(op: BinaryOp) -> Option<AtomicOp> {
        AtomicOp::named(op.name())
    }
}

named! {
    /// A dimension of a launch.
    Axis {
        X = "x",
        Y = "y",
        Z = "z",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Raw bits. A constant belongs to no block, and an array constant is null.
    Const(u64),
    /// A parameter of a block.
    Param,

    Binary(BinaryOp),
    Unary(UnaryOp),
    Compare(Cond),
    /// `[condition, if_true, if_false]`, of any type but a vector.
    Select,
    /// `[a, b, c]`: `a * b + c`, rounded once.
    Fma,
    /// Java's cast from one type of number to another.
    Convert,
    /// `Bool` to `I32`, or `I32` to `I64` without its sign.
    ZeroExtend,
    /// The same bits, between an integer and a float.
    Bitcast,
    /// `[row_start, column, row]`: `row_start + column`, an index into a flattened array of arrays. It promises
    /// that within one array, different pairs of row and column give different indices.
    Cell,

    /// `[array]`: -1 for null.
    Length,
    /// `[array, index]`. Checks have come first: the index is in bounds.
    Load,
    /// `[array, index, value]`: stores the low bytes of the value.
    Store,
    /// `[length]`, not negative: a zeroed array. A second operand, which is always true, marks **scratch**: an array that
    /// is read only where it has been written, and need not be zeroed. The compiler leaves none in a kernel.
    NewArray,
    /// `[holds, details...]`: faults unless `holds`, with from two to [`crate::MAX_DETAILS`] `I32` details. The
    /// compiler leaves none in a kernel.
    Check(SiteId),
    /// `[array, byte_offset, length]`, the offset an `I64`: the array's bytes from there on, as elements of any type. The
    /// array may be a block of more than 2^31 bytes. Making a view never fails. One that is accessed starts inside the
    /// array, at a multiple of its element's size, and of 16 if host code passes it to a kernel. Host code cuts the
    /// length to what the array holds.
    View,
    /// `[array, size, byte_offset]`, both `I64`: the little-endian number there, in an array of any type that has `size`
    /// bytes. Checks have come first. The compiler leaves none, and none of the next.
    LoadAt(ByteAccess),
    /// `[array, size, byte_offset, value]`
    StoreAt(ByteAccess),

    /// Kernels only, like everything down to `PrivateArray`. An `I32`, as are the next three.
    ThreadIndex(Axis),
    BlockIndex(Axis),
    BlockSize(Axis),
    GridSize(Axis),
    /// A load of an element that the kernel cannot have written before. It may be made as late as its first use, past
    /// stores to other arrays. Until a plan is made, host code reads totals so.
    LoadConstant,
    /// A load that sees other threads' stores.
    LoadVolatile,
    /// `[array, index]`, the index a multiple of the lanes: a vector of elements as for `LoadConstant`.
    LoadVector,
    /// The same, of elements in any memory that may have been written, as for `Load`.
    LoadAdjacent,
    /// `[vector]`: one element, widened as by `Load`.
    Lane(u8),
    /// `[array, index, values...]`: 2, 4, 8 or 16 values and at most 16 bytes, the index a multiple of their number.
    StoreVector,
    /// `[array, index, value]`, on global or shared memory, with no result.
    Atomic(AtomicOp),
    /// Waits for every thread of the block.
    Barrier,
    /// Waits for all 32 lanes of the warp.
    WarpBarrier,
    /// Orders the thread's accesses before it, and those that it has seen, ahead of those after it, for the whole device.
    Fence,
    /// `[number, distance]`: the number held by the lane `distance` higher, or one's own where there is none.
    /// All 32 lanes of the warp take part.
    ShuffleDown,
    /// `[number, lane]`: the number held by a lane from 0 to 31. All 32 lanes of the warp take part.
    Shuffle,
    /// `[byte_offset, length]`: a view of the launch's dynamic shared memory, which starts undefined.
    SharedArray,
    /// `[array, start, length]`: a view of part of an array in global or private memory.
    Slice,
    /// `[length]`: a view of storage for this many elements that belongs to the thread and the instruction. It
    /// starts undefined.
    PrivateArray(u32),
    Grid(GridOp),

    /// Host code only, like everything below. `[x, y, z, shared_bytes, arguments...]`, the extents being `I64`.
    Launch(KernelId),
    /// `[array]`: the next launch or library call writes every element before anything reads one.
    Discard,
    /// `[index, array]`: puts an array in the execution's table, where a recursion keeps those of its frames.
    Hold,
    /// `[index]`: takes an array out of that table.
    Held,
    /// `[array, low, high, writes, is_dense, counts_rows]`: the launches up to the next `EndFootprints` may read, or
    /// write, the elements from `low` to `high`, both `I64`. If `is_dense`, they write every one of them. If
    /// `counts_rows`, the two ends are rows of an array of arrays instead, numbered as in a `Cell`. The launches use no
    /// element outside an array's footprints, unless it has none.
    Footprint,
    EndFootprints,
    /// A `Bool`: whether the execution has a use for footprints, which take time to work out.
    WantsFootprints,
    Piece(PieceOp),
    /// The `long[]` in which kernels record their earliest fault.
    FaultRecord,
    /// The `int[]` whose one element a faulting kernel sets.
    FaultFlag,
    /// `[offset, (factor, low, high)...]`, all `I64`: true only if [`crate::apart`] is, as a `Bool`.
    Apart,
    /// `[is_legal..., sizes...]`: asks the cost model about the alternatives of one of the plan's choices, given a
    /// `Bool` for each and the `I64` sizes that their costs depend on. Bit `n` of the `I32` says to try alternative
    /// `n`.
    Choose(ChoiceId),
    /// How many kernels the plan has launched so far, as an `I64`.
    LaunchCount,
    /// Goes on only if no kernel launched so far has faulted.
    Confirm,
    /// `[sizes..., factors..., arrays...]`, none null: a call that may read every array, and writes the last.
    Library(Routine),
    /// `[array, count]`: an `I32` that describes the first `count` elements of an `int[]`, which has that many.
    Survey(Statistic),
    /// `[keys, greatest]`: sorts all but the last of an `int[]`, which is zero, stably. No key is negative or above
    /// `greatest`. Gives a `long[]` with a key in each high half and that key's position in the low half. The compiler
    /// leaves none, and none of the next.
    SortByKey,
    /// `[terms, restarts]`: adds to each element of a floating-point array the one before, from the second on and in order.
    /// Unless the `boolean[]` is null, the elements that it marks stay as they are.
    RunningTotals,
}

impl Op {
    /// Whether the result depends on the operands alone, so that the operation may be moved, shared or dropped.
    pub fn is_pure(self) -> bool {
        use Op::*;
        self.is_arithmetic()
            || matches!(
                self,
                Length | Lane(_) | SharedArray | Slice | View | Apart | FaultRecord | FaultFlag | WantsFootprints
            )
            || matches!(self, ThreadIndex(_) | BlockIndex(_) | BlockSize(_) | GridSize(_))
    }

    /// Whether [`crate::eval::apply`] computes it.
    pub fn is_arithmetic(self) -> bool {
        use Op::*;
        matches!(self, Binary(_) | Unary(_) | Compare(_) | Select | Fma | Convert | ZeroExtend | Bitcast | Cell)
    }

    /// Whether it asks something of the runtime, which keeps every loop around it on the host.
    pub fn is_for_the_runtime(self) -> bool {
        use Op::*;
        self.runs_kernels()
            || matches!(self, Choose(_) | Survey(_) | Discard | Hold | Held | Footprint | EndFootprints | Piece(_))
    }

    /// Whether it has the device write arrays, with no store to show for it.
    pub fn runs_kernels(self) -> bool {
        matches!(self, Op::Launch(_) | Op::Library(_) | Op::SortByKey | Op::RunningTotals)
    }

    pub fn is_load(self) -> bool {
        matches!(self, Op::Grid(op) if op.loads_matrices())
            || matches!(self, Op::Load | Op::LoadConstant | Op::LoadVolatile | Op::LoadVector | Op::LoadAdjacent)
    }

    pub fn is_store(self) -> bool {
        matches!(
            self,
            Op::Store
                | Op::StoreVector
                | Op::Atomic(_)
                | Op::Grid(GridOp::Fetch(_) | GridOp::Copy | GridOp::Bulk(BulkOp::Copy))
        )
    }

    pub fn byte_access(self) -> Option<ByteAccess> {
        match self {
            Op::LoadAt(access) | Op::StoreAt(access) => Some(access),
            _ => None,
        }
    }

    /// Whether any array may have changed after it, as when other threads' writes or a copy's may be seen.
    pub fn publishes(self) -> bool {
        matches!(
            self,
            Op::Barrier
                | Op::WarpBarrier
                | Op::Fence
                | Op::StoreAt(_)
                | Op::Grid(GridOp::AwaitCopies | GridOp::Bulk(BulkOp::Await))
        )
    }

    /// Whether it must stay even when nothing uses its result.
    pub fn has_effect(self) -> bool {
        use Op::*;
        self.is_store()
            || self.is_for_the_runtime()
            || matches!(self, Grid(op) if op != GridOp::NewShared && !op.loads_matrices())
            || matches!(self, Check(_) | Barrier | WarpBarrier | Fence | ShuffleDown | Shuffle | Confirm | StoreAt(_))
    }
}
