// Asks a CPU for a cache line early, and does nothing elsewhere. The address need not exist. PoCL ignores OpenCL's own
// prefetch.
#if CPU_STYLE && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(address, writes) __builtin_prefetch((const void*)(size_t)(address), writes, 2)
#else
#define PREFETCH(address, writes)
#endif
