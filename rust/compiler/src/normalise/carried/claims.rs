//! A test and set, as in `if (level[v] < 0) { level[v] = depth; ... }`: only the first iteration to reach an element passes.
//!
//! A pass before the loop finds that iteration for each element, by an atomic maximum. In the loop, the test then asks
//! whether this is the one. Any other load of the array reads a copy, provided that it cannot tell a mark from no mark.

use cortado_ir::{BinaryOp, Builder, Cond, Function, Op, Terminator, Type, Value};

use super::{Draft, Otherwise, copy_of, count_up, elements, is_scattered, new_array};
use crate::analysis::{Access, Nest};
use crate::edit::{Use, Uses, ValueMap, keep, replace, substitute};

/// A comparison of a loaded `int` with an invariant, which is all that the load is for.
#[derive(Clone, Copy)]
struct Test {
    inst: Value,
    cond: Cond,
    is_load_first: bool,
    other: Value,
}

impl Test {
    fn of(nest: &Nest, uses: &Uses, load: &Access) -> Option<Test> {
        let &[(_, Use::Inst(inst))] = uses.of(load.inst) else { return None };
        let (Op::Compare(cond @ (Cond::Eq | Cond::Ne | Cond::Lt | Cond::Le)), &[x, y]) =
            (nest.func[inst].op, &nest.func[inst].args[..])
        else {
            return None;
        };
        let other = if x == load.inst { y } else { x };
        (nest.is_invariant(other) && nest.func.ty(other) == Type::I32).then_some(Test {
            inst,
            cond,
            is_load_first: x == load.inst,
            other,
        })
    }

    fn on(self, b: &mut Builder, value: Value) -> Value {
        if self.is_load_first {
            b.compare(self.cond, value, self.other)
        } else {
            b.compare(self.cond, self.other, value)
        }
    }

    /// The least and the greatest `int` with an outcome, if those between have it too. One may be just outside.
    fn range(self, b: &mut Builder, outcome: bool) -> Option<[Value; 2]> {
        let is_strict = (self.cond == Cond::Lt) == outcome;
        Some(match self.cond {
            Cond::Eq | Cond::Ne => ((self.cond == Cond::Eq) == outcome).then_some([self.other; 2])?,
            _ if self.is_load_first == outcome => {
                [b.i32(i32::MIN), b.binary_with(BinaryOp::Sub, self.other, is_strict.into())]
            }
            _ => [b.binary_with(BinaryOp::Add, self.other, is_strict.into()), b.i32(i32::MAX)],
        })
    }
}

struct Claim<'a> {
    store: &'a Access,
    load: &'a Access,
    test: Test,
    /// The outcome with which the store is made.
    passes_if: bool,
}

impl<'a> Claim<'a> {
    fn of(nest: &Nest, uses: &Uses, accesses: &'a [Access], store: &'a Access) -> Option<Claim<'a>> {
        let (func, &[before]) = (&nest.func, nest.shape.cfg.preds(store.block)) else { return None };
        let Terminator::Branch(condition, edges) = &func[before].end else { return None };
        let is_only_store = accesses
            .iter()
            .all(|it| !it.may_share(store) || (it.array == store.array && (!it.writes() || it.inst == store.inst)));
        (nest.is_invariant(store.stored?)
            && nest.is_invariant(store.array)
            && is_scattered(nest, store)
            && is_only_store)
            .then_some(())?;
        let load = accesses
            .iter()
            .find(|it| it.block == before && !it.writes() && func[it.inst].args[..] == func[store.inst].args[..2])?;
        let (test, passes_if) = (Test::of(nest, uses, load)?, edges[0].block == store.block);
        let joins = matches!(func[*condition].op, Op::Binary(BinaryOp::And))
            && passes_if
            && func[*condition].args.contains(&test.inst);
        ((*condition == test.inst || joins) && uses.of(test.inst).len() == 1).then_some(Claim {
            store,
            load,
            test,
            passes_if,
        })
    }

    /// The host conditions that a marked element fails the test, and that some other tests cannot tell the mark.
    fn conditions(&self, b: &mut Builder, others: &[Test]) -> Option<Vec<Value>> {
        let mark = b.narrow(b.func.elem(self.store.array), self.store.stored?);
        let passes = |b: &mut Builder, value: Value| {
            let holds = self.test.on(b, value);
            if self.passes_if { holds } else { b.not(holds) }
        };
        let marked = passes(b, mark);
        let mut conditions = vec![b.not(marked)];
        for other in others {
            let ends = self.test.range(b, self.passes_if)?;
            for end in ends {
                let [before, after] = [end, mark].map(|it| other.on(b, it));
                let differs = b.binary(BinaryOp::Xor, before, after);
                conditions.push(b.not(differs));
            }
            if matches!(other.cond, Cond::Eq | Cond::Ne) {
                let is_inside = passes(b, other.other);
                conditions.push(b.not(is_inside));
            }
        }
        Some(conditions)
    }
}

