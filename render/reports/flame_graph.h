/*
 * Draws the call tree of spans as a flame graph. A frame is as wide as the time spent in it and in
 * the frames above it, and its tooltip has the figures.
 */
#pragma once

#include "render/reports/report.h"

report_writer flame_graph_put;
