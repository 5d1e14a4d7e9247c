/*
 * A driver compares these limits with LONG and ULONG, so it gets Windows' values for them.
 * This follows each inclusion of limits.h, since gcc's includes itself halfway through.
 */
#ifdef PINION_DRIVER_SOURCE
#undef LONG_MIN
#undef LONG_MAX
#undef ULONG_MAX
#define LONG_MIN  INT_MIN
#define LONG_MAX  INT_MAX
#define ULONG_MAX UINT_MAX
#endif
