// What the collective calls need from agreement.c. Private to runtime/ranks.
#pragma once

#include "runtime/ranks/ranks.h"

BEGIN_C

// ranks_agree(), unless the ranks are steady.
bool ready_for_data(Ranks *ranks, Error *error);

// Waits for all that was started on CHANNEL_DATA.
bool wait_for_data(Ranks *ranks, Error *error);

END_C
