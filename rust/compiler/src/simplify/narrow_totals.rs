//! Carries a `byte`, `short` or `char` total as an `int`, and cuts it down only where it is read.
//!
//! The low bits of a sum, a product or a bitwise operation depend on the low bits of its operands alone. Without the
//! cast in every iteration, `shortSum += v` is an ordinary reduction. This pass needs no guard, and so takes only
//! totals whose first value is sure to fit. `normalise::idioms` tests the first value of any other at launch.

use cortado_ir::{Block, Builder, Cfg, Edge, Elem, Function, Op, Type, Value};
use rustc_hash::FxHashSet;

use crate::edit::{Homes, Use, Uses, ValueMap, cast, fits, homes, incoming, is_header, keeps_low_bits};

/// A variable that passes through more merges than this is left alone, so that compile time stays linear.
const MAX_MERGES: usize = 32;

/// Widens the first total that it finds, and says whether there was one.
pub fn widen_one(func: &mut Function, cfg: &Cfg) -> bool {
    let (homes, uses) = (homes(func, cfg), Uses::new(func, cfg));
    let mut headers = cfg.order.iter().filter(|&&block| is_header(cfg, block));
    let find =
        |&header: &Block| func[header].params.iter().find_map(|&param| Total::trace(func, cfg, &homes, &uses, param));
    headers.find_map(find).map(|total| total.widen(func, cfg)).is_some()
}

/// A variable that always fits a narrow type.
struct Total {
    elem: Elem,
    /// The parameters and selects that hold it.
    merges: FxHashSet<Value>,
    /// From each cast of an update to that update.
    updates: ValueMap,
}

impl Total {
    fn trace(func: &Function, cfg: &Cfg, homes: &Homes, uses: &Uses, param: Value) -> Option<Total> {
        // A counter is widened only once its bounds are known not to make it wrap.
        let is_loop_test = |&(block, usage): &(Block, Use)| {
            block == homes[param] && matches!(usage, Use::Inst(it) if matches!(func[it].op, Op::Compare(_)))
        };
        if uses.of(param).iter().any(is_loop_test) {
            return None;
        }
        let (mut merges, mut sources, mut work) = (FxHashSet::default(), Vec::new(), vec![param]);
        while let Some(value) = work.pop() {
            match func[value].op {
                _ if func.ty(value) != Type::I32 || merges.len() > MAX_MERGES => return None,
                Op::Param if homes[value] == Function::ENTRY => return None,
                Op::Param | Op::Select if !merges.insert(value) => {}
                Op::Param => work.extend(incoming(func, cfg, homes[value], value).into_iter().map(|(_, input)| input)),
                Op::Select => work.extend(&func[value].args[1..]),
                _ => sources.push(value),
            }
        }
        let (elem, _) = sources.iter().find_map(|&source| cast(func, source))?;
        let is_update = |&(_, update): &(Value, Value)| {
            keeps_low_bits(func[update].op)
                && func[update].args.iter().any(|operand| merges.contains(operand))
                && uses.of(update).len() == 1
        };
        let casts = sources.iter().filter_map(|&source| Some((source, cast(func, source)?.1)));
        let updates: ValueMap = casts.filter(is_update).collect();
        let always_fits = sources.iter().all(|&source| fits(func, source, elem));
        (always_fits && !updates.is_empty()).then_some(Total { elem, merges, updates })
    }

    fn widen(&self, func: &mut Function, cfg: &Cfg) {
        let updates: FxHashSet<_> = self.updates.values().collect();
        for &block in &cfg.order {
            let mut b = Builder::at(func, block);
            for inst in std::mem::take(&mut b.func[block].insts) {
                if !updates.contains(&inst) {
                    let (args, is_merge) = (b.func[inst].args.clone(), self.merges.contains(&inst));
                    b.func[inst].args = args.iter().map(|&arg| self.passed(&mut b, arg, is_merge)).collect();
                }
                b.func[block].insts.push(inst);
            }
            let mut end = std::mem::take(&mut b.func[block].end);
            if end.edges().is_empty() {
                end.map_uses(|value| self.passed(&mut b, value, false));
            }
            end.edges_mut().iter_mut().for_each(|edge| self.pass_along(b.func, edge));
            b.finish(end);
        }
    }

    /// A cast on an edge gets a block of its own, so that one on the way out of a loop is not inside it.
    fn pass_along(&self, func: &mut Function, edge: &mut Edge) {
        let (detour, params) = (func.add_block(), func[edge.block].params.clone());
        let mut b = Builder::at(func, detour);
        for (arg, param) in edge.args.iter_mut().zip(params) {
            *arg = self.passed(&mut b, *arg, self.merges.contains(&param));
        }
        if !b.func[detour].insts.is_empty() {
            b.jump(edge.block, &edge.args);
            *edge = Edge::new(detour, &[]);
        }
    }

    /// What to use in place of a value: whole within the variable, and cut down outside it.
    fn passed(&self, b: &mut Builder, value: Value, within: bool) -> Value {
        if within {
            *self.updates.get(&value).unwrap_or(&value)
        } else if self.merges.contains(&value) {
            b.narrow(self.elem, value)
        } else {
            value
        }
    }
}
