//! Keeps a thread's small arrays in registers, where every subscript is a constant.

use cortado_ir::{Block, Builder, Cfg, Function, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::{Use, Uses, ValueMap, distinct_preds, edges_into, instructions, substitute};

/// A thread has 255 registers.
const MAX_ELEMENTS: i64 = 256;

/// The number of elements of an array that a kernel allocates for one thread, if that is known and small.
pub fn small_length(func: &Function, array: Value) -> Option<usize> {
    let length = match func[array].op {
        Op::NewArray => func.int(func[array].args[0])?,
        Op::PrivateArray(capacity) => capacity.into(),
        _ => return None,
    };
    (0..=MAX_ELEMENTS).contains(&length).then_some(length as usize)
}

pub fn could_be_registers(func: &Function, array: Value) -> bool {
    small_length(func, array).is_some()
}

/// The blocks on whose entry a value defined in `home` is still needed.
pub fn live_blocks(cfg: &Cfg, uses: &Uses, value: Value, home: Block) -> FxHashSet<Block> {
    let mut live = FxHashSet::default();
    let mut work: Vec<_> = uses.of(value).iter().map(|it| it.0).collect();
    while let Some(block) = work.pop() {
        if block != home && live.insert(block) {
            work.extend(cfg.preds(block));
        }
    }
    live
}

/// The elements of each array, as values.
type Contents = FxHashMap<Value, Vec<Value>>;

/// Says whether it found any such array. `func` is the code of one thread.
pub fn promote_arrays(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let uses = Uses::new(func, &cfg);
    let has_constant_subscript = |&(_, user): &(Block, Use)| {
        matches!(user, Use::Inst(inst)
            if matches!(func[inst].op, Op::Load | Op::Store) && func.int(func[inst].args[1]).is_some())
    };
    let is_promotable = |array| could_be_registers(func, array) && uses.of(array).iter().all(has_constant_subscript);
    let (mut lengths, mut live) = (FxHashMap::default(), FxHashMap::<Block, Vec<Value>>::default());
    for (home, array) in instructions(func, &cfg.order).filter(|&(_, inst)| is_promotable(inst)) {
        lengths.extend(small_length(func, array).map(|length| (array, length)));
        live_blocks(&cfg, &uses, array, home).into_iter().for_each(|block| live.entry(block).or_default().push(array));
    }
    if lengths.is_empty() {
        return false;
    }

    let (mut at_end, mut loaded) = (FxHashMap::<Block, Contents>::default(), ValueMap::default());
    let arriving = |block: Block| live.get(&block).into_iter().flatten().copied();
    for &block in &cfg.order {
        let mut contents = Contents::default();
        for array in arriving(block) {
            let elements = match cfg.preds(block) {
                [pred] => at_end[pred][&array].clone(),
                _ => {
                    let zero = zero_element(func, array);
                    (0..lengths[&array]).map(|_| func.add_param(block, func.ty(zero))).collect()
                }
            };
            contents.insert(array, elements);
        }
        rewrite_block(func, block, &lengths, &mut contents, &mut loaded);
        at_end.insert(block, contents);
    }
    for &block in cfg.order.iter().filter(|&&block| cfg.preds(block).len() > 1) {
        for pred in distinct_preds(&cfg, block) {
            let passed = || arriving(block).flat_map(|array| at_end[&pred][&array].iter().copied());
            edges_into(func, pred, block).for_each(|edge| edge.args.extend(passed()));
        }
    }
    substitute(func, &cfg.order, &loaded);
    true
}

fn zero_element(func: &mut Function, array: Value) -> Value {
    func.constant(func.elem(array).value_type(), 0)
}

/// An access outside an array comes after a check that fails, and so never runs.
fn rewrite_block(
    func: &mut Function,
    block: Block,
    lengths: &FxHashMap<Value, usize>,
    contents: &mut Contents,
    loaded: &mut ValueMap,
) {
    for value in std::mem::take(&mut func[block].insts) {
        let inst = func[value].clone();
        if let Some(&length) = lengths.get(&value) {
            contents.insert(value, vec![zero_element(func, value); length]);
        } else if let Some(elements) = inst.args.first().and_then(|array| contents.get_mut(array)) {
            let element = func.int(inst.args[1]).and_then(|index| elements.get_mut(usize::try_from(index).ok()?));
            if inst.op == Op::Load {
                loaded.insert(value, element.map_or_else(|| zero_element(func, inst.args[0]), |it| *it));
            } else if let Some(element) = element {
                let elem = func.elem(inst.args[0]);
                *element = Builder::at(func, block).narrow(elem, inst.args[2]);
            }
        } else {
            func[block].insts.push(value);
        }
    }
}
