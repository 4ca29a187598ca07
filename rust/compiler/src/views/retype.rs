//! Gives a whole array another type of element.
//!
//! The view is made where the array comes in, and is then chosen as the array is. So a nest is given views, and can tell
//! them apart as it does any arrays.

use cortado_ir::{BinaryOp, Builder, Cond, Elem, Function, Op, Site, SourceMap, Type, Value};
use rustc_hash::FxHashMap;

use crate::edit::{distinct_preds, edges_into};
use crate::loops::Shape;
use crate::refusals;

#[derive(Default)]
pub struct Retyper(FxHashMap<(Value, Elem), Value>);

impl Retyper {
    pub fn retype(
        &mut self,
        func: &mut Function,
        source: &mut SourceMap,
        shape: &Shape,
        array: Value,
        elem: Elem,
    ) -> Value {
        if func.elem(array) == elem {
            return array;
        }
        if let Some(&known) = self.0.get(&(array, elem)) {
            return known;
        }
        let (inst, home, ty) = (func[array].clone(), shape.homes[array], Type::Array(elem));
        let view = match inst.op {
            Op::Const(_) => return func.constant(ty, 0),
            Op::Param if home != Function::ENTRY => {
                let (from, to) = (func[home].params.iter().position(|&it| it == array), func[home].params.len());
                let (param, null) = (func.add_param(home, ty), func.constant(ty, 0));
                self.0.insert((array, elem), param);
                let preds = distinct_preds(&shape.cfg, home);
                preds.iter().for_each(|&pred| edges_into(func, pred, home).for_each(|edge| edge.args.push(null)));
                for pred in preds {
                    let passed: Vec<_> =
                        edges_into(func, pred, home).map(|it| it.args[from.expect("its own")]).collect();
                    let views: Vec<_> =
                        passed.into_iter().map(|it| self.retype(func, source, shape, it, elem)).collect();
                    edges_into(func, pred, home).zip(views).for_each(|(edge, view)| edge.args[to] = view);
                }
                param
            }
            Op::Select => {
                let [yes, no] = [1, 2].map(|at| self.retype(func, source, shape, inst.args[at], elem));
                // A choice may be among the variables of its own loop, and so have been reached from them by now.
                let known = self.0.get(&(array, elem)).copied();
                known.unwrap_or_else(|| after(func, shape, array, |b| b.select(inst.args[0], yes, no)))
            }
            _ => after(func, shape, array, |b| view_of_all(b, source, array, elem)),
        };
        func.names.extend(func.names.get(&array).cloned().map(|name| (view, name)));
        self.0.insert((array, elem), view);
        view
    }
}

fn view_of_all(b: &mut Builder, source: &mut SourceMap, array: Value, elem: Elem) -> Value {
    let [own, wanted] = [b.func.elem(array), elem].map(|it| i64::from(it.bytes().ilog2()));
    let (start, length) = (b.i64(0), b.length(array));
    if own > wanted {
        let fits = b.compare_with(Cond::Le, length, i64::from(i32::MAX) >> (own - wanted));
        b.check(source.add_site(Site::Refusal(refusals::too_many_pieces(source.entry()))), fits, &[]);
    }
    let length = b.binary_with(if own > wanted { BinaryOp::Shl } else { BinaryOp::Shr }, length, (own - wanted).abs());
    b.op(Op::View, Type::Array(elem), &[array, start, length])
}

/// Builds right after a value is defined.
fn after(func: &mut Function, shape: &Shape, value: Value, build: impl FnOnce(&mut Builder) -> Value) -> Value {
    let block = shape.homes[value];
    let at = func[block].insts.iter().position(|&it| it == value).map_or(0, |at| at + 1);
    let later = func[block].insts.split_off(at);
    let built = build(&mut Builder::at(func, block));
    func[block].insts.extend(later);
    built
}
