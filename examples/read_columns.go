// Prints the files and the lines of code of each language, by reading columns from the C library.
//
//	go run read_columns.go [OPTION=VALUE]... SOURCE...
//
// An option is any that rf_feed_set takes, such as dedup=near, gitignore=yes or socket=rf.sock.
// The exit status is 2 if anything could not be read.
package main

// #cgo pkg-config: ringfeed
// #include <ringfeed/columns.h>
// #include <stdlib.h>
import "C"

import (
	"errors"
	"fmt"
	"os"
	"sort"
	"strings"
	"syscall"
	"unsafe"
)

type total struct {
	language    string
	files, code int64
}

type counter struct {
	totals  map[string]total
	failed  bool // Something could not be read, so the totals are too low.
	tainted bool // Some files came from damaged data, so the totals may be wrong.
}

func complain(format string, arguments ...any) {
	fmt.Fprintf(os.Stderr, "read_columns: "+format+"\n", arguments...)
}

// withText lends C a copy of a string. The library keeps no pointer to it.
func withText[T any](text string, use func(*C.char) T) T {
	copied := C.CString(text)
	defer C.free(unsafe.Pointer(copied))
	return use(copied)
}

// check turns a call's result, which on failure is a negative errno value, into an error.
func check(feed *C.rf_feed, result C.int) error {
	if result >= 0 {
		return nil
	}
	if why := C.GoString(C.rf_feed_error(feed)); why != "" {
		return errors.New(why)
	}
	return syscall.Errno(-result)
}

// configure sets an option, or adds a source. Write ./a=b for a source with = in its name.
func configure(feed *C.rf_feed, argument string) error {
	option, value, isOption := strings.Cut(argument, "=")
	if !isOption || strings.Contains(option, "/") {
		return check(feed, withText(argument, func(source *C.char) C.int {
			return C.rf_feed_add(feed, source)
		}))
	}
	cOption, cValue := C.CString(option), C.CString(value)
	defer C.free(unsafe.Pointer(cOption))
	defer C.free(unsafe.Pointer(cValue))
	return check(feed, C.rf_feed_set(feed, cOption, cValue))
}

func column(batch *C.rf_batch, name string) *C.struct_rf_column {
	return withText(name, func(name *C.char) *C.struct_rf_column {
		return C.rf_batch_column(batch, name)
	})
}

// text copies a row of a string column, whose own memory lasts only until its batch is released.
func text(column *C.struct_rf_column, row C.size_t) string {
	var size C.size_t
	bytes := C.rf_column_bytes(column, row, &size)
	return C.GoStringN((*C.char)(unsafe.Pointer(bytes)), C.int(size))
}

func (c *counter) addBatch(batch *C.rf_batch) {
	languages, code := column(batch, "language"), column(batch, "code_lines")
	for row, count := C.size_t(0), C.rf_batch_count(batch); row < count; row++ {
		entry := C.rf_batch_entry(batch, row)
		switch entry.kind {
		case C.RF_FILE:
			// It is null for a binary file, and for a language that has no lexer.
			if !C.rf_column_is_null(code, row) {
				name := text(languages, row)
				sum := c.totals[name]
				lines := int64(C.rf_column_integer(code, row))
				c.totals[name] = total{name, sum.files + 1, sum.code + lines}
			}
		case C.RF_SKIPPED, C.RF_DROPPED, C.RF_REMOVED:
			// A link or special file, one that a filter left out, or one gone since a cursor.
		case C.RF_WARNING:
			complain("%s: warning: %s", C.GoString(entry.path), C.GoString(entry.message))
		case C.RF_FAILED, C.RF_TAINTED:
			complain("%s: %s", C.GoString(entry.path), C.GoString(entry.message))
			c.failed = true
			c.tainted = c.tainted || entry.kind == C.RF_TAINTED
		}
	}
}

// reportFacts prints those facts about the finished feed that a user should know of.
func (c *counter) reportFacts(feed *C.rf_feed) {
	for _, name := range []string{"attributes-error", "git-warning", "archives-passed-over",
		"jobs-lowered", "uring-refused", "cursor-reset", "cursor"} {
		value := withText(name, func(name *C.char) *C.char { return C.rf_feed_get(feed, name) })
		if value != nil && C.GoString(value) != "0" {
			complain("%s: %s", name, C.GoString(value))
			c.failed = c.failed || name == "attributes-error"
		}
	}
}

func (c *counter) read(arguments []string) error {
	feed := C.rf_feed_new()
	if feed == nil {
		return syscall.ENOMEM
	}
	defer C.rf_feed_free(feed)
	// With content=no, the files are read for the columns, and their bytes are not delivered.
	usual := []string{"columns=language,code_lines", "content=no", "exclude=.git/"}
	for _, argument := range append(usual, arguments...) {
		if err := configure(feed, argument); err != nil {
			return err
		}
	}
	for {
		var batch *C.rf_batch
		result := C.rf_feed_next(feed, &batch, -1)
		if result == 0 { // Only this says that everything has arrived.
			c.reportFacts(feed)
			return nil
		}
		if err := check(feed, result); err != nil {
			return err
		}
		c.addBatch(batch)
		C.rf_batch_release(batch)
	}
}

// print puts the language with the most code first.
func (c *counter) print() {
	var rows []total
	for _, row := range c.totals {
		rows = append(rows, row)
	}
	sort.Slice(rows, func(i, j int) bool {
		a, b := rows[i], rows[j]
		return a.code > b.code || a.code == b.code && a.language < b.language
	})
	fmt.Printf("%-12s %9s %11s\n", "Language", "Files", "Code")
	for _, row := range rows {
		fmt.Printf("%-12s %9d %11d\n", row.language, row.files, row.code)
	}
}

func main() {
	if len(os.Args) < 2 {
		complain("usage: read_columns [OPTION=VALUE]... SOURCE...")
		os.Exit(2)
	}
	c := counter{totals: map[string]total{}}
	if err := c.read(os.Args[1:]); err != nil {
		complain("%v", err)
		os.Exit(2)
	}
	if !c.tainted {
		c.print()
	}
	if c.failed {
		os.Exit(2)
	}
}
