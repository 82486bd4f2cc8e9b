//! One call of the loaded model.

use std::{fs, path};

use serde_json::{Value, json};
use tensorflow::SessionRunArgs;

use crate::job::{Clock, Fault, Fields, Result};
use crate::model::{Model, Port};
use crate::tensors::{DTYPES, Feed};

// TensorFlow aborts on a shape with more axes, which would look like its own crash.
const HIGHEST_RANK: usize = 254;

pub fn run(model: &Model, request: &Value, clock: &mut Clock) -> Result<Value> {
    let given = request["inputs"].as_array().map_or(&[][..], Vec::as_slice);
    let mut feeds: Vec<(&Port, Box<dyn Feed>)> = vec![];
    for port in &model.inputs {
        let Some(input) = given.iter().find(|input| input["name"] == port.name) else {
            return Err(Fault::Worker(format!("The request lacks the input '{}'.", port.name)));
        };
        // Two keys of a signature may name one tensor, and TensorFlow refuses to be fed it twice.
        if feeds.iter().all(|(fed, _)| fed.tensor != port.tensor) {
            feeds.push((port, read_tensor(input)?));
        }
    }
    let mut step = SessionRunArgs::new();
    for (port, tensor) in &feeds {
        tensor.feed(&mut step, port);
    }
    let tokens: Vec<_> =
        model.outputs.iter().map(|port| step.request_fetch(&port.operation, port.tensor.index)).collect();
    clock.call(|| model.session.run(&mut step))?;

    let mut outputs = vec![];
    for (index, (Port { name, .. }, token)) in model.outputs.iter().zip(tokens).enumerate() {
        let Some(code) = step.output_data_type(index) else {
            return Err(Fault::Runtime(format!("TensorFlow gave no tensor for the output '{name}'.")));
        };
        let Some(dtype) = DTYPES.iter().find(|dtype| (dtype.code)() == code) else {
            let message =
                format!("The output '{name}' has TensorFlow's dtype {code}, which the protocol cannot carry.");
            return Err(Fault::Worker(message));
        };
        let (shape, bytes) = (dtype.fetch)(&mut step, token)?;
        outputs.push(json!({"name": name, "dtype": dtype.name, "shape": shape, "file": write_output(index, &bytes)?}));
    }
    Ok(json!({"outputs": outputs}))
}

fn read_tensor(input: &Value) -> Result<Box<dyn Feed>> {
    let (name, file) = (input.text("dtype")?, input.text("file")?);
    let Some(dtype) = DTYPES.iter().find(|dtype| dtype.name == name) else {
        return Err(Fault::Worker(format!("The protocol has no dtype '{name}'.")));
    };
    let Some((shape, count)) = shape_and_count(&input["shape"]) else {
        return Err(Fault::Worker(format!("The request has no valid shape for {file}.")));
    };
    let bytes = fs::read(file).map_err(|error| Fault::file("read", file, error))?;
    (dtype.read)(&shape, count, &bytes)?.ok_or_else(|| {
        Fault::Worker(format!("The {} bytes of {file} are not {count} elements of {name}.", bytes.len()))
    })
}

fn shape_and_count(lengths: &Value) -> Option<(Vec<u64>, usize)> {
    let shape: Vec<u64> = lengths.as_array()?.iter().map(Value::as_u64).collect::<Option<_>>()?;
    let count = shape.iter().try_fold(1i64, |count, &length| count.checked_mul(length.try_into().ok()?))?;
    (shape.len() <= HIGHEST_RANK).then_some((shape, count as usize))
}

fn write_output(index: usize, bytes: &[u8]) -> Result<String> {
    let name = format!("output-{index}");
    let written = fs::write(&name, bytes).and_then(|()| path::absolute(&name));
    Ok(written.map_err(|error| Fault::file("write", &name, error))?.to_string_lossy().into())
}
