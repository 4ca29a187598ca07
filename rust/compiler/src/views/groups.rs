//! Sorts accesses into groups, so that those of different groups never meet.
//!
//! Java has said which regions are the same. Any two arrays of one type that are passed in may be.

use cortado_ir::{BinaryOp, Cfg, Elem, Function, Op, Origins, Type, Value};

use super::zeros::Zeros;
use crate::edit::{ValueMap, at_start, instructions, map_uses};

/// The groups below this are those of arrays on the heap, one for each type.
pub const HEAP_GROUPS: u16 = Elem::ALL.len() as u16;
/// Of an access to an array that the work may have made. That may end up in a thread's registers, and so has no views.
pub const OWN: u16 = u16::MAX;

/// Also has each region named by one value: a view of it, or its block if it is too large for that.
pub fn assign(func: &mut Function) {
    let cfg = Cfg::new(func);
    let (origins, regions) = (Origins::new(func, &cfg), std::mem::take(&mut func.placement.regions));
    let accesses: Vec<_> =
        instructions(func, &cfg.order).map(|it| it.1).filter(|&it| func[it].op.byte_access().is_some()).collect();
    let region_of = |origin: Value| regions.iter().find(|it| it.block == origin);
    let groups_of = |func: &Function, array: Value| -> Vec<usize> {
        let heap = func.elem(array) as usize;
        let of_origin = |&origin: &Value| match region_of(origin) {
            Some(region) => vec![usize::from(HEAP_GROUPS) + region.first],
            // An array from the frames of a recursion could be any.
            None if func[origin].op == Op::Held => {
                (0..regions.len()).map(|at| usize::from(HEAP_GROUPS) + at).chain([heap]).collect()
            }
            None => vec![heap],
        };
        origins.of(array).iter().flat_map(of_origin).collect()
    };
    let mut leaders: Vec<_> = (0..usize::from(HEAP_GROUPS) + regions.len()).collect();
    for &access in &accesses {
        let joined: Vec<_> = groups_of(func, func[access].args[0]).into_iter().map(|it| leaders[it]).collect();
        let least = joined.iter().copied().min().unwrap_or(0);
        leaders.iter_mut().filter(|it| joined.contains(it)).for_each(|it| *it = least);
    }
    for access in accesses {
        let array = func[access].args[0];
        let leader = groups_of(func, array).first().map(|&it| leaders[it]);
        let is_own = origins.of(array).iter().any(|&it| !matches!(func[it].op, Op::Param | Op::Held));
        let members = || regions.iter().filter(|it| Some(leaders[usize::from(HEAP_GROUPS) + it.first]) == leader);
        let base_zeros = members().map(|it| it.zeros).min().unwrap_or(func.elem(array).bytes().ilog2() as u8);
        if let Op::LoadAt(it) | Op::StoreAt(it) = &mut func[access].op {
            it.group = leader.filter(|_| !is_own).map_or(OWN, |it| it as u16);
            it.window = members().map(|it| it.window).max().unwrap_or(0);
            it.zeros = it.zeros.min(base_zeros);
        }
    }

    let mut names = ValueMap::default();
    let views = at_start(func, Function::ENTRY, |b| {
        for region in &regions {
            let name = names.get(&regions[region.first].block).copied().unwrap_or_else(|| match region.window {
                0 => {
                    let length = b.binary_with(BinaryOp::Min, region.size, i32::MAX.into());
                    let length = b.convert(Type::I32, length);
                    b.op(Op::View, Type::Array(Elem::Byte), &[region.block, region.start, length])
                }
                _ => region.block,
            });
            b.func.names.extend(b.func.names.get(&region.block).cloned().map(|it| (name, it)));
            names.insert(region.block, name);
        }
        b.func[Function::ENTRY].insts.len()
    });
    let views: Vec<_> = func[Function::ENTRY].insts.drain(..views).collect();
    cfg.order.iter().for_each(|&block| map_uses(func, block, |value| names.get(&value).copied().unwrap_or(value)));
    func[Function::ENTRY].insts.splice(..0, views);
}

/// Writes into each access what is known of its offset, which a nest no longer shows once it has been taken out.
pub fn note_alignments(func: &mut Function, cfg: &Cfg) {
    let zeros = Zeros::new(func, cfg);
    for (_, inst) in instructions(func, &cfg.order).collect::<Vec<_>>() {
        let known = func[inst].op.byte_access().map_or(0, |_| zeros.of(func, func[inst].args[2]));
        if let Op::LoadAt(it) | Op::StoreAt(it) = &mut func[inst].op {
            it.zeros = it.zeros.max(known as u8);
        }
    }
}
