// What both programs share: error checks, device copies and the verdict.
#pragma once

#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

// HIP and hipBLAS both report success as 0.
#define CHECK(call)                                               \
  do {                                                            \
    if (int status = (call)) {                                    \
      std::fprintf(stderr, "%s: status %d\n", #call, status);     \
      std::exit(2);                                               \
    }                                                             \
  } while (0)

inline float *to_device(const std::vector<float> &values) {
  float *copy = nullptr;
  size_t bytes = values.size() * sizeof(float);
  CHECK(hipMalloc(&copy, bytes));
  CHECK(hipMemcpy(copy, values.data(), bytes, hipMemcpyHostToDevice));
  return copy;
}

// Compares device memory with the CPU's values, and returns the exit status.
inline int verdict(const char *what, const float *result, const std::vector<float> &expected) {
  std::vector<float> found(expected.size());
  CHECK(hipMemcpy(found.data(), result, found.size() * sizeof(float), hipMemcpyDeviceToHost));
  size_t wrong = 0;
  for (size_t i = 0; i < found.size(); ++i)
    wrong += !(std::fabs(found[i] - expected[i]) <= 1e-5f * (1 + std::fabs(expected[i])));
  hipDeviceProp_t device;
  CHECK(hipGetDeviceProperties(&device, 0));
  std::printf("%s on %s: %zu of %zu values wrong\n", what, device.name, wrong, found.size());
  return wrong != 0;
}
