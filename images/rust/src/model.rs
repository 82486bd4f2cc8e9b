//! The loaders, and finding a model's tensors.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use serde_json::{Value, json};
use tensorflow::{
    Graph, ImportGraphDefOptions, MetaGraphDef, Operation, OutputName, SavedModelBundle, Session, SessionOptions,
    SignatureDef, TensorInfo,
};

use crate::job::{Clock, Fault, Fields, Result};

pub struct Loader {
    pub format: &'static str,
    pub name: &'static str,
    load: fn(&str, &Value, &mut Clock) -> Result<Model>,
}

pub const LOADERS: [Loader; 2] = [
    Loader { format: "savedmodel", name: "SavedModelBundle", load: load_saved_model },
    Loader { format: "graphdef", name: "import_graph_def", load: load_graph_def },
];

/// A tensor of the graph, under the name that the protocol knows it by.
pub struct Port {
    pub name: String,
    pub tensor: OutputName,
    pub operation: Operation, // which keeps its graph alive
}

pub struct Model {
    pub session: Session,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

impl Model {
    pub fn load(request: &Value, clock: &mut Clock) -> Result<Self> {
        let (format, name) = (request.text("format")?, request.text("loader")?);
        let Some(loader) = LOADERS.iter().find(|each| (each.format, each.name) == (format, name)) else {
            return Err(Fault::Worker(format!("This worker has no loader '{name}' for the format '{format}'.")));
        };
        (loader.load)(request.text("path")?, request, clock)
    }

    pub fn names(&self) -> Value {
        let names = |ports: &[Port]| ports.iter().map(|port| port.name.as_str()).collect::<Value>();
        json!({"inputs": names(&self.inputs), "outputs": names(&self.outputs)})
    }
}

fn load_saved_model(path: &str, request: &Value, clock: &mut Clock) -> Result<Model> {
    let tags = request.texts("tags")?;
    let named = request["outputs"].as_array().is_some_and(|names| !names.is_empty());
    let (inputs, outputs, key) = if named {
        (request.texts("inputs")?, request.texts("outputs")?, None)
    } else {
        (vec![], vec![], Some(request.text("signature")?))
    };
    // A folder that the worker cannot open is not a model that TensorFlow refuses.
    fs::read_dir(path).map_err(|error| Fault::file("read", path, error))?;
    let mut graph = Graph::new();
    let bundle = clock.call(|| SavedModelBundle::load(&SessionOptions::new(), tags, &mut graph, path))?;
    let (inputs, outputs) = match key {
        Some(key) => {
            let signature = find_signature(bundle.meta_graph_def(), key)?;
            (signature_ports(&graph, signature.inputs())?, signature_ports(&graph, signature.outputs())?)
        }
        None => (named_ports(&graph, &inputs)?, named_ports(&graph, &outputs)?),
    };
    Ok(Model { session: bundle.session, inputs, outputs })
}

fn load_graph_def(path: &str, request: &Value, clock: &mut Clock) -> Result<Model> {
    let (inputs, outputs) = (request.texts("inputs")?, request.texts("outputs")?);
    let graph_def = fs::read(path).map_err(|error| Fault::file("read", path, error))?;
    let mut graph = Graph::new();
    clock.call(|| graph.import_graph_def(&graph_def, &ImportGraphDefOptions::new()))?;
    let (inputs, outputs) = (named_ports(&graph, &inputs)?, named_ports(&graph, &outputs)?);
    Ok(Model { session: clock.call(|| Session::new(&SessionOptions::new(), &graph))?, inputs, outputs })
}

fn find_signature<'a>(meta_graph: &'a MetaGraphDef, key: &str) -> Result<&'a SignatureDef> {
    meta_graph.get_signature(key).map_err(|_| {
        let mut keys: Vec<_> = meta_graph.signatures().keys().map(|key| format!("'{key}'")).collect();
        keys.sort();
        let keys = if keys.is_empty() { "none".into() } else { keys.join(", ") };
        Fault::Runtime(format!("The SavedModel has no signature '{key}'. It has {keys}."))
    })
}

fn signature_ports(graph: &Graph, infos: &HashMap<String, TensorInfo>) -> Result<Vec<Port>> {
    let port = |(key, info): (&String, &TensorInfo)| {
        if info.name().name.is_empty() {
            return Err(Fault::Runtime(format!(
                "The tensorflow crate finds no tensor for the signature's '{key}': it reads no sparse or composite one."
            )));
        }
        find_port(graph, key, info.name().clone())
    };
    infos.iter().collect::<BTreeMap<_, _>>().into_iter().map(port).collect()
}

fn named_ports(graph: &Graph, names: &[&str]) -> Result<Vec<Port>> {
    let port = |name: &&str| {
        let tensor = name.parse().unwrap_or_else(|_| OutputName { name: name.to_string(), index: 0 });
        find_port(graph, name, tensor)
    };
    names.iter().map(port).collect()
}

fn find_port(graph: &Graph, name: &str, tensor: OutputName) -> Result<Port> {
    let Ok(Some(operation)) = graph.operation_by_name(&tensor.name) else {
        let bare = &tensor.name;
        return Err(Fault::Runtime(format!("The graph has no operation '{bare}', which '{tensor}' refers to.")));
    };
    let count = operation.num_outputs();
    if !usize::try_from(tensor.index).is_ok_and(|index| index < count) {
        return Err(Fault::Runtime(format!(
            "The graph has no tensor '{tensor}': its operation has {count} output(s)."
        )));
    }
    Ok(Port { name: name.into(), tensor, operation })
}
