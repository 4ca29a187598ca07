//! Replaces an access at a byte offset by loads or stores of elements.

use cortado_ir::{
    BinaryOp, Builder, Cond, Elem, FaultKind, Function, Op, Site as Fault, SourceMap, Type, UnaryOp, Value,
};
use rustc_hash::FxHashMap;

use super::arithmetic::{Indices, from_bits, to_bits};
use super::groups::{HEAP_GROUPS, OWN};
use super::offsets::Split;
use super::retype::Retyper;
use super::sites::{Site, Unit};
use crate::edit::{ValueMap, substitute};
use crate::loops::Shape;
use crate::refusals;

/// A view of part of a large block, and the offset at which it starts.
#[derive(Clone, Copy)]
pub struct Window {
    pub view: Value,
    pub origin: Value,
}

pub struct Lowering<'a> {
    func: &'a mut Function,
    source: &'a mut SourceMap,
    shape: &'a Shape,
    retyper: Retyper,
    indices: Indices<'a>,
    replaced: ValueMap,
}

impl<'a> Lowering<'a> {
    pub fn new(func: &'a mut Function, source: &'a mut SourceMap, shape: &'a Shape) -> Lowering<'a> {
        let indices = Indices { shape, counters: FxHashMap::default() };
        Lowering { func, source, shape, retyper: Retyper::default(), indices, replaced: ValueMap::default() }
    }

    /// With no window, an access to a large block makes its own view.
    pub fn lower(&mut self, site: &Site, unit: Unit, split: &Split, window: Option<Window>) {
        let view = match window {
            Some(window) => Some(window.view),
            None if site.access.window > 0 => None,
            None => Some(self.retyper.retype(self.func, self.source, self.shape, site.array, unit.elem)),
        };
        let at = self.func[site.block].insts.iter().position(|&it| it == site.inst).expect("it is in its block");
        let (later, loc) = (self.func[site.block].insts.split_off(at), self.func[site.inst].loc);
        let mut b = Builder { loc, ..Builder::at(self.func, site.block) };
        let count = site.access.elem.bytes() >> unit.scale;
        let elements: Vec<_> = match view {
            None => far_elements(&mut b, site, unit, count),
            Some(view) if unit.is_whole() => {
                let first = self.indices.build(&mut b, split, window.map(|it| it.origin));
                if split.may_wrap || !(HEAP_GROUPS..OWN).contains(&site.access.group) {
                    check_within(&mut b, self.source, view, first, count, split.may_wrap.then_some(unit.scale));
                }
                (0..count).map(|at| (view, b.binary_with(BinaryOp::Add, first, at.into()))).collect()
            }
            Some(view) => (0..count).map(|at| holding_element(&mut b, self.source, view, site, unit, at)).collect(),
        };
        match site.stored {
            Some(value) => store(&mut b, site, unit, &elements, value),
            None => _ = self.replaced.insert(site.inst, load(&mut b, site, unit, &elements)),
        }
        self.func[site.block].insts.extend(&later[1..]);
    }

    pub fn finish(self) {
        substitute(self.func, &self.shape.cfg.order, &self.replaced);
    }
}

/// Only `Unsafe` on an array can fail this, or an offset that is within bounds because it has overflowed. It is nearly always
/// proved at launch along with the JDK's own check.
fn check_within(b: &mut Builder, source: &mut SourceMap, view: Value, first: Value, count: u32, wraps: Option<u32>) {
    let length = b.length(view);
    let starts = b.binary_with(BinaryOp::Sub, length, i64::from(count) - 1);
    let mut starts = b.binary_with(BinaryOp::Max, starts, 0);
    let mut fault = Fault::Fault(FaultKind::Index, b.loc);
    if let Some(scale) = wraps {
        starts = b.binary_with(BinaryOp::Min, starts, 1 << (31 - scale));
        fault = Fault::Refusal(refusals::offset_overflows(source.user_loc(b.loc)));
    }
    let within = b.compare(Cond::LtUnsigned, first, starts);
    b.check(source.add_site(fault), within, &[first, length]);
}

/// The element of which a piece is only a part.
fn holding_element(
    b: &mut Builder,
    source: &mut SourceMap,
    array: Value,
    site: &Site,
    unit: Unit,
    at: u32,
) -> (Value, Value) {
    let offset = b.binary_with(BinaryOp::Add, site.offset, i64::from(at) << unit.scale);
    let index = b.binary_with(BinaryOp::Shr, offset, unit.elem.bytes().ilog2().into());
    let index = b.convert(Type::I32, index);
    check_within(b, source, array, index, 1, None);
    (array, index)
}

/// Elements anywhere in a large block: the high bits of an offset choose a view, and the low bits are the index. Since
/// different indices then mean different elements, what the analyses conclude from them holds.
fn far_elements(b: &mut Builder, site: &Site, unit: Unit, count: u32) -> Vec<(Value, Value)> {
    let (reach, bytes) = (1_i64 << (site.access.window - 1), i64::from(site.access.elem.bytes()));
    // A kernel may make an access whose check has failed, and drop the result.
    let last = b.binary_with(BinaryOp::Sub, site.size, bytes);
    let offset = b.min(site.offset, last);
    let offset = b.binary_with(BinaryOp::Max, offset, 0);
    let mut element = |skipped: i64| {
        let offset = b.binary_with(BinaryOp::Add, offset, skipped);
        let (origin, within) = (b.binary_with(BinaryOp::And, offset, -reach), b.convert(Type::I32, offset));
        let left = b.sub(site.size, origin);
        let [length, index] =
            [b.binary_with(BinaryOp::Min, left, reach + 8), b.binary_with(BinaryOp::And, within, reach - 1)].map(
                |bytes| {
                    let bytes = b.convert(Type::I32, bytes);
                    b.binary_with(BinaryOp::Shr, bytes, unit.scale.into())
                },
            );
        (b.op(Op::View, Type::Array(unit.elem), &[site.array, origin, length]), index)
    };
    if unit.is_shared {
        return (0..count).map(|at| element(i64::from(at) << unit.scale)).collect();
    }
    let (view, first) = element(0);
    (0..count).map(|at| (view, b.binary_with(BinaryOp::Add, first, at.into()))).collect()
}

/// Where a piece lies in its element, in bits.
fn shift_of(b: &mut Builder, site: &Site, unit: Unit, at: usize) -> Value {
    let offset = b.convert(Type::I32, site.offset);
    let offset = b.binary_with(BinaryOp::Add, offset, (at as i64) << unit.scale);
    let within = b.binary_with(BinaryOp::And, offset, i64::from(unit.elem.bytes()) - 1);
    b.binary_with(BinaryOp::Shl, within, 3)
}

fn load(b: &mut Builder, site: &Site, unit: Unit, elements: &[(Value, Value)]) -> Value {
    let (ty, bits) = (site.access.elem.value_type(), 8_i64 << unit.scale);
    let mut number = b.func.constant(ty, 0);
    for (at, &(array, index)) in elements.iter().enumerate() {
        let element = b.load(array, index);
        let mut piece = to_bits(b, element);
        if !unit.is_whole() {
            let shift = shift_of(b, site, unit, at);
            piece = b.binary(BinaryOp::Shr, piece, shift);
        }
        piece = b.convert(ty, piece);
        if at + 1 < elements.len() {
            piece = b.binary_with(BinaryOp::And, piece, (1 << bits) - 1);
        }
        piece = b.binary_with(BinaryOp::Shl, piece, at as i64 * bits);
        number = b.or(number, piece);
    }
    match site.access.elem {
        _ if unit.is_whole() && unit.elem != Elem::Char => number,
        Elem::Byte => b.unary(UnaryOp::ToByte, number),
        Elem::Short => b.unary(UnaryOp::ToShort, number),
        _ => number,
    }
}

fn store(b: &mut Builder, site: &Site, unit: Unit, elements: &[(Value, Value)], number: Value) {
    let (ty, bits) = (if unit.elem.bytes() == 8 { Type::I64 } else { Type::I32 }, 8_i64 << unit.scale);
    for (at, &(array, index)) in elements.iter().enumerate() {
        let piece = b.binary_with(BinaryOp::Shr, number, at as i64 * bits);
        let mut piece = b.convert(ty, piece);
        if !unit.is_whole() {
            let (old, shift, mask) =
                (b.load(array, index), shift_of(b, site, unit, at), b.func.constant(ty, (1 << bits) - 1));
            let (old, moved, mask) =
                (to_bits(b, old), b.binary(BinaryOp::Shl, piece, shift), b.binary(BinaryOp::Shl, mask, shift));
            let changes = b.binary(BinaryOp::Xor, old, moved);
            let changes = b.and(changes, mask);
            piece = b.binary(BinaryOp::Xor, old, changes);
        }
        let element = from_bits(b, unit.elem, piece);
        b.store(array, index, element);
    }
}
