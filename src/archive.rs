//! A model's state as named arrays: what is saved, pickled, and shown as attributes.

use std::collections::BTreeMap;

use ndarray::{Array, ArrayD, ArrayView, Dimension, IntoDimension};

use crate::{Error, Result, memory};

#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Single(ArrayD<f32>),
    Double(ArrayD<f64>),
    Integer(ArrayD<i64>),
}

/// A type that a [`Field`] can hold.
pub trait Element: Copy {
    fn wrap(array: ArrayD<Self>) -> Field;
    fn unwrap(field: &Field) -> Option<&ArrayD<Self>>;
}

macro_rules! element {
    ($type:ty, $variant:ident) => {
        impl Element for $type {
            fn wrap(array: ArrayD<Self>) -> Field {
                Field::$variant(array)
            }

            fn unwrap(field: &Field) -> Option<&ArrayD<Self>> {
                if let Field::$variant(array) = field { Some(array) } else { None }
            }
        }
    };
}
element!(f32, Single);
element!(f64, Double);
element!(i64, Integer);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Archive {
    pub fields: BTreeMap<String, Field>,
    /// When set, every other field is left out and costs nothing.
    pub only: Option<String>,
}

impl Archive {
    pub fn put<E: Element, D: Dimension>(
        &mut self,
        name: &str,
        make: impl FnOnce() -> Array<E, D>,
    ) {
        if self.only.as_deref().is_none_or(|only| only == name) {
            self.fields.insert(name.to_owned(), E::wrap(make().into_dyn()));
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.fields.contains_key(name)
    }

    /// This archive with every float in double precision.
    pub fn widened(mut self) -> Self {
        for field in self.fields.values_mut() {
            if let Field::Single(array) = field {
                memory::ensure::<f64>(array.len());
                *field = Field::Double(array.mapv(f64::from));
            }
        }
        self
    }

    /// The field, if it has this type and number of axes and every value is `sound`.
    pub fn get<E: Element, D: Dimension>(
        &self,
        name: &str,
        sound: impl Fn(E) -> bool,
    ) -> Result<ArrayView<'_, E, D>> {
        (self.fields.get(name).and_then(E::unwrap))
            .filter(|array| array.iter().all(|&value| sound(value)))
            .and_then(|array| array.view().into_dimensionality().ok())
            .ok_or_else(|| Error::Damaged(name.into()))
    }

    /// Like [`Archive::get`], for a known shape. The values come in row-major order.
    pub fn values<E: Element, Shape: IntoDimension>(
        &self,
        name: &str,
        shape: Shape,
        sound: impl Fn(E) -> bool,
    ) -> Result<Vec<E>> {
        let array = self.get::<E, Shape::Dim>(name, sound)?;
        memory::ensure::<E>(array.len());
        let fits = array.raw_dim() == shape.into_dimension();
        fits.then(|| array.iter().copied().collect()).ok_or_else(|| Error::Damaged(name.into()))
    }

    pub fn scalar<E: Element>(&self, name: &str, sound: impl Fn(E) -> bool) -> Result<E> {
        Ok(self.values(name, (), sound)?[0])
    }
}
