//! rustc's own lexer, with its one-byte operators joined. ../README.md has the protocol.
use ra_ap_rustc_lexer::{
    strip_shebang, tokenize, FrontmatterAllowed, LiteralKind as L, TokenKind as K,
};
use std::{fmt::Write, hint::black_box, time::Instant};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self Self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";
const JOINED: &str =
    "!= %= && &= *= += -= -> .. ... ..= /= :: <- << <<= <= == => >= >> >>= ^= |= ||";

fn class(kind: K, text: &str) -> Option<&'static str> {
    Some(match kind {
        K::LineComment { .. } | K::BlockComment { terminated: true, .. } => "comment",
        K::Ident | K::UnknownPrefix if KEYWORDS.split(' ').any(|word| word == text) => "keyword",
        K::Ident
        | K::RawIdent
        | K::RawLifetime
        | K::Lifetime { .. }
        | K::UnknownPrefix
        | K::UnknownPrefixLifetime => "identifier",
        K::Literal { kind, .. } => match kind {
            L::Int { empty_int: false, .. } | L::Float { empty_exponent: false, .. } => "number",
            L::Char { terminated: true }
            | L::Byte { terminated: true }
            | L::Str { terminated: true } => "string",
            L::ByteStr { terminated: true } | L::CStr { terminated: true } => "string",
            L::RawStr { n_hashes: Some(_) }
            | L::RawByteStr { n_hashes: Some(_) }
            | L::RawCStr { n_hashes: Some(_) } => "string",
            _ => return None,
        },
        K::Unknown | K::InvalidIdent | K::BlockComment { .. } | K::GuardedStrPrefix => return None,
        _ => "operator",
    })
}

fn scan(source: &str) -> Option<Vec<(usize, usize, &'static str)>> {
    let mut at = if source.starts_with('\u{feff}') { 3 } else { 0 };
    let mut tokens = Vec::new();
    if let Some(length) = strip_shebang(&source[at..]) {
        tokens.push((at, at + source[at..at + length].trim_end_matches('\r').len(), "comment"));
        at += length;
    }
    for token in tokenize(&source[at..], FrontmatterAllowed::No) {
        let start = at;
        at += token.len as usize;
        if token.kind == K::Whitespace {
            continue;
        }
        let text = &source[start..at];
        match (class(token.kind, text)?, tokens.last_mut()) {
            ("operator", Some((from, end, "operator")))
                if JOINED.split(' ').any(|op| op == &source[*from..at]) =>
            {
                *end = at
            }
            (class, _) => {
                tokens.push((start, start + text.strip_suffix('\r').unwrap_or(text).len(), class))
            }
        }
    }
    Some(tokens)
}

fn bench(mut input: impl Iterator<Item = String>) {
    let paths = input.by_ref().take_while(|line| !line.is_empty());
    let files: Vec<_> = paths.map(|path| std::fs::read(path).unwrap()).collect();
    let size: usize = files.iter().map(Vec::len).sum();
    let sources: Vec<_> = files.iter().map(|file| String::from_utf8_lossy(file)).collect();
    for _ in input {
        let start = Instant::now();
        for source in &sources {
            for token in tokenize(source, FrontmatterAllowed::No) {
                black_box(token);
            }
        }
        println!("{size}\t{}", start.elapsed().as_secs_f64());
    }
}

fn main() {
    let input = std::io::stdin().lines().map(Result::unwrap);
    if std::env::args().nth(1).as_deref() == Some("bench") {
        return bench(input);
    }
    for path in input {
        let source = String::from_utf8(std::fs::read(&path).unwrap()).ok();
        if let Some(tokens) = source.as_deref().and_then(scan) {
            let mut out = String::new();
            for (start, end, class) in tokens {
                writeln!(out, "{start}\t{}\t{class}", end - start).unwrap();
            }
            print!("#\t{path}\tok\n{out}");
        } else {
            println!("#\t{path}\terror");
        }
    }
}
