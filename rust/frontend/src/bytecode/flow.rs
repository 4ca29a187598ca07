//! Basic blocks, loops and live variables.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::Instruction;
use super::decode::decode;
use crate::classfile::{Code, Handler, Malformed, Variable};
use crate::limits;

pub struct Flow {
    pub instructions: Vec<(u32, Instruction)>,
    /// In order of position.
    pub blocks: Vec<BasicBlock>,
    /// The reachable blocks in reverse postorder: but for a loop's back edges, each comes after its predecessors.
    pub order: Vec<usize>,
}

#[derive(Default)]
pub struct BasicBlock {
    pub pc: u32,
    /// Indices into the method's instructions.
    pub instructions: Range<usize>,
    /// The locals that may be read before they are written.
    pub live: FixedBitSet,
    pub heads: Option<Loop>,
    pub loop_depth: usize,
    /// Every path from here throws, without looping.
    pub is_doomed: bool,
    successors: Vec<usize>,
    /// The successors that an exception leads to.
    handlers: Vec<usize>,
}

pub struct Loop {
    pub assigned: FixedBitSet,
    pub vouched: bool,
    body: FixedBitSet,
}

pub enum FlowError {
    Malformed(Malformed),
    /// A loop can be entered at more than one place.
    Irreducible,
    TooManyLocals,
    TooManyHandlers,
    TooDeep,
}

impl From<Malformed> for FlowError {
    fn from(malformed: Malformed) -> Self {
        FlowError::Malformed(malformed)
    }
}

impl Flow {
    pub fn new(code: &Code) -> Result<Flow, FlowError> {
        if code.locals > limits::LOCALS {
            return Err(FlowError::TooManyLocals);
        }
        if code.handlers.len() > limits::HANDLERS {
            return Err(FlowError::TooManyHandlers);
        }
        let mut flow = Flow { instructions: decode(&code.bytes)?, blocks: Vec::new(), order: Vec::new() };
        if flow.instructions.iter().any(|(_, instruction)| local(instruction).is_some_and(|slot| slot >= code.locals)) {
            return Err(Malformed("a local variable is out of range").into());
        }
        flow.split(&code.handlers)?;
        flow.sort();
        flow.find_loops(code.locals)?;
        flow.find_live(code.locals);
        flow.find_doomed();
        code.parallel.iter().for_each(|variable| flow.vouch(variable, code));
        Ok(flow)
    }

    /// The block that holds a position.
    pub fn block_at(&self, pc: u32) -> usize {
        self.blocks.partition_point(|block| block.pc <= pc) - 1
    }

    pub fn has_loops(&self) -> bool {
        self.blocks.iter().any(|block| block.heads.is_some())
    }

    fn code_from(&self, position: u32) -> &[(u32, Instruction)] {
        &self.instructions[self.instructions.partition_point(|&(pc, _)| pc < position)..]
    }

    /// Whether the handler at a position only changes local variables and then throws its exception again.
    pub fn only_rethrows(&self, handler: u32) -> bool {
        use Instruction::*;
        let [(_, Store(caught)), rest @ ..] = self.code_from(handler) else { return false };
        let is_harmless = |instruction: &Instruction| {
            let goes_on = instruction.falls_through() && !matches!(instruction, If(..)) && !instruction.may_throw();
            goes_on && !matches!(instruction, Store(slot) if slot == caught)
        };
        let length = rest.iter().take_while(|(_, instruction)| is_harmless(instruction)).count();
        matches!(rest[length.saturating_sub(1)..], [(_, Load(thrown)), (_, Throw), ..] if thrown == *caught)
    }

    /// Whether the handler at a position never looks at its exception.
    pub fn ignores_exception(&self, handler: u32) -> bool {
        let Some(&Instruction::Store(caught)) = self.code_from(handler).first().map(|(_, first)| first) else {
            return false;
        };
        let block = self.block_at(handler);
        !self.body(block).any(|instruction| matches!(instruction, Instruction::Load(slot) if *slot == caught))
            && !self.blocks[block].successors.iter().any(|&next| self.blocks[next].live.contains(caught.into()))
    }

    fn body(&self, block: usize) -> impl DoubleEndedIterator<Item = &Instruction> {
        self.instructions[self.blocks[block].instructions.clone()].iter().map(|(_, instruction)| instruction)
    }

