#include "solver/driver/history.h"

#include <math.h>
#include <stdlib.h>

#include "runtime/memory.h"

// On failure the array stays as it was.
static void *grown(void *array, int64_t count, size_t size, Error *error) {
    void *larger = host_resize(error, array, count, size);
    return larger ? larger : array;
}

bool history_reserve(History *history, int64_t count, Error *error) {
    if (count <= history->capacity)
        return true;
    count = max64(count, 2 * history->capacity);
    history->residual = grown(history->residual, count, sizeof(double), error);
    history->true_residual = grown(history->true_residual, count, sizeof(double), error);
    history->seconds = grown(history->seconds, count, sizeof(double), error);
    history->alpha = grown(history->alpha, count, sizeof(float), error);
    history->beta = grown(history->beta, count, sizeof(float), error);
    history->attempt = grown(history->attempt, count, 1, error);
    history->restarted = grown(history->restarted, count, 1, error);
    if (error->status != STATUS_OK)
        return false;
    history->capacity = count;
    return true;
}

void history_free(History *history) {
    free(history->residual);
    free(history->true_residual);
    free(history->seconds);
    free(history->alpha);
    free(history->beta);
    free(history->attempt);
    free(history->restarted);
}

void history_append(History *history, double residual, float alpha, float beta, double seconds, int attempt) {
    const int64_t i = history->count++;
    history->residual[i] = residual;
    history->true_residual[i] = NAN;
    history->seconds[i] = seconds;
    history->alpha[i] = alpha;
    history->beta[i] = beta;
    history->attempt[i] = (uint8_t)attempt;
    history->restarted[i] = 0;
}
