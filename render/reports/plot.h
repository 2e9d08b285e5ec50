/*
 * The pictures of the distribution of a field's numbers: a histogram, and a heat map against time.
 * The tooltip of a bar or a cell is the path of the records in it. plot.c has what the two share.
 */
#pragma once

#include "render/reports/report.h"

report_writer plot_put_histogram, plot_put_heat_map;
/* Draws the sum of the field, in bytes, over the spans that are open at each time. */
report_writer plot_put_in_use;
