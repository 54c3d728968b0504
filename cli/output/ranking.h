/* A comparison, as text for people. */
#ifndef CLI_OUTPUT_RANKING_H
#define CLI_OUTPUT_RANKING_H

#include "cli/job/comparison.h"
#include "cli/output/table.h"

void show_ranking(printer to, const comparison *ranking);

/* Why some combinations didn't run, and last the flags of the best. */
void show_ranking_notes(printer to, const comparison *ranking);

#endif
