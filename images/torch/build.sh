set -eu
cp -R start.py rebuild ../python/worker "$WORKER"
"$ENVIRONMENT/bin/python" -I -m compileall -q "$WORKER"
