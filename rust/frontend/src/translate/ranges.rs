//! Scala's `for (i <- a until b)`, whose own loop tests for its last element in a way that hides its length.

use cortado_ir::{BinaryOp, Cond, Elem, Type, Value};

use super::calls::Call;
use super::slot::Slot;
use super::{Result, Stop, Translator};
use crate::MethodName;

impl Translator<'_, '_> {
    /// `Range.foreach`, as a counted loop.
    pub(super) fn for_each_in_range(&mut self, call: &Call, range: &Slot, function: &Slot) -> Result<()> {
        let (start, end) = (self.ask(call, range, "start", "()I")?, self.ask(call, range, "end", "()I")?);
        let step = self.ask(call, range, "step", "()I")?;
        let inclusive = self.ask(call, range, "isInclusive", "()Z")?;
        let is_plain = self.func.int(step) == Some(1) && self.func.int(inclusive) == Some(0);
        let (first, limit) =
            if is_plain { (start, end) } else { (self.int(0), self.ask(call, range, "length", "()I")?) };

        // On the stack, the function outlives the search for garbage that a loop's header makes.
        self.state.stack.push(function.clone());
        let (header, counter) = self.enter_counted_loop(first)?;
        let more = self.ir().compare(Cond::Lt, counter, limit);
        let exit = self.fork(more);
        let offset = self.ir().mul(counter, step);
        let element = if is_plain { counter } else { self.ir().add(start, offset) };

        self.activation().extra_loops += 1;
        let outcome = self.apply(call, element);
        self.activation().extra_loops -= 1;
        match outcome {
            Ok(()) => {
                let next = self.ir().binary_with(BinaryOp::Add, counter, 1);
                self.state.stack.push(Slot::Number(next));
                self.close_loop(&header)?;
            }
            Err(Stop::PathEnded) => {}
            Err(stop) => return Err(stop),
        }
        self.resume(exit);
        self.pop().map(drop)
    }

    fn ask(&mut self, call: &Call, range: &Slot, name: &str, descriptor: &str) -> Result<Value> {
        let target = MethodName { class: call.target.class, name: name.into(), descriptor: descriptor.into() };
        let answer = self.call_virtual(&target, vec![range.clone()])?;
        self.number(&answer.unwrap_or(Slot::Dead), Type::I32)
    }

    /// Calls the function on top of the stack.
    fn apply(&mut self, call: &Call, element: Value) -> Result<()> {
        let function = self.state.stack.last().cloned().unwrap_or(Slot::Dead);
        let class = self.classes().find(call.target.class, "scala/Function1")?;
        let (name, descriptor, argument) = match &*call.target.name {
            "foreach" => {
                ("apply", "(Ljava/lang/Object;)Ljava/lang/Object;", self.boxed(Elem::Int, Slot::Number(element))?)
            }
            _ => ("apply$mcVI$sp", "(I)V", Slot::Number(element)),
        };
        let target = MethodName { class, name: name.into(), descriptor: descriptor.into() };
        self.call_virtual(&target, vec![function, argument]).map(drop)
    }
}
