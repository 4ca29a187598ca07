//! Scalar expansion of a recurrence: a pass before the loop leaves in an array what a variable is in each iteration, and
//! the loop loads it from there.
//!
//! That pass has nothing else to do, so it can be a scan where the loop as a whole cannot, and the loop is then free to
//! scatter, to leave early, or to keep the order of its sums.

use cortado_ir::{BinaryOp, Builder, Cond, Elem, Function, Op, Type, Value};

use super::{Draft, Otherwise, count_up, new_array};
use crate::analysis::{Family, Nest, Recurrence};
use crate::edit::{ValueMap, at_start, repeat, split_edge, substitute};
use crate::piece::Piece;

/// A sequential recurrence is set apart only from at least this many instructions.
const LEAST_REST: usize = 32;

/// For the scans that depend on no other recurrence.
pub fn expand_recurrences(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let mut chosen = candidates(nest)?;
    chosen.retain(|it| it.family.is_some());
    // A maximum may well be the key of an argmax, which needs no expanding.
    let rank = |it: &Recurrence| match it.family {
        Some(Family::Extreme { .. }) => 2,
        Some(Family::OrderedSum { .. }) => 1,
        _ => 0,
    };
    let least = chosen.iter().map(rank).min()?;
    chosen.retain(|it| rank(it) == least);
    expand(nest, &chosen, otherwise)
}

/// For those that are no scans, in a loop that has much else to do.
pub fn set_recurrence_apart(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let chosen = candidates(nest).filter(|all| all.iter().any(|it| it.family.is_none()))?;
    let nexts: Vec<_> = chosen.iter().flat_map(|it| &it.variables).map(|&it| nest.next_of(it)).collect();
    let own = nest.influence(nest.root, chosen.iter().flat_map(|it| it.variables.clone()));
    let is_rest =
        |value: Value| !own.reaches(value) || !nexts.iter().any(|&it| nest.influence(nest.root, [value]).reaches(it));
    let has_inner_work = nest
        .shape
        .loops
        .all()
        .skip(1)
        .any(|it| nest.is_long(it.id) && nest.func[it.header].params.iter().all(|&it| is_rest(it)));
    let rest = nest.instructions().filter(|it| !nest.rare.contains(it.0) && is_rest(it.1));
    (has_inner_work || rest.take(LEAST_REST).count() == LEAST_REST).then(|| expand(nest, &chosen, otherwise))?
}

/// The recurrences of the lowest level that keep a loop from being parallel, if nothing in its arrays does too.
fn candidates(nest: &Nest) -> Option<Vec<Recurrence>> {
    let variables = Some(nest.carried_variables(nest.root))
        .filter(|it| !it.is_empty() && nest.is_regular(nest.root) && nest.is_long(nest.root))?;
    let is_in_the_way = |it: &Recurrence| {
        let own = nest.influence(nest.root, it.variables.clone());
        let is_used = nest.instructions().any(|(_, inst)| nest.func[inst].op.has_effect() && own.reaches(inst))
            || nest
                .shape
                .exits(&nest.func, nest.root)
                .iter()
                .any(|exit| own.blocks.contains(&exit.0) || own.reaches(nest.func[exit.0].end.operands()[0]))
            || variables.iter().any(|other| !it.variables.contains(other) && own.reaches(nest.next_of(*other)));
        let is_reduction = match &it.family {
            Some(Family::Sum { restarts } | Family::OrderedSum { restarts } | Family::Extreme { restarts, .. }) => {
                !restarts
            }
            Some(family) => matches!(family, Family::Count | Family::Last),
            None => nest.is_reduction(it.variables[0]),
        };
        (is_used || !is_reduction) && it.level == 0 && it.variables.iter().all(|&it| nest.func.ty(it).is_number())
    };
    Some(nest.recurrences().into_iter().filter(is_in_the_way).collect::<Vec<_>>()).filter(|it| !it.is_empty())
}

