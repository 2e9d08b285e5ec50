/*
 * Includes libfuse, with the version of its interface that ctffs is written for.
 */
#pragma once

#ifdef HAVE_FUSE_312
#define FUSE_USE_VERSION 312
#else
#define FUSE_USE_VERSION 35
#endif
#include <fuse_lowlevel.h>
