/* Inlined into its callers, so that their costs lie in two files. */
static inline __attribute__((always_inline)) unsigned glaze(unsigned value) {
    return (value * 3 + 1) ^ (value >> 2);
}
