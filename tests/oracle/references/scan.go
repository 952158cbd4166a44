// Go's own scanner. ../README.md has the protocol.
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"go/scanner"
	"go/token"
	"log"
	"os"
	"time"
)

func class(kind token.Token) string {
	switch {
	case kind == token.COMMENT:
		return "comment"
	case kind == token.IDENT:
		return "identifier"
	case kind == token.STRING || kind == token.CHAR:
		return "string"
	case kind.IsLiteral():
		return "number"
	case kind.IsKeyword():
		return "keyword"
	}
	return "operator"
}

// The scanner drops carriage returns from raw strings and comments, so those are measured here.
func length(rest []byte, kind token.Token, text string) int {
	switch {
	case kind == token.STRING && rest[0] == '`':
		return bytes.IndexByte(rest[1:], '`') + 2
	case kind == token.COMMENT && rest[1] == '*':
		return bytes.Index(rest[2:], []byte("*/")) + 4
	case kind == token.COMMENT:
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		return len(bytes.TrimSuffix(line, []byte("\r")))
	case text == "":
		return len(kind.String())
	}
	return len(text)
}

func scan(source []byte, out *bytes.Buffer) bool {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, source, nil, scanner.ScanComments)
	for {
		position, kind, text := s.Scan()
		if kind == token.EOF {
			return s.ErrorCount == 0
		}
		if out != nil && !(kind == token.SEMICOLON && text == "\n") {
			at := file.Offset(position)
			fmt.Fprintf(out, "%d\t%d\t%s\n", at, length(source[at:], kind, text), class(kind))
		}
	}
}

func read(path string) []byte {
	source, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	return source
}

func bench(input *bufio.Scanner) {
	var sources [][]byte
	for input.Scan() && input.Text() != "" {
		sources = append(sources, read(input.Text()))
	}
	for input.Scan() {
		size, start := 0, time.Now()
		for _, source := range sources {
			scan(source, nil)
			size += len(source)
		}
		fmt.Printf("%d\t%g\n", size, time.Since(start).Seconds())
	}
}

func main() {
	input := bufio.NewScanner(os.Stdin)
	if os.Args[1] == "bench" {
		bench(input)
		return
	}
	for input.Scan() {
		var out bytes.Buffer
		if scan(read(input.Text()), &out) {
			fmt.Printf("#\t%s\tok\n%s", input.Text(), &out)
		} else {
			fmt.Printf("#\t%s\terror\n", input.Text())
		}
	}
}
