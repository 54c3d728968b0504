// The figures by which a method is restarted or given up. The driver and the batch engine both follow them.
// They are macros, since kernels can't read a host's constants.
#pragma once

enum {
    MAX_STRIKES = 5, // end an attempt
    USEFUL_RUN = 10, // more iterations than this before a breakdown count as progress
};

// Progress is a true residual below this share of the best.
#define PROGRESS 0.9

// After the recurrence alone met the goal it aims lower: a little, or by half after a strike, down to a
// limit.
#define MARGIN_STEP 0.9
#define MARGIN_STEP_AFTER_STRIKE 0.5
#define LEAST_MARGIN 0.05

// In double, the recurrence may fall so far before its residual is replaced, which keeps its squares in
// range.
#define DROP_IN_DOUBLE 1e-30
