//! Parameters, blocks and the edges between them.

use std::collections::HashSet;

use cortado_ir::{Block, Edge, Terminator, Type};
use smallvec::smallvec;

use crate::operand::{Class, Operand};
use crate::writer::Writer;

impl Writer<'_> {
    /// Gives the number of 8-byte words that the kernel takes.
    pub fn load_parameters(&mut self) -> u32 {
        let mut words = 0;
        let mut next = |writer: &mut Self, class: Class| {
            words += 1;
            writer.compute(class, format_args!("ld.param.{class}"), &[&format_args!("[arg{}]", words - 1)])
        };
        for &param in self.func.params() {
            let parts = match self.func.ty(param) {
                Type::Array(_) => {
                    let generic = next(self, Class::B64);
                    smallvec![self.compute(Class::B64, "cvta.to.global.u64", &[&generic]), next(self, Class::B32)]
                }
                Type::Bool => {
                    let word = next(self, Class::B32);
                    smallvec![self.test("ne", word, 0)]
                }
                ty => smallvec![next(self, Class::of(ty))],
            };
            self.define(param, parts);
        }
        words
    }

    pub fn blocks(&mut self) {
        let order = self.cfg.order.clone();
        for (position, &block) in order.iter().enumerate() {
            if position > 0 {
                self.label(self.block_label(block));
            }
            self.func[block].params.iter().for_each(|&param| self.compute_common_bases(param));
            for &value in &self.func[block].insts {
                self.operation(value);
                self.compute_common_bases(value);
            }
            let next = order.get(position + 1).copied();
            match &self.func[block].end {
                Terminator::Jump(edge) => self.jump(edge, next),
                Terminator::Branch(condition, edges) => {
                    let condition = self.scalar(*condition);
                    self.branch(condition, edges, next);
                }
                Terminator::Return(_) => emit!(self, "ret"),
                other => unreachable!("{other:?} in kernel {}", self.func.name),
            }
        }
    }

    fn block_label(&self, block: Block) -> String {
        format!("$B{}", self.cfg.position(block).expect("a reachable block"))
    }

    /// One edge leaves by a conditional jump, and the other is written in line.
    fn branch(&mut self, condition: Operand, [if_true, if_false]: &[Edge; 2], next: Option<Block>) {
        let cost_of_leaving = |edge: &Edge| (!edge.args.is_empty(), Some(edge.block) == next);
        let (negation, leaving, staying) = if cost_of_leaving(if_true) < cost_of_leaving(if_false) {
            ("", if_true, if_false)
        } else {
            ("!", if_false, if_true)
        };
        // What `guard ? load : 0` passes when the guard fails is set beforehand, so that the load alone is predicated.
        let rejoins = matches!(&self.func[staying.block].end, Terminator::Jump(edge) if edge.block == leaving.block);
        let is_default = rejoins
            && self.cfg.preds(staying.block).len() == 1
            && !self.cfg.dominates(leaving.block, staying.block)
            && leaving.args.iter().all(|&arg| self.func.bits(arg).is_some());
        if leaving.args.is_empty() || is_default {
            self.jump(leaving, Some(leaving.block));
            let target = self.block_label(leaving.block);
            emit!(self, "@{negation}{condition} bra {target}");
            self.jump(staying, next);
        } else {
            let detour = self.new_label("edge");
            emit!(self, "@{negation}{condition} bra {detour}");
            self.jump(staying, None);
            self.label(detour);
            self.jump(leaving, next);
        }
    }

    fn jump(&mut self, edge: &Edge, next: Option<Block>) {
        let mut moves = Vec::new();
        for (&param, &arg) in self.func[edge.block].params.iter().zip(&edge.args) {
            let sources = self.parts_in(self.spaces[param], arg);
            moves.extend(self.parts(param).into_iter().zip(sources).filter(|(to, from)| to != from));
        }
        self.move_all_at_once(moves);
        if Some(edge.block) != next {
            let target = self.block_label(edge.block);
            emit!(self, "bra {target}");
        }
    }

    /// Saves each source that an earlier move would overwrite, as in a swap.
    fn move_all_at_once(&mut self, mut moves: Vec<(Operand, Operand)>) {
        let mut overwritten = HashSet::new();
        for (to, from) in &mut moves {
            if overwritten.contains(from) {
                *from = self.copy(*from);
            }
            overwritten.insert(*to);
        }
        for (to, from) in moves {
            emit!(self, "mov.{} {to}, {from}", to.class());
        }
    }
}
