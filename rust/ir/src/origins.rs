//! Which arrays an array value may be, through block parameters, selects, slices and views.

use cranelift_entity::SecondaryMap;

use crate::{Cfg, Function, Op, Value, Values};

/// An origin is a function parameter, or an instruction that makes an array. Null has none.
#[derive(Debug)]
pub struct Origins(SecondaryMap<Value, Values>);

impl Origins {
    pub fn new(func: &Function, cfg: &Cfg) -> Origins {
        let mut origins = SecondaryMap::<Value, Values>::new();
        let mut flows = Vec::new();
        func.params().iter().filter(|&&param| func.ty(param).is_array()).for_each(|&param| origins[param].push(param));
        for &block in &cfg.order {
            for &value in func[block].insts.iter().filter(|&&value| func.ty(value).is_array()) {
                match func[value].op {
                    Op::Select => flows.extend(func[value].args[1..].iter().map(|&from| (from, value))),
                    Op::Slice | Op::View | Op::Piece(_) => flows.push((func[value].args[0], value)),
                    _ => origins[value].push(value),
                }
            }
            for edge in func[block].end.edges() {
                let pairs = edge.args.iter().copied().zip(func[edge.block].params.iter().copied());
                flows.extend(pairs.filter(|&(from, _)| func.ty(from).is_array()));
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(from, to) in &flows {
                for origin in origins[from].clone() {
                    if !origins[to].contains(&origin) {
                        origins[to].push(origin);
                        changed = true;
                    }
                }
            }
        }
        Origins(origins)
    }

    pub fn of(&self, array: Value) -> &[Value] {
        &self.0[array]
    }
}
