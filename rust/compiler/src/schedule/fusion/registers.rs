//! Finishes a fused nest: each element that one member leaves for another passes in a register.

use cortado_ir::{Builder, Function, Value, Values};

use super::glue::Contents;
use super::legality::Legal;
use super::weave::FENCE;
use crate::analysis::{Access, Poly, Var};
use crate::edit::require_any;
use crate::edit::{at_start, block_ending, promote};

impl Legal {
    /// Takes what each parameter holds. Also gives the positions of the arrays that are no longer touched.
    pub fn with_registers(mut self, contents: &[Contents]) -> (Function, Vec<usize>) {
        let (accesses, params) = (std::mem::take(&mut self.accesses), self.nest.func.params().to_vec());
        // The analyses come first, as they need the nest unchanged.
        let elements: Vec<_> = (params.iter().zip(contents).enumerate())
            .filter_map(|(at, (&array, &contents))| Some((at, self.element(&accesses, array, contents)?)))
            .collect();
        for block in self.nest.blocks().to_vec() {
            let Function { blocks, values, .. } = &mut self.nest.func;
            blocks[block].insts.retain(|inst| values[*inst].op != FENCE && !self.proved_checks.contains(inst));
        }
        elements.iter().for_each(|(at, own)| self.keep_in_register(own, contents[*at]));
        let temporaries = elements.iter().map(|it| it.0).filter(|&at| contents[at] == Contents::Temporary).collect();
        (self.guarded(), temporaries)
    }

    /// The accesses of an array, if they are to one element in each iteration and a register can stand for it.
    fn element<'a>(&mut self, accesses: &'a [Access], array: Value, contents: Contents) -> Option<Vec<&'a Access>> {
        let (own, others): (Vec<_>, Vec<_>) = accesses.iter().partition(|it| it.shared.contains(&array));
        let (nest, innermost) = (&mut self.nest, self.levels[self.levels.len() - 1]);
        let first = *own.first().filter(|_| self.handed_on.contains(&array))?;
        let is_placed = first.index.vars().iter().all(|&var| self.levels.iter().any(|&id| nest.identity(id) == var));
        if !is_placed || own.iter().any(|it| it.array != array || it.index != first.index) {
            return None;
        }
        // The guards so far allow iterations to share an element that only one member touches in them.
        let anywhere = Access { block: nest.shape.latch(innermost), cell: None, ..first.clone() };
        let mut guards: Vec<_> =
            self.levels.iter().map(|&id| nest.escapes([&anywhere; 2], [array; 2], Some(id))).collect();
        if contents != Contents::Temporary {
            let stores: Vec<_> = own.iter().filter(|it| it.writes()).map(|it| it.block).collect();
            if !nest.shape.always_passes(&nest.func, innermost, &stores) {
                return None;
            }
            let length = nest.host().length(array);
            guards.push(Values::from_slice(&[nest.prove_within(&first.index, anywhere.block, length)?]));
        }
        for other in others.into_iter().filter(|_| contents == Contents::Unknown) {
            if nest.func.ty(other.array) == nest.func.ty(array) {
                guards.push(Values::from_slice(&[nest.are_distinct(first, other)]));
            }
        }
        guards.iter().all(|any_of| !any_of.is_empty()).then(|| {
            self.guards.extend(guards);
            own
        })
    }

    fn keep_in_register(&mut self, own: &[&Access], contents: Contents) {
        let (array, innermost) = (own[0].array, self.levels[self.levels.len() - 1]);
        let (body, latch) = (self.nest.shape.loops[innermost].blocks[1..].to_vec(), self.nest.shape.latch(innermost));
        let (nest, levels) = (&mut self.nest, &self.levels);
        let counters: Vec<_> =
            levels.iter().map(|&id| (nest.counted[&id].variable().param, nest.identity(id))).collect();
        let (index, initial) = at_start(&mut nest.func, body[0], |b| {
            let (index, ty) = (build_index(b, &own[0].index, &counters), b.func.elem(array).value_type());
            (index, if contents == Contents::Unknown { b.load(array, index) } else { b.func.constant(ty, 0) })
        });
        let insts: Vec<_> = own.iter().map(|it| it.inst).collect();
        let last = promote(&mut nest.func, &nest.shape.cfg, &body, &insts, initial)[&latch];
        if contents != Contents::Temporary {
            let loc = nest.func[insts[insts.len() - 1]].loc;
            Builder { loc, ..Builder::at(&mut nest.func, latch) }.store(array, index, last);
        }
    }

    fn guarded(mut self) -> Function {
        let (mut func, preheader) = (self.nest.func, self.nest.shape.preheader(self.nest.root));
        let (entry, apart) = (std::mem::take(&mut func[preheader].end), block_ending(&mut func, self.give_way));
        self.guards.sort_unstable();
        self.guards.dedup();
        let passed = self.guards.iter().fold(preheader, |at, any_of| require_any(&mut func, at, any_of, apart));
        func[passed].end = entry;
        func
    }
}

/// `counters` has the value of each variable.
fn build_index(b: &mut Builder, index: &Poly, counters: &[(Value, Var)]) -> Value {
    counters.iter().fold(index.base().build(b), |sum, &(counter, var)| {
        let stride = index.coefficient(var).build(b);
        let distance = b.mul(counter, stride);
        b.add(distance, sum)
    })
}
