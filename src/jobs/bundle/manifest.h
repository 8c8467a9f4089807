/* Converts between a bundle and its manifest, bundle.json. */
#pragma once

#include "jobs/bundle/bundle.h"

#define BUNDLE_REMEDY "get a sound copy of the bundle, or make it again with `graft optimize`"

/* Fills the bundle's version, options and files. The bundle needs bundle_close even after a failure. */
struct error *manifest_parse(struct span bytes, struct bundle *bundle);

/* Writes the manifest into the bundle's folder. */
struct error *manifest_write(const struct bundle *bundle);
