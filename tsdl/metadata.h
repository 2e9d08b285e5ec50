/*
 * Turns the bytes of a metadata file into a schema. It tells the versions of CTF apart and calls
 * the right front end; no later code knows of versions. core/schema/metadata.h says who owns what.
 */
#pragma once

#include "core/schema/metadata.h"

metadata_reader metadata_parse;
