"""Users' files: recognise, describe, screen and rewrite them, without TensorFlow."""
