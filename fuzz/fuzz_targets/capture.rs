//! Serial captures: plotter cells, a terminal's clock, line-ending semicolons and NULs.

#![no_main]

const STARTS: [&[u8]; 4] = [
    b"ax:0.1,ay:0.2,label:0\nax:0.3,ay:0.1,label:1\n",
    b"12:01:02.345 -> a,b,label\n12:01:02.445 -> 1,2,0\n12:01:02.545 -> 2,1,1\n",
    b"7,0,51200,0.26;\n7,1,51250,0.47;\n",
    b"a,label\n1,0\n\0\0\0",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, rest)) = bytes.split_first() else { return };
    fuzz::read([STARTS[usize::from(choice) % STARTS.len()], rest].concat());
});
