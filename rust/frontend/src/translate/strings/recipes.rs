//! Values that the JVM computes only once the work has thrown: formatted messages, and the exceptions themselves.
//!
//! A recipe is a term within a [`Text`], so it travels, and merges with its like, as any message does. `Recipe.java`
//! evaluates it after the fault's details have been put between the pieces.

use cortado_ir::{BinaryOp, Elem, Op, Type, Value};

use super::Text;
use crate::classfile::{JavaType, array_name, boxed_elem};
use crate::translate::objects::Kind;
use crate::translate::slot::{Opaque, Slot};
use crate::translate::{Obstacle, Result, Translator};
use crate::{ClassId, Input, MethodName};

/// A term is its name and its fields between the first and the last of these noncharacters, parted by the second.
pub const MARKS: [char; 3] = ['\u{fdd0}', '\u{fdd1}', '\u{fdd2}'];

/// How deeply arrays and objects may be nested in an argument.
const MAX_DEPTH: usize = 4;

impl Text {
    pub fn term(name: &str, fields: impl IntoIterator<Item = Text>) -> Text {
        let mark = |at: usize| Text::verbatim(MARKS[at].to_string());
        let mut term = Text::verbatim(format!("{}{name}", MARKS[0]));
        for field in fields {
            term.append(&mark(1));
            term.append(&field);
        }
        term.append(&mark(2));
        term
    }

    pub fn of(number: impl ToString) -> Text {
        Text::verbatim(number.to_string())
    }

    pub fn is_term(&self, name: &str) -> bool {
        self.pieces[0].starts_with(&format!("{}{name}{}", MARKS[0], MARKS[1]))
    }

    /// `name` is `new`, `static` or `virtual`.
    pub fn call(name: &str, method: &MethodName, arguments: Vec<Text>) -> Text {
        let target = [Text::of(method.class.0), Text::constant(&method.name), Text::constant(&method.descriptor)];
        Text::term(name, target.into_iter().chain(arguments))
    }
}

impl Translator<'_, '_> {
    /// The recipes for arguments, if each has one.
    pub(in crate::translate) fn recipes(&mut self, slots: &[Slot], types: &[JavaType]) -> Result<Option<Vec<Text>>> {
        slots.iter().zip(types).map(|(slot, ty)| self.recipe(slot, ty)).collect()
    }

    /// Only what cannot change has a recipe, since the JVM does not see what the work has written.
    pub(in crate::translate) fn recipe(&mut self, slot: &Slot, ty: &JavaType) -> Result<Option<Text>> {
        self.nested_recipe(slot, ty, MAX_DEPTH)
    }

    fn nested_recipe(&mut self, slot: &Slot, ty: &JavaType, depth: usize) -> Result<Option<Text>> {
        Ok(match (slot, ty) {
            _ if depth == 0 => None,
            (_, &JavaType::Primitive(elem)) => Some(self.number_recipe(self.number(slot, elem.value_type())?, elem)),
            (Slot::Null, _) => Some(Text::term("null", [])),
            (Slot::Text(text), _) => Some(Text::term("text", [(**text).clone()])),
            (Slot::Opaque(Opaque::Class(class)), _) => Some(Text::term("class", [Text::of(class.0)])),
            (&Slot::Opaque(Opaque::Deferred(at)), _) => Some(self.unreached.deferred[at as usize].clone()),
            (Slot::Object(_) | Slot::Input(_), _) => self.object_recipe(slot, depth)?,
            (Slot::Choice(choice), _) => {
                let mut fields = vec![self.detail(choice.selector)];
                for option in &choice.options {
                    let option = if *option == Slot::Dead { &Slot::Null } else { option };
                    let Some(recipe) = self.nested_recipe(option, ty, depth)? else { return Ok(None) };
                    fields.push(recipe);
                }
                Some(Text::term("choice", fields))
            }
            _ => None,
        })
    }

    fn object_recipe(&mut self, slot: &Slot, depth: usize) -> Result<Option<Text>> {
        let class = self.class_of(slot)?;
        let info = self.classes().info(class)?;
        if let Some((elem, number)) = self.unboxed(slot)? {
            return self.nested_recipe(&number, &JavaType::Primitive(elem), depth);
        }
        let is_enum = self.classes().is_a(class, "java/lang/Enum")?;
        let id = match *slot {
            _ if self.is_segment(class)? => return self.segment_recipe(slot, class),
            Slot::Input(input) if let Input::Object { pending: false, .. } = self.known.answers.get(input) => {
                let is_fixed = matches!(&*info.name, "java/lang/String" | "java/lang/Class" | "java/util/Locale")
                    || info.name.starts_with("jdk/internal/foreign/layout/");
                return Ok((is_fixed || is_enum).then(|| Text::term("input", [Text::of(input.0)])));
            }
            _ if is_enum => {
                let ordinal = self.ordinal(slot)?;
                return Ok(Some(Text::term("enum", [Text::of(class.0), self.detail(ordinal)])));
            }
            Slot::Object(id) => id,
            _ => return Ok(None),
        };
        let values = self.state.heap[&id].clone();
        let mut fields = vec![Text::of(class.0)];
        match self.objects[id.0].kind.clone() {
            Kind::Exception(_) => self.exception_recipe(id),
            Kind::Elements(count) => {
                for element in &values[..count] {
                    let Some(recipe) = self.nested_recipe(element, &JavaType::Void, depth - 1)? else {
                        return Ok(None);
                    };
                    fields.push(recipe);
                }
                Ok(Some(Text::term("array", fields)))
            }
            Kind::Instance(layout) if !info.is_platform && !info.name.starts_with("dev/cortado/internal/") => {
                for (field, value) in layout.iter().zip(values.iter()) {
                    let Some(recipe) = self.nested_recipe(value, &field.ty, depth - 1)? else { return Ok(None) };
                    fields.extend([Text::of(field.class.0), Text::constant(&field.name), recipe]);
                }
                Ok(Some(Text::term("object", fields)))
            }
            _ => Ok(None),
        }
    }

