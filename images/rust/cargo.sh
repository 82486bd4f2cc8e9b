# Sourced after flags.sh, in a package's folder. Defines `run_cargo`, `complete_lock` and `build_binary`.

triple=x86_64-unknown-linux-gnu
target=$DOWNLOADS/cargo/target-${ENVIRONMENT##*/}

cargo_variables=(${SSL_CERT_FILE:+"CARGO_HTTP_CAINFO=$SSL_CERT_FILE"})
pass_on cargo_variables 'CARGO_HTTP_*|CARGO_NET_*|CARGO_REGISTR*'

cargo_settings=()
for file in "${CARGO_HOME:-${HOME:-}/.cargo}"/config{.toml,}; do
    if [[ -f $file ]]; then
        cargo_settings+=(--config "$file")
    fi
done
# Cargo has no variable of its own for a mirror, and a Docker build sees only variables.
if [[ ${SIXWAYS_CARGO_INDEX:-} ]]; then
    cargo_variables+=("CARGO_REGISTRIES_SIXWAYS_INDEX=$SIXWAYS_CARGO_INDEX")
    cargo_settings+=(--config 'source.crates-io.replace-with="sixways"')
fi
cargo_settings+=(
    --config "target.$triple.linker='$gcc'"
    # This stands in for the build script of tensorflow-sys, which would build curl to download another TensorFlow.
    --config "target.$triple.tensorflow.rustc-link-lib=[]"
)

# The variables outrank the compiler settings in the user's file. With clippy as the compiler, linting costs no pass.
run_cargo() {
    isolated "${cargo_variables[@]}" CARGO_HOME="$DOWNLOADS/cargo" CARGO_ENCODED_RUSTFLAGS= RUSTC=rustc RUSTC_WRAPPER= \
        RUSTC_WORKSPACE_WRAPPER=clippy-driver cargo "${cargo_settings[@]}" "$@"
}

# The lock names no registry, and Cargo checks a checksum only beside its source. Another lock shows how to spell that.
complete_lock() {
    mkdir -p probe/src
    touch probe/src/lib.rs
    printf '[package]\nname = "probe"\nedition = "2024"\n[dependencies]\ncfg-if = "1"\n[workspace]\n' >probe/Cargo.toml
    run_cargo generate-lockfile --quiet --manifest-path probe/Cargo.toml
    local source
    source=$(grep -m1 '^source = ' probe/Cargo.lock)
    sed -i "/^checksum = /i $source" Cargo.lock
}

# Usage: build_binary NAME FOLDER
build_binary() {
    run_cargo rustc --quiet --locked --target "$triple" --target-dir "$target" --bin "$1" -- \
        -D warnings "${tensorflow_link[@]/#/-Clink-arg=}"
    cp "$target/$triple/debug/$1" "$2"
}
