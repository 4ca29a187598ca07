//! The accesses of some code, and the type of element through which each is made.

use cortado_ir::{Block, ByteAccess, Cfg, Elem, Function, Op, Origins, Value};

use super::groups::{HEAP_GROUPS, OWN};
use crate::edit::{Use, Uses, instructions};

pub struct Site {
    pub inst: Value,
    pub block: Block,
    pub access: ByteAccess,
    pub array: Value,
    pub size: Value,
    pub offset: Value,
    pub stored: Option<Value>,
    /// Whether its bits are those of a floating-point number. None where they are only moved.
    is_float: Option<bool>,
}

impl Site {
    pub fn all(func: &Function, cfg: &Cfg) -> Vec<Site> {
        let uses = Uses::new(func, cfg);
        let describe = |(block, inst): (Block, Value)| {
            let (access, args) = (func[inst].op.byte_access()?, &func[inst].args);
            let stored = args.get(3).copied();
            let users =
                uses.of(inst).iter().map(|it| if let Use::Inst(user) = it.1 { func[user].op } else { Op::Param });
            let ops = users.chain(stored.map(|it| func[it].op));
            let telling = ops.filter(|op| !matches!(op, Op::LoadAt(_) | Op::StoreAt(_) | Op::Const(_)));
            let is_float = telling.map(|op| op == Op::Bitcast).min();
            Some(Site { inst, block, access, array: args[0], size: args[1], offset: args[2], stored, is_float })
        };
        instructions(func, &cfg.order).filter_map(describe).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    pub elem: Elem,
    /// The offset is a multiple of 2 to this power, and so many bytes are moved at a time. It is less than an element
    /// only in an array that can have no view.
    pub scale: u32,
    /// The memory is written, so that its whole group has this unit.
    pub is_shared: bool,
}

impl Unit {
    /// `scales` has the most that each access could move at a time.
    pub fn of_all(func: &Function, cfg: &Cfg, sites: &[Site], scales: &[u32]) -> Vec<Unit> {
        let origins = Origins::new(func, cfg);
        // For each type of array that is passed in: whether it is accessed as itself, and whether that writes.
        let mut plain = [None; HEAP_GROUPS as usize];
        for inst in instructions(func, &cfg.order).map(|it| &func[it.1]) {
            let is_own = inst.op.byte_access().is_some_and(|it| it.group == OWN);
            for &array in inst.args.iter().filter(|_| inst.op.is_load() || inst.op.is_store() || is_own) {
                if origins.of(array).iter().any(|&it| func[it].op != Op::NewArray) && func[array].op != Op::View {
                    let known = &mut plain[func.elem(array) as usize];
                    *known = Some(inst.op.is_store() || inst.op.publishes()).max(*known);
                }
            }
        }
        let unit = |(site, &scale): (&Site, &u32)| {
            let group = site.access.group;
            let members = || sites.iter().zip(scales).filter(|it| it.0.access.group == group);
            let plain = plain.get(usize::from(group)).copied().flatten();
            let is_written = plain == Some(true) || members().any(|it| it.0.stored.is_some());
            if group == OWN || !is_written {
                return Unit::alone(func, site, scale);
            }
            if plain.is_some() {
                return Unit { is_shared: true, ..Unit::native(func, site, scale) };
            }
            let scale = members().map(|it| *it.1).min().unwrap_or(scale);
            let is_float = members().filter_map(|it| it.0.is_float.map(|is| is && it.0.access.scale() == scale)).min();
            Unit { is_shared: true, ..Unit::of_size(func, site, scale, is_float) }
        };
        sites.iter().zip(scales).map(unit).collect()
    }

    pub fn alone(func: &Function, site: &Site, scale: u32) -> Unit {
        match site.access.group {
            OWN => Unit::native(func, site, scale),
            _ => Unit::of_size(func, site, scale, site.is_float.map(|is| is && site.access.scale() == scale)),
        }
    }

    /// The array's own type.
    fn native(func: &Function, site: &Site, scale: u32) -> Unit {
        let elem = func.elem(site.array);
        Unit { elem, scale: scale.min(elem.bytes().ilog2()), is_shared: false }
    }

    fn of_size(func: &Function, site: &Site, scale: u32, is_float: Option<bool>) -> Unit {
        let elem = match (scale, is_float) {
            _ if func.elem(site.array).bytes() == 1 << scale => func.elem(site.array),
            (0, _) => Elem::Byte,
            (1, _) => Elem::Short,
            (2, Some(true)) => Elem::Float,
            (2, _) => Elem::Int,
            (_, Some(true)) => Elem::Double,
            _ => Elem::Long,
        };
        Unit { elem, scale, is_shared: false }
    }

    pub fn is_whole(self) -> bool {
        self.elem.bytes() == 1 << self.scale
    }
}
