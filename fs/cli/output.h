/*
 * What the commands write: files of the tree to standard output, and the messages about them to
 * standard error. Only the main thread calls these functions.
 */
#pragma once

#include "fs/tree/node_print.h"

/* Control characters are escaped if standard output is a terminal. */
bool output_write(const void *data, size_t size, GError **error);
/*
 * Prints a file to standard output, with a progress line where that is safe. A file of
 * events of a live session is printed until the session ends. It fails after printing if the file
 * may lack events.
 */
bool output_print_file(const struct tree_node *node, GError **error);
/* Prints the hint of the node's selection to standard error, if it has one. */
void output_report_hint(const struct tree_node *node);
/* Says on standard error how much the tracer has lost, if that has risen since the last call. */
void output_report_losses(const struct session *session);
/* Says on standard error that the trace is damaged, if that is known. */
void output_report_damage(const struct session *session);
/* Tells the user what is wrong with a path of the tree, and returns STATUS_FAULT. */
enum exit_status output_path_error(const char *path, const GError *error);
