package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

func (s *junitSuite) add(c junitCase) {
	c.Class = s.Name
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
	if c.Failure != nil {
		s.Failures++
	}
	if c.Skipped != nil {
		s.Skipped++
	}
}

// WriteJUnit writes a test case for each check and each row. It has failures
// only if the gate failed: a miss that the gate tolerates shows as skipped.
func (r *Report) WriteJUnit(w io.Writer) error {
	gate, rows := junitSuite{Name: "osr eval"}, junitSuite{Name: Plain(r.File)}
	gate.add(junitCase{Name: "summary", Output: join(r.summary().Lines, Plain, "\n")})
	for _, check := range r.Checks {
		c := junitCase{Name: check.Name, Output: check.Detail}
		if !check.Passed {
			c.Failure = &junitMessage{check.Detail}
		}
		gate.add(c)
	}
	for _, row := range r.All {
		c := junitCase{Name: Plain(strings.Join([]string{fmt.Sprint("line ", row.Line), row.ID, row.Prompt}, " ")), Line: row.Line}
		switch {
		case row.Verdict == Right:
		case r.Passed:
			c.Skipped = &junitMessage{Plain(row.Why)}
		default:
			c.Failure = &junitMessage{Plain(row.Why)}
		}
		rows.add(c)
	}
	data, err := xml.MarshalIndent(struct {
		XMLName  xml.Name     `xml:"testsuites"`
		Tests    int          `xml:"tests,attr"`
		Failures int          `xml:"failures,attr"`
		Suites   []junitSuite `xml:"testsuite"`
	}{Tests: gate.Tests + rows.Tests, Failures: gate.Failures + rows.Failures, Suites: []junitSuite{gate, rows}}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}
