//! Passes a kernel more values than the driver takes, by putting some of its scalars in a table.

use cortado_ir::gate::{GATE_WORDS, MAX_LARGE_PARAMETER_WORDS, MAX_PARAMETER_WORDS};
use cortado_ir::{Cfg, Elem, Function, KernelId, Op, Type, Value};
use cortado_plan::{Access, LazyKernel};
use cranelift_entity::EntityRef;

use super::{from_word, to_word};
use crate::edit::{ValueMap, at_start, instructions, keep, map_uses, replace};

const TABLE: Type = Type::Array(Elem::Long);
/// The operands of a launch that come before its arguments.
const SHAPE: usize = 4;
/// Later passes may give a kernel a few arrays more.
pub const MAX_ARRAYS: usize = MAX_LARGE_PARAMETER_WORDS / 2 - 47;

/// Whether a kernel can take these values with no table.
pub fn fits_parameters(func: &Function, inputs: &[Value]) -> bool {
    inputs.iter().map(|&input| 1 + usize::from(func.ty(input).is_array())).sum::<usize>() <= MAX_PARAMETER_WORDS
}

pub fn pack_parameters(host: &mut Function, kernels: &mut [LazyKernel]) {
    for (number, kernel) in kernels.iter_mut().enumerate() {
        let packed = to_pack(kernel);
        if packed.is_empty() {
            continue;
        }
        let is_its_launch = |&inst: &Value| host[inst].op == Op::Launch(KernelId::new(number));
        let launches: Vec<_> = instructions(host, &Cfg::new(host).order).map(|it| it.1).filter(is_its_launch).collect();
        launches.into_iter().for_each(|launch| fill_table(host, launch, &packed));

        let mut params = without(&kernel.params, &packed);
        params.push((TABLE, Access { reads: true, writes: false }));
        let original = kernel.clone();
        let mut reading =
            LazyKernel::new(&kernel.name, kernel.geometry, params, move || read_table(&original.function, &packed));
        (reading.loc, reading.version) = (kernel.loc, kernel.version);
        *kernel = reading;
    }
}

/// The positions of as few scalars as will do. Only a kernel with too many arrays needs a driver that takes more.
fn to_pack(kernel: &LazyKernel) -> Vec<usize> {
    let scalars: Vec<_> = (0..kernel.params.len()).filter(|&at| kernel.params[at].0.is_number()).collect();
    let words = kernel.params.iter().map(|it| 1 + usize::from(it.0.is_array())).sum::<usize>();
    let excess = |limit: usize| if words <= limit { 0 } else { words + 2 + GATE_WORDS - limit };
    let count = Some(excess(MAX_PARAMETER_WORDS)).filter(|&it| it <= scalars.len());
    scalars.into_iter().take(count.unwrap_or_else(|| excess(MAX_LARGE_PARAMETER_WORDS))).collect()
}

fn without<T: Copy>(all: &[T], positions: &[usize]) -> Vec<T> {
    all.iter().enumerate().filter(|it| positions.binary_search(&it.0).is_err()).map(|it| *it.1).collect()
}

fn fill_table(host: &mut Function, launch: Value, packed: &[usize]) {
    let operands = host[launch].args.clone();
    let (shape, args) = operands.split_at(SHAPE);
    replace(host, launch, |b| {
        let length = b.i32(packed.len() as i32);
        let table = b.scratch(Elem::Long, length);
        for (index, &at) in (0..).zip(packed) {
            let (index, word) = (b.i32(index), to_word(b, args[at]));
            b.store(table, index, word);
        }
        b.func[launch].args = [shape, &without(args, packed), &[table]].concat().into();
        keep(b, launch);
    });
}

/// Each block loads what it uses, since all of them together would not fit a thread's registers.
fn read_table(original: &Function, packed: &[usize]) -> Function {
    let (mut func, params) = (original.clone(), original.params());
    func[Function::ENTRY].params = without(params, packed);
    let table = func.add_param(Function::ENTRY, TABLE);
    let indices: rustc_hash::FxHashMap<_, _> = packed.iter().map(|&at| params[at]).zip(0..).collect();
    for block in Cfg::new(original).order {
        let operands = original[block].insts.iter().flat_map(|&inst| original[inst].args.iter().copied());
        let mut loaded = ValueMap::default();
        at_start(&mut func, block, |b| {
            for (value, &index) in
                operands.chain(original[block].end.uses()).filter_map(|it| Some((it, indices.get(&it)?)))
            {
                loaded.entry(value).or_insert_with(|| {
                    let index = b.i32(index);
                    let word = b.op(Op::LoadConstant, Type::I64, &[table, index]);
                    from_word(b, original.ty(value), word)
                });
            }
        });
        map_uses(&mut func, block, |value| *loaded.get(&value).unwrap_or(&value));
    }
    func
}
