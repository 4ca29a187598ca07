//! Checks and `throw`.

use cortado_ir::{Edge, FaultKind, Loc, Site, SiteId, Terminator, Value};

use super::objects::Kind;
use super::slot::Slot;
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::classfile::simple_name;

impl Translator<'_, '_> {
    /// Faults here unless `holds`.
    pub(super) fn check(&mut self, kind: FaultKind, holds: Value, details: &[Value]) -> Result<()> {
        match self.func.bits(holds) {
            Some(0) => Err(self.throw(kind, self.loc(), details)),
            Some(_) => Ok(()),
            None => {
                let site = self.fault_site(kind, self.loc())?;
                self.ir().check(site, holds, details);
                Ok(())
            }
        }
    }

    /// Ends the current path with a fault.
    pub(super) fn throw(&mut self, kind: FaultKind, loc: Loc, details: &[Value]) -> Stop {
        let zero = self.int(0);
        let details = [0, 1].map(|at| details.get(at).copied().unwrap_or(zero));
        match self.fault_site(kind, loc) {
            Ok(site) => {
                self.ir().finish(Terminator::Throw(site, details));
                Stop::PathEnded
            }
            Err(stop) => stop,
        }
    }

    /// Refuses the work while it runs, unless `holds`.
    pub(super) fn refuse_unless(&mut self, holds: Value, obstacle: Obstacle) -> Result<()> {
        match self.func.bits(holds) {
            Some(0) => return Err(self.refuse(obstacle)),
            Some(_) => return Ok(()),
            None => {}
        }
        let [next, refused] = [(); 2].map(|()| self.func.add_block());
        self.func[refused].end = Terminator::Refuse(self.source.add_site(Site::Refusal(obstacle.at(self.loc()))));
        self.ir().branch(holds, Edge::new(next, &[]), Edge::new(refused, &[]));
        self.block = next;
        Ok(())
    }

    /// `athrow`. The exception is rebuilt from its class and message, so it may hold nothing else.
    pub(super) fn throw_object(&mut self) -> Result<Stop> {
        let slot = self.pop()?;
        let class = self.class_of(&slot)?;
        let name = self.classes().info(class)?.name.clone();
        let unsupported = |this: &Self| this.refuse(Obstacle::ExceptionState(simple_name(&name)));
        let Slot::Object(id) = slot else { return Err(unsupported(self)) };
        let (object, fields) = (self.objects[id.0].clone(), self.state.heap[&id].clone());
        let (Kind::Exception(layout), Some(origin)) = (&object.kind, object.origin) else {
            return Err(UNVERIFIABLE.into());
        };
        if layout.iter().zip(fields.iter()).any(|(field, value)| *value != self.default_value(&field.ty)) {
            return Err(unsupported(self));
        }
        let (message, details) = match &fields[layout.len()] {
            Slot::Null => (None, &[][..]),
            Slot::Text(text) => (Some(text.pieces.clone()), &text.details[..]),
            _ => return Err(self.refuse(Obstacle::Strings)),
        };
        Ok(self.throw(FaultKind::Thrown { class: name.replace('/', ".").into(), message }, origin, details))
    }

    /// A fault ends the work, so none may arise where a handler would catch it.
    fn fault_site(&mut self, kind: FaultKind, loc: Loc) -> Result<SiteId> {
        for depth in 0..self.activations.len() {
            let (body, pc) = (self.activations[depth].body.clone(), self.activations[depth].pc);
            for handler in body.code.handlers.iter().filter(|handler| handler.covers.contains(&pc)) {
                if body.flow.only_rethrows(handler.target) {
                    continue;
                }
                let name = exception_class(&kind);
                if let Some(catches) = &handler.catches {
                    let (thrown, caught) = (self.class_named(&name)?, self.classes().find(body.method.class, catches)?);
                    if !self.classes().is_subtype(thrown, caught)? {
                        continue;
                    }
                }
                let obstacle = Obstacle::Caught { exception: simple_name(&name), method: body.title() };
                return Err(self.refuse(obstacle));
            }
        }
        Ok(self.source.add_site(Site::Fault(kind, loc)))
    }
}

fn exception_class(kind: &FaultKind) -> String {
    match kind {
        FaultKind::Null => "java/lang/NullPointerException".to_owned(),
        FaultKind::Index => "java/lang/ArrayIndexOutOfBoundsException".to_owned(),
        FaultKind::Division => "java/lang/ArithmeticException".to_owned(),
        FaultKind::NegativeSize => "java/lang/NegativeArraySizeException".to_owned(),
        FaultKind::Thrown { class, .. } => class.replace('.', "/"),
    }
}
