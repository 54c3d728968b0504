// p = -S^-1 r_p, then u = F^-1 (r_u - G p). The block diagonal form has no minus and no G.
#include "precond/schur/apply_loops.h"
#include "precond/schur/schur.h"
#include "spmv/operator_loops.h"

void schur_block_solve(const SchurBlock *block, const int *skip) {
    Preconditioner *m = block->m;
    if (m->apply)
        m->apply(m, block->r, block->z, skip);
    else
        add_scaled(m->device, block->a->rows,
                   (ScaledSum){block->a->precision, m->inverse_diagonal ? 1 : m->uniform, block->r,
                               m->inverse_diagonal, NULL, block->z, skip, 0});
}

void schur_merge(const Schur *schur, void *z, const int *skip) {
    const SaddleSplit *split = &schur->split;
    schur_merge_vector(schur->base.device, split->leading + split->constraints,
                       (BlockVectors){schur->leading.a->precision, split->place, split->leading,
                                      schur->leading.z, schur->constraint.z, NULL, z, skip});
}

void schur_apply(Preconditioner *m, const void *r, void *z, const int *skip) {
    const Schur *schur = (const Schur *)m;
    const SaddleSplit *split = &schur->split;
    const SchurBlock *u = &schur->leading, *p = &schur->constraint;
    const Precision precision = u->a->precision;
    schur_split_vector(m->device, split->leading + split->constraints,
                       (BlockVectors){precision, split->place, split->leading, u->r, p->r, r, NULL, skip});
    if (p->m)
        schur_block_solve(p, skip);
    schur_sum_complement(m->device, split->constraints,
                         (ComplementSum){precision, schur->triangular, p->m != NULL, &schur->weights->alpha,
                                         &schur->weights->theta, schur->diagonal, p->r, p->z, skip});
    if (schur->triangular)
        operator_multiply(schur->gradient,
                          &(Product){.alpha = -1, .beta = 1, .x = p->z, .z = u->r, .y = u->r, .skip = skip});
    schur_block_solve(u, skip);
    schur_merge(schur, z, skip);
}

double schur_bytes_moved(const Schur *schur) {
    const double real = (double)precision_bytes(schur->leading.a->precision);
    const double constraints = schur->split.constraints, rows = schur->split.leading + constraints;
    return 2 * rows * (2 * real + sizeof(int32_t)) + constraints * (2 * real + sizeof(double)) +
           schur->leading.m->bytes_moved + (schur->constraint.m ? schur->constraint.m->bytes_moved : 0) +
           (schur->triangular ? operator_product_bytes(schur->gradient, 2) : 0);
}
