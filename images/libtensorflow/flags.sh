# Sourced by a build.sh that links the C API inside the TensorFlow wheel of $ENVIRONMENT.
# Sets $gcc, $tensorflow_include and the array $tensorflow_link, and defines `isolated` and `pass_on`.

gcc=x86_64-conda-linux-gnu-gcc

# Runs a command with the toolchain's programs and none of the user's compiler settings.
isolated() {
    env -i PATH="$TOOLCHAIN/bin" TMPDIR="${TMPDIR:-/tmp}" "$@"
}

# Usage: pass_on ARRAY PATTERN. Adds those of the user's variables that any download needs, or that PATTERN names.
pass_on() {
    local -n array=$1
    local name
    for name in $(compgen -e); do
        if [[ ${name^^} == @(*_PROXY|SSL_CERT_*|$2) ]]; then
            array+=("$name=${!name}")
        fi
    done
}

# Usage: locate WHAT CANDIDATE...
locate() {
    local candidate
    for candidate in "${@:2}"; do
        if [[ -f $candidate ]]; then
            printf '%s\n' "$candidate"
            return
        fi
    done
    echo "There is no $1 in $ENVIRONMENT. This worker needs a base runtime with a Linux wheel of TensorFlow." >&2
    return 1
}

# The pattern leaves out conda's python3.1 link. Some wheels keep their files in tensorflow_core.
shopt -s extglob
framework=$(locate libtensorflow_framework \
    "$ENVIRONMENT"/lib/python3.!(1)/site-packages/tensorflow{,_core}/libtensorflow_framework.so.[0-9])
wheel=${framework%/*}

if [[ -f $wheel/libtensorflow_cc.so.2 ]]; then
    libraries=("$wheel/libtensorflow_cc.so.2" "$framework")
else
    # Older wheels have the C API only in the Python extension, which expects Python's symbols to be loaded.
    extension=$(locate "library with the C API" "$wheel/python/_pywrap_tensorflow_internal.so")
    libpython=$(locate libpython "$ENVIRONMENT"/lib/libpython3.*.so.1.0)
    libraries=("$extension" "$framework" "$libpython")
fi

tensorflow_include=$wheel/include

# conda's own specs add an rpath into the toolchain, which would then supply libstdc++ wherever it is installed.
isolated "$gcc" -dumpspecs >plain.specs

tensorflow_link=(
    "-specs=$PWD/plain.specs"
    # The wheel's own dependencies, such as libstdc++, are found at run time.
    -Wl,--allow-shlib-undefined -Wl,--no-as-needed "${libraries[@]}"
    # Unlike RUNPATH, RPATH reaches those dependencies too, so they are the ones that the environment's Python loads.
    -Wl,--disable-new-dtags
)
for folder in "$wheel" "$wheel/python" "$ENVIRONMENT/lib"; do
    tensorflow_link+=(-Xlinker -rpath -Xlinker "$folder")
done
