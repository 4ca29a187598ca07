//! The constants and enums that cross JNI. The build script makes them from the Java sources that describe them.
#![allow(dead_code, reason = "Java alone uses some")]

/// A type with a variant for each constant of a Java enum.
pub trait JavaEnum: Copy + 'static {
    /// Both in the order of the ordinals.
    const VALUES: &[Self];
    const NAMES: &[&str];

    fn ordinal(self) -> u32;

    fn java_name(self) -> &'static str {
        Self::NAMES[self.ordinal() as usize]
    }
}

include!(concat!(env!("OUT_DIR"), "/protocol.rs"));
