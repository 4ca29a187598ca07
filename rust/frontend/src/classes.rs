//! Loaded classes, and the JVM's rules for finding their fields and methods.

mod models;

use std::rc::Rc;
use std::sync::Arc;

use cortado_ir::Reason;
pub use models::MODELS_PACKAGE;
use rustc_hash::FxHashMap;

use crate::classfile::{ClassFile, JavaType, Malformed, Member};
use crate::{ClassId, ClassInfo, Initialisation, LinkError, Linker};

type Result<T> = std::result::Result<T, LinkError>;

/// Asks the linker each question once.
pub struct Classes<'l> {
    pub linker: &'l mut dyn Linker,
    ids: FxHashMap<(ClassId, Arc<str>), ClassId>,
    infos: FxHashMap<ClassId, Rc<ClassInfo>>,
    files: FxHashMap<ClassId, Rc<ClassFile>>,
    subtypes: FxHashMap<(ClassId, ClassId), bool>,
    initialisations: FxHashMap<ClassId, Initialisation>,
    layouts: FxHashMap<ClassId, Rc<[Field]>>,
    methods: FxHashMap<(ClassId, Arc<str>, Arc<str>), Option<Method>>,
    models: FxHashMap<(ClassId, usize), Option<Method>>,
}

#[derive(Clone)]
pub struct Field {
    /// The class that declares it.
    pub class: ClassId,
    pub name: Arc<str>,
    pub ty: JavaType,
    pub is_final: bool,
}

#[derive(Clone)]
pub struct Method {
    /// The class that declares it.
    pub class: ClassId,
    pub file: Rc<ClassFile>,
    index: usize,
}

impl Method {
    pub fn member(&self) -> &Member {
        &self.file.methods[self.index]
    }

    pub fn key(&self) -> (ClassId, usize) {
        (self.class, self.index)
    }
}

pub fn unreadable(class: &str, Malformed(problem): Malformed) -> LinkError {
    LinkError::Refused {
        reason: Reason::ClassUnavailable,
        problem: format!("the class file of {} cannot be used: {problem}", class.replace('/', ".")),
        advice: "Rebuild the class, and restart the JVM if the file has changed since it was loaded.".to_owned(),
    }
}

/// Looks a key up in one of the tables, computing and storing its value the first time.
macro_rules! memoized {
    ($table:expr, $key:expr, $compute:expr) => {{
        let key = $key;
        if let Some(known) = $table.get(&key) {
            return Ok(known.to_owned());
        }
        let computed = $compute;
        Ok($table.entry(key).or_insert(computed).to_owned())
    }};
}

