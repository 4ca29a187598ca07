//! A scatter whose indices may repeat, as in `out[where[i]] = v`. Java keeps the last iteration's store.
//!
//! Each store becomes an atomic maximum of a word that has the store's rank in Java's order above 32 bits of its value. A
//! pass over the array then unpacks the words that are set. A wider value takes two words, which the same store wins.

use cortado_ir::{BinaryOp, Builder, Cond, Function, Op, Type, Value};

use super::{Draft, Otherwise, count_up, elements, is_scattered, new_array};
use crate::analysis::{Access, Nest, Sharing};
use crate::edit::{only_if, replace};
use crate::kernel::{from_word, to_word};
use crate::loops::LoopId;
use crate::normalise::scratch::Rows;

/// The stores to one array.
struct Scatter {
    stores: Vec<Access>,
    /// The number of the iteration of the loops around them.
    number: Value,
    words: i64,
}

pub fn keep_last_store(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let accesses = nest.is_simple(nest.root).then(|| nest.accesses())?;
    let is_target = |store: &&Access| {
        let is_unread = accesses.iter().all(|it| !it.may_share(store) || (it.writes() && it.array == store.array));
        store.writes()
            && nest.is_invariant(store.array)
            && is_scattered(nest, store)
            && is_unread
            && !nest.is_invariant(nest.func[store.inst].args[2])
    };
    let mut arrays: Vec<_> = accesses.iter().filter(is_target).map(|it| it.array).collect();
    arrays.sort_unstable();
    arrays.dedup();
    let mut draft = (!arrays.is_empty()).then(|| Draft::of(nest, accesses.clone()))?;
    let others: Vec<_> = accesses.iter().filter(|it| !arrays.contains(&it.array)).cloned().collect();
    nest.clone().independence(&others, nest.root, Sharing::Commuting).ok()?;
    let scatters: Vec<_> = arrays.iter().map(|&array| Scatter::of(&mut draft, array)).collect::<Option<_>>()?;
    let allocate = |b: &mut Builder, it: &Scatter| {
        let length = elements(b, it.stores[0].array);
        let length = b.binary_with(BinaryOp::Mul, length, it.words);
        new_array(b, Type::I64, length)
    };
    let (mut func, packed) =
        draft.begin(otherwise, |b| scatters.iter().map(|it| allocate(b, it)).collect::<Vec<_>>())?;
    draft.end(&mut func, |b| scatters.iter().zip(&packed).for_each(|(it, &packed)| it.unpack(b, packed)));
    scatters.iter().zip(packed).for_each(|(it, packed)| it.pack(&mut func, packed));
    Some(func)
}

impl Scatter {
    fn of(draft: &mut Draft, array: Value) -> Option<Scatter> {
        let (nest, stores) =
            (&draft.nest, Vec::from_iter(draft.accesses.iter().filter(|it| it.array == array).cloned()));
        // A lone store may be in further loops that cannot be numbered, if they do not change its value.
        let ranked = |store: &Access| {
            let id = nest.shape.loops.around(store.block).find(|&id| Rows::exist(nest, id))?;
            let is_steady =
                |inner: LoopId| stores.len() == 1 && !nest.shape.is_inside(inner, nest.func[store.inst].args[2]);
            nest.shape.loops.around(store.block).take_while(|&it| it != id).all(is_steady).then_some(id)
        };
        let id = ranked(&stores[0]).filter(|&id| stores.iter().all(|it| ranked(it) == Some(id)))?;
        let (words, [number, _]) =
            (i64::from(nest.func.elem(array).bytes().div_ceil(4)), draft.ranks(id, stores.len() as i64)?);
        for other in draft
            .accesses
            .iter()
            .filter(|it| it.array != array && draft.nest.func.ty(it.array) == draft.nest.func.ty(array))
            .collect::<Vec<_>>()
        {
            draft.conditions.push(draft.nest.are_distinct(&stores[0], other));
        }
        let mut b = draft.nest.host();
        let length = b.length(array);
        draft.conditions.push(b.compare_with(Cond::Le, length, i64::from(i32::MAX) / words));
        Some(Scatter { stores, number, words })
    }

    fn slot(&self, b: &mut Builder, index: Value, word: i64) -> Value {
        let first = b.binary_with(BinaryOp::Mul, index, self.words);
        b.binary_with(BinaryOp::Add, first, word)
    }

    fn pack(&self, func: &mut Function, packed: Value) {
        for (at, store) in (1..).zip(&self.stores) {
            let (index, value, loc) = (func[store.inst].args[1], func[store.inst].args[2], func[store.inst].loc);
            replace(func, store.inst, |b| {
                b.loc = loc;
                let before = b.binary_with(BinaryOp::Mul, self.number, self.stores.len() as i64);
                let rank = b.binary_with(BinaryOp::Add, before, at);
                let (rank, bits) = (b.convert(Type::I64, rank), to_word(b, value));
                let rank = b.binary_with(BinaryOp::Shl, rank, 32);
                for word in 0..self.words {
                    let half = b.binary_with(BinaryOp::ShrUnsigned, bits, 32 * word);
                    let half = b.binary_with(BinaryOp::And, half, u32::MAX.into());
                    let (own, slot) = (b.or(rank, half), self.slot(b, index, word));
                    let known = b.load(packed, slot);
                    let later = b.max(known, own);
                    b.store(packed, slot, later);
                }
            });
        }
    }

    fn unpack(&self, b: &mut Builder, packed: Value) {
        let array = self.stores[0].array;
        let length = elements(b, array);
        count_up(b, length, |b, index| {
            let words: Vec<_> = (0..self.words)
                .map(|word| self.slot(b, index, word))
                .collect::<Vec<_>>()
                .into_iter()
                .map(|slot| b.load(packed, slot))
                .collect();
            let is_set = b.compare_with(Cond::Ne, words[0], 0);
            only_if(b, is_set, |b| {
                let bits =
                    words[1..].iter().fold(b.binary_with(BinaryOp::And, words[0], u32::MAX.into()), |low, &high| {
                        let high = b.binary_with(BinaryOp::Shl, high, 32);
                        b.or(low, high)
                    });
                let value = from_word(b, b.func.elem(array).value_type(), bits);
                b.effect(Op::Store, &[array, index, value]);
            });
        });
    }
}
