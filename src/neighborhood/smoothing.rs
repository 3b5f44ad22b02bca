//! Multiplies a table with one row for each unit by the map's whole kernel.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Slice};

use super::grid::shift;
use super::{Grid, Kernel, Lattice, Map};
use crate::parallel::Runner;
use crate::simd::Level;
use crate::{Result, memory};

/// Beyond this side, a grid's kernels for the axes would take too much memory.
const LONGEST_SEPARATED_SIDE: usize = 2048;
/// Factors below this are 0, so that the product of two is never a slow subnormal number.
const SMALLEST_FACTOR: f64 = 1e-140;
/// A kernel that does not separate is built so many values at a time, unless all of it is kept.
const VALUES_PER_BLOCK: usize = 1 << 18;
const VALUES_KEPT: usize = 1 << 22;

/// The kernel of a map at one radius.
pub struct Smoother<'a> {
    map: &'a Map,
    level: Level,
    radius: f64,
    form: Form,
    /// A column with the sum of the weights around each unit, if they are to be normalized.
    masses: Option<Array2<f64>>,
}

enum Form {
    /// A Gaussian on a grid is a product of one along the columns and one along the rows. On a
    /// hexagonal grid the latter depends on which of the two rows are shifted.
    Separated {
        down: Array2<f64>,
        across: Vec<Array2<f64>>,
        parities: usize,
    },
    Whole(Array2<f64>),
    InBlocks,
}

impl Map {
    /// The weights around each unit, one unit in each row.
    pub fn kernel_matrix(&self, level: Level, radius: f64) -> Array2<f64> {
        let smoother = Smoother { map: self, level, radius, form: Form::InBlocks, masses: None };
        let kernel = smoother.kernel_rows(0, self.lattice.count());
        if self.is_normalized {
            let sums = kernel.sum_axis(Axis(1)).insert_axis(Axis(1));
            kernel / sums
        } else {
            kernel
        }
    }

    pub fn smoother(&self, level: Level, radius: f64, runner: Runner) -> Result<Smoother<'_>> {
        let (count, mut smoother) = (
            self.lattice.count(),
            Smoother { map: self, level, radius, form: Form::InBlocks, masses: None },
        );
        match &*self.lattice {
            Lattice::Grid(grid)
                if self.kernel == Kernel::Gaussian
                    && grid.rows.max(grid.cols) <= LONGEST_SEPARATED_SIDE =>
            {
                smoother.form = separate(grid, radius);
            }
            _ if count * count <= VALUES_KEPT => {
                smoother.form = Form::Whole(smoother.kernel_rows(0, count))
            }
            _ => {}
        }
        if self.is_normalized {
            smoother.masses = Some(smoother.apply(Array2::ones((count, 1)).view(), runner)?);
        }
        Ok(smoother)
    }
}

fn separate(grid: &Grid, radius: f64) -> Form {
    let factor = |squared: f64| match (-squared / (2.0 * radius * radius)).exp() {
        _ if squared == 0.0 => 1.0,
        factor if factor < SMALLEST_FACTOR => 0.0,
        factor => factor,
    };
    memory::ensure::<f64>(grid.rows.pow(2) + 4 * grid.cols.pow(2));
    let parities = if grid.is_hexagonal { grid.rows.min(2) } else { 1 };
    let across = |shift: f64| {
        Array2::from_shape_fn((grid.cols, grid.cols), |(to, from)| {
            factor(grid.axes[0].squared(to as f64 - from as f64 + shift))
        })
    };
    Form::Separated {
        down: Array2::from_shape_fn((grid.rows, grid.rows), |(to, from)| {
            factor(grid.axes[1].squared(to as f64 - from as f64))
        }),
        across: (0..parities * parities)
            .map(|pair| {
                across(
                    shift(grid.is_hexagonal, pair / parities)
                        - shift(grid.is_hexagonal, pair % parities),
                )
            })
            .collect(),
        parities,
    }
}