pub fn claim_first(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let (accesses, uses, root) =
        (nest.is_simple(nest.root).then(|| nest.accesses())?, Uses::new(&nest.func, &nest.shape.cfg), nest.root);
    let claim = accesses.iter().filter(|it| it.writes()).find_map(|store| Claim::of(nest, &uses, &accesses, store))?;
    let (array, index, mut draft) =
        (claim.store.array, nest.func[claim.store.inst].args[1], Draft::of(nest, accesses.clone()));
    let readers: Vec<_> =
        accesses.iter().filter(|it| it.array == array && !it.writes() && it.inst != claim.load.inst).collect();
    let others: Vec<_> = readers.iter().map(|it| Test::of(nest, &uses, it)).collect::<Option<_>>()?;
    let (count, conditions) = (draft.count()?, claim.conditions(&mut draft.nest.host(), &others)?);
    draft.conditions.extend(conditions);

    // Whether an iteration comes to the test, and for which element, must not depend on who has passed it before.
    let (variables, condition) = (nest.carried_variables(root), nest.func[claim.load.block].end.operands()[0]);
    let (unknown, outcome) =
        (draft.unknown(variables.clone(), |it| it.array == array), nest.influence(root, [claim.load.inst]));
    let deciding = nest.func[condition]
        .args
        .iter()
        .copied()
        .filter(|&it| it != claim.test.inst && condition != claim.test.inst)
        .chain([index]);
    let is_known = deciding.into_iter().all(|it| !unknown.reaches(it) && !outcome.reaches(it));
    (is_known && !unknown.blocks.contains(&claim.load.block) && !outcome.blocks.contains(&claim.load.block))
        .then_some(())?;

    let id = nest.shape.loops.innermost(claim.store.block).filter(|&id| nest.has_int_counter(id))?;
    let outer = nest.shape.loops[id]
        .parent
        .map_or(Some(draft.nest.host().i32(0)), |parent| Some(draft.ranks(parent, 1)?[0]))?;
    let (inner, mut rank) = (draft.counter(id), index);
    replace(&mut draft.nest.func, claim.load.inst, |b| {
        let [outer, inner] = [outer, inner].map(|it| b.op(Op::ZeroExtend, Type::I64, &[it]));
        let (high, most) = (b.binary_with(BinaryOp::Shl, outer, 32), b.i64(i64::MAX));
        let ordinal = b.or(high, inner);
        rank = b.sub(most, ordinal);
        keep(b, claim.load.inst);
    });
    let nowhere = draft.nest.func.add_block();
    let length = elements(&mut draft.nest.host(), array);
    let firsts =
        new_array(&mut Builder { loc: nest.loc(), ..Builder::at(&mut draft.nest.func, nowhere) }, Type::I64, length);
    let mut rehearsal = draft.rehearsal(&unknown)?;
    crate::edit::at_start(&mut rehearsal.func, claim.store.block, |b| {
        let known = b.load(firsts, index);
        let earlier = b.max(known, rank);
        b.store(firsts, index, earlier);
    });
    let mut piece = rehearsal.returning(&[]);
    piece.return_at_stray_access(None);
    let (mut func, copy) = draft.begin(otherwise, |b| {
        keep(b, firsts);
        count_up(b, count, |b, number| {
            let number = b.convert(Type::I64, number);
            piece.call(
                b,
                &[number].into_iter().chain(variables.iter().map(|&it| nest.first_of(it))).collect::<Vec<_>>(),
            );
        });
        (!readers.is_empty()).then(|| copy_of(b, array))
    })?;
    readers.iter().zip(std::iter::repeat(copy).flatten()).for_each(|(reader, copy)| func[reader.inst].args[0] = copy);
    let mut replaced = ValueMap::default();
    replace(&mut func, claim.test.inst, |b| {
        let first = b.load(firsts, index);
        replaced.insert(claim.test.inst, b.compare(if claim.passes_if { Cond::Eq } else { Cond::Ne }, first, rank));
    });
    substitute(&mut func, nest.blocks(), &replaced);
    Some(func)
}
