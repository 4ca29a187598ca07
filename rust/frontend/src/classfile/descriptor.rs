//! Field and method descriptors, and the names of types.

use std::sync::Arc;

use cortado_ir::Elem;

use super::Malformed;

const BAD_DESCRIPTOR: Malformed = Malformed("a descriptor is not valid");

/// In the order of [`Elem::ALL`], as is the next.
const LETTERS: &str = "ZBCSIJFD";
const BOXES: [&str; 8] = [
    "java/lang/Boolean",
    "java/lang/Byte",
    "java/lang/Character",
    "java/lang/Short",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Float",
    "java/lang/Double",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JavaType {
    Void,
    Primitive(Elem),
    /// By the internal name of its class, which for an array is its descriptor.
    Reference(Arc<str>),
}

impl JavaType {
    pub fn parse(descriptor: &str) -> Result<JavaType, Malformed> {
        match split_type(descriptor)? {
            (ty, "") => Ok(ty),
            _ => Err(BAD_DESCRIPTOR),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub parameters: Vec<JavaType>,
    pub result: JavaType,
}

impl Signature {
    pub fn parse(descriptor: &str) -> Result<Signature, Malformed> {
        let mut rest = descriptor.strip_prefix('(').ok_or(BAD_DESCRIPTOR)?;
        let mut parameters = Vec::new();
        loop {
            if let Some(result) = rest.strip_prefix(')') {
                let result = if result == "V" { JavaType::Void } else { JavaType::parse(result)? };
                return Ok(Signature { parameters, result });
            }
            let (parameter, after) = split_type(rest)?;
            parameters.push(parameter);
            rest = after;
        }
    }
}

/// The type at the start of a text, and what follows it.
fn split_type(text: &str) -> Result<(JavaType, &str), Malformed> {
    let base = text.trim_start_matches('[');
    let letter = base.chars().next().ok_or(BAD_DESCRIPTOR)?;
    let (ty, rest) = match LETTERS.find(letter) {
        Some(at) => (JavaType::Primitive(Elem::ALL[at]), &base[1..]),
        None => {
            let (name, rest) = base.strip_prefix('L').and_then(|name| name.split_once(';')).ok_or(BAD_DESCRIPTOR)?;
            (JavaType::Reference(name.into()), rest)
        }
    };
    let is_array = base.len() < text.len();
    Ok((if is_array { JavaType::Reference(text[..text.len() - rest.len()].into()) } else { ty }, rest))
}

/// The internal name of an array class.
pub fn array_name(elem: Elem, rank: usize) -> String {
    "[".repeat(rank) + &LETTERS[elem as usize..][..1]
}

pub fn box_class(elem: Elem) -> &'static str {
    BOXES[elem as usize]
}

pub fn boxed_elem(class: &str) -> Option<Elem> {
    BOXES.iter().position(|&name| name == class).map(|at| Elem::ALL[at])
}

/// A class's name as source code would give it: `Entry` for `java/util/Map$Entry`, `int[]` for `[I`.
pub fn simple_name(internal: &str) -> String {
    let base = internal.trim_start_matches('[');
    if base.len() < internal.len() {
        let element = match JavaType::parse(base) {
            Ok(JavaType::Primitive(elem)) => elem.java_name().to_owned(),
            _ => simple_name(base.trim_start_matches('L').trim_end_matches(';')),
        };
        return element + &"[]".repeat(internal.len() - base.len());
    }
    let unqualified = internal.rsplit('/').next().unwrap_or(internal).trim_end_matches('$');
    let nested = unqualified.rsplit('$').next().unwrap_or(unqualified).trim_start_matches(char::is_numeric);
    if nested.is_empty() { unqualified } else { nested }.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_lists_its_types() {
        let signature = Signature::parse("(J[[FLa/B;)V").unwrap();
        let reference = |name: &str| JavaType::Reference(name.into());
        assert_eq!(signature.parameters, [JavaType::Primitive(Elem::Long), reference("[[F"), reference("a/B")]);
        assert_eq!(signature.result, JavaType::Void);
    }

    #[test]
    fn broken_descriptors_are_errors() {
        for broken in ["", "(", "()", "(V)V", "([)I", "(La/B)V", "()II", "(é)V"] {
            assert!(Signature::parse(broken).is_err(), "{broken}");
        }
    }

    #[test]
    fn simple_names_are_those_of_the_source() {
        let names = ["a/B$C", "a/B$1", "a/B$1Local", "a/B$", "[[I", "[La/B;"].map(simple_name);
        assert_eq!(names, ["C", "B$1", "Local", "B", "int[][]", "B[]"]);
    }
}
