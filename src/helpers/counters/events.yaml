# Vendors' events as common quantities. A formula is events with their weights, and the first one
# whose events were all counted is used. A quantity's own name works as an event too.
#
# - Case does not matter, and the marks . : - and _ are alike, so one entry serves LIKWID, perf
#   and CrayPat.
# - "NAME?" may be absent from the file, and "NAME_*" is the sum of NAME_0, NAME_1 and so on.
# - A quantity that starts with _ is only a step towards a later one.
# - A `caveat` is given as a warning whenever its formula is the one used.
#
# LIKWID's names and weights are those of the groups FLOPS_DP, FLOPS_SP, MEM, MEMREAD, MEMWRITE and
# BRANCH in https://github.com/RRZE-HPC/likwid/tree/master/groups.
cycles:
  - {PAPI_TOT_CYC: 1}
  - {cpu-cycles: 1} # Arm's CPU_CYCLES too
  - {CPU_CLK_UNHALTED_CORE: 1}
  - {CPU_CLOCKS_UNHALTED: 1}
  - {"CPU_CLK_THREAD_UNHALTED:THREAD_P": 1}
  - {"CPU_CLK_UNHALTED:THREAD_P": 1}
  - {cpu_clk_unhalted.thread: 1}
  - {ls_not_halted_cyc: 1}
instructions:
  - {PAPI_TOT_INS: 1}
  - {INSTR_RETIRED_ANY: 1}
  - {RETIRED_INSTRUCTIONS: 1}
  - {"INST_RETIRED:ANY_P": 1}
  - {inst_retired.any: 1}
  - {ex_ret_instr: 1}
  - {INST_RETIRED: 1} # Arm

_double_flops:
  - {PAPI_DP_OPS: 1}
  - {Total DP ops: 1}
  - FP_ARITH_INST_RETIRED_SCALAR_DOUBLE: 1
    FP_ARITH_INST_RETIRED_128B_PACKED_DOUBLE: 2
    FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE: 4
    "FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE?": 8
  - FP_COMP_OPS_EXE_SSE_FP_SCALAR_DOUBLE: 1 # Sandy Bridge and Ivy Bridge
    FP_COMP_OPS_EXE_SSE_FP_PACKED_DOUBLE: 2
    SIMD_FP_256_PACKED_DOUBLE: 4
  - {RETIRED_SSE_AVX_FLOPS_DOUBLE_ALL: 1} # Zen 1
  - {RETIRED_SSE_AVX_FLOPS_ALL_DP_SCALAR: 1, RETIRED_SSE_AVX_FLOPS_ALL_DP_PACKED: 1} # Zen 5
  - {FP_DP_FIXED_OPS_SPEC: 1, FP_DP_SCALE_OPS_SPEC: 4} # A64FX counts 128 bits of its 512
_single_flops:
  - {PAPI_SP_OPS: 1}
  - {Total SP ops: 1}
  - FP_ARITH_INST_RETIRED_SCALAR_SINGLE: 1
    FP_ARITH_INST_RETIRED_128B_PACKED_SINGLE: 4
    FP_ARITH_INST_RETIRED_256B_PACKED_SINGLE: 8
    "FP_ARITH_INST_RETIRED_512B_PACKED_SINGLE?": 16
  - FP_COMP_OPS_EXE_SSE_FP_SCALAR_SINGLE: 1
    FP_COMP_OPS_EXE_SSE_FP_PACKED_SINGLE: 4
    SIMD_FP_256_PACKED_SINGLE: 8
  - {RETIRED_SSE_AVX_FLOPS_SINGLE_ALL: 1}
  - {RETIRED_SSE_AVX_FLOPS_ALL_SP_SCALAR: 1, RETIRED_SSE_AVX_FLOPS_ALL_SP_PACKED: 1}
  - {FP_SP_FIXED_OPS_SPEC: 1, FP_SP_SCALE_OPS_SPEC: 4}
flops:
  - {PAPI_FP_OPS: 1}
  - {RETIRED_SSE_AVX_FLOPS_ALL: 1}
  - {"RETIRED_SSE_AVX_FLOPS:ANY": 1}
  - {fp_ret_sse_avx_ops.all: 1}
  - {"_double_flops?": 1, "_single_flops?": 1}
  - FP_FIXED_OPS_SPEC: 1
    FP_SCALE_OPS_SPEC: 1
    caveat: >-
      Arm's FP_SCALE_OPS_SPEC counts as if vectors had 128 bits, as Grace's do. With wider ones,
      flops is too low.
scalar_flops:
  - {"FP_ARITH_INST_RETIRED_SCALAR_DOUBLE?": 1, "FP_ARITH_INST_RETIRED_SCALAR_SINGLE?": 1}
  - {"FP_COMP_OPS_EXE_SSE_FP_SCALAR_DOUBLE?": 1, "FP_COMP_OPS_EXE_SSE_FP_SCALAR_SINGLE?": 1}
  - {"RETIRED_SSE_AVX_FLOPS_ALL_DP_SCALAR?": 1, "RETIRED_SSE_AVX_FLOPS_ALL_SP_SCALAR?": 1}

