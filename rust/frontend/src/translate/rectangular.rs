//! Arrays of arrays, which are held flat: creating a rectangular one, and finding a row of any.

use cortado_ir::{BinaryOp, Cond, Type, Value};

use super::objects::Kind;
use super::slot::{Array, Layout, Slot};
use super::{Obstacle, Result, Translator};
use crate::classfile::JavaType;

impl Translator<'_, '_> {
    pub(super) fn new_rectangular(&mut self, class: &str, rank: u8) -> Result<Slot> {
        let innermost = class.get(rank.into()..).filter(|_| rank >= 2).map(JavaType::parse);
        let slots = self.pop_many(rank.into())?;
        let dimensions = slots.iter().map(|slot| self.number(slot, Type::I32)).collect::<Result<Vec<_>>>()?;
        dimensions.iter().try_for_each(|&dimension| self.check_size(dimension))?;
        let Some(Ok(JavaType::Primitive(elem))) = innermost else {
            let class = self.class_named(class)?;
            return self.new_columnar(class, &dimensions, false);
        };

        let count = self.short_length(dimensions[0]).filter(|_| rank == 2);
        if let Some(count) = count.filter(|_| self.known.separate_rows.contains(&self.call_path())) {
            let rows = (0..count).map(|_| Slot::Array(self.zeroed(elem, dimensions[1]))).collect();
            let class = self.class_named(class)?;
            return Ok(self.allocate(class, Kind::Elements(count), rows));
        }

        let total = dimensions[1..].iter().try_fold(dimensions[0], |total, &next| self.element_total(total, next))?;
        let parts = [vec![self.zeroed(elem, total).data(), self.int(0)], dimensions].concat();
        Ok(self.noting_short_rows(Array::new(elem, Layout::Rectangular(rank), &parts), count))
    }

    pub(super) fn noting_short_rows(&mut self, array: Array, count: Option<usize>) -> Slot {
        if count.is_some() && self.grid_depth.is_some() {
            self.thread_rows.insert(array.data(), self.call_path());
        }
        Slot::Array(array)
    }

    /// The product of two sizes, which must fit one array.
    pub(super) fn element_total(&mut self, rows: Value, columns: Value) -> Result<Value> {
        let [a, b] = [rows, columns].map(|factor| self.ir().convert(Type::I64, factor));
        let exact = self.ir().mul(a, b);
        let fits = self.ir().compare_with(Cond::Le, exact, i32::MAX.into());
        self.refuse_unless(fits, Obstacle::TooManyElements)?;
        Ok(self.ir().mul(rows, columns))
    }

    /// An element of an array of arrays, at an index that has been checked.
    pub(super) fn row(&mut self, array: &Array, index: Value) -> Array {
        let (elem, data) = (array.form.elem, array.data());
        let Layout::Rectangular(rank) = array.form.layout else {
            let [start, length] = [1, 2].map(|table| self.ir().load(array.parts[table], index));
            return Array::new(elem, Layout::Row, &[data, start, length, index]);
        };
        let first = self.ir().mul(array.parts[1], array.parts[2]);
        let position = self.ir().add(first, index);
        match array.parts[3..] {
            [columns] => {
                let start = self.ir().binary(BinaryOp::Mul, position, columns);
                Array::new(elem, Layout::Row, &[data, start, columns, position])
            }
            ref inner => Array::new(elem, Layout::Rectangular(rank - 1), &[&[data, position], inner].concat()),
        }
    }
}