    fn split(&mut self, handlers: &[Handler]) -> Result<(), Malformed> {
        if self.instructions.last().is_none_or(|(_, last)| last.falls_through()) {
            return Err(Malformed("a method runs past its end"));
        }
        let mut starts = vec![0, self.instructions.len()];
        for (at, (_, instruction)) in self.instructions.iter().enumerate() {
            let targets = instruction.targets();
            if !targets.is_empty() || !instruction.falls_through() {
                starts.push(at + 1);
            }
            for target in targets {
                let found = self.instructions.binary_search_by_key(&target, |&(pc, _)| pc);
                starts.push(found.map_err(|_| Malformed("a jump leads to no instruction"))?);
            }
        }
        let first_from = |position: u32| self.instructions.partition_point(|&(pc, _)| pc < position);
        starts.extend(handlers.iter().flat_map(|it| [it.covers.start, it.covers.end, it.target]).map(first_from));
        starts.sort_unstable();
        starts.dedup();
        for pair in starts.windows(2) {
            let pc = self.instructions[pair[0]].0;
            self.blocks.push(BasicBlock { pc, instructions: pair[0]..pair[1], ..BasicBlock::default() });
        }
        for block in 0..self.blocks.len() {
            let last = &self.instructions[self.blocks[block].instructions.end - 1].1;
            let targets = last.targets().into_iter().map(|target| self.block_at(target));
            let mut successors: Vec<_> = targets.chain(last.falls_through().then_some(block + 1)).collect();
            if self.body(block).any(Instruction::may_throw) {
                let covering = handlers.iter().filter(|handler| handler.covers.contains(&self.blocks[block].pc));
                self.blocks[block].handlers = covering.map(|handler| self.block_at(handler.target)).collect();
                successors.extend(&self.blocks[block].handlers);
            }
            successors.sort_unstable();
            successors.dedup();
            self.blocks[block].successors = successors;
        }
        Ok(())
    }

    /// Visiting later successors first makes the order follow the source.
    fn sort(&mut self) {
        let mut seen = FixedBitSet::with_capacity(self.blocks.len());
        seen.insert(0);
        let mut path = vec![(0, self.blocks[0].successors.iter())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.rfind(|&&next| !seen.put(next)) {
                Some(&next) => path.push((next, self.blocks[next].successors.iter())),
                None => {
                    self.order.push(*block);
                    path.pop();
                }
            }
        }
        self.order.reverse();
    }

    fn find_loops(&mut self, locals: usize) -> Result<(), FlowError> {
        let mut rank = vec![0; self.blocks.len()];
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (at, &block) in self.order.iter().enumerate() {
            rank[block] = at;
            self.blocks[block].successors.iter().for_each(|&next| predecessors[next].push(block));
        }
        for &header in &self.order {
            let mut unvisited: Vec<_> =
                predecessors[header].iter().filter(|&&from| rank[from] >= rank[header]).collect();
            if unvisited.is_empty() {
                continue;
            }
            let mut body = FixedBitSet::with_capacity(self.blocks.len());
            body.insert(header);
            while let Some(&block) = unvisited.pop() {
                if rank[block] < rank[header] {
                    return Err(FlowError::Irreducible);
                }
                if !body.put(block) {
                    unvisited.extend(&predecessors[block]);
                }
            }
            let mut assigned = FixedBitSet::with_capacity(locals);
            for block in body.ones() {
                let writes = self.body(block).filter(|instruction| !matches!(instruction, Instruction::Load(_)));
                assigned.extend(writes.filter_map(local));
                self.blocks[block].loop_depth += 1;
            }
            if self.blocks[header].loop_depth > limits::LOOP_DEPTH {
                return Err(FlowError::TooDeep);
            }
            self.blocks[header].heads = Some(Loop { assigned, vouched: false, body });
        }
        Ok(())
    }

    fn find_live(&mut self, locals: usize) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in self.order.iter().rev() {
                let mut live = FixedBitSet::with_capacity(locals);
                self.blocks[block].successors.iter().for_each(|&next| live.union_with(&self.blocks[next].live));
                for instruction in self.body(block).rev() {
                    if let Some(slot) = local(instruction) {
                        live.set(slot, !matches!(instruction, Instruction::Store(_)));
                    }
                }
                self.blocks[block].handlers.iter().for_each(|&next| live.union_with(&self.blocks[next].live));
                changed |= live != self.blocks[block].live;
                self.blocks[block].live = live;
            }
        }
    }

    fn find_doomed(&mut self) {
        for &block in self.order.iter().rev() {
            let returns = matches!(self.body(block).next_back(), Some(Instruction::Return { .. }));
            let successors = &self.blocks[block].successors;
            self.blocks[block].is_doomed = !returns && successors.iter().all(|&next| self.blocks[next].is_doomed);
        }
    }

    /// Marks the first loop that steps the variable, or else the for-each loop that declares it.
    fn vouch(&mut self, variable: &Variable, code: &Code) {
        let slot = usize::from(variable.slot);
        let loops =
            || self.order.iter().filter_map(|&at| Some((at, &self.blocks[at], self.blocks[at].heads.as_ref()?)));
        let stepping = loops().find(|(_, header, found)| {
            variable.scope.contains(&header.pc) && header.live.contains(slot) && found.assigned.contains(slot)
        });
        let store = variable.scope.start.saturating_sub(1);
        let declaring = || {
            loops().rfind(|&(at, header, found)| {
                let follows_test = self.block_at(store) == at + 1 && found.body.contains(at + 1);
                follows_test && code.line(store) == code.line(header.pc)
            })
        };
        if let Some(at) = stepping.or_else(declaring).map(|(at, ..)| at)
            && let Some(found) = &mut self.blocks[at].heads
        {
            found.vouched = true;
        }
    }
}

fn local(instruction: &Instruction) -> Option<usize> {
    match *instruction {
        Instruction::Load(slot) | Instruction::Store(slot) | Instruction::Increment(slot, _) => Some(slot.into()),
        _ => None,
    }
}
