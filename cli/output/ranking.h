/* A comparison, told to people. */
#ifndef CLI_RANKING_H
#define CLI_RANKING_H

#include "cli/job/comparison.h"
#include "cli/output/table.h"

void show_ranking(sheet to, const contest *ranking);

/* Why some combinations didn't run, and last the flags of the best. */
void show_ranking_notes(sheet to, const contest *ranking);

#endif
