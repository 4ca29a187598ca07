//! `clone` and `System.arraycopy`, as plain loops.

use cortado_ir::{BinaryOp, Cond, Edge, FaultKind, Frame, Op, Type, Value};

use super::objects::{Identity, Kind};
use super::slot::{Array, Form, Layout, Slot};
use super::strings::UNSIGNED_DETAIL;
use super::{Obstacle, Result, Translator, UNVERIFIABLE};

/// The elements of an array from some index on.
#[derive(Clone, Copy)]
struct Span<'a> {
    array: &'a Array,
    start: Value,
}

impl Translator<'_, '_> {
    pub(super) fn clone_array(&mut self, slot: &Slot) -> Result<Slot> {
        if matches!(slot, Slot::Object(_) | Slot::Input(_)) || slot.form().is_some_and(|form| form.rank() == 2) {
            let (class, length) = (self.class_of(slot)?, self.array_length(slot)?);
            let (copy, start) = (self.new_reference_array(class, length)?, self.int(0));
            return self.copy_references([slot, &copy], [start; 2], length).map(|()| copy);
        }
        let array = self.primitive_array(slot)?;
        let length = self.array_length(slot)?;
        let start = self.int(0);
        let copy = self.copy_out(Span { array: &array, start }, length);
        Ok(Slot::Array(if let Layout::Wrapped(_) = array.form.layout {
            Array { form: array.form, ..copy }
        } else {
            copy
        }))
    }

    /// Stores an array's elements in another of the same length.
    pub(super) fn copy_back(&mut self, clone: &Array, original: &Array) {
        let (start, count) = (self.int(0), self.length_or_null(original));
        self.copy_loop(Span { array: clone, start }, Span { array: original, start }, count, false);
    }

    fn primitive_array(&mut self, slot: &Slot) -> Result<Array> {
        match slot {
            Slot::Array(array) if array.form.rank() == 1 => Ok(array.clone()),
            Slot::Array(_) => Err(self.refuse(Obstacle::RowsShared)),
            _ => Err(self.not_an_array(slot)),
        }
    }

    pub(super) fn array_copy(&mut self, arguments: &[Slot]) -> Result<()> {
        let [source, source_start, target, target_start, count] = arguments else { return Err(UNVERIFIABLE.into()) };
        let count = self.number(count, Type::I32)?;
        let starts = [self.number(source_start, Type::I32)?, self.number(target_start, Type::I32)?];

        // The JVM reports these faults from within the native method.
        let caller = self.loc();
        let file = Some("System.java".into());
        let frame = Frame { class: "java.lang.System".into(), method: "arraycopy".into(), file, line: None };
        // Its code is the front end's own, so a refusal in it is about the caller's arguments.
        self.source.set_author(frame.class.clone(), cortado_ir::Author::Cortado);
        let native = self.source.loc(frame, caller);
        let move_to = |this: &mut Self, loc| this.activations.last_mut().map(|activation| activation.loc = loc);
        move_to(self, native);
        let checked = self.check_copy([source, target], starts, count);
        move_to(self, caller);
        let Some([source, target]) = checked? else { return self.move_references([source, target], starts, count) };

        self.move_elements(Span { array: &source, start: starts[0] }, Span { array: &target, start: starts[1] }, count)
    }

    /// HotSpot's checks, in its order and its words. Gives the arrays if they hold numbers.
    fn check_copy(&mut self, slots: [&Slot; 2], starts: [Value; 2], count: Value) -> Result<Option<[Array; 2]>> {
        let mut lengths = [self.array_length(slots[0])?, self.array_length(slots[1])?];
        if self.columnar(slots[1]).is_some_and(|array| array.kind.grows) {
            lengths[1] = self.int(i32::MAX);
        }
        let arrays = slots.map(|slot| if let Slot::Array(it) = slot { Some(it.clone()) } else { None });
        let arrays = arrays.map(|array| array.filter(|it| it.form.rank() == 1));
        let [found, wanted] = arrays.each_ref().map(|array| match array.as_ref().map(|it| it.form) {
            Some(Form { layout: Layout::Wrapped(wrapper), .. }) => wrapper.class().trim_start_matches("dev/cortado/"),
            Some(form) => form.elem.java_name(),
            None => "object array",
        });
        if found != wanted {
            return Err(self.refuse(Obstacle::WrongType { found: format!("{found}[]"), wanted: format!("{wanted}[]") }));
        }
        let fault = |pieces: &[&str]| FaultKind::Thrown {
            class: "java.lang.ArrayIndexOutOfBoundsException".into(),
            message: Some(pieces.iter().map(|&piece| piece.to_owned()).collect()),
        };
        let (zero, bounds) = (self.int(0), format!(" out of bounds for {found}["));
        let ends = || ["source", "destination"].into_iter().zip(starts).zip(lengths);
        for ((end, start), length) in ends() {
            let holds = self.ir().compare(Cond::Le, zero, start);
            self.check(fault(&[&format!("arraycopy: {end} index "), &bounds, "]"]), holds, &[start, length])?;
        }
        let holds = self.ir().compare(Cond::Le, zero, count);
        self.check(fault(&["arraycopy: length ", " is negative"]), holds, &[count])?;
        for ((end, start), length) in ends() {
            let last = self.ir().add(start, count);
            let holds = self.ir().compare(Cond::LeUnsigned, last, length);
            let opening = format!("arraycopy: last {end} index {UNSIGNED_DETAIL}");
            self.check(fault(&[&opening, &bounds, "]"]), holds, &[last, length])?;
        }
        let [source, target] = arrays;
        Ok(source.zip(target).map(Into::into))
    }

