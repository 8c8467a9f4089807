/* Holds Graft's version, which the build passes to this file of the core alone. */
#include "base/release.h"

const char graft_version[] = GRAFT_VERSION;
