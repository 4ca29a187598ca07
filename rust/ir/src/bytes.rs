//! Numbers at byte offsets, which is how buffers and memory segments are accessed.

use std::fmt;

use crate::{Elem, Value};

/// What is known of an [`crate::Op::LoadAt`] or an [`crate::Op::StoreAt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteAccess {
    pub elem: Elem,
    /// How many of the low bits are clear: in the address as the front end has it, and in the offset once `group` is set.
    pub zeros: u8,
    /// Accesses of different groups never meet. The compiler sets it, and `window`.
    pub group: u16,
    /// Zero, or the [`Region::window`] of memory that is too large for one view.
    pub window: u8,
}

impl ByteAccess {
    pub fn new(elem: Elem, zeros: u8) -> ByteAccess {
        ByteAccess { elem, zeros, group: 0, window: 0 }
    }

    /// The binary logarithm of its size.
    pub fn scale(self) -> u32 {
        self.elem.bytes().ilog2()
    }

    pub(crate) fn parse(text: &str) -> Option<ByteAccess> {
        let (name, zeros) = text.split_once('.')?;
        Some(ByteAccess::new(Elem::ALL.into_iter().find(|it| it.java_name() == name)?, zeros.parse().ok()?))
    }
}

impl fmt::Display for ByteAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.elem.java_name(), self.zeros)
    }
}

/// Off-heap memory that a program is given: part of a block. Two regions are the same or have no byte in common.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// A parameter, like the next two. Accesses name the region by this `byte[]`.
    pub block: Value,
    /// Its offset in the block and its size, in bytes.
    pub start: Value,
    pub size: Value,
    /// The position of the first region that is the same.
    pub first: usize,
    /// How many of the low bits of its address are clear.
    pub zeros: u8,
    /// Zero if an `int` can index it. Otherwise it is the whole block, and a view may span 2 to this power of bytes.
    pub window: u8,
}

/// Where a program's buffers and segments lie.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub regions: Vec<Region>,
    /// The parameters that are addresses, and how many of their low bits are clear.
    pub addresses: Vec<(Value, u8)>,
}
