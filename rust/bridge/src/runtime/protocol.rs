//! The constants of `Protocol.java`, which says what each one means.
#![allow(dead_code, reason = "Java alone uses some")]

include!(concat!(env!("OUT_DIR"), "/protocol.rs"));
