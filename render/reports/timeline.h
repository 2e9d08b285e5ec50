/*
 * Draws `timeline.svg`, which has a lane of bars for each stream and for each of the most frequent
 * classes. A bar counts the events in one bin of time.
 */
#pragma once

#include "render/reports/report.h"

report_writer timeline_put;
