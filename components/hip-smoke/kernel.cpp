// One kernel, checked against the CPU. On AMD, sinf comes from the device libraries.
#include "check.h"

__global__ void add_sine(int count, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += 2 * sinf(x[i]);
}

int main() {
  const int count = 1 << 20, block = 256;
  std::vector<float> x(count), y(count), expected(count);
  for (int i = 0; i < count; ++i) {
    x[i] = i / 1024.0f;
    y[i] = i % 7;
    expected[i] = y[i] + 2 * std::sin(x[i]);
  }
  float *input = to_device(x), *result = to_device(y);
  add_sine<<<count / block, block>>>(count, input, result);
  CHECK(hipGetLastError());
  return verdict("kernel", result, expected);
}
