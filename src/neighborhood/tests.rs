use std::sync::Arc;

use ndarray::Array2;

use super::*;
use crate::parallel::Runner;
use crate::simd::Level;

#[test]
fn the_largest_hyperbolic_lattices_are_still_triangulations() {
    for (rings, degree) in [(12, 7), (9, 8), (3, 64)] {
        let lattice = Lattice::Hyperbolic(Hyperbolic::new(rings, degree).unwrap());
        let mut degrees = vec![0; lattice.count()];
        lattice.edges(false).as_flattened().iter().for_each(|&unit| degrees[unit] += 1);
        let inner = degrees.iter().take_while(|&&found| found == degree).count();
        assert!(degrees[inner..].iter().all(|found| (3..=4).contains(found)));
        assert_eq!(
            degrees.iter().sum::<usize>() / 2,
            3 * degrees.len() - 3 - (degrees.len() - inner)
        );
    }
}

#[test]
fn every_form_of_smoothing_multiplies_by_the_kernel() {
    let (level, runner) = (Level::new(), Runner::new(Some(2)));
    // Separated, whole, and in blocks.
    for (rows, cols, kernel) in
        [(6, 5, Kernel::Gaussian), (6, 5, Kernel::Bubble), (2, 2100, Kernel::Gaussian)]
    {
        for (is_hexagonal, is_toroidal) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let lattice =
                Arc::new(Lattice::Grid(Grid::new(rows, cols, is_hexagonal, is_toroidal).unwrap()));
            let map = Map { lattice, kernel, winner: Winner::Kohonen, is_normalized: is_hexagonal };
            let table = Array2::from_shape_fn((rows * cols, 2), |(unit, column)| {
                ((unit * 7 + column) % 11) as f64
            });
            let smoothed =
                map.smoother(level, 1.7, runner).unwrap().gather(table.view(), runner).unwrap();
            let mut weights = vec![0.0; (rows * cols).next_multiple_of(8)];
            for unit in (0..rows * cols).step_by(cols / 3) {
                map.weights(level, unit, (1.7, 0.0), 1.0, &mut weights);
                let expected: f64 =
                    weights.iter().zip(table.column(1)).map(|(weight, value)| weight * value).sum();
                assert!((smoothed[(unit, 1)] - expected).abs() < 1e-12 * expected);
            }
        }
    }
}
