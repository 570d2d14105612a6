schema: 1
summary: Small programs that show that a stack's HIP compiles GPU code, and check their results
homepage: https://rocm.docs.amd.com/projects/HIP/
license: GPL-3.0-or-later
source: {path: hip-smoke}
versions:
  "1":
    needs: [hip]
    gpu: {option: GPU_TARGETS}
    steps:
      - hipcc -O2 --offload-arch="$(echo "$GPU_TARGETS" | tr ';' ,)" kernel.cpp -o hip-smoke
      - install -D -t "$DESTDIR$PREFIX/bin" hip-smoke
    outputs: [bin/hip-smoke]
  "1-nvidia":
    needs: [hip, hipblas]
    # No AMD runtime and no driver.
    build-conflicts: [libamdhip64-5, libcuda1, libhsa-runtime64-1, libnvidia-ml1]
    steps:
      - hipcc -O2 -arch=all-major kernel.cpp -o hip-smoke
      - hipcc -O2 gemm.cpp -L"$PREFIX/lib" -lhipblas -o hipblas-smoke
      # nvcc leaves the names of its temporary files, which hold a process id, among the symbols.
      - install -D --strip -t "$DESTDIR$PREFIX/bin" hip-smoke hipblas-smoke
    outputs: [bin/hip-smoke, bin/hipblas-smoke]
