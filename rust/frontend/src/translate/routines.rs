//! The methods of `dev.cortado.ops` that a library or the runtime carries out.

use cortado_ir::{Cond, Departure, Op, Routine, Statistic, Type, Value};

use super::calls::Call;
use super::lanes::THIS_LANE;
use super::slot::{Array, Layout, Slot};
use super::{Result, Translator, UNVERIFIABLE};

const PACKAGE: &str = "dev/cortado/ops/";

impl Translator<'_, '_> {
    /// Makes the call if it is to such a method, and then gives its result.
    pub(super) fn routine(&mut self, class: &str, call: &Call) -> Result<Option<Option<Slot>>> {
        let name = &*call.target.name;
        let found = match class.strip_prefix(PACKAGE) {
            Some("Device") if name == "canLaunch" => {
                let can_launch = self.grid_depth.is_none() && self.known.allowance.allows(Departure::DeviceApi);
                return Ok(Some(Some(Slot::Number(self.int(can_launch.into())))));
            }
            Some("Device") if name == "lane" => return self.require_own_caller().map(|()| Some(Some(THIS_LANE))),
            Some("Contents") if name == "discard" => Some((Op::Discard, Type::Void)),
            Some("Contents") => Statistic::named(name).map(|statistic| (Op::Survey(statistic), Type::I32)),
            Some(class) if class.ends_with("Routines") => Routine::named(name).map(|it| (Op::Library(it), Type::Void)),
            _ => None,
        };
        let Some((op, ty)) = found else { return Ok(None) };
        self.require_own_caller()?;
        if let Op::Library(routine) = op {
            self.require_allowed(Departure::Libraries, routine.library().name(), routine.name())?;
        }
        let target = call.arguments.last().filter(|it| matches!(it, Slot::Array(it) if it.form.layout == Layout::Row));
        if op == Op::Discard && target.is_some() {
            return Ok(Some(None));
        }
        let operands: Vec<_> = call.arguments.iter().map(|slot| self.operand(slot)).collect::<Result<_>>()?;
        let result = self.ir().op(op, ty, &operands);
        if let (Op::Library(_), Some(Slot::Array(row)), Some(&written)) = (op, target, operands.last()) {
            self.copy_back(&Array::new(row.form.elem, Layout::Whole, &[written]), row);
        }
        Ok(Some((ty != Type::Void).then_some(Slot::Number(result))))
    }

    /// Only the package's own public methods have checked the arguments.
    fn require_own_caller(&mut self) -> Result<()> {
        if self.is_in_operations()? { Ok(()) } else { Err(UNVERIFIABLE.into()) }
    }

    fn is_in_operations(&mut self) -> Result<bool> {
        let caller = self.activations.last().map(|caller| caller.body.method.class).ok_or(UNVERIFIABLE)?;
        Ok(self.classes().info(caller)?.name.starts_with(PACKAGE))
    }

    /// A library needs aligned arrays, so it works on a copy of a row.
    fn operand(&mut self, slot: &Slot) -> Result<Value> {
        match slot {
            Slot::Number(value) => Ok(*value),
            Slot::Array(array) if array.form.layout == Layout::Whole => Ok(array.data()),
            Slot::Array(array) if array.form.layout == Layout::Row => {
                let copy = self.clone_array(slot)?;
                self.operand(&copy)
            }
            _ => Err(self.unusable(slot)),
        }
    }

    /// Whether two operands are one array, where either may be a row. The same row in two places is refused elsewhere
    /// if it may be written, and the operations ask only about an array that they write.
    pub(super) fn same_operand(&mut self, a: &Slot, b: &Slot) -> Result<Option<Value>> {
        let (Slot::Array(x), Slot::Array(y)) = (a, b) else { return Ok(None) };
        let form = x.form.join(y.form).filter(|form| form.layout == Layout::Row);
        let Some((x, y)) = form.and_then(|form| self.in_form(a, form).zip(self.in_form(b, form))) else {
            return Ok(None);
        };
        let same = [0, 3].map(|part| self.ir().compare(Cond::Eq, x.parts[part], y.parts[part]));
        Ok(self.is_in_operations()?.then(|| self.ir().and(same[0], same[1])))
    }
}
