//! Decides whether a call is inlined, begins a procedure or calls one.

use std::rc::Rc;

use cortado_ir::Value;

use super::Root;
use super::sharing::can_be_a_procedure;
use crate::translate::body::{Body, is_model};
use crate::translate::loops::Case;
use crate::translate::objects::Kind;
use crate::translate::slot::{ObjectId, Slot};
use crate::translate::{Obstacle, Result, Translator};
use crate::{Input, limits};

/// How often a method is inlined within itself.
const MAX_DEPTH: usize = 16;
/// How many instructions that may take, where only constants tell the calls apart.
const MAX_INSTRUCTIONS: usize = 2000;
/// How many calls, where they walk a tree of objects. Shallower calls are loops that take different functions.
const MAX_CALLS: usize = 32;
const MIN_TREE_DEPTH: usize = 3;
/// The same limits, where a procedure would be worse.
const MAX_PERSISTENT_DEPTH: usize = 40;
const MAX_PERSISTENT_INSTRUCTIONS: usize = 60_000;
/// How many references are followed to tell one call's arguments from another's.
const MAX_REFERENCES: usize = 48;

/// What becomes of an outermost call that was not inlined within the usual limits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Procedure {
        /// Inlining more of it might come to an end.
        may_end: bool,
    },
    /// Inlined within wider limits.
    Persistent,
    /// A procedure, within which large methods are too.
    Scope,
}

/// What tells one call of a method from another.
#[derive(Default)]
pub struct Traits {
    constants: Vec<Option<Value>>,
    /// The objects among the arguments, which are older than the call.
    objects: Vec<ObjectId>,
    /// What the arguments refer to, breadth first.
    references: Vec<Case>,
    /// The lambdas among those.
    functions: Vec<Case>,
    /// The count of instructions when the method was first within itself.
    first_reentry: Option<usize>,
    reentries: usize,
}

impl Traits {
    pub fn has_functions(&self) -> bool {
        !self.functions.is_empty()
    }
}

impl Translator<'_, '_> {
    /// Translates a call of a method with bytecode, and gives its result.
    pub(in crate::translate) fn enter(&mut self, body: &Rc<Body>, arguments: Vec<Slot>) -> Result<Option<Slot>> {
        // A stream enters a model once for each of its stages, and so never without end.
        if is_model(&body.method) {
            return self.expand(body, arguments, Traits::default(), None);
        }
        let is_it = |open: &super::procedures::Open| Rc::ptr_eq(&self.activations[open.depth].body, body);
        if let Some(index) = self.recursions.open.iter().rposition(is_it) {
            return self.call_recursively(index, &arguments);
        }
        let traits = self.traits(&arguments)?;
        if !self.known.recursion.treatments.is_empty() {
            let root = (self.call_path(), body.method.key());
            let treatment =
                self.known.recursion.treatments.get(&root).copied().filter(|&it| it != Treatment::Persistent);
            match self.recursions.scope {
                Some(scope) if treatment.is_some() || self.is_shared(body, &traits) => {
                    return self.call_shared(scope, body, &arguments, traits);
                }
                None if treatment.is_some() => {
                    return self.define_procedure(root, body, &arguments, traits, treatment == Some(Treatment::Scope));
                }
                _ => {}
            }
        }
        self.limit_reentry(body, &traits)?;
        self.expand(body, arguments, traits, None)
    }

    fn traits(&mut self, arguments: &[Slot]) -> Result<Traits> {
        let constant = |slot: &Slot| match *slot {
            Slot::Number(value) => self.func.bits(value).map(|_| value),
            _ => None,
        };
        let mut traits = Traits {
            constants: arguments.iter().map(constant).collect(),
            objects: arguments.iter().flat_map(Slot::objects).collect(),
            ..Traits::default()
        };
        let mut queue: Vec<_> = arguments.iter().flat_map(Slot::options).map(|it| it.1.clone()).collect();
        let mut next = 0;
        while next < queue.len() && traits.references.len() < MAX_REFERENCES {
            let (case, is_function) = match queue[next] {
                Slot::Input(input) if let Input::Object { class, .. } = self.known.answers.get(input) => {
                    (Some(Case::Input(input)), self.classes().info(class)?.is_lambda)
                }
                Slot::Object(id) => {
                    let fields = self.state.heap.get(&id).into_iter().flat_map(|fields| fields.iter());
                    let references = fields.flat_map(Slot::options).filter(|it| !matches!(it.1, Slot::Number(_)));
                    queue.extend(references.map(|it| it.1.clone()).take(MAX_REFERENCES));
                    let object = &self.objects[id.0];
                    (Some(Case::Like(object.clone())), matches!(object.kind, Kind::Lambda(_)))
                }
                _ => (None, false),
            };
            traits.functions.extend(case.clone().filter(|_| is_function));
            traits.references.extend(case);
            next += 1;
        }
        Ok(traits)
    }

