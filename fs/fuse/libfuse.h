/*
 * The version of libfuse's interface that the adapter is written to.
 */
#pragma once

#define FUSE_USE_VERSION 35
#include <fuse_lowlevel.h>
