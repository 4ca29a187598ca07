//! Joins paths: what differs between them becomes a parameter of the block where they meet.
//!
//! Different objects of one class merge into a new one, field by field. That is sound for objects that cannot change.
//! One that can must end up in one place only, so any further reference to it becomes [`Opaque::Mixed`].

use std::rc::Rc;

use cortado_ir::{Block, Builder, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::slot::{Array, Form, Heap, ObjectId, Opaque, Slot, State};
use super::{Result, Stop, Translator, UNVERIFIABLE};

/// How far into objects a merge copies. Linked inputs may go on for ever.
pub const MAX_COPY_DEPTH: usize = 6;

/// A path that waits to be continued: an unfinished block, and the state at its end.
pub struct Arrival {
    pub block: Block,
    pub state: State,
}

/// An object whose fields are still to be merged.
struct Unmerged {
    id: ObjectId,
    /// Its fields on each path.
    versions: Vec<Rc<Vec<Slot>>>,
    depth: usize,
}

struct Merger<'t, 'k, 'l> {
    translator: &'t mut Translator<'k, 'l>,
    arrivals: &'t [Arrival],
    target: Block,
    /// For each path, the arguments of its jump.
    arguments: Vec<Values>,
    merged: FxHashMap<Vec<Slot>, Slot>,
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
}

impl Merger<'_, '_, '_> {
    fn state(&mut self) -> Result<State> {
        let arrivals = self.arrivals;
        let first_object = self.translator.activation().first_object;
        for (&id, _) in arrivals[0].state.heap.range(..first_object) {
            self.objects(&vec![Slot::Object(id); arrivals.len()], 0)?;
        }
        let locals = self.rows(&arrivals.iter().map(|arrival| &arrival.state.locals).collect::<Vec<_>>(), 0)?;
        let stack = self.rows(&arrivals.iter().map(|arrival| &arrival.state.stack).collect::<Vec<_>>(), 0)?;
        let mut heap = Heap::new();
        while let Some(Unmerged { id, versions, depth }) = self.unmerged.pop() {
            let fields = self.rows(&versions.iter().map(|fields| &**fields).collect::<Vec<_>>(), depth)?;
            heap.insert(id, Rc::new(fields));
        }
        Ok(State { locals, stack, heap })
    }

    /// Merges lists of equal length, one from each path.
    fn rows(&mut self, rows: &[&Vec<Slot>], depth: usize) -> Result<Vec<Slot>> {
        let merge = |(at, first): (usize, &Slot)| {
            if !matches!(first, Slot::Object(_)) && rows.iter().all(|row| row[at] == *first) {
                return Ok(first.clone());
            }
            self.slots(&rows.iter().map(|row| row[at].clone()).collect::<Vec<_>>(), depth)
        };
        rows[0].iter().enumerate().map(merge).collect()
    }

    fn slots(&mut self, slots: &[Slot], depth: usize) -> Result<Slot> {
        if slots.contains(&Slot::Dead) {
            return Ok(Slot::Dead);
        }
        if let Slot::Number(first) = slots[0] {
            let ty = self.translator.func.ty(first);
            let values: Vec<_> = slots.iter().map(|slot| self.translator.number(slot, ty)).collect::<Result<_>>()?;
            return Ok(Slot::Number(self.values(&values)));
        }
        let merged = match slots.iter().find_map(Slot::form) {
            Some(form) => self.arrays(slots, form),
            None => self.objects(slots, depth)?,
        };
        Ok(merged.unwrap_or(Slot::Opaque(Opaque::Mixed)))
    }

    fn values(&mut self, values: &[Value]) -> Value {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        self.arguments.iter_mut().zip(values).for_each(|(arguments, &value)| arguments.push(value));
        let func = &mut self.translator.func;
        func.add_param(self.target, func.ty(values[0]))
    }

    fn arrays(&mut self, slots: &[Slot], first: Form) -> Option<Slot> {
        let form = slots.iter().filter_map(Slot::form).try_fold(first, Form::join)?;
        let mut versions = Vec::new();
        for (slot, arrival) in slots.iter().zip(self.arrivals) {
            self.translator.block = arrival.block;
            versions.push(self.translator.in_form(slot, form)?);
        }
        let part = |at| self.values(&versions.iter().map(|array| array.parts[at]).collect::<Vec<_>>());
        Some(Slot::Array(Array { form, parts: (0..versions[0].parts.len()).map(part).collect() }))
    }

    fn objects(&mut self, slots: &[Slot], depth: usize) -> Result<Option<Slot>> {
        if let Some(known) = self.merged.get(slots) {
            return Ok(Some(known.clone()));
        }
        let is_one = slots.iter().all(|slot| *slot == slots[0]);
        if !is_one && depth >= MAX_COPY_DEPTH {
            return Ok(None);
        }
        let (mut versions, mut objects, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (path, (slot, arrival)) in slots.iter().zip(self.arrivals).enumerate() {
            let Some((object, fields)) = self.translator.open(slot, &arrival.state.heap)? else { return Ok(None) };
            if let (Slot::Object(id), true) = (slot, object.is_mutable()) {
                places.push((path, *id));
            }
            versions.push(fields);
            objects.push(object);
        }
        if places.iter().any(|place| self.placed.contains(place)) {
            return Ok(None);
        }
        let id = match slots[0] {
            Slot::Object(id) if is_one => id,
            _ => match self.translator.add_merged(&objects)? {
                Some(id) => id,
                None => return Ok(None),
            },
        };
        self.placed.extend(places);
        self.merged.insert(slots.to_vec(), Slot::Object(id));
        self.unmerged.push(Unmerged { id, versions, depth: if is_one { 0 } else { depth + 1 } });
        Ok(Some(Slot::Object(id)))
    }
}
