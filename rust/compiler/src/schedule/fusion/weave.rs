//! Builds one nest whose iterations run those of several, in turn.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Op, SourceMap, Terminator, Value};

use super::member::Member;
use super::space::{Alignment, Space};
use super::stage::{Stage, inputs, signature};
use crate::edit::{Copier, ValueMap, block_ending, block_like, when};
use crate::refusals;

/// Stands between two members' iterations until the analyses are done. No load is shared or forwarded across it,
/// which could hide a dependence, and it tells whose each access is.
pub const FENCE: Op = Op::Barrier;

/// How many operations deep an input is traced to other inputs.
const MAX_SPELLED: u32 = 3;

pub struct Woven {
    /// It takes the group's inputs, and gives 0 and then each member's results.
    pub func: Function,
    pub depth: usize,
    /// The first of the deepest members, whose lines the loops have.
    pub lead: usize,
    /// How it gives way to the loops as they were written.
    pub give_way: Terminator,
}

struct Loom<'a> {
    members: &'a [Member],
    lead: &'a Member,
    copiers: &'a [Copier],
    space: &'a Space,
}

/// Whether the result means the same as the loops is for the caller to prove.
pub fn weave(
    around: &Function,
    stages: &[Stage],
    members: &[Member],
    alignment: Alignment,
    source: &mut SourceMap,
) -> Option<Woven> {
    let (mut func, given) = signature(stages);
    let give_way = Terminator::Decline(source.add_refusal(refusals::uncounted(members[0].nest.loc())));
    let apart = block_ending(&mut func, give_way.clone());
    let mut b = Builder::at(&mut func, Function::ENTRY);
    let mut params = given.clone();
    for input in inputs(stages).into_iter().map(|(input, _)| input) {
        params.extend(spell_out(&mut b, around, &given, input, MAX_SPELLED).map(|value| (input, value)));
    }
    let start = |it: &Member| it.start(&mut b, stages[it.stage].args(&params));
    let mut copiers: Vec<_> = members.iter().map(start).collect();
    stages.iter().for_each(|stage| stage.glue.check(&mut b, &params));
    let mut conditions = take_checks(b.func, b.block);
    for (at, other) in stages.iter().enumerate().filter(|&(at, _)| members.iter().all(|it| it.stage != at)) {
        let overtaken = members.iter().filter(|it| it.stage < at);
        conditions.extend(overtaken.flat_map(|it| other.apart_from(&stages[it.stage], &mut b, &params)));
    }
    let space = Space::new(&mut b, members, &mut copiers, alignment)?;
    let applies = b.all(space.conditions.iter().copied().chain(conditions));
    b.continue_if(applies, Edge::new(apart, &[]));

    let depth = space.extents.len();
    let lead = members.iter().position(|it| it.levels.len() == depth)?;
    let states: Vec<_> = members.iter().zip(&copiers).map(|(it, copier)| it.initial_state(&mut b, copier)).collect();
    let states = Loom { members, lead: &members[lead], copiers: &copiers, space: &space }.level(&mut b, &[], &states);
    let mut results = vec![b.i32(0)];
    for (at, member) in members.iter().enumerate() {
        results.extend(member.finish(&mut b, &mut copiers[at], space.own_extents[at][0], &states[at]));
    }
    b.finish(Terminator::Return(results.into()));
    Some(Woven { func, depth, lead, give_way })
}

/// Computes again an input such as `first * width` from other inputs, so that the analyses see how they are related.
fn spell_out(b: &mut Builder, around: &Function, params: &ValueMap, value: Value, depth: u32) -> Option<Value> {
    let inst = &around[value];
    match inst.op {
        Op::Const(bits) => Some(b.func.constant(inst.ty, bits)),
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl))
            if inst.ty.is_int() && depth > 0 =>
        {
            let [x, y] = [0, 1].map(|at| spell_out(b, around, params, inst.args[at], depth - 1));
            x.zip(y).map(|(x, y)| b.binary(op, x, y))
        }
        _ => None,
    }
    .or_else(|| params.get(&value).copied())
}

/// Removes a block's checks, and gives their conditions. One that fails is left to throw in its turn, unfused.
fn take_checks(func: &mut Function, block: Block) -> Vec<Value> {
    let is_check = |inst: &Value| matches!(func[*inst].op, Op::Check(_));
    let (checks, rest): (Vec<_>, _) = func[block].insts.iter().copied().partition(is_check);
    func[block].insts = rest;
    checks.into_iter().map(|check| func[check].args[0]).collect()
}

impl Loom<'_> {
    /// Builds what is inside the loops with these counters, and gives each member's state after it.
    fn level(&self, b: &mut Builder, counters: &[Value], states: &[Vec<Value>]) -> Vec<Vec<Value>> {
        let Some(&extent) = self.space.extents.get(counters.len()) else { return self.body(b, counters, states) };
        let first = [vec![b.i32(0)], states.concat()].concat();
        let ((header, params), after) = (block_like(b.func, &first), b.func.add_block());
        let model = self.lead.nest.shape.header(self.lead.levels[counters.len()]);
        b.func[header].loc = self.lead.nest.func[model].loc;
        b.jump(header, &first);
        b.block = header;
        let more = b.compare(Cond::Lt, params[0], extent);
        b.continue_if(more, Edge::new(after, &[]));

        let mut carried = params[1..].iter().copied();
        let current: Vec<Vec<_>> = states.iter().map(|state| carried.by_ref().take(state.len()).collect()).collect();
        let next = self.level(b, &[counters, &params[..1]].concat(), &current).concat();
        let counter = b.binary_with(BinaryOp::Add, params[0], 1);
        b.jump(header, &[vec![counter], next].concat());
        b.block = after;
        current
    }

    fn body(&self, b: &mut Builder, counters: &[Value], states: &[Vec<Value>]) -> Vec<Vec<Value>> {
        let iterate = |(at, member): (usize, &Member)| {
            if at > 0 {
                b.effect(FENCE, &[]);
            }
            let (own, runs) = self.space.place(b, at, counters);
            when(b, runs, &states[at], |b| member.iterate(b, &self.copiers[at], &own, &states[at]))
        };
        self.members.iter().enumerate().map(iterate).collect()
    }
}
