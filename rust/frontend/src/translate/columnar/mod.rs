//! Arrays of objects that the work fills, held as one primitive array for each field.
//!
//! An element is stored by value: `points[i] = new Point(x, y)` stores a kind, `x` and `y` in three columns, and a load
//! makes a copy from them. Which columns there are follows from what is stored, and translation starts again whenever a
//! store needs more. A copy cannot be told from its original as long as neither is written. Objects that are written
//! after they have been stored are loaded as views of their columns instead, and each must then stay in its one place.

mod elements;
mod layout;
mod origins;
mod replaced;
mod results;
mod views;

use cortado_ir::{BinaryOp, Cond, Edge, Elem, Loc, Type, Value};

use layout::ColumnType;
pub use layout::{Home, Layouts};
pub use origins::Sharing;

use super::estimate::Sizing;
use super::objects::{Identity, Kind, Object};
use super::slot::Slot;
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::ClassId;

/// What never changes about such an array. Its object's fields are its position, its dimensions and its columns.
#[derive(Clone, PartialEq)]
pub struct Columnar {
    pub home: Home,
    pub rank: usize,
    /// Its length is only an estimate of how many elements will be added. See [`super::growing`].
    pub grows: bool,
}

/// The room for owned arrays whose lengths are no constants.
#[derive(Default)]
pub struct Strides {
    sizings: Vec<(Home, Sizing)>,
    lengths: Vec<(Home, Value, Loc)>,
}

pub struct ColumnarArray {
    pub kind: Columnar,
    pub class: ClassId,
    /// If it is part of an array of higher rank, its number among all such parts.
    pub position: Value,
    pub dimensions: Vec<Value>,
    /// The first holds each element's kind.
    pub columns: Vec<Value>,
}

impl Translator<'_, '_> {
    /// An array of nulls. Its sizes have been checked.
    pub(super) fn new_columnar(&mut self, class: ClassId, dimensions: &[Value], grows: bool) -> Result<Slot> {
        let name = self.classes().info(class)?.name.clone();
        let innermost = self.classes().find(class, &name[dimensions.len() - 1..])?;
        // Arrays of one class may take each other's places. But every list has an `Object[]`, whatever it holds.
        let site = (&name[dimensions.len() - 1..] == "[Ljava/lang/Object;").then(|| self.call_path());
        let kind = Columnar { home: Home::Array(innermost, site), rank: dimensions.len(), grows };
        let count = dimensions[1..].iter().try_fold(dimensions[0], |total, &next| self.element_total(total, next))?;
        let columns = self.new_columns(&kind.home, count)?;
        let position = self.int(0);
        Ok(self.columnar_slot(ColumnarArray { kind, class, position, dimensions: dimensions.to_vec(), columns }))
    }

    fn new_columns(&mut self, home: &Home, count: Value) -> Result<Vec<Value>> {
        let mut columns = Vec::new();
        let mut stride = count;
        for column in self.column_types(home, 0)? {
            let (elem, width) = match column {
                ColumnType::Fixed(elem, width) => (elem, self.int(width as i32)),
                ColumnType::Strided(elem) => (elem, stride),
                ColumnType::Stride(home) => {
                    let sizing = self.size_later();
                    stride = sizing.size;
                    self.strides.sizings.push((home, sizing));
                    columns.push(stride);
                    continue;
                }
            };
            let length = if self.func.int(width) == Some(1) { count } else { self.element_total(count, width)? };
            columns.push(self.zeroed(elem, length).data());
        }
        self.charge(columns.len())?;
        Ok(columns)
    }

    fn columnar_slot(&mut self, array: ColumnarArray) -> Slot {
        let numbers = [array.position].into_iter().chain(array.dimensions).map(Slot::Number);
        let fields = numbers.chain(self.column_slots(&array.columns)).collect();
        let slot = self.allocate(array.class, Kind::Columnar(array.kind.into()), fields);
        self.newest_object().identity = Identity::Copy;
        slot
    }

    fn column_slots(&self, columns: &[Value]) -> Vec<Slot> {
        let slot = |&it: &Value| self.func.ty(it).elem().map_or(Slot::Number(it), |elem| Slot::whole(elem, it));
        columns.iter().map(slot).collect()
    }

    /// Fills in the room for owned arrays, once all the loops are whole.
    pub(super) fn size_owned_arrays(&mut self) -> Result<()> {
        let Strides { sizings, lengths } = std::mem::take(&mut self.strides);
        for (home, sizing) in sizings {
            let own: Vec<_> = lengths.iter().filter(|it| it.0 == home).map(|&(_, length, loc)| (length, loc)).collect();
            self.size_for_longest(sizing, &own)?;
        }
        Ok(())
    }

    pub(super) fn columnar(&self, slot: &Slot) -> Option<ColumnarArray> {
        let Slot::Object(id) = slot else { return None };
        let object = &self.objects[id.0];
        let Kind::Columnar(kind) = &object.kind else { return None };
        let values = values_of(self.state.heap.get(id)?)?;
        let (dimensions, columns) = (values[1..=kind.rank].to_vec(), values[1 + kind.rank..].to_vec());
        Some(ColumnarArray { kind: (**kind).clone(), class: object.class, position: values[0], dimensions, columns })
    }

