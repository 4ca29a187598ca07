//! Checks, `throw`, and the handlers that catch them.

mod deferred;

use cortado_ir::{Edge, FaultKind, Function, Loc, MAX_DETAILS, Site, Terminator, Value};

use super::merge::Arrival;
use super::objects::Kind;
use super::slot::{ObjectId, Opaque, Slot, State};
use super::strings::Text;
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::classfile::{JavaType, simple_name};
use crate::{ClassId, exception_of};

/// A handler, by the depth of its method among those being inlined, and its position there.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Catcher {
    depth: usize,
    pc: u32,
}

impl Translator<'_, '_> {
    /// Faults here unless `holds`.
    pub(super) fn check(&mut self, kind: FaultKind, holds: Value, details: &[Value]) -> Result<()> {
        match self.func.bits(holds) {
            Some(0) => return Err(self.throw(kind, details)),
            Some(_) => return Ok(()),
            None => {}
        }
        if let Some((catcher, class)) = self.fault_catcher(&kind)? {
            let fails = self.ir().not(holds);
            let passes = self.fork(fails);
            self.catch_fault(catcher, class, &kind, details);
            self.resume(passes);
        } else {
            let site = self.source.add_site(Site::Fault(kind, self.loc()));
            self.ir().check(site, holds, details);
        }
        Ok(())
    }

    /// Ends the current path with a fault.
    pub(super) fn throw(&mut self, kind: FaultKind, details: &[Value]) -> Stop {
        match self.fault_catcher(&kind) {
            Ok(Some((catcher, class))) => self.catch_fault(catcher, class, &kind, details),
            Ok(None) => self.end_work(kind, self.loc(), details),
            Err(stop) => return stop,
        }
        Stop::PathEnded
    }

    /// Ends the current path at a use of a class that failed to initialise. Which of the `errors` it throws depends on
    /// whether another use came first, so a handler can be compiled only if it would not tell them apart.
    pub(super) fn throw_initialiser_error(&mut self, class: ClassId, errors: [ClassId; 2]) -> Result<()> {
        match [self.catcher(errors[0])?, self.catcher(errors[1])?] {
            [None, None] => self.end_work(FaultKind::Initialiser(class.0), self.loc(), &[]),
            [Some(catcher), later] if later == Some(catcher) && self.ignores_exception(catcher) => {
                self.catch(catcher, |_| Slot::Opaque(Opaque::Mixed));
            }
            _ => {
                let class = self.class_title(class)?;
                return Err(self.refuse_this_path(Obstacle::InitialiserErrorCaught(class)));
            }
        }
        Err(Stop::PathEnded)
    }

    fn end_work(&mut self, kind: FaultKind, loc: Loc, details: &[Value]) {
        let (site, details) = (self.source.add_site(Site::Fault(kind, loc)), self.ir().details(details));
        self.ir().finish(Terminator::Throw(site, details));
    }

    /// Refuses the work if it gets here: at once, if there is no other way that it could have gone.
    pub(super) fn refuse_this_path(&mut self, obstacle: Obstacle) -> Stop {
        if self.block == Function::ENTRY {
            return self.refuse(obstacle);
        }
        let would_throw = matches!(obstacle, Obstacle::WrongType { .. } | Obstacle::InitialiserErrorCaught(_));
        self.cut(obstacle.at(self.loc()), would_throw || self.is_throwing());
        Stop::PathEnded
    }

    /// Refuses the work while it runs, unless `holds`.
    pub(super) fn refuse_unless(&mut self, holds: Value, obstacle: Obstacle) -> Result<()> {
        match self.func.bits(holds) {
            Some(0) => return Err(self.refuse_this_path(obstacle)),
            Some(_) => return Ok(()),
            None => {}
        }
        let [next, refused] = [(); 2].map(|()| self.func.add_block());
        self.func[refused].end = Terminator::Refuse(self.source.add_conditional_refusal(obstacle.at(self.loc())));
        self.ir().branch(holds, Edge::new(next, &[]), Edge::new(refused, &[]));
        self.block = next;
        Ok(())
    }

    /// `athrow`, which always ends its path.
    pub(super) fn throw_object(&mut self, exception: &Slot) -> Result<()> {
        if let Slot::Choice(choice) = exception {
            return self.for_each_option(choice, |this, option| this.throw_object(option).map(|()| None)).map(drop);
        }
        let class = self.class_of(exception)?;
        match self.catcher(class)? {
            Some(catcher) => self.catch(catcher, |_| exception.clone()),
            None => self.throw_out(exception, class)?,
        }
        Err(Stop::PathEnded)
    }

    /// An exception that leaves the work is rebuilt from its recipe, or else from its class and message alone.
    fn throw_out(&mut self, exception: &Slot, class: ClassId) -> Result<()> {
        let name = self.classes().info(class)?.name.clone();
        let unsupported = |this: &Self| this.refuse(Obstacle::ExceptionState(simple_name(&name)));
        let &Slot::Object(id) = exception else { return Err(unsupported(self)) };
        let origin = self.objects[id.0].origin.ok_or(UNVERIFIABLE)?;
        if self.held_recipe(id).is_none() && !self.holds_only_a_message(id) {
            return Err(unsupported(self));
        }
        self.throw_message(&name, &self.message_of(id), origin)
    }

