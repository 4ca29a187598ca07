//! The memory behind buffers and segments: an array on the heap, or a region of off-heap memory.
//!
//! Their bounds checks, positions and slices are the JDK's own code, on real addresses. Only the access itself is ours.

use cortado_ir::{BinaryOp, Builder, ByteAccess, Elem, Op, Reason, Region, Type, Value};

use crate::classfile::MemberRef;
use crate::limits::INPUT_ARRAY_LENGTH;
use crate::translate::slot::{Array, Layout, Slot};
use crate::translate::{Obstacle, Result, Translator, UNVERIFIABLE};
use crate::{ClassId, RegionFacts};

/// How the names begin of the classes between a call of an accessor and its access.
const ACCESSORS: [&str; 5] =
    ["java.nio.", "java.lang.foreign.", "java.lang.invoke.", "jdk.internal.", "dev.cortado.internal.models."];

pub fn escaping_memory() -> Obstacle {
    let problem = "a memory segment or a direct buffer that the work has made or chosen cannot be returned or stored";
    Obstacle::Stated(
        Reason::Unsupported,
        problem.to_owned(),
        "Keep its offset and size, and slice it where it is used.",
    )
}

impl Translator<'_, '_> {
    pub(in crate::translate) fn is_segment(&mut self, class: ClassId) -> Result<bool> {
        let info = self.classes().info(class)?;
        Ok(info.name.starts_with("jdk/internal/foreign/") && info.name.contains("MemorySegmentImpl"))
    }

    /// Such inputs merge field by field, so that a loop over layers has one copy of each access.
    pub(in crate::translate) fn is_memory(&mut self, class: ClassId) -> Result<bool> {
        Ok(self.is_segment(class)? || self.classes().is_a(class, "java/nio/Buffer")?)
    }

    pub(in crate::translate) fn address_parameter(&mut self, zeros: u8) -> Value {
        let address = self.parameter(Type::I64);
        self.func.placement.addresses.push((address, zeros));
        address
    }

    pub(in crate::translate) fn bind_region(&mut self) -> Slot {
        let block = self.parameter(Type::Array(Elem::Byte));
        let [start, size, address] = [(); 3].map(|()| self.parameter(Type::I64));
        self.func.placement.regions.push(Region { block, start, size, first: 0, zeros: 0, window: 0 });
        Slot::Array(Array::new(Elem::Byte, Layout::Region, &[block, size, address]))
    }

    pub(in crate::translate) fn settle_regions(&mut self) -> Result<()> {
        if self.func.placement.regions.is_empty() {
            return Ok(());
        }
        let facts = self.classes().linker.regions()?;
        let arrays = self.inputs.iter().filter_map(|it| if let Slot::Array(it) = it { Some(it) } else { None });
        let addresses = arrays.filter(|it| it.form.layout == Layout::Region).map(|it| it.parts[2]);
        let placement = &mut self.func.placement;
        for ((region, address), RegionFacts { first, zeros, window }) in
            placement.regions.iter_mut().zip(addresses).zip(facts)
        {
            *region = Region { first, zeros, window, ..*region };
            placement.addresses.push((address, zeros));
        }
        Ok(())
    }

    /// The arguments are the memory, the address, the size, the address's alignment and any value to store.
    pub(super) fn access_memory(&mut self, arguments: &[Slot]) -> Result<Option<Slot>> {
        let [memory, address, size, alignment, value @ ..] = arguments else { return Err(UNVERIFIABLE.into()) };
        let array = match memory {
            Slot::Array(array) if array.form.rank() == 1 && !matches!(array.form.layout, Layout::Wrapped(_)) => array,
            _ => {
                let problem = format!(
                    "this memory is neither a primitive array, nor a buffer or segment that is passed in singly or \
                     among at most {INPUT_ARRAY_LENGTH}"
                );
                let advice = "Pass one buffer or segment that holds it, and offsets into that.";
                return Err(self.refuse_this_path(Obstacle::Stated(Reason::Unsupported, problem, advice)));
            }
        };
        let size = self.func.int(self.number(size, Type::I32)?);
        let integers = [Elem::Byte, Elem::Short, Elem::Int, Elem::Long];
        let elem = integers.into_iter().find(|it| size == Some(it.bytes().into())).ok_or(UNVERIFIABLE)?;
        let zeros = self.func.int(self.number(alignment, Type::I64)?).map_or(0, |it| it.trailing_zeros() as u8);
        let [size, offset] = self.locate_bytes(array, self.number(address, Type::I64)?)?;
        let (access, operands) = (ByteAccess::new(elem, zeros), [array.data(), size, offset]);
        let value = value.first().map(|it| self.number(it, elem.value_type())).transpose()?;
        // What a message says of a dependence is about the caller's code, as it would be for an array.
        let loc = self.source.outside(self.loc(), |it| ACCESSORS.iter().any(|name| it.class.starts_with(name)));
        let mut ir = Builder { loc, ..self.ir() };
        let Some(value) = value else {
            return Ok(Some(Slot::Number(ir.op(Op::LoadAt(access), elem.value_type(), &operands))));
        };
        ir.effect(Op::StoreAt(access), &[&operands[..], &[value]].concat());
        Ok(None)
    }

    /// Has messages call the memory in a field of a buffer or segment what the user's code last called that.
    pub(in crate::translate) fn name_memory(&mut self, holder: &Slot, field: &Slot) {
        if let (Slot::Input(holder), Slot::Array(memory)) = (holder, field)
            && let Some(name) = self.input_names.get(holder).cloned()
            && self.class_of(&Slot::Input(*holder)).and_then(|it| self.is_memory(it)).unwrap_or(false)
        {
            self.func.names.insert(memory.data(), name);
        }
    }

    /// The size of the data, and where an address is in it. On the heap, addresses count from the array's header.
    fn locate_bytes(&mut self, array: &Array, address: Value) -> Result<[Value; 2]> {
        if let (Layout::Region, &[_, size, first]) = (array.form.layout, &array.parts[..]) {
            return Ok([size, self.ir().sub(address, first)]);
        }
        let name = format!("ARRAY_{}_BASE_OFFSET", array.form.elem.java_name().to_uppercase()).into();
        let field = MemberRef { class: "jdk/internal/misc/Unsafe".into(), name, descriptor: "J".into() };
        let Slot::Number(header) = self.get_static(&field)? else { return Err(UNVERIFIABLE.into()) };
        let (zero, mut ir) = (self.int(0), self.ir());
        let start = if array.form.layout == Layout::Row { array.parts[1] } else { zero };
        let [start, size] = [start, ir.length(array.data())].map(|count| {
            let count = ir.convert(Type::I64, count);
            ir.binary_with(BinaryOp::Mul, count, array.form.elem.bytes().into())
        });
        let header = ir.convert(Type::I64, header);
        let offset = ir.sub(address, header);
        Ok([size, ir.add(offset, start)])
    }
}
