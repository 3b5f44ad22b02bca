"""The lattices against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from reference import lattices as reference
from support import lattices, reference_lattice

import neuralgas as ng


@given(lattices)
def test_geometry_matches_the_reference(lattice):
    positions, distances = reference_lattice(lattice)
    assert_allclose(lattice.positions, positions, atol=1e-12)
    assert_allclose(lattice.distances(), distances, atol=1e-12)
    assert_array_equal(lattice.edges, reference.edges(distances))
    assert lattice.diameter == pytest.approx(distances.max(), rel=0.05)


@pytest.mark.parametrize(
    ("lattice", "degree"),
    [
        (ng.HexagonalLattice(12, 7, toroidal=True), 6),
        (ng.RectangularLattice(11, 7, toroidal=True), 4),
    ],
)
def test_a_torus_has_no_border(lattice, degree):
    assert set(np.bincount(lattice.edges.ravel())) == {degree}


def test_inner_hexagonal_units_have_six_neighbors_at_distance_one():
    lattice = ng.HexagonalLattice(11, 7)
    assert (np.bincount(lattice.edges.ravel()).reshape(11, 7)[1:-1, 1:-1] == 6).all()
    starts, ends = lattice.positions[lattice.edges.T]
    assert_allclose(np.linalg.norm(starts - ends, axis=1), 1)


@pytest.mark.parametrize(("degree", "totals"), [(7, [8, 29, 85, 232, 617]), (8, [9, 41, 161, 609])])
def test_hyperbolic_rings_have_their_known_sizes(degree, totals):
    assert [ng.HyperbolicLattice(n + 1, degree).n_units for n in range(len(totals))] == totals
    edges = ng.HyperbolicLattice(len(totals), degree).edges
    assert len(edges) == 3 * totals[-1] - 3 - (totals[-1] - totals[-2])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ng.HexagonalLattice(11, 7, toroidal=True), "even number of rows, not 11"),
        (lambda: ng.HyperbolicLattice(40), "more than 1,000,000 units"),
        (lambda: ng.HyperbolicLattice(3, degree=6), "degree must be"),
        (lambda: ng.RectangularLattice(10**4, 10**4), "1,000,000 units"),
        (lambda: ng.RectangularLattice(0, 5), "rows must be"),
        (lambda: ng.RectangularLattice(5, 2.5), "cols must be"),
    ],
)
def test_an_impossible_lattice_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()
