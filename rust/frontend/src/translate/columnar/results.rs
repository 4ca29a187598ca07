//! Returns columns of objects. A loop loads each element and stores the numbers of its shape, one array for each.

use cortado_ir::{Builder, Op, Type, Value};

use super::layout::Home;
use super::{ColumnarArray, elem_for};
use crate::classfile::JavaType;
use crate::translate::results::Returned;
use crate::translate::slot::Slot;
use crate::translate::{Obstacle, Result, Translator};
use crate::{InputId, Shape};

impl Translator<'_, '_> {
    /// The array's first `length` elements.
    pub(in crate::translate) fn columnar_shape(
        &mut self,
        array: &ColumnarArray,
        length: Value,
        returned: &mut Returned,
    ) -> Result<Shape> {
        // Two results could be parts of one array, or the same one, and nothing would make them so on the heap.
        let is_known = |kinds: Value| self.func[kinds].op == Op::NewArray;
        let clashes = |(home, kinds): &(Home, Value)| {
            *home == array.kind.home && (*kinds == array.columns[0] || !is_known(*kinds) || !is_known(array.columns[0]))
        };
        if returned.is_element || returned.columnar.iter().any(clashes) {
            let class = self.class_title(array.class)?;
            return Err(self.refuse(Obstacle::Unreturnable(class)));
        }
        returned.columnar.push((array.kind.home.clone(), array.columns[0]));

        let dimensions = [&[length], &array.dimensions[1..]].concat();
        returned.values.extend_from_slice(&dimensions);
        let count = dimensions[1..].iter().fold(length, |total, &next| self.ir().mul(total, next));
        let first = self.ir().mul(array.position, count);
        let element = self.element_shape(count, returned, |this, index| {
            let at = this.ir().add(first, index);
            this.load_variant(&array.kind.home, &array.columns, at, false)
        })?;
        Ok(Shape::Columnar { class: array.class, rank: array.kind.rank as u8, element: element.into() })
    }

    /// For each sequence of references that has been stored to: its kinds, of which 0 is unchanged, and its values.
    pub(in crate::translate) fn replacement_shapes(
        &mut self,
        returned: &mut Returned,
    ) -> Result<Vec<(InputId, Shape)>> {
        let mut shapes = Vec::new();
        for (references, columns) in self.replacements.clone() {
            returned.values.push(columns[0]);
            let load = |this: &mut Self, at| this.load_variant(&Home::Replaced(references), &columns, at, false);
            shapes.push((references, self.element_shape(self.references[&references].count, returned, load)?));
        }
        Ok(shapes)
    }

    fn element_shape(
        &mut self,
        count: Value,
        returned: &mut Returned,
        load: impl FnOnce(&mut Self, Value) -> Result<Slot>,
    ) -> Result<Shape> {
        let (allocating, next, mut shape) = (self.block, self.func.add_block(), Shape::Null);
        self.ir().jump(next, &[]);
        self.block = next;
        let first_own = self.func.values.len();
        self.for_each_index(count, |this, index| {
            let (element, mut own) = (load(this, index)?, Returned { is_element: true, ..Returned::default() });
            shape = this.shape(&element, &JavaType::Void, &mut own, 0)?;
            for value in own.values {
                let ty = this.func.ty(value);
                if ty.is_array() && value.as_u32() as usize >= first_own && this.func.bits(value).is_none() {
                    return Err(this.refuse(Obstacle::ElementsArray));
                }
                returned.values.push(if ty.is_array() {
                    value
                } else {
                    let mut ahead = Builder { loc: this.loc(), ..Builder::at(&mut this.func, allocating) };
                    let column = ahead.op(Op::NewArray, Type::Array(elem_for(ty)), &[count]);
                    this.ir().store(column, index, value);
                    column
                });
            }
            Ok(())
        })?;
        Ok(shape)
    }
}
