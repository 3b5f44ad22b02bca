//! Chooses the instruction set at run time.

use fearless_simd::Level;

/// Evaluates `$body` compiled for the best instruction set that `$level` allows.
///
/// Old x86 CPUs share one plain version without [`with_length`]'s copies, to keep builds short.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            level => match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
                (Some(token), ..) => dispatch!(@with token, true, $simd => $body),
                (_, Some(token), _) => dispatch!(@with token, true, $simd => $body),
                (.., token) => dispatch!(@with token.expect("part of x86-64"), false, $simd => $body),
            },
            #[cfg(not(target_arch = "x86_64"))]
            level => fearless_simd::dispatch!(level, token => dispatch!(@with token, true, $simd => $body)),
        }
    };
    (@with $token:expr, $unrolls:literal, $simd:pat => $body:expr) => {{
        #[allow(dead_code)]
        const UNROLLS: bool = $unrolls;
        let token = $token;
        let $simd = token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || $body)
    }};
}
pub(crate) use dispatch;

/// Within [`dispatch`], repeats `$body` for each of some lengths of `$row`, which the compiler then knows.
macro_rules! with_length {
    ($row:ident in [$($length:literal),+] => $body:expr, else $otherwise:expr) => {
        if UNROLLS {
            match $row.len() {
                $($length => {
                    let $row = &$row[..$length];
                    $body
                })+
                _ => $otherwise,
            }
        } else {
            $body
        }
    };
}
pub(crate) use with_length;

/// The instruction sets that this CPU can run, best first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse2", best.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [("native", Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

/// [`super::has_wide_registers`] outside of a kernel.
#[inline]
pub(crate) fn is_wide_level(level: Level) -> bool {
    match level {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => true,
        _ => false,
    }
}

/// Runs plain loops compiled for the best instruction set. They must be inlined into `work`.
#[inline(always)]
pub(crate) fn vectorized<R>(level: Level, work: impl FnOnce() -> R) -> R {
    dispatch!(level, _ => work())
}
