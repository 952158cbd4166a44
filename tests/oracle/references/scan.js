// The leaves of TypeScript's own parse tree, for JavaScript too. ../README.md has the protocol.
const fs = require("fs");
const readline = require("readline");
const ts = require("typescript");
const K = ts.SyntaxKind;

const KEYWORDS = new Set(
  `await break case catch class const continue debugger default delete do else enum export
  extends false finally for function if import in instanceof let new null return super switch this throw true try
  typeof var void while with yield`.split(/\s+/),
);
const JOINED = new Set(["<<", ">>", ">>>", ">=", ">>=", ">>>="]);
const TAGS = new Set([
  K.JsxOpeningElement,
  K.JsxClosingElement,
  K.JsxSelfClosingElement,
  K.JsxOpeningFragment,
  K.JsxClosingFragment,
]);
const COMMENT = /(?:^#!|\/\/)[^\r\n\u2028\u2029]*|\/\*[^]*?\*\//g;

function classOf(kind, text) {
  if (kind === K.NumericLiteral || kind === K.BigIntLiteral) return "number";
  if (kind >= K.FirstLiteralToken && kind <= K.LastTemplateToken) return "string";
  if (kind >= K.FirstPunctuation && kind <= K.LastPunctuation) return "operator";
  return KEYWORDS.has(text) ? "keyword" : "identifier";
}

function parse(path, source) {
  const options = {
    languageVersion: ts.ScriptTarget.Latest,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
  };
  return ts.createSourceFile(path, source, options);
}

function scan(file) {
  const source = file.text,
    tokens = [];
  function leaf(node, inTag) {
    if (node.kind === K.JsxText) {
      const [, before, text] = /^([ \t\r\n]*)([^]*?)[ \t\r\n]*$/.exec(
        source.slice(node.pos, node.end),
      );
      if (text)
        tokens.push([node.pos + before.length, node.pos + before.length + text.length, "string"]);
      return;
    }
    const start = node.getStart(file),
      text = source.slice(start, node.end);
    for (const m of source.slice(node.pos, start).matchAll(COMMENT))
      tokens.push([node.pos + m.index, node.pos + m.index + m[0].length, "comment"]);
    const last = tokens.at(-1);
    // In `f<<T>() => T>()`, the tree has no leaf for the first `<`.
    if (text === "<" && source[start - 1] === "<" && last[1] < start)
      tokens.push([start - 1, node.end, "operator"]);
    else if (text === "</")
      tokens.push([start, start + 1, "operator", true], [start + 1, node.end, "operator", true]);
    else if (
      text &&
      last?.[2] === "operator" &&
      !last[3] &&
      !inTag &&
      JOINED.has(source.slice(last[0], node.end))
    )
      last[1] = node.end;
    else if (text) tokens.push([start, node.end, classOf(node.kind, text), inTag]);
  }
  for (const stack = [[file, false]]; stack.length; ) {
    const [node, inTag] = stack.pop();
    if (node.kind <= K.LastToken) leaf(node, inTag);
    else
      for (const child of node.getChildren(file).toReversed())
        stack.push([child, TAGS.has(node.kind)]);
  }
  return tokens;
}

function printTokens(path) {
  const data = fs.readFileSync(path),
    source = data.toString(),
    file = parse(path, source);
  const ok = !file.parseDiagnostics.length && Buffer.from(source).equals(data);
  let out = `#\t${path}\t${ok ? "ok" : "error"}\n`,
    at = 0,
    bytes = 0;
  const offset = (to) => ((bytes += Buffer.byteLength(source.slice(at, to))), (at = to), bytes);
  for (const [start, end, name] of ok ? scan(file) : []) {
    const from = offset(start);
    out += `${from}\t${offset(end) - from}\t${name}\n`;
  }
  process.stdout.write(out);
}

async function bench(input) {
  const sources = [];
  let size = 0,
    loading = true;
  for await (const line of input) {
    if (!loading) {
      const start = performance.now();
      for (const [path, source] of sources) parse(path, source);
      console.log(`${size}\t${(performance.now() - start) / 1e3}`);
    } else if (line) {
      const data = fs.readFileSync(line);
      sources.push([line, data.toString()]);
      size += data.length;
    } else loading = false;
  }
}

const input = readline.createInterface({ input: process.stdin });
if (process.argv[2] === "bench") bench(input);
else input.on("line", printTokens);
