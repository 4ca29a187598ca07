//! Takes the variables out of a wavefront's root, so that only arrays pass anything from one row to the next.

use cortado_ir::{BinaryOp, Builder, Cond, Function, Op, UnaryOp, Value};

use super::{Draft, Otherwise, new_array};
use crate::analysis::{Combine, Nest, Reduction};
use crate::edit::{Uses, ValueMap, at_start, keep, map_uses, repeat, replace, substitute};
use crate::kernel::identity;

/// Two arrays that change places after each row, as in a table of which only the last two rows are kept, become a choice by
/// the row's number.
pub fn alternate_arrays(nest: &Nest) -> Option<Function> {
    let carried = nest.shape.carried(&nest.func, nest.root);
    let partner = |own: &[Value; 3]| {
        carried
            .iter()
            .find(|it| it[0] != own[0] && [it[2], it[0]] == [own[0], own[2]] && nest.func.ty(it[0]).is_array())
    };
    let pairs: Vec<_> = carried.iter().filter_map(|own| Some((own[0], [own[1], partner(own)?[1]]))).collect();
    let mut draft = (!pairs.is_empty() && nest.is_simple(nest.root)).then(|| Draft::of(nest, Vec::new()))?;
    let (counter, mut func) = (draft.counter(nest.root), draft.nest.func);
    let chosen: ValueMap = at_start(&mut func, nest.shape.header(nest.root), |b| {
        let parity = b.binary_with(BinaryOp::And, counter, 1);
        let is_even = b.compare_with(Cond::Eq, parity, 0);
        pairs.into_iter().map(|(variable, [even, odd])| (variable, b.select(is_even, even, odd))).collect()
    });
    func.names
        .extend(chosen.iter().filter_map(|(variable, &choice)| Some((choice, nest.func.names.get(variable)?.clone()))));
    substitute(&mut func, &nest.shape.cfg.order, &chosen);
    Some(func)
}

/// What a reduction leaves in arrays, for a loop after the nest to combine.
struct Shares<'a> {
    reduction: &'a Reduction,
    /// The index at which they are left, and how many there are.
    ranks: [Value; 2],
    /// For a sum in Java's order, its one addition. Each of its terms is then left, and otherwise each row's result.
    addition: Option<Value>,
}

/// Each row of the root starts its reductions afresh.
pub fn total_by_rows(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let (reductions, mut draft) =
        (nest.reductions(nest.root, &Uses::new(&nest.func, &nest.shape.cfg)).ok()?, Draft::of(nest, Vec::new()));
    let all: Vec<_> = reductions.iter().map(|it| Shares::of(&mut draft, it)).collect::<Option<_>>()?;
    let allocate = |b: &mut Builder, it: &Shares| {
        it.reduction.params.iter().map(|&param| new_array(b, nest.func.ty(param), it.ranks[1])).collect::<Vec<_>>()
    };
    let (mut func, arrays) = draft.begin(otherwise, |b| all.iter().map(|it| allocate(b, it)).collect::<Vec<_>>())?;
    let (mut inside, mut after, known) = (ValueMap::default(), ValueMap::default(), func.blocks.len());
    for (shares, arrays) in all.iter().zip(&arrays) {
        shares.leave(&mut func, nest, arrays, &mut inside);
    }
    draft.end(&mut func, |b| {
        all.iter()
            .zip(&arrays)
            .for_each(|(it, arrays)| after.extend(it.reduction.params.iter().copied().zip(it.combine(b, nest, arrays))))
    });
    substitute(&mut func, &nest.blocks()[1..], &inside);
    let outside =
        func.blocks.keys().filter(|&it| it.as_u32() as usize >= known || !nest.shape.loops.contains(nest.root, it));
    outside
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|block| map_uses(&mut func, block, |it| after.get(&it).copied().unwrap_or(it)));
    Some(func)
}

impl<'a> Shares<'a> {
    fn of(draft: &mut Draft, reduction: &'a Reduction) -> Option<Shares<'a>> {
        let (nest, root) = (&draft.nest, draft.nest.root);
        if !reduction.is_ordered(nest) {
            return reduction
                .shows_its_updates(nest)
                .then(|| Some(Shares { reduction, ranks: draft.ranks(root, 1)?, addition: None }))?;
        }
        let [addition] =
            reduction.chain.iter().copied().filter(|&it| nest.func[it].op != Op::Param).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let id = nest
            .shape
            .loops
            .innermost(nest.shape.homes[addition])
            .filter(|_| nest.func[addition].op == Op::Binary(BinaryOp::Add))?;
        Some(Shares { reduction, ranks: draft.ranks(id, 1)?, addition: Some(addition) })
    }

    /// Notes in `starts` what each row starts the variables from.
    fn leave(&self, func: &mut Function, nest: &Nest, arrays: &[Value], starts: &mut ValueMap) {
        let (params, mut b) = (&self.reduction.params, Builder::at(func, nest.shape.latch(nest.root)));
        for &param in params {
            let nothing = if let Combine::Fold(op) = self.reduction.combine {
                identity(&mut b, op, nest.func.ty(param))
            } else {
                nest.first_of(param)
            };
            starts.insert(param, nothing);
        }
        match self.addition {
            // Negated, so that taking away an element that is left at zero changes no total.
            Some(addition) => replace(func, addition, |b| {
                let term = nest.func[addition]
                    .args
                    .iter()
                    .copied()
                    .find(|it| !self.reduction.chain.contains(it))
                    .expect("it adds a term");
                let negated = b.unary(UnaryOp::Neg, term);
                b.store(arrays[0], self.ranks[0], negated);
                keep(b, addition);
            }),
            None => params
                .iter()
                .zip(arrays)
                .for_each(|(&param, &array)| b.store(array, self.ranks[0], nest.next_of(param))),
        }
    }

    fn combine(&self, b: &mut Builder, nest: &Nest, arrays: &[Value]) -> Vec<Value> {
        let (range, firsts) = (
            [b.i32(0), self.ranks[1], b.i32(1)],
            Vec::from_iter(self.reduction.params.iter().map(|&it| nest.first_of(it))),
        );
        b.math = self
            .reduction
            .chain
            .iter()
            .filter(|&&it| nest.func[it].op != Op::Param)
            .map(|&it| nest.func[it].math)
            .min()
            .unwrap_or_default();
        repeat(b, range, &firsts, |b, index, totals| {
            let own: Vec<_> = arrays.iter().map(|&array| b.load(array, index)).collect();
            let takes = match self.reduction.combine {
                Combine::Fold(op) => {
                    return vec![b.binary(if self.addition.is_some() { BinaryOp::Sub } else { op }, totals[0], own[0])];
                }
                Combine::Best { greatest: true, .. } => b.compare(Cond::Lt, totals[0], own[0]),
                Combine::Best { .. } => b.compare(Cond::Lt, own[0], totals[0]),
                Combine::Last => {
                    let [first, own] = [firsts[0], own[0]].map(|it| crate::kernel::to_word(b, it));
                    b.compare(Cond::Ne, first, own)
                }
            };
            own.into_iter().zip(totals).map(|(own, &total)| b.select(takes, own, total)).collect()
        })
    }
}
