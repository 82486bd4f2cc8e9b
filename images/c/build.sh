set -eu
source ../libtensorflow/flags.sh

# The toolchain is gone at run time, so the worker carries its own jansson.
cp -L "$TOOLCHAIN"/lib/libjansson.so.4 "$WORKER"

isolated "$gcc" -std=gnu23 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror \
    -I ../libtensorflow -isystem "$tensorflow_include" -idirafter "$TOOLCHAIN/include" \
    ./*.c ../libtensorflow/*.c -o "$WORKER/worker" \
    "$WORKER/libjansson.so.4" -Wl,-rpath,'$ORIGIN' "${tensorflow_link[@]}"
