package main

import (
	"bufio"
	"io"
	"sort"
	"strings"
)

const mostWords = 25

type word struct {
	text  string
	times int
}

// count gives the commonest words first, and words that tie in the order of the alphabet.
func count(input io.Reader) ([]word, error) {
	seen := map[string]int{}
	scanner := bufio.NewScanner(input)
	scanner.Split(bufio.ScanWords)
	for scanner.Scan() {
		seen[strings.ToLower(scanner.Text())]++
	}

	var words []word
	for text, times := range seen {
		words = append(words, word{text, times})
	}
	sort.Slice(words, func(i, j int) bool {
		if words[i].times != words[j].times {
			return words[i].times > words[j].times
		}
		return words[i].text < words[j].text
	})
	if len(words) > mostWords {
		words = words[:mostWords]
	}
	return words, scanner.Err()
}
