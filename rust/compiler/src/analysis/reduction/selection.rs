//! Variables that a comparison with themselves updates: minimum and maximum written with `if`, argmin and argmax.

use cortado_ir::{BinaryOp, Cond, Op, Value};
use rustc_hash::FxHashMap;

use super::chain::Chain;
use super::{Combine, Reduction};
use crate::analysis::Nest;
use crate::edit::{Use, Uses};

/// `key = better ? candidate : key`, perhaps under further conditions that do not look at the key.
struct Update {
    select: Value,
    greatest: bool,
    strict: bool,
    /// The other selects that the comparison decides.
    companions: Vec<Value>,
}

/// Takes from `others` the variables that are assigned along with `key`.
pub fn classify(nest: &Nest, uses: &Uses, key: &Chain, others: &mut Vec<Chain>) -> Option<Reduction> {
    let updates: Vec<_> = key.comparisons.iter().map(|&it| update(nest, uses, key, it)).collect::<Option<_>>()?;
    let Update { greatest, strict, .. } = updates[0];
    let only_updates = key.assignments.iter().all(|(_, member)| updates.iter().any(|it| it.select == *member));
    if !only_updates || updates.iter().any(|it| it.greatest != greatest) {
        return None;
    }
    let companions: Vec<_> = updates.iter().flat_map(|it| &it.companions).collect();
    if companions.is_empty() && nest.func.ty(key.param).is_int() {
        let op = key.fold(nest, Some(if greatest { BinaryOp::Max } else { BinaryOp::Min }))?;
        return Some(key.reduction(nest, Combine::Fold(op)));
    }
    if !key.operations.is_empty() || updates.iter().any(|it| it.strict != strict) {
        return None;
    }
    let mut reduction = key.reduction(nest, Combine::Best { greatest, strict });
    for payload in others.extract_if(.., |chain| companions.iter().any(|select| chain.members.contains(select))) {
        if !payload.operations.is_empty() || !moves_with(nest, key, &payload) {
            return None;
        }
        reduction.params.push(payload.param);
        reduction.members.extend(payload.members);
    }
    companions.iter().all(|select| reduction.members.contains(select)).then_some(reduction)
}

fn update(nest: &Nest, uses: &Uses, key: &Chain, comparison: Value) -> Option<Update> {
    let func = &nest.func;
    let (Op::Compare(cond @ (Cond::Lt | Cond::Le)), &[x, y]) = (func[comparison].op, &func[comparison].args[..]) else {
        return None;
    };
    let (current, candidate) = match [x, y].map(|side| key.members.contains(&side)) {
        [true, false] => (x, y),
        [false, true] => (y, x),
        _ => return None,
    };
    let mut selects = Vec::new();
    let mut work = vec![comparison];
    while let Some(condition) = work.pop() {
        for &(_, usage) in uses.of(condition) {
            match usage {
                Use::Inst(user) if func[user].op == Op::Binary(BinaryOp::And) => work.push(user),
                Use::Inst(user) if func[user].op == Op::Select && func.ty(user).is_number() => selects.push(user),
                _ => return None,
            }
        }
    }
    let (own, companions): (Vec<_>, Vec<_>) = selects.into_iter().partition(|select| key.members.contains(select));
    let [select] = own[..] else { return None };
    let (greatest, strict) = (current == x, cond == Cond::Lt);
    match func[select].args[..] {
        [_, yes, no] if (yes, no) == (candidate, current) => Some(Update { select, greatest, strict, companions }),
        // Taking the candidate when the comparison fails would take a NaN too.
        [condition, yes, no] if (yes, no) == (current, candidate) && condition == comparison && func.ty(x).is_int() => {
            Some(Update { select, greatest: !greatest, strict: !strict, companions })
        }
        _ => None,
    }
}

/// Whether a variable is assigned exactly when the key is.
fn moves_with(nest: &Nest, key: &Chain, payload: &Chain) -> bool {
    let mut partners = FxHashMap::from_iter([(key.param, payload.param)]);
    let mut work = vec![(key.param, payload.param)];
    while let Some((a, b)) = work.pop() {
        let (x, y) = (&nest.func[a], &nest.func[b]);
        let same_choice = x.op == y.op && x.args.first() == y.args.first();
        if !same_choice || (x.op == Op::Param && nest.shape.homes[a] != nest.shape.homes[b]) {
            return false;
        }
        for ((_, a), (_, b)) in nest.choices(key.id, a).into_iter().zip(nest.choices(key.id, b)) {
            match (key.members.contains(&a), payload.members.contains(&b)) {
                (false, false) => {}
                (true, true) => match partners.insert(a, b) {
                    None => work.push((a, b)),
                    Some(known) if known == b => {}
                    Some(_) => return false,
                },
                _ => return false,
            }
        }
    }
    true
}
