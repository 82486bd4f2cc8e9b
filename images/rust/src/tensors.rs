//! Between the protocol's bytes and the crate's tensors, which have one Rust type for each dtype.

use std::panic::{AssertUnwindSafe, catch_unwind};

use half::f16;
use num_complex::Complex;
use tensorflow::{DataType, FetchToken, SessionRunArgs, Tensor, TensorType};

use crate::job::{Fault, Result};
use crate::model::Port;

/// None if the bytes are not that many elements.
type Read = Result<Option<Box<dyn Feed>>>;
type Fetched = Result<(Vec<u64>, Vec<u8>)>;

pub struct Dtype {
    pub name: &'static str,
    pub code: fn() -> DataType,
    pub read: fn(&[u64], usize, &[u8]) -> Read,
    pub fetch: fn(&mut SessionRunArgs, FetchToken) -> Fetched,
}

pub const DTYPES: [Dtype; 15] = [
    plain::<f16>("float16"),
    plain::<f32>("float32"),
    plain::<f64>("float64"),
    plain::<i8>("int8"),
    plain::<i16>("int16"),
    plain::<i32>("int32"),
    plain::<i64>("int64"),
    plain::<u8>("uint8"),
    plain::<u16>("uint16"),
    plain::<u32>("uint32"),
    plain::<u64>("uint64"),
    plain::<Complex<f32>>("complex64"),
    plain::<Complex<f64>>("complex128"),
    Dtype { read: read_bools, ..plain::<bool>("bool") },
    Dtype { name: "string", code: String::data_type, read: read_strings, fetch: fetch_strings },
];

const fn plain<T: TensorType + Copy>(name: &'static str) -> Dtype {
    Dtype { name, code: T::data_type, read: read_plain::<T>, fetch: fetch_plain::<T> }
}

pub trait Feed {
    fn feed<'a>(&'a self, step: &mut SessionRunArgs<'a>, port: &Port);
}

impl<T: TensorType> Feed for Tensor<T> {
    fn feed<'a>(&'a self, step: &mut SessionRunArgs<'a>, port: &Port) {
        step.add_feed(&port.operation, port.tensor.index, self);
    }
}

fn read_plain<T: TensorType + Copy>(shape: &[u64], count: usize, bytes: &[u8]) -> Read {
    if count.checked_mul(size_of::<T>()) != Some(bytes.len()) {
        return Ok(None);
    }
    let mut tensor = Tensor::<T>::new(shape);
    // The crate would make a slice of an empty tensor's null pointer.
    if count > 0 {
        // SAFETY: the sizes agree, and any bytes are a number. `read_bools` passes only 0 and 1.
        unsafe { tensor.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    Ok(Some(Box::new(tensor)))
}

fn read_bools(shape: &[u64], count: usize, bytes: &[u8]) -> Read {
    read_plain::<bool>(shape, count, &bytes.iter().map(|&byte| byte.min(1)).collect::<Vec<_>>())
}

fn read_strings(shape: &[u64], count: usize, bytes: &[u8]) -> Read {
    let Some(items) = split_strings(bytes).filter(|items| items.len() == count) else {
        return Ok(None);
    };
    let mut tensor = Tensor::<String>::new(shape);
    for (element, item) in tensor.iter_mut().zip(items) {
        *element = String::from_utf8(item.into()).map_err(|_| {
            not_text("an input has other bytes, which only the unsafe String::from_utf8_unchecked passes")
        })?;
    }
    Ok(Some(Box::new(tensor)))
}

fn split_strings(mut bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let mut items = vec![];
    while !bytes.is_empty() {
        let (length, rest) = bytes.split_first_chunk()?;
        let (item, rest) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        items.push(item);
        bytes = rest;
    }
    Some(items)
}

fn fetch_plain<T: TensorType + Copy>(step: &mut SessionRunArgs, token: FetchToken) -> Fetched {
    let tensor = step.fetch::<T>(token)?;
    let elements = if tensor.dims().contains(&0) { &[] } else { &tensor[..] };
    // SAFETY: these types have no padding.
    let bytes = unsafe { std::slice::from_raw_parts(elements.as_ptr().cast::<u8>(), size_of_val(elements)) };
    Ok((tensor.dims().into(), bytes.into()))
}

fn fetch_strings(step: &mut SessionRunArgs, token: FetchToken) -> Fetched {
    let tensor = step.fetch::<String>(token)?;
    // The crate decodes on first use, and panics if it cannot.
    let elements = catch_unwind(AssertUnwindSafe(|| if tensor.dims().contains(&0) { &[] } else { &tensor[..] }));
    let mut bytes = vec![];
    for text in elements.map_err(|_| not_text("an output has other bytes"))? {
        bytes.extend((text.len() as u64).to_le_bytes());
        bytes.extend(text.as_bytes());
    }
    Ok((tensor.dims().into(), bytes))
}

fn not_text(what: &str) -> Fault {
    Fault::Runtime(format!("The tensorflow crate holds a string tensor as UTF-8 text, and {what}."))
}
