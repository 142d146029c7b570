// The instruction sets that kernels are compiled for, and the best one that this machine can run.
#pragma once

// clang-cl does not define __GNUC__. Windows on Arm may define __x86_64__ for code that is not.
#if defined(__x86_64__) && !defined(__arm64ec__)
#define JAGGED_DETAIL_X86 1
#else
#define JAGGED_DETAIL_X86 0
#endif

// Every AArch64 processor has NEON, so it is part of the portable set and needs no asking.
#if defined(__aarch64__) && defined(__ARM_NEON)
#define JAGGED_DETAIL_NEON 1
#else
#define JAGGED_DETAIL_NEON 0
#endif

// `ask_processor` must ask for each of these, and for those that they imply.
#define JAGGED_DETAIL_AVX2_FEATURES "avx2,bmi,bmi2,fma,f16c,popcnt"
#define JAGGED_DETAIL_AVX512_FEATURES "avx2,bmi,bmi2,fma,f16c,popcnt,avx512f,avx512bw,avx512dq,avx512vl"

namespace jagged::detail {

enum class isa { portable, avx2, avx512 };

#if JAGGED_DETAIL_X86

struct cpuid_leaf {
  unsigned eax, ebx, ecx, edx;
};

/// Not from <cpuid.h>, whose macros clash with those of <intrin.h>. Clang may keep a frame's base in rbx.
inline cpuid_leaf read_cpuid(unsigned leaf) {
  cpuid_leaf found{};
  __asm__ volatile("xchg {%%rbx, %q1|%q1, rbx}\n\tcpuid\n\txchg {%%rbx, %q1|%q1, rbx}"
                   : "=a"(found.eax), "=S"(found.ebx), "=c"(found.ecx), "=d"(found.edx)
                   : "a"(leaf), "c"(0U));
  return found;
}

/// The registers that the operating system saves: XCR0. It traps unless cpuid reports OSXSAVE.
inline unsigned saved_registers() {
  unsigned low = 0;
  __asm__ volatile("xgetbv" : "=a"(low) : "c"(0U) : "edx");
  return low;
}

/// Whether all these bits of `word` are set.
template <int... Bit>
constexpr bool has_bits(unsigned word) {
  return ((word >> Bit) & ... & 1U) != 0;
}

inline isa ask_processor() {
  enum { sse3 = 0, ssse3 = 9, fma = 12, sse41 = 19, sse42 = 20, popcnt = 23, osxsave = 27, avx = 28, f16c = 29 };
  enum { bmi = 3, avx2 = 5, bmi2 = 8, avx512f = 16, avx512dq = 17, avx512bw = 30, avx512vl = 31 };
  enum { xmm = 1, ymm = 2, masks = 5, zmm = 6, more_zmm = 7 };

  const bool has_leaf_7 = read_cpuid(0).eax >= 7;
  const bool has_basics = has_bits<sse3, ssse3, fma, sse41, sse42, popcnt, osxsave, avx, f16c>(read_cpuid(1).ecx);
  if (!has_leaf_7 || !has_basics) return isa::portable;
  const unsigned features = read_cpuid(7).ebx;
  const unsigned saved = saved_registers();
  const bool runs_avx2 = has_bits<bmi, avx2, bmi2>(features) && has_bits<xmm, ymm>(saved);
  const bool runs_avx512 =
      has_bits<avx512f, avx512dq, avx512bw, avx512vl>(features) && has_bits<masks, zmm, more_zmm>(saved);
  if (!runs_avx2) return isa::portable;
  return runs_avx512 ? isa::avx512 : isa::avx2;
}

/// Asks once: every device tag needs the answer, and in a virtual machine cpuid takes microseconds.
inline isa best_isa() {
  static const isa best = ask_processor();
  return best;
}

#else

inline isa best_isa() { return isa::portable; }

#endif

}  // namespace jagged::detail
