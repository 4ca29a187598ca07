//! Joins paths: what differs between them becomes a parameter of the block where they meet.
//!
//! Different objects of one class merge into a new one, field by field. That is sound for objects that cannot change.
//! One that can must end up in one place only. References that do not merge in this way become a choice, or failing
//! that [`Opaque::Mixed`].

use std::rc::Rc;

use cortado_ir::{Block, Builder, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::outside::OUTSIDE;
use super::slot::{Array, Form, Heap, ObjectId, Opaque, Slot, State};
use super::strings::Text;
use super::{Result, Stop, Translator, UNVERIFIABLE};

/// How far into objects a merge copies. Linked inputs may go on for ever.
pub const MAX_COPY_DEPTH: usize = 6;

/// A path that waits to be continued: an unfinished block, and the state at its end.
pub struct Arrival {
    pub block: Block,
    pub state: State,
}

/// A slot on each path. It is missing on a path where it is within an option that is not the chosen one.
type Versions = Vec<Option<Slot>>;

/// An object whose fields are still to be merged.
struct Unmerged {
    id: ObjectId,
    fields: Vec<Option<Rc<Vec<Slot>>>>,
    depth: usize,
}

struct Merger<'t, 'k, 'l> {
    translator: &'t mut Translator<'k, 'l>,
    arrivals: &'t [Arrival],
    target: Block,
    /// For each path, the arguments of its jump.
    arguments: Vec<Values>,
    merged: FxHashMap<Versions, Slot>,
    /// The mutable objects that have a place, each with the number of its path.
    placed: FxHashSet<(usize, ObjectId)>,
    unmerged: Vec<Unmerged>,
}

impl Translator<'_, '_> {
    /// Sets the current path aside.
    pub(super) fn depart(&mut self) -> Arrival {
        Arrival { block: self.block, state: std::mem::take(&mut self.state) }
    }

    pub(super) fn resume(&mut self, arrival: Arrival) {
        (self.block, self.state) = (arrival.block, arrival.state);
    }

    /// Goes on from all of these paths at once.
    pub(super) fn merge(&mut self, mut arrivals: Vec<Arrival>) -> Result<()> {
        if arrivals.len() <= 1 {
            self.resume(arrivals.pop().ok_or(Stop::PathEnded)?);
            return Ok(());
        }
        if arrivals.iter().any(|arrival| arrival.state.stack.len() != arrivals[0].state.stack.len()) {
            return Err(UNVERIFIABLE.into());
        }
        let target = self.func.add_block();
        let mut merger = Merger {
            translator: self,
            arrivals: &arrivals,
            target,
            arguments: vec![Values::new(); arrivals.len()],
            merged: FxHashMap::default(),
            placed: FxHashSet::default(),
            unmerged: Vec::new(),
        };
        let state = merger.state()?;
        for (arrival, arguments) in arrivals.iter().zip(merger.arguments) {
            Builder::at(&mut self.func, arrival.block).jump(target, &arguments);
        }
        self.resume(Arrival { block: target, state });
        Ok(())
    }

    /// The objects before this one may be held by callers, and must keep their ids.
    pub(super) fn first_own_object(&self) -> ObjectId {
        self.activations.last().map_or(ObjectId(OUTSIDE.0 + 1), |activation| activation.first_object)
    }
}

