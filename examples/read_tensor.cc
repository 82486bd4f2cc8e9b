// Reads a serialised TensorProto, as `sixways convert --format tensorproto` writes, and prints it.
//
// With TF naming the folder of the installed `tensorflow` package:
//   g++ -std=c++17 read_tensor.cc -isystem $TF/include $TF/libtensorflow_framework.so.2 -Wl,-rpath,$TF -o read_tensor
// Add the ABI flag that `tf.sysconfig.get_compile_flags()` gives.
#include <fstream>
#include <iostream>

#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/framework/tensor.pb.h"

int main(int count, char **arguments) {
    if (count != 2) {
        std::cerr << "Usage: read_tensor FILE.pb\n";
        return 2;
    }
    std::ifstream file(arguments[1], std::ios::binary);
    tensorflow::TensorProto proto;
    tensorflow::Tensor tensor;
    if (!file || !proto.ParseFromIstream(&file) || !tensor.FromProto(proto)) {
        std::cerr << arguments[1] << " is no TensorProto.\n";
        return 1;
    }
    // For a float tensor, tensor.flat<float>() gives the elements.
    std::cout << tensor.DebugString(8) << "\n";
}