impl Smoother<'_> {
    /// For each unit, the sum of the table's rows by the weights around that unit.
    pub fn gather(&self, table: ArrayView2<f64>, runner: Runner) -> Result<Array2<f64>> {
        let gathered = self.apply(table, runner)?;
        Ok(match &self.masses {
            Some(masses) => gathered / masses,
            None => gathered,
        })
    }

    /// Shares each unit's row out by the weights around that unit.
    pub fn spread(&self, table: ArrayView2<f64>, runner: Runner) -> Result<Array2<f64>> {
        match &self.masses {
            Some(masses) => self.apply((memory::copy(table) / masses).view(), runner),
            None => self.apply(table, runner),
        }
    }

    /// [`Smoother::spread`], for strips of columns that stay in cache and go to different threads.
    pub fn spread_in_place(&self, mut table: ArrayViewMut2<f64>, runner: Runner) -> Result<()> {
        const COLUMNS_PER_STRIP: usize = 64;
        if matches!(self.form, Form::InBlocks) {
            // Each strip would build the kernel again.
            let spread = self.spread(table.view(), runner)?;
            table.assign(&spread);
            return Ok(());
        }
        let runner = runner.for_values(8 * table.len());
        runner.for_each(
            table.axis_chunks_iter_mut(Axis(1), COLUMNS_PER_STRIP),
            |_: &mut (), mut strip| {
                let spread = self.spread(strip.view(), Runner::new(Some(1)))?;
                strip.assign(&spread);
                Ok(())
            },
        )
    }

    fn apply(&self, table: ArrayView2<f64>, runner: Runner) -> Result<Array2<f64>> {
        match &self.form {
            Form::Separated { down, across, parities } => {
                Ok(apply_separated(table, down, across, *parities))
            }
            Form::Whole(kernel) => {
                memory::ensure::<f64>(table.len());
                Ok(kernel.dot(&table))
            }
            Form::InBlocks => {
                let (mut smoothed, block) =
                    (memory::zeros(table.dim()), VALUES_PER_BLOCK.div_ceil(table.nrows()));
                let jobs = smoothed.axis_chunks_iter_mut(Axis(0), block).enumerate();
                runner.for_each(jobs, |_: &mut (), (number, mut target)| {
                    general_mat_mul(
                        1.0,
                        &self.kernel_rows(number * block, target.nrows()),
                        &table,
                        0.0,
                        &mut target,
                    );
                    Ok(())
                })?;
                Ok(smoothed)
            }
        }
    }

    fn kernel_rows(&self, first: usize, rows: usize) -> Array2<f64> {
        let count = self.map.lattice.count();
        let mut kernel = memory::zeros((rows, count.next_multiple_of(8)));
        for (unit, mut row) in (first..).zip(kernel.outer_iter_mut()) {
            let cutoff = SMALLEST_FACTOR * SMALLEST_FACTOR;
            self.map.plain_weights(
                self.level,
                unit,
                (self.radius, cutoff),
                1.0,
                row.as_slice_mut().expect("row-major"),
            );
        }
        kernel.slice_axis_move(Axis(1), (..count).into())
    }
}

fn apply_separated(
    table: ArrayView2<f64>,
    down: &Array2<f64>,
    across: &[Array2<f64>],
    parities: usize,
) -> Array2<f64> {
    let (rows, cols) = (down.nrows(), across[0].nrows());
    let by_grid_row = (rows, cols * table.ncols());
    let (mut halfway, mut smoothed) = (memory::zeros(table.dim()), memory::zeros(by_grid_row));
    for parity in 0..parities {
        let grid_rows =
            table.axis_chunks_iter(Axis(0), cols).zip(halfway.axis_chunks_iter_mut(Axis(0), cols));
        for (row, (source, mut target)) in grid_rows.enumerate() {
            general_mat_mul(
                1.0,
                &across[parity * parities + row % parities],
                &source,
                0.0,
                &mut target,
            );
        }
        let of_parity = Slice::from(parity..).step_by(parities as isize);
        let halfway = halfway.view().into_shape_with_order(by_grid_row).expect("row-major");
        let mut target = smoothed.slice_axis_mut(Axis(0), of_parity);
        general_mat_mul(1.0, &down.slice_axis(Axis(0), of_parity), &halfway, 0.0, &mut target);
    }
    smoothed.into_shape_with_order(table.dim()).expect("row-major")
}
