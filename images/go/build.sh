set -eu
source ../libtensorflow/flags.sh
source go.sh

# cgo compiles, and Go's cache watches, only the C files in the package's own folder.
cp ../libtensorflow/*.[ch] .

# A file of arguments, because Go would split paths that have spaces.
for argument in "${tensorflow_link[@]}"; do
    argument=${argument//\\/\\\\}
    printf '"%s"\n' "${argument//\"/\\\"}"
done >link.arguments

unformatted=$(run_gofmt -l .)
if [[ $unformatted ]]; then
    echo "Run gofmt on: $unformatted" >&2
    exit 1
fi
run_go vet .
run_go build -ldflags="-linkmode=external -extldflags=@link.arguments" -o "$WORKER/worker" .
