// How a solver takes its matrix: the facts that it finds, and the operators that it holds.
#include "solver/driver/solver.h"
#include "solver/driver/value_sample.h"
#include "spmv/matrix_free.h"

OperatorOptions solver_tiling(const Solver *solver, Precision precision) {
    const double largest = solver->facts.largest_magnitude;
    const bool scaled = precision == PRECISION_SINGLE && largest > 0;
    OperatorOptions options = tiling_for_solves(&solver->facts, &solver->options);
    options.precision = precision;
    options.halo = solver->halo;
    options.scale_exponent = scaled ? (int)min64(1000, -ilogb(largest)) : 0;
    return options;
}

static Operator *adopt(const Solver *solver, Csr *a, Precision precision) {
    const OperatorOptions options = solver_tiling(solver, precision);
    return operator_adopt(solver->device, a, &options);
}

static void derive_working_facts(Solver *solver) {
    solver->working_facts = facts_for_methods(&solver->facts, solver->needs_settling);
    if (solver->callers_m_is_unsymmetric && solver->options.method == CGSOLVE_METHOD_AUTO)
        solver->working_facts.nearly_symmetric = false;
}

static void forget_inspection(Solver *solver) {
    device_free_each(solver->device, solver->rows.traits, solver->rows.largest, solver->complex_diagonal);
    value_sample_destroy(solver->device, solver->sample);
    solver->rows = (RowFacts){0};
    solver->sample = NULL;
    solver->complex_diagonal = NULL;
}

// Messages name the first such entry in the caller's order, which only the matrix in that order can tell.
static void name_callers_rows(Solver *solver, const Csr *a) {
    CsrFacts *facts = &solver->facts, callers;
    const cgsolve_method method = solver->options.method;
    const bool refused =
        !facts->nearly_symmetric && method != CGSOLVE_METHOD_AUTO && method_of(method)->needs_symmetry;
    Csr restored = {0};
    if (solver->renumbering.old_row && (refused || facts->zero_diagonals) &&
        matrix_in_old_order(solver->device, &solver->renumbering, a, &restored) &&
        csr_inspect(solver->device, &restored, &callers))
        *facts = callers;
    csr_device_free(solver->device, &restored);
}

void solver_inspect(Solver *solver, const Csr *a) {
    const CsrFacts *facts = &solver->facts;
    const cgsolve_method method = solver->options.method;
    forget_inspection(solver);
    if (!device_ok(solver->device) ||
        !csr_inspect_rows(solver->device, a, solver->halo, &solver->facts, &solver->rows))
        return;
    name_callers_rows(solver, a);
    solver->facts_stale = false;
    solver->needs_settling = isolated_rows_spoil_symmetry(facts) &&
                             (method == CGSOLVE_METHOD_AUTO || method_of(method)->needs_symmetry);
    derive_working_facts(solver);
    refuse_unsuitable_method(solver);
    if (facts->boundary_rows || rows_differ_widely(facts))
        return;
    device_free_each(solver->device, solver->rows.largest, facts->empty_rows ? NULL : solver->rows.traits);
    solver->rows = (RowFacts){.traits = facts->empty_rows ? solver->rows.traits : NULL};
}

void solver_take_matrix(Solver *solver, Csr *a) {
    if (solver->halo)
        solver->redistribution = redistribute_for_solves(solver->device, a, &solver->halo, &solver->options);
    solver->ilu_budget = factorisation_budget(a->rows, a->nnz);
    solver_inspect(solver, a);
    if (!solver->halo)
        solver->renumbering = renumber_for_solves(solver->device, a, &solver->facts, &solver->options);
    renumber_row_facts(solver->device, &solver->renumbering, &solver->rows);
    solver->a = adopt(solver, a, PRECISION_DOUBLE);
    if (device_ok(solver->device))
        share_operator_facts(solver);
}

// Asking for a method that needs symmetry vouches for it.
void solver_take_operator(Solver *solver, bool symmetric) {
    const cgsolve_method method = solver->options.method;
    symmetric |= method != CGSOLVE_METHOD_AUTO && method_of(method)->needs_symmetry;
    solver->a = matrix_free_create(solver->device, &solver->callers_a);
    const bool is_complex = solver->callers_a.precision == PRECISION_COMPLEX;
    solver->facts = (CsrFacts){.rows = solver->callers_a.rows,
                               .is_complex = is_complex,
                               .has_imaginary_parts = is_complex,
                               .symmetric = symmetric,
                               .nearly_symmetric = symmetric,
                               .unconjugated = is_complex && method == CGSOLVE_METHOD_COCG};
    derive_working_facts(solver);
}

// The facts that the sample of new values can miss. The others stay, since a solve may be using them.
bool solver_refresh_facts(Solver *solver) {
    Csr copy = {0};
    CsrFacts fresh, *facts = &solver->facts;
    if (solver->facts_stale && operator_export_csr(solver->a, &copy) &&
        csr_inspect_rows(solver->device, &copy, solver->halo, &fresh, NULL)) {
        facts->symmetric = fresh.symmetric;
        facts->nearly_symmetric = fresh.nearly_symmetric;
        facts->isolated_rows_are_read = fresh.isolated_rows_are_read;
        facts->dominant_rows = fresh.dominant_rows;
        facts->balanced_rows = fresh.balanced_rows;
        facts->zero_sum_rows = fresh.zero_sum_rows;
        derive_working_facts(solver);
        solver->facts_stale = false;
    }
    csr_device_free(solver->device, &copy);
    return device_ok(solver->device);
}

void solver_prepare_single_precision(Solver *solver) {
    Csr copy;
    if (!solver->a_single && operator_export_csr(solver->a, &copy))
        solver->a_single = adopt(solver, &copy, PRECISION_SINGLE);
}

void solver_release_setup(Solver *solver) {
    redistribution_free(&solver->redistribution);
    renumbering_free(solver->device, &solver->renumbering);
    device_free(solver->device, solver->reordered_x);
    solver_drop_plans(solver);
    batch_engine_destroy(solver->side_by_side);
    forget_inspection(solver);
    operator_destroy(solver->a_single);
    operator_destroy(solver->a);
}
