// Jacobi CG and BiCGSTAB as they are written with cuSPARSE and cuBLAS.
#include <math.h>
#include <stdlib.h>

#include "bench/peers.h"
#include "runtime/libraries.cuh"
#include "runtime/memory.h"

enum { BLOCK = 256 };
enum PeerScalar {
    ONE,
    RHO,
    NEXT_RHO,
    PIVOT,
    ALPHA,
    MINUS_ALPHA,
    BETA,
    BETA_FACTOR,
    TS,
    TT,
    OMEGA,
    MINUS_OMEGA,
    RR,
    SCALARS
};
enum PeerVector { INVERSE_DIAGONAL, R, Z, P, Q, T, VECTORS };
enum PeerStep { SET_ONES, SET_ALPHA, SET_OMEGA, SET_BETA };

struct Peer {
    Device *device;
    Operator *a;
    const Cublas *blas;
    const Problem *problem;
    bool bicgstab, on_host, is_complex;
    double *v[VECTORS];
    double *s; // the scalars: host_scalars, or device_scalars
    alignas(Complex) double host_scalars[2 * SCALARS];
    double *device_scalars;
};

template <typename Scalar>
PORTABLE void take_step(PeerStep step, Scalar *s) {
    if (step == SET_ONES) {
        s[ONE] = s[BETA_FACTOR] = 1;
    } else if (step == SET_ALPHA) {
        s[ALPHA] = ratio_of(s[RHO], s[PIVOT]);
        s[MINUS_ALPHA] = -s[ALPHA];
    } else if (step == SET_OMEGA) {
        s[OMEGA] = ratio_of(s[TS], s[TT]);
        s[MINUS_OMEGA] = -s[OMEGA];
        s[BETA_FACTOR] = ratio_of(s[ALPHA], s[OMEGA]);
    } else {
        s[BETA] = ratio_of(product_of(s[BETA_FACTOR], s[NEXT_RHO]), s[RHO]);
        s[RHO] = s[NEXT_RHO];
    }
}

template <typename Scalar>
static __global__ void take_step_kernel(PeerStep step, Scalar *s) {
    take_step(step, s);
}

template <typename Scalar>
static __global__ void invert_entries(int count, Scalar *diagonal) {
    const int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        diagonal[i] = ratio_of<Scalar>(1, diagonal[i]);
}

template <typename Scalar>
static __global__ void multiply_entries(int count, const Scalar *__restrict__ a, const Scalar *__restrict__ b,
                                        Scalar *__restrict__ product) {
    const int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        product[i] = product_of(a[i], b[i]);
}

// Calls `action` with a zero of the problem's type.
template <typename Action>
static void with_scalar_type(const Peer *peer, Action action) {
    if (peer->is_complex)
        action(Complex());
    else
        action(double());
}

static int place_of(const Peer *peer, PeerScalar scalar) {
    return scalar * precision_parts(peer->a->precision);
}

static cuDoubleComplex *as_pairs(const double *parts) {
    return (cuDoubleComplex *)parts;
}

static void scalars(Peer *peer, PeerStep step) {
    with_scalar_type(peer, [&](auto zero) {
        using Scalar = decltype(zero);
        if (peer->on_host)
            take_step(step, (Scalar *)peer->s);
        else
            launch(peer->device, take_step_kernel<Scalar>, 1, 1, 0, step, (Scalar *)peer->s);
    });
}

static void jacobi(Peer *peer, const double *from, double *to) {
    const int n = peer->a->rows;
    with_scalar_type(peer, [&](auto zero) {
        using Scalar = decltype(zero);
        launch(peer->device, multiply_entries<Scalar>, divide_up(n, BLOCK), BLOCK, 0, n,
               (const Scalar *)peer->v[INVERSE_DIAGONAL], (const Scalar *)from, (Scalar *)to);
    });
}

static void product(Peer *peer, const double *x, double *y) {
    Product call = {};
    call.alpha = 1;
    call.x = x;
    call.y = y;
    operator_multiply(peer->a, &call);
}

static void dot(Peer *peer, const double *x, const double *y, PeerScalar result) {
    const Cublas *blas = peer->blas;
    const int n = peer->a->rows;
    double *sum = peer->s + place_of(peer, result);
    if (peer->is_complex)
        (void)CUBLAS_CALL(peer->device, blas->cublasZdotc_v2(blas->handle, n, as_pairs(x), 1, as_pairs(y), 1,
                                                             as_pairs(sum)));
    else
        (void)CUBLAS_CALL(peer->device, blas->cublasDdot_v2(blas->handle, n, x, 1, y, 1, sum));
}

static void axpy(Peer *peer, PeerScalar factor, const double *x, double *y) {
    const Cublas *blas = peer->blas;
    const int n = peer->a->rows;
    const double *by = peer->s + place_of(peer, factor);
    if (peer->is_complex)
        (void)CUBLAS_CALL(peer->device, blas->cublasZaxpy_v2(blas->handle, n, as_pairs(by), as_pairs(x), 1,
                                                             as_pairs(y), 1));
    else
        (void)CUBLAS_CALL(peer->device, blas->cublasDaxpy_v2(blas->handle, n, by, x, 1, y, 1));
}

