//! The arrays behind lists that the work adds to.
//!
//! Such an array is never copied into a longer one. It is as long from the start as the loops around its stores could
//! fill, so `list.add(x)` is `items[size++] = x`, and a loop of those is a compaction.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Block, Cond, Type, Value};

use super::estimate::{Estimator, Sizing};
use super::outside;
use super::slot::Slot;
use super::{Obstacle, Result, Stop, Translator};
use crate::ClassId;

pub const ARRAY_LIST: &str = "java/util/ArrayList";

/// The room for a list that one iteration makes, for each loop whose length is not known.
const PRIVATE_GUESS: i64 = 64;
/// Likewise for any other list.
const SHARED_GUESS: i64 = 1 << 24;
/// A nest that looks at all pairs keeps few, so it gets no more room than this, or than its longest loop could fill.
const MOST_FOR_NESTS: i64 = 1 << 26;
/// HotSpot allocates nothing longer.
const LONGEST: i64 = i32::MAX as i64 - 8;

pub struct Growing {
    sizing: Sizing,
    is_in_loop: bool,
    /// The blocks that store to it.
    stores: Vec<Block>,
}

impl Translator<'_, '_> {
    /// A new `Object[]` with room for whatever is stored in it.
    pub(super) fn growing_array(&mut self) -> Result<Slot> {
        let sizing = self.size_later();
        let is_in_loop = self.loop_depth() > 0 || self.grid_depth.is_some();
        self.growing.push(Growing { sizing, is_in_loop, stores: Vec::new() });
        let class = self.classes().find(ClassId::LIBRARY, "[Ljava/lang/Object;")?;
        self.new_columnar(class, &[sizing.size], true)
    }

    /// Takes the place of the bounds check of a store.
    pub(super) fn require_capacity(&mut self, capacity: Value, index: Value) {
        // After a merge it may be any of them.
        let is_known = self.growing.iter().any(|it| it.sizing.size == capacity);
        let arrays = self.growing.iter_mut().filter(|it| !is_known || it.sizing.size == capacity);
        arrays.for_each(|it| it.stores.push(self.block));
        let fits = self.ir().compare(Cond::LtUnsigned, index, capacity);
        self.refuse_at_run_time(fits, Obstacle::ListTooLong);
    }

    fn list_field(&mut self, name: &str) -> Result<(ClassId, Arc<str>)> {
        Ok((self.classes().find(ClassId::LIBRARY, ARRAY_LIST)?, name.into()))
    }

    /// Makes an `ArrayList` ready to be added to.
    pub(super) fn make_growing(&mut self, list: &Slot) -> Result<()> {
        let (class, name) = self.list_field("elementData")?;
        let array = self.read_field(list, class, &name)?;
        let grows = |option: &Slot| self.columnar(option).is_some_and(|array| array.kind.grows);
        match *list {
            _ if array.options().all(|(_, option)| grows(option)) => Ok(()),
            Slot::Input(input) if !self.known.appended_lists.contains(&input) => {
                self.known.appended_lists.push(input);
                self.write_field(list, class, &name, &array)?;
                Err(Stop::Restart)
            }
            _ => Err(self.refuse(Obstacle::Collection("List.add".to_owned()))),
        }
    }

    /// Gives each outside list that is added to a growing copy of its array, at the start of the work.
    pub(super) fn hold_appended_lists(&mut self) -> Result<()> {
        for list in self.known.appended_lists.clone() {
            let (field, size) = (self.list_field("elementData")?, self.list_size(&Slot::Input(list))?);
            let (old, array) = self.input_and_id(outside::source(Some(list), &field))?;
            self.put_into_table(array);
            let new = self.growing_array()?;
            self.for_each_index(size, |this, index| {
                let element = this.load_from(old.clone(), index)?;
                this.store_into(new.clone(), index, element)
            })?;
            self.write_outside(Some(list), &field, new)?;
        }
        Ok(())
    }

    /// How much of a list's array is in use.
    pub(super) fn list_size(&mut self, list: &Slot) -> Result<Value> {
        let (class, name) = self.list_field("size")?;
        let size = self.read_field(list, class, &name)?;
        self.number(&size, Type::I32)
    }

    /// Fills in the capacities, once all the loops are whole.
    pub(super) fn size_growing_arrays(&mut self) -> Result<()> {
        for array in std::mem::take(&mut self.growing) {
            self.charge(self.func.blocks.len() / 8)?;
            let Some(mut estimator) = Estimator::new(&mut self.func, array.sizing) else { continue };
            let unknown = if array.is_in_loop { PRIVATE_GUESS } else { SHARED_GUESS };
            let mut total = estimator.ir().i64(0);
            for &store in &array.stores {
                let (one, most) = (estimator.ir().i64(1), estimator.ir().i64(MOST_FOR_NESTS));
                let (mut product, mut most) = (one, most);
                for header in if estimator.is_reached(store) { estimator.loops_around(store) } else { Vec::new() } {
                    let count = estimator.iterations(header).unwrap_or_else(|| estimator.ir().i64(unknown));
                    let mut ir = estimator.ir();
                    (product, most) = (ir.mul(product, count), ir.max(most, count));
                    product = ir.min(product, most);
                }
                total = estimator.ir().add(total, product);
            }
            let total = estimator.ir().binary_with(BinaryOp::Min, total, LONGEST);
            estimator.finish(total);
        }
        Ok(())
    }
}
