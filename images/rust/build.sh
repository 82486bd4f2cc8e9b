set -eu
source ../libtensorflow/flags.sh
source cargo.sh

isolated cargo-fmt --check
complete_lock
crate=$(sed -n '/^name = "tensorflow"$/{n;s/.*"\(.*\)"/\1/p}' Cargo.lock)
cargo_variables+=("TENSORFLOW_CRATE=$crate" "RUSTC_VERSION=$(isolated rustc --version)")
build_binary worker "$WORKER"
