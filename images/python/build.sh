set -eu
cp -R main.py worker "$WORKER"
"$ENVIRONMENT/bin/python" -I -m compileall -q "$WORKER"
