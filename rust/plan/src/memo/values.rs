//! The values of a trace that is being recorded. Equal ones are shared, so that what each round of a loop derives from
//! a scalar is derived once.

use cortado_ir::{Op, Type, eval};
use rustc_hash::FxHashMap;

use super::trace::{Definition, Node, Phase, Slot};

/// What a register holds: `None` for a value that is the same whenever the guards so far hold.
pub(super) type Tag = Option<Slot>;

#[derive(Debug, Default)]
pub(super) struct Values {
    recorded: Vec<u64>,
    is_guard: Vec<bool>,
    constants: FxHashMap<u64, Slot>,
    slots: FxHashMap<Node, Slot>,
    /// In order, each with its phase.
    nodes: Vec<(usize, Slot, Node)>,
    pub phase: usize,
}

impl Values {
    pub fn count(&self) -> usize {
        self.recorded.len()
    }

    /// `bits` is the value that the node has now.
    pub fn define(&mut self, node: Node, bits: u64) -> Tag {
        if let Some(&known) = self.slots.get(&node) {
            return Some(known);
        }
        let slot = self.add(bits);
        self.slots.insert(node.clone(), slot);
        self.nodes.push((self.phase, slot, node));
        Some(slot)
    }

    /// An operation of the recorder's own, on a value and a constant.
    pub fn derive(&mut self, op: Op, [from, to]: [Type; 2], value: Slot, constant: u64) -> Slot {
        let other = self.slot(None, constant);
        let bits = eval::apply(op, from, to, [self.recorded[value as usize], constant, constant]);
        self.define(Node::Compute { op, from, to, args: [value, other, other] }, bits).expect("it has a slot")
    }

    /// The tag, unless a guard has fixed its value since.
    pub fn varying(&self, tag: Tag) -> Tag {
        tag.filter(|&slot| !self.is_guard[slot as usize])
    }

    pub fn slot(&mut self, tag: Tag, bits: u64) -> Slot {
        self.varying(tag).or_else(|| self.constants.get(&bits).copied()).unwrap_or_else(|| {
            let slot = self.add(bits);
            self.constants.insert(bits, slot);
            slot
        })
    }

    /// Has the trace hold only for the present value.
    pub fn pin(&mut self, tag: Tag) {
        tag.into_iter().for_each(|slot| self.is_guard[slot as usize] = true);
    }

    /// Gives each phase the definitions that a guard or a patch needs, and returns the recorded values.
    pub fn finish(self, phases: &mut [Phase]) -> Vec<u64> {
        let mut is_needed = self.is_guard.clone();
        let patches = phases.iter().flat_map(|phase| &phase.segments).flat_map(|segment| &segment.patches);
        patches.for_each(|&(_, slot)| is_needed[slot as usize] = true);
        for (phase, slot, node) in self.nodes.into_iter().rev() {
            if is_needed[slot as usize] {
                node.operands().iter().for_each(|&operand| is_needed[operand as usize] = true);
                phases[phase].definitions.push(Definition { slot, node, is_guard: self.is_guard[slot as usize] });
            }
        }
        phases.iter_mut().for_each(|phase| phase.definitions.reverse());
        self.recorded
    }

    fn add(&mut self, bits: u64) -> Slot {
        self.recorded.push(bits);
        self.is_guard.push(false);
        (self.recorded.len() - 1) as Slot
    }
}