impl Merger<'_, '_, '_> {
    fn state(&mut self) -> Result<State> {
        let states = || self.arrivals.iter().map(|arrival| &arrival.state);
        let locals: Vec<_> = states().map(|state| Some(&state.locals)).collect();
        let stacks: Vec<_> = states().map(|state| Some(&state.stack)).collect();
        let first = &self.arrivals[0].state;

        // Objects that stay where they are take their places before any other can.
        let held = first.heap.range(..self.translator.first_own_object()).map(|(&id, _)| Slot::Object(id));
        let unmoved = first.locals.iter().enumerate().filter(|&(at, local)| {
            matches!(local, Slot::Object(_)) && states().all(|state| state.locals[at] == *local)
        });
        for object in held.chain(unmoved.map(|(_, local)| local.clone())).collect::<Vec<_>>() {
            self.objects(&vec![Some(object); self.arrivals.len()], 0)?;
        }

        let (locals, stack) = (self.rows(&locals, 0)?, self.rows(&stacks, 0)?);
        let mut heap = Heap::new();
        while let Some(Unmerged { id, fields, depth }) = self.unmerged.pop() {
            let fields = self.rows(&fields.iter().map(Option::as_deref).collect::<Vec<_>>(), depth)?;
            heap.insert(id, Rc::new(fields));
        }
        Ok(State { locals, stack, heap })
    }

    /// Merges lists of equal length, one from each path.
    fn rows(&mut self, rows: &[Option<&Vec<Slot>>], depth: usize) -> Result<Vec<Slot>> {
        let merge = |(at, first): (usize, &Slot)| {
            let holds_objects = matches!(first, Slot::Object(_) | Slot::Choice(_));
            if !holds_objects && rows.iter().all(|row| row.is_some_and(|row| row[at] == *first)) {
                return Ok(first.clone());
            }
            self.slots(rows.iter().map(|row| row.map(|row| row[at].clone())).collect(), depth)
        };
        rows.iter().flatten().take(1).flat_map(|row| row.iter().enumerate()).map(merge).collect()
    }

    fn slots(&mut self, mut versions: Versions, depth: usize) -> Result<Slot> {
        let present = || versions.iter().flatten();
        let Some(first) = present().next().filter(|_| present().all(|slot| *slot != Slot::Dead)).cloned() else {
            return Ok(Slot::Dead);
        };
        let is_one = present().all(|slot| *slot == first);
        let merged = match first {
            Slot::Number(number) => {
                let ty = self.translator.func.ty(number);
                let zero = Slot::Number(self.translator.func.constant(ty, 0));
                let value = |slot: &Option<Slot>| self.translator.number(slot.as_ref().unwrap_or(&zero), ty);
                let values: Vec<_> = versions.iter().map(value).collect::<Result<_>>()?;
                Some(Slot::Number(self.values(&values)))
            }
            Slot::Null | Slot::Input(_) | Slot::Opaque(_) if is_one => Some(first),
            Slot::Text(ref text) if let Some(merged) = self.texts(&versions, text) => Some(merged),
            _ if let Some(form) = present().find_map(Slot::form) => self.arrays(&versions, form),
            _ => {
                if is_one && self.is_on_every_path(&first) {
                    versions.fill(Some(first));
                }
                match self.objects(&versions, depth)? {
                    None => self.choice(&versions, depth)?,
                    merged => merged,
                }
            }
        };
        Ok(merged.unwrap_or(Slot::Opaque(Opaque::Mixed)))
    }

    fn is_on_every_path(&self, slot: &Slot) -> bool {
        matches!(slot, Slot::Object(id) if self.arrivals.iter().all(|arrival| arrival.state.heap.contains_key(id)))
    }

    fn values(&mut self, values: &[Value]) -> Value {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        self.arguments.iter_mut().zip(values).for_each(|(arguments, &value)| arguments.push(value));
        let func = &mut self.translator.func;
        func.add_param(self.target, func.ty(values[0]))
    }

    fn arrays(&mut self, versions: &Versions, first: Form) -> Option<Slot> {
        let form = versions.iter().flatten().filter_map(Slot::form).try_fold(first, Form::join)?;
        let mut arrays = Vec::new();
        for (slot, arrival) in versions.iter().zip(self.arrivals) {
            self.translator.block = arrival.block;
            arrays.push(self.translator.in_form(slot.as_ref().unwrap_or(&Slot::Null), form)?);
        }
        let part = |at| self.values(&arrays.iter().map(|array| array.parts[at]).collect::<Vec<_>>());
        Some(Slot::Array(Array { form, parts: (0..arrays[0].parts.len()).map(part).collect() }))
    }

    fn texts(&mut self, versions: &Versions, first: &Text) -> Option<Slot> {
        let blank = vec![self.translator.int(0); first.details.len()];
        let details_of = |slot| match slot {
            &None => Some(&blank),
            Some(Slot::Text(text)) if text.pieces == first.pieces => Some(&text.details),
            Some(_) => None,
        };
        let all: Vec<_> = versions.iter().map(details_of).collect::<Option<_>>()?;
        let details = (0..blank.len()).map(|at| self.values(&all.iter().map(|each| each[at]).collect::<Vec<_>>()));
        Some(Slot::Text(Text { pieces: first.pieces.clone(), details: details.collect() }.into()))
    }

    fn objects(&mut self, versions: &Versions, depth: usize) -> Result<Option<Slot>> {
        if let Some(known) = self.merged.get(versions) {
            return Ok(Some(known.clone()));
        }
        let is_one = versions.iter().flatten().all(|slot| Some(slot) == versions.iter().flatten().next());
        if !is_one && depth >= MAX_COPY_DEPTH {
            return Ok(None);
        }
        let (mut fields, mut objects, mut places) = (vec![None; versions.len()], Vec::new(), Vec::new());
        for (path, slot) in versions.iter().enumerate().filter_map(|(path, slot)| Some((path, slot.as_ref()?))) {
            let Some((object, values)) = self.translator.open_to_merge(slot, &self.arrivals[path].state.heap)? else {
                return Ok(None);
            };
            if let (Slot::Object(id), true) = (slot, object.is_mutable()) {
                places.push((path, *id));
            }
            fields[path] = Some(values);
            objects.push(object);
        }
        if places.iter().any(|place| self.placed.contains(place)) {
            return Ok(None);
        }
        let id = match versions[0] {
            Some(Slot::Object(id)) if is_one && objects.len() == versions.len() => id,
            _ if let Some(id) = self.translator.add_merged(&objects)? => id,
            _ => return Ok(None),
        };
        self.placed.extend(places);
        versions.iter().flatten().for_each(|source| self.translator.note_merged(id, source));
        self.merged.insert(versions.clone(), Slot::Object(id));
        self.unmerged.push(Unmerged { id, fields, depth: if is_one { 0 } else { depth + 1 } });
        Ok(Some(Slot::Object(id)))
    }

    /// Sorts what each path may bring into options, and merges each option on its own.
    fn choice(&mut self, versions: &Versions, depth: usize) -> Result<Option<Slot>> {
        let mut groups: Vec<Versions> = Vec::new();
        let mut selectors = Vec::new();
        for (path, slot) in versions.iter().enumerate() {
            let mut renumbered = FxHashMap::default();
            for (at, option) in slot.iter().flat_map(Slot::options) {
                if !option.can_be_an_option() {
                    return Ok(None);
                }
                self.translator.charge(1)?;
                let fits = |group: &Versions| {
                    group[path].is_none() && group.iter().flatten().all(|other| self.go_together(option, other))
                };
                let group = groups.iter().position(fits).unwrap_or_else(|| {
                    groups.push(vec![None; versions.len()]);
                    groups.len() - 1
                });
                groups[group][path] = Some(option.clone());
                renumbered.insert(at, group as i32);
            }
            self.translator.block = self.arrivals[path].block;
            selectors.push(match slot {
                Some(slot) => self.translator.renumber(slot, &renumbered)?,
                None => self.translator.int(0),
            });
        }
        if groups.len() < 2 && !versions.iter().flatten().any(|slot| matches!(slot, Slot::Choice(_))) {
            return Ok(None);
        }
        self.translator.charge(groups.len() * versions.len() / 8)?;
        let options = groups.into_iter().map(|group| self.slots(group, depth)).collect::<Result<Vec<_>>>()?;
        let is_usable = options.iter().all(Slot::can_be_an_option);
        Ok(is_usable.then(|| Slot::choice(self.values(&selectors), options)))
    }

    fn go_together(&self, a: &Slot, b: &Slot) -> bool {
        match (a, b) {
            (Slot::Object(x), Slot::Object(y)) if x != y => {
                let (x, y) = (&self.translator.objects[x.0], &self.translator.objects[y.0]);
                x.is_like(y) && !(x.is_mutable() && (self.is_on_every_path(a) || self.is_on_every_path(b)))
            }
            (Slot::Text(x), Slot::Text(y)) => x.pieces == y.pieces,
            _ => a == b,
        }
    }
}
