/*
 * Writes `top.txt` and `slowest.txt`: the records with the greatest values of a field, greatest
 * first, and the earlier first among equals. A line is that of `all.txt` with no delta. The line of
 * a span also names its window, which is the directory of `events/by-time/` that holds it.
 *
 * The source is read once, and only a record that is among the greatest so far is rendered. The
 * module has one lock for each call, which guards that call's least value and is never nested.
 */
#pragma once

#include "render/reports/report.h"

report_writer top_records_put;
