//! A reader on the `tensorflow` crate. docs/protocol.md is its specification.

mod job;
mod model;
mod run;
mod tensors;

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::os::fd::AsFd;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

use job::{Clock, Fault, Fields, Result};
use model::{LOADERS, Model};

const PROTOCOL: u32 = 1;

fn hello() -> Result<Value> {
    let versions = json!({
        "tensorflow": tensorflow::version().map_err(|error| Fault::Runtime(error.to_string()))?,
        "tensorflow-crate": env!("TENSORFLOW_CRATE"),
        "rustc": env!("RUSTC_VERSION").split(' ').nth(1),
    });
    let loaders = LOADERS.map(|loader| json!({"format": loader.format, "name": loader.name, "binds": "name"}));
    Ok(json!({"protocol": PROTOCOL, "versions": versions, "loaders": loaders}))
}

fn dispatch(request: &Value, model: &mut Option<Model>, clock: &mut Clock) -> Result<Value> {
    match request.text("command")? {
        "hello" => hello(),
        "load" => {
            *model = None;
            Ok(model.insert(Model::load(request, clock)?).names())
        }
        "run" => run::run(model.as_ref().ok_or(Fault::Worker("No model is loaded.".into()))?, request, clock),
        other => Err(Fault::Worker(format!("This worker has no command '{other}'."))),
    }
}

fn answer(line: &[u8], model: &mut Option<Model>) -> Value {
    let (mut clock, mut id) = (Clock::default(), Value::Null);
    // A crash would be blamed on the runtime.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let request: Value = serde_json::from_slice(line)
            .map_err(|error| Fault::Worker(format!("The request is malformed: {error}")))?;
        id = request["id"].clone();
        dispatch(&request, model, &mut clock)
    }))
    .unwrap_or_else(|panic| Err(Fault::Worker(format!("The worker panicked: {}", job::reason(&*panic)))));
    let ok = outcome.is_ok();
    let mut reply = outcome.unwrap_or_else(|fault| match fault {
        Fault::Runtime(message) => json!({"fault": "runtime", "message": message}),
        Fault::Worker(message) => json!({"fault": "worker", "message": message}),
    });
    (reply["id"], reply["ok"], reply["seconds"]) = (id, ok.into(), clock.seconds.into());
    reply
}

/// Keeps standard output for replies, and sends whatever else is printed to standard error.
fn open_replies() -> io::Result<File> {
    let replies = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: descriptor 1 stays open, and nothing has been written to it.
    if unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(replies.into())
}

fn main() -> io::Result<()> {
    let (mut replies, mut model) = (open_replies()?, None);
    for line in io::stdin().lock().split(b'\n') {
        replies.write_all(format!("{}\n", answer(&line?, &mut model)).as_bytes())?;
    }
    Ok(())
}
