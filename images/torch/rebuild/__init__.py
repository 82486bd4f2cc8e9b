"""An architecture as stock `torch.nn` modules, filled from `arrays`. Tensors keep Keras's axes between layers."""
