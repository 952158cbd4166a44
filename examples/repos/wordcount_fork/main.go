// Wordcount prints the commonest words of its standard input.
package main

import (
	"fmt"
	"log"
	"os"
)

func main() {
	words, err := count(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	for _, word := range words {
		fmt.Printf("%7d %s\n", word.times, word.text)
	}
}
