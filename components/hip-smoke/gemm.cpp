// One matrix product through hipBLAS, checked against the CPU. Small integers keep it exact.
#include <hipblas/hipblas.h>

#include "check.h"

int main() {
  const int n = 128;
  const float one = 1, zero = 0;
  std::vector<float> a(n * n), b(n * n), expected(n * n);
  for (int i = 0; i < n * n; ++i) {
    a[i] = i % 5 + 1;
    b[i] = i % 11 - 3;
  }
  float *result = to_device(expected);
  for (int column = 0; column < n; ++column)
    for (int k = 0; k < n; ++k)
      for (int row = 0; row < n; ++row)
        expected[column * n + row] += a[k * n + row] * b[column * n + k];
  hipblasHandle_t handle;
  CHECK(hipblasCreate(&handle));
  CHECK(hipblasSgemm(handle, HIPBLAS_OP_N, HIPBLAS_OP_N, n, n, n, &one, to_device(a), n,
                     to_device(b), n, &zero, result, n));
  return verdict("hipblasSgemm", result, expected);
}
