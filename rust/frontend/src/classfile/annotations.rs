//! Finds Cortado's annotations, and skips all others.

use std::sync::Arc;

use super::code::read_scope;
use super::{Constant, Malformed, Pool, Reader, Variable};

const MAX_NESTING: u32 = 32;

/// What a method's annotations ask for.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub fast_math: bool,
    pub reassociate: bool,
    pub excluded: bool,
}

struct Annotation {
    descriptor: Arc<str>,
    /// The names of its `boolean` elements that are true.
    switched_on: Vec<Arc<str>>,
}

impl Marks {
    pub(super) fn read(&mut self, table: &mut Reader, pool: &Pool) -> Result<(), Malformed> {
        for annotation in table.list(|table| read_annotation(table, pool, 0))? {
            match &*annotation.descriptor {
                "Ldev/cortado/GpuExclude;" => self.excluded = true,
                "Ldev/cortado/GpuKernel;" => {
                    self.fast_math = annotation.switched_on.contains(&"fastMath".into());
                    self.reassociate = annotation.switched_on.contains(&"reassociate".into());
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Reads the type annotations of a `Code` attribute.
pub(super) fn parallel_variables(table: &mut Reader, pool: &Pool) -> Result<Vec<Variable>, Malformed> {
    let mut parallel = Vec::new();
    for _ in 0..table.u16()? {
        let variables = match table.u8()? {
            0x40 | 0x41 => table.list(|row| Ok(Variable { scope: read_scope(row)?, slot: row.u16()? }))?,
            0x42..=0x46 => table.take(2).map(|_| Vec::new())?,
            0x47..=0x4B => table.take(3).map(|_| Vec::new())?,
            _ => return Err(Malformed("a type annotation has an unknown target")),
        };
        let path_length = usize::from(table.u8()?);
        table.take(2 * path_length)?;
        if &*read_annotation(table, pool, 0)?.descriptor == "Ldev/cortado/Parallel;" {
            parallel.extend(variables);
        }
    }
    Ok(parallel)
}

fn read_annotation(reader: &mut Reader, pool: &Pool, nesting: u32) -> Result<Annotation, Malformed> {
    let descriptor = pool.text(reader.u16()?)?;
    let mut switched_on = Vec::new();
    for _ in 0..reader.u16()? {
        let name = pool.text(reader.u16()?)?;
        if read_element(reader, pool, nesting)? {
            switched_on.push(name);
        }
    }
    Ok(Annotation { descriptor, switched_on })
}

/// Whether the element is the `boolean` true.
fn read_element(reader: &mut Reader, pool: &Pool, nesting: u32) -> Result<bool, Malformed> {
    if nesting > MAX_NESTING {
        return Err(Malformed("annotations are nested too deeply"));
    }
    match reader.u8()? {
        b'Z' => Ok(matches!(pool.constant(reader.u16()?)?, Constant::Number(_, 1))),
        b'e' => reader.u32().map(|_| false),
        b'@' => read_annotation(reader, pool, nesting + 1).map(|_| false),
        b'[' => reader.list(|reader| read_element(reader, pool, nesting + 1)).map(|_| false),
        _ => reader.u16().map(|_| false),
    }
}