// p = from + beta p
static void update_direction(Peer *peer, const double *from) {
    const Cublas *blas = peer->blas;
    const int n = peer->a->rows;
    const double *beta = peer->s + place_of(peer, BETA);
    scalars(peer, SET_BETA);
    if (peer->is_complex)
        (void)CUBLAS_CALL(peer->device,
                          blas->cublasZscal_v2(blas->handle, n, as_pairs(beta), as_pairs(peer->v[P]), 1));
    else
        (void)CUBLAS_CALL(peer->device, blas->cublasDscal_v2(blas->handle, n, beta, peer->v[P], 1));
    axpy(peer, ONE, from, peer->v[P]);
}

static void iterate_cg(Peer *peer) {
    double *x = peer->problem->x, *r = peer->v[R], *z = peer->v[Z], *p = peer->v[P], *q = peer->v[Q];
    product(peer, p, q);
    dot(peer, p, q, PIVOT);
    scalars(peer, SET_ALPHA);
    axpy(peer, ALPHA, p, x);
    axpy(peer, MINUS_ALPHA, q, r);
    dot(peer, r, r, RR);
    jacobi(peer, r, z);
    dot(peer, r, z, NEXT_RHO);
    update_direction(peer, z);
}

// Preconditioned from the right, with b as the shadow residual and s kept in r.
static void iterate_bicgstab(Peer *peer) {
    const double *shadow = peer->problem->b;
    double *x = peer->problem->x, *r = peer->v[R], *z = peer->v[Z], *p = peer->v[P], *q = peer->v[Q],
           *t = peer->v[T];
    jacobi(peer, p, z);
    product(peer, z, q);
    dot(peer, shadow, q, PIVOT);
    scalars(peer, SET_ALPHA);
    axpy(peer, ALPHA, z, x);
    axpy(peer, MINUS_ALPHA, q, r);
    jacobi(peer, r, z);
    product(peer, z, t);
    dot(peer, t, r, TS);
    dot(peer, t, t, TT);
    scalars(peer, SET_OMEGA);
    axpy(peer, OMEGA, z, x);
    axpy(peer, MINUS_OMEGA, t, r);
    dot(peer, r, r, RR);
    dot(peer, shadow, r, NEXT_RHO);
    axpy(peer, MINUS_OMEGA, q, p);
    update_direction(peer, r);
}

static void set_pointer_mode(Peer *peer, cublasPointerMode_t mode) {
    if (peer->blas)
        (void)cublas_succeeded(peer->device, peer->blas->cublasSetPointerMode_v2(peer->blas->handle, mode),
                               "cublasSetPointerMode");
}

Peer *peer_create(Operator *cusparse, const Problem *problem, bool bicgstab, PeerStyle style) {
    Device *device = cusparse->device;
    Peer *peer = (Peer *)host_zeroed(&device->error, 1, sizeof *peer);
    if (!peer)
        return nullptr;
    peer->device = device;
    peer->a = cusparse;
    peer->blas = device_cublas(device);
    peer->problem = problem;
    peer->bicgstab = bicgstab;
    peer->is_complex = problem->host.is_complex;
    peer->on_host = style == PEER_TEXTBOOK;
    for (double *&vector : peer->v)
        vector = (double *)device_zeroed(device, 1, vector_bytes(problem));
    peer->device_scalars = (double *)device_zeroed(device, SCALARS, sizeof(Complex));
    peer->s = peer->on_host ? peer->host_scalars : peer->device_scalars;
    operator_diagonal(cusparse, peer->v[INVERSE_DIAGONAL]);
    with_scalar_type(peer, [&](auto zero) {
        using Scalar = decltype(zero);
        launch(device, invert_entries<Scalar>, divide_up(cusparse->rows, BLOCK), BLOCK, 0, cusparse->rows,
               (Scalar *)peer->v[INVERSE_DIAGONAL]);
    });
    if (peer->on_host)
        set_pointer_mode(peer, CUBLAS_POINTER_MODE_HOST);
    if (device_ok(device))
        return peer;
    peer_destroy(peer);
    return nullptr;
}

void peer_destroy(Peer *peer) {
    if (!peer)
        return;
    set_pointer_mode(peer, CUBLAS_POINTER_MODE_DEVICE);
    for (double *vector : peer->v)
        device_free(peer->device, vector);
    device_free(peer->device, peer->device_scalars);
    free(peer);
}

void peer_restart(Peer *peer) {
    const size_t bytes = vector_bytes(peer->problem);
    double *r = peer->v[R], *p = peer->v[P];
    device_fill(peer->device, peer->problem->x, 0, bytes);
    device_copy(peer->device, r, peer->problem->b, bytes);
    if (peer->bicgstab)
        device_copy(peer->device, p, r, bytes);
    else
        jacobi(peer, r, p);
    scalars(peer, SET_ONES);
    dot(peer, r, p, RHO);
    dot(peer, r, r, RR);
}

void peer_iterate(Peer *peer, int iterations) {
    for (int i = 0; i < iterations; i++)
        (peer->bicgstab ? iterate_bicgstab : iterate_cg)(peer);
}

double peer_residual(Peer *peer) {
    const int place = place_of(peer, RR);
    if (!peer->on_host)
        device_download(peer->device, peer->host_scalars + place, peer->s + place, sizeof(double));
    return device_wait(peer->device) ? sqrt(peer->host_scalars[place]) : NAN;
}