    fn message_position(&self, id: ObjectId) -> usize {
        (0..).take_while(|&at| self.objects[id.0].field(at).is_some()).count()
    }

    fn message_of(&self, id: ObjectId) -> Slot {
        self.state.heap[&id].get(self.message_position(id)).cloned().unwrap_or(Slot::Dead)
    }

    fn holds_only_a_message(&mut self, id: ObjectId) -> bool {
        let Kind::Exception(layout) = self.objects[id.0].kind.clone() else { return false };
        let (fields, message) = (self.state.heap[&id].clone(), self.message_of(id));
        let is_more = |(_, option): (usize, &Slot)| match option {
            Slot::Text(text) => text.is_term(deferred::THROWN),
            other => *other == Slot::Opaque(Opaque::Cause),
        };
        layout.iter().zip(fields.iter()).all(|(field, value)| *value == self.default_value(&field.ty))
            && !message.options().any(is_more)
    }

    fn throw_message(&mut self, class: &str, message: &Slot, origin: Loc) -> Result<()> {
        let text = match message {
            Slot::Null => None,
            Slot::Text(text) => Some(text.compacted()),
            Slot::Choice(choice) => {
                let throw = |this: &mut Self, option: &Slot| this.throw_message(class, option, origin).map(|()| None);
                return self.for_each_option(choice, throw).map(drop);
            }
            _ => match self.recipe(message, &JavaType::Void)? {
                Some(recipe) => Some(Text::term("message", [recipe]).compacted()),
                None => return Err(self.refuse(Obstacle::Strings)),
            },
        };
        let (message, details) = text.map_or((None, Vec::new()), |text| (Some(text.pieces), text.details));
        if details.len() > MAX_DETAILS {
            return Err(self.refuse(Obstacle::TooManyDetails));
        }
        self.end_work(FaultKind::Thrown { class: class.replace('/', ".").into(), message }, origin, &details);
        Err(Stop::PathEnded)
    }

    fn fault_catcher(&mut self, kind: &FaultKind) -> Result<Option<(Catcher, ClassId)>> {
        if self.activations.iter().all(|activation| activation.body.code.handlers.is_empty() && !activation.unwinds) {
            return Ok(None);
        }
        let class = self.classes().find(ClassId::LIBRARY, &exception_of(kind).0.replace('.', "/"))?;
        Ok(self.catcher(class)?.map(|catcher| (catcher, class)))
    }

    /// The handler that would catch an exception of this class, if it were thrown now.
    fn catcher(&mut self, thrown: ClassId) -> Result<Option<Catcher>> {
        let mut found = None;
        for depth in (0..self.activations.len()).rev() {
            let (body, pc) = (self.activations[depth].body.clone(), self.activations[depth].pc);
            self.charge(body.code.handlers.len() / 16)?;
            for handler in body.code.handlers.iter().filter(|handler| handler.covers.contains(&pc)) {
                let caught = handler.catches.as_ref().map(|name| self.known.classes.find(body.method.class, name));
                if let Some(caught) = caught.transpose()?
                    && !self.classes().is_subtype(thrown, caught)?
                {
                    continue;
                }
                found = found.or(Some(Catcher { depth, pc: handler.target }));
                // Unless another handler catches it again, the work fails, and what this one did is never seen.
                if !body.flow.only_rethrows(handler.target) {
                    if self.grid_depth.is_some_and(|grid| depth < grid) {
                        return Err(self.refuse(Obstacle::CaughtOutsideGrid));
                    }
                    return Ok(found);
                }
            }
            if self.activations[depth].unwinds {
                return Ok(found.or(Some(Catcher { depth, pc: super::method::UNWIND })));
            }
        }
        Ok(None)
    }

    fn catch_fault(&mut self, catcher: Catcher, class: ClassId, kind: &FaultKind, details: &[Value]) {
        self.catch(catcher, |this| {
            let pieces: Vec<_> = exception_of(kind).1.into_iter().map(str::to_owned).collect();
            let details = details[..pieces.len().saturating_sub(1)].to_vec();
            let message = if pieces.is_empty() { Slot::Null } else { Slot::Text(Text { pieces, details }.into()) };
            let exception = this.allocate(class, Kind::Exception([].into()), vec![message]);
            this.newest_object().origin = Some(this.loc());
            exception
        });
    }

    fn ignores_exception(&self, catcher: Catcher) -> bool {
        self.activations[catcher.depth].body.flow.ignores_exception(catcher.pc)
    }

    /// Ends the current path at a handler, leaving the methods in between.
    fn catch(&mut self, catcher @ Catcher { depth, pc }: Catcher, exception: impl FnOnce(&mut Self) -> Slot) {
        let exception = if self.ignores_exception(catcher) { Slot::Opaque(Opaque::Mixed) } else { exception(self) };
        let Arrival { block, state } = self.depart();
        let locals = self.activations.get(depth + 1).map_or(state.locals, |callee| callee.caller_locals.clone());
        let state = State { locals, stack: vec![exception], heap: state.heap };
        self.activations[depth].send(pc, Arrival { block, state });
    }
}
