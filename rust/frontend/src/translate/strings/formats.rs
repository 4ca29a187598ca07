//! `String.format` and the JDK's other ways to print numbers, whose results can only become messages.

use cortado_ir::Elem;

use super::Text;
use crate::bytecode::Dispatch;
use crate::classfile::boxed_elem;
use crate::translate::calls::Call;
use crate::translate::slot::Slot;
use crate::translate::{Obstacle, Result, Translator};

/// The conversions of a format that has no flags or indices, which is all that is checked here.
fn conversions(format: &str) -> Option<Vec<char>> {
    let (mut found, mut rest) = (Vec::new(), format);
    while let Some((_, specifier)) = rest.split_once('%') {
        let (sizes, after) = specifier.split_at(specifier.find(|it: char| !it.is_ascii_digit() && it != '.')?);
        let conversion = after.chars().next()?;
        let (width, precision) = sizes.split_once('.').map_or((sizes, None), |(width, rest)| (width, Some(rest)));
        let is_size = |digits: &str| digits.parse::<u8>().is_ok();
        let is_valid = match conversion {
            '%' | 'n' => sizes.is_empty(),
            'd' | 'x' => precision.is_none(),
            's' | 'e' | 'f' | 'g' => precision.is_none_or(is_size),
            _ => false,
        };
        if !is_valid || !(width.is_empty() || (is_size(width) && !width.starts_with('0'))) {
            return None;
        }
        found.extend(Some(conversion).filter(|it| !matches!(it, '%' | 'n')));
        rest = &after[1..];
    }
    Some(found)
}

impl Translator<'_, '_> {
    /// Leaves a call that gives a string to the JVM. Unless the work is about to fail, it must be unable to throw.
    pub(in crate::translate) fn print_later(&mut self, call: &Call) -> Result<Slot> {
        let is_safe = match (&*call.target.name, &call.arguments[..]) {
            ("format" | "formatted", [.., format, values]) => self.is_valid_format(format, values)?,
            (_, arguments) => call.dispatch == Dispatch::Static && matches!(arguments, [Slot::Number(_)]),
        };
        let recipe = if is_safe || self.will_fail(None)? { self.call_recipe(call)? } else { None };
        recipe.map(|recipe| Slot::Text(recipe.into())).ok_or_else(|| self.refuse(Obstacle::Strings))
    }

    fn is_valid_format(&mut self, format: &Slot, values: &Slot) -> Result<bool> {
        let (Slot::Text(format), Slot::Object(_)) = (format, values) else { return Ok(false) };
        let values = self.elements(values)?;
        let wanted = Text::as_constant(format).and_then(conversions).filter(|wanted| wanted.len() <= values.len());
        let Some(wanted) = wanted else { return Ok(false) };
        for (conversion, value) in wanted.into_iter().zip(&values) {
            let class = matches!(value, Slot::Object(_) | Slot::Input(_)).then(|| self.class_of(value)).transpose()?;
            let elem = class.map(|class| self.classes().info(class)).transpose()?.and_then(|it| boxed_elem(&it.name));
            let fits = match conversion {
                's' => self.prints_plainly(value)?,
                'd' | 'x' => matches!(elem, Some(Elem::Byte | Elem::Short | Elem::Int | Elem::Long)),
                _ => matches!(elem, Some(Elem::Float | Elem::Double)),
            };
            if !fits {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::conversions;

    #[test]
    fn only_plain_formats_are_known_to_be_valid() {
        assert_eq!(conversions("%5d%% of %.2f is %s%n"), Some(vec!['d', 'f', 's']));
        for doubtful in ["%", "%q", "%.2d", "%05s", "%1$s", "%-d", "%5.f", "%5n", "%1.2.3f"] {
            assert_eq!(conversions(doubtful), None, "{doubtful}");
        }
    }
}
