//! A method's `Code` attribute.

use std::ops::Range;
use std::sync::Arc;

use super::{Malformed, Pool, Reader, annotations, read_attributes};

pub struct Code {
    pub locals: usize,
    pub bytes: Vec<u8>,
    pub handlers: Vec<Handler>,
    /// The locals marked `@Parallel`.
    pub parallel: Vec<Variable>,
    /// Where each line starts, in order of position.
    lines: Vec<(u32, u32)>,
    /// In order of slot.
    names: Vec<(Variable, Arc<str>)>,
}

pub struct Handler {
    pub covers: Range<u32>,
    pub target: u32,
    /// None for `finally`.
    pub catches: Option<Arc<str>>,
}

pub struct Variable {
    pub slot: u16,
    pub scope: Range<u32>,
}

impl Code {
    pub(super) fn parse(body: &[u8], pool: &Pool) -> Result<Code, Malformed> {
        let mut reader = Reader::new(body);
        let _stack = reader.u16()?;
        let locals = reader.u16()?.into();
        let length = u16::try_from(reader.u32()?).map_err(|_| Malformed("a method is longer than 64 KiB"))?;
        let bytes = reader.take(length.into())?.to_vec();
        let handlers = reader.list(|reader| {
            let covers = reader.u16()?.into()..reader.u16()?.into();
            let target = reader.u16()?.into();
            let catches = Some(reader.u16()?).filter(|&class| class != 0).map(|class| pool.class(class)).transpose()?;
            Ok(Handler { covers, target, catches })
        })?;

        let mut code = Code { locals, bytes, handlers, parallel: Vec::new(), lines: Vec::new(), names: Vec::new() };
        for attribute in read_attributes(&mut reader, pool)? {
            let mut table = Reader::new(&body[attribute.body]);
            match &*attribute.name {
                "LineNumberTable" => code.lines.extend(table.list(|row| Ok((row.u16()?.into(), row.u16()?.into())))?),
                "LocalVariableTable" => code.names.extend(table.list(|row| read_name(row, pool))?),
                "RuntimeVisibleTypeAnnotations" | "RuntimeInvisibleTypeAnnotations" => {
                    code.parallel.extend(annotations::parallel_variables(&mut table, pool)?);
                }
                _ => {}
            }
        }
        code.lines.sort_by_key(|&(pc, _)| pc);
        code.names.sort_by_key(|(variable, _)| (variable.slot, variable.scope.start));
        Ok(code)
    }

    /// As HotSpot chooses: the first entry that starts at `pc`, or else the last that starts before it.
    pub fn line(&self, pc: u32) -> Option<u32> {
        let at = self.lines.partition_point(|&(start, _)| start < pc);
        let exact = self.lines.get(at).filter(|&&(start, _)| start == pc);
        exact.or(self.lines[..at].last()).map(|&(_, line)| line)
    }

    pub fn variable_name(&self, slot: u16, pc: u32) -> Option<&Arc<str>> {
        let after = self.names.partition_point(|(variable, _)| (variable.slot, variable.scope.start) <= (slot, pc));
        let (variable, name) = self.names[..after].last()?;
        (variable.slot == slot && variable.scope.contains(&pc)).then_some(name)
    }
}

fn read_name(row: &mut Reader, pool: &Pool) -> Result<(Variable, Arc<str>), Malformed> {
    let scope = read_scope(row)?;
    let name = pool.text(row.u16()?)?;
    let _descriptor = row.u16()?;
    Ok((Variable { slot: row.u16()?, scope }, name))
}

pub(super) fn read_scope(row: &mut Reader) -> Result<Range<u32>, Malformed> {
    let start = u32::from(row.u16()?);
    Ok(start..start + u32::from(row.u16()?))
}
