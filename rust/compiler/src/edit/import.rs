//! Computes a value of one function again in another.

use cortado_ir::{Builder, Function, Value, Values};
use rustc_hash::FxHashMap;

pub struct Importer<'f> {
    from: &'f Function,
    /// None for a value that cannot be had.
    known: FxHashMap<Value, Option<Value>>,
}

impl<'f> Importer<'f> {
    /// `given` pairs values of `from` with what stands for them.
    pub fn new(from: &'f Function, given: impl IntoIterator<Item = (Value, Option<Value>)>) -> Importer<'f> {
        Importer { from, known: given.into_iter().collect() }
    }

    pub fn give(&mut self, value: Value, imported: Option<Value>) {
        self.known.insert(value, imported);
    }

    /// None unless the value is arithmetic on those that were given.
    pub fn import(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let inst = &self.from[value];
        let imported = match self.from.bits(value) {
            Some(bits) => Some(b.func.constant(inst.ty, bits)),
            None if inst.op.is_pure() => {
                let args: Option<Values> = inst.args.iter().map(|&arg| self.import(b, arg)).collect();
                args.map(|args| {
                    Builder { loc: inst.loc, math: inst.math, ..Builder::at(b.func, b.block) }
                        .op(inst.op, inst.ty, &args)
                })
            }
            None => None,
        };
        self.known.insert(value, imported);
        imported
    }
}