    /// Copies references as if through a temporary array.
    fn move_references(&mut self, arrays: [&Slot; 2], starts: [Value; 2], count: Value) -> Result<()> {
        let is_new = |slot: &Slot| matches!(slot, Slot::Object(id) if self.objects[id.0].identity == Identity::Own);
        let columns = arrays.map(|array| self.columnar(array).map(|it| it.columns[0]));
        let are_apart = match columns {
            [Some(a), Some(b)] => a != b && [a, b].iter().all(|&it| self.func[it].op == Op::NewArray),
            [None, None] => arrays[0] != arrays[1] && arrays.into_iter().any(is_new),
            _ => true,
        };
        if are_apart || starts[0] == starts[1] {
            return self.copy_references(arrays, starts, count);
        }
        let class = self.class_of(arrays[0])?;
        let (temporary, zero) = (self.new_reference_array(class, count)?, self.int(0));
        self.copy_references([arrays[0], &temporary], [starts[0], zero], count)?;
        self.copy_references([&temporary, arrays[1]], [zero, starts[1]], count)
    }

    fn copy_references(&mut self, [from, to]: [&Slot; 2], starts: [Value; 2], count: Value) -> Result<()> {
        let copy = |this: &mut Self, index| {
            let [source, target] = starts.map(|start| this.ir().add(start, index));
            // Both arrays wait on the stack, where the merges of a load keep them.
            this.state.stack.extend([from.clone(), to.clone()]);
            let element = this.load_from(from.clone(), source)?;
            this.store_into(to.clone(), target, element)?;
            this.pop_many(2).map(drop)
        };
        let is_held = matches!(to, Slot::Object(id) if matches!(self.objects[id.0].kind, Kind::Elements(_)));
        match self.short_length(count) {
            Some(count) if is_held => (0..count as i32).try_for_each(|at| {
                let index = self.int(at);
                copy(self, index)
            }),
            // The loop's first store makes the target columnar, unless that cannot be done.
            None if let (true, Slot::Object(id)) = (is_held, to)
                && (self.grid_depth.is_some() || !self.short_arrays.contains_key(id)) =>
            {
                Err(self.not_an_array(to))
            }
            _ => self.for_each_index(count, copy),
        }
    }

    /// Copies as if through a temporary array.
    fn move_elements(&mut self, from: Span, to: Span, count: Value) -> Result<()> {
        let (source, target) = (from.array.data(), to.array.data());
        let mut overlaps = self.ir().compare(Cond::Eq, source, target);
        if [from, to].iter().all(|span| span.array.form.layout == Layout::Row) {
            let same_row = self.ir().compare(Cond::Eq, from.array.parts[3], to.array.parts[3]);
            overlaps = self.ir().and(overlaps, same_row);
        }
        // Within what may be one iteration of a parallel loop, a temporary array of any size is not to be had.
        let in_loop = self.activations.iter().any(|activation| activation.loop_depth() > 0);
        let is_shared =
            source == target && self.func[source].op == Op::Param && from.array.form.layout == Layout::Whole;
        let in_place = in_loop && !is_shared;
        let moves = self.ir().compare(if in_place { Cond::Lt } else { Cond::Ne }, from.start, to.start);
        let needs_care = self.ir().and(overlaps, moves);

        let done = self.func.add_block();
        self.either(needs_care, |this, careful| {
            if careful && !in_place {
                let (temporary, start) = (this.copy_out(from, count), this.int(0));
                this.copy_loop(Span { array: &temporary, start }, to, count, false);
            } else {
                this.copy_loop(from, to, count, careful);
            }
            this.ir().jump(done, &[]);
            Ok(())
        })?;
        self.block = done;
        Ok(())
    }

    fn copy_out(&mut self, from: Span, count: Value) -> Array {
        let (copy, start) = (self.zeroed(from.array.form.elem, count), self.int(0));
        self.copy_loop(from, Span { array: &copy, start }, count, false);
        copy
    }

    fn copy_loop(&mut self, from: Span, to: Span, count: Value, backwards: bool) {
        self.counted_loop(count, backwards, |this, index| {
            let [source, target] = [from, to].map(|span| {
                let at = this.ir().add(span.start, index);
                this.position(span.array, at)
            });
            let element = this.ir().load(from.array.data(), source);
            this.ir().store(to.array.data(), target, element);
        });
    }

    /// A loop over the indices below `count`, whose body changes no slot.
    pub(super) fn counted_loop(&mut self, count: Value, backwards: bool, fill_body: impl FnOnce(&mut Self, Value)) {
        let [header, body, exit] = [(); 3].map(|()| self.func.add_block());
        self.func[header].loc = self.loc();
        let (zero, index) = (self.int(0), self.func.add_param(header, Type::I32));
        let first = if backwards { self.ir().binary_with(BinaryOp::Add, count, -1) } else { zero };
        self.ir().jump(header, &[first]);

        self.block = header;
        let (cond, low, high) = if backwards { (Cond::Le, zero, index) } else { (Cond::Lt, index, count) };
        let more = self.ir().compare(cond, low, high);
        self.ir().branch(more, Edge::new(body, &[]), Edge::new(exit, &[]));

        self.block = body;
        fill_body(self, index);
        let next = self.ir().binary_with(BinaryOp::Add, index, if backwards { -1 } else { 1 });
        self.ir().jump(header, &[next]);
        self.block = exit;
    }
}