    /// Gives up on inlining a method within itself once that shows no sign of ending, or has grown too large.
    fn limit_reentry(&mut self, body: &Rc<Body>, traits: &Traits) -> Result<()> {
        let is_it = |&depth: &usize| Rc::ptr_eq(&self.activations[depth].body, body);
        let earlier: Vec<_> = (0..self.activations.len()).filter(is_it).collect();
        let (Some(&first), Some(&last)) = (earlier.first(), earlier.last()) else { return Ok(()) };

        // An object that is older than the first call is one of finitely many.
        let oldest_new = self.activations[first].first_object;
        let old = |it: &Traits| it.objects.iter().copied().filter(|&id| id < oldest_new).collect::<Vec<_>>();
        let has_same_objects = |it: &Traits| it.references == traits.references && old(it) == old(traits);
        let alike = || earlier.iter().map(|&depth| &self.activations[depth].traits).filter(|it| has_same_objects(it));
        let (walks_objects, repeats) = (alike().next().is_none(), alike().any(|it| it.constants == traits.constants));

        let outermost = &mut self.activations[first].traits;
        outermost.reentries += 1;
        let (calls, size) =
            (outermost.reentries, self.instructions - *outermost.first_reentry.get_or_insert(self.instructions));
        let Some(root) = self.root_of_cycle(last) else {
            // Only constructors are in the cycle.
            let may_end = !repeats && earlier.len() < MAX_PERSISTENT_DEPTH;
            return if may_end { Ok(()) } else { Err(self.refuse(Obstacle::Recursion(body.title()))) };
        };
        let is_persistent = self.known.recursion.treatments.get(&root) == Some(&Treatment::Persistent);
        let fits = match (is_persistent, walks_objects) {
            (true, _) => earlier.len() < MAX_PERSISTENT_DEPTH && size < MAX_PERSISTENT_INSTRUCTIONS,
            (_, true) => earlier.len() < MAX_DEPTH && (calls <= MAX_CALLS || earlier.len() < MIN_TREE_DEPTH),
            (_, false) => earlier.len() < MAX_DEPTH && size < MAX_INSTRUCTIONS,
        };
        let has_room = 2 * self.activations.len() - last < limits::CALL_DEPTH;
        if fits && has_room && !repeats && !self.is_abandoned() {
            return Ok(());
        }
        let treatment = Treatment::Procedure { may_end: !repeats && !is_persistent };
        let known = self.known.recursion.treatments.entry(root).or_insert(treatment);
        if is_persistent {
            *known = treatment;
        }
        Err(self.abandon_path())
    }

    /// Whether one of the methods being inlined will be a procedure in the next attempt.
    fn is_abandoned(&self) -> bool {
        let will_be_procedure = |depth| {
            matches!(self.known.recursion.treatments.get(&self.root_at(depth)), Some(Treatment::Procedure { .. }))
                && self.recursions.open.iter().all(|open| open.depth != depth)
        };
        self.recursions.is_stale && (0..self.activations.len()).any(will_be_procedure)
    }

    /// The outermost call of any of the methods from `start` on. A loop's helper, such as `forEach`, is in the cycle only
    /// where it is given the same functions.
    fn root_of_cycle(&self, start: usize) -> Option<Root> {
        let cycle = &self.activations[start..];
        let has_own_code = cycle.iter().any(|it| !it.body.is_library && can_be_a_procedure(&it.body));
        let is_in_cycle = |&depth: &usize| {
            let call = &self.activations[depth];
            can_be_a_procedure(&call.body)
                && !(has_own_code && call.body.is_library)
                && self.recursions.open.iter().all(|open| open.depth != depth)
                && cycle
                    .iter()
                    .any(|it| Rc::ptr_eq(&it.body, &call.body) && it.traits.functions == call.traits.functions)
        };
        (0..self.activations.len()).find(is_in_cycle).map(|depth| self.root_at(depth))
    }

    pub(super) fn root_at(&self, depth: usize) -> Root {
        (self.activations[..depth].iter().map(|it| it.pc).collect(), self.activations[depth].body.method.key())
    }
}
