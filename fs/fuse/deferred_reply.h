/*
 * Requests that wait for a file to be sized. They are parked here, and answered by the thread that
 * finishes the work: a few that waited in their handlers would use up libfuse's threads and freeze
 * the whole mount.
 */
#pragma once

#include "fs/tree/file_cache.h"
#include "fs/fuse/libfuse.h"

/* Answers a request, within SESSION_SCOPE. The content is sized. */
typedef void errand_answer(fuse_req_t request, struct content *content);

struct errands *errands_new(struct session *session);
/* Set the catalog closing first. Whoever still waits gets an error. */
void errands_free(struct errands *errands);

/* Answers now if the content is sized, and else once it is. Takes the reference. */
void errands_answer(struct errands *errands, struct content *content, fuse_req_t request,
		    errand_answer *answer);
