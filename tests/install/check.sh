#!/bin/sh
# Installs cgsolve in every way that a user can, outside the checkout, and solves a system with each.
# `make check-install` runs this. It solves on the GPU where there is one, and needs pkg-config, git, pip and
# NumPy. With setuptools 70.1 or later installed, it needs no network.
set -eu

checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH CGSOLVE_LIBRARY LD_RUN_PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
cd "$work"

step() { echo "== $*"; }
make_in_checkout() { "$MAKE" -s -C "$checkout" "$@"; }

device=cpu
if "$CGSOLVE_BUILD/cgsolve" gen:poisson2d:4 --json | grep -q '"device": *"gpu"'; then device=gpu; fi
offline=
if "$PYTHON" -c 'import setuptools.command.bdist_wheel' 2>/dev/null; then
    offline='--no-build-isolation --no-index'
fi

check_program() {
    "$1" gen:poisson3d:20 --device "$device" --json | grep '"converged": *true' >/dev/null
}

# Takes a folder, then what pip should install there.
check_package() {
    # shellcheck disable=SC2086
    "$PYTHON" -m pip install -q --no-deps --no-cache-dir $offline --target "$1" "$2"
    check_program "$1/bin/cgsolve"
    PYTHONPATH=$work/$1 "$PYTHON" "$checkout/tests/install/use_package.py" "$work/$1" "$device"
}

step "the installed program, on the $device"
make_in_checkout install PREFIX="$work/prefix"
check_program prefix/bin/cgsolve

export PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig"

if [ -n "$MPICC" ]; then
    step "the installed cgsolve-mpi and a C program, on two ranks"
    on_two_ranks=$(cd "$checkout" && "$PYTHON" -c 'from tests.ranks.launch import mpiexec; print(*mpiexec(2))')
    $on_two_ranks prefix/bin/cgsolve-mpi gen:poisson3d:20 --device "$device" --json | grep '"ranks": *2' >/dev/null
    # shellcheck disable=SC2046
    $MPICC "$checkout/tests/install/use_ranks.c" $(pkg-config --cflags --libs cgsolve-mpi) -o use_ranks
    $on_two_ranks ./use_ranks
fi

step "a C program with pkg-config, shared and static"
cp "$checkout/examples/heat.c" .
# shellcheck disable=SC2046
$CC heat.c $(pkg-config --cflags --libs cgsolve) -lm -o heat
./heat
rm prefix/lib/libcgsolve.so*
# shellcheck disable=SC2046
$CC heat.c $(pkg-config --static --cflags --libs cgsolve) -o heat
./heat

step "a wheel"
# shellcheck disable=SC2086
"$PYTHON" -m pip wheel -q --no-deps $offline -w wheels "$checkout"
check_package from-wheel wheels/cgsolve-*-py3-none-linux_*.whl

step "pip install git+file://, from what the source archive holds"
make_in_checkout dist DIST_FOLDER="$work"
mkdir source
tar -xzf cgsolve-*.tar.gz -C source --strip-components=1
git init -q source
git -C source add -A
git -C source -c user.name=check -c user.email=check@invalid commit -qm "The source archive"
unset CGSOLVE_BUILD
export MAKEFLAGS="${MAKEFLAGS-} ${REBUILD_WITH-}"
case "${REBUILD_WITH-}" in *CUDA=0*) device=cpu ;; esac
check_package from-git "git+file://$work/source"

echo "Every installation solves."
