"""A compatibility harness for TensorFlow model files."""
