#include "matrices/io/formats/petsc.h"

static bool is_empty(const Content *content) {
    return !content_size(content).rows;
}

// PETSc holds several right-hand sides as a dense matrix, and by default writes that as a full sparse one.
static bool is_block_of_vectors(SharedObject size) {
    return size.columns < size.rows && (size.dense || size.nnz / size.rows == size.columns);
}

ObjectSlot petsc_slot_of(const PetscObjects *objects, SharedObject size, bool is_vector) {
    is_vector |= !is_empty(&objects->matrix) && is_block_of_vectors(size);
    if (!is_empty(is_vector ? &objects->vector : &objects->matrix))
        return SLOT_UNUSED;
    return is_vector ? SLOT_RHS : SLOT_MAIN;
}

void petsc_take_object(PetscObjects *objects, Content *object, bool is_vector) {
    ObjectSlot slot =
        object->shared.rows ? object->shared.slot : petsc_slot_of(objects, content_size(object), is_vector);
    if (slot != SLOT_UNUSED) {
        *(slot == SLOT_RHS ? &objects->vector : &objects->matrix) = *object;
        *object = (Content){0};
    } else {
        objects->unused++;
        content_free(object);
    }
}

static bool join_objects(const Reader *reader, PetscObjects *objects, Content *content) {
    bool only_vector = is_empty(&objects->matrix) || (reader->vector_rows && !is_empty(&objects->vector));
    Content *wanted = only_vector ? &objects->vector : &objects->matrix;
    if (is_empty(wanted))
        return refuse(
            reader, 0,
            "this PETSc file holds the values of no matrix or vector; write them with a binary viewer, "
            "as -ksp_view_mat binary:A.petsc does");
    *content = *wanted;
    *wanted = (Content){0};
    if (objects->unused)
        warn_about(reader, 0,
                   "only the first matrix and the first vector count; %" PRId64 " more %s left aside",
                   objects->unused, objects->unused == 1 ? "was" : "were");
    return is_empty(&objects->vector) ||
           (content_make_sparse(reader, content) && content_attach_rhs(reader, content, &objects->vector));
}

bool petsc_finish(const Reader *reader, PetscObjects *objects, bool intact, Content *content) {
    bool ok = intact && join_objects(reader, objects, content);
    content_free(&objects->matrix);
    content_free(&objects->vector);
    return ok;
}