fn expand(nest: &Nest, chosen: &[Recurrence], otherwise: Otherwise) -> Option<Function> {
    let (mut draft, all, root) = (Draft::of(nest, nest.accesses()), nest.carried_variables(nest.root), nest.root);
    let (count, own) = (draft.count()?, Vec::from_iter(chosen.iter().flat_map(|it| it.variables.clone())));
    let late = draft.unknown(Vec::new(), |it| it.accumulation.is_some());
    let is_time_loop = draft.accesses.iter().any(|it| !it.writes() && late.reaches(it.inst))
        && !nest.shape.loops[root].children.is_empty();
    let unknown = draft.unknown(all.iter().copied().filter(|it| !own.contains(it)).collect(), |_| false);
    (!is_time_loop && own.iter().all(|&it| !unknown.reaches(nest.next_of(it)))).then_some(())?;
    let places: Vec<_> = own.iter().filter_map(|variable| all.iter().position(|it| it == variable)).collect();
    let iteration = draft.rehearsal(&unknown)?;
    let nexts = iteration.nexts();
    let mut piece = iteration.returning(&nexts);
    draft.make_safe(&mut piece, 1..1 + all.len(), &unknown);
    let step = Step { piece, firsts: all.iter().map(|&it| nest.first_of(it)).collect(), places };
    let restarts =
        |it: &Recurrence| if let Some(Family::OrderedSum { restarts }) = it.family { Some(restarts) } else { None };
    let (counter, restarts) = (draft.counter(root), chosen.iter().map(restarts).collect::<Option<Vec<_>>>());
    let (mut func, arrays) = draft.begin(otherwise, |b| {
        let (length, zero) = (b.binary_with(BinaryOp::Add, count, 1), b.i32(0));
        let arrays: Vec<_> = own.iter().map(|&it| new_array(b, nest.func.ty(it), length)).collect();
        let firsts: Vec<_> = own.iter().map(|&it| nest.first_of(it)).collect();
        arrays.iter().zip(&firsts).for_each(|(&array, &first)| b.store(array, zero, first));
        match &restarts {
            Some(all) => (0..all.len()).for_each(|at| step.add_in_order(b, count, (at, arrays[at]), all[at])),
            None => step.record(b, count, &arrays, &firsts),
        }
        arrays
    })?;
    let (header, latch) = (nest.shape.header(root), nest.shape.latch(root));
    let body = split_edge(&mut func, header, nest.counted[&root].stay);
    let loaded: ValueMap = at_start(&mut func, body, |b| {
        own.iter().zip(&arrays).map(|(&it, &array)| (it, b.load(array, counter))).collect()
    });
    substitute(&mut func, &[&[body], &nest.blocks()[1..]].concat(), &loaded);
    // What is left of each variable is its last value, if anything uses that.
    let mut b = Builder::at(&mut func, latch);
    let next = b.binary_with(BinaryOp::Add, counter, 1);
    for (variable, &array) in own.iter().zip(&arrays) {
        let at = nest.func[header].params.iter().position(|it| it == variable)?;
        b.func[latch].end.edges_mut()[0].args[at] = b.load(array, next);
    }
    Some(func)
}

/// An iteration that only moves some variables on.
struct Step {
    piece: Piece,
    /// Of all the variables.
    firsts: Vec<Value>,
    /// Those of the ones that it moves, among all.
    places: Vec<usize>,
}

impl Step {
    fn run(&self, b: &mut Builder, number: Value, values: &[Value]) -> Vec<Value> {
        let mut args = [&[b.convert(Type::I64, number)], &self.firsts[..]].concat();
        self.places.iter().zip(values).for_each(|(&at, &value)| args[at + 1] = value);
        let nexts = self.piece.call(b, &args);
        self.places.iter().map(|&at| nexts[at]).collect()
    }

    fn record(&self, b: &mut Builder, count: Value, arrays: &[Value], firsts: &[Value]) {
        let range = [b.i32(0), count, b.i32(1)];
        repeat(b, range, firsts, |b, number, values| {
            let (nexts, after) = (self.run(b, number, values), b.binary_with(BinaryOp::Add, number, 1));
            arrays.iter().zip(&nexts).for_each(|(&array, &value)| b.store(array, after, value));
            nexts
        });
    }

    /// From a negative zero an iteration gives its term. From NaN it gives a number only if it restarts the total.
    fn add_in_order(&self, b: &mut Builder, count: Value, (at, totals): (usize, Value), restarts: bool) {
        let (ty, length) = (b.func.elem(totals).value_type(), b.length(totals));
        let marks = if restarts {
            b.op(Op::NewArray, Type::Array(Elem::Boolean), &[length])
        } else {
            b.func.constant(Type::Array(Elem::Boolean), 0)
        };
        let [nothing, nan] =
            [-0.0, f64::NAN].map(|it| b.func.constant(Type::F64, it.to_bits())).map(|it| b.convert(ty, it));
        let from = |b: &mut Builder, number: Value, probe: Value| {
            let mut values: Vec<_> = self.places.iter().map(|&it| self.firsts[it]).collect();
            values[at] = probe;
            self.run(b, number, &values)[at]
        };
        count_up(b, count, |b, number| {
            let (term, after) = (from(b, number, nothing), b.binary_with(BinaryOp::Add, number, 1));
            if restarts {
                let probed = from(b, number, nan);
                let is_number = b.compare(Cond::Eq, probed, probed);
                let mark = b.op(Op::ZeroExtend, Type::I32, &[is_number]);
                b.store(marks, after, mark);
            }
            b.store(totals, after, term);
        });
        b.effect(Op::RunningTotals, &[totals, marks]);
    }
}
