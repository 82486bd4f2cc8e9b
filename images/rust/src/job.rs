//! What every request has: fields, faults, and the CPU time that the runtime has spent on it.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

pub enum Fault {
    Runtime(String),
    Worker(String),
}

pub type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    pub fn file(verb: &str, path: &str, error: io::Error) -> Self {
        Self::Worker(format!("Cannot {verb} {path}: {error}."))
    }
}

impl From<tensorflow::Status> for Fault {
    /// Without the status's code, so that one failure reads the same in every language.
    fn from(status: tensorflow::Status) -> Self {
        let text = status.to_string();
        Self::Runtime(text.split_once(": ").map_or(&*text, |(_, message)| message).into())
    }
}

pub trait Fields {
    fn text(&self, key: &str) -> Result<&str>;
    fn texts(&self, key: &str) -> Result<Vec<&str>>;
}

impl Fields for Value {
    fn text(&self, key: &str) -> Result<&str> {
        self[key].as_str().ok_or_else(|| Fault::Worker(format!("The request needs '{key}' as a string.")))
    }

    fn texts(&self, key: &str) -> Result<Vec<&str>> {
        let texts = self[key].as_array().and_then(|items| items.iter().map(Value::as_str).collect());
        texts.ok_or_else(|| Fault::Worker(format!("The request needs '{key}' as a list of strings.")))
    }
}

#[derive(Default)]
pub struct Clock {
    pub seconds: f64,
}

impl Clock {
    /// Times a call into the crate, whose panic is the runtime's fault too.
    pub fn call<T>(&mut self, function: impl FnOnce() -> tensorflow::Result<T>) -> Result<T> {
        let started = cpu_time();
        let outcome = catch_unwind(AssertUnwindSafe(function));
        self.seconds += cpu_time() - started;
        Ok(outcome.map_err(|panic| Fault::Runtime(format!("The tensorflow crate panicked: {}", reason(&*panic))))??)
    }
}

pub fn reason(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason was given")
}

fn cpu_time() -> f64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a whole timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) };
    now.tv_sec as f64 + now.tv_nsec as f64 / 1e9
}
