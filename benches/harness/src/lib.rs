//! Each image is one of these macros, which `images.py` writes into `src/bin`. The emulator calls
//! `setup` once, where there is one, and then `entry` with a pointer to each row.

#![no_std]

/// What `entry` returns in place of a class, where there is no verdict.
pub const REFUSED: u32 = 256;

/// An image that can panic will not link.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn a_panic_is_reachable() -> !;
    }
    a_panic_is_reachable()
}

/// Defines `entry`, which answers with one part of a verdict.
#[macro_export]
macro_rules! entry {
    ($row:ident: $type:ty, $result:expr, class) => {
        #[unsafe(no_mangle)]
        extern "C" fn entry($row: &$type) -> u32 {
            $result.map_or($crate::REFUSED, |verdict| verdict.index() as u32)
        }
    };
    ($row:ident: $type:ty, $result:expr, probability_q24) => {
        #[unsafe(no_mangle)]
        extern "C" fn entry($row: &$type) -> u32 {
            $result.map_or(0, |verdict| verdict.probability_q24())
        }
    };
    ($row:ident: $type:ty, $result:expr, $probability:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn entry($row: &$type) -> f32 {
            $result.map_or(0.0, |verdict| verdict.$probability())
        }
    };
}

/// Defines `setup`, which keeps an `Option` of `$type` for `state()` to give out.
#[macro_export]
macro_rules! setup {
    ($type:ty, $start:expr) => {
        static mut STATE: core::mem::MaybeUninit<$type> = core::mem::MaybeUninit::uninit();

        #[unsafe(no_mangle)]
        extern "C" fn setup() -> bool {
            $start.map(|value| unsafe { (&raw mut STATE).cast::<$type>().write(value) }).is_some()
        }

        fn state() -> &'static mut $type {
            unsafe { &mut *(&raw mut STATE).cast() }
        }
    };
}

/// A function of a Rust export.
#[macro_export]
macro_rules! exported {
    ($source:literal, $function:ident($type:ty), $answer:ident) => {
        #[path = $source]
        mod model;
        $crate::entry!(row: $type, model::$function(row), $answer);
    };
}

/// A method of a model that is loaded from bytes.
#[macro_export]
macro_rules! loaded {
    ($file:literal, $model:ty, $method:ident($type:ty), $answer:ident) => {
        $crate::setup!($model, <$model>::load(core::hint::black_box(include_bytes!($file))).ok());
        $crate::entry!(row: $type, state().$method(row.as_slice()), $answer);
    };
}

/// A stream, exported or loaded, which answers with its class at each hop.
#[macro_export]
macro_rules! stream {
    ($source:literal, $method:ident($type:ty)) => {
        #[path = $source]
        mod model;
        $crate::setup!(model::Stream, Some(model::Stream::new()));
        $crate::entry!(row: $type, state().$method(row).ok().flatten(), class);
    };
    ($file:literal, $model:ty, $method:ident($type:ty)) => {
        $crate::setup!($model, <$model>::load(core::hint::black_box(include_bytes!($file))).ok());
        $crate::entry!(row: $type, state().$method(row.as_slice()).ok().flatten(), class);
    };
}

/// Winnow's update on two words of bits, and a label after them. Returns whether it took a step.
#[macro_export]
macro_rules! update {
    ($file:literal, $arithmetic:ty) => {
        $crate::setup!(
            infer_core::OnlineWinnow<2>,
            infer_core::Learner::<_, $arithmetic>::new(*include_bytes!($file))
                .ok()
                .and_then(|mut learner| learner.online())
        );

        #[unsafe(no_mangle)]
        extern "C" fn entry(&[low, high, label]: &[u32; 3]) -> bool {
            state().learn(&[low, high], label != 0) == infer_core::Lesson::Learned
        }
    };
}
