# Vendors' events as common quantities. A formula is events with their weights, and the first one
# whose events were all counted is used. Case does not matter, and a quantity's own name works too.
cycles:
  - {PAPI_TOT_CYC: 1}
  - {cpu-cycles: 1}
  - {CPU_CLK_UNHALTED_CORE: 1}
  - {CPU_CLOCKS_UNHALTED: 1}
  - {"CPU_CLK_THREAD_UNHALTED:THREAD_P": 1}
  - {"CPU_CLK_UNHALTED:THREAD_P": 1}
instructions:
  - {PAPI_TOT_INS: 1}
  - {INSTR_RETIRED_ANY: 1}
  - {RETIRED_INSTRUCTIONS: 1}
  - {"INST_RETIRED:ANY_P": 1}
flops:
  - {PAPI_FP_OPS: 1}
  - {PAPI_DP_OPS: 1}
  - {RETIRED_SSE_AVX_FLOPS_ALL: 1}
  - {Total DP ops: 1, Total SP ops: 1}
  - FP_ARITH_INST_RETIRED_SCALAR_DOUBLE: 1
    FP_ARITH_INST_RETIRED_128B_PACKED_DOUBLE: 2
    FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE: 4
    FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE: 8
scalar_flops:
  - {FP_ARITH_INST_RETIRED_SCALAR_DOUBLE: 1}
  - {"FP_COMP_OPS_EXE:SSE_SCALAR_DOUBLE": 1}
memory_bytes:
  - {CAS_COUNT_RD: 64, CAS_COUNT_WR: 64}
  - {DATA_FROM_LOCAL_DRAM_CHANNEL: 64, DATA_TO_LOCAL_DRAM_CHANNEL: 64}
  - {Memory traffic GBytes: 1.0e+9}
l1_misses:
  - {PAPI_L1_DCM: 1}
  - {L1-dcache-load-misses: 1}
  - {L1D_REPLACEMENT: 1}
  - {"L1D:REPLACEMENT": 1}
l2_misses:
  - {PAPI_L2_DCM: 1}
  - {L2_LINES_IN_ALL: 1}
  - {"CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C": 1}
l3_misses:
  - {PAPI_L3_TCM: 1}
  - {LLC-load-misses: 1}
  - {cache-misses: 1}
tlb_misses:
  - {PAPI_TLB_DM: 1}
  - {dTLB-load-misses: 1}
  - {"DTLB_LOAD_MISSES:MISS_CAUSES_A_WALK": 1}
branches:
  - {PAPI_BR_INS: 1}
  - {branch-instructions: 1}
  - {RETIRED_BRANCH_INSTR: 1}
branch_misses:
  - {PAPI_BR_MSP: 1}
  - {branch-misses: 1}
  - {RETIRED_MISP_BRANCH_INSTR: 1}
package_j:
  - {PWR_PKG_ENERGY: 1}
  - {RAPL_PKG_ENERGY: 1}
  - {power/energy-pkg/: 1}
dram_j:
  - {PWR_DRAM_ENERGY: 1}
  - {power/energy-ram/: 1}
cpu_s:
  - {task-clock: 1.0e-3}
page_faults:
  - {page-faults: 1}
context_switches:
  - {context-switches: 1}
