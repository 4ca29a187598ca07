//! Finds the memory that each array lies in, since an access that names its space is faster than a generic one.

use cortado_ir::{Cfg, Function, Op, Value};
use cranelift_entity::SecondaryMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Space {
    /// Always null.
    #[default]
    Nowhere,
    Global,
    Shared,
    Local,
    /// One space on some paths and another on others.
    Generic,
}

impl Space {
    pub fn join(self, other: Space) -> Space {
        match (self, other) {
            (Space::Nowhere, space) | (space, Space::Nowhere) => space,
            _ if self == other => self,
            _ => Space::Generic,
        }
    }

    pub fn suffix(self) -> &'static str {
        match self {
            Space::Global => ".global",
            Space::Shared => ".shared",
            Space::Local => ".local",
            Space::Nowhere | Space::Generic => "",
        }
    }
}

pub(crate) fn infer(func: &Function, cfg: &Cfg) -> SecondaryMap<Value, Space> {
    let mut spaces = SecondaryMap::new();
    let mut flows = Vec::new();
    for &param in func.params() {
        spaces[param] = Space::Global;
    }
    for &block in &cfg.order {
        for &value in &func[block].insts {
            match func[value].op {
                Op::SharedArray => spaces[value] = Space::Shared,
                Op::PrivateArray(_) => spaces[value] = Space::Local,
                Op::Select => flows.extend(func[value].args[1..].iter().map(|&arg| (arg, value))),
                _ => {}
            }
        }
        for edge in func[block].end.edges() {
            flows.extend(edge.args.iter().copied().zip(func[edge.block].params.iter().copied()));
        }
    }
    flows.retain(|&(_, to)| func.ty(to).is_array());

    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(from, to) in &flows {
            let joined = spaces[to].join(spaces[from]);
            changed |= std::mem::replace(&mut spaces[to], joined) != joined;
        }
    }
    spaces
}
