package eval

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// checkGrading makes sure that an agent's answer to each row can be graded, before any is paid for.
func (d *Dataset) checkGrading() error {
	for _, r := range d.rows {
		if _, err := r.rightAnswers(); err != nil {
			return d.at(r, err)
		}
	}
	return nil
}

// rightAnswers goes by the row's answer or pattern. With neither, an answer is right if it cites a relevant document.
// It returns nil for a row with a reference, which takes a judge.
func (r *row) rightAnswers() (*regexp.Regexp, error) {
	labels := gjson.GetManyBytes(r.raw, "answer", "pattern", "reference")
	answers, pattern, reference := labels[0], labels[1].String(), labels[2].String()
	switch {
	case len(slices.DeleteFunc(labels, func(l gjson.Result) bool { return l.String() == "" })) > 1:
		return nil, errors.New("the row has more than one of answer, pattern and reference; keep one")
	case reference != "":
		return nil, nil
	case answers.String() != "":
		var texts []string
		for _, answer := range answers.Array() {
			texts = append(texts, strings.TrimSpace(answer.String()))
		}
		if texts == nil || answers.IsObject() || slices.Contains(texts, "") {
			return nil, errors.New("answer must be a text, or a list of texts of which any is right")
		}
		pattern = anyOf(texts)
	case pattern == "":
		pattern = anyOf(r.relevant)
	}
	right, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("pattern is not valid: %w; write it in RE2's syntax", err)
	}
	return right, nil
}

// anyOf matches any of the texts as whole words, in any case and spacing.
func anyOf(texts []string) string {
	var quoted []string
	for _, text := range texts {
		quoted = append(quoted, strings.Join(strings.Fields(regexp.QuoteMeta(text)), `\s+`))
	}
	const edge = `[^0-9A-Za-zÀ-ɏ]`
	return `(?i)(^|` + edge + `)(` + strings.Join(quoted, "|") + `)($|` + edge + `)`
}

func (r *row) isCitedBy(answer string) bool {
	cited, _ := regexp.MatchString(anyOf(r.relevant), answer) // Quoted text always compiles.
	return cited
}
