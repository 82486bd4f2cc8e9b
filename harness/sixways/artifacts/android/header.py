"""`ops_to_register.h`, which TensorFlow includes when it is built with -DSELECTIVE_REGISTRATION."""

from sixways.artifacts.android.needs import android_needs
from sixways.artifacts.model import Model
from sixways.errors import BadInput

_HEADER = """\
// Written by sixways, with the kernel classes of TensorFlow {version}.
#ifndef OPS_TO_REGISTER
#define OPS_TO_REGISTER

constexpr const char* kNecessaryOpKernelClasses[] = {{
{kernels}}};

constexpr const char* kNecessaryOps[] = {{
{ops}}};

// Compilers differ in where they put spaces when they turn a class into a string.
constexpr bool SameButForSpaces(const char* a, const char* b) {{
  return *a == ' '   ? SameButForSpaces(a + 1, b)
         : *b == ' ' ? SameButForSpaces(a, b + 1)
                     : *a == *b && (*a == 0 || SameButForSpaces(a + 1, b + 1));
}}

// By halves, to stay within the compiler's limit on recursion.
template <int N>
constexpr bool IsNecessary(const char* name, const char* const (&names)[N], int from = 0, int to = N) {{
  return to - from == 1 ? SameButForSpaces(name, names[from])
                        : IsNecessary(name, names, from, (from + to) / 2) ||
                              IsNecessary(name, names, (from + to) / 2, to);
}}

#define SHOULD_REGISTER_OP(op) IsNecessary(op, kNecessaryOps)
#define SHOULD_REGISTER_OP_KERNEL(clz) IsNecessary(clz, kNecessaryOpKernelClasses)
#define SHOULD_REGISTER_OP_GRADIENT {gradient}
#endif"""


def ops_to_register(model: Model) -> tuple[str, list[str]]:
    """The header, and the ops that it leaves out for want of a kernel."""
    needs, about = android_needs(model), model.description
    if not needs or not needs.kernels:
        if about.format == "tflite":
            raise BadInput(f"{about.path} has no Flex ops, so its build needs no ops_to_register.h.")
        raise BadInput(
            f"{about.path} holds no TensorFlow graph. Give a SavedModel, MetaGraph, GraphDef or TFLite file."
        )
    ops = sorted({each.op for each in needs.kernels})
    header = _HEADER.format(
        version=needs.kernels_of,
        kernels="".join(f'"{each.kernel}",\n' for each in needs.kernels if each.kernel),
        ops="".join(f'"{op}",\n' for op in ops),
        gradient="true" if "SymbolicGradient" in ops else "false",
    )
    return header, needs.without_kernel