impl<'l> Classes<'l> {
    pub fn new(linker: &'l mut dyn Linker) -> Classes<'l> {
        Classes {
            linker,
            ids: FxHashMap::default(),
            infos: FxHashMap::default(),
            files: FxHashMap::default(),
            subtypes: FxHashMap::default(),
            initialisations: FxHashMap::default(),
            layouts: FxHashMap::default(),
            methods: FxHashMap::default(),
            models: FxHashMap::default(),
        }
    }

    pub fn find(&mut self, from: ClassId, name: &str) -> Result<ClassId> {
        memoized!(self.ids, (from, Arc::from(name)), self.linker.find_class(from, name)?)
    }

    pub fn info(&mut self, class: ClassId) -> Result<Rc<ClassInfo>> {
        memoized!(self.infos, class, Rc::new(self.linker.describe(class)?))
    }

    pub fn is_subtype(&mut self, class: ClassId, of: ClassId) -> Result<bool> {
        memoized!(self.subtypes, (class, of), class == of || self.linker.is_subtype(class, of)?)
    }

    pub fn initialise(&mut self, class: ClassId) -> Result<Initialisation> {
        memoized!(self.initialisations, class, self.linker.initialise(class)?)
    }

    pub fn declares_default_method(&mut self, interface: ClassId) -> Result<bool> {
        Ok(self.file(interface)?.methods.iter().any(|method| !method.is_abstract() && !method.is_static()))
    }

    /// Whether a class is, or extends, a class of the JDK or of Cortado.
    pub fn is_a(&mut self, class: ClassId, name: &str) -> Result<bool> {
        let of = self.find(ClassId::LIBRARY, name)?;
        self.is_subtype(class, of)
    }

    fn file(&mut self, class: ClassId) -> Result<Rc<ClassFile>> {
        memoized!(self.files, class, {
            let name = self.info(class)?.name.clone();
            let file = ClassFile::parse(self.linker.class_file(class)?).map_err(|error| unreadable(&name, error))?;
            if file.name != name {
                return Err(unreadable(&name, Malformed("it holds another class")));
            }
            Rc::new(file)
        })
    }

    /// The instance fields, those of superclasses first. Those of `Throwable` are left out.
    pub fn layout(&mut self, class: ClassId) -> Result<Rc<[Field]>> {
        memoized!(self.layouts, class, {
            let info = self.info(class)?;
            let mut fields = Vec::new();
            if let Some(superclass) = info.superclass.filter(|_| &*info.name != "java/lang/Throwable") {
                fields = self.layout(superclass)?.to_vec();
                for member in self.file(class)?.fields.iter().filter(|member| !member.is_static()) {
                    let ty = JavaType::parse(&member.descriptor).map_err(|error| unreadable(&info.name, error))?;
                    fields.push(Field { class, name: member.name.clone(), ty, is_final: member.is_final() });
                }
            }
            Rc::from(fields)
        })
    }

    /// The class that declares the field which a reference through `class` means.
    pub fn field_owner(&mut self, class: ClassId, name: &str) -> Result<Option<ClassId>> {
        if self.file(class)?.fields.iter().any(|field| &*field.name == name) {
            return Ok(Some(class));
        }
        let info = self.info(class)?;
        for &supertype in info.interfaces.iter().chain(&info.superclass) {
            if let Some(owner) = self.field_owner(supertype, name)? {
                return Ok(Some(owner));
            }
        }
        Ok(None)
    }

    fn declared(&mut self, class: ClassId, name: &str, descriptor: &str) -> Result<Option<Method>> {
        let info = self.info(class)?;
        if info.is_lambda || info.name.starts_with('[') {
            return Ok(None);
        }
        let file = self.file(class)?;
        let index = file.methods.iter().position(|method| &*method.name == name && &*method.descriptor == descriptor);
        Ok(index.map(|index| Method { class, file, index }))
    }

    /// The method that a class declares or inherits.
    pub fn method(&mut self, class: ClassId, name: &Arc<str>, descriptor: &Arc<str>) -> Result<Option<Method>> {
        memoized!(self.methods, (class, name.clone(), descriptor.clone()), {
            let mut interfaces = Vec::new();
            let mut next = Some(class);
            loop {
                let Some(class) = next else { break self.most_specific(interfaces, name, descriptor)? };
                if let Some(method) = self.declared(class, name, descriptor)? {
                    break Some(method);
                }
                let info = self.info(class)?;
                interfaces.extend(&info.interfaces);
                next = info.superclass;
            }
        })
    }

    /// Among interfaces and those they extend, the declaration that no other overrides, a default one if possible.
    fn most_specific(&mut self, mut interfaces: Vec<ClassId>, name: &str, descriptor: &str) -> Result<Option<Method>> {
        let (mut seen, mut candidates) = (Vec::new(), Vec::new());
        while let Some(interface) = interfaces.pop() {
            if seen.contains(&interface) {
                continue;
            }
            seen.push(interface);
            match self.declared(interface, name, descriptor)? {
                Some(method) if !method.member().is_static() && !method.member().is_private() => {
                    candidates.push(method)
                }
                _ => interfaces.extend(&self.info(interface)?.interfaces),
            }
        }
        candidates.sort_by_key(|method| method.member().is_abstract());
        'candidates: for method in &candidates {
            for other in candidates.iter().filter(|other| other.class != method.class) {
                if self.is_subtype(other.class, method.class)? {
                    continue 'candidates;
                }
            }
            return Ok(Some(method.clone()));
        }
        Ok(None)
    }

    /// The method that a virtual call of `resolved` runs on an object of class `receiver`.
    pub fn select(&mut self, receiver: ClassId, resolved: &Method) -> Result<Method> {
        let member = resolved.member();
        let mut next = Some(receiver).filter(|_| !member.is_private() && !member.is_final());
        while let Some(class) = next {
            let Some(found) = self.method(class, &member.name, &member.descriptor)? else { break };
            if self.overrides(&found, resolved)? {
                return Ok(found);
            }
            next = self.info(found.class)?.superclass;
        }
        Ok(resolved.clone())
    }

    /// A package-private method is overridden from another package only by way of a wider one in its own.
    fn overrides(&mut self, method: &Method, inherited: &Method) -> Result<bool> {
        let package = |method: &Method| method.file.name.rsplit_once('/').map(|(package, _)| package.to_owned());
        let member = method.member();
        if member.is_private() || member.is_static() {
            return Ok(false);
        }
        if !inherited.member().is_package_private() || package(method) == package(inherited) {
            return Ok(true);
        }
        let Some(superclass) = self.info(method.class)?.superclass else { return Ok(false) };
        let between = self.select(superclass, inherited)?;
        Ok(!between.member().is_package_private())
    }
}
