//! Lets a large allocation fail without ending the process.
//!
//! Rust aborts when an allocation fails. So code that is about to take much memory first asks for
//! it with [`ensure`], which unwinds with [`OutOfMemory`] if it is not there. The bindings catch that.

use ndarray::Array2;

/// Less than this is not worth asking for.
const SMALL: usize = 1 << 20;
/// Each request adds this, for the small allocations that follow it.
const HEADROOM: usize = 32 * SMALL;

/// The payload of the unwinding: so many bytes could not be had.
pub struct OutOfMemory(pub usize);

/// Makes sure that so many values can be allocated. The trial touches no page, so it is quick.
#[inline]
pub fn ensure<T>(count: usize) {
    let bytes = count.saturating_mul(size_of::<T>());
    if bytes >= SMALL {
        let mut trial = Vec::<u8>::new();
        if trial.try_reserve_exact(bytes.saturating_add(HEADROOM)).is_err() {
            std::panic::resume_unwind(Box::new(OutOfMemory(bytes)));
        }
        std::hint::black_box(trial);
    }
}

pub fn filled<T: Clone>(count: usize, value: T) -> Vec<T> {
    ensure::<T>(count);
    vec![value; count]
}

pub fn zeros((rows, columns): (usize, usize)) -> Array2<f64> {
    ensure::<f64>(rows.saturating_mul(columns));
    Array2::zeros((rows, columns))
}

pub fn copy<T: Clone>(table: ndarray::ArrayView2<T>) -> Array2<T> {
    ensure::<T>(table.len());
    table.to_owned()
}
