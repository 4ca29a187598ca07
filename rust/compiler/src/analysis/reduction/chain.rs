//! Follows a carried variable through one iteration.

use cortado_ir::{BinaryOp, Block, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::{Combine, Reduction};
use crate::analysis::Nest;
use crate::edit::{Use, Uses};
use crate::loops::LoopId;

pub struct Chain {
    /// The loop that carries the variable.
    pub id: LoopId,
    pub param: Value,
    pub members: FxHashSet<Value>,
    /// Arithmetic on the variable.
    pub operations: Vec<Value>,
    pub comparisons: Vec<Value>,
    /// Where a select or a block parameter may take a value from outside the chain, and which.
    pub assignments: Vec<(Block, Value)>,
}

impl Chain {
    /// None if the variable decides a branch, reaches memory, or flows into another variable.
    pub fn trace(nest: &Nest, uses: &Uses, id: LoopId, param: Value) -> Option<Chain> {
        let (func, header) = (&nest.func, nest.shape.header(id));
        let members = FxHashSet::from_iter([param]);
        let mut chain =
            Chain { id, param, members, operations: Vec::new(), comparisons: Vec::new(), assignments: Vec::new() };
        let mut found = vec![param];
        let mut next = 0;
        while let Some(&value) = found.get(next) {
            next += 1;
            for &(block, usage) in uses.of(value) {
                let user = match usage {
                    Use::Inst(user) | Use::Param(user) if !nest.shape.is_inside(id, user) => continue,
                    Use::Inst(user) | Use::Param(user) => user,
                    Use::End if nest.shape.loops.contains(id, block) => return None,
                    Use::End => continue,
                };
                match func[user].op {
                    Op::Compare(_) => chain.comparisons.push(user),
                    Op::Param if nest.shape.homes[user] == header && user != param => return None,
                    Op::Param | Op::Select | Op::Binary(_) | Op::Convert | Op::Fma if func.ty(user).is_number() => {
                        found.extend(chain.members.insert(user).then_some(user));
                    }
                    _ => return None,
                }
            }
        }
        for member in found {
            if matches!(func[member].op, Op::Param | Op::Select) {
                let foreign = nest.choices(id, member).into_iter().filter(|(_, input)| !chain.members.contains(input));
                chain.assignments.extend(foreign.map(|(block, _)| (block, member)).collect::<Vec<_>>());
            } else {
                chain.operations.push(member);
            }
        }
        func.ty(param).is_number().then_some(chain)
    }

    /// How to combine a variable that is never compared.
    pub fn plain_combine(&self, nest: &Nest) -> Option<Combine> {
        if self.operations.is_empty() {
            return Some(Combine::Last);
        }
        self.fold(nest, None).filter(|_| self.assignments.is_empty()).map(Combine::Fold)
    }

    /// The one associative operation that all the chain's arithmetic is, starting from `known`.
    pub fn fold(&self, nest: &Nest, mut known: Option<BinaryOp>) -> Option<BinaryOp> {
        let own_type = nest.func.ty(self.param);
        let mut widens = false;
        for inst in self.operations.iter().map(|&operation| &nest.func[operation]) {
            let carried: Vec<_> = inst.args.iter().map(|arg| self.members.contains(arg)).collect();
            let op = match (inst.op, &carried[..]) {
                (Op::Binary(BinaryOp::Sub), [true, false]) | (Op::Fma, [false, false, true]) => BinaryOp::Add,
                (Op::Binary(BinaryOp::MulHigh | BinaryOp::MulHighUnsigned), _) => return None,
                (Op::Binary(op), [true, false] | [false, true]) if op.commutes() => op,
                // `floatSum += doubleValue` and `intSum += longValue` widen, add and narrow again.
                (Op::Convert, _)
                    if matches!(
                        (own_type, inst.ty),
                        (Type::F32, Type::F32 | Type::F64) | (Type::I32, Type::I32 | Type::I64)
                    ) =>
                {
                    widens = true;
                    continue;
                }
                _ => return None,
            };
            if *known.get_or_insert(op) != op {
                return None;
            }
        }
        known.filter(|op| !(widens && own_type.is_int() && matches!(op, BinaryOp::Min | BinaryOp::Max)))
    }

    pub fn reduction(&self, nest: &Nest, combine: Combine) -> Reduction {
        let computed = self.operations.iter().map(|&operation| nest.shape.homes[operation]);
        let updates = computed.chain(self.assignments.iter().map(|&(block, _)| block)).collect();
        Reduction {
            combine,
            params: vec![self.param],
            chain: self.members.clone(),
            members: self.members.clone(),
            updates,
        }
    }
}
