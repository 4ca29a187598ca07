//! Computes a value of one function again in another.

use cortado_ir::{Builder, Function, Math, Op, Type, Value, Values};
use rustc_hash::FxHashMap;

/// What has been computed in one block, so that several importers need not each compute it.
#[derive(Default)]
pub struct Computed(FxHashMap<(Op, Type, Values, Math), Value>);

impl Computed {
    /// For a pure operation.
    pub fn op(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Value {
        *self.0.entry((op, ty, Values::from_slice(args), b.math)).or_insert_with(|| b.op(op, ty, args))
    }
}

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
        self.import_by(b, value, &mut |b, op, ty, args| b.op(op, ty, args))
    }

    /// The same, for a builder that stays in the block of `computed`.
    pub fn import_once(&mut self, b: &mut Builder, value: Value, computed: &mut Computed) -> Option<Value> {
        self.import_by(b, value, &mut |b, op, ty, args| computed.op(b, op, ty, args))
    }

    fn import_by(
        &mut self,
        b: &mut Builder,
        value: Value,
        build: &mut impl FnMut(&mut Builder, Op, Type, &[Value]) -> Value,
    ) -> Option<Value> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let inst = &self.from[value];
        let imported = match self.from.bits(value) {
            Some(bits) => Some(b.func.constant(inst.ty, bits)),
            None if inst.op.is_pure() => {
                let args: Option<Values> = inst.args.iter().map(|&arg| self.import_by(b, arg, build)).collect();
                args.map(|args| {
                    let mut b = Builder { loc: inst.loc, math: inst.math, ..Builder::at(b.func, b.block) };
                    build(&mut b, inst.op, inst.ty, &args)
                })
            }
            None => None,
        };
        self.known.insert(value, imported);
        imported
    }
}
