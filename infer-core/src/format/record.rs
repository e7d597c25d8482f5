//! Table entries of a fixed width, which are read where they lie.

/// A table entry whose fields are stored in order, little-endian and unaligned.
pub trait Record: Copy + 'static {
    /// The size of one entry.
    const BYTES: usize = size_of::<Self::Bytes>();
    /// The encoded entry.
    type Bytes: Copy + AsRef<[u8]> + 'static;
    /// Reads one entry. Any bytes give a value; the loader checks it.
    fn decode(bytes: &Self::Bytes) -> Self;
    /// Writes one entry.
    fn encode(self) -> Self::Bytes;
    /// Cuts `bytes` into entries, and what is left over.
    fn split(bytes: &[u8]) -> (&[Self::Bytes], &[u8]);
}

macro_rules! number_records {
    ($($number:ty)*) => {$(
        impl Record for $number {
            type Bytes = [u8; size_of::<$number>()];

            #[inline(always)]
            fn decode(bytes: &Self::Bytes) -> Self {
                Self::from_le_bytes(*bytes)
            }

            #[inline(always)]
            fn encode(self) -> Self::Bytes {
                self.to_le_bytes()
            }

            #[inline(always)]
            fn split(bytes: &[u8]) -> (&[Self::Bytes], &[u8]) {
                bytes.as_chunks()
            }
        }
    )*};
}
number_records!(u8 u16 i16 u32 i32 f32);

/// Declares a struct of numbers as a [`Record`], so that its layout is written once.
macro_rules! record {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$doc:meta])* $field_visibility:vis $field:ident: $number:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq)]
        $visibility struct $name {
            $($(#[$doc])* $field_visibility $field: $number,)*
        }

        impl $crate::format::Record for $name {
            type Bytes = [u8; 0 $(+ size_of::<$number>())*];

            #[inline(always)]
            fn decode(bytes: &Self::Bytes) -> Self {
                let mut rest = bytes.as_slice();
                Self { $($field: <$number>::from_le_bytes($crate::format::take(&mut rest)),)* }
            }

            #[inline(always)]
            fn encode(self) -> Self::Bytes {
                let mut bytes = [0; Self::BYTES];
                let mut rest = bytes.as_mut_slice();
                $($crate::format::put(&mut rest, self.$field.to_le_bytes());)*
                bytes
            }

            #[inline(always)]
            fn split(bytes: &[u8]) -> (&[Self::Bytes], &[u8]) {
                bytes.as_chunks()
            }
        }
    };
}
pub(crate) use record;

#[inline(always)]
pub(crate) fn take<const N: usize>(rest: &mut &[u8]) -> [u8; N] {
    let (field, later) = rest.split_first_chunk().unwrap_or((&[0; N], &[]));
    *rest = later;
    *field
}

#[inline(always)]
pub(crate) fn put<const N: usize>(rest: &mut &mut [u8], value: [u8; N]) {
    if let Some((field, later)) = core::mem::take(rest).split_first_chunk_mut() {
        *field = value;
        *rest = later;
    }
}

/// `payload` as whole entries, with nothing left over.
#[inline(always)]
pub fn table<T: Record>(payload: &[u8]) -> Option<&[T::Bytes]> {
    let (entries, rest) = T::split(payload);
    rest.is_empty().then_some(entries)
}

/// A table's entries, for a loop that runs once and so should be small.
pub fn entries<T: Record>(table: &[T::Bytes]) -> impl Iterator<Item = T> {
    table.iter().inspect(|_| crate::storage::keep_rolled()).map(T::decode)
}
