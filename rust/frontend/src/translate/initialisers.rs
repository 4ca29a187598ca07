//! Class initialisation (JVMS 5.5).
//!
//! The device cannot run a static initialiser, so the JVM runs it as soon as translation meets an instruction that
//! would trigger it. Nothing is left of one that succeeds. One that fails becomes a fault at that instruction.

use super::{Result, Translator};
use crate::{ClassId, Initialisation};

impl Translator<'_, '_> {
    /// Ends the current path if the class cannot be initialised.
    pub(super) fn initialise(&mut self, class: ClassId) -> Result<()> {
        match self.classes().initialise(class)? {
            Initialisation::Succeeded => Ok(()),
            Initialisation::Failed { errors } => self.throw_initialiser_error(class, errors),
        }
    }

    /// A lambda's own class has no initialiser, but like any class it initialises those of its superinterfaces that
    /// declare a default method.
    pub(super) fn initialise_for_lambda(&mut self, interface: ClassId) -> Result<()> {
        self.charge(1)?;
        for &parent in &self.classes().info(interface)?.interfaces {
            self.initialise_for_lambda(parent)?;
        }
        if self.classes().declares_default_method(interface)? { self.initialise(interface) } else { Ok(()) }
    }
}