# On Zen 4 and 5, LIKWID's groups MEMREAD and MEMWRITE each count one direction.
memory_read_bytes:
  - {"DRAM_READS_LOCAL_CHANNEL_*": 64}
  - {CAS_CMD_RD: 64}
  - {umc_cas_cmd.rd: 64}
memory_write_bytes:
  - {"DRAM_WRITES_LOCAL_CHANNEL_*": 64}
  - {CAS_CMD_WR: 64}
  - {umc_cas_cmd.wr: 64}
memory_bytes:
  - {CAS_COUNT_RD: 64, CAS_COUNT_WR: 64}
  - {unc_m_cas_count.rd: 64, unc_m_cas_count.wr: 64}
  - {unc_m_cas_count.all: 64}
  - {uncore_imc/cas_count_read/: 1048576, uncore_imc/cas_count_write/: 1048576} # perf gives MiB
  - CAS_COUNT_SCH0_RD: 64 # Granite Rapids
    CAS_COUNT_SCH0_WR: 64
    CAS_COUNT_SCH1_RD: 64
    CAS_COUNT_SCH1_WR: 64
  - unc_m_cas_count_sch0.rd: 64
    unc_m_cas_count_sch0.wr: 64
    unc_m_cas_count_sch1.rd: 64
    unc_m_cas_count_sch1.wr: 64
  - {memory_read_bytes: 1, memory_write_bytes: 1}
  - {DATA_FROM_LOCAL_DRAM_CHANNEL: 64, DATA_TO_LOCAL_DRAM_CHANNEL: 64}
  - {MEMORY_READS: 64, MEMORY_WRITES: 64} # ThunderX2
  - {CMEM_RD_DATA: 32, CMEM_WR_TOTAL_BYTES: 1} # Grace
  - {Memory traffic GBytes: 1.0e+9}
  - {Memory data volume GBytes: 1.0e+9} # LIKWID's own sum, which allows for Zen 2's NUMA setting
  - "DRAM_CHANNEL_*": 64
    caveat: >-
      memory_bytes is the traffic of the DRAM_CHANNEL events in the file, which may be only some of
      the machine's channels. LIKWID's group MEM gives the whole, where it has one.

l1_misses:
  - {PAPI_L1_DCM: 1}
  - {L1-dcache-load-misses: 1}
  - {L1D_REPLACEMENT: 1}
  - {DATA_CACHE_REFILLS_ALL: 1}
  - {L1D_CACHE_REFILL: 1}
l2_misses:
  - {PAPI_L2_DCM: 1}
  - {L2_LINES_IN_ALL: 1}
  - {"CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C": 1}
  - {L2D_CACHE_REFILL: 1}
l3_misses:
  - {PAPI_L3_TCM: 1}
  - {LLC-load-misses: 1}
  - {longest_lat_cache.miss: 1}
  - {L3D_CACHE_REFILL: 1}
# perf's `cache-misses`. Its level depends on the CPU, which perf does not name: it is the last one
# on Intel, and L2 on AMD Zen. So it is a quantity of its own.
cache_misses: []
tlb_misses:
  - {PAPI_TLB_DM: 1}
  - {dTLB-load-misses: 1}
  - {"DTLB_LOAD_MISSES:MISS_CAUSES_A_WALK": 1}
  - {DTLB_WALK: 1}
branches:
  - {PAPI_BR_INS: 1}
  - {branch-instructions: 1}
  - {RETIRED_BRANCH_INSTR: 1}
  - {ex_ret_brn: 1}
  - {BR_INST_RETIRED_ALL_BRANCHES: 1}
  - {BR_RETIRED: 1}
  - {BR_PRED: 1} # older Arm cores, which count speculated branches too
branch_misses:
  - {PAPI_BR_MSP: 1}
  - {RETIRED_MISP_BRANCH_INSTR: 1}
  - {ex_ret_brn_misp: 1}
  - {BR_MISP_RETIRED_ALL_BRANCHES: 1}
  - {BR_MIS_PRED_RETIRED: 1}
  - {BR_MIS_PRED: 1}

package_j:
  - {PWR_PKG_ENERGY: 1}
  - {RAPL_PKG_ENERGY: 1}
  - {power/energy-pkg/: 1}
dram_j:
  - {PWR_DRAM_ENERGY: 1}
  - {power/energy-ram/: 1}
cpu_s:
  - {task-clock: 1.0e-3}
  - {"perf::TASK-CLOCK": 1.0e-9} # PAPI's
page_faults:
  - {faults: 1}
context_switches:
  - {cs: 1}
