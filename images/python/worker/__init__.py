"""Builds, exports, loads and runs models on request. `docs/protocol.md` is the specification."""
