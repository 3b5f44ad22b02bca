//! Everything that can go wrong, worded for the person who called.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(
        "NaN at row {row}, column {column}. Drop or fill it, or use a model with \
         missing=\"ignore\", which treats it as a missing value."
    )]
    Missing { row: usize, column: usize },

    #[error("{value} at row {row}, column {column}. Drop the row or replace the infinity.")]
    Infinite { row: usize, column: usize, value: f64 },

    #[error(
        "{value:e} at row {row}, column {column} is beyond {limit:e}, where squared distances \
         could overflow {precision}. Rescale the data."
    )]
    TooLarge { row: usize, column: usize, value: f64, limit: f64, precision: &'static str },

    #[error(
        "The values are below {limit:e}, where squared distances underflow {precision}. Rescale the data."
    )]
    TooSmall { limit: f64, precision: &'static str },

    #[error("Every value in row {row} is missing (NaN). Drop the row.")]
    NothingObserved { row: usize },

    #[error(
        "All of row {row} is zero, or for metric=\"correlation\" equal, so it has no direction. Drop it."
    )]
    NoDirection { row: usize },

    #[error("The rows have {found} features, but the model is expecting {expected}.")]
    Width { found: usize, expected: usize },

    #[error("{0}")]
    Invalid(String),

    #[error("The model's {0} is missing or damaged.")]
    Damaged(String),

    #[error("Interrupted.")]
    Interrupted,
}

impl Error {
    /// Says where a row is in other words, such as "frame 3 of sequence 7".
    pub(crate) fn renaming_row(self, name: impl Fn(usize) -> String) -> Self {
        match self {
            Self::Missing { row, .. }
            | Self::Infinite { row, .. }
            | Self::TooLarge { row, .. }
            | Self::NothingObserved { row } => {
                Self::Invalid(self.to_string().replace(&format!("row {row}"), &name(row)))
            }
            other => other,
        }
    }
}

/// Refuses with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    }};
}
pub(crate) use require;
