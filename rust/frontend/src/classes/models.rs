//! Finds the model of a method of the JDK. `package-info.java` of the models' package states the conventions.

use std::sync::Arc;

use super::{Classes, Method, Result};
use crate::ClassId;
use crate::classfile::{JavaType, Signature};

pub const MODELS_PACKAGE: &str = "dev/cortado/internal/models/";
/// Its class file names every model.
const INDEX: &str = "dev/cortado/internal/models/Models";

impl Classes<'_> {
    /// The method that is compiled in place of this one, if there is one.
    pub fn model_of(&mut self, method: &Method) -> Result<Option<Method>> {
        if !self.info(method.class)?.is_platform {
            return Ok(None);
        }
        if let Some(known) = self.models.get(&method.key()) {
            return Ok(known.clone());
        }
        let member = method.member();
        let mut found = self.model_in(method.class, method)?;
        let mut above = self.info(method.class)?.superclass.filter(|_| !member.is_static());
        while let Some(class) = above.filter(|_| found.is_none()) {
            if self.declared(class, &member.name, &member.descriptor)?.is_some_and(|it| it.member().is_abstract()) {
                found = self.model_in(class, method)?;
            }
            above = self.info(class)?.superclass;
        }
        self.models.insert(method.key(), found.clone());
        Ok(found)
    }

    /// The name and descriptor of a field that a class declares or inherits, by the letters and digits of its name.
    pub fn field_like(&mut self, class: ClassId, name: &str) -> Result<Option<(Arc<str>, Arc<str>)>> {
        let spelling = |name: &str| name.replace(['_', '$'], "").to_lowercase();
        let file = self.file(class)?;
        match file.fields.iter().find(|field| !field.is_static() && spelling(&field.name) == spelling(name)) {
            Some(field) => Ok(Some((field.name.clone(), field.descriptor.clone()))),
            None => self.info(class)?.superclass.map_or(Ok(None), |superclass| self.field_like(superclass, name)),
        }
    }

    /// The first method that a class declares or inherits from a class, whose name and descriptor begin so.
    pub fn method_like(&mut self, class: ClassId, start: &str) -> Result<Option<Method>> {
        let file = self.file(class)?;
        match file.methods.iter().position(|it| format!("{}{}", it.name, it.descriptor).starts_with(start)) {
            Some(index) => Ok(Some(Method { class, file, index })),
            None => self.info(class)?.superclass.map_or(Ok(None), |superclass| self.method_like(superclass, start)),
        }
    }

    /// The method that a class declares or inherits from a class, for whose types a model has written these.
    pub fn method_stood_for(&mut self, class: ClassId, name: &str, offered: &Signature) -> Result<Option<Method>> {
        let file = self.file(class)?;
        let fits = |descriptor: &str| Signature::parse(descriptor).is_ok_and(|own| stands_for(offered, &own));
        match file.methods.iter().position(|it| &*it.name == name && fits(&it.descriptor)) {
            Some(index) => Ok(Some(Method { class, file, index })),
            None => self.info(class)?.superclass.map_or(Ok(None), |it| self.method_stood_for(it, name, offered)),
        }
    }

    /// Looks in the model of one class.
    fn model_in(&mut self, class: ClassId, method: &Method) -> Result<Option<Method>> {
        let modelled = self.info(class)?.name.clone();
        let simple = modelled.rsplit('/').next().unwrap_or_default();
        // Each type of number has a class of its own for these handles.
        let simple = if simple.ends_with("$ByteBufferHandle") { "ByteBufferHandle" } else { simple };
        let name = format!("{MODELS_PACKAGE}{simple}Model");
        let index = self.find(ClassId::LIBRARY, INDEX)?;
        let is_core = modelled.starts_with("java/") || modelled.starts_with("jdk/internal/");
        if !is_core || !self.file(index)?.pool.names_class(&name) {
            return Ok(None);
        }
        let member = method.member();
        let Ok(mut wanted) = Signature::parse(&member.descriptor) else { return Ok(None) };
        wanted.parameters.splice(..0, (!member.is_static()).then_some(JavaType::Reference(modelled)));

        let class = self.find(ClassId::LIBRARY, &name)?;
        let file = self.file(class)?;
        let index = file.methods.iter().position(|candidate| {
            is_named_after(&candidate.name, member.name.trim_matches(['<', '>']), &wanted.result)
                && candidate.is_public()
                && Signature::parse(&candidate.descriptor).is_ok_and(|offered| stands_for(&offered, &wanted))
        });
        Ok(index.map(|index| Method { class, file, index }))
    }
}

/// Models that differ only in their result are told apart by it, as `getAsInt` is for `get`.
fn is_named_after(model: &str, method: &str, result: &JavaType) -> bool {
    match (model.strip_prefix(method), result) {
        (Some(""), _) => true,
        (Some(rest), JavaType::Primitive(elem)) => rest.to_lowercase().strip_prefix("as") == Some(elem.java_name()),
        _ => false,
    }
}

/// `Object` stands for any class that a model cannot name: the JDK's internal ones, and those of `java.lang.foreign`.
fn stands_for(offered: &Signature, wanted: &Signature) -> bool {
    let object = JavaType::Reference(Arc::from("java/lang/Object"));
    let fits = |(offered, wanted): (&JavaType, &JavaType)| {
        offered == wanted
            || (*offered == object
                && matches!(wanted, JavaType::Reference(it) if it.starts_with("jdk/internal/") || it.starts_with("java/lang/foreign/")))
    };
    offered.parameters.len() == wanted.parameters.len()
        && offered.parameters.iter().zip(&wanted.parameters).chain([(&offered.result, &wanted.result)]).all(fits)
}
