/*
 * Draws the `timeline.svg` of a selection of spans: a lane for each of the busiest threads or CPUs.
 * Its size is bounded, since the spans that are too thin or too many are drawn as their share of
 * each moment.
 */
#pragma once

#include "render/reports/report.h"

report_writer span_timeline_put;
