//! Python has one class where Rust has a type for each precision.

pub enum Precision<Single, Double> {
    Single(Single),
    Double(Double),
}

/// Evaluates `$body` with whichever the precision holds.
macro_rules! either {
    ($precision:expr, $held:ident => $body:expr) => {
        match $precision {
            Precision::Single($held) => $body,
            Precision::Double($held) => $body,
        }
    };
}
pub(crate) use either;
