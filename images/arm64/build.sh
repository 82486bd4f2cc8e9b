set -euo pipefail
cp -R emulated.py ../python/main.py ../python/worker "$WORKER"
"$EMULATOR/bin/qemu-execve-aarch64" --version | awk 'NR == 1 { printf "%s", $3 }' > "$WORKER/qemu-version"
"$EMULATOR/bin/python" -I -m compileall -q "$WORKER"
