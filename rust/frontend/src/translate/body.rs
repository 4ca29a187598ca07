//! Reads and checks a method's code, once however often it is inlined.

use std::rc::Rc;
use std::sync::Arc;

use super::{Obstacle, Result, Translator};
use crate::bytecode::{Flow, FlowError};
use crate::classes::{MODELS_PACKAGE, Method, unreadable};
use crate::classfile::{Code, Marks, simple_name};

/// A method made ready to inline.
pub struct Body {
    pub method: Method,
    pub code: Code,
    pub flow: Flow,
    pub marks: Marks,
    /// As `Class.getName` gives it.
    pub class_name: Arc<str>,
    /// Part of the JDK or of Cortado.
    pub is_library: bool,
}

impl Body {
    /// `Class.method`, for messages.
    pub fn title(&self) -> String {
        title(&self.method)
    }

    pub fn is_in(&self, class_name: &str) -> bool {
        &*self.class_name == class_name
    }
}

pub fn is_grid_library(method: &Method) -> bool {
    cortado_ir::is_grid_library(&method.file.name.replace('/', "."))
}

/// Whether a method is one of those that are compiled in place of the JDK's.
pub fn is_model(method: &Method) -> bool {
    method.file.name.starts_with(MODELS_PACKAGE)
}

pub fn title(method: &Method) -> String {
    format!("{}.{}", simple_name(&method.file.name), method.member().name)
}

impl Translator<'_, '_> {
    pub(super) fn body(&mut self, method: &Method) -> Result<Rc<Body>> {
        if let Some(known) = self.known.bodies.get(&method.key()) {
            return Ok(known.clone());
        }
        let (file, member) = (&method.file, method.member());
        let broken = |malformed| unreadable(&file.name, malformed);
        let marks = file.marks(member).map_err(broken)?;
        if marks.excluded {
            return Err(self.refuse(Obstacle::Excluded(title(method))));
        }
        let Some(code) = file.code(member).map_err(broken)? else {
            return Err(self.refuse(Obstacle::NoBytecode(title(method))));
        };
        let flow = Flow::new(&code).map_err(|error| match error {
            FlowError::Malformed(malformed) => broken(malformed).into(),
            FlowError::Irreducible => self.refuse(Obstacle::Irreducible(title(method))),
            FlowError::TooManyLocals => self.refuse(Obstacle::TooManyLocals(title(method))),
            FlowError::TooManyHandlers => self.refuse(Obstacle::TooManyHandlers(title(method))),
            FlowError::TooDeep => self.refuse(Obstacle::LoopsTooDeep(title(method))),
        })?;
        let is_library = self.classes().info(method.class)?.is_platform
            || file.name.starts_with(super::math::LIBRARY_PACKAGE)
            || is_model(method)
            || is_grid_library(method);
        let class_name = file.name.replace('/', ".").into();
        let body = Rc::new(Body { method: method.clone(), code, flow, marks, class_name, is_library });
        self.known.bodies.insert(method.key(), body.clone());
        Ok(body)
    }
}
