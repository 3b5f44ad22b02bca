//! A series seen through windows of several lengths, one channel and one block at a time.
//!
//! A [`Track`] is a stretch of one channel. [`Windows`] cuts it into windows of one [`Scale`], and
//! shows each in several [`View`]s. A window's bits depend on its frames alone, never on where the
//! block begins, so a series gives the same result however it is cut.

mod track;
mod views;

pub use track::{Channel, LONGEST_FILL, Track};
pub use views::{Floors, Scale, Summary, View, Windows, in_tiles, jittered};
