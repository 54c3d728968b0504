// The part of cg.h that keeps CG's direction in single precision, after its residual was replaced.
//
// The new residual has regained a little of the lowest eigenvectors, which CG would have to find all over
// again. They make up most of the path, the sum of the corrections since the start, so one exact step along
// it removes them. The direction stays, and r.p, no longer r.z, gives the best step along that.
#pragma once

static const VectorId CG_PATH = OWN_VECTOR(1);

STEP(cg_zero_path) {
    zero(row, CG_PATH);
}

SCHEDULE(cg_clear_path) {
    SWEEP(ALWAYS, FORWARD, no_scalars, cg_zero_path, NO_SUM);
}

// path += d,  d = 0
STEP(cg_extend_path) {
    add(row, CG_PATH, CORRECTION);
    zero(row, CORRECTION);
}

// alpha = r.path / path.q, where q = A path
STEP(cg_path_dots) {
    dot(row, CG_RZ, R, CG_PATH);
}

// A step that gains about as much as an iteration is no repair of rounding, and would spoil the direction.
SCALARS(cg_path_alpha) {
    const double alpha = total_real(s, CG_RZ) / total_real(s, PRODUCT_DOT),
                 gain = alpha * total_real(s, CG_RZ);
    set(s, CG_ALPHA, fabs(gain) < 0.1 * fabs(get_real(s, CG_ALPHA) * get_real(s, CG_RHO)) ? alpha : 0);
}

// d += alpha path,  r -= alpha q,  rho = r.p
STEP(cg_step_along_path) {
    axpy(row, CORRECTION, CG_ALPHA, CG_PATH);
    axmy(row, R, CG_ALPHA, Q);
    dot(row, CG_RZ, R, CG_P);
}

// A direction that no longer leads downhill says nothing about the matrix.
SCALARS(cg_keep_direction) {
    if (cg_sign_changed(s, get(s, CG_RHO), total(s, CG_RZ)))
        halt_at_once(s, HALT_BREAKDOWN);
    set(s, CG_RHO, total(s, CG_RZ));
}

SCHEDULE(cg_resume) {
    SWEEP(ALWAYS, FORWARD, no_scalars, cg_extend_path, NO_SUM);
    SUMMED_PRODUCT(Q, CG_PATH, CG_PATH, DOT_ONLY);
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, cg_path_dots, SUM(cg_path_alpha));
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, cg_step_along_path, SUM(cg_keep_direction));
}
