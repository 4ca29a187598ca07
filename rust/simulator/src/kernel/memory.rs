//! Global, shared and private memory, with every access checked.

use std::marker::PhantomData;

use cortado_ir::{AtomicOp, Cond, Elem, eval};

use super::Violation;
use super::dependences::Dependences;

/// What undefined memory holds: large as an integer, and absurd as a float.
pub(super) const GARBAGE: u8 = 0xDB;

/// The top two bits of a place name its space. The rest is a buffer's number under a byte offset in it, a byte
/// offset in shared memory, or a private array's size and offset.
const SPACE: u64 = 3 << 62;
const GLOBAL: u64 = 1 << 62;
const SHARED: u64 = 2 << 62;
const PRIVATE: u64 = 3 << 62;
const NUMBER_BITS: u32 = 16;
/// The byte offsets that a place can hold. A view that is never accessed may have any other.
pub(super) const VIEW_OFFSETS: u64 = (1 << 45) - 1;

/// An array, as held in two registers.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub place: u64,
    pub length: i32,
}

impl View {
    /// The array in register `first` and the next.
    pub fn at(registers: &[u64], first: u32) -> View {
        View { place: registers[first as usize], length: registers[first as usize + 1] as i32 }
    }

    pub fn shared_place(byte_offset: u64) -> u64 {
        SHARED | byte_offset
    }

    pub fn private_place(start: u32, bytes: u32) -> u64 {
        PRIVATE | u64::from(bytes) << 32 | u64::from(start)
    }

    /// The place so many bytes on. A private array is then that much smaller.
    pub fn place_from(self, bytes: u64) -> u64 {
        match self.place & SPACE {
            GLOBAL => self.place + (bytes << NUMBER_BITS),
            _ => {
                let size = (self.place & !SPACE) >> 32;
                View::private_place(self.place as u32 + bytes.min(size) as u32, size.saturating_sub(bytes) as u32)
            }
        }
    }

    /// For global memory: whether its indices are those of the array that the launch was given.
    fn is_from_the_start(self) -> bool {
        (self.place & !SPACE) >> NUMBER_BITS == 0
    }

    pub fn is(self, other: View) -> bool {
        self.length == other.length && (self.length < 0 || self.place == other.place)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub view: View,
    pub index: i32,
    pub elem: Elem,
    pub count: u32,
}

struct Buffer {
    start: *mut u8,
    bytes: u64,
    elem: Elem,
    /// A bit for each element up to the last that the launch has written.
    written: Vec<u64>,
}

/// The arrays that a launch was given.
pub(super) struct Memory {
    buffers: Vec<Buffer>,
    tracks_writes: bool,
    pub dependences: Dependences,
}

impl Memory {
    pub fn new(tracks_writes: bool) -> Memory {
        Memory { buffers: Vec::new(), tracks_writes, dependences: Dependences::default() }
    }

    /// Gives the place of an array, which is the same for the same address and type.
    ///
    /// # Safety
    /// As for [`super::run`], for as long as `self` lives.
    pub unsafe fn add(&mut self, address: u64, elem: Elem, length: i32) -> u64 {
        // A block's length saturates. The kernel holds its views within the size that it is given as a number.
        let is_block = (elem, length) == (Elem::Byte, i32::MAX);
        let bytes = if is_block { u64::MAX } else { length.max(0) as u64 * u64::from(elem.bytes()) };
        let start = std::ptr::with_exposed_provenance_mut(address as usize);
        let number = self.buffers.iter().position(|it| it.start == start && it.elem == elem).unwrap_or_else(|| {
            self.buffers.push(Buffer { start, bytes, elem, written: Vec::new() });
            self.buffers.len() - 1
        });
        self.buffers[number].bytes = self.buffers[number].bytes.max(bytes);
        GLOBAL | number as u64
    }

    fn buffer(&mut self, view: View) -> Option<&mut Buffer> {
        self.buffers.get_mut(((view.place ^ GLOBAL) & (SPACE | ((1 << NUMBER_BITS) - 1))) as usize)
    }
}

/// The memory that a thread has in common with others.
pub(super) struct Spaces<'a> {
    pub global: &'a mut Memory,
    pub shared: &'a mut [u8],
}

impl Access {
    /// Where each element starts in shared memory. Nothing if they lie elsewhere, or outside the array.
    pub fn shared_offsets(self) -> impl Iterator<Item = usize> {
        let is_shared = self.view.place & SPACE == SHARED && (0..self.view.length).contains(&self.index);
        let offset = move |at: u32| (self.view.place as u32 + (self.index as u32 + at) * self.elem.bytes()) as usize;
        (0..if is_shared { self.count } else { 0 }).map(offset)
    }

    /// The word and bits of these elements in [`Buffer::written`]. Being aligned, they span no two words.
    fn written_bits(self) -> (usize, u64) {
        (self.index as usize / 64, ((1 << self.count) - 1) << (self.index % 64))
    }
}

