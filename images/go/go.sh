# Sourced after flags.sh. Defines `run_go` and `run_gofmt`.

# conda-forge has no build of this Go yet. The locked one fetches it as a module, and checks it against Go's checksums.
go_version=go1.27.3

go_variables=()
pass_on go_variables 'GOPROXY|GOSUMDB'

run_go() {
    isolated "${go_variables[@]}" GOROOT="$TOOLCHAIN/go" GOENV=off GOWORK=off GOTOOLCHAIN=$go_version \
        GOFLAGS="-buildvcs=false -trimpath" GOCACHE="$DOWNLOADS/go-build" GOPATH="$DOWNLOADS/go" \
        CGO_ENABLED=1 CC="$gcc" CGO_CPPFLAGS="-isystem \"$tensorflow_include\"" go "$@"
}

# Go leaves the toolchain's folders read-only, whatever its flags, and then the cache could not be removed.
go_root=$(run_go env GOROOT)
chmod -R u+w "$go_root"

run_gofmt() {
    isolated "$go_root/bin/gofmt" "$@"
}
