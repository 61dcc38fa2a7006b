//! Each misuse of the macros is one compile error, on the line at fault.
//!
//! A case marks each such line with `// error`. `TRYBUILD=overwrite` records new messages.

use std::fs;

#[test]
fn messages_from_the_macros() {
    trybuild::TestCases::new().compile_fail("macros/*.rs");
}

#[test]
#[ignore = "these are partly the compiler's words, which change between releases of Rust"]
fn messages_from_the_compiler() {
    trybuild::TestCases::new().compile_fail("compiler/*.rs");
}

#[test]
fn each_marked_line_has_one_error_and_no_other_has_any() {
    let files = ["macros", "compiler"].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let paths = files.map(|file| file.unwrap().path());
    for case in paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")) {
        let source = fs::read_to_string(&case).unwrap();
        let marked = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("// error"));

        let messages = fs::read_to_string(case.with_extension("stderr")).unwrap();
        assert!(!messages.contains("warning"), "{}", case.display());
        let mut blamed: Vec<usize> =
            format!("\n{messages}").split("\nerror").skip(1).map(line_of).collect();
        blamed.sort_unstable();
        assert_eq!(blamed, Vec::from_iter(marked.map(|(line, _)| line)), "{}", case.display());
    }
}

fn line_of(message: &str) -> usize {
    let (_, place) = message.split_once("--> ").unwrap();
    place.split(':').nth(1).unwrap().parse().unwrap()
}
