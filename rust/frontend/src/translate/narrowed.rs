//! `Math`'s functions of floats whose results are used only as floats, which `FloatMath` computes without doubles.
//!
//! A cast straight after the call shows that at once. One in a caller, or by way of a variable, shows only in the
//! finished code, and translation then starts again. A result that is also used as a double is computed once, as one.

use cortado_ir::{Cfg, Cond, Function, Op, Type, UnaryOp, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Call;
use super::method::CallPath;
use super::slot::Slot;
use super::{Result, Stop, Translator, UNVERIFIABLE};
use crate::ClassId;
use crate::classes::Method;

pub const FLOAT_MATH: &str = "dev/cortado/internal/math/FloatMath";

/// A call that was computed in doubles.
pub struct WideCall {
    path: CallPath,
    /// Its result, if floats would have done for it.
    result: Option<Value>,
}

impl Translator<'_, '_> {
    pub(super) fn is_narrowed(&self, call: &Call) -> bool {
        call.is_narrowed || self.known.narrowed_calls.contains(&self.call_path())
    }

    /// The narrowed result, if the function has a form for these operands.
    pub(super) fn in_floats(&mut self, name: &str, operands: &[Value]) -> Result<Option<Value>> {
        let Some(method) = self.float_form(name, operands)? else { return Ok(None) };
        let mut arguments: Vec<_> = operands.iter().copied().map(Slot::Number).collect();
        arguments[0] = Slot::Number(self.ir().convert(Type::F32, operands[0]));
        self.bypassed.insert(operands[0]);
        let result = self.inline(&method, arguments)?.ok_or(UNVERIFIABLE)?;
        self.number(&result, Type::F32).map(Some)
    }

    /// Only the first operand need be a float. Calls on constants fold to their results as they are.
    fn float_form(&mut self, name: &str, operands: &[Value]) -> Result<Option<Method>> {
        if operands.iter().all(|&operand| self.func.bits(operand).is_some()) || !is_float(&self.func, operands[0]) {
            return Ok(None);
        }
        let library = self.classes().find(ClassId::LIBRARY, FLOAT_MATH)?;
        let descriptor = if operands.len() == 1 { "(F)F" } else { "(FD)F" };
        Ok(self.classes().method(library, &name.into(), &descriptor.into())?)
    }

    pub(super) fn note_wide_call(&mut self, name: &str, operands: &[Value], result: Option<&Slot>) -> Result<()> {
        let result = match result {
            Some(&Slot::Number(result)) if self.float_form(name, operands)?.is_some() => Some(result),
            _ => None,
        };
        self.wide_calls.push(WideCall { path: self.call_path(), result });
        Ok(())
    }

    /// For the finished code.
    pub(super) fn settle_narrowed_calls(&mut self) -> Result<()> {
        self.find_narrowed_calls().map(|()| self.drop_unused_widenings())
    }

    /// The rare paths of a sine and a cosine would otherwise share the caller's widening, on the usual path.
    fn drop_unused_widenings(&mut self) {
        let mut unused = std::mem::take(&mut self.bypassed);
        if unused.is_empty() {
            return;
        }
        for block in self.func.blocks.values() {
            let operands = block.insts.iter().flat_map(|&inst| self.func[inst].args.iter().copied());
            operands.chain(block.end.uses()).for_each(|used| _ = unused.remove(&used));
        }
        self.func.blocks.values_mut().for_each(|block| block.insts.retain(|inst| !unused.contains(inst)));
    }

    /// Starts again if some calls need not have been wide.
    fn find_narrowed_calls(&mut self) -> Result<()> {
        if self.wide_calls.iter().all(|call| call.result.is_none()) {
            return Ok(());
        }
        let needed = needed_as_doubles(&self.func);
        let suits = |call: &&WideCall| call.result.is_some_and(|result| !needed.contains(&result));
        // One path leads to several calls where its receiver may be of several classes.
        let (suitable, others): (Vec<_>, Vec<_>) = self.wide_calls.iter().partition(suits);
        let ruled_out: FxHashSet<_> = others.iter().map(|call| &call.path).collect();
        let before = self.known.narrowed_calls.len();
        let found = suitable.iter().map(|call| &call.path).filter(|path| !ruled_out.contains(path));
        self.known.narrowed_calls.extend(found.cloned());
        if self.known.narrowed_calls.len() > before { Err(Stop::Restart) } else { Ok(()) }
    }

    /// `FloatMath.usually`.
    pub(super) fn usually(&mut self, condition: &Slot) -> Result<Slot> {
        let condition = self.number(condition, Type::I32)?;
        let mut ir = self.ir();
        let holds = ir.compare_with(Cond::Ne, condition, 0);
        let marked = ir.unary(UnaryOp::Usually, holds);
        Ok(Slot::Number(ir.op(Op::ZeroExtend, Type::I32, &[marked])))
    }
}

fn is_float(func: &Function, double: Value) -> bool {
    let inst = &func[double];
    match inst.op {
        Op::Const(bits) => f64::from(f64::from_bits(bits) as f32).to_bits() == bits,
        Op::Convert => func.ty(inst.args[0]) == Type::F32,
        Op::Unary(UnaryOp::Neg | UnaryOp::Abs) => is_float(func, inst.args[0]),
        _ => false,
    }
}

/// The doubles of which more is used than the nearest float. Passing one on or changing its sign uses no more of it
/// than is used of the outcome.
fn needed_as_doubles(func: &Function) -> FxHashSet<Value> {
    let mut sources = FxHashMap::<Value, Vec<Value>>::default();
    let mut work = Vec::new();
    for block in Cfg::new(func).order {
        for &value in &func[block].insts {
            match func[value].op {
                Op::Convert if func.ty(value) == Type::F32 => {}
                Op::Unary(UnaryOp::Neg | UnaryOp::Abs) => sources.entry(value).or_default().extend(&func[value].args),
                _ => work.extend(&func[value].args),
            }
        }
        work.extend(func[block].end.operands());
        for edge in func[block].end.edges() {
            for (&param, &arg) in func[edge.block].params.iter().zip(&edge.args) {
                sources.entry(param).or_default().push(arg);
            }
        }
    }
    let mut needed = FxHashSet::default();
    while let Some(value) = work.pop() {
        if func.ty(value) == Type::F64 && needed.insert(value) {
            work.extend(sources.get(&value).into_iter().flatten());
        }
    }
    needed
}