    /// The fields of such an array, or of a view, that refers to nothing.
    pub(super) fn blank_columns(&mut self, object: &Object) -> Option<Vec<Slot>> {
        let (numbers, types) = match &object.kind {
            Kind::Columnar(kind) => (1 + kind.rank, self.column_types(&kind.home, 0).ok()?),
            _ => (1, self.variant_types(&Home::Array(object.class, None), &views::viewed_variant(object)?, 0).ok()?),
        };
        let mut fields = vec![Slot::Number(self.int(0)); numbers];
        fields.extend(types.into_iter().map(|column| match column {
            ColumnType::Fixed(elem, _) | ColumnType::Strided(elem) => {
                Slot::whole(elem, self.func.constant(Type::Array(elem), 0))
            }
            ColumnType::Stride(_) => Slot::Number(self.int(0)),
        }));
        Some(fields)
    }

    fn position_in(&mut self, array: &ColumnarArray, index: Value) -> Value {
        let first = self.ir().mul(array.position, array.dimensions[0]);
        self.ir().add(first, index)
    }

    /// An element, at an index that has been checked.
    pub(super) fn load_columnar(&mut self, array: ColumnarArray, index: Value) -> Result<Slot> {
        let position = self.position_in(&array, index);
        if array.kind.rank == 1 {
            return self.load_variant(&array.kind.home, &array.columns, position, true);
        }
        let name = self.classes().info(array.class)?.name.clone();
        let class = self.classes().find(array.class, &name[1..])?;
        let kind = Columnar { rank: array.kind.rank - 1, ..array.kind };
        let dimensions = array.dimensions[1..].to_vec();
        Ok(self.columnar_slot(ColumnarArray { kind, class, position, dimensions, columns: array.columns }))
    }

    pub(super) fn store_columnar(&mut self, array: &ColumnarArray, index: Value, element: &Slot) -> Result<()> {
        if array.kind.rank > 1 {
            return Err(self.refuse(Obstacle::RowReplaced));
        }
        let position = self.position_in(array, index);
        self.store_over(&array.kind.home, &array.columns, position, element)
    }

    /// Whether two references are one such array, or one object in one, if both are either.
    pub(super) fn same_columnar(&mut self, a: &Slot, b: &Slot) -> Result<Option<Value>> {
        let (Slot::Object(x), Slot::Object(y)) = (a, b) else { return Ok(None) };
        let (first, second) = (&self.objects[x.0], &self.objects[y.0]);
        if !matches!(first.kind, Kind::Columnar(_) | Kind::View(_)) || !first.is_like(second) {
            return Ok(None);
        }
        let [x, y] = [x, y].map(|id| values_of(&self.state.heap[id]).ok_or(UNVERIFIABLE));
        let (x, y) = (x?, y?);
        let Some(column) = x.iter().position(|&value| self.func.ty(value) != Type::I32) else { return Ok(None) };
        let same = [0, column].map(|at| self.ir().compare(Cond::Eq, x[at], y[at]));
        Ok(Some(self.ir().all(same)))
    }

    /// A loop over the indices below `count`, whose body may do anything but leave it.
    pub(super) fn for_each_index(
        &mut self,
        count: Value,
        body: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        self.own_loops += 1;
        let outcome = self.run_own_loop(count, body);
        self.own_loops -= 1;
        outcome
    }

    fn run_own_loop(&mut self, count: Value, body: impl FnOnce(&mut Self, Value) -> Result<()>) -> Result<()> {
        let [header, first, exit] = [(); 3].map(|()| self.func.add_block());
        self.func[header].loc = self.loc();
        let (zero, index) = (self.int(0), self.func.add_param(header, Type::I32));
        self.ir().jump(header, &[zero]);
        self.block = header;
        let more = self.ir().compare(Cond::Lt, index, count);
        let count = self.needs_origins().then(|| self.ir().convert(Type::I64, index));
        self.note_loop(count);
        self.ir().branch(more, Edge::new(first, &[]), Edge::new(exit, &[]));

        // The body only moves values between columns, so the state is the same in each iteration.
        let state = self.state.clone();
        self.block = first;
        match body(self, index) {
            Ok(()) => {
                let next = self.ir().binary_with(BinaryOp::Add, index, 1);
                self.ir().jump(header, &[next]);
            }
            Err(Stop::PathEnded) => {}
            Err(stop) => return Err(stop),
        }
        (self.block, self.state) = (exit, state);
        Ok(())
    }
}

/// The values of fields that are all numbers or whole arrays.
fn values_of(fields: &[Slot]) -> Option<Vec<Value>> {
    let value = |slot: &Slot| match slot {
        Slot::Number(value) => Some(*value),
        Slot::Array(array) => Some(array.data()),
        _ => None,
    };
    fields.iter().map(value).collect()
}

/// The column that holds numbers of a type.
fn elem_for(ty: Type) -> Elem {
    match ty {
        Type::I64 => Elem::Long,
        Type::F32 => Elem::Float,
        Type::F64 => Elem::Double,
        _ => Elem::Int,
    }
}
