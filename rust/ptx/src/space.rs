//! Finds the memory that each array lies in, since an access that names its space is faster than a generic one.

use cortado_ir::{Cfg, Function, Op, Origins, Value};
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
    let origins = Origins::new(func, cfg);
    let space_of = |&origin: &Value| match func[origin].op {
        Op::SharedArray => Space::Shared,
        Op::PrivateArray(_) => Space::Local,
        _ => Space::Global,
    };
    let mut spaces = SecondaryMap::new();
    for array in func.values.keys().filter(|&value| func.ty(value).is_array()) {
        spaces[array] = origins.of(array).iter().map(space_of).fold(Space::Nowhere, Space::join);
    }
    spaces
}
