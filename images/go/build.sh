set -eu
source ../libtensorflow/flags.sh

# cgo compiles, and Go's cache watches, only the C files in the package's own folder.
cp ../libtensorflow/*.[ch] .

# A file of arguments, because Go would split paths that have spaces.
for argument in "${tensorflow_link[@]}"; do
    argument=${argument//\\/\\\\}
    printf '"%s"\n' "${argument//\"/\\\"}"
done >link.arguments

# The module has no dependencies, so the build needs no network.
run_go() {
    isolated GOROOT="$TOOLCHAIN/go" GOENV=off GOWORK=off GOTOOLCHAIN=local GOPROXY=off \
        GOFLAGS="-buildvcs=false -trimpath" GOCACHE="$DOWNLOADS/go-build" GOPATH="$DOWNLOADS/go" \
        CGO_ENABLED=1 CC="$gcc" CGO_CPPFLAGS="-isystem \"$tensorflow_include\"" go "$@"
}

unformatted=$(isolated gofmt -l .)
if [[ $unformatted ]]; then
    echo "Run gofmt on: $unformatted" >&2
    exit 1
fi
run_go vet .
run_go build -ldflags="-linkmode=external -extldflags=@link.arguments" -o "$WORKER/worker" .
