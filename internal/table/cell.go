package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"osr/internal/corpus/document"
)

// read turns what a cell shows into a value for JSON.
func (s shape) read(cell string) (any, error) {
	trimmed := strings.TrimSpace(cell)
	switch s {
	case text:
		return cell, nil
	case keyword:
		return strings.ToLower(trimmed), nil
	case list:
		return readList(trimmed)
	case truth:
		return readTruth(trimmed)
	case share:
		// A column of ticks says which answers were right.
		if right, err := readTruth(trimmed); right {
			return 1, nil
		} else if err == nil {
			return 0, nil
		}
		return readDecimal(trimmed, s)
	case number:
		return readDecimal(trimmed, s)
	case dollars:
		return readDecimal(strings.TrimSpace(strings.Trim(trimmed, "$")), s)
	case day:
		return readDay(trimmed)
	case either:
		if strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[") {
			return nested.read(trimmed)
		}
		return cell, nil
	case count:
		return readCount(trimmed)
	case nested, members:
		if !json.Valid([]byte(trimmed)) {
			return nil, errors.New("is not JSON; write it as JSON, with double quotes")
		}
		return json.RawMessage(trimmed), nil
	}
	return trimmed, nil
}

// misread words an error of shape.read.
func misread(name, cell string, err error) error {
	return fmt.Errorf("%s: %.40q %w", name, cell, err)
}

func readList(cell string) ([]string, error) {
	items := []string{}
	if strings.HasPrefix(cell, "[") {
		// YAML also reads ['a', 'b'], which is how a data frame saves a list.
		if json.Unmarshal([]byte(cell), &items) != nil && (!strings.HasSuffix(cell, "]") || yaml.Unmarshal([]byte(cell), &items) != nil) {
			return nil, errors.New(`is not a list; write a, b or ["a", "b"]`)
		}
		return items, nil
	}
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(",;|\n", r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return nil, errors.New("names nothing; write [] for an empty list")
	}
	return items, nil
}

func readDay(cell string) (document.Day, error) {
	if day := document.FindDay(cell); day != "" {
		return day, nil
	}
	return "", errors.New("is no date, or could be either of two; write it as 2026-01-31")
}

// readTruth also knows the words that spreadsheets save in other languages.
func readTruth(cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "yes", "y", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "sant", "prawda",
		"ja", "oui", "sí", "si", "sì", "sim":
		return true, nil
	case "false", "no", "n", "0", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz",
		"nein", "non", "não", "nee", "nej":
		return false, nil
	}
	return false, errors.New("is neither true nor false; write one of those")
}

var (
	decimal = regexp.MustCompile(`^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$`)
	// eitherWay has a mark that could stand for decimals or for thousands.
	eitherWay  = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	whole      = regexp.MustCompile(`^(\d+)([.,]0+)?$`)
	grouped    = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3})+|(\.\d{3})+|([ '’\x{A0}\x{202F}]\d{3})+)$`)
	scientific = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+?0?\d$`)
	notDigit   = regexp.MustCompile(`\D`)
)

func readDecimal(cell string, s shape) (float64, error) {
	digits, percent := strings.CutSuffix(cell, "%")
	digits = strings.TrimSpace(digits)
	// No share is in the thousands, so its mark is for decimals.
	if s != share && eitherWay.MatchString(digits) {
		return 0, errors.New("could have decimals or thousands; write it with more or fewer than three decimals, or with no mark")
	}
	plain := strings.Replace(digits, ",", ".", 1)
	if percent {
		plain += "e-2" // Dividing would round 7% to another number than 0.07.
	}
	value, err := strconv.ParseFloat(plain, 64)
	if err != nil || !decimal.MatchString(digits) {
		return 0, errors.New("is not a number; write one such as 0.5 or 0,5, or leave the cell empty")
	}
	return value, nil
}

func readCount(cell string) (int, error) {
	digits := ""
	switch match := whole.FindStringSubmatch(cell); {
	case match != nil && eitherWay.MatchString(cell):
		return 0, fmt.Errorf("could be %s or %[1]s000; write it with digits alone", match[1])
	case match != nil:
		digits = match[1]
	case grouped.MatchString(cell):
		digits = notDigit.ReplaceAllString(cell, "")
	case scientific.MatchString(cell):
		value, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64) // The pattern has checked it.
		digits = strconv.FormatFloat(value, 'f', -1, 64)
	}
	value, err := strconv.Atoi(digits)
	if err != nil {
		return 0, errors.New("is not a whole number; write it with digits alone, or leave the cell empty")
	}
	return value, nil
}