    /// What a segment prints as. One that the work has made is never given to code that might access it.
    fn segment_recipe(&mut self, slot: &Slot, class: ClassId) -> Result<Option<Text>> {
        let id = match *slot {
            Slot::Object(id) if self.own_row(slot).is_none() => id,
            Slot::Input(input) => return Ok(Some(Text::term("input", [Text::of(input.0)]))),
            _ => return Ok(None),
        };
        let (mut fields, values) = (vec![Text::of(class.0)], self.state.heap[&id].clone());
        for (field, value) in self.classes().layout(class)?.iter().zip(values.iter()) {
            let recipe = match value {
                Slot::Number(number) if self.func.ty(*number) == Type::I64 => self.number_recipe(*number, Elem::Long),
                Slot::Number(number) if self.func.bits(*number).is_some() => self.number_recipe(*number, Elem::Boolean),
                // An array that the work has made could have any identity.
                Slot::Array(array) if &*field.name == "base" => match self.inputs.iter().position(|it| it == value) {
                    Some(input) => Text::term("input", [Text::of(input)]),
                    None => Text::term("empty", [Text::of(array_name(array.form.elem, 0))]),
                },
                _ => continue,
            };
            fields.extend([Text::of(field.class.0), Text::constant(&field.name), recipe]);
        }
        Ok(Some(Text::term("printed", [Text::term("object", fields)])))
    }

    fn detail(&self, value: Value) -> Text {
        self.func.int(value).map_or_else(|| Text::detail(value), Text::of)
    }

    /// A number that was widened is recorded as it was before, since a fault has room for few words.
    fn number_recipe(&mut self, value: Value, elem: Elem) -> Text {
        let inst = self.func[value].clone();
        let is_widened = inst.op == Op::Convert && matches!(elem, Elem::Long | Elem::Double);
        let (value, recorded) = match is_widened.then(|| self.func.ty(inst.args[0])) {
            Some(Type::I32) => (inst.args[0], Elem::Int),
            Some(Type::F32) if elem == Elem::Double => (inst.args[0], Elem::Float),
            _ => (value, elem),
        };
        let mut ir = self.ir();
        let bits = match recorded {
            Elem::Float => ir.op(Op::Bitcast, Type::I32, &[value]),
            Elem::Double => ir.op(Op::Bitcast, Type::I64, &[value]),
            _ => value,
        };
        let words = if ir.func.ty(bits) == Type::I64 {
            let high = ir.binary_with(BinaryOp::ShrUnsigned, bits, 32);
            [ir.convert(Type::I32, bits), ir.convert(Type::I32, high)]
        } else {
            [bits, ir.i32(0)]
        };
        let types = [elem, recorded].map(|elem| Text::verbatim(array_name(elem, 0)));
        Text::term("number", types.into_iter().chain(words.map(|word| self.detail(word))))
    }

    /// A value as `String.valueOf` will give it. Another `toString` than the JDK's may have effects, which can be put
    /// off only if the work is about to fail.
    pub(in crate::translate) fn printed_later(&mut self, slot: &Slot, ty: &JavaType) -> Result<Text> {
        let recipe = if self.prints_plainly(slot)? || self.will_fail(None)? { self.recipe(slot, ty)? } else { None };
        recipe.ok_or_else(|| self.refuse(Obstacle::Strings))
    }

    pub(super) fn prints_plainly(&mut self, slot: &Slot) -> Result<bool> {
        for (_, option) in slot.options() {
            if let Slot::Object(_) | Slot::Input(_) = option {
                let class = self.class_of(option)?;
                let name = self.classes().info(class)?.name.clone();
                let printer = self.classes().method(class, &"toString".into(), &"()Ljava/lang/String;".into())?;
                let is_plain_enum = printer.is_some_and(|method| &*method.file.name == "java/lang/Enum");
                if !(is_plain_enum
                    || name.starts_with("jdk/internal/foreign/")
                    || boxed_elem(&name).is_some()
                    || &*name == "java/lang/String")
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// One of the names of a class.
    pub(in crate::translate) fn ask_class_later(&mut self, subject: ClassId, name: &str) -> Result<Slot> {
        let class = self.classes().find(ClassId::LIBRARY, "java/lang/Class")?;
        let method = MethodName { class, name: name.into(), descriptor: "()Ljava/lang/String;".into() };
        Ok(Slot::Text(Text::call("virtual", &method, vec![Text::term("class", [Text::of(subject.0)])]).into()))
    }
}