impl Spaces<'_> {
    #[inline(always)]
    pub fn elements<'m>(
        &'m mut self,
        private: &'m mut [u8],
        access: Access,
        constant: bool,
    ) -> Result<Elements<'m>, Violation> {
        let Access { view, index, elem, count } = access;
        if index < 0 || i64::from(index) + i64::from(count) > i64::from(view.length) {
            return Err(Violation::OutOfBounds { index, count, length: view.length });
        }
        let offset = u64::from(view.place as u32);
        // Alignment is judged from `origin`: a real address, or an offset into a space that the device aligns.
        let (storage, available, offset, origin) = if let Some(buffer) = self.global.buffer(view) {
            let (word, bits) = access.written_bits();
            if constant
                && view.is_from_the_start()
                && buffer.written.get(word).is_some_and(|written| written & bits != 0)
            {
                return Err(Violation::StaleLoad { index });
            }
            (buffer.start, buffer.bytes, (view.place & !SPACE) >> NUMBER_BITS, buffer.start.addr() as u64)
        } else if view.place & SPACE == SHARED {
            (self.shared.as_mut_ptr(), self.shared.len() as u64, offset, 0)
        } else {
            let own = &mut private[offset as usize..][..((view.place & !SPACE) >> 32) as usize];
            (own.as_mut_ptr(), own.len() as u64, 0, 0)
        };
        let (first, bytes) = (offset + index as u64 * u64::from(elem.bytes()), count * elem.bytes());
        let end = first + u64::from(bytes);
        if end > available {
            return Err(Violation::BeyondStorage { end, available });
        }
        if (origin + first) & u64::from(bytes - 1) != 0 {
            return Err(Violation::Misaligned { index, bytes });
        }
        Ok(Elements { first: storage.wrapping_add(first as usize), elem, count, storage: PhantomData })
    }

    #[inline(always)]
    pub fn elements_to_write<'m>(
        &'m mut self,
        private: &'m mut [u8],
        access: Access,
    ) -> Result<Elements<'m>, Violation> {
        if self.global.tracks_writes
            && access.view.is_from_the_start()
            && let Some(buffer) = self.global.buffer(access.view)
            && (0..access.view.length).contains(&access.index)
        {
            let (word, bits) = access.written_bits();
            if buffer.written.len() <= word {
                buffer.written.resize(word + 1, 0);
            }
            buffer.written[word] |= bits;
        }
        self.elements(private, access, false)
    }

    /// Up to 16 bytes of shared or global memory.
    pub fn read_bytes(&mut self, access: Access) -> Result<[u8; 16], Violation> {
        let (elements, size, mut bytes) =
            (self.elements(&mut [], access, false)?, access.elem.bytes() as usize, [0; 16]);
        for (lane, chunk) in (0..access.count).zip(bytes.chunks_mut(size)) {
            chunk.copy_from_slice(&elements.get(lane).to_le_bytes()[..size]);
        }
        Ok(bytes)
    }

    pub fn write_bytes(&mut self, access: Access, bytes: [u8; 16]) -> Result<(), Violation> {
        let (elements, all) = (self.elements_to_write(&mut [], access)?, u128::from_le_bytes(bytes));
        (0..access.count).for_each(|lane| elements.set(lane, (all >> (8 * lane * access.elem.bytes())) as u64));
        Ok(())
    }

    pub fn update(&mut self, access: Access, op: AtomicOp, operand: u64) -> Result<(), Violation> {
        if access.view.place & SPACE == PRIVATE {
            return Err(Violation::PrivateAtomic);
        }
        let element = self.elements_to_write(&mut [], access)?;
        let (ty, old) = (access.elem.value_type(), element.get(0));
        let new = match op.arithmetic() {
            Some(op) => eval::binary(op, ty, old, operand),
            None if eval::compare(Cond::LtUnsigned, ty, old, operand) => operand,
            None => old,
        };
        element.set(0, new);
        Ok(())
    }
}

/// Adjacent elements that lie wholly inside valid storage.
pub(super) struct Elements<'m> {
    first: *mut u8,
    elem: Elem,
    count: u32,
    storage: PhantomData<&'m mut [u8]>,
}

impl Elements<'_> {
    #[inline(always)]
    fn pointer(&self, lane: u32) -> *mut u8 {
        assert!(lane < self.count);
        self.first.wrapping_add((lane * self.elem.bytes()) as usize)
    }

    #[inline(always)]
    pub fn get(&self, lane: u32) -> u64 {
        let at = self.pointer(lane);
        // SAFETY: `Spaces::elements` found all `count` elements inside their storage, and this is one of them.
        let raw = unsafe {
            match self.elem.bytes() {
                1 => at.read().into(),
                2 => at.cast::<u16>().read_unaligned().into(),
                4 => at.cast::<u32>().read_unaligned().into(),
                _ => at.cast::<u64>().read_unaligned(),
            }
        };
        self.elem.widen(raw)
    }

    #[inline(always)]
    pub fn set(&self, lane: u32, bits: u64) {
        let at = self.pointer(lane);
        // SAFETY: as in `get`; and no reference to the storage is in use while `self` lives.
        unsafe {
            match self.elem.bytes() {
                1 => at.write(bits as u8),
                2 => at.cast::<u16>().write_unaligned(bits as u16),
                4 => at.cast::<u32>().write_unaligned(bits as u32),
                _ => at.cast::<u64>().write_unaligned(bits),
            }
        }
    }
}
