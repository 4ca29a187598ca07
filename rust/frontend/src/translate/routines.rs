//! The methods of `dev.cortado.ops` that a library or the runtime carries out.

use cortado_ir::{Op, Routine, Statistic, Type, Value};

use super::calls::Call;
use super::slot::{Layout, Slot};
use super::threads::THIS_LANE;
use super::{Obstacle, Result, Translator, UNVERIFIABLE};

const PACKAGE: &str = "dev/cortado/ops/";

impl Translator<'_, '_> {
    /// Makes the call if it is to such a method, and then gives its result.
    pub(super) fn routine(&mut self, class: &str, call: &Call) -> Result<Option<Option<Slot>>> {
        let name = &*call.target.name;
        let found = match class.strip_prefix(PACKAGE) {
            Some("Device") if name == "canLaunch" => {
                return Ok(Some(Some(Slot::Number(self.int(self.grid_depth.is_none().into())))));
            }
            Some("Device") if name == "lane" => return self.require_own_caller().map(|()| Some(Some(THIS_LANE))),
            Some("Contents") if name == "discard" => Some((Op::Discard, Type::Void)),
            Some("Contents") => Statistic::named(name).map(|statistic| (Op::Survey(statistic), Type::I32)),
            Some(class) if class.ends_with("Routines") => Routine::named(name).map(|it| (Op::Library(it), Type::Void)),
            _ => None,
        };
        let Some((op, ty)) = found else { return Ok(None) };
        self.require_own_caller()?;
        let operands: Vec<_> = call.arguments.iter().map(|slot| self.operand(slot)).collect::<Result<_>>()?;
        let result = self.ir().op(op, ty, &operands);
        Ok(Some((ty != Type::Void).then_some(Slot::Number(result))))
    }

    /// Only the package's own public methods have checked the arguments.
    fn require_own_caller(&mut self) -> Result<()> {
        let caller = self.activations.last().map(|caller| caller.body.method.class).ok_or(UNVERIFIABLE)?;
        if self.classes().info(caller)?.name.starts_with(PACKAGE) { Ok(()) } else { Err(UNVERIFIABLE.into()) }
    }

    fn operand(&mut self, slot: &Slot) -> Result<Value> {
        match slot {
            Slot::Number(value) => Ok(*value),
            Slot::Array(array) if array.form.layout == Layout::Whole => Ok(array.data()),
            _ => Err(self.refuse(Obstacle::RowOperand)),
        }
    }
}
